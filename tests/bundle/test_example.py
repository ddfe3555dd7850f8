"""The shipped recordings, which every later release must go on verifying."""

import pytest

from bandit_core.bundle.mismatch import Mismatch
from bandit_core.bundle.verify import verify
from bandit_core.shipped import EXAMPLE_AGENT, EXAMPLE_RUNS, EXAMPLE_STUDY, EXAMPLE_TESTS
from tests.bundles import edited
from tests.playing import ROOT, cli_json


@pytest.mark.parametrize(
    "file",
    [EXAMPLE_AGENT, EXAMPLE_RUNS, EXAMPLE_STUDY, ROOT / "data/example-archive.zip"],
    ids=lambda path: path.stem,
)
def test_a_shipped_bundle_verifies_and_is_small(file):
    assert cli_json("verify", file)["runs"] >= 5
    assert file.stat().st_size < 2_000_000


@pytest.mark.full_size
@pytest.mark.parametrize(
    ("file", "runs", "scores"),
    [
        (ROOT / "tests/released/example-tests-1.zip", 56, [[1, -12, 13], [-13, -34, 7]]),
        (EXAMPLE_TESTS, 75, [[23, -34, 80], [-8, -74, 58], [-22, -102, 59]]),
    ],
    ids=["version 1", "version 2"],
)
def test_the_shipped_tests_verify_and_keep_their_scores(file, runs, scores):
    assert cli_json("import", file) == {"verified": True, "imported": runs, "altered": []}
    rows = cli_json("leaderboard")["rows"]
    assert [list(map(round, row["score"].values())) for row in rows] == scores


@pytest.mark.parametrize(
    ("name", "pattern", "replacement", "named"),
    [
        ("calls.jsonl", r'(\\"arm\\": ?)[0-8]', r"\g<1>9", r"call \d+: the arm"),
        ("calls.jsonl", "Round 7 of", "Round 8 of", "call 7: the prompt"),
        ("calls.jsonl", r'"latency_s":', '"latency_s":1', "runs.csv, line 2"),
        ("calls.jsonl", '"ai_generated":true', '"ai_generated":false', "AI-generated mark"),
        ("calls.jsonl", '"outcome":"valid"', '"outcome":"failed"', "AI-generated mark"),
        ("calls.jsonl", '"at":"20', '"at":"19', "dated before"),
        ("runs.jsonl", '"reward":0.0', '"reward":1.0', r"round \d+: the reward"),
        ("runs.jsonl", "news story", "news item", "the system prompt"),
        ("runs.jsonl", '"seed":0', '"seed":1', "the episode"),
        ("bundle.json", "thompson", "ucb1", "the hash"),
        ("comparisons.csv", r"primary,5,", "primary,5,1", "comparisons.csv, line 2"),
    ],
)
@pytest.mark.full_size
def test_one_change_fails_it(name, pattern, replacement, named):
    with pytest.raises(Mismatch, match=named):
        verify(edited(EXAMPLE_RUNS, name, pattern, replacement))
