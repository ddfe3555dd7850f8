"""The manual's examples, run as they are written. In their output, `...` stands for anything."""

import doctest
import re
import shlex
import shutil
from contextlib import ExitStack
from pathlib import Path

import pytest

from tests.adapters.doors import ors_server
from tests.playing import ROOT, cli

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
COMMAND = "python -m bandit_core "
LOOSELY = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE


@pytest.fixture
def running():
    with ExitStack() as stack:
        yield stack


def assert_prints(example, shown, printed):
    assert shown.strip(". \n"), f"{example} shows no output"
    assert doctest.OutputChecker().check_output(shown, printed, LOOSELY), f"{example}\n{printed}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\(([^)#:]*)#?([^):]*)\)", page.read_text("utf-8")):
        file = page.parent / (target or page.name)
        assert file.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", file.read_text("utf-8").lower(), re.M)
            anchors = [re.sub(r"[^\w -]", "", heading).replace(" ", "-") for heading in headings]
            assert anchor in anchors


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
@pytest.mark.full_size
def test_the_examples_print_what_the_page_shows(page, tmp_path, monkeypatch, capfd, running):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    shutil.copytree(ROOT / "data", "data")
    if "BANDIT_URL" in page.read_text("utf-8"):
        monkeypatch.setenv("BANDIT_URL", running.enter_context(ors_server(tmp_path)).url)
    blocks = iter(re.findall(r"```(\w+)\n(.*?)```", page.read_text("utf-8"), re.S))
    for language, block in blocks:
        if language == "toml" or re.match(r"# \w+\.py\n", block):  # its first line names its file
            Path(block.split()[1]).write_text(block, "utf-8")
        elif language == "csv":
            Path("counts.csv").write_text(block, "utf-8")
        elif language == "python":  # the next block is its output
            exec(block, {})
            assert_prints(block, next(blocks)[1], capfd.readouterr().out)
        elif language == "console":
            for line, shown in re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", block, re.M):
                result = cli(*shlex.split(line.removeprefix(COMMAND)))
                assert result.exit_code == 0, result.output
                assert_prints(line, shown, result.stdout)
        else:
            assert COMMAND not in block, "a command belongs in a console block, with its output"
