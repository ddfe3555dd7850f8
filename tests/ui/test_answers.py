"""Each page's answer, and the names in it."""

import json

import pytest

from bandit_core.analysis.player_names import short_names
from bandit_core.errors import InputError
from bandit_core.play.person_turn import choose as click
from bandit_core.play.start import create_run, play
from bandit_core.players import PERSON
from bandit_core.report.text.race import race_result
from bandit_core.studies.plan import make_plan
from bandit_core.ui.shared.plain_text import in_the_pages_words
from bandit_core.worlds.catalogue import make_setup
from bandit_core.worlds.named_setups import SCENARIOS
from tests.loopback import Raw, choose, round_robin
from tests.pages import all_text, button, open_app
from tests.playing import SHORT, comparator, plan_for, played, run_plan, scripted, wait_until


def colours(app):
    """Of each name in the page's charts."""
    found = {}
    for chart in app.get("vega_lite_chart"):
        for layer in json.loads(chart.proto.spec).get("layer", []):
            scale = layer.get("encoding", {}).get("color", {}).get("scale", {})
            found |= dict(zip(scale.get("domain", []), scale.get("range", []), strict=False))
    return found


def test_a_detail_is_added_only_to_tell_two_players_apart(store, server):
    plain, varied = scripted(server), scripted(server, reason_first=True, temperature=1)
    played(store, varied)
    assert list(short_names(store).values()) == ["scripted-1", "scripted"]  # answered, and asked
    played(store, plain)
    assert [short_names(store)[player] for player in (varied, plain)] == [
        "scripted, reason first",
        "scripted",
    ]


@pytest.mark.full_size
def test_a_player_has_its_own_name_and_one_colour_on_every_page(store, server):
    played(store, comparator("ucb1"))
    run = run_plan(store, plan_for(server, seeds=1)).runs[0]
    store.review(run.id, "accepted")
    app = open_app("compare")
    app.text_input[0].set_value("Mine")
    button(app, "Save the name").click().run()
    pages = ("play", "review", "present", "compare", "study")
    name = "Mine, answered by scripted-1"
    [colour] = {colours(open_app(page, run=str(run.id)))[name] for page in pages}
    assert colour != colours(open_app("play", run="1"))["UCB1 (no AI)"]


def test_a_name_does_not_pass_a_comparator_off_as_a_model(store):
    run = played(store, comparator("ucb1"))
    store.nicknames.give(run.player, "GPT")
    assert short_names(store)[run.player] == "GPT (no AI)"


@pytest.mark.parametrize(("arm", "verdict"), [(0, "beats"), (1, "loses to")])
@pytest.mark.full_size
def test_the_verdict_is_one_sentence_with_its_size(store, server, arm, verdict):
    server.script = lambda seen: choose(arm)
    setup = make_setup({"rates": [1, 0], "delay": "instant", "horizon": 10})
    player = scripted(server, shuffle_labels=False)
    for seed in range(8):
        store.review(played(store, player, setup, seed).id, "accepted")
    sentence = all_text(open_app("compare")).partition("On 8 seeds, scripted-1 ")[2]
    assert sentence.startswith(f"{verdict} Thompson sampling: it gives up ")
    assert ("fewer", "more")[arm] + " clicks an episode (95% interval" in sentence[:100]


def test_a_race_names_the_winner_or_a_tie():
    winner, detail = race_result({"A": 3, "B": 1.24}, 9, {})
    assert (winner, detail[:20]) == ("B wins over 9 rounds.", "Regret: B 1.2; A 3.0")
    assert race_result({"A": 1.21, "B": 1.24}, 9, {})[0].startswith("A and B tie")
    assert (
        "fallback played 4 of them for B" in race_result({"A": 3, "B": 1}, 9, {"A": 0, "B": 4})[1]
    )


@pytest.mark.parametrize("name", list(SCENARIOS)[:-1])
@pytest.mark.full_size
def test_a_scenario_undoes_any_earlier_setting(store, name):
    app = open_app(horizon="77", delay="Instant")
    app.button(key=f"scenario {name}").click().run()
    assert app.button(key=f"scenario {name}").label == f"**{name}**"
    button(app, "Play one round").click().run()
    store.send(1, "stop")
    wait_until(lambda: not store.run(1).active)
    assert store.run(1).setup == make_setup(SCENARIOS[name].fields)


def test_a_rejection_stays_in_view(store, server):
    server.script = lambda seen: Raw(401) if seen.round == 4 else round_robin(seen)
    run = played(store, scripted(server))
    store.review(run.id, "rejected", "The wrong key.")
    app = button(open_app("review"), "Reject").click().run()
    assert "Rejected: The wrong key." in all_text(app)
    assert store.run(run.id).decision_reason == "The wrong key."
    server.script = round_robin
    play(store, run.id).join()
    assert "at round 3, before it was resumed: The wrong key." in all_text(open_app("review"))


def test_an_accepted_seed_is_not_started_again_without_a_warning(store):
    store.review(played(store, comparator("thompson"), SHORT, 3).id, "accepted")
    said = [all_text(open_app(horizon="10", seed=seed)) for seed in "34"]
    assert ["will replace that one" in text for text in said] == [True, False]


@pytest.mark.full_size
def test_a_person_is_shown_no_truth_and_no_tool_on_a_published_task(store):
    app = open_app(world="Restless machines")
    app.selectbox(key="task").set_value("published-train").run()
    assert "An example of this task" in all_text(app)
    app.segmented_control(key="provider").set_value("person").run()
    assert "An example of this task" not in all_text(app)
    button(app, "Start").click().run()
    assert "python" not in all_text(open_app("play")).lower()


def test_a_mistake_in_a_plan_names_the_setup_and_the_label():
    plan = {"name": "x", "seeds": 5, "primary": "thompson", "setups": [{}, {"horizon": 1}]}
    with pytest.raises(InputError) as caught:
        make_plan(plan | {"players": [{"provider": "comparator", "model": "greedy"}]})
    assert in_the_pages_words(str(caught.value)) == "Set-up 2: Horizon (rounds): give 10 or more."


def test_a_live_run_on_present_ends_on_its_result(store):
    worker = play(store, create_run(store, SHORT, comparator("ucb1"), 0), command="step")
    app = open_app("present")
    store.send(1, "play")
    worker.join()
    assert "over 10 rounds" in all_text(app.run())


def test_a_person_who_quits_bad_starts_is_not_flattered(store):
    for seed, rounds in enumerate([10, 3]):
        run_id = create_run(store, SHORT, PERSON, seed)
        for round_ in range(1, rounds + 1):
            click(store, run_id, round_, 1)
    button(open_app("present"), "End the game here").click().run()
    store.review(1, "accepted")
    assert "It abandoned 1 of these 2 runs" in all_text(open_app("compare"))


def test_a_run_that_would_replace_another_is_not_accepted_with_the_rest(store):
    runs = [played(store, comparator("ucb1"), SHORT, seed) for seed in (0, 0, 1, 2)]
    store.review(runs[0].id, "accepted")
    app = open_app("review")
    assert list(app.dataframe[0].value["Warnings"]) == ["replaces run 1", "", ""]
    button(app, "Accept all 2 with no warning").click().run()
    assert store.run(2).decision is None
