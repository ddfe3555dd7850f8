"""A run's dollar cap."""

import math

from bandit_core.errors import BanditError, InputError
from bandit_core.models.prices import has_price
from bandit_core.players.player import Player
from bandit_core.store import Store
from bandit_core.worlds.playable import Playable

DEFAULT_CAP_USD = 5.0  # for a conversation, whose cost the model decides


class AtTheCap(BanditError):
    def __init__(self) -> None:
        super().__init__(
            "The next call could pass the cap. All that was paid for is kept; raise the cap to "
            "go on."
        )


def default_cap(setup: Playable, player: Player) -> float | None:
    likely = player.converses and player.estimate(setup).likely_usd
    return float(max(DEFAULT_CAP_USD, math.ceil(2 * likely))) if likely else None


def set_cap(store: Store, run_id: int, cap_usd: float) -> None:
    run = store.any_run(run_id)
    if run.study:
        raise InputError(f"Run {run_id} shares its study's cap. Raise that one.")
    check_cap(run.player, cap_usd)
    if run.budget is None:
        store.budgets.attach(store.budgets.add(cap_usd, held_usd=run.cost_usd or 0), run_id)
    else:
        store.budgets.set_cap(run.budget, cap_usd)


def check_cap(player: Player, cap_usd: float) -> None:
    if not 0 <= cap_usd < math.inf:
        raise InputError("budget_usd: give a number of dollars, 0 or more.")
    if player.server and not has_price(player.server):
        raise InputError(
            f"The price of {player.model} is not known, so a dollar cap cannot hold. Give its "
            "input_price and output_price, in dollars a million tokens."
        )
