"""The names that a player is shown for the arms."""

from typing import TYPE_CHECKING, Literal

import numpy as np

from bandit_core.worlds.episode import arms_by_label
from bandit_core.worlds.streams import Stream

if TYPE_CHECKING:
    from bandit_core.worlds.playable import Playable

Naming = Literal["hidden", "shown", "shuffled"]


def shown_names(
    setup: "Playable", seed: int, shuffle_labels: bool, naming: Naming
) -> tuple[str, ...]:
    """By label. Shuffled, they are dealt to the arms at random, whatever their rates."""
    if naming == "hidden" or not setup.names:
        return ()
    whose = np.arange(setup.arms)
    if naming == "shuffled":
        whose = Stream("names", [seed]).permutation(setup.arms)[0]
    if shuffle_labels:
        whose = whose[arms_by_label([seed], setup.arms)[0]]
    return tuple(setup.names[arm] for arm in whose)
