"""The user's folder, which holds the store and the cache."""

import os
from pathlib import Path

from platformdirs import user_data_path


def default_home() -> Path:
    """The folder in LLM_BANDIT_HOME, or else the system's usual one for an app's data."""
    home = os.environ.get("LLM_BANDIT_HOME")
    return Path(home).expanduser() if home else user_data_path("llm-bandit", appauthor=False)
