"""An outside agent: someone's own program, which plays through one of our interfaces."""

from dataclasses import replace
from typing import Literal

from pydantic import field_validator

from bandit_core.agent import sandbox
from bandit_core.errors import InputError
from bandit_core.models.messages import CODE_OUTCOMES, Call
from bandit_core.players.player import (
    Log,
    Player,
    TakeTurn,
    set_fields,
    setting_words,
)
from bandit_core.prompts.judges import JUDGES
from bandit_core.prompts.prompt import Prompt
from bandit_core.prompts.variant import Named, Shuffled, Variant
from bandit_core.prompts.versions import plain_prompt
from bandit_core.settings import Json
from bandit_core.worlds.parts.agent_tools import CONVERSATION, Tools
from bandit_core.worlds.playable import Playable
from bandit_core.worlds.seat import Seat

MAX_NAME = 100
OWN_SETTINGS = ("shuffle_labels", "names")
UNSEEN = (
    "This is an outside agent. The app cannot see inside it, and one that runs on this machine "
    "could work out the episode. Its reasons, tokens and costs are as it gave them."
)
UNBOUND = "It keeps its own conversation, so no context budget binds it."
PLAYS_ITSELF = "An outside agent plays from its own program. Start that again to go on."


class OutsidePlayer(Player, Named, Shuffled):
    """A player whose moves come from someone's own program. Its `model` is its name."""

    nature = "outside agent"
    unattended = False
    how_to_play = PLAYS_ITSELF
    logs_calls = True
    takes_tools = True
    outside = True
    if_left = if_stopped = "abandoned"

    provider: Literal["outside"]
    model: str  # its name
    prompt_version: Literal[1, 2] = 1

    @field_validator("model")
    @classmethod
    def _one_short_line(cls, name: str) -> str:
        if not (0 < len(name) <= MAX_NAME and name.isprintable()):
            raise ValueError(f"an agent's name is one line of 1 to {MAX_NAME} characters")
        return name

    @property
    def label(self) -> str:
        return f"{self.model} ({', '.join([self.nature, *self.details])})"

    def short_label(self, nickname: str = "") -> str:
        return super().short_label(nickname or self.model)

    @property
    def details(self) -> list[str]:
        written = set_fields(self)
        return setting_words(
            {name: value for name, value in written.items() if name in OWN_SETTINGS}
        )

    def varied(self, settings: Json) -> Player:
        own = {
            name: value
            for name, value in settings.items()
            if name in (*OWN_SETTINGS, "prompt_version")
        }
        return OutsidePlayer.read(set_fields(self) | own)

    def check_new(self, setup: Playable) -> None:
        if setup.tools and (changed := setup.tools.conversation_changes):
            raise InputError(
                f"{changed[0]}: an outside agent keeps its own conversation, so this cannot be put "
                "in force. Leave it out."
            )

    def check_ready(self, setup: Playable, key: str) -> None:
        if setup.tools:
            sandbox.require(setup.tools.sandbox)

    def warnings(self, setup: Playable) -> list[str]:
        return [UNSEEN, UNBOUND] if setup.tools else [UNSEEN]

    def prompt(self, setup: Playable) -> Prompt:
        """The plain prompt of the set-up, with this player's names and prompt version."""
        return plain_prompt(setup, Variant(names=self.names), self.prompt_version)

    def replay(self, setup: Playable, seat: Seat, log: Log) -> TakeTurn:
        """Play its logged moves again, each of which must have its logged request.

        Its choices follow from nothing that is logged, so they cannot be worked out.
        """

        def take_turn() -> Call:
            call = log.next_request()
            if call.outcome in CODE_OUTCOMES and setup.tools and setup.tools.has_sandbox:
                return replace(call, arm=None)
            if call.ending:  # it gave a model's own text, which is judged again
                return play_answer(seat, call, setup.arms)
            if call.arm is None:
                return replace(call, outcome="bad_arm")
            seat.pull(arm := log.next_arm())
            return replace(call, outcome="pulled", arm=arm)

        return take_turn


def play_answer(seat: Seat, call: Call, arms: int) -> Call:
    """Judge the call's text, and play its arm or the fallback. Return the call as it is logged."""
    if call.judge not in JUDGES:
        raise InputError(f"This version lacks judge {call.judge}. Upgrade LLM Bandit.")
    found = JUDGES[call.judge](call.answer, "finished", arms)
    if found.arm is None:
        seat.fall_back(found.outcome)
    else:
        seat.pull(found.arm)
    outcome = "bad_answer" if found.arm is None else "pulled"
    return replace(call, outcome=outcome, ending="finished", arm=found.arm, reason=found.reason)


def setup_record(player: Player, setup: Playable) -> Json:
    """The set-up as the player's run records it: with no setting that was not in force."""
    unbound = CONVERSATION if _keeps_its_own_conversation(player, setup) else ()
    return {name: value for name, value in setup.record().items() if name not in unbound}


def setup_label(player: Player, setup: Playable) -> str:
    """The set-up's label, with no setting that was not in force for the player."""
    if _keeps_its_own_conversation(player, setup):
        return setup.label.removesuffix(f", {Tools().conversation_label}")
    return setup.label


def _keeps_its_own_conversation(player: Player, setup: Playable) -> bool:
    """Whether an outside agent plays with tools, and the conversation's settings are the defaults.

    Only then does a record that leaves those settings out still name the same set-up.
    """
    return bool(player.outside and setup.tools and not setup.tools.conversation_changes)
