"""Other people's published figures, recomputed through our own worlds and policies."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from bandit_core.analysis.behaviour.exploration import exploration
from bandit_core.analysis.grading.optimal import expected_clicks
from bandit_core.analysis.verdicts.boundaries import boundaries
from bandit_core.cache import cached
from bandit_core.policies.comparators import COMPARATORS
from bandit_core.policies.draws import Draws
from bandit_core.policies.engine import engine_scores
from bandit_core.policies.formulas import Scores
from bandit_core.policies.simulate import simulate
from bandit_core.worlds.catalogue import find_world, make_setup
from bandit_core.worlds.observation import Observation
from bandit_core.worlds.parts.change import Change
from bandit_core.worlds.parts.rates import Rates
from bandit_core.worlds.streams import Floats

SEEDS = range(1_000)


@dataclass(frozen=True)
class Check:
    """A published figure beside ours, with the difference that chance and rounding allow."""

    figure: str
    published: float
    ours: float
    tolerance: float
    digits: int  # of the published figure
    calibrated: bool = False  # our world was fitted to it, so agreement is no replication

    @property
    def passed(self) -> bool:
        """Whether the two are within the tolerance."""
        return abs(self.ours - self.published) <= self.tolerance


def _tolerance(digits: int, *errors: float) -> float:
    """Three combined standard errors, plus the published figure's rounding."""
    return 3 * math.hypot(*errors) + 0.5 * 10.0**-digits


def _error(values: Floats) -> float:
    """The standard error of the mean."""
    return float(values.std(ddof=1)) / math.sqrt(len(values))


def original_study() -> Iterator[Check]:
    """Four comparators' mean regret in "Can an LLM play the bandit?" (2026)."""
    published = {  # mean regret, and its 95% interval
        "thompson": (32.8, 30.1, 35.5),
        "ucb1": (42.3, 41.0, 43.5),
        "thompson-2023": (52.5, 52.1, 53.0),
        "uniform": (57.3, 57.3, 57.3),
    }
    for id_, (mean, low, high) in published.items():
        regret = simulate(id_, make_setup({"slow_arms": "best"}), SEEDS).regret[:, -1]
        tolerance = _tolerance(1, (high - low) / (2 * 1.96), _error(regret))
        figure = f"{COMPARATORS[id_].name}, regret"
        yield Check(figure, mean, float(regret.mean()), tolerance, 1, calibrated=True)


def _their_ucb(seen: Observation, draws: Draws) -> Scores:
    """UCB as Krishnamurthy et al. (2024) define it, with a bonus of sqrt(1 / reports)."""
    bonus = np.sqrt(1 / np.maximum(seen.reported, 1))
    return np.where(seen.reported == 0, np.inf, seen.mean + bonus)


def krishnamurthy() -> Iterator[Check]:
    """Three exploration measures of three policies, from Krishnamurthy et al. (2024)."""
    policies = {
        "Thompson": COMPARATORS["thompson"].policy,
        "UCB": _their_ucb,
        "greedy": COMPARATORS["greedy"].policy,
    }
    published = {
        (100, "Thompson"): (0.01, 0.28, 0.62),
        (100, "UCB"): (0.02, 0.18, 0.76),
        (100, "greedy"): (0.48, 0.05, 1.00),
        (200, "Thompson"): (0.00, 0.23, 0.66),
        (200, "UCB"): (0.02, 0.12, 0.81),
        (200, "greedy"): (0.47, 0.03, 1.00),
    }
    for (horizon, name), figures in published.items():
        setup = make_setup(
            {"rates_from": "gap:0.2", "arms": 5, "delay": "instant", "horizon": horizon}
        )
        choices = simulate(name, setup, SEEDS, policies[name]).choices
        found = exploration(setup, SEEDS, choices)
        measured = {
            "suffix failure": found.suffix_failure,
            "K·MinFrac": found.k_min_frac,
            "greedy fraction": found.greedy_fraction or 0,
        }
        for theirs, (measure, ours) in zip(figures, measured.items(), strict=True):
            # A flat tolerance, since the paper leaves some tie rules open.
            yield Check(f"{name}, {horizon} rounds, {measure}", theirs, ours, 0.05, 2)


