"""What a run will take: as the player's own runs did, or else as its prompt suggests."""

from dataclasses import replace

from bandit_core.models.prices import Estimate
from bandit_core.players.player import Player
from bandit_core.store import Store
from bandit_core.worlds.playable import Playable


def estimate(store: Store, player: Player, setup: Playable) -> Estimate:
    """Only an agent's is measured, since only it chooses how many calls to make."""
    assumed = player.estimate(setup)
    alike = (it for it in store.runs() if it.setup.tools == setup.tools) if player.converses else ()
    # The fallback's pulls were not paid for, so a run that gave up would mislead.
    own = [it for it in alike if it.player == player and it.status == "complete" and not it.invalid]
    # A shorter run's context is emptier, so it would understate the cost of a pull.
    longer = [it for it in own if it.rounds >= setup.horizon]
    if not (own := [it for it in own if it.setup == setup] or longer):
        return assumed
    scale = setup.horizon / sum(run.rounds for run in own)
    costs = [run.cost_usd for run in own if run.cost_usd is not None]
    found = replace(assumed, calls=round(scale * sum(run.calls for run in own)))
    if len(costs) < len(own) or assumed.likely_usd is None:
        return found
    return replace(found, likely_usd=scale * sum(costs), least_usd=None, from_runs=len(own))
