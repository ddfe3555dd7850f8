"""What taking the luck out does to each seed, as a sentence and a picture."""

import altair as alt
import pandas as pd

from bandit_core.analysis.compare import Group
from bandit_core.analysis.luck import Luck, expected
from bandit_core.policies.comparators import COMPARATORS
from bandit_core.policies.simulate import total_regret
from bandit_core.report.charts import Chart
from bandit_core.report.looks import GREY, PLAYER

MOST_SEEDS = 40  # in the picture
BEFORE, AFTER = "Regret as played", "With the luck taken out"


def luck_sentence(luck: Luck, stand_in: str, player: str = "this player") -> str:
    """Of the seed whose luck was greatest."""
    replays = luck.replays(stand_in)
    seed = max(sorted(replays), key=lambda seed: abs(replays[seed].luck))
    digits = 0 if abs(replays[seed].luck) >= 5 else 1
    # Rounded first, so that the three figures add up as they are shown.
    regret, amount = round(luck.regret[seed], digits), round(replays[seed].luck, digits)
    twin = f"A policy that plays like {player}"
    if not luck.twins[seed]:
        twin = f"No policy fits its other runs, so {COMPARATORS[stand_in].name} stands in. It"
    return (
        f"On seed {seed}, regret was {regret:.{digits}f}. {twin} does {abs(amount):.{digits}f} "
        f"{'worse' if amount > 0 else 'better'} than usual on this seed, so "
        f"{regret - amount:z.{digits}f} is the better estimate."
    )


def luck_chart(luck: Luck, stand_in: str) -> Chart:
    replays = luck.replays(stand_in)
    rows = [
        {"seed": seed, BEFORE: regret, AFTER: regret - replays[seed].luck}
        for seed, regret in list(luck.regret.items())[:MOST_SEEDS]
    ]
    data = pd.DataFrame(rows).melt("seed", var_name="when", value_name="regret")
    title = "Seed" + f" (the first {MOST_SEEDS})" * (len(replays) > MOST_SEEDS)
    base = alt.Chart().encode(
        alt.X("seed:O", title=title, axis=alt.Axis(labelAngle=0, labelOverlap=True)),
        alt.Y("regret:Q", title="Regret"),
    )
    when, legend = [BEFORE, AFTER], alt.Legend(orient="top", title=None, labelLimit=300)
    return alt.layer(
        base.mark_line(color=GREY, strokeWidth=1.5).encode(alt.Detail("seed:O")),
        base.mark_point(filled=True, size=110, opacity=1).encode(
            alt.Color("when:N", scale=alt.Scale(domain=when, range=[GREY, PLAYER]), legend=legend),
            alt.Shape("when:N", scale=alt.Scale(domain=when, range=["circle", "diamond"])),
            tooltip=[alt.Tooltip("seed:O"), alt.Tooltip("regret:Q", format=".1f")],
        ),
        data=data,
        height=280,
    )


def comparators_luck(group: Group, comparator: str) -> str:
    """Why the adjusted difference is not the gap between the curves."""
    played = total_regret(comparator, group.setup, group.seeds).mean()
    usual = expected(comparator, group.setup, group.seeds).values.mean()
    return (
        f"The curves have the luck left in. On these seeds {COMPARATORS[comparator].name} had a "
        f"regret of {played:.1f}, where {usual:.1f} is usual. The verdict goes by the usual figure."
    )
