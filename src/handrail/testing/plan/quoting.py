"""Finding the person's own words again, by spelling and punctuation alone, so in any language."""

import re
import unicodedata
from contextlib import suppress

from handrail.testing.assertions.numerals import Number, amounts_in
from handrail.testing.assertions.values import Unreadable, as_json, as_text
from handrail.testing.engine.origins import URL

_QUOTES = ('""', "“”", "„“", "«»", "「」", "『』", "‘’", "``", "''")
QUOTED = re.compile(
    "|".join(f"{opening}[^{closing}\n]*{closing}" for opening, closing in map(tuple, _QUOTES[:-2]))
    + r"|`[^`\n]+`|(?<![a-zA-Z\d])'[^'\n]*'(?![a-zA-Z\d])"
)
_UNSPOKEN = re.compile(rf"[\s*_\\{''.join(_QUOTES)}]+")


def mentions(words: str, text: str) -> bool:
    """Whether it stands there as whole words. Chinese has no spaces to go by."""
    start, end = (bool(re.match(r"\w", edge, re.ASCII)) for edge in (text[:1], text[-1:]))
    return bool(re.search(r"(?<![a-zA-Z\d])" * start + re.escape(text) + r"(?![a-zA-Z\d])" * end, words))


def is_part_of(words: str, quote: str) -> bool:
    """Spacing, quotation marks, emphasis, letter case and the full stop may differ."""
    whole, part = (_UNSPOKEN.sub("", unicodedata.normalize("NFKC", text)).casefold() for text in (words, quote))
    return bool(part := part.rstrip(".。,;")) and part in whole


def is_quoted(words: str, text: str) -> bool:
    return any(f"{opening}{text}{closing}" in words for opening, closing in map(tuple, _QUOTES))


def quotations(text: str) -> list[str]:
    return [found[1:-1] for found in QUOTED.findall(text) if found[1:-1].strip()]


def currency_in(quote: str, expected: object) -> str:
    """The currency sign that the quote writes with the expected amount, or ""."""
    wanted = list(map(as_text, expected if isinstance(expected, list) else [expected]))
    with suppress(Unreadable):
        amounts = [amount for amount in amounts_in(URL.sub(" ", quote)) if amount.number in map(as_json, wanted)]
        if len(signs := {amount.sign for amount in amounts if amount.sign}) == 1:
            return signs.pop()
    return ""


def numbers_in(text: str) -> set[Number]:
    """The numbers written in digits outside URLs, without their signs, and read with either decimal mark."""
    numbers: set[Number] = set()
    for figures in re.findall(r"\d[\d.,]*(?: \d{3}\b)*[.,]?\d*\S?", URL.sub(" ", text)):
        for piece in (figures, *re.findall(r"[\d.]+", figures)):
            for has_comma in (False, True):
                with suppress(Unreadable):
                    numbers.update(amount.number for amount in amounts_in(piece, decimal_comma=has_comma))
    return numbers
