"""A model that plays through tools. Its state is its answered calls, so a resume loses nothing.

Its limits and its tools' results are text that the model reads, so they belong to the prompt's
version. A call's judge decides only what counts as thinking.
"""

from collections.abc import Callable, Iterable
from dataclasses import replace

from pydantic import BaseModel, ConfigDict, ValidationError

from bandit_core.models.messages import Call, Request, ToolUse
from bandit_core.prompts.judges import said_by
from bandit_core.prompts.tool_prompt import ToolPrompt, max_sandbox_calls, pull_result
from bandit_core.worlds.observation import Observation
from bandit_core.worlds.seat import Seat

MAX_NUDGES = 5  # with no pull between them
MAX_CODE_A_TURN = 5  # a turn is committed, and can be stopped, only at its end

RunCode = Callable[[str], tuple[str, bool]]  # code -> its output, and whether it failed


class PullArguments(BaseModel):
    """The arguments of a call of the `pull` tool, for checking what the model wrote."""

    model_config = ConfigDict(strict=True)
    machine_id: int


class PythonArguments(BaseModel):
    """The arguments of a call of the `python` tool, for checking what the model wrote."""

    code: str


class Agent:
    """Keeps a model's conversation: writes each request, and carries out its tool calls."""

    def __init__(self, prompt: ToolPrompt, system: str, earlier: Iterable[Call] = ()) -> None:
        self._prompt, self._system = prompt, system
        self._history: list[Call] = []  # of this conversation
        self._conversation = 1
        self._notes = ""
        self._unseen = list[str]()
        self._turns = self._sandbox_calls = self._nudges = self._code_this_turn = 0
        self._pulled_this_turn = False
        for call in (attempt for attempt in earlier if attempt.is_an_answer):
            self._sandbox_calls += sum(use.ran_code for use in call.tool_uses)
            self._remember(call)

    def request(self, seen: Observation) -> Request:
        """The request for the next call. Asking again, after a fault, gives the same one."""
        prompt = self._prompt
        left = seen.rounds_left
        request = Request(
            self._system,
            prompt="",
            tools=prompt.tools(),
            history=tuple(self._history),
            conversation=self._conversation,
        )
        if not self._history:
            return replace(request, prompt=prompt.opening(left, self._notes, self._unseen))
        if self._context_is_full():
            return replace(request, prompt=prompt.notes_request(), tool_choice="none")
        if not self._history[-1].tool_uses:
            return replace(request, prompt=prompt.nudge(left), tool_choice="urged")
        return request

    def rehearsal(self, tokens: int) -> list[Request]:
        """Requests for a connection test: a nudge padded to `tokens`, and a request for notes."""
        prompt = self._prompt
        history = tuple(self._history)
        if not history:  # it has just been compacted
            return []
        request = Request(self._system, "", tools=prompt.tools(), conversation=self._conversation)
        filler = " the" * (tokens - (history[-1].input_tokens or 0))
        nudge = f"{filler}\n{prompt.nudge(prompt.setup.horizon)}".lstrip()
        silence = replace(history[-1], prompt="", answer="", native="", tool_uses=())
        unanswered = (*history, silence) if history[-1].tool_uses else history
        return [
            replace(request, history=unanswered, prompt=nudge, tool_choice="urged"),
            replace(request, history=history, prompt=prompt.notes_request(), tool_choice="none"),
        ]

    def settle(self, call: Call, seat: Seat, run_code: RunCode) -> Call:
        """Carry out the call's tool uses in order, and return the call with their results.

        If the model gives up or runs out of turns, the fallback plays the remaining rounds.
        """
        self._code_this_turn = 0
        self._pulled_this_turn = False
        uses = tuple(self._answer(use, seat, run_code) for use in call.tool_uses)
        outcome: str = call.ending
        if self._history and self._context_is_full():
            outcome = "notes"
        elif call.ending == "finished":
            outcome = "valid" if uses else "no_tool_use"
        call = replace(call, tool_uses=uses, outcome=outcome)
        self._remember(call)
        gave_up = self._nudges > MAX_NUDGES
        while not seat.over and (gave_up or self._turns >= self._prompt.max_turns):
            seat.fall_back("gave_up" if gave_up else "turn_cap")
        return call

    def _remember(self, call: Call) -> None:
        """Update the conversation, the notes and the counts with an answered call."""
        if any(use.outcome == "pulled" for use in call.tool_uses):
            self._nudges = 0
        if call.outcome == "notes":
            written = "" if call.ending == "refused" else said_by(call.judge, call.answer)
            self._notes = written[: self._prompt.notes_limit] or self._notes
            self._turns += bool(call.tool_uses)
            self._compact(call)
        else:
            if call.ending == "cut_off" and not call.tool_uses:
                # Sent back, a ramble could overflow the server, and so stop the run unscored.
                call = replace(call, answer="", native="", output_tokens=0)
            self._history.append(call)
            self._turns += 1
            self._nudges += not call.tool_uses
            if self._prompt.rules.no_notes and self._context_is_full():
                self._compact(call)

    def _compact(self, last: Call) -> None:
        """Start a new conversation, carrying over the tool results that the model has not seen.

        The old one is not shortened, since a provider may refuse one whose past was edited.
        """
        self._unseen = [use.result for use in last.tool_uses]
        self._history = []
        self._conversation += 1

    def _context_is_full(self) -> bool:
        """Whether the conversation has reached its budget of tokens.

        It goes by the provider's count where there is one, and by the length of the text otherwise.
        """
        last = self._history[-1]
        if last.input_tokens and last.output_tokens is not None:
            tokens = last.input_tokens + last.output_tokens + _result_tokens(last)
        else:
            tokens = len(self._system) // 2 + sum(
                len(call.prompt + call.native) // 3 + _result_tokens(call) for call in self._history
            )
        return tokens >= self._prompt.rules.context_tokens

    def _answer(self, use: ToolUse, seat: Seat, run_code: RunCode) -> ToolUse:
        """Carry out one tool use, and return it with its outcome and result."""
        if seat.over:
            outcome, result = "not_run", "Error: the episode is finished."
        elif use.name == "pull":
            outcome, result = self._pull(use.arguments, seat)
        elif use.name == "python" and self._prompt.rules.has_sandbox:
            outcome, result = self._python(use.arguments, run_code)
        else:
            outcome, result = "not_run", "Error: there is no such tool."
        return replace(use, outcome=outcome, result=result)

    def _pull(self, arguments: str, seat: Seat) -> tuple[str, str]:
        """Carry out a `pull` call. Return its outcome, and the text for the model."""
        try:
            machine = PullArguments.model_validate_json(arguments).machine_id
        except ValidationError:
            machine = -1
        if not 0 <= machine < self._prompt.setup.arms:
            last = self._prompt.setup.arms - 1
            return "bad_machine", f"Error: machine_id is an integer from 0 to {last}. No pull used."
        if self._pulled_this_turn and self._prompt.rules.one_pull_a_turn:
            return "not_run", "Error: only one pull may be made in a turn. No pull used."
        sample = seat.pull(machine)
        self._pulled_this_turn = True
        return "pulled", pull_result(machine, sample, seat.seen)

    def _python(self, arguments: str, run_code: RunCode) -> tuple[str, str]:
        """Carry out a `python` call. Return its outcome, and the text for the model."""
        if self._sandbox_calls >= max_sandbox_calls(self._prompt.setup):
            return "not_run", "Error: no python calls are left."
        if self._code_this_turn >= MAX_CODE_A_TURN:
            return "not_run", f"Error: at most {MAX_CODE_A_TURN} python calls in a turn."
        try:
            code = PythonArguments.model_validate_json(arguments).code
        except ValidationError:
            return "not_run", "Error: give the code as a string, in the argument named code."
        self._sandbox_calls += 1
        self._code_this_turn += 1
        output, failed = run_code(code)
        return "code_failed" if failed else "code_ran", output


def _result_tokens(call: Call) -> int:
    """Guess the tokens in the call's tool results, from their length."""
    return sum(len(use.result) // 2 for use in call.tool_uses)
