"""Working out a finished run's statistics before a page asks for them."""

from dataclasses import replace

from bandit_core.analysis.baselines import is_quick
from bandit_core.analysis.grading.grades import grade, is_quick_to_grade, why_ungraded
from bandit_core.analysis.verdicts.compare import compare, estimated
from bandit_core.analysis.verdicts.rules import USUAL
from bandit_core.store import Store
from bandit_core.store.records import Run


def work_ahead(store: Store, run_id: int) -> None:
    """Cache a complete run's grade and its group's estimates, unless that would take long.

    Nothing is done while another run plays, since a local model needs the processor.
    """
    run = store.any_run(run_id)
    if not isinstance(run, Run) or run.status != "complete" or store.active_runs():
        return
    if is_quick_to_grade(run.setup) and not why_ungraded(run):
        grade(store, run)
    if is_quick(run.setup):
        own = (peer for peer in store.runs(run.setup) if peer.answerer == run.answerer)
        [group] = compare(replace(peer, decision=peer.decision or "accepted") for peer in own)
        estimated(store, group, USUAL)
