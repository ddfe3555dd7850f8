"""Dollar caps: a call's worst case is set aside before it is made."""

import json
import math
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from functools import partial

from bandit_core.errors import BanditError, InputError
from bandit_core.models.client import Attempt, Client
from bandit_core.models.endpoint import UNNAMED, Model
from bandit_core.models.messages import Call, Request, Usage
from bandit_core.models.prices import (
    ASSUMED_PRICES,
    cap_dollars,
    cost_usd,
    dollars,
    has_price,
    is_free,
    is_taken_as_free,
    most_usd,
    with_a_price,
)
from bandit_core.play.estimate import estimate_for_a_cap
from bandit_core.players.player import Player
from bandit_core.store import CallFilter, Store
from bandit_core.store.budgets import CHANGED_ELSEWHERE
from bandit_core.store.records import AnyRun, Budget
from bandit_core.worlds.playable import Playable

LEAST_DEFAULT_USD = 5.0
NO_CAP = math.inf  # as it is asked for, where None asks for the default
CAP_HELP = (
    "A hard cap on what is spent, in dollars. Left out, it is twice the estimate, and at least "
    f"${LEAST_DEFAULT_USD:.0f}; what is resumed keeps its cap. The word none lifts it."
)
GIVE_PRICES = (
    "Give its input_price and output_price, in dollars a million tokens, or 0 if it is free"
)
FRAME_BYTES = 3_000  # more than a request's schema, tools and field names take
KEPT = "All that was paid for is kept; raise the cap to go on."
UNBOUNDED = (
    "The server has billed far more tokens for one answer than the token cap allows, so a dollar "
    "cap cannot hold. Start a new run with a token cap (--max-tokens) that covers its thinking."
)


class AtTheCap(BanditError):
    """The next call was not made, since it could pass the cap on dollars or on calls."""


class Reservation:
    """Sets aside one call's worst-case cost from its run's cap. Raises AtTheCap if it cannot."""

    def __init__(
        self, store: Store, run: AnyRun, server: Model, client: Client, request: Request
    ) -> None:
        self._store = store
        self._run = run
        self._usd = 0.0
        self._token_cap = client.capped(request).max_tokens or 0
        self._server = server
        if store.servers.markup(server) == math.inf and is_free(server):
            self._server = server.model_copy(update=ASSUMED_PRICES)  # it has charged after all
        self._as_sent = self._server.model_copy(update={"max_tokens": self._token_cap})
        self._body = partial(client.body, request)
        if run.budget is None:
            return
        markup = store.servers.markup(self._server)
        if markup < math.inf:
            self._usd = markup * self._most_usd()
        elif store.budgets.get(run.budget).cap_usd is not None:
            raise BanditError(UNBOUNDED)
        if not store.budgets.reserve(run.budget, self._usd):
            raise AtTheCap(self._why_not(store.budgets.get(run.budget)))

    def _most_usd(self) -> float:
        return most_usd(self._as_sent, len(json.dumps(self._body())))

    def _why_not(self, budget: Budget) -> str:
        """The message that explains why the cap leaves no room for this call."""
        if budget.cap_usd is None or budget.calls >= (
            math.inf if budget.max_calls is None else budget.max_calls
        ):
            return f"All {budget.max_calls:,} calls that the cap allows have been made. {KEPT}"
        next_call = f"if its answer ran to the token cap of {self._token_cap:,}"
        if self._run.study:  # whose other runs go on spending, so any sum here would go stale
            return (
                f"The next call could cost {dollars(self._usd)} {next_call}, and pass the study's "
                f"cap, so it was not made. {KEPT}"
            )
        spent = self._store.budgets.spent_usd(budget.id)
        unsure = round(budget.held_usd - spent, 9)
        held = (
            f"Up to {dollars(unsure)} more may be billed for calls whose cost is not known, so "
            if unsure > 0
            else "So "
        )
        left = max(0, budget.cap_usd - budget.held_usd)
        exact = "${:,.4f}".format if dollars(left) == dollars(self._usd) else dollars
        return (
            f"{dollars(spent)} of the {cap_dollars(budget.cap_usd)} cap is spent. {held}"
            f"{exact(left)} is left. The next call could cost {exact(self._usd)} {next_call}, so "
            f"it was not made. {KEPT} A new run with a lower token cap (--max-tokens) needs less "
            "in reserve."
        )

    def settle(self, attempt: Attempt) -> None:
        """Release what the call did not spend, and note any charge above the listed price.

        It is done with the call's commit. A call of unknown cost keeps its whole reservation.
        """
        call = attempt.call
        counted = call.cost_usd
        if counted is None and call.input_tokens:  # the tokens are known, and their price is not
            usage = Usage(call.input_tokens, call.output_tokens or 0)
            counted = cost_usd(with_a_price(self._server), usage)
        if counted is not None and self._run.budget is not None:
            self._store.budgets.release(self._run.id, self._usd - counted)
        # A server may charge more than its listed price, or let thinking pass the token cap.
        overran = (call.output_tokens or 0) > self._token_cap
        if call.cost_usd and (overran or call.cost_usd != attempt.listed_usd):
            most = self._most_usd()
            least = min(attempt.listed_usd or most, most)
            if call.cost_usd > least:
                bounded = least and not (overran and call.cost_usd > most)
                markup = call.cost_usd / least if bounded else math.inf
                self._store.servers.raise_markup(self._server, markup)


