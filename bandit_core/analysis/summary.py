"""A comparison as tables and sentences, alike on the pages and the command line."""

from bandit_core.analysis.compare import Group
from bandit_core.analysis.intervals import MIN_SEEDS
from bandit_core.analysis.measures import measures, total_cost
from bandit_core.analysis.names import dollars, left_out_text, measure_text, paired_row
from bandit_core.policies.comparators import COMPARATORS
from bandit_core.store import Store
from bandit_core.store.records import Run
from bandit_core.worlds.log import LogSetup


def headline_verdict(name: str, group: Group) -> str:
    n = len(group.runs)
    if n < MIN_SEEDS:
        return (
            f"{name} has {n} counted seed{'s' * (n > 1)}. A verdict needs {MIN_SEEDS}; until "
            "then, each seed's difference is shown."
        )
    words = {"beats": "beats", "loses to": "loses to", "open": "cannot yet be told apart from"}
    clauses = []
    for verdict, verb in words.items():
        rivals = [
            COMPARATORS[id_].name for id_, it in group.versus.items() if it.verdict == verdict
        ]
        if rivals:
            clauses.append(f"{verb} {', '.join(rivals)}")
    return f"On {n} seeds, {name} {'; '.join(clauses)}."


def measures_row(name: str, group: Group) -> dict[str, str]:
    found = measures(group.runs)
    return {
        "Player": name,
        "Seeds": str(len(group.runs)),
        "Reward": measure_text(found["reward"]),
        "Regret": measure_text(found["regret"]),
        **({"Score": measure_text(found["score"], ".2f")} if "score" in found else {}),
        "Invalid": measure_text(found["invalid_rate"], ".1%"),
        "Latency (s)": measure_text(found["latency_s"], ".2f"),
        "Tokens a run": measure_text(found["tokens"], ",.0f"),
        "Total cost": dollars(total_cost(group.runs)),
        "Left out": ", ".join(f"{n} {why}" for why, n in group.left_out.items()) or "none",
    }


def versus_rows(group: Group) -> list[dict[str, str]]:
    return [paired_row(COMPARATORS[id_].name, paired) for id_, paired in group.versus.items()]


def warnings(group: Group) -> list[str]:
    """What undermines the verdict, to be read right beside it."""
    found = group.setup.warnings() if isinstance(group.setup, LogSetup) else []
    if invalid := sum(run.invalid for run in group.runs):
        share = invalid / sum(run.rounds for run in group.runs)
        found.append(f"The random fallback played {share:.1%} of the rounds.")
    for counting, paired in group.what_if.items():
        if changed := group.changed_by(counting):
            changes = ", ".join(
                f"{COMPARATORS[id_].name} ({paired[id_].verdict})" for id_ in changed
            )
            found.append(f"With {counting} counted, the verdict changes for {changes}.")
    if len(group.answered_by) > 1:
        found.append(
            f"The server reported more than one model for these runs: "
            f"{', '.join(group.answered_by)}. Reject the runs of the one that you did not mean."
        )
    return found


def selection_text(group: Group) -> str:
    """How the counted runs were chosen."""
    unchanged = [counting for counting in group.what_if if not group.changed_by(counting)]
    checks = [f"With {counting} counted, no verdict changes." for counting in unchanged]
    return " ".join([left_out_text(group.left_out), *checks])


def fallback_text(store: Store, group: Group) -> str:
    kinds = [
        f"{why.replace('_', ' ')}, {rounds} rounds in {runs} of {len(group.runs)} runs"
        for why, (rounds, runs) in store.fallbacks(group.runs).items()
    ]
    return f"Invalid: {'; '.join(kinds) or 'none'}."


def fallback_warning(store: Store, run: Run) -> str:
    kinds = ", ".join(
        f"{why.replace('_', ' ')}: {n}" for why, (n, _) in store.fallbacks([run]).items()
    )
    return f"The random fallback played {run.invalid} of these {run.rounds} rounds ({kinds})."
