"""A researcher's job, from the plan to the paper."""

import io
import re
import shutil
import subprocess
from contextlib import closing

import numpy as np
import pandas as pd
import pytest
import tomli_w
from scipy import stats

import bandit_core
from bandit_core.analysis.behaviour.exploration import by_round
from bandit_core.errors import InputError
from bandit_core.report.paper.latex import READABLE, latex_table
from bandit_core.shipped import READY_PLANS
from bandit_core.studies.plan import make_plan, thaw
from bandit_core.studies.plan_file import logs_in, ready_plans
from tests.bundles import files_of
from tests.loopback import Loopback, choose
from tests.needs import require
from tests.pages import all_text, button, open_app
from tests.playing import cli_json, plan_for, player_table, read_plan
from tests.released.scenario import LOG

HOSTILE = "[a] \\input{x} 5% é😀"
SWEEP = {"delay": "fixed", "horizon": 30, "rates": [0.05, 0.9, 0.05]}
SWEEP |= {"name": "Lag & more", "sweep": {"mean_delay": [0, 4, 8, 16]}}


def script(seen):
    """One player waits for a click before it commits. The other pulls each arm in turn."""
    clicked = re.findall(r"^(\d) \| \d+ \| \d+ \| [1-9]\d* \| (?:1|0\.[5-9])", seen.prompt, re.M)
    return choose(int(clicked[0]) if clicked and seen.body["model"] == "waits" else seen.round % 3)


def compiles(folder, name):
    latex = require(shutil.which("pdflatex"), "pdflatex is not on PATH")
    command = [latex, "-halt-on-error", "-interaction=nonstopmode", "-no-shell-escape", name]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace")
    assert done.returncode == 0, done.stdout[-2_000:]


@pytest.mark.full_size
def test_two_players_over_four_delays_and_two_prompts(tmp_path, no_trial_of_thinking):
    with closing(Loopback()) as server:
        server.script = script
        plan = {"name": "delay", "seeds": 5, "primary": "thompson", "setups": [SWEEP]}
        plan["players"] = [
            player_table(server, model="waits", name="Waits"),
            player_table(server, model="turns", name=HOSTILE),
        ]
        plan["prompts"] = [{"name": "plain"}, {"name": "ages", "show_ages": True}]
        (file := tmp_path / "plan.toml").write_text(tomli_w.dumps(plan), "utf-8")
        found = cli_json("study", file, "--workers", 4)
    trends = {trend["player"]: trend for trend in found["trends"]}
    for prompt in ("plain", "ages"):
        suffers, ignores = trends[f"Waits, {prompt}"], trends[f"{HOSTILE}, {prompt}"]
        # Each round of waiting gives up 0.85 two times in three.
        assert suffers["low"] < 0.85 * 2 / 3 < suffers["high"]
        assert (suffers["low"] > 0, suffers["setting"]) == (True, "mean_delay")
        assert (ignores["low"] <= 0 <= ignores["high"], ignores["verdict"]) == (True, "open")
    assert found["comparisons"][0]["setup"] == "Lag & more, mean delay 0"

    files = cli_json("report", "--paper", "--out", out := tmp_path / "paper")["files"]
    assert {f"figures/sweep1-regret.{suffix}" for suffix in ("pdf", "svg", "png", "csv")} < set(
        files
    )
    compiles(out, "paper.tex")
    assert (
        len(pd.read_csv(out / "tables/sweep1-slopes.csv")["Slope of adjusted regret"].astype(float))
        == 4
    )
    methods = (out / "methods.tex").read_text("utf-8")
    assert all(
        words in methods for words in (found["study"], "seeds 0 to 4", "In 0 of", "scripted-1")
    )
    cited = set(re.findall(r"\\cite\{(\w+)", methods))
    assert set() < cited <= set(re.findall(r"@\w+\{(\w+)", (out / "references.bib").read_text()))

    cli_json("export", "--out", bundle := tmp_path / "study.zip")
    assert cli_json("verify", bundle)["verified"]
    moves = pd.read_csv(io.StringIO(files_of(bundle)["moves.csv"]))
    rounds, runs, calls = bandit_core.rounds(), bandit_core.runs(), bandit_core.calls()
    assert (moves.arm == 1).mean() == (rounds.arm == 1).mean() == (rounds.regret == 0).mean()
    assert (rounds.label == 1).mean() != (rounds.arm == 1).mean()
    joined = rounds.merge(runs, on="run").merge(calls, on=["run", "round"], suffixes=("", "_call"))
    assert (joined.arm == joined.world_arm).all()
    assert (joined.delay.astype(int).astype(str) == joined.setup_name.str.split().str[-1]).all()
    assert len(joined) == len(moves.merge(calls, on=["uid", "round"])) == 80 * 30
    assert "Its 95% interval" in all_text(open_app("study"))


