"""The arguments of the four slash commands."""

import os
import re
from pathlib import Path
from typing import Literal

from handrail.core.errors import UserError
from handrail.core.language import Text
from handrail.testing.inputs.document import CASE_SUFFIXES
from handrail.testing.inputs.submission import read_batch
from handrail.testing.inputs.workspace import workspace_file
from handrail.testing.plan.batch import Batch

Command = Literal["test", "test-plan", "test-run", "test-data"]

# Chinese has no spaces between words, and an input method gives either curly quote for the same key.
_QUOTED = re.compile(
    r""""([^"]+)"(?!\S)|'(.+?)'(?!\S)|[“”]([^“”]+)[“”]|[‘’](.+?)[‘’](?![!-~])|「(.+?)」|『(.+?)』|＂(.+?)＂"""
)
_BARE = re.compile(r"""(?!["'“”‘’「『＂]|--|\S*://)\S+\.[A-Za-z0-9]+(?!\S)""")
# Some keyboards turn two hyphens into a dash.
_FILE_OPTION = re.compile(r"(?:--|[—–])file(?:=|\s+|$|(?=[\"'“‘「『]))")
_DATA_OPTION = re.compile(r"\s+(?:--|[—–])data(?:=|\s+)")

_USAGE: dict[Command, Text] = {
    "test": Text(
        "Usage: /test <what to do and what should be true>. For a case file, use /test-run <path>.",
        "用法：/test <要做什么、预期是什么>。运行用例文件请用 /test-run <路径>。",
    ),
    "test-plan": Text(
        "Usage: /test-plan <task>, or /test-plan --file <path>. Put quotes around a path with spaces.",
        "用法：/test-plan <任务>，或 /test-plan --file <路径>。含空格的路径请加引号。",
    ),
    "test-run": Text(
        "Usage: /test-run <path of a case file>. Put quotes around a path with spaces. For a task in "
        "words, use /test <task>.",
        "用法：/test-run <用例文件的路径>。含空格的路径请加引号。直接描述任务请用 /test <任务>。",
    ),
    "test-data": Text(
        "Usage: /test-data <csv> <task with ${column} placeholders>, or /test-data <csv> --file <path>. Put quotes "
        "around a path with spaces.",
        "用法：/test-data <csv> <含 ${列名} 占位符的任务>，或 /test-data <csv> --file <路径>。含空格的路径请加引号。",
    ),
}
_FOR_THE_TERMINAL = Text(
    "That is how `handrail test` is written in a terminal. Here, write: /test-data {data} --file {cases}",
    "这是终端中 `handrail test` 的写法。在这里请写：/test-data {data} --file {cases}",
)


def parse_command(name: Command, line: str, workspace: Path) -> Batch:
    """`line` is what follows the command's name."""
    rest = line.strip()
    data = None
    if name == "test-data":
        data, rest = _take_path(name, rest)
    elif (option := _DATA_OPTION.search(rest)) and _is_case_file(rest[: option.start()], workspace):
        raise UserError(_FOR_THE_TERMINAL.format(cases=rest[: option.start()], data=rest[option.end() :]))

    option = _FILE_OPTION.match(rest)
    cases: Path | str
    if name == "test-run" or (option and name != "test"):
        spelled, extra = _take_path(name, rest[option.end() :] if option and name != "test-run" else rest)
        if extra:
            raise UserError(_USAGE[name])
        cases = workspace_file(workspace, spelled)
    elif option or not rest or _is_case_file(rest, workspace):
        raise UserError(_USAGE[name])
    else:
        cases = rest
    return read_batch(cases, None if data is None else workspace_file(workspace, data))


def _take_path(name: Command, text: str) -> tuple[str, str]:
    """The path that starts the text, and the rest. A backslash escapes nothing, for the sake of Windows paths."""
    if found := _QUOTED.match(text) or _BARE.match(text):
        return found[found.lastindex or 0], text[found.end() :].lstrip()
    raise UserError(_USAGE[name])


def _is_case_file(task: str, workspace: Path) -> bool:
    """Whether the task is nothing but a case file's name, which a model would otherwise be asked to test."""
    quoted = _QUOTED.fullmatch(task)
    spelled = quoted[quoted.lastindex or 0] if quoted else task
    return spelled.lower().endswith(CASE_SUFFIXES) and os.path.isfile(workspace / spelled)
