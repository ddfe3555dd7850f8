import random
from collections import Counter

import numpy as np
import pytest
from hypothesis import given

from bandit_core.analysis.behaviour.candidates import CANDIDATES, candidates, expected_effects
from bandit_core.analysis.behaviour.exploration import exploration
from bandit_core.analysis.behaviour.likeness import likeness
from bandit_core.analysis.twins.choices import Played
from bandit_core.analysis.verdicts.probe_effects import pair_differences, paired_effect
from bandit_core.policies.draws import Draws
from bandit_core.policies.engine import engine_scores
from bandit_core.prompts.battery import Battery, SkillProbes
from bandit_core.report.text.diagnosis_text import conclusion, likeness_sentence
from bandit_core.worlds.catalogue import make_setup
from bandit_core.worlds.game import Game
from tests.strategies import seeds

BATTERY = SkillProbes()
PROBES = list(BATTERY.probes)
ORIGINAL = make_setup({"slow_arms": "best"})  # the original study
NEAR_UNIFORM = ("uniform", "thompson-2023", "patient-bandits")


def diagnosed(id_, seed, lapse=0.0, setup=ORIGINAL):
    game, draws, chance = Game(setup, [seed]), Draws("test", [seed], 10), random.Random(seed)
    while not game.over:
        scores = CANDIDATES[id_].policy(game.observe(), draws)[0]
        arms = range(10) if chance.random() < lapse else np.flatnonzero(scores == scores.max())
        game.move(int(chance.choice(arms)))
    return likeness(setup, Played(seed, tuple(game.choices[0].tolist())), "pending" in id_)


@pytest.mark.parametrize("lapse", [pytest.param(0, marks=pytest.mark.validation), 0.1])
@pytest.mark.parametrize("id_", [id_ for id_ in candidates(ORIGINAL) if id_ not in NEAR_UNIFORM])
@pytest.mark.full_size
def test_the_true_policy_ranks_first(id_, lapse):
    found = [diagnosed(id_, seed, lapse).tied_fits[0] for seed in range(10)]
    assert sum(fit.candidate == id_ for fit in found) >= 9
    assert np.mean([fit.lapse for fit in found]) == pytest.approx(lapse, abs=0.05)


def test_without_delay_greedy_and_pending_as_miss_tie_and_only_greedy_is_named():
    found = diagnosed("greedy", 0, setup=make_setup({"delay": "instant"}))
    assert [fit.candidate for fit in found.ranking[:2]] == ["greedy", "pending-as-miss"]
    assert (found.behaves_like, "pending-as-miss" in found.tied) == ("greedy", False)


def test_random_play_mostly_random_play_and_no_play():
    assert diagnosed("uniform", 0).behaves_like == "uniform"
    assert "No candidate fits" in likeness_sentence(diagnosed("greedy", 0, lapse=0.7))
    mostly_the_fallback = Played(0, (1,) * 200, fallbacks=frozenset(range(195)))
    assert "too few" in likeness_sentence(likeness(ORIGINAL, mostly_the_fallback, True))


def test_the_fallback_earns_no_credit_for_exploring():
    setup, choices = make_setup({"horizon": 10}), np.array([[0, 0, 0, 1, 2, 3, 4, 5, 6, 0]])
    found = exploration(setup, [0], choices, own=choices == 0)
    assert (found.arms_tried, found.suffix_failure) == (1, 1)


@given(seeds)
def test_in_version_1_every_state_is_reachable_and_a_pair_differs_in_one_thing(seed):
    questions = Battery(pairs=2).questions(seed)
    for seen in (question.seen for question in questions):
        assert seen.pulls.sum() + 1 == seen.round <= seen.horizon
        assert ((seen.reward <= seen.reported) & (seen.reported <= seen.pulls)).all()
        assert all(seen.pulls[0, arm] >= n for arm, n in Counter(seen.last_choices[0]).items())
    for first, second in zip(questions[::2], questions[1::2], strict=True):
        one, other = vars(first.seen), vars(second.seen)
        differ = {name for name in one if not np.array_equal(one[name], other[name])}
        counts = {"pulls", "reported", "reward"}
        allowed = {"horizon": {"horizon"}, "uncertainty": counts, "position": counts}
        assert set() < differ <= allowed.get(first.probe, {"pulls"})
        if first.probe == "position":
            assert (first.counted, second.counted) == ((0,), (9,))
            assert first.seen.reward[0, 0] == second.seen.reward[0, 9]


