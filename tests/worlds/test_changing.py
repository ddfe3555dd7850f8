import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bandit_core.analysis.capabilities.tracking import changes
from bandit_core.errors import InputError
from bandit_core.policies.simulate import simulate
from bandit_core.report.text.diagnosis_text import followed_after
from bandit_core.worlds.catalogue import make_setup
from bandit_core.worlds.game import Game
from tests.playing import round_prompt
from tests.records import PLAYER
from tests.strategies import choices, drift_setups, seeds

DRIFT = make_setup({"world": "drift"})


def test_the_best_arm_trades_once_with_one_of_the_three_worst():
    means = DRIFT.episode(range(300)).means
    rounds = [np.flatnonzero(np.diff(mean[:, 5])) + 1 for mean in means]
    assert {len(found) for found in rounds} == {1}
    assert (np.min(rounds), np.max(rounds)) == (80, 120)
    assert set(means[:, -1].argmax(axis=1)) == {0, 1, 4}
    assert np.array_equal(np.sort(means[:, -1]), np.sort(means[:, 0]))


def test_the_smooth_drift_is_linear():
    setup = make_setup({"world": "drift", "drift": "smooth", "rates": "0.9,0.4", "horizon": 11})
    assert setup.episode([0]).means[0, [0, 2, 10]].ravel() == pytest.approx(
        [0.9, 0.4, 0.8, 0.5, 0.4, 0.9]
    )


def test_drift_keeps_each_pulls_luck_and_delay():
    drifting, fixed = DRIFT.episode([3]), make_setup({}).episode([3])
    assert np.array_equal(drifting.luck, fixed.luck)
    assert np.array_equal(drifting.delays, fixed.delays)


@given(drift_setups, seeds, st.data())
def test_recent_counts_what_was_reported_in_the_last_quarter(setup, seed, data):
    game = Game(setup, [seed])
    history = [game.observe()]
    for arm in data.draw(choices(setup)):
        game.move(arm)
        history.append(now := game.observe())
        then = history[max(0, game.played - setup.horizon // 4)]
        assert np.array_equal(now.recent.reported, now.reported - then.reported)
        assert np.array_equal(now.recent.reward, now.reward - then.reward)
        old = then.pulls if setup.only_clicks else then.reported
        assert np.array_equal(now.recent.pulls, now.pulls - old)


def test_the_drift_prompt_mentions_change_only_when_asked_to():
    untold = PLAYER.prompt(DRIFT).system()
    assert not any(word in untold for word in ("fixed", "change", "drift"))
    assert "may change" in PLAYER.varied({"told_of_change": True}).prompt(DRIFT).system()
    header = round_prompt(Game(DRIFT, [0]).observe()).splitlines()[1]
    assert header.endswith("| pending | recent reported | recent clicks")


def test_the_published_tasks_give_the_published_totals():
    smoke = make_setup({"world": "restless", "task": "published-smoke"})
    assert simulate("oracle", smoke, (0,)).reward[0] == pytest.approx(434.3148, abs=5e-5)
    means = make_setup({"world": "restless", "task": "published-test"}).episode([0]).means[0]
    totals = [means.max(axis=1).sum(), means.mean(axis=1).sum(), means[:, 4].sum()]
    assert totals == pytest.approx([1241.3, 518.1, 1039.9], abs=0.05)


def test_changing_episodes_stay_as_they_were_stored():
    stored = ({"world": "drift", "slow_arms": "best"}, {"world": "restless"})
    found = [make_setup(fields).fingerprint(0) for fields in stored]
    assert found == ["3ddb970ccf2b0a7e", "66c4a38f1b5b03b9"]


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"world": "restless", "horizon": 100}, "choose the task custom"),
        ({"world": "restless", "delay": "loss"}, "delay: the world restless has no such setting"),
        ({"task": "train"}, "task: the world clicks has no such setting. Give --world restless"),
        ({"world": "restless", "context_tokens": 10}, "context_tokens.*1,000"),
    ],
)
def test_a_setting_that_does_not_fit_is_named(fields, message):
    with pytest.raises(InputError, match=message):
        make_setup(fields)


def test_following_a_change_takes_three_pulls_of_ones_own_in_a_row():
    means = np.array([[1, 0]] * 2 + [[0, 1]] * 6 + [[1, 0]] * 4)
    found = changes(means, [0, 0, 1, 0, 1, 1, 1, 1, 0, None, 0, 0])
    assert [(change.round, followed_after(change)) for change in found] == [
        (3, "2 rounds"),
        (9, "never"),
    ]
    assert [followed_after(change) for change in changes(means, [0] * 12)] == [
        "never",
        "already there",
    ]
    assert [followed_after(change) for change in changes(means, [0, 0, 1])] == ["0 rounds"]
