"""One run, before and after it is played, as a row and as sentences."""

from collections import Counter
from collections.abc import Iterable

from bandit_core.analysis.intervals import tidy
from bandit_core.models.prices import ASSUMED_PRICES, MANY_PULLS, Estimate, cap_dollars, dollars
from bandit_core.store import Store
from bandit_core.store.records import AnyRun, Run
from bandit_core.wording import counted

ASSUMED_PRICE = (
    "The cap takes a model of unknown price to cost ${input_price} in and ${output_price} out, a "
    "million tokens."
).format(**ASSUMED_PRICES)


def run_name(run: AnyRun, player: str, setup: str) -> str:
    """A run's title, from its id, its seed and the given names of its player and set-up."""
    kind = "Recording" if run.recording else "Run"
    return f"{kind} {run.id}: {player}, seed {run.seed}" + (f", {setup}" if setup else "")


def run_warnings(run: Run, replaced: int | None) -> list[str]:
    """What a reviewer should look at in a run, in a few words each.

    `replaced` is the id of the run that this one replaces, if any.
    """
    found = {
        f"stopped at round {run.rounds}": run.status != "complete",
        f"replaces run {replaced}": replaced,
        f"{run.invalid} invalid": run.invalid,
        f"{run.bad_arms} bad arms": run.bad_arms,
        "several models answered": len(run.answered_by) > 1,
        "asked in several ways": len(set(run.dialects_that_count)) > 1,
    }
    return [text for text, holds in found.items() if holds]


def run_row(run: AnyRun) -> dict[str, object]:
    """A run's row in a list of runs: its player, set-up, status, results and cost."""
    return {
        "Run": run.id,
        "Player": run.player.label,
        "Set-up": f"{run.setup_label}, seed {run.seed}",
        "Status": run.status + (f", {run.decision}" if run.decision else ""),
        "Rounds": run.rounds,
        "Reward": "" if run.reward is None else f"{run.reward:.1f}",
        "Regret": "" if run.regret is None else f"{tidy(run.regret):.1f}",
        "Invalid": run.invalid + run.bad_arms,
        "Cost": dollars(run.cost_usd),
    }


def run_sentence(store: Store, run: Run) -> str:
    """Sum up a run's pulls and regret in a sentence that needs no slow analysis."""
    pulls = Counter(store.columns(run).arms.tolist())
    [(arm, times)] = pulls.most_common(1)
    return (
        f"In run {run.id} it tried {counted(len(pulls), 'arm')}, and gave {times} of its "
        f"{run.rounds} pulls to arm {arm}, for a regret of {tidy(run.regret):.1f}."
    )


def estimate_text(found: Estimate) -> str:
    """Say how many calls are planned, and what they are likely to cost."""
    calls = counted(found.calls, "call")
    if found.likely_usd is None:
        return f"{calls}, at an unknown price. Give it to see a cost, or to choose a cap."
    if found.likely_usd == 0:
        return f"{calls}, counted as free."
    likely = f"About {dollars(found.likely_usd)} for {calls}"
    if found.from_calls:
        likely += f", going by {counted(found.from_calls, 'call')} of its own"
    if found.least_usd is not None:
        likely += f" of one pull each, or {dollars(found.least_usd)} at {MANY_PULLS} pulls a turn"
    if found.ceiling_usd is None:
        return f"{likely}."
    return f"{likely}; roughly {dollars(found.ceiling_usd)} if every answer ran to its limit."


def cost_text(found: Estimate, cap_usd: float | None) -> str:
    """State the estimated cost and the spending cap, to be shown before the first call."""
    if cap_usd is None or found.likely_usd == 0:
        return estimate_text(found) + (" There is no cap." if found.likely_usd != 0 else "")
    assumed = f" {ASSUMED_PRICE}" if found.likely_usd is None else ""
    return f"{estimate_text(found)} The cap is {cap_dollars(cap_usd)}.{assumed}"


def fallback_warning(store: Store, run: Run) -> str:
    """Say how the run's answers were invalid, and what was played in their place."""
    kinds = ", ".join(
        f"{why.replace('_', ' ')}: {n}" for why, (n, _) in store.fallbacks([run]).items()
    )
    if run.player.asks_once:
        return f"Its answer was invalid ({kinds}), so it played from the control's prior."
    return f"The random fallback played {run.invalid} of these {run.rounds} rounds ({kinds})."


def log_notice(runs: Iterable[Run]) -> str:
    """Warn of what sharing these runs reveals of a click log. Empty if none was played on one."""
    if not any(run.setup.from_a_log for run in runs):
        return ""
    return (
        "This holds part of a click log, which anyone who gets it can read: its counts of "
        "impressions, clicks and delays, and any headlines that a player saw. It holds no other "
        "column, and not the order of the rows."
    )
