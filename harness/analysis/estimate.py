"""A ratio of totals and its uncertainty. Plain numbers in, plain numbers out; docs/method.md gives the reasons."""

import math
from dataclasses import dataclass, replace
from functools import lru_cache
from statistics import NormalDist

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]


@dataclass(frozen=True)
class Estimate:
    value: float
    error: float  # the standard error of its logarithm
    freedom: float
    units: float = 0.0  # independent processes, or teams of them; fewer than were run if their shares were unequal
    round_error: float = 0.0  # the part of the error that more rounds would remove
    allowance: float = 0.0  # for a bias of known bounds
    floor: float = 0.0  # the least error that is believed. It is not estimated, so it takes the normal quantile

    def half_width(self, alpha: float = 0.05) -> float:
        """On the logarithmic scale, which for small values is the relative one."""
        if self.freedom <= 0:
            return math.inf
        seen = t_quantile(round(max(1.0, self.freedom), 1), alpha) * self.error
        return max(seen, NormalDist().inv_cdf(1 - alpha / 2) * self.floor) + self.allowance

    def with_error(self, error: float) -> "Estimate":
        """With one more independent source of error, which adds to the floor as well."""
        floor = math.hypot(self.floor, error) if self.floor else 0.0
        return replace(self, error=math.hypot(self.error, error), floor=floor)

    def bounds(self, half_width: float | None = None) -> tuple[float | None, float | None]:
        half_width = self.half_width() if half_width is None else half_width
        if half_width > 20:
            return None, None
        return self.value * math.exp(-half_width), self.value * math.exp(half_width)


@lru_cache(maxsize=4096)
def t_quantile(freedom: float, alpha: float) -> float:
    from scipy.special import stdtrit

    return float(stdtrit(freedom, 1 - alpha / 2))


def ratio_of_totals(above: ArrayLike, below: ArrayLike, units: ArrayLike, rounds: ArrayLike) -> Estimate:
    """sum(above) / sum(below), with the larger of the errors seen between units and between rounds."""
    top, bottom = np.asarray(above, float), np.asarray(below, float)
    residuals = top / top.sum() - bottom / bottom.sum()
    unit_error, count = _clustered(residuals, bottom, units)
    round_error, _ = _clustered(residuals, bottom, rounds)
    return Estimate(float(top.sum() / bottom.sum()), max(unit_error, round_error), count - 1, count, round_error)


def _clustered(residuals: Floats, weights: Floats, labels: ArrayLike) -> tuple[float, float]:
    """The standard error when only whole groups are independent, and the effective number of groups."""
    groups = np.unique(labels, return_inverse=True)[1]
    shares = np.bincount(groups, weights) / weights.sum()
    if len(shares) < 2:
        return 0.0, 1.0
    variance = (np.bincount(groups, residuals) ** 2 / (1 - shares)).sum()
    return math.sqrt(variance), float(1 / (shares**2).sum())


def ratio_of_means(candidate: ArrayLike, baseline: ArrayLike, floors: tuple[float, float] = (0.0, 0.0)) -> Estimate:
    """Welch's estimate from two independent samples of positive values.

    A floor is the least relative standard deviation that is believed of one value on that side.
    """
    variances, parts, means = [], [], []
    for sample, floor in zip((candidate, baseline), floors, strict=True):
        logs = np.log(np.asarray(sample, float))
        seen = float(logs.var(ddof=1)) if len(logs) > 1 else 0.0
        if len(logs) < 2 and not floor:
            return Estimate(float(np.exp(np.mean(np.log(candidate)) - np.mean(np.log(baseline)))), 0.0, 0.0)
        variances.append(max(seen, floor**2) / len(logs))
        parts.append(variances[-1] ** 2 / (len(logs) - 1) if seen > floor**2 else 0.0)  # a floor is not estimated
        means.append(float(logs.mean()))
    total = sum(variances)
    freedom = min(1000.0, total**2 / sum(parts)) if sum(parts) else 1000.0
    return Estimate(math.exp(means[0] - means[1]), math.sqrt(total), freedom)
