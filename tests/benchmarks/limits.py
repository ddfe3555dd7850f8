"""`score` behind a rate limit: its time against calls / limit, and the time left that it shows."""

import multiprocessing
import os
import re
import subprocess
import sys
import time

from bandit_core.studies.forecasts.pace import HOSTED_WORKERS
from tests.benchmarks.line import Line, at_most
from tests.habits import SlidingWindow, rate_limited
from tests.loopback import MODELS, Loopback, choose
from tests.playing import KEY, ROOT

LIMIT, LATENCY_S, SEEDS = 20, 0.05, 3  # the limit is in calls a second
MOST_TIME, MOST_ERROR = 1.15, 0.25
SECONDS_IN = {"s": 1, "min": 60, "h": 360}  # one step of the last digit that is shown
TIME_LEFT = re.compile(r"Time left: ([\d.]+) (s|min|h)\b")


def serve(pipe):
    server, window = Loopback(), SlidingWindow(LIMIT, 1)

    def script(seen):
        if wait := window.wait():
            return rate_limited({"retry-after": wait})
        time.sleep(LATENCY_S)
        return choose(0)

    server.script = script
    pipe.send(server.url("anthropic"))
    pipe.recv()
    pipe.send((window.let_through, window.refused))


def score(url, home, flags):
    """Run the command as on a terminal. Gives when each time left was shown, and its rounding."""
    command = [sys.executable, "-m", "bandit_core", "score", "--provider=anthropic"]
    command += ["--model", MODELS["anthropic"], "--base-url", url, f"--seeds={SEEDS}", *flags]
    terminal = {"FORCE_COLOR": "1", "TERM": "xterm", "COLUMNS": "300"}
    env = os.environ | terminal | {"ANTHROPIC_API_KEY": KEY, "LLM_BANDIT_HOME": str(home)}
    shown = []
    with subprocess.Popen(
        command, cwd=ROOT, env=env, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE
    ) as process:
        while chunk := process.stderr.read1():
            for number, unit in TIME_LEFT.findall(chunk.decode(errors="replace")):
                step = SECONDS_IN[unit]
                shown.append((time.time(), int(number.replace(".", "")) * step, step / 2))
    assert process.returncode == 0, "the test did not finish"
    return shown


def worst_error(shown, start, end, last_call):
    """Of the times left that were shown between `start` and `end`, beyond their rounding."""
    return max(
        max(0, abs(seconds - (last_call - at)) - rounding) / (last_call - at)
        for at, seconds, rounding in shown
        if start <= at < end
    )


def lines(folder):
    for workers, flags in ((HOSTED_WORKERS, []), (16, ["--workers=16"])):
        ours, theirs = multiprocessing.Pipe()
        server = multiprocessing.Process(target=serve, args=[theirs], daemon=True)
        server.start()
        url, started = ours.recv(), time.time()
        shown = score(url, folder / f"limits on {workers}", flags)
        ended = time.time()
        ours.send("done")
        calls, refused = ours.recv()
        server.join()

        work = f"`score`, {len(calls):,} calls at {LIMIT} a second, on {workers} workers"
        spans = {
            f"first call to last ({refused} refused)": calls[-1] - calls[0],
            "start to last call": calls[-1] - started,
            "the whole command": ended - started,
        }
        for span, seconds in spans.items():
            about = f"{work}: {span}, beside calls / limit"
            yield at_most(about, seconds, len(calls) / LIMIT, MOST_TIME, "s", ".1f")
        tenth = len(calls) // 10
        worst, middle = (
            worst_error(shown, calls[tenth], end, calls[-1]) for end in (calls[-1], calls[-tenth])
        )
        errors = f"{worst:.0%}", f"{middle:.0%} before the last tenth", "", f"≤ {MOST_ERROR:.0%}"
        about = f'{work}: worst error of "Time left" after the first tenth'
        yield Line(about, *errors, worst <= MOST_ERROR)
