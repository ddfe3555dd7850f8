"""What people do in a browser: Back, reload, bookmarks, fast keys and no mouse."""

import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest
from playwright.sync_api import expect

from bandit_core.play.start import create_run, play
from bandit_core.shipped import EXAMPLE_RUNS, SAMPLE_HEADLINES
from bandit_core.worlds.catalogue import make_setup
from bandit_core.worlds.log_files.log_setup import setup_from
from bandit_core.worlds.named_setups import SCENARIOS
from tests.bundles import edited
from tests.playing import SHORT, comparator, played, scripted, wait_until

pytestmark = pytest.mark.full_size

CUT_OFF = "parts => parts.map(it => it.scrollWidth - it.clientWidth)"
SMALLEST_TYPE = """() => {
  const sizes = [], texts = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
  while (texts.nextNode()) {
    const holder = texts.currentNode.parentElement;
    if (texts.currentNode.data.trim() && holder.checkVisibility({ opacityProperty: true }))
      sizes.push([parseFloat(getComputedStyle(holder).fontSize), texts.currentNode.data]);
  }
  return sizes.sort((one, other) => one[0] - other[0])[0];
}"""


def test_a_visitor_watches_a_model_in_one_click_and_reads_a_verdict_in_two(app):
    tab = app()
    tab.click("Watch a real model")
    tab.sees("An outside agent's choice", seconds=90)
    tab.page.get_by_role("button", name="Verdict").click()
    tab.sees("On 8 seeds, SmolLM2-1.7B", seconds=90)


@pytest.mark.parametrize("times", [1, pytest.param(30, marks=pytest.mark.validation)])
def test_a_replay_reaches_the_end_on_a_busy_machine(app, store, times):
    played(store, comparator("ucb1"), make_setup({}))
    tab = app("present?speed=100")
    with ExitStack() as busy:
        for _ in range(2):
            spinning = busy.enter_context(subprocess.Popen([sys.executable, "-c", "while 1: pass"]))
            busy.callback(spinning.kill)
        for _ in range(times):
            tab.page.keyboard.press("Space")
            tab.sees("wins over 200 rounds", seconds=90)
            tab.page.keyboard.press("ArrowLeft")
            tab.sees("Round 199 of 200", seconds=90)
            tab.page.keyboard.press("ArrowRight")
            tab.sees("wins over 200 rounds", seconds=90)
            tab.settle()
            tab.page.get_by_test_id("stSlider").click(position={"x": 8, "y": 20})
            expect(tab.page.get_by_text("wins over")).to_have_count(0, timeout=90_000)
            tab.settle()


def test_every_key_counts_after_the_slider_and_a_bookmark_keeps_the_round(app, store):
    played(store, comparator("ucb1"), make_setup({}))
    tab = app("present")
    tab.page.get_by_test_id("stSlider").click()
    tab.sees("Round 100 of 200")
    for at, key in enumerate(["ArrowRight"] * 42 + ["ArrowLeft"] * 2):
        tab.page.keyboard.press(key)
        tab.page.wait_for_timeout(8 * at)  # so that some fall in every part of a rerun
    tab.sees("Round 140 of 200")
    tab.settle()
    app(tab.page.url.split("/")[-1]).sees("Round 140 of 200")
    app("review?run=1&round=7").sees("What each would have done in round 7")
    for page in ("play", "review", "present", "diagnose"):
        tab.open(f"{page}?run=999")
        tab.sees("There is no such run as 999")


def test_a_table_of_headlines_and_segments_is_not_cut_off(app, store):
    fields = {"log": SAMPLE_HEADLINES, "segment_column": "segment", "readers_per_pull": 1_000}
    played(store, comparator("ucb1"), setup_from(fields | {"horizon": 40}))
    tab = app("play")
    tab.sees("The whole table, with every segment")
    table = tab.page.locator(".grid").filter(visible=True)
    expect(table.get_by_text("segment")).to_have_count(1)
    assert table.evaluate_all(CUT_OFF) == [0]


def test_present_fills_a_large_screen_with_large_type(app, store, server):
    drift = make_setup({"world": "drift", "horizon": 20})
    played(store, scripted(server, shuffle_labels=True), drift)
    played(store, comparator("ucb1"), drift)
    tab = app("present?run=1&second=2&round=20")
    tab.page.keyboard.press("t")
    for width, height, smallest in ((1280, 720, 16), (1920, 1080, 24)):
        tab.page.set_viewport_size({"width": width, "height": height})
        expect(tab.page.locator("svg.marks text").first).to_have_attribute(
            "font-size", f"{smallest}px"
        )
        tab.settle()
        size, text = tab.page.evaluate(SMALLEST_TYPE)
        assert size >= smallest, text
        assert tab.page.locator(".grid").evaluate_all(CUT_OFF) == [0, 0]
        chart = tab.page.locator("svg.marks").bounding_box()
        assert 0.9 * height < chart["y"] + chart["height"] <= height


