import zlib
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bandit_core.errors import InputError
from bandit_core.prompts.round_prompt import RoundPrompt
from bandit_core.prompts.variant import Variant
from bandit_core.worlds.catalogue import make_setup
from bandit_core.worlds.game import Game
from bandit_core.worlds.streams import Resample, Stream
from tests.strategies import VARIANTS, choices, delayed_setups, seeds, setups

BEST_IS_SLOW = {"slow_arms": "best"}


def play_through(game, arms):
    for arm in arms:
        game.pull(np.array([arm]))
    return game


def same(one, other):
    return repr(one) == repr(other)


@given(delayed_setups, seeds, st.data())
def test_pulls_are_reported_or_pending_by_their_own_delays(setup, seed, data):
    arms = data.draw(choices(setup))
    game = Game(setup, [seed])
    made = []
    for t, arm in enumerate(arms):
        seen = play_through(game, [arm]).observe()
        silent = setup.only_clicks and not game.rewards[0, t]
        made.append(
            (arm, t + (np.inf if silent else game.episode.delays[0, arms[:t].count(arm), arm]))
        )
        for a in range(setup.arms):
            assert seen.pulls[0, a] == arms[: t + 1].count(a)
            assert seen.pending[0, a] == sum(b == a and due > t for b, due in made)
            assert seen.reported[0, a] == sum(b == a and due <= t for b, due in made)


@given(delayed_setups, seeds, st.data())
def test_an_observation_shows_nothing_of_the_truth_that_has_not_arrived(setup, seed, data):
    """Rule 1: change the rates, every pending click, and late into lost. Nothing shows."""
    arms = data.draw(choices(setup))[: data.draw(st.integers(0, setup.horizon - 1))]
    game = play_through(setup.start(seed), arms)
    luck, delays = np.zeros_like(game.episode.luck), np.full_like(game.episode.delays, 10**6)
    for t, arm in enumerate(arms):
        at = (0, arms[:t].count(arm), arm)
        arrived = t + game.episode.delays[at] < len(arms)
        arrived &= bool(game.rewards[0, t]) or not setup.only_clicks
        luck[at] = 0.0 if bool(game.rewards[0, t]) == arrived else 1.0
        if arrived:
            delays[at] = game.episode.delays[at]
    twin = setup.start(seed)
    twin.episode = replace(game.episode, means=np.full_like(luck, 0.5), luck=luck, delays=delays)
    play_through(twin, arms)
    assert same(game.observe(), twin.observe())
    for variant in VARIANTS:
        prompt = RoundPrompt(setup, Variant(**variant))
        assert prompt.write(game.observe(), "") == prompt.write(twin.observe(), "")


@given(delayed_setups, seeds, st.data())
def test_the_kth_pull_of_an_arm_pays_the_same_whoever_makes_it(setup, seed, data):
    games = [play_through(Game(setup, [seed]), data.draw(choices(setup))) for _ in range(2)]
    for arm in range(setup.arms):
        if np.ptp(games[0].episode.means[0, :, arm]) == 0:
            one, other = (game.rewards[game.choices == arm].tolist() for game in games)
            assert one[: len(other)] == other[: len(one)]


@given(setups, st.lists(seeds, min_size=2, max_size=5))
def test_an_episode_is_the_same_alone_or_in_a_batch(setup, batch):
    together, alone = setup.episode(batch), setup.episode(batch[-1:])
    for name, array in vars(alone).items():
        assert np.array_equal(array[0], vars(together)[name][-1])


def test_episodes_stay_as_they_were_stored():
    # Stored runs are paired by this hash: a change here orphans them.
    assert make_setup(BEST_IS_SLOW).fingerprint(0) == "b425a4de5f8f8ada"
    assert make_setup({}).fingerprint(1) != make_setup({}).fingerprint(0)


def test_streams_of_different_purposes_are_unrelated():
    one, other = (Stream(purpose, [0]).uniform(10_000)[0] for purpose in ("rewards", "fallback"))
    assert abs(np.corrcoef(one, other)[0, 1]) < 0.03


def test_lost_feedback_stays_pending():
    seen = play_through(
        Game(make_setup(BEST_IS_SLOW | {"delay": "loss", "horizon": 3000}), [0]), [5] * 2000
    )
    lost = seen.observe().pending[0, 5]
    assert lost == pytest.approx(1800, abs=45)
    assert (
        play_through(seen, [0] * 1000).observe().pending[0].tolist() == [0] * 5 + [lost] + [0] * 4
    )


def test_pareto_delays_follow_their_law_and_their_picture():
    setup = make_setup(BEST_IS_SLOW)
    delays, picture = setup.episode(range(200)).delays, setup.delays.arrival_shares(200)
    for arm, kind, share in [(5, "slow", 0.369), (2, "slow", 0.369), (8, "other", 0.9)]:
        assert (delays[:, :, arm] <= 8).mean() == pytest.approx(share, abs=0.01)
        assert picture[f"{kind} arms"][8] == pytest.approx(share, abs=0.001)


def slow_arms(fields, seeds):
    setup = make_setup(fields)
    return setup.delays.slow(setup.source.ranking(seeds), seeds)


def test_slow_arms_tie_to_the_lower_index_or_are_drawn_evenly():
    assert slow_arms(BEST_IS_SLOW | {"rates": [0.2, 0.5, 0.5, 0.5]}, [0]).tolist() == [[1, 3]]
    assert slow_arms(BEST_IS_SLOW | {"rates": [0.2, 0.5]}, [0]).tolist() == [[1]]
    drawn = slow_arms({"slow_arms": "random"}, range(2000))
    assert np.bincount(drawn.ravel()) == pytest.approx([400] * 10, abs=65)


def test_regret_is_the_gap_in_true_means():
    game = play_through(Game(make_setup({}), [0]), [5, 0, 8])
    assert game.regrets()[0] == pytest.approx([0, 0.38, 0.155])


def test_rates_may_be_typed_loosely():
    assert make_setup({"rates": " .1, 0.5;0.25 ,"}).rates == (0.1, 0.5, 0.25)


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"horizon": 9}, "horizon.*10"),
        ({"horizon": 5001}, "horizon.*5,000"),
        ({"rates": "0.5"}, "2 to 100 rates"),
        ({"rates": [0.5] * 101}, "not 101"),
        ({"rates": "0,25 0,5"}, "25 is not between 0 and 1"),
        ({"rates": "0.1, nan"}, "an ordinary number"),
        ({"rates": "a, b"}, "write numbers"),
        ({"delay": "slow"}, "pareto"),
    ],
)
def test_a_bad_setup_is_named(fields, message):
    with pytest.raises(InputError, match=message):
        make_setup(fields)


@pytest.mark.parametrize("seed", [0, 999_999_999, 2**32 + 5])
def test_a_streams_numbers_are_numpys_raw_bits_whoever_shares_its_batch(seed):
    raw = np.random.PCG64([seed, zlib.crc32(b"drift")]).random_raw(3)
    expected = [(int(bits) // 2**12 + 0.5) / 2**52 for bits in raw]
    one, _, again = Stream("drift", [seed, 7, Resample(seed, 1, True)]).uniform(3).tolist()
    assert one == again == expected
