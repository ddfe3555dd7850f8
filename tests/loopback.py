"""A scripted server on the loopback address that speaks all three providers' protocols."""

import json
import re
import threading
import uuid
from contextlib import suppress
from dataclasses import dataclass, field, replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.tool_rules import RULES

PROVIDERS = ("anthropic", "openai", "local")
VARIABLE_PREFIXES = ("ANTHROPIC_", "OPENAI_", "OPENROUTER_", "GEMINI_", "DEEPSEEK_", "MISTRAL_")
VARIABLE_PREFIXES += ("GROQ_", "TOGETHER_", "LM_API_", "LLAMA_API_")
MODELS = {"anthropic": "claude-haiku-4-5", "openai": "gpt-5.4-mini", "local": "scripted"}
ROUTES = {"/v1/messages": "anthropic", "/v1/responses": "openai", "/v1/chat/completions": "local"}
LEFT = r'You have (\d+) pulls left|pulls_left\\": (\d+)'


@dataclass
class Seen:
    provider: str
    headers: dict
    body: dict

    @property
    def messages(self):
        return self.body["input" if self.provider == "openai" else "messages"]

    @property
    def prompt(self):
        return self.messages[-1]["content"]

    @property
    def wants_notes(self):
        return self.body.get("tool_choice") in ("none", {"type": "none"})

    @property
    def pulls_left(self):
        return int(next(filter(None, re.findall(LEFT, json.dumps(self.messages))[-1])))

    @property
    def round(self):
        return 1 if self.is_a_puzzle else int(re.search(r"^Round (\d+)", self.prompt, re.M)[1])

    @property
    def is_a_puzzle(self):
        return "its click rate is known to be" in self.prompt


@dataclass
class Say:
    text: str
    ending: str = "finished"
    usage: bool = True
    model: str = "scripted-1"
    uses: tuple = ()  # of tools: (name, arguments)
    tokens_in: int = 400

    @property
    def tokens_out(self):
        return 20 + 35 * len(self.uses)


def pull(*machines):
    return Say("", uses=tuple(("pull", {"machine_id": machine}) for machine in machines))


def python(code):
    return Say("", uses=(("python", {"code": code}),))


@dataclass
class Raw:
    status: int
    body: str | dict = ""
    headers: dict = field(default_factory=dict)


@dataclass
class Endless:
    """A reply that never ends: the chunk, again and again, with a pause between."""

    chunk: bytes
    pause_s: float = 0
    status: int = 200


DROP = object()  # close the connection without a reply


def choose(arm, reason="scripted"):
    return Say(json.dumps({"arm": arm, "reason": reason}))


def round_robin(seen):
    if seen.is_a_puzzle:
        return choose(0)
    return choose((seen.round - 1) % len(re.findall(r"^\d+ \|", seen.prompt, re.M)))


def uses_of(say):
    return [(f"use_{uuid.uuid4().hex}", name, arguments) for name, arguments in say.uses]


def as_json(arguments):
    return arguments if isinstance(arguments, str) else json.dumps(arguments)


def anthropic_reply(say):
    stops = {"finished": "end_turn", "refused": "refusal", "cut_off": "max_tokens"}
    thinking = {"type": "thinking", "thinking": "hm", "signature": "signed"}
    uses = [{"type": "tool_use", "id": i, "name": n, "input": a} for i, n, a in uses_of(say)]
    return {
        "type": "message",
        "role": "assistant",
        "content": [thinking, *([{"type": "text", "text": say.text}] if say.text else []), *uses],
        "stop_reason": stops.get(say.ending, say.ending),
        "usage": {
            "input_tokens": say.tokens_in - 100,
            "cache_read_input_tokens": 100,
            "output_tokens": say.tokens_out,
        },
    }


def openai_reply(say):
    part = {"type": "output_text", "text": say.text}
    if say.ending == "refused":
        part = {"type": "refusal", "refusal": say.text}
    cut_off = say.ending == "cut_off"
    return {
        "status": "incomplete" if cut_off else "completed",
        "incomplete_details": {"reason": "max_output_tokens"} if cut_off else None,
        "output": [
            {"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": "sealed"},
            *([{"type": "message", "role": "assistant", "content": [part]}] if say.text else []),
            *(
                {"type": "function_call", "call_id": i, "name": n, "arguments": as_json(a)}
                for i, n, a in uses_of(say)
            ),
        ],
        "usage": {
            "input_tokens": say.tokens_in,
            "input_tokens_details": {"cached_tokens": 100},
            "output_tokens": say.tokens_out,
        },
    }


def local_reply(say):
    stops = {"finished": "stop", "refused": "content_filter", "cut_off": "length"}
    message = {"role": "assistant", "content": say.text}
    if say.uses:
        message["tool_calls"] = [
            {"type": "function", "id": i, "function": {"name": n, "arguments": as_json(a)}}
            for i, n, a in uses_of(say)
        ]
    return {
        "choices": [{"message": message, "finish_reason": stops.get(say.ending, say.ending)}],
        "usage": {
            "prompt_tokens": say.tokens_in,
            "completion_tokens": say.tokens_out,
            "total_tokens": say.tokens_in + say.tokens_out,
        },
    }


REPLIES = {"anthropic": anthropic_reply, "openai": openai_reply, "local": local_reply}


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        usual = {"data": [{"id": model} for model in self.server.models]}
        self.answer(Raw(200, json.dumps(self.server.listing or usual)))

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.paths.append(self.path)
        if (route := self.path.partition("?")[0]) not in ROUTES:
            self.answer(Raw(404, "404 page not found"))
            return
        seen = Seen(ROUTES[route], {k.lower(): v for k, v in self.headers.items()}, body)
        self.server.seen.append(seen)
        try:
            RULES[seen.provider](seen.messages)
        except AssertionError as broken:
            act = Raw(400, {"error": str(broken)})
        else:
            act = self.server.script(seen)
        if act is DROP:
            self.close_connection = True
        elif isinstance(act, Endless):
            self.go_on_for_ever(act)
        elif isinstance(act, Say):
            if "tools" in body:
                act = replace(act, tokens_in=len(json.dumps(body)) // 4)
            reply = {**REPLIES[seen.provider](act), "model": act.model}
            self.answer(Raw(200, reply if act.usage else {**reply, "usage": None}))
        else:
            self.answer(act)

    def answer(self, raw):
        is_json = isinstance(raw.body, dict)
        data = (json.dumps(raw.body) if is_json else raw.body).encode()
        kind = "application/json" if is_json else "text/html"
        with suppress(ConnectionError):  # the client may have been killed
            self.send_response(raw.status)
            headers = {"Content-Type": kind, "Content-Length": len(data), **raw.headers}
            for name, value in headers.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(data)

    def go_on_for_ever(self, act):
        self.close_connection = True
        with suppress(ConnectionError):
            self.send_response(act.status)
            self.end_headers()
            while not self.server.closed.wait(act.pause_s):
                self.wfile.write(act.chunk)

    def log_message(self, *args):
        pass


class Loopback(ThreadingHTTPServer):
    request_queue_size = 64

    def __init__(self, port=0):
        super().__init__(("127.0.0.1", port), Handler)
        self.seen, self.script, self.models = [], round_robin, ["scripted"]
        self.paths, self.listing = [], None
        self.closed = threading.Event()
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def url(self, provider="local"):
        return f"http://127.0.0.1:{self.server_port}" + ("" if provider == "anthropic" else "/v1")

    def hang(self, seen):
        self.closed.wait()
        return DROP

    def close(self):
        self.closed.set()
        self.shutdown()
        self.server_close()
