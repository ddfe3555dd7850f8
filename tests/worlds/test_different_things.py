"""Rows that are about different things are never added up in silence."""

import io
import random
import shlex

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bandit_core.errors import InputError
from bandit_core.shipped import SAMPLE_TESTS
from bandit_core.worlds.log_files import log_counts, unused_columns
from bandit_core.worlds.log_files.log_question import Question
from bandit_core.worlds.log_files.log_setup import setup_from_log
from tests.pages import all_text, button
from tests.playing import cli
from tests.worlds.test_counts import read
from tests.worlds.test_exports import typed

SAMPLE = SAMPLE_TESTS.read_text("utf-8")
STORIES = (
    "story_id,variant,impressions,clicks\n"
    "fog,A,1000,200\nfog,B,9000,1700\nhail,A,9000,400\nhail,B,1000,30\n"
)
METRICS = (
    '"metric","variation","users","totalValue","perUserValue"\n'
    "Read,Old,5000,200,0.04\nRead,New,5000,300,0.06\nLeft,Old,5000,2500,0.5\nLeft,New,5000,2000,0.4\n"
)


def games(setup):
    """Each game's rates by the arms' names."""
    if not setup.archive:
        return {frozenset(zip(setup.names, setup.rates, strict=True))}
    tests = setup.archive.held.values()
    return {frozenset(zip(test.headlines, test.rates, strict=True)) for test in tests}


def game(**rates):
    return frozenset(rates.items())


def question_about(text, **fields):
    with pytest.raises(Question) as raised:
        read(text, **fields)
    return raised.value


def answered(text, words, **fields):
    [answer] = (answer for answer in question_about(text, **fields).answers if words in answer.text)
    return games(read(text, **fields | {answer.setting: answer.value})[0])


def test_the_variant_that_lost_both_stories_is_never_the_best():
    assert "The column story_id splits" in question_about(STORIES).asked
    assert answered(STORIES, "a test") == {game(A=0.2, B=17 / 90), game(A=4 / 90, B=0.03)}
    assert answered(STORIES, "Add the rows up") == {game(A=0.06, B=0.173)}


@pytest.mark.parametrize("name", ["Story ID", "Slug", "headlineTestId", "Article", "Story", "Day"])
def test_a_test_column_of_any_name_is_asked_about(name):
    renamed = SAMPLE.replace("test,", f"{name},", 1)
    assert answered(renamed, f"Each {name} is a test") == games(read(SAMPLE)[0])


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("test_name", "Top Top Top"),
        ("test_date", "2026-05-01 2026-05-01 2026-05-02"),
        ("test_type", "x y x"),
    ],
)
def test_a_coarser_column_before_the_tests_id_is_not_taken_for_it(name, cells):
    rows = [
        (cell, f"{number},{arm}{number},900,{9 * number + len(arm)}")
        for number, cell in enumerate(cells.split(), 1)
        for arm in ("Fog", "Sleet")
    ]
    clean = "test_id,headline,impressions,clicks"
    text = "\n".join([f"{name},{clean}", *map(",".join, rows)])
    assert read(text)[0] == read("\n".join([clean, *(row for _, row in rows)]))[0]


def test_headlines_that_differ_only_in_capitals_are_two_variants():
    text = "test,variant,headline,impressions,clicks\n1,A,Fog,1000,90\n1,B,FOG,1000,10\n"
    text += "1,C,Hail,1000,60\n2,A,Sun,1000,5\n2,B,Rain,1000,9\n"
    assert game(Fog=0.09, FOG=0.01, Hail=0.06) in answered(text, "capitals")


def test_campaigns_of_two_subjects_each_are_tests():
    rows = [
        f"{campaign},Variation {letter},{campaign} {letter},All,"
        f"2026-0{month}-03 09:00:00,2000,{clicks},1.5%"
        for month, campaign in enumerate(["Maps", "Tents", "Boots"], 1)
        for letter, clicks in (("A", 40 * month), ("B", 60))
    ]
    header = "Campaign Name,Variant Name,Subject,List,Send Time,"
    header += "Successful Deliveries,Unique Clicks,Click Rate"
    found = answered("\n".join([header, *rows]), "Each Campaign Name is a test")
    assert (len(found), frozenset([("Tents A", 0.04), ("Tents B", 0.03)]) in found) == (3, True)


def test_metrics_are_not_added_up_in_one_test_or_in_several():
    assert answered(METRICS, "Keep only Read") == {game(Old=0.04, New=0.06)}
    header, *rows = METRICS.splitlines()
    twice = "\n".join([f"test,{header}", *(f"{test},{row}" for test in "ab" for row in rows)])
    for fields in ({}, {"test_column": "test"}, {"where": "test=b"}):
        assert answered(twice, "Keep only Left", **fields) == {game(Old=0.5, New=0.4)}


def test_an_email_goes_by_the_subject_that_its_readers_saw():
    text = "Title,Subject,Successful Deliveries,Unique Clicks\n"
    text += "Draft 2,Fog,900,9\nDraft 1,Hail,900,18\n"
    assert games(read(text)[0]) == {game(Fog=0.01, Hail=0.02)}


@pytest.mark.parametrize("who", ["7", "u7"])
def test_a_row_for_each_view_and_each_click_is_counted(who):
    events = [("old", "click")] * 5 + [("new", "Click")] * 20 + [("new", "purchase")]
    events += [("old", "view")] * 50 + [("new", "View")] * 80
    random.Random(0).shuffle(events)
    text = "\n".join(["who,group,action", *(f"{who},{arm},{event}" for arm, event in events)])
    setup, notes = read(text, horizon=10)
    assert (games(setup), "1 row as neither" in notes[-1]) == ({game(old=0.1, new=0.25)}, True)


