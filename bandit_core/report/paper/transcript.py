"""One run as an HTML file that a person can read: its turns, beside the chart of the truth."""

import json

from bandit_core.analysis.capabilities.tracking import conversation_counts
from bandit_core.models.messages import Call, ToolUse
from bandit_core.play.replay import true_means
from bandit_core.prompts.judges import said_by
from bandit_core.report.templates import filled
from bandit_core.report.text.run_text import run_row
from bandit_core.store import Store
from bandit_core.store.records import AnyRun, Run
from bandit_core.worlds.playable import Move

COUNTS = {
    "sandbox_calls": "Sandbox calls",
    "sandbox_errors": "Sandbox errors",
    "compactions": "Compactions",
}


def transcript(store: Store, run: AnyRun) -> str:
    """Render a run's turns as HTML, with a chart of the true means if they change."""
    from bandit_core.report.charts.encodings import as_svg  # slow to import
    from bandit_core.report.charts.run_charts import true_curves

    moves = store.moves(run.id)
    calls = store.calls_of(run.id)
    chart = None
    counts = conversation_counts(calls)
    if isinstance(run, Run) and run.setup.changes:
        chart = as_svg(true_curves(true_means(store, run), moves), width=520)
    return filled(
        "paper/transcript.html",
        run=run,
        facts=run_row(run) | {name: counts[key] for key, name in COUNTS.items() if counts[key]},
        chart=chart,
        pull_text=pull_text,
        turns=[_turn(call, moves) for call in calls],
    )


def _turn(call: Call, moves: list[Move]) -> dict[str, object]:
    """The template's values for one call: what the player said, and any arm that it named."""
    pulled = ""
    if call.arm is not None and call.round <= len(moves):
        pulled = f"pull({call.arm}) → {moves[call.round - 1].reward:.4g}"
    return {
        "call": call,
        "said": said_by(call.judge, call.answer) or call.reason,
        "pulled": pulled,
    }


def pull_text(use: ToolUse) -> str:
    """Write a tool call and its result, as in "pull(2) → 51"."""
    if use.outcome != "pulled":
        return f"{use.name}({use.arguments}) → {use.result}"
    result = json.loads(use.result)
    return f"pull({result['machine_id']}) → {result['sample']}"
