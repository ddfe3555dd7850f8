"""A row for each round of a run, with both the world's own arm and the label that was seen."""

from collections.abc import Iterator

import numpy as np

from bandit_core.report.tables.rows import Row
from bandit_core.store import Store
from bandit_core.store.records import Run
from bandit_core.worlds.naming import shown_names

COLUMNS = (
    *("run", "round", "arm", "label", "reward", "regret", "delay", "fallback"),
    *("best_arm", "name", "shown_name", "segment", "segment_name", "outside_agent", "uid"),
)


def round_rows(store: Store, run: Run) -> Iterator[Row]:
    """A row for each move of the run, with what its episode held in that round.

    The delay, best arm and segment are None if the seed no longer gives the same episode.
    """
    same = run.fingerprint == run.setup.fingerprint(run.seed)  # or only the moves are known
    game = run.setup.start(run.seed)
    arms = run.arms_by_label
    best = game.episode.means[0].argmax(axis=1).tolist()
    names, segment_names = run.setup.names, run.setup.segment_names
    shown = shown_names(names, run.seed, run.player.shuffled, run.player.naming)
    for move in store.moves(run.id):
        game.pull(np.array([arms[move.arm]]))
        delay = int(game.last_delays[0])
        segment = (
            None if game.segments is None or not same else int(game.segments[0, move.round - 1])
        )
        yield {
            "run": run.id,
            "round": move.round,
            "arm": arms[move.arm],
            "label": move.arm,
            "reward": move.reward,
            "regret": move.regret,
            "delay": delay if same and delay < run.setup.horizon else None,
            "fallback": move.fallback,
            "best_arm": best[move.round - 1] if same else None,
            "name": names[arms[move.arm]] if names else None,
            "shown_name": shown[move.arm] if shown else None,
            "segment": segment,
            "segment_name": segment_names[segment]
            if segment_names and segment is not None
            else None,
            "outside_agent": run.player.outside,
            "uid": run.uid,
        }
