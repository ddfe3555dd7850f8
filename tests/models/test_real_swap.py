"""Another file of weights behind one name, on a real llama.cpp server."""

import shutil

import pytest

from tests.needs import require
from tests.playing import cli, cli_json
from tests.real_models import model_file
from tests.servers import free_port, serving

pytestmark = [pytest.mark.real_model, pytest.mark.full_size]


def test_another_file_cannot_resume_a_test_and_takes_its_own(store, tmp_path, no_trial_of_thinking):
    program = require(shutil.which("llama-server"), "llama.cpp's llama-server is not on PATH")
    port = free_port()
    score = ["score", "--provider=llamacpp", "--model=mine", "--seeds=1", "--max-tokens=16"]
    score += ["--base-url", f"http://127.0.0.1:{port}/v1"]

    def loaded(name):
        """With no alias, the server reports its file."""
        (tmp_path / name).symlink_to(model_file())
        command = [program, "-m", name, "--host", "127.0.0.1", "-c", "2048", "-np", "1", "-t", "1"]
        command += ["--device", "none", "--flash-attn", "on"]
        return serving(command, "--port", "/health", tmp_path / "log", tmp_path, port=port)

    with loaded("monday.gguf"):
        first = cli_json(*score, "--max-calls=1", exit_code=1)
    with loaded("friday.gguf"):
        resumed = cli(*score, "--max-calls=2")
        assert "is from friday.gguf, and the earlier ones are from monday.gguf" in resumed.stderr
        second = cli_json(*score, "--fresh", "--max-calls=1", exit_code=1)
    assert (first["answered_by"], second["answered_by"]) == (["monday.gguf"], ["friday.gguf"])
    assert sum(run.rounds for run in store.all_runs()) == 2
