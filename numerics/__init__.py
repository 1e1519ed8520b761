"""Numbers: high precision, compiled kernels, simulation and regression."""

from typing import TYPE_CHECKING

from widelimit.lazy import exports

if TYPE_CHECKING:
    from widelimit.numerics.certificates.certificate import Certificate
    from widelimit.numerics.kernels import diffusion_kernel, kernel_diagonal, kernel_path, two_time_kernel
    from widelimit.numerics.lookup import LookupTable
    from widelimit.numerics.precise import covariance_map, dual, hermite_coefficient
    from widelimit.numerics.precise_recursion import precise_kernel
    from widelimit.numerics.simulation.ensemble import Simulation
    from widelimit.numerics.simulation.network import Network
    from widelimit.numerics.store import store_kernel

__all__ = [
    "Certificate",
    "LookupTable",
    "Network",
    "Simulation",
    "covariance_map",
    "diffusion_kernel",
    "dual",
    "hermite_coefficient",
    "kernel_diagonal",
    "kernel_path",
    "precise_kernel",
    "store_kernel",
    "two_time_kernel",
]
__getattr__, __dir__ = exports(
    __name__,
    {
        "Certificate": "widelimit.numerics.certificates.certificate",
        "LookupTable": "widelimit.numerics.lookup",
        "diffusion_kernel": "widelimit.numerics.kernels",
        "kernel_diagonal": "widelimit.numerics.kernels",
        "kernel_path": "widelimit.numerics.kernels",
        "two_time_kernel": "widelimit.numerics.kernels",
        "covariance_map": "widelimit.numerics.precise",
        "dual": "widelimit.numerics.precise",
        "hermite_coefficient": "widelimit.numerics.precise",
        "precise_kernel": "widelimit.numerics.precise_recursion",
        "store_kernel": "widelimit.numerics.store",
        "Network": "widelimit.numerics.simulation.network",
        "Simulation": "widelimit.numerics.simulation.ensemble",
    },
)
