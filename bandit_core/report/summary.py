"""A comparison as tables and sentences, alike on the pages and the command line."""

from collections import Counter

from bandit_core.analysis.adjusted import MOST_SEEDS, Adjusted
from bandit_core.analysis.compare import Difference, Group
from bandit_core.analysis.intervals import MIN_SEEDS
from bandit_core.analysis.measures import Measure, measures, total_cost
from bandit_core.models.prices import dollars
from bandit_core.policies.comparators import COMPARATORS
from bandit_core.report.figures import interval_text
from bandit_core.report.servers import dialect_warning
from bandit_core.store import Store

EXPLORATORY = (
    "These verdicts are exploratory: a person chose which runs to accept and when to stop, and "
    "there is no correction for the number of comparators. An open verdict gives the size of a "
    "new experiment, on unplayed seeds, that would probably settle it."
)


def measures_row(name: str, group: Group) -> dict[str, str]:
    found = measures(group.runs)
    return {
        "Player": name,
        "Seeds": str(len(group.runs)),
        "Reward": _measure_text(found["reward"]),
        "Regret": _measure_text(found["regret"]),
        **({"Score": _measure_text(found["score"], ".2f")} if "score" in found else {}),
        "Invalid": _measure_text(found["invalid_rate"], ".1%"),
        "Latency (s)": _measure_text(found["latency_s"], ".2f"),
        "Tokens a run": _measure_text(found["tokens"], ",.0f"),
        "Total cost": dollars(total_cost(group.runs)),
        "Left out": ", ".join(f"{n} {why}" for why, n in group.left_out.items()) or "none",
    }


def versus_rows(group: Group) -> list[dict[str, str]]:
    return [_versus_row(id_, found) for id_, found in group.verdicts.items()]


def paired_rows(group: Group) -> list[dict[str, str]]:
    """The original study's comparison, with the luck left in."""
    return [_versus_row(id_, group.versus[id_]) for id_ in group.verdicts]


def warnings(group: Group) -> list[str]:
    """What undermines the verdict, to be read right beside it."""
    found = group.setup.warnings() + group.player.warnings()
    if invalid := sum(run.invalid for run in group.runs):
        share = invalid / sum(run.rounds for run in group.runs)
        found.append(f"The random fallback played {share:.1%} of the rounds.")
    if group.abandoned:
        found.append(
            f"It abandoned {group.abandoned} of these {len(group.runs)} runs. The rounds that it "
            "left count as random play."
        )
    if abandoned := group.left_out["abandoned"]:
        found.append(
            f"It abandoned {abandoned} run{'s' * (abandoned > 1)}, which no figure here counts."
        )
    if bad_arms := sum(run.bad_arms for run in group.runs):
        found.append(f"Requests for an arm that does not exist, which played nothing: {bad_arms}.")
    for counting, then in group.what_if.items():
        if changed := group.changed_by(counting):
            changes = ", ".join(
                f"{COMPARATORS[id_].name} ({then.verdicts[id_].verdict})" for id_ in changed
            )
            found.append(f"With {counting} counted, the verdict changes for {changes}.")
    if differing := dialect_warning(group.runs):
        found.append(differing)
    if len(group.answered_by) > 1:
        found.append(
            f"The server reported more than one model for these runs: "
            f"{', '.join(group.answered_by)}. Reject the runs of the one that you did not mean."
        )
    return found


def most_pending_text(group: Group) -> str:
    """Where the best arm is slow, a win means little unless it is also over Most pending."""
    delays, found = group.setup.delays, group.verdicts.get("most-pending")
    if not (delays and delays.slows_the_best and found and found.verdict != "too few seeds"):
        return ""
    outcome = {"beats": "also beats", "loses to": "loses to"}.get(found.verdict, "does not beat")
    return (
        f"Here the delays give the best arm away. It {outcome} Most pending, which follows them "
        "and reads no click."
    )


def selection_text(group: Group) -> str:
    """How the counted runs were chosen."""
    unchanged = [counting for counting in group.what_if if not group.changed_by(counting)]
    checks = [f"With {counting} counted, no verdict changes." for counting in unchanged]
    return " ".join([_left_out_text(group.left_out), *checks])


def fallback_text(store: Store, group: Group) -> str:
    kinds = [
        f"{why.replace('_', ' ')}, {rounds} rounds in {runs} of {len(group.runs)} runs"
        for why, (rounds, runs) in store.fallbacks(group.runs).items()
    ]
    return f"Invalid: {'; '.join(kinds) or 'none'}."


def _measure_text(measure: Measure | None, style: str = ".1f") -> str:
    if measure is None:
        return "n/a"
    return f"{measure.mean:{style}} {interval_text(measure.interval, style)}".strip()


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


def difference_cells(found: Difference | None, adjusted: bool) -> dict[str, str]:
    """The mean and its intervals."""
    mean = f"{found.mean:+z.1f}" if found else ""
    names = ["95% interval"] if adjusted else ["95% bootstrap", "95% t-interval"]
    intervals = found.intervals if found else [None] * len(names)
    cells = {name: interval_text(it, "+.1f") for name, it in zip(names, intervals, strict=True)}
    return {"Adjusted difference" if adjusted else "Difference": mean, **cells}


def _versus_row(comparator: str, found: Difference) -> dict[str, str]:
    """The intervals where there are any, and otherwise each seed's figure."""
    cells = difference_cells(found, isinstance(found, Adjusted))
    if not all(cells.values()):
        cells = {name: it for name, it in cells.items() if it}
        cells["By seed"] = ", ".join(f"{value:+.1f}" for value in found.differences)
    return {"Against": COMPARATORS[comparator].name, **cells, "Verdict": _verdict_text(found)}


def _left_out_text(left_out: Counter[str]) -> str:
    kinds = dict.fromkeys(["rejected", "superseded", *left_out])
    return "Runs left out: " + ", ".join(f"{left_out[kind]} {kind}" for kind in kinds) + "."
