"""The manual's walk from the Start button to a stored row is the path that the code takes."""

import re
import sys
import threading
from itertools import pairwise
from pathlib import Path

from tests.pages import button, open_app
from tests.playing import ROOT, wait_until

MANUAL = (ROOT / "docs/development.md").read_text("utf-8")
STEPS = re.findall(r"^\| \d+ \| \[`(\S+)`\]\(\.\./(\S+)\) \|", MANUAL, re.M)  # function, and file


def test_each_step_of_the_walk_is_reached_after_the_one_before(store, server):
    reached = []

    def trace(frame, event, _):
        code = frame.f_code
        if event == "call" and code.co_filename.startswith(str(ROOT)):
            reached.append((code.co_name, Path(code.co_filename).relative_to(ROOT).as_posix()))

    app = open_app(horizon="10")
    app.segmented_control(key="provider").set_value("local").run()
    app.text_input(key="url local").set_value(server.url()).run()
    threading.setprofile(trace)
    try:
        button(app, "Start").click().run()
        wait_until(lambda: store.run(1).status == "complete")
    finally:
        threading.setprofile(None)
        sys.setprofile(None)
    assert 5 < len({file for _, file in STEPS}) <= 10
    for earlier, later in pairwise(STEPS):
        assert later in reached[reached.index(earlier) :], later
        reached = reached[reached.index(earlier) :]
