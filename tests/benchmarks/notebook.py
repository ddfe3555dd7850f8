"""What taking the luck out adds to `evaluate`."""

from functools import partial

from bandit_core import evaluate
from bandit_core.cache import afresh
from bandit_core.policies.formulas import posterior_greedy
from tests.benchmarks.line import Line, timed

SEEDS = 3_000


def lines(folder):
    # Two horizons, so that the second finds none of the first's comparators in memory.
    with afresh():
        plain, adjusted = (
            timed(partial(evaluate, posterior_greedy, SEEDS, adjust, horizon=horizon))
            for adjust, horizon in ((False, 200), (True, 201))
        )
    work = f"`evaluate` on {SEEDS:,} seeds with adjustment, beside without"
    figures = f"{adjusted:.1f} s", f"{plain:.1f} s", f"{adjusted / plain:.2f}x"
    yield Line(work, *figures, "≤ 5x, or 10 s", adjusted <= max(5 * plain, 10))
