"""An id that the application made is another in every run, so a recording says where it came from."""

import re
from collections.abc import Collection, Iterator, Mapping
from typing import Any

from pydantic import JsonValue

from handrail.core.language import Text
from handrail.testing.assertions.observations import STEP_ID, Missing, Observation, Reference
from handrail.testing.assertions.values import as_text
from handrail.testing.errors import Unrecordable
from handrail.testing.plan.quoting import mentions
from handrail.testing.replay.placeholders import changed, texts_in
from handrail.testing.replay.recordings import Move, writes

Seen = Mapping[tuple[str, str], Observation]

_IN_ADDRESS = re.compile(r"(?:(?<=/)|(?<=id=)|(?<=Id=))(?:\d+|(?=[a-zA-Z_-]*\d)[\w-]{8,})(?=[/?&#]|$)")
_ID_KEY = re.compile(r"(?:^|_)(?:uu)?ids?$|Ids?$")
_BY_POSITION = re.compile(rf"\$\{{({STEP_ID}\.[^{{}}]*?[.\[]-?\d+\]?)\.[^{{}}]+\}}")

_COPIED = Text(
    "the model copied the id {value} that it saw, and it is not clear where a later run would find its own",
    "模型照抄了它看到的 ID {value}，无法确定以后的运行应从何处取得自己的 ID",
)


def with_references(move: Move, seen: Seen, words: str, *, follows_a_write: bool) -> Move:
    """`seen` are the observations before the move."""

    def reference(value: str) -> str:
        if mentions(words, value):
            return value
        sources = list(_sources(seen, value))
        if len(sources) == 1:
            return f"${{{sources[0]}}}"
        if follows_a_write or (sources and writes(move)):
            raise Unrecordable(_COPIED.format(value=value))
        return value

    def change(key: str, value: Any) -> Any:
        if key == "url" and isinstance(value, str):
            whole = list(_sources(seen, value)) if follows_a_write and _IN_ADDRESS.search(value) else []
            return f"${{{whole[-1]}}}" if whole else _IN_ADDRESS.sub(lambda found: reference(found[0]), value)
        if _ID_KEY.search(key) and any(_sources(seen, as_text(value))):
            return value if (referred := reference(as_text(value))) == as_text(value) else referred
        return value

    result: Move = changed(move, change)
    return result


def picked_by_position(move: Move) -> list[str]:
    """The items of lists that the move takes values from, such as `z1.issues.body.0`."""
    return [item for text in texts_in(move) for item in _BY_POSITION.findall(text)]


def is_by_position(move: Move) -> bool:
    return bool(picked_by_position(move)) or "index" in move.get("target", ())


def marks_of_picked(move: Move, seen: Seen, given: Collection[str]) -> dict[str, JsonValue]:
    """The fields by which those items are known to be the test's own: their values were `given` by it."""
    marks: dict[str, JsonValue] = {}
    for item in (Reference.parse(text, "") for text in picked_by_position(move)):
        try:
            fields = seen[item.key].at(item.path)
        except (KeyError, Missing):
            continue
        if isinstance(fields, dict):
            marks |= {
                f"{item}.{key}": field
                for key, field in fields.items()
                if isinstance(field, str) and field and field in given
            }
    return marks


def _sources(seen: Seen, value: str) -> Iterator[str]:
    for (step, output), observation in seen.items():
        is_http = observation.capture.kind == "http"
        for start in [("body",), ("headers", "location")] if is_http else [()]:
            try:
                paths = _paths(observation.at(start), value, start)
            except Missing:
                continue
            yield from (".".join((step, output, *path)) for path in paths)


def _paths(data: JsonValue, value: str, path: tuple[str, ...]) -> Iterator[tuple[str, ...]]:
    if isinstance(data, dict | list):
        for key, item in data.items() if isinstance(data, dict) else enumerate(data):
            yield from _paths(item, value, (*path, str(key)))
    elif as_text(data) == value:
        yield path
