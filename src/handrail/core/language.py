"""Messages in English and Chinese, and the choice between them."""

import locale
import os
import re
from dataclasses import dataclass
from typing import Literal

Language = Literal["en", "zh"]

_HAN = re.compile("[\u4e00-\u9fff]")
# A Chinese folder name in an English sentence says nothing about its writer.
_QUOTED = re.compile(r"`[^`]*`|\"[^\"]*\"|(?<![!-~])[!-~]*[/\\][^\s，。]*")
_CHINESE_GRAMMAR = re.compile("[的了把请帮我你在到和吗吧呢给这那是个么不，。？！]")
_ENGLISH_GRAMMAR = re.compile(
    r"\b(?:the|an?|and|or|to|in|into|on|of|for|from|with|as|is|are|it|this|that|my|me|you|then|please|what|how|why)\b",
    re.IGNORECASE | re.ASCII,
)


@dataclass(frozen=True, slots=True)
class Text:
    """One message in both languages."""

    en: str
    zh: str

    @classmethod
    def plain(cls, text: str) -> "Text":
        """Words that are not ours to translate."""
        return cls(text, text)

    @classmethod
    def lines(cls, *lines: "Text | str", separator: str = "\n") -> "Text":
        return cls(*(separator.join(str(_said(line, language)) for line in lines) for language in ("en", "zh")))

    def of(self, language: Language) -> str:
        return self.zh if language == "zh" else self.en

    def format(self, **values: object) -> "Text":
        """Fill `{names}` in one pass. A value that is itself a Text follows the language."""
        return Text(
            self.en.format_map({name: _said(value, "en") for name, value in values.items()}),
            self.zh.format_map({name: _said(value, "zh") for name, value in values.items()}),
        )


def _said(value: object, language: Language) -> object:
    return value.of(language) if isinstance(value, Text) else value


def language_of_tag(tag: str) -> Language:
    """The language for a locale name such as `zh-CN` or `Chinese (Simplified)_China`."""
    return "zh" if tag.lower().startswith(("zh", "chinese")) else "en"


def language_of_message(message: str) -> Language:
    """Names and terms are borrowed both ways, so a mixed sentence goes by the small words that hold it together."""
    words = _QUOTED.sub("", message[:2000]).strip()
    chinese = len(_CHINESE_GRAMMAR.findall(words)) + bool(_HAN.match(words))
    return "zh" if _HAN.search(words) and chinese >= len(_ENGLISH_GRAMMAR.findall(words)) else "en"


def system_language() -> Language:
    tags = (os.environ.get(name) for name in ("LC_ALL", "LC_MESSAGES", "LANG"))
    return language_of_tag(next(filter(None, tags), None) or locale.setlocale(locale.LC_CTYPE))
