"""The leaderboard: its gate and its ranks on simulated players, and its time with 30 tests."""

from contextlib import closing

import numpy as np

from bandit_core.home import default_home
from tests.benchmarks.app import streamlit, tab_on
from tests.benchmarks.line import Line
from tests.grading.test_comparing import gate_failures, share_ranked_apart
from tests.loopback import Loopback, round_robin
from tests.playing import cli_json, player_flags

TRIALS, TESTS = 2_000, 30


def statistics(folder):
    for noise in (0.0125, 0.05, 0.3):
        for form, other in (("paired", None), ("unpaired", {"singly": True, "first_seed": 9})):
            share = np.mean(list(map(bool, gate_failures(TRIALS, noise, other))))
            work = f"Equal players of sd {noise} fail the gate, {form}"
            yield Line(work, f"{share:.1%}", "", "", "≤ 5%", share <= 0.05)
    share = np.mean(["delay" in worse for worse in gate_failures(TRIALS, 0.0125, delay=0.1)])
    yield Line("A noisy skill is named", f"{share:.1%}", "", "", "≥ 80%", share >= 0.8)
    for players in (2, 10, 40):
        share = share_ranked_apart(players, TRIALS)
        work = f"{players} equal players are ranked apart"
        yield Line(work, f"{share:.1%}", "", "", "≤ 8%", share <= 0.08)


def speed(folder):
    with closing(Loopback()) as server:  # so that there is a chart
        server.script = round_robin
        cli_json("score", *player_flags(server), "--seeds=1", "--workers=4")
    for number in range(TESTS - 1):
        cli_json("score", "--provider=comparator", "--model=posterior-greedy", f"--name={number}")
    for _ in range(2):  # the first fills the cache on disk
        with streamlit("app.py", default_home()) as server, tab_on(server) as tab:
            tab("")
            first, again = (tab("score", to_the_end=True) / 1_000 for _ in range(2))
    work = f"The leaderboard of {TESTS} tests, after a restart and then again"
    yield Line(work, f"{first:.1f} s, {again:.1f} s", "", "", "≤ 2 s", first <= 2)
    with streamlit("app.py", folder / "first visit") as server, tab_on(server) as tab:
        tab("score")
        picture, card = (tab("score", "study=example", whole) / 1_000 for whole in (False, True))
    work = "See an example: its picture, and then its verified card"
    yield Line(work, f"{picture:.1f} s, {card:.1f} s", "", "", "≤ 3 s", picture <= 3)
