import os

import pytest

from bandit_core import cache
from bandit_core.report.charts import encodings


@pytest.fixture(autouse=True)
def less_work(tmp_path_factory, monkeypatch):
    """Every release played the same runs, so their tests share the statistics.

    Their charts are built and not drawn, since none of these tests looks at a picture.
    """
    own = tmp_path_factory.getbasetemp()
    shared = own.parent if "PYTEST_XDIST_WORKER" in os.environ else own
    monkeypatch.setattr(cache, "default_home", lambda: shared)
    monkeypatch.setattr(encodings, "render", lambda *_, **__: None)
