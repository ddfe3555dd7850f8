"""The scenarios: a few set-ups that have names."""

from dataclasses import dataclass
from functools import lru_cache

from bandit_core.settings import Json
from bandit_core.worlds.catalogue import find_world, make_setup
from bandit_core.worlds.setup import Setup


@dataclass(frozen=True)
class Scenario:
    """A named set-up, as the values that it puts in the form."""

    name: str
    about: str
    fields: Json

    @property
    def world(self) -> str:
        return str(self.fields.get("world", "clicks"))


MY_OWN = "My own headlines"


QUICK_GAME = Scenario(
    "A quick game",
    "Three stories, 30 rounds and short delays.",
    {"rates": "0.15, 0.75, 0.35", "delay": "geometric", "mean_delay": 1.0, "horizon": 30},
)


SCENARIOS = {
    scenario.name: scenario
    for scenario in (
        QUICK_GAME,
        Scenario("Late clicks", "Ten stories and 200 rounds. Two stories' clicks are slow.", {}),
        Scenario(
            "The original study",
            "As published: the best story's clicks are slow, which gives it away.",
            {"slow_arms": "best"},
        ),
        Scenario(
            "Only clicks come back",
            "A miss is never reported, so silence must be weighed by its age.",
            {"delay": "geometric", "feedback": "clicks"},
        ),
        Scenario("Tastes change", "The best story turns bad part-way.", {"world": "drift"}),
        Scenario(
            "Machines that drift",
            "Payouts rise and fall. A model plays with notes and code.",
            {"world": "restless", "task": "train"},
        ),
        Scenario(MY_OWN, "Replay your own A/B test or click log.", {"world": "log"}),
    )
}


@lru_cache(maxsize=100)
def scenario_of(setup: Setup) -> str | None:
    """The name of the scenario that makes exactly this set-up, if any."""
    ready = (
        scenario for scenario in SCENARIOS.values() if not find_world(scenario.world).reads_log
    )
    return next((scenario.name for scenario in ready if make_setup(scenario.fields) == setup), None)


def setup_name(setup: Setup, given: str = "") -> str:
    """A set-up's name for a reader: any that a plan gives it, or its scenario's, or its label."""
    if given not in ("", setup.label):
        return given
    name = scenario_of(setup)
    return f"{name}: {setup.arms} arms, {setup.horizon} rounds" if name else setup.label
