"""Pages and texts that once misled, each with what it must say."""

import re

import numpy as np
import pytest
from streamlit.dataframe_util import convert_arrow_bytes_to_pandas_df

from bandit_core.analysis.behaviour.likeness import likeness
from bandit_core.analysis.capabilities.lacks import capabilities_of
from bandit_core.analysis.intervals import Interval
from bandit_core.analysis.twins.choices import Played
from bandit_core.bundle.mismatch import Mismatch, expect
from bandit_core.models.messages import Call, ToolUse
from bandit_core.play.caps import default_cap
from bandit_core.play.session import Session
from bandit_core.players import make_player
from bandit_core.policies.simulate import simulate
from bandit_core.report.card.capability_card import diagnosis_card
from bandit_core.report.paper.transcript import transcript
from bandit_core.report.text.numbers import mean_text
from bandit_core.shipped import EXAMPLE_TESTS, SAMPLE_HEADLINES
from bandit_core.studies.five_seeds import five_seeds
from bandit_core.studies.plan import extended
from bandit_core.studies.preview import preview
from bandit_core.ui.shared.examples import load_example
from bandit_core.worlds.catalogue import make_setup
from bandit_core.worlds.log_files.log_setup import setup_from
from bandit_core.worlds.named_setups import QUICK_GAME
from tests.agent.agents import record_run
from tests.loopback import choose
from tests.pages import all_text, button, open_app, text_of
from tests.playing import (
    SHORT,
    cli,
    comparator,
    plan_for,
    played,
    player_flags,
    player_table,
    run_plan,
    scripted,
    wait_until,
)

QUICK = make_setup(QUICK_GAME.fields)
MACHINES = make_setup({"world": "restless", "task": "custom", "horizon": 200})
PRICES = {"input_price": 10.0, "output_price": 10.0}


def agent_runs(store, name, seeds, **lacking):
    agent = make_player("outside", name)
    return [
        record_run(store, MACHINES, agent, seed, compact_every=200, **lacking) for seed in seeds
    ]


def test_an_agent_that_never_looks_again_is_named_for_it_and_no_figure_flatters_it(store):
    card = diagnosis_card(store, agent_runs(store, "stuck", range(5), lacks="investigation")[0])
    assert "never looks again" in card.sentences[0]
    assert (card.rows[0]["Noticing change"], card.details[0]["Rounds late"]) == ("n/a", "n/a")
    good = diagnosis_card(store, agent_runs(store, "good", range(5))[0])
    assert re.search("too few seeds to tell|shows no lack", good.sentences[0])
    assert good.details[0]["Rounds late"] != "n/a"


def test_following_fewer_changes_than_chance_is_a_lack(store):
    runs = agent_runs(store, "fixed", range(5), lacks="belief", look_every=10**6)
    assert "following" in capabilities_of(store, runs).record()["lacks"]


def test_a_greedy_player_is_named_first_and_ties_only_with_what_explains_every_move():
    for seed, arms in enumerate(simulate("greedy", QUICK, range(16)).choices.tolist()):
        found = likeness(QUICK, Played(seed, tuple(arms)), False)
        assert found.behaves_like == "greedy"
        assert max(fit.lapse for fit in found.tied_fits) < 0.01


def accept(store, player, seeds):
    runs = [played(store, comparator(player), QUICK, seed) for seed in seeds]
    store.review_all(runs, "accepted", "")
    return runs[0]


def settled(page, until, **address):
    app = open_app(page, **address)
    wait_until(lambda: until in all_text(app.run()))
    return app


def test_one_lucky_seed_takes_no_sentence_and_comparators_keep_their_figures(store):
    first = accept(store, "thompson-2023", range(5))
    other = accept(store, "uniform", range(3, 8))
    accept(store, "engine", [0])
    leads = re.findall(r'class="lead">(.*?)<', text_of(settled("compare", "On 5 seeds")))
    assert "of the 2 players with 5 seeds or more" in leads[0]
    assert "Engine" not in " ".join(leads)

    def greedy_on_the_chart(run):
        chart = settled("compare", "On 5 seeds", run=str(run.id)).get("vega_lite_chart")[0]
        data = chart.proto.datasets[0].data.data if chart.proto.datasets else chart.proto.data.data
        return convert_arrow_bytes_to_pandas_df(data).set_index("name").loc["Greedy", "regret"]

    assert greedy_on_the_chart(first) == greedy_on_the_chart(other)


def test_a_study_that_stopped_early_says_so_and_its_extension_quotes_only_what_it_plays(
    store, server
):
    server.script = lambda seen: choose(0)
    setups = [{"rates": [0.05, 0.95], "delay": "instant", "horizon": 20}]
    fields = {"analysis": "paired", "shuffle_labels": False, "setups": setups}
    plan = plan_for(
        server, seeds=8, looks=[6, 8], players=[player_table(server, **PRICES)], **fields
    )
    progress = run_plan(store, plan)
    assert progress.figures()["Status"] == "settled early"
    said = all_text(open_app("study"))
    assert "at 6 of 8 seeds. That saved 2 runs: about 40 calls, for $" in said
    longer = extended(plan, {"seeds": 9, "looks": [6, 8, 9]})
    assert preview(store, longer).choice.reuse.calls == 0
    reusing = longer.choosing(reuse=True, fresh=False)
    assert (preview(store, reusing).calls, preview(store, reusing).cost_usd) == (0, 0)
    assert (run_plan(store, reusing).status, len(server.seen)) == ("complete", 120)


def test_a_cap_that_buys_no_seed_offers_no_start(store, server):
    app = open_app("study", study="new")
    app.session_state["planned players"] = {"paid": player_table(server, **PRICES)}
    app.session_state["planned setups"] = {"short": {"horizon": 10}}
    app.run().text_input(key="budget").set_value("0.01").run()
    wait_until(lambda: "does not buy one whole seed" in text_of(app.run()))
    assert button(app, "Freeze and start").disabled