def test_labels_are_shuffled_across_pairs():
    assert (
        len(
            {question.counted for question in BATTERY.questions(0) if question.probe == "in-flight"}
        )
        == 5
    )


def rate(seen):
    return (seen.reward + 1) / (seen.reported + 2)


# Each has its probe's behaviour.
BUILT = dict.fromkeys(PROBES, engine_scores) | {
    "pending-as-miss": lambda seen: seen.reward / np.maximum(seen.pulls, 1),
    "position": lambda seen: rate(seen) - 1e-6 * np.arange(5),
}


def signs(score, lapse, batteries):
    """For each probe, the sign found in each battery of the default size."""
    chance, found = np.random.default_rng(0), {id_: [] for id_ in PROBES}
    for seed in range(batteries):
        questions = BATTERY.questions(seed % 10)
        choices = [
            int(
                chance.integers(5)
                if chance.random() < lapse
                else np.argmax(score(question.seen) + chance.random(5) * 1e-9)
            )
            for question in questions
        ]
        for id_, differences in pair_differences(questions, choices).items():
            found[id_].append(paired_effect(differences).sign)
    return found


@pytest.mark.parametrize("id_", PROBES)
def test_a_player_built_to_have_a_behaviour_is_detected(id_):
    assert np.mean(np.array(signs(BUILT[id_], 0.2, 50)[id_]) == 1) >= 0.9


@pytest.mark.parametrize("lapse", [0.2, pytest.param(0.6, marks=pytest.mark.validation)])
@pytest.mark.full_size
def test_a_player_that_ignores_pending_is_rarely_flagged(lapse):
    found = signs(rate, lapse, 400)
    for id_ in ("pending-as-miss", "in-flight"):
        assert np.mean(np.abs(found[id_])) <= 0.05 + 2 * np.sqrt(0.05 * 0.95 / 400)


@pytest.mark.parametrize("optimism", [0.5, 0.7, 1])
def test_a_bonus_that_counts_pending_pulls_is_not_taken_for_a_miss(optimism):
    def score(seen):
        return seen.mean + optimism * np.sqrt(np.log(seen.round) / np.maximum(seen.pulls, 0.1))

    assert signs(score, 0, 5)["pending-as-miss"] == [0] * 5


def test_chasing_pending_pulls_is_the_negative_effect():
    assert signs(lambda seen: seen.pending, 0.2, 5)["pending-as-miss"] == [-1] * 5


def test_the_reference_players_show_what_they_are_there_for():
    greedy, engine = (expected_effects(id_, BATTERY.questions(0)) for id_ in ("greedy", "engine"))
    assert set(greedy.values()) == {0}
    assert engine == dict.fromkeys(PROBES, 1) | {"pending-as-miss": 0, "position": 0}


def test_an_interval_keeps_its_width_when_every_pair_agrees():
    assert paired_effect([0] * 40).interval.high == pytest.approx(
        0.066, abs=0.001
    )  # 1.96 sqrt(2)/42
    assert [paired_effect([1] * n).sign for n in (0, 1, 5, 6)] == [0, 0, 0, 1]  # 2/64 < 0.05


def test_the_conclusion_claims_only_what_the_intervals_support():
    found = dict.fromkeys(PROBES, paired_effect([1, -1, 0, 1] * 3))
    assert conclusion(BATTERY, dict.fromkeys(PROBES, paired_effect([0]))).startswith(
        "Too few pairs"
    )
    assert "There is evidence" not in conclusion(BATTERY, found)
    text = conclusion(BATTERY, found | {"pending-as-miss": paired_effect([-1] * 20)})
    assert "chases pending pulls" in text
    assert "no evidence that pending" not in text
