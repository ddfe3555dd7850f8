"""Drawing charts as files, in a process of its own. This file is also that process's program.

The renderer reserves a huge range of addresses. Where a cluster forbids that it aborts its whole
process, and the evidence must be exported whatever becomes of a picture.
"""

import atexit
import base64
import json
import subprocess
import sys
import time
from contextlib import suppress
from threading import Lock
from typing import Any

NOT_DRAWN = (
    "A picture could not be drawn, as happens under a limit on memory (ulimit -v). No number is "
    "affected. To get it, run `llm-bandit report` on the bundle where there is no such limit."
)
REST_S = 30  # after a crash, so that a report does not start it again for each of its pictures


class _Renderer:
    """The child process that draws charts.

    It is started on first use, and kept, since starting takes longer than drawing.
    """

    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None
        self._turn = Lock()
        self._rests_until = 0.0

    def ask(self, function: str, source: object, options: dict[str, Any]) -> bytes | None:
        """Have the process call a function of `vl_convert`. None if it fails, or lately crashed."""
        with self._turn:
            if time.monotonic() < self._rests_until:
                return None
            line = b""
            try:
                with suppress(OSError):
                    line = self._exchange(json.dumps([function, source, options]))
            finally:
                if not line.endswith(b"\n"):  # also on Ctrl-C, or its reply would be the next's
                    self.close()
            if not self._process:
                self._rests_until = time.monotonic() + REST_S
                return None
            return base64.b64decode(line) or None

    def _exchange(self, request: str) -> bytes:
        """Send one line to the process, starting it if need be, and read its reply."""
        if not self._process or self._process.poll() is not None:
            self._process = subprocess.Popen(
                [sys.executable, "-P", __file__],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
            )
        assert self._process.stdin and self._process.stdout
        self._process.stdin.write(f"{request}\n".encode())
        self._process.stdin.flush()
        return self._process.stdout.readline()

    def close(self) -> None:
        if process := self._process:
            self._process = None
            with suppress(OSError), process:
                process.kill()


_renderer = _Renderer()
atexit.register(_renderer.close)


def render(function: str, source: object, **options: Any) -> bytes | None:
    """Call the named function of `vl_convert` in the child process. None if it fails at all."""
    return _renderer.ask(function, source, options)


def _serve() -> None:
    """Be the child process: answer each line of JSON with a picture in base64, or a blank line."""
    import vl_convert

    for line in sys.stdin:
        function, source, options = json.loads(line)
        try:
            drawn = getattr(vl_convert, function)(source, **options)
        except BaseException:  # a panic in its Rust is no Exception
            drawn = b""
        data = drawn.encode() if isinstance(drawn, str) else drawn
        print(base64.b64encode(data).decode(), flush=True)


if __name__ == "__main__":
    _serve()
