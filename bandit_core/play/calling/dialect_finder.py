"""Deciding, as a run's calls come back, when to search for the server's dialect."""

from collections.abc import Callable
from dataclasses import replace

from bandit_core.models.client import Attempt
from bandit_core.models.dialect import Dialect, Search, search
from bandit_core.models.faults import Fault
from bandit_core.models.messages import Request
from bandit_core.prompts.distribution import holds_an_answer
from bandit_core.prompts.judges import said_by, strictly
from bandit_core.settings import Json

ERRORS_BEFORE_A_SEARCH = 3  # some servers refuse a parameter with a 500
MOST_SEARCHES = 2  # for one answer, since a server that refuses at random would get them for ever
NO_FORM_WORKS = (
    "The server rejected the request, also in its plainest form. Check the model id, the key, "
    "the reasoning effort and any temperature, which some models do not take."
)
NEEDS_TOOLS = (
    " The model and the server must support tools (vLLM needs --enable-auto-tool-choice and a "
    "--tool-call-parser), and the server's context must be well above the context budget."
)


class DialectFinder:
    """Chooses each call's dialect. A server that works at once is not searched."""

    def __init__(
        self, known: Dialect | None, body_of: Callable[[Request], Json], new_run: bool
    ) -> None:
        self.proven = known
        self._body_of = body_of
        self.dialect = known or Dialect()  # of the next call
        self._new_run = new_run
        self._search: Search | None = None
        self._answered = self._searched = False
        self._server_errors = self._searches = 0
        # Of the search under way.
        self._failed = self.dialect
        self._first_fault: Fault | None = None
        self._empty_at_best: bool | None = None

    def drop_the_schema(self) -> None:
        """Ask in plain text from now on."""
        self.proven = self.dialect = replace(self.dialect, answer="text")

    def is_trial(self, request: Request, attempt: Attempt) -> bool:
        """Learn from the attempt, and return whether it only tested the server's dialect.

        Raises where the call was the last trial, and no dialect works.
        """
        fault = attempt.fault
        if fault and fault.streamed and self.dialect.stream != "off":
            # Any search starts again from there, since all its later replies would stream too.
            self.dialect = replace(self._failed if self._search else self.dialect, stream="off")
            self._search = None
            self._searched = False
            return True
        if self._search:
            return self._go_on(self._search, request, attempt)
        is_error = fault and (fault.empty or fault.status in (500, 501))
        self._server_errors = self._server_errors + 1 if is_error else 0
        if self._searches < MOST_SEARCHES and self._calls_for_a_search(request, attempt):
            self._searches += 1
            self._begin(request, attempt)
            return True
        if not fault:
            self._answered = True
            self.proven = self.dialect
            self._searches = 0
        return False

    def _calls_for_a_search(self, request: Request, attempt: Attempt) -> bool:
        """Whether the attempt's fault or empty answer suggests that another dialect is needed."""
        if fault := attempt.fault:
            # Each round's request has one form, but a conversation's takes new ones as it goes.
            if self._answered:
                return bool(request.tools) and (fault.refusal or fault.status == 404)
            failing = self._server_errors >= ERRORS_BEFORE_A_SEARCH
            return fault.refusal or (failing and not self._searched)
        if (
            self._searched
            or attempt.doubtful
            or not _is_empty(request, attempt)
            or self.dialect.answer == "text"
        ):
            return False
        return (self._new_run and not self._answered) or _answered_in_its_reasoning(attempt)

    def _begin(self, request: Request, attempt: Attempt) -> None:
        """Start a search from the dialect that has just failed."""
        fault = attempt.fault
        self._failed = self.dialect
        self._searched = True
        self._first_fault = fault
        self._empty_at_best = None
        surely = fault.refusal and not request.tools if fault else False
        self._search = search(
            self.dialect,
            lambda candidate: self._body_of(replace(request, dialect=candidate)),
            surely,
            self._answered,
        )
        self._step(self._search, request, None)

    def _go_on(self, searching: Search, request: Request, attempt: Attempt) -> bool:
        """Tell the search how the attempt went. Return False if it says nothing of the dialect."""
        fault = attempt.fault
        first = self._first_fault
        if fault and not (fault.refusal or (first and fault.status == first.status)):
            return False  # which says nothing of the dialect, and is handled as ever
        call = attempt.call
        answered = call.tool_uses or holds_an_answer(call.judge, call.answer, call.ending)
        if attempt.doubtful and not answered:
            return False  # nor does a reply that the server broke off
        empty = _is_empty(request, attempt)
        if not fault and self._empty_at_best is None:
            self._empty_at_best = empty  # if even the plainest request gets none, none is lost
        self._step(searching, request, not fault and (not empty or bool(self._empty_at_best)))
        return True

    def _step(self, searching: Search, request: Request, worked: bool | None) -> None:
        """Move to the search's next dialect, or to its result. `worked` is None at the start.

        Raises if none works and trying again cannot help.
        """
        try:
            self.dialect = next(searching) if worked is None else searching.send(worked)
        except StopIteration as end:
            self._search = None
            self.dialect = end.value or self._failed
            if end.value:
                self.proven = end.value
            elif (fault := self._first_fault) and fault.tokens_a_minute:
                raise fault from None
            elif fault and fault.retry_after is None:
                advice = NO_FORM_WORKS
                if request.tools:
                    advice += NEEDS_TOOLS
                raise Fault(advice, fault.detail) from None


def _is_empty(request: Request, attempt: Attempt) -> bool:
    """Whether a request without tools got a finished reply that says nothing beyond thinking."""
    call = attempt.call
    return not request.tools and call.ending == "finished" and not said_by(call.judge, call.answer)


def _answered_in_its_reasoning(attempt: Attempt) -> bool:
    return strictly(attempt.call.reasoning, "finished", 0).outcome != "malformed"
