import threading

import pytest

from bandit_core import open_run
from bandit_core.bundle.mismatch import Mismatch
from bandit_core.bundle.verify import import_bundle, verify
from bandit_core.errors import InputError
from bandit_core.store import Store
from bandit_core.studies.plan import extended, make_plan
from bandit_core.studies.preview import preview
from bandit_core.studies.progress import progress_of
from bandit_core.studies.schedule import start_study
from tests.bundles import edited, exported, rehashed
from tests.loopback import choose
from tests.pages import all_text, button, open_app
from tests.playing import (
    SHORT,
    cli,
    cli_json,
    plan_for,
    played,
    player_table,
    run_plan,
    scripted,
    wait_until,
)

pytestmark = pytest.mark.usefixtures("undrawn_charts")

GREEDY = {"provider": "comparator", "model": "greedy"}


def priced(server, **fields):
    table = player_table(server, input_price=1.0, output_price=2.0)
    return plan_for(server, **{"players": [table], "analysis": "paired", "reuse": True} | fields)


def written(plan, folder):
    (file := folder / "plan.toml").write_text(plan.toml())
    return file


@pytest.mark.full_size
def test_five_seeds_extended_to_eight_pay_for_three(store, server, tmp_path):
    first = run_plan(store, priced(server))
    store.review(first.runs[0].id, "rejected", "It looked odd.")
    file = written(priced(server, seeds=8), tmp_path)
    expected = cli_json("study", file, "--dry-run")
    assert expected["reusable"] == {"runs": 5, "calls": 50, "cost_usd": first.spent_usd}
    assert (expected["runs"], expected["calls"]) == (3, 30)
    assert "a verdict needs stronger evidence" in " ".join(expected["cautions"])

    found = cli_json("study", file)
    assert len(server.seen) == 80
    assert found["spent_usd"] == pytest.approx(sum(run.cost_usd for run in store.runs()[5:]))
    [comparison] = found["comparisons"]
    assert (len(comparison["differences"]), comparison["second_look"]) == (8, True)
    assert "It looked odd." in found["rejected"][0]
    assert "(second look)" in cli("study", file).stdout

    cli_json("export", "--study", found["study"], "--out", bundle := tmp_path / "bundle.zip")
    assert cli_json("verify", bundle)["runs"] == 8
    cli_json("report", bundle, "--paper", "--out", tmp_path)
    methods, seen = (tmp_path / "methods.txt").read_text(), first.result().comparisons[0].paired
    assert f"5 played for the earlier study {first.study.id}" in methods
    assert f"less UCB1's, was {seen.mean:+.1f} [{seen.t.low:+.1f}, {seen.t.high:+.1f}]" in methods
    assert "tested at a level of 0.15% in place of 5%" in methods


def test_one_more_player_on_the_same_seeds_is_no_second_look(store, server):
    run_plan(store, priced(server))
    plan = priced(server)
    more = run_plan(store, extended(plan, {"players": [*plan.fields.players, GREEDY]}))
    assert (len(server.seen), len(more.adoptions), more.status) == (50, 5, "complete")
    assert not any(test.second_look for test in more.result().family)


@pytest.mark.parametrize(
    "change", [{"looks": [5, 6], "seeds": 6}, {"primary": "uniform"}, {"first_seed": 1}]
)
def test_terms_that_were_chosen_after_the_runs_make_a_second_look(store, server, change):
    run_plan(store, priced(server))
    assert all(
        test.second_look for test in run_plan(store, priced(server, **change)).result().family
    )


def test_dropping_a_player_makes_a_second_look(store, server):
    plan = priced(server)
    run_plan(store, extended(plan, {"players": [*plan.fields.players, GREEDY]}))
    assert all(test.second_look for test in run_plan(store, plan).result().family)


