"""The table of cmdlets, and one call of a cmdlet."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from handrail.effects.powershell.binding import Signature
from handrail.effects.powershell.objects import Argument, Flag, Object, collected, name_of, text, truth, words
from handrail.effects.powershell.shell import Shell
from handrail.effects.process import Process
from handrail.effects.values import Unknown, Value, spelling


@dataclass(frozen=True, slots=True)
class Call:
    shell: Shell
    name: str
    given: dict[str, Object]
    rest: list[Argument]
    """The arguments that fit no parameter."""
    piped: list[Object] | None

    @property
    def process(self) -> Process:
        return self.shell.process

    @property
    def operands(self) -> list[Object]:
        return [argument for argument in self.rest if not isinstance(argument, Flag)]

    @property
    def flags(self) -> list[str]:
        return [argument.name.lower() for argument in self.rest if isinstance(argument, Flag)]

    @property
    def subject(self) -> Object:
        """The items to act on, from the path parameters or the pipeline."""
        return self.given.get("literalpath", self.given.get("path", self.piped))

    def __getitem__(self, parameter: str) -> Object:
        return self.given.get(parameter)

    def has(self, switch: str) -> bool:
        """Whether the switch may be on."""
        return truth(self[switch]) is not False

    def text(self, parameter: str) -> Value:
        return text(self[parameter])

    def word(self, parameter: str) -> str:
        return name_of(self[parameter])

    def input(self, parameter: str) -> Object:
        return self.given.get(parameter, self.piped)

    def paths(self) -> list[Value]:
        return self.shell.paths(self.subject, wildcards="literalpath" not in self.given)

    def passed_through(self, paths: Iterable[Value]) -> Object:
        """The items, if `-PassThru` asks for them."""
        return collected(map(self.shell.full_path, paths)) if self.has("passthru") else None


Handler = Callable[[Call], Object]


@dataclass(frozen=True, slots=True)
class _Cmdlet:
    handler: Handler
    signature: Signature
    changes: bool


_BY_NAME: dict[str, _Cmdlet] = {}
_BY_PATTERN: dict[re.Pattern[str], _Cmdlet] = {}


def cmdlet(names: str, signature: str = "", *, changes: bool = False) -> Callable[[Handler], Handler]:
    """Register a handler for names, or for patterns of names. One that `changes` things obeys `-WhatIf`."""

    def register(handler: Handler) -> Handler:
        entry = _Cmdlet(handler, Signature.parse(signature), changes)
        for name in names.split():
            if re.fullmatch(r"[\w-]+", name):
                _BY_NAME[name] = entry
            else:
                _BY_PATTERN[re.compile(name)] = entry
        return handler

    return register


def run_cmdlet(shell: Shell, name: str, arguments: Sequence[Argument], piped: list[Object] | None) -> Object:
    entry = _BY_NAME.get(name) or next((cmdlet for names, cmdlet in _BY_PATTERN.items() if names.fullmatch(name)), None)
    with shell.acting_as([name, *map(spelling, words(arguments))]):
        if entry is None:
            return Unknown(f"$({name})")
        given, rest = entry.signature.bind(arguments)
        if entry.changes and (truth(given["whatif"]) is True if "whatif" in given else shell.rehearsing):
            return None
        return entry.handler(Call(shell, name, given, rest, piped))
