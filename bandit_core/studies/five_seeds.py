"""The smallest study that gives a verdict: one player on five seeds of one set-up."""

from bandit_core.analysis.intervals import MIN_SEEDS
from bandit_core.models.prices import has_price, is_free
from bandit_core.play.caps import NO_CAP, default_cap
from bandit_core.play.start import runs_by_seed
from bandit_core.players.player import Player, set_fields
from bandit_core.store import Store
from bandit_core.studies.frozen import written
from bandit_core.studies.plan import Plan, make_plan
from bandit_core.worlds.setup import Setup


def five_seeds(
    store: Store, setup: Setup, player: Player, first_seed: int | None, cap_usd: float | None
) -> Plan:
    """Plan five seeds that the player has not played, all under the cap that one run would have.

    They begin at `first_seed`, or after the last played seed if that would repeat one.
    """
    played = runs_by_seed(store, setup, player)
    if first_seed is None or played.keys() & set(range(first_seed, first_seed + MIN_SEEDS)):
        first_seed = max(played, default=-1) + 1
    server = player.server
    if cap_usd is None and server and has_price(server) and not is_free(server):
        cap_usd = default_cap(store, {(player, setup): 1})
    return make_plan(
        {
            "name": "Five seeds",
            "seeds": MIN_SEEDS,
            "first_seed": first_seed,
            "primary": next(id_ for id_ in setup.headline if id_ != player.comparator),
            "budget_usd": "none" if cap_usd == NO_CAP else cap_usd,
            "shuffle_labels": player.shuffled,
            "players": [set_fields(player.varied({"shuffle_labels": False}))],
            "setups": [written(setup)],
        }
    )
