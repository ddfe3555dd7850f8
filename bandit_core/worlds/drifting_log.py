"""A user's log whose best arm trades its rate with one of the worst."""

from bandit_core.worlds.clicks import ClickSetup
from bandit_core.worlds.delays import LogDelay
from bandit_core.worlds.drift import Drift
from bandit_core.worlds.log import Log
from bandit_core.worlds.setup import World

WORLD = World("My log, drifting", ClickSetup, {"source": Log, "lag": LogDelay, "change": Drift})
