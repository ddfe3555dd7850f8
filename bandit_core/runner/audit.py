"""The audit log: a row for every call, and its JSON and CSV forms."""

import csv
import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import fields
from functools import cache
from typing import TextIO

from bandit_core.errors import InputError
from bandit_core.models.answers import INVALID_KINDS, is_long
from bandit_core.models.client import provider_of
from bandit_core.models.messages import Call, Json
from bandit_core.runner.players import model_play
from bandit_core.runner.replay import replay
from bandit_core.store import CallFilter, Store
from bandit_core.store.records import Run

OUTCOMES = ("valid", *INVALID_KINDS, "no_tool_use", "notes", "failed")
COLUMNS = (
    "run",
    *(field.name for field in fields(Call)),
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
)
FORMULA_STARTS = ("=", "+", "-", "@")

Row = Mapping[str, object]


def audit_rows(store: Store, only: CallFilter, skip: int = 0) -> Iterator[Row]:
    find_run = cache(store.run)
    for run_id, call in store.calls(only, skip):
        run = find_run(run_id)
        yield {
            "run": run.id,
            **vars(call),
            "tool_uses": [vars(use) for use in call.tool_uses],
            "long_reason": is_long(call.reason),
            "ai_generated": call.outcome != "failed",  # of the answer and the reason
            "system_prompt": run.system_prompt,
            "provider": run.player.provider,
            "base_url": run.player.base_url,
            "model": run.player.model,
            "setup": run.setup.label,
            "seed": run.seed,
            "decision": run.decision,
            "decision_reason": run.decision_reason,
        }


def request_body(store: Store, run: Run, number: int) -> Json:
    """Exactly what the run's call of this number was sent, rebuilt from the calls before it."""
    calls = store.calls_of(run.id)
    if not 1 <= number <= len(calls):
        raise InputError(f"Run {run.id} made {len(calls)} calls, so it has no call {number}.")
    game = replay(run, store.moves(run.id)[: calls[number - 1].round - 1])
    request = model_play(run, earlier=calls[: number - 1]).request(game)
    body: Json = provider_of(run.player).write(run.player, request)
    return body


def write_json(rows: Iterable[Row], out: TextIO) -> None:
    out.write("[")
    for index, row in enumerate(rows):
        out.write(("," if index else "") + "\n" + json.dumps(row))
    out.write("\n]\n")


def write_csv(rows: Iterable[Row], out: TextIO, columns: Sequence[str] = COLUMNS) -> None:
    writer = csv.DictWriter(out, columns)
    writer.writeheader()
    writer.writerows({name: as_text(value) for name, value in row.items()} for row in rows)


def as_text(value: object) -> object:
    """An apostrophe in front stops a spreadsheet from running text as a formula."""
    if isinstance(value, list):
        return json.dumps(value)
    if isinstance(value, str) and (
        value.lstrip().startswith(FORMULA_STARTS) or value.startswith(("\t", "\r"))
    ):
        return f"'{value}"
    return value
