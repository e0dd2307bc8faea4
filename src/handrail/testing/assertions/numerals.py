"""Numbers as pages write them, with their currencies and units. Exported tests get a copy."""

import re
import unicodedata
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal
from functools import cache

from handrail.testing.assertions.units import conversion, is_measure
from handrail.testing.assertions.values import Unreadable

Number = int | float
"""Whole numbers are ints, since a float cannot hold a long id."""

_LONGEST_WHOLE = 300
"""Digits. Python refuses to make an int of thousands."""
_SIGNS = {
    "USD": "$ US$ 美元", "EUR": "€ 欧元", "GBP": "£ 英镑", "CNY": "¥ CN¥ RMB 元", "JPY": "¥ JP¥ 円 日元",
    "HKD": "$ HK$ 元 港元", "TWD": "$ NT$ 元", "KRW": "₩", "SGD": "$ S$", "AUD": "$ A$ AU$", "CAD": "$ C$ CA$",
    "CHF": "", "INR": "₹", "RUB": "₽",
}  # fmt: skip
_CURRENCY = rf"(?:[A-Z]{{0,2}}[$€£¥₹₩₽]|RMB|{'|'.join(_SIGNS)})"
_NUMERAL = re.compile(
    rf"(?<![a-zA-Z\d])(?P<sign>-)?(?P<currency>{_CURRENCY} ?)?(?P<inner_sign>-)?"
    r"(?P<digits>(?:\d+|(?<![.\w])(?=\.\d))(?:[.,']\d+| \d{3}(?!\d))*)"
)
_MAGNITUDES = {"k": 10**3, "K": 10**3, "M": 10**6, "千": 10**3, "万": 10**4, "亿": 10**8}


@dataclass(frozen=True, slots=True)
class Amount:
    number: Number
    currency: str
    unit: str
    """The word or sign that follows it."""

    @property
    def sign(self) -> str:
        """The currency sign or code, whether it stands before or after the number."""
        return next((sign for sign in (self.currency, self.unit) if _currencies(sign)), "")

    def is_foreign_to(self, sign: str) -> bool:
        """Both name a currency, and it cannot be the same one."""
        ours, theirs = _currencies(self.sign), _currencies(unicodedata.normalize("NFKC", sign))
        return bool(ours and theirs) and ours.isdisjoint(theirs)

    def in_unit(self, unit: str, language: str) -> Number | None:
        """None if `unit` is a measure, such as kg, and the number is followed by a word that does not convert to it."""
        if not (unit and self.unit[:1].isalpha()) or self.unit.casefold() == unit.casefold():
            return self.number
        if sizes := conversion(self.unit, unit, language):
            return _exact(Decimal(str(self.number)) * sizes[0] / sizes[1])
        return None if is_measure(unit, language) else self.number


def total(left: Number, right: Number) -> Number:
    """As on paper, where 0.7 and 0.1 make 0.8."""
    return _exact(Decimal(str(left)) + Decimal(str(right)))


def amounts_in(text: str, language: str = "", *, decimal_comma: bool = False) -> list[Amount]:
    """`1.234` has a decimal point, unless the page's language writes a decimal comma."""
    plain = unicodedata.normalize("NFKC", text).strip().replace("−", "-").replace("’", "'")
    plain = re.sub(rf"^\(({_CURRENCY}.*|.*[.,]\d\d)\)$", r"-\1", plain)  # As accountants write a loss.
    amounts = []
    for found in _NUMERAL.finditer(plain):
        has_comma = decimal_comma or (not found["digits"].isdecimal() and _writes_a_decimal_comma(language))
        if (number := _decimal(found["digits"], has_comma)) is None:
            raise Unreadable(text, "number")
        unit = re.split(r"[\s\d/,.;:()]", plain[found.end() :].lstrip(), maxsplit=1)[0]
        magnitude = unit[:1] if unit[1:2] in ("", "+") or not unit.isascii() else ""
        if magnitude in _MAGNITUDES and (magnitude.isascii() or not is_measure(unit, language)):
            number, unit = number * _MAGNITUDES[magnitude], unit[1:]
        sign = -1 if found["sign"] or found["inner_sign"] else 1
        amounts.append(Amount(_exact(number.copy_sign(sign)), (found["currency"] or "").strip(), unit))
    return amounts


def amount_of(text: str, language: str = "", *, which: int = 0, decimal_comma: bool = False) -> Amount:
    """The only number in the text, or else the one that `which` counts to from 1, or back from -1."""
    amounts = amounts_in(text, language, decimal_comma=decimal_comma)
    if not (abs(which) <= len(amounts) if which else len(amounts) == 1):
        raise Unreadable(text, "number")
    return amounts[which - 1 if which > 0 else which]


def in_one_unit(texts: list[str], language: str) -> list[Number]:
    """Neither 900 g and 2 boxes nor $5 and €5 have an order."""
    amounts = [amount_of(text, language) for text in texts]
    numbers = []
    for text, amount in zip(texts, amounts, strict=True):
        unit = amounts[0].unit
        is_alike = amount.unit.casefold().removesuffix("s") == unit.casefold().removesuffix("s")
        is_comparable = amount.currency == amounts[0].currency and (is_alike or conversion(amount.unit, unit, language))
        if not is_comparable or (number := amount.in_unit(unit, language)) is None:
            raise Unreadable(text, "number")
        numbers.append(number)
    return numbers


def _currencies(sign: str) -> set[str]:
    return {code for code, signs in _SIGNS.items() if sign in (code, *signs.split())}


def _decimal(digits: str, has_comma: bool) -> Decimal | None:
    styles = [(".", ", '"), (",", ". '")]
    for point, groups in reversed(styles) if has_comma else styles:
        if parts := re.fullmatch(rf"([1-9]\d{{0,2}}(?:[{groups}]\d{{3}})+|\d*)(?:[{point}](\d+))?", digits):
            whole = re.sub(r"\D", "", parts[1])
            return Decimal(f"{whole}.{parts[2] or 0}")
    return None


def _exact(number: Decimal) -> Number:
    is_whole = number.is_finite() and number.adjusted() < _LONGEST_WHOLE and number == int(number)
    return int(number) if is_whole else float(number)


@cache
def _writes_a_decimal_comma(language: str) -> bool:
    if language[:2] in ("", "en", "zh"):
        return False
    from babel import UnknownLocaleError, numbers

    with suppress(ValueError, UnknownLocaleError):
        return numbers.get_decimal_symbol(language.replace("-", "_")) == ","
    return False
