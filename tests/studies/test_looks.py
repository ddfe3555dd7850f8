import csv
import io

import numpy as np
import pytest
from scipy import stats

from bandit_core import open_run
from bandit_core.analysis.estimators.estimates import as_played, t_test
from bandit_core.analysis.verdicts.boundaries import boundaries, repeated_holm
from bandit_core.bundle.mismatch import Mismatch
from bandit_core.bundle.verify import import_bundle, verify
from bandit_core.errors import InputError
from bandit_core.report.paper.methods import methods, methods_text
from bandit_core.store import Store
from bandit_core.studies.plan import make_plan
from bandit_core.studies.preview import preview
from bandit_core.studies.progress import progress_of
from tests.bundles import edited, exported, files_of
from tests.calibration import settled_at
from tests.loopback import Raw, choose
from tests.pages import all_text, open_app
from tests.playing import cli_json, plan_for, player_table, run_plan, spawn, wait_until

pytestmark = pytest.mark.usefixtures("undrawn_charts")

LOOKS = (5, 10, 20, 40)
# Always the worse of two arms, which loses to Thompson sampling by much the same on every seed.
CLEAR = {"setups": [{"rates": [0.1, 0.9], "horizon": 10, "delay": "instant"}]}
CLEAR |= {"shuffle_labels": False, "primary": "thompson", "analysis": "paired"}


def comparators(*ids, **fields):
    players = [{"provider": "comparator", "model": id_} for id_ in ids]
    return make_plan({"name": "looks", "players": players, **CLEAR, **fields})


@pytest.mark.parametrize("looks", [LOOKS, (10, 11, 30), (5, 1000)])
def test_the_boundaries_spend_what_the_spending_function_allows(looks):
    shares = np.divide(looks, looks[-1])
    correlation = np.sqrt(np.minimum.outer(shares, shares) / np.maximum.outer(shares, shares))
    sizes, paths = np.array(boundaries(looks, 0.02)), stats.multivariate_normal(cov=correlation)
    for taken, share in enumerate(shares, start=1):
        edge = np.where(np.arange(len(looks)) < taken, sizes, np.inf)
        allowed = 4 * stats.norm.sf(stats.norm.isf(0.02 / 4) / np.sqrt(share))
        assert 1 - paths.cdf(edge, lower_limit=-edge) == pytest.approx(allowed, abs=2e-4)


def test_a_statistic_on_the_published_boundary_has_a_p_value_of_five_percent():
    on_it = 2 * stats.norm.sf(2.963)
    assert repeated_holm((10, 20), 0, [on_it]) == pytest.approx([0.05], abs=1e-4)
    assert repeated_holm((10, 20), 0, [on_it, 1, 1]) == pytest.approx([0.15, 1, 1], abs=1e-3)


def ends(looks, effect):
    values = np.random.default_rng(0).normal(effect, 1, (2_000, looks[-1]))
    return [
        settled_at(looks, (t_test(as_played(range(n), study[:n])) for n in looks))
        for study in values
    ]


def test_four_looks_give_a_false_verdict_one_time_in_twenty():
    assert np.mean([bool(end) for end in ends((5, 10, 15, 20), 0)]) == pytest.approx(0.05, abs=0.01)


def test_one_deviation_is_found_with_half_the_runs():
    found = ends((20, 40, 60, 80), 1)
    assert np.mean([bool(end) for end in found]) >= 0.9
    assert np.mean([end or 80 for end in found]) <= 40


def test_the_preview_expects_the_runs_that_simulated_studies_buy(store):
    looks = (10, 20, 30, 40)
    expected = preview(store, comparators("ucb1", looks=list(looks)))
    just_detectable = (stats.t.ppf(0.975, 39) + stats.t.ppf(0.8, 39)) / np.sqrt(40)
    bought = np.mean([end or 40 for end in ends(looks, 2 * just_detectable)])
    assert (expected.runs, expected.expected.runs) == (40, pytest.approx(bought, abs=1))


def test_a_settled_contrast_stops_buying_runs_and_has_its_repeated_interval(store, server):
    server.script = lambda seen: choose(0)
    progress = run_plan(store, plan_for(server, seeds=20, looks=[5, 10, 20], **CLEAR))
    assert (progress.status, len(server.seen)) == ("complete", 100)
    result = progress.result()
    [found] = result.comparisons
    assert [(look.seeds, look.settled) for look in result.looks] == [(5, []), (10, [found.name])]
    methods_said = methods_text(methods(section := progress.section(), section.study))
    assert "stopped after 10 seeds. Of 10 runs that the looks called for" in methods_said
    tail = stats.norm.sf(2.963)  # the published boundary, half way
    margin = stats.t.isf(tail, 9) * stats.sem(found.paired.differences)
    assert found.verdict == "loses to"
    assert found.difference.interval.low == pytest.approx(found.paired.mean - margin, abs=0.01)


