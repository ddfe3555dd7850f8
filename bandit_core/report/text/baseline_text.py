"""The comparators' regret as a table, and what a reader must be told about it."""

from collections.abc import Sequence

from bandit_core.analysis.baselines import Baseline, baseline, role
from bandit_core.analysis.intervals import paired
from bandit_core.report.text.archive_text import noise_text
from bandit_core.report.text.numbers import interval_text
from bandit_core.worlds.parts.delays import LOST_SHARE
from bandit_core.worlds.parts.logged_rates import Log
from bandit_core.worlds.setup import Setup


def baseline_rows(setup: Setup, regrets: dict[str, Baseline]) -> list[dict[str, str]]:
    """A row for each comparator: its mean regret on the set-up, the interval and its role."""
    return [
        {
            "Comparator": id_,
            "Regret": f"{found.mean:.1f}",
            "95% t-interval": interval_text(found.interval),
            **(
                {}
                if found.scaled_reward is None
                else {"Scaled reward": f"{found.scaled_reward.mean():z.2f}"}
            ),
            "Role": role(id_, setup, regrets),
        }
        for id_, found in regrets.items()
    ]


def rate_texts(rates: Sequence[float]) -> list[str]:
    """Write the rates as percentages, with enough digits to tell them apart."""
    for digits in range(2, 8):
        texts = [f"{rate:.{digits}%}" for rate in rates]
        if len(set(texts)) == len(set(rates)):
            break
    return texts


def log_rows(log: Log) -> list[dict[str, str]]:
    """A row for each arm of a click log: its impressions, clicks and rates."""
    rows = list(log.rows.values())
    columns = {
        "Arm": [str(arm) for arm in range(log.count)],
        "Name": list(log.names),
        "Impressions": [f"{impressions:,}" for impressions in rows],
        "Clicks": [f"{rate * n:,.0f}" for rate, n in zip(log.rates, rows, strict=True)],
        "Rate": rate_texts(log.rates),
        **{
            f"In {name}": rate_texts((counts[:, 0] / counts[:, 1]).tolist())
            for name, counts in log.by_segment.items()
        },
    }
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def notes(setup: Setup, regrets: dict[str, Baseline]) -> list[str]:
    """Sentences on what the comparators' regrets show about the set-up, where they show it."""
    if setup.has_scale:
        fixed = regrets["best-fixed"].scaled_reward
        return (
            [
                f"Staying on the best fixed machine has a scaled reward of {fixed.mean():z.2f}, "
                "from 0 for uniform play to 1 for the oracle. Doing no better shows no sign of "
                "tracking change."
            ]
            if fixed is not None
            else []
        )
    found = (
        noise_text(setup),
        _greedy(regrets),
        _leak(setup, regrets),
        _lucky_ucb1(setup, regrets),
        _weak_thompson(regrets),
    )
    return [note for note in found if note]


def _beats(one: Baseline, other: Baseline) -> bool:
    return paired(one.regret - other.regret).verdict == "beats"


def _greedy(regrets: dict[str, Baseline]) -> str | None:
    """A note if greedy has less regret than Thompson sampling and UCB1, or loses to the first."""
    greedy, thompson, ucb1 = regrets["greedy"], regrets["thompson"], regrets["ucb1"]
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


def _leak(setup: Setup, regrets: dict[str, Baseline]) -> str | None:
    """A note if the delays give the best arm away, so that Most pending beats uniform play."""
    pending, uniform, thompson = regrets["most-pending"], regrets["uniform"], regrets["thompson"]
    if not (setup.delays and setup.delays.slows_the_best) or not _beats(pending, uniform):
        return None
    return (
        "The delays give the best arm away, since it is slow. Without reading a click, Most "
        f"pending has a regret of {pending.mean:.1f}, against {uniform.mean:.1f} for uniform play "
        f"and {thompson.mean:.1f} for Thompson sampling. Random slow arms close this leak."
    )


def _lucky_ucb1(setup: Setup, regrets: dict[str, Baseline]) -> str | None:
    """A note if UCB1 does better when the best arm's feedback is lost than when none is."""
    if not (setup.delays and setup.delays.loses_the_best):
        return None
    ucb1 = regrets["ucb1"]
    instant = baseline(
        "ucb1", setup.changed(delay="instant", lost_share=LOST_SHARE), len(ucb1.regret)
    )
    if not _beats(ucb1, instant):
        return None
    return (
        f"UCB1 does better with lost feedback ({ucb1.mean:.1f}) than with none lost "
        f"({instant.mean:.1f}), by luck: its bonus shrinks only with reports, which keeps the "
        "best arm in play."
    )


def _weak_thompson(regrets: dict[str, Baseline]) -> str | None:
    """A note if the original study's Thompson sampling does little better than uniform play."""
    weak, uniform = regrets["thompson-2023"].mean, regrets["uniform"].mean
    if weak <= 0.8 * uniform:
        return None
    return (
        f"Thompson 2023 ({weak:.1f}) is close to uniform play ({uniform:.1f}), so beating it says "
        "little. It is kept for continuity with the original study."
    )
