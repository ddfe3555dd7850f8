"""Reading a large table of counts, and many readers a pull."""

import io

from bandit_core.policies.simulate import simulate
from bandit_core.worlds.catalogue import make_setup
from bandit_core.worlds.log_files.log_setup import setup_from_log
from tests.benchmarks.line import Line, at_most, in_turn, timed
from tests.benchmarks.memory import command_peak_mb

ROWS = 150_000


def lines(folder):
    rows = (
        f'{n // 5:024x},"It\u2019s Headline {n}, and More","{3_000 + n % 99:,}",{n % 200}'
        for n in range(ROWS)
    )
    data = "\n".join(["test_id,headline,impressions,clicks", *rows]).encode()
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

    def playing(readers):
        setup = make_setup({"readers_per_pull": readers})
        return lambda: timed(lambda: simulate("thompson", setup, range(200)))

    work = "Thompson sampling at 100,000 readers a pull, beside 100"
    yield at_most(work, *in_turn(3, playing(100_000), playing(100)), 2, "s", ".2f")
