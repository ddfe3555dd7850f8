"""How each kind of player takes a turn."""

from collections.abc import Generator, Iterator
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from itertools import islice

from bandit_core.agent.limits import Files
from bandit_core.agent.sandbox import run_code
from bandit_core.errors import BanditError, StoreError
from bandit_core.models.client import Client
from bandit_core.models.faults import Fault
from bandit_core.models.messages import Call
from bandit_core.policies.simulate import Chooser
from bandit_core.runner.players import model_play
from bandit_core.runner.replay import replay
from bandit_core.store import CallFilter, Store
from bandit_core.store.records import Run
from bandit_core.worlds.game import Move


class AtTheCap(BanditError):
    def __init__(self) -> None:
        super().__init__(
            "The next call could pass the cap. All that was paid for is kept; raise the cap to "
            "go on."
        )


@dataclass(frozen=True)
class Turn:
    """What is committed together. After a fault, the next turn tries the same call again."""

    call: Call | None
    moves: list[Move]
    fault: Fault | None = None
    files: Files | None = None  # where they changed
    unspent_usd: float = 0  # of what was reserved

    def commit(self, store: Store, run_id: int) -> None:
        with store.db.transaction():
            store.record(run_id, self.call, self.moves)
            if self.files is not None:
                store.set_files(run_id, self.files)
            if self.unspent_usd:
                store.budgets.release(run_id, self.unspent_usd)


def turns(store: Store, run_id: int, key: str) -> Generator[Turn]:
    """The rest of the run. Nothing is played, or paid for, until the next turn is asked for."""
    run = store.run(run_id)
    if not run.player.is_model:
        yield from (Turn(None, [move]) for move in islice(comparator_moves(run), run.rounds, None))
        return
    with closing(Client(run.player, key)) as client:
        yield from _model_turns(store, run, client)


def comparator_moves(run: Run) -> Iterator[Move]:
    """From the first round, since its draws cannot be skipped."""
    game, chooser = replay(run), Chooser(run.player.model, run.setup, [run.seed])
    while not game.over:
        yield game.move(int(chooser.choose(game.observe())[0]))


def _model_turns(store: Store, run: Run, client: Client) -> Iterator[Turn]:
    game, files = replay(run, store.moves(run.id)), store.files(run.id)

    def in_sandbox(code: str) -> tuple[str, bool]:
        nonlocal files
        outcome = run_code(run.setup.model_dump()["sandbox"], code, files)
        files = outcome.files
        return outcome.output, outcome.failed

    def abandoned() -> bool:
        with suppress(StoreError):  # which is no reason to drop a paid call
            return store.command(run.id) == "abandon"
        return False

    play = model_play(run, in_sandbox, (call for _, call in store.calls(CallFilter([run.id]))))
    while not game.over:
        store.db.require_room()
        request, before, reserved = play.request(game), files, 0.0
        if run.budget is not None:
            reserved = client.most_usd(request) or 0.0
            if not store.budgets.reserve(run.budget, reserved):
                raise AtTheCap
        call, fault = client.call(request, game.played + 1, abandoned)
        moves: list[Move] = []
        try:
            if not fault:
                call, moves = play.settle(call, game)
        except BanditError as error:  # the sandbox broke; the paid call is still logged
            call, fault, files = replace(call, error=str(error)), Fault(str(error)), before
        # A call of unknown cost keeps its whole reservation.
        unspent = 0 if call.cost_usd is None else reserved - call.cost_usd
        yield Turn(call, moves, fault, files if files != before else None, unspent)
