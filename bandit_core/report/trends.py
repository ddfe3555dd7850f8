"""A sweep's trends, as records and a table."""

from bandit_core.analysis.adjusted import Adjusted
from bandit_core.analysis.design import Sweep
from bandit_core.analysis.intervals import bounds
from bandit_core.analysis.planned import StudyResult
from bandit_core.analysis.trends import Trend
from bandit_core.report.figures import interval_text, p_text
from bandit_core.settings import Json

SLOPE = {"beats": "falls", "loses to": "rises"}
BEYOND = {"beats": "lower", "loses to": "higher"}


def _verdict(found: Adjusted | None, holm_p: float, words: dict[str, str]) -> str:
    if not (found and found.interval):
        return "too few seeds"
    return words.get(found.verdict, "open") if holm_p < 0.05 else "open"


def trend_record(trend: Trend) -> Json:
    slope, beyond = trend.slope, trend.beyond_primary
    return {
        "setup": trend.sweep.name,
        "player": trend.player,
        "setting": trend.sweep.setting,
        "seeds": len(slope.differences) if slope else 0,
        "slope": slope and slope.mean,
        **bounds(slope.interval if slope else None),
        "holm_p": trend.slope_p,
        "verdict": _verdict(slope, trend.slope_p, SLOPE),
        "difference": beyond and beyond.mean,
        **bounds(beyond.interval if beyond else None, "difference_"),
        "difference_holm_p": beyond and trend.beyond_p,
        "difference_verdict": beyond and _verdict(beyond, trend.beyond_p, BEYOND),
    }


def slope_title(sweep: Sweep) -> str:
    return f"regret for each unit of {sweep.setting.replace('_', ' ')}"


def trend_rows(result: StudyResult, sweep: Sweep) -> list[dict[str, str]]:
    def cells(found: Adjusted | None, holm_p: float, words: dict[str, str]) -> tuple[str, ...]:
        if not found:
            return "", "", ""
        p = f" (Holm p {p_text(holm_p)})" if found.interval else ""
        return (
            f"{found.mean:+z.3f}",
            interval_text(found.interval, "+z.3f"),
            _verdict(found, holm_p, words) + p,
        )

    names = (
        "Player",
        "Slope",
        "95% interval",
        "Verdict",
        "Less the primary's slope",
        "Its 95% interval",
        "Its verdict",
    )
    rows = (
        (
            it.player,
            *cells(it.slope, it.slope_p, SLOPE),
            *cells(it.beyond_primary, it.beyond_p, BEYOND),
        )
        for it in result.trends
        if it.sweep == sweep
    )
    return [dict(zip(names, row, strict=True)) for row in rows]
