"""Reading a large table of counts, and many readers a pull."""

import io
import resource
import subprocess
import sys
import time
from functools import partial

from bandit_core.policies.simulate import simulate
from bandit_core.worlds.catalogue import make_setup
from bandit_core.worlds.log_files.log_setup import setup_from_log
from bandit_core.worlds.log_files.unused_columns import MOST_ARMS
from tests.benchmarks.line import Line, at_most, in_turn, timed
from tests.benchmarks.memory import command_peak_mb

ROWS = 150_000


def archive(count):
    rows = (
        f'{n // 5:024x},"It\u2019s Headline {n}, and More","{3_000 + n % 99:,}",{n % 200}'
        for n in range(count)
    )
    return "\n".join(["test_id,headline,impressions,clicks", *rows]).encode()


def in_one_gigabyte(file):
    """`baselines` under `ulimit -v`, and its seconds."""
    command = [sys.executable, "-m", "bandit_core", "baselines", "--log", file, "--horizon=10"]
    limit = partial(resource.setrlimit, resource.RLIMIT_AS, (2**30, 2**30))
    started = time.perf_counter()
    done = subprocess.run([*command, "--seeds=1"], preexec_fn=limit, capture_output=True, text=True)
    return done, time.perf_counter() - started


def growth(folder, peak_mb, seconds):
    """Beside an archive of `ROWS`: a tenth of it, one at the limit, and one far past it."""
    (file := folder / "sized.csv").write_bytes(archive(ROWS // 10))
    words, peaks = (folder / "none", "baselines", "--log", file, "--horizon=10", "--seeds=1"), []
    tenth = timed(lambda: peaks.append(command_peak_mb(*words)))
    yield at_most("Its time, beside a tenth of the tests", seconds, tenth, 12, "s", ".1f")
    yield at_most("Its memory, beside a tenth of the tests", peak_mb, peaks[0], 12, "MB")
    file.write_bytes(archive(MOST_ARMS))
    done, seconds = in_one_gigabyte(file)
    work = f"An archive at the limit, {MOST_ARMS // 5:,} tests, in 1 GB"
    yield Line(work, f"{seconds:.1f} s", "", "", "It is read", done.returncode == 0)
    file.write_bytes(archive(1_500_000))
    done, seconds = in_one_gigabyte(file)
    met = "which is the limit" in done.stderr and seconds <= 5
    yield Line("Refusing 300,000 tests, in 1 GB", f"{seconds:.1f} s", "", "", "≤ 5 s", met)


def lines(folder):
    data = archive(ROWS)
    for how in ({"where": f"test_id={7:024x}"}, {"keep_largest": 20, "pool_tests": True}):
        [seconds] = in_turn(
            3, lambda how=how: timed(lambda: setup_from_log(io.BytesIO(data), "large.csv", how))
        )
        work = f"Loading {ROWS:,} rows of counts, with `{next(iter(how))}`"
        yield Line(work, f"{seconds:.1f} s", "", "", "≤ 3 s", seconds <= 3)

    (file := folder / "archive.csv").write_bytes(data)
    words = (folder / "none", "baselines", "--log", file, "--horizon=10", "--seeds=1")
    peaks = []
    [seconds] = in_turn(3, lambda: timed(lambda: peaks.append(command_peak_mb(*words))))
    work, peak = f"`baselines` on an archive of {ROWS // 5:,} tests", max(peaks)
    yield Line(f"{work}, from start to end", f"{seconds:.1f} s", "", "", "≤ 5 s", seconds <= 5)
    yield Line(f"Peak memory of {work}", f"{peak:.0f} MB", "", "", "≤ 500 MB", peak <= 500)

    yield from growth(folder, peak, seconds)

    def playing(readers):
        setup = make_setup({"readers_per_pull": readers})
        return lambda: timed(lambda: simulate("thompson", setup, range(200)))

    work = "Thompson sampling at 100,000 readers a pull, beside 100"
    yield at_most(work, *in_turn(3, playing(100_000), playing(100)), 2, "s", ".2f")
