"""Properties and methods of strings, collections, files and processes."""

from collections.abc import Callable

from handrail.core.effects import Processes
from handrail.effects.powershell import dotnet
from handrail.effects.powershell.filters import Test, narrow, tests_in
from handrail.effects.powershell.objects import UNKNOWN, Instance, Object, collected, items, key_in, text, truth
from handrail.effects.powershell.operators import replace_text
from handrail.effects.powershell.shell import Shell
from handrail.effects.powershell.syntax import Block
from handrail.effects.values import Either, Entries, Unknown, Value, either, spelling

_SAME = frozenset({"path", "providerpath", "pspath", "source", "id", "processid", "owningprocess", "processname"})
_UNCHANGED = frozenset({"tostring", "trim", "trimend", "clone", "toarray", "getnewclosure", "getenumerator"})
_PATH_PARTS = {
    "fullname": "getfullpath",
    "name": "getfilename",
    "basename": "getfilenamewithoutextension",
    "extension": "getextension",
    "directory": "getdirectoryname",
    "directoryname": "getdirectoryname",
    "parent": "getdirectoryname",
    "root": "getpathroot",
}
_STRING_METHODS: dict[str, Callable[[str, list[str]], Object]] = {
    "contains": lambda subject, given: "".join(given[:1]) in subject,
    "endswith": lambda subject, given: subject.endswith("".join(given[:1])),
    "replace": lambda subject, given: replace_text(subject, *given) if len(given) == 2 else UNKNOWN,
    "split": lambda subject, given: list(subject.split("".join(given[:1]) or None)),
    "startswith": lambda subject, given: subject.startswith("".join(given[:1])),
    "tolower": lambda subject, given: subject.lower(),
    "toupper": lambda subject, given: subject.upper(),
    "trim": lambda subject, given: subject.strip("".join(given) or None),
    "trimend": lambda subject, given: subject.rstrip("".join(given) or None),
    "trimstart": lambda subject, given: subject.lstrip("".join(given) or None),
}


def attribute(shell: Shell, subject: Object, name: str) -> Object:
    match subject:
        case dict():
            collections: dict[str, Object] = {"keys": list(subject), "values": list(subject.values())}
            return subject.get(key_in(subject, name), collections.get(name, Unknown(f".{name}")))
        case list() if name not in ("count", "length"):
            shell.process.spend(len(subject))
            return collected(attribute(shell, item, name) for item in subject)
        case Instance(kind):
            return dotnet.call(shell, kind, name, [])
        case Processes() if name in _SAME or name == "name":
            return subject
        case Unknown(written, "*"):
            return Unknown(f"{written[:200]}.{name}")
        case str() | Entries() | Either() | Unknown() if name in _PATH_PARTS:
            return dotnet.call(shell, "path", _PATH_PARTS[name], [shell.full_path(subject)])
        case str() | Entries() | Either() | Unknown() if name in _SAME:
            return subject
    return Unknown(f".{name}")


def element(subject: Object, key: Object) -> Object:
    if isinstance(subject, dict):
        return subject.get(key_in(subject, key), UNKNOWN) if isinstance(key, str | int) else list(subject.values())
    if isinstance(subject, list) and isinstance(key, int) and not any(isinstance(item, Entries) for item in subject):
        return subject[key] if -len(subject) <= key < len(subject) else UNKNOWN
    if isinstance(subject, Entries):
        return narrow(subject, [Test()])
    return subject if isinstance(subject, list | Processes) else UNKNOWN


def where(shell: Shell, values: list[Object], condition: Block) -> list[Object]:
    """The values that may pass the condition."""
    passed: list[Object] = []
    for value in values:
        verdict = truth(shell.apply(condition, value))
        if isinstance(value, Entries | Processes):
            passed.append(narrow(value, tests_in(shell, condition, "_")))
        elif verdict is not False:
            passed.append(value)
    return passed


def method(shell: Shell, subject: Object, name: str, given: list[Object]) -> Object:
    match subject, name, given:
        case Instance(kind), _, _:
            return dotnet.call(shell, kind, name, given)
        case _, "foreach", [Block() as block]:
            return collected(shell.apply(block, item) for item in items(subject))
        case _, "where", [Block() as block, *_]:
            return where(shell, items(subject), block)
        case Block(), "invoke" | "invokereturnasis", _:
            return shell.call(subject, given)
        case dict(), "getenumerator", _:
            return [{"key": key, "name": key, "value": value} for key, value in subject.items()]
        case list(), _, _ if name not in ("contains", "remove", "clear"):
            shell.process.spend(len(subject))
            return collected(method(shell, item, name, given) for item in subject)
        case Processes(), "kill" | "terminate" | "closemainwindow", _:
            shell.process.kill(subject)
            return None
        case _, "shouldprocess", _:
            return not shell.rehearsing
    return _of_text(shell, subject, name, given) if isinstance(subject, Value) else UNKNOWN


def _of_text(shell: Shell, subject: Value, name: str, given: list[Object]) -> Object:
    if name in dotnet.ITEM_METHODS:
        return dotnet.call(shell, *dotnet.ITEM_METHODS[name], [subject, *given])
    if isinstance(subject, Either):
        return either(text(_of_text(shell, choice, name, given)) for choice in subject.options)
    if isinstance(subject, str):
        strings = [argument for argument in given if isinstance(argument, str)]
        numbers = [argument for argument in given if isinstance(argument, int)]
        if name in _STRING_METHODS and len(strings) == len(given):
            return _STRING_METHODS[name](subject, strings)
        if name == "substring" and 0 < len(numbers) == len(given):
            return subject[numbers[0] :][: numbers[1] if numbers[1:] else None]
    return subject if name in _UNCHANGED else Unknown(f"{spelling(subject)[:200]}.{name}()")
