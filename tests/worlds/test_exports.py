"""Files that would give a wrong truth: totals, thin arms, several tests and ad exports."""

import pytest

from bandit_core.errors import InputError
from bandit_core.worlds.log_files.log_setup import setup_from
from tests.pages import all_text, open_app
from tests.worlds.test_counts import read

HEADER, TWO = "headline,impressions,clicks\n", "Fog,4000,200\nHail,6000,150\n"
BY_SEGMENT = "headline,segment,impressions,clicks\n"
PHONE, DESK = "Fog,phone,1000,80\nHail,phone,2000,50\n", "Fog,desk,3000,120\nHail,desk,4000,100\n"
TWO_TESTS = (
    "test,headline,impressions,clicks\n1,A,1000,200\n1,B,9000,1700\n2,A,9000,400\n2,B,1000,30\n"
)

# Each has the same two arms, with the number of rows that are left out of it.
EXPORTS = {
    "totals that are not the sum": (
        "Ads report\nAd name,Type,Impr.,Link clicks\nFog,Text,4000,200\nHail,Text,6000,150\n"
        'Total: Ads, --,"10,000",350\nTotal: Other ads, --,90,9\nTotal: Account, --,"10,090",359\n',
        3,
    ),
    "totals with no dashes": (f"{HEADER}{TWO}Total: Others,2000,150\nTotal: All,12000,500\n", 2),
    "a test's groups": (
        "test_group,headline,impressions,clicks\ncontrol,Fog,4000,200\nother,Hail,6000,150\n",
        0,
    ),
    "the label in another column": (
        "Status,Campaign,Impr.,Clicks\nOn,Fog,4000,200\nOff,Hail,6000,150\nTotal: All, --,12,1\n",
        1,
    ),
    "a cell more than the header": (f"{HEADER},10000,350,Grand total\n{TWO}", 1),
    "a total with no label": (f"{HEADER},10000,350\n{TWO}", 1),
    "a total of rows that are hidden": (f"{HEADER}{TWO}Grand Total,25000,700\n", 1),
    "a total that is known by its sum": (f"{HEADER}{TWO}All ads,10000,350\n", 1),
    "a total in another language": (f"{HEADER}{TWO}Итого,10000,350\n", 1),
    "a total that counts its ads": (f"{HEADER}{TWO}Results from 2 ads,10000,350\n", 1),
    "each ad in a campaign of its own": (
        "Campaign,Ad name,Impr.,Clicks\nSpring,Fog,4000,200\nAutumn,Hail,6000,150\n",
        0,
    ),
    "no header, and a rate": ("Fog,4000,200,5%\nHail,6000,150,2.5%\n", 0),
    "days with no traffic": (f"{HEADER}Fog,,\n{TWO}Hail,--,--\nHail,0,\n", 3),
    "a total for each arm": (
        "Ad set name,Day,# of Impressions,Clicks (all)\nFog,Mon,1000,50\nFog,Tue,3000,150\n"
        "Fog,Total,4000,200\nHail,Mon,6000,150\nHail,Total,6000,150\n",
        2,
    ),
    "rates and costs beside the counts": (
        "Keyword,Cost per 1000 impressions,Clicks (all),Link clicks,Ad impressions\n"
        "Fog,3,999,200,4000\nHail,4,999,150,6000\n",
        0,
    ),
    "words beside a letter": (
        "variant,headline,impressions,clicks\nA,Fog,4000,200\nB,Hail,6000,150\n",
        0,
    ),
    "no header": (TWO, 0),
    "no header, and the clicks first": ("Fog\t200\t4000\nHail\t150\t6000\n", 0),
}


@pytest.mark.parametrize("name", EXPORTS)
def test_an_export_gives_its_arms_and_says_what_it_left_out(name):
    text, left_out = EXPORTS[name]
    setup, notes = read(text)
    assert (setup.log.rows, setup.rates) == ({"fog": 4_000, "hail": 6_000}, (0.05, 0.025))
    assert (f"Left out {left_out} row" in " ".join(notes)) == bool(left_out)