def test_a_trend_counts_in_holms_correction(store, tmp_path):
    plan = {"name": "t", "seeds": 5, "primary": "ucb1", "analysis": "paired", "setups": [SWEEP]}
    plan["players"] = [{"provider": "comparator", "model": "greedy"}]
    (file := tmp_path / "plan.toml").write_text(tomli_w.dumps(plan))
    found = cli_json("study", file)
    regret = bandit_core.runs().pivot(index="seed", columns="setup_name", values="regret")
    delays = [int(name.split()[-1]) for name in regret]
    slopes = np.polyfit(delays, regret.T, 1)[0]
    [trend], test = found["trends"], stats.ttest_1samp(slopes, 0)
    assert [trend["low"], trend["high"]] == pytest.approx(test.confidence_interval())
    rank = sum(comparison["holm_p"] < trend["holm_p"] for comparison in found["comparisons"])
    rank += trend["difference_holm_p"] < trend["holm_p"]
    assert trend["holm_p"] >= min(1, (4 + 2 - rank) * test.pvalue) - 1e-9 > test.pvalue


@pytest.mark.parametrize(
    ("table", "reason"),
    [
        ({"sweep": {"delay": [1, 2]}}, "choose a numeric setting"),
        ({"sweep": {"horizon": [10]}}, "2 to 40 different numbers"),
        ({"sweep": {"horizon": [10, 20], "arms": [2, 3]}}, "give one setting"),
        ({"sweep": {"horizon": [10, 20]}, "horizon": 30}, "both given and swept"),
        ({"sweep": {"mean_delay": [0, 5]}}, "belongs to the delay fixed"),
        ({"name": "two\nlines"}, "one line"),
    ],
)
def test_a_bad_sweep_or_name_is_refused(server, table, reason):
    with pytest.raises(InputError, match=f"Set-up 1: .*{reason}"):
        plan_for(server, setups=[table])


def test_two_things_cannot_share_a_name(server):
    with pytest.raises(InputError, match="Two players are named A"):
        plan_for(server, players=[player_table(server, model=name, name="A") for name in "xy"])


def test_a_plan_names_a_log_beside_itself_and_its_delays_are_recorded_as_the_logs(tmp_path):
    (tmp_path / "logs").mkdir()
    (tmp_path / "logs/clicks.csv").write_text(LOG)
    table = {"log": "logs/clicks.csv", "delay_column": "delay", "sweep": {"horizon": [10, 12]}}
    plan = {"name": "log", "seeds": 1, "primary": "ucb1", "setups": [table]}
    plan["players"] = [{"provider": "comparator", "model": "greedy"}]
    (file := tmp_path / "plan.toml").write_text(tomli_w.dumps(plan))
    assert [run["setup"]["delay"] for run in cli_json("study", file)["runs"]] == ["log", "log"]
    with pytest.raises(InputError, match="cannot be opened"):
        read_plan(file.read_bytes())


@pytest.mark.parametrize("file", sorted(READY_PLANS.iterdir()), ids=lambda path: path.stem)
def test_a_ready_plan_takes_a_model_and_is_read_back_as_it_was_frozen(file, server):
    ready = ready_plans()[read_plan(file.read_bytes(), logs_in(READY_PLANS)).fields.name]
    plan = make_plan(ready | {"players": [player_table(server)]})
    assert thaw(plan.frozen()).design == plan.design == read_plan(plan.toml().encode()).design


@pytest.mark.full_size
def test_a_ready_plan_is_offered_on_study_and_shown_with_its_cost():
    app = open_app("study")
    app.selectbox(key="plan start").set_value("Regret against delay").run()
    button(app, "Add this player").click().run()
    assert "fixed delay of 40" in all_text(app)
    assert {metric.label: metric.value for metric in app.metric}["Runs"] == "40"


def test_the_curves_of_exploration():
    choices = np.array([[0, 1, 1, 1], [1, 0, 1, 0]])
    curves = by_round(2, choices, choices == 0, np.ones((2, 4), bool))
    assert curves["suffix_failure"].tolist() == [0, 0.5, 0.5, 0.5]
    assert curves["k_min_frac"] == pytest.approx([0, 1, 2 / 3, 0.75])


def test_any_text_stays_text_in_a_table(tmp_path):
    every = "".join(map(chr, range(1, 0x250))) + READABLE
    table = latex_table(
        [
            {"*": "[1pt]"},
            {"*": "*"},
            *({"*": every[at : at + 40]} for at in range(0, len(every), 40)),
        ]
    )
    (tmp_path / "t.tex").write_text(
        rf"\documentclass{{article}}\begin{{document}}{table}\end{{document}}", "utf-8"
    )
    compiles(tmp_path, "t.tex")
