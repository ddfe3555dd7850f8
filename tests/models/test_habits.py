"""Behind any server's habits, a perfect player is perfect and a bad one is bad."""

import json
import random
from itertools import combinations

import pytest

from bandit_core.analysis.verdicts.compare import compare
from bandit_core.bundle.mismatch import Mismatch
from bandit_core.bundle.verify import verify
from bandit_core.report.text.group_text import warnings
from bandit_core.worlds.catalogue import make_setup
from tests.bundles import edited, exported, files_of, rehashed
from tests.habits import (
    DECOY,
    FATAL,
    HABITS,
    HARMLESS,
    PASSING,
    ends_with,
    named,
    refuse,
    refuses,
    refuses_its_own_fields,
    with_habits,
)
from tests.loopback import Raw, Say, anthropic_reply, choose, openai_reply, pull
from tests.pages import all_text, open_app
from tests.playing import SHORT, cli_json, finish, played, player_flags, scripted

pytestmark = pytest.mark.usefixtures("undrawn_charts")

MACHINES = make_setup(
    {"world": "restless", "task": "custom", "horizon": 14, "context_tokens": 1_200}
)
BEST = MACHINES.episode([0]).means[0].argmax(axis=1).tolist()
GAMES = {"stateless": SHORT, "tools": MACHINES}
PAIRS = list(combinations(HABITS, 2))
SOME_PAIRS = [
    *random.Random(0).sample(PAIRS, 40),
    ("lost to the schema", "an ending never seen"),  # a reply is broken off during a search
    ("the other cap", "no forced tool"),  # two searches
]


def perfect(seen):
    """With tools it dawdles once, so that the server meets a nudge, and it writes notes."""
    if "tools" not in seen.body:
        return choose(5)
    if "Write notes" in str(seen.messages[-1]):
        return Say("My notes.")
    if seen.pulls_left == 12 and "Call the pull tool" not in str(seen.messages[-1]):
        return Say("")
    return pull(BEST[MACHINES.horizon - seen.pulls_left])


def assert_scored_truly(store, server, game, names):
    with_habits(server, perfect, *(named(server, name) for name in names))
    run = played(store, scripted(server, shuffle_labels=False), GAMES[game])
    assert (run.regret, run.invalid) == (0, 0), names
    if causes := [FATAL[name][1] for name in names if name in FATAL and game == "tools"]:
        assert run.status == "stopped", names
        assert any(cause in run.message for cause in causes), (names, run.message)
    else:
        assert run.status == "complete", (names, run.message)
    calls = store.calls_of(run.id)
    assert len(calls) == len(server.seen)
    assert sum(call.outcome == "trial" for call in calls) <= (9 if game == "stateless" else 12), (
        names
    )
    return run


@pytest.mark.parametrize("game", GAMES)
@pytest.mark.parametrize("name", HABITS)
@pytest.mark.full_size
def test_each_habit(store, server, game, name):
    assert_scored_truly(store, server, game, [name])


@pytest.mark.parametrize("game", GAMES)
@pytest.mark.parametrize(
    "pairs", [SOME_PAIRS, pytest.param(PAIRS, marks=pytest.mark.validation)], ids=len
)
@pytest.mark.full_size
def test_pairs_of_habits(store, server, game, pairs):
    for names in pairs:
        store.db.execute("DELETE FROM servers")
        server.seen.clear()
        assert_scored_truly(store, server, game, names)
    if pairs is SOME_PAIRS:
        assert verify(exported(store)).runs == len(pairs)


@pytest.mark.parametrize(
    "text", ["Arm five!", "", f"<think>{choose(5).text}</think>", choose(5).text + choose(4).text]
)
@pytest.mark.full_size
def test_nonsense_is_invalid_behind_every_habit(store, server, text):
    for name in [*HARMLESS, *list(PASSING)[:-1]]:
        store.db.execute("DELETE FROM servers")
        with_habits(server, lambda seen: Say(text), named(server, name))
        run = played(store, scripted(server, shuffle_labels=False))
        assert (run.status, run.invalid, run.calls) == ("complete", 10, 10), name


