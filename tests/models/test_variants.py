"""The literature's prompts."""

import json

import numpy as np
import pytest

from bandit_core.bundle.verify import verify
from bandit_core.errors import InputError
from bandit_core.players import make_player
from bandit_core.prompts.battery import make_battery
from bandit_core.prompts.distribution import judge_distribution
from bandit_core.worlds.catalogue import make_setup
from tests.bundles import edited, exported, rehashed
from tests.loopback import Say, choose
from tests.playing import cli_json, played, scripted

pytestmark = pytest.mark.usefixtures("undrawn_charts")

LATE = make_setup({"rates": [1, 0], "horizon": 10, "delay": "fixed", "mean_delay": 2})


def fifth_message(server, setup=LATE, **variant):
    game = setup.start(0)
    for arm in (0, 1, 0, 0):
        game.move(arm)
    return scripted(server, **variant).on(setup).prompt(setup).message(game.observe()).splitlines()


def test_the_raw_history_shows_only_what_has_arrived(server):
    assert fifth_message(server, history="raw", show_ages=True) == [
        "Round 5 of 10 (6 left, counting this one).",
        "1: arm 0, click",
        "2: arm 1, no click",
        "3: arm 0, pending",
        "4: arm 0, pending",
        "Ages of pending pulls: arm 0: 1-2",
    ]


def test_where_only_clicks_are_reported_it_is_told_the_delay_and_the_ages(server):
    assert fifth_message(server, LATE.changed(feedback="clicks"), system_prompt="Mine.")[1:] == [
        "arm | pulls | clicks | click rate | silent | ages of silent",
        "0 | 3 | 1 | 0.33 | 2 | 1-2",
        "1 | 1 | 0 | 0.00 | 1 | 3",
        "Last five choices: 0, 1, 0, 0",
        "A click shows when its pull is 3 rounds old. A miss is never reported.",
    ]


def test_a_template_fills_its_placeholders_and_leaves_json_alone(server):
    template = 'Turn {round} of { horizon }: {last_choices}. Say {"arm": 1}'
    assert fifth_message(server, round_template=template) == [
        'Turn 5 of 10: 0, 1, 0, 0. Say {"arm": 1}'
    ]


@pytest.mark.parametrize(
    ("variant", "reason"),
    [
        *(
            ({"round_template": template}, "no placeholder")
            for template in ("{rates}", "{table.__class__}", "{}", "Go")
        ),
        ({"history": "raw", "hide_pending": True}, "show what is pending"),
        ({"history": "raw", "round_template": "{table}"}, "write {history}"),
        ({"temperature": 3}, "temperature"),
    ],
)
def test_a_variant_that_cannot_work_is_refused_before_any_call(server, variant, reason):
    with pytest.raises(InputError, match=reason):
        scripted(server, **variant)


def test_a_variant_that_does_not_fit_is_refused(server):
    with pytest.raises(InputError, match="a probe is a table with no past"):
        scripted(server, history="raw").on(make_battery({}))
    with pytest.raises(InputError, match="takes none"):
        make_player(
            "anthropic", "claude-sonnet-5-5", server.url("anthropic"), temperature=0
        ).check_new(LATE)


@pytest.mark.parametrize("provider", ["local", "openai"])
def test_a_temperature_is_sent_only_where_it_is_set(store, server, provider):
    for temperature in (None, 0):
        played(store, scripted(server, provider, temperature=temperature))
    assert [seen.body.get("temperature", "none") for seen in server.seen[::10]] == ["none", 0]
    assert store.run(1).player != store.run(2).player


def test_anthropic_is_sent_no_temperature_and_one_that_is_set_is_refused(store, server):
    played(store, scripted(server, "anthropic"))
    with pytest.raises(InputError, match="Anthropic's API takes none"):
        played(store, scripted(server, "anthropic", temperature=0))
    assert ["temperature" in seen.body for seen in server.seen] == [False] * 10


def test_thinking_first_has_no_word_limit(store, server):
    server.script = lambda seen: Say(json.dumps({"reason": "Let me see. " * 200, "arm": 1}))
    assert played(store, scripted(server, think_first=True)).invalid == 0
    schema = server.seen[0].body["response_format"]["json_schema"]["schema"]
    assert next(iter(schema["properties"].items())) == ("reason", {"type": "string"})
    assert "12 words" not in json.dumps(server.seen[0].body)
    assert not any(call["long_reason"] for call in cli_json("audit"))


@pytest.mark.full_size
def test_a_distribution_is_sampled_by_the_seed_stored_and_verified(store, server, provider):
    server.script = lambda seen: Say('{"probabilities": [1, 3], "reason": "Mostly 1."}')
    player, setup = scripted(server, provider, answer="distribution"), LATE.changed(horizon=40)
    runs = [played(store, player, setup, seed) for seed in (0, 0, 1)]
    first, again, other = ([move.arm for move in store.moves(run.id)] for run in runs)
    assert first == again != other
    assert {call.probabilities for call in store.calls_of(1)} == {"[0.25, 0.75]"}
    assert ("minItems" in json.dumps(server.seen[0].body)) == (provider != "anthropic")
    with pytest.raises(InputError, match="the probabilities is"):
        verify(rehashed(edited(exported(store), "calls.jsonl", "0.25, 0.75", "0.5, 0.5")))


def test_arms_are_drawn_in_their_proportions():
    answer = '{"reason": "", "probabilities": [0, 2, 0, 6, 0]}'
    arms = [judge_distribution(answer, "finished", 5, u).arm for u in np.arange(0.005, 1, 0.01)]
    assert np.bincount(arms, minlength=5).tolist() == [0, 25, 0, 75, 0]


@pytest.mark.parametrize(
    "given", ["[0, 0]", "[-1, 2]", "[1]", "[1e308, 1e308]", "[NaN, 1]", '["a", 1]']
)
def test_a_distribution_that_cannot_be_normalised_is_invalid(given):
    assert (
        judge_distribution(f'{{"probabilities": {given}, "reason": ""}}', "finished", 2, 0.5).arm
        is None
    )


def test_the_estimate_allows_for_a_prompt_that_grows(store, server):
    server.script = lambda seen: choose(seen.round % 10)
    setup = make_setup({"horizon": 120})
    player = scripted(server, history="raw", input_price=1e3, output_price=0)
    played(store, player, setup)
    characters = sum(len(seen.prompt) for seen in server.seen)
    tokens = 1e3 * player.estimate(setup).likely_usd
    assert characters / 2 < tokens < characters  # the rest of a request is the same each round
