"""A report card, and its sentences and tables."""

from collections import Counter
from dataclasses import asdict, dataclass, field

from bandit_core.analysis.grading.grades import GradedMove
from bandit_core.analysis.measures import total_cost
from bandit_core.analysis.player_names import reported_models
from bandit_core.analysis.scoring.marking import Marks, is_mostly_invalid
from bandit_core.analysis.scoring.scores import Score
from bandit_core.analysis.scoring.standard import TEST
from bandit_core.models.prices import dollars
from bandit_core.play.replay import look_back
from bandit_core.play.waste import CAUSES
from bandit_core.players.player import Player
from bandit_core.policies.comparators import COMPARATORS
from bandit_core.report.text.grade_text import KIND_NAMES
from bandit_core.report.text.numbers import mean_text
from bandit_core.settings import Json
from bandit_core.store import Store
from bandit_core.store.records import AnyRun, Run, Study
from bandit_core.wording import counted, listed

MAY_REMEMBER = "An outside agent may remember one puzzle when it answers another."
NOTABLE_INVALID = 0.02
LONGEST_REASON = 200  # characters


@dataclass(frozen=True)
class Mistake:
    """One of the worst moves."""

    run: Run
    move: GradedMove
    table: list[dict[str, str]]  # that the player saw
    reason: str

    @property
    def title(self) -> str:
        kind, move = KIND_NAMES[self.move.kind], self.move
        return f"{kind}: {move.cost:.1f} clicks lost in round {move.round} of {self.run.rounds}"

    @property
    def cells(self) -> list[list[str]]:
        return [list(row.values()) for row in self.table]

    @property
    def moves(self) -> str:
        who = "The fallback" if self.move.kind == "invalid" else "It"
        return f"{who} pulled arm {self.move.arm}. The engine pulls arm {self.move.engine_arm}."

    @property
    def quoted(self) -> str:
        """Its stated reason, marked with who wrote it. Empty where it gave none."""
        by = "AI-generated" if self.run.player.server else "from an outside agent"
        reason = " ".join(self.reason.split())
        cut = reason if len(reason) <= LONGEST_REASON else f"{reason[:LONGEST_REASON]}…"
        return cut and f"Its reason ({by}): {cut}"


@dataclass(frozen=True)
class Card:
    name: str
    player: Player
    study: Study
    complete: bool
    runs: list[AnyRun]
    marks: Marks
    store: Store = field(compare=False)

    @property
    def games(self) -> int:
        return sum(isinstance(run, Run) and run.status == "complete" for run in self.runs)

    @property
    def score(self) -> Score | None:
        return self.marks.score

    @property
    def answered_by(self) -> list[str]:
        return list(reported_models(self.runs))

    @property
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
        return f"{said}, where random play scores 0 and the engine 100."

    @property
    def facts(self) -> str:
        invalid, rounds = sum(it.invalid for it in self.runs), sum(it.rounds for it in self.runs)
        said = [
            f"Standard test {TEST}, begun on {self.study.created_at[:10]} as study {self.study.id}."
        ]
        if self.answered_by:
            said.append(f"Answered by {listed(self.answered_by)}.")
        if hosts := self.store.hosts(self.runs):
            shares = [
                f"{host} ({count / sum(hosts.values()):.0%})" for host, count in hosts.items()
            ]
            said.append(f"Served by {listed(shares)}.")
        said += [
            f"Games: {self.games}.",
            f"Invalid answers: {invalid:,} of {rounds:,}.",
            f"Cost: {dollars(total_cost(self.runs))}.",
        ]
        if self.score:
            said.append("Intervals are 95%, and the scale marks expected scores.")
        if self.player.outside:
            said.append(MAY_REMEMBER)
        return " ".join(said)

    @property
    def versus(self) -> list[str]:
        """Its regret in a game less each rival's. Below zero, it did better."""
        return [
            f"Against {COMPARATORS[id_].name}: {mean_text(it.mean, it.interval, '+.1f')} "
            f"regret a game ({it.verdict})"
            for id_, it in self.marks.versus.items()
        ]

    @property
    def mistakes(self) -> list[Mistake]:
        found = []
        for run, move in self.marks.worst:
            shown = look_back(self.store, run, move.round)
            table = run.player.prompt(run.setup).table(shown.before)
            found.append(Mistake(run, move, table, shown.calls[-1].reason if shown.calls else ""))
        return found

    def record(self) -> Json:
        marks = self.marks
        overall = {name: getattr(marks, name) for name in ("score", "games", "puzzles")}
        return {
            "test": TEST,
            "study": self.study.id,
            **{name: it and asdict(it) for name, it in overall.items()},
            "sections": {name: asdict(it) for name, it in marks.sections.items()},
            "skills": {name: asdict(it) for name, it in marks.skills.items()},
            "mistakes": marks.mistakes,
            "invalid": sum(run.invalid for run in self.runs),
            "invalid_by_cause": self.invalid_by_cause,
            "answered_by": self.answered_by,
            "hosts": self.store.hosts(self.runs),
            "created_at": self.study.created_at,
        }

    def rows(self) -> list[dict[str, str]]:
        return [{"Part": name, "Score": score_text(it)} for name, it in self.parts().items()]

    def parts(self) -> dict[str, Score]:
        """Every score that is known, by its name in a table."""
        marks = self.marks
        named = {
            "score": marks.score,
            "games": marks.games,
            **{f"games: {id_}": it for id_, it in marks.sections.items()},
            "puzzles": marks.puzzles,
            **{f"puzzles: {id_}": it for id_, it in marks.skills.items()},
        }
        return {name: it for name, it in named.items() if it}


@dataclass(frozen=True)
class Standing:
    """A row of the leaderboard."""

    rank: int | None  # None with no score
    card: Card
    retake: bool  # the player finished the same puzzles and first games here before

    def row(self) -> dict[str, str]:
        card = self.card
        notes = ["imported"] * card.study.recording + ["may remember"] * card.player.outside
        notes += ["retake"] * self.retake
        if card.invalid_text:
            notes.append(card.invalid_text)
        return {
            "Rank": str(self.rank or ""),
            "Player": card.name,
            "Score": score_text(card.score) or "none",
            "Games": score_text(card.marks.games),
            "Puzzles": score_text(card.marks.puzzles),
            "Begun (UTC)": card.study.created_at[:16].replace("T", " "),
            "Notes": ", ".join([counted(card.games, "game"), *notes]),
        }

    def record(self) -> Json:
        card = self.card
        return {
            "player": str(card.name),
            "score": card.score and asdict(card.score),
            "rank": self.rank,
            "study": card.study.id,
            "games_played": card.games,
            "outside_agent": card.player.outside,
            "retake": self.retake,
            "imported": bool(card.study.recording),
            "answered_by": card.answered_by,
            "invalid_by_cause": card.invalid_by_cause,
            "created_at": card.study.created_at,
        }


def score_text(score: Score | None) -> str:
    if not score:
        return ""
    interval = "" if score.low is None else f" [{score.low:z.0f}, {score.high:z.0f}]"
    return f"{score.mean:z.0f}{interval}"
