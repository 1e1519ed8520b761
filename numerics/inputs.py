"""Checks on what callers hand to the numerics."""

from typing import Any

import numpy as np
import psutil
from numpy.typing import ArrayLike, NDArray

from widelimit.errors import InputError, LimitError

Array = NDArray[np.float64]
Indices = NDArray[np.intp]


def as_points(X: ArrayLike, name: str = "X") -> Array:
    """`X` as finite, contiguous float64 rows. This may be `X` itself, so it is never written to."""
    try:
        given: NDArray[Any] = np.asarray(X)
        if given.dtype.kind not in "biufO":
            raise TypeError(f"its entries are {given.dtype}")
        points = np.asarray(given, dtype=np.float64, order="C")
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} is not a table of real numbers ({error}); pass equally long rows.") from error
    if points.ndim != 2 or 0 in points.shape:
        raise InputError(
            f"{name} has shape {points.shape}; pass one row for each point, in shape (N, d) with N, d ≥ 1."
        )
    if not (np.isfinite(points.min()) and np.isfinite(points.max())):
        row, column = np.argwhere(~np.isfinite(points))[0]
        raise InputError(
            f"{name}[{row}, {column}] is {points[row, column]}; remove or replace NaN and infinite values."
        )
    return points


def require_memory(size: float, what: str, remedy: str) -> None:
    """Refuse, before allocating, a job that needs `size` bytes more than are free."""
    if size > 1e7 and size > (free := psutil.virtual_memory().available):
        raise LimitError(f"{what} needs {size / 1e9:,.4g} GB of memory and {free / 1e9:,.3g} GB is free; {remedy}.")
