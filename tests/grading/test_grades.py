"""The engine, and a move's cost against it."""

import numpy as np
import pytest
from scipy import integrate, stats

import bandit_core
from bandit_core.analysis.grading.grades import grade_move, grade_moves
from bandit_core.analysis.grading.optimal import expected_clicks
from bandit_core.analysis.grading.posterior import chance_of_being_best, posteriors
from bandit_core.analysis.scoring.standard import SECTIONS
from bandit_core.policies.engine import engine_scores
from bandit_core.policies.simulate import total_regret
from bandit_core.worlds.catalogue import make_setup
from bandit_core.worlds.playable import Move
from tests import players
from tests.loopback import Say, round_robin
from tests.playing import cli, cli_json, comparator, played, scripted

DRAWN = {"rates_from": "beta:1,1", "arms": 3, "horizon": 12}
OTHER_FEEDBACK = [
    {"delay": "geometric", "mean_delay": 3, "feedback": "clicks"},
    {"delay": "pareto"},
    {"delay": "loss", "rates_from": "beta:1,4"},
    {"delay": "fixed", "mean_delay": 2, "feedback": "clicks", "readers_per_pull": 3},
]


def as_moves(arms):
    return [Move(number, arm, 0, 0) for number, arm in enumerate(arms, start=1)]


def seen_after(setup, arms, seed=0):
    game = setup.start(seed)
    for arm in arms:
        game.move(arm)
    return game.observe()


def test_the_engine_is_within_a_thirtieth_of_a_click_of_the_best_possible_play():
    assert expected_clicks(10) == pytest.approx(6.0217857, abs=1e-7)
    assert 0 < 18.9198680 - expected_clicks(30, engine_scores) < 1 / 30


@pytest.mark.parametrize(
    ("arms", "horizon", "delay", "regret"),
    [(5, 60, 0, 3.88), (5, 60, 15, 6.49), (5, 100, 0, 4.66), (8, 100, 0, 6.32)],
)
@pytest.mark.parametrize("told", [True, False])
@pytest.mark.full_size
def test_the_engine_matches_an_independent_simulation(arms, horizon, delay, regret, told):
    fields = {"arms": arms, "horizon": horizon, "delay": "geometric", "mean_delay": delay}
    ours = total_regret("engine", make_setup(DRAWN | fields | {"state_rules": told}), range(2_000))
    assert ours.mean() < regret + 3 * stats.sem(ours)


def test_a_lossy_delay_loses_its_share_on_every_arm_and_keeps_the_mean_of_the_rest():
    delays = SECTIONS["lost"].setup.episode(range(500)).delays
    assert (delays == 60).mean(axis=(0, 1)) == pytest.approx([0.3] * 5, abs=0.01)
    assert delays[delays < 60].mean() == pytest.approx(2, abs=0.03)


def test_in_the_last_round_a_move_costs_the_difference_of_posterior_means():
    setup = make_setup({"rates": [1, 0, 0], "delay": "instant", "horizon": 10})
    last = grade_moves(setup, 0, False, as_moves([0] * 6 + [1, 2, 2, 1])).moves[-1]
    assert (last.engine_arm, last.error) == (0, 0)
    assert last.cost == pytest.approx(7 / 8 - 1 / 3)


def test_two_rounds_from_the_end_the_rollouts_find_the_cost_worked_out_by_hand():
    # Arm 0 has the mean 1/10 and arm 1 is untried. After arm 0, the engine takes arm 1: 0.1 + 0.5.
    # After arm 1 it stays whatever comes, since even 1/3 beats 1/10: 0.5 + 0.5.
    setup = make_setup({"rates": [0, 0], "delay": "instant", "horizon": 10})
    found = grade_move(setup, seen_after(setup, [0] * 8), Move(9, 0, 0, 0), 0)
    assert (found.engine_arm, found.cost) == (1, pytest.approx(0.4, abs=0.005))


@pytest.mark.parametrize("lag", [{"delay": "fixed", "mean_delay": 4}, {"delay": "pareto"}])
def test_no_true_rate_or_unreported_click_changes_a_cost(lag):
    one, other = (
        make_setup({"rates": rates, "horizon": 10} | lag) for rates in ([1, 0, 0], [1, 1, 0.5])
    )
    arms = [0, 0, 0, 0, 0, 0, 1, 2, 1, 2] if lag["delay"] == "fixed" else [0] * 9 + [1]
    costs = [grade_moves(setup, 3, False, as_moves(arms)).moves for setup in (one, other)]
    assert costs[0] == costs[1]
    assert any(move.cost for move in costs[0])


