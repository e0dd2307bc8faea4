"""The table of known programs, and the start of any program."""

import itertools
import math
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from handrail.core.effects import Origin, Run
from handrail.effects.command_patterns import bare_name
from handrail.effects.limits import MAX_ALTERNATIVES
from handrail.effects.process import Process
from handrail.effects.programs.code import run_executable
from handrail.effects.programs.command import Command, Style
from handrail.effects.programs.rules import by_program
from handrail.effects.programs.unfamiliar import judge_words, replace_outputs
from handrail.effects.skim import skim
from handrail.effects.values import Either, Lines, Unknown, Value, either, options, spelling

Model = Callable[[Command], Lines | None]
"""Records what a program does and returns what it prints, or None if that cannot be known."""

_INSTALLED = re.compile(r"(?i)(^|[\\/])(s?bin|\.bin|scripts|system32|program files[^\\/]*[\\/].*)[\\/][^\\/]+$")


@dataclass(frozen=True, slots=True)
class Program:
    model: Model
    syntax: str
    style: Style
    ordered: bool


PROGRAMS: dict[str, Program] = {}


def program(names: str, syntax: str = "", style: Style = "gnu", *, ordered: bool = False) -> Callable[[Model], Model]:
    """Enter a model in the table under each of the names. See `command` for the other arguments."""

    def enter(model: Model) -> Model:
        PROGRAMS.update(dict.fromkeys(names.split(), Program(model, syntax, style, ordered)))
        return model

    return enter


def is_known(name: str) -> bool:
    return name in PROGRAMS or name in by_program()


def start(process: Process, argv: Sequence[Value], stdin: Lines | None) -> Lines:
    """Record what the program would do, and return what it would print."""
    if not argv:
        return []
    choices = [options(word) for word in argv]
    if math.prod(map(len, choices)) > MAX_ALTERNATIVES:
        choices[1:] = [(word,) for word in argv[1:]]
    outputs = [_start(process.fork(), choice, stdin) for choice in itertools.product(*choices)]
    if len(outputs) > 1 and len(set(map(len, outputs))) == 1:
        return [either(lines) for lines in zip(*outputs, strict=True)]
    return [line for output in outputs for line in output]


def _start(process: Process, argv: Sequence[Value], stdin: Lines | None) -> Lines:
    path, *words = argv
    name = _bare_name(path)
    if name is None:
        skim(process, " ".join(map(spelling, argv)), "dynamic")
        return [Unknown(spelling(path))]
    process.origin = Origin((name, *map(spelling, words)), process.origin.script)
    dsh_home, cwd = (value if isinstance(value, str) else None for value in (process.env.get("DSH_HOME"), process.cwd))
    process.emit(Run(process.origin.argv, dsh_home, cwd, origin=process.origin))
    output = _act(path, Command(process, name, words, stdin))
    return [Unknown(f"$({name})")] if output is None else output


def _act(path: Value, command: Command) -> Lines | None:
    known = PROGRAMS.get(command.name)
    if not known and command.name in by_program() and not _is_own_script(command.process, spelling(path)):
        judge_words(command)
        return None
    if isinstance(path, str) and (not known or _is_own_script(command.process, path)):
        replace_outputs(command)
        output = run_executable(command, path)
        if output is None and not known:
            judge_words(command)
        return output
    if not known:
        return None
    command = command.parse(known.syntax, known.style, ordered=known.ordered)
    return None if command.wants_help else known.model(command)


def _is_own_script(process: Process, path: str) -> bool:
    """Whether a path such as `./install` or `scripts/format` only shares its name with a known program."""
    if not re.search(r"[\\/]", path) or (process.paths.is_absolute(path) and _INSTALLED.search(path)):
        return False
    if re.search(
        r"(?i)node_modules|env[\\/]|vendor[\\/]|(rails|rake|artisan|bin/console|manage\.py|gradlew|mvnw)(\.\w+)?$", path
    ):
        return False
    text = process.content(path)
    return text is not None and "\0" not in text


def _bare_name(path: Value) -> str | None:
    name = bare_name(path.pattern if isinstance(path, Unknown) else spelling(path))
    return None if isinstance(path, Either) or (not isinstance(path, str) and "*" in name) else name
