"""One run's figures. `verify` checks them in runs.csv, so no result of this may change."""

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


def run_figures(store: Store, run: AnyRun) -> Figures:
    """Each of `CAPABILITIES` and `DETAILS`. A run of another world has none.

    `change`, `belief`, `investigation` and `fallback_regret` add up to the run's regret.
    """
    found: Figures = dict.fromkeys([*CAPABILITIES, *DETAILS])
    if not (isinstance(run, Run) and run.setup.tools and run.rounds):
        return found
    return found | _figures(store, run)


@lru_cache(maxsize=1_000)
def _figures(store: Store, run: Run) -> Figures:
    moves, calls = store.moves(run.id)[: run.rounds], store.calls_of(run.id)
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
    """The regret of the player's own pulls of each kind. `investigation` is the last two's."""
    choices, samples = [it.arm for it in moves], [it.reward for it in moves]
    kinds = kinds_of_pull(choices, samples, setup.arms, setup.horizon)
    parts: dict[str, float] = dict.fromkeys(get_args(Kind), 0.0)
    for move, kind in zip(moves, kinds, strict=True):
        parts[kind] += 0 if move.fallback else move.regret
    return parts | {"investigation": parts["looking"] + parts["staying"]}


def _regret_of_compactions(moves: Sequence[Move], rounds: list[int], machines: int) -> float | None:
    """Regret just after each compaction less that just before, summed over them.

    Each side has two pulls for each machine, or half of the way to the nearest other compaction.
    """
    edges = [0, *sorted({it - 1 for it in rounds if 1 < it <= len(moves)}), len(moves)]
    regret, steps = [move.regret for move in moves], []
    for (before, at), after in zip(pairwise(edges), edges[2:], strict=False):
        if width := min(2 * machines, (at - before) // 2, (after - at) // 2):
            steps.append(sum(regret[at : at + width]) - sum(regret[at - width : at]))
    return sum(steps) if steps else None


def _share_that_ran(calls: Sequence[Call]) -> float | None:
    """Code whose only fault was to print too much did run."""
    uses = [use for call in calls for use in call.tool_uses if use.ran_code]
    return (
        fmean(it.outcome == "code_ran" or it.result.endswith(CUT) for it in uses) if uses else None
    )


def _following(run: Run, moves: Sequence[Move]) -> Figures:
    """Of the changes of best machine to one that it was not already pulling."""
    means = run.setup.episode([run.seed]).means[0][:, run.arms_by_label]
    if not (found := [it for it in changes(means, own_choices(moves)) if not it.already_there]):
        return {}
    lags = [it.lag for it in found if it.lag is not None]
    return {
        "followed": len(lags) / len(found),
        "followed_by_chance": fmean(it.chance for it in found),
        "lag": fmean(lags) if lags else None,
    }