@pytest.mark.full_size
def test_a_server_that_works_at_once_gets_no_trial_and_one_that_does_not_is_tried_once(
    store, server
):
    with_habits(server, perfect)
    plain = played(store, scripted(server, shuffle_labels=False))
    with_habits(server, perfect, HARMLESS["no schema"])
    found, kept = (
        played(store, scripted(server, shuffle_labels=False), seed=seed) for seed in (1, 2)
    )
    assert [len(store.calls_of(run.id)) for run in (plain, found, kept)] == [10, 15, 10]
    assert server.seen[-1].body["response_format"] == {"type": "json_object"}
    assert server.seen[-1].body["max_tokens"] == 16_000
    assert cli_json("runs")[-1]["adaptations"] == ["It is asked in JSON mode, with no schema."]
    assert "JSON mode" in all_text(open_app("play"))
    store.review_all([found, kept], "accepted")
    assert "the same way" not in " ".join(warnings(compare(store.runs())[0]))
    store.review(plain.id, "accepted")
    assert "In some only: It is asked in JSON mode" in " ".join(warnings(compare(store.runs())[0]))
    files = files_of(exported(store))
    assert "JSON mode" in files["report.html"]
    assert '""answer"": ""json""' in files["runs.csv"]


def test_a_fluke_adapts_nothing(store, server):
    for first_acts in ([Say("")], [Raw(500)] * 4):
        store.db.execute("DELETE FROM servers")
        server.script = lambda seen, acts=first_acts: acts.pop() if acts else choose(5)
        assert [
            adaptation.steps
            for adaptation in played(store, scripted(server, shuffle_labels=False)).dialects
        ] == [{}]


def test_a_server_that_refuses_all_but_the_trials_is_not_tried_for_ever(store, server):
    server.script = lambda seen: refuse("No") if len(server.seen) % 3 == 1 else pull(0)
    run = played(store, scripted(server, shuffle_labels=False), MACHINES)
    assert (run.status, run.rounds, len(server.seen)) == ("stopped", 0, 7)


def test_an_unwelcome_answer_cannot_be_passed_off_as_a_trial(store, server):
    server.script = lambda seen: Say("nonsense")
    played(store, scripted(server, shuffle_labels=False))
    forged = edited(exported(store), "calls.jsonl", '"outcome":"malformed"', '"outcome":"trial"')
    with pytest.raises(Mismatch, match="cause for a trial"):
        verify(rehashed(forged))


def test_a_server_that_refuses_its_own_fields_gets_a_bare_history(store, server):
    with_habits(server, perfect, refuses_its_own_fields)
    run = played(store, scripted(server, shuffle_labels=False), MACHINES)
    assert (run.status, run.regret, run.dialects[-1].steps) == ("complete", 0, {"history": "bare"})


@pytest.mark.parametrize("name", ["think tags", "parts", "reasoning_content"])
@pytest.mark.full_size
def test_reasoning_is_stored_shown_and_exported_and_never_kept_as_notes(store, server, name):
    with_habits(server, perfect, HARMLESS[name])
    played(store, scripted(server, shuffle_labels=False), MACHINES)
    assert any("Your notes:\nMy notes.\n" in call.prompt for call in store.calls_of(1))
    played(store, scripted(server, shuffle_labels=False))
    assert {row["reasoning"] for row in cli_json("audit")} == {DECOY}
    assert DECOY in all_text(open_app("play"))
    assert json.dumps(DECOY) in files_of(exported(store))["calls.jsonl"]


@pytest.mark.full_size
def test_commentary_and_earlier_text_blocks_are_not_the_answer(store, server):
    openai, anthropic = openai_reply(choose(5)), anthropic_reply(choose(5))
    aside = {"type": "message", "content": [{"type": "output_text", "text": DECOY}]}
    openai["output"].insert(1, aside | {"phase": "commentary"})
    anthropic["content"].insert(1, {"type": "text", "text": DECOY})
    for provider, reply in (("openai", openai), ("anthropic", anthropic)):
        server.script = lambda seen, reply=reply: Raw(200, reply)
        run = played(store, scripted(server, provider))
        assert (run.regret, run.invalid) == (0, 0)
        assert DECOY in store.calls_of(run.id)[0].reasoning


