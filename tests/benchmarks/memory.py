"""Peak memory of the commands that read the whole store. Linux only, since it reads /proc."""

import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tests.benchmarks.line import at_most
from tests.benchmarks.stores import LARGE, SMALL, store_of

# The child reports on itself: the figure that its parent is given starts at the parent's own.
REPORTING = """
import atexit, sys
atexit.register(lambda: print(open("/proc/self/status").read(), file=sys.stderr))
from bandit_core.cli import main
main()
"""


def peak_mb(status):
    return int(re.search(r"VmHWM:\s+(\d+) kB", status)[1]) * 1_024 / 1e6


def server_peak_mb(server):
    return peak_mb(Path(f"/proc/{server.process.pid}/status").read_text())


def command_peak_mb(home, *words):
    done = subprocess.run(
        [sys.executable, "-c", REPORTING, *words],
        env=os.environ | {"LLM_BANDIT_HOME": str(home)},
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
        check=True,
    )
    return peak_mb(done.stderr)


def lines(folder):
    dials = ["--delay=geometric", "--feedback=clicks", "--rates-from=beta:1,8", "--seeds=100"]
    peaks = [
        command_peak_mb(folder / "none", "baselines", *dials, f"--horizon={runs}")
        for runs in (2_000, 200)
    ]
    work = "Peak memory of the comparators with only clicks reported, at ten times the horizon"
    yield at_most(work, *peaks, 10, "MB")
    homes = [store_of(folder, runs) for runs in (LARGE, SMALL)]

    def reading(command):
        peaks = [command_peak_mb(home, *command) for home in homes]
        work = f"Peak memory of `{command[0]}` with {LARGE:,} runs, beside {SMALL}"
        return at_most(work, *peaks, 1.5, "MB")

    commands = (["audit", "--format", "csv"], ["export", "--out", folder / "all.zip"])
    with ThreadPoolExecutor() as side_by_side:  # which changes no peak
        yield from side_by_side.map(reading, commands)