def test_the_preview_names_the_unfinished_runs_that_it_would_pay_for_again(store, server):
    run_plan(store, priced(server, max_calls=19))
    cautions = " ".join(preview(store, priced(server, seeds=8)).cautions)
    assert "9 calls of unfinished ones would be made again" in cautions


def test_a_study_does_not_race_another_for_the_same_runs(store, server):
    held = threading.Event()
    server.script = lambda seen: held.wait(30) and choose(0)
    first = start_study(store, priced(server), {})
    try:
        with pytest.raises(InputError, match=f"Study {first.study} is playing some of the same"):
            start_study(store, priced(server, seeds=8), {})
    finally:
        held.set()
        first.join()


def test_runs_played_after_the_looks_were_planned_are_adopted_on_resuming(store, server):
    plan = priced(server, seeds=6, looks=[5, 6], max_calls=0)
    run_plan(store, plan)  # which begins one run, and cannot pay for it
    run_plan(store, priced(server, first_seed=1, name="meanwhile"))
    resumed = run_plan(store, plan.with_caps(None, 100))
    assert (len(server.seen), resumed.status) == (60, "complete")
    assert not any(test.second_look for test in resumed.result().family)


def test_the_first_finished_run_is_taken_whatever_its_result(store, server):
    def play(arm):
        server.script = lambda seen: choose(arm)
        return played(store, scripted(server))

    runs = [play(arm) for arm in range(1, 10)]
    store.review_all(runs[1:], "accepted")
    assert runs[0].regret > min(run.regret for run in runs)
    assert list(run_plan(store, plan_for(server, seeds=1, reuse=True)).adoptions) == [runs[0].id]


def test_an_agent_gets_no_second_try_at_a_seed_that_it_quit(store):
    with open_run("quitter", 0, horizon=10) as run:
        run.pull(0)
    players = [{"provider": "outside", "model": "quitter"}]
    fields = {"name": "q", "seeds": 2, "primary": "ucb1", "setups": [{"horizon": 10}]}
    study = run_plan(store, make_plan(fields | {"players": players, "reuse": True})).study.id
    for _ in range(2):
        with open_run("quitter", horizon=10) as run:
            while not run.over:
                run.pull(1)
    assert (progress_of(store, study).status, len(store.runs())) == ("complete", 2)


def test_fresh_plays_everything_again_once_and_keeps_a_new_plans_id(store, server, tmp_path):
    run_plan(store, priced(server))
    file = written(longer := priced(server, seeds=6), tmp_path)
    assert cli_json("study", file, "--fresh", "--dry-run")["reusable"]["runs"] == 0
    for flags in (["--fresh"], ["--fresh"], []):
        found = cli_json("study", file, *flags)
        assert (found["study"], found["adopted"], len(server.seen)) == (longer.id, [], 110)


def test_fresh_replicates_a_finished_study(store, server, tmp_path):
    first = cli_json("study", file := written(priced(server), tmp_path))["study"]
    again = [cli_json("study", file, "--fresh")["study"] for _ in range(2)]
    assert first != again[0] == again[1]
    assert len(server.seen) == 100
    assert cli_json("study", file)["study"] == first


def test_an_imported_run_is_not_adopted(store, server, tmp_path):
    run_plan(theirs := Store(tmp_path / "theirs"), priced(server, seeds=1))
    import_bundle(store, exported(theirs))
    assert not run_plan(store, priced(server, seeds=2)).adoptions


@pytest.mark.full_size
@pytest.mark.parametrize("order", [(0, 1), (1, 0), (1, 2), (2, 1)])
def test_the_bundles_of_both_studies_import_in_any_order(store, server, tmp_path, order):
    played(store, scripted(server, input_price=1.0, output_price=2.0), SHORT, 5)
    studies = [run_plan(store, priced(server, seeds=n)).study.id for n in (5, 7)]
    bundles = [exported(store, studies[0]), exported(store, studies[1]), exported(store)]
    other = Store(tmp_path / "other")
    for at in order:
        import_bundle(other, bundles[at])
    found = [progress_of(other, study) for study in studies]
    assert [(progress.complete, len(progress.adoptions)) for progress in found] == [(5, 0), (7, 6)]
    assert len(other.runs()) == 7
    for chosen in ([], studies[:1], studies[1:], studies[::-1]):
        assert verify(exported(other, *chosen)).runs == (5 if chosen == studies[:1] else 7)


