"""A verdict as one plain sentence."""

from collections.abc import Iterable
from statistics import fmean

from bandit_core.analysis.intervals import MIN_SEEDS, holm
from bandit_core.analysis.verdicts.boundaries import ALPHA
from bandit_core.analysis.verdicts.compare import Group, counted_runs
from bandit_core.analysis.verdicts.ranking import Ranking
from bandit_core.policies.comparators import COMPARATORS
from bandit_core.policies.simulate import total_regret
from bandit_core.report.text.archive_text import control_sentence
from bandit_core.report.text.group_text import most_pending_text
from bandit_core.store.records import Run
from bandit_core.wording import counted, listed


def verdict_sentence(name: str, group: Group) -> str:
    """Say how the group did against its set-up's first usual rival.

    Unless it lost to that one, add its worst losses to others, after Holm's correction.
    """
    if group.control:
        return control_sentence(name, group)
    tested = {
        id_: found for id_, found in group.verdicts.items() if found.verdict != "reference line"
    }
    corrected = zip(tested.items(), holm([found.p_value for found in tested.values()]), strict=True)
    losses = {
        id_: found.mean
        for (id_, found), p in corrected
        if found.verdict == "loses to" and p < ALPHA
    }
    id_ = next(rival for rival in group.setup.headline if rival in group.verdicts)
    if leak := most_pending_text(group):
        losses.pop("most-pending", None)
    worst = [
        COMPARATORS[rival].name for rival in sorted(losses, key=losses.__getitem__, reverse=True)
    ]
    if len(worst) > 2:
        worst[1:] = [f"{len(worst) - 1} more comparators"]
    lost = f"Allowing for all {len(tested)} comparisons, it loses to {' and '.join(worst)}."
    if not losses:
        lost = f"Its losses to other comparators may be chance, among {len(tested)} comparisons."
    verdicts = {
        rival: found.verdict
        for rival, found in tested.items()
        if not (leak and rival == "most-pending")
    }
    if "loses to" not in verdicts.values() or verdicts[id_] == "loses to":
        lost = ""
    return " ".join(filter(None, [_against(name, group, id_), lost, leak]))


def best_sentence(found: Ranking, quantity: str) -> str:
    """Say which player has the least regret, and whether it beats the next. Empty for just one."""
    best, *others = found.contenders
    if not others:
        return ""
    players = f"{len(found.contenders)} players"
    if len(found.contenders) < sum(entry.is_player for entry in found.entries):
        players += f" with {MIN_SEEDS} seeds or more"
    least = f"the least {quantity.lower()} of the {players}, {best.regret.mean:z.1f}"
    guide = "" if found.same_seeds else " Their seeds differ, so the order is only a guide."
    if level := [entry.name for entry in others if entry.regret.mean == best.regret.mean]:
        return f"{listed([best.name, *level])} share {least}.{guide}"
    duel = found.runner_up
    second = others[0].name
    if not (duel and duel.difference and duel.difference.interval):
        versus = f"It shares too few seeds with {second}, the next, for a verdict."
    elif not duel.settled:
        versus = f"It cannot be told apart from {second}, the next."
    elif (duel.verdict == "beats") == (duel.player == best.name):
        versus = f"It beats {second}, the next."
    else:
        versus = f"But on the seeds that they share, it loses to {second}."
    return f"{best.name} has {least}. {versus}{guide}"


def as_played_sentence(name: str, runs: Iterable[Run]) -> str:
    """State the runs' mean regret, to show while the verdict is worked out. Empty if none count."""
    if not (regret := [run.regret for run in counted_runs(runs)]):
        return ""
    return (
        f"As played on {counted(len(regret), 'seed')}, {name} had a mean regret of "
        f"{fmean(regret):.1f}. The verdict is to come."
    )


def _against(name: str, group: Group, id_: str) -> str:
    """Word the group's verdict against the comparator `id_`, with its interval."""
    found = group.verdicts[id_]
    rival = COMPARATORS[id_].name
    seeds = len(group.runs)
    if not (interval := found.interval):
        return (
            f"{name} has {counted(seeds, 'counted seed')}, and a verdict needs {MIN_SEEDS}. "
            f"Play and accept {MIN_SEEDS - seeds} more."
        )
    less, unit = ("less", "reward") if group.setup.has_scale else ("fewer", "clicks")
    if found.verdict == "open":
        return (
            f"On {seeds} seeds, {name} cannot be told apart from {rival}: it gives up between "
            f"{-interval.low:z.1f} {less} and {interval.high:z.1f} more {unit} an episode."
        )
    low, high = sorted(map(abs, (interval.low, interval.high)))
    how = "more" if found.mean > 0 else less
    return (
        f"On {seeds} seeds, {name} {found.verdict} {rival}: it gives up {abs(found.mean):.1f} "
        f"{how} {unit} an episode (95% interval {low:.1f} to {high:.1f})."
    )


def comparators_luck(group: Group, comparator: str) -> str:
    """Explain why the verdict's difference is not the gap between the regret curves.

    Empty if the comparator's regret on these seeds is the figure that the verdict uses.
    """
    played = total_regret(comparator, group.setup, group.seeds).mean()
    usual = group.estimator.of_comparator(comparator, group.setup, group.seeds).values.mean()
    if usual == played:
        return ""
    return (
        f"The curves have the luck left in. On these seeds {COMPARATORS[comparator].name} had a "
        f"regret of {played:.1f}, where {usual:.1f} is usual. The verdict goes by the usual figure."
    )
