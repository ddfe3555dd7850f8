"""A sweep's trends, as records and a table."""

from collections.abc import Iterator, Sequence

from bandit_core.analysis.estimators.estimates import TTest, t_test
from bandit_core.analysis.intervals import bounds
from bandit_core.analysis.verdicts.contrasts import Contrast
from bandit_core.analysis.verdicts.design import Sweep
from bandit_core.analysis.verdicts.planned import StudyResult
from bandit_core.analysis.verdicts.trends import Trend, shared_seeds
from bandit_core.policies.comparators import COMPARATORS
from bandit_core.report.study.look_text import marked
from bandit_core.report.text.numbers import interval_text, mean_text, p_text
from bandit_core.settings import Json

SLOPE = {"beats": "falls", "loses to": "rises"}
BEYOND = {"beats": "lower", "loses to": "higher"}


def _verdict(contrast: Contrast, words: dict[str, str]) -> str:
    return words.get(contrast.verdict, contrast.verdict)


def trend_record(trend: Trend) -> Json:
    slope, less = trend.slope.difference, trend.beyond_primary
    beyond = less and less.difference
    return {
        "setup": trend.sweep.name,
        "player": trend.player,
        "setting": trend.sweep.setting,
        "seeds": len(slope.differences) if slope else 0,
        "slope": slope and slope.mean,
        **bounds(slope.interval if slope else None),
        "holm_p": trend.slope.holm_p,
        "verdict": _verdict(trend.slope, SLOPE),
        "difference": beyond and beyond.mean,
        **bounds(beyond.interval if beyond else None, "difference_"),
        "difference_holm_p": beyond and less and less.holm_p,
        "difference_verdict": beyond and less and _verdict(less, BEYOND),
        "second_look": any(it.second_look for it in trend.contrasts),
    }


def slope_title(result: StudyResult, sweep: Sweep) -> str:
    return f"{result.estimator.quantity.lower()} for each unit of {sweep.setting.replace('_', ' ')}"


def sweep_lines(result: StudyResult, sweep: Sweep) -> Iterator[tuple[str, Sequence[TTest]]]:
    """Each player's and drawn comparator's mean at each value, for the table and the figure.

    They are of the same quantity and seeds as the slopes.
    """
    played, own = set[int](), set[str | None]()
    by_place = {(it.player, it.setup): it for it in result.groups}
    comparators = result.drawn_comparators(next(iter(sweep.values)))
    for player in result.names:
        groups = [by_place[player, it] for it in sweep.values if (player, it) in by_place]
        if len(groups) == len(sweep.values) and (seeds := set(shared_seeds(groups))):
            played, own = played | seeds, own | {player.comparator}
            means = [t_test(it.estimates[comparators[0]].on(seeds)) for it in groups]
            yield result.short_names[player], means
    for id_ in (id_ for id_ in comparators if played and id_ not in own):
        found = (result.estimator.of_comparator(id_, it, sorted(played)) for it in sweep.values)
        yield COMPARATORS[id_].name, list(map(t_test, found))


def sweep_rows(result: StudyResult, sweep: Sweep) -> list[dict[str, str]]:
    setting = sweep.setting.replace("_", " ")
    return [
        {result.estimator.quantity: str(name)}
        | {
            f"At {setting} {value:g}": mean_text(it.mean, it.interval, "z.1f")
            for value, it in zip(sweep.values.values(), means, strict=True)
        }
        for name, means in sweep_lines(result, sweep)
    ]


def trend_rows(result: StudyResult, sweep: Sweep) -> list[dict[str, str]]:
    def cells(contrast: Contrast | None, words: dict[str, str]) -> tuple[str, ...]:
        if not (contrast and (found := contrast.difference)):
            return "", "", ""
        p = f" (Holm p {p_text(contrast.holm_p)})" if found.interval else ""
        return (
            f"{found.mean:+z.3f}",
            interval_text(found.interval, "+z.3f"),
            marked(_verdict(contrast, words), contrast) + p,
        )

    names = (
        "Player",
        f"Slope of {result.estimator.quantity.lower()}",
        "95% interval",
        "Verdict",
        "Less the primary's slope",
        "Its 95% interval",
        "Its verdict",
    )
    short = {name: str(result.short_names[player]) for player, name in result.names.items()}
    rows = (
        (
            short[it.player],
            *cells(it.slope, SLOPE),
            *cells(it.beyond_primary, BEYOND),
        )
        for it in result.trends
        if it.sweep == sweep
    )
    return [dict(zip(names, row, strict=True)) for row in rows]
