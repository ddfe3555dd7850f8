"""The largest set-up, in the world with the most comparators, through every page that shows it."""

import time
from urllib.parse import urlencode

from bandit_core.players import make_player
from bandit_core.store import Store
from bandit_core.worlds.catalogue import make_setup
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
        player = make_player("local", "scripted", URL, shuffle_labels=False)
        store.review(add_run(store, player, setup, seed, turns_of(setup, seed)), "accepted")
    with streamlit("app.py", store.home) as server, tab_on(server) as tab:
        tab("", to_the_end=True)  # the imports are the cold start's
        visits = (False, True, False)  # the first view, its filling in, and a rerun
        times = {page: [tab(page, ADDRESS, visit) / 1_000 for visit in visits] for page in PAGES}
        peak = server_peak_mb(server)
    slowest = [max((times[page][at], page or "setup") for page in PAGES) for at in range(3)]
    (first, _), (filled, _), (again, _) = slowest
    words = ("slowest first view", "filled in", "rerun")
    yield Line(
        f"{MAX_ARMS} arms, {MAX_HORIZON:,} rounds, 5 runs: the server's peak memory",
        f"{peak:.0f} MB",
        ", ".join(
            f"{word} {s:.1f} s ({page})" for word, (s, page) in zip(words, slowest, strict=True)
        ),
        "",
        f"{LIMIT}; 2 s, 60 s and 1 s",
        peak < 1_000 and first <= 2 and filled < 60 and again < 1,
    )
    flags = [f"--{name}={value}" for name, value in FIELDS.items()]
    started, peak = time.perf_counter(), command_peak_mb(store.home, "baselines", *flags)
    seconds = f"in {time.perf_counter() - started:.0f} s"
    yield Line("The same: its bar to clear", f"{peak:.0f} MB", seconds, "", LIMIT, peak < 1_000)
