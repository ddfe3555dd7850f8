import pytest

from tests.loopback import choose

pytestmark = pytest.mark.full_size


def test_probes_show_their_cost_and_then_run(app, server):
    server.script = lambda seen: choose(0)
    tab = app("diagnose")
    tab.choose("By experiment")
    tab.type("Pairs for each probe", 8)
    tab.use_local_server(server.url())
    tab.sees("112 calls")
    tab.click("Start the probes")
    tab.sees("favours an arm for being listed first")
