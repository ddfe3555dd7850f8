"""A screen draws from one result, and a message goes when its cause does."""

import re

import pytest
from playwright.sync_api import expect

from bandit_core import open_run
from bandit_core.play.caps import cap_of
from bandit_core.play.start import create_run
from bandit_core.shipped import SAMPLE_HEADLINES
from bandit_core.store import Store
from bandit_core.worlds.catalogue import make_setup
from bandit_core.worlds.log_files.log_setup import setup_from
from tests.bundles import edited, exported
from tests.loopback import Raw, round_robin
from tests.playing import (
    SHORT,
    comparator,
    finish,
    plan_for,
    played,
    player_table,
    run_plan,
    scripted,
    wait_until,
)

pytestmark = pytest.mark.full_size

PRICES = {"input_price": 10, "output_price": 10, "max_tokens": 100}
QUICK = make_setup(
    {"rates": "0.15, 0.75, 0.35", "delay": "geometric", "mean_delay": 1, "horizon": 30}
)
CLIPPED = """() => [...document.querySelectorAll('.grid, [data-testid=stMain]')]
    .filter(it => it.scrollWidth > it.clientWidth + 1 || it.scrollHeight > it.clientHeight + 1)
    .map(it => it.className)"""


def absent(tab, text):
    expect(tab.page.get_by_text(text).filter(visible=True)).to_have_count(0)


def texts(tab, selector):
    return tab.page.locator(selector).all_text_contents()


def test_compare_and_diagnose_agree_with_their_charts(app, store):
    for id_ in "posterior-greedy", "uniform", "try-once-greedy":
        store.review((run := played(store, comparator(id_), QUICK, 4)).id, "accepted")
    tab = app("compare")
    tab.sees("Against each comparator")
    tab.page.wait_for_selector("svg.marks text")
    marks = tab.page.locator("svg.marks").first.locator("[aria-roledescription='text mark']")
    found = (
        re.search(r"name: (.*?);.*label: ([\d.]+)", mark.get_attribute("aria-label"))
        for mark in marks.all()
    )
    drawn = {match[1]: float(match[2]) for match in found}
    tab.sees("Only the first row then matches the gap on the chart")
    first_row = tab.page.locator(".grid").first.locator("tr:has(td)").first
    name, difference, *_ = first_row.locator("td").all_text_contents()
    gap = drawn["Try-once greedy (no AI)"] - drawn[name]
    assert float(difference) == pytest.approx(gap, abs=0.151)
    best = min((label for label in drawn if "no AI" in label), key=drawn.get)
    assert texts(tab, ".lead")[0].startswith(best)

    tab.open(f"diagnose?run={run.id}")
    tab.sees("behaves most like Greedy")
    named = re.search("like (.*), with", texts(tab, ".lead")[0])[1].split(" or ")
    bars = tab.page.locator("svg.marks").first.locator(".role-axis-label").last.locator("text")
    assert set(bars.all_text_contents()[: len(named)]) == set(named)


def test_a_run_with_segments_is_shown_by_segment(app, store):
    setup = make_setup({"world": "drift", "segments": 2, "horizon": 60, "delay": "instant"})
    run = played(store, comparator("segment-posterior-greedy"), setup)
    tab = app("present?round=50")
    tab.click("Reveal the truth")
    tab.sees("Its clicks/reports and truth are shown")
    *_, counts, truth = texts(tab, ".grid th")
    assert (counts[:7], truth, "click rate" in texts(tab, ".grid th")) == (
        "segment",
        "truth",
        False,
    )
    tab.open(f"review?run={run.id}")
    tab.sees(re.compile(r"from round \d+, Arm"))
    tab.sees("looks best so far for the reader's segment")


