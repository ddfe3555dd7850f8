"""The part of a click world that delays or loses feedback."""

from collections.abc import Callable, Sequence
from typing import Any, Literal, Self

import numpy as np
from pydantic import model_validator

from bandit_core.settings import Form, Json, setting
from bandit_core.worlds.episode import MAX_HORIZON
from bandit_core.worlds.parts.part import Part
from bandit_core.worlds.parts.rates import SECTION
from bandit_core.worlds.streams import Floats, Ints, Stream

Profile = Literal["pareto", "instant", "loss", "fixed", "geometric", "geometric-loss"]

SLOW_SHAPE, FAST_SHAPE = 0.2, 1.0
LOST_SHARE = 0.9
MEAN_DELAY = 10
OWN_DELAYS = "log"  # recorded in place of a profile, where a log has its own
GEOMETRIC = ("geometric", "geometric-loss")
WITH_A_MEAN, WITH_SLOW_ARMS = ("fixed", *GEOMETRIC), ("pareto", "loss")
PROFILES = {
    "pareto": "Late (pareto)",
    "instant": "Instant",
    "loss": "Lost (loss)",
    "fixed": "Fixed",
    "geometric": "Geometric",
    "geometric-loss": "Geometric, lost",
}
# The profiles that each setting belongs to.
BELONGS_TO = {
    "mean_delay": WITH_A_MEAN,
    "slow_shape": ("pareto",),
    "fast_shape": ("pareto",),
    "lost_share": ("loss", "geometric-loss"),
}


def _misplaced(name: str, profiles: Sequence[str], delay: str) -> ValueError:
    """The error for a setting that does not belong to the chosen delay profile."""
    return ValueError(
        f"{name}: it belongs to the delay {' or '.join(profiles)}, and this one is {delay}. "
        "Choose that delay, or leave the setting out"
    )


def _with_its_profile(name: str) -> Form:
    """A form field that is shown only with the delay profiles that the setting belongs to."""
    return Form(section=SECTION, when=("delay", *BELONGS_TO[name]), step=0.1)


def _profile(default: Profile, address: str = "") -> Any:
    """Declare the setting that chooses the delay profile."""
    return setting(
        default,
        "Delay profile",
        "Late (pareto): feedback takes a random number of rounds, far longer on the slow arms. "
        "Lost (loss): most of the slow arm's never comes. Fixed and geometric delays are the same "
        "on every arm, and geometric-loss also loses a share on each. A pull is pending until it "
        "is reported. A log has none unless it is chosen.",
        Form(PROFILES, address=address),
    )


