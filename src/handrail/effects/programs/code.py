"""Following the code that a program is given: inline, on its input or in a file."""

import re
from collections.abc import Sequence

from handrail.core.effects import Effect, changed_targets
from handrail.effects.dialects import Dialect, dialect_of
from handrail.effects.limits import MAX_SOURCE
from handrail.effects.process import Process
from handrail.effects.programs.command import Command
from handrail.effects.programs.oneliners import follow_patterns
from handrail.effects.skim import skim
from handrail.effects.values import Lines, Unknown, Value, joined, options, spelling, text_of

_TOOLS = re.compile(
    r"(?i)[\\/](node_modules|(site|dist)-packages|\.?venv[\\/](bin|scripts)|vendor[\\/]bin|\.local[\\/]bin)[\\/]"
    r"|^/(usr|s?bin|opt/homebrew|nix|snap)/|[\\/](gradlew|mvnw|configure|config\.(status|guess|sub)|libtool(ize)?|ltmain)(\.\w+)?$"
)
_READS_OPTIONS = re.compile(r"\b(argparse|click|typer|docopt|commander|yargs|cac|meow|getopts?)\b")
_LONGEST_STORED = 200_000
_PATTERN_PART = re.compile(r"\[([*?[])\]|(\*+)|([^*[]+|\[)")


def run_code(
    process: Process, dialect: Dialect, code: Value, args: Sequence[Value] = (), stdin: Lines | None = None
) -> Lines:
    """Follow inline code, as far as it is known."""
    output: Lines = []
    for choice in options(code):
        if isinstance(choice, str):
            output += _interpret(process, dialect, choice, args, stdin)
        elif not isinstance(choice, Unknown) or not choice.pattern.strip("*\n"):
            skim(process, spelling(choice), "dynamic")
            output.append(Unknown(spelling(choice)))
        elif dialect == "bash":
            source = splice(process, _known_pieces(choice), Unknown(choice.spelling))
            output += _interpret(process, dialect, source, args, stdin)
        else:
            skim(process, choice.spelling, "dynamic")
            output += _interpret(process, dialect, choice.spelling, args, stdin)
    return output


def run_shell(command: Command, words: Sequence[Value]) -> Lines:
    """Follow words that the program joins and hands to a shell."""
    return run_code(command.process, "bash", joined(words), ["sh"], command.stdin)


def run_input(command: Command, dialect: Dialect, args: Sequence[Value]) -> Lines | None:
    return run_code(command.process, dialect, text_of(command.stdin), args) if command.stdin else None


def run_file(command: Command, dialect: Dialect | None, args: Sequence[Value]) -> Lines | None:
    """Follow the script that `args` starts with. Without a dialect, its first line or its extension tells."""
    process = command.process
    if dialect and args[0] in ("-", "/dev/stdin"):
        return run_input(command, dialect, args)
    path = process.locate(args[0])
    if not isinstance(path, str):
        return None
    composed = process.disk.written.get(path)
    if composed is None and _TOOLS.search(path):
        return None
    source = composed if isinstance(composed, Unknown) and composed.pattern != "*" else process.content(path)
    if source is None:
        return None
    text = spelling(source)
    if "\0" in text or len(text) > (_LONGEST_STORED if composed is None else MAX_SOURCE):
        return None
    dialect = dialect or dialect_of(path, text)
    if dialect is None:
        return None
    effects, start = process.trace.effects, len(process.trace.effects)
    output = run_code(process.within(path, text), dialect, source, args, command.stdin)
    if composed is None and args[-1] in ("--help", "--version") and _READS_OPTIONS.search(text):
        # The library that prints the help is not followed, so it seems that every subcommand could run.
        effects[start:] = [effect for effect in effects[start:] if not _is_undecided(effect)]
    return output


def _is_undecided(effect: Effect) -> bool:
    return any(target.path is None or target.spelling for target in changed_targets(effect))


def run_executable(command: Command, path: str) -> Lines | None:
    """Follow a program that is not in the table, if it is a script."""
    # Only cmd looks for a bare name in the current folder.
    if re.search(r"[\\/]|\.(?i:bat|cmd)$", path):
        return run_file(command, None, [path, *command.words])
    return None


def splice(process: Process, pieces: Sequence[str], value: Value) -> str:
    """Shell code with a variable between the pieces, which holds `value` whatever the quoting around it."""
    name = f"HANDRAIL_VALUE_{process.trace.steps}"
    process.spend()
    process.env[name] = value
    code, quote = [], ""
    for piece in pieces[:-1]:
        for mark in re.findall(r"\\[\\\"]|['\"]", piece):
            if mark == quote or (not quote and len(mark) == 1):
                quote = "" if quote else mark
        code.append(f'{piece}{quote}"${{{name}}}"{quote}')
    return "".join(code) + pieces[-1]


def _interpret(process: Process, dialect: Dialect, source: str, args: Sequence[Value], stdin: Lines | None) -> Lines:
    if dialect != "other":
        return process.interpret(dialect, source, args, stdin)
    follow_patterns(process, source)
    return [Unknown("output")]


def _known_pieces(code: Unknown) -> list[str]:
    pieces = [""]
    for escaped, gap, text in _PATTERN_PART.findall(code.pattern):
        if gap:
            pieces.append("")
        pieces[-1] += escaped + text
    return pieces
