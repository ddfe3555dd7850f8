"""Named servers, and where their keys may go."""

import json
from pathlib import PureWindowsPath

import pytest
import tomli_w

from bandit_core.errors import InputError
from bandit_core.models.endpoint import HOSTED, PROVIDERS
from bandit_core.models.exchange import http_client
from bandit_core.models.listing import list_models
from bandit_core.players import make_player
from bandit_core.store.database import reading_uri
from tests.loopback import MODELS, Loopback, Raw, choose
from tests.playing import KEY, cli, cli_json, played, player_flags, player_table

pytestmark = pytest.mark.usefixtures("undrawn_charts")

VARIABLES = {
    id_: provider.key_variable for id_, provider in PROVIDERS.items() if provider.key_variable
}
ELSEWHERE = "https://models.invalid/v1"  # never contacted: each use is refused first


@pytest.fixture
def every_key(monkeypatch):
    for id_, variable in VARIABLES.items():
        monkeypatch.setenv(variable, f"key-of-{id_}")


def flags(server, provider):
    return [
        "--provider",
        provider,
        "--model",
        "m",
        "--base-url",
        server.url(provider),
        "--horizon",
        10,
    ]


@pytest.mark.parametrize("provider", PROVIDERS)
@pytest.mark.full_size
def test_each_server_gets_its_own_key_and_no_other_and_no_file_gets_any(
    server, home, tmp_path, every_key, provider
):
    server.script = lambda seen: choose(0, json.dumps(seen.headers))
    printed = (
        cli("play", *flags(server, provider)).output + cli("check", *flags(server, provider)).output
    )
    sent = json.dumps([vars(seen) for seen in server.seen])
    assert [id_ for id_ in VARIABLES if f"key-of-{id_}" in sent] == [provider] * (
        provider in VARIABLES
    )
    assert "Status: complete" in printed
    assert "key-of" not in printed + cli("audit").output + cli("audit", "--checks").output
    assert not any(b"key-of" in file.read_bytes() for file in home.glob("bandit*"))


@pytest.mark.parametrize("provider", HOSTED)
def test_a_hosted_server_has_one_address(provider):
    assert make_player(provider, "m").base_url == HOSTED[provider].url
    with pytest.raises(InputError, match="goes only to"):
        make_player(provider, "m", ELSEWHERE)


def test_a_local_servers_variable_stays_on_this_machine():
    assert make_player("lmstudio", "m").key_variable == "LM_API_TOKEN"
    assert make_player("lmstudio", "m", ELSEWHERE).key_variable == ""


def test_a_named_servers_model_has_its_listed_price(store, server):
    run = played(store, make_player("gemini", "gemini-2.5-flash-lite", server.url()))
    assert run.cost_usd == pytest.approx(10 * (400 * 0.10 + 20 * 0.40) / 1e6)  # Google's list


def test_any_other_server_takes_a_variable_and_its_run_remembers_the_name(server, monkeypatch):
    monkeypatch.setenv("MY_KEY", KEY)
    server.script = lambda seen: Raw(401) if len(server.seen) == 2 else choose(0)
    cli_json("play", *flags(server, "local"), "--api-key-env", "MY_KEY", exit_code=1)
    assert cli_json("resume", 1)["status"] == "complete"
    assert {seen.headers["authorization"] for seen in server.seen} == {f"Bearer {KEY}"}


@pytest.mark.parametrize(
    ("provider", "name", "message"),
    [
        ("local", "OPENAI_API_KEY", "goes to no other server"),
        ("local", KEY, "and not a key"),
        ("local", "gsk_canary", "is not set"),
        ("groq", "MY_KEY", "only a local server"),
    ],
)
def test_a_variable_that_does_not_fit_is_refused_and_not_repeated(
    server, every_key, provider, name, message
):
    result = cli("play", *flags(server, provider), "--api-key-env", name)
    assert (result.exit_code, message in result.stderr, server.seen) == (2, True, [])
    assert "canary" not in result.output


