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
    """Four measures of exploration. Three are means over seeds; `greedy_fraction` pools pulls."""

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
    """Suffix failure, K·MinFrac, greedy fraction and arms tried (Krishnamurthy et al., 2024).

    `choices` are whole episodes', with shape (seeds, rounds). `own` has the same shape, and is
    false where the fallback chose. Those choices earn no credit.
    """
    own = np.ones(choices.shape, dtype=bool) if own is None else own
    parts = [
        _kinds_of_choice(Game(setup, seeds[batch], shuffle_labels), choices[batch])
        for batch in batches(setup, seeds)
    ]
    on_best, on_best_looking, informed = map(np.concatenate, zip(*parts, strict=True))
    curves = by_round(setup.arms, choices, on_best, own)
    informed = informed & own
    tried = [len(set(arms[counted])) for arms, counted in zip(choices, own, strict=True)]
    return Exploration(
        suffix_failure=float(curves["suffix_failure"][setup.horizon // 2]),
        k_min_frac=float(curves["k_min_frac"][-1]),
        greedy_fraction=float(on_best_looking[informed].mean()) if informed.any() else None,
        arms_tried=float(np.mean(tried)),
    )


def _kinds_of_choice(game: Game, choices: Ints) -> tuple[Flags, Flags, Flags]:
    """Whether each choice was of the best arm, of a best-looking one, and of one with a report."""
    rows = np.arange(len(choices))
    best_looking = []
    informed = []
    for chosen in choices.T:
        seen = game.observe()
        best_looking.append(seen.best_looking[rows, chosen])
        informed.append(seen.trials[rows, chosen] > 0)
        game.pull(chosen)
    return game.regrets() == 0, np.transpose(best_looking), np.transpose(informed)


def by_round(arms: int, choices: Ints, on_best: Flags, own: Flags) -> dict[str, Floats]:
    """Suffix failure and K·MinFrac at each round, as means over seeds with shape (rounds,).

    Suffix failure is never pulling the best arm from that round on. K·MinFrac is the number of arms
    times the least pulled arm's share so far. Each array has shape (seeds, rounds), and `on_best`
    is true where the best arm was chosen.
    """
    still_found = np.logical_or.accumulate((on_best & own)[:, ::-1], axis=1)[:, ::-1]
    least = reduce(np.minimum, (((choices == arm) & own).cumsum(axis=1) for arm in range(arms)))
    return {
        "suffix_failure": 1 - still_found.mean(axis=0),
        "k_min_frac": arms * (least / np.maximum(own.cumsum(axis=1), 1)).mean(axis=0),
    }
