"""A player's mistakes, each with why the right move is right in that position's own numbers."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, islice, zip_longest

from bandit_core.analysis.grading.grades import Grade, GradedMove
from bandit_core.analysis.scoring.puzzle_marks import answers_in
from bandit_core.play.replay import look_back
from bandit_core.policies.engine import posterior_mean
from bandit_core.prompts.puzzles.puzzle import Puzzle
from bandit_core.prompts.puzzles.puzzle_prompt import fact_lines
from bandit_core.report.text.grade_text import KIND_NAMES
from bandit_core.store import Store
from bandit_core.store.records import AnyRun, Run
from bandit_core.wording import counted, listed
from bandit_core.worlds.observation import Observation

SHOWN = 3
LONGEST_REASON = 200  # characters
MANY_PENDING, RECENT_RESULTS = 3, 8


@dataclass(frozen=True)
class Mistake:
    """One wrong move, in a game or a puzzle."""

    run: AnyRun
    round: int
    title: str
    table: list[dict[str, str]]  # that the player saw
    facts: str  # the rest of the position
    arm: int
    best: int
    why: str
    reason: str  # that the player gave

    @property
    def is_a_puzzle(self) -> bool:
        return not isinstance(self.run, Run)

    @property
    def explanation(self) -> str:
        return f"It pulled arm {self.arm}. {self.why}"

    @property
    def quoted(self) -> str:
        """Its stated reason, marked with who wrote it. Empty where it gave none."""
        by = "AI-generated" if self.run.player.server else "from an outside agent"
        reason = " ".join(self.reason.split())
        cut = reason if len(reason) <= LONGEST_REASON else f"{reason[:LONGEST_REASON]}…"
        return cut and f"Its reason ({by}): {cut}"


def worst_mistakes(
    store: Store, runs: Sequence[AnyRun], grades: Mapping[Run, Grade]
) -> list[Mistake]:
    """Three of the player's own, by turns from puzzles and games, each of another skill or game."""
    turns = zip_longest(_in_puzzles(store, runs), _in_games(store, grades))
    return list(islice(filter(None, chain.from_iterable(turns)), SHOWN))


def _in_puzzles(store: Store, runs: Sequence[AnyRun]) -> Iterator[Mistake]:
    wrong = [
        (run, number, answer)
        for run in runs
        for number, answer in enumerate(answers_in(store, run), start=1)
        if not (answer.is_right or answer.invalid)
    ]
    skills = set[str]()
    for run, number, (puzzle, arm, _) in sorted(wrong, key=lambda each: -each[2].puzzle.margin):
        if (skill := puzzle.position.skill) not in skills:
            skills.add(skill)
            title, seen = f"A puzzle ({skill}) with a margin of {puzzle.margin}", puzzle.seen
            position = run.player.prompt(run.setup).table(seen), " ".join(fact_lines(seen))
            said = why_in_a_puzzle(puzzle), _reason(store, run, number)
            yield Mistake(run, number, title, *position, arm, puzzle.best, *said)


def _in_games(store: Store, grades: Mapping[Run, Grade]) -> Iterator[Mistake]:
    own = {
        run: [move for move in grade.worst_first if move.kind != "invalid"]
        for run, grade in grades.items()
    }
    worst = [(run, moves[0]) for run, moves in own.items() if moves]
    for run, move in sorted(worst, key=lambda each: -each[1].cost):
        seen = look_back(store, run, move.round).before
        title = f"{KIND_NAMES[move.kind]}: {move.cost:.1f} clicks lost in a game"
        position = run.player.prompt(run.setup).table(seen), f"Round {move.round} of {run.rounds}."
        said = why_in_a_game(seen, move), _reason(store, run, move.round)
        yield Mistake(run, move.round, title, *position, move.arm, move.engine_arm, *said)


def _reason(store: Store, run: AnyRun, number: int) -> str:
    calls = store.calls_for_round(run.id, number)
    return calls[-1].reason if calls else ""


def why_in_a_puzzle(puzzle: Puzzle) -> str:
    """What the uncertain arm is worth and why, beside the known rate."""
    side = "more" if puzzle.below else "less"
    return (
        f"{_what_it_is_worth(puzzle)} {puzzle.even_at:.3f}. That is {side} than the known "
        f"{puzzle.known_rate:.3f}, so take arm {puzzle.best}."
    )


def _what_it_is_worth(puzzle: Puzzle) -> str:
    """A sentence that ends just before the even rate."""
    position, arm = puzzle.position, f"arm {puzzle.uncertain_arm}"
    if position.results:
        recent = position.results[-RECENT_RESULTS:]
        return (
            f"The rate may have changed, so the latest results count most: {arm} has "
            f"{counted(sum(recent), 'click')} in its last {len(recent)}. Its expected rate is"
        )
    if position.click_ages:
        return (
            f"Its clicks came at ages up to {max(position.click_ages)}, which shows how late "
            f"clicks are, and so which of its {len(position.silent_ages)} silent pulls may yet "
            f"bring one. The expected rate of {arm} is"
        )
    if position.silent_ages:
        late = position.mean_delays[0] / (1 + position.mean_delays[0])
        due = 1 - sum(late**age for age in position.silent_ages) / len(position.silent_ages)
        return (
            f"A click on one of the {len(position.silent_ages)} silent pulls would have arrived by "
            f"now {due:.0%} of the time, so they need not be misses. The expected rate of "
            f"{arm} is"
        )
    if position.rounds_left == 1:
        return f"In the last round there is nothing to learn for. The expected rate of {arm} is"
    mean = (1 + position.clicks) / (2 + position.clicks + position.misses)
    limits = [f"{position.rounds_left} rounds left"]
    if position.mean_delays:
        limits.append(f"reports {counted(position.mean_delays[0], 'round')} late on average")
    if position.pending:
        limits.append(f"{position.pending} already on the way")
    return (
        f"The expected rate of {arm} is {mean:.3f}. With {listed(limits)}, what a pull would teach "
        f"adds {puzzle.even_at - mean:z.3f}, which makes it worth"
    )


def why_in_a_game(seen: Observation, move: GradedMove) -> str:
    """Why the engine's arm is better than the one that was pulled."""
    own, arm, best = seen.in_segment(), move.arm, move.engine_arm
    rates, pending = posterior_mean(seen)[0], int(own.pending[0, arm])

    def standing(of: int) -> str:
        pulls, reports, clicks = (int(row[0, of]) for row in (own.pulls, own.reported, own.reward))
        if not pulls:
            counts = "no pulls"
        elif own.ripe is not None:
            counts = f"{counted(clicks, 'click')} and {counted(pulls - clicks, 'silent pull')}"
        else:
            counts = f"{counted(clicks, 'click')} from {counted(reports, 'report')}"
        return f"{counts}, and an expected rate of {rates[of]:.2f}"

    left = "In the last round" if seen.rounds_left == 1 else f"With {seen.rounds_left} rounds left"
    if rates[best] <= rates[arm]:
        because = f"{left}, learning about the less known arm {best} is worth that gap."
    elif pending >= MANY_PENDING and own.ripe is None:
        because = f"Arm {arm} has {pending} results pending, so another pull would teach little."
    else:
        because = f"{left}, a pull of arm {arm} would teach too little to make up that gap."
    standings = f"Arm {best} has {standing(best)}. Arm {arm} has {standing(arm)}."
    return f"{standings} {because} Take arm {best}."
