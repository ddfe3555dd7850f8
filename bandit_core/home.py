"""The user's folder, which holds the store and the cache."""

import os
from pathlib import Path

from platformdirs import user_data_path


def default_home() -> Path:
    home = os.environ.get("LLM_BANDIT_HOME")
    return Path(home).expanduser() if home else user_data_path("llm-bandit", appauthor=False)
