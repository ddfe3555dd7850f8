"""Reading one cell of a table, as people and their tools write it."""

import re
from decimal import Decimal
from functools import lru_cache
from unicodedata import normalize

CLICKS = dict.fromkeys(["1", "1.0", "1,0", "true", "yes"], True)
CLICKS |= dict.fromkeys(["0", "0.0", "0,0", "false", "no"], False)
NUMBER = re.compile(r"\+?\d{1,18}([.,]\d{0,20})?(e[+-]?\d{1,2})?", re.ASCII)
IN_THOUSANDS = re.compile(r"[1-9]\d{0,2}(?P<mark>[,. '\u2019])\d{3}((?P=mark)\d{3}){0,4}([.,]00?)?")
IN_LAKHS = re.compile(r"[1-9]\d?(,\d\d){1,5},\d{3}")
TOTAL_WORD = r"(?:grand[ -]?|sub[ -]?)?tota(?:ls?|les?|al)|summe|gesamt(?:summe|ergebnis)?"
TOTAL = re.compile(rf"(?:{TOTAL_WORD})(?P<of>( ?[:(]| [-\u2013\u2014] ).*)?")  # or "Total: Ads"
BLANK = " -\u2013\u2014"  # ad platforms write "--" in an empty cell
# In a log with a row for each event.
VIEW_EVENTS = (
    "view",
    "viewed",
    "impression",
    "shown",
    "seen",
    "exposure",
    "pageview",
    "page_view",
    "delivered",
)
CLICK_EVENTS = ("click", "clicked")
MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.?"
WEEKDAY = r"(mon|tues?|wed(nes)?|thu(rs?)?|fri|sat(ur)?|sun)(day)?\.?"
DAY = r"\d{1,4}[-./] ?\d\d?[-./] ?\d{1,4}\.?|\d\d?/\d\d?|20\d\d-(w?\d\d|q\d)|20\d\d[01]\d[0-3]\d"
DAY_IN_WORDS = rf"(\d\d?(st|nd|rd|th|\.)?[ -])?{MONTH}([ ,-]+\d{{1,4}}(st|nd|rd|th)?){{0,2}}"
CLOCK = r"\d\d?:\d\d[\w:.+ -]{0,24}"
MOMENT = rf"({WEEKDAY},? )?({DAY}|{DAY_IN_WORDS})(,?[ t]{CLOCK})?|{WEEKDAY}|{CLOCK}|(day|week) \d+"
DATE = re.compile(rf"({MOMENT})( (-|\u2013|to) ({MOMENT}))?")


@lru_cache(maxsize=64)  # a row's cells are each looked at several times
def plain(cell: str) -> str:
    """Normalise a cell for comparison: no capitals, stray spaces or full-width characters."""
    return " ".join(normalize("NFKC", cell).casefold().split())


def name_key(cell: str, match_case: bool = False) -> str:
    """The key under which a name is counted. Names that have one key are one name."""
    key = " ".join(normalize("NFKC", cell).split()) if match_case else plain(cell)
    return key[:-2] if key.endswith(".0") and key[:-2].isdecimal() else key


def is_blank(cell: str) -> bool:
    return not cell.strip().strip(BLANK)


def mentions_a_total(text: str) -> bool:
    """Whether a word for "total" may be in it. This quick look spares most rows a closer one."""
    text = text.lower()
    return "tota" in text or "summe" in text or "gesamt" in text


def is_total(cell: str) -> bool:
    """Whether it is worded as the label of a total."""
    return mentions_a_total(cell) and bool(TOTAL.fullmatch(plain(cell)))


def is_date(cell: str) -> bool:
    """Whether it is written as a date, a time, a weekday or a span of those."""
    return bool(DATE.fullmatch(plain(cell)))


def is_figure(cell: str) -> bool:
    """Whether the cell is a number with no minus sign, or a yes or a no."""
    text = plain(cell)
    return text in CLICKS or any(
        pattern.fullmatch(text) for pattern in (NUMBER, IN_THOUSANDS, IN_LAKHS)
    )


def whole_number(text: str) -> int | None:
    """Read text such as "12", "12.0" or "1e3" as a whole number, or return None."""
    if not NUMBER.fullmatch(text):
        return None
    number = Decimal(text.replace(",", "."))
    return int(number) if number == int(number) else None


def read_click(cell: str) -> bool | None:
    """Read 0/1, true/false or yes/no as whether it was a click. Anything else gives None."""
    text = plain(cell)
    if text in CLICKS:
        return CLICKS[text]
    return bool(number) if (number := whole_number(text)) in (0, 1) else None


@lru_cache(maxsize=50_000)  # a long table has few different counts
def read_count(cell: str, decimal_comma: bool) -> int:
    """Read a count such as "2,937", or raise a ValueError that says what is wrong with it.

    With `decimal_comma`, a single point separates thousands.
    """
    text = plain(cell)
    if re.fullmatch(r"0\d\d", text):
        raise ValueError("looks like the end of a number such as 12,005. Put quotes round it")
    if grouped := IN_THOUSANDS.fullmatch(text):
        if text.count(".") == 1 and grouped["mark"] == "." and not decimal_comma:
            raise ValueError("could be thousands or a fraction. Write it with no point")
        return int(re.sub(r"\D", "", text.removesuffix(grouped[3] or "")))
    if IN_LAKHS.fullmatch(text):
        return int(text.replace(",", ""))
    if (count := whole_number(text)) is not None:
        return count
    if text.startswith(("-", "\u2212")) and is_figure(text[1:]):
        raise ValueError("is negative. A count is 0 or more")
    raise ValueError("is not a count. Write a whole number, such as 2937")
