"""The standard test's forms and versions: what is private, what is refused and what is kept."""

import json
import shutil
import sqlite3
from contextlib import closing
from itertools import islice
from pathlib import Path

import pytest

import bandit_core
from bandit_core.analysis.scoring.standard import SECTIONS, StandardTest
from bandit_core.errors import InputError
from bandit_core.prompts.puzzles.forms import MARGINS, PUBLIC_SEEDS
from bandit_core.store import CallFilter
from tests.bundles import files_of
from tests.playing import cli, cli_json, player_flags

pytestmark = pytest.mark.usefixtures("undrawn_charts")

FIRST_TEST = Path(__file__).parents[1] / "released/store-6-bundle-5"
GREEDY = ["score", "--provider", "comparator", "--model", "greedy", "--seeds", 1]


@pytest.mark.full_size
def test_a_private_forms_number_and_positions_are_shared_only_when_asked(store, tmp_path):
    found = cli_json(*GREEDY, "--form", "new", "--out", tmp_path / "card")
    number, seed = str(found["form"]), str(store.runs()[0].seed)
    assert found["form"] > 10**9  # which fails once in nine million
    public = cli_json(*GREEDY)
    assert (public["form"], public["sections"] != found["sections"]) == (0, True)

    card = (tmp_path / "card/report-card.html").read_text("utf-8")
    assert ("private form" in card, number in card, "known to be" in card) == (True, False, False)
    cli_json("export", "--out", shared := tmp_path / "shared.zip")
    cli_json("export", "--out", whole := tmp_path / "whole.zip", "--include-private")
    for bundle, holds_them in ((shared, False), (whole, True)):
        text = "".join(files_of(bundle).values())
        assert (number in text, seed in text) == (holds_them, holds_them)
        assert cli("verify", bundle).exit_code == 0


@pytest.mark.parametrize("form", ["-1", "two", "1.5", "9" * 30])
def test_a_form_that_is_no_number_is_refused_with_the_way_out(form):
    refused = cli(*GREEDY, "--form", form, "--dry-run")
    assert (refused.exit_code, "give 0 for the public one" in refused.stderr) == (2, True)


def test_the_public_games_cannot_be_played_outside_the_test(store):
    game = {"rates_from": "beta:1,1", "arms": 5, "horizon": 60}
    assert StandardTest().section_seeds(1)[SECTIONS["instant"].setup][0] == PUBLIC_SEEDS[0]
    with pytest.raises(InputError, match="kept for the games of the standard test"):
        bandit_core.open_run("mine", PUBLIC_SEEDS[0], **game)
    flags = ["--rates-from=beta:1,1", "--arms=5", f"--seed={PUBLIC_SEEDS[0]}"]
    assert cli("play", "--provider=comparator", "--model=greedy", *flags).exit_code == 2
    assert store.all_runs() == []


def test_puzzles_export_with_their_answers(tmp_path):
    cli_json("puzzles", "--seed", 7, "--pairs", 7, "--out", out := tmp_path / "puzzles.jsonl")
    rows = [json.loads(line) for line in out.read_text().splitlines()]
    assert list(rows[0])[:5] == ["pair", "skill", "system", "prompt", "best_arm"]
    assert tuple(row["margin"] for row in rows[::2]) == MARGINS
    for row in rows:
        known = f"Arm {{}}: its click rate is known to be {row['known_rate']:.3f}."
        takes_the_known = known.format(row["best_arm"]) in row["prompt"]
        assert takes_the_known == (row["known_rate"] > row["even_at"])
        assert abs(row["known_rate"] - row["even_at"]) == pytest.approx(row["margin"], abs=6e-4)


@pytest.mark.full_size
def test_a_test_of_version_1_that_has_begun_is_finished_and_has_its_own_leaderboard(home):
    home.mkdir(exist_ok=True)
    shutil.copy(FIRST_TEST / "bandit.sqlite", home)
    [recorded] = json.loads((FIRST_TEST / "readings.json").read_text())["leaderboard"]["rows"]
    with closing(sqlite3.connect(home / "bandit.sqlite")) as database, database:
        last = "(SELECT max(id) FROM runs WHERE study = ?)"
        database.execute("DROP TRIGGER keep_reviews")
        for rows in ("moves WHERE run", "reviews WHERE run", "runs WHERE id"):
            database.execute(f"DELETE FROM {rows} = {last}", [recorded["study"]])
    assert cli_json("leaderboard")["rows"] == []
    finished = cli_json(*GREEDY)
    assert (finished["test"], finished["study"]) == (1, recorded["study"])
    assert finished["score"] == pytest.approx(recorded["score"])

    assert cli_json(*GREEDY, "--fresh")["test"] == cli_json("leaderboard")["test"] == 2
    [row] = cli_json("leaderboard", "--test", 1)["rows"]
    assert row["study"] == recorded["study"]


def test_no_plan_file_starts_a_new_test_of_version_1(tmp_path):
    (plan := tmp_path / "plan.toml").write_text('name = "old"\ntest = 1\n')
    refused = cli("study", plan)
    assert (refused.exit_code, "the standard test needs no plan" in refused.stderr) == (2, True)


def test_a_repeated_pull_never_answers_the_next_puzzle_unseen():
    for run in islice(bandit_core.take_test("mine", seeds=1), 1):
        first, before = run.seen.round, run.prompt
        run.pull(1, round=first)
        second = run.prompt
        run.pull(1, round=first)
        assert before != second == run.prompt


@pytest.mark.full_size
def test_a_new_form_is_resumed_and_reused_and_stays_out_of_the_audit_log(store, server):
    command = ["score", *player_flags(server), "--seeds=1", "--form=new", "--workers=4"]
    form = cli_json(*command, "--max-calls=3", exit_code=1)["form"]
    called, _ = next(store.calls(CallFilter()))  # whichever run's worker went first
    assert (cli_json("audit"), len(cli_json("audit", f"--run={called}")) > 0) == ([], True)
    assert cli_json(*command, "--max-calls=700")["form"] == form
    assert (cli_json(*command, "--reuse")["form"], len(server.seen)) == (form, 660)
    assert str(form) not in cli("leaderboard").stdout + cli("leaderboard", "--json").stdout


def test_with_no_seeds_given_a_shorter_finished_test_does_not_stand_for_the_usual_one():
    cli_json(*GREEDY)
    assert cli_json(*GREEDY[:-2], "--dry-run")["runs"] == 8


def test_a_cards_file_does_not_show_the_folder_of_the_models_file(server, tmp_path):
    flags = ["--provider=local", "--model=/home/zoe/tuned.gguf", "--base-url", server.url()]
    cli("score", *flags, "--max-calls=3", "--out", tmp_path)
    card = (tmp_path / "report-card.html").read_text("utf-8")
    assert ("tuned.gguf" in card, "zoe" in card) == (True, False)
