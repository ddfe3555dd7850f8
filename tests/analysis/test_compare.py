from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from bandit_core.analysis.baselines import baselines
from bandit_core.analysis.intervals import bootstrap_interval, paired, t_interval
from bandit_core.analysis.player_names import full_names
from bandit_core.analysis.verdicts.compare import EVERY_RUN, REJECTED, compare
from bandit_core.players import make_player
from bandit_core.report.text.baseline_text import notes
from bandit_core.report.text.group_text import warnings
from bandit_core.worlds.catalogue import make_setup
from tests.playing import SHORT
from tests.records import PLAYER, make_run

PLAYERS = [
    PLAYER,
    make_player("local", "other", PLAYER.base_url),
    make_player("local", PLAYER.model, "http://127.0.0.1:2/v1"),
    make_player("local", PLAYER.model, PLAYER.base_url, effort="high"),
]
SETUPS = [SHORT, make_setup({"horizon": 10, "delay": "loss"})]
THOMPSON = {setup: baselines(setup, 8)["thompson"].regret for setup in SETUPS}

histories = st.lists(
    st.fixed_dictionaries(
        {
            "seed": st.integers(0, 7),
            "regret": st.floats(0, 5),
            "player": st.sampled_from(PLAYERS[:1] * 8 + PLAYERS),
            "setup": st.sampled_from(SETUPS[:1] * 4 + SETUPS),
            "status": st.sampled_from(["complete"] * 5 + ["stopped", "running"]),
            "decision": st.sampled_from(["accepted"] * 4 + ["rejected", None]),
        }
    ),
    min_size=10,
    max_size=40,
).map(lambda rows: [make_run(id_, **row) for id_, row in enumerate(rows)])


@given(histories, st.randoms())
def test_the_comparison_rules(runs, chance):
    groups = compare(chance.sample(runs, len(runs)))
    assert len(groups) == len({(run.player, run.setup) for run in runs})
    for group in groups:
        own = [run for run in runs if (run.player, run.setup) == (group.player, group.setup)]
        complete = [run for run in own if run.status == "complete"]
        accepted = [run for run in complete if run.decision == "accepted"]
        seeds = sorted({run.seed for run in accepted})
        latest = [[run for run in accepted if run.seed == seed][-1] for seed in seeds]
        assert list(group.runs) == latest
        assert group.left_out["superseded"] == len(accepted) - len(seeds)
        assert group.left_out["rejected"] == sum(run.decision == "rejected" for run in complete)
        assert group.left_out.total() + len(latest) == len(own)
        if latest:
            found = group.paired["thompson"]
            expected = [run.regret - THOMPSON[group.setup][run.seed] for run in latest]
            assert found.differences == pytest.approx(expected, abs=1e-8)
            assert (found.bootstrap is None) == (len(seeds) < 5)


@given(st.lists(st.integers(-50, 30), min_size=1, max_size=12))
def test_a_verdict_needs_five_seeds_and_a_significant_paired_t_test(values):
    differences = np.array(values, dtype=float)
    found, mirrored = paired(differences), paired(-differences)
    assert (found.verdict == "beats") == (mirrored.verdict == "loses to")
    if found.verdict in ("beats", "loses to"):
        assert len(values) >= 5
        assert (found.verdict == "beats") == (differences.mean() < 0)
        assert np.ptp(values) == 0 or stats.ttest_1samp(values, 0).pvalue < 0.05


def test_the_bootstrap_alone_gives_no_verdict():
    found = paired(np.array([-9.0, -7, -5, -4, 2]))
    assert (found.bootstrap.high < 0 < found.t.high, found.verdict) == (True, "open")
    assert found.seeds_to_settle == 9  # an effect size of 1.1, as in the tables of a t-test


def test_pairing_finds_what_an_unpaired_test_would_miss():
    rival = np.array([10.0, 90, 30, 70, 50])
    assert paired(rival - [1, 1.1, 0.9, 1, 1] - rival).verdict == "beats"
    assert paired(rival - 1e-13 - rival).verdict == "open"


def test_the_intervals_agree_with_scipy():
    values = np.array([3.0, -1, 4, 1, -5, 9, 2, 6, -5, 3])
    theirs = stats.bootstrap([values], np.mean, method="percentile", rng=0).confidence_interval
    assert list(vars(bootstrap_interval(values)).values()) == pytest.approx(theirs, abs=0.2)
    theirs = stats.ttest_1samp(values, 0).confidence_interval()
    assert list(vars(t_interval(values)).values()) == pytest.approx(theirs)


@pytest.mark.parametrize(
    ("decision", "counting"), [("rejected", REJECTED), ("accepted", EVERY_RUN), (None, EVERY_RUN)]
)
def test_playing_the_seeds_of_bad_runs_again_is_exposed(decision, counting):
    bad = [make_run(seed, seed, regret=20.0, decision=decision) for seed in (0, 1)]
    good = [make_run(10 + seed, seed, regret=0.0) for seed in range(6)]
    [group] = compare(bad + good)
    assert group.paired["thompson"].verdict == "beats"
    assert "thompson" in group.changed_by(counting)
    assert "the verdict changes for Thompson sampling" in warnings(group)[0]


def test_a_run_on_another_episode_is_not_paired():
    [group] = compare([replace(make_run(1, 0), fingerprint="different")])
    assert (group.runs, group.left_out) == ((), {"played on another episode": 1})


def test_groups_never_share_a_name():
    assert len(set(full_names(PLAYERS).values())) == len(PLAYERS)


@pytest.mark.parametrize(
    ("fields", "present", "absent"),
    [
        ({}, ["Plain greedy", "give the best arm away", "says little"], ["by luck"]),
        ({"delay": "loss"}, ["by luck", "give the best arm away"], []),
        ({"delay": "instant"}, [], ["give the best arm away", "by luck"]),
        ({"slow_arms": "random"}, [], ["give the best arm away"]),
        ({"horizon": 2000}, [], ["can clear the customary bar"]),
    ],
)
@pytest.mark.full_size
def test_a_note_appears_only_where_it_holds(fields, present, absent):
    setup = make_setup({"slow_arms": "best"} | fields)
    text = " ".join(notes(setup, baselines(setup, 20)))
    assert [phrase for phrase in present + absent if phrase in text] == present
