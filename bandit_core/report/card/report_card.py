"""A report card, and its sentences and tables."""

from collections import Counter
from dataclasses import asdict, dataclass, field
from functools import cached_property

from bandit_core.analysis.measures import total_cost
from bandit_core.analysis.player_names import reported_models
from bandit_core.analysis.scoring.marking import Marks, is_mostly_invalid
from bandit_core.analysis.scoring.puzzle_marks import by_skill
from bandit_core.analysis.scoring.scores import Score
from bandit_core.analysis.scoring.standard import StandardTest
from bandit_core.models.prices import dollars
from bandit_core.play.waste import CAUSES
from bandit_core.players.player import Player
from bandit_core.prompts.skill_probes.posing import SKILLS as PROBED_SKILLS
from bandit_core.report.card.mistakes import Mistake, worst_mistakes
from bandit_core.report.card.skill_text import SKILL_WORDS, skill_sentence
from bandit_core.report.text.grade_text import KIND_NAMES
from bandit_core.settings import Json
from bandit_core.store import Store
from bandit_core.store.records import AnyRun, Run, Study
from bandit_core.wording import listed

MAY_REMEMBER = "It is an outside agent, and may remember earlier rounds."
NOTABLE_INVALID = 0.02
HOW_PUZZLES_WORK = (
    "A puzzle sets a story of known click rate against an uncertain one, whose worth can be worked "
    "out exactly. The margin is the gap between the two, so a smaller one is harder."
)
THE_ENGINE = "the engine, a near-optimal algorithm that knows only what the player is told"


