import json
import tomllib
from pathlib import Path
from zipfile import ZipFile

import pytest
from playwright.sync_api import expect

from bandit_core.bundle.verify import verify
from bandit_core.shipped import EXAMPLE_RUNS
from tests.loopback import Say
from tests.playing import by_the_table

pytestmark = pytest.mark.full_size


def test_from_plan_to_report(app, server, browser, tmp_path):
    server.script = by_the_table
    tab = app("study")
    tab.type("Horizon (rounds)", 10)
    tab.click("Add this set-up")
    tab.click("Add this player")
    tab.choose("Local server")
    tab.type("Server address", server.url())
    tab.click("Add this player")
    tab.page.locator('input[aria-label="Seeds"]').fill("5")  # with no Enter
    tab.click("Download the plan")
    assert tomllib.loads(tab.download("Save plan.toml").read_text())["seeds"] == 5
    tab.page.get_by_role("dialog").get_by_role("button", name="Close").click()
    tab.type("Cap (calls)", 35)
    tab.choose("Reason before arm")
    tab.sees("The cap on calls is below the estimate")
    assert server.seen == []
    tab.click("Freeze and start")
    tab.sees("Interim result")
    assert len(server.seen) == 35
    tab.type("Cap (calls)", 1 + 100)  # with the trial for thinking
    tab.click("Resume")
    tab.sees("15/15")
    tab.sees("Holm p")
    with tab.download("Download the bundle").open("rb") as file:
        assert verify(file).runs == 15
    with ZipFile(tab.download("Download the report")) as files:
        assert "figures/setup1-regret.pdf" in files.namelist()
        report = Path(files.extract("report.html", tmp_path))
    offline = browser.new_context(offline=True).new_page()
    offline.goto(report.as_uri())
    expect(offline.get_by_text("15 of 15 planned runs are complete")).to_be_visible()
    expect(offline.locator("figure svg").first).to_be_visible()


def test_a_visitor_with_no_key_compares_and_diagnoses_the_example_runs(app):
    tab = app("compare")
    tab.click("Load example runs")
    tab.sees("On 8 seeds, SmolLM2-1.7B")
    for page in ("Compare", "Review", "Play"):
        tab.go(page)
        tab.sees("illion parameters")
    tab.go("Study")
    tab.sees("remembered its earlier rounds")
    tab.choose("Import and export")
    tab.page.locator("input[type=file]").first.set_input_files(EXAMPLE_RUNS)
    tab.page.get_by_role("button", name="Import", exact=True).click()
    tab.sees("Verified. New runs: 0.")
    tab.sees("135 million parameters")  # its study has opened

    tab.open("diagnose?run=1")
    tab.choose("The figures behind this")
    for text in ("late feedback?", "Suffix failure", "What each would have done in round 200"):
        tab.sees(text)
    move = tab.page.locator(".vega-embed g.mark-symbol.role-mark path").nth(40)
    tab.centre(move).click(force=True)  # which does not wait for the page to stand still
    tab.sees("What each would have done in round 4")  # 40 to 43: neighbours overlap
    tab.choose("By experiment")
    for text in ("million parameters", "Conclusion", "Engine", "An example pair"):
        tab.sees(text)
    expect(tab.page.get_by_text("AI-generated answer")).to_have_count(2)


def test_an_archive_is_asked_once_a_test_and_then_extended(app, server):
    def guess(seen):
        return Say(json.dumps({"rates": [0.01] * seen.prompt.count(' | "'), "reason": "Alike."}))

    server.script = guess
    tab = app("study")
    tab.choose("My own headlines")
    tab.click("Use made-up past tests")
    tab.sees("Kept 20 tests")
    tab.type("Horizon (rounds)", 10)
    tab.click("Add this set-up")
    tab.choose("Local server")
    tab.type("Server address", server.url())
    tab.click("Add this player")
    tab.choose("Ask once")
    tab.choose("Standard")
    tab.type("Seeds", 5)
    tab.click("Freeze and start")
    tab.sees("On 5 tests")
    tab.click("Extend")
    tab.type("Seeds", 7)
    tab.choose("Add set-ups")
    tab.choose("My own headlines")
    tab.click("Unchanged, so reuse them: 2 calls")
    tab.sees("On 7 tests")
    assert len(server.seen) == 1 + 7  # with the trial for thinking
