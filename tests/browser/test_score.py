"""The Score page in a real browser."""

import pytest

from tests.loopback import choose
from tests.playing import wait_until


@pytest.mark.full_size
def test_a_model_takes_the_test_once_whatever_is_clicked_and_its_card_fits_the_screen(
    app, server, store
):
    server.script = lambda seen: choose(seen.round % 5, "I go round and round, one after another.")
    tab = app()
    tab.click("Test your own model")
    tab.choose("Local server")
    tab.type("Server address", server.url())
    tab.type("Games of each kind", 1)
    tab.sees("640")
    tab.page.get_by_role("button", name="Start the test").dblclick()
    wait_until(lambda: len(server.seen) > 50)
    second = app("score")
    tab.page.reload()
    for each in (tab, second):
        each.sees("Download the card", seconds=180)
        each.sees("cannot be told from random play")
    assert (len(store.studies.ids()), len(server.seen)) == (1, 640)
    last = tab.page.get_by_text("Invalid answers: 0 of 640").bounding_box()
    assert last["y"] + last["height"] <= 720

    tab.click("Download the card")
    assert "AI-generated" in tab.download("Save report-card.html").read_text("utf-8")
    second.page.get_by_text("clicks lost in round").first.click()
    second.sees("Which arm would you pull?")
    second.choose("Show the answers")
    second.sees("The engine's move")
    second.page.go_back()
    second.sees("cannot be told from random play")
