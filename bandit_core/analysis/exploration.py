"""The literature's measures of exploration (Krishnamurthy et al., 2024)."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce

import numpy as np

from bandit_core.worlds.game import Game, batches
from bandit_core.worlds.setup import Setup
from bandit_core.worlds.streams import Flags, Floats, Ints


@dataclass(frozen=True)
class Exploration:
    """Means over the seeds."""

    suffix_failure: float  # never plays the best arm in the second half
    k_min_frac: float  # arms x the least played arm's share: 1 is uniform play
    greedy_fraction: float | None  # of the pulls of arms that had a report
    arms_tried: float


def exploration(
    setup: Setup,
    seeds: Sequence[int],
    choices: Ints,
    own: Flags | None = None,
    shuffle_labels: bool = False,
) -> Exploration:
    """Of whole episodes' choices. Only `own` ones earn credit for exploring."""
    own = np.ones(choices.shape, dtype=bool) if own is None else own
    parts = [
        _counts(Game(setup, seeds[batch], shuffle_labels), choices[batch], own[batch])
        for batch in batches(setup, seeds)
    ]
    found_best, counts, greedy, informed = map(np.concatenate, zip(*parts, strict=True))
    least_share = counts.min(axis=1) / np.maximum(counts.sum(axis=1), 1)
    return Exploration(
        suffix_failure=float(1 - found_best.mean()),
        k_min_frac=float(setup.arms * least_share.mean()),
        greedy_fraction=float(greedy.sum() / informed.sum()) if informed.any() else None,
        arms_tried=float((counts > 0).sum(axis=1).mean()),
    )


def _counts(game: Game, choices: Ints, own: Flags) -> tuple[Flags, Floats, Floats, Floats]:
    rows = np.arange(len(choices))
    counts, (greedy, informed) = np.zeros((len(rows), game.setup.arms)), np.zeros((2, len(rows)))
    for chosen, counted in zip(choices.T, own.T, strict=True):
        seen = game.observe()
        greedy += seen.best_looking[rows, chosen] & counted
        informed += (seen.trials[rows, chosen] > 0) & counted
        counts[rows, chosen] += counted
        game.pull(chosen)
    found_best = ((game.regrets() == 0) & own)[:, game.setup.horizon // 2 :].any(axis=1)
    return np.asarray(found_best), counts, greedy, informed


def by_round(arms: int, choices: Ints, on_best: Flags, own: Flags) -> dict[str, Floats]:
    """Their two curves, as means over the seeds. Each argument has shape (seeds, rounds)."""
    still_found = np.logical_or.accumulate((on_best & own)[:, ::-1], axis=1)[:, ::-1]
    least = reduce(np.minimum, (((choices == arm) & own).cumsum(axis=1) for arm in range(arms)))
    return {
        "suffix_failure": 1 - still_found.mean(axis=0),
        "k_min_frac": arms * (least / np.maximum(own.cumsum(axis=1), 1)).mean(axis=0),
    }
