import json
import re

import pytest

from bandit_core.agent import monty
from bandit_core.analysis.capabilities.tracking import conversation_counts
from bandit_core.analysis.verdicts.compare import compare
from bandit_core.errors import InputError
from bandit_core.play.caps import change_cap
from bandit_core.play.sent_requests import request_body
from bandit_core.play.start import create_run
from bandit_core.players import make_player
from bandit_core.report.text.group_text import fallback_text
from bandit_core.worlds.catalogue import make_setup
from tests.loopback import Raw, Say, pull, python
from tests.playing import (
    KEY,
    cli_json,
    finish,
    played,
    player_flags,
    scripted,
    spawn,
    wait_until,
)


def restless(**fields):
    return make_setup({"world": "restless", "task": "custom", "horizon": 10, **fields})


def in_turn(horizon):
    """Round robin over five machines, keeping its place by the pulls left."""
    return lambda seen: (
        Say("my notes") if seen.wants_notes else pull((horizon - seen.pulls_left) % 5)
    )


def listed(*acts):
    queue = list(acts)
    return lambda seen: queue.pop(0) if queue else pull(0)


def outcomes(call):
    return [use.outcome for use in call.tool_uses]


@pytest.mark.full_size
def test_round_robin_collects_the_published_total(store, server, provider, monkeypatch):
    monkeypatch.setenv(f"{provider.upper()}_API_KEY", KEY)
    server.script = in_turn(200)
    setup = ["--world", "restless", "--task", "published-smoke", "--context-tokens", 2000]
    run = cli_json(
        "play", *setup, *player_flags(server, provider), "--seed=0", "--no-shuffle-labels"
    )
    assert (run["status"], run["invalid"], run["turns"]) == ("complete", 0, 200)
    assert run["reward"] == pytest.approx(161.9478, abs=5e-5)
    last = json.loads(store.calls_of(1)[-1].tool_uses[0].result)
    assert (last["finished"], last["cumulative_reward"]) == (True, 161.9478)


@pytest.mark.full_size
def test_800_pulls_compact_survive_a_kill_and_complete(store, server, provider, monkeypatch):
    monkeypatch.setenv(f"{provider.upper()}_API_KEY", KEY)

    def script(seen):
        left, last = seen.pulls_left, json.dumps(seen.messages[-1])
        if seen.wants_notes:
            return Say(f"notes at {left}")
        code = ("python", {"code": "with open('log', 'a') as f: f.write('x')"})
        uses = pull(*[(800 - left + i) % 5 for i in range(4)]).uses
        return Say(last[:20], uses=(*uses, code) if left % 40 == 0 else uses)

    server.script = script
    player = scripted(server, provider, input_price=1, output_price=5)
    run_id = create_run(store, make_setup({"world": "restless"}), player, 0, KEY, 50)
    process = spawn("resume", run_id)
    wait_until(lambda: store.run(run_id).rounds > 300)
    process.kill()
    process.communicate()
    assert store.run(run_id).status == "stopped"
    run, calls = finish(store, run_id), store.calls_of(run_id)
    assert (run.status, run.invalid) == ("complete", 0)
    assert [move.arm for move in store.moves(run_id)] == [t % 5 for t in range(800)]
    assert store.files(run_id) == {"log": b"x" * 20}
    assert len(server.seen) - len(calls) in (0, 1)
    assert conversation_counts(calls)["compactions"] >= 5
    assert max(call.input_tokens for call in calls) < 8_500
    assert sum(len(call.prompt + call.native) for call in calls) < 250 * 800
    sent = [seen.body for seen in server.seen]
    notes = next(call for call in calls if call.outcome == "notes")
    assert notes.answer in calls[notes.number].prompt
    for number in (1, notes.number, notes.number + 1, 70, len(calls)):
        assert request_body(store, run, number) in sent[number - 1 : number + 1]


def test_each_provider_is_asked_to_cache_and_never_forced(store, server, provider):
    server.script = listed(Say("Hello."))
    played(store, scripted(server, provider), restless())
    first, nudged = (seen.body for seen in server.seen[:2])
    assert nudged.get("tool_choice") == {"openai": "auto", "local": "required"}.get(provider)
    assert ("cache_control" in first) == (provider == "anthropic")
    assert server.seen[3].messages[: len(server.seen[2].messages)] == server.seen[2].messages


@pytest.mark.parametrize("sandbox", ["monty", "none"])
def test_nothing_sent_hints_at_change(store, server, sandbox):
    server.script = lambda seen: Say("") if len(server.seen) % 3 == 0 else pull(9, 1)
    played(store, scripted(server), restless(horizon=30, context_tokens=1000, sandbox=sandbox))
    assert any(seen.wants_notes for seen in server.seen)
    sent = json.dumps([seen.body for seen in server.seen]).lower()
    hints = "drift|chang|restless|stationar|over time|vary|recent|trend|track|fixed|explor|bandit"
    assert re.findall(hints, sent) == []
    assert ("python" in sent) == (sandbox != "none")


def test_bad_ids_cost_no_pull_and_pulls_past_the_budget_are_refused(store, server, provider):
    odd = [("pull", {"machine_id": "1"}), ("pull", {}), ("dance", {})]
    server.script = listed(pull(5, -1, 4), Say("", uses=odd), pull(*range(5), *range(5), 3))
    run = played(store, scripted(server, provider), restless())
    first, second, third = store.calls_of(run.id)
    assert outcomes(first) == ["bad_machine", "bad_machine", "pulled"]
    assert outcomes(second) == ["bad_machine", "bad_machine", "not_run"]
    assert outcomes(third) == ["pulled"] * 9 + ["not_run"] * 2
    assert [move.arm for move in store.moves(run.id)] == [4, 0, 1, 2, 3, 4, 0, 1, 2, 3]
    assert conversation_counts(store.calls_of(run.id))["bad_machine_ids"] == 4


