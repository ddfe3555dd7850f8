"""Noticing, from its own count of input tokens, that a server dropped some of what was sent."""

import re

from bandit_core.models.messages import Call, Request
from bandit_core.prompts.thinking import split_thinking

SMALLEST_CONTEXT = 1_900  # no real one is smaller, so a lower count that never grows is made up
WORD = re.compile(r"[^\W_]+")  # a run of letters or digits takes a token at least
RAISE_CONTEXT = (
    "Raise the server's context and resume: for Ollama, start it with OLLAMA_CONTEXT_LENGTH=32768 "
    "or more; in LM Studio, raise Context Length; for llama.cpp, raise -c."
)
ADVICE = (
    "The server read only {tokens:,} tokens of a longer request, so it is silently dropping what "
    f"does not fit its context. This answer is not scored. {RAISE_CONTEXT} Or start a new run with "
    "{smaller}."
)


def dropped_input(request: Request, call: Call, same_counter: bool) -> str:
    """Advice to stop if the call's token count shows that input was dropped, or else "".

    `same_counter` is whether the same tokenizer counted the call before.
    """
    if not (tokens := call.input_tokens):
        return ""
    if not (_too_few_for_the_text(request, tokens) or (same_counter and _stalled(request, call))):
        return ""
    smaller = f"a context budget (--context-tokens) of at most {max(1_000, tokens * 3 // 4):,}"
    return ADVICE.format(tokens=tokens, smaller=smaller if request.tools else "a shorter prompt")


def _words(*texts: str) -> int:
    return sum(len(WORD.findall(text)) for text in texts)


def _said(call: Call) -> int:
    """The number of words in the call's answer and tool arguments, without its thinking."""
    return _words(split_thinking(call.answer)[1], *(use.arguments for use in call.tool_uses))


def _too_few_for_the_text(request: Request, tokens: int) -> bool:
    """Whether the server counted clearly fewer tokens than the request has words."""
    if tokens < SMALLEST_CONTEXT:
        return False
    results = (use.result for call in request.history for use in call.tool_uses)
    return tokens < 0.8 * _words(request.system, request.prompt, *results)


def _stalled(request: Request, call: Call) -> bool:
    """Whether a conversation's count of input tokens grew much less than its text did.

    It is judged only once the count has been seen to grow.
    """
    if request.tool_choice == "none" or not request.history:  # then tools may go uncounted
        return False
    first, last = request.history[0], request.history[-1]
    if last.dialect != call.dialect or not 0 < (first.input_tokens or 0) < (last.input_tokens or 0):
        return False
    added = _words(request.prompt, *(use.result for use in last.tool_uses))
    # Chat templates drop earlier thinking at a user's turn.
    thinkers = request.history if request.prompt else ()
    dropped = sum(max(0, (earlier.output_tokens or 0) - _said(earlier)) for earlier in thinkers)
    return (call.input_tokens or 0) - (last.input_tokens or 0) < added / 2 - dropped
