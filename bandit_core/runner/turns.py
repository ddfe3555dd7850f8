"""How each kind of player takes a turn."""

import time
from collections.abc import Generator, Iterator
from contextlib import closing
from dataclasses import asdict, dataclass, replace

from bandit_core.models.answers import answer_schema, judge
from bandit_core.models.client import Client
from bandit_core.models.faults import Fault
from bandit_core.models.messages import Reply, Request
from bandit_core.models.prices import cost_usd
from bandit_core.models.prompts import round_prompt
from bandit_core.policies.simulate import Chooser
from bandit_core.runner.replay import make_move, replay
from bandit_core.store import Store
from bandit_core.store.records import Call, Move, Run
from bandit_core.worlds.game import Game
from bandit_core.worlds.streams import Stream


@dataclass(frozen=True)
class Turn:
    """What is committed together. After a fault, the next turn tries the same call again."""

    call: Call | None
    moves: list[Move]
    fault: Fault | None = None


def turns(store: Store, run_id: int, key: str) -> Generator[Turn]:
    """The rest of the run. Nothing is played, or paid for, until the next turn is asked for."""
    run, moves = store.run(run_id), store.moves(run_id)
    if not run.player.is_model:
        yield from _comparator_turns(run, moves)
        return
    with closing(Client(run.player, key)) as client:
        yield from _model_turns(run, replay(run, moves), client)


def _comparator_turns(run: Run, moves: list[Move]) -> Iterator[Turn]:
    game, chooser = replay(run, []), Chooser(run.player.model, run.setup, [run.seed])
    while not game.over:
        move = make_move(game, int(chooser.choose(game.observe())[0]))
        if move.round > len(moves):
            yield Turn(None, [move])


def _model_turns(run: Run, game: Game, client: Client) -> Iterator[Turn]:
    schema, fallback = answer_schema(run.setup.arms), fallback_arms(run)
    while not game.over:
        prompt = round_prompt(game.observe())
        call, reply = make_call(run, game, client, Request(run.system_prompt, prompt, schema))
        if isinstance(reply, Fault):
            yield Turn(call, [], reply)
            continue
        judgement = judge(reply.text, reply.ending, run.setup.arms)
        if judgement.arm is None:
            move = make_move(game, fallback[game.played], invalid=judgement.outcome)
        else:
            move = make_move(game, judgement.arm)
        yield Turn(replace(call, **asdict(judgement)), [move])


def fallback_arms(run: Run) -> list[int]:
    """The arm that is played in each round if the model gives none."""
    arms = Stream("fallback", [run.seed]).integers(run.setup.arms, run.setup.horizon)
    return list(map(int, arms[0]))


def make_call(run: Run, game: Game, client: Client, request: Request) -> tuple[Call, Reply | Fault]:
    """One attempt, and its record, whose outcome is "failed" until the reply is judged."""
    started = time.perf_counter()
    try:
        reply: Reply | Fault = client.ask(request)
    except Fault as fault:
        reply = fault
    call = Call(game.played + 1, request.prompt, "failed", time.perf_counter() - started)
    if isinstance(reply, Fault):
        return replace(call, error=str(reply)), reply
    return replace(
        call,
        answer=reply.text,
        ending=reply.ending,
        stop_reason=reply.stop_reason,
        answered_by=reply.answered_by,
        cost_usd=cost_usd(run.player, reply.usage),
        **(asdict(reply.usage) if reply.usage else {}),
    ), reply
