"""Boundaries for a study that looks at its data several times, by Lan and DeMets's (1983) method.

The two-sided error rate alpha is spent in O'Brien and Fleming's shape: by the share t of the seeds,
4 - 4 Phi(z / sqrt(t)) of it, where z is the normal quantile of 1 - alpha / 4. `verify` works each
look out again, so a change here needs a new rule of analysis.
"""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
import scipy

from bandit_core.analysis.intervals import holm
from bandit_core.worlds.streams import Floats

ALPHA = 0.05
QUANTILES = np.arange(7, 81) / 10  # the z of each alpha in the table, from 0.97 down to 2e-15
NEGLIGIBLE = np.log(1e-12)  # of alpha spent, below which the earlier looks are ignored


def _log_spent(z: float, shares: Floats) -> Floats:
    """The logarithm of the alpha that each look spends, which an early one makes very small."""
    so_far = np.log(4) + scipy.special.log_ndtr(-z / np.sqrt(shares))
    spent: Floats = so_far + np.log1p(-np.exp(np.append(-np.inf, so_far[:-1]) - so_far))
    return spent


def _boundary(log_spent: float, means: Floats, sd: float, chances: Floats) -> float:
    """The z boundary that a mixture of normals crosses with the chance exp(`log_spent`)."""

    def excess(boundary: float) -> float:
        crossing = 2 * chances @ scipy.special.ndtr((means - boundary) / sd)
        return float(crossing - np.exp(log_spent))

    alone = -float(scipy.special.ndtri_exp(log_spent - np.log(2)))
    return alone if log_spent < NEGLIGIBLE else float(scipy.optimize.brentq(excess, 0, alone + 1))


def _solved(z: float, shares: Floats, nodes: Floats, weights: Floats) -> list[float]:
    """Each look's boundary, by integrating from look to look (Armitage and others, 1969).

    `nodes` and `weights` are those of a quadrature from -1 to 1.
    """
    # The values that the statistic can have without having crossed, and the chance of each.
    values = np.zeros(1)
    chances = np.ones(1)
    before = 0.0
    found = []
    for share, log_spent in zip(shares, _log_spent(z, shares), strict=True):
        means, sd = values * np.sqrt(before / share), np.sqrt(1 - before / share)
        found.append(_boundary(log_spent, means, sd, chances))
        reach = min(found[-1], 10)
        values = reach * nodes
        before = share
        density = np.exp(-(((values[:, None] - means) / sd) ** 2) / 2) / (sd * np.sqrt(2 * np.pi))
        chances = reach * weights * (density @ chances)
    return found


@lru_cache(maxsize=20)
def _table(looks: tuple[int, ...]) -> Floats:
    """The boundaries for each of `QUANTILES`, with shape (looks, quantiles)."""
    shares = np.divide(looks, looks[-1])
    quadrature = scipy.special.roots_legendre(200)
    return np.transpose([_solved(z, shares, *quadrature) for z in QUANTILES])


def boundaries(looks: tuple[int, ...], alpha: float = ALPHA) -> list[float]:
    """For each look, given as a number of seeds, the size of z statistic that settles it."""
    z = -scipy.special.ndtri(alpha / 4)
    return [float(np.interp(z, QUANTILES, row)) for row in _table(looks)]


def z_size(p_value: float) -> float:
    """The size of the z statistic with this two-sided p-value.

    Putting a t-test on that scale allows for few seeds (Pocock, 1977).
    """
    return -float(scipy.special.ndtri(max(p_value, 1e-300) / 2))


def t_boundary(looks: tuple[int, ...], look: int, alpha: float = ALPHA) -> float:
    """The boundary of the look with this index, for a t statistic on its seeds."""
    tail = scipy.special.ndtr(-boundaries(looks, alpha)[look])
    return -float(scipy.special.stdtrit(looks[look] - 1, tail))


def widening(looks: tuple[int, ...], look: int) -> float:
    """The factor that widens a 95% t-interval for repeated looks (Jennison and Turnbull, 1989)."""
    return t_boundary(looks, look) / float(scipy.special.stdtrit(looks[look] - 1, 1 - ALPHA / 2))


def repeated_holm(looks: tuple[int, ...], look: int, p_values: Sequence[float]) -> list[float]:
    """Holm's p-values of the contrasts that are still open, allowing for every look.

    Each p-value first becomes the least alpha whose boundary it crosses. A contrast that was
    settled earlier has passed its share of alpha on to these (Maurer and Bretz, 2013).
    """
    quantiles = np.interp(list(map(z_size, p_values)), _table(looks)[look], QUANTILES, left=0)
    return holm(np.minimum(4 * scipy.special.ndtr(-quantiles), 1).tolist())
