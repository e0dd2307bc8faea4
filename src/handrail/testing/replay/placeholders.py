"""Taking a row's values out of a move, and putting another row's in."""

import json
import re
import secrets
import string
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any
from urllib.parse import quote, quote_plus

from handrail.testing.assertions.values import as_json, as_text
from handrail.testing.plan.batch import PLACEHOLDER, column_for, fill
from handrail.testing.replay.recordings import Move
from handrail.testing.secrets.vault import REFERENCE

PROSE = ("description", "why")
MADE_UP = re.compile(r"made-up-\d+:(.*)")
"""A password that the model invented. Only its shape is kept, and each instance makes up one of its own."""

_FIXED = (
    "action",
    "check",
    "output",
    "kind",
    "comparator",
    "role",
    "method",
    "dialog",
    "was",
    "aspect",
    "read_as",
    "notices",
    "expected_from",
)
_ALPHABETS = {"a": string.ascii_lowercase, "A": string.ascii_uppercase, "9": string.digits, "!": "!#%+-=?@_"}
_SHORTEST_DISTINCTIVE = 4
"""A value of this length does not turn up in a move by coincidence."""

_SPELLINGS: dict[str, Callable[[str], Any]] = {
    "": str,
    "url": lambda value: value if REFERENCE.fullmatch(value) else quote(value, safe=""),
    "json": as_json,
    "escaped": lambda value: json.dumps(value, ensure_ascii=False)[1:-1],
}


def changed(value: Any, change: Callable[[str, Any], Any], key: str = "") -> Any:
    """With each plain value replaced. `change` is also told the key that it lies under."""
    if isinstance(value, dict):
        return {name: changed(item, change, name) for name, item in value.items()}
    return [changed(item, change, key) for item in value] if isinstance(value, list) else change(key, value)


def texts_in(value: Any) -> Iterator[str]:
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from texts_in(item)
    elif isinstance(value, str):
        yield value


def without_prose(move: Move) -> Move:
    return {key: value for key, value in move.items() if key not in PROSE}


def spelled(name: str, columns: Mapping[str, str]) -> tuple[str | None, str]:
    """The column and the spelling that a placeholder such as `title|url` names."""
    if column := column_for(name, columns):
        return column, ""
    name, _, spelling = name.rpartition("|")
    return (column_for(name, columns), spelling) if spelling in _SPELLINGS else (None, "")


def columns_in(value: Any, params: Mapping[str, str]) -> set[str]:
    names = (name for text in texts_in(value) for name in PLACEHOLDER.findall(text))
    return {column for name in names if (column := spelled(name, params)[0])}


def shape_of(password: str) -> str:
    return "".join(
        "9" if character.isdigit() else "A" if character.isupper() else "a" if character.isalpha() else "!"
        for character in password
    )


def filled(move: Move, params: Mapping[str, str], made_up: dict[str, str] | None = None) -> Move:
    """`made_up` holds the instance's invented passwords. Without it they stay placeholders."""

    def value(found: re.Match[str]) -> Any:
        column, spelling = spelled(found[1], params)
        if column:
            return _SPELLINGS[spelling](params[column])
        if made_up is not None and (shape := MADE_UP.fullmatch(found[1])):
            return made_up.setdefault(
                found[1], "".join(secrets.choice(_ALPHABETS.get(character, character)) for character in shape[1])
            )
        return found[0]

    def change(_: str, text: Any) -> Any:
        if not isinstance(text, str) or "${" not in text:
            return text
        whole = PLACEHOLDER.fullmatch(text)
        return value(whole) if whole else PLACEHOLDER.sub(lambda found: as_text(value(found)), text)

    result: Move = changed(move, change)
    return result


