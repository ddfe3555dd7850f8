"""A model as the player: asked each round, asked once, or as an agent with tools."""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache, partial
from math import ceil
from typing import Literal, Self, cast

from bandit_core.agent import sandbox
from bandit_core.agent.agent import Agent
from bandit_core.errors import InputError
from bandit_core.models import keys
from bandit_core.models.client import wire_of
from bandit_core.models.endpoint import PROVIDERS, ROOM_TO_ANSWER, ROOM_TO_THINK
from bandit_core.models.messages import Call, Request, Usage
from bandit_core.models.prices import MANY_PULLS, Estimate, cost_usd
from bandit_core.players.player import (
    Caller,
    Player,
    ServedModel,
    TakeTurn,
    first_request,
    set_fields,
    setting_words,
)
from bandit_core.policies.from_guesses import DRAWS, FromGuesses, centred
from bandit_core.policies.simulate import Chooser
from bandit_core.prompts.distribution import judge_guesses
from bandit_core.prompts.prior_prompt import PriorPrompt
from bandit_core.prompts.prompt import Instructions
from bandit_core.prompts.round_prompt import RoundPrompt
from bandit_core.prompts.tool_prompt import ToolPrompt
from bandit_core.prompts.variant import USUAL_STRENGTH, Shuffled, Variant
from bandit_core.prompts.versions import round_prompt
from bandit_core.settings import Json
from bandit_core.worlds.observation import Observation
from bandit_core.worlds.playable import Playable
from bandit_core.worlds.seat import Seat
from bandit_core.worlds.streams import Stream

ANSWER_TOKENS, THINKING_TOKENS, TURN_TOKENS = 30, 300, 100  # of a typical call
OF_EACH_ROUND = ("hide_pending", "history", "show_ages", "round_template")
NEVER_TOLD = "A system prompt of your own takes the place of the one that tells of change"


class AiPlayer(Player, Shuffled, Instructions, ServedModel):
    """The base of every player that calls a model."""

    nature = "AI"
    logs_calls = True

    prompt_version: Literal[1, 2] = 1

    @property
    def label(self) -> str:
        return f"{self.model} ({', '.join(self.details)})"

    @property
    def details(self) -> list[str]:
        return list(_details(self))

    def short_label(self, nickname: str = "") -> str:
        return nickname or self.model

    @property
    def server(self) -> ServedModel:
        return self

    @property
    def account(self) -> str:
        return keys.account_of(self)

    @property
    def installed(self) -> bool:
        return self.provider in PROVIDERS

    def varied(self, settings: Json) -> Player:
        return ModelPlayer.read(set_fields(self) | settings)

    def on(self, setup: Playable) -> Player:
        fields = set_fields(self)
        if "told_of_change" in fields and "drift" not in setup.kinds:
            raise InputError("told_of_change: only the world drift has this setting.")
        kind = AgentPlayer if setup.tools else ModelPlayer
        if misfits := [name for name in fields if name not in kind.model_fields]:
            raise InputError(f"{misfits[0]}: it varies a table, and a game with tools has none.")
        return super().on(setup) if isinstance(self, kind) else kind.read(fields).on(setup)

    def check_new(self, setup: Playable) -> None:
        if self.temperature is not None and self.hosted and not self.hosted.takes_temperature:
            raise InputError(f"temperature: {self.hosted.name}'s API takes none. Leave it out.")

    def request(
        self, setup: Playable, system: str, seen: Observation, earlier: Iterable[Call] = ()
    ) -> Request:
        return Request(**vars(self.prompt(setup).write(seen, system)))

    def check_ready(self, setup: Playable, key: str) -> None:
        wire_of(self)
        keys.check_key(self, key)

    def _typical_call(self, setup: Playable) -> Usage:
        """Guess the token counts of a first call, from the length of its request."""
        request = first_request(self, setup)
        cap = self.max_tokens or 0
        # Prose takes about four characters a token; tables and JSON about two.
        sent = len(request.system) // 4 + len(request.prompt + str(request.schema)) // 2
        thinks = self.effort is not None or cap >= ROOM_TO_THINK
        return Usage(sent, min(cap, ANSWER_TOKENS + THINKING_TOKENS * thinks))

    def _priced(self, calls: int, likely: Usage, most_calls: int, most: Usage) -> Estimate:
        """An estimate from `calls` of the likely usage, and at worst `most_calls` of the most."""
        each, ceiling = cost_usd(self, likely), cost_usd(self, most)
        if each is None or ceiling is None:
            return Estimate(calls, None, None)
        return Estimate(calls, each * calls, ceiling * most_calls)


