"""Tables of counts, and files as people have them."""

import io
import zipfile

import openpyxl
import pytest

from bandit_core.errors import InputError
from bandit_core.worlds.log_files.log_setup import setup_from_log

NAMES = ("It\u2019s \u201cFree\u201d, Zoë Says", "The Café \u2014 Reopened")
ROWS = [[NAMES[0], 2937, 246], [NAMES[1], 1000, 0]]
CLEAN = f'headline,impressions,clicks\n"{NAMES[0]}",2937,246\n{NAMES[1]},1000,0\n'
TABS = f"headline\timpressions\tclicks\r\n{NAMES[0]}\t2937\t246\r\n{NAMES[1]}\t1000\t0\r\n"


def read(data, **fields):
    file = io.BytesIO(data.encode() if isinstance(data, str) else data)
    return setup_from_log(file, "tests.csv", fields)


def workbook(**sheets):
    book = openpyxl.Workbook()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(out := io.BytesIO())
    return out.getvalue()


SAME = {
    "clean": CLEAN,
    "Windows": CLEAN.replace("\n", "\r\n").encode("cp1252"),
    "Unicode text": TABS.encode("utf-16"),
    "a byte-order mark": CLEAN.encode("utf-8-sig"),
    "pasted": TABS.replace("2937", "2,937").replace("1000", "1,000"),
    "thousands": CLEAN.replace("2937", '"2,937"').replace("1000", "1\u202f000"),
    "European": TABS.replace("\t", ";").replace("2937", "2.937").replace("246", "246,00"),
    "from R": CLEAN.replace(",0\n", ",0e+00\n").replace("1000", "1e+03").replace("246", "246.0"),
    "typed": CLEAN.replace(",2", ", 2").replace("headline,impressions,", "Title, Views, "),
    "Markdown": "".join(
        f"| {' | '.join(map(str, row))} |\n"
        for row in [["headline", "impressions", "clicks"], ["---"] * 3, *ROWS]
    ),
    "a title and a total": f"Spring tests, 2026\n\n{CLEAN},,\nTotal,3937,246\n",
    "a total first": CLEAN.replace("clicks\n", "clicks\nTotal: all ads,3937,246\n"),
    "a name in two rows": CLEAN.replace("2937,246", "2000,200") + f'"{NAMES[0].upper()}",937,46',
    "a workbook": workbook(
        Notes=[["Read me"]], Data=[["Report"], [], ["Headline", "Impressions", "Clicks"], *ROWS]
    ),
}


@pytest.mark.parametrize("name", SAME)
def test_a_table_as_people_have_it_gives_the_clean_result(name):
    setup, _ = read(SAME[name], encoding={"Windows": "cp1252", "Unicode text": "utf-16"}.get(name))
    assert (setup.names, setup.rates) == (NAMES, (246 / 2937, 0))
    assert (list(setup.log.rows.values()), setup.label[:11]) == ([2937, 1000], "tests.csv (")


@pytest.mark.parametrize(
    "name", ["Price: €5", "Pokémon GO™ is here", '"I quit," she said', "All in"]
)
def test_a_pasted_name_is_kept_as_it_was_written(name):
    assert read(f"headline\tviews\tclicks\n{name}\t300\t9\nzz\t300\t9")[0].names == (name, "zz")


def test_a_row_an_impression_is_not_taken_for_counts_and_a_doubt_is_told():
    rows = "".join(f"{arm},{int(arm < 30)},50\n" for _ in range(10) for arm in range(70))
    setup, notes = read(f"item_id,click,views\n{rows}", horizon=10)
    assert (max(setup.rates), "If views counts a row's readers" in notes[-1]) == (1, True)


def test_a_table_of_counts_is_the_log_that_it_counts():
    rows = "arm,click\n" + "a,1\n" * 3 + "A,0e+00\n" * 9 + "b,0.0\n" * 12
    assert read(rows, horizon=10)[0] == read("arm,views,clicks\na,12,3\nb,12,0", horizon=10)[0]


