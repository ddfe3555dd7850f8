"""A run that an outside agent plays. Every interface for such agents is a thin layer over this."""

import json
import operator
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from threading import Lock
from typing import Any, Self

from filelock import BaseFileLock
from pydantic import BaseModel, ConfigDict, Field

from bandit_core.agent.sandbox import run_code
from bandit_core.errors import BanditError, InputError, StoreError, checked
from bandit_core.models.messages import CODE_OUTCOMES, Call, Tokens, ToolUse
from bandit_core.play.session import OVER, Session
from bandit_core.players.outside_player import play_answer
from bandit_core.prompts.judges import LATEST_JUDGE
from bandit_core.prompts.tool_prompt import max_sandbox_calls
from bandit_core.store import CallFilter, Store
from bandit_core.worlds.observation import Observation

MAX_REASON, MAX_TEXT = 2_000, 100_000
LEFT = "Its agent left before the end."


class BadArm(InputError):
    """An outside agent asked for an arm that does not exist."""


class Said(BaseModel):
    """What an agent may record beside a pull."""

    model_config = ConfigDict(allow_inf_nan=False)

    reason: str = Field(max_length=MAX_REASON)
    input_tokens: Tokens | None
    output_tokens: Tokens | None
    cost_usd: float | None = Field(ge=0, le=1e6)


def checked_arm(arm: Any, arms: int) -> int:
    """The arm as an int. Raises BadArm unless it is a whole number from 0 to `arms - 1`."""
    with suppress(TypeError):
        if not isinstance(arm, bool) and 0 <= operator.index(arm) < arms:
            return operator.index(arm)
    raise BadArm(f"An arm is a whole number from 0 to {arms - 1}. Nothing was played.")