@pytest.mark.full_size
def test_a_bundle_cannot_hide_that_it_adopted_or_looked(store, server):
    studies = [run_plan(store, priced(server, seeds=n)).study.id for n in (5, 6)]
    hidden = edited(
        exported(store, studies[1]), "runs.jsonl", r'"adoptions":\[.+?]', '"adoptions":[]'
    )
    with pytest.raises(Mismatch, match="dated before its plan was frozen"):
        verify(rehashed(hidden))
    unmarked = edited(exported(store), "runs.jsonl", '"second_look":true', '"second_look":false')
    with pytest.raises(Mismatch, match="second look"):
        verify(rehashed(unmarked))


@pytest.mark.full_size
def test_a_longer_standard_test_asks_no_puzzle_again(store):
    flags = ["--provider=comparator", "--model=engine"]
    cli_json("score", *flags, "--seeds=1")
    assert cli_json("score", *flags, "--seeds=2", "--dry-run")["runs"] == 4
    longer = cli_json("score", *flags, "--seeds=2")
    assert (len(store.batteries()), len(store.runs())) == (21, 8)
    assert verify(exported(store, longer["study"])).runs == 21 + 8


@pytest.mark.full_size
def test_two_studies_stand_side_by_side_and_are_not_pooled(store, server, tmp_path):
    plans = [priced(server, name=f"from {n}", first_seed=n) for n in (0, 10, 20)]
    one, other, third = (run_plan(store, plan) for plan in plans)
    cli_json("report", "--study", one.study.id, "--study", other.study.id, "--out", tmp_path)
    head, row = (tmp_path / "tables/side-by-side.csv").read_text("utf-8").splitlines()
    assert ["from 0" in head, "from 10" in head, "from 20" in head] == [True, True, False]
    for progress in (one, other):
        assert f"{progress.result().comparisons[0].paired.mean:+.1f} [" in row
    assert row.count("5 seeds") == 2
    assert third.study.id not in (tmp_path / "report.html").read_text("utf-8")


def test_review_takes_many_runs_or_a_whole_study_and_all_or_none(store, server):
    study = run_plan(store, priced(server)).study.id
    assert cli("review", 1, 99, "accept").exit_code == 2
    assert not any(run.decision for run in store.runs())
    assert [run["run"] for run in cli_json("review", 1, 2, "reject")] == [1, 2]
    assert "Runs accepted: 3." in cli("review", "--study", study, "accept").stdout
    assert [run.decision for run in store.runs()] == ["rejected"] * 2 + ["accepted"] * 3


@pytest.mark.full_size
def test_extend_on_the_page_previews_and_plays_only_the_new_seeds(store, server):
    study = run_plan(store, priced(server)).study.id
    page = open_app("study", study="new", extend=study)
    assert "Raise the seeds" in all_text(page)
    page.number_input(key=f"study seeds{study}").set_value(8).run()
    wait_until(lambda: "finished 5 of these runs before" in all_text(page.run()))
    page.checkbox(key=f"fresh{study}").check().run()
    wait_until(lambda: not button(page.run(), "Freeze and start").disabled)
    assert "of these runs before" not in all_text(page)
    page.checkbox(key=f"fresh{study}").uncheck().run()
    wait_until(lambda: "of these runs before" in all_text(page.run()))
    button(page, "Unchanged, so reuse them: 30 calls, for $0.0132").click().run()
    wait_until(lambda: progress_of(store, store.studies.ids()[-1]).complete == 8)
    assert len(server.seen) == 80
