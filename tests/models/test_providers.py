"""The real SDKs, against the loopback server."""

import pytest

from bandit_core.errors import InputError
from bandit_core.models.listing import list_models
from bandit_core.players import make_player
from bandit_core.report.tables.audit_rows import audit_rows
from bandit_core.store import CallFilter
from tests.loopback import DROP, Endless, Loopback, Raw, Say, choose, round_robin
from tests.playing import KEY, calls_of, cli, finish, played, player_flags, scripted

SCHEMA = {
    "type": "object",
    "properties": {
        "arm": {"type": "integer", "enum": [0, 1, 2, 3, 4, 5, 6, 7, 8, 9]},
        "reason": {"type": "string"},
    },
    "required": ["arm", "reason"],
    "additionalProperties": False,
}


def last_request(store, server, provider, model):
    run = played(store, make_player(provider, model, server.url(provider)))
    seen = server.seen[-1]
    assert (run.status, len(server.seen), seen.round) == ("complete", 10, 10)
    assert KEY in seen.headers.get("authorization", seen.headers.get("x-api-key"))
    return (
        seen.body,
        run.system_prompt,
        {"role": "user", "content": calls_of(store, run)[-1].prompt},
    )


@pytest.mark.parametrize(
    ("model", "cap", "effort"),
    [
        ("claude-haiku-4-5", 4096, {}),
        ("claude-sonnet-5-5", 16000, {"effort": "low"}),
        ("typed-by-hand", 16000, {}),
    ],
)
def test_anthropic_request(store, server, model, cap, effort):
    body, system, message = last_request(store, server, "anthropic", model)
    assert body == {
        "model": model,
        "max_tokens": cap,
        "system": system,
        "messages": [message],
        "output_config": {"format": {"type": "json_schema", "schema": SCHEMA}, **effort},
    }


def test_openai_request(store, server):
    body, system, message = last_request(store, server, "openai", "gpt-6-luna")
    answer = {"type": "json_schema", "name": "answer", "strict": True, "schema": SCHEMA}
    assert body == {
        "model": "gpt-6-luna",
        "max_output_tokens": 16000,
        "instructions": system,
        "input": [message],
        "text": {"format": answer},
        "reasoning": {"effort": "low"},
        "store": False,
    }


def test_local_request(store, server):
    body, system, message = last_request(store, server, "local", "mine")
    properties = {**SCHEMA["properties"], "reason": {"type": "string", "maxLength": 120}}
    answer = {"name": "answer", "strict": True, "schema": {**SCHEMA, "properties": properties}}
    assert body == {
        "model": "mine",
        "max_tokens": 16000,
        "messages": [{"role": "system", "content": system}, message],
        "response_format": {"type": "json_schema", "json_schema": answer},
    }


def test_tokens_cost_and_the_answering_model_are_stored(store, server, provider):
    run = played(store, scripted(server, provider))
    # 300 fresh, 100 cached and 20 output tokens a call, at the providers' list prices.
    micro_usd = {"anthropic": 300 + 10 + 100, "openai": 225 + 7.5 + 90, "local": 0}[provider]
    assert run.cost_usd == pytest.approx(10 * micro_usd / 1e6)
    assert (run.tokens, run.answered_by) == (4200, ("scripted-1",))


def test_missing_usage_is_unknown_and_not_free(store, server):
    server.script = lambda seen: Say(choose(0).text, usage=seen.round != 4)
    run = played(store, scripted(server, "anthropic"))
    assert (run.status, run.invalid, run.tokens, run.cost_usd) == ("complete", 0, None, None)


