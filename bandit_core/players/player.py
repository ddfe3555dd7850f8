"""What every kind of player provides. Each field is part of a run's group."""

import zlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import ClassVar, Literal, NamedTuple, Protocol, Self

from pydantic import ConfigDict, Field, PrivateAttr

from bandit_core.errors import checked
from bandit_core.models.endpoint import Model
from bandit_core.models.messages import Call, Request
from bandit_core.models.prices import Estimate
from bandit_core.prompts.prompt import Prompt
from bandit_core.prompts.variant import Named, Shuffled
from bandit_core.prompts.versions import standard_prompt
from bandit_core.settings import Frozen, Json
from bandit_core.worlds.naming import Naming
from bandit_core.worlds.observation import Observation
from bandit_core.worlds.playable import Playable, Rounds
from bandit_core.worlds.seat import Seat

# Every player's JSON has these keys. A value is what a stored player means by leaving its key out,
# so it never changes.
UNSET: Json = {
    "base_url": "",
    "effort": None,
    "max_tokens": None,
    "prompt_version": 1,
    "shuffle_labels": False,
    "told_of_change": False,
    "reason_first": False,
    "hide_pending": False,
    "system_prompt": "",
    "input_price": None,
    "output_price": None,
    "temperature": None,
    "history": "table",
    "show_ages": False,
    "think_first": False,
    "answer": "arm",
    "round_template": "",
    "names": "hidden",
    "prior_strength": None,
    "workspace_id": "",
}

TakeTurn = Callable[[], Call | None]  # makes its pulls, and gives the call that chose them


def is_set(name: str, value: object) -> bool:
    return name not in UNSET or value != UNSET[name]


def setting_words(settings: Json) -> list[str]:
    """For a label. A text of the user's own stands as its hash."""
    texts = settings.keys() & {"system_prompt", "round_template"}
    shown = settings | {name: f"#{zlib.crc32(settings[name].encode()):x}" for name in texts}
    return [name.replace("_", " ") + ("" if it is True else f" {it}") for name, it in shown.items()]


class Caller(Protocol):
    """A run's way to its model and its sandbox: live, or from a log that is being checked."""

    @property
    def system(self) -> str:
        """The system prompt that the run began with."""

    def earlier(self) -> Iterable[Call]: ...

    def ask(self, request: Request) -> Call:
        """An answer that is not yet judged. It raises where there is none."""

    def run_code(self, sandbox: str, code: str) -> tuple[str, bool]:
        """The output, and whether the code failed."""


class Log(Caller, Protocol):
    """A stored run that is being played again, to check it."""

    def next_arm(self) -> int:
        """That of the next logged move."""

    def next_request(self) -> Call:
        """An outside agent's next logged request, in the place where it should stand."""


# What it means that nobody is playing an unfinished run, beyond that it has stopped.
Absence = Literal["", "awaited", "ended", "abandoned"]


class Origin(NamedTuple):
    """What tells two players of the same settings apart, once they have played."""

    answered_by: tuple[str, ...] = ()  # the model ids that its server reported
    source: str = ""  # of imported runs


