"""Accounts' limits and gateways' habits. A perfect player is never blamed for one."""

import math
import socket

import pytest

from bandit_core.play.calling import retries
from tests.habits import cap_of, form, rate_limited, refuse, said, with_habits
from tests.loopback import DROP, Raw, choose
from tests.playing import KEY, cli, cli_json, player_flags

GEMINI_DAILY = {
    "code": 429,
    "message": "You exceeded your current quota, please check your plan and billing details. "
    "Please retry in 0.01s.",
    "status": "RESOURCE_EXHAUSTED",
    "details": [
        {
            "@type": "type.googleapis.com/google.rpc.QuotaFailure",
            "violations": [
                {
                    "quotaMetric": "generativelanguage.googleapis.com/"
                    "generate_content_free_tier_requests",
                    "quotaId": "GenerateRequestsPerDayPerProjectPerModel-FreeTier",
                    "quotaDimensions": {"location": "global", "model": "gemini-2.5-flash"},
                    "quotaValue": "50",
                }
            ],
        }
    ],
}
OPENROUTER_DAILY = {
    "code": 429,
    "message": "Rate limit exceeded: free-models-per-day. Add 10 credits to unlock 1000 free model "
    "requests per day",
    "metadata": {"headers": {"X-RateLimit-Limit": "50", "X-RateLimit-Remaining": "0"}},
}
IN_FLIGHT = {
    "code": 402,
    "message": "This request would exceed your available credits given your current in-flight "
    "requests. Retry after in-flight requests settle, or add credits.",
    "metadata": {"reason": "in_flight_budget_exhausted"},
}
FLAGGED = "Invalid prompt: your prompt was flagged as potentially violating our usage policy."
GROQ_TOO_LARGE = (
    "Request too large for model `qwen/qwen3-32b` in organization `org_01` service tier "
    "`on_demand` on tokens per minute (TPM): Limit 8000, Requested {}, please reduce your message "
    "size and try again."
)


@pytest.fixture(autouse=True)
def keys(monkeypatch):
    for provider in ("ANTHROPIC", "OPENAI"):
        monkeypatch.setenv(f"{provider}_API_KEY", KEY)


def perfect(server, *habits):
    with_habits(server, lambda seen: choose(0), *habits)


def play(server, *flags, provider="local", exit_code=0):
    words = ["play", *player_flags(server, provider), "--horizon=10", *flags]
    run = cli_json(*words, exit_code=exit_code)
    assert run["invalid"] == 0
    return run


def score(server, *flags):
    return ["score", *player_flags(server), "--seeds=1", *flags]


def cut_off(body, reply):
    said(reply).update(content="", reasoning="Let me think about arm")
    reply["choices"][0]["finish_reason"] = "length"


def test_a_wait_that_the_server_asked_for_is_no_failed_attempt(server):
    refusal = rate_limited({"retry-after-ms": 1})
    server.script = lambda seen: refusal if len(server.seen) <= 15 else choose(0)
    assert play(server)["rounds"] == 10


@pytest.mark.parametrize("error", [GEMINI_DAILY, OPENROUTER_DAILY], ids=["Gemini", "OpenRouter"])
def test_a_daily_quota_stops_the_test_and_says_how_many_days_the_rest_would_take(server, error):
    left = cli_json(*score(server, "--dry-run"))["calls"] - 3
    server.script = lambda seen: Raw(429, {"error": error}) if server.seen[3:] else choose(0)
    stopped = cli(*score(server))
    assert (stopped.exit_code, len(server.seen)) == (1, 4)
    days = math.ceil(left / 50)
    assert f"50 calls a day, the {left:,} that are left would take {days} more" in stopped.stderr


@pytest.mark.parametrize(
    ("provider", "refusal"),
    [
        ("local", Raw(402, {"error": IN_FLIGHT}, {"Retry-After": 0.01})),
        ("openai", refuse(FLAGGED, type="invalid_request_error", code="invalid_prompt")),
    ],
    ids=["credit held for calls in flight", "a stray refusal of a prompt"],
)
def test_a_refusal_that_passes_is_tried_again(server, provider, refusal):
    server.script = lambda seen: refusal if len(server.seen) == 4 else choose(0)
    assert (play(server, provider=provider)["rounds"], len(server.seen)) == (10, 11)


def test_a_mix_of_hosts_is_stored_and_is_on_the_card(server):
    perfect(server, lambda body, reply: reply.update(provider="AB"[len(server.seen) % 4 == 0]))
    assert cli_json(*score(server, "--max-calls=4"), exit_code=1)["hosts"] == {"A": 3, "B": 1}
    assert "Served by A (75%) and B (25%)." in cli(*score(server)).stdout


