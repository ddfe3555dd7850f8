"""A row of the leaderboard."""

from dataclasses import asdict, dataclass

from bandit_core.models.prices import dollars
from bandit_core.report.card.report_card import Card, score_text
from bandit_core.settings import Json
from bandit_core.wording import counted, listed

HOW_RANKS_WORK = (
    "The score is the mean of the games and the puzzles, from 0 for random play to 100 for the "
    "best. Brackets hold 95% intervals. A player drops a rank only for each player that is better "
    "by more than chance would explain on a board of this size, so close scores share one."
)


@dataclass(frozen=True)
class Standing:
    """A finished test, and its rank among the others."""

    rank: int | None  # None with no score
    card: Card
    retake: bool  # an earlier row has its name and its reported model

    def row(self) -> dict[str, str]:
        card = self.card
        notes = {
            counted(card.games, "game"): True,
            "imported": card.study.recording,
            "may remember": card.is_an_outside_agent,
            "retake": self.retake,
            card.invalid_text: card.invalid_text,
        }
        is_a_model = bool(card.player.server)
        return {
            "Rank": str(self.rank or ""),
            "Player": card.name,
            "Score": score_text(card.score) or "none",
            "Games": score_text(card.marks.games),
            "Puzzles": score_text(card.marks.puzzles),
            "Cost": dollars(card.cost_usd) if is_a_model else "",
            "Output tokens": card.tokens_text if is_a_model else "",
            "Begun (UTC)": card.study.created_at[:16].replace("T", " "),
            "Form": card.form_text.replace(" form", ""),
            "Answered by": listed(card.answered_by) if card.answered_by else "",
            "Notes": ", ".join(note for note, holds in notes.items() if holds),
        }

    def record(self) -> Json:
        card, marks = self.card, self.card.marks
        scores = {"score": marks.score, "games": marks.games, "puzzles": marks.puzzles}
        return {
            "player": str(card.name),
            **{name: score and asdict(score) for name, score in scores.items()},
            "rank": self.rank,
            "study": card.study.id,
            "games_played": card.games,
            "outside_agent": card.is_an_outside_agent,
            "retake": self.retake,
            "imported": bool(card.study.recording),
            "form": None if card.is_withheld else card.test.form,
            "cost_usd": card.cost_usd,
            "output_tokens": card.output_tokens,
            "answered_by": card.answered_by,
            "invalid_by_cause": card.invalid_by_cause,
            "created_at": card.study.created_at,
        }
