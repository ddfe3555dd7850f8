"""docs/seminar.md, click by click. The `app` fixture fails on any request to another address."""

import re
import socket

import pytest
from playwright.sync_api import expect

from bandit_core.play.start import create_run
from bandit_core.players import PERSON
from bandit_core.shipped import SAMPLE_LOG
from bandit_core.worlds.catalogue import make_setup
from tests.loopback import choose
from tests.playing import cli, played, player_flags, scripted

pytestmark = pytest.mark.full_size

OVERFLOW = "main => main.scrollHeight - main.clientHeight"
SMALL_TEXT = """() => {
  const small = [], texts = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
  while (texts.nextNode()) {
    const text = texts.currentNode.textContent.trim(), part = texts.currentNode.parentElement;
    const isSeen = part.checkVisibility({ visibilityProperty: true, opacityProperty: true })
      && part.getBoundingClientRect().width > 2;
    if (text && isSeen && parseFloat(getComputedStyle(part).fontSize) < 23.95) small.push(text);
  }
  return small;
}"""
CUT_OFF = """() => [...document.querySelectorAll(".notice, .grid, [class*=st-key-answer]")]
  .filter(part => part.scrollHeight > part.clientHeight + 2
    || part.scrollWidth > part.clientWidth + 2)
  .map(part => part.innerText)"""


def assert_fits_a_projector(tab):
    """Nothing is clipped at 1280x720, and the back row can read it at 1920x1080."""
    page = tab.page
    tab.settle()
    assert (page.get_by_test_id("stMain").evaluate(OVERFLOW), page.evaluate(CUT_OFF)) == (0, [])
    page.set_viewport_size({"width": 1920, "height": 1080})
    page.wait_for_function(f"() => ({SMALL_TEXT})().length === 0")  # a chart is drawn again
    page.set_viewport_size({"width": 1280, "height": 720})
    page.wait_for_function(
        f"() => ({OVERFLOW})(document.querySelector('[data-testid=stMain]')) < 1"
    )
    tab.settle()


@pytest.fixture
def phones(browser):
    """Lets the room join, and opens its address on loopback in so many separate browsers."""
    windows = []

    def join(tab, count):
        tab.click("Let the room join")
        shown = tab.page.locator(".st-key-address").inner_text()
        join.port, code = re.search(r":(\d+)/(\w+)", shown).groups()
        for _ in range(count):
            windows.append(browser.new_context(viewport={"width": 390, "height": 750}))
            windows[-1].new_page().goto(f"http://127.0.0.1:{join.port}/{code}")
        tab.sees("in the room")
        return [window.pages[0] for window in windows]

    yield join
    for window in windows:
        window.close()


def vote(phone, heading, arm):
    expect(phone.get_by_role("heading")).to_have_text(heading)
    phone.get_by_role("button").nth(arm).click()
    expect(phone.get_by_role("status")).to_contain_text(f"You chose arm {arm}")


def test_the_seminar_script(app, store):
    tab = app("present")
    page = tab.page
    tab.click("Watch a real model")
    tab.sees("An outside agent's choice", seconds=90)
    page.keyboard.press("ArrowLeft")
    assert_fits_a_projector(tab)

    tab.click("Play it yourself")
    tab.sees("Round 1 of 30")
    expect(page.get_by_text("Regret", exact=True)).to_have_count(0)
    assert_fits_a_projector(tab)
    page.keyboard.type("012012011")
    tab.sees("Round 10 of 30")
    tab.settle()
    tab.click("Arm 2")
    tab.click("End the game here")
    tab.sees("Round 0 of 30")
    assert [move.arm for move in store.moves(store.runs()[-1].id)] == [0, 1, 2, 0, 1, 2, 0, 1, 1, 2]

    tab.sees("remembered its earlier rounds")
    expect(page.get_by_role("columnheader", name="truth")).to_have_count(0)
    tab.select("Speed", "100 rounds a second")
    page.keyboard.press("Space")
    tab.sees("over 10 rounds.")
    page.keyboard.press("t")
    expect(page.locator(".grid td:last-child")).to_have_text(["0.15", "0.75", "0.35"] * 2)
    assert_fits_a_projector(tab)

    tab.select("Run", "SmolLM2")
    tab.click("Ask the room")
    tab.sees("Question 1 of")
    page.keyboard.press("Space")
    tab.sees("The engine's move")
    assert_fits_a_projector(tab)

    tab.click("Verdict")
    tab.sees("An AI model (outside agent) beats Thompson sampling", seconds=90)
    assert_fits_a_projector(tab)


