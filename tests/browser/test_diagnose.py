from playwright.sync_api import expect

from tests.loopback import choose


def test_the_example_model_is_diagnosed(app):
    tab = app("diagnose")
    tab.click("Load example runs")
    for text in ("Behaves like", "Suffix failure", "What each would have done in round 200"):
        tab.sees(text)
    tab.page.locator(".vega-embed g.mark-symbol.role-mark path").nth(40).click(force=True)
    tab.sees("What each would have done in round 4")  # 40 to 43: neighbours overlap
    tab.choose("By experiment")
    for text in ("million parameters", "Conclusion", "Delay-aware", "An example pair"):
        tab.sees(text)
    expect(tab.page.get_by_text("AI-generated answer")).to_have_count(2)


def test_probes_show_their_cost_and_then_run(app, server):
    server.script = lambda seen: choose(0)
    tab = app("diagnose")
    tab.choose("By experiment")
    tab.type("Pairs for each probe", 8)
    tab.use_local_server(server.url())
    tab.sees("80 calls")
    tab.click("Start the probes")
    tab.sees("favours an arm for being listed first")
