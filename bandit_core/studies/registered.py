"""Which study a plan is, if it has begun one, and which caps then hold."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import PurePath

from bandit_core.errors import InputError
from bandit_core.settings import Json
from bandit_core.store import Store
from bandit_core.store.records import Cap, Study
from bandit_core.studies.adoption import as_replication, left_to_play, reusable
from bandit_core.studies.frozen import UNHASHED, fields_in, frozen_name
from bandit_core.studies.plan import Plan, extended, make_plan, thaw
from bandit_core.studies.plan_file import OpenLog, read_fields, with_logs_read
from bandit_core.worlds.catalogue import with_stored_split
from bandit_core.worlds.log_files.log_columns import NO_COLUMN

LAST_RULE_BY_NAMES = 9  # up to it, a study's log was read by the names of its columns alone
OTHER_COUNTS = (
    "Study {} has this name and this log, but the plan or the log's counts now differ from what it "
    "froze. Resume it on the Study page, or give the plan another name to begin a new study."
)
# What a plan's file meant by leaving a setting out, in the studies of these rules of analysis.
EARLIER_RULES = (1, 2, 3)
EARLIER_SETUP: Json = {"slow_arms": "best"}
EARLIER_LOG: Json = {
    "delay_column": NO_COLUMN,
    "segment_column": NO_COLUMN,
    "pool_tests": True,
    "min_impressions": 0,
}
EARLIER_GUESSES: list[Json] = [  # that were then made of a log, and are now made otherwise
    {"encoding": encoding, "arm_column": arm, "click_column": click}
    for encoding in ("utf-8", "cp1252", "utf-16")
    for arm, click in ((None, None), ("variant", None), ("item_id", None), (None, "conversions"))
]


def plan_in_file(
    store: Store,
    data: bytes,
    open_log: OpenLog,
    reuse: bool = False,
    fresh: bool = False,
    comparators: Sequence[str] = (),
) -> Plan:
    """Read a plan's file as the study that it began, under the defaults of its day, or as new."""
    fields = read_fields(data) | ({"reuse": reuse, "fresh": fresh} if reuse or fresh else {})
    studies = map(store.studies.get, store.studies.ids())
    earlier = {
        study.id: study
        for study in studies
        if study.rule in EARLIER_RULES and frozen_name(study.frozen) == fields.get("name")
    }
    for meant in _earlier_readings(fields, open_log) if earlier else ():
        if meant.id in earlier:
            return as_registered(store, extended(meant, {}, comparators)) if comparators else meant
    plan = make_plan(with_logs_read(fields, open_log), comparators)
    if plan.id not in store.studies.ids():
        for study in earlier.values():
            _refuse_a_second_reading(fields, study)
        _refuse_other_counts(store, plan)
    return as_registered(store, plan)


def _earlier_readings(fields: Json, open_log: OpenLog) -> Iterator[Plan]:
    """Yield each plan that the fields could have meant to an earlier version."""
    tables = fields.get("setups")
    if not (isinstance(tables, list) and all(isinstance(table, dict) for table in tables)):
        return
    for guess in EARLIER_GUESSES if any("log" in table for table in tables) else [{}]:
        with suppress(InputError):  # if it matters, today's reading gives it in its own words
            setups = [_earlier_table(table, guess) for table in tables]
            meant = with_logs_read(fields | {"setups": setups}, open_log)
            yield make_plan(meant)
            yield make_plan({"analysis": "paired"} | meant)  # once the only analysis


def _earlier_table(table: Json, guess: Json) -> Json:
    """Fill in a set-up's table with earlier defaults, and one guess at how its log was read."""
    has_profile = table.get("world") != "restless" and "delay_column" not in table
    of_its_log = EARLIER_LOG | guess if "log" in table else {}
    return (EARLIER_SETUP if has_profile else {}) | of_its_log | with_stored_split(table)


def _refuse_a_second_reading(fields: Json, study: Study) -> None:
    """Raise if the plan names a log that this earlier study read.

    Totals and columns are now read better, and that must not start a paid study over.
    """
    files = {PurePath(str(table["log"])).name for table in fields["setups"] if "log" in table}
    frozen = (str(table.get("file")) for table in fields_in(study.frozen)["setups"])
    if any(name.startswith(tuple(files)) for name in frozen):
        raise InputError(OTHER_COUNTS.format(study.id))


def _refuse_other_counts(store: Store, plan: Plan) -> None:
    """Raises if a study of this name read the same file as other games, so none is paid twice."""

    def readings(fields: Json) -> dict[object, object]:
        logs = (table for table in fields["setups"] if table.get("file"))
        return {table["file"]: table.get("archive") or table["tally"] for table in logs}

    ours = readings(plan.fields.model_dump())
    for study in map(store.studies.get, store.studies.ids()):
        if study.rule <= LAST_RULE_BY_NAMES and frozen_name(study.frozen) == plan.fields.name:
            theirs = readings(fields_in(study.frozen))
            if any(theirs.get(file, counts) != counts for file, counts in ours.items()):
                raise InputError(OTHER_COUNTS.format(study.id))


def as_registered(store: Store, plan: Plan) -> Plan:
    """Match the plan to its stored study, even if a default has changed. A new one is checked."""
    known = store.studies.ids()
    if plan.id not in known and (study := store.studies.written_as(plan.source)):
        thawed = thaw(store.studies.get(study).frozen)
        unhashed = {name: getattr(plan.fields, name) for name in UNHASHED}
        fields = thawed.fields.model_copy(update=unhashed)
        plan = replace(thawed, fields=fields, key_variables=plan.key_variables)
    if (plan := as_replication(store, plan)).id not in known:
        plan.check_new()
    return plan


def current_cap(store: Store, plan: Plan) -> Cap | None:
    """Return the cap in force for the plan's study, or None if it is not registered."""
    return store.studies.get(plan.id).caps[-1] if plan.id in store.studies.ids() else None


def with_caps_in_force(store: Store, plan: Plan) -> Plan:
    """Return the plan with the caps that would hold if it were run now.

    A new study gets the default cap. A known one keeps each cap that its file has not edited.
    """
    if not (old := current_cap(store, plan)):
        return plan.with_default_cap(store, left_to_play(plan.design, reusable(store, plan)))
    if store.studies.are_written_caps(plan.id, plan.written_caps):
        return plan.with_caps(*old.amounts)
    usd, calls = plan.written_caps
    return plan.with_caps(
        old.budget_usd if usd is None else usd, old.max_calls if calls is None else calls
    )