def test_a_strangers_plan_or_bundle_collects_no_secret(server, tmp_path, monkeypatch):
    def plan_with(*players):
        fields = {"name": "x", "seeds": 1, "primary": "ucb1", "setups": [{"horizon": 10}]}
        (file := tmp_path / "plan.toml").write_text(tomli_w.dumps(fields | {"players": players}))
        return file

    monkeypatch.setenv("SECRET", KEY)
    greedy, other = player_table(server, api_key_env="SECRET"), Loopback()
    refused = cli("study", plan_with(greedy))
    assert f"would send the variable SECRET to {server.url()}" in refused.stderr
    two = plan_with(greedy, player_table(other, api_key_env="SECRET"))
    assert "one variable of its own" in cli("study", two, "--api-key-env", "SECRET").stderr
    assert server.seen == other.seen == []
    cli_json("study", plan_with(greedy, player_table(other)), "--api-key-env", "SECRET")
    other.close()
    assert (KEY in str(server.seen), KEY in str(other.seen)) == (True, False)

    server.script = lambda seen: Raw(401)
    cli("play", *player_flags(server), "--api-key-env", "SECRET")
    cli_json("export", "--out", tmp_path / "all.zip")
    monkeypatch.setenv("LLM_BANDIT_HOME", str(tmp_path / "victim"))
    cli_json("import", tmp_path / "all.zip")
    server.seen.clear()
    assert ("imported recording" in cli("resume", 3).stderr, server.seen) == (True, [])


def test_azures_version_is_the_one_query_that_an_address_may_have(store, server):
    player = make_player("local", "m", f"{server.url()}/?api-version=2024-10-21")
    assert played(store, player).status == "complete"
    assert (server.paths[-1], server.seen[-1].headers["api-key"]) == (
        "/v1/chat/completions?api-version=2024-10-21",
        KEY,
    )
    with pytest.raises(InputError, match="other than api-version"):
        make_player("local", "m", f"{server.url()}?api-version=1&key={KEY}")


@pytest.mark.parametrize(
    ("provider", "ending", "mended"),
    [("anthropic", "/v1", ""), ("local", "", "/v1"), ("local", "/v1/chat/completions", "/v1")],
)
def test_a_mistyped_address_says_how_to_mend_it(store, server, provider, ending, mended):
    host = server.url("anthropic")
    run = played(store, make_player(provider, MODELS[provider], host + ending))
    assert (f"probably {host}{mended}, not" in run.message, len(server.paths)) == (True, 1)


@pytest.mark.parametrize(
    ("listing", "prices"),
    [
        (
            {"data": [{"id": "m", "pricing": {"prompt": "0.0000003", "completion": "0.000002"}}]},
            (0.3, 2),
        ),
        ({"data": [{"id": "m", "pricing": {"prompt": "-1", "completion": "-1"}}]}, None),
        ([{"id": "m", "pricing": {"input": 0.88, "output": 0.9, "hourly": 0}}], (0.88, 0.9)),
        ([{"id": "m", "pricing": {"input": 0, "output": 0, "hourly": 4}}], None),
        ({"data": [{"id": "models/m"}]}, None),
    ],
)
def test_a_listing_gives_its_prices(server, listing, prices):
    server.listing = listing
    assert list_models(server.url(), "") == {"m": prices}


def test_a_socks_proxy_is_taken_and_an_unknown_kind_is_a_message(monkeypatch):
    monkeypatch.setenv("ALL_PROXY", "socks5://127.0.0.1:1")
    http_client(ELSEWHERE, 1).close()  # made, and never used
    monkeypatch.setenv("ALL_PROXY", f"gopher://me:{KEY}@127.0.0.1:1")
    with pytest.raises(InputError, match="ALL_PROXY") as refusal:
        http_client(ELSEWHERE, 1)
    assert KEY not in str(refusal.value)


@pytest.mark.parametrize(
    ("path", "uri"),
    [(r"\\nas\my share\b.sqlite", "file:////nas/my%20share/b.sqlite"), (r"C:\b", "file:///C:/b")],
)
def test_a_windows_path_has_no_host_in_its_uri(path, uri):
    assert reading_uri(PureWindowsPath(path)) == f"{uri}?mode=ro"