class Delay(Part):
    """How late feedback arrives, how much is lost, and whether misses are reported."""

    delay: Profile = _profile("pareto")
    mean_delay: float | None = setting(
        None,
        "Mean delay (rounds)",
        f"Of a fixed or geometric delay, from 0 to {MAX_HORIZON:,}. Left out, it is {MEAN_DELAY}.",
        Form(when=("delay", *WITH_A_MEAN), start=MEAN_DELAY),
        ge=0,
        le=MAX_HORIZON,
    )
    feedback: Literal["all", "clicks"] = setting(
        "all",
        "What is reported",
        "With only clicks, a miss is never reported, as with purchases after an advert. It needs "
        "a delay that is the same on every arm.",
        Form(
            {"all": "Clicks and misses", "clicks": "Only clicks"},
            when=("delay", "instant", "fixed", "geometric"),
        ),
    )
    slow_arms: Literal["best", "random"] = setting(
        "random",
        "Slow arms",
        "Random draws them by the seed. The original study slows the best arms, so that a player "
        "can find them by their pending pulls alone.",
        Form({"random": "Random", "best": "The best"}, SECTION, ("delay", *WITH_SLOW_ARMS)),
    )
    slow_shape: float = setting(
        SLOW_SHAPE,
        "Pareto shape of the slow arms",
        "From 0.05 to 100. A smaller shape is a longer delay; up to 1, its mean is infinite.",
        _with_its_profile("slow_shape"),
        ge=0.05,
        le=100,
    )
    fast_shape: float = setting(
        FAST_SHAPE,
        "Pareto shape of the other arms",
        "The shape of the other arms' Pareto delay, from 0.05 to 100.",
        _with_its_profile("fast_shape"),
        ge=0.05,
        le=100,
    )
    lost_share: float = setting(
        LOST_SHARE,
        "Lost share",
        "The share of feedback that never comes, from 0 to 1: the slow arm's, or with "
        "geometric-loss every arm's.",
        _with_its_profile("lost_share"),
        ge=0,
        le=1,
    )

    @classmethod
    def implied(cls, fields: Json) -> Json:
        needs_one = fields.get("delay") in WITH_A_MEAN and fields.get("mean_delay") is None
        return {"mean_delay": MEAN_DELAY} if needs_one else {}

    @model_validator(mode="before")
    @classmethod
    def _one_name_without_slow_arms(cls, fields: Json) -> Json:
        """Fix `slow_arms` at "best" for a profile that has no slow arms.

        Otherwise one experiment would have two names, and its runs two groups.
        """
        delay = fields.get("delay", cls.model_fields["delay"].default)
        if delay in WITH_A_MEAN and fields.get("slow_arms") == "random":
            raise _misplaced("slow_arms", WITH_SLOW_ARMS, delay)
        return fields if delay in WITH_SLOW_ARMS else fields | {"slow_arms": "best"}

    @model_validator(mode="after")
    def _makes_sense(self) -> Self:
        for name, profiles in BELONGS_TO.items():
            if self.delay not in profiles and self._is_set(name):
                raise _misplaced(name, profiles, self.delay)
        if self.delay == "fixed" and self._mean % 1:
            raise ValueError("mean_delay: a fixed delay is a whole number of rounds")
        if self.feedback == "clicks" and self.delay in WITH_SLOW_ARMS:
            raise ValueError(
                "feedback: where only clicks are reported, every player is told the delay, so it "
                "must be the same on every arm. Choose the delay geometric, fixed or instant"
            )
        if self.feedback == "clicks" and self.delay == "geometric-loss":
            raise ValueError(
                "feedback: a lost click could not be told from a miss. Choose the delay geometric"
            )
        return self

    def _is_set(self, name: str) -> bool:
        """Whether the setting differs from its default."""
        return bool(getattr(self, name) != Delay.model_fields[name].default)

    @property
    def _mean(self) -> float:
        return self.mean_delay or 0

    @property
    def lost_on_every_arm(self) -> float:
        """The share of feedback that is lost on all arms alike: 0 except for geometric-loss."""
        return self.lost_share if self.delay == "geometric-loss" else 0

    @property
    def _later(self) -> float:
        """The chance that a geometric delay lasts one more round."""
        return self._mean / (1 + self._mean)

    @property
    def label(self) -> str:
        detail = ""
        if self.delay in WITH_A_MEAN:
            detail = f" of {self._mean:.10g}"
            if self.delay == "geometric-loss":
                detail += f" and share {self.lost_share:.10g}"
        elif (self.slow_shape, self.fast_shape) != (SLOW_SHAPE, FAST_SHAPE):
            detail = f" of shapes {self.slow_shape:.10g} and {self.fast_shape:.10g}"
        elif self.lost_share != LOST_SHARE:
            detail = f" of share {self.lost_share:.10g}"
        if self.feedback != "all":
            detail += ", only clicks reported"
        return f"{self.delay} delay{detail}"

    @property
    def has_slow_arms(self) -> bool:
        return self.delay in WITH_SLOW_ARMS

    @property
    def slows_the_best(self) -> bool:
        slower = self.delay == "loss" or self.slow_shape < self.fast_shape
        return self.has_slow_arms and self.slow_arms == "best" and slower

    @property
    def is_fixed(self) -> bool:
        return self.delay == "fixed"

    @property
    def loses_the_best(self) -> bool:
        return self.delay == "loss" and self.slow_arms == "best"

    def slow(self, ranking: Ints, seeds: Sequence[int]) -> Ints:
        """Each seed's slow arms: its best and third best, or as many drawn at random."""
        if self.slow_arms == "random":
            ranking = Stream("slow arms", seeds).permutation(ranking.shape[1])
        return ranking[:, :1] if self.delay == "loss" else ranking[:, 0:3:2]

    def count_slow(self, arms: int) -> int:
        return self.slow(np.arange(arms)[None], [0]).size if self.has_slow_arms else 0

    def draw(self, ranking: Ints, seeds: Sequence[int], horizon: int) -> Ints:
        """Draw each pull's delay, with shape (seeds, rounds, arms).

        `ranking` has each seed's arms from best to worst. A delay of the whole horizon never
        arrives.
        """
        arms = ranking.shape[1]
        if self.delay in ("instant", "fixed") or (self.delay, self._mean) == ("geometric", 0):
            return np.broadcast_to(np.int64(min(self._mean, horizon)), (len(seeds), horizon, arms))
        u = Stream("delays", seeds).uniform(horizon, arms)
        slow = (self.slow(ranking, seeds)[:, :, None] == np.arange(arms)).any(axis=1, keepdims=True)
        if self.delay in GEOMETRIC:
            lost = self.lost_on_every_arm
            never = u <= lost
            u -= lost  # in place, since it is large
            with np.errstate(divide="ignore", invalid="ignore"):
                u /= 1 - lost
                delays = np.log(u, out=u)
                delays /= np.log(self._later)
            delays[never] = np.inf
        elif self.delay == "pareto":
            with np.errstate(over="ignore"):
                delays = np.power(u, -1 / np.where(slow, self.slow_shape, self.fast_shape), out=u)
            delays -= 1
        else:
            delays = np.where(slow & (u < self.lost_share), np.inf, 0)
        # Capped before the cast, which rounds down: a Pareto delay can pass any integer.
        capped: Ints = np.minimum(delays, horizon, out=delays).astype(np.int64)
        return capped

    def unripe(self, before: Floats, pulled: Callable[[int], Floats]) -> Floats:
        """Advance by one round the count of pulls whose click may still be on its way.

        Each pull counts by the chance that its click would not be in yet. `before` is the last
        round's count, and `pulled` marks the arm of so many rounds ago.
        """
        if self.delay == "geometric":
            return (before + pulled(0)) * self._later
        return before + pulled(0) - pulled(int(self._mean))

    def arrival_shares(self, horizon: int) -> dict[str, Floats]:
        """The share of feedback that is in after 0, 1, ... further rounds, by kind of arm."""
        waited = np.arange(horizon, dtype=np.float64)
        if self.delay == "pareto":
            slow, others = (
                1 - (waited + 2) ** -shape for shape in (self.slow_shape, self.fast_shape)
            )
            return {"slow arms": slow, "other arms": others}
        if self.delay == "loss":
            return {
                "slow arm": np.full(horizon, 1 - self.lost_share),
                "other arms": np.ones(horizon),
            }
        if self.delay in GEOMETRIC:
            arrived = 1 - np.cumprod(np.full(horizon, self._later))
            return {"every arm": (1 - self.lost_on_every_arm) * arrived}
        return {"every arm": np.where(waited >= self._mean, 1.0, 0.0)}


class LogDelay(Delay):
    """The delay for a user's log, which is instant unless they ask for another."""

    delay: Profile = _profile("instant", address="log_delay")

    @classmethod
    def implied(cls, fields: Json) -> Json:
        of_pareto = fields.keys() & {"slow_arms", "slow_shape", "fast_shape"}
        asked = of_pareto and "delay" not in fields
        return {"delay": "pareto"} if asked else super().implied(fields)