def read_cap(text: str) -> float | None:
    """Parse a typed dollar cap. "none" gives NO_CAP, and "" gives None, for the default."""
    if (typed := text.strip().lower().removeprefix("$")) in ("", "none"):
        return NO_CAP if typed else None
    with suppress(ValueError):
        if 0 <= float(typed) < math.inf:
            return float(typed)
    raise InputError("budget_usd: give a number of dollars, 0 or more, such as 2.50, or none.")


def read_calls(text: str) -> int | None:
    """Parse a typed cap on calls. "none" gives None, which is no cap."""
    if (typed := text.strip().lower().replace(",", "")) == "none":
        return None
    if not (typed.isdecimal() and len(typed) < 13):
        raise InputError("max_calls: give a whole number, 0 or more, or none.")
    return int(typed)


def default_cap(store: Store, runs: Mapping[tuple[Player, Playable], int]) -> float | None:
    """The default dollar cap for so many runs: twice their estimate, and at least $5.

    None where they cost nothing. An unnamed server gets one, in case it reports a cost.
    """
    likely = sum(count * estimate_for_a_cap(store, *group) for group, count in runs.items())
    may_charge = likely or any(player.provider == UNNAMED for player, _ in runs)
    return float(max(LEAST_DEFAULT_USD, math.ceil(2 * likely))) if may_charge else None


def cap_of(store: Store, run: AnyRun) -> float | None:
    """The run's cap in dollars, or None if it has none."""
    return None if run.budget is None else store.budgets.get(run.budget).cap_usd


def cap_change(old: float | None, asked: float | None) -> tuple[float | None, float] | None:
    """The old cap and the new, or None if what is asked for leaves the cap as it is."""
    return None if asked is None or asked == (NO_CAP if old is None else old) else (old, asked)


def change_cap(store: Store, run_id: int, old: float | None, new: float) -> None:
    """Set the run's dollar cap to `new`. Raises if it is no longer `old`, or is a study's."""
    with store.db.transaction():
        run = store.any_run(run_id)
        if run.study:
            raise InputError(f"Run {run_id} shares its study's cap. Raise that one.")
        if new != NO_CAP:
            check_cap([run.player] if old is None else [], new)
        if cap_of(store, run) != old:
            raise InputError(CHANGED_ELSEWHERE)
        if run.budget is not None:
            store.budgets.set_cap(run.budget, None if new == NO_CAP else new)
        elif new != NO_CAP:
            calls = (call for _, call in store.calls(CallFilter([run_id])))
            held = _most_billed(store, run, run.player.server, calls) if run.player.server else 0
            store.budgets.attach(store.budgets.add(new, held_usd=held), run_id)


def _most_billed(store: Store, run: AnyRun, server: Model, calls: Iterable[Call]) -> float:
    """The most that an uncapped run may have cost: known costs, plus the others' worst case."""
    frame = FRAME_BYTES + len(run.system_prompt.encode())
    known = 0.0
    sizes = []
    history = 0
    largest = frame
    for call in calls:
        size = frame + history + len(call.prompt.encode())
        if call.cost_usd is None:
            sizes.append(size)
        known += call.cost_usd or 0
        if call.conversation and call.is_an_answer:
            turn = call.prompt + call.native + "".join(use.result for use in call.tool_uses)
            history = 0 if call.outcome == "notes" else history + len(turn.encode())
        largest = max(largest, size, frame + history)
    sizes += [2 * largest] * run.kills  # a call in flight at a kill left no record
    markup = store.servers.markup(server)
    unsure = sum(most_usd(server, size) for size in sizes)
    return known + (unsure and unsure * markup)


def check_cap(players: Sequence[Player], cap_usd: float) -> None:
    """Raise unless the dollar cap that the user asks for can be enforced on these players."""
    if not 0 <= cap_usd < math.inf:
        raise InputError("budget_usd: give a number of dollars, 0 or more.")
    servers = [player.server for player in players if player.server]
    if unpriced := [server for server in servers if not has_price(server)]:
        raise InputError(
            f"The price of {unpriced[0].model} is not known, so a dollar cap cannot hold. "
            f"{GIVE_PRICES}."
        )
    # A named server runs the model itself, but any other may be a proxy for one that is paid.
    unnamed = [server for server in servers if server.provider == UNNAMED]
    if unnamed and all(map(is_taken_as_free, servers)):
        raise InputError(
            f"{unnamed[0].model} has no known price, and is counted as free because its server is "
            f"on this machine. So a dollar cap cannot hold. {GIVE_PRICES}, or leave the cap out."
        )