class OutsideRun:
    """A run that an outside agent plays, one pull at a time.

    Each pull is stored before it returns. Leaving early leaves a stopped run.
    """

    def __init__(self, store: Store, run_id: int, ownership: BaseFileLock | None) -> None:
        """`ownership` is the run's lock. A run that is already complete needs none."""
        self.id = run_id
        self._store = store
        self._ownership = ownership
        self._session = Session(store, run := store.any_run(run_id))
        self.uid = run.uid  # unlike `id`, the same in every store
        self._prompt = run.player.prompt(run.setup)
        self._arms = run.setup.arms
        self.system_prompt = run.system_prompt
        self.rules = self._prompt.game()  # the same, without the form of an answer
        self._turn = Lock()
        self._since = time.perf_counter()
        self.sandbox = run.setup.sandbox
        self.states_the_round = run.setup.states_the_round

    @property
    def over(self) -> bool:
        return self._session.over

    @property
    def seen(self) -> Observation:
        return self._session.seen

    @property
    def prompt(self) -> str:
        """The text that the agent is shown now: this round's, or the ending."""
        if self.over:
            return self._prompt.ending(self.seen)
        return self._prompt.write(self.seen, self.system_prompt).prompt

    def pull(
        self,
        arm: Any,
        reason: str = "",
        *,
        round: int | None = None,
        input_tokens: int | None = None,
        output_tokens: int | None = None,
        cost_usd: float | None = None,
    ) -> float:
        """Pull an arm, and return the reward reported in this round, whichever pulls earned it.

        With `round`, a request that is sent twice plays once, and gets the same reply.
        """
        if input_tokens is not None or output_tokens is not None:
            input_tokens, output_tokens = input_tokens or 0, output_tokens or 0
        with checked():
            said = Said(
                reason=reason,
                input_tokens=input_tokens,
                output_tokens=output_tokens,
                cost_usd=cost_usd,
            )
        with self._turn:
            if round is not None and self._was_played(round, arm):
                return self._session.last_feedback if round == self._session.played else 0.0
            self._require_open()
            reward = self._play(arm, said)
        if self.over:
            self.close()
        return reward

    def answer(self, text: str) -> float:
        """Play a model's own reply to the prompt, and return the reward reported in this round.

        The product's judge reads it. An invalid one is counted, and a random arm is played.
        """
        if not isinstance(text, str) or len(text) > MAX_TEXT:
            raise InputError(f"text: give the reply as text of at most {MAX_TEXT:,} characters.")
        text = text.encode(errors="replace").decode()  # a sampled reply may hold half a character
        with self._turn, self._all_or_nothing():
            self._require_open()
            session = self._session
            call = Call(session.played + 1, "", "", self._lap(), text, judge=LATEST_JUDGE)
            session.commit(play_answer(session, call, self._arms))
        if self.over:
            self.close()
        return session.last_feedback

    def python(self, code: str) -> str:
        """Run code in the sandbox, and get what it printed, with any error. Files are kept."""
        if not self.sandbox:
            raise InputError('This run has no sandbox. It needs world="restless", with one.')
        if not isinstance(code, str) or len(code) > MAX_TEXT:
            raise InputError(f"code: give it as text of at most {MAX_TEXT:,} characters.")
        with self._turn:
            self._require_open()
            session = self._session
            started = time.perf_counter()
            used = self._store.count_calls(CallFilter([self.id], CODE_OUTCOMES))
            if used >= max_sandbox_calls(session.run.setup):
                raise InputError(f"All {used} python calls of this run are used.")
            ran = run_code(self.sandbox, code, self._store.files(self.id))
            outcome = "code_failed" if ran.failed else "code_ran"
            use = ToolUse("", "python", json.dumps({"code": code}), outcome, ran.output)
            call = Call(session.played + 1, "", outcome, time.perf_counter() - started)
            # At no cost, so that the totals stay those that the agent gives with its pulls.
            call = replace(call, tool_uses=(use,), input_tokens=0, output_tokens=0, cost_usd=0)
            session.commit(call, lambda: self._store.set_files(self.id, ran.files))
        return ran.output

    def _require_open(self) -> None:
        if self.over or not self._ownership:
            raise InputError(OVER if self.over else "This run was closed. Open it again.")

    def _was_played(self, round_: int, arm: Any) -> bool:
        """Whether this request repeats a stored move. Raises if it is for any other wrong round."""
        # A puzzle's round is that of its own position, and not the count of those before it.
        if round_ == (next_ := self.seen.round) and not self.over:
            return False
        earlier = zip(self._session.seen_before(), self._store.moves(self.id), strict=True)
        played = ((seen.round, move.arm) for seen, move in earlier)
        if not isinstance(arm, bool) and (round_, arm) in played:
            return True
        raise InputError(OVER if self.over else f"It is round {next_}, so nothing was played.")

    def _play(self, arm: Any, said: Said) -> float:
        """Pull the arm, store the move and return the reward. A bad arm is logged, and raises."""
        session = self._session
        seconds = self._lap()
        round_ = session.played + 1
        try:
            chosen = checked_arm(arm, self._arms)
        except BadArm:
            session.commit(Call(round_, "", "bad_arm", seconds, ascii(arm)[:100], **vars(said)))
            raise
        with self._all_or_nothing():
            reward = session.pull(chosen)
            session.commit(Call(round_, "", "pulled", seconds, arm=chosen, **vars(said)))
        return reward

    def _lap(self) -> float:
        """The seconds since the agent's last request."""
        before, self._since = self._since, time.perf_counter()
        return self._since - before

    @contextmanager
    def _all_or_nothing(self) -> Iterator[None]:
        """Undo the pulls of this block unless it stores them."""
        try:
            yield
        except BaseException:
            with suppress(BanditError):
                self._session.roll_back()
            raise

    def close(self) -> None:
        """Release the run, leaving it stopped if it is unfinished."""
        with self._turn:
            if self._ownership:
                with suppress(StoreError):  # it shows as stopped all the same, with no owner
                    self._store.set_status(self.id, "stopped", LEFT)
                self._ownership.release()
                self._ownership = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
