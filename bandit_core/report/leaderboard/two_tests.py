"""Two standard tests side by side, in sentences and tables."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass
from functools import cached_property

from bandit_core.analysis.scoring.differences import PARTS, SCORE, Differences, differences
from bandit_core.analysis.scoring.puzzle_marks import Answer
from bandit_core.errors import InputError
from bandit_core.prompts.puzzles.puzzle_prompt import arm_lines, fact_lines
from bandit_core.report.card.report_card import Card, score_text
from bandit_core.settings import Json
from bandit_core.store.records import AnyRun
from bandit_core.wording import counted, listed

VERDICTS = {"beats": "better", "loses to": "worse", "open": "not clearly different"}
HEADLINES = {
    "beats": "{} scores more than {}.",
    "loses to": "{} scores less than {}.",
    "open": "The scores of {} and of {} cannot be told apart.",
}


def check_comparable(card: Card, other_runs: Iterable[AnyRun]) -> None:
    """Raises unless the test can be compared with another, which has those runs."""
    if {run.id for run in card.runs} & {run.id for run in other_runs}:
        raise InputError(
            f"That would compare the test of {card.name} with its own runs. Choose another test, "
            "or take a new one with --fresh."
        )
    if card.test.version == 1:
        raise InputError(
            f"{card.name} took version 1 of the test, which cannot be compared. Take it again."
        )
    if not (card.complete and card.score):
        raise InputError(
            f"Test {card.study.id}, of {card.name}, has no final score. Choose one that has."
        )


@dataclass(frozen=True)
class TwoTests:
    """The first test, set against the second."""

    first: Card
    second: Card

    @cached_property
    def found(self) -> Differences:
        check_comparable(self.first, self.second.runs)
        check_comparable(self.second, self.first.runs)
        return differences(self.first.marks, self.second.marks)

    @property
    def names(self) -> tuple[str, str]:
        """With the study's id, where the two are alike."""
        first, second = self.first, self.second
        if first.name != second.name:
            return first.name, second.name
        return f"{first.name} ({first.study.id})", f"{second.name} ({second.study.id})"

    @property
    def headline(self) -> str:
        (first, second), score = self.names, self.found.by_name[SCORE]
        said = [HEADLINES[score.verdict].format(first, second)]
        for verdict in ("beats", "loses to"):
            parts = [
                name
                for name, own in self.found.by_name.items()
                if own.verdict == verdict and name != SCORE
            ]
            if parts:
                said.append(f"The first is clearly {VERDICTS[verdict]} at {listed(parts)}.")
        return " ".join(said)

    def rows(self) -> list[dict[str, str]]:
        ours, theirs = (
            {part: getattr(card.marks, part) for part in PARTS} | card.marks.skills
            for card in (self.first, self.second)
        )
        return [
            {
                "Part": name.capitalize(),
                "First": score_text(ours[name]),
                "Second": score_text(theirs[name]),
                "Difference": f"{own.mean:+z.0f} [{own.low:+z.0f}, {own.high:+z.0f}]",
                "The first is": VERDICTS[own.verdict],
            }
            for name, own in self.found.by_name.items()
        ]

    @property
    def method(self) -> str:
        found = self.found
        puzzles = "They were not asked the same puzzles, so those are not paired."
        if found.paired_puzzles:
            puzzles = "They met the same puzzles, which are paired."
        games = "Their games differ."
        if found.paired_games:
            games = f"Only the {found.paired_games} games that both played count, and are paired."
        return (
            f"{puzzles} {games} Each interval is 95% by itself, and the verdicts allow "
            f"for there being {len(found.by_name)}."
        )

    @property
    def gate_text(self) -> str:
        """Why the first fails the gate, or how small a drop it could have failed for."""
        if self.found.worse:
            return (
                f"The gate fails: {self.names[0]} is worse at {listed(self.found.worse)}. It looks "
                "only for a drop, so it finds a smaller one than the verdicts do."
            )
        drops = self.found.detectable
        in_a_skill = max(drop for name, drop in drops.items() if name != SCORE)
        return (
            f"The gate passes. Four times in five, it would catch a drop of {in_a_skill:.0f} "
            f"points in one skill, or of {drops[SCORE]:.0f} in the score if that came from the "
            "puzzles. A few bad games can hide a larger one."
        )

    @cached_property
    def disagreements(self) -> list[Answer]:
        """The first's answers where the second gave the other arm, the widest margin first."""
        theirs = {answer.puzzle: answer.arm for answer in self.second.marks.answers}
        ours = self.first.marks.answers
        differing = [own for own in ours if theirs.get(own.puzzle, own.arm) != own.arm]
        return sorted(differing, key=lambda answer: -answer.puzzle.margin)

    @property
    def disagreements_text(self) -> str:
        if not self.found.paired_puzzles:
            return ""
        count, right = len(self.disagreements), sum(own.is_right for own in self.disagreements)
        if not count:
            return "They agree on every puzzle."
        return (
            f"They disagree on {counted(count, 'puzzle')}. The first is right in {right}, and the "
            f"second in {count - right}."
        )

    def disagreement_rows(self) -> list[dict[str, str]]:
        return [
            {
                "Skill": puzzle.position.skill,
                "Margin": str(puzzle.margin),
                "Puzzle": " ".join([*arm_lines(puzzle.seen), *fact_lines(puzzle.seen)]),
                "Right arm": str(puzzle.best),
                "Chosen by": "first" if arm == puzzle.best else "second",
            }
            for puzzle, arm, _ in self.disagreements
        ]

    def record(self) -> Json:
        found = self.found
        each = {name: asdict(own) for name, own in found.by_name.items()}
        parts = {name: each.pop(name) for name in PARTS}
        return {
            "against": self.second.study.id,
            "difference": parts | {"skills": each},
            "paired": {"games": found.paired_games, "puzzles": found.paired_puzzles},
            "gate": {"worse": found.worse, "detectable": found.detectable},
            "disagreements": [
                {heading.lower().replace(" ", "_"): cell for heading, cell in row.items()}
                for row in self.disagreement_rows()
            ],
        }