def test_the_round_slider_stays_during_a_live_run(app, store):
    worker = play(store, create_run(store, make_setup({}), comparator("ucb1"), 0), pace_s=0.3)
    wait_until(lambda: store.run(1).rounds > 8)
    tab = app("play?round=5")
    tab.page.get_by_role("slider").press("ArrowRight")
    tab.sees("What each would have done in round 6")
    then = store.run(1).rounds
    wait_until(lambda: store.run(1).rounds > then + 8)
    tab.sees("What each would have done in round 6")
    store.send(1, "stop")
    worker.join()


def test_setup_keeps_its_setup_and_player_through_back_and_reload(app, server, store):
    tab = app()
    tab.type("Horizon (rounds)", 12)
    tab.use_local_server(server.url())
    tab.click("Start")
    tab.sees("12/12")
    while "/play" in tab.page.url:
        tab.page.go_back()
        tab.settle()
    tab.sees("12 calls")
    tab.page.reload()
    tab.sees("12 calls")
    tab.sees(f"127.0.0.1:{server.server_port}")
    assert str(server.server_port) not in tab.page.url


def test_the_main_path_needs_no_mouse(app, store):
    played(store, comparator("ucb1"), SHORT)
    tab = app("?horizon=10")

    def reach(name):
        target = tab.page.get_by_role("button", name=name).first
        expect(target).to_be_visible()
        tab.settle()
        for _ in range(80):
            if target.evaluate("it => it === document.activeElement"):
                return tab.page.keyboard.press("Enter")
            tab.page.keyboard.press("Tab")
        raise AssertionError(f"Tab never reaches {name}")

    for name in ("Start", "Review this run", "Accept all 2", "Compare"):
        reach(name)
    tab.sees("has 1 counted seed")


def test_review_accepts_the_ticked_runs_and_one_key_goes_to_the_next(app, store):
    for seed in range(4):
        played(store, comparator("ucb1"), SHORT, seed)
    tab = app("review")
    for row in (2, 3):
        tab.page.locator(".dvn-scroller").click(position={"x": 16, "y": 35 * row + 17})
        tab.settle()
    tab.click("Accept the 2 ticked")
    tab.sees("2 waiting")
    assert [run.decision for run in store.runs()] == [None, "accepted", "accepted", None]
    tab.page.keyboard.press("n")
    tab.page.wait_for_url("**/review?run=4")


def test_mistakes_on_study_are_told_in_the_pages_words(app, store, tmp_path):
    tab = app("study")
    tab.click("Add this set-up")
    tab.click("Add this player")
    tab.type("Workers", 100)
    tab.sees("Workers: give a number from 1 to 64")
    tab.type("Seeds", 0)
    tab.sees("Seeds: give 1 or more")
    bundle = edited(EXAMPLE_RUNS, "runs.jsonl", '"reward":0.0', '"reward":1.0')
    (file := tmp_path / "edited.zip").write_bytes(bundle.getvalue())
    tab.choose("Import and export")
    tab.page.locator("input[type=file]").last.set_input_files(file)
    tab.page.get_by_role("button", name="Import", exact=True).click()
    tab.sees("refused, and nothing was added")
    assert store.all_runs() == []


def test_a_scenario_outlives_a_reload(app):
    tab = app()
    for scenario in SCENARIOS.values():
        tab.choose(scenario.name)
        tab.open(tab.page.url)
        tab.sees(scenario.about)


def test_an_upload_leaves_memory_when_its_tab_closes(app, tmp_path):
    def megabytes():
        return int(Path(f"/proc/{app.pid}/statm").read_text().split()[1]) * 4096 / 1e6

    def upload_and_close():
        tab = app("?world=My+log")
        tab.page.locator("input[type=file]").set_input_files(file)
        tab.sees("2 arms of 30,000", 120)
        tab.page.close()

    rows = f"a,1,{'x' * 1000}\nb,0,{'y' * 1000}\n"
    (file := tmp_path / "log.csv").write_text("arm,click,note\n" + rows * 30_000)  # 60 MB
    upload_and_close()
    before = megabytes()
    for _ in range(3):
        upload_and_close()
    wait_until(lambda: megabytes() < before + 90)
