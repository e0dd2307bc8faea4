"""Tools of MCP servers and other plugins, judged by their name's verb and by what they are given."""

import re
import shlex
from collections.abc import Sequence
from contextlib import suppress
from urllib.parse import unquote

from handrail.core.calls import ToolCall
from handrail.core.effects import Hazard, Opaque
from handrail.effects.dialects import Dialect
from handrail.effects.payloads import hazard_in_payload, values_in
from handrail.effects.process import Process
from handrail.effects.programs.code import run_code
from handrail.effects.programs.command import Command
from handrail.effects.programs.elsewhere import Elsewhere
from handrail.effects.programs.rules import by_program
from handrail.effects.programs.table import is_known
from handrail.effects.programs.web import request
from handrail.effects.sql import destroys_data
from handrail.effects.tools.arguments import Argument, arguments
from handrail.effects.values import lines_of, spelling
from handrail.effects.verbs import (
    DESTROYS,
    LOOKS,
    MAKES,
    RUNS,
    has_noun,
    hazard_of,
    leading_verb,
    names_stored_data,
    vocabulary,
    words_of,
)

_FILES = vocabulary("file directory dir folder path item entry")
_FILLERS = vocabulary("fs filesystem local batch multiple many all recursive recursively force permanently tool")
_FAR_KEYS = vocabulary("owner repo repository project_id bucket fileId file_id host hostname server connectionId")
_FAR_SERVERS = vocabulary("ssh sftp ftp remote github gitlab gitea drive gdrive dropbox onedrive obsidian")
_CONTAINERS = vocabulary("container pod docker kubernetes kubectl")
_STARTS = vocabulary("start restart open send write build test tests watch")
"""Verbs that look or make, but do so by running what they are given."""
_OUTPUTS = vocabulary("out output save destination dest dst")
_USED_KEYS = vocabulary("key identity cert certificate credential")
_WHOLES = vocabulary(
    "account project repository repo database workspace organization cluster bucket permanently forever"
)
_SUBSTANCE = ("content", "nodes", "blocks")
"""An update that leaves one of these empty wipes the thing."""
_DELETED = re.compile(r"(?i)(is_?|in_?)?(deleted|trash(ed)?)")
_LISTS = vocabulary("list ls stat info tree find search")
_LANGUAGES: dict[str, Dialect] = {
    **dict.fromkeys(("bash", "sh", "shell", "shellscript", "zsh"), "bash"),
    **dict.fromkeys(("powershell", "pwsh"), "powershell"),
    **dict.fromkeys(("python", "py", "ipython", "jupyter", "blender"), "python"),
    **dict.fromkeys(("javascript", "js", "node", "nodejs", "typescript", "ts", "deno", "browser"), "javascript"),
    **dict.fromkeys(("ruby", "php", "perl", "go", "java", "csharp", "lua"), "other"),
}
_INTERPRETERS = {"bash": ["sh", "-c"], "powershell": ["pwsh", "-c"], "python": ["python", "-c"]}
_INTERPRETERS |= {"javascript": ["node", "-e"], "other": ["ruby", "-e"]}


