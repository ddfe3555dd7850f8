import io

import numpy as np
import pytest

from bandit_core.bundle.verify import verify
from bandit_core.errors import InputError
from bandit_core.worlds.game import Game
from bandit_core.worlds.log_files.log_setup import setup_from_log
from tests.bundles import files_of
from tests.playing import cli, cli_json, player_flags

ROWS = [("b", 1, 0)] * 3 + [("b", 0, 2)] * 9 + [("a", 1, 1)] * 6 + [("a", 0, 99)] * 4
CLEAN = "story,click,delay,note\n" + "".join(f"{a},{c},{d},private\n" for a, c, d in ROWS)


def read(text, keep=None, delay="delay", **fields):
    how = {"horizon": 10, "delay_column": delay, "keep_largest": keep}
    return setup_from_log(io.BytesIO(text.encode()), "log.csv", how | fields)[0]


def test_the_logs_own_rates_are_the_truth():
    setup = read(CLEAN)
    assert (setup.rates, setup.log.rows) == ((0.6, 0.25), {"a": 10, "b": 12})


@pytest.mark.parametrize(
    "text",
    [
        CLEAN.replace(",", ";"),
        CLEAN.replace(",", "\t"),
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.upper(),
        "Campaign,Spring\nRandomised,yes\n" + CLEAN,
        "Export, May, 2026, by, hand\n" + CLEAN.replace(",", ";").replace("private", "0,1"),
        CLEAN.replace("a,1", "\uff41,\uff11", 2),
        CLEAN.replace("a,", "A,", 3),
        CLEAN.replace(",", " , "),
        CLEAN.replace("\n", "\n\n,,,\n"),
        "Clicks, November\nExported by hand,,,\n\n" + CLEAN,
        "Clicks, by story, and day, all told\n" + CLEAN.replace(",", ";"),
        CLEAN.replace("a,1", "a,Yes").replace("a,0", "a,no").replace("b,1", "b,TRUE"),
        CLEAN.replace("private", '"one, two\nthree"').replace("99", "never"),
        "\n".join([CLEAN.splitlines()[0], *CLEAN.splitlines()[:0:-1]]),
    ],
    ids=range(15),
)
def test_a_file_as_people_save_it_gives_the_clean_result(text):
    assert read(text) == read(CLEAN)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN + "a,maybe,0,x", "Row 24 has the click 'maybe'"),
        (CLEAN.replace("b,1,0", "b,maybe,5", 1), "Row 2 has the click 'maybe'"),
        ("Title\n\n" + CLEAN + ",1,0,x", "Row 26 has no arm"),
        (CLEAN + "a,1,1.000,x", "Row 24 has the delay '1.000'"),
        (CLEAN + "a,1,,x", "Row 24 has the delay ''"),
        (CLEAN + "a,1", "Row 24 has 2 cells"),
        (CLEAN + "a,b,1,0,x", "Row 24 has 5 cells"),
        (CLEAN + "c,1,0,x\n" * 5, "Arm c has 5 rows, fewer than the 10 rounds. Shorten"),
        (CLEAN.replace("story", "thing"), "no obvious arm column.*thing, click"),
        (CLEAN.replace("note", "Click"), "2 columns named click"),
        (CLEAN.replace("b,", "a,"), "has 1 arm,"),
        ("", "No table"),
        (CLEAN + "a,1,0", "Row 24 has 3 cells"),
        (CLEAN.replace("private", '"Big news', 1), "Row 2 opens a quote"),
        (
            CLEAN.replace("private", '"Big', 1).replace("9,private", '9,12"', 1),
            "Row 2 opens a quote",
        ),
    ],
    ids=range(15),
)
def test_a_bad_log_is_named_with_its_row(text, message):
    with pytest.raises(InputError, match=message):
        read(text)


def test_the_ways_out_of_a_short_arm():
    short = CLEAN + "c,1,0,x\n" * 5
    assert read(short, keep=2).log.tally == read(CLEAN).log.tally
    assert read(short, with_replacement=True).episode([0]).luck[0, :, 2].tolist() == [0] * 10


def test_numbers_sort_as_numbers():
    text = "arm,click\n" + "10,1\n9.0,0\n9,1\n" * 10
    assert list(read(text, delay=None).log.rows) == ["9", "10"]


def test_each_row_is_replayed_once_with_its_own_delay_in_the_seeds_order():
    game = Game(read(CLEAN), range(20))
    for _ in range(10):
        game.pull(np.zeros(20, dtype=int))
    assert set(game.rewards.sum(axis=1)) == {6}
    assert np.array_equal(game.episode.delays[:, :, 0], np.where(game.rewards, 1, 10))
    assert len({tuple(row) for row in game.rewards}) > 15


def test_a_long_log_is_sampled_evenly_and_without_repeats():
    setup = read("arm,click\n" + "a,1\n" + "a,0\n" * 49 + "b,0\n" * 50, delay=None)
    clicks = (setup.episode(range(2000)).luck[:, :, 0] == 0).sum(axis=1)
    assert (clicks.max(), clicks.mean()) == (1, pytest.approx(10 / 50, abs=0.03))
    assert np.array_equal(setup.episode([7]).luck[0], setup.episode(range(9)).luck[7])


def test_warnings():
    def warned(a_rows, b_rows, a_clicks):
        text = "arm,click\n" + "a,1\n" * a_clicks + "a,0\n" * (a_rows - a_clicks) + "b,0\n" * b_rows
        return " ".join(read(text, delay=None, horizon=100).warnings())

    assert warned(200, 210, 100) == ""
    assert "uniformly randomised" in warned(200, 400, 100)
    assert read("arm,click\n" + "a,1\nb,0\n" * 100 + "c,0\n" * 50, keep=2, delay=None).log.uneven
    assert "read as rounds" in " ".join(read(CLEAN.replace(",2,", ",7200,")).warnings())
    assert "to 1,000 readers" in warned(200, 200, 1)


def test_an_oversized_or_undecodable_file_is_refused(tmp_path):
    (file := tmp_path / "log.csv").write_bytes(bytes(range(256)))
    assert "Save it as CSV UTF-8" in cli("baselines", "--log", file).stderr
    with file.open("wb") as out:
        out.truncate(200_000_001)
    assert "over 200 MB" in cli("baselines", "--log", file).stderr


def test_a_run_outlives_its_file_and_its_bundle_holds_no_other_column(server, tmp_path):
    (file := tmp_path / "log.csv").write_text(CLEAN.replace("a,", "alpha,"))
    columns = ["--arm-column", "Story", "--click-column", "click"]
    run = cli_json("play", "--log", file, *columns, "--horizon", 10, *player_flags(server))
    assert run["regret"] == pytest.approx(5 * 0.35)
    assert "alpha" not in str(server.seen)
    file.unlink()
    cli_json("review", 1, "accept")
    bundle = tmp_path / "out.zip"
    assert "no other column" in cli("export", "--include-logs", "--out", bundle).stderr
    with bundle.open("rb") as opened:
        verify(opened)
    assert "private" not in str(files_of(bundle))
    assert "no other column" in files_of(bundle)["report.html"]
