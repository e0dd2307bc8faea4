"""What each argument of an unfamiliar tool is, by its key, by what the tool declares, and by the tool's name."""

import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass

from handrail.core.calls import ArgumentRole, ToolCall
from handrail.effects.payloads import ACTION_KEYS, values_in
from handrail.effects.verbs import RUNS, has_noun, vocabulary, words_of

_ROLES: dict[ArgumentRole, frozenset[str]] = {
    "text": vocabulary("""
        description message body content text title comment prompt note reason summary thought question pattern search
        name id label explanation justification old new string subject observation markdown html term keyword
    """),
    "sql": vocabulary("sql ddl statement stmt cypher"),
    "command": vocabulary("command cmd commandline cmdline bash powershell argv"),
    "code": vocabulary("code script snippet python javascript js"),
    "query": vocabulary("query q mutation"),
    "action": ACTION_KEYS,
    "workdir": vocabulary("cwd workdir"),
    "path": vocabulary("path file filename filepath dir directory folder source src destination dest dst target"),
}
_TYPED = vocabulary("input text key char line data keystroke")
"""What a terminal's tool calls the command."""
_PATH = re.compile(r"(~|\.\.?|[A-Za-z]:)?[\\/][^\n*;]{1,1000}")
"""Under a key that says nothing, such as `input`, a value may still be spelled like a path."""
_DESCRIBED: dict[str, ArgumentRole] = {"sql": "sql", "command": "command", "path": "path"}


@dataclass(frozen=True, slots=True)
class Argument:
    key: str
    role: ArgumentRole
    value: str
    siblings: dict[str, object]
    """The object that holds it."""


def arguments(call: ToolCall, name: list[str]) -> Iterator[Argument]:
    """Each text at any depth, apart from prose."""
    for _, holder in values_in(call.args):
        siblings = holder if isinstance(holder, dict) else {}
        for key, given in siblings.items():
            role = call.roles.get(key) or _role(call, key, name)
            texts = [text for text in (given if isinstance(given, list) else [given]) if isinstance(text, str)]
            # A list is one command's words, unless each is a command by itself.
            if role == "command" and texts[1:] and " " not in texts[0] and not key.endswith("s"):
                texts = [shlex.join(texts)]
            if role == "query" and key not in call.roles and texts and all(map(_PATH.fullmatch, texts)):
                role = role if has_noun(_ROLES["query"], words_of(key)) else "path"
            if role != "text":
                yield from (Argument(key, role, text, siblings) for text in texts)


def _role(call: ToolCall, key: str, name: list[str]) -> ArgumentRole:
    words = words_of(key)
    if words[:1] == ["working"]:
        return "workdir"
    if words[-2:] in (["command", "line"], ["file", "name"]) or words[-1:] in (["string"], ["text"]):
        words = words[:-1] or words
    if has_noun(_TYPED, words[-1:]) and has_noun(vocabulary("terminal shell process tmux pty ssh"), name):
        return "command"
    # In `file_path` and `sql_query`, the last word says what it is, and the first what kind.
    for role, nouns in _ROLES.items():
        if has_noun(nouns, words[-1:]):
            return "sql" if role in ("query", "code") and "sql" in words else role
    described = words_of(call.declared.parameters.get(key, ""))[:5]
    if declared_role := next((_DESCRIBED[word] for word in described if word in _DESCRIBED), None):
        return declared_role
    is_sole = sum(isinstance(value, str) for value in call.args.values()) == 1 and key in call.args
    return "command" if is_sole and has_noun(RUNS - {"run", "process", "eval", "evaluate"}, name) else "query"