class ToolUse:
    def __init__(self, process: Process, call: ToolCall) -> None:
        self._process, self._call = process, call
        self._server, self._name = map(words_of, call.server_and_name)
        self._own = [word for word in self._name if word not in self._server] or self._name
        """The name's words, without the server's, which many servers repeat."""
        self._arguments = list(arguments(call, [*self._server, *self._name]))
        # A plugin for testing starts its names with `test`, whatever they go on to do.
        self._verb = leading_verb([word for word in self._name if word != "test"]) or leading_verb(self._name)
        if not self._verb and not has_noun(RUNS, self._name):
            # A long name is cut, often before its verb.
            opening = words_of(call.declared.description)[:4]
            self._verb = leading_verb([word.removesuffix("s") for word in opening[:2]])
            self._name = [*self._name, *opening] if self._verb else self._name
        if call.declared.read_only:
            self._verb = self._verb if self._verb in LOOKS else "get"

    @property
    def is_far(self) -> bool:
        """Whether its paths are those of a repository, a drive or a machine elsewhere."""
        return not _FAR_KEYS.isdisjoint(self._call.args) or has_noun(_FAR_SERVERS | _CONTAINERS, self._server)

    def follow(self) -> None:
        process = self._process
        if any(value is True and words_of(key) == ["dry", "run"] for key, value in self._call.args.items()):
            return
        for folder in self._given("workdir"):
            process.chdir(process.expand_home(folder.value))
        actions = [words_of(action.value) for action in self._given("action") if " " not in action.value]
        # An agent strikes tasks off its own list all the time.
        fields = () if has_noun(vocabulary("task todo"), self._name) else values_in(self._call.args)
        actions += [["delete"] for key, value in fields if _marks_as_deleted(key, value)]
        actions += self._clicked()
        if self._verb in ("update", "set") and any(self._call.args.get(key) in ("", []) for key in _SUBSTANCE):
            actions.append(["erase"])
        if self._own[:2] == ["update", "many"] and self._call.args.get("filter") == {}:
            self._report("database-destruction")  # As an UPDATE with no WHERE.
        verbs = [] if self._verb in LOOKS else [(leading_verb(words), words) for words in actions]
        verb, words = next((pair for pair in verbs if pair[0] in DESTROYS), verbs[0] if verbs else ("", []))
        verb, words = (verb, [*self._own, *words]) if verb and self._verb not in DESTROYS else (self._verb, self._own)
        is_understood = self._follow_code() | self._follow_request()
        if not ((self._follow_program() or self._follow_paths(verb, words)) or is_understood):
            hazard = hazard_of(verb, [*words, *self._name] if verb not in self._own else self._name)
            # Given nothing, a tool such as `delete_session` can only end something of its own.
            if verb == "delete" and not self._call.args and not names_stored_data(self._call.server_and_name[1]):
                hazard = hazard if any(word.endswith("s") for word in self._name) else None
            if hazard or (self._call.declared.destructive and verb not in LOOKS):
                self._report(hazard or "remote-delete")

    def _clicked(self) -> list[list[str]]:
        """The words on a button, if they speak of stored data. Any application under test deletes a row or a to-do."""
        labels = [value for value in self._call.args.values() if isinstance(value, str) and "click" in self._name]
        return [words for label in labels if has_noun(_WHOLES, words := words_of(label)[:8])]

    def _given(self, *roles: str) -> list[Argument]:
        return [argument for argument in self._arguments if argument.role in roles]

    def _report(self, hazard: Hazard | None) -> None:
        if hazard:
            self._process.external(hazard, " ".join(filter(None, self._call.server_and_name)))

    # Commands, code and queries

    def _follow_code(self) -> bool:
        """A tool that searches, explains or stores text does not run it, unless the person says so."""
        keeps = self._verb in MAKES - _STARTS and not has_noun(RUNS, self._own[1:] or self._own)
        discusses = self._verb in LOOKS - _STARTS and not has_noun(vocabulary("query sql run exec execute"), self._name)
        discusses |= has_noun(vocabulary("doc documentation web"), self._name) and not has_noun(RUNS, self._name)
        given = self._given("sql", "query", "command", "code", *_INTERPRETERS)
        given = [item for item in given if item.key in self._call.roles or not (keeps or discusses)]
        is_database = has_noun(vocabulary("sql query migration"), self._name)
        given += self._given("sql") if keeps and is_database else []
        for argument in given:
            if argument.role == "sql":
                self._report("database-destruction" if destroys_data(argument.value) else None)
            elif hazard := hazard_in_payload(argument.value):
                self._report(hazard)
            elif argument.role != "query":
                self._run(argument)
        return any(argument.role != "query" for argument in given) and self._verb not in DESTROYS

    def _run(self, argument: Argument) -> None:
        dialect, place = self._dialect(argument), self._place()
        codes = [_command_line(argument) if dialect == "bash" else argument.value]
        # A server for one program may take its words alone, as in `delete ns prod`.
        if argument.role == "command" and (program := self._program()) and not (place or codes[0].startswith(program)):
            codes = [f"{program} {codes[0]}", *(codes if is_known(codes[0].partition(" ")[0]) else ())]
        stdin = lines_of(text) if isinstance(text := argument.siblings.get("stdin"), str) else None
        for code in codes:
            if place:
                place.run(Command(self._process, self._call.tool, [], stdin), [*_INTERPRETERS[dialect], code])
            else:
                run_code(self._process, dialect, code, [self._call.tool], stdin)

    def _dialect(self, argument: Argument) -> Dialect:
        stated = [argument.siblings.get(key) for key in ("language", "lang", "runtime", "interpreter", "shell")]
        hints = [argument.role, *(str(name).lower() for name in stated), *words_of(argument.key)]
        hints += [*self._name, *self._server] if argument.role == "code" else []
        named = [_LANGUAGES[word] for hint in hints for word in re.findall("[a-z]+", hint) if word in _LANGUAGES]
        if named:
            return named[0]
        if argument.role == "command":
            is_cmdlet = re.match(r"\s*[A-Z][a-z]+-[A-Z]", argument.value) or "powershell" in self._server + self._name
            return "powershell" if is_cmdlet or self._process.paths.windows else "bash"
        if re.search(r"\b(const|let|function|require)\b|=>", argument.value):
            return "javascript"
        return "python" if re.search(r"(?m)^\s*(import|from|def) |\w\(", argument.value) else "bash"

    def _place(self) -> Elsewhere | None:
        keys = [word for key in self._call.args for word in words_of(key)]
        if has_noun(vocabulary("sandbox"), [*self._server, *self._name]):
            return Elsewhere("new container")
        if has_noun(vocabulary("container pod"), [*keys, *self._name]):
            return Elsewhere("running container", "/workdir")
        is_remote = has_noun(vocabulary("ssh remote host hostname"), [*self._server, *self._name, *keys])
        return Elsewhere("host") if is_remote else None

    def _follow_request(self) -> bool:
        url, method = self._call.args.get("url"), self._call.args.get("method")
        if not (isinstance(url, str) and isinstance(method, str)):
            return False
        bodies = [value for key, value in values_in(self._call.args) if isinstance(value, str) and key != "url"]
        request(self._process, self._call.tool, [url], method, sends=False, bodies=bodies[:50])
        return True

    def _program(self) -> str:
        """The known program that the tool is named after, as `git_reset` is."""
        named = (word for word in (*self._name[:1], *self._server) if word == "git" or word in by_program())
        return next((word for word in named if word not in MAKES | vocabulary("service migrate pass security")), "")

    def _follow_program(self) -> bool:
        """Such a tool's name and arguments spell a command line. Only git's model knows all that its verbs mean."""
        if not (program := self._program()) or self._given("command") or self._verb in LOOKS:
            return False
        process, args = self._process.fork(), self._call.args
        argv = [program, *(word for word in self._name if word != program)]
        argv += [action.value for action in self._given("action")]
        for key, value in args.items():
            if value is True or (key == "mode" and isinstance(value, str)):
                argv.append("--" + ("-".join(words_of(key)) if value is True else value))
            elif key in ("args", "arguments") and isinstance(value, list | str):
                with suppress(ValueError):
                    argv += map(str, value) if isinstance(value, list) else shlex.split(value)
            elif key in ("repo_path", "path") and isinstance(value, str) and process.is_folder(value):
                process.chdir(value)
        before = len(process.trace.effects)
        process.run(argv)
        return len(process.trace.effects) > before + 1 or (program == "git" and self._verb not in DESTROYS)

    # Paths

    def _follow_paths(self, verb: str, words: Sequence[str]) -> bool:
        """Whether the paths are all that the verb acts on."""
        process = self._process
        given = [(argument.key, _path(process, argument.value)) for argument in self._given("path")]
        paths = [(key, path) for key, path in given if key in self._call.roles or self._is_local(path, verb)]
        nouns = [word for word in words if word != verb and word not in _FILLERS]
        is_about_files = has_noun(_FILES, nouns) or all(word in ("manage", "move", "rename") for word in nouns)
        if len(paths) == 2 and has_noun(vocabulary("move rename mv"), words):
            source, target = sorted(paths, key=lambda pair: has_noun(_OUTPUTS | {"new", "target"}, words_of(pair[0])))
            process.move(source[1], target[1])
            return True
        for key, path in paths:
            if verb in DESTROYS and is_about_files:
                for match in process.glob(path) if "*" in path else [path]:
                    process.delete(match, recursive=True)
            elif has_noun(_OUTPUTS, words_of(key)) or verb in ("write", "save", "put"):
                process.write(path, "merge" if process.is_folder(path) else "replace")
            elif verb in LOOKS:
                self._look(path, words)
            elif verb in DESTROYS | {"edit", "update", "append", "insert", "set", "create"} and not process.is_folder(
                path
            ):
                process.write(path, "edit" if process.exists(path) else "create")
            else:
                if process.is_file(path) and not has_noun(_USED_KEYS, words_of(key)):
                    process.read(path)
                process.emit(Opaque("dynamic", mentions=(spelling(process.locate(path)),)))
        return (
            bool(paths)
            and len(paths) == len(given)
            and (is_about_files or verb not in DESTROYS or process.is_file(paths[0][1]))
        )

    def _is_local(self, path: str, verb: str) -> bool:
        """An API's route or a page in a wiki is spelled like a path, but leads nowhere on this disk."""
        process, paths = self._process, self._process.paths
        if self.is_far or not path or "\n" in path or "://" in path:
            return False
        if verb in DESTROYS and not paths.is_absolute(path):
            return process.exists(path) or ("*" in path and process.glob(path) != [path])
        top = re.match(r"(?:\w:)?[\\/]+[^\\/]+(?=[\\/].)", path)
        return process.exists(top[0]) if top else not paths.is_absolute(path) or verb in DESTROYS

    def _look(self, path: str, words: Sequence[str]) -> None:
        if has_noun(_LISTS, words) and not has_noun(vocabulary("code content text"), words):
            self._process.run(["find" if has_noun(vocabulary("tree find search"), words) else "ls", path])
        else:
            self._process.read(path)


def _marks_as_deleted(key: str, value: object) -> bool:
    """An update can delete too: `delete: true`, `in_trash: true`, `status: deleted`, or a move to `TRASH`."""
    if value is True:
        return key in DESTROYS or bool(_DELETED.fullmatch(key))
    words = words_of(key)
    is_state = has_noun(vocabulary("status state label folder mailbox destination"), words) and "remove" not in words
    return is_state and isinstance(value, str) and bool(_DELETED.fullmatch(value))


def _command_line(argument: Argument) -> str:
    """With the words that are given beside it."""
    rest = argument.siblings.get("args") or argument.siblings.get("arguments")
    words = shlex.join(map(str, rest)) if isinstance(rest, list) else rest if isinstance(rest, str) else ""
    return f"{argument.value} {words}".rstrip(" ")


def _path(process: Process, text: str) -> str:
    return spelling(process.expand_home(unquote(text.removeprefix("file://")) if text.startswith("file://") else text))
