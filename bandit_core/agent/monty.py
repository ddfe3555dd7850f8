"""Monty: a subset of Python in its own process, with files that exist only in memory."""

import time
from collections.abc import Iterator
from functools import partial
from itertools import islice
from pathlib import PurePosixPath
from typing import Any

from pydantic_monty import (
    Monty,
    MontyCrashedError,
    MontyError,
    MontyRuntimeError,
    MontySyntaxError,
    OSAccess,
    ResourceLimits,
)

from bandit_core.agent import limits
from bandit_core.agent.limits import Files

WORKSPACE = PurePosixPath("/work")


def run(code: str, files: Files) -> tuple[str, str, Files]:
    """Run the code. Return what it printed, its error if any, and the files afterwards."""
    system = _system_with(files)
    printed = ""
    error = ""

    def collect(stream: str, text: str) -> None:
        nonlocal printed
        printed = (printed + text)[: limits.OUTPUT_CHARACTERS + 1]

    resources: ResourceLimits = {
        "max_feed_duration_secs": limits.SECONDS,
        "max_memory": limits.MEMORY_BYTES,
        "max_suspensions": 20_000,  # each file operation is one
    }
    with (
        Monty(request_timeout=2 * limits.SECONDS) as pool,
        pool.checkout(limits=resources, os_policy={"sleep": "zero"}) as session,
    ):
        feed = partial(session.feed_run, os=system, cwd=str(WORKSPACE), print_callback=collect)
        try:
            try:
                feed(f"{code}\nNone")  # or a last value of any size is copied out of the sandbox
            except MontySyntaxError:
                feed(code)  # so that the message is about the model's own lines
        except (MontyRuntimeError, MontySyntaxError) as failure:
            error = failure.display()
        except MontyCrashedError:
            error = "The code ran out of time or memory, and was stopped."
        except MontyError as failure:
            error = str(failure)
    # One more than the limit shows that it is passed.
    return printed, error, dict(islice(_files_in(system), limits.WORKSPACE_FILES + 1))


class _System(OSAccess):
    """The sandbox's in-memory file system, with limits on size, depth and time.

    It works in our process, where the sandbox's own clock does not run.
    """

    def __init__(self) -> None:
        super().__init__(max_total_file_bytes=limits.WORKSPACE_BYTES)
        self._until = time.monotonic() + limits.SECONDS

    def __call__(self, **asked: Any) -> Any:
        if time.monotonic() > self._until:
            raise TimeoutError(f"stopped after {limits.SECONDS} s")
        return super().__call__(**asked)

    def path_mkdir(self, path: PurePosixPath, parents: bool, exist_ok: bool) -> None:
        if len(PurePosixPath(path).parts) > limits.WORKSPACE_FILES + len(WORKSPACE.parts):
            raise OSError("Too many files: the folders are nested too deep")
        super().path_mkdir(path, parents, exist_ok)


def _system_with(files: Files) -> OSAccess:
    """A new in-memory file system with these files in its workspace."""
    system = _System()
    system.path_mkdir(WORKSPACE, parents=True, exist_ok=True)
    for name, content in sorted(files.items()):
        if name.endswith("/"):
            system.path_mkdir(WORKSPACE / name, parents=True, exist_ok=True)
        else:
            system.path_write_bytes(WORKSPACE / name, content)
    return system


def _files_in(system: OSAccess) -> Iterator[tuple[str, bytes]]:
    """Each path in the workspace with its content. A folder's path ends in "/"."""
    folders = [WORKSPACE] if system.path_is_dir(WORKSPACE) else []
    while folders:
        for path in system.path_iterdir(folders.pop()):
            name = str(path.relative_to(WORKSPACE))
            if system.path_is_dir(path):
                folders.append(path)
                yield f"{name}/", b""
            else:
                yield name, system.path_read_bytes(path)
