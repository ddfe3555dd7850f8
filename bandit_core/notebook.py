"""Functions for a notebook, which return data frames. They are exported from `bandit_core`."""

import pandas as pd

from bandit_core.analysis.baselines import baselines
from bandit_core.analysis.estimators.adjusted import usual_regret, without_luck
from bandit_core.analysis.estimators.estimates import TTest, independent_sum, t_test
from bandit_core.analysis.grading.grades import grade, why_ungraded
from bandit_core.analysis.intervals import bounds, paired
from bandit_core.analysis.twins.resamples import fresh_resamples, resampled_regret, summarised
from bandit_core.bundle.result_tables import runs_table
from bandit_core.policies.comparators import COMPARATORS, comparators_for
from bandit_core.policies.formulas import Policy
from bandit_core.policies.simulate import simulate
from bandit_core.report.tables.audit_rows import COLUMNS, audit_rows
from bandit_core.report.tables.round_rows import COLUMNS as ROUND_COLUMNS
from bandit_core.report.tables.round_rows import round_rows
from bandit_core.store import CallFilter, Store
from bandit_core.worlds.log_files.log_setup import setup_from
from bandit_core.worlds.setup import Setup
from bandit_core.worlds.streams import Floats

RESAMPLES = 12_000  # of one policy over all the seeds, or two a seed if that is more


def evaluate(
    policy: Policy,
    seeds: int = 20,
    adjust: bool = True,
    shuffle_labels: bool = True,
    **setup: object,
) -> pd.DataFrame:
    """Simulate a policy, and compare its regret with each comparator's, in a row for each.

    `adjust` adds the differences adjusted for luck. Other keywords choose the set-up.
    """
    chosen = setup_from(setup)
    rows = {}
    played = range(seeds)
    regrets = baselines(chosen, seeds)
    regret = simulate("own", chosen, played, policy, shuffle_labels).regret[:, -1]
    adjusted = _adjusted(policy, chosen, regret, shuffle_labels) if adjust else {}
    for id_, theirs in regrets.items():
        plain = paired(regret - theirs.regret, COMPARATORS[id_].reference)
        rows[id_] = {
            "regret": regret.mean(),
            "comparator_regret": theirs.mean,
            "difference": plain.mean,
            **bounds(plain.t, "t_"),
            "paired_verdict" if adjust else "verdict": plain.verdict,
        }
        if found := adjusted.get(id_):
            rows[id_] |= {
                "adjusted_difference": found.mean,
                **bounds(found.interval, "adjusted_"),
                "verdict": found.verdict,
            }
    return pd.DataFrame.from_dict(rows, orient="index")


def _adjusted(policy: Policy, setup: Setup, regret: Floats, shuffled: bool) -> dict[str, TTest]:
    """Test the policy's luck-adjusted regret against each comparator's.

    A policy is its own twin, since it can be played again. The resamples' error averages out over
    the seeds, so many seeds need few resamples of each.
    """
    seeds = range(len(regret))
    fresh = min(max(RESAMPLES // len(seeds), 2), fresh_resamples(setup))
    [own] = resampled_regret(
        {"own": policy}, setup, seeds, fresh, max(fresh // 2, 2), shuffled, is_users=True
    )
    ours = without_luck(dict(enumerate(regret.tolist())), summarised(own, fresh))
    rivals = {id_: COMPARATORS[id_].policy for id_ in comparators_for(setup)}
    found = {}
    for id_, resamples in zip(
        rivals, resampled_regret(rivals, setup, seeds, fresh, 0), strict=True
    ):
        theirs = usual_regret(seeds, summarised(resamples, fresh), fresh)
        found[id_] = t_test(independent_sum([(1, ours), (-1, theirs)]), COMPARATORS[id_].reference)
    return found


def runs() -> pd.DataFrame:
    """List the stored runs, one in each row. `run` is its number, as in `calls` and `rounds`."""
    stored = (store := Store()).all_runs()
    numbered = zip(runs_table(store, stored, store.studies.ids()), stored, strict=True)
    return pd.DataFrame([{**row, "run": run.id} for row, run in numbered] or {"run": []})


def rounds(run: int | None = None, graded: bool = False) -> pd.DataFrame:
    """List the rounds of one run or of all, one in each row.

    `graded` adds each move's `cost` and `kind`. Among all runs, one that has no grade has neither.
    """
    store = Store()
    chosen = store.runs() if run is None else [store.run(run)]
    rows = (dict(row) for stored in chosen for row in round_rows(store, stored))
    table = pd.DataFrame(rows, columns=list(ROUND_COLUMNS)).astype({"delay": float})
    if not graded:
        return table
    gradable = (stored for stored in chosen if run is not None or not why_ungraded(stored))
    moves = [
        (stored.id, move.round, move.cost, move.kind)
        for stored in gradable
        for move in grade(store, stored).moves
    ]
    grades = pd.DataFrame(moves, columns=["run", "round", "cost", "kind"]).astype({"cost": float})
    return table.merge(grades, how="left", on=["run", "round"])


def calls(run: int | None = None) -> pd.DataFrame:
    """List the model calls in the audit log, of one run or of all."""
    store = Store()
    only = CallFilter(None if run is None else [store.any_run(run).id])
    return pd.DataFrame(map(dict, audit_rows(store, only)), columns=list(COLUMNS))
