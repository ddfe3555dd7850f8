from dataclasses import replace

import pytest

from bandit_core.analysis import validation
from bandit_core.policies import formulas
from bandit_core.policies.comparators import COMPARATORS
from tests.pages import button, open_app, text_of
from tests.playing import cli, cli_json


@pytest.mark.full_size
def test_every_published_figure_is_reproduced_and_only_the_fitted_ones_are_calibrated():
    found = cli_json("validate")
    assert len(found["checks"]) == 4 + 5 + 18 + 4 + 6 + 14
    assert all(
        abs(check["ours"] - check["published"]) <= check["tolerance"] for check in found["checks"]
    )
    calibrated = [check["published"] for check in found["checks"] if check["calibrated"]]
    assert calibrated == [32.8, 42.3, 52.5, 57.3]
    assert cli("validate").output.count("pass (calibrated)") == 4
    about = button(open_app("about"), "Recompute them").click().run()
    assert "All 51 figures are within their tolerance" in text_of(about)


def spoil(monkeypatch, id_, policy):
    monkeypatch.setitem(COMPARATORS, id_, replace(COMPARATORS[id_], policy=policy))


def thompson_that_counts_a_click_as_a_miss_too(seen, draws):
    return draws.beta(1 + seen.reward, 1 + seen.reported)


@pytest.mark.parametrize(
    ("table", "id_", "policy"),
    [
        (validation.original_study, "ucb1", formulas.greedy),
        (validation.rmab_cwh, "round-robin", formulas.uniform),
        (validation.krishnamurthy, "thompson", thompson_that_counts_a_click_as_a_miss_too),
        (validation.besson, "thompson", formulas.posterior_greedy),
    ],
)
@pytest.mark.full_size
def test_each_table_notices_a_broken_policy(monkeypatch, table, id_, policy):
    spoil(monkeypatch, id_, policy)
    assert not all(check.passed for check in table())


def test_a_miss_is_named_and_exits_1(monkeypatch):
    spoil(monkeypatch, "ucb1", formulas.greedy)
    for source in list(validation.SOURCES):
        monkeypatch.delitem(validation.SOURCES, source)
    monkeypatch.setitem(validation.SOURCES, "not yet cached", validation.original_study)
    result = cli("validate")
    assert result.exit_code == 1
    [missed] = [line for line in result.output.splitlines() if "MISS" in line]
    assert missed.startswith("UCB1")
    assert "1 of 4 figures miss" in result.output
