"""The pages' speed: a cold start, a rerun on a large store, and a refresh late in a run."""

import math
import shutil
import time
from contextlib import ExitStack, closing
from functools import partial
from itertools import count, cycle

from playwright.sync_api import sync_playwright

from bandit_core import cache
from bandit_core.play.start import create_run, play
from bandit_core.store import Store
from bandit_core.ui.shared.shell import PAGES
from bandit_core.worlds.catalogue import make_setup
from tests.benchmarks.app import streamlit, tab_on
from tests.benchmarks.line import Line, at_most, in_turn
from tests.benchmarks.stores import LARGE, SMALL, add_run, store_of, turns_of
from tests.loopback import Loopback, round_robin
from tests.playing import scripted, wait_until
from tests.servers import chromium

ONE_CHART = """
import altair as alt
import pandas as pd
import streamlit as st

data = pd.DataFrame({"x": [1, 2], "y": [3, 4]})
st.altair_chart(alt.Chart(data).mark_line().encode(x="x", y="y"))
"""
BEFORE_THE_CACHE_S = {"compare": 131, "study": 76, "diagnose": 59, "about": 22}


def cold_start(folder):
    (peer := folder / "one_chart.py").write_text(ONE_CHART)
    homes = (folder / f"cold {n}" for n in count())

    def start(browser, script, *needed):
        page, started = browser.new_context().new_page(), time.perf_counter()
        with streamlit(script, next(homes)) as server:
            page.goto(server.url)
            for selector in ("[data-testid=stVegaLiteChart] :is(svg, canvas).marks", *needed):
                page.wait_for_selector(selector)
            seconds = time.perf_counter() - started
            page.context.close()
        return seconds

    with sync_playwright() as playwright:
        browser = chromium(playwright)
        ours = partial(start, browser, "app.py", "button:has-text('Start')")
        seconds = in_turn(7, ours, partial(start, browser, peer))
    work = "Cold start to Setup's chart and Start button, beside a one-chart app"
    yield at_most(work, *seconds, 1.5, "s", ".2f")


def rested(run, page):
    time.sleep(0.2)  # as between clicks: the server tidies up after a run
    return run(page)


def deciding(home):
    """Reverses a decision in the group that Compare opens on, so that each rerun has news."""
    store = Store(home)
    last = store.runs()[-1]
    for run in cycle(run for run in store.runs(last.setup) if run.player == last.player):
        store.review(run.id, "rejected" if store.run(run.id).decision == "accepted" else "accepted")
        yield


def address_of(page):
    return "" if page == "setup" else page


def first_visits(folder):
    """Each page in turn, with the cache deleted, and again after a restart."""
    shutil.rmtree((home := store_of(folder, LARGE)) / cache.FOLDER, ignore_errors=True)
    times = {page: [] for page in PAGES}
    for _ in range(2):
        with streamlit("app.py", home) as server, tab_on(server) as tab:
            tab("audit")  # the imports and the store's check are the cold start's
            for page, own in times.items():
                own += [tab(address_of(page), to_the_end=True) / 1_000, tab.first_sentence / 1_000]
    for page, (cold, sentence, restarted, _) in times.items():
        most = BEFORE_THE_CACHE_S.get(page, math.inf) / 4
        yield Line(
            f"{PAGES[page]}: its first sentence and all of it with no cache; all after a restart",
            f"{sentence:.1f} s, {cold:.1f} s; {restarted:.1f} s",
            "",
            "",
            f"≤ 3 s, {f'{most:.1f} s' if most < math.inf else 'any'}; 3 s",
            sentence <= 3 and cold <= most and restarted <= 3,
        )


def one_more_run(folder):
    """On a copy, since the other lines share the store."""
    store = Store(shutil.copytree(store_of(folder, LARGE), folder / "one more"))
    last, seed = store.runs()[-1], LARGE
    with streamlit("app.py", store.home) as server, tab_on(server) as tab:
        tab("compare", to_the_end=True)
        run_id = add_run(store, last.player, last.setup, seed, turns_of(last.setup, seed))
        store.review(run_id, "accepted")
        seconds = tab("compare", to_the_end=True) / 1_000
    work = "Compare, after one run on a new seed joins a group of 200"
    yield Line(work, f"{seconds:.1f} s", "", "", "≤ 3 s", seconds <= 3)


def reruns(folder):
    def rerun(tab, decisions, page):
        next(decisions)
        took = rested(tab, page)
        if tab.waiting:  # its work would slow the next one
            tab(page, to_the_end=True)
        return took

    homes = [store_of(folder, runs) for runs in (LARGE, SMALL)]
    if (filled := homes[0] / cache.FOLDER).exists():  # both stores need much the same statistics
        shutil.copytree(filled, homes[1] / cache.FOLDER, dirs_exist_ok=True)
    with ExitStack() as stack:
        servers = [stack.enter_context(streamlit("app.py", home)) for home in homes]
        tabs = [stack.enter_context(tab_on(server)) for server in servers]
        sides = list(zip(tabs, map(deciding, homes), strict=True))
        for page, title in PAGES.items():
            for tab in tabs:
                tab(address_of(page), to_the_end=True)
            large, small = in_turn(7, *(partial(rerun, *side, address_of(page)) for side in sides))
            work = f"{title}: a rerun with {LARGE:,} runs, beside {SMALL}"
            yield at_most(work, large, small, 1.5, "ms")


def play_refresh(folder):
    """Two live runs of one set-up. Each refresh follows a new round."""
    store, setup = Store(folder / "live"), make_setup({"horizon": 2_100})

    def paused_at(round_):
        run_id = create_run(store, setup, scripted(model), 0)

        def script(seen):
            if seen.round == round_:
                store.send(run_id, "pause")
            return round_robin(seen)

        model.script = script
        play(store, run_id)
        wait_until(lambda: store.run(run_id).status == "paused")
        return run_id

    def refresh(run_id):
        before = store.run(run_id).rounds
        store.send(run_id, "step")
        wait_until(lambda: store.run(run_id).rounds > before)
        return rested(partial(tab, query=f"run={run_id}"), "play")

    with closing(Loopback()) as model, streamlit("app.py", store.home) as app, tab_on(app) as tab:
        runs = [paused_at(round_) for round_ in (2_000, 200)]
        late, early = in_turn(11, *(partial(refresh, run_id) for run_id in runs))
        for run_id in runs:
            store.send(run_id, "stop")
    yield at_most("A Play refresh at round 2,000, beside round 200", late, early, 1.5, "ms")