def test_each_kind_of_invalid_answer_is_counted_and_never_asked_again(store, server, provider):
    answers = {
        1: Say("arm three"),
        2: choose(10),
        3: Say("No.", "refused"),
        4: Say('{"arm": 3, "rea', "cut_off"),
        5: Say("", "cut_off"),
        6: choose(7, "word " * 13),
        7: Say('{"arm": 7, "reason": "half \ud83d a character"}', "a_new_stop_reason"),
    }
    server.script = lambda seen: answers.get(seen.round, choose(7))
    run = played(store, scripted(server, provider))
    kinds = ["malformed", "out_of_range", "refused", "cut_off", "cut_off"]
    assert (run.status, run.invalid, len(server.seen), run.tokens) == ("complete", 5, 10, 4200)
    assert [move.fallback for move in store.moves(run.id)] == [*kinds, *[None] * 5]
    rows = list(audit_rows(store, CallFilter()))
    assert [row["outcome"] for row in rows] == [*kinds, *["valid"] * 5]
    assert [(row["round"], row["arm"]) for row in rows if row["long_reason"]] == [(6, 7)]


def error(status, message, **headers):
    return Raw(status, {"error": {"type": message, "message": f"{message} for {KEY}"}}, headers)


FAILURES = {
    "bad key": (error(401, "invalid key"), 1, "key was refused"),
    "no quota": (error(429, "insufficient_quota"), 1, "out of credit"),
    "no credit": (error(400, "Your credit balance is too low"), 1, "out of credit"),
    "unknown model": (error(404, "no such model"), 1, "Check the model id"),
    "bad option": (error(400, "effort is not supported"), 1, "effort is not supported"),
    "rate limit": (error(429, "slow down"), 11, "rate limit"),
    "long rate limit": (error(429, "slow down", **{"Retry-After": 3600}), 1, "rate limit"),
    "overloaded": (error(529, "overloaded"), 6, "overloaded"),
    "dropped": (DROP, 6, "Check the network"),
    "html": (Raw(200, f"<html>Sign in, {KEY}</html>"), 6, "wifi"),
    "empty": (Raw(200, ""), 6, "an empty reply"),
    "wrong json": (Raw(200, {"hello": KEY}), 6, "not from a model's API"),
    "huge": (Say("x" * 3_000_000), 1, "over 2 MB"),
    "endless": (Endless(b" " * 100_000), 1, "over 2 MB"),
    "endless error": (Endless(b" " * 100_000, status=500), 1, "over 2 MB"),
}


@pytest.mark.parametrize("name", FAILURES)
@pytest.mark.full_size
def test_a_failure_stops_the_run_unscored_and_it_resumes(store, server, provider, name):
    act, attempts, advice = FAILURES[name]
    server.script = lambda seen: act if seen.round == 4 else round_robin(seen)
    run = played(store, scripted(server, provider))
    assert (run.status, run.rounds, run.invalid) == ("stopped", 3, 0)
    assert advice in run.message
    outcomes = [call.outcome for call in calls_of(store, run)]
    assert outcomes == ["valid"] * 3 + ["failed"] * attempts
    assert len(server.seen) == 3 + attempts
    assert not any(KEY.encode() in file.read_bytes() for file in store.home.glob("bandit*"))

    server.script = round_robin
    assert finish(store, run.id).status == "complete"
    assert [move.arm for move in store.moves(run.id)] == list(range(10))


@pytest.mark.parametrize(
    "usage", [{"prompt_tokens": 4}, {"prompt_tokens": 10**20, "completion_tokens": 1}]
)
def test_an_answer_stands_whatever_its_usage_says(store, server, usage):
    reply = {"choices": [{"message": {"content": choose(1).text}}], "usage": usage}
    server.script = lambda seen: Raw(200, reply)
    run = played(store, scripted(server))
    assert (run.status, run.invalid, run.tokens, len(server.seen)) == ("complete", 0, None, 10)


def test_a_failed_call_that_was_billed_is_in_the_total(store, server):
    failed = Raw(200, {"status": "failed", "usage": {"input_tokens": 0, "output_tokens": 1000}})
    server.script = lambda seen: failed
    run = played(store, scripted(server, "openai"))
    assert (run.rounds, run.tokens, run.cost_usd) == (0, 6000, pytest.approx(6000 * 4.5e-6))


