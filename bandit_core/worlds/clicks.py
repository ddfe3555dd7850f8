"""The click bandit, made of three parts that combine: rates, their change, and delays."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from pydantic import model_validator

from bandit_core.settings import Form, Json, setting, settings_of
from bandit_core.worlds.change import Change, NoChange
from bandit_core.worlds.delays import OWN_DELAYS, Delay
from bandit_core.worlds.episode import MAX_HORIZON, MIN_HORIZON, Episode
from bandit_core.worlds.rates import Rates, TypedRates
from bandit_core.worlds.setup import Setup, World
from bandit_core.worlds.streams import Floats, Ints

if TYPE_CHECKING:
    from bandit_core.worlds.log import Log


@dataclass(frozen=True)
class ClickEpisode(Episode):
    """Row k of `luck` and `delays` belongs to an arm's k-th pull, whoever makes it, and when."""

    luck: Floats
    delays: Ints  # a delay of the whole horizon never arrives

    def pull(self, t: int, arms: Ints, earlier_pulls: Ints) -> tuple[Floats, Ints]:
        rows = np.arange(len(arms))
        clicked = self.luck[rows, earlier_pulls, arms] < self.means[rows, t, arms]
        return clicked.astype(np.float64), self.delays[rows, earlier_pulls, arms]


class ClickSetup(Setup):
    kind = "clicks"
    headline = ("thompson", "ucb1")

    world: str = "clicks"
    horizon: int = setting(
        200,
        "Horizon (rounds)",
        "The rounds in an episode, from 10 to 5,000.",
        Form(step=10),
        ge=MIN_HORIZON,
        le=MAX_HORIZON,
    )
    source: Rates = TypedRates()
    lag: Delay = Delay()
    change: Change = NoChange()

    @model_validator(mode="after")
    def _makes_sense(self) -> Self:
        self.source.check(self.horizon)
        if self._own_delays and self.only_clicks:
            raise ValueError(
                "feedback: where only clicks are reported, every player is told the delay, which "
                "a log's own cannot be. Leave the delay column out, and choose a delay profile"
            )
        return self

    def record(self, **how: Any) -> Json:
        return super().record(**how) | ({"delay": OWN_DELAYS} if self._own_delays else {})

    @property
    def _own_delays(self) -> bool:
        return bool(self.log and self.log.own_delays)

    @property
    def rates(self) -> tuple[float, ...]:
        return self.source.rates

    @property
    def arms(self) -> int:
        return self.source.count

    @property
    def delays(self) -> Delay:
        return self.lag

    @property
    def log(self) -> "Log | None":
        return self.source.log

    @property
    def changes(self) -> bool:
        return self.change.moves or self.kind == "drift"

    @property
    def kinds(self) -> frozenset[str]:
        posed = {"clicks": True, "drift": self.changes, "only clicks": self.lag.feedback != "all"}
        return frozenset(kind for kind in posed if posed[kind])

    @property
    def window(self) -> int:
        return self.horizon // 4 if self.changes else 0

    @property
    def label(self) -> str:
        added = [name for name in settings_of(type(self)) if name not in ClickSetup.model_fields]
        values = [*vars(self.change).values(), *(getattr(self, name) for name in added)]
        own = f" ({', '.join(map(str, values))})" if values else ""
        parts = [self.world + self.source.mark + own]
        parts += ["its own delays" if self._own_delays else self.lag.label]
        parts += [f"{self.arms} arms", f"{self.horizon} rounds"]
        parts += ["random slow arms"] * (self.lag.slow_arms == "random")
        return ", ".join(parts + self.source.remarks)

    def warnings(self) -> list[str]:
        return self.log.warnings(self.horizon) if self.log else []

    def means(self, seeds: Sequence[int]) -> Floats:
        """The true click rates, with shape (seeds, rounds, arms)."""
        return self.change.means(self.source, seeds, self.horizon)

    def episode(self, seeds: Sequence[int]) -> ClickEpisode:
        luck, delays = self.source.draw(seeds, self.horizon, self.changes)
        if delays is None:
            delays = self.lag.draw(self.source.ranking(seeds), seeds, self.horizon)
        return ClickEpisode(self.means(seeds), luck, delays)


WORLD = World("Delayed clicks", ClickSetup)
