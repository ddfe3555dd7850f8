"""A page's opening sentence, its chart and its table give the same numbers."""

import html
import os
import re
from unittest.mock import patch

import pyarrow as pa
import pytest
from hypothesis import Phase, example, given, settings
from hypothesis import strategies as st

from bandit_core.store import Store
from bandit_core.worlds.catalogue import make_setup
from tests.pages import all_text, open_app, text_of
from tests.playing import comparator, played

ROUNDING = 0.1001  # of two figures with one decimal each


def leads(app):
    return [html.unescape(lead) for lead in re.findall(r'<p class="lead">(.*?)</p>', text_of(app))]


def table(app, first_column):
    found = re.search(rf"<table><tr><th[^>]*>{first_column}</th>.*?</table>", text_of(app))[0]
    head, *rows = (re.findall(r"<t[hd].*?>(.*?)</t[hd]>", row) for row in found.split("</tr>")[:-1])
    return {html.unescape(row[0]): dict(zip(head, row, strict=True)) for row in rows}


def chart(app, column):
    """The rows of the first chart that has the column, by name."""
    for element in app.get("vega_lite_chart"):
        for data in (own.data.data for own in element.proto.datasets):
            rows = pa.ipc.open_stream(data).read_all().to_pylist()
            if rows and {column, "name"} <= set(rows[0]):
                return {row["name"]: row for row in rows}
    return {}


def numbers(text):
    return [abs(float(number)) for number in re.findall(r"-?\d+\.\d", text)]


@pytest.mark.full_size
@settings(max_examples=4, phases=[Phase.explicit, Phase.generate])
@example(players=["posterior-greedy"], seeds=1, segments=1)
@example(players=["uniform", "greedy", "ucb1"], seeds=5, segments=3)
@given(
    players=st.lists(st.sampled_from(["uniform", "greedy", "gittins"]), min_size=1, unique=True),
    seeds=st.integers(1, 7),
    segments=st.sampled_from([1, 3]),
)
def test_every_number_of_the_opening_sentence_is_in_the_chart_and_the_table(
    tmp_path_factory, players, seeds, segments
):
    store = Store(home := tmp_path_factory.mktemp("one result"))
    setup = make_setup({"horizon": 30, "rates": [0.2, 0.7, 0.4], "segments": segments})
    for player in map(comparator, players):
        for seed in range(seeds):
            store.review((run := played(store, player, setup, seed)).id, "accepted")
    with patch.dict(os.environ, LLM_BANDIT_HOME=str(home)):
        check_compare(open_app("compare"), seeds)
        check_diagnose(open_app("diagnose"))
        check_present(open_app("present", round="30"), run)


def check_compare(app, seeds):
    *best, verdict = leads(app)
    drawn, rows = chart(app, "regret"), table(app, "Against")
    players = {name: point["regret"] for name, point in drawn.items() if point["player"]}
    [ours] = (player for name, player in players.items() if name in verdict)
    # With no twin, each row has its own comparator's luck taken out, and the page says so.
    matching = 1 if "Only the first row then matches" in all_text(app) else len(rows)
    for name, row in list(rows.items())[:matching]:
        gap = ours - drawn[name]["regret"]
        assert float(row["Adjusted difference"]) == pytest.approx(gap, abs=ROUNDING / 2), name
    usual = rows["Thompson sampling"]
    shown = numbers(usual["Adjusted difference"] + usual.get("95% interval", ""))
    assert set(numbers(verdict)) <= set(shown)
    assert (f"{seeds} " in verdict, bool(numbers(verdict))) == (True, seeds >= 5)
    assert len(best) == (len(players) > 1)
    for sentence in best:
        first = min(players, key=players.get)
        assert sentence.startswith(first)
        assert numbers(sentence) == numbers(drawn[first]["label"])


def check_diagnose(app):
    [sentence], drawn, rows = leads(app), chart(app, "fit"), table(app, "Candidate")
    marked = [name for name, row in drawn.items() if row["note"]]
    assert marked == list(drawn)[: len(marked)]
    for name, point in drawn.items():
        assert float(rows[name]["Held-out fit"]) == pytest.approx(point["fit"], abs=ROUNDING / 2)
    if like := re.search(r"like (.*), with (\d+%)", sentence):
        assert sorted(like[1].split(" or ")) == sorted(marked)
        assert like[2] == rows[like[1].split(" or ")[0]]["Lapses"]


def check_present(app, run):
    [winner] = leads(app)
    each = re.search(r"Regret: (.*?)\. One", html.unescape(text_of(app)))[1].split("; ")
    assert winner.startswith(each[0].rpartition(" ")[0])
    [own] = (row for row in each if "(no AI)" in row)
    assert numbers(own) == [pytest.approx(run.regret, abs=ROUNDING / 2)]
