import pytest
from playwright.sync_api import expect

from bandit_core.analysis.capabilities.tracking import conversation_counts
from tests.loopback import Say, pull, python
from tests.playing import wait_until
from tests.real_models import llama_cpp

pytestmark = pytest.mark.full_size


def test_a_conversation_is_played_reviewed_and_compared(app, server, store):
    bait = f"**bold** ![x]({server.url()}/x.png)"
    acts = [Say(bait), python(f"print({bait!r})")]
    server.script = lambda seen: (
        Say(f"notes {bait}") if seen.wants_notes else acts.pop(0) if acts else pull(0, 1, 2)
    )
    tab = app()
    tab.choose("Restless machines")
    tab.select("Task", "train: 3 machines")
    tab.choose("Memory and turns")
    tab.type("Context budget (tokens)", 2000)
    tab.use_local_server(server.url())
    tab.click("Start")
    tab.sees("50/50")
    expect(tab.page.get_by_text("True mean", exact=True)).to_have_count(0)
    tab.choose("Reveal the true means")
    expect(tab.page.get_by_text("True mean", exact=True)).to_have_count(1)
    tab.click("Review this run")
    for text in ("Compactions", "Followed after", f"notes {bait}"):
        tab.sees(text)
    expect(tab.page.locator("img[src*='.png'], strong:has-text('bold')")).to_have_count(0)
    tab.click("Accept")
    tab.click("Compare")
    tab.sees("none: a reference line")
    tab.go("Audit log")
    tab.choose("The whole request")
    tab.sees("tool_choice")


@pytest.fixture
def real_model(tmp_path):
    with llama_cpp(tmp_path) as (url, _):
        yield url


@pytest.mark.real_model
def test_a_real_model_plays_machines_and_is_reviewed(app, real_model, store):
    """The tiny model samples freely, so how many pulls it makes before giving up varies."""
    tab = app()
    tab.choose("Restless machines")
    tab.select("Task", "custom")
    tab.type("Pulls", 10)
    tab.use_local_server(real_model)
    tab.choose("Model settings")
    tab.type("Token cap, thinking included", 48)
    tab.click("Start")
    tab.sees("Review this run", seconds=2400)
    if store.runs()[0].status != "complete":  # ten invalid answers in a row stop it, once
        tab.click("Resume")
        wait_until(lambda: store.runs()[0].status == "complete", seconds=2400)
    tab.click("Review this run")
    tab.sees("Followed after")
    [run] = store.runs()
    calls = store.calls_of(run.id)
    print(run, conversation_counts(calls))
    pulls = sum(use.outcome == "pulled" for call in calls for use in call.tool_uses)
    assert (run.status, run.rounds, run.invalid) == ("complete", 10, 10 - pulls)
