import csv
import os
import threading

import pytest
from playwright.sync_api import expect

from tests.loopback import Raw, Say, choose, round_robin
from tests.playing import KEY, calls_of, played, scripted, wait_until
from tests.real_models import ollama

pytestmark = pytest.mark.full_size


@pytest.fixture
def real_model(tmp_path):
    with ollama(tmp_path) as (url, _):
        yield url


@pytest.mark.real_model
def test_a_real_model_plays_and_is_reviewed_and_compared(app, real_model, store):
    rounds = int(os.environ.get("LLM_BANDIT_TEST_ROUNDS", 10))
    tab = app()
    tab.type("Horizon (rounds)", rounds)
    tab.use_local_server(real_model)
    tab.click("Start")
    tab.sees("AI-generated answer")
    tab.sees("Review this run", seconds=30 * rounds)
    tab.click("Review this run")
    tab.sees("Raw answer (AI-generated)")
    tab.click("Accept")
    tab.click("Compare")
    tab.sees("has 1 counted seed")
    [run] = store.runs()
    print(run)
    assert (run.status, run.calls, run.decision) == ("complete", rounds, "accepted")
    assert run.invalid < rounds / 2
    expect(tab.page.locator(".grid").last).to_contain_text(f"{round(run.regret, 9):.1f}")


def test_with_no_key_a_comparator_goes_through_the_same_pages(app, store):
    tab = app()
    tab.type("Horizon (rounds)", 10)
    tab.page.get_by_role("button", name="Start").hover()
    for _ in range(2):  # a double click, at a person's pace
        tab.page.mouse.down()
        tab.page.mouse.up()
        tab.page.wait_for_timeout(40)
    tab.sees("A comparator's choice (no AI)")
    tab.click("Review this run")
    tab.click("Accept")
    tab.click("Compare")
    tab.sees("Thompson sampling (no AI) has 1 counted seed")
    assert len(store.runs()) == 1


def test_clicking_about_neither_stops_nor_doubles_a_run(app, server, store):
    allowed = threading.Semaphore(1 + 3)  # the trial for thinking, and three rounds
    server.script = lambda seen: allowed.acquire(timeout=120) and round_robin(seen)
    tab = app()
    tab.type("Horizon (rounds)", 20)
    tab.use_local_server(server.url())
    tab.click("Play one round")
    tab.sees("1/20")
    tab.settle()
    tab.page.locator(".vega-embed svg.marks").first.evaluate("svg => svg.dataset.mine = 1")
    tab.click("Step")
    tab.sees("2/20")
    expect(tab.page.locator("svg[data-mine]")).to_have_count(1)  # updated, and not rebuilt
    tab.click("Continue")
    tab.go("Setup")
    tab.go("Play")
    tab.page.reload()
    second = app("play")
    second.sees("3/20")
    tab.page.close()
    second.click("Stop")
    second.sees("stopping")
    allowed.release(100)
    second.sees("Stopped after 4 of 20 rounds")
    second.click("Resume")
    second.sees("20/20")
    assert [seen.round for seen in server.seen] == [1, *range(1, 21)]


def test_a_run_outlives_a_restart_and_a_hang_and_two_tabs_decide_on_it(app, server, store):
    server.script = lambda seen: server.hang(seen) if seen.round == 4 else round_robin(seen)
    tab = app("?horizon=10")
    tab.use_local_server(server.url())
    tab.click("Start")
    tab.sees("3/10")
    wait_until(lambda: len(server.seen) == 1 + 4)  # with the trial for thinking
    app.kill_and_restart()
    tab.page.reload()
    tab.sees("The program that was playing this run ended")
    tab.click("Resume")
    wait_until(lambda: len(server.seen) == 1 + 5)
    tab.click("Stop")
    tab.click("Abandon it")
    tab.sees("abandoned on request")
    server.script = round_robin
    tab.click("Resume")
    tab.sees("10/10")
    assert [move.arm for move in store.moves(1)] == list(range(10))

    tab.click("Review this run")
    other = app("review")
    tab.click("Accept")
    wait_until(lambda: store.reviews(1))
    other.click("Reject")
    other.sees("decided elsewhere")
    assert [review.decision for review in store.reviews(1)] == ["accepted"]


def test_a_typed_key_follows_the_pages_but_not_a_reload(app, server, store, home):
    server.script = lambda seen: Raw(401, {"error": f"{KEY} is wrong"})
    tab = app()
    tab.choose("Anthropic")
    tab.type("Anthropic key", KEY)
    tab.go("Compare")
    tab.go("Setup")
    tab.choose("Model settings")
    tab.type("Server address", server.url("anthropic"))
    tab.sees(f"127.0.0.1:{server.server_port}")
    tab.click("Start")
    tab.sees("The key was refused")
    assert KEY in str(server.seen[0].headers)
    assert KEY not in tab.page.inner_text("body") + tab.page.url
    assert not any(KEY.encode() in file.read_bytes() for file in home.glob("bandit*"))
    tab.page.reload()
    tab.click("Resume")
    tab.sees("There is no Anthropic key")


def test_a_models_words_stay_text(app, server, store):
    bait = f'=1+1 **bold** ![x]({server.url()}/x.png) <img src="{server.url()}/y.png">'
    server.script, server.models = (
        lambda seen: choose(1, bait) if seen.round != 5 else Say("=refused"),
        [bait],
    )
    run = played(store, scripted(server).model_copy(update={"model": bait}))
    store.review(run.id, "accepted", bait)
    tab = app("review")
    for page in ("review", "play", "present", "compare", "diagnose", "audit"):
        tab.open(page)
        tab.sees("=1+1 **bold** ![x](")
        expect(tab.page.locator("img[src*='.png'], strong:has-text('bold')")).to_have_count(0)
    tab.page.get_by_test_id("stDataFrame").hover()
    expect(tab.page.get_by_role("button", name="Fullscreen")).to_be_visible()
    expect(tab.page.get_by_role("button", name="Download as CSV")).to_be_hidden()  # of one page
    with tab.download("Export CSV").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    assert (len(rows), rows[4]["answer"]) == (len(calls_of(store, run)), "'=refused")
    assert {row[name] for row in rows[5:] for name in ("reason", "model")} == {f"'{bait}"}
    tab.go("Setup")
    tab.use_local_server(server.url())
    tab.click("Start")
    wait_until(lambda: len(store.runs()) == 2)


def test_a_newcomer_reaches_a_verdict_in_eight_clicks_and_back_retraces_them(app, store, server):
    tab = app()

    def entries():
        return tab.page.evaluate("history.length")

    at_first = entries()
    tab.click("A quick game")  # 1
    tab.use_local_server(server.url())  # 2, and 3 for its address
    assert entries() == at_first
    tab.page.get_by_role("button", name="Play five seeds").dblclick()  # 4
    tab.sees("Review these runs", seconds=90)
    assert (entries(), len(server.seen)) == (at_first + 1, 1 + 150)  # with the trial call
    tab.settle()
    tab.click("Review these runs")  # 5
    tab.click("Accept this study's 5 runs")  # 6
    tab.sees("On 5 seeds", seconds=90)
    assert "/compare" in tab.page.url

    for _ in range(3):
        tab.page.go_back()
        tab.settle()
    tab.sees("Three stories, 30 rounds")
    assert "delay=geometric" in tab.page.url
    tab.click("Start")
    tab.sees("Review this run")
    assert tab.page.evaluate("history.back(), 0") == 0
    tab.sees("Three stories, 30 rounds")
