"""Nothing private leaves unless the user asks, and a bundle verifies without it."""

import stat
import sys

import pytest

from bandit_core.store import Store
from tests.bundles import files_of
from tests.loopback import ROUTES, Raw, Say, choose
from tests.playing import cli, cli_json, played, player_flags, scripted

LOG = "headline,segment,impressions,clicks\n" + "".join(
    f"Embargoed {name},{segment},900,{clicks}\n"
    for name, clicks in (("merger", 300), ("layoffs", 100))
    for segment in ("Whales", "Minnows")
)
SECRETS = ("t0ps3cret", "Embargoed", "Whales", "board-only", "My colleague")
PLAN = """
name = "private"
seeds = 2
primary = "ucb1"
players = [{{ provider = "local", model = "scripted", base_url = "{url}" }}]
setups = [{{ log = "board-only.csv", horizon = 10 }}]
"""


@pytest.fixture
def study(server, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setitem(ROUTES, "/t0ps3cret/v1/chat/completions", "local")
    url = server.url().replace("/v1", "/t0ps3cret/v1")
    server.script = lambda seen: choose(0) if server.seen[1:] else Raw(502, server.paths[-1])
    (tmp_path / "board-only.csv").write_text(LOG)
    (tmp_path / "plan.toml").write_text(PLAN.format(url=url))
    found = cli_json("study", "plan.toml")
    cli_json("review", 1, "reject", "--reason", "My colleague botched it")
    return found


def shared(*more):
    cli_json("export", "--out", "runs.zip", "--include-logs", *more)
    text = "".join(files_of("runs.zip").values())
    return [secret for secret in SECRETS if secret in text]


def test_a_bundle_holds_nothing_private_and_gives_the_same_numbers(study, tmp_path, monkeypatch):
    assert shared() == []
    assert cli_json("verify", "runs.zip")["withheld"] == [study["study"]]
    assert "is taken as given" in cli("verify", "runs.zip").stdout
    first = files_of("runs.zip")
    monkeypatch.setenv("LLM_BANDIT_HOME", str(tmp_path / "a stranger's"))
    cli_json("import", "runs.zip")
    assert [run["regret"] for run in cli_json("runs")] == [run["regret"] for run in study["runs"]]
    assert (shared(), Store().studies.ids()) == ([], [study["study"]])
    source = Store().run(1).uid  # which marks the runs as imported
    marked = first["runs.jsonl"].replace('"source":""', f'"source":"{source}"')
    assert files_of("runs.zip")["runs.jsonl"] == marked


def test_it_holds_them_if_asked_and_then_its_id_is_checked(study):
    assert shared("--include-private") == list(SECRETS)
    assert cli_json("verify", "runs.zip")["withheld"] == []


def test_names_that_a_player_saw_are_evidence(study, server):
    cli_json("play", *player_flags(server), "--log=board-only.csv", "--names=shown", "--horizon=10")
    assert shared() == ["Embargoed", "Whales"]
    assert cli_json("verify", "runs.zip")["verified"]
    assert shared("--study", study["study"]) == []


@pytest.mark.parametrize("key", ["sk-1234", "hunter", "abc", "90210"])
def test_a_short_key_that_a_server_echoes_is_kept_nowhere(store, server, key):
    replies = [Raw(503, f"Bearer {key}"), Say(f"your key is {key}", model=f"for {key}")]
    replies.append(Raw(401, {"error": {"message": f"Incorrect key: '{key}'."}}))
    server.script = lambda seen: replies[len(server.seen) - 1]
    run = played(store, scripted(server), key=key)
    assert run.message.count("[key]") == 1
    said = [(call.error, call.answer, call.answered_by) for call in store.calls_of(run.id)]
    assert (key in repr(said), repr(said).count("[key]")) == (False, 4)


@pytest.mark.parametrize(
    ("key", "body"),
    [("4815162", {"key": 4815162}), ("hunter", "Bearer%20hunter"), ("hunter", {"hunter": "no"})],
)
def test_an_error_loses_it_however_it_is_written(store, server, key, body):
    server.script = lambda seen: Raw(401, body)
    message = played(store, scripted(server), key=key).message
    assert (key in message, "[key]" in message) == (False, True)


def test_two_spellings_of_one_log_each_keep_their_own(study, server, tmp_path):
    for text in (LOG, LOG.replace("merger", "Merger")):
        (tmp_path / "log.csv").write_text(text)
        cli_json("play", *player_flags(server), "--log=log.csv", "--names=shown", "--horizon=10")
    shared()
    assert cli_json("verify", "runs.zip")["verified"]


@pytest.mark.parametrize("key", ["1", "arm", "none", "stop"])
def test_a_placeholder_key_spoils_no_answer(store, server, key):
    server.script = lambda seen: choose(1)
    assert played(store, scripted(server), key=key).invalid == 0


@pytest.mark.skipif(sys.platform == "win32", reason="there a user's data folder is their own")
def test_only_its_owner_may_read_the_store_even_an_older_one(store):
    def others_rights():
        files = [store.home, *store.home.glob("bandit.sqlite*")]
        return {stat.S_IMODE(file.stat().st_mode) & 0o077 for file in files}

    assert others_rights() == {0}
    store.db.path.chmod(0o644)
    Store().db.close()
    assert others_rights() == {0}
