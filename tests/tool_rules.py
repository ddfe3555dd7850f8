"""What each provider demands of a conversation with tools. The loopback server enforces it."""

import json


def anthropic(messages):
    assert messages[0]["role"] == messages[-1]["role"] == "user", "starts and ends with the user"
    waiting = []
    for message in messages:
        assert message["content"], "no empty message"
        blocks = message["content"] if isinstance(message["content"], list) else []
        answered = [block["tool_use_id"] for block in blocks if block["type"] == "tool_result"]
        assert answered == waiting, "the next message answers every tool_use, and no other"
        waiting = [block["id"] for block in blocks if block["type"] == "tool_use"]
        if message["role"] == "assistant":
            thinking = {"type": "thinking", "thinking": "hm", "signature": "signed"}
            assert blocks[0] == thinking, "thinking comes back unchanged"
            assert blocks[-1]["type"] != "thinking", "thinking is not the last block"


def openai(items):
    waiting, kinds = [], [item.get("type", "user") for item in items]
    for item, kind, before in zip(items, kinds, ["user", *kinds], strict=False):
        said = kind in ("function_call", "message")
        assert said or before != "reasoning", "reasoning comes with the item it led to"
        assert not said or before in ("reasoning", "message", "function_call"), "reasoning is kept"
        if kind == "reasoning":
            assert item["encrypted_content"] == "sealed", "reasoning comes back unchanged"
        if kind == "function_call":
            waiting.append(item["call_id"])
        elif kind == "function_call_output":
            assert waiting[:1] == [item["call_id"]], "an output answers a call"
            waiting.pop(0)
        else:
            assert not waiting, "every call is answered"
    assert not waiting, "every call is answered"


def local(messages):
    waiting = []
    for message in messages:
        if message["role"] == "tool":
            assert waiting[:1] == [message["tool_call_id"]], "a tool message answers a call"
            waiting.pop(0)
            continue
        assert not waiting, "every call is answered"
        for call in message.get("tool_calls", []):
            waiting.append(call["id"])
            arguments = call["function"]["arguments"]
            assert arguments.endswith("}"), "arguments are JSON"
            json.loads(arguments)
    assert not waiting, "every call is answered"
    assert messages[-1]["role"] != "assistant", "no prefill"


RULES = {"anthropic": anthropic, "openai": openai, "local": local}
