import subprocess
import sys
import uuid

import pytest

from bandit_core.policies.own_policy import loaded
from tests.pages import all_text, open_app
from tests.playing import ROOT, cli, cli_json

POLICY = """
from pathlib import Path

Path("it ran").touch()


def Hopeful(seen, draws):
    return (seen.reward + 1) / (seen.reported + 2) + 0.1 * seen.pending


def fifth(seen, draws):
    scores = 0.0 * seen.pulls
    scores[:, 5] = 1
    return scores


def broken(seen, draws):
    return seen.clicks


def one_arm(seen, draws):
    return seen.mean.argmax()
"""
MAIN = "from bandit_core.cli import main; main()"
PLAN = """
name = "own"
seeds = 5
primary = "{primary}"
players = [{{ provider = "comparator", model = "greedy" }}]
setups = [{{ horizon = 10, delay = "fixed", sweep = {{ mean_delay = [0, 2] }} }}]
"""


@pytest.fixture
def module(store, tmp_path, monkeypatch):
    """Under a name of its own, since Python keeps what it has imported."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    name = f"mine_{uuid.uuid4().hex[:6]}"
    (tmp_path / f"{name}.py").write_text(POLICY)
    return name


def apart(*words):
    """In another process, which has not imported the policy."""
    command = [sys.executable, "-c", f"import sys; sys.path[0] = {str(ROOT)!r}; {MAIN}"]
    return subprocess.run([*command, *map(str, words)], capture_output=True, text=True)


def test_it_joins_baselines_and_compare(module):
    own = f"{module}:Hopeful"
    found = cli_json("baselines", "--horizon=10", "--comparator", own)["policies"]
    assert len(found[own]["per_seed"]) == 20
    cli_json("play", "--provider=comparator", "--model=ucb1", "--horizon=10")
    cli_json("review", 1, "accept")
    [group] = cli_json("compare", "--horizon=10", "--comparator", own)["groups"]
    assert group["versus"][own]["mean"] == pytest.approx(
        found["ucb1"]["per_seed"][0] - found[own]["per_seed"][0]
    )
    assert own not in cli_json("baselines", "--horizon=10")["policies"]


def test_a_liking_for_the_best_arms_number_earns_nothing(module):
    flags = ["--horizon=10", "--seeds=400", "--comparator", f"{module}:fifth"]
    found = cli_json("baselines", *flags)["policies"]
    ours, random = (found[id_]["regret"] for id_ in (f"{module}:fifth", "uniform"))
    assert ours["low"] < random["mean"] < ours["high"]


@pytest.mark.parametrize(
    ("named", "message"),
    [
        ("{}:broken", "no attribute 'clicks' ({}.py, line 18)"),
        ("{}:one_arm", "{}:one_arm failed in round 1: ValueError: it gave the shape ()"),
        ("{}:absent", "has no attribute 'absent'"),
        ("absent:policy", "Its file must be in the working folder"),
        ("{}.py:Hopeful", "write module:function"),
        ("{}", "write module:function"),
    ],
)
def test_a_fault_gets_a_message(module, named, message):
    result = cli("baselines", "--horizon=10", "--comparator", named.format(module))
    assert result.exit_code == 2
    assert message.format(module) in result.stderr


def test_the_app_does_not_start_with_a_broken_policy(module):
    assert "failed in round 1" in cli("app", "--comparator", f"{module}:broken").stderr


@pytest.mark.full_size
@pytest.mark.parametrize("is_primary", [False, True])
@pytest.mark.usefixtures("undrawn_charts")
def test_it_is_in_a_studys_verdicts_and_figures_and_no_one_else_runs_it(
    module, tmp_path, monkeypatch, is_primary
):
    own, ran = f"{module}:Hopeful", tmp_path / "it ran"
    (plan := tmp_path / "plan.toml").write_text(PLAN.format(primary=own if is_primary else "ucb1"))
    found = cli_json("study", plan, "--comparator", own)
    rivals = [
        comparison["against"]
        for comparison in found["comparisons"]
        if comparison["player"].startswith("Greedy")
    ]
    assert [rival.startswith(own) for rival in rivals] == [False] * (0 if is_primary else 2) + [
        True
    ] * 2
    with loaded([own]):  # as in an app that was started with it
        cli_json("export", "--out", "own.zip")
    ran.unlink()

    monkeypatch.setenv("LLM_BANDIT_HOME", str(tmp_path / "theirs"))
    assert "New runs: 20" in apart("import", "own.zip").stdout
    assert apart("report", "--paper", "--out", "paper").returncode == 0
    assert own in (tmp_path / "paper/figures/setup1-regret.csv").read_text("utf-8")
    assert own in all_text(open_app("study"))
    if is_primary:
        assert f"give --comparator {own}" in apart("study", plan, "--dry-run").stderr
    assert not ran.exists()


@pytest.mark.full_size
def test_an_edited_policy_plays_again_and_the_other_players_do_not(module, tmp_path, store):
    (plan := tmp_path / "plan.toml").write_text(PLAN.format(primary="ucb1"))
    for bonus in ("0.1", "0.25"):
        (tmp_path / f"{module}.py").write_text(POLICY.replace("0.1", bonus))
        assert apart("study", plan, "--comparator", f"{module}:Hopeful").returncode == 0
    assert (len(store.studies.ids()), len(store.runs())) == (2, 30)
