"""A model that plays through tools. Its state is its answered calls, so a resume loses nothing."""

import json
from collections.abc import Callable, Iterable
from dataclasses import replace

from pydantic import BaseModel, ConfigDict, ValidationError

from bandit_core.agent import prompts
from bandit_core.models.messages import Call, Request, ToolUse
from bandit_core.worlds.game import Game, Move
from bandit_core.worlds.restless import RestlessSetup

MAX_NUDGES = 5  # with no pull between them
MAX_CODE_A_TURN = 5  # a turn is committed, and can be stopped, only at its end

RunCode = Callable[[str], tuple[str, bool]]  # code -> its output, and whether it failed


class PullArguments(BaseModel):
    model_config = ConfigDict(strict=True)
    machine_id: int


class PythonArguments(BaseModel):
    code: str


class Agent:
    def __init__(
        self, setup: RestlessSetup, system: str, run_code: RunCode, earlier: Iterable[Call] = ()
    ) -> None:
        self._setup, self._system, self._run_code = setup, system, run_code
        self._history: list[Call] = []  # of this conversation
        self._conversation = 1
        self._notes, self._unseen = "", list[str]()
        self._turns = self._sandbox_calls = self._nudges = self._code_this_turn = 0
        for call in earlier:
            self._sandbox_calls += sum(use.ran_code for use in call.tool_uses)
            self._remember(call)

    def request(self, game: Game) -> Request:
        left = self._setup.horizon - game.played
        request = Request(
            self._system,
            prompt="",
            tools=prompts.tools(self._setup),
            history=tuple(self._history),
            conversation=self._conversation,
        )
        if not self._history:
            return replace(request, prompt=prompts.opening(left, self._notes, self._unseen))
        if self._context_is_full():
            return replace(request, prompt=prompts.notes_request(self._setup), tool_choice="none")
        if not self._history[-1].tool_uses:
            return replace(request, prompt=prompts.nudge(left), tool_choice="urged")
        return request

    def settle(self, call: Call, game: Game) -> tuple[Call, list[Move]]:
        """Answer the call's tool uses in order. The fallback finishes for a model that will not."""
        moves: list[Move] = []
        self._code_this_turn = 0
        uses = tuple(self._answer(use, game, moves) for use in call.tool_uses)
        outcome: str = call.ending
        if self._history and self._context_is_full():
            outcome = "notes"
        elif call.ending == "finished":
            outcome = "valid" if uses else "no_tool_use"
        call = replace(call, tool_uses=uses, outcome=outcome)
        self._remember(call)
        gave_up = self._nudges > MAX_NUDGES
        while not game.over and (gave_up or self._turns >= prompts.max_turns(self._setup)):
            moves.append(game.fallback_move("gave_up" if gave_up else "turn_cap"))
        return call, moves

    def _remember(self, call: Call) -> None:
        if any(use.outcome == "pulled" for use in call.tool_uses):
            self._nudges = 0
        if call.outcome == "notes":
            # A new conversation, since a provider may refuse one whose past was edited.
            written = "" if call.ending == "refused" else call.answer.strip()
            self._notes = written[: prompts.notes_limit(self._setup)] or self._notes
            self._unseen = [use.result for use in call.tool_uses]
            self._turns += bool(call.tool_uses)
            self._history, self._conversation = [], self._conversation + 1
        else:
            if call.ending == "cut_off" and not call.tool_uses:
                # Sent back, a ramble could overflow the server, and so stop the run unscored.
                call = replace(call, answer="", native="", output_tokens=0)
            self._history.append(call)
            self._turns += 1
            self._nudges += not call.tool_uses

    def _context_is_full(self) -> bool:
        """By the provider's count where it gives one, and by the length of the text otherwise."""
        last = self._history[-1]
        if last.input_tokens and last.output_tokens is not None:
            tokens = last.input_tokens + last.output_tokens + _result_tokens(last)
        else:
            tokens = len(self._system) // 2 + sum(
                len(call.prompt + call.native) // 3 + _result_tokens(call) for call in self._history
            )
        return tokens >= self._setup.context_tokens

    def _answer(self, use: ToolUse, game: Game, moves: list[Move]) -> ToolUse:
        if game.over:
            outcome, result = "not_run", "Error: the episode is finished."
        elif use.name == "pull":
            outcome, result = self._pull(use.arguments, game, moves)
        elif use.name == "python" and self._setup.sandbox != "none":
            outcome, result = self._python(use.arguments)
        else:
            outcome, result = "not_run", "Error: there is no such tool."
        return replace(use, outcome=outcome, result=result)

    def _pull(self, arguments: str, game: Game, moves: list[Move]) -> tuple[str, str]:
        try:
            machine = PullArguments.model_validate_json(arguments).machine_id
        except ValidationError:
            machine = -1
        if not 0 <= machine < self._setup.machines:
            last = self._setup.machines - 1
            return "bad_machine", f"Error: machine_id is an integer from 0 to {last}. No pull used."
        if moves and self._setup.one_pull_a_turn:
            return "not_run", "Error: only one pull may be made in a turn. No pull used."
        moves.append(move := game.move(machine))
        left = self._setup.horizon - game.played
        result = {"machine_id": machine, "sample": round(move.reward, 4), "pulls_left": left}
        if game.over:
            result |= {"finished": True, "cumulative_reward": round(float(game.rewards.sum()), 4)}
        return "pulled", json.dumps(result)

    def _python(self, arguments: str) -> tuple[str, str]:
        if self._sandbox_calls >= prompts.max_sandbox_calls(self._setup):
            return "not_run", "Error: no python calls are left."
        if self._code_this_turn >= MAX_CODE_A_TURN:
            return "not_run", f"Error: at most {MAX_CODE_A_TURN} python calls in a turn."
        try:
            code = PythonArguments.model_validate_json(arguments).code
        except ValidationError:
            return "not_run", "Error: give the code as a string, in the argument named code."
        self._sandbox_calls += 1
        self._code_this_turn += 1
        output, failed = self._run_code(code)
        return "code_failed" if failed else "code_ran", output


def _result_tokens(call: Call) -> int:
    return sum(len(use.result) // 2 for use in call.tool_uses)
