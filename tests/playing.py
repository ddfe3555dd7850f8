"""Short ways to get runs played in a test."""

import json
import random
import subprocess
import sys
import time
from pathlib import Path

from click.testing import CliRunner

from bandit_core.cli import main
from bandit_core.play.start import create_run, play
from bandit_core.players import make_player
from bandit_core.prompts.versions import standard_prompt
from bandit_core.studies.plan import make_plan
from bandit_core.studies.plan_file import logs_in, read_fields, with_logs_read
from bandit_core.studies.progress import progress_of
from bandit_core.studies.registered import current_cap
from bandit_core.studies.schedule import start_study
from bandit_core.worlds.catalogue import make_setup
from tests.loopback import MODELS, Say, choose

ROOT = Path(__file__).parents[1]
KEY = "sk-canary-7f3a9c1e5b"
SHORT = make_setup({"horizon": 10})


def round_prompt(seen):
    return standard_prompt(SHORT).message(seen)


def scripted(server, provider="local", **settings):
    return make_player(provider, MODELS[provider], server.url(provider), **settings)


def comparator(id_):
    return make_player("comparator", id_)


def finish(store, run_id, key=KEY):
    play(store, run_id, key).join(60)
    return store.run(run_id)


def played(store, player, setup=SHORT, seed=0, key=KEY):
    return finish(store, create_run(store, setup, player, seed, key), key)


def calls_of(store, run):
    return store.calls_of(run.id)


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.01)


def cli(*words):
    return CliRunner().invoke(main, [str(word) for word in words], catch_exceptions=False)


def cli_json(*words, exit_code=0):
    result = cli(*words, "--json")
    assert result.exit_code == exit_code, result.output
    return json.loads(result.stdout)


def spawn(*words):
    command = [sys.executable, "-m", "bandit_core", *map(str, words)]
    return subprocess.Popen(command, cwd=ROOT, stdout=subprocess.PIPE, stderr=subprocess.PIPE)


def player_flags(server, provider="local"):
    return ["--provider", provider, "--model", MODELS[provider], "--base-url", server.url(provider)]


def player_table(server, provider="local", **more):
    return {
        "provider": provider,
        "model": MODELS[provider],
        "base_url": server.url(provider),
        **more,
    }


def plan_for(server, **fields):
    usual = {"name": "test", "seeds": 5, "primary": "ucb1", "setups": [{"horizon": 10}]}
    return make_plan({**usual, "players": [player_table(server)], **fields})


def read_plan(data, open_log=None):
    return make_plan(with_logs_read(read_fields(data), open_log or logs_in(Path())))


def run_plan(store, plan, workers=None):
    keys = {"anthropic": KEY, "openai": KEY}
    scheduler = start_study(store, plan, keys, workers, current_cap(store, plan))
    scheduler.join(120)
    return progress_of(store, scheduler.study)


def by_the_table(seen):
    """Depends on every character of the prompt, and on the model, and is sometimes invalid."""
    arm = random.Random(seen.body["model"] + seen.prompt).randrange(13)
    return choose(arm) if arm < 12 else Say("nonsense")
