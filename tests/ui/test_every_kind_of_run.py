"""Each page shows each kind of run in the released store as the released commands printed it."""

import json
import shutil
from pathlib import Path

import pytest

from tests.pages import all_text, open_app, text_of
from tests.playing import cli_json

RELEASE = Path(__file__).parents[1] / "released" / "store-3-every-kind"
READINGS = json.loads((RELEASE / "readings.json").read_text())
NAMES = {"comparator": "Greedy (no AI)", "person": "A person (no AI)"}


def one_of_each(runs):
    def kind(run):
        player = run["provider"] if run["provider"] in NAMES else "model"
        return f"{run['setup']['world']}, {player}, {run['status']}"

    return {kind(run): run for run in reversed(runs)}


KINDS = one_of_each(READINGS["runs"])
RUNS = {kind: run for kind, run in KINDS.items() if run["regret"] is not None}
ENDED = {kind: run for kind, run in RUNS.items() if "person, stopped" not in kind}


@pytest.fixture(autouse=True)
def released(home):
    home.mkdir()
    shutil.copy(RELEASE / "bandit.sqlite", home)


def opened(page, run):
    app = open_app(page, run=str(run["run"]))
    assert "notice error" not in text_of(app)
    return app


def name_of(run):
    return NAMES.get(run["provider"], run["model"])


def last_answer(run):
    return [call for call in READINGS["audit"] if call["run"] == run["run"] and not call["error"]][
        -1
    ]


def test_the_store_has_every_world_and_kind_of_player():
    assert len(ENDED) == 12


@pytest.mark.parametrize("page", ["play", "review"])
@pytest.mark.full_size
def test_play_and_review_show_its_figures_and_its_last_answer(page):
    for kind, run in ENDED.items():
        app = opened(page, run)
        figures, text = {metric.label: metric.value for metric in app.metric}, all_text(app)
        assert figures["Round"] == f"{run['rounds']}/{run['setup']['horizon']}", kind
        assert float(figures["Regret"]) == pytest.approx(run["regret"], abs=0.0501), kind
        assert figures.get("Invalid", "0") == str(run["invalid"]), kind
        assert ("AI-generated" in text or "Invalid answer" in text) == ("model" in kind), kind
        assert ("Stopped after" in text) == ("stopped" in kind), kind
        assert ("Turns" in figures) == kind.startswith("restless, model"), kind
        if page == "review" and "model" in kind:
            assert last_answer(run)["answer"] in text, kind


def test_present_gives_a_person_their_turn_and_no_score():
    app = opened("present", KINDS["drift, person, stopped"])
    assert ("Round 4 of 12" in app.header[0].value, list(app.metric)) == (True, [])


def test_present_names_it_and_steps_to_its_first_round():
    for kind, run in ENDED.items():
        app = opened("present", run)
        text = all_text(
            next(widget for widget in app.button if widget.label == "Step →").click().run()
        )
        assert name_of(run) in text, kind
        assert f"Round 1 of {run['setup']['horizon']}" in text, kind
        assert text.count('<tr class="marked">') == 1, kind


@pytest.mark.full_size
def test_compare_shows_each_groups_difference_from_ucb1():
    for world in ("pareto", "swap", "log", "custom", "one pull"):
        groups = READINGS[f"compare {world}"]["groups"]
        for group in (groups[0], groups[-1]):
            same = [name for name in group if name in READINGS["runs"][0] and name != "cost_usd"]
            app = opened("compare", run_of(group, same))
            app.session_state["paired"] = True  # the fold with the luck left in
            text = text_of(app.run())
            assert f'>UCB1</td><td class="short">{group["versus"]["ucb1"]["mean"]:+.1f}<' in text


def run_of(group, same):
    """An accepted run of the group, by which the address names it."""
    regrets = group["measures"]["regret"]["mean"]
    return next(
        run
        for run in READINGS["runs"]
        if run["decision"] == "accepted"
        and all(run[name] == group[name] for name in same)
        and run["regret"] == pytest.approx(regrets)
    )


@pytest.mark.full_size
def test_diagnose_shows_a_runs_best_fit_and_a_batterys_conclusion():
    for name, printed in READINGS.items():
        command, _, number = name.partition(" ")
        if command == "resume":
            assert printed["conclusion"] in text_of(opened("diagnose", printed))
        elif command == "diagnose":
            text = text_of(opened("diagnose", {"run": number}))
            today = cli_json("diagnose", number)
            assert all(f">{fit['held_out']:z.1f}<" in text for fit in today["ranking"])
            for agent in today["capabilities"]:
                assert f">{agent['investigation']['mean']:.1f}" in text
            assert today["capabilities"] or all(
                measure in text for measure in printed["exploration"]
            )


def test_the_audit_log_lists_the_first_calls_of_every_kind():
    app = open_app("audit")
    assert f"{len(READINGS['audit']):,} calls" in all_text(app)
    shown = app.dataframe[0].value[["run", "number", "outcome"]].to_dict("records")
    assert shown == [{name: call[name] for name in shown[0]} for call in READINGS["audit"][:50]]


@pytest.mark.full_size
def test_study_shows_each_studys_verdicts():
    played = json.loads((RELEASE / "played.json").read_text())
    for step in ("study variants", "study verdicts", "a raised cap"):
        printed = played[step]["printed"]
        app = open_app("study", study=printed["study"])
        assert app.metric[0].value == printed["status"]
        for verdict in ("beats", "loses to", "open", "too few seeds"):
            expected = sum(
                comparison["verdict"] == verdict for comparison in printed["comparisons"]
            )
            assert text_of(app).count(f">{verdict}<") == expected
