"""Pages run with no browser."""

import json
from functools import cache

import altair as alt
from streamlit.testing.v1 import AppTest

from tests.playing import ROOT


def open_app(page="setup", **query):
    app = AppTest.from_file(str(ROOT / "app.py"), default_timeout=120)
    if page != "setup":
        app.run().switch_page(f"pages/{page}.py")
    app.query_params.update(query)
    assert not app.run().exception
    for chart in app.get("vega_lite_chart"):  # the app leaves this check to the tests
        check_chart(chart.proto.spec)
    return app


@cache
def check_chart(spec):
    alt.Root.validate(json.loads(spec))


def text_of(app):
    return " ".join(element.proto.body for element in app.get("html"))


def all_text(app):
    plain = (*app.text, *app.caption, *app.subheader, *app.code)
    return " ".join([text_of(app), *(element.value for element in plain)])


def button(app, label):
    return next(button for button in app.button if button.label == label)


def key_field(app):
    """On Setup, with Anthropic as the player."""
    app.segmented_control(key="provider").set_value("anthropic").run()
    return next(field for field in app.text_input if field.label == "Anthropic key")
