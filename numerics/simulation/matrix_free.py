"""Products with a Gaussian matrix that is never formed.

Given Z Qᵀ = Gᵀ for orthonormal rows Q, a standard Gaussian matrix Z has the law of GᵀQ + Z̃(I - QᵀQ), where Z̃ is a
fresh copy. So Z acts on the part of a vector inside Q's span through G, and each new direction gets a fresh Gaussian
image. This holds at every width, and for vectors that depend on earlier products.
"""

import math

import numpy as np

from widelimit.numerics.compiler import jit
from widelimit.numerics.inputs import Array
from widelimit.numerics.simulation.gaussians import Words, fill
from widelimit.numerics.simulation.products import add_combinations, coordinates, inner

_ROUNDING = 1e-13  # what is left of a vector after projection is rounding, if it is below this share of its length
_CANCELLATION = 0.5  # a projection that leaves less than this share of a vector has spoilt its orthogonality


@jit
def _project_out(vectors: Array, rows: Array) -> Array:
    """Remove from `vectors` their parts along the orthonormal `rows`, and return the coordinates of those parts."""
    along = coordinates(vectors, rows)
    add_combinations(-along, rows, vectors)
    return along


@jit
def _orthonormalise(vectors: Array, lengths: Array, share: float, most: int) -> tuple[int, bool]:
    """Gram-Schmidt in place, dropping each vector of which no more is left than `share` of its entry in `lengths`.

    Returns how many are kept, at the front, and whether any of those suffered cancellation.
    """
    kept, cancelled = 0, False
    for i in range(len(vectors)):
        if kept:
            for _ in range(2):  # twice is enough, however nearly dependent the vectors are
                _project_out(vectors[i : i + 1], vectors[:kept])
        source, target = vectors[i], vectors[kept]
        length = math.sqrt(inner(source, source))
        if kept < most and length > share * lengths[i]:
            cancelled |= length < _CANCELLATION * lengths[i]
            factor = 1 / length
            for j in range(source.size):
                target[j] = factor * source[j]
            kept += 1
    return kept, cancelled


@jit
def multiply(vectors: Array, basis: Array, images: Array, rank: int, stream: Words) -> tuple[Array, int]:
    """vectors @ Zᵀ and the new rank, where Z maps the first `rank` rows of `basis` to those of `images`.

    Both need room for len(vectors) more rows.
    """
    count, width = vectors.shape
    lengths = np.empty(count)
    for i in range(count):
        source, target = vectors[i], basis[rank + i]
        for j in range(width):
            target[j] = source[j]
        lengths[i] = math.sqrt(inner(source, source))
        if not math.isfinite(lengths[i]):
            return np.full((count, width), np.nan), rank

    known = _project_out(basis[rank : rank + count], basis[:rank])
    new, cancelled = _orthonormalise(basis[rank : rank + count], lengths, _ROUNDING, width - rank)
    if rank and cancelled:
        _project_out(basis[rank : rank + new], basis[:rank])
        new, _ = _orthonormalise(basis[rank : rank + new], np.ones(new), 1e-3, new)
    fill(stream, images[rank : rank + new].ravel())

    product = np.zeros((count, width))
    add_combinations(known, images[:rank], product)
    add_combinations(coordinates(vectors, basis[rank : rank + new]), images[rank : rank + new], product)
    return product, rank + new
