"""The choice between reusing a player's finished runs and playing them again."""

from dataclasses import asdict, dataclass
from functools import cache, partial

from bandit_core.errors import InputError
from bandit_core.models.prices import dollars
from bandit_core.play.estimate import estimate
from bandit_core.settings import Json
from bandit_core.store import Store
from bandit_core.studies.adoption import (
    cannot_change,
    design_after_adopting,
    left_to_play,
    on_offer,
    reuse_of,
)
from bandit_core.studies.outlay import Outlay, outlay
from bandit_core.studies.plan import Plan
from bandit_core.wording import counted, listed


@dataclass(frozen=True)
class ReuseChoice:
    """What is left to play if the finished runs are reused, and if they are played again."""

    reuse: Outlay
    fresh: Outlay
    finished: str  # a sentence about the runs that could be reused
    must_ask: bool  # since playing them again costs money

    @property
    def text(self) -> str:
        """The question, for the command line."""
        fresh = "Give --fresh to play everything again" if self.must_ask else "It plays again"
        return (
            f"{self.finished}\n"
            f"If nothing has changed, give --reuse: {price_text(self.reuse)}.\n"
            f"{fresh}: {price_text(self.fresh)}."
        )

    def record(self) -> Json:
        return {"reuse": asdict(self.reuse), "fresh": asdict(self.fresh), "needed": self.must_ask}


def price_text(left: Outlay) -> str:
    cost = "an unknown cost" if left.cost_usd is None else dollars(left.cost_usd)
    return f"{counted(left.calls, 'call')}, for {cost}"


def reuse_choice(store: Store, plan: Plan) -> ReuseChoice | None:
    """Price reusing the finished runs against playing them again.

    None where the plan has made that choice, or there is none to make.
    """
    if reuse_of(store, plan) != "comparators":
        return None
    offered = on_offer(store, plan)
    if not (doubtful := [run for run in offered if not cannot_change(run)]):
        return None
    estimated = cache(partial(estimate, store))
    must_ask = any(estimated(run.player, run.setup).likely_usd != 0 for run in doubtful)
    if (held := store.all_runs(plan.id)) and not must_ask:  # it has begun to play them again
        return None
    players = list(dict.fromkeys(run.player.model for run in doubtful))
    return ReuseChoice(
        reuse=outlay(
            left_to_play(design_after_adopting(store, plan, [*held, *offered]), [*held, *offered]),
            estimated,
        ),
        fresh=outlay(left_to_play(plan.design, held), estimated),
        finished=(
            f"{listed(players)} finished {len(doubtful):,} of these runs before, the last on "
            f"{doubtful[-1].created_at[:10]}. A player can change behind its name, and only you "
            "know whether it has."
        ),
        must_ask=must_ask,
    )


def require_a_choice(store: Store, plan: Plan) -> None:
    """Raises if starting the plan would pay for finished runs again, without the user's word."""
    if (choice := reuse_choice(store, plan)) and choice.must_ask:
        raise InputError(choice.text)