def test_three_phones_play_a_whole_game(app, store, phones):
    setup = make_setup({"rates": "0.123, 0.876, 0.456", "delay": "instant", "horizon": 10})
    run_id = create_run(store, setup, PERSON, 0)
    tab = app("present")
    room = first, second, third = phones(tab, 3)
    tab.sees("3 phones in the room")
    assert_fits_a_projector(tab)
    told = []
    first.on("response", lambda response: told.append(response))
    tab.click("Game")

    vote(first, "Round 1 of 10", 0)
    vote(first, "Round 1 of 10", 2)
    first.reload()
    expect(first.get_by_role("status")).to_contain_text("You chose arm 2")
    by_round = [(2, 2, 0), (2, 1, 0), (2, 1, None), *[(1, 0, 1)] * 7]
    for number, arms in enumerate(by_round, start=1):
        for phone, arm in zip(room, arms, strict=True):
            if arm is not None:
                vote(phone, f"Round {number} of 10", arm)
        tab.sees(f"Round {number} of 10")
        if number == 3:
            tab.sees("2 of 3 voted")
            tab.sees("Round 2: Arm 0, with 1 of 3 votes. Arm 1 had 1. Arm 2 had 1. A tie goes")
            assert_fits_a_projector(tab)
            assert "0.876" not in told[-1].text()
            tab.page.get_by_role("button", name="Close the vote").dblclick()
        else:
            tab.settle()
            tab.page.keyboard.press("Space")
    expect(second.get_by_role("status")).to_contain_text("Wait for the next question")
    assert [move.arm for move in store.moves(run_id)] == [2, 0, *[1] * 8]

    tab.click("The room's code")
    tab.click("End the voting")
    expect(third.get_by_role("status")).to_contain_text("The voting is over")
    with pytest.raises(ConnectionRefusedError):
        socket.create_connection(("127.0.0.1", phones.port))


def test_a_puzzles_reveal_sets_the_rooms_vote_beside_the_models(app, server, phones):
    cli("score", *player_flags(server), "--max-calls=20", "--workers=1")
    tab = app("present")
    [phone] = phones(tab, 1)
    tab.click("Puzzles")
    tab.sees("Question 1 of 20")
    vote(phone, "Which arm would you pull?", 1)
    assert "right move" not in phone.locator("body").inner_text()
    assert_fits_a_projector(tab)
    tab.page.keyboard.press("Space")
    for text in ("Arm 1, with 1 of 1 vote.", "AI-generated answer", "The expected rate of arm"):
        tab.sees(text)
    expect(phone.locator("#news")).to_contain_text("The right move: arm")
    expect(phone.get_by_role("button").first).to_be_disabled()
    assert_fits_a_projector(tab)
    tab.page.keyboard.press("ArrowRight")
    tab.sees("Question 2 of 20")
    expect(phone.get_by_role("status")).to_have_text("Choose an arm.")
    tab.click("The room's code")
    tab.click("End the voting")


def test_a_long_reason_is_whole_in_a_race_of_five_arms(app, store, server):
    server.script = lambda seen: choose(0, "a reason that goes on and on " * 9 + "to its end")
    setup = make_setup({"rates_from": "beta:1,1", "arms": 5, "horizon": 60})
    for player in (scripted(server), scripted(server, reason_first=True)):
        played(store, player, setup)
    tab = app("present?run=1&second=2&round=59")
    tab.sees("to its end")
    tab.page.keyboard.press("t")
    tab.sees("truth")
    assert_fits_a_projector(tab)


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
    tab.sees("Round 0 of 10")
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
