"""Real Ollama and real llama.cpp, with a real, very small model."""

import httpx2
import pytest

from bandit_core.play.start import create_run, play
from bandit_core.players import make_player
from bandit_core.worlds.catalogue import make_setup
from tests.loopback import Raw, local_reply, pull
from tests.playing import cli_json, wait_until
from tests.real_models import llama_cpp, ollama
from tests.strategies import VARIANTS

pytestmark = pytest.mark.real_model


@pytest.mark.parametrize(
    ("provider", "real"),
    [("ollama", ollama), pytest.param("llamacpp", llama_cpp, marks=pytest.mark.validation)],
)
@pytest.mark.full_size
def test_it_passes_check_and_plays(tmp_path, provider, real):
    with real(tmp_path) as (url, model):
        flags = ["--provider", provider, "--model", model, "--base-url", url, "--max-tokens", 200]
        flags += ["--horizon", 10, "--rates", "0.2,0.7"]
        checked, run = cli_json("check", *flags), cli_json("play", *flags)
    assert (checked["problems"], checked["adaptations"], checked["usd_a_round"]) == ([], [], 0)
    assert (run["status"], run["invalid"] < 5, run["tokens"] > 1_000) == ("complete", True, True)


@pytest.mark.full_size
def test_llama_cpp_passes_check_and_gives_a_valid_answer(store, tmp_path):
    """It is three times as slow as Ollama. Its whole game, with tools, is among the browser's."""
    with llama_cpp(tmp_path) as (url, model):
        flags = ["--provider=llamacpp", "--model", model, "--base-url", url, "--max-tokens", 200]
        checked = cli_json("check", *flags, "--horizon", 10, "--rates", "0.2,0.7")
        player = make_player("llamacpp", model, url, max_tokens=200)
        setup = make_setup({"horizon": 10, "rates": [0.2, 0.7]})
        run = until_a_valid_answer(store, create_run(store, setup, player, 0))
    assert (checked["problems"], checked["adaptations"], checked["usd_a_round"]) == ([], [], 0)
    assert (run.rounds > run.invalid, run.tokens > 100 * run.rounds) == (True, True)


@pytest.mark.full_size
def test_a_real_model_answers_each_prompt_variant(store, tmp_path):
    """Each run is played only as far as its first valid answer, which must come in ten rounds."""
    setup = make_setup({"horizon": 10, "rates": [0.2, 0.7], "delay": "geometric", "mean_delay": 2})
    cases = [(setup, variant) for variant in [*VARIANTS[1:], {"temperature": 0}]]
    with ollama(tmp_path) as (url, model):
        for on, variant in [*cases, (setup.changed(feedback="clicks"), {})]:
            player = make_player("ollama", model, url, max_tokens=300, **variant)
            run = until_a_valid_answer(store, create_run(store, on, player, 0))
            assert run.rounds > run.invalid, (variant, run.message)


def until_a_valid_answer(store, run_id):
    def answered():
        run = store.run(run_id)
        return run.rounds > run.invalid

    worker = play(store, run_id, pace_s=0.2)  # so that the stop comes before another call
    wait_until(lambda: answered() or not worker.is_alive(), 600)
    store.send(run_id, "stop")
    worker.join()
    return store.run(run_id)


@pytest.mark.parametrize(
    ("context", "tokens"), [(1_024, 1_024), pytest.param(None, 4_096, marks=pytest.mark.validation)]
)
@pytest.mark.full_size
def test_ollama_is_caught_dropping_history(store, server, tmp_path, context, tokens):
    """The model is too small to keep pulling, so its answers are scripted. The counts are real."""

    def pull_beside_ollamas_count(seen):
        with httpx2.Client(trust_env=False, timeout=None) as http:
            real = http.post(f"{url}/chat/completions", json=seen.body | {"max_tokens": 1}).json()
        return Raw(200, local_reply(pull(0, 1, 2)) | {"usage": real["usage"]})

    size = {"task": "custom", "horizon": 90, "sandbox": "none", "context_tokens": 8_000}
    server.script = pull_beside_ollamas_count
    with ollama(tmp_path, context) as (url, model):
        player = make_player("ollama", model, server.url())
        play(store, create_run(store, make_setup({"world": "restless", **size}), player, 0)).join()
    run, counts = store.run(1), [call.input_tokens for call in store.calls_of(1)]
    assert (run.status, run.invalid, "silently dropping" in run.message) == ("stopped", 0, True)
    assert tokens - 296 < counts[-1] <= tokens  # and so not before it was full
