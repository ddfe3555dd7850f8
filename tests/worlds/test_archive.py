import io
import random
import re

import numpy as np
import pytest

from bandit_core import evaluate
from bandit_core.errors import InputError
from bandit_core.policies.simulate import simulate
from bandit_core.worlds.log_files.log_setup import setup_from_log
from tests.archives import archive_of, file_text, made_up_tests
from tests.playing import cli, cli_json

ROWS = made_up_tests(12)


def rates_by_test(rows):
    tests = {}
    for test, headline, shown, clicks, _ in rows:
        tests.setdefault(test, {})[headline] = clicks / shown
    return tests


def test_each_seed_plays_another_test_with_its_own_headlines_and_rates():
    setup, tests = archive_of(ROWS, horizon=10), rates_by_test(ROWS)
    played = []
    for seed in range(12):
        own = setup.at(seed)
        played.append(dict(zip(own.names, own.episode([seed]).means[0, 0], strict=True)))
    assert sorted(map(sorted, played)) == sorted(map(sorted, tests.values()))
    assert all(rates in tests.values() for rates in played)
    assert played != list(tests.values())
    with pytest.raises(InputError, match=r"has 12 tests.*none for seed 12"):
        setup.at(12)


def test_the_order_of_the_rows_changes_nothing():
    shuffled = random.Random(0).sample(ROWS, len(ROWS))
    assert archive_of(shuffled).record() == archive_of(ROWS).record()


def test_a_seed_plays_the_same_alone_as_among_tests_of_other_sizes():
    setup = archive_of(ROWS, horizon=10, readers_per_pull=100)
    together = simulate("thompson", setup, range(12)).regret[:, -1]
    assert together.tolist() == [
        simulate("thompson", setup.at(seed), [seed]).regret[0, -1] for seed in range(12)
    ]


def test_the_base_rate_is_the_mean_of_the_other_tests():
    means = {test: np.mean([*rates.values()]) for test, rates in rates_by_test(ROWS).items()}
    for test in archive_of(ROWS).archive.held.values():
        others = [mean for name, mean in means.items() if name != test.name]
        assert test.base_rate == pytest.approx(np.mean(others), rel=1e-5)


def test_arms_keeps_the_tests_with_enough_and_chooses_blind_to_their_results():
    large = [rates for rates in rates_by_test(ROWS).values() if len(rates) >= 4]
    setup, notes = setup_from_log(io.BytesIO(file_text(ROWS).encode()), "a.csv", {"arms": 4})
    assert f"Kept {len(large)} tests" in notes[-1]
    assert f"Left out {12 - len(large)} with fewer than 4 arms" in notes[-1]
    other = archive_of([(*row[:3], row[2] - row[3]) for row in ROWS], arms=4)
    for seed in range(len(large)):
        assert (setup.at(seed).arms, setup.at(seed).names) == (4, other.at(seed).names)


def test_totals_thin_arms_and_lone_headlines_are_left_out_and_told():
    shown, clicks = (sum(row[at] for row in ROWS if row[0] == "t1") for at in (2, 3))
    text = file_text(ROWS) + f"t0,Seen twice,2,1\nt1,All of them,{shown},{clicks}\n"
    text += "lone,Only one,900,9\nTotal,,99999,999\n"
    setup, notes = setup_from_log(io.BytesIO(text.encode()), "a.csv", {})
    assert setup == archive_of(ROWS)
    for told in ("2 rows as totals", "1 with fewer than 2 arms", "1 arm with too few impressions"):
        assert told in " ".join(notes)


def test_a_row_for_each_reader_gives_the_same_archive_as_counts():
    rows = [(test, arm, 40, clicks) for test in "ab" for arm, clicks in (("x", 9), ("y", 20))]
    lines = [f"{t},{arm},{int(n < clicks)}" for t, arm, shown, clicks in rows for n in range(shown)]
    text = "\n".join(["wave,headline,click", *lines])
    setup, _ = setup_from_log(io.BytesIO(text.encode()), "a.csv", {"test_column": "Wave"})
    assert setup == archive_of(rows)


@pytest.mark.parametrize("spread", [0, 0.15, 0.5])
def test_the_noise_is_what_the_measured_lead_has_over_the_true_one(spread):
    rows = made_up_tests(1_000, spread=spread)
    true = {}
    for test, *_, rate in rows:
        true.setdefault(test, []).append(rate)
    archive = archive_of(rows).archive
    lead = np.mean([max(rates) - np.mean(rates) for rates in true.values()])
    assert archive.lead - archive.noise == pytest.approx(lead, abs=0.12 * archive.lead)


def test_the_command_line_guesses_the_column_and_refuses_more_seeds_than_tests(tmp_path):
    (file := tmp_path / "tests.csv").write_text(file_text(ROWS))
    shown = cli("baselines", "--log", file, "--horizon=10")
    assert "Taking test_id as the test column" in shown.stderr
    assert re.search("seeds 0 to 11.*is noise in the counts", shown.stdout, re.S)
    uniform = cli_json("baselines", "--log", file, "--horizon=300", "--seeds=12")["policies"]
    lead = np.mean(
        [max(rates.values()) - np.mean([*rates.values()]) for rates in rates_by_test(ROWS).values()]
    )
    assert uniform["uniform"]["regret"]["mean"] == pytest.approx(300 * lead, rel=0.08)
    assert "has 12 tests" in cli("baselines", "--log", file, "--seeds=13").stderr


def test_a_tiny_test_is_left_out():
    tiny = [("tiny", "Both clicked", 2, 2), ("tiny", "None did", 3, 0)]
    assert archive_of([*ROWS, *tiny]) == archive_of(ROWS)


def test_tests_in_merged_cells_are_not_pooled():
    merged = [("a", "A", 900, 9), ("", "B", 900, 5), ("b", "C", 900, 7), ("", "D", 900, 3)]
    with pytest.raises(InputError, match="Row 3"):
        archive_of(merged)


def test_a_column_that_an_archive_cannot_use_is_named():
    text = file_text(ROWS).replace("\n", ",3\n").replace("clicks,3", "clicks,delay", 1)
    _, notes = setup_from_log(io.BytesIO(text.encode()), "a.csv", {})
    assert "The column delay is not used" in " ".join(notes)


def test_evaluate_plays_tests_of_different_sizes(tmp_path):
    rows = [
        f"{test},h{test}{arm},1000,{20 + 9 * arm}"
        for test in range(6)
        for arm in range(2 + test % 2)
    ]
    (log := tmp_path / "tests.csv").write_text(
        "test,headline,impressions,clicks\n" + "\n".join(rows)
    )
    found = evaluate(lambda seen, draws: seen.mean, 6, log=log, horizon=10, readers_per_pull=100)
    assert found["adjusted_difference"].notna().all()