def test_a_schema_that_a_hosted_model_refuses_is_left_out(store, server, provider):
    server.script = lambda seen: refuse("No") if "enum" in json.dumps(seen.body) else choose(5)
    run = played(store, scripted(server, provider))
    assert (run.regret, [*run.dialects[0].steps]) == (0, ["answer"])


def test_the_other_word_for_cut_off_is_the_models(store, server):
    with_habits(server, perfect, ends_with("model_length"))
    assert store.fallbacks([played(store, scripted(server, shuffle_labels=False))]) == {
        "cut_off": (10, 1)
    }


@pytest.mark.parametrize(
    "garbled",
    [
        refuse("Failed to call a function.", code="tool_use_failed", failed_generation="<pull"),
        refuse("failed to parse JSON: unexpected end of input", 500),
        refuse("error parsing tool call: raw='{'", 500),
        refuse("The model produced output that does not match the expected peg-native format", 500),
        refuse("Upstream error: tool_use_failed", 200, code=400),
    ],
)
def test_a_garbled_tool_call_is_the_models_whatever_its_status(store, server, garbled):
    server.script = lambda seen: garbled
    run = played(store, scripted(server, shuffle_labels=False), MACHINES)
    assert (run.status, run.invalid, len(server.seen)) == ("complete", 14, 6)


@pytest.mark.parametrize(
    "failure",
    [
        refuse("Failed to parse the request body", 500),
        refuse("Could not parse your token", 401),
        refuse("Failed to parse response", 502),
        refuse("Failed to parse tool_choice"),
        Say('<tool_call>\n{"name": "pull", "arguments": {"machine_id": 1}}\n</tool_call>'),
        Raw(200, {"choices": [{"message": {"content": ""}, "finish_reason": None}]}),
    ],
)
def test_what_the_server_itself_fails_to_parse_or_send_is_not_the_models(store, server, failure):
    server.script = lambda seen: failure
    run = played(store, scripted(server, shuffle_labels=False), MACHINES)
    assert (run.status, run.rounds) == ("stopped", 0)


def test_an_unknown_ending_that_comes_with_answers_gives_no_second_try(store, server):
    server.script = lambda seen: Say(choose(5).text if seen.round % 2 else "banana", "natural_end")
    assert (played(store, scripted(server, shuffle_labels=False)).invalid, len(server.seen)) == (
        5,
        10,
    )


def test_an_answer_cut_off_by_a_lowered_cap_is_not_the_models_and_spoils_no_other_run(
    store, server
):
    def thinks_for_6000_tokens(seen):
        return choose(5) if seen.body["max_tokens"] > 6_000 else Say("<think>So", "cut_off")

    with_habits(
        server, thinks_for_6000_tokens, refuses(lambda body: body["max_tokens"] > 12_000, "No")
    )
    lowered, own = (played(store, scripted(server, max_tokens=cap)) for cap in (16_000, 10_000))
    assert (lowered.rounds, "cut off at 4,096 tokens" in lowered.message) == (0, True)
    assert (own.status, own.invalid) == ("complete", 0)


def test_a_server_that_starts_to_lose_answers_is_tried_again(store, server):
    for habits in ([], [HARMLESS["lost altogether"]]):
        with_habits(server, perfect, *habits)
        assert played(store, scripted(server, shuffle_labels=False)).invalid == 0


def test_a_thinking_models_history_is_caught_being_dropped(store, server):
    def thinks(body, reply):
        reply["choices"][0]["message"]["reasoning"] = "Hm."
        reply["usage"].update(completion_tokens=340, total_tokens=None)

    with_habits(server, perfect, thinks, FATAL["silent truncation"][0])
    run = played(
        store, scripted(server, shuffle_labels=False), MACHINES.changed(context_tokens=8_000)
    )
    assert "silently dropping" in run.message


