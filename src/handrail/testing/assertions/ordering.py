"""Whether a list is in order, by what its items mean. Exported tests get a copy."""

import itertools
import re
from contextlib import suppress
from typing import Any

from handrail.testing.assertions.dates import moments_of
from handrail.testing.assertions.numerals import in_one_unit
from handrail.testing.assertions.values import Incomparable, Unproven, Unreadable, json_type


def is_sorted(items: Any, direction: str, read_as: str, language: str, timezone: str = "") -> bool:
    """Blank items have no place in an order, and are passed over."""
    if not isinstance(items, list) or direction not in ("ascending", "descending"):
        raise Incomparable
    items = [item for item in items if item not in (None, "")]
    if not items:
        raise Unproven("empty")
    orders = _keys(items, read_as, language, timezone)
    if all(key == orders[0][0] for key in orders[0]):
        raise Unproven("equal")
    return any(
        all(a >= b if direction == "descending" else a <= b for a, b in itertools.pairwise(keys)) for keys in orders
    )


def _keys(items: list[Any], read_as: str, language: str, timezone: str) -> list[list[Any]]:
    """The items' sort keys, in each order that is right for them."""
    if (types := set(map(json_type, items))) == {"number"}:
        return [items]
    if types != {"string"}:
        raise Incomparable
    match read_as:
        case "number":
            return [in_one_unit(items, language)]
        case "date":
            return [moments_of(items, language, timezone)]
        case "text":
            return _text_keys(items)
    with suppress(Unreadable):
        return _keys(items, "number", language, timezone)
    is_dated = any(re.search(r"^\d|\d{4}", item) for item in items)
    return _keys(items, "date" if is_dated else "text", language, timezone)


def _text_keys(texts: list[str]) -> list[list[Any]]:
    """Item 2 comes before item 10. Chinese is sorted by pinyin in some applications, and by character in others."""
    from natsort import natsort_keygen, ns

    spellings = [texts]
    if any(re.search("[\u4e00-\u9fff]", text) for text in texts):
        from pypinyin import Style, lazy_pinyin

        spellings.append([" ".join(lazy_pinyin(text, Style.TONE3)) for text in texts])
    key = natsort_keygen(alg=ns.IGNORECASE)
    return [list(map(key, spelling)) for spelling in spellings]
