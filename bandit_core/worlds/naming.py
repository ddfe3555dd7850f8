"""The names that a player is shown for the arms."""

from collections.abc import Sequence
from typing import Literal

import numpy as np

from bandit_core.worlds.episode import arms_by_label
from bandit_core.worlds.streams import Ints, Stream

Naming = Literal["hidden", "shown", "shuffled"]


def name_order(arms: int, seeds: Sequence[int], shuffle_labels: bool, naming: Naming) -> Ints:
    """For each seed and label, the arm whose name it bears, or -1 if names are hidden.

    With the naming "shuffled", the names are dealt at random.
    """
    if naming == "hidden":
        return np.full((len(seeds), arms), -1)
    whose = np.tile(np.arange(arms), (len(seeds), 1))
    if naming == "shuffled":
        whose = Stream("names", seeds).permutation(arms)
    return np.take_along_axis(whose, arms_by_label(seeds, arms), 1) if shuffle_labels else whose


def shown_names(
    names: Sequence[str], seed: int, shuffle_labels: bool, naming: Naming
) -> tuple[str, ...]:
    """The name shown on each label. `names` are the arms' own, and may be empty."""
    if naming == "hidden" or not names:
        return ()
    [whose] = name_order(len(names), [seed], shuffle_labels, naming)
    return tuple(names[arm] for arm in whose)
