"""The values that an instance has read, and references to them such as `s2.issues.body.0.title`."""

import json
import re
from dataclasses import dataclass

from pydantic import JsonValue

from handrail.testing.errors import Refused
from handrail.testing.store.results import Capture

STEP_ID = r"[psxz]\d+"
_SUBSCRIPT = re.compile(r"""\[["']?([^\]]*?)["']?\]""")


class Missing(Exception):
    """The observation, or the path in it, is not there."""


@dataclass(frozen=True, slots=True)
class Reference:
    step: str
    output: str
    path: tuple[str, ...]

    @classmethod
    def parse(cls, text: str, current_step: str) -> "Reference":
        """Models also write `body[0]`, `${...}` around it, and no step when they mean the current one."""
        parts = _SUBSCRIPT.sub(r".\1", text.strip().removeprefix("${").removesuffix("}")).split(".")
        if not re.fullmatch(STEP_ID, parts[0]):
            parts.insert(0, current_step)
        if len(parts) < 2 or not all(parts):
            raise Refused(f"{text!r} is no reference. Write <step>.<output>.<path>, as in s1.reply.body.0.title.")
        return cls(parts[0], parts[1], tuple(parts[2:]))

    @property
    def key(self) -> tuple[str, str]:
        return self.step, self.output

    def __str__(self) -> str:
        return ".".join((self.step, self.output, *self.path))


@dataclass(frozen=True, slots=True)
class Observation:
    capture: Capture
    value: JsonValue
    """As it was read. Only its evidence is redacted."""
    language: str = ""
    """The page's, where it decides how numbers and dates are written."""

    def at(self, path: tuple[str, ...]) -> JsonValue:
        if self.capture.kind == "http" and path[:1] == ("headers",):
            path = tuple(map(str.lower, path))
        if self.capture.kind == "http" and path[:1] == ("text",):
            # As it was sent, an escape such as \u4e2d could hide a word.
            body = _follow(self.value, ("body",))
            text = body if isinstance(body, str) else json.dumps(body, ensure_ascii=False, separators=(",", ":"))
            return _follow(text, path[1:])
        return _follow(self.value, () if self.capture.kind == "count" and path == ("length",) else path)


def _follow(value: JsonValue, path: tuple[str, ...]) -> JsonValue:
    if not path:
        return value
    part, rest = path[0], path[1:]
    if isinstance(value, dict):
        # A key may hold dots.
        for length in range(1, len(path) + 1):
            if (key := ".".join(path[:length])) in value:
                return _follow(value[key], path[length:])
    elif isinstance(value, list) and part == "*":
        return [_follow(item, rest) for item in value]
    elif isinstance(value, list) and re.fullmatch(r"-?\d{1,9}", part) and -len(value) <= int(part) < len(value):
        return _follow(value[int(part)], rest)
    if path == ("length",) and isinstance(value, list | str):
        return len(value)
    raise Missing
