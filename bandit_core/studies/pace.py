"""How many runs a study plays at once, and how long the rest will take."""

from collections import Counter
from collections.abc import Sequence

from bandit_core.errors import InputError
from bandit_core.players.player import Player
from bandit_core.store.records import AnyRun
from bandit_core.studies.plan import Plan
from bandit_core.worlds.playable import Playable

HOSTED_WORKERS, LOCAL_WORKERS, MAX_WORKERS = 4, 1, 64
ASSUMED_LATENCY_S = 2.0


def workers_for(player: Player, workers: int | None) -> int:
    """For each provider or server. A laptop's server answers one call at a time anyway."""
    if workers is not None and not 1 <= workers <= MAX_WORKERS:
        raise InputError(f"workers: give a number from 1 to {MAX_WORKERS}.")
    return workers or (
        LOCAL_WORKERS if player.server and not player.server.hosted else HOSTED_WORKERS
    )


def seconds_left(
    plan: Plan, runs: Sequence[AnyRun], history: Sequence[AnyRun], workers: int | None
) -> float:
    """The slowest provider's time, at each model's pace in `history` where it has one."""
    lanes: dict[str, float] = {}
    sharing = Counter(player.account for player, _ in plan.groups)
    played = Counter[tuple[Player, Playable]]()
    for run in runs:
        played[run.player, run.setup] += run.player.answers_in(run.rounds)
    for (player, setup), count in plan.design.run_counts.items():
        account = player.account
        at_once = min(workers_for(player, workers), sharing[account] * plan.fields.seeds)
        left = player.answers_in(setup.horizon) * count - played[player, setup]
        lanes[account] = lanes.get(account, 0) + left * _pace(player, history) / at_once
    return max(lanes.values())


def _pace(player: Player, history: Sequence[AnyRun]) -> float:
    """Seconds an answer."""
    if not player.server:
        return 0.002
    same = (player.account, player.model)
    own = [
        it for it in history if (it.player.account, it.player.model) == same and not it.recording
    ]
    answers = sum(run.player.answers_in(run.rounds) for run in own)
    return sum(run.latency_s for run in own) / answers if answers else ASSUMED_LATENCY_S
