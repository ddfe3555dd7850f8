"""Many readers a pull, and readers in segments."""

import numpy as np
import pytest
import scipy
from hypothesis import given
from hypothesis import strategies as st

from bandit_core.analysis.behaviour.diagnose import how_it_chooses
from bandit_core.analysis.twins.choices import Played
from bandit_core.policies.simulate import simulate
from bandit_core.prompts.round_prompt import RoundPrompt
from bandit_core.prompts.variant import Variant
from bandit_core.shipped import SAMPLE_HEADLINES
from bandit_core.worlds.catalogue import make_setup
from bandit_core.worlds.game import Game
from bandit_core.worlds.log_files.log_setup import setup_from
from bandit_core.worlds.parts.readers import clicks_from
from tests.policies.test_comparators import assert_matches
from tests.strategies import VARIANTS, choices, delayed_setups, seeds

# Mean regret and its sd, from an independent simulation of 2,000 seeds.
IDS = ("thompson", "segment-thompson", "posterior-greedy", "segment-posterior-greedy")
BY_OVERLAP = {
    0: [(50.3, 5.5), (44.8, 4.3), (43.6, 11.1), (29.6, 10.5)],
    0.5: [(26.3, 5.6), (28.0, 5.3), (19.2, 10.7), (20.3, 7.2)],
    1: [(32.2, 8.0), (44.8, 4.5), (19.7, 17.8), (29.6, 10.4)],
}
BY_READERS = {1: (1.4, 0.2), 100: (35.3, 16.1), 1_000: (65.9, 20.4)}
LOW = {"rates": [0.010, 0.012, 0.015, 0.022], "delay": "instant"}

with_readers = st.builds(
    lambda setup, segments, readers: setup.changed(segments=segments, readers_per_pull=readers),
    delayed_setups,
    st.integers(2, 3),
    st.sampled_from([1, 40]),
)


@pytest.mark.parametrize("overlap", BY_OVERLAP)
@pytest.mark.full_size
def test_segments_match_the_reference(overlap):
    setup = make_setup({"delay": "instant", "segments": 3, "overlap": overlap})
    for id_, figures in zip(IDS, BY_OVERLAP[overlap], strict=True):
        assert_matches(simulate(id_, setup, range(1_000)).regret[:, -1], *figures, 2_000)


@pytest.mark.parametrize("readers", BY_READERS)
@pytest.mark.full_size
def test_many_readers_match_the_reference(readers):
    regret = simulate(
        "thompson", make_setup(LOW | {"readers_per_pull": readers}), range(1_000)
    ).regret
    assert_matches(regret[:, -1], *BY_READERS[readers], 2_000)


def test_a_pulls_clicks_are_binomial_up_to_the_most_readers():
    game = Game(make_setup({"rates": [0, 0.02, 1], "readers_per_pull": 100_000}), range(2_000))
    for arm in range(3):
        game.pull(np.full(2_000, arm))
    assert game.rewards[:, :3].mean(axis=0) == pytest.approx([0, 2_000, 100_000], abs=3)
    assert game.rewards[:, :3].var(axis=0) == pytest.approx([0, 1_960, 0], rel=0.1)


@pytest.mark.parametrize("readers", [2, 100, 100_000])
def test_a_pulls_clicks_are_scipys_quantile_at_any_rate(readers):
    rates, luck = np.meshgrid(
        [0, 1, *np.geomspace(1e-7, 0.999, 40)], [1e-9, 1 - 1e-9, *np.linspace(0.003, 0.996, 50)]
    )
    assert (clicks_from(readers, rates, luck) == scipy.stats.binom.isf(luck, readers, rates)).all()


@given(with_readers, seeds, st.data())
def test_the_segments_counts_add_up_and_a_seed_is_the_same_in_a_batch(setup, seed, data):
    game, batch = setup.start(seed), Game(setup, [5, seed])
    for arm in data.draw(choices(setup))[:-1]:
        game.move(arm)
        batch.pull(np.array([0, arm]))
    seen = game.observe()
    parts = [seen.in_segment(np.array([segment])) for segment in range(setup.segments)]
    for name in ("pulls", "reported", "reward"):
        assert (sum(getattr(part, name) for part in parts) == getattr(seen, name)).all()
        assert (
            getattr(batch.observe().in_segment(), name)[1] == getattr(seen.in_segment(), name)
        ).all()
    assert np.bincount(seen.history.segments, minlength=len(parts)).tolist() == [
        part.pulls.sum() for part in parts
    ]
    assert not seen.history.segments.base[game.played :].any()  # nothing of the readers to come
    for variant in VARIANTS:
        assert f"in segment {seen.segment[0]}." in RoundPrompt(setup, Variant(**variant)).message(
            seen
        )


def test_a_logs_segments_have_its_own_shares_and_rates():
    episode = setup_from({"log": SAMPLE_HEADLINES, "segment_column": "segment"}).episode(range(50))
    segments = episode.segment_by_round
    assert np.bincount(segments.ravel()) / segments.size == pytest.approx(
        [1 / 2, 1 / 3, 1 / 6], abs=0.02
    )
    assert set(episode.means[segments == 2].max(axis=1)) == {104 / 2_000}


@pytest.mark.parametrize(
    ("id_", "used"), [("segment-posterior-greedy", True), ("posterior-greedy", False)]
)
def test_diagnose_says_whether_the_segment_was_used(id_, used):
    setup = make_setup({"segments": 3, "horizon": 100})
    runs = tuple(
        Played(n, tuple(arms))
        for n, arms in enumerate(simulate(id_, setup, range(3)).choices.tolist())
    )
    assert how_it_chooses(setup, runs)[2].claim == used
