"""The source stays easy to find one's way in. `import-linter` holds the rest."""

import ast
import re
import subprocess
import sys
from collections import Counter

from tests.playing import ROOT, cli
from tests.reference import PAGE, reference

SOURCE = [file for file in (ROOT / "bandit_core").rglob("*.py") if file.name != "__init__.py"]


def test_no_folder_holds_over_15_files_and_no_two_files_share_a_name():
    assert max(Counter(file.parent for file in SOURCE).values()) < 15  # beside its __init__.py
    assert [name for name, n in Counter(file.name for file in SOURCE).items() if n > 1] == []


def test_every_public_function_of_the_analysis_says_what_it_computes():
    nodes = (
        node
        for file in SOURCE
        if "analysis" in file.parts
        for top in ast.parse(file.read_text("utf-8")).body
        for node in [top, *(top.body if isinstance(top, ast.ClassDef) else [])]
    )
    public = (node for node in nodes if isinstance(node, ast.FunctionDef) and node.name[0] != "_")
    assert [node.name for node in public if not ast.get_docstring(node)] == []


def test_the_reference_is_what_the_declarations_say():
    assert PAGE.read_text("utf-8") == reference(), "run `make reference`"


def test_help_opens_with_examples_and_groups_its_flags():
    shown = cli("play", "--help").stdout
    sections = re.findall(r"^(\w+):$", shown, re.M)
    assert sections == ["Player", "Prompt", "World", "Delay", "Log", "Limits", "Options"]
    assert shown.partition("Player:")[0].count("llm-bandit play --provider") == 3
    assert "Share and check:" in cli("--help").stdout


def test_the_command_line_starts_without_the_libraries_of_charts():
    code = "import sys, bandit_core.cli; print({'altair', 'pandas'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
