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


@lru_cache(maxsize=64)  # a row's cells are each looked at several times
def plain(cell: str) -> str:
    """Without letter case, stray spaces or a wide form."""
    return " ".join(normalize("NFKC", cell).casefold().split())


def name_key(cell: str) -> str:
    """Names that have one key are one name."""
    key = plain(cell)
    return key[:-2] if key.endswith(".0") and key[:-2].isdecimal() else key


def is_blank(cell: str) -> bool:
    return not cell.strip().strip(BLANK)


def is_total(cell: str) -> bool:
    """Whether it is worded as the label of a total."""
    return bool(TOTAL.fullmatch(plain(cell)))


def is_figure(cell: str) -> bool:
    text = plain(cell)
    return text in CLICKS or any(it.fullmatch(text) for it in (NUMBER, IN_THOUSANDS, IN_LAKHS))


def _whole(text: str) -> int | None:
    if not NUMBER.fullmatch(text):
        return None
    number = Decimal(text.replace(",", "."))
    return int(number) if number == int(number) else None


def read_click(cell: str) -> bool | None:
    text = plain(cell)
    if text in CLICKS:
        return CLICKS[text]
    return bool(number) if (number := _whole(text)) in (0, 1) else None


@lru_cache(maxsize=50_000)  # a long table has few different counts
def read_count(cell: str, decimal_comma: bool) -> int:
    """Raises a ValueError that says what is wrong with it."""
    text = plain(cell)
    if re.fullmatch(r"0\d\d", text):
        raise ValueError("looks like the end of a number such as 12,005. Put quotes round it")
    if grouped := IN_THOUSANDS.fullmatch(text):
        if text.count(".") == 1 and grouped["mark"] == "." and not decimal_comma:
            raise ValueError("could be thousands or a fraction. Write it with no point")
        return int(re.sub(r"\D", "", text.removesuffix(grouped[3] or "")))
    if IN_LAKHS.fullmatch(text):
        return int(text.replace(",", ""))
    if (count := _whole(text)) is not None:
        return count
    if text.startswith(("-", "\u2212")) and is_figure(text[1:]):
        raise ValueError("is negative. A count is 0 or more")
    raise ValueError("is not a count. Write a whole number, such as 2937")
