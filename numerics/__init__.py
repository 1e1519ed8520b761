"""Numbers: high precision, compiled kernels, simulation and regression."""

from typing import TYPE_CHECKING

from widelimit.lazy import exports

if TYPE_CHECKING:
    from widelimit.numerics.simulation.ensemble import Simulation
    from widelimit.numerics.simulation.network import Network

__all__ = [
    "Network",
    "Simulation",
]
__getattr__, __dir__ = exports(
    __name__,
    {
        "Network": "widelimit.numerics.simulation.network",
        "Simulation": "widelimit.numerics.simulation.ensemble",
    },
)
