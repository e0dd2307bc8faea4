"""Dates and times as pages write them. Exported tests get a copy."""

import re
from contextlib import suppress
from datetime import datetime
from typing import Any
from zoneinfo import ZoneInfo

from handrail.testing.assertions.values import Unreadable

_ALL_FIGURES = re.compile(r"(?<![\d./-])(\d\d?)[./-](\d\d?)(?!\d)")


def moments_of(texts: list[str], language: str, timezone: str = "") -> list[datetime]:
    """In the browser's time. They are read together, so that day and month stand in the same order in all."""
    zone = ZoneInfo(timezone) if timezone else None
    base, order = datetime.now(zone).replace(tzinfo=None), _order_in(texts) or _order_of(language)
    moments = (_moment(text, language, base, order) for text in texts)
    return [moment.astimezone(zone).replace(tzinfo=None) if moment.tzinfo else moment for moment in moments]


def _moment(text: str, language: str, base: datetime, order: str) -> datetime:
    import dateparser
    from dateparser.search import search_dates

    words = re.sub("a few|几", "3", " ".join(text.split()))  # The library knows no "a few seconds ago".
    settings: Any = {"RELATIVE_BASE": base, "DATE_ORDER": "YMD" if re.search(r"\d{4}[./年-]\d", words) else order}
    settings |= {"PREFER_DAY_OF_MONTH": "first"}
    # Many pages say that they are English whatever they are.
    languages = list(dict.fromkeys(filter(None, [language.partition("-")[0].lower(), "en", "zh"])))
    for tried in languages if not words.isdecimal() else ():
        with suppress(ValueError, OverflowError):
            if moment := dateparser.parse(words, languages=[tried], settings=settings):
                return moment
    # Among other words, only a date with its year is sure to be one.
    for tried in languages if re.search(r"\d{4}", words) else ():
        with suppress(ValueError, OverflowError):
            found = search_dates(words, languages=[tried], settings=settings | {"STRICT_PARSING": True}) or []
            if len(found) == 1:
                return found[0][1]
    raise Unreadable(text, "date")


def _order_in(texts: list[str]) -> str | None:
    pairs = [(int(found[1]), int(found[2])) for text in texts if (found := _ALL_FIGURES.search(text))]
    if any(first > 12 for first, _ in pairs):
        return "DMY"
    return "MDY" if any(second > 12 for _, second in pairs) else None


def _order_of(language: str) -> str:
    from babel import UnknownLocaleError, dates

    with suppress(ValueError, UnknownLocaleError):
        pattern = dates.get_date_format("short", language.replace("-", "_") or "en").pattern
        return "DMY" if pattern.index("d") < pattern.index("M") else "MDY"
    return "MDY"