@pytest.mark.parametrize("content", [None, "", "[Error: the upstream provider timed out]"])
def test_an_empty_200_is_the_servers_fault_and_is_tried_again(server, content):
    def now_and_then_empty(body, reply):
        if len(server.seen) % 4 == 1:
            said(reply)["content"] = content
            reply["usage"].update(completion_tokens=0, total_tokens=reply["usage"]["prompt_tokens"])

    perfect(server, now_and_then_empty)
    assert (play(server)["adaptations"], len(server.seen)) == ([], 14)


def test_a_context_that_ends_a_thought_stops_the_run_and_is_named(server):
    def at_4096_in_all(body, reply):
        cut_off(body, reply)
        written = 4_096 - reply["usage"]["prompt_tokens"]
        reply["usage"].update(completion_tokens=written, total_tokens=4_096)

    perfect(server, at_4096_in_all)
    run = play(server, exit_code=1)
    assert (run["rounds"], "OLLAMA_CONTEXT_LENGTH" in run["message"]) == (0, True)
    assert "--max-tokens" not in run["message"]


@pytest.mark.parametrize("where", ["reasoning_content", "tags"])
def test_a_schema_is_dropped_only_if_it_turns_thinking_off(unknown_server, where):
    def thinks(body, reply):
        if body["model"] == "always" or not form(body):
            if where == "tags":
                said(reply)["content"] = f"<think>Hm.</think>{said(reply)['content']}"
            else:
                said(reply)[where] = "Hm."

    perfect(unknown_server, thinks)
    for model, sent in (("unless held to a schema", None), ("always", "json_schema")):
        run = play(unknown_server, "--model", model)
        assert [form(seen.body) for seen in unknown_server.seen[-10:]] == [sent] * 10
        assert bool(run["adaptations"]) == (not sent)


@pytest.mark.parametrize("prompt_tokens", [500, 9_000], ids=["a long answer", "a long prompt"])
def test_a_limit_on_tokens_a_minute_is_named_and_no_context_is_blamed(server, prompt_tokens):
    def free_tier(body, reply):
        if (requested := prompt_tokens + cap_of(body)) > 8_000:
            message = GROQ_TOO_LARGE.format(requested)
            return refuse(message, 413, type="tokens", code="rate_limit_exceeded")
        reply["usage"].update(completion_tokens=cap_of(body), total_tokens=None)
        return cut_off(body, reply)

    perfect(server, free_tier)
    message = play(server, exit_code=1)["message"]
    assert ("only 8,000 tokens a minute" in message, "context" in message) == (True, False)


def test_a_cost_that_a_gateway_states_is_counted_under_the_default_cap(server):
    perfect(server, lambda body, reply: Raw(200, reply, {"x-litellm-response-cost": "1.5"}))
    run = play(server, exit_code=1)
    assert 0 < run["cost_usd"] == 1.5 * len(server.seen) <= 5
    assert "$5.00 cap" in run["message"]


def test_a_key_that_needs_its_workspace_is_told_the_setting(server):
    message = "anthropic-workspace-id is required when authenticating with an identity-linked key."
    server.script = lambda seen: (
        choose(0)
        if seen.headers.get("anthropic-workspace-id") == "wrkspc_01"
        else refuse(message, type="invalid_request_error")
    )
    assert "--workspace-id" in play(server, provider="anthropic", exit_code=1)["message"]
    assert play(server, "--workspace-id=wrkspc_01", provider="anthropic")["rounds"] == 10


@pytest.mark.parametrize("end", [DROP, Raw(504, "Gateway Time-out")], ids=["dropped", "504"])
def test_an_answer_that_outlasts_the_connection_is_paid_for_at_most_twice(server, monkeypatch, end):
    monkeypatch.setattr(retries, "LONG_CALL_S", 0)
    server.script = lambda seen: end
    message = play(server, exit_code=1)["message"]
    assert (len(server.seen), "Lower the reasoning effort" in message) == (2, True)


def test_the_connection_is_kept_alive(server, provider, monkeypatch):
    usual, ports = socket.socket.setsockopt, []

    def watched(connection, *option):
        if option[:2] == (socket.SOL_SOCKET, socket.SO_KEEPALIVE) and option[2]:
            ports.append(connection.getpeername()[1])
        usual(connection, *option)

    monkeypatch.setattr(socket.socket, "setsockopt", watched)
    play(server, provider=provider)
    assert set(ports) == {server.server_port}


def test_a_temperature_for_anthropic_is_refused_before_a_call(server):
    refused = cli("play", *player_flags(server, "anthropic"), "--horizon=10", "--temperature=0")
    assert (refused.exit_code, "temperature" in refused.stderr, server.seen) == (2, True, [])
