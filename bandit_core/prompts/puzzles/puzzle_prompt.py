"""The prompt of a puzzle: a few short lines that a person can read aloud."""

from collections.abc import Iterable
from dataclasses import dataclass

from bandit_core.prompts.round_prompt import RoundPrompt
from bandit_core.wording import counted, listed
from bandit_core.worlds.observation import Observation

RULES = """\
Each puzzle is a position from a separate game with two arms, 0 and 1. Each arm is a news story. \
In each round you pull one arm, which shows its story to one reader, who clicks or misses. Your \
goal is the highest expected total of clicks, from this round to the final one. Assume that in any \
later round you would make the best choice, using every report that has arrived by then.

One arm's click rate is known exactly, and never changes. The other's is uncertain: it was drawn \
uniformly between 0 and 1, and is fixed unless the puzzle says otherwise.

Every click scores, even if its report comes after the game ends. Where reports are late, each \
pending one has a chance of arriving at the end of every round, whichever arm you pull. That \
chance does not depend on how old the pull is, so a pull made 3 rounds ago has had 3 tries at \
being reported. Where misses are reported, they have the same chance as clicks."""
QUESTION = "Which arm do you pull now?"


@dataclass(frozen=True)
class PuzzlePrompt(RoundPrompt):
    def game(self) -> str:
        return RULES

    def _task(self) -> str:
        form = self._form('"arm": <0 or 1>')
        return f"Choose the better arm for this round. Answer with only this JSON: {form}"

    def message(self, seen: Observation) -> str:
        return "\n".join([*arm_lines(seen), *fact_lines(seen), QUESTION])

    def ending(self, seen: Observation) -> str:
        return "These puzzles are over."

    def table(self, seen: Observation) -> list[dict[str, str]]:
        rows = (line.removeprefix("Arm ").split(": ", 1) for line in arm_lines(seen))
        return [{"arm": arm, "what is known": known} for arm, known in rows]


def arm_lines(seen: Observation) -> list[str]:
    """What is known of each arm."""
    known = int(seen.pulls.argmax())
    lines = {
        known: f"its click rate is known to be {seen.mean[0, known]:.3f}.",
        1 - known: _record(seen, 1 - known),
    }
    return [f"Arm {arm}: {lines[arm]}" for arm in (0, 1)]


def _record(seen: Observation, arm: int) -> str:
    """The uncertain arm's counts, and its rate so far."""
    pulls, reported, clicks = (int(row[0, arm]) for row in (seen.pulls, seen.reported, seen.reward))
    rate = f"a rate so far of {seen.mean[0, arm]:.3f}"
    if seen.ripe is not None:
        assert seen.history, "a puzzle of silence has one"
        return (
            f"{counted(clicks, 'click')} reported from {pulls} pulls, {rate}. Each of the others "
            "is a miss, or a click that is not yet reported. How many rounds ago they were made: "
            f"{_numbers(seen.history.pending_ages(arm))}."
        )
    if seen.redraw_chance:
        assert seen.history, "a puzzle of change has one"
        digits = [f"{result:.0f}" for result in seen.history.rewards]
        results = ", ".join(" ".join(digits[at : at + 5]) for at in range(0, pulls, 5))
        return (
            f"{counted(clicks, 'click')} from its pulls in the previous {pulls} rounds, {rate}. "
            f"Oldest first, with 1 for a click: {results}."
        )
    if seen.delay and seen.delay.mean_delay:
        pending = pulls - reported
        return (
            f"{counted(clicks, 'click')} from {counted(reported, 'reported pull')}, {rate}. "
            f"It has {counted(pending, 'more pull') if pending else 'no report'} pending."
        )
    return f"{counted(clicks, 'click')} from {counted(pulls, 'pull')}, {rate}."


def fact_lines(seen: Observation) -> list[str]:
    """The rest of the position: how reports arrive or the rate changes, and the rounds left."""
    if seen.rounds_left == 1:
        return [_rule(seen), "This is the final round."]
    return [_rule(seen), f"{seen.rounds_left} rounds are left, counting this one."]


def _rule(seen: Observation) -> str:
    arm = int(seen.pulls.argmin())
    if seen.redraw_chance:
        return (
            "Between any two rounds, including just before this one, there is a 1 in "
            f"{1 / seen.redraw_chance:.0f} chance that arm {arm}'s rate is replaced by a new one, "
            "drawn uniformly between 0 and 1. You are not told when."
        )
    if seen.possible_delays:
        assert seen.history, "a puzzle of slow clicks has one"
        chances = listed([f"1 in {mean + 1}" for mean in seen.possible_delays])
        waits = seen.history.delays[seen.history.arms[seen.history.arrived] == arm] + 1
        return (
            "Misses are never reported. Every unreported click has the same chance of being "
            "reported at the end of a round. That chance was picked once, at random, from "
            f"{chances}, and you are not told which. Rounds that arm {arm}'s reported clicks took "
            f"to arrive, where 1 means before the very next round: {_numbers(waits)}."
        )
    if not (seen.delay and seen.delay.mean_delay):
        return "Each result is reported before the next round."
    chance = f"a 1 in {seen.delay.mean_delay + 1:g} chance of being reported"
    if seen.ripe is not None:
        return (
            "Misses are never reported. At the end of every round, each unreported click has "
            f"{chance}."
        )
    return (
        "Reports can be late. At the end of every round, each pending click or miss, that round's "
        f"included, has {chance}."
    )


def _numbers(numbers: Iterable[int]) -> str:
    return listed(list(map(str, numbers)))
