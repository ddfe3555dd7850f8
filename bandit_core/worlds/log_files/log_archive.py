"""From the counts of a file of many tests to an archive, in which each seed plays one."""

import hashlib
import json
from collections import Counter, defaultdict
from collections.abc import Mapping
from statistics import median_low
from typing import Any

import numpy as np

from bandit_core.errors import InputError
from bandit_core.wording import counted
from bandit_core.worlds.catalogue import make_setup
from bandit_core.worlds.episode import MAX_ARMS, MIN_ARMS
from bandit_core.worlds.log_files.log_columns import LogFile
from bandit_core.worlds.log_files.log_counts import Counts, fewest_impressions
from bandit_core.worlds.parts.log_warnings import FEW_ROWS
from bandit_core.worlds.parts.past_tests import PastTest, tests_text
from bandit_core.worlds.setup import Setup

UNUSED_COLUMN = "The column {} is not used, since an archive has no segments or delays of its own."
Arms = dict[str, list[int]]  # each one's clicks and impressions, by its name's key


def archive_setup(
    counts: Counts, name: str, how: LogFile, fields: Mapping[str, Any]
) -> tuple[Setup, list[str]]:
    """Build an archive's set-up from a file's counts, with notes on what was left out.

    `counts` has the tests in the place of segments.
    """
    # Its clicks are always drawn afresh, which is with replacement.
    others = {
        key: value for key, value in fields.items() if key not in ("arms", "with_replacement")
    }
    if others.get("world", "log") not in ("clicks", "log", "archive") or others.get("rates"):
        raise InputError(
            "An archive brings its own click rates. Leave out the world and the rates."
        )
    if others.get("segments", 1) != 1:
        raise InputError("segments: an archive's tests have none. Leave it out.")
    if how.keep_largest:
        raise InputError("keep_largest: in a file of many tests, give the number of arms (--arms).")
    wanted = fields.get("arms")
    if wanted is not None and not (isinstance(wanted, int) and MIN_ARMS <= wanted <= MAX_ARMS):
        raise InputError(f"arms: give a number from {MIN_ARMS} to {MAX_ARMS}.")
    kept, notes = _playable(_by_test(counts), wanted, how.min_impressions)
    if len(kept) < 2:
        problem = (
            "An archive needs two tests or more. Check the test column (--test-column), or keep "
            "one (--where)."
        )
        raise InputError("\n".join([problem, *notes, *counts.notes]))
    tests = _in_seed_order(kept, counts)
    numbers = json.dumps(kept, sort_keys=True)
    archive = {
        "world": "archive",
        "tally": tests_text(dict(enumerate(tests))),
        "archive": hashlib.sha256(numbers.encode()).hexdigest()[:12],
        "tests": len(tests),
        "readers_a_test": median_low(sum(shown for *_, shown in test.arms) for test in tests),
        **_lead_and_noise(tests),
        "file": how.title(name) + (f", {wanted} arms" if wanted else ""),
    }
    return make_setup(others | archive), [*counts.notes, *notes]


def _by_test(counts: Counts) -> dict[str, Arms]:
    tests = defaultdict[str, Arms](dict)
    for (arm, test, clicked, _), count in counts.kinds.items():
        own = tests[test].setdefault(arm, [0, 0])
        own[0] += count * clicked
        own[1] += count
    return tests


def _playable(
    tests: dict[str, Arms], wanted: int | None, fewest: int | None
) -> tuple[dict[str, Arms], list[str]]:
    """Keep the tests and arms that can be played, with notes on what was left out.

    `wanted` is the number of arms to keep in each test, and `fewest` the impressions an arm needs.
    """
    kept = {}
    left_out = Counter[str]()
    thin = 0
    for test, arms in tests.items():
        clicks, shown = zip(*arms.values(), strict=True)
        # A test that is small all over would sway the base rate and every mean.
        usual = max(FEW_ROWS, fewest_impressions(sum(clicks) / sum(shown), max(shown)))
        least = usual if fewest is None else fewest
        names = [name for name, (_, readers) in arms.items() if readers >= least]
        thin += len(arms) - len(names)
        if len(names) < (wanted or MIN_ARMS):
            left_out[f"with fewer than {wanted or MIN_ARMS} arms"] += 1
        elif not wanted and len(names) > MAX_ARMS:
            left_out[f"with over {MAX_ARMS} arms"] += 1
        else:  # chosen by their names alone, and so whatever their results
            names = sorted(names, key=_lot)[:wanted] if wanted else names
            kept[test] = {name: arms[name] for name in sorted(names)}
    why = ", and ".join(f"{count:,} {reason}" for reason, count in left_out.items())
    summary = f"Kept {counted(len(kept), 'test')}. Each seed plays one."
    if why:
        summary += f" Left out {why}."
    notes = [summary]
    if thin:
        notes.append(
            f"Left out {counted(thin, 'arm')} with too few impressions to give a rate. To keep "
            "them, set the fewest impressions to 0 (--min-impressions)."
        )
    return kept, notes


def _lot(name: str) -> bytes:
    """A sort key that shuffles names, whatever the order of the file's rows."""
    return hashlib.sha256(name.encode()).digest()


def _in_seed_order(kept: dict[str, Arms], counts: Counts) -> list[PastTest]:
    """Shuffle the tests into the order of their seeds, and give each its base rate."""
    order = sorted(kept, key=_lot)
    means = [
        sum(clicks / shown for clicks, shown in kept[test].values()) / len(kept[test])
        for test in order
    ]
    total = sum(means)
    return [
        PastTest(
            counts.segment_spellings[test],
            float(f"{max(total - mean, 0) / (len(order) - 1):.6g}"),
            [(counts.spellings[arm], clicks, shown) for arm, (clicks, shown) in kept[test].items()],
        )
        for test, mean in zip(order, means, strict=True)
    ]


def _lead_and_noise(tests: list[PastTest]) -> dict[str, float]:
    """Estimate the best arm's average lead over its test's mean, and how much of it is noise.

    The true rates spread less than the measured ones, by the variance that counting adds. So the
    true lead is taken to be the measured one times the ratio of their standard deviations.
    """
    sizes = np.array([len(test.arms) for test in tests])
    clicks, shown = np.array([arm[1:] for test in tests for arm in test.arms], np.float64).T
    rates = clicks / shown
    starts = np.cumsum(sizes) - sizes
    means = np.add.reduceat(rates, starts) / sizes
    usual = np.repeat(means, sizes)
    others = np.repeat(1 - 1 / sizes, sizes)
    measured = np.add.reduceat((rates - usual) ** 2, starts)
    counting = np.add.reduceat(others * usual * (1 - usual) / shown, starts)
    # Each test is weighed by its own noise, or a few with high rates would speak for all.
    ratios = (measured / np.maximum(counting, 1e-300))[counting > 0]
    true_share = np.sqrt(max(0, 1 - 1 / ratios.mean())) if ratios.any() else 0
    lead = float(np.mean(np.maximum.reduceat(rates, starts) - means))
    return {"lead": float(f"{lead:.4g}"), "noise": float(f"{lead * (1 - true_share):.4g}")}