def test_a_blank_is_no_clicks_where_the_file_never_writes_a_zero():
    setup, notes = read("Ad name,Impressions,Link clicks\nFog,4000,200\nHail,3000,\n")
    assert (games(setup), "blank is taken" in notes[-1]) == ({game(Fog=0.05, Hail=0)}, True)


@pytest.mark.parametrize(
    ("name", "days"),
    [("When", ["2026-03-01", "2026-03-02"]), ("x", ["1 Mar 2026", "Mar 2"]), ("Day", ["1", "2"])],
)
def test_rows_that_differ_only_by_day_add_up(name, days):
    rows = [
        f"{day},{arm},1000,{clicks},1.25" for day in days for arm, clicks in (("a", 9), ("b", 20))
    ]
    text = "\n".join([f"{name},ad,impressions,clicks,Spent", *rows])
    assert read(text)[0].log.rows == {"a": 2_000, "b": 2_000}


def test_tests_in_merged_cells_of_an_unknown_column_are_asked_about():
    question_about("Slug,headline,impressions,clicks\na,A,900,9\n,B,900,5\nb,C,900,7\n,D,900,3\n")


USUAL = ["test", "experiment", "headline", "title", "story", "variant", "campaign", "day", "id"]
NAMES = st.sampled_from(USUAL) | st.text("abcdefgh _", min_size=1, max_size=8).filter(str.isalpha)


@settings(max_examples=300)
@given(
    names=st.lists(NAMES, min_size=3, max_size=3, unique=True),
    order=st.permutations(range(6)),
    sizes=st.lists(st.integers(2, 4), min_size=3, max_size=6),
    id_form=st.sampled_from(["t{}", "{}", "2026-01-1{}"]),
)
def test_columns_of_any_name_and_order_give_the_same_games_or_a_question(
    names, order, sizes, id_form
):
    """Beside the test and the headline stand a desk, which is coarser, and a rate."""
    rows = [
        (
            id_form.format(test),
            f"Line {test}{arm}",
            f"desk {test // 2}",
            f"0.0{arm + 1}",
            900,
            9 * arm + test,
        )
        for test, size in enumerate(sizes)
        for arm in range(size)
    ]
    table = [(*names, "share", "impressions", "clicks"), *rows]
    text = "\n".join(",".join(str(row[at]) for at in order) for row in table)
    expected = {
        frozenset((row[1], row[5] / 900) for row in rows if row[0] == test) for test, *_ in rows
    }
    try:
        setup = read(text)[0]
    except InputError as error:
        assert "-column" in str(error)  # the flag that answers it
        setup = read(text, test_column=names[0], arm_column=names[1])[0]
    assert games(setup) == expected


def test_the_command_line_names_the_flags_that_answer(tmp_path):
    (file := tmp_path / "log.csv").write_text(METRICS)
    command = ["baselines", "--log", file, "--horizon=10", "--seeds=1"]
    asked = cli(*command)
    [flag] = (line.partition(": ")[2] for line in asked.stderr.splitlines() if "only Read" in line)
    assert (asked.exit_code, cli(*command, *shlex.split(flag)).exit_code) == (2, 0)


def test_the_page_asks_with_buttons():
    page = typed(STORIES)
    assert "The column story_id splits" in all_text(page)
    assert "Kept 2 tests" in all_text(
        button(page, r"Each story\_id is a test of its own").click().run()
    )
    page = button(typed(METRICS), "Keep only Read").click().run()
    assert "2 arms of 5,000 to 5,000 impressions, with 500 clicks" in all_text(page)
    assert "The column metric splits" in all_text(button(page, "Ask me again").click().run())


@pytest.mark.parametrize("header", ["test_id,headline", "test_id,variant"])
def test_an_archive_past_the_limit_is_refused(monkeypatch, header):
    for module in unused_columns, log_counts:
        monkeypatch.setattr(module, "MOST_ARMS", 9)
    arms = "ab" if "variant" in header else ["a{}", "b{}"]
    rows = (f"{test},{arm.format(test)},900,9" for test in range(5) for arm in arms)
    data = "\n".join([f"{header},impressions,clicks", *rows]).encode()
    with pytest.raises(InputError, match="counting each test's own, which is the limit"):
        setup_from_log(io.BytesIO(data), "large.csv", {})


NUMBERED = STORIES.replace("fog,", "1,").replace("hail,", "2,")
HARDER = {
    **{name: NUMBERED.replace("story_id", name) for name in ("account_id", "strategy", "leads_id")},
    "version": STORIES.replace("fog,", "1.1,")
    .replace("hail,", "1.2,")
    .replace("story_id", "version"),
    "column 1": STORIES.replace("story_id", ""),
    "metric": STORIES.replace("fog,", ",")
    .replace("hail,", "bounce,")
    .replace("story_id", "metric"),
    "test_date": STORIES.replace("fog,", "2026-05-01,")
    .replace("hail,", "2026-06-01,")
    .replace("story_id", "test_date"),
    "id": "id,headline,impressions,clicks\n1,Fog,900,90\n2,FOG,900,9\n3,Hail,900,60\n",
    "slug": "slug,variant,event\n"
    + "".join(f"{s},{v},view\n" * 9 + f"{s},{v},click\n" for s in "xy" for v in "AB"),
}


@pytest.mark.parametrize("column", HARDER)
def test_a_column_that_looks_harmless_is_asked_about_too(column):
    assert f"column {column}" in question_about(HARDER[column]).asked
