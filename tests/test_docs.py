"""The manual's examples, run as they are written."""

import re
import shlex
import shutil

import pytest

from tests.playing import ROOT, cli

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_examples_run_and_the_links_lead_somewhere(page, tmp_path, monkeypatch, server):
    text = page.read_text(encoding="utf-8")
    for target in re.findall(r"\]\(([^)#:]+)[#)]", text):
        assert (page.parent / target).exists(), target
    monkeypatch.chdir(tmp_path)
    shutil.copytree(ROOT / "data", "data")
    monkeypatch.setenv("ANTHROPIC_API_KEY", "made-up")
    for language, block in re.findall(r"```(\w+)\n(.*?)```", text, re.S):
        if language == "toml":  # two seeds, and both players on the loopback server
            block = block.replace("http://127.0.0.1:8080/v1", server.url()).replace(
                "s = 20", "s = 2"
            )
            block = block.replace(
                '"anthropic"', f'"anthropic"\nbase_url = "{server.url("anthropic")}"'
            )
            (tmp_path / "plan.toml").write_text(block)
        elif language == "python":
            exec(block, {})
        for line in re.findall(r"^python -m bandit_core (.*)", block, re.M):
            result = cli(*shlex.split(line, comments=True))
            assert result.exit_code == 0, result.output
