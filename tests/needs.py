import os

import pytest


def require(found, reason):
    """Skip a test whose tool is missing, except in CI, which installs them all."""
    if not found:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)
    return found
