"""A bundle's results as tidy tables: a row an observation, and a column a variable."""

from collections.abc import Iterator, Sequence

from bandit_core.analysis.adjusted import Adjusted
from bandit_core.analysis.diagnose import probe_effects
from bandit_core.analysis.intervals import Paired, bounds
from bandit_core.bundle.sections import Contents
from bandit_core.report.rows import Row
from bandit_core.report.section import Section
from bandit_core.store import Store
from bandit_core.store.records import AnyRun, BatteryRun, Run


def tables_of(
    store: Store, contents: Contents, sections: Sequence[Section]
) -> dict[str, Iterator[Row]]:
    return {
        "runs.csv": runs_table(contents.all_runs),
        "moves.csv": moves_table(store, contents.runs),
        "differences.csv": differences_table(sections),
        "comparisons.csv": comparisons_table(sections),
        "probes.csv": probes_table(store, contents.batteries),
        "studies.csv": studies_table(store, contents.studies),
    }


def studies_table(store: Store, studies: Sequence[str]) -> Iterator[Row]:
    for study in map(store.studies.get, studies):
        for cap in study.caps:
            yield {
                "study": study.id,
                "created_at": study.created_at,
                "rule": study.rule,
                "cap_at": cap.at,
                "budget_usd": cap.budget_usd,
                "max_calls": cap.max_calls,
            }


def runs_table(runs: Sequence[AnyRun]) -> Iterator[Row]:
    for run in runs:
        yield {
            "run": run.uid,
            "study": run.study,
            "player": run.player.label,
            "provider": run.player.provider,
            "model": run.player.model,
            "ai_generated": bool(run.player.server),
            "answered_by": ", ".join(run.answered_by),
            "setup": run.setup.label,
            **{name: getattr(run, name) for name in ("seed", "status", "decision", "rounds")},
            **{name: getattr(run, name) for name in ("invalid", "calls", "reward", "regret")},
            **{name: getattr(run, name) for name in ("latency_s", "tokens", "cost_usd")},
            "dialects": " ".join(dialect.text for dialect in run.dialects).strip(),
        }


def moves_table(store: Store, runs: Sequence[Run]) -> Iterator[Row]:
    return ({"run": run.uid, **vars(move)} for run in runs for move in store.moves(run.id))


def probes_table(store: Store, batteries: Sequence[BatteryRun]) -> Iterator[Row]:
    for run in batteries:
        for id_, it in probe_effects(store, run).items():
            yield {
                "run": run.uid,
                "probe": id_,
                "pairs": it.pairs,
                "effect": it.effect,
                **vars(it.interval),
            }


def differences_table(sections: Sequence[Section]) -> Iterator[Row]:
    for group in (group for section in sections for group in section.result.groups):
        for comparator, paired in group.versus.items():
            adjusted = group.adjusted.get(comparator)
            for at, run in enumerate(group.runs):
                yield {
                    "run": run.uid,
                    "seed": run.seed,
                    "comparator": comparator,
                    "difference": paired.differences[at],
                    "adjusted_difference": adjusted and adjusted.differences[at],
                }


def comparisons_table(sections: Sequence[Section]) -> Iterator[Row]:
    for section in sections:
        study = section.study and section.study.record.id
        for found in section.result.comparisons:
            where = (study, found.setup.label, found.player, found.against)
            yield _comparison(where, found.paired, found.adjusted, found.holm_p, found.verdict)
        for group in section.result.groups:
            for comparator, paired in group.versus.items():
                where = (study, group.setup.label, section.result.names[group.player], comparator)
                adjusted = group.adjusted.get(comparator)
                yield _comparison(where, paired, adjusted, None, (adjusted or paired).verdict)


def _comparison(
    where: tuple[object, ...],
    paired: Paired | None,
    adjusted: Adjusted | None,
    holm_p: float | None,
    verdict: str,
) -> Row:
    return {
        **dict(zip(("study", "setup", "player", "against"), where, strict=True)),
        "kind": "exploratory" if holm_p is None else "primary",
        "n": len(paired.differences) if paired else 0,
        "difference": paired and paired.mean,
        **bounds(paired.bootstrap if paired else None, "bootstrap_"),
        **bounds(paired.t if paired else None, "t_"),
        "holm_p": holm_p,
        "verdict": verdict,
        "adjusted_difference": adjusted and adjusted.mean,
        **bounds(adjusted.interval if adjusted else None, "adjusted_"),
    }
