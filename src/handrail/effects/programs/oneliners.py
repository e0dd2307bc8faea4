"""Languages with no front end, such as Ruby: their SQL and their file and shell calls, found by pattern."""

import re
from collections.abc import Callable

from handrail.effects.process import Process
from handrail.effects.sql import holds_destructive_sql
from handrail.effects.values import Lines, Unknown, Value

_STRING = r"""(?:"(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+')"""
_CALLS: dict[str, Callable[[Process, Value], object]] = {
    r"rmtree|remove_tree|dir_delete|FileUtils\.(?:rm_rf|rm_r|remove_dir|remove_entry\w*)": lambda process, path: (
        process.delete(path, recursive=True)
    ),
    r"unlink|rmdir|rm|(?:file|os)\.remove|File\.(?:delete|unlink)|FileUtils\.(?:rm|rm_f|remove)": Process.delete,
    r"file_put_contents|File\.write|IO\.write": Process.write,
    r"system|exec|shell_exec|passthru|os\.execute|io\.popen": lambda process, code: (
        process.interpret("bash", code, ["sh"]) if isinstance(code, str) else None
    ),
}
_HOME = r"""\$ENV\{['"]?HOME['"]?\}|(?:#\{)?(?:Dir\.home|ENV\[['"]HOME['"]\])\}?|getenv\(['"]HOME['"]\)"""
_RECURSIVE = re.compile(r"\)?[^()\n]{0,200}recursive\s*=\s*[Tt]")
_CALL = (
    rf"{_STRING}|#[^\n]*|(?<![\w$>.])(?:array_map\(['\"])?({'|'.join(_CALLS)})\b(?:['\"],)?[\s(]*+"
    r"(?:[\w.]*expand\w*[\s(]*+)?"
    rf"(?P<glob>(?:Dir\.)?glob[\s(]*+|Dir\[)?(?P<home>(?:{_HOME})\s*[.+]\s*)?(?P<path>{_STRING})?"
)


def follow_patterns(process: Process, source: str) -> None:
    if holds_destructive_sql(source):
        process.external("database-destruction", "a script with SQL that drops or empties a table")
    for call in re.finditer(_CALL, source):
        # R's `rm` forgets variables, while Julia's is given a path.
        if call[1] and (call[1] != "rm" or call["path"]):
            name = "rmtree" if _RECURSIVE.match(source, call.end()) else call[1]
            act = next(act for names, act in _CALLS.items() if re.fullmatch(names, name))
            for argument in _arguments(process, call):
                act(process, argument)


def _arguments(process: Process, call: re.Match[str]) -> Lines:
    if not call["path"]:
        return [Unknown(call[0])]
    written = ("~" if call["home"] else "") + call["path"][1:-1]
    text = re.sub(rf"^~|{_HOME}", lambda _: process.places.user_home, written)
    if call["path"].startswith('"') and re.search(r"\$|#\{", text):
        return [Unknown(text, re.sub(r"[$#]\{[^}]*\}|\$\w+", "*", text))]
    return process.glob(text) if call["glob"] else [text]
