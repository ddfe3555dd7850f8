"""Which study a plan is, if it has begun one, and which caps then hold."""

from collections.abc import Sequence
from dataclasses import replace

from bandit_core.errors import InputError
from bandit_core.settings import Json
from bandit_core.store import Store
from bandit_core.store.records import Cap, Study
from bandit_core.studies.adoption import as_replication, left_to_play, reusable
from bandit_core.studies.frozen import UNHASHED, fields_in, frozen_name
from bandit_core.studies.plan import Plan, make_plan, thaw
from bandit_core.studies.plan_file import OpenLog, read_fields, with_logs_read

# A plan's file may have meant something else to the studies of these rules of analysis.
LAST_RULE_OF_OTHER_DEFAULTS, LAST_RULE_OF_OTHER_LOG_READING = 3, 9
BEGUN_EARLIER = (
    "Study {0} has this name, and was begun by an earlier version, which read the plan or its log "
    "otherwise. Resume it on the Study page, or run the plan's file from the zip that `export "
    "--study {0}` writes. To begin a new study, give this plan another name."
)


def plan_in_file(
    store: Store,
    data: bytes,
    open_log: OpenLog,
    reuse: bool = False,
    fresh: bool = False,
    comparators: Sequence[str] = (),
) -> Plan:
    """Read a plan's file as the study that it began, or as a new one."""
    fields = read_fields(data) | ({"reuse": reuse, "fresh": fresh} if reuse or fresh else {})
    plan = as_registered(store, make_plan(with_logs_read(fields, open_log), comparators))
    if plan.id not in store.studies.ids():
        for study in map(store.studies.get, store.studies.ids()):
            if not study.recording and _may_have_begun(plan, study):
                raise InputError(BEGUN_EARLIER.format(study.id))
    return plan


def _may_have_begun(plan: Plan, study: Study) -> bool:
    """Whether an earlier version may have read the plan's file as this study, which was paid."""

    def counts_by_file(fields: Json) -> dict[object, object]:
        logs = (table for table in fields["setups"] if table.get("file"))
        return {table["file"]: table.get("archive") or table["tally"] for table in logs}

    if study.rule > LAST_RULE_OF_OTHER_LOG_READING or frozen_name(study.frozen) != plan.fields.name:
        return False
    ours, theirs = counts_by_file(plan.fields.model_dump()), counts_by_file(fields_in(study.frozen))
    is_recounted = any(theirs.get(file, counts) != counts for file, counts in ours.items())
    return is_recounted or study.rule <= LAST_RULE_OF_OTHER_DEFAULTS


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
