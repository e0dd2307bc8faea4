"""Finds what a command's name stands for: an alias, a function, a cmdlet or a program."""

import re
from collections.abc import Sequence

from handrail.effects.powershell.cmdlets import run_cmdlet
from handrail.effects.powershell.objects import Argument, Flag, Object, any_of, collected, name_of, text, words
from handrail.effects.powershell.shell import Shell
from handrail.effects.powershell.syntax import Block
from handrail.effects.skim import skim
from handrail.effects.values import Unknown, Value, lines_of, options, spelling

_ALIASES_OF = {
    "add-content": "ac",
    "clear-content": "clc",
    "clear-item": "cli",
    "copy-item": "copy cp cpi",
    "export-csv": "epcsv",
    "foreach-object": "% foreach",
    "format-list": "fl",
    "format-table": "ft",
    "get-childitem": "dir gci ls",
    "get-ciminstance": "gcim",
    "get-command": "gcm",
    "get-content": "cat gc type",
    "get-item": "gi",
    "get-location": "gl pwd",
    "get-process": "gps ps",
    "get-wmiobject": "gwmi",
    "group-object": "group",
    "import-module": "ipmo",
    "invoke-command": "icm",
    "invoke-expression": "iex",
    "invoke-item": "ii",
    "invoke-restmethod": "irm",
    "invoke-webrequest": "iwr",
    "measure-object": "measure",
    "mkdir": "md",
    "move-item": "mi move mv",
    "new-item": "ni",
    "pop-location": "popd",
    "push-location": "pushd",
    "remove-item": "del erase rd ri rm rmdir",
    "remove-itemproperty": "rp",
    "rename-item": "ren rni",
    "resolve-path": "rvpa",
    "select-object": "select",
    "select-string": "sls",
    "set-alias": "sal nal new-alias",
    "set-item": "si",
    "set-itemproperty": "sp",
    "set-location": "cd chdir sl",
    "set-variable": "set sv nv new-variable",
    "sort-object": "sort",
    "start-job": "sajb",
    "start-process": "saps start",
    "start-sleep": "sleep",
    "stop-process": "kill spps",
    "stop-service": "spsv",
    "tee-object": "tee",
    "where-object": "? where",
    "write-output": "echo write",
}
_ALIASES = {alias: name for name, aliases in _ALIASES_OF.items() for alias in aliases.split()}
_CMDLET = re.compile(
    r"(?:[\w.]+\\)?(mkdir|(?:add|clear|compare|compress|connect|convert(?:to|from)?|copy|disable|dismount|enable|expand"
    r"|export|find|foreach|format|get|grant|group|import|initialize|install|invoke|join|measure|mount|move|new|out|pop"
    r"|publish|push|read|receive|register|remove|rename|reset|resize|resolve|restart|restore|revoke|select|send|set"
    r"|sort|split|start|stop|suspend|tee|test|unblock|uninstall|unregister|update|wait|where|write)-[a-z0-9]+)"
)
_BUILT_IN_FUNCTION = re.compile(r"cd(\.\.|\\|~)|([a-z]:)", re.I)
_SERVICE_VERBS = frozenset({"config", "create", "delete", "query", "queryex", "qc", "start", "stop", "failure"})


def invoke(shell: Shell, command: Object, arguments: Sequence[Argument], piped: list[Object] | None) -> Object:
    shell.process.spend()
    if isinstance(command, Block):
        return shell.call(command, arguments, piped)
    return any_of([_invoke_named(shell, name, arguments, piped) for name in dict.fromkeys(options(text(command)))])


def _invoke_named(shell: Shell, command: Value, arguments: Sequence[Argument], piped: list[Object] | None) -> Object:
    name = name_of(command)
    if isinstance(command, Unknown) and command.pattern == "*":
        skim(shell.process, " ".join(map(spelling, [command, *words(arguments)])), "dynamic")
        return Unknown(name)
    if name in shell.aliases:
        command = shell.aliases[name]
        name = command.lower()
    name = _ALIASES.get(name) or _legacy_alias(name, arguments) or name
    if name in shell.functions:
        return shell.call(shell.functions[name], arguments, piped)
    if cmdlet := _CMDLET.fullmatch(name):
        return run_cmdlet(shell, cmdlet[1], arguments, piped)
    if short := _BUILT_IN_FUNCTION.fullmatch(spelling(command)):
        return run_cmdlet(shell, "set-location", [short[1] or short[2] + "\\"], None)
    argv = [shell.process.expand_home(word) for word in (command, *words(arguments))]
    stdin = None if piped is None else [line for value in shell.lines(piped) for line in lines_of(value) or [""]]
    return collected(shell.start(argv, stdin))


def _legacy_alias(name: str, arguments: Sequence[Argument]) -> str | None:
    """Windows PowerShell has aliases that hide programs. The arguments tell which of the two is meant."""
    if name in ("curl", "wget"):
        flags = {argument.name.lower() for argument in arguments if isinstance(argument, Flag)}
        return "invoke-webrequest" if flags & {"uri", "outfile", "method", "usebasicparsing"} else None
    if name == "sc" and arguments:
        first = arguments[0]
        return "set-content" if isinstance(first, Flag) or name_of(first) not in _SERVICE_VERBS else None
    return None
