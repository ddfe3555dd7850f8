"""A Chat Completions server with real servers' habits, from their docs and issue trackers.

A habit sees the request and the reply so far. It changes the reply, or gives a `Raw` in its place.
"""

import json
import math
import threading
import time
from itertools import pairwise

from tests.loopback import Raw, local_reply

DECOY = 'Perhaps {"arm": 1, "reason": "a whim"}. No.'


def refuse(message, status=400, **more):
    return Raw(status, {"error": {"message": message, **more}})


def said(reply):
    return reply["choices"][0]["message"]


def form(body):
    return body.get("response_format", {}).get("type")


def turns_with_tools(body):
    return [message for message in body["messages"] if message.get("tool_calls")]


def wrapped_in(before, after=""):
    def habit(body, reply):
        if isinstance(said(reply)["content"], str):
            said(reply)["content"] = before + said(reply)["content"] + after

    return habit


def in_parts(body, reply):
    thinking = {"type": "thinking", "thinking": [{"type": "text", "text": DECOY}]}
    said(reply)["content"] = [thinking, {"type": "text", "text": said(reply)["content"]}]


def lost_to_the_schema(body, reply):
    if form(body) == "json_schema":
        said(reply).update(reasoning_content=said(reply)["content"], content="")


def lost_altogether(body, reply):
    if form(body):
        said(reply)["content"] = None


def refuses(test, message, status=400):
    return lambda body, reply: test(body) and refuse(message, status)


def cap_of(body):
    return body.get("max_tokens") or body["max_completion_tokens"]


def signed(body, reply):
    signature = {"google": {"thought_signature": "c2ln"}}
    for message in turns_with_tools(body):
        if message["tool_calls"][0].get("extra_content") != signature:
            return refuse("Function call is missing a thought_signature")
    for use in said(reply).get("tool_calls", [])[:1]:
        use["extra_content"] = signature
    return None


def wants_back(name, value):
    def habit(body, reply):
        if any(message.get(name) != value for message in turns_with_tools(body)):
            return refuse(f"{name} must be passed back")
        said(reply).setdefault(name, value)
        return None

    return habit


def refuses_its_own_fields(body, reply):
    said(reply)["annotations"] = [{"type": "note"}]
    return any("annotations" in message for message in body["messages"]) and refuse(
        "property unsupported"
    )


def strict_turns(body, reply):
    roles = [message["role"] for message in body["messages"]]
    if ("tool", "user") in pairwise(roles):
        return refuse("Unexpected role 'user' after role 'tool'")
    empty = (
        message
        for message in body["messages"]
        if not (message["content"] or message.get("tool_calls"))
    )
    return any(empty) and refuse("Assistant message must have either content or tool_calls")


def thinking_only_in_the_total(body, reply):
    reply["usage"]["total_tokens"] += 100


def small_context(body, reply):
    reply["usage"]["prompt_tokens"] = min(reply["usage"]["prompt_tokens"], 900)


def ends_with(reason, **more):
    def habit(body, reply):
        said(reply).update(content='{"arm": ', tool_calls=None)
        reply["choices"][0].update(finish_reason=reason, **more)

    return habit


def streams(body, reply):
    if body.get("stream") is False:
        return None
    chunk = {"choices": [{"delta": said(reply)}]}
    events = f"data: {json.dumps(chunk)}\n\ndata: [DONE]\n\n"
    return Raw(200, events, {"Content-Type": "text/event-stream"})


def has_a_system_turn(body):
    return any(message["role"] == "system" for message in body["messages"])


def error_in_a_200(body, reply):
    return refuse("Provider returned error", 200, code=502)


HARMLESS = {
    "think tags": wrapped_in(f"<think>{DECOY}</think>\n"),
    "a closing tag alone": wrapped_in(f"{DECOY}\n</think>\n"),
    "a fence": wrapped_in("Here it is:\n```json\n", "\n```"),
    "parts": in_parts,
    "lost to the schema": lost_to_the_schema,
    "lost altogether": lost_altogether,
    "no schema": refuses(lambda body: form(body) == "json_schema", "This type is unavailable now"),
    "no schema, by a 500": refuses(lambda body: form(body) == "json_schema", "Oops", 500),
    "no JSON mode": refuses(lambda body: form(body) == "json_object", "Must be 'json_schema'"),
    "no maxLength": refuses(lambda body: "maxLength" in json.dumps(body), "Not permitted"),
    "the other cap": refuses(lambda body: "max_tokens" in body, "Nicht unterstützt", 422),
    "a context of 8,192": refuses(lambda body: cap_of(body) > 7_000, "Too large"),
    "a free tier": refuses(lambda body: cap_of(body) > 2_000, "Request too large", 413),
    "no forced tool": refuses(lambda body: body.get("tool_choice") == "required", "Unsupported"),
    "no tool choice": refuses(lambda body: "tool_choice" in body, "Unknown field"),
    "signatures": signed,
    "reasoning_content": wants_back("reasoning_content", DECOY),
    "reasoning_details": wants_back("reasoning_details", [{"type": "reasoning.encrypted"}]),
    "strict turns": strict_turns,
    "streams": streams,
    "no system turn": refuses(has_a_system_turn, "Conversation roles must alternate"),
    "thinking only in the total": thinking_only_in_the_total,
}
# These strike now and then, and pass.
PASSING = {
    "an error in a 200": error_in_a_200,
    "an error in a choice": ends_with("stop", error={"code": 429}),
    "no resources": ends_with("insufficient_system_resource"),
    "aborted": ends_with("aborted"),
    "an ending never seen": ends_with("node_drained"),
}
# With the words by which the stop must name its cause. They matter only in the game with tools.
FATAL = {
    "silent truncation": (small_context, "silently dropping"),
    "tools not enabled": (refuses(lambda body: "tools" in body, "Needs a flag"), "support tools"),
}
HABITS = [*HARMLESS, *PASSING, *FATAL]


def with_habits(server, play, *habits):
    """`play` gives each request's `Say`."""

    def script(seen):
        reply = local_reply(play(seen))
        reply["usage"] = {"prompt_tokens": len(json.dumps(seen.body)) // 4, "completion_tokens": 40}
        reply["usage"]["total_tokens"] = sum(reply["usage"].values())
        for habit in habits:
            if isinstance(instead := habit(seen.body, reply), Raw):
                return instead
        return Raw(200, reply)

    server.script = script


def named(server, name):
    if name in PASSING:
        return lambda body, reply: len(server.seen) % 5 == 3 and PASSING[name](body, reply)
    return HARMLESS.get(name) or FATAL[name][0]


class SlidingWindow:
    """A limit on calls in any span of so many seconds, as hosted providers have."""

    def __init__(self, most, seconds, clock=time.time):
        self.most, self.seconds, self.clock = most, seconds, clock
        self.let_through, self.refused = [], 0
        self.lock = threading.Lock()

    def wait(self):
        """0 for a call that is let through, or else the whole seconds until one would be."""
        with self.lock:
            now, latest = self.clock(), self.let_through[-self.most :]
            if len(latest) == self.most and (left := latest[0] + self.seconds - now) > 0:
                self.refused += 1
                return math.ceil(left)
            self.let_through.append(now)
            return 0


def rate_limited(headers):
    error = {"type": "rate_limit_error", "message": "This request would exceed your rate limit."}
    return Raw(429, {"type": "error", "error": error}, headers)
