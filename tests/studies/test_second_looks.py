"""A verdict allows for every look at its runs, wherever it is shown."""

import numpy as np
import tomli_w

from bandit_core.analysis.estimators.estimates import as_played
from bandit_core.analysis.intervals import paired
from bandit_core.analysis.verdicts.rules import RULES, newest_rules
from tests.archives import file_text, guesser, made_up_tests
from tests.benchmarks.extensions import SIZES, endings, share
from tests.playing import cli_json, comparator, played, player_table


def study(folder, exit_code=0, **fields):
    (file := folder / "plan.toml").write_text(tomli_w.dumps({"name": "looks", **fields}))
    return cli_json("study", file, exit_code=exit_code)


def test_extending_a_study_adds_few_false_verdicts_and_still_finds_a_difference():
    pool = as_played(range(5_000), np.random.default_rng(0).normal(size=5_000))
    rule = RULES[newest_rules()["paired"]]
    no_difference = endings(rule, pool, 0, 1_500)
    assert share(no_difference, sizes=SIZES[:1]) < share(no_difference) <= 0.07
    assert share(endings(rule, pool, -0.45, 300), ["beats"]) >= 0.5


def test_an_extension_is_tested_more_strictly_than_a_first_look(tmp_path):
    fields = {"primary": "uniform", "analysis": "paired", "setups": [{"horizon": 40}]}
    fields["players"] = [{"provider": "comparator", "model": "greedy"}]
    study(tmp_path, seeds=5, **fields)
    [found] = study(tmp_path, seeds=10, **fields)["comparisons"]
    alone = paired(np.array(found["differences"]))
    assert (alone.verdict, found["second_look"], found["verdict"]) == ("beats", True, "open")
    assert found["paired"]["low"] < 0 < found["paired"]["high"]


def test_an_archives_control_verdict_allows_for_the_planned_looks(server, tmp_path):
    rows = made_up_tests(20)
    (tmp_path / "tests.csv").write_text(file_text(rows))
    server.script = guesser(rows, lambda rate: rate)
    found = study(
        tmp_path,
        exit_code=1,
        seeds=20,
        looks=[5, 10, 20],
        max_calls=5,
        primary="thompson",
        players=[player_table(server, answer="prior")],
        setups=[{"log": "tests.csv", "horizon": 10, "readers_per_pull": 1_000}],
    )
    [comparison], [archive] = found["comparisons"], found["archives"]
    assert paired(np.array(comparison["differences"])).verdict == "beats"
    assert archive["control"]["verdict"] == comparison["verdict"] == "open"


def test_compare_leaves_the_luck_in_when_asked_in_json_too(store):
    store.review(played(store, comparator("greedy")).id, "accepted")
    [group] = cli_json("compare", "--horizon=10", "--paired")["groups"]
    versus = group["versus"]["thompson"]
    assert (versus["adjusted"], versus["paired"]["mean"]) == (None, versus["mean"])