@pytest.mark.parametrize(
    "name", ["Total eclipse tonight", "Total-body workout", "Total: a life in oil", "All aboard"]
)
def test_a_headline_that_begins_like_a_total_is_an_arm(name):
    setup, _ = read(f"{HEADER}{TWO}{name},5000,90\nTotal,15000,440\n")
    assert set(setup.names) == {"Fog", "Hail", name}


@pytest.mark.parametrize(
    "totals",
    [
        "Total,phone,3000,130\nTotal,desk,7000,220\n",
        "Fog,Total,4000,200\nHail,Total,6000,150\n",
        "Fog,All,4000,200\nHail,All,6000,150\n",
        ",phone,3000,130\nAll stories,desk,7000,220\n",
    ],
)
def test_a_total_is_no_arm_and_no_segment(totals):
    assert read(BY_SEGMENT + PHONE + DESK + totals)[0] == read(BY_SEGMENT + PHONE + DESK)[0]


def test_an_arm_too_thin_to_have_a_rate_is_left_out():
    for thin in ("Fluke,2,1\n", "Fluke,60,9\n"):
        setup, notes = read(HEADER + TWO + thin)
        assert (setup.names, "too few impressions" in notes[-1]) == (("Fog", "Hail"), True)
        assert read(HEADER + TWO + thin, min_impressions=0, with_replacement=True)[0].arms == 3
    in_one_segment = "Fluke,phone,2,1\nFluke,desk,4000,90\n"
    setup, notes = read(BY_SEGMENT + PHONE + DESK + in_one_segment)
    assert (setup.names, "2 in the segment phone" in notes[-1]) == (("Fog", "Hail"), True)
    assert read(BY_SEGMENT + PHONE + DESK + in_one_segment.replace("2,1", "2,0"))[0].arms == 3


def test_an_arm_that_is_left_out_does_not_make_the_others_uneven():
    assert not read(f"{HEADER}Fog,5000,100\nHail,5000,150\nFluke,2,1\n")[0].log.uneven


def test_a_row_that_happens_to_add_up_those_above_it_is_an_arm_unless_it_is_last():
    assert read(f"{HEADER}{TWO}Sleet,10000,350\nSnow,5000,90\n")[0].arms == 4


def test_a_table_with_no_header_that_is_not_plain_is_refused():
    with pytest.raises(InputError, match="no header"):
        read("Fog,4000,200,7\nHail,6000,150,9\n")


def test_text_that_is_not_utf_8_is_refused_until_its_encoding_is_named():
    data = f"{HEADER}Привет мир,4000,200\nHail,6000,150\n".encode("cp1251")
    with pytest.raises(InputError, match=r"not UTF-8.*--encoding"):
        read(data)
    assert "Привет мир" in read(data, encoding="cp1251")[0].names
    with pytest.raises(InputError, match="encoding: name one"):
        read(data, encoding="Klingon")


def test_a_file_with_no_delays_plays_with_none_unless_they_are_asked_for():
    assert read(HEADER + TWO)[0].delays.delay == "instant"
    assert read(HEADER + TWO, slow_arms="best")[0].delays.delay == "pareto"


def typed(text):
    app = open_app(world="My log")
    app.segmented_control(key="log source").set_value("typed").run()
    return app.text_area(key="typed log").set_value(text).run()


@pytest.mark.parametrize(
    "text",
    [BY_SEGMENT + PHONE + DESK, "story,click,delay\n" + "a,1,2\na,0,0\nb,0,1\n" * 200],
    ids=["segments", "delays"],
)
def test_one_file_is_one_game_on_the_page_and_off_it(store, tmp_path, text):
    (file := tmp_path / "log.csv").write_text(text)
    next(widget for widget in typed(text).button if widget.label == "Play one round").click().run()
    store.send(1, "stop")
    setup = store.run(1).setup
    assert setup == setup_from({"log": file})
    assert setup != setup_from({"log": file, "segment_column": "none", "delay_column": "none"})


@pytest.mark.parametrize("column", ["test", "ABTest", "exp_id", "Trial", "Campaign"])
def test_several_tests_are_not_pooled_unasked(tmp_path, column):
    (file := tmp_path / "log.csv").write_text(text := TWO_TESTS.replace("test", column))
    assert setup_from({"log": file}).archive.past_test(0).rates in ([0.2, 17 / 90], [4 / 90, 0.03])
    assert "Kept 2 tests" in all_text(typed(text))
