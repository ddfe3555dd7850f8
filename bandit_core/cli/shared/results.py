"""Results that several commands print."""

from bandit_core.analysis.estimators.estimator import Difference, Estimator
from bandit_core.analysis.intervals import bounds
from bandit_core.analysis.verdicts.compare import Group
from bandit_core.analysis.verdicts.rules import estimators
from bandit_core.cli.shared.output import print_table, say
from bandit_core.report.card.capability_card import HOW_TO_READ, CapabilityCard
from bandit_core.report.text.archive_text import archive_result
from bandit_core.store import Store


def print_capabilities(card: CapabilityCard) -> None:
    say("\n".join([card.title, *card.sentences, ""]))
    print_table(card.rows)
    say("")
    print_table(card.details)
    say(f"\n{HOW_TO_READ}")


def print_archive(store: Store, group: Group) -> None:
    """Print a group's result on an archive of past A/B tests. On other set-ups, print nothing."""
    if found := archive_result(store, group):
        wrong = found.most_wrong(3)
        lines = list(found.sentences)
        if wrong:
            lines.append("The tests that it got most wrong:")
        say("\n".join(lines))
        for row in wrong:
            say(f"  It liked: {row['Its favourite']}\n  The winner: {row['The winner']}\n")


def difference_json(used: Estimator, found: Difference | None) -> dict[str, object]:
    """A difference as JSON, under the id of the estimator used. Other estimators' keys are null."""
    keys: dict[str, object] = dict.fromkeys(estimators())
    if found:
        shown = {name: getattr(found, name) for name in ("differences", "mean", "seeds_to_settle")}
        keys[used.id] = shown | bounds(found.interval)
    return keys
