"""The one loop in which every unattended player takes its turns."""

from collections.abc import Callable, Generator
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial

from bandit_core.errors import BanditError
from bandit_core.models.faults import Fault
from bandit_core.models.messages import Call
from bandit_core.play.calling.caller import LiveCaller, NoCaller, Trial
from bandit_core.play.session import Session
from bandit_core.store import Store


@dataclass(frozen=True)
class Turn:
    """One turn that is played and not yet stored.

    After a fault or a trial, the next turn tries the same call again.
    """

    call: Call | None
    fault: Fault | None
    last: bool
    commit: Callable[[], None]  # it must succeed before the next turn is asked for


def turns(store: Store, run_id: int, key: str, timeout_s: float | None = None) -> Generator[Turn]:
    """Yield the run's remaining turns. Nothing is played, or paid for, until one is asked for."""
    run = store.any_run(run_id)
    session = Session(store, run)
    server = run.player.server
    caller = LiveCaller(store, session, server, key, timeout_s) if server else NoCaller(session)
    with closing(caller):
        take_turn = run.player.join(run.setup, session, caller)
        while not session.over:
            try:
                call, fault = take_turn(), None
            except Trial:
                call, fault = caller.call, None
            except Fault as failure:
                call, fault = caller.call, failure
            except BanditError as error:
                if not caller.call:
                    raise
                # The sandbox broke. The paid call is still logged, and its pulls are not.
                call, fault = replace(caller.call, error=str(error)), Fault(str(error))
                caller.roll_back()
            yield Turn(call, fault, session.over, partial(caller.commit, call))
