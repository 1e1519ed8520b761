"""V from `charts`, which are fitted as they are first needed, and kept on disk.

Which chart serves a point depends on the activation alone, so a value does not depend on what was asked before.
"""

import hashlib
import inspect
import io
import math
import threading
from collections.abc import Callable
from functools import lru_cache, partial
from itertools import product

import numpy as np
import sympy as sp

from widelimit.numerics.inputs import Array, Indices
from widelimit.numerics.jit.cache import cache_folder, load_bytes, save_bytes
from widelimit.numerics.jit.fingerprint import fingerprint
from widelimit.numerics.jit.lanes import LANES, aligned
from widelimit.numerics.kernels.chebyshev import TO_MONOMIALS
from widelimit.numerics.kernels.maps import CovarianceMap, charts
from widelimit.numerics.kernels.maps.charts import Box
from widelimit.numerics.kernels.maps.lookups import (
    CHARTED,
    LEAST_LEVEL,
    REFUSED,
    ROOT_WIDTH,
    ROOTS,
    UNKNOWN,
    Memo,
    Tree,
    look_up,
)
from widelimit.numerics.parallel.pool import stop_if_abandoned
from widelimit.theory.activations import Activation

LEAST_TOL = 1e-10  # V is held to a thousandth of a kernel's tolerance, and charts can do no better than for this one
_MOST_BOXES = 8_000  # besides the roots. Their charts take at most 130 MB
_NO_CHART = -1  # on disk, in place of the axis along which a box is halved


def _roots() -> list[Box]:
    corners = product((1, -1), LEAST_LEVEL + ROOT_WIDTH * np.arange(ROOTS), ROOT_WIDTH * np.arange(ROOTS))
    return [
        Box(sign, (float(a), float(b), 0.0), (float(a) + ROOT_WIDTH, float(b) + ROOT_WIDTH, 1.0))
        for sign, a, b in corners
    ]


