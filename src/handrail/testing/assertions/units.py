"""Units of size, weight, length and time, under the names that CLDR gives them. Exported tests get a copy."""

import re
from contextlib import suppress
from decimal import Decimal
from functools import cache
from itertools import product
from typing import Literal

_SIZES: dict[str, dict[str, float]] = {
    "digital": {f"{prefix}byte": 1024**power for power, prefix in enumerate(("", "kilo", "mega", "giga", "tera"))},
    "mass": {"milligram": 0.001, "gram": 1, "kilogram": 1000, "ounce": 28.349523125, "pound": 453.59237},
    "length": {
        "millimeter": 0.001,
        "centimeter": 0.01,
        "meter": 1,
        "kilometer": 1000,
        "foot": 0.3048,
        "mile": 1609.344,
    },
    "duration": {"millisecond": 0.001, "second": 1, "minute": 60, "hour": 3600, "day": 86_400, "week": 604_800},
    "calendar": {"month": 1, "year": 12},
}
_LENGTHS: tuple[Literal["long", "short", "narrow"], ...] = ("long", "short", "narrow")
_OTHER_NAMES = {"公斤": "kg", "千米": "km", "kib": "kb", "mib": "mb", "gib": "gb", "tib": "tb"}


def is_measure(word: str, language: str) -> bool:
    return bool(_meanings(word, language))


def conversion(word: str, unit: str, language: str) -> tuple[Decimal, Decimal] | None:
    """The size of each, if they measure the same thing."""
    ours, theirs = _meanings(word, language), _meanings(unit, language)
    return next(((ours[kind], theirs[kind]) for kind in _SIZES if kind in ours and kind in theirs), None)


def _meanings(word: str, language: str) -> dict[str, Decimal]:
    """A word can have several, as m is a metre or a minute. In Chinese, the next word follows it with no space."""
    if not (word := word.casefold())[:1].isalpha():
        return {}
    starts = [word[:end] for end in range(min(len(word), 20), 0, -1) if not re.match("[a-z]", word[end:])]
    names = _names(language)
    spellings = (_OTHER_NAMES.get(start, start) for start in (*starts, word.removesuffix("s")))
    return next((names[spelling] for spelling in spellings if spelling in names), {})


@cache
def _names(language: str) -> dict[str, dict[str, Decimal]]:
    from babel import UnknownLocaleError
    from babel.units import format_unit

    names: dict[str, dict[str, Decimal]] = {}
    units = [(kind, unit, size) for kind, sizes in _SIZES.items() for unit, size in sizes.items()]
    for locale in filter(None, ("en", "zh", language.replace("-", "_"))):
        with suppress(ValueError, UnknownLocaleError):
            for (kind, unit, size), length, count in product(units, _LENGTHS, (1, 2)):
                code = f"{'duration' if kind == 'calendar' else kind}-{unit}"
                written = format_unit(count, code, length, locale=locale)
                name = written.replace(str(count), "").strip().removesuffix(".").casefold()
                names.setdefault(name, {}).setdefault(kind, Decimal(str(size)))
    return names
