"""A room's votes: one for each phone on each question, which it may change until voting closes."""

import time
from collections.abc import Hashable, Sequence
from dataclasses import asdict, dataclass, field
from threading import Lock

from bandit_core.room.shown_position import Position
from bandit_core.settings import Json
from bandit_core.wording import counted

MAX_VOTERS = 500
PRESENT_S = 10  # since a phone last looked, within which it counts as in the room
TIE_RULE = "A tie goes to the lowest arm."


@dataclass(frozen=True)
class Tally:
    """The votes for each arm."""

    counts: Sequence[int]

    @property
    def winner(self) -> int | None:
        """The arm with the most votes, and of those the lowest. None if nobody voted."""
        return self.counts.index(max(self.counts)) if any(self.counts) else None

    @property
    def text(self) -> str:
        """Say which arm won, and how the others did."""
        if self.winner is None:
            return "Nobody voted."
        most = self.counts[self.winner]
        said = [f"Arm {self.winner}, with {most} of {counted(sum(self.counts), 'vote')}."]
        for arm, count in enumerate(self.counts):
            if count and arm != self.winner:
                said.append(f"Arm {arm} had {count}.")
        if self.counts.count(most) > 1:
            said.append(TIE_RULE)
        return " ".join(said)


@dataclass
class _Question:
    """A position that has been put to the room, and its votes by voter."""

    number: int
    position: Position
    votes: dict[str, int] = field(default_factory=dict)
    is_open: bool = True


class Ballot:
    """The questions that a room has been asked. The page knows each by a key of its own."""

    def __init__(self) -> None:
        self._turn = Lock()
        self._questions: dict[Hashable, _Question] = {}
        self._current: _Question | None = None
        self._news = ""
        self._last_seen: dict[str, float] = {}  # by voter

    def ask(self, key: Hashable, position: Position, news: str = "", closed: bool = False) -> None:
        """Put a question on the phones, with a line of news. One asked before keeps its votes.

        Pass `closed` where the news gives the answer away.
        """
        with self._turn:
            new = _Question(len(self._questions) + 1, position)
            self._current = self._questions.setdefault(key, new)
            self._current.is_open &= not closed
            self._news = news

    def rest(self) -> None:
        """Take the question off the phones."""
        with self._turn:
            self._current = None

    def close(self, key: Hashable) -> Tally:
        """End the voting on a question for good, and return its tally."""
        with self._turn:
            if question := self._questions.get(key):
                question.is_open = False
        return self.result(key) or Tally([])

    def result(self, key: Hashable) -> Tally | None:
        """A question's tally. None until its voting has closed."""
        question = self._questions.get(key)
        if not question or question.is_open:
            return None
        votes = list(question.votes.values())
        return Tally([votes.count(arm) for arm in range(len(question.position.rows))])

    def votes_on(self, key: Hashable) -> int:
        """How many phones have voted on a question."""
        return len(self._questions[key].votes) if key in self._questions else 0

    @property
    def phones(self) -> int:
        """How many phones are in the room now."""
        with self._turn:
            return sum(time.monotonic() - seen < PRESENT_S for seen in self._last_seen.values())

    def admit(self, voter: str) -> bool:
        """Note that a phone is here. False if it is new, and the room is full."""
        with self._turn:
            if voter not in self._last_seen and len(self._last_seen) >= MAX_VOTERS:
                return False
            self._last_seen[voter] = time.monotonic()
            return True

    def cast(self, voter: str, number: int, arm: int) -> bool:
        """Record or change a vote. False unless that is the open question, and has such an arm."""
        with self._turn:
            question = self._current
            if not (question and question.is_open and question.number == number):
                return False
            if arm not in range(len(question.position.rows)):
                return False
            question.votes[voter] = arm
            return True

    def view(self, voter: str) -> Json:
        """All that a phone is told: the question, its own vote, and the news."""
        with self._turn:
            if not (question := self._current):
                return {"question": None}
            return {
                "question": question.number,
                **asdict(question.position),
                "open": question.is_open,
                "vote": question.votes.get(voter),
                "news": self._news,
            }
