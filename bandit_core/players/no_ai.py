"""The players that call no model: a comparator, and a person."""

from abc import abstractmethod
from typing import ClassVar, Literal

from pydantic import Field, model_validator

from bandit_core.errors import InputError
from bandit_core.players.player import Caller, Log, Player, TakeTurn
from bandit_core.policies.comparators import COMPARATORS, Told, playable
from bandit_core.policies.simulate import Chooser
from bandit_core.prompts.prompt import Prompt
from bandit_core.prompts.variant import Named, Shuffled, Variant
from bandit_core.prompts.versions import plain_prompt
from bandit_core.settings import Json
from bandit_core.worlds.playable import Playable
from bandit_core.worlds.seat import Seat


def _as_logged(seat: Seat, log: Log) -> TakeTurn:
    """Make a turn that plays the log's next arm."""

    def take_turn() -> None:
        seat.pull(log.next_arm())

    return take_turn


class NoAiPlayer(Player):
    """The base of the players that call no model."""

    title: ClassVar[str]  # where a player is chosen

    @classmethod
    @abstractmethod
    def offered(cls, setup: Playable) -> dict[str, tuple[str, str]]:
        """Those of this kind that can play the set-up: a name and a line about each, by id."""


class ComparatorPlayer(NoAiPlayer):
    """A classical policy as the player. Its `model` is the comparator's id."""

    title = "No AI"
    nature = "no AI"

    provider: Literal["comparator"]

    @classmethod
    def offered(cls, setup: Playable) -> dict[str, tuple[str, str]]:
        free = "No AI: a classical policy plays, for free."
        found = {id_: COMPARATORS[id_] for id_ in playable(setup)}
        return {
            id_: (comparator.name, f"{free} {comparator.about}")
            for id_, comparator in found.items()
        }

    @property
    def label(self) -> str:
        installed = COMPARATORS.get(self.model)
        return f"{installed.name if installed else self.model} (no AI)"

    @property
    def installed(self) -> bool:
        return self.model in COMPARATORS

    @property
    def comparator(self) -> str:
        return self.model

    def on(self, setup: Playable) -> Player:
        if self.installed:
            self.check_new(setup)
        return self

    def check_new(self, setup: Playable) -> None:
        if self.model not in playable(setup):
            raise InputError(f"model: choose a comparator from {', '.join(playable(setup))}.")

    def check_ready(self, setup: Playable, key: str) -> None:
        if not self.installed:
            raise InputError(
                f"This installation lacks the comparator {self.model}. Use the one that had it."
            )

    def join(self, setup: Playable, seat: Seat, caller: Caller) -> TakeTurn:
        self.check_ready(setup, "")
        policy = COMPARATORS[self.model].policy
        assert not isinstance(policy, Told), "a reference line is never a player"
        chooser = Chooser(self.model, policy, [seat.seed], setup.arms)
        for seen in seat.seen_before():  # its draws cannot be skipped
            chooser.choose(seen)

        def take_turn() -> None:
            seat.pull(int(chooser.choose(seat.seen)[0]))

        return take_turn


class OwnPolicyPlayer(ComparatorPlayer, Shuffled):
    """A policy from the user's file. Only playing needs its code: a log holds its moves."""

    code: str = Field("", pattern="^[0-9a-f]{0,8}$")  # so that an edited file is another player

    @model_validator(mode="before")
    @classmethod
    def _as_loaded(cls, fields: Json) -> Json:
        """Fill in a missing `code` with the hash of the policy that is loaded now."""
        loaded = COMPARATORS.get(str(fields.get("model")))
        return fields | {"code": loaded.code} if loaded and not fields.get("code") else fields

    @property
    def label(self) -> str:
        return f"{self.model} (no AI, code {self.code})"

    def short_label(self, nickname: str = "") -> str:
        return f"{nickname or self.model} (no AI)"

    @property
    def details(self) -> list[str]:
        return [f"code {self.code}"]

    @property
    def installed(self) -> bool:
        return super().installed and COMPARATORS[self.model].code == self.code

    def varied(self, settings: Json) -> Player:
        shuffled = settings.get("shuffle_labels", self.shuffle_labels)
        return self.model_copy(update={"shuffle_labels": shuffled})

    def check_new(self, setup: Playable) -> None:
        self.check_ready(setup, "")

    def check_ready(self, setup: Playable, key: str) -> None:
        if self.model not in COMPARATORS:
            raise InputError(
                f"The comparator {self.model} is code, which only the command line loads. If you "
                f"trust it, give --comparator {self.model} to `study`, or to `app`."
            )
        if not self.installed:
            raise InputError(
                f"The file of {self.model} has changed since it had the hash {self.code}. Restore "
                "it, or extend the study, which plays it again and adopts the other players' runs."
            )

    def replay(self, setup: Playable, seat: Seat, log: Log) -> TakeTurn:
        return _as_logged(seat, log)


class PersonPlayer(NoAiPlayer, Named):
    """A person who plays in the app. `play.person_turn.choose` commits each click."""

    title = "You"
    nature = "a person"
    unattended = False
    at_the_screen = True
    how_to_play = "A person plays an episode in the app: choose You on Setup."
    if_left = "awaited"
    if_stopped = "ended"

    provider: Literal["person"]
    model: Literal["person"]

    @classmethod
    def offered(cls, setup: Playable) -> dict[str, tuple[str, str]]:
        about = "You, or the room, choose each arm, and see only what the model would."
        return {"person": (cls.title, about)}

    @property
    def label(self) -> str:
        if self.names == "hidden":
            return "A person (no AI)"
        return f"A person (no AI, names {self.names})"

    def prompt(self, setup: Playable) -> Prompt:
        return plain_prompt(setup, Variant(names=self.names))

    def replay(self, setup: Playable, seat: Seat, log: Log) -> TakeTurn:
        return _as_logged(seat, log)
