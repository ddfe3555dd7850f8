"""How a model plays a set-up: asked afresh each round, or in a conversation with tools."""

from collections.abc import Iterable
from typing import Protocol

from bandit_core.agent import prompts as agent_prompts
from bandit_core.agent.agent import Agent, RunCode
from bandit_core.models import prompts
from bandit_core.models.messages import Call, Request
from bandit_core.models.player import Player
from bandit_core.models.stateless import Stateless
from bandit_core.store.records import Run
from bandit_core.worlds.episode import Setup
from bandit_core.worlds.game import Game, Move
from bandit_core.worlds.restless import RestlessSetup


class ModelPlay(Protocol):
    """It makes no call itself, so stored answers can be put through it again."""

    def request(self, game: Game) -> Request:
        """The next call. Asking again, after a fault, gives the same one."""

    def settle(self, call: Call, game: Game) -> tuple[Call, list[Move]]:
        """Judge an answered call, and play its moves."""


def no_code(code: str) -> tuple[str, bool]:
    raise AssertionError("Only a live run has a sandbox.")


def model_play(run: Run, run_code: RunCode = no_code, earlier: Iterable[Call] = ()) -> ModelPlay:
    return _play(run.setup, run.player, run.system_prompt, run_code, earlier)


def first_request(setup: Setup, player: Player) -> Request:
    return _play(setup, player, system_prompt(setup, player), no_code, ()).request(Game(setup, [0]))


def _play(
    setup: Setup, player: Player, system: str, run_code: RunCode, earlier: Iterable[Call]
) -> ModelPlay:
    if isinstance(setup, RestlessSetup):
        return Agent(setup, system, run_code, (it for it in earlier if it.outcome != "failed"))
    return Stateless(player, system)


def system_prompt(setup: Setup, player: Player) -> str:
    if player.system_prompt:
        return player.system_prompt
    if isinstance(setup, RestlessSetup):
        return agent_prompts.system_prompt(setup)
    return prompts.system_prompt(setup, player)


def converses(run: Run) -> bool:
    return run.player.is_model and isinstance(run.setup, RestlessSetup)
