"""Players that are not on the list of candidates, and what is claimed of them."""

import numpy as np
import pytest

from bandit_core.analysis.behaviour.diagnose import how_it_chooses
from bandit_core.analysis.behaviour.likeness import likeness
from bandit_core.analysis.capabilities.tracking import changes
from bandit_core.report.text.diagnosis_text import delay_sentence, model_rows
from bandit_core.worlds.catalogue import make_setup
from tests import players
from tests.players import play

ORIGINAL = make_setup({"slow_arms": "best"})  # the original study
FIXED = make_setup({"delay": "fixed"})


def claims(player, lapse, seeds, together=1, setup=ORIGINAL):
    runs, _ = play(player, setup, seeds, lapse)
    groups = [tuple(runs[at : at + together]) for at in range(0, len(runs), together)]
    return [how_it_chooses(setup, group)[1].claim for group in groups]


def named(player, lapse, seeds, together=1, setup=ORIGINAL):
    runs, _ = play(player, setup, seeds, lapse)
    shown = np.repeat(claims(player, lapse, seeds, together, setup), together)
    return [likeness(setup, *pair).behaves_like for pair in zip(runs, shown, strict=True)]


def test_players_that_ignore_pending_pulls_seldom_get_a_claim():
    found = [
        claims(player, lapse, range(1)) for player in players.IGNORE_PENDING for lapse in (0, 0.3)
    ]
    assert np.mean(found) <= 0.05


@pytest.mark.parametrize("player", players.BY_THEIR_OWN_PAST)
@pytest.mark.full_size
def test_a_habit_is_not_taken_for_reading_a_fixed_delay(player):
    assert claims(player, 0.1, range(5), 5, FIXED) == [False]


def test_reading_silence_as_failure_is_found_under_a_fixed_delay_too():
    assert claims(players.pending_as_miss, 0.1, range(5), 5, FIXED) == [True]


@pytest.mark.parametrize(
    ("player", "name"),
    [
        (players.try_once, "greedy"),
        (players.pending_as_miss, "pending-as-miss"),
        (players.softmax, "softmax"),
        (players.win_stay_lose_shift, "win-stay-lose-shift"),
        (players.explore_then_commit, "explore-then-commit"),
    ],
)
@pytest.mark.full_size
def test_an_ordinary_family_is_called_by_its_name(player, name):
    assert named(player, 0.1, range(3), together=3) == [name] * 3


def test_reading_silence_as_failure_is_an_effect_with_an_interval_and_a_parameter():
    runs, _ = play(players.wary_of_silence, ORIGINAL, range(5), lapse=0.1)
    model, delay, _ = how_it_chooses(ORIGINAL, tuple(runs))
    assert (delay.claim, delay.seeds) == (True, 5)
    assert delay.interval.low < delay.effect < delay.interval.high < 0
    assert "avoids an arm that has many" in delay_sentence(delay)
    assert model.lapse == pytest.approx(0.1, abs=0.04)
    assert float(model_rows(model)[-1]["Fitted"].split()[0]) == pytest.approx(1, abs=0.25)


def test_the_sticky_players_parameters_are_recovered():
    runs, _ = play(players.sticky, ORIGINAL, range(10))
    model, *_ = how_it_chooses(ORIGINAL, tuple(runs))
    worth = {cue: weight / dict(model.weights)["rate"] for cue, weight in model.weights}
    assert (model.prior_weight, model.lapse) == (2, pytest.approx(0.04, abs=0.02))
    assert [worth["prior"], worth["last"]] == pytest.approx([0.5, 0.04], rel=0.15, abs=0.015)


def test_with_no_delay_nothing_is_said_of_it():
    instant = make_setup({"delay": "instant", "horizon": 50})
    assert how_it_chooses(instant, tuple(play(players.greedy, instant, range(2))[0]))[1] is None


def test_a_player_that_sweeps_every_arm_follows_a_change_by_chance():
    means = np.repeat([[1, 0, 0, 0], [0, 0, 1, 0]], 12, axis=0)
    [sweeping] = changes(means, [0] * 12 + [0, 0, 0, 1, 1, 1, 2, 2, 2, 3, 3, 3])
    [tracking] = changes(means, [0] * 14 + [2] * 10)
    assert [(change.lag, change.chance) for change in (sweeping, tracking)] == [(6, 1), (2, 0.25)]
