"""An outside agent: someone's own program, which plays through one of our interfaces."""

from dataclasses import replace
from typing import Literal

from pydantic import field_validator

from bandit_core.agent import sandbox
from bandit_core.errors import InputError
from bandit_core.models.messages import CODE_OUTCOMES, Call
from bandit_core.players.player import Absence, Caller, Log, Player, TakeTurn, setting_words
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
PLAYS_ITSELF = "An outside agent plays from its own program. Start that again to go on."


class OutsidePlayer(Player, Named, Shuffled):
    """A player whose moves come from someone's own program. Its `model` is its name."""

    nature = "outside agent"
    unattended = False
    outside = True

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

    @property
    def short_label(self) -> str:
        return self.called(self.model)

    @property
    def details(self) -> list[str]:
        written = self.written()
        return setting_words(
            {name: value for name, value in written.items() if name in OWN_SETTINGS}
        )

    def varied(self, settings: Json) -> Player:
        own = {
            name: value
            for name, value in settings.items()
            if name in (*OWN_SETTINGS, "prompt_version")
        }
        return OutsidePlayer.read(self.written() | own)

    def record_of(self, setup: Playable) -> Json:
        unbound = CONVERSATION if _has_usual_conversation(setup) else ()
        return {name: value for name, value in setup.record().items() if name not in unbound}

    def label_of(self, setup: Playable) -> str:
        if _has_usual_conversation(setup):
            return setup.label.removesuffix(f", {Tools().conversation_label}")
        return setup.label

    def check_new(self, setup: Playable) -> None:
        if setup.tools and (changed := setup.tools.conversation_changes):
            raise InputError(
                f"{changed[0]}: an outside agent keeps its own conversation, so this cannot be put "
                "in force. Leave it out."
            )

    def check_ready(self, setup: Playable, key: str) -> None:
        if setup.tools:
            sandbox.require(setup.tools.sandbox)

    def warnings(self) -> list[str]:
        return [UNSEEN]

    def prompt(self, setup: Playable) -> Prompt:
        """The plain prompt of the set-up, with this player's names and prompt version."""
        return plain_prompt(setup, Variant(names=self.names), self.prompt_version)

    def instructions(self, setup: Playable) -> str:
        return self.prompt(setup).system()

    def join(self, setup: Playable, seat: Seat, caller: Caller) -> TakeTurn:
        raise InputError(PLAYS_ITSELF)

    def check_unattended(self) -> None:
        raise InputError(PLAYS_ITSELF)

    def replay(self, setup: Playable, seat: Seat, log: Log) -> TakeTurn:
        """Play its logged moves again, each of which must have its logged request.

        Its choices follow from nothing that is logged, so they cannot be worked out.
        """

        def take_turn() -> Call:
            call = log.next_request()
            if call.outcome in CODE_OUTCOMES and setup.tools and setup.tools.has_sandbox:
                return replace(call, arm=None)
            if call.arm is None:
                return replace(call, outcome="bad_arm")
            seat.pull(arm := log.next_arm())
            return replace(call, outcome="pulled", arm=arm)

        return take_turn

    def absence(self, told_to_stop: bool) -> Absence:
        return "abandoned"


def _has_usual_conversation(setup: Playable) -> bool:
    """Whether the set-up has tools, with the conversation's settings at their defaults.

    Only then does a record that leaves those settings out still name the same set-up.
    """
    return bool(setup.tools and not setup.tools.conversation_changes)
