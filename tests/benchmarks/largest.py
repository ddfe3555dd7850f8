"""The largest set-up, in the world with the most comparators, through every page that shows it."""

import time
from urllib.parse import urlencode

from bandit_core.players import make_player
from bandit_core.store import Store
from bandit_core.worlds import make_setup
from bandit_core.worlds.episode import MAX_ARMS, MAX_HORIZON
from tests.benchmarks.app import streamlit, tab_on
from tests.benchmarks.line import Line
from tests.benchmarks.memory import command_peak_mb, server_peak_mb
from tests.benchmarks.stores import URL, add_run, turns_of

RATES = ", ".join(f"{0.1 + 0.005 * arm:.3f}" for arm in range(MAX_ARMS))
FIELDS = {"world": "drift", "horizon": MAX_HORIZON, "rates": RATES}
ADDRESS = urlencode(FIELDS | {"world": "Drifting clicks"})
LIMIT = "< 1,000 MB"
PAGES = ("", "play", "present", "review", "compare", "diagnose", "audit")


def lines(folder):
    store, setup = Store(folder / "largest"), make_setup(FIELDS)
    for seed in range(5):
        player = make_player("local", "scripted", URL)
        store.review(add_run(store, player, setup, seed, turns_of(setup, seed)), "accepted")
    with streamlit("app.py", store.home) as server, tab_on(server) as tab:
        times = {page: [tab(page, ADDRESS) / 1_000 for _ in range(2)] for page in PAGES}
        peak = server_peak_mb(server)
    first, again = (max(times, key=lambda page: times[page][visit]) for visit in (0, 1))
    yield Line(
        f"{MAX_ARMS} arms, {MAX_HORIZON:,} rounds, 5 runs: the server's peak memory",
        f"{peak:.0f} MB",
        f"slowest first visit {times[first][0]:.1f} s ({first or 'setup'}), "
        f"and rerun {times[again][1]:.1f} s ({again or 'setup'})",
        "",
        f"{LIMIT}; 60 s and 1 s",
        peak < 1_000 and times[first][0] < 60 and times[again][1] < 1,
    )
    flags = [f"--{name}={value}" for name, value in FIELDS.items()]
    started, peak = time.perf_counter(), command_peak_mb(store.home, "baselines", *flags)
    seconds = f"in {time.perf_counter() - started:.0f} s"
    yield Line("The same: its bar to clear", f"{peak:.0f} MB", seconds, "", LIMIT, peak < 1_000)
