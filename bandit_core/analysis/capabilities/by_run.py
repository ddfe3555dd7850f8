"""The capability figures of one run.

`verify` checks them in runs.csv, so no result of this may change.
"""

from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise
from statistics import fmean
from typing import get_args

from bandit_core.agent.sandbox import CUT
from bandit_core.analysis.capabilities.pull_kinds import Kind, kinds_of_pull
from bandit_core.analysis.capabilities.tracking import changes, compactions, own_choices
from bandit_core.models.messages import Call
from bandit_core.store import Store
from bandit_core.store.records import AnyRun, Run
from bandit_core.worlds.playable import Move
from bandit_core.worlds.setup import Setup

CAPABILITIES = ("change", "belief", "investigation", "memory", "tool")
DETAILS = ("looking", "staying", "fallback_regret", "followed", "followed_by_chance", "lag")

Figures = dict[str, float | None]  # None where the run shows nothing of it


def has_capabilities(setup: Setup) -> bool:
    """Whether play on the set-up is diagnosed by capabilities, and not by likeness to a policy."""
    return bool(setup.tools)


def run_figures(store: Store, run: AnyRun) -> Figures:
    """The run's value of each of `CAPABILITIES` and `DETAILS`; all None in a world without tools.

    `change`, `belief`, `investigation` and `fallback_regret` add up to the run's regret.
    """
    found: Figures = dict.fromkeys([*CAPABILITIES, *DETAILS])
    if not (isinstance(run, Run) and has_capabilities(run.setup) and run.rounds):
        return found
    return found | _figures(store, run)


@lru_cache(maxsize=1_000)
def _figures(store: Store, run: Run) -> Figures:
    moves = store.moves(run.id)[: run.rounds]
    calls = store.calls_of(run.id)
    parts = regret_parts(run.setup, moves)
    own_regret = sum(move.regret for move in moves if not move.fallback)
    return {
        **parts,
        "fallback_regret": run.regret - own_regret,
        "memory": _regret_of_compactions(moves, compactions(calls), run.setup.arms),
        "tool": _share_that_ran(calls),
        **_following(run, moves),
    }


def regret_parts(setup: Setup, moves: Sequence[Move]) -> dict[str, float]:
    """The regret of the player's own pulls, summed by kind of pull.

    `investigation` is the sum of `looking` and `staying`.
    """
    choices, samples = [pull.arm for pull in moves], [pull.reward for pull in moves]
    kinds = kinds_of_pull(choices, samples, setup.arms, setup.horizon)
    parts: dict[str, float] = dict.fromkeys(get_args(Kind), 0.0)
    for move, kind in zip(moves, kinds, strict=True):
        parts[kind] += 0 if move.fallback else move.regret
    return parts | {"investigation": parts["looking"] + parts["staying"]}


def _regret_of_compactions(moves: Sequence[Move], rounds: list[int], machines: int) -> float | None:
    """Regret just after each compaction less that just before, summed over them.

    Each side has two pulls for each machine, or half of the way to the nearest other compaction.
    """
    edges = [0, *sorted({round_ - 1 for round_ in rounds if 1 < round_ <= len(moves)}), len(moves)]
    regret = [move.regret for move in moves]
    steps = []
    for (before, at), after in zip(pairwise(edges), edges[2:], strict=False):
        if width := min(2 * machines, (at - before) // 2, (after - at) // 2):
            steps.append(sum(regret[at : at + width]) - sum(regret[at - width : at]))
    return sum(steps) if steps else None


def _share_that_ran(calls: Sequence[Call]) -> float | None:
    """The share of the agent's code calls that ran; None if it made none.

    Code whose only fault was to print too much did run.
    """
    uses = [use for call in calls for use in call.tool_uses if use.ran_code]
    return (
        fmean(use.outcome == "code_ran" or use.result.endswith(CUT) for use in uses)
        if uses
        else None
    )


def _following(run: Run, moves: Sequence[Move]) -> Figures:
    """How often and how soon the player followed a change of the best machine.

    A change to the machine that it was already pulling is left out.
    """
    means = run.setup.episode([run.seed]).means[0][:, run.arms_by_label]
    found = [change for change in changes(means, own_choices(moves)) if not change.already_there]
    if not found:
        return {}
    lags = [change.lag for change in found if change.lag is not None]
    return {
        "followed": len(lags) / len(found),
        "followed_by_chance": fmean(change.chance for change in found),
        "lag": fmean(lags) if lags else None,
    }