def test_broken_arguments_do_not_stop_the_run(store, server):
    server.script = listed(Say("", "cut_off", uses=[("pull", '{"machine_id": ')]))
    assert played(store, scripted(server), restless()).status == "complete"


def test_a_ramble_or_a_garbled_tool_call_is_a_turn_and_no_fault(store, server):
    garbled = Raw(500, {"error": {"message": "Failed to parse input at pos 7"}})
    odd = {"tool_calls": [{"function": {"name": "pull", "arguments": {"machine_id": 3}}}]}
    acts = [Say("ramble " * 9000, "cut_off"), garbled, Raw(200, {"choices": [{"message": odd}]})]
    server.script = listed(*acts)
    run = played(store, scripted(server), restless())
    assert [call.outcome for call in store.calls_of(run.id)[:3]] == [
        "cut_off",
        "no_tool_use",
        "valid",
    ]
    assert (run.status, store.moves(run.id)[0].arm) == ("complete", 3)
    assert "ramble" not in str(server.seen)


def test_a_refusal_does_not_replace_the_notes(store, server):
    notes = listed(Say("keep me"), *[Say("No.", "refused")] * 50)
    server.script = lambda seen: notes(seen) if seen.wants_notes else pull(0)
    played(store, scripted(server, "anthropic"), restless(horizon=40, context_tokens=1000))
    assert sum(seen.wants_notes for seen in server.seen) > 1
    assert "keep me" in server.seen[-1].messages[0]["content"]


def test_only_one_pull_a_turn(store, server):
    server.script = lambda seen: pull(1, 2)
    run = played(store, scripted(server), restless(one_pull_a_turn=True))
    assert ({move.arm for move in store.moves(run.id)}, run.calls) == ({1}, 10)


def test_a_model_that_gives_up_is_nudged_and_then_the_fallback_finishes(store, server, provider):
    quits = [Say("Done."), Say(""), Say("No.", "refused"), Say("", "cut_off")] * 2
    server.script = listed(Say("Hm."), pull(1, 1), *quits)
    run = played(store, scripted(server, provider), restless())
    assert (run.status, run.invalid, run.calls) == ("complete", 8, 8)
    store.review(run.id, "accepted")
    [group] = compare(store.runs())
    assert fallback_text(store, group) == "Invalid: gave up, 8 rounds in 1 of 1 run."
    assert group.paired["oracle"].verdict == "reference line"


def test_a_model_that_loops_on_the_sandbox_meets_the_caps(store, server):
    server.script = lambda seen: python("print(1)")
    run = played(store, scripted(server), restless())
    counts = conversation_counts(store.calls_of(run.id))
    assert (run.status, counts["turns"], counts["sandbox_calls"]) == ("complete", 40, 20)
    assert {move.fallback for move in store.moves(run.id)} == {"turn_cap"}


def test_a_server_that_counts_no_tokens_is_still_compacted(store, server):
    script = in_turn(60)
    server.script = lambda seen: Say(script(seen).text, uses=script(seen).uses, usage=False)
    run = played(store, scripted(server), restless(horizon=60, context_tokens=1000))
    assert conversation_counts(store.calls_of(run.id))["compactions"] >= 3


def test_pulls_made_instead_of_notes_are_played_and_reported(store, server):
    server.script = lambda seen: pull((60 - seen.pulls_left) % 5)
    run = played(store, scripted(server), restless(horizon=60, context_tokens=1000))
    calls = store.calls_of(run.id)
    notes = next(call for call in calls if call.outcome == "notes")
    assert conversation_counts(calls)["pulls_a_turn"] == 1
    assert notes.tool_uses[0].result in calls[notes.number].prompt
    assert [move.arm for move in store.moves(run.id)] == [t % 5 for t in range(60)]


def test_files_outlive_a_resume(store, server):
    write, read = python("open('a', 'w').write('kept')"), python("print(open('a').read())")
    server.script = listed(write, Raw(401), read)
    run = played(store, scripted(server), restless())
    assert finish(store, run.id).status == "complete"
    assert store.calls_of(run.id)[2].tool_uses[0].result == "kept"


def test_a_broken_sandbox_stops_the_run_and_keeps_the_paid_call(store, server, monkeypatch):
    run_id = create_run(store, restless(), scripted(server, "openai"), 0, KEY)
    monkeypatch.setattr(monty, "Monty", lambda **_: open("/no/such/program"))  # noqa: SIM115, PTH123
    server.script = listed(Say("", uses=pull(1).uses + python("1").uses))
    run = finish(store, run_id)
    assert (run.status, run.rounds, run.cost_usd > 0) == ("stopped", 0, True)
    assert "could not start" in run.message


def test_a_spending_cap_leaves_a_partial_run_that_goes_on_when_raised(store, server):
    server.script = lambda seen: pull(0)
    run_id = create_run(store, restless(), scripted(server, "anthropic"), 0, KEY, cap_usd=0.026)
    run = finish(store, run_id)
    assert (run.status, run.invalid, 0 < run.cost_usd <= 0.026) == ("stopped", 0, True)
    assert "raise the cap" in run.message
    change_cap(store, run_id, 0.026, 1)
    assert (finish(store, run_id).status, len(server.seen)) == ("complete", 10)


def test_a_cap_on_a_model_with_no_price_is_refused(store, server):
    with pytest.raises(InputError, match="price of mystery is not known"):
        create_run(store, restless(), make_player("openai", "mystery", server.url()), 0, KEY, 1)
