"""A method of analysis is one class and one rule. Nothing else needs to know of it."""

import csv
import io
from dataclasses import replace

import pytest

from bandit_core.analysis.estimators.estimates import t_test
from bandit_core.analysis.estimators.estimator import Estimator
from bandit_core.analysis.verdicts.rules import RULES, Rule
from bandit_core.bundle.mismatch import Mismatch
from bandit_core.bundle.verify import verify
from tests.bundles import edited, exported, files_of
from tests.pages import all_text, open_app
from tests.playing import cli, cli_json

pytestmark = pytest.mark.usefixtures("undrawn_charts")


class Handicapped(Estimator):
    id = "handicapped"
    title = "With a handicap of 100"
    quantity = "Handicapped regret"
    difference_name = "Handicapped difference"
    interval_names = ("95% interval",)
    methods = "Each run was given a handicap of 100 clicks."

    def of_runs(self, store, runs, training, rivals):
        played = super().of_runs(store, runs, training, rivals)
        return {
            id_: replace(estimates, values=estimates.values + 100)
            for id_, estimates in played.items()
        }

    def test(self, differences, reference=False):
        return t_test(differences, reference)


PLAN = """
name = "third"
seeds = 5
primary = "uniform"
analysis = "handicapped"
players = [
    { provider = "comparator", model = "greedy" },
    { provider = "comparator", model = "ucb1" },
]
setups = [{ horizon = 10, delay = "fixed", sweep = { mean_delay = [0, 2] } }]
"""
SETUP = ["--horizon=10", "--delay=fixed", "--mean-delay=2"]


@pytest.mark.full_size
def test_it_appears_in_a_study_on_compare_in_the_report_and_in_verify(store, tmp_path, monkeypatch):
    monkeypatch.setitem(RULES, max(RULES) + 1, Rule(Handicapped()))
    (plan := tmp_path / "plan.toml").write_text(PLAN)
    first = cli_json("study", plan)["comparisons"][0]
    assert first["handicapped"]["mean"] == pytest.approx(sum(first["differences"]) / 5 + 100)
    assert (first["verdict"], first["adjusted"]) == ("loses to", None)
    assert "Handicapped difference" in all_text(open_app("study"))

    store.review_all(store.runs(), "accepted")
    assert "Handicapped difference" in cli("compare", *SETUP, "--analysis=handicapped").stdout
    (page := open_app("compare")).session_state["handicapped"] = True  # which unfolds it
    assert "Handicapped difference" in all_text(page.run())

    cli_json("report", "--paper", "--out", tmp_path)
    assert Handicapped.methods in (tmp_path / "methods.txt").read_text()
    assert "Handicapped regret" in (tmp_path / "report.html").read_text("utf-8")

    bundle = exported(store)
    row = next(csv.DictReader(io.StringIO(files_of(bundle)["comparisons.csv"])))
    assert verify(bundle).runs == 20
    with pytest.raises(Mismatch, match="handicapped_difference"):
        verify(edited(bundle, "comparisons.csv", row["handicapped_difference"], "1.5"))
