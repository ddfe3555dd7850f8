"""A comparison as tables and sentences, alike on the pages and the command line."""

from collections import Counter

from bandit_core.analysis.estimators.estimates import MOST_SEEDS
from bandit_core.analysis.estimators.estimator import PAIRED, Difference, Estimator
from bandit_core.analysis.intervals import MIN_SEEDS
from bandit_core.analysis.measures import Measure, measures, total_cost
from bandit_core.analysis.verdicts.compare import Group
from bandit_core.analysis.verdicts.control import CONTROL
from bandit_core.models.prices import dollars
from bandit_core.policies.comparators import COMPARATORS
from bandit_core.report.text.numbers import interval_text, mean_text
from bandit_core.report.text.server_text import dialect_warning
from bandit_core.store import Store
from bandit_core.wording import counted

EXPLORATORY = (
    "These verdicts are exploratory: a person chose which runs to accept and when to stop, and "
    "there is no correction for the number of comparators. An open verdict gives the size of a "
    "new experiment, on unplayed seeds, that would probably settle it."
)


def measures_row(name: str, group: Group) -> dict[str, str]:
    """A table's row of the group's mean reward, regret, invalid answers, latency and cost."""
    found = measures(group.runs)
    return {
        "Player": name,
        "Seeds": str(len(group.runs)),
        "Reward": _measure_text(found["reward"]),
        "Regret as played": _measure_text(found["regret"]),
        **({"Scaled reward": _measure_text(found["score"], ".2f")} if "score" in found else {}),
        "Invalid": _measure_text(found["invalid_rate"], ".1%"),
        "Latency (s)": _measure_text(found["latency_s"], ".2f"),
        "Tokens a run": _measure_text(found["tokens"], ",.0f"),
        "Total cost": dollars(total_cost(group.runs)),
        "Left out": ", ".join(f"{n} {why}" for why, n in group.left_out.items()) or "none",
    }


def versus_rows(group: Group) -> list[dict[str, str]]:
    """A row for each comparator: the group's difference in regret from it, and the verdict."""
    return [_versus_row(id_, found, group.estimator) for id_, found in group.verdicts.items()]


def paired_rows(group: Group) -> list[dict[str, str]]:
    """The rows of `versus_rows` by plain paired differences, with no adjustment for luck.

    Empty if the verdicts already use those.
    """
    shown = () if group.estimator == PAIRED else group.verdicts
    return [_versus_row(id_, group.paired[id_], PAIRED) for id_ in shown]


def warnings(group: Group) -> list[str]:
    """Sentences on what undermines the group's verdict, to be shown right beside it."""
    found = group.setup.warnings() + group.player.warnings(group.setup)
    if invalid := sum(run.invalid for run in group.runs):
        share = invalid / sum(run.answers for run in group.runs)
        found.append(
            f"{share:.1%} of its answers were invalid, and got the control's prior."
            if group.control
            else f"The random fallback played {share:.1%} of the rounds."
        )
    if group.abandoned:
        found.append(
            f"It abandoned {group.abandoned} of these {len(group.runs)} runs. The rounds that it "
            "left count as random play."
        )
    if abandoned := group.left_out["abandoned"]:
        found.append(f"It abandoned {counted(abandoned, 'run')}, which no figure here counts.")
    if bad_arms := sum(run.bad_arms for run in group.runs):
        found.append(f"Requests for an arm that does not exist, which played nothing: {bad_arms}.")
    for counting in group.what_if:
        if changed := group.changed_by(counting):
            changes = ", ".join(
                f"{'the control' if id_ == CONTROL else COMPARATORS[id_].name} ({verdict})"
                for id_, verdict in changed.items()
            )
            found.append(f"With {counting} counted, the verdict changes for {changes}.")
    if differing := dialect_warning(group.runs):
        found.append(differing)
    if len(group.answered_by) > 1:
        found.append(
            f"The server reported more than one model for these runs: "
            f"{', '.join(group.answered_by)}. So this result is about neither alone."
        )
    return found


def most_pending_text(group: Group) -> str:
    """Say how the group did against Most pending, where the best arm is slow. Otherwise empty.

    The delays then give that arm away, so a win means little unless it is also over Most pending.
    """
    delays, found = group.setup.delays, group.verdicts.get("most-pending")
    if not (delays and delays.slows_the_best and found and found.verdict != "too few seeds"):
        return ""
    outcome = {"beats": "also beats", "loses to": "loses to"}.get(found.verdict, "does not beat")
    return (
        f"Here the delays give the best arm away. It {outcome} Most pending, which follows them "
        "and reads no click."
    )


def selection_text(group: Group) -> str:
    """Say which runs were left out, and where counting them would change no verdict."""
    unchanged = [counting for counting in group.what_if if not group.changed_by(counting)]
    checks = [f"With {counting} counted, no verdict changes." for counting in unchanged]
    return " ".join([_left_out_text(group.left_out), *checks])


def fallback_text(store: Store, group: Group) -> str:
    """Say how many rounds and runs had each kind of invalid answer."""
    of_runs = counted(len(group.runs), "run")
    kinds = [
        f"{why.replace('_', ' ')}, {counted(rounds, 'round')} in {runs} of {of_runs}"
        for why, (rounds, runs) in store.fallbacks(group.runs).items()
    ]
    return f"Invalid: {'; '.join(kinds) or 'none'}."


def _measure_text(measure: Measure | None, style: str = ".1f") -> str:
    return mean_text(measure.mean, measure.interval, style) if measure else "n/a"


def _verdict_text(found: Difference) -> str:
    if found.verdict == "too few seeds":
        return f"none below {MIN_SEEDS} seeds"
    if found.verdict == "reference line":
        return "none: a reference line"
    if found.verdict != "open":
        return found.verdict
    seeds = found.seeds_to_settle
    if seeds is None or seeds > MOST_SEEDS:
        return "open: too close to settle"
    return f"open: about {seeds} fresh seeds"


def difference_cells(found: Difference | None, estimator: Estimator) -> dict[str, str]:
    """A difference's mean and intervals as a table's cells, which are blank for None."""
    mean = f"{found.mean:+z.1f}" if found else ""
    names = estimator.interval_names
    intervals = found.intervals if found else [None] * len(names)
    cells = {
        name: interval_text(interval, "+.1f")
        for name, interval in zip(names, intervals, strict=True)
    }
    return {estimator.difference_name: mean, **cells}


def _versus_row(comparator: str, found: Difference, estimator: Estimator) -> dict[str, str]:
    """One comparator's row. Where an interval is missing, it lists each seed's difference."""
    cells = difference_cells(found, estimator)
    if not all(cells.values()):
        cells = {name: cell for name, cell in cells.items() if cell}
        cells["By seed"] = ", ".join(f"{value:+z.1f}" for value in found.differences)
    return {"Against": COMPARATORS[comparator].name, **cells, "Verdict": _verdict_text(found)}


def _left_out_text(left_out: Counter[str]) -> str:
    kinds = dict.fromkeys(["rejected", "superseded", *left_out])
    return "Runs left out: " + ", ".join(f"{left_out[kind]} {kind}" for kind in kinds) + "."