class ModelPlayer(AiPlayer, Variant):
    """A model that is asked for its move each round, with no memory of its earlier calls."""

    @classmethod
    def read(cls, record: Mapping[str, object]) -> Self:
        """Build the player from a record. One whose answer is "prior" is a PriorPlayer."""
        if record.get("answer") != "prior" or cls is PriorPlayer:
            return super().read(record)
        if record.get("names") not in (None, "shown"):
            raise InputError("names: a model that is asked once must be shown them. Leave it out.")
        strength = USUAL_STRENGTH if (given := record.get("prior_strength")) is None else given
        return cast(
            Self, PriorPlayer.read({**record, "names": "shown", "prior_strength": strength})
        )

    def check_new(self, setup: Playable) -> None:
        super().check_new(setup)
        if self.told_of_change and self.system_prompt:
            raise InputError(
                f"told_of_change: {NEVER_TOLD}. Turn this off, and say in your own "
                "prompt that the rates may change."
            )

    def warnings(self, setup: Playable) -> list[str]:
        ignored = self.told_of_change and self.system_prompt
        return [f"{NEVER_TOLD}, so this player was told only what yours says."] if ignored else []

    def prompt(self, setup: Playable) -> RoundPrompt:
        return round_prompt(setup, self, self.prompt_version)

    def estimate(self, setup: Playable) -> Estimate:
        first = self._typical_call(setup)
        said = min(self.max_tokens or 0, first.output_tokens + THINKING_TOKENS * self.think_first)
        if self.answer == "distribution":
            said += 3 * setup.arms
        likely = Usage(first.input_tokens + _growth(self.prompt(setup)) // 2, said)
        most = Usage(likely.input_tokens, self.max_tokens or 0)
        return self._priced(setup.horizon, likely, setup.horizon, most)

    def hardest_requests(self, setup: Playable, earlier: Sequence[Call]) -> list[Request]:
        """The last round's request, if the prompt grows and the server's context may be small."""
        if self.hosted or not self.reads_history:
            return []
        setup = setup.at(seed := setup.seeds[0])
        game = setup.start(seed, self.shuffled, self.naming)
        for t in range(setup.horizon - 1):
            game.move(t % setup.arms)
        return [self.request(setup, self.prompt(setup).system(), game.observe())]

    def join(self, setup: Playable, seat: Seat, caller: Caller) -> TakeTurn:
        prompt = self.prompt(setup)
        [draws] = Stream("distribution", [seat.seed]).uniform(setup.horizon)

        def take_turn() -> Call:
            call = caller.ask(self.request(setup, caller.system, seat.seen))
            found = prompt.judge(call.judge, call.answer, call.ending, draws[seat.played])
            if found.arm is None:
                seat.fall_back(found.outcome)
            else:
                seat.pull(found.arm)
            return replace(call, **vars(found))

        return take_turn


class PriorPlayer(ModelPlayer):
    """The model guesses each headline's rate, once, and Thompson sampling plays from that prior."""

    nature = "AI's prior with Thompson sampling"
    asks_once = True
    most_answers = 1

    @property
    def label(self) -> str:
        return f"{self.short_label()} ({', '.join(self.details)})"

    def short_label(self, nickname: str = "") -> str:
        return f"{nickname or self.model}'s prior with Thompson sampling"

    def check_new(self, setup: Playable) -> None:
        super().check_new(setup)
        if unused := [name for name in OF_EACH_ROUND if name in set_fields(self)]:
            raise InputError(
                f"{unused[0]}: a model that is asked once sees no round. Leave it out."
            )

    def prompt(self, setup: Playable) -> RoundPrompt:
        return PriorPrompt(setup, self)

    def estimate(self, setup: Playable) -> Estimate:
        first = self._typical_call(setup)
        cap = self.max_tokens or 0
        said = first.output_tokens + THINKING_TOKENS * self.think_first + 5 * setup.arms
        sent = first.input_tokens
        return self._priced(1, Usage(sent, min(cap, said)), 1, Usage(sent, cap))

    def join(self, setup: Playable, seat: Seat, caller: Caller) -> TakeTurn:
        assert setup.archive, "`on` refuses any other set-up"
        base_rate = setup.archive.past_test(seat.seed).base_rate

        def take_turn() -> Call:
            call = caller.ask(self.request(setup, caller.system, seat.seen))
            found = judge_guesses(call.answer, call.ending, setup.arms)
            invalid = None if found.outcome == "valid" else found.outcome
            guesses = [1] * setup.arms if invalid else json.loads(found.probabilities)
            policy = FromGuesses(
                {seat.seed: centred(guesses, base_rate)}, self.prior_strength or USUAL_STRENGTH
            )
            chooser = Chooser(DRAWS, policy, [seat.seed], setup.arms)
            while not seat.over:
                seat.pull(int(chooser.choose(seat.seen)[0]), None if seat.played else invalid)
            return replace(call, **vars(found))

        return take_turn


class AgentPlayer(AiPlayer):
    """A model that plays through tools, in a conversation."""

    converses = True
    takes_tools = True

    def prompt(self, setup: Playable) -> ToolPrompt:
        assert setup.tools, "`on` makes an agent only where there are tools"
        return ToolPrompt(setup, setup.tools, self.system_prompt)

    def check_ready(self, setup: Playable, key: str) -> None:
        super().check_ready(setup, key)
        sandbox.require(self.prompt(setup).rules.sandbox)

    def request(
        self, setup: Playable, system: str, seen: Observation, earlier: Iterable[Call] = ()
    ) -> Request:
        return Agent(self.prompt(setup), system, earlier).request(seen)

    def estimate(self, setup: Playable) -> Estimate:
        # One pull a turn, in a context that is half full. Short prompts are not cached, so only
        # half of it is taken to be.
        prompt = self.prompt(setup)
        first = self._typical_call(setup)
        cap = self.max_tokens or 0
        context = prompt.rules.context_tokens
        longest = min(context, setup.horizon * (TURN_TOKENS + first.output_tokens))
        sent = first.input_tokens + 500 + longest // 2
        likely = Usage(sent, first.output_tokens + ANSWER_TOKENS, sent // 2, TURN_TOKENS)
        found = self._priced(setup.horizon, likely, prompt.max_turns, Usage(context + cap, cap))
        batch = cost_usd(self, replace(likely, output_tokens=MANY_PULLS * ANSWER_TOKENS))
        if prompt.rules.one_pull_a_turn or not (batch and found.likely_usd):
            return found
        return replace(
            found, least_usd=min(batch * ceil(setup.horizon / MANY_PULLS), found.likely_usd)
        )

    def hardest_requests(self, setup: Playable, earlier: Sequence[Call]) -> list[Request]:
        prompt = self.prompt(setup)
        longest = min(prompt.rules.context_tokens, setup.horizon * TURN_TOKENS)
        # A hosted model's context is large, and filling it would only cost money.
        return Agent(prompt, prompt.system(), earlier).rehearsal(0 if self.hosted else longest)

    def join(self, setup: Playable, seat: Seat, caller: Caller) -> TakeTurn:
        prompt = self.prompt(setup)
        agent = Agent(prompt, caller.system, caller.earlier())
        run_code = partial(caller.run_code, prompt.rules.sandbox)
        return lambda: agent.settle(caller.ask(agent.request(seat.seen)), seat, run_code)


@lru_cache(maxsize=100)
def _growth(prompt: RoundPrompt) -> int:
    """The characters by which a message is longer than the first, on average over an episode."""
    setup = prompt.setup.at(seed := prompt.setup.seeds[0])
    if not (prompt.variant.reads_history or setup.only_clicks or setup.segments > 1):
        return 0
    game = setup.start(seed, False, prompt.variant.names)
    lengths = []
    # The middles of five equal spells. Changing arm each round makes the ages longest.
    measured = {setup.horizon * (2 * spell + 1) // 10 for spell in range(5)}
    for t in range(max(measured) + 1):
        if t == 0 or t in measured:
            lengths.append(len(prompt.message(game.observe())))
        game.move(t % setup.arms)
    return max(0, sum(lengths[1:]) // len(lengths[1:]) - lengths[0])


@lru_cache(maxsize=1_000)
def _details(player: AiPlayer) -> tuple[str, ...]:
    """The player's endpoint and its unusual settings, in words for its label."""
    unusual = set_fields(player).keys() - {"provider", "model", "base_url", "workspace_id"}
    if player.max_tokens in (ROOM_TO_THINK, ROOM_TO_ANSWER):
        unusual.remove("max_tokens")
    if player.asks_once:  # which its name says
        unusual -= {"answer", "names"}
    words = setting_words(
        {name: value for name, value in player.record().items() if name in unusual}
    )
    return player.endpoint, *words
