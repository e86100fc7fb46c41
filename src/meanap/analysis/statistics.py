"""Student's t from a standard error: intervals, p-values and power, and Holm's adjustment."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

ALPHA = 0.05
POWER = 0.8
# Values that are closer than this differ by rounding alone.
ROUNDING = 1e-12


def _quantile(freedom: float, level: float) -> float:
    from scipy.special import stdtrit

    return float(stdtrit(freedom, level))


def _power_factor(freedom: float) -> float:
    """How many standard errors a true difference must span to be found with `POWER`."""
    return _quantile(freedom, 1 - ALPHA / 2) + _quantile(freedom, POWER)


@dataclass(frozen=True)
class Estimate:
    """A value from `count` independent units, with its standard error.

    `deviation` is the spread between units, and `freedom` the degrees of freedom. A single unit
    has no spread: its interval is NaN and its p is 1.
    """

    value: float
    standard_error: float
    count: int
    freedom: float
    deviation: float

    @property
    def interval(self) -> tuple[float, float]:
        """The 95% confidence interval."""
        half = _quantile(self.freedom, 1 - ALPHA / 2) * self.standard_error
        return self.value - half, self.value + half

    @property
    def p(self) -> float:
        """The two-sided p-value against a true value of 0."""
        from scipy.special import stdtr

        if abs(self.value) < ROUNDING or math.isnan(self.standard_error):
            return 1.0
        t = abs(self.value) / self.standard_error if self.standard_error else math.inf
        return float(2 * stdtr(self.freedom, -t))

    @property
    def effect_size(self) -> float:
        """Cohen's d: the value in units of the deviation."""
        if abs(self.value) < ROUNDING:
            return 0.0
        return self.value / self.deviation if self.deviation > ROUNDING else math.nan

    @property
    def detectable(self) -> float:
        """The smallest true value that this many units show as significant four times in five."""
        return _power_factor(self.freedom) * self.standard_error

    def needed(self, wanted: float) -> int | None:
        """How many units make `wanted` detectable; None where there is no spread to go by."""
        if not self.standard_error > ROUNDING:
            return None
        spread = self.count * (self.standard_error / wanted) ** 2
        count = max(2, math.floor(spread * _power_factor(math.inf) ** 2))
        while count < spread * _power_factor(count - 1) ** 2:
            count += 1 + (count >> 30)
        return count


def paired_t(count: int, mean: float, variance: float) -> Estimate:
    """The paired t-test, from the count, mean and sample variance of the differences.

    >>> round(paired_t(25, 0.02, 0.05**2).p, 4)  # t = 0.02 / (0.05 / 5) = 2
    0.0569
    """
    deviation = math.sqrt(variance) if count > 1 else math.nan
    return Estimate(mean, deviation / math.sqrt(count), count, count - 1, deviation)


def mean_estimate(values: np.ndarray) -> Estimate:
    """The mean of independent values, such as each query's difference between two systems.

    >>> np.round(mean_estimate(np.array([0.1, 0.2, 0.3])).interval, 3)
    array([-0.048,  0.448])
    """
    variance = float(values.var(ddof=1)) if len(values) > 1 else math.nan
    return paired_t(len(values), float(values.mean()), variance)


def clustered_mean(sums: np.ndarray, sizes: np.ndarray) -> Estimate:
    """The mean of values that come in independent clusters, from each cluster's sum and size.

    The variance and its degrees of freedom are Bell and McCaffrey's, which allow for clusters of
    very different sizes. For clusters of one size they are those of Student's t.
    """
    total, count = float(sizes.sum()), len(sizes)
    mean = float(sums.sum()) / total
    if count < 2:
        return Estimate(mean, math.nan, count, math.nan, math.nan)
    shares = sizes / total
    error = math.sqrt(((sums - mean * sizes) ** 2 / (1 - shares)).sum()) / total
    overlap = shares**2 / (1 - shares)
    freedom = 1 / float((shares**2).sum() + overlap.sum() ** 2 - (overlap**2).sum())
    return Estimate(mean, error, count, freedom, error * math.sqrt(count))


def welch(first: Estimate, second: Estimate) -> Estimate:
    """The second of two independent means minus the first."""
    count = first.count + second.count
    variance = first.standard_error**2 + second.standard_error**2
    doubt = sum(each.standard_error**4 / each.freedom for each in (first, second))
    freedom = variance**2 / doubt if doubt else count - 2
    deviation = math.sqrt((first.deviation**2 + second.deviation**2) / 2)
    return Estimate(second.value - first.value, math.sqrt(variance), count, freedom, deviation)


def holm(p_values: Sequence[float]) -> list[float]:
    """P-values adjusted so that the chance of any false finding among them stays at its level.

    >>> holm([0.04, 0.01, 0.03])
    [0.06, 0.03, 0.06]
    """
    order = np.argsort(p_values)
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate(np.sort(p_values) * np.arange(len(order), 0, -1))
    return np.minimum(adjusted, 1).tolist()
