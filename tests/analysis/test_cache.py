"""The cache changes no number, whatever happens to it."""

import json
import shutil
import subprocess
import sys
from threading import Thread

import loky
import numpy as np
import pytest

from bandit_core import cache, cores
from bandit_core.analysis.ahead import work_ahead
from bandit_core.analysis.estimators.estimator import weighted_trials
from bandit_core.analysis.grading import grades
from bandit_core.analysis.twins import resamples
from bandit_core.analysis.verdicts.compare import compare, estimated
from bandit_core.analysis.verdicts.rules import USUAL
from bandit_core.cache import SeedCache, afresh, cached
from bandit_core.policies.formulas import thompson
from bandit_core.ui.shared.background import after
from bandit_core.worlds.catalogue import make_setup
from tests.needs import require
from tests.playing import ROOT, comparator, played


class Counted:
    """Each `get` is that of a program that has just started."""

    def __init__(self):
        self.computed = []

    def get(self, seeds, key="key"):
        def compute(new):
            self.computed += new
            return [seed / 7 for seed in new]

        assert SeedCache("test", 100).get(key, seeds, compute) == [seed / 7 for seed in seeds]
        return self.computed


def test_a_restart_computes_nothing_again_and_a_new_seed_costs_only_itself():
    counted = Counted()
    assert counted.get([0, 1]) == [0, 1]
    assert counted.get([0, 1, 5]) == [0, 1, 5]


def test_another_version_a_users_function_and_a_verification_are_not_answered(monkeypatch):
    counted = Counted()
    counted.get([0])
    with afresh():
        assert counted.get([0]) == [0, 0]
    monkeypatch.setattr(cache, "VERSION", "the next")
    assert counted.get([0]) == [0, 0, 0]
    for _ in range(2):
        counted.get([1], key=thompson)
    assert counted.computed[3:] == [1, 1]


def test_what_was_read_from_the_disk_is_not_used_in_a_verification():
    SeedCache("test", 100).get("key", [0], lambda new: ["kept"])
    restarted = SeedCache("test", 100)
    assert restarted.get("key", [0], lambda new: ["new"]) == ["kept"]
    with afresh():
        assert restarted.get("key", [0], lambda new: ["new"]) == ["new"]


@pytest.mark.parametrize("damage", ["a number", "all", "cut short", "a file in its place"])
def test_a_damaged_cache_costs_only_time(home, damage):
    (counted := Counted()).get([1])
    [file] = (home / cache.FOLDER).iterdir()
    stored, one_seventh = file.read_bytes(), json.dumps(1 / 7).encode()
    assert one_seventh in stored
    if damage == "a file in its place":
        shutil.rmtree(file.parent)
        file.parent.touch()
    else:
        wrong = {"a number": stored.replace(one_seventh, b"0.5"), "all": b"?" * len(stored)}
        file.write_bytes(wrong.get(damage, stored[:-5]))
    assert counted.get([1]) == [1, 1]


def overwrite(folder):
    for file in folder.iterdir():
        file.write_text("?" * 999)


@pytest.mark.parametrize("harm", [shutil.rmtree, overwrite])
def test_a_cache_that_is_deleted_or_damaged_while_in_use_is_filled_again(home, harm):
    (counted := Counted()).get([1])
    harm(home / cache.FOLDER)
    assert counted.get([1]) == [1, 1]
    assert counted.get([1]) == [1, 1]


@pytest.mark.full_size
def test_compare_prints_the_same_from_a_cache_with_none_and_with_one_that_is_read_only(store, home):
    def printed(*sandbox):
        command = [
            *sandbox,
            sys.executable,
            "-m",
            "bandit_core",
            "compare",
            "--horizon=10",
            "--json",
        ]
        return json.loads(subprocess.run(command, cwd=ROOT, capture_output=True, check=True).stdout)

    for seed in range(7):
        store.review(played(store, comparator("greedy"), seed=seed).id, "accepted")
    first = printed()
    assert printed() == first
    store.review(7, "rejected")
    fewer, folder = printed(), home / cache.FOLDER
    assert fewer["groups"][0]["n"] == 6
    bwrap = require(shutil.which("bwrap"), "bubblewrap is not on PATH")
    assert printed(bwrap, "--dev-bind", "/", "/", "--ro-bind", folder, folder) == fewer
    shutil.rmtree(folder)
    assert printed() == fewer


def test_a_users_policy_is_simulated_again_by_the_next_program():
    asked = []
    for _ in range(2):

        @cached(1)
        def trial(setup, who, side):
            asked.append(who)
            return np.zeros(2)

        for who in "mine:policy", "greedy":
            weighted_trials(trial, {make_setup({}): 1}, who, "player")
    assert asked == ["mine:policy", "greedy", "mine:policy"]


@pytest.mark.full_size
def test_two_cores_give_the_numbers_of_one(monkeypatch):
    work = ({"thompson": thompson}, make_setup({"horizon": 10}), range(40), 40, 20)
    alone = resamples.resampled_regret(*work)
    monkeypatch.setattr(cores, "LEAST_CELLS", 0)
    monkeypatch.setattr(loky, "cpu_count", lambda: 2)
    assert (resamples.resampled_regret(*work) == alone).all()


def test_a_run_that_has_ended_is_graded_and_estimated_before_a_page_asks(store, monkeypatch):
    run = played(store, comparator("greedy"), make_setup({"horizon": 11}), 31)
    (playing := Thread()).start()
    after(playing, lambda: work_ahead(store, run.id)).join()
    store.review(run.id, "accepted")
    monkeypatch.setattr(resamples, "resampled_regret", None)
    monkeypatch.setattr(grades, "grade_move", None)
    assert estimated(store, compare(store.runs())[0], USUAL).differences
    assert len(grades.grade(store, run).moves) == 11
