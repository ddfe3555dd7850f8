"""What every kind of player provides. Each field is part of a run's group."""

import sys
import zlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import ClassVar, Literal, NamedTuple, Protocol, Self

from pydantic import ConfigDict, Field, PrivateAttr

from bandit_core.errors import InputError, checked
from bandit_core.models.endpoint import Model
from bandit_core.models.messages import Call, Request
from bandit_core.models.prices import Estimate
from bandit_core.prompts.prompt import Prompt
from bandit_core.prompts.variant import Named, Shuffled
from bandit_core.prompts.versions import standard_prompt
from bandit_core.settings import Frozen, Json
from bandit_core.worlds.naming import Naming
from bandit_core.worlds.observation import Observation
from bandit_core.worlds.playable import Playable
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


class ServedModel(Model, ABC):
    """A model on its server, as a player calls it: what it is sent, and what that will cost."""

    converses: ClassVar[bool] = False  # whether its calls make a conversation

    @abstractmethod
    def request(
        self, setup: Playable, system: str, seen: Observation, earlier: Iterable[Call] = ()
    ) -> Request:
        """The request for its next call, given what it sees and its earlier calls."""

    @abstractmethod
    def estimate(self, setup: Playable) -> Estimate:
        """The calls and cost of one run, going by its prompt alone."""

    @abstractmethod
    def hardest_requests(self, setup: Playable, earlier: Sequence[Call]) -> list[Request]:
        """The requests that a run sends only after its first calls, for a connection test."""


class Player(Frozen, ABC):
    """Whoever chooses the arms, with its settings: a model, a policy, a person or an agent."""

    model_config = ConfigDict(frozen=True, extra="forbid", str_strip_whitespace=True)

    nature: ClassVar[str]  # beside its curve
    how_to_play: ClassVar[str] = ""  # said to whoever tries to start one that no worker can play
    unattended: ClassVar[bool] = True  # whether a worker can take its turns
    at_the_screen: ClassVar[bool] = False  # whether it sees the pages, so they must hide the truth
    logs_calls: ClassVar[bool] = False  # whether it is prompted, and its answers are logged
    takes_tools: ClassVar[bool] = False  # whether it is offered the tools of a world that has some
    outside: ClassVar[bool] = False  # whether it plays from a program that is not ours
    asks_once: ClassVar[bool] = False  # whether one call's guesses guide a whole run
    most_answers: ClassVar[int] = sys.maxsize  # in one run, however many its rounds
    # What it means that nobody plays its unfinished run, unless and if it was told to stop.
    if_left: ClassVar[Absence] = ""
    if_stopped: ClassVar[Absence] = ""

    provider: str
    model: str = Field(min_length=1, max_length=300)
    _origin: Origin = PrivateAttr(Origin())  # it is compared, and is in no record

    @property
    def origin(self) -> Origin:
        return self._origin

    @property
    @abstractmethod
    def label(self) -> str:
        """Its full name, with each unusual setting. Exports hold it, so it is never reworded."""

    def short_label(self, nickname: str = "") -> str:
        """Its name without its settings. Under a nickname, it still says what it is."""
        return f"{nickname} ({self.nature})" if nickname else self.label

    @property
    def details(self) -> list[str]:
        """What tells it from another of the same short label."""
        return []

    @property
    def server(self) -> ServedModel | None:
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

    def record(self) -> Json:
        """Every field, as it is stored and printed."""
        return {"provider": self.provider, "model": self.model} | UNSET | self.model_dump()

    @classmethod
    def read(cls, record: Mapping[str, object]) -> Self:
        """Build a player from a record. A field left out is unset, whatever today's default is."""
        unset = {name: value for name, value in UNSET.items() if name in cls.model_fields}
        with checked():
            return cls.model_validate(
                unset | {k: value for k, value in record.items() if is_set(k, value)}
            )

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

    def check_new(self, setup: Playable) -> None:
        """Raises if it may not start afresh, though what it has played may be read or resumed."""

    def check_ready(self, setup: Playable, key: str) -> None:
        """Raises if this machine lacks something that its turns need."""

    def warnings(self, setup: Playable) -> list[str]:
        """Cautions to show beside its results on the set-up."""
        return []

    def prompt(self, setup: Playable) -> Prompt:
        """What it is told, or what a model in its place would be."""
        return standard_prompt(setup)

    def join(self, setup: Playable, seat: Seat, caller: Caller) -> TakeTurn:
        """Take up the run at the round it has reached. Return a function that plays a turn."""
        raise InputError(self.how_to_play)

    def replay(self, setup: Playable, seat: Seat, log: Log) -> TakeTurn:
        """Play a logged run again, taking from the log only what cannot be worked out."""
        return self.join(setup, seat, log)


def with_origin(player: Player, origin: Origin) -> Player:
    """The same player, marked with this origin."""
    if origin == player.origin:
        return player
    marked = player.model_copy()
    marked._origin = origin
    return marked


def set_fields(player: Player) -> Json:
    """Only the player's fields that are set, as a plan holds them."""
    return {name: value for name, value in player.record().items() if is_set(name, value)}


def model_key(player: Player) -> tuple[str, str]:
    """Its account and model id: the same for one model at one server, whatever its settings."""
    return player.account, player.model


def instructions(player: Player, setup: Playable) -> str:
    """The system prompt that a new run stores. It is empty for a player that is sent none."""
    return player.prompt(setup).system() if player.logs_calls else ""


def first_request(player: Player, setup: Playable) -> Request:
    """The request for the first round of the set-up's first seed, with unshuffled labels."""
    setup = setup.at(seed := setup.seeds[0])
    seen = setup.start(seed, False, player.naming).observe()
    prompt = player.prompt(setup)
    if player.server:
        return player.server.request(setup, prompt.system(), seen)
    return Request(**vars(prompt.write(seen, prompt.system())))


def disclosure(player: Player) -> str:
    """A notice of the user's own data that the player will send away, or "" if there is none."""
    if not player.server or player.naming == "hidden":
        return ""
    return f"The log's names of arms and segments will be sent to {player.server.endpoint}."