def test_a_dead_server_stops_the_run(store, provider):
    dead = Loopback()
    dead.close()
    run = played(store, scripted(dead, provider))
    assert (run.status, run.rounds, len(calls_of(store, run))) == ("stopped", 0, 6)


def test_a_passing_failure_is_retried_and_logged(store, server, provider):
    server.script = lambda seen: error(500, "oops") if len(server.seen) % 2 else round_robin(seen)
    run = played(store, scripted(server, provider))
    assert (run.status, run.invalid, run.calls, run.message) == ("complete", 0, 10, "")
    assert [call.outcome for call in calls_of(store, run)] == ["failed", "valid"] * 10


@pytest.mark.parametrize("provider", ["anthropic", "openai"])
def test_an_echoed_key_reaches_no_file_export_or_message(home, server, provider, monkeypatch):
    monkeypatch.setenv(f"{provider.upper()}_API_KEY", KEY)
    escaped = "".join(f"\\u{ord(c):04x}" for c in KEY)
    acts = {1: Say(choose(1, KEY).text, model=KEY), 2: Say(KEY, "refused")}
    server.script = lambda seen: acts.get(seen.round, Raw(401, f'{{"m": "{KEY} {escaped}"}}'))
    commands = [["play", *player_flags(server, provider)], ["resume", 1, "--json"], ["runs"]]
    commands += [["audit", "--format", form] for form in ("json", "csv")]
    printed = "".join(cli(*command).output for command in commands)
    assert "[key]" in printed
    assert KEY not in printed
    assert "u0073" not in printed
    assert not any(KEY.encode() in file.read_bytes() for file in home.glob("bandit*"))


def test_the_environment_changes_neither_address_nor_key(store, server, provider, monkeypatch):
    played(store, scripted(server, provider))
    clean, other = server.seen[-1], Loopback()
    for prefix in ("ANTHROPIC", "OPENAI"):
        monkeypatch.setenv(f"{prefix}_BASE_URL", other.url())
        monkeypatch.setenv(f"{prefix}_CUSTOM_HEADERS", "Authorization: Bearer x\nX-Secret: y")
        for name in ("AUTH_TOKEN", "API_KEY", "ADMIN_KEY", "ORG_ID", "PROJECT_ID"):
            monkeypatch.setenv(f"{prefix}_{name}", "someone-elses")
    monkeypatch.setenv("HTTP_PROXY", other.url("anthropic"))
    monkeypatch.setenv("NO_PROXY", "")
    assert played(store, scripted(server, provider)).status == "complete"
    other.close()
    assert (server.seen[-1], other.seen) == (clean, [])


def test_a_local_server_never_gets_a_providers_key(server, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    monkeypatch.setenv("ANTHROPIC_API_KEY", KEY)
    assert cli("play", "--horizon", 10, *player_flags(server)).exit_code == 0
    assert KEY not in str(server.seen)


def test_a_redirect_is_not_followed(store, server, provider):
    other = Loopback()
    server.script = lambda seen: Raw(307, "", {"Location": f"{other.url()}/messages"})
    run = played(store, scripted(server, provider))
    other.close()
    assert ("redirects" in run.message, other.seen) == (True, [])


@pytest.mark.parametrize(
    "url",
    [
        "https://example.com",
        "http://api.anthropic.com",
        "https://api.anthropic.com.example.com",
        "http://127.0.0.1.example.com",
        "http://127.0.0.1@example.com",
        "https://api.openai.com/v1",
        "127.0.0.1:8080",
        "http://127.0.0.1:port",
    ],
)
def test_a_providers_key_has_only_two_places_to_go(url):
    with pytest.raises(InputError):
        make_player("anthropic", "claude-haiku-4-5", url)


def test_a_password_in_a_url_is_refused_without_being_repeated():
    with pytest.raises(InputError, match="no password") as refusal:
        make_player("local", "m", f"http://me:{KEY}@127.0.0.1:1/v1")
    assert KEY not in str(refusal.value)


def test_a_local_server_lists_its_models(server):
    server.models = ["small", "large"]
    assert list(list_models(server.url(), "")) == ["small", "large"]