class Generaliser:
    """A value becomes a placeholder only where the person's words show that it came from the row."""

    def __init__(self, task: str, params: Mapping[str, str]) -> None:
        self._task, self._params = task, params
        self.used = [column for column in params if column in columns_in(task, params)]
        self.unsure: set[str] = set()
        """Columns whose value may also stand somewhere as itself, so that the moves are only good for that value."""

    def move(self, move: Move, step: str, checks: Sequence[str]) -> Move:
        """`step` and `checks` are the plan's words, with their placeholders."""
        if "check" in move:
            return self._binding(move, [checks[move["check"] - 1], step])
        said = as_text(changed(without_prose(move), lambda key, value: "" if key in _FIXED else value))
        doubtful = {
            value for value in self._values if len(value) < _SHORTEST_DISTINCTIVE and self._is_too_often(value, said)
        }
        general: Move = {}
        for key, value in move.items():
            sources = [step, self._task]
            if key in PROSE:
                general[key] = Generaliser(self._task, self._params)._text(key, value, sources, set())
            else:
                general[key] = changed(value, partial(self._leaf, sources, doubtful), key)
        if body := move.get("request", {}).get("json_body"):
            general["request"]["json_body"] = changed(body, partial(self._datum, [step, self._task], doubtful))
        return general

    @property
    def _values(self) -> list[str]:
        return sorted({self._params[column] for column in self.used} - {""}, key=len, reverse=True)

    def _is_too_often(self, value: str, said: str) -> bool:
        in_move, in_task = (re.findall(_as_a_word(value), text) for text in (said, fill(self._task, self._params)))
        return len(in_move) > len(in_task)

    def _binding(self, move: Move, sources: list[str]) -> Move:
        """`sources` are its check's words, and its step's."""
        general = dict(move)
        named = [candidate for candidate in self.used if candidate in columns_in(sources[0], self._params)]
        parts = {
            self._params[candidate]: f"${{{candidate}}}"
            for candidate in named
            if not self._params[candidate].lstrip("-").isdecimal()
        }
        output, *path = move["actual"].split(".")
        general["actual"] = ".".join([output, *path[:1], *(parts.get(part, part) for part in path[1:])])
        if "expected" in (evidence := move.get("evidence", {})):
            expected = changed(evidence["expected"], partial(self._datum, [*sources, self._task], set()))
            general["evidence"] = evidence | {"expected": expected}
        return general

    def _leaf(self, sources: list[str], doubtful: set[str], key: str, value: Any) -> Any:
        return self._text(key, value, sources, doubtful) if isinstance(value, str) and key not in _FIXED else value

    def _datum(self, sources: list[str], doubtful: set[str], key: str, value: Any) -> Any:
        if isinstance(value, str):
            return self._text("", value, sources, doubtful)
        whole = PLACEHOLDER.fullmatch(self._text("", as_text(value), sources, doubtful))
        return f"${{{whole[1]}|json}}" if whole else value

    def _text(self, key: str, text: str, sources: list[str], doubtful: set[str]) -> str:
        forms: dict[str, tuple[str, str]] = {}
        for value in self._values:
            if key == "url":
                forms |= dict.fromkeys((quote(value, safe=""), quote(value), quote_plus(value)), (value, "url"))
            if key == "body" and text.lstrip()[:1] in "{[":
                forms[_SPELLINGS["escaped"](value)] = value, "escaped"
            elif key != "url" or value not in forms or self._is_in_an_address(value) or "/" in value:
                forms[value] = value, ""
        if not forms:
            return text

        def placeholder(found: re.Match[str]) -> str:
            if found[0] not in forms:
                return found[0]
            value, spelling = forms[found[0]]
            columns = self._candidate_columns(
                value, text[: found.start()], text[found.end() :], sources, value in doubtful
            )
            if len(columns) > 1:
                self.unsure.update(filter(None, columns))
            column = columns.pop() if len(columns) == 1 else None
            return f"${{{column}{'|' if spelling else ''}{spelling}}}" if column else found[0]

        patterns = [*map(_as_a_word, sorted(forms, key=len, reverse=True)), r"\$\{[^{}]*\}", r"%[\dA-F]{2}"]
        return re.sub("|".join(patterns), placeholder, text)

    def _is_in_an_address(self, value: str) -> bool:
        """Where the person wrote it into one, a value goes in as it is."""
        words = (word for word in self._task.split() if re.search(r"[/?][^\u3000-\uffff]*\$\{", word))
        return any(self._params[candidate] == value for word in words for candidate in columns_in(word, self._params))

    def _candidate_columns(
        self, value: str, before: str, after: str, sources: list[str], is_doubtful: bool
    ) -> set[str | None]:
        """The columns that it may have come from. None stands for the person's own words, or the model's."""
        is_whole = not (before or after)
        for source in sources if is_whole or len(sources) == 1 else ["\n".join(sources)]:
            likeness: dict[str | None, int] = {None: 1} if is_doubtful else {}
            for origin, ahead, behind in self._mentions(value, source):
                shared = _in_common(before[::-1], ahead[::-1]) + _in_common(after, behind)
                likeness[origin] = max(likeness.get(origin, 0), shared)
            if likeness:
                best = max(likeness.values())
                return {origin for origin, score in likeness.items() if score == best or best < 2}
        return {None}

    def _mentions(self, value: str, source: str) -> Iterator[tuple[str | None, str, str]]:
        spans: list[tuple[str | None, tuple[int, int]]] = []
        for found in PLACEHOLDER.finditer(source):
            if (column := column_for(found[1], self._params)) and self._params[column] == value:
                spans.append((column, found.span()))
        blanked = PLACEHOLDER.sub(lambda found: "\0" * len(found[0]), source)
        spans += [(None, found.span()) for found in re.finditer(_as_a_word(value), blanked)]
        for origin, (start, end) in spans:
            yield origin, fill(source[:start], self._params), fill(source[end:], self._params)


def _in_common(first: str, other: str) -> int:
    return next(
        (at for at, (a, b) in enumerate(zip(first, other, strict=False)) if a != b), min(len(first), len(other))
    )


def _as_a_word(text: str) -> str:
    """The 1 of `v1`, `1.5` or `127.0.0.1` is not the value 1."""
    start = r"(?<![a-zA-Z\d])" if re.match(r"[a-zA-Z\d]", text) else ""
    if text[0].isdigit():
        start += r"(?<!\d\.)"
    end = r"(?![a-zA-Z\d])" if re.match(r"[a-zA-Z\d]", text[-1]) else ""
    if text[-1].isdigit():
        end += r"(?!\.\d)"
    return start + re.escape(text) + end