def test_the_summary_says_how_it_was_read():
    assert "2 rows became 1" in read(SAME["a name in two rows"])[1][-1]
    assert "1 row as totals of other rows (row 7)" in read(SAME["a title and a total"])[1][-1]
    assert read(SAME["a workbook"])[1][0] == "Taking the sheet Data."


def test_a_file_of_many_tests_is_narrowed():
    many = "test_id,headline,impressions,clicks\n7,a,300,9\n7,b,300,3\n8,c,300,1\n8,a,300,2\n"
    assert read(many)[0].archive.tests == 2
    assert "pools 2 tests" in " ".join(read(many, pool_tests=True)[0].warnings())
    assert read(many, where="Test ID = 7.0")[0].rates == (0.03, 0.01)
    with pytest.raises(InputError, match=r"no row has 9 as its test_id. The first are: 7, 8"):
        read(many, where="test_id=9")


def test_it_says_when_the_counts_cannot_tell_the_best_arms_apart_and_how_many_readers_to_use():
    close, _ = read("arm,views,clicks\na,3000,246\nb,3000,240\nc,3000,100")
    assert "cannot tell its best arm from 1 of the others" in close.warnings()[-1]
    assert (close.suggested_readers, close.changed(readers_per_pull=100).suggested_readers) == (
        100,
        None,
    )
    assert read("arm,views,clicks\na,3000,900\nb,3000,100")[0].warnings() == []


def bomb():
    with zipfile.ZipFile(
        out := io.BytesIO(), "w", zipfile.ZIP_DEFLATED, compresslevel=1
    ) as archive:
        archive.writestr("xl/worksheets/sheet1.xml", bytes(200_000_001))
    return out.getvalue()


@pytest.mark.parametrize(
    ("data", "fields", "message"),
    [
        (CLEAN.replace("246", "2938"), {}, "Row 2 has 2,938 clicks from 2,937 impressions"),
        (CLEAN.replace("246", "-2"), {}, "Row 2 has '-2' as its clicks, which is negative"),
        (CLEAN.replace("1000", "1.000"), {}, "Row 3 .* could be thousands or a fraction"),
        (CLEAN.replace("246", "8.4%"), {}, "Row 2 .* is not a count"),
        (CLEAN.replace("246", ""), {}, "Row 2 .* is not a count"),
        (CLEAN.replace('"', ""), {}, "Row 2 has 4 cells.*Put quotes"),
        (CLEAN.replace("impressions", "reach"), {}, "choose the column of impressions"),
        ("ad,reach,clicks\na,900,1\nb,900,0", {"readers_per_pull": 9}, "Each arm has one row"),
        ("ad,views,clicks,ctr\na,12,005,246\nb,9,1,", {}, "Row 2 .* the end of a number"),
        ('ad\tviews\tclicks\n"a\t900\t1\n5" b\t900\t0\nc\t9\t1', {}, "Row 2 opens a quote"),
        ("test,ad,views,clicks\n1,a,9,1\n,b,9,2", {"where": "test=1"}, "Row 3 has no test"),
        (CLEAN, {"sheet": "Data"}, "only an .xlsx file has sheets"),
        (SAME["a workbook"], {"sheet": "June"}, "the workbook has these: Sheet, Notes, Data"),
        (SAME["a workbook"][:-50], {}, "not a whole .xlsx workbook"),
        (bomb, {}, "unpacks to over 200 MB"),
        (
            "arm,who,views,clicks\na,Old,300,3\nb,Old,300,4\na,Young,300,5",
            {"segment_column": "who"},
            "The segment Young has no rows for the arm b.*leave the segment column out",
        ),
    ],
    ids=range(16),
)
def test_a_bad_table_is_refused_with_the_cause(data, fields, message):
    with pytest.raises(InputError, match=message):
        read(data() if callable(data) else data, **fields)
