"""The literature's measures of exploration (Krishnamurthy et al., 2024)."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from bandit_core.worlds.game import Game
from bandit_core.worlds.streams import Ints


@dataclass(frozen=True)
class Exploration:
    """Means over the seeds."""

    suffix_failure: float  # never plays the best arm in the second half
    k_min_frac: float  # arms x the least played arm's share: 1 is uniform play
    greedy_fraction: float | None  # of the pulls of arms that had a report
    arms_tried: float

    def row(self) -> dict[str, str]:
        greedy = self.greedy_fraction
        return {
            "Suffix failure": f"{self.suffix_failure:.2f}",
            "K·MinFrac": f"{self.k_min_frac:.2f}",
            "Greedy fraction": "n/a" if greedy is None else f"{greedy:.2f}",
            "Arms tried": f"{self.arms_tried:.1f}",
        }


def exploration(game: Game, choices: Ints, own: NDArray[np.bool_] | None = None) -> Exploration:
    """Plays whole episodes' choices on a fresh game. Only `own` ones earn credit for exploring."""
    own = np.ones(choices.shape, dtype=bool) if own is None else own
    rows, arms = np.arange(len(choices)), game.setup.arms
    greedy = informed = 0
    counts = np.zeros((len(choices), arms))
    for chosen, counted in zip(choices.T, own.T, strict=True):
        seen = game.observe()
        greedy += int((seen.best_looking[rows, chosen] & counted).sum())
        informed += int(((seen.reported[rows, chosen] > 0) & counted).sum())
        counts[rows, chosen] += counted
        game.pull(chosen)
    found_best = ((game.regrets() == 0) & own)[:, game.setup.horizon // 2 :].any(axis=1)
    return Exploration(
        suffix_failure=float(1 - found_best.mean()),
        k_min_frac=float((arms * counts.min(axis=1) / np.maximum(counts.sum(axis=1), 1)).mean()),
        greedy_fraction=greedy / informed if informed else None,
        arms_tried=float((counts > 0).sum(axis=1).mean()),
    )
