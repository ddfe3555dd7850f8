"""docs/seminar.md, click by click. The `app` fixture fails on any request to another address."""

import pytest
from playwright.sync_api import expect

from bandit_core.shipped import SAMPLE_LOG

pytestmark = pytest.mark.full_size

OVERFLOW = "main => main.scrollHeight - main.clientHeight"


def test_the_seminar_script(app, store):
    tab = app()
    page = tab.page
    tab.sees("Which would you show next?")  # 1

    tab.click("Play it yourself")  # 2
    tab.sees("Round 1 of 30")
    expect(page.get_by_text("Regret", exact=True)).to_have_count(0)
    page.keyboard.type("012012011")
    tab.sees("Round 10 of 30")
    tab.settle()
    tab.click("Arm 2")
    tab.click("End the game here")
    tab.sees("You ended this game after 10 of 30 rounds")
    assert [move.arm for move in store.moves(1)] == [0, 1, 2, 0, 1, 2, 0, 1, 1, 2]

    tab.go("Compare")  # 3
    tab.click("Load example runs")
    tab.sees("On 8 seeds")

    tab.go("Play")  # 4
    tab.select("Run", "Run 1:")
    tab.click("Meet the model")
    tab.sees("Round 0 of 30")
    expect(page.get_by_role("columnheader", name="truth")).to_have_count(0)
    page.keyboard.press("ArrowRight")
    tab.sees("Round 1 of 30")
    tab.sees("AI-generated answer")
    tab.select("Speed", "100 a second")
    page.keyboard.press("Space")
    tab.sees("over 10 rounds.")
    page.keyboard.press("t")
    truths = page.locator(".grid td:last-child")
    expect(truths).to_have_text(["0.15", "0.75", "0.35"] * 2)
    assert page.get_by_test_id("stMain").evaluate(OVERFLOW) == 0

    tab.go("Diagnose")  # 5
    tab.sees("Does it allow for late feedback?")
    tab.choose("By experiment")
    tab.sees("Conclusion")


def test_the_room_meets_the_model_on_its_episode(app, store, server):
    tab = app()
    tab.type("Horizon (rounds)", 10)
    tab.use_local_server(server.url())
    tab.click("Start")
    tab.sees("Review this run")
    tab.click("Present")
    tab.click("Play it yourself")
    for round_ in range(1, 11):
        tab.sees(f"Round {round_} of 10")
        tab.settle()
        tab.click("Arm 5")
    tab.click("Meet the model")
    tab.click("Step")
    for text in ("A person's choice", "AI-generated answer", "A person (no AI)"):
        tab.sees(text)
    assert tab.page.get_by_test_id("stMain").evaluate(OVERFLOW) == 0


def test_a_bookmark_reopens_the_setup_with_its_theme_and_charts_download(app):
    tab = app()
    tab.choose("Drifting clicks")
    tab.type("Horizon (rounds)", 37)
    tab.type("Seed", 4)
    again = app("?" + tab.page.url.split("?")[1])
    again.choose("The exact round 1 prompt")
    again.sees("Round 1 of 37")
    again.sees("recent clicks")
    again.sees("How each comparator plays", seconds=90)  # after which the page stays as it is
    expect(again.page.locator('input[aria-label="Seed"]')).to_have_value("4")
    expect(again.page.get_by_role("button", name="Start")).to_have_css(
        "background-color", "rgb(31, 99, 181)"
    )
    assert again.download("Download as PNG", hidden=True).read_bytes().startswith(b"\x89PNG")
    again.page.locator('button[aria-label="Show data"]').first.dispatch_event("click")
    assert "slow arms" in again.download("Download as CSV", hidden=True).read_text("utf-8-sig")


def test_a_model_plays_an_uploaded_log(app, server, store):
    tab = app()
    tab.choose("My own headlines")
    tab.page.locator("input[type=file]").set_input_files(SAMPLE_LOG)
    tab.sees("6 arms of")
    tab.type("Horizon (rounds)", 400)
    tab.sees("fewer than the 400 rounds")
    tab.type("Horizon (rounds)", 10)
    tab.use_local_server(server.url())
    tab.click("Start")
    tab.sees("Review this run")
    [run] = store.runs()
    assert (run.status, run.setup.arms, run.setup.log.own_delays) == ("complete", 6, True)


def test_a_model_is_sent_pasted_headlines(app, server, store):
    tab = app()
    tab.choose("My own headlines")
    tab.choose("Type or paste")
    tab.page.locator("textarea").first.fill(
        "headline\tviews\tclicks\nCats\t9,000\t90\nDogs\t9,000\t140"
    )
    tab.page.keyboard.press("Control+Enter")
    tab.click("Use 1,000 readers a pull")
    tab.type("Horizon (rounds)", 10)
    tab.use_local_server(server.url())
    tab.choose("Names shown")
    tab.sees("names of arms and segments will be sent")
    tab.click("Start")
    tab.sees("Review this run")
    assert ['"Dogs"' in seen.prompt for seen in server.seen[-10:]] == [True] * 10
