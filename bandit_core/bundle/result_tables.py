"""A bundle's results as tidy tables: a row an observation, and a column a variable."""

from collections.abc import Iterator, Sequence
from functools import cache

from bandit_core.analysis.capabilities.by_run import run_figures
from bandit_core.analysis.estimators.estimator import PAIRED, Difference, Estimator
from bandit_core.analysis.intervals import Paired, bounds
from bandit_core.analysis.verdicts.probe_effects import probe_effects
from bandit_core.analysis.verdicts.rules import estimators
from bandit_core.bundle.contents import Contents
from bandit_core.bundle.format import FORMATS, NEWEST, Format
from bandit_core.report.paper.section import Section
from bandit_core.report.study.trend_text import trend_record
from bandit_core.report.tables.round_rows import round_rows
from bandit_core.report.tables.rows import Row
from bandit_core.store import Store
from bandit_core.store.records import AnyRun, BatteryRun, Run
from bandit_core.studies.plan import thaw
from bandit_core.studies.testing.standard_test import cards_of


def tables_of(
    store: Store, contents: Contents, sections: Sequence[Section], format_: Format = FORMATS[NEWEST]
) -> dict[str, Iterator[Row]]:
    """The rows of each of a bundle's CSV files, by file name, as this format has them."""
    moves = moves_table if format_.labelled else _moves_by_label
    return {
        "runs.csv": runs_table(store, contents.all_runs, contents.studies, format_),
        "moves.csv": moves(store, contents.runs),
        "differences.csv": differences_table(sections),
        "comparisons.csv": comparisons_table(sections),
        "trends.csv": trends_table(sections),
        "looks.csv": looks_table(sections),
        "probes.csv": probes_table(store, contents.batteries),
        "studies.csv": studies_table(store, contents.studies),
        "scores.csv": scores_table(store, contents.studies, format_),
    }


def studies_table(store: Store, studies: Sequence[str]) -> Iterator[Row]:
    """A row for each setting of each study's caps."""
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


def scores_table(store: Store, studies: Sequence[str], format_: Format) -> Iterator[Row]:
    """A row for each part of the score, for each study that is a standard test."""
    for card in cards_of(store, studies, whatever_the_answers=not format_.by_origin):
        for part, score in card.parts().items():
            yield {"study": card.study.id, "complete": card.complete, "part": part, **vars(score)}


def runs_table(
    store: Store, runs: Sequence[AnyRun], studies: Sequence[str], format_: Format = FORMATS[NEWEST]
) -> Iterator[Row]:
    """A row for each run: its player, set-up, status and totals."""
    design_of = cache(lambda study: thaw(store.studies.get(study).frozen).design)
    adoptions = {study: store.studies.adoptions(study) for study in studies}
    for run in runs:
        design = run.study and design_of(run.study)
        setup = run.setup_label if format_.in_force else run.setup.label
        yield {
            "run": run.uid,
            "study": run.study,
            "player": run.player.label,
            "provider": run.player.provider,
            "model": run.player.model,
            "ai_generated": bool(run.player.server),
            "answered_by": ", ".join(run.answered_by),
            "setup": setup,
            **{name: getattr(run, name) for name in ("seed", "status", "decision", "rounds")},
            **{name: getattr(run, name) for name in ("invalid", "calls", "reward", "regret")},
            **{name: getattr(run, name) for name in ("latency_s", "tokens", "cost_usd")},
            "dialects": " ".join(dialect.text for dialect in run.dialects).strip(),
            "player_name": design.names[run.named_as] if design else run.player.label,
            "setup_name": design.setup_names[run.setup]
            if design and isinstance(run, Run)
            else setup,
            "bad_arms": run.bad_arms,
            "arms_by_label": run.arms_by_label,
            "uid": run.uid,
            "adopted_by": " ".join(study for study, held in adoptions.items() if run.id in held),
            **run_figures(store, run),
        }


def moves_table(store: Store, runs: Sequence[Run]) -> Iterator[Row]:
    """A row for each round of each run."""
    return ({**row, "run": run.uid} for run in runs for row in round_rows(store, run))


