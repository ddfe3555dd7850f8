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
    """Whether a setting's value differs from what leaving it out means."""
    return name not in UNSET or value != UNSET[name]


def setting_words(settings: Json) -> list[str]:
    """Each setting as a few words for a label. A text of the user's own stands as its hash."""
    texts = settings.keys() & {"system_prompt", "round_template"}
    shown = settings | {name: f"#{zlib.crc32(settings[name].encode()):x}" for name in texts}
    return [
        name.replace("_", " ") + ("" if value is True else f" {value}")
        for name, value in shown.items()
    ]


class Caller(Protocol):
    """What a player uses to call its model and its sandbox: live, or from a log being checked."""

    @property
    def system(self) -> str:
        """The system prompt that the run began with."""

    def earlier(self) -> Iterable[Call]: ...

    def ask(self, request: Request) -> Call:
        """Get the model's answer, not yet judged. Raises where there is none."""

    def run_code(self, sandbox: str, code: str) -> tuple[str, bool]:
        """Run code in the sandbox. Return its output, and whether it failed."""


class Log(Caller, Protocol):
    """A stored run that is being played again, to check it."""

    def next_arm(self) -> int:
        """The arm of the next logged move."""

    def next_request(self) -> Call:
        """An outside agent's next logged request, in the place where it should stand."""


# What it means that nobody is playing an unfinished run, beyond that it has stopped.
Absence = Literal["", "awaited", "ended", "abandoned"]


class Origin(NamedTuple):
    """What tells two players of the same settings apart, once they have played."""

    answered_by: tuple[str, ...] = ()  # the model ids that its server reported
    source: str = ""  # of imported runs


class Player(Frozen, ABC):
    """Whoever chooses the arms, with its settings: a model, a policy, a person or an agent."""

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
        """The same player, marked with this origin."""
        if origin == self._origin:
            return self
        player = self.model_copy()
        player._origin = origin
        return player

    @property
    def model_key(self) -> tuple[str, str]:
        """Its account and model id: the same for one model at one server, whatever its settings."""
        return self.account, self.model

    @property
    @abstractmethod
    def label(self) -> str:
        """Its full name, with each unusual setting. Exports hold it, so it is never reworded."""

    @property
    def short_label(self) -> str:
        """Its name without its settings."""
        return self.label

    @property
    def details(self) -> list[str]:
        """What tells it from another of the same short label."""
        return []

    def called(self, name: str) -> str:
        """Its label under a name of the user's. One that calls no model also says what it is."""
        return name if self.server else f"{name} ({self.nature})"

    @property
    def server(self) -> Model | None:
        """The model that it calls, if any."""
        return None

    @property
    def account(self) -> str:
        """The account that it plays on. Its players share a key, and a study's workers."""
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
        """Its id if it is itself a comparator, so that it is not compared with itself."""
        return None

    @property
    def shuffled(self) -> bool:
        """Whether it sees the arms under labels shuffled by the seed."""
        return isinstance(self, Shuffled) and self.shuffle_labels

    @property
    def naming(self) -> Naming:
        """How the arms' names are shown to it."""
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
        return {name: value for name, value in self.record().items() if is_set(name, value)}

    @classmethod
    def read(cls, record: Mapping[str, object]) -> Self:
        """Build a player from a record. A field left out is unset, whatever today's default is."""
        unset = {name: value for name, value in UNSET.items() if name in cls.model_fields}
        with checked():
            return cls.model_validate(
                unset | {k: value for k, value in record.items() if is_set(k, value)}
            )

    @classmethod
    def defaults(cls) -> Json:
        """The default of each optional field, for a new player."""
        return {
            name: field.default
            for name, field in cls.model_fields.items()
            if not field.is_required()
        }

    def varied(self, settings: Json) -> "Player":
        """The player with these settings changed, as far as it has them."""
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
        """The set-up's label, with no setting that was not in force for this player."""
        return setup.label

    def check_new(self, setup: Playable) -> None:
        """Raises if it may not start afresh, though what it has played may be read or resumed."""

    def check_ready(self, setup: Playable, key: str) -> None:
        """Raises if this machine lacks something that its turns need."""

    def disclosure(self) -> str:
        """A notice of the user's own data that it will send away, or "". It precedes any call."""
        if not self.server or self.naming == "hidden":
            return ""
        return f"The log's names of arms and segments will be sent to {self.server.endpoint}."

    def warnings(self) -> list[str]:
        """Cautions to show beside its results."""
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
        """The request for its next call, given what it sees and its earlier calls."""
        return Request(**vars(self.prompt(setup).write(seen, system)))

    def first_request(self, setup: Playable) -> Request:
        """The request for the first round of the set-up's first seed, with unshuffled labels."""
        setup = setup.at(seed := setup.seeds[0])
        seen = setup.start(seed, False, self.naming).observe()
        return self.request(setup, self.prompt(setup).system(), seen)

    def estimate(self, setup: Playable) -> Estimate:
        """The calls and cost of one run, going by its prompt alone."""
        return Estimate(0, 0, 0)

    def priced(self) -> "Player":
        """The player, given high assumed prices if its own are unknown."""
        return self

    def hardest_requests(self, setup: Playable, earlier: Sequence[Call]) -> list[Request]:
        """The requests that a run sends only after its first calls, for a connection test."""
        return []

    @abstractmethod
    def join(self, setup: Playable, seat: Seat, caller: Caller) -> TakeTurn:
        """Take up the run at the round it has reached. Return a function that plays a turn."""

    def replay(self, setup: Playable, seat: Seat, log: Log) -> TakeTurn:
        """Play a logged run again, taking from the log only what cannot be worked out."""
        return self.join(setup, seat, log)

    def absence(self, told_to_stop: bool) -> Absence:
        """What it means that nobody plays its unfinished run, or "" if it has simply stopped."""
        return ""

    def has_answered(self, answers: int) -> bool:
        """Whether it has shown that it can play, after so many answered calls."""
        return True

    def check_unattended(self) -> None:
        """Raises, with the way to play it, unless a worker can take its turns."""