@dataclass(frozen=True)
class Card:
    """One player's result in one standard test."""

    name: str
    player: Player
    test: StandardTest
    study: Study
    complete: bool
    runs: list[AnyRun]
    marks: Marks
    store: Store = field(compare=False)
    for_others: bool = False  # then a private form's number and positions are left out

    @property
    def is_withheld(self) -> bool:
        return self.for_others and self.test.is_private

    @property
    def form_text(self) -> str:
        if not self.test.is_private:
            return "public form"
        return "private form" if self.is_withheld else f"private form {self.test.form}"

    @property
    def cost_usd(self) -> float | None:
        return total_cost(self.runs)

    @cached_property
    def output_tokens(self) -> int | None:
        """The tokens that it wrote, thinking included. None where some call's are unknown."""
        known = all(run.tokens is not None for run in self.runs)
        return self.store.usage(self.runs).output_tokens if known else None

    @property
    def tokens_text(self) -> str:
        return "unknown" if self.output_tokens is None else f"{self.output_tokens:,}"

    @property
    def games(self) -> int:
        return sum(isinstance(run, Run) and run.status == "complete" for run in self.runs)

    @property
    def score(self) -> Score | None:
        return self.marks.score

    @property
    def answered_by(self) -> list[str]:
        return list(reported_models(self.runs))

    @cached_property
    def invalid_by_cause(self) -> dict[str, int]:
        """How many answers were invalid for each cause, the commonest first."""
        counts = Counter(
            {why: rounds for why, (rounds, _) in self.store.fallbacks(self.runs).items()}
        )
        return dict(counts.most_common())

    @property
    def invalid_text(self) -> str:
        """The share of invalid answers and their main cause, where it is over 2%."""
        causes = self.invalid_by_cause
        share = sum(causes.values()) / max(1, sum(run.rounds for run in self.runs))
        if share <= NOTABLE_INVALID:
            return ""
        cause = next(iter(causes)).replace("_", " ")
        return f"{share:.0%} invalid ({'mostly ' if len(causes) > 1 else ''}{cause})"

    @property
    def headline(self) -> str:
        if is_mostly_invalid(self.runs):
            advice = CAUSES[next(iter(self.invalid_by_cause))]
            return f"{self.name} has no score, since its answers were {self.invalid_text}. {advice}"
        if self.invalid_text:
            return (
                f"{self._result} Its answers were {self.invalid_text}, and those count as random."
            )
        return self._result

    @property
    def _result(self) -> str:
        score, puzzles = self.marks.score, self.marks.puzzles
        if not score:
            so_far = f" So far it scores {score_text(puzzles)} on the puzzles." if puzzles else ""
            return f"{self.name} has no score until it has played each kind of game.{so_far}"
        said = f"{self.name} scores {score_text(score)}{'' if self.complete else ' so far'}"
        if score.high is not None and score.high < 0:
            return f"{said}, which is worse than random play."
        if score.low is not None and score.low <= 0:
            return f"{said}, which cannot be told from random play."
        top = "the engine" if self.test.version == 1 else "the best play"
        return f"{said}, where random play scores 0 and {top} 100."

    @property
    def is_an_outside_agent(self) -> bool:
        return self.player.outside

    @property
    def explanation(self) -> str:
        """The score's two parts, their scale, and what the test cost."""
        said = []
        if self.score:
            asked = "probes" if self.test.version == 1 else "puzzles"
            said.append(
                f"That is the mean of two parts: {score_text(self.marks.puzzles)} on {asked} with "
                f"exact answers, and {score_text(self.marks.games)} in {self.games} whole games. "
                f"In the games, 100 is the play of {THE_ENGINE}. Brackets hold 95% intervals."
            )
        if self.player.logs_calls:
            said.append(f"Cost: {dollars(self.cost_usd)}. Output tokens: {self.tokens_text}.")
        return " ".join(said)

    @property
    def games_text(self) -> str:
        """Where the games' points were lost."""
        lost = sorted(self.marks.mistakes.items(), key=lambda each: -each[1])
        kinds = [
            f"{KIND_NAMES[kind].lower()} {points:.0f}" for kind, points in lost if points >= 0.5
        ]
        return f"Points lost in the games, by kind of move: {', '.join(kinds)}." if kinds else ""

    def skill_rows(self) -> list[dict[str, str]]:
        """For each skill: what it asks, its score, and a sentence on how the player did."""
        rows, answers = [], by_skill(self.marks.answers)
        for skill, score in self.marks.skills.items():
            row = {"Skill": skill.capitalize(), "Score": score_text(score)}
            if self.test.version == 1:
                row["Good play"] = PROBED_SKILLS[skill].positive.capitalize()
            else:
                row["What it asks"] = SKILL_WORDS[skill].asks
                row["How it did"] = skill_sentence(skill, score, answers[skill])
            rows.append(row)
        return rows

    @property
    def facts(self) -> str:
        """The small print: the version, the date, what answered, and the invalid answers."""
        invalid = sum(run.invalid for run in self.runs)
        rounds = sum(run.rounds for run in self.runs)
        said = [
            f"Standard test {self.test.version}, {self.form_text}, begun on "
            f"{self.study.created_at[:10]} as study {self.study.id}."
        ]
        if self.answered_by:
            said.append(f"Answered by {listed(self.answered_by)}.")
        if hosts := self.store.hosts(self.runs):
            shares = [
                f"{host} ({count / sum(hosts.values()):.0%})" for host, count in hosts.items()
            ]
            said.append(f"Served by {listed(shares)}.")
        said.append(f"Invalid answers: {invalid:,} of {rounds:,}.")
        if self.is_an_outside_agent:
            said.append(MAY_REMEMBER)
        if self.is_withheld:
            said.append("Its mistakes are left out, since they would show the form's positions.")
        return " ".join(said)

    @property
    def mistakes(self) -> list[Mistake]:
        if self.is_withheld or not self.marks.skills:
            return []
        return worst_mistakes(self.store, self.runs, self.marks.grades)

    def record(self) -> Json:
        marks = self.marks
        overall = {name: getattr(marks, name) for name in ("score", "games", "puzzles")}
        return {
            "test": self.test.version,
            "form": None if self.is_withheld else self.test.form,
            "study": self.study.id,
            **{name: score and asdict(score) for name, score in overall.items()},
            "sections": {name: asdict(score) for name, score in marks.sections.items()},
            "skills": {name: asdict(score) for name, score in marks.skills.items()},
            "margins": {margin: asdict(score) for margin, score in marks.margins.items()},
            "mistakes": marks.mistakes,
            "cost_usd": self.cost_usd,
            "output_tokens": self.output_tokens,
            "invalid": sum(run.invalid for run in self.runs),
            "invalid_by_cause": self.invalid_by_cause,
            "answered_by": self.answered_by,
            "hosts": self.store.hosts(self.runs),
            "created_at": self.study.created_at,
        }

    def parts(self) -> dict[str, Score]:
        """Every score that is known, by its name in a table."""
        marks = self.marks
        named = {
            "score": marks.score,
            "games": marks.games,
            **{f"games: {id_}": score for id_, score in marks.sections.items()},
            "puzzles": marks.puzzles,
            **{f"puzzles: {id_}": score for id_, score in marks.skills.items()},
            **{f"puzzles: margin {margin}": score for margin, score in marks.margins.items()},
        }
        return {name: score for name, score in named.items() if score}


def score_text(score: Score | None) -> str:
    if not score:
        return ""
    interval = "" if score.low is None else f" [{score.low:z.0f}, {score.high:z.0f}]"
    return f"{score.mean:z.0f}{interval}"