def test_where_only_clicks_are_reported_the_posterior_is_the_integral_of_the_likelihood():
    fields = {"rates": [0.4, 0.6], "delay": "geometric", "mean_delay": 5, "feedback": "clicks"}
    seen = seen_after(make_setup(fields | {"horizon": 30}), [0, 1] * 10)
    due, clicks = 1 - (5 / 6) ** seen.history.pending_ages(0), seen.reward[0, 0]

    def moment(power):
        return integrate.quad(lambda p: p ** (clicks + power) * np.prod(1 - due * p), 0, 1)[0]

    assert posteriors(seen, (1, 1))[0].mean == pytest.approx(moment(1) / moment(0))


def test_the_chance_of_being_best_has_its_closed_form():
    seen = seen_after(make_setup({"rates": [1, 0], "delay": "instant", "horizon": 10}), [0, 1])
    assert chance_of_being_best(posteriors(seen, (1, 1)), 1) == pytest.approx(1 / 6, abs=0.002)


@pytest.mark.parametrize(
    ("rates", "arms", "kind"),
    [
        ([1, 0, 0], [0, 0, 0], "engine"),
        ([1, 0, 0], [0, 0, 0, 1], "explored_too_much"),
        ([1, 0, 0], [0] * 8 + [1] * 4, "known_loser"),
        ([0.5, 0, 0], [0] * 12, "too_greedy"),
    ],
)
def test_a_move_has_its_kind(rates, arms, kind):
    setup = make_setup({"rates": rates, "delay": "instant", "horizon": 40})
    seed = next(
        candidate
        for candidate in range(99)
        if seen_after(setup, [0] * 11, candidate).reward[0, 0] in (5, 11)
    )
    move = Move(len(arms), arms[-1], 0, 0)
    assert grade_move(setup, seen_after(setup, arms[:-1], seed), move, seed).kind == kind


@pytest.mark.parametrize(
    "feedback",
    [
        {"delay": "geometric-loss", "mean_delay": 2, "lost_share": 0.3},
        *(pytest.param(other, marks=pytest.mark.validation) for other in OTHER_FEEDBACK),
    ],
    ids=lambda fields: fields["delay"],
)
@pytest.mark.full_size
def test_the_mean_graded_total_is_the_true_gap_to_the_engine(feedback):
    setup, player = make_setup(DRAWN | feedback), players.pending_as_miss
    runs, _ = players.play(player, setup, range(200), lapse=0.2)
    totals = [grade_moves(setup, run.seed, False, as_moves(run.arms)).total for run in runs]
    many = range(10_000)
    gap = players.play(player, setup, many, lapse=0.2)[1] - total_regret("engine", setup, many)
    assert abs(np.mean(totals) - gap.mean()) < 3 * np.hypot(stats.sem(totals), stats.sem(gap))


@pytest.mark.parametrize(
    ("fields", "unbiased"),
    [
        (DRAWN, True),
        (DRAWN | {"rates_from": "uniform:0,1", "delay": "instant"}, True),
        (DRAWN | {"slow_arms": "best"}, False),
        (DRAWN | {"segments": 2}, False),
        (DRAWN | {"rates_from": "uniform:0.25,0.75"}, False),
        ({"horizon": 10, "readers_per_pull": 1_000}, False),
    ],
)
def test_a_grade_says_whether_it_is_unbiased(store, fields, unbiased):
    run = played(store, comparator("uniform"), make_setup(fields))
    assert cli_json("grade", run.id)["unbiased"] == unbiased
    assert ("graded under a uniform prior" in cli("grade", run.id).stdout) != unbiased


def test_the_engine_loses_nothing_against_itself(store):
    found = cli_json("grade", played(store, comparator("engine"), make_setup(DRAWN)).id)
    assert (found["total"], {move["kind"] for move in found["moves"]}) == (0, {"engine"})


def test_a_models_grade_gives_the_worlds_own_arms_and_counts_invalid_answers(store, server):
    server.script = lambda seen: Say("nonsense") if seen.round == 9 else round_robin(seen)
    run = played(store, scripted(server), make_setup(DRAWN), seed=1)
    assert run.arms_by_label != [0, 1, 2]
    found, table = cli_json("grade", run.id), bandit_core.rounds(run.id, graded=True)
    for column in ("round", "arm", "cost", "kind"):
        assert [move[column] for move in found["moves"]] == table[column].tolist()
    assert table.query("kind == 'invalid'")["round"].tolist() == [9]
    assert found["total"] == pytest.approx(table["cost"].sum())
    assert "cost" not in bandit_core.rounds(run.id)


@pytest.mark.parametrize(
    ("fields", "why"),
    [
        ({"world": "drift", "horizon": 10}, "where the rates change"),
        ({"world": "restless", "task": "published-smoke"}, "where the rates change"),
        ({"horizon": 501}, "at most 500 rounds"),
    ],
)
def test_a_run_that_has_no_grade_says_why(store, fields, why):
    run = played(store, comparator("ucb1"), make_setup(fields))
    refused = cli("grade", run.id)
    assert (refused.exit_code, why in refused.stderr) == (2, True)
    assert bandit_core.rounds(graded=True)["cost"].isna().all()