class Player(Frozen, ABC):
    model_config = ConfigDict(frozen=True, extra="forbid", str_strip_whitespace=True)

    nature: ClassVar[str]  # beside its curve
    unattended: ClassVar[bool] = True  # whether a worker can take its turns
    outside: ClassVar[bool] = False  # whether it plays from a program that is not ours
    converses: ClassVar[bool] = False  # whether its calls make a conversation
    asks_once: ClassVar[bool] = False  # whether one call's guesses guide a whole run

    provider: str
    model: str = Field(min_length=1, max_length=300)
    _origin: Origin = PrivateAttr(Origin())  # it is compared, and is in no record

    @property
    def origin(self) -> Origin:
        return self._origin

    def from_origin(self, origin: Origin) -> Self:
        if origin == self._origin:
            return self
        player = self.model_copy()
        player._origin = origin
        return player

    @property
    def model_key(self) -> tuple[str, str]:
        """The same for one model at one server, whatever its settings."""
        return self.account, self.model

    @property
    @abstractmethod
    def label(self) -> str:
        """With each unusual setting. Exports hold it, so it is never reworded."""

    @property
    def short_label(self) -> str:
        return self.label

    @property
    def details(self) -> list[str]:
        """What tells it from another of the same short label."""
        return []

    def called(self, name: str) -> str:
        """Under a name of the user's, which must not pass it off as a model."""
        return name if self.server else f"{name} ({self.nature})"

    @property
    def server(self) -> Model | None:
        """The model that it calls, if any."""
        return None

    @property
    def account(self) -> str:
        """Players of one account share a key, and a study's workers."""
        return self.provider

    @property
    def installed(self) -> bool:
        """Whether what plays it is still here. If not, its runs can only be read."""
        return True

    @property
    def verifiable(self) -> bool:
        """Whether this installation can check its log."""
        return self.installed

    @property
    def takes_tools(self) -> bool:
        """Whether it is offered the tools of a world that has some."""
        return self.converses or self.outside

    @property
    def comparator(self) -> str | None:
        """The comparator that it is, which it is never compared with."""
        return None

    @property
    def shuffled(self) -> bool:
        """Whether it sees the arms under labels shuffled by the seed."""
        return isinstance(self, Shuffled) and self.shuffle_labels

    @property
    def naming(self) -> Naming:
        return self.names if isinstance(self, Named) else "hidden"

    @property
    def strength(self) -> int:
        """The readers that each of its guesses is worth, where it is asked once."""
        return 0

    def answers_in(self, rounds: int) -> int:
        """How many of its answers could have been invalid in so many rounds."""
        return min(rounds, 1) if self.asks_once else rounds

    def start(self, setup: Playable, seed: int) -> Rounds:
        """The seed's episode, as this player is shown it."""
        return setup.start(seed, self.shuffled, self.naming)

    def record(self) -> Json:
        """Every field, as it is stored and printed."""
        return {"provider": self.provider, "model": self.model} | UNSET | self.model_dump()

    def written(self) -> Json:
        """Only the fields that are set, as a plan holds them."""
        return {name: it for name, it in self.record().items() if is_set(name, it)}

    @classmethod
    def read(cls, record: Mapping[str, object]) -> Self:
        """A field that is left out is unset, whatever today's default is."""
        unset = {name: it for name, it in UNSET.items() if name in cls.model_fields}
        with checked():
            return cls.model_validate(unset | {k: it for k, it in record.items() if is_set(k, it)})

    @classmethod
    def defaults(cls) -> Json:
        """Of a new player."""
        return {name: it.default for name, it in cls.model_fields.items() if not it.is_required()}

    def varied(self, settings: Json) -> "Player":
        """With a study's settings of the prompt, where it has a prompt to vary."""
        return self

    def on(self, setup: Playable) -> "Player":
        """The player as it plays this set-up. Raises if it has a setting that does not fit."""
        if self.shuffled and setup.shuffles_itself:
            return self.varied({"shuffle_labels": False}).on(setup)
        if isinstance(self, Named):
            self.check_fits(setup)
        return self

    def record_of(self, setup: Playable) -> Json:
        """The set-up as its run records it: with no setting that was not in force."""
        return setup.record()

    def label_of(self, setup: Playable) -> str:
        """The same in words."""
        return setup.label

    def check_new(self, setup: Playable) -> None:
        """Raises if it may not start afresh, though what it has played may be read or resumed."""

    def check_ready(self, setup: Playable, key: str) -> None:
        """Raises if this machine lacks something that its turns need."""

    def disclosure(self) -> str:
        """What of the user's own it sends away, to be said before any call."""
        if not self.server or self.naming == "hidden":
            return ""
        return f"The log's names of arms and segments will be sent to {self.server.endpoint}."

    def warnings(self) -> list[str]:
        return []

    def prompt(self, setup: Playable) -> Prompt:
        """What it is told, or what a model in its place would be."""
        return standard_prompt(setup)

    def instructions(self, setup: Playable) -> str:
        """The system prompt that a new run stores, where it sends one."""
        return ""

    def request(
        self, setup: Playable, system: str, seen: Observation, earlier: Iterable[Call] = ()
    ) -> Request:
        """The call that follows the earlier ones."""
        return Request(**vars(self.prompt(setup).write(seen, system)))

    def first_request(self, setup: Playable) -> Request:
        setup = setup.at(seed := setup.seeds[0])
        seen = setup.start(seed, False, self.naming).observe()
        return self.request(setup, self.prompt(setup).system(), seen)

    def estimate(self, setup: Playable) -> Estimate:
        return Estimate(0, 0, 0)

    def priced(self) -> "Player":
        """With an assumed price, if it has none."""
        return self

    def hardest_requests(self, setup: Playable, earlier: Sequence[Call]) -> list[Request]:
        """For a connection test: those that a run sends only later on, after its first calls."""
        return []

    @abstractmethod
    def join(self, setup: Playable, seat: Seat, caller: Caller) -> TakeTurn:
        """Take up the run at whichever round it has reached."""

    def replay(self, setup: Playable, seat: Seat, log: Log) -> TakeTurn:
        """Play a logged run again, taking from the log only what cannot be worked out."""
        return self.join(setup, seat, log)

    def absence(self, told_to_stop: bool) -> Absence:
        return ""

    def has_answered(self, answers: int) -> bool:
        """Whether it has shown that it can play, after so many answered calls."""
        return True

    def check_unattended(self) -> None:
        """Raises, with the way to play it, unless a worker can take its turns."""
