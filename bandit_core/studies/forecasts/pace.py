"""How many runs a study plays at once, and how long the rest will take."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from bandit_core.errors import InputError
from bandit_core.play.calling.account_pace import pace_of
from bandit_core.players.player import Player, model_key
from bandit_core.store import Store
from bandit_core.store.records import AnyRun
from bandit_core.studies.plan import Plan

HOSTED_WORKERS, LOCAL_WORKERS, MAX_WORKERS = 4, 1, 64
ASSUMED_LATENCY_S = 2.0


def workers_for(player: Player, workers: int | None) -> int:
    """Return how many runs may play at once on the player's provider or server.

    A local server gets one unless `workers` is given: a laptop answers one call at a time anyway.
    """
    if workers is not None and not 1 <= workers <= MAX_WORKERS:
        raise InputError(f"workers: give a number from 1 to {MAX_WORKERS}.")
    return workers or (
        LOCAL_WORKERS if player.server and not player.server.hosted else HOSTED_WORKERS
    )


def answers_left(plan: Plan, runs: Sequence[AnyRun]) -> Counter[Player]:
    """How many more answers the plan needs of each player, beyond those of these runs."""
    left = Counter[Player]()
    for (player, setup), count in plan.design.run_counts.items():
        left[player] += min(setup.horizon, player.most_answers) * count
    for run in runs:
        left[run.player] -= run.answers
    return left


def seconds_left(
    store: Store, plan: Plan, runs: Sequence[AnyRun], history: Sequence[AnyRun], workers: int | None
) -> float:
    """Estimate the seconds that the plan still needs, beyond `runs`.

    That is the slowest account's time: at each model's latency in `history`, or at its rate limit.
    """
    lanes = defaultdict[str, float](float)
    sharing = Counter(player.account for player, _ in plan.groups)
    for player, left in answers_left(plan, runs).items():
        account = player.account
        at_once = min(
            workers_for(player, workers),
            sharing[account] * plan.fields.seeds + len(plan.design.puzzles),
        )
        limited = pace_of(store, account).seconds_a_call()
        lanes[account] += left * max(_latency(player, history) / at_once, limited)
    return max(lanes.values())


def _latency(player: Player, history: Sequence[AnyRun]) -> float:
    """Estimate the player's seconds an answer, from its model's earlier runs if there are any."""
    if not player.server:
        return 0.002
    own = [
        run for run in history if model_key(run.player) == model_key(player) and not run.recording
    ]
    answers = sum(run.answers for run in own)
    return sum(run.latency_s for run in own) / answers if answers else ASSUMED_LATENCY_S
