"""The audit log: a row for every call."""

from collections.abc import Iterator
from dataclasses import fields
from functools import cache

from bandit_core.models.messages import OUTSIDE_OUTCOMES, Call
from bandit_core.prompts.judges import INVALID_KINDS
from bandit_core.report.tables.rows import Row
from bandit_core.store import CallFilter, Store

OUTCOMES = ("valid", *INVALID_KINDS, "no_tool_use", "notes", "trial", "failed", *OUTSIDE_OUTCOMES)
# A request's record means nothing alone: `request_body` gives the request.
OF_THE_CALL = [field.name for field in fields(Call) if field.name != "sent"]
COLUMNS = (
    "run",
    *OF_THE_CALL,
    "long_reason",
    "ai_generated",
    "system_prompt",
    "provider",
    "base_url",
    "model",
    "setup",
    "seed",
    "decision",
    "decision_reason",
    "label",
    "world_arm",
    "arm_name",
    "uid",
)


def audit_rows(store: Store, only: CallFilter, skip: int = 0) -> Iterator[Row]:
    """A row for each call that the filter selects, with its run's details, after `skip` calls."""
    find_run = cache(store.any_run)
    for run_id, call in store.calls(only, skip):
        run = find_run(run_id)
        yield {
            "run": run.id,
            **{name: getattr(call, name) for name in OF_THE_CALL},
            "tool_uses": [vars(use) for use in call.tool_uses],
            "long_reason": run.player.prompt(run.setup).is_too_long(call.reason),
            "ai_generated": call.ai_generated,
            "system_prompt": run.system_prompt,
            "provider": run.player.provider,
            "base_url": run.player.server and run.player.server.base_url,
            "model": run.player.model,
            "setup": run.setup_label,
            "seed": run.seed,
            "decision": run.decision,
            "decision_reason": run.decision_reason,
            "label": call.arm,
            "world_arm": None if call.arm is None else run.arms_by_label[call.arm],
            "arm_name": None if call.arm is None else run.name_of(call.arm),
            "uid": run.uid,
        }
