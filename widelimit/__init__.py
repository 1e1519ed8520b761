"""Check, and use, the theory of infinitely wide ResNets and Neural ODEs."""

from typing import TYPE_CHECKING

from widelimit.errors import ConvergenceError, InputError, LimitError, WidelimitError
from widelimit.lazy import exports

if TYPE_CHECKING:
    from widelimit.numerics.certificates.certificate import certify
    from widelimit.numerics.kernels import kernel
    from widelimit.numerics.regression.estimators import GPClassifier, GPRegressor
    from widelimit.numerics.simulation.ensemble import simulate
    from widelimit.reports.report import Report
    from widelimit.theory.activations import Activation, activation
    from widelimit.theory.models import NeuralODE, ResNet
    from widelimit.verification import verify

__version__ = "0.1.0"
__all__ = [
    "Activation",
    "ConvergenceError",
    "GPClassifier",
    "GPRegressor",
    "InputError",
    "LimitError",
    "NeuralODE",
    "Report",
    "ResNet",
    "WidelimitError",
    "activation",
    "certify",
    "kernel",
    "simulate",
    "verify",
]
__getattr__, __dir__ = exports(
    __name__,
    {
        "certify": "widelimit.numerics.certificates.certificate",
        "kernel": "widelimit.numerics.kernels",
        "simulate": "widelimit.numerics.simulation.ensemble",
        "GPClassifier": "widelimit.numerics.regression.estimators",
        "GPRegressor": "widelimit.numerics.regression.estimators",
        "Activation": "widelimit.theory.activations",
        "activation": "widelimit.theory.activations",
        "NeuralODE": "widelimit.theory.models",
        "ResNet": "widelimit.theory.models",
        "Report": "widelimit.reports.report",
        "verify": "widelimit.verification",
        "theory": "widelimit.theory",
        "numerics": "widelimit.numerics",
        "checks": "widelimit.checks",
    },
)
