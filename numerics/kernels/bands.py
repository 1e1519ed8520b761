"""Variances grouped into bands. Each band spans only the variances in it, so an outlier gets a band of its own."""

from dataclasses import dataclass

import numpy as np

from widelimit.numerics.inputs import Array, Indices

_WIDEST = 16.0  # the largest variance of a band over its least
_MOST_BANDS = 64  # beyond these, bands are wider, and so more of their pairs are solved directly


@dataclass(frozen=True)
class Bands:
    """Band k holds the variances from low[k] to high[k]. Its coordinate, from -1 to 1, is linear in their logarithm."""

    low: Array
    high: Array
    members: Indices  # how many distinct variances

    @classmethod
    def of(cls, variances: Array) -> "Bands":
        """Cut the sorted variances in two, again and again, until each part is narrow enough to be a band."""
        distinct = np.unique(variances)
        logs = np.log(np.maximum(distinct, 1e-300))
        positive_logs = logs[distinct > 0] if distinct[-1] else logs
        widest = max(np.log(_WIDEST), np.ptp(positive_logs) / _MOST_BANDS)
        groups, pending = [], [(0, len(logs) - 1)]  # the indices of each part's first and last variance
        while pending:
            first, last = pending.pop()
            span = logs[last] - logs[first]
            if span <= widest:
                groups.append((first, last))
                continue
            # Cut at the widest gap that meets the middle third, which sets outliers apart.
            start, stop = np.searchsorted(logs, [logs[first] + span / 3, logs[last] - span / 3])
            gaps = np.diff(logs[start - 1 : stop + 1])
            cut = start - 1 + int(np.argmax(gaps))
            pending += [(cut + 1, last), (first, cut)]
        low, high = distinct[np.transpose(groups)]
        return cls(low, high, np.ptp(groups, axis=1) + 1)

    def __len__(self) -> int:
        return len(self.low)

    def scaled(self, factor: float) -> "Bands":
        """The bands of these variances times a factor."""
        return Bands(self.low * factor, self.high * factor, self.members)

    def width(self, band: int) -> float:
        """The logarithm of its largest variance over its least."""
        return float(np.log(self.high[band] / self.low[band])) if self.low[band] else 0.0

    def is_one_variance(self, band: int) -> bool:
        """Whether its variances are equal but for rounding."""
        return self.width(band) < 1e-13

    def variances(self, band: int, coordinates: Array) -> Array:
        """The variances at these coordinates of a band."""
        low, high = self.low[band], self.high[band]
        return np.asarray(np.clip(low * np.exp(self.width(band) * (coordinates + 1) / 2), low, high))

    def locate(self, variances: Array) -> tuple[Indices, Array]:
        """The band of each variance, and its coordinate there."""
        bands = np.searchsorted(self.high, variances)
        low, high = self.low[bands], self.high[bands]
        with np.errstate(all="ignore"):
            return bands, np.where(high > low, 2 * np.log(variances / low) / np.log(high / low) - 1, 0.0)