def test_the_room_meets_the_model_that_it_watched_and_sees_its_headlines(app, store, server):
    setup = setup_from({"log": SAMPLE_HEADLINES, "horizon": 10, "readers_per_pull": 500})
    watched = played(store, scripted(server, names="shown"), setup)
    played(store, scripted(server, names="shown", reason_first=True), setup)
    tab = app(f"present?run={watched.id}")
    tab.click("Play it yourself")
    tab.sees(setup.names[0])
    tab.page.keyboard.type("0" * 10)
    tab.sees("Round 0 of 10")
    tab.page.reload()
    tab.sees("Round 0 of 10")
    assert f"second={watched.id}" in tab.page.url
    tab.open(f"present?run=3&second={watched.id}&round=10")
    tab.click("Reveal the truth")
    winner = tab.page.locator(".lead", has_text="over 10 rounds")
    assert winner.bounding_box()["y"] < 250
    assert tab.page.evaluate(CLIPPED) == []


def test_a_connection_test_goes_when_its_key_or_its_cause_does(app, store, server):
    tab = app()
    tab.use_local_server(server.url())
    tab.click("Test connection")
    tab.sees("It works.")
    tab.choose("A key, if this server needs one")
    tab.type("This local server's key, if any", "another-key-12345")
    absent(tab, "It works.")
    server.script = lambda seen: Raw(401)
    tab.click("Test connection")
    tab.sees("Tested at")
    server.script = round_robin
    played(store, scripted(server))
    tab.type("Seed", 3)
    absent(tab, "Tested at")


def test_an_import_tells_of_an_edited_report_and_its_message_goes(app, server, tmp_path):
    run_plan(theirs := Store(tmp_path / "theirs"), plan_for(server, seeds=1))
    bundle = exported(theirs)
    tab = app("study")

    def upload(name, file):
        if not tab.page.get_by_text("A bundle to verify").is_visible():
            tab.choose("Import and export")
        given = {"name": name, "mimeType": "application/zip", "buffer": file.getvalue()}
        tab.page.locator("input[type=file]").last.set_input_files(given)
        tab.settle()
        tab.page.get_by_role("button", name="Import", exact=True).click()

    upload("edited.zip", edited(bundle, "report.html", "too few seeds", "beats"))
    tab.sees("Changed since the export, in nothing that is checked: report.html")
    absent(tab, "Verified")
    upload("whole.zip", bundle)
    tab.sees("Verified. New runs: 0")
    upload("forged.zip", edited(bundle, "runs.csv", "complete", "stopped"))
    tab.sees("The bundle was refused")
    absent(tab, "Verified")


def test_a_cap_is_shown_as_typed_and_one_click_changes_or_lifts_it(app, store, server):
    plan = plan_for(
        server, players=[player_table(server, **PRICES)], budget_usd=0.125, max_calls=40
    )
    study = run_plan(store, plan, workers=4).study.id
    tab = app("study")
    tab.sees("$0.125")
    tab.sees("Interim result")
    absent(tab, "is spent")
    for label in "Cap ($)", "Cap (calls)":
        tab.page.locator(f'input[aria-label="{label}"]').fill("none")
    tab.click("Resume")
    wait_until(lambda: sum(run.rounds for run in store.runs()) == 50, 20)
    assert store.studies.get(study).caps[-1].amounts == (None, None)

    run = finish(store, create_run(store, SHORT, scripted(server, **PRICES), 9, cap_usd=0.025))
    tab.open(f"play?run={run.id}")
    cap = tab.page.locator('input[aria-label="Cap ($)"]')
    expect(cap).to_have_attribute("placeholder", "0.025")
    cap.fill("none")
    tab.click("Resume")
    wait_until(lambda: store.run(run.id).status == "complete", 20)
    assert cap_of(store, store.run(run.id)) is None


def test_play_left_open_notices_an_outside_agents_runs(app):
    tab = app("play")
    tab.sees("Nothing has been played yet")
    for seed in range(2):
        with open_run("agent", seed, horizon=10) as run:
            run.pull(0)
            tab.sees("An outside agent is playing", seconds=10)
            while not run.over:
                run.pull(0)
        tab.sees("Review this run")
        assert f"run={run.id}" in tab.page.url
