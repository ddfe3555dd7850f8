"""Real servers, each with a real model, on a free loopback port."""

import os
import shutil
import subprocess
from contextlib import contextmanager
from pathlib import Path

from tests.needs import require
from tests.servers import free_port, serving

# SmolLM2's own template drops tools. This one is ChatML with tagged tool calls.
OLLAMA_TEMPLATE = """
{{- if .Tools }}<|im_start|>system
Your tools:{{ range .Tools }}
{{ .Function }}{{ end }}
Answer with <tool_call>{"name": ..., "arguments": {...}}</tool_call><|im_end|>
{{ end }}
{{- range .Messages }}<|im_start|>{{ if eq .Role "tool" }}user{{ else }}{{ .Role }}{{ end }}
{{ .Content }}
{{- if .ToolCalls }}<tool_call>
{{ range .ToolCalls }}{"name": "{{ .Function.Name }}", "arguments": {{ .Function.Arguments }}}
{{ end }}</tool_call>{{ end }}<|im_end|>
{{ end }}<|im_start|>assistant
"""


def model_file():
    return Path(require(os.environ.get("LLM_BANDIT_TEST_GGUF"), "LLM_BANDIT_TEST_GGUF is not set"))


@contextmanager
def llama_cpp(folder):
    """Gives its address and its model's id."""
    program = require(shutil.which("llama-server"), "llama.cpp's llama-server is not on PATH")
    model = model_file()
    command = [program, "-m", model, "--alias", model.stem, "--host", "127.0.0.1", "--jinja"]
    command += ["-c", "8192", "-np", "1", "-t", "1"]
    command += ["--device", "none", "--flash-attn", "on"]  # three times as quick as with BLAS
    command += ["--chat-template-file", Path(__file__).with_name("chat_with_tools.jinja")]
    with serving(command, "--port", "/health", folder / "log") as server:
        yield f"{server.url}/v1", model.stem


@contextmanager
def ollama(folder, context=None):
    """Gives its address and its model's id. With no `context` in tokens, it has its default."""
    program, port = require(shutil.which("ollama"), "ollama is not on PATH"), free_port()
    env = {name: text for name, text in os.environ.items() if not name.startswith("OLLAMA_")}
    env |= {"HOME": str(folder), "OLLAMA_HOST": f"127.0.0.1:{port}", "OLLAMA_NO_CLOUD": "1"}
    env["OLLAMA_FLASH_ATTENTION"] = "0"  # which is slow on a processor
    recipe = f'FROM {model_file()}\nTEMPLATE """{OLLAMA_TEMPLATE}"""\nPARAMETER num_thread 1\n'
    if context:
        recipe += f"PARAMETER num_ctx {context}\n"
    (folder / "Modelfile").write_text(recipe + "PARAMETER stop <|im_end|>\n")
    with serving([program, "serve"], None, "/", folder / "log", env=env, port=port) as server:
        create = [program, "create", "small", "-f", folder / "Modelfile"]
        subprocess.run(create, env=env, check=True, capture_output=True)
        try:
            yield f"{server.url}/v1", "small"
        finally:  # or the process that holds the model would outlive the server
            server.process.terminate()
            server.process.wait()
