import pytest

from bandit_core.home import default_home
from bandit_core.play.start import create_run, play
from bandit_core.players import PERSON
from bandit_core.shipped import EXAMPLE_RUNS
from bandit_core.studies.plan import Plan
from bandit_core.ui.shared.kept_forms import last_player
from bandit_core.ui.shared.shell import _store_at
from bandit_core.worlds.catalogue import make_setup
from bandit_core.worlds.playable import Move
from tests.loopback import Raw, round_robin
from tests.pages import all_text, button, key_field, open_app, text_of
from tests.playing import (
    KEY,
    SHORT,
    cli,
    comparator,
    plan_for,
    played,
    player_table,
    run_plan,
    scripted,
    wait_until,
)


@pytest.mark.parametrize("page", ["play", "review", "compare", "diagnose", "audit"])
@pytest.mark.full_size
def test_an_empty_page_leads_to_setup(page):
    assert open_app(page).button[0].label.startswith("Set up a run")


def test_drift_shows_the_recent_columns_and_how_the_change_was_followed(store, server):
    played(store, scripted(server), make_setup({"world": "drift", "horizon": 20}))
    assert "recent clicks" in text_of(open_app("play"))
    assert "Followed after" in text_of(open_app("review"))


@pytest.mark.full_size
def test_the_example_study_and_its_probes_are_charted(store):
    assert cli("import", EXAMPLE_RUNS).exit_code == 0
    [battery] = store.batteries()
    assert len(open_app("study").get("vega_lite_chart")) == 4
    assert len(open_app("diagnose", run=str(battery.id)).get("vega_lite_chart")) == 1


@pytest.mark.parametrize(
    ("address", "fields"),
    [
        (
            {"world": "Drifting clicks", "drift": "Slowly (smooth)", "delay": "Lost (loss)"},
            {"world": "drift", "drift": "smooth", "delay": "loss"},
        ),
        (
            {"delay": "Instant", "slow_arms": "Random", "rates": "0.1,0.2", "horizon": "10"},
            {"delay": "instant", "slow_arms": "random", "rates": "0.1,0.2", "horizon": 10},
        ),
        (
            {"world": "Restless machines", "task": "test: 5 machines, 800 pulls"},
            {"world": "restless", "task": "test"},
        ),
    ],
)
@pytest.mark.full_size
def test_a_released_bookmark_opens_its_setup(store, address, fields):
    button(open_app(**address), "Play one round").click().run()
    store.send(1, "stop")
    wait_until(lambda: not store.run(1).active)
    assert store.run(1).setup == make_setup(fields)


def test_each_visit_to_setup_starts_a_run_though_another_began_elsewhere(store):
    app = open_app(horizon="10")
    for _ in range(2):
        played(store, comparator("ucb1"))
        button(app, "Play one round").click().run()
        app.switch_page("pages/setup.py").run()
    for run in store.active_runs():
        store.send(run.id, "stop")
    wait_until(lambda: not store.active_runs())
    assert [run.player.model for run in store.runs()] == ["ucb1", "thompson"] * 2


@pytest.mark.full_size
def test_a_regret_on_a_rounding_edge_reads_the_same_everywhere(store):
    run_id = create_run(store, SHORT, comparator("ucb1"), 0)
    store.record(run_id, None, [Move(n + 1, 0, 0, 0 if n else 4.3500000000001) for n in range(10)])
    store.review(run_id, "accepted")
    assert [metric.value for metric in open_app("play").metric if metric.label == "Regret"] == [
        "4.3"
    ]
    assert ">4.3<" in text_of(open_app("compare"))
    assert "Regret: 4.3" in cli("resume", run_id).output


def test_the_first_player_is_haiku_with_a_key_and_a_comparator_without(monkeypatch):
    assert [box.value for box in open_app().selectbox] == ["thompson"]
    monkeypatch.setenv("ANTHROPIC_API_KEY", KEY)
    last_player.clear()  # as at a restart
    app = open_app()
    assert app.selectbox[0].value == "claude-haiku-4-5"
    assert "About $0.1" in text_of(app)


@pytest.mark.full_size
def test_a_key_is_remembered_only_when_asked_and_forgotten_in_every_tab(system_keyring):
    one, other = open_app(), open_app()
    for app in (one, other):
        key_field(app).set_value(KEY).run()
    assert system_keyring == {}
    button(one, "Remember on this device").click().run()
    assert system_keyring == {("llm-bandit", "anthropic"): KEY}
    button(one, "Forget key").click().run()
    assert system_keyring == {}
    assert [key_field(app).value for app in (one, other)] == ["", ""]


def test_a_device_with_no_keyring_says_so():
    app = open_app()
    assert "key" not in " ".join(field.label for field in app.text_input)  # until one is needed
    assert "no system keyring" in all_text(key_field(app).set_value(KEY).run())


def test_a_partial_run_cannot_be_accepted(store, server):
    server.script = lambda seen: Raw(401) if seen.round == 4 else round_robin(seen)
    run = played(store, scripted(server))
    app = open_app("review")
    assert button(app, "Accept").disabled
    button(app, "Reject").click().run()
    assert store.run(run.id).decision == "rejected"