class Atlas:
    """One activation's charts. `tree` is replaced as they grow, and never changed, so any thread may read it.

    They are sampled from the integrals or, if it is `closed`, from the closed form.
    """

    def __init__(self, phi: Activation, closed: bool = False) -> None:
        self._V = CovarianceMap(phi, np.ones(1), 1e-12, closed_allowed=closed)
        self._highest_level = math.log(charts.largest_deviation(phi) or 1e-300)
        formula = hashlib.sha256(sp.srepr(phi.expr).encode()).hexdigest()[:24]
        self._name = f"{fingerprint(inspect.getsource(charts))}-{formula}{'-closed' * self._V.closed}"
        self._lock, self._boxes = threading.Lock(), _roots()
        self._claims: dict[int, threading.Lock] = {}  # held while a box is being fitted
        self._found: dict[int, Array | int | None] = {}  # boxes that are fitted, and not yet in the tree
        indices, corners = np.empty(0, np.intp), np.empty((0, 3))
        empty = Tree(indices, indices, corners, corners, indices.reshape(0, LANES), np.empty(0))
        self.tree = self._grown(empty, {})

    def values(self, s: Array, t: Array, c: Array, memo: Memo) -> tuple[Array, Indices]:
        """V for flat arrays, and the places at which there is no chart."""
        out = np.empty(len(c))
        while True:
            tree = self.tree
            wanted = np.zeros(len(tree.kinds), dtype=bool)
            if not look_up(tree, s, t, c, memo, out, wanted):
                return out, np.empty(0, np.intp)
            if not wanted.any():
                return out, np.flatnonzero(np.isnan(out))
            self._explore(np.flatnonzero(wanted))

    def _explore(self, numbers: Indices) -> None:
        """Settle these boxes. Threads that want the same ones share the work: each first takes those that are free."""
        for waits in (False, True):
            for number in numbers.tolist():
                claim = self._claims.setdefault(number, threading.Lock())
                if claim.acquire(blocking=waits):
                    try:
                        self._find(number)
                    finally:
                        claim.release()
        with self._lock:
            if self._found:
                self.tree, self._found = self._grown(self.tree, self._found), {}

    def _find(self, number: int) -> None:
        with self._lock:
            if number in self._found or self.tree.kinds[number] != UNKNOWN:
                return
        outcome = self._fit(self._boxes[number])
        with self._lock:
            self._found[number] = outcome

    def _fit(self, box: Box) -> Array | int | None:
        stop_if_abandoned()
        if box.high[0] > self._highest_level or len(self._boxes) > 2 * ROOTS**2 + _MOST_BOXES:
            return None
        path = cache_folder() / "charts" / self._name / f"{hashlib.sha256(repr(box).encode()).hexdigest()[:24]}.chart"
        if (content := load_bytes(path)) is not None:
            saved: Array = np.load(io.BytesIO(content))
            if saved.ndim:  # a chart's coefficients
                return saved
            return None if saved == _NO_CHART else int(saved)
        found, buffer = charts.fit(self._V, box), io.BytesIO()
        stop_if_abandoned()  # an integral that was abandoned is NaN, and must not be kept as a refusal
        np.save(buffer, _NO_CHART if found is None else found)
        save_bytes(path, buffer.getvalue())
        return found

    def _grown(self, tree: Tree, found: dict[int, Array | int | None]) -> Tree:
        """The tree with these boxes settled, and with the halves that they make."""
        kinds, links, lengths = tree.kinds.copy(), tree.links.copy(), tree.lengths.copy()
        coefficients = [tree.coefficients]
        for number, outcome in found.items():
            if outcome is None:
                kinds[number] = REFUSED
            elif isinstance(outcome, int):
                kinds[number], links[number] = outcome, len(self._boxes)
                self._boxes += self._boxes[number].halves(outcome)
            else:
                kinds[number], links[number] = CHARTED, sum(map(len, coefficients))
                for a, terms in enumerate(outcome @ TO_MONOMIALS[: outcome.shape[2]]):
                    lengths[number, a] = count = np.flatnonzero(terms.any(axis=1)).max(initial=-1) + 1
                    coefficients.append(terms[:count].ravel())
        new = self._boxes[len(kinds) :]
        low, high = np.reshape([(box.low, box.high) for box in new], (-1, 2, 3)).swapaxes(0, 1)
        return Tree(
            np.pad(kinds, (0, len(new)), constant_values=UNKNOWN),
            np.pad(links, (0, len(new))),
            np.vstack([tree.centres, (low + high) / 2]),
            np.vstack([tree.scales, 2 / (high - low)]),
            np.pad(lengths, ((0, len(new)), (0, 0))),
            np.concatenate(coefficients, out=aligned(sum(map(len, coefficients)))),
        )


_atlas = lru_cache(maxsize=16)(Atlas)


class ChartedMap(CovarianceMap):
    """A map that reads charts, and needs no table. Where there is no chart, it falls back on the given map."""

    def __init__(self, exact: CovarianceMap) -> None:
        vars(self).update(vars(exact), row=0)
        self._exact, self._atlas = exact, _atlas(exact.phi, exact.closed)
        self._row_at = lru_cache(maxsize=8192)(lambda scale: exact.table(np.array([scale]))[0])

    def require_accuracy(self, variances: Array) -> float:
        return self._exact.require_accuracy(variances)

    def table(self, scales: Array, threads: int | None = 1) -> Array:
        return np.empty((len(scales), 0))

    def values(self, table: Array, i: Indices, j: Indices, s: Array, t: Array, covariances: Array) -> Array:
        return self.at_deviations(table, i, j, s, t)(covariances)

    def at_deviations(self, table: Array, i: Indices, j: Indices, s: Array, t: Array) -> Callable[[Array], Array]:
        return partial(self._values, s.ravel(), t.ravel(), Memo.of(s.size))

    def _values(self, s: Array, t: Array, memo: Memo, covariances: Array) -> Array:
        c = covariances.ravel()
        out, missed = self._atlas.values(s, t, c, memo)
        missed = missed[np.isfinite(s[missed] + t[missed] + c[missed])]
        if len(missed):
            out[missed] = self._uncharted(s[missed], t[missed], c[missed])
        return out.reshape(covariances.shape)

    def _uncharted(self, s: Array, t: Array, c: Array) -> Array:
        scales, where = np.unique([s, t], return_inverse=True)
        rows = self.table(scales) if self.closed else np.array([self._row_at(scale) for scale in scales.tolist()])
        i, j = where.reshape(2, -1)
        return self._exact.values(rows, i, j, s, t, c)
