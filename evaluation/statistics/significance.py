"""Significance tests. scipy.special loads several times faster than scipy.stats, and is used where it is enough."""

import math
from dataclasses import dataclass
from typing import Any

Z = 1.959963984540054
Interval = tuple[float, float] | None


@dataclass(frozen=True)
class Significance:
    """Both are None where the data cannot tell, as when nothing varies."""

    statistic: float | None = None
    p: float | None = None


def normal_test(z: float) -> Significance:
    return Significance(z, math.erfc(abs(z) / math.sqrt(2)))


def binomial_tail(count: int, total: int, chance: float) -> float:
    """The probability of `count` or more successes. Loading scipy for it would take a quarter of a small `train`."""
    if not count or chance in (0, 1):
        return float(not count or chance)

    def exactly(hits: int) -> float:
        ways = math.lgamma(total + 1) - math.lgamma(hits + 1) - math.lgamma(total - hits + 1)
        return math.exp(ways + hits * math.log(chance) + (total - hits) * math.log1p(-chance))

    return min(1.0, math.fsum(map(exactly, range(count, total + 1))))


def chi_square_tail(statistic: float, df: float) -> float:
    from scipy.special import chdtrc

    return float(chdtrc(df, max(statistic, 0.0)))


def two_proportions(first: int, first_total: int, second: int, second_total: int) -> Significance:
    """The pooled z test, two-sided."""
    if not first_total or not second_total or first + second in (0, first_total + second_total):
        return Significance()
    pooled = (first + second) / (first_total + second_total)
    error = math.sqrt(pooled * (1 - pooled) * (1 / first_total + 1 / second_total))
    return normal_test(float(first / first_total - second / second_total) / error)


def welch(first: tuple[Any, Any, int], second: tuple[Any, Any, int]) -> Significance:
    """The two-sided t test that does not assume equal variances, from each group's mean, SD and size.

    Loading scipy.stats for its own would double the time that `describe --by` takes.
    """
    from scipy.special import stdtr

    (first_mean, first_sd, first_n), (second_mean, second_sd, second_n) = first, second
    if None in (first_sd, second_sd) or first_sd == second_sd == 0:
        return Significance()
    a, b = first_sd**2 / first_n, second_sd**2 / second_n
    t = float((first_mean - second_mean) / math.sqrt(a + b))
    df = (a + b) ** 2 / (a * a / (first_n - 1) + b * b / (second_n - 1))
    return Significance(t, float(2 * stdtr(df, -abs(t))))
