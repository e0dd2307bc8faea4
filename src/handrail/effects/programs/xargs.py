"""Programs that run a command for each item of a list."""

import re
from collections.abc import Sequence

from handrail.effects.process import Process
from handrail.effects.programs.code import run_code, splice
from handrail.effects.programs.command import Command
from handrail.effects.programs.inputs import lines_in
from handrail.effects.programs.table import program
from handrail.effects.programs.wrappers import split_words
from handrail.effects.values import Lines, Unknown, Value, joined, spelling

_XARGS = (
    "-I|-J= -i|--replace? -n|--max-args= -L|--max-lines= -P|--max-procs= -d|--delimiter= -a|--arg-file= "
    "-s|--max-chars= -E= -0|--null -r|--no-run-if-empty"
)
_PARALLEL = "-j|-P|--jobs= -I= -n|-N|--max-args= -a|--arg-file= --joblog= --halt= --timeout= --colsep= --delay="


def run_for(process: Process, words: Sequence[Value], placeholder: str, item: Value) -> Lines:
    """Run a command with the item wherever the placeholder stands."""
    process = process.fork()
    argv: list[Value] = []
    for word in words:
        if not isinstance(word, str) or placeholder not in word:
            argv.append(word)
        elif not isinstance(item, str) and _awaits_shell_code(argv):
            argv.append(splice(process, word.split(placeholder), item))
        else:
            argv.append(joined(word.split(placeholder), item))
    with process.for_each([item]):
        return process.run(argv)


def _awaits_shell_code(argv: Sequence[Value]) -> bool:
    return bool(re.search(r"sh( -\w+)* -\w*c$", " ".join(map(spelling, argv))))


def _input(command: Command) -> Lines:
    if command.has("-a"):
        return lines_in(command.process, command.value("-a"))
    return [Unknown("input")] if command.stdin is None else [line for line in command.stdin if line != ""]


@program("xargs gxargs", _XARGS, ordered=True)
def xargs(command: Command) -> Lines:
    process, argv, items = command.process, command.operands or ["echo"], _input(command)
    if command.has("-I", "-i"):
        placeholder = command.text("-I") or command.text("-i") or "{}"
        return [line for item in items for line in run_for(process, argv, placeholder, item)]
    if not command.has("-0", "-d"):
        items = [word for line in items for word in split_words(line)]
    size = int(command.text("-n")) if re.fullmatch(r"[1-9][0-9]{0,5}", command.text("-n")) else len(items) + 1
    batches = [items[start : start + size] for start in range(0, len(items), size)]
    if not batches and not command.has("-r"):
        batches = [[]]
    return [line for batch in batches for line in process.run([*argv, *batch])]


@program("parallel", _PARALLEL, "exact", ordered=True)
def parallel(command: Command) -> None:
    if command.dry_run:
        return
    words = command.operands
    end = words.index(":::") if ":::" in words else len(words)
    items = [word for word in words[end:] if word != ":::"] or _input(command)
    placeholder = command.text("-I") or "{}"
    code = " ".join(map(spelling, words[:end]))
    if placeholder not in code:
        code += f" {placeholder}"
    for item in items:
        source = splice(command.process, code.split(placeholder), item) if end else item
        run_code(command.process, "bash", source, ["sh"])
