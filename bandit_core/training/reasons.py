"""Why an arm is the best, in a position's own numbers: in a few words, or worked out in steps."""

from collections.abc import Sequence

from bandit_core.policies.engine import posterior_mean
from bandit_core.prompts.history_text import table
from bandit_core.prompts.puzzles.puzzle import Puzzle
from bandit_core.wording import counted
from bandit_core.worlds.observation import Observation


def game_reason(seen: Observation, best: int, in_steps: bool) -> str:
    """Why `best` costs least in this round of a game."""
    own = seen.in_segment()
    pulls = counted(int(own.pulls[0, best]), "pull")
    if in_steps:
        rates = [row["click rate"] for row in table(own)]
        leader = best if own.best_looking[0, best] else int(own.best_looking[0].argmax())
        if not own.best_looking.any():
            return f"No result is in yet. Try arm {best}, which has had {pulls}."
        steps = f"Click rates: {_ranked(rates, leader)}"
        return steps if best == leader else f"{steps} But arm {best} is worth more, after {pulls}."
    expected = posterior_mean(seen)[0].round(2)
    if expected[best] == expected.max():
        clicks = counted(int(own.reward[0, best]), "click")
        evidence = pulls if seen.ripe is not None else counted(int(own.reported[0, best]), "report")
        return f"Highest expected rate, {expected[best]:.2f}, with {clicks} from {evidence}."
    return (
        f"Expected rate {expected[best]:.2f} trails {expected.max():.2f}, but exploring pays with "
        f"{counted(seen.rounds_left, 'round')} left."
    )


def puzzle_reason(puzzle: Puzzle, in_steps: bool) -> str:
    """What the uncertain arm is worth, beside the known rate."""
    known, uncertain = f"{puzzle.known_rate:.3f}", f"{puzzle.even_at:.3f}"
    if in_steps:
        worths = [known if arm == puzzle.known_arm else uncertain for arm in (0, 1)]
        return f"Worth: {_ranked(worths, puzzle.best)}"
    side = "above" if puzzle.below else "below"
    return f"The uncertain arm is worth {uncertain}, {side} the known {known}."


def _ranked(figures: Sequence[str], highest: int) -> str:
    """List each arm's figure, and then repeat the highest."""
    by_arm = [f"{figure} on arm {arm}" for arm, figure in enumerate(figures)]
    return f"{', '.join(by_arm)}. The highest is {by_arm[highest]}."
