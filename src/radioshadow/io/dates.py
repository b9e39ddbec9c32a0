"""Dates as people and spreadsheets write them."""

import re
import warnings
from collections.abc import Iterable
from datetime import datetime
from functools import lru_cache

SLASHED = re.compile(r"(?<![\d/-])(\d\d?)[/-](\d\d?)[/-](?:\d{4}|\d\d)[ ,T]+\d\d?:")
"""A date and time that starts with either its day or its month."""
SECONDS = re.compile(r"(.*?\d:\d\d):([0-5]\d(?:[.,]\d+)?)(.*)")


def day_comes_first(texts: Iterable[str]) -> bool | None:
    """What the first telling date in these texts shows, as 13/01/2027 does; None if none tells."""
    for text in texts:
        for first, second in dict.fromkeys(SLASHED.findall(text)):
            if max(int(first), int(second)) > 12:
                return int(first) > 12
    return None


def unix_time(text: str, day_first: bool | None) -> float:
    """The time of a whole date; without a zone it is local. `ValueError` says what is wrong."""
    if parts := SECONDS.fullmatch(text):  # Parsing is slow, so it is done once a minute.
        return _parsed(parts[1] + parts[3], day_first) + float(parts[2].replace(",", "."))
    return _parsed(text, day_first)


@lru_cache(maxsize=1024)
def _parsed(text: str, day_first: bool | None) -> float:
    from dateutil import parser

    if re.match(r"\d{4}", text):
        orders = [False]
    elif re.match(r"\d\d?\.", text):  # Whoever writes 04.01.2027 puts the day first.
        orders = [True]
    else:
        orders = [True, False] if day_first is None else [day_first]
    try:
        with warnings.catch_warnings(action="error", category=parser.UnknownTimezoneWarning):
            # What the text leaves out is taken from the default, so two defaults expose it.
            readings = [
                {
                    parser.parse(text, default=default, dayfirst=order).timestamp()
                    for order in orders
                }
                for default in (datetime(2000, 1, 1), datetime(2004, 3, 3))
            ]
    except parser.UnknownTimezoneWarning:
        raise ValueError("names a time zone that is unknown; give its offset, as +01:00") from None
    except (ValueError, ArithmeticError, OSError):
        readings = []
    if not readings or readings[0] != readings[1]:
        raise ValueError("is neither seconds nor a date and time, such as 2024-05-31 14:30:00")
    if len(readings[0]) > 1:
        raise ValueError("is ambiguous: the day or the month may be first; write year-month-day")
    return readings[0].pop()
