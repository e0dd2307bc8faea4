"""The run's secrets: filled in at the last moment, and taken out of whatever is stored or shown."""

import base64
import html
import json
import re
from collections.abc import Iterator, Mapping
from functools import lru_cache
from urllib.parse import quote, quote_plus

from pydantic import JsonValue

from handrail.core.language import Text
from handrail.core.support.masking import MASK, SECRET_NAME, SECRET_WORDS, TOKENS

REFERENCE = re.compile(r"\$\{secret:([\w.-]+)\}")
TYPED = "typed-"
"""Starts the name of a password that a case gives without saying that it is one, as in `tester / hunter`."""
SECRET_KEY = re.compile(rf"{SECRET_NAME}s?$", re.I)

NO_SECRET = Text(
    "The secret {name} has no value. Set the environment variable {name} before starting Handrail.",
    "密钥 {name} 没有值。请在启动 Handrail 之前设置环境变量 {name}。",
)

SHORTEST = 4
"""A shorter secret is not searched for, since it would be found everywhere."""

_MOST_REMEMBERED, _LONGEST_REMEMBERED = 2000, 300

# What the usual encoders leave as it is.
_LEFT_UNQUOTED = ("", "/", "*", "!'()*", "!#$&'()*+,/:;=?@", "!$&()*+,/:;=?@[]^`{|}")
_IN_TEXT = re.compile(
    rf"""(\bbearer\s+(?=[\w.~+/=-]{{8}})|(?:{SECRET_WORDS})(?:=|"\s*:\s*"))[^\s"'&;,]+|{TOKENS}""", re.IGNORECASE
)


@lru_cache(maxsize=1000)
def _is_secret_key(key: str) -> bool:
    return bool(SECRET_KEY.search(key))


def reference(name: str) -> str:
    return f"${{secret:{name}}}"


class Vault:
    def __init__(self, secrets: Mapping[str, str]) -> None:
        self._values: dict[str, str] = {}
        self._forms: dict[str, str] = {}
        """Each spelling of a secret with what replaces it."""
        self._lengths: dict[str, set[int]] = {}
        """The spellings' lengths, by their first characters. Thousands of tokens may share a few lengths."""
        self._hidden: dict[str, str] = {}
        """The latest short texts with what they become. Most are met over and over."""
        self.add(secrets)

    def add(self, secrets: Mapping[str, str]) -> None:
        self._values |= secrets
        for name, value in secrets.items():
            self.learn(value, reference(name))

    def add_typed(self, password: str) -> None:
        """Add a value that is known to be a password only because it goes, or once went, into a password field."""
        if password not in self._forms:
            self.add({f"{TYPED}{len(self._values) + 1}": password})

    def secrets_in(self, text: str) -> list[str]:
        return list(self._forms_in(text))

    @property
    def is_empty(self) -> bool:
        return not self._forms

    def learn(self, value: str, shown: str = MASK) -> None:
        """Hide this value from now on."""
        if len(value) >= SHORTEST and value not in self._forms:
            for form in (value, *_encodings(value)):
                self._forms.setdefault(form, shown if form == value else MASK)
                # A new set, since another thread may be reading the old one.
                self._lengths[form[:SHORTEST]] = {len(form), *self._lengths.get(form[:SHORTEST], ())}
            self._hidden = {}

    def learn_from(self, value: JsonValue, key: str = "") -> None:
        """Hide whatever lies under a key such as `password`, wherever it appears again."""
        if isinstance(value, dict):
            for inner, item in value.items():
                self.learn_from(item, inner)
        elif isinstance(value, list):
            for item in value:
                self.learn_from(item, key)
        elif isinstance(value, str) and _is_secret_key(key) and not REFERENCE.search(value):
            self.learn(value)
            # Of `Bearer x` and `session=x; Path=/`, it is x that turns up elsewhere.
            for part in re.findall(r"[ =]([\w%.~+/-]{16,})", value):
                self.learn(part)

    def __contains__(self, name: str) -> bool:
        return name in self._values

    def value(self, name: str) -> str:
        return self._values[name]

    def reveal(self, text: str) -> str:
        """For comparing. What is sent must also have its origin checked."""
        return REFERENCE.sub(lambda found: self._values.get(found[1], found[0]), text)

    def redact(self, value: JsonValue) -> JsonValue:
        match value:
            case str():
                return self.hide(value)
            case list():
                return [self.redact(item) for item in value]
            case dict():
                return {self.hide(key): self._under(key, item) for key, item in value.items()}
        return value

    def hide(self, text: str) -> str:
        known = self._hidden  # Another thread may learn a secret meanwhile, and then these are dropped.
        if (hidden := known.get(text)) is None:
            hidden = self._hide(text)
            if len(known) >= _MOST_REMEMBERED:
                known.clear()
            if len(text) <= _LONGEST_REMEMBERED:
                known[text] = hidden
        return hidden

    def _hide(self, text: str) -> str:
        text = text.encode(errors="replace").decode()  # JSON can carry half a character.
        if found := self._forms and self._forms_in(text):
            forms = "|".join([REFERENCE.pattern, *map(re.escape, sorted(found, key=len, reverse=True))])
            text = re.sub(forms, lambda form: found.get(form[0], form[0]), text)
        return _IN_TEXT.sub(lambda found: found[0] if "${" in found[0] else (found[1] or "") + MASK, text)

    def _forms_in(self, text: str) -> dict[str, str]:
        lengths = self._lengths.get
        pieces = (text[at : at + n] for at in range(len(text)) for n in lengths(text[at : at + SHORTEST], ()))
        return {piece: self._forms[piece] for piece in pieces if piece in self._forms}

    def _under(self, key: str, item: JsonValue) -> JsonValue:
        is_secret = _is_secret_key(key) and item and not (isinstance(item, str) and "${" in item)
        return MASK if is_secret and not isinstance(item, bool | dict) else self.redact(item)


def _encodings(value: str) -> Iterator[str]:
    data = value.encode(errors="replace")
    forms = [encode(data, safe=safe) for encode in (quote, quote_plus) for safe in _LEFT_UNQUOTED]
    forms += [re.sub("%..", lambda escape: escape[0].lower(), form) for form in forms]
    forms += [json.dumps(value, ensure_ascii=escape)[1:-1] for escape in (True, False)]
    forms += [
        html.escape(value),
        html.escape(value, quote=False),
        " ".join(value.split()),
        base64.b64encode(data).decode(),
    ]
    # Inside a longer text such as `user:password`, base64 has three spellings, each without its shared edges.
    for shift in range(3):
        middle = base64.b64encode(bytes(shift) + data).decode()[(shift * 4 + 2) // 3 : (shift + len(data)) * 4 // 3]
        forms += [middle, middle.replace("+", "-").replace("/", "_")]
    return (form for form in dict.fromkeys(forms) if len(form) >= SHORTEST)
