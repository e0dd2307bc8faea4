"""Programs whose output can be worked out, so that it can feed later commands."""

import glob
import itertools
import re

from handrail.core.effects import Selection
from handrail.effects.process import Process
from handrail.effects.programs.command import Command
from handrail.effects.programs.inputs import lines_in
from handrail.effects.programs.table import program
from handrail.effects.values import (
    Entries,
    Lines,
    Unknown,
    Value,
    concat,
    joined,
    lines_of,
    pattern,
    spelling,
    split_lines,
)

_ESCAPES = {"n": "\n", "t": "\t", "r": "\r", "\\": "\\", "0": "\n", '"': '"'}
_CONVERSION = re.compile(r"(%[-+ #0-9.]*[a-zA-Z%])")
_DIGIT = "[0-9]"
_DATE_FIELDS = {
    **dict.fromkeys("CHIMSUVWdgmy", _DIGIT * 2),
    **dict.fromkeys("GY", _DIGIT * 4),
    **dict.fromkeys("NRTjsuw", f"{_DIGIT}*"),
    **dict.fromkeys("Dx", "?*/*/*"),
    "F": f"{_DIGIT * 4}-{_DIGIT * 2}-{_DIGIT * 2}",
}
_MOST_FILES = 8
_LONGEST_SEQUENCE = 64


def _unescaped(word: Value) -> Value:
    if not isinstance(word, str):
        return word
    return re.sub(r"\\(.)", lambda escape: _ESCAPES.get(escape[1], escape[0]), word)


@program("echo", style="raw")
def echo(command: Command) -> Lines:
    flags = list(itertools.takewhile(lambda word: re.fullmatch(r"-[neE]+", spelling(word)), command.words))
    words = command.operands[len(flags) :]
    if any("e" in spelling(flag) for flag in flags):
        words = [_unescaped(word) for word in words]
    return lines_of(joined(words)) or [""]


@program("printf", "-v=", ordered=True)
def printf(command: Command) -> Lines | None:
    template, *args = command.operands or [""]
    if not isinstance(template, str):
        return [template]
    pieces = _CONVERSION.split(template)
    slots = sum(piece != "%%" for piece in pieces[1::2])
    remaining = iter(args)
    parts: list[Value] = []
    for _ in range(max(1, -(-len(args) // slots)) if slots else 1):
        command.process.spend(len(pieces))
        for index, piece in enumerate(pieces):
            part = _converted(piece, next(remaining, "") if piece != "%%" else "%") if index % 2 else _unescaped(piece)
            parts.append(part)
    output = split_lines(parts)
    return output[:-1] if output[-1] == "" else output


def _converted(conversion: str, argument: Value) -> Value:
    if conversion == "%b":
        return _unescaped(argument)
    return argument if conversion in ("%s", "%d", "%q", "%%") else Unknown(spelling(argument))


@program("cat")
def cat(command: Command) -> Lines | None:
    output: Lines = []
    for file in command.operands or ["-"]:
        if file == "-":
            output += [Unknown("input")] if command.stdin is None else command.stdin
        else:
            command.process.read(file)
            output += lines_in(command.process, file) if len(command.operands) <= _MOST_FILES else []
    return None if len(command.operands) > _MOST_FILES else output


@program("true false sleep", style="raw")
def silent(command: Command) -> Lines:
    return []


@program("pwd")
def pwd(command: Command) -> Lines:
    return [command.process.cwd]


@program("date gdate", "-d|--date= -f|--file= -r|--reference= -s|--set= -v= -I|--iso-8601? --rfc-3339=")
def date(command: Command) -> Lines | None:
    form = next((word for word in command.operands if spelling(word).startswith("+")), None)
    if form is None:
        known = _DATE_FIELDS["F"] + "*" if command.has("-I", "--rfc-3339") else "?*:*"
    elif isinstance(form, str):
        pieces = re.split(r"%([-_0^#:\d]*.)", form[1:])
        known = "".join(
            _DATE_FIELDS.get(piece, "?*") if n % 2 else glob.escape(piece) for n, piece in enumerate(pieces)
        )
    else:
        return None
    return [Unknown("$(date)", known or "*")]


@program("mktemp", "-d|--directory -p= --tmpdir? --suffix= -u|--dry-run")
def mktemp(command: Command) -> Lines:
    process = command.process
    path: Value = process.temp_path(folder=command.has("-d"))
    folder = command.value("-p") or command.value("--tmpdir")
    if folder or (command.operands and not command.has("-t", "--tmpdir", "-p")):
        unique = spelling(path)[-6:]
        template = command.operands[0] if command.operands else "tmp.XXX"
        name = re.sub(r"X{3,}", unique, template) if isinstance(template, str) else template
        path = concat(folder, "/", name) if folder else name
        process.write(path, "folder" if command.has("-d") else "create", content="")
    return [path]


@program("dirname")
def dirname(command: Command) -> Lines:
    return [_parent(command.process, path) for path in command.operands]


def _parent(process: Process, path: Value) -> Value:
    match path:
        case str():
            return process.paths.parent(path.rstrip("/") or path) or "."
        case Entries(folder, Selection(deep=False)):
            return folder
        case Entries(folder):
            return Entries(folder, Selection(kind="folder", narrowed=True))
    return Unknown(f"$(dirname {spelling(path)})", process.paths.parent(pattern(path)) or "*")


@program("basename", "-s|--suffix= -a|--multiple")
def basename(command: Command) -> Lines:
    several = command.has("-a", "-s")
    suffix = command.text("-s") if several else command.word(1)
    names: Lines = []
    for path in command.operands[: None if several else 1]:
        name = command.process.paths.name((path if isinstance(path, str) else pattern(path)).rstrip("/"))
        name = name.removesuffix(suffix) or name
        names.append(name if isinstance(path, str) else Unknown(name, name or "*"))
    return names


@program("realpath readlink grealpath greadlink", "--relative-to= -f|-e|-m|--canonicalize")
def realpath(command: Command) -> Lines | None:
    return None if command.has("--relative-to") else [command.process.locate(path) for path in command.operands]


@program("seq", "-f|--format= -s|--separator=")
def seq(command: Command) -> Lines | None:
    words = [spelling(word) for word in command.words]
    if not (1 <= len(words) <= 3 and all(re.fullmatch(r"[0-9]{1,9}", word) for word in words)):
        return None
    *start, last = map(int, words)
    first, step = [*start, 1, 1][:2]
    numbers = range(first, last + 1, step or 1)
    return [str(number) for number in numbers] if len(numbers) <= _LONGEST_SEQUENCE else None


@program("printenv")
def printenv(command: Command) -> Lines | None:
    return [command.process.env.get(spelling(name), Unknown(spelling(name))) for name in command.operands] or None


@program("ls", "-d|--directory -a|-A|--all|--almost-all -I|--ignore= -w|--width= --sort= --time=")
def ls(command: Command) -> Lines | None:
    process = command.process
    if command.has("-l"):
        return None
    output: Lines = []
    for path in command.operands or ["."]:
        if command.has("-d") or not process.is_folder(path):
            output.append(path)
        elif process.locate(path) == process.cwd:
            skip = command.texts("-I") + (() if command.has("-a") else (".*",))
            output.append(process.entries(path, Selection(deep=False, skip=skip)))
        else:
            # Bare names, which mean nothing until they are joined to their folder again.
            output.append(Unknown(f"$(ls {spelling(path)})"))
    return output
