"""What some runs take in calls and dollars: estimated, or already paid."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from bandit_core.analysis.measures import total_cost
from bandit_core.models.prices import Estimate, dollars
from bandit_core.players.player import Player
from bandit_core.store.records import AnyRun
from bandit_core.wording import counted
from bandit_core.worlds.playable import Playable

BEGUN = "This was begun before. The figures include what it has played, and no call is made twice."


@dataclass(frozen=True)
class Outlay:
    """A number of runs, with their calls and cost. A cost of None is unknown."""

    runs: int
    calls: int
    cost_usd: float | None


def outlay(
    counts: Mapping[tuple[Player, Playable], float],
    estimate: Callable[[Player, Playable], Estimate],
) -> Outlay:
    """Estimate the calls and cost of playing so many runs of each player and set-up."""
    each = [(estimate(*group), count) for group, count in counts.items()]
    costs = [
        per_run.likely_usd * count for per_run, count in each if per_run.likely_usd is not None
    ]
    calls = round(sum(per_run.calls * count for per_run, count in each))
    return Outlay(
        round(sum(counts.values())), calls, sum(costs) if len(costs) == len(each) else None
    )


def already_paid(runs: Sequence[AnyRun]) -> Outlay:
    return Outlay(len(runs), sum(run.calls for run in runs), total_cost(runs))


def reuse_text(reused: Outlay) -> str:
    """Tell the user how many runs are adopted, and what they took."""
    return (
        f"It adopts {counted(reused.runs, 'finished run')}, which took {reused.calls:,} calls and "
        f"cost {dollars(reused.cost_usd)}. The figures leave those out."
    )


def playing_again_text(half_played: Sequence[AnyRun]) -> str:
    """Warn the user that the calls of these unfinished runs would be made again."""
    numbers = ", ".join(str(run.id) for run in half_played[:10])
    calls = sum(run.calls for run in half_played)
    return (
        f"Only finished runs are adopted, so {calls:,} calls of unfinished ones would be made "
        f"again. To save them, first resume their study, or the runs: {numbers}."
    )
