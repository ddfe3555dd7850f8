"""Warnings about what undermines a result on a user's log."""

import numpy as np

from bandit_core.worlds.parts.logged_rates import Log
from bandit_core.worlds.parts.readers import MAX_READERS
from bandit_core.worlds.streams import Floats

FEW_ROWS = 30  # of one arm, or of one arm in one segment


def suggested_readers(log: Log, horizon: int, readers: int) -> int | None:
    """Suggest more readers a pull if an episode is too small to find the best arm, else None.

    It is a power of ten at which even play puts the best arm 3 standard errors above the average.
    """
    best = max(log.rates)
    gap = max(log.rates) - float(np.mean(log.rates))
    if gap < 1e-12:
        return None
    needed = max(9 * best * (1 - best) / gap**2 / (horizon / log.count), 5 / (horizon * gap))
    if readers >= needed / 10 and readers * horizon * gap >= 5:
        return None
    suggested = int(min(10 ** np.ceil(np.log10(needed)), MAX_READERS))
    return suggested if suggested > readers else None


def log_warnings(log: Log, horizon: int, readers: int) -> list[str]:
    """A message for each reason to distrust results on this log, at this size of episode."""
    rows = np.array(list(log.rows.values()))
    rates = np.array(log.rates)
    found = []
    if log.uneven:
        found.append(
            "The arms' row counts differ by more than chance, so the log does not look "
            "uniformly randomised. If a policy chose the arms, the rates may be biased."
        )
    if rows.min() < FEW_ROWS:
        found.append(
            f"{log.names[rows.argmin()][:60]} was shown only {rows.min()} times, so its rate is "
            "mostly noise. The replay takes it as the truth. Keep only the largest arms."
        )
    if log.tests > 1:
        found.append(
            f"The log pools {log.tests:,} tests, whose readers may differ. Keep one (--where)."
        )
    if (late := log.share_later_than(horizon)) > 0.5:
        found.append(
            f"{late:.0%} of the delays outlast the episode. They are read as rounds: convert them "
            "if they are seconds."
        )
    if suggested := suggested_readers(log, horizon, readers):
        found.append(
            "An episode has too few clicks to tell players apart: uniform play gives up only "
            f"{readers * horizon * (rates.max() - rates.mean()):.3g}. Show each pull to "
            f"{suggested:,} readers (--readers-per-pull)."
        )
    if level := _level_with_the_best(rows, rates):
        found.append(
            f"The log's own counts cannot tell its best arm from {level} of the others. The replay "
            "takes its rates as the truth, so a player that finds the best arm here may only have "
            "found the luckiest."
        )
    fewest = min((counts[:, 1].min() for counts in log.by_segment.values()), default=FEW_ROWS)
    if fewest < FEW_ROWS:
        found.append(
            f"Some arms have as few as {fewest} rows in a segment, so the segments' differences "
            "may be mostly noise. The replay takes them as the truth."
        )
    return found


def _level_with_the_best(rows: Floats, rates: Floats) -> int:
    """Count the other arms that a pooled two-proportion z-test at 5% cannot tell from the best."""
    best = rates.argmax()
    pooled = (rows * rates + rows[best] * rates[best]) / (rows + rows[best])
    error = np.sqrt(pooled * (1 - pooled) * (1 / rows + 1 / rows[best]))
    return int((rates[best] - rates <= 1.96 * error).sum()) - 1
