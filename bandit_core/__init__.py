"""Can a language model play the bandit?"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from bandit_core.adapters.opening import open_run
    from bandit_core.adapters.taking import take_test
    from bandit_core.notebook import calls, evaluate, rounds, runs
    from bandit_core.training.rewards import reward

__all__ = ["calls", "evaluate", "open_run", "reward", "rounds", "runs", "take_test"]
_MODULES = {
    "open_run": "adapters.opening",
    "take_test": "adapters.taking",
    "reward": "training.rewards",
}


def __getattr__(name: str) -> object:
    # On first use, so that the command line and an agent do not wait for pandas.
    if name not in __all__:
        raise AttributeError(f"module 'bandit_core' has no attribute {name!r}")
    home = _MODULES.get(name, "notebook")
    return getattr(import_module(f"bandit_core.{home}"), name)
