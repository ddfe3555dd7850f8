"""What a plan will take, and what it can show, before any call."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from bandit_core.analysis.intervals import MIN_SEEDS, detectable
from bandit_core.analysis.planned import LATEST_RULE, count_comparisons
from bandit_core.models.prices import dollars
from bandit_core.players.player import Player
from bandit_core.policies.simulate import total_regret
from bandit_core.report.figures import duration
from bandit_core.store.records import Run
from bandit_core.studies.plan import Plan
from bandit_core.studies.schedule import workers_for
from bandit_core.worlds.setup import Setup

ASSUMED_LATENCY_S = 2.0


@dataclass(frozen=True)
class Preview:
    runs: int
    calls: int
    cost_usd: float | None
    seconds: float
    detectable: float | None  # in regret, on the set-up where it is largest
    cautions: list[str]

    def figures(self) -> dict[str, str]:
        return {
            "Runs": f"{self.runs:,}",
            "Calls": f"{self.calls:,}",
            "Estimated cost": dollars(self.cost_usd),
            "Estimated time": duration(self.seconds),
            "Detectable difference": "none"
            if self.detectable is None
            else f"{self.detectable:.1f}",
        }


def preview(
    plan: Plan, history: list[Run], workers: int | None = None, rule: int = LATEST_RULE
) -> Preview:
    fields, estimates = plan.fields, [player.estimate(on) for player, on in plan.groups]
    costs = [found.likely_usd for found in estimates if found.likely_usd is not None]
    cost = sum(costs) * fields.seeds if len(costs) == len(estimates) else None
    calls = sum(found.calls for found in estimates) * fields.seeds
    spread = max(_spread(setup, fields.primary) for setup in {setup for _, setup in plan.groups})
    worst_call = max((it.ceiling_usd or 0) / max(it.calls, 1) for it in estimates)
    cautions = {
        f"A verdict needs {MIN_SEEDS} seeds or more.": fields.seeds < MIN_SEEDS,
        "The dollar cap is below the estimate plus one call's worst case, so it may stop early.": (
            fields.budget_usd is not None and fields.budget_usd < (cost or 0) + worst_call
        ),
        "The cap on calls is below the estimate, so the study will probably stop early.": (
            fields.max_calls is not None and fields.max_calls < calls
        ),
        "There is no dollar cap.": fields.budget_usd is None and cost != 0,
    }
    return Preview(
        runs=len(plan.groups) * fields.seeds,
        calls=calls,
        cost_usd=cost,
        seconds=seconds_left(plan, [], history, workers),
        detectable=detectable(spread, fields.seeds, count_comparisons(plan.groups, rule)),
        cautions=[text for text, holds in cautions.items() if holds],
    )


def _spread(setup: Setup, primary: str) -> float:
    """Of the paired differences, taking the model to vary as greedy does."""
    seeds = range(max(10, min(200, 1_000_000 // (setup.horizon * setup.arms))))
    stand_in = "greedy" if primary != "greedy" else "ucb1"
    one, other = (total_regret(id_, setup, seeds) for id_ in (stand_in, primary))
    return float(np.std(one - other, ddof=1))


def seconds_left(plan: Plan, runs: list[Run], history: list[Run], workers: int | None) -> float:
    """The slowest provider's time, at each model's pace in `history` where it has one."""
    lanes: dict[str, float] = {}
    sharing = Counter(player.account for player, _ in plan.groups)
    played = Counter[tuple[Player, Setup]]()
    for run in runs:
        played[run.player, run.setup] += run.rounds
    for player, setup in plan.groups:
        account = player.account
        at_once = min(workers_for(player, workers), sharing[account] * plan.fields.seeds)
        seconds = (setup.horizon * plan.fields.seeds - played[player, setup]) * _pace(
            player, history
        )
        lanes[account] = lanes.get(account, 0) + seconds / at_once
    return max(lanes.values())


def _pace(player: Player, history: list[Run]) -> float:
    """Seconds a round."""
    if not player.server:
        return 0.002
    same = (player.account, player.model)
    own = [
        it for it in history if (it.player.account, it.player.model) == same and not it.recording
    ]
    rounds = sum(run.rounds for run in own)
    return sum(run.latency_s for run in own) / rounds if rounds else ASSUMED_LATENCY_S
