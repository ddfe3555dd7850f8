import os

import diskcache
import pytest

from bandit_core import cache
from bandit_core.report.charts import common


@pytest.fixture(autouse=True)
def shared_work(tmp_path_factory, monkeypatch):
    """Every release played the same runs, so their tests share the statistics and the pictures."""
    own = tmp_path_factory.getbasetemp()
    shared = own.parent if "PYTEST_XDIST_WORKER" in os.environ else own
    monkeypatch.setattr(cache, "default_home", lambda: shared)
    with diskcache.Cache(shared / "pictures") as pictures:
        monkeypatch.setattr(common, "render", pictures.memoize()(common.render))
        yield
