"""Several studies in one table: like groups share a row, and are never pooled."""

from collections import defaultdict
from collections.abc import Sequence

from bandit_core.analysis.verdicts.design import Planned
from bandit_core.report.paper.section import Section
from bandit_core.report.study.look_text import marked
from bandit_core.report.text.numbers import mean_text

SIDE_BY_SIDE = (
    "Each cell is one study's own verdict, difference in regret, 95% interval and seeds. "
    "Nothing is pooled. Studies that share a seed or a run are not independent."
)


def side_by_side_rows(sections: Sequence[Section]) -> list[dict[str, str]]:
    """A row for each comparison, and a column for each study. Empty for fewer than two studies."""
    studies = [(section.study, section.result) for section in sections if section.study]
    titles = [
        f"{study.name} ({study.record.id}, {result.estimator.id}"
        f"{', interim' if result.missing else ''})"
        for study, result in studies
    ]
    rows = defaultdict[tuple[tuple[Planned, ...], str], dict[str, str]](dict)
    for title, (_, result) in zip(titles, studies, strict=True):
        for comparison in result.comparisons:
            row = rows[comparison.groups, comparison.comparator]
            if not row:  # under the names that the first study gives
                row |= {"Set-up": result.setup_names[comparison.setup], "Player": comparison.player}
                row |= {"Against": comparison.against, **dict.fromkeys(titles, "")}
            if found := comparison.difference:
                figure = mean_text(found.mean, found.interval, "+z.1f")
                verdict = marked(comparison.verdict, comparison)
                row[title] = f"{verdict}: {figure}, {len(found.differences)} seeds"
    return list(rows.values()) if studies[1:] else []
