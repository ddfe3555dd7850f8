"""A model that is asked afresh each round."""

from dataclasses import asdict, replace

from bandit_core.models.answers import answer_schema, judge
from bandit_core.models.messages import Call, Request
from bandit_core.models.player import Player
from bandit_core.models.prompts import round_prompt
from bandit_core.worlds.game import Game, Move


class Stateless:
    def __init__(self, player: Player, system: str) -> None:
        self._player, self._system = player, system

    def request(self, game: Game) -> Request:
        prompt = round_prompt(game.observe(), self._player.hide_pending)
        return Request(
            self._system, prompt, answer_schema(game.setup.arms, self._player.reason_first)
        )

    def settle(self, call: Call, game: Game) -> tuple[Call, list[Move]]:
        found = judge(call.answer, call.ending, game.setup.arms)
        move = game.fallback_move(found.outcome) if found.arm is None else game.move(found.arm)
        return replace(call, **asdict(found)), [move]