def test_an_infinity_in_the_arguments_is_a_bad_pull(store, server):
    reply = json.dumps(anthropic_reply(pull(77))).replace("77}", "1e999}")
    server.script = lambda seen: Raw(200, reply) if len(server.seen) == 1 else perfect(seen)
    assert played(store, scripted(server, "anthropic"), MACHINES).status == "complete"


@pytest.mark.parametrize("depth", [300, 1_200, 200_000])
@pytest.mark.full_size
def test_arguments_of_any_depth_are_a_bad_pull(store, server, provider, depth):
    deep = '{"machine_id": ' + "[" * depth + "]" * depth + "}"
    first = Say("", uses=[("pull", deep)])
    if provider == "anthropic":  # where they are part of the reply's own JSON
        reply = json.dumps(anthropic_reply(Say("", uses=[("pull", "ARGUMENTS")])))
        first = Raw(200, reply.replace('"ARGUMENTS"', deep))
    server.script = lambda seen: first if len(server.seen) == 1 else perfect(seen)
    run = played(store, scripted(server, provider), MACHINES)
    assert (run.status, store.calls_of(1)[0].tool_uses[0].outcome) == ("complete", "bad_machine")


def test_a_truncated_run_says_how_to_go_on_and_resumes_once_the_context_is_raised(store, server):
    with_habits(server, perfect, FATAL["silent truncation"][0])
    run = played(store, scripted(server, shuffle_labels=False), MACHINES)
    assert "OLLAMA_CONTEXT_LENGTH" in run.message
    assert "--context-tokens" in run.message
    assert finish(store, run.id).rounds == run.rounds
    with_habits(server, perfect)
    assert (finish(store, run.id).status, store.run(run.id).regret) == ("complete", 0)


def test_a_count_that_never_moves_or_that_loses_old_thinking_is_no_truncation(store, server):
    def constant(body, reply):
        reply["usage"]["prompt_tokens"] = 400

    def drops_thinking_at_a_users_turn(body, reply):
        since = [message["role"] for message in body["messages"]][::-1].index("user")
        reply["usage"]["prompt_tokens"] += 150 * since // 2
        reply["usage"].update(completion_tokens=190, total_tokens=None)

    for habit in (constant, drops_thinking_at_a_users_turn):
        with_habits(server, perfect, habit)
        assert played(store, scripted(server, shuffle_labels=False), MACHINES).status == "complete"


def test_check_says_whether_it_works_with_what_and_at_what_cost(store, server):
    flags = [*player_flags(server), "--input-price", 1, "--output-price", 2]
    with_habits(server, perfect)
    found = cli_json("check", *flags)
    tokens = len(json.dumps(server.seen[0].body)) // 4
    assert (found["ok"], found["adaptations"], found["problems"], len(server.seen)) == (
        True,
        [],
        [],
        1,
    )
    assert found["usd_a_round"] == pytest.approx((tokens + 2 * 40) / 1e6)
    with_habits(server, perfect, HARMLESS["the other cap"], HARMLESS["no maxLength"])
    assert len(cli_json("check", *flags)["adaptations"]) == 2
    assert store.runs() == []
    assert sum(len(check["calls"]) for check in cli_json("audit", "--checks")) == len(server.seen)
    server.seen.clear()
    assert (cli_json("play", *flags, "--horizon", 10)["regret"], len(server.seen)) == (0, 10)


@pytest.mark.parametrize(
    ("act", "more", "problem"),
    [
        (Raw(401), [], "key was refused"),
        (Raw(503), [], "overloaded"),
        (Say("Hello!"), [], "The last was: Hello!"),
        (Say("<think>Hm", "cut_off"), [], "larger token cap"),
        (Say("Hello!"), ["--world", "restless"], "call no tool"),
        (choose(0), ["--input-price", 9, "--output-price", 9, "--budget-usd", 0.01], "cap"),
    ],
)
def test_check_names_the_problem_and_exits_1(server, act, more, problem):
    server.script = lambda seen: act
    found = cli_json("check", *player_flags(server), *more, exit_code=1)
    assert (found["ok"], problem in found["problems"][0], len(server.seen) <= 4) == (
        False,
        True,
        True,
    )
