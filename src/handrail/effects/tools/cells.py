"""Interpreters that outlive a call. Newer hosts keep `run_code`'s top-level names, and its language can be Python.

The earlier cells that a new one draws on are followed again before it, for their names alone. On a host that keeps
nothing, such a name is an error, so the call can only do less than is foreseen.
"""

import re
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from handrail.core.calls import ToolCall
from handrail.effects.limits import MAX_SOURCE, LimitExceeded
from handrail.effects.process import Process
from handrail.effects.values import either

if TYPE_CHECKING:
    from handrail.effects.scripting.library import Library

_MOST_KEPT = 30_000
"""Characters for each session. A name from an older cell is unknown, so that deleting by it asks."""
_MOST_SESSIONS = 200
_WORD = re.compile(r"[\w$]+")
_BINDS = re.compile(
    r"([\w$]+)\s*=(?![=>])|\b(?:function|def|class)\s+([\w$]+)|\bimport\b(.*)|[{\[(]([\w$\s,:]*)[}\])]\s*="
)


@dataclass(slots=True)
class Cells:
    _earlier: dict[str, tuple[str, ...]] = field(default_factory=dict)
    """By session, oldest first."""

    @staticmethod
    def handles(call: ToolCall) -> bool:
        return call.kind == "javascript" and isinstance(call.code, str)

    def follow(self, process: Process, call: ToolCall) -> None:
        from handrail.effects.scripting.evaluator import Evaluator

        source, earlier = str(call.code), self._earlier.get(call.session.id, ())
        if len(source) > MAX_SOURCE:
            raise LimitExceeded("size")
        needed, start = _drawn_on(earlier, source), process.cwd
        script = Evaluator(process, _library(call, [*needed, source]), [call.tool], None)
        with process.nested():
            for cell in needed:
                script.recall(cell)
            process.cwd = either((start, process.cwd))
            (script.follow if needed else script.run)(source)

    def remember(self, call: ToolCall) -> None:
        cells = [*self._earlier.pop(call.session.id, ()), str(call.code)]
        while sum(map(len, cells)) > _MOST_KEPT:
            del cells[0]
        if len(self._earlier) > _MOST_SESSIONS:
            del self._earlier[next(iter(self._earlier))]
        self._earlier[call.session.id] = tuple(cells)


def _drawn_on(earlier: tuple[str, ...], source: str) -> list[str]:
    """The cells that mention a name which the source uses, and so on backwards."""
    bound = {name for cell in earlier for found in _BINDS.findall(cell) for name in _WORD.findall(" ".join(found))}
    wanted, needed = {"chdir"} | (bound & set(_WORD.findall(source))), []
    for cell in reversed(earlier):
        if not wanted.isdisjoint(words := set(_WORD.findall(cell))):
            needed.append(cell)
            wanted |= bound & words
    return needed[::-1]


def _library(call: ToolCall, sources: list[str]) -> "Library":
    """Python's if the tool says so, or if only Python can read the code."""
    from handrail.effects.javascript.library import LIBRARY as JAVASCRIPT

    if "python" not in call.declared.description.lower() and all(map(JAVASCRIPT.parse, sources)):
        return JAVASCRIPT
    from handrail.effects.python.library import LIBRARY as PYTHON

    return PYTHON if all(map(PYTHON.parse, sources)) or "python" in call.declared.description.lower() else JAVASCRIPT