def test_review_can_hide_scores_and_accept_a_study_at_once(store, server):
    runs = run_plan(store, plan_for(server, seeds=2)).runs
    app = open_app("review")
    app.toggle[0].set_value(True).run()
    assert [metric.value for metric in app.metric if metric.label == "Regret"] == ["hidden"]
    assert [chart.key for chart in app.get("vega_lite_chart")] == ["timeline of 1"]  # no regret
    assert {"Regret", "By round"}.isdisjoint(app.dataframe[0].value)
    button(app, "Accept this study's 2 runs, and compare").click().run()
    assert [store.run(run.id).decision for run in runs] == ["accepted"] * 2
    assert "hidden" not in [metric.value for metric in app.metric]


@pytest.mark.parametrize("page", ["study", "audit"])
@pytest.mark.full_size
def test_no_download_starts_a_rerun_that_could_lose_its_file(store, server, page):
    run_plan(store, plan_for(server, seeds=2))
    assert [download.proto.ignore_rerun for download in open_app(page).get("download_button")] == [
        True
    ] * 2


def test_every_run_can_be_exported_while_one_is_being_played(store):
    played(store, comparator("ucb1"))
    app = open_app("study")
    with store.claim(create_run(store, SHORT, comparator("ucb1"), 1), "play"):
        button(app, "Export every run").click().run()
    assert [download.proto.label for download in app.get("download_button")] == [
        "Save llm-bandit-runs.zip"
    ]


@pytest.mark.parametrize("price", [0, 1])
@pytest.mark.full_size
def test_only_a_study_that_costs_something_has_a_cost_chart(store, server, price):
    players = [player_table(server, input_price=price, output_price=price)]
    run_plan(store, plan_for(server, players=players, seeds=1))
    assert ("its own seeds, so" in text_of(open_app("study"))) == price


def test_a_tab_cannot_overrule_a_decision_that_it_has_not_seen(store):
    run = played(store, comparator("ucb1"))
    one, other = open_app("review"), open_app("review")
    button(one, "Accept").click().run()
    button(other, "Reject").click().run()
    assert "decided elsewhere" in text_of(other)
    assert [review.decision for review in store.reviews(run.id)] == ["accepted"]
    button(other, "Reject").click().run()
    assert [review.decision for review in store.reviews(run.id)] == ["accepted", "rejected"]


@pytest.mark.parametrize(
    ("page", "run", "label"),
    [
        ("setup", 1, "Start"),
        ("review", 1, "Accept"),
        ("present", 2, "Arm 0"),
        ("play", 3, "Stop"),
        ("present", 3, "Step →"),
        ("play", 4, "Resume"),
    ],
)
@pytest.mark.full_size
def test_a_store_that_turns_read_only_still_shows_and_a_click_is_a_message(store, page, run, label):
    played(store, comparator("ucb1"))
    create_run(store, SHORT, PERSON, 0)
    paused = play(store, create_run(store, SHORT, comparator("ucb1"), 1), command="pause")
    open_app()
    _store_at(default_home()).db.execute("PRAGMA query_only = true")
    store.claim(create_run(store, SHORT, comparator("ucb1"), 2), "play").release()  # as if killed
    app = open_app(page, run=str(run))
    assert "notice error" not in text_of(app)
    button(app, label).click().run()
    store.send(paused.run_id, "stop")
    paused.join()
    assert not app.exception
    assert "that you may write there" in text_of(app)


def test_the_largest_setup_is_offered_at_once_and_a_larger_one_refused():
    app = open_app(horizon="5000", rates=",".join(["0.5"] * 100))
    assert {"Start", "Play the comparators"} <= {button.label for button in app.button}
    assert "Horizon (rounds): give 5,000 or less" in text_of(
        app.number_input("horizon").set_value(5001).run()
    )


def test_a_damaged_store_is_a_message(home):
    home.mkdir()
    (home / "bandit.sqlite").write_text("not a database " * 20)
    assert "left untouched" in text_of(open_app())


def test_a_file_is_made_once_stays_on_offer_and_goes_with_its_page(monkeypatch):
    def is_offered():
        return any(
            download.proto.label == "Save plan.toml" for download in app.get("download_button")
        )

    app, made = open_app("study"), []
    for label in "Add this set-up", "Add this player":
        button(app, label).click().run()
    monkeypatch.setattr(Plan, "toml", lambda plan: made.append(plan) or "")
    assert not is_offered()
    button(app, "Download the plan").click().run()
    app.run()  # as when background work ends
    assert (is_offered(), len(made)) == (True, 1)
    app.switch_page("pages/review.py").run().switch_page("pages/study.py").run()
    assert button(app, "Download the plan")
    assert not is_offered()


def test_a_scenario_can_be_chosen_again():
    app = open_app()
    for name, world in [("My own headlines", "log"), ("Late clicks", "clicks")] * 2:
        button(app, name).click().run()
        assert app.segmented_control(key="world").value == world


def test_a_form_that_a_busy_browser_sends_twice_keeps_its_edit():
    app = open_app()
    app.segmented_control(key="world").set_value("drift")
    sent = app._tree.get_widget_states()
    for _ in range(2):
        assert app._run(sent).segmented_control(key="world").value == "drift"
