"""A comparison as tables and sentences, alike on the pages and the command line."""

from bandit_core.analysis.compare import Group
from bandit_core.analysis.intervals import MIN_SEEDS
from bandit_core.analysis.measures import measures, total_cost
from bandit_core.analysis.names import dollars, left_out_text, measure_text, paired_row
from bandit_core.policies.comparators import COMPARATORS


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
        "Invalid": measure_text(found["invalid_rate"], ".1%"),
        "Latency (s)": measure_text(found["latency_s"], ".2f"),
        "Tokens a run": measure_text(found["tokens"], ",.0f"),
        "Total cost": dollars(total_cost(group.runs)),
    }


def versus_rows(group: Group) -> list[dict[str, str]]:
    return [paired_row(COMPARATORS[id_].name, paired) for id_, paired in group.versus.items()]


def caveats(group: Group) -> list[str]:
    """What a reader needs in order to judge how the counted runs were chosen."""
    found = [left_out_text(group.left_out)]
    if changed := group.changed_by_rejected:
        changes = "; ".join(
            f"{COMPARATORS[id_].name} ({group.with_rejected[id_].verdict})" for id_ in changed
        )
        found.append(f"With the rejected complete runs counted, the verdict changes for {changes}.")
    elif group.with_rejected:
        found.append("With the rejected complete runs counted, no verdict changes.")
    if len(group.answered_by) > 1:
        found.append(
            f"The server reported more than one model for these runs: "
            f"{', '.join(group.answered_by)}. Reject the runs of the one that you did not mean."
        )
    return found
