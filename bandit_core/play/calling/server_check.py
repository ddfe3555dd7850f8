"""Telling a server's failure from the model's answer, where the one looks like the other."""

import re
from dataclasses import replace

from bandit_core.models.client import Attempt
from bandit_core.models.endpoint import Model
from bandit_core.models.faults import Fault
from bandit_core.models.messages import Call, Request
from bandit_core.models.truncation import RAISE_CONTEXT, SMALLEST_CONTEXT, dropped_input
from bandit_core.players.player import model_key
from bandit_core.prompts.distribution import holds_an_answer
from bandit_core.prompts.judges import said_by
from bandit_core.store import Store
from bandit_core.store.records import AnyRun

# A flawless pull in a chat template's own markup, which the server should have parsed.
UNPARSED_PULL = re.compile(
    r'(<tool_call>|\[TOOL_CALLS\]\s*\[?|<\|python_tag\|>)\s*\{\s*"name":\s*"pull",\s*'
    r'"(arguments|parameters)":\s*\{\s*"machine_id":\s*\d+\s*\}\s*\}\s*(</tool_call>|\]|$)'
)
NO_TOOL_PARSER = (
    "The model called a tool, but the server passed the call on as text. Start the server with "
    "tool calling on (llama.cpp: --jinja; vLLM: --enable-auto-tool-choice and a "
    "--tool-call-parser), and resume."
)
UNKNOWN_ENDING = (
    "The server ended the reply for a reason that LLM Bandit does not know, and it holds no "
    "answer. That is not held against the model."
)
LOWERED_CAP = (
    "The answer was cut off at {cap:,} tokens, to which the token cap was lowered for this server. "
    "That is not held against the model. Give the server a larger context and test the connection, "
    "or start a new run with that token cap (--max-tokens {cap}) to have such answers scored."
)
OVER_THE_LIMIT = (
    "The answer was cut off at {cap:,} tokens, to which the token cap was lowered because the "
    "account may use only {limit:,} tokens a minute. That is not held against the model. Raise the "
    "account's limit and test the connection, or start a new run with that token cap (--max-tokens "
    "{cap}) to have such answers scored."
)
CONTEXT_FULL = (
    "The server ended the answer after {written:,} tokens, or {total:,} with the prompt, though "
    "the token cap is {cap:,}. That is not held against the model. {how}"
)
NO_OUTPUT = "The server replied with nothing that the model wrote. That is not held against it."
ANOTHER_MODEL = (
    "This answer is from {new}, and the earlier ones are from {old}. It was not played, since two "
    "models are never pooled. Serve {old} again, with no fallback model, and resume. To test "
    "{new}, start afresh."
)


class ServerCheck:
    """Finds the server's faults in one run's replies, going by what it has done so far."""

    def __init__(self, store: Store, run: AnyRun, server: Model) -> None:
        self._store, self._run, self._server = store, run, server
        self._host = ""
        self._parses_tools = run.rounds > 0
        self._harmless: set[str] = set()  # unknown stop reasons that have come with an answer
        together = store.all_runs(run.study) if run.study else [run]
        alike = [other for other in together if model_key(other.player) == model_key(run.player)]
        self._answered_by = sorted({model for other in alike for model in other.answered_by})
        tokens = [other.tokens for other in alike if other.calls]
        self._never_counts = bool(tokens) and not any(tokens)

    def failed_if_empty(self, request: Request, attempt: Attempt) -> Attempt:
        """Make a fault of a reply with no output tokens, unless its server never counts them."""
        call = attempt.call
        if not attempt.no_output or call.ending != "finished" or call.reasoning:
            return attempt
        self._never_counts |= bool(call.tool_uses) or self._has_an_answer(request, call)
        if self._never_counts and (call.answer.strip() or call.tool_uses):
            return attempt
        fault = Fault(NO_OUTPUT, call.answer, retry_after=0)
        fault.empty = True
        failed = replace(call, answer="", ending="", error=str(fault))
        return replace(attempt, call=failed, fault=fault)

    def fault_in(self, request: Request, attempt: Attempt) -> Fault | None:
        """The server's fault in a reply, such as dropped input or another model, or else None."""
        call = attempt.call
        if why := dropped_input(request, call, call.host == self._host):
            return Fault(why, call.answer)
        if why := self._why_cut_off_early(request, call):
            return Fault(why)
        self._parses_tools |= bool(call.tool_uses)
        said = said_by(call.judge, call.answer)
        if request.tools and not self._parses_tools and UNPARSED_PULL.search(said):
            return Fault(NO_TOOL_PARSER, said)
        if attempt.doubtful and call.stop_reason not in self._harmless:
            if not self._has_an_answer(request, call):
                return Fault(UNKNOWN_ENDING, f"{call.stop_reason}: {call.answer}", retry_after=0)
            self._harmless.add(call.stop_reason)
        if call.answered_by and call.answered_by not in self._expected(call.answered_by):
            names = {"new": call.answered_by, "old": self._answered_by[0]}
            return Fault(ANOTHER_MODEL.format(**names), call.answer)
        self._host = call.host
        return None

    def _expected(self, reported: str) -> list[str]:
        """The models that may answer. Among runs that start together, the first reply decides."""
        if not self._answered_by:
            playing = self._run.study or self._run.uid, model_key(self._run.player)
            self._answered_by = [self._store.servers.first_answers.setdefault(playing, reported)]
        return self._answered_by

    def _why_cut_off_early(self, request: Request, call: Call) -> str:
        """The advice, where an answer was cut off short of the player's own token cap."""
        if call.ending != "cut_off":
            return ""
        own_cap = self._server.max_tokens or 0
        written = call.output_tokens or 0
        cap = min(request.dialect.cap or own_cap, own_cap)
        total = written + (call.input_tokens or 0)
        if 0 < written < 0.9 * cap and total >= SMALLEST_CONTEXT:
            return CONTEXT_FULL.format(written=written, total=total, cap=cap, how=RAISE_CONTEXT)
        if cap == own_cap:
            return ""
        limit = self._store.servers.tokens_a_minute(self._server)
        return (OVER_THE_LIMIT if limit else LOWERED_CAP).format(cap=cap, limit=limit)

    def _has_an_answer(self, request: Request, call: Call) -> bool:
        if request.tools:
            return bool(call.tool_uses or (request.tool_choice == "none" and call.answer))
        return holds_an_answer(call.judge, call.answer, call.ending)
