"""Where a model's code runs. Files go in and come out as values, to be stored with the call."""

import socket
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory
from types import ModuleType

from bandit_core.agent import limits
from bandit_core.agent.limits import Files
from bandit_core.errors import BanditError, InputError

# Each line that gets through prints its name, so silence alone is no pass.
SELF_CHECK = """
import os
print("read", open("given.txt").read())
with open("made.txt", "w") as file:
    file.write("made")
try:
    print("a file outside", open({path!r}).read())
except OSError:
    pass
if os.getenv("PATH") or os.getenv("HOME"):
    print("the environment")
try:
    import socket
    socket.create_connection(("127.0.0.1", {port}), 1)
    print("the network")
except (ImportError, OSError):
    pass
"""
CUT = f"Error: the output was cut at {limits.OUTPUT_CHARACTERS} characters."
IMPORTS = {"monty": "import math, statistics", "bubblewrap": "import numpy, scipy, pandas"}


@dataclass(frozen=True)
class Outcome:
    """The result of running code: its output, whether it failed, and the files afterwards."""

    output: str
    failed: bool
    files: Files


def backend(kind: str) -> ModuleType:
    """Import the module of this kind of sandbox, which has a function `run`."""
    return import_module(f"bandit_core.agent.{kind}")


def run_code(kind: str, code: str, files: Files) -> Outcome:
    """Run code on these files in a sandbox, within the limits on output and files.

    The code's own error is part of the outcome. Raises only if the sandbox itself fails.
    """
    try:
        printed, error, after = backend(kind).run(code, files)
    except Exception as failure:  # whatever it is, the paid call that led here must be logged
        raise BanditError(f"The {kind} sandbox could not start: {failure}.") from failure
    size = sum(len(name) + len(content) for name, content in after.items())
    if len(after) > limits.WORKSPACE_FILES or size > limits.WORKSPACE_BYTES:
        error = f"{error}\nToo many files, or too large. No file was changed."
        after = files
    if len(printed) > limits.OUTPUT_CHARACTERS:
        printed = printed[: limits.OUTPUT_CHARACTERS]
        error = f"{CUT}\n{error}"
    output = f"{printed}\n{error.strip()[-500:]}".strip("\n") or "(nothing was printed)"
    return Outcome(output, bool(error), after)


@cache
def why_unusable(kind: str) -> str | None:
    """Test, once, that the sandbox runs code and keeps it in. Return why not, or None."""
    if kind == "none":
        return None
    with TemporaryDirectory() as folder, socket.create_server(("127.0.0.1", 0)) as listener:
        outside = Path(folder, "outside.txt")
        outside.write_text("seen")
        code = SELF_CHECK.format(path=str(outside), port=listener.getsockname()[1])
        try:
            outcome = run_code(kind, IMPORTS[kind] + code, {"given.txt": b"given"})
        except BanditError as error:
            return str(error)
    if outcome == Outcome("read given", False, {"given.txt": b"given", "made.txt": b"made"}):
        return None
    return f"The {kind} sandbox failed its self-check here, with this output: {outcome.output}"


def require(kind: str) -> None:
    """Raise unless this kind of sandbox passes its self-check here."""
    if why := why_unusable(kind):
        raise InputError(f"{why}\nChoose another sandbox.")
