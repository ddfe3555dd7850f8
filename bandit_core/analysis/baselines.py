"""The bar to clear: every comparator on one set-up, and what a reader must be told about it."""

from dataclasses import dataclass

from bandit_core.analysis.intervals import Interval, pair, t_interval
from bandit_core.analysis.tracking import scores
from bandit_core.errors import InputError
from bandit_core.policies.comparators import COMPARATORS, comparators_for, headline
from bandit_core.policies.simulate import total_regret
from bandit_core.worlds.clicks import ClickSetup
from bandit_core.worlds.episode import Setup
from bandit_core.worlds.restless import RestlessSetup
from bandit_core.worlds.streams import Floats

BAR_SEEDS = 20
MAX_SEEDS = 10_000
MAX_ROUNDS = 5_000_000  # seeds x horizon, which bounds the time


@dataclass(frozen=True)
class Baseline:
    regret: Floats  # by seed
    mean: float
    interval: Interval | None
    score: Floats | None  # by seed, for restless machines


def baselines(setup: Setup, seeds: int = BAR_SEEDS) -> dict[str, Baseline]:
    """Each comparator's regret on seeds 0 to `seeds` - 1, with its t-interval."""
    most = min(MAX_SEEDS, MAX_ROUNDS // setup.horizon)
    if not 1 <= seeds <= most:
        raise InputError(f"seeds: at this horizon, give a number from 1 to {most:,}.")
    return {id_: _baseline(id_, setup, seeds) for id_ in comparators_for(setup)}


def is_quick(setup: Setup) -> bool:
    """Whether the bar takes only a few seconds, and so can follow each change of a setting."""
    return setup.horizon * (setup.arms + 20) <= 60_000


def _baseline(comparator: str, setup: Setup, seeds: int) -> Baseline:
    regret = total_regret(comparator, setup, range(seeds))
    score = scores(setup, range(seeds), regret) if isinstance(setup, RestlessSetup) else None
    return Baseline(regret, float(regret.mean()), t_interval(regret), score)


def role(comparator: str, setup: Setup, bar: dict[str, Baseline]) -> str:
    if comparator in headline(setup):
        return "headline"
    if COMPARATORS[comparator].reference:
        return "reference line"
    customary = min(bar[id_].mean for id_ in headline(setup))
    return "raised bar" if bar[comparator].mean < customary else "other"


def notes(setup: Setup, bar: dict[str, Baseline]) -> list[str]:
    """Warnings about the bar, each given only where this set-up's own results bear it out."""
    if not isinstance(setup, ClickSetup):
        fixed = bar["best-fixed"].score
        return (
            [
                f"Staying on the best fixed machine scores {fixed.mean():.2f}, from 0 for uniform "
                "play to 1 for the oracle. A score up to that shows no sign of tracking change."
            ]
            if fixed is not None
            else []
        )
    found = (_greedy(bar), _leak(setup, bar), _lucky_ucb1(setup, bar), _weak_thompson(bar))
    return [note for note in found if note]


def _beats(one: Baseline, other: Baseline) -> bool:
    return pair(one.regret, other.regret).verdict == "beats"


def _greedy(bar: dict[str, Baseline]) -> str | None:
    greedy, thompson, ucb1 = bar["greedy"], bar["thompson"], bar["ucb1"]
    if greedy.mean < min(thompson.mean, ucb1.mean):
        sure = _beats(greedy, thompson) and _beats(greedy, ucb1)
        return (
            f"Plain greedy ({greedy.mean:.1f}) {'beats' if sure else 'averages less regret than'} "
            f"Thompson sampling ({thompson.mean:.1f}) and UCB1 ({ucb1.mean:.1f})"
            f"{'' if sure else ', though these seeds do not settle it'}. A model that only picks "
            "the best-looking arm can clear the customary bar. A long horizon tends to reverse "
            "this."
        )
    if _beats(thompson, greedy):
        return (
            f"Exploring pays here: Thompson sampling ({thompson.mean:.1f}) beats plain greedy "
            f"({greedy.mean:.1f})."
        )
    return None


def _leak(setup: ClickSetup, bar: dict[str, Baseline]) -> str | None:
    pending, uniform, thompson = bar["most-pending"], bar["uniform"], bar["thompson"]
    if setup.delay == "instant" or setup.slow_arms == "random" or not _beats(pending, uniform):
        return None
    return (
        "The delays give the best arm away, since it is slow. Without reading a click, Most "
        f"pending has a regret of {pending.mean:.1f}, against {uniform.mean:.1f} for uniform play "
        f"and {thompson.mean:.1f} for Thompson sampling. Random slow arms close this leak."
    )


def _lucky_ucb1(setup: ClickSetup, bar: dict[str, Baseline]) -> str | None:
    if setup.delay != "loss" or setup.slow_arms == "random":
        return None
    ucb1 = bar["ucb1"]
    instant = _baseline("ucb1", setup.model_copy(update={"delay": "instant"}), len(ucb1.regret))
    if not _beats(ucb1, instant):
        return None
    return (
        f"UCB1 does better with lost feedback ({ucb1.mean:.1f}) than with none lost "
        f"({instant.mean:.1f}), by luck: its bonus shrinks only with reports, which keeps the "
        "best arm in play."
    )


def _weak_thompson(bar: dict[str, Baseline]) -> str | None:
    weak, uniform = bar["thompson-2023"].mean, bar["uniform"].mean
    if weak <= 0.8 * uniform:
        return None
    return (
        f"Thompson 2023 ({weak:.1f}) is close to uniform play ({uniform:.1f}), so beating it says "
        "little. It is kept for continuity with the original study."
    )