class _Piecewise(Change):
    """Click rates that are constant within each of several equally long spells."""

    spells: tuple[tuple[float, ...], ...]  # of equal length, each with its rates

    def means(self, start: Rates, seeds: Sequence[int], horizon: int) -> Floats:
        """The true rates, with shape (seeds, rounds, arms)."""
        by_round = np.repeat(self.spells, horizon // len(self.spells), axis=0)
        return np.broadcast_to(by_round, (len(seeds), *by_round.shape))


_PIECEWISE = replace(find_world("clicks"), own_parts={"change": _Piecewise})


def besson() -> Iterator[Check]:
    """The mean and sd of Thompson sampling's regret on two problems in Besson's thesis (2019)."""
    published = {  # each spell's rates: mean regret and its sd, over 1,000 runs
        ((.3, .5, .9), (.3, .2, .9), (.3, .2, .1), (.7, .2, .1), (.7, .5, .1)): (493, 175),
        ((.4, .5, .9), (.5, .4, .7), (.6, .3, .5), (.7, .2, .3), (.8, .1, .1)): (388, 147),
    }  # fmt: skip
    for problem, (spells, (mean, sd)) in enumerate(published.items(), start=1):
        fields = {"rates": spells[0], "spells": spells, "delay": "instant", "horizon": 5_000}
        setup = _PIECEWISE.make(fields)
        regret = simulate("thompson", setup, SEEDS).regret[:, -1]
        tolerance = _tolerance(0, sd / math.sqrt(1_000), _error(regret))
        yield Check(f"Problem {problem}, regret", mean, float(regret.mean()), tolerance, 0)
        # The standard error of an sd, from that of the variance. Theirs is taken to be as ours.
        spread = float(regret.std(ddof=1))
        error = _error((regret - regret.mean()) ** 2) / (2 * spread)
        yield Check(f"Problem {problem}, its sd", sd, spread, _tolerance(0, error, error), 0)


def rmab_cwh() -> Iterator[Check]:
    """Total rewards on the restless tasks of RMAB_cwh (Norton, 2026)."""
    smoke = make_setup({"world": "restless", "task": "published-smoke"})
    for id_, total in {"oracle": 434.3148, "round-robin": 161.9478}.items():
        figure = f"Smoke task, {COMPARATORS[id_].name.lower()}, reward"
        yield Check(figure, total, float(simulate(id_, smoke, [0]).reward[0]), _tolerance(4), 4)
    # These follow from its published coefficients. Unlike the smoke task, this one has a trend.
    test = make_setup({"world": "restless", "task": "published-test"})
    means = test.episode([0]).means[0]
    derived = {
        "oracle": (1241.3, np.choose(simulate("oracle", test, [0]).choices[0], means.T)),
        "uniform": (518.1, means.mean(axis=1)),
        "always machine 4": (1039.9, means[:, 4]),
    }
    for name, (total, by_round) in derived.items():
        figure = f"Test task, {name}, expected reward (derived)"
        yield Check(figure, total, float(by_round.sum()), _tolerance(1), 1)


def two_armed_optimum() -> Iterator[Check]:
    """The best possible expected clicks on two arms, and the engine's beside it. Both are exact."""
    for horizon, best in {10: 6.0217857, 30: 18.9198680, 60: 38.5623432}.items():
        figure = f"{horizon} rounds, clicks of"
        yield Check(f"{figure} the best play", best, expected_clicks(horizon), _tolerance(7), 7)
        ours = expected_clicks(horizon, engine_scores)
        yield Check(f"{figure} the engine, to within 0.1%", best, ours, best / 1_000, 7)


def lan_and_demets() -> Iterator[Check]:
    """The boundaries of a z statistic at equally spaced looks, two-sided at 5%."""
    published = (
        (2.963, 1.969),
        (3.710, 2.511, 1.993),
        (4.333, 2.963, 2.359, 2.014),
        (4.877, 3.357, 2.680, 2.290, 2.031),
    )
    for row in published:
        looks = tuple(range(1, len(row) + 1))
        for look, theirs, ours in zip(looks, row, boundaries(looks), strict=True):
            yield Check(f"Look {look} of {len(row)}, boundary", theirs, ours, 0.001, 3)


SOURCES: dict[str, Callable[[], Iterator[Check]]] = {
    'The original study, "Can an LLM play the bandit?" (2026)': original_study,
    "RMAB_cwh (Jamie Norton, 2026)": rmab_cwh,
    'Krishnamurthy et al., "Can large language models explore in-context?" (2024)': krishnamurthy,
    "Besson's thesis (2019): Thompson sampling on rates that change": besson,
    "Dynamic programming on two arms with uniform priors": two_armed_optimum,
    "Lan and DeMets's (1983) boundaries, in O'Brien and Fleming's shape": lan_and_demets,
}


@cached(len(SOURCES))
def recompute(source: str) -> tuple[Check, ...]:
    """Recompute the published figures of one of `SOURCES`, each beside ours."""
    return tuple(SOURCES[source]())
