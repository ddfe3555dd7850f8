"""The Score page in a real browser."""

from zipfile import ZipFile

import pytest

from tests.loopback import choose
from tests.playing import wait_until


@pytest.mark.full_size
def test_a_model_takes_the_test_once_whatever_is_clicked_and_its_scores_fit_the_screen(
    app, server, store
):
    server.script = lambda seen: choose(
        seen.round % (2 if seen.is_a_puzzle else 5), "I go round and round, one after another."
    )
    tab = app()
    tab.click("Test your own model")
    tab.choose("Local server")
    tab.type("Server address", server.url())
    tab.type("Games of each kind", 1)
    tab.sees("660")
    tab.page.get_by_role("button", name="Start the test").dblclick()
    wait_until(lambda: len(server.seen) > 50)
    second = app(f"score?study={store.studies.ids()[0]}")
    tab.page.reload()
    for each in (tab, second):
        each.sees("Download the card", seconds=180)
        each.sees("cannot be told from random play")
    assert (len(store.studies.ids()), len(server.seen)) == (1, 1 + 660)  # with the trial call
    tab.sees("Invalid answers: 0 of 660")
    last = tab.page.get_by_text("with a margin of").first.bounding_box()  # the first mistake
    assert last["y"] + last["height"] <= 720

    tab.click("Download the card")
    assert "AI-generated" in tab.download("Save report-card.html").read_text("utf-8")
    second.page.get_by_text("clicks lost in a game").first.click()
    second.sees("Question 1 of")
    second.click("Reveal")
    second.sees("The engine's move")
    second.page.go_back()
    second.sees("cannot be told from random play")


@pytest.mark.full_size
def test_the_example_leads_to_a_leaderboard_whose_rows_open_and_compare(app, browser, tmp_path):
    tab = app("score")
    tab.click("See an example")
    tab.sees("Download the card", seconds=180)
    tab.click("Leaderboard")
    for row in (0, 1):
        tab.page.get_by_test_id("stCheckbox").nth(row).click()
    tab.sees("They met the same puzzles")
    tab.page.get_by_role("link", name="SmolLM2-135M-Instruct").click()
    tab.sees("Download the card")
    tab.page.go_back()
    tab.click("Download as a site")
    tab.sees("Save leaderboard.zip", seconds=180)
    with ZipFile(tab.download("Save leaderboard.zip")) as site:
        site.extractall(tmp_path / "site")

    phone = browser.new_page(viewport={"width": 390, "height": 800}, color_scheme="dark")
    phone.goto((tmp_path / "site/index.html").as_uri())
    assert phone.evaluate("document.documentElement.scrollWidth") <= 390
    phone.get_by_role("link", name="SmolLM2-135M-Instruct").click()
    assert "AI-generated" in phone.content()
    assert phone.evaluate("document.documentElement.scrollWidth") <= 390