def _moves_by_label(store: Store, runs: Sequence[Run]) -> Iterator[Row]:
    """The rows of moves.csv up to format 2, where `arm` held the label that the player saw."""
    return ({"run": run.uid, **vars(move)} for run in runs for move in store.moves(run.id))


def probes_table(store: Store, batteries: Sequence[BatteryRun]) -> Iterator[Row]:
    """A row for each probe of each run, with its effect and interval."""
    for run in batteries:
        for id_, effect in probe_effects(store, run).items():
            yield {
                "run": run.uid,
                "probe": id_,
                "pairs": effect.pairs,
                "effect": effect.effect,
                **vars(effect.interval),
                "uid": run.uid,
            }


def _by_estimator(used: Estimator, found: Difference | None) -> dict[str, Difference | None]:
    """Map each estimator but the paired one to `found` if it was the one used, or else to None.

    So every table has columns for each estimator, if only empty ones.
    """
    others = (id_ for id_ in estimators() if id_ != PAIRED.id)
    return {id_: found if id_ == used.id else None for id_ in others}


def differences_table(sections: Sequence[Section]) -> Iterator[Row]:
    """A row for each counted run and comparator, with the difference in their regret."""
    for group in (group for section in sections for group in section.result.groups):
        for comparator, paired in group.paired.items():
            others = _by_estimator(group.estimator, group.differences[comparator]).items()
            for at, run in enumerate(group.runs):
                yield {
                    "run": run.uid,
                    "seed": run.seed,
                    "comparator": comparator,
                    "difference": paired.differences[at],
                    **{
                        f"{id_}_difference": found and found.differences[at]
                        for id_, found in others
                    },
                    "uid": run.uid,
                }


def trends_table(sections: Sequence[Section]) -> Iterator[Row]:
    """A row for each player's slope along each sweep."""
    for section in sections:
        for trend in section.result.trends:
            yield {"study": section.study and section.study.record.id, **trend_record(trend)}


def looks_table(sections: Sequence[Section]) -> Iterator[Row]:
    """A row for each contrast tested at each interim analysis, with its z and the boundary."""
    for section in sections:
        for look in section.result.looks:
            for name, z in look.statistics.items():
                yield {
                    "study": section.study and section.study.record.id,
                    "seeds": look.seeds,
                    "contrast": name,
                    "z": z,
                    "boundary": look.boundaries[0],
                    "settled": name in look.settled,
                }


def comparisons_table(sections: Sequence[Section]) -> Iterator[Row]:
    """A row for each planned comparison, and for each group against each comparator."""
    for section in sections:
        study = section.study and section.study.record.id
        result = section.result
        for planned in result.comparisons:
            where = (study, result.setup_names[planned.setup], planned.player, planned.against)
            row = _comparison(
                where, "primary", planned.paired, result.estimator, planned.difference
            )
            yield {
                **row,
                "holm_p": planned.holm_p,
                "verdict": planned.verdict,
                "second_look": planned.second_look,
            }
        for group in result.groups:
            for id_, found in group.differences.items():
                where = (study, result.setup_names[group.setup], result.names[group.player], id_)
                row = _comparison(where, "exploratory", group.paired[id_], group.estimator, found)
                yield {**row, "holm_p": None, "verdict": found.verdict, "second_look": None}


def _comparison(
    where: tuple[object, ...],
    kind: str,
    paired: Paired | None,
    estimator: Estimator,
    found: Difference | None,
) -> Row:
    """A comparison's row, up to its verdict. `where` is its study, set-up, player and rival.

    The verdict's columns follow, so the interval that it rests on comes last.
    """
    row = {
        **dict(zip(("study", "setup", "player", "against"), where, strict=True)),
        "kind": kind,
        "n": len(paired.differences) if paired else 0,
        "analysis": estimator.id,
        "difference": paired and paired.mean,
        **bounds(paired.bootstrap if paired else None, "bootstrap_"),
        **bounds(paired.t if paired else None, "t_"),
    }
    for id_, difference in _by_estimator(estimator, found).items():
        row |= {
            f"{id_}_difference": difference and difference.mean,
            **bounds(difference.interval if difference else None, f"{id_}_"),
        }
    return row
