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
    """The contrast's verdict, reworded if `words` has an entry for it."""
    return words.get(contrast.verdict, contrast.verdict)


def trend_record(trend: Trend) -> Json:
    """A trend as JSON: a player's slope along a sweep, and that less the primary comparator's."""
    slope = trend.slope.difference
    less = trend.beyond_primary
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
        "second_look": any(contrast.second_look for contrast in trend.contrasts),
    }


def slope_title(result: StudyResult, sweep: Sweep) -> str:
    """Say what a slope measures, as in "regret for each unit of mean delay"."""
    return f"{result.estimator.quantity.lower()} for each unit of {sweep.setting.replace('_', ' ')}"


def sweep_lines(result: StudyResult, sweep: Sweep) -> Iterator[tuple[str, Sequence[TTest]]]:
    """Yield the name of each player and drawn comparator, with its mean at each swept value.

    The means are of the same quantity and seeds as the slopes.
    """
    played = set[int]()
    own = set[str | None]()
    by_place = {(group.player, group.setup): group for group in result.groups}
    comparators = result.drawn_comparators(next(iter(sweep.values)))
    for player in result.names:
        groups = [by_place[player, setup] for setup in sweep.values if (player, setup) in by_place]
        if len(groups) == len(sweep.values) and (seeds := set(shared_seeds(groups))):
            played |= seeds
            own.add(player.comparator)
            means = [t_test(group.estimates[comparators[0]].on(seeds)) for group in groups]
            yield result.short_names[player], means
    for id_ in (id_ for id_ in comparators if played and id_ not in own):
        found = (
            result.estimator.of_comparator(id_, setup, sorted(played)) for setup in sweep.values
        )
        yield COMPARATORS[id_].name, list(map(t_test, found))


def sweep_rows(result: StudyResult, sweep: Sweep) -> list[dict[str, str]]:
    """A row for each player and drawn comparator, with its mean regret at each swept value."""
    setting = sweep.setting.replace("_", " ")
    return [
        {result.estimator.quantity: str(name)}
        | {
            f"At {setting} {value:g}": mean_text(estimate.mean, estimate.interval, "z.1f")
            for value, estimate in zip(sweep.values.values(), means, strict=True)
        }
        for name, means in sweep_lines(result, sweep)
    ]


def trend_rows(result: StudyResult, sweep: Sweep) -> list[dict[str, str]]:
    """A row for each player: its slope along the sweep, and that less the primary comparator's."""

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
            short[trend.player],
            *cells(trend.slope, SLOPE),
            *cells(trend.beyond_primary, BEYOND),
        )
        for trend in result.trends
        if trend.sweep == sweep
    )
    return [dict(zip(names, row, strict=True)) for row in rows]