def test_a_transcript_keeps_a_turns_order(store):
    run_id = store.add_run(MACHINES, make_player("outside", "agent"), 0, "")
    code = ToolUse("1", "python", '{"code": "print(42)"}', "code_ran", "42")
    pull = ToolUse("2", "pull", "{}", "pulled", '{"machine_id": 3, "sample": 0.5}')
    Session(store, store.run(run_id)).commit(Call(1, "", "valid", 0, tool_uses=(code, pull)))
    page = transcript(store, store.run(run_id))
    assert page.index("print(42)") < page.index("pull(3)")


def test_an_address_holds_ids(store, server):
    for seed in (0, 1):
        played(store, scripted(server), seed=seed)
    audit = open_app("audit")
    audit.multiselect(key="runs").set_value(["2"]).run()
    assert audit.query_params["runs"] in ("2", ["2"])
    store.nicknames.give(store.run(2).player, "Renamed")
    assert "10 calls." in all_text(open_app("audit", runs="2"))
    assert "No call matches" in all_text(open_app("audit", runs="Run 2: an old label"))
    setup = open_app()
    button(setup, "Only clicks come back").click().run()
    assert {"geometric", "clicks"} <= set(np.hstack([*setup.query_params.values()]))
    assert "gives world as moon, which is not offered" in text_of(open_app(world="moon"))


def test_my_own_headlines_begin_with_their_own_horizon():
    app = open_app()
    for label in ("A quick game", "My own headlines", "Use made-up headlines"):
        button(app, label).click().run()
    assert app.number_input(key="horizon").value == 200


def test_a_log_that_was_played_before_can_take_the_readers_that_it_advises(store):
    played(store, comparator("greedy"), setup_from({"log": SAMPLE_HEADLINES, "horizon": 10}))
    app = open_app(world="log", played="1")
    next(offer for offer in app.button if "readers a pull" in offer.label).click().run()
    button(app, "Play one round").click().run()
    assert store.runs()[-1].setup.readers_per_pull > 1


def test_an_archives_owner_is_taken_to_a_new_study():
    app = open_app(world="log")
    button(app, "Use made-up past tests").click().run()
    assert [link.proto.query_string for link in app.get("page_link")] == ["study=new"]


def test_a_study_and_its_report_use_a_readers_names(store, server, tmp_path):
    players = [player_table(server, **PRICES)]
    run_plan(store, plan_for(server, seeds=1, players=players, setups=[QUICK.record()]))
    said = all_text(settled("study", "Every planned run"))
    assert ("A quick game: 3 arms" in said, "rates #" in said) == (True, False)
    cli("report", "--out", tmp_path)
    body, _, end = (tmp_path / "report.html").read_text("utf-8").partition("The models in full")
    assert (body.count("127.0.0.1"), end.count("127.0.0.1")) == (0, 1)
    assert {file.parent.name for file in tmp_path.glob("*/*.csv")} == {"tables"}


def test_a_refused_plan_names_the_field_that_differs():
    logged, found = ({"name": "a", "setups": [{"arms": 3, "horizon": n}]} for n in (10, 20))
    with pytest.raises(Mismatch, match=r"^[^{]*horizon[^{]* is 10 in the bundle[^{]*$"):
        expect("plan.toml", "plan", logged, found)


@pytest.mark.parametrize(("style", "zero"), [(".1f", "0.0"), ("+.1f", "+0.0"), (".0%", "0%")])
def test_no_zero_has_a_minus_sign(style, zero):
    assert mean_text(-1e-4, Interval(-1e-3, -0.0), style) == f"{zero} [{zero}, {zero}]"


def test_a_stopped_test_gives_its_cause(store, server):
    cli("score", *player_flags(server), "--max-calls=1")
    [study] = store.studies.ids()
    store.studies.set_message(study, "")  # as when its program is killed
    assert "The program that was playing it has ended" in text_of(open_app("score", study=study))


def test_the_welcome_tells_of_the_score_and_can_be_opened_again(store):
    assert "It gets a score" in all_text(open_app())
    played(store, comparator("greedy"))
    assert any("New here?" in fold.label for fold in open_app().expander)
    about = open_app("about")
    assert any("What the score is" in text.value for text in about.markdown)
    assert (button(about, "Recompute them").disabled, about.get("progress")) == (False, [])


def test_five_seeds_repeat_none_and_keep_to_the_cap_that_setup_shows(store, server):
    player = scripted(server, input_price=2_000.0, output_price=0.0)
    assert played(store, player, SHORT, seed=2).rounds
    plan = five_seeds(store, SHORT, player, 0, None)
    assert plan.seeds == range(3, 8)
    assert plan.caps[0] == default_cap(store, {(player, SHORT): 1}) > 5
    assert five_seeds(store, SHORT, player, 10, 0.5).caps[0] == 0.5


def test_five_seeds_need_no_price(store, server):
    free = make_player("local", "scripted", server.url())
    unpriced = make_player("openai", "no-such-model", server.url())
    for player in free, unpriced:
        assert five_seeds(store, SHORT, player, None, None).seeds == range(5)


def test_ones_own_waiting_runs_are_named_on_compare_and_lead_review(store):
    load_example(store, EXAMPLE_TESTS)
    store.review(played(store, comparator("ucb1"), SHORT, 0).id, "accepted")
    waiting = played(store, comparator("ucb1"), SHORT, 1)
    assert "1 run on Review" in open_app("compare").get("page_link")[0].proto.label
    assert open_app("review").dataframe[0].value["Run"][0] == waiting.id
