"""A server's refusal is told by its true cause, and a cap holds however a call is billed."""

import json
from datetime import UTC, datetime

import genai_prices
import pytest
from genai_prices.data_snapshot import get_snapshot

from bandit_core.errors import InputError
from bandit_core.models.endpoint import HOSTED
from bandit_core.models.faults import http_fault
from bandit_core.models.prices import has_price, most_usd
from bandit_core.players import make_player
from tests.habits import FATAL, HARMLESS, refuse, strict_turns, with_habits
from tests.loopback import Raw, Say, local_reply, pull, round_robin
from tests.pages import button, open_app
from tests.playing import cli, cli_json, played, player_flags, scripted

RETRY_INFO = {"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": "8s"}
TRAIN = ["--world=restless", "--task=train", "--sandbox=none"]


def gemini(code, message, **more):
    return json.dumps([{"error": {"code": code, "message": message, **more}}])


@pytest.mark.parametrize(
    ("body", "headers", "seconds"),
    [
        (gemini(429, "Quota exceeded.", details=[RETRY_INFO]), {}, 8),
        ("Slow down", {"retry-after-ms": "8000", "retry-after": "9"}, 8),
        ("Rate limit reached. Please try again in 1m2.5s.", {}, 62.5),
        ("Please try again in 250ms", {}, 0.25),
        ("Please retry after 12 seconds.", {}, 12),
        ("Slow down", {"retry-after": "soon"}, 0),
    ],
)
def test_the_wait_is_read_wherever_the_server_puts_it(body, headers, seconds):
    assert http_fault(429, body, headers).retry_after == seconds


@pytest.mark.parametrize(
    ("reply", "advice"),
    [
        (Raw(429, "", {"Retry-After": 3_600}), "a wait of 60 min"),
        (
            refuse("You requested up to 16000 tokens, but can only afford 3000.", 402),
            "covers only 3000 tokens",
        ),
        (refuse("The response was filtered.", code="content_filter"), "content filter"),
        (refuse("Your input was flagged for harassment.", 403), "content filter"),
        (Raw(400, gemini(400, "API key not valid.", status="INVALID_ARGUMENT")), "key was refused"),
        (refuse("Incorrect API key provided."), "key was refused"),
        (Raw(400, gemini(400, "User location is not supported for the API use.")), "your region"),
    ],
)
def test_a_refusal_stops_the_run_at_once_with_its_cause(store, server, reply, advice):
    server.script = lambda seen: reply
    run = played(store, scripted(server))
    assert (advice in run.message, run.rounds, len(server.seen)) == (True, 0, 1)


def test_a_folded_system_prompt_is_recorded_as_an_adaptation(store, server):
    with_habits(server, round_robin, HARMLESS["no system turn"])
    run = cli_json("play", *player_flags(server), "--horizon=10")
    assert run["adaptations"] == ["The system prompt is sent as the start of the first message."]
    [message] = server.seen[-1].messages
    assert message["content"].startswith(store.run(1).system_prompt + "\n\nRound 10 of 10")


def listed_models():
    listed = {vendor.id: vendor.models for vendor in get_snapshot().providers}
    for id_, provider in HOSTED.items():
        players = (make_player(id_, model.id) for model in listed[provider.price_list or id_])
        yield from ((player, provider.price_list or id_) for player in players if has_price(player))


@pytest.mark.full_size
def test_the_reserve_covers_every_way_that_a_listed_model_is_billed():
    splits = [(0, 0), (9_000, 0), (0, 9_000), (3_000, 3_000)]  # read from the cache, and written
    hours = [datetime.now(UTC).replace(hour=hour) for hour in (3, 12, 20)]
    for model, provider in listed_models():
        reserve = most_usd(model.model_copy(update={"max_tokens": 64}), 8_000)
        for (read, written), at in zip(splits, [*hours, hours[0]], strict=True):
            used = genai_prices.Usage(
                input_tokens=9_000,
                output_tokens=64,
                cache_read_tokens=read,
                cache_write_tokens=written,
            )
            billed = genai_prices.calc_price(
                used, model.model, provider_id=provider, genai_request_timestamp=at
            )
            assert float(billed.total_price) <= reserve, model.model


def test_tokens_written_to_a_compatible_servers_cache_are_kept(store, server):
    details = {"cached_tokens": 100, "cache_write_tokens": 250}
    usage = {"prompt_tokens": 400, "completion_tokens": 9, "prompt_tokens_details": details}
    server.script = lambda seen: Raw(200, local_reply(round_robin(seen)) | {"usage": usage})
    call = store.calls_of(played(store, scripted(server)).id)[0]
    assert (call.input_tokens, call.cache_read_tokens, call.cache_write_tokens) == (400, 100, 250)


@pytest.mark.parametrize("effort", ["none", "minimal", "xhigh", "max"])
def test_every_documented_effort_is_sent(server, effort):
    cli_json("check", *player_flags(server), "--effort", effort)
    assert server.seen[0].body["reasoning_effort"] == effort


def pulls_or_notes(seen):
    return Say("Notes.") if seen.wants_notes else pull(0)


def test_check_meets_what_only_a_nudge_or_notes_would_meet(server):
    with_habits(server, pulls_or_notes, strict_turns)
    assert "(no reply)" in cli_json("check", *player_flags(server), *TRAIN)["adaptations"][0]
    with_habits(server, pulls_or_notes, lambda body, reply: "notes" in said(body) and refuse("No"))
    assert not cli_json("check", *player_flags(server), *TRAIN, exit_code=1)["ok"]


def said(body):
    return body["messages"][-1]["content"]


@pytest.mark.parametrize("game", [TRAIN, ["--history=raw", "--horizon=2000"]])
def test_check_finds_a_context_that_the_run_would_outgrow(server, game):
    def ollamas_usual_context(body, reply):
        reply["usage"]["prompt_tokens"] = min(reply["usage"]["prompt_tokens"], 2_048)

    play = pulls_or_notes if game is TRAIN else lambda seen: Say('{"arm": 0, "reason": ""}')
    with_habits(server, play, ollamas_usual_context)
    assert FATAL["silent truncation"][1] in cli("check", *player_flags(server), *game).stdout
    with_habits(server, play)
    assert cli_json("check", *player_flags(server), *game)["ok"]


def test_a_named_servers_usual_address_is_called_only_when_asked(server, monkeypatch):
    asked = []
    monkeypatch.setattr(
        "bandit_core.ui.setup_page.server_form.list_models",
        lambda url, key: asked.append(url) or {"m": None},
    )
    app = open_app()
    app.segmented_control(key="provider").set_value("local").run()
    app.selectbox(key="server False").set_value("ollama").run()
    assert asked == []
    button(app, "List its models").click().run()
    assert asked == ["http://127.0.0.1:11434/v1"]


def test_an_address_with_a_colon_and_no_port_is_refused():
    with pytest.raises(InputError, match="no port"):
        make_player("local", "m", "http://127.0.0.1:/v1")
