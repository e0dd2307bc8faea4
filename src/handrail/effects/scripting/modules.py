"""Following a call into one of the project's own modules."""

from __future__ import annotations

import re
from functools import partial
from typing import TYPE_CHECKING

from handrail.effects.scripting import pathnames
from handrail.effects.scripting.library import Call
from handrail.effects.scripting.objects import Function, Object, Record

if TYPE_CHECKING:
    from handrail.effects.scripting.evaluator import Evaluator

_LONGEST = 20_000
_IMPORT = re.compile(r"""\b(?:from|import|require)[\s("']+([\w./@-]+)(?:\s+import\s+(\w+))?""")
_SHARE_OF_STEPS = 0.2
"""Past it, modules count as unfamiliar, so that a large program does not reach the limit."""


class Modules:
    """Those that the script itself imports. What they import in turn is not followed."""

    def __init__(self, *, enabled: bool) -> None:
        self._enabled = enabled
        self._loaded: dict[str, Evaluator | None] = {}

    def call(self, call: Call) -> Object:
        """Call a function that the library does not know."""
        trace = call.process.trace
        name, _, member = call.name.rpartition(".")
        if self._enabled and trace.steps < trace.most_steps * _SHARE_OF_STEPS:
            if name not in self._loaded:
                self._loaded[name] = _load(call, name)
            if (module := self._loaded[name]) and (function := _exported(module, member)):
                module.process.cwd = call.process.cwd
                return module.call(function, call.args, call.keywords)
        return call.script.library.other(call)


def imports_own_module(script: Evaluator, source: str) -> bool:
    """Such a script can act without naming anything that acts."""
    call = Call(script, "", [], {})
    names = {name for module, member in _IMPORT.findall(source) for name in (module, f"{module}.{member}")}
    sources = (script.process.content(path) for name in names for path in _files(call, name))
    return any(text and len(text) <= _LONGEST and script.library.may_act(text) for text in sources)


def _load(call: Call, name: str) -> Evaluator | None:
    library = call.script.library
    for path in _files(call, name):
        if (source := call.process.content(path)) is None:
            continue
        if len(source) > _LONGEST or not library.may_act(source):
            return None
        module = type(call.script)(call.process.within(path, source), library, [path], None)
        module.modules = Modules(enabled=False)
        exports = Record({})
        module.scope.names.update(__name__=name, exports=exports, module=Record({"exports": exports}))
        module.flow.land(partial(module.execute, source))
        return module
    return None


def _files(call: Call, name: str) -> list[str]:
    folder = pathnames.script_folder(call)
    if not isinstance(folder, str):
        return []
    return [call.process.disk.resolve(file, folder) for file in call.script.library.module_files(name)]


def _exported(module: Evaluator, name: str) -> Function | None:
    exports = module.access.member(module.scope.names["module"], "exports")
    found = (module.access.member(exports, name), module.scope.names.get(name))
    return next((export for export in found if isinstance(export, Function)), None)
