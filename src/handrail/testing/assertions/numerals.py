"""Reading numbers from a page's text and from a person's words."""

import re
import unicodedata

from handrail.testing.engine.origins import URL
from handrail.testing.errors import Failed

Number = int | float
"""Whole numbers are ints, since a float cannot hold a long id."""

_SMALL = "zero one two three four five six seven eight nine ten eleven twelve".split()  # noqa: SIM905
_SMALL += "thirteen fourteen fifteen sixteen seventeen eighteen nineteen".split()  # noqa: SIM905
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety".split()  # noqa: SIM905
_VALUES = {word: value for words in (_SMALL, "零一二三四五六七八九") for value, word in enumerate(words)}
_VALUES |= {word: 10 * value for value, word in enumerate(_TENS, 2)} | {"两": 2}
_SCALES = {"十": 10, "百": 100, "千": 1000, "万": 10_000, "hundred": 100, "thousand": 1000}
NUMERAL = re.compile(
    r"(?<![\da-zA-Z.])-?\d+(?:,\d{3})*(?:\.\d+)?(?!\.?\d|xx)"
    rf"|\b(?:(?:{'|'.join(_TENS)})(?:[ -](?:{'|'.join(_SMALL[1:10])}))?|{'|'.join(_SMALL)})"
    r"(?: hundred)?(?: thousand)?\b(?! of)"
    # 百度 is a name, and 千克 a unit.
    r"|[零一二三四五六七八九两十](?:[零一二三四五六七八九两十百万]|千(?![克米瓦]))*",
    re.IGNORECASE | re.ASCII,
)
_LONGEST_WHOLE = 300
"""Digits. Python refuses to make an int of thousands."""

_CURRENCY = r"(?:[A-Z]{0,2}[$€£¥₹₩₽]|USD|EUR|GBP|CNY|RMB|JPY|HKD|TWD|KRW|SGD|AUD|CAD|CHF|INR|元|円)"
_AMOUNT = re.compile(rf"([+-]?)(?:{_CURRENCY} ?)?([+-]?)(\d[\d., ']*?)(?: ?{_CURRENCY})?")


def numeral_value(numeral: str) -> Number:
    if numeral[-1].isdigit():
        digits = numeral.replace(",", "")
        return float(digits) if "." in digits or len(digits) > _LONGEST_WHOLE else int(digits)
    words = re.findall(r"[a-z]+|[^ -]", numeral.lower())
    parts: list[int] = []
    for word in words:
        if scale := _SCALES.get(word):
            smaller = sum(part for part in parts if part < scale)
            parts = [*(part for part in parts if part >= scale), (smaller or 1) * scale]
        else:
            parts.append(_VALUES[word])
    if len(words) > 2 and words[-1] in _VALUES and words[-2] in "百千万":  # 一百五 is 150.
        parts[-1] *= _SCALES[words[-2]] // 10
    return sum(parts)


def numbers_in(text: str) -> set[Number]:
    """In digits or in words of either language. Those in addresses do not count."""
    return set(map(numeral_value, NUMERAL.findall(URL.sub(" ", text))))


def plain_number(text: str, *, decimal_comma: bool = False) -> Number:
    """Text that is one number and nothing else, apart from a sign and a currency. `1.234` has a decimal point."""
    plain = unicodedata.normalize("NFKC", text).strip().replace("−", "-").replace("’", "'")
    plain = re.sub(r"^\((.*)\)$", r"-\1", plain)
    if (amount := _AMOUNT.fullmatch(plain)) and not (amount[1] and amount[2]):
        for point, groups in [(",", ". '")] if decimal_comma else [(".", ", '"), (",", ". '")]:
            if digits := re.fullmatch(rf"([1-9]\d{{0,2}}(?:[{groups}]\d{{3}})+|\d+)(?:[{point}](\d+))?", amount[3]):
                whole = amount[1] + amount[2] + re.sub(r"\D", "", digits[1])
                return float(f"{whole}.{digits[2]}") if digits[2] else int(whole)
    raise Failed(f"The text is not plainly a number: {text!r}. Give all the words beside it as `label`.")