def test_a_group_plays_on_while_any_of_its_contrasts_is_open(store):
    setups = [*CLEAR["setups"], {"rates": [0.5, 0.5], "horizon": 10}]
    plan = comparators("uniform", looks=[10, 20, 30], setups=setups)
    progress = run_plan(store, plan)
    clear, level = progress.result().comparisons
    assert (clear.verdict, level.verdict) == ("loses to", "open")
    assert [len(store.runs(setup)) for _, setup in plan.groups] == [20, 30]
    assert (progress.status, progress.planned) == ("complete", 50)


def test_an_outside_agent_is_given_no_seed_past_the_look_that_settles_it(store):
    players = [{"provider": "outside", "model": "stubborn"}]
    plan = make_plan({"name": "o", "players": players, "looks": [10, 20], **CLEAR})
    run_plan(store, plan)
    for _ in range(11):
        with open_run("stubborn", shuffle_labels=False, **CLEAR["setups"][0]) as run:
            while not run.over:
                run.pull(0)
    assert (progress_of(store, plan.id).status, len(store.runs(study=plan.id))) == ("complete", 10)


def test_a_plan_with_nothing_to_settle_plays_to_its_end(store):
    assert run_plan(store, comparators("thompson", looks=[5, 6])).status == "complete"


def test_there_is_no_verdict_between_looks(store, server):
    server.script = lambda seen: choose(0)
    progress = run_plan(store, plan_for(server, seeds=20, looks=[10, 20], max_calls=85, **CLEAR))
    assert progress.complete == 8
    assert [comparison.verdict for comparison in progress.result().comparisons] == ["too few seeds"]
    assert "no verdict before the first" in all_text(open_app("study"))


def test_a_stopped_player_holds_the_others_at_the_look(store, server):
    server.script = lambda seen: Raw(401, "no")
    players = [player_table(server), {"provider": "comparator", "model": "greedy"}]
    progress = run_plan(store, plan_for(server, seeds=10, looks=[5, 10], players=players))
    assert (progress.status, progress.complete) == ("stopped", 5)


@pytest.mark.full_size
@pytest.mark.parametrize("calls", [50, 100])
def test_a_study_killed_at_a_look_comes_to_the_same_decision(store, server, tmp_path, calls):
    server.script = lambda seen: choose(0)
    plan = plan_for(server, seeds=20, looks=[5, 10, 20], **CLEAR | {"analysis": "adjusted"})
    (file := tmp_path / "plan.toml").write_text(plan.toml())
    process = spawn("study", file)
    wait_until(lambda: sum(run.rounds for run in store.runs()) >= calls)
    process.kill()
    process.communicate()
    resumed = cli_json("study", file)
    undisturbed = run_plan(Store(tmp_path / "other"), plan)
    looks = undisturbed.result().looks
    assert resumed["looks"] == [{"seeds": look.seeds, "settled": look.settled} for look in looks]
    assert len(resumed["runs"]) == len(undisturbed.runs) == 10


@pytest.mark.full_size
def test_verify_works_each_look_out_again_and_an_import_is_complete(store, tmp_path):
    swept = [CLEAR["setups"][0] | {"delay": "fixed", "sweep": {"mean_delay": [0, 6]}}]
    study = run_plan(store, comparators("uniform", looks=[10, 20, 60], setups=swept)).study.id
    bundle = exported(store)
    first, *_ = csv.DictReader(io.StringIO(files_of(bundle)["looks.csv"].lstrip("\ufeff")))
    with pytest.raises(Mismatch, match=r"looks\.csv, line 2: the z"):
        verify(edited(bundle, "looks.csv", first["z"], "9.9"))
    import_bundle(other := Store(tmp_path / "other"), bundle)
    assert progress_of(other, study).status == "complete"
    assert (
        progress_of(other, study).plan.design.stops == progress_of(store, study).plan.design.stops
    )
    assert "Looks were planned at 10, 20, 60 seeds" in all_text(open_app("study"))
    cli_json("report", "--paper", "--out", tmp_path)
    assert (tmp_path / "figures/looks-boundaries.svg").exists()
    assert "alpha-spending" in (tmp_path / "methods.txt").read_text()


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"looks": [10, 5]}, "rising"),
        ({"looks": [2, 10]}, "from 5 up"),
        ({"looks": [5, 10], "seeds": 20}, "the last must be the number of seeds, 20"),
        ({"looks": "5, 10", "seeds": 10}, "looks"),
    ],
)
def test_bad_looks_are_refused(fields, message):
    with pytest.raises(InputError, match=message):
        comparators("ucb1", **fields)
