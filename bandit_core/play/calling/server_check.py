"""Telling a server's failure from the model's answer, where the one looks like the other."""

import re

from bandit_core.models.client import Attempt
from bandit_core.models.endpoint import Model
from bandit_core.models.faults import Fault
from bandit_core.models.messages import Call, Request
from bandit_core.models.truncation import dropped_input
from bandit_core.prompts.distribution import holds_an_answer
from bandit_core.prompts.judges import said_by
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


class ServerCheck:
    def __init__(self, run: AnyRun, server: Model) -> None:
        self._own_cap = server.max_tokens or 0
        self._upstream, self._parses_tools = "", run.rounds > 0
        self._harmless: set[str] = set()  # unknown stop reasons that have come with an answer

    def fault_in(self, request: Request, attempt: Attempt) -> Fault | None:
        """None where the reply is the model's to answer for."""
        call, cap = attempt.call, request.dialect.cap
        if why := dropped_input(request, call, attempt.upstream == self._upstream):
            return Fault(why, call.answer)
        if call.ending == "cut_off" and cap and cap < self._own_cap:
            return Fault(LOWERED_CAP.format(cap=cap))
        self._parses_tools |= bool(call.tool_uses)
        said = said_by(call.judge, call.answer)
        if request.tools and not self._parses_tools and UNPARSED_PULL.search(said):
            return Fault(NO_TOOL_PARSER, said)
        if attempt.doubtful and call.stop_reason not in self._harmless:
            if not self._has_an_answer(request, call):
                return Fault(UNKNOWN_ENDING, f"{call.stop_reason}: {call.answer}", retry_after=0)
            self._harmless.add(call.stop_reason)
        self._upstream = attempt.upstream
        return None

    def _has_an_answer(self, request: Request, call: Call) -> bool:
        if request.tools:
            return bool(call.tool_uses or (request.tool_choice == "none" and call.answer))
        return holds_an_answer(call.judge, call.answer, call.ending)
