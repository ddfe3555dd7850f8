"""What each segment of readers was served, against what was best for it."""

import numpy as np

from bandit_core.store import Store
from bandit_core.store.records import Run


def segment_rows(store: Store, run: Run) -> list[dict[str, str]]:
    """A row for each segment of readers: the arm it got most, its best arm and the regret.

    Arms stand under the labels that the player saw.
    """
    episode = run.setup.start(run.seed, run.player.shuffled).episode
    moves = store.moves(run.id)
    names = run.setup.segment_names
    arms = np.array([move.arm for move in moves])
    regrets = np.array([move.regret for move in moves])
    segments = episode.segment_by_round[0, : len(moves)]
    rows = []

    def arm_text(arm: int) -> str:
        return ": ".join(filter(None, [f"Arm {arm}", run.name_of(arm)]))

    for segment in np.unique(segments).tolist():
        own = np.flatnonzero(segments == segment)
        served = np.bincount(arms[own])
        best = episode.means[0, own].argmax(axis=1)
        changes = np.flatnonzero(np.diff(best)) + 1
        later = [f"from round {own[at] + 1}, {arm_text(best[at])}" for at in changes]
        rows.append(
            {
                "Segment": f"{segment}: {names[segment]}" if names else str(segment),
                "Rounds": str(len(own)),
                "Served most": f"{arm_text(int(served.argmax()))} ({served.max() / len(own):.0%})",
                "Best for it": "; ".join([arm_text(best[0]), *later]),
                "Served its best": f"{np.mean(regrets[own] == 0):.0%}",
                "Regret": f"{regrets[own].sum():.1f}",
            }
        )
    return rows
