"""What a condition such as `$_.Name -like '*.log'` says about the files or processes that pass it."""

import dataclasses
import glob
import re
from dataclasses import dataclass

from handrail.core.effects import Processes, Selection
from handrail.effects.powershell import syntax
from handrail.effects.powershell.objects import Object, name_of, texts
from handrail.effects.powershell.shell import Shell
from handrail.effects.values import Entries, spelling

_OPPOSITES = {"-eq": "-ne", "-like": "-notlike", "-match": "-notmatch", "-in": "-notin"}
_OPPOSITES |= {negative: positive for positive, negative in _OPPOSITES.items()}
_NEGATIVE = ("-ne", "-notlike", "-notmatch", "-notin")
_MIRRORED = {"-contains": "-in", "-notcontains": "-notin", "-eq": "-eq", "-ne": "-ne"}
_METHODS = {"endswith": "*{}", "startswith": "{}*", "contains": "*{}*"}
_NAME_PATTERNS = {"name": "{}", "basename": "{}.*", "extension": "*{}"}
_LITERAL = r"(?:[\w -]|\\?\.)*+"
_SIMPLE_REGEX = re.compile(rf"(\^?)({_LITERAL})(?:\((?:\?:)?((?:{_LITERAL}\|)*+{_LITERAL})\)({_LITERAL}))?(\$?)")
_SEPARATOR = re.compile(r"\[[\\/]+\]|\\\\|/")


@dataclass(frozen=True, slots=True)
class Test:
    """One property compared with known values. With no `attribute`, a test that is not understood."""

    attribute: str = ""
    operator: str = "-eq"
    values: tuple[str, ...] = ("True",)

    @classmethod
    def of(cls, attribute: str, operator: str, value: Object) -> "Test":
        values = texts(value)
        known = values and all(isinstance(item, str) for item in values) and operator in _OPPOSITES
        return cls(attribute, operator, tuple(map(spelling, values))) if known else cls()

    def negated(self) -> "Test":
        return dataclasses.replace(self, operator=_OPPOSITES[self.operator])


def tests_in(shell: Shell, condition: syntax.Node, variable: str) -> list[Test]:
    """Tests of the variable that all hold when the condition does."""
    match condition:
        case syntax.Group((only,)) | syntax.Block(_, (only,)):
            return tests_in(shell, only, variable)
        case syntax.Binary("-and", left, right):
            return tests_in(shell, left, variable) + tests_in(shell, right, variable)
        case syntax.Binary("-or", left, right):
            return [_any(tests_in(shell, left, variable), tests_in(shell, right, variable))]
        case syntax.Unary("!" | "-not", operand):
            first, *others = tests_in(shell, operand, variable)
            return [Test() if others else first.negated()]
        case syntax.Binary(operator, left, right) if attribute := _attribute(left, variable):
            return [Test.of(attribute, operator, _plain(shell, right))]
        case syntax.Binary(operator, left, right) if attribute := _attribute(right, variable):
            return [Test.of(attribute, _MIRRORED.get(operator, ""), _plain(shell, left))]
        case syntax.Member(subject, syntax.Constant(method), (syntax.Constant(str(part)),)):
            shape = _METHODS.get(name_of(method))
            return [
                Test(_attribute(subject, variable), "-like", (shape.format(glob.escape(part)),)) if shape else Test()
            ]
    return [Test(_attribute(condition, variable))]


def tested_variable(condition: syntax.Node) -> str | None:
    """The variable whose property the condition looks at first."""
    match condition:
        case syntax.Member(syntax.Variable(name)):
            return name
        case syntax.Group((inner,)) | syntax.Unary(_, inner) | syntax.Member(inner):
            return tested_variable(inner)
        case syntax.Binary(_, left, right):
            return tested_variable(left) or tested_variable(right)
    return None


def narrow(subject: Entries | Processes, tests: list[Test]) -> Entries | Processes:
    for test in tests:
        if isinstance(subject, Entries):
            subject = Entries(subject.folder, _selection(subject.selection, test))
        else:
            subject = _processes(subject, test)
    return subject


def named(selection: Selection, names: tuple[str, ...]) -> Selection:
    """The part of the selection that also has one of the names."""
    if selection.names in (("*",), ("*.*",)):
        return dataclasses.replace(selection, names=names)
    return selection if names == ("*",) else dataclasses.replace(selection, narrowed=True)


def without(selection: Selection, names: tuple[str, ...]) -> Selection:
    """Leaving a folder out of a recursive listing does not leave out what is in it."""
    effective = tuple(name for name in names if not selection.deep or "." in name[1:])
    return dataclasses.replace(selection, skip=selection.skip + effective)


def process_named(wildcard: str) -> Processes:
    return Processes(name=f"(?i)^{_as_regex(wildcard.removesuffix('.exe'))}(\\.exe)?$")


def _attribute(node: syntax.Node, variable: str) -> str:
    match node:
        case syntax.Member(syntax.Variable(name), syntax.Constant(attribute), None):
            return name_of(attribute) if variable == ("_" if name == "psitem" else name) else ""
        case syntax.Member(subject, syntax.Constant(method), ()) if name_of(method).startswith("tolower"):
            return _attribute(subject, variable)
    return ""


def _plain(shell: Shell, node: syntax.Node) -> Object:
    """The value of an operand, if working it out a second time has no effect."""
    match node:
        case syntax.Constant() | syntax.Variable():
            return shell.evaluate(node)
        case syntax.Array(parts) | syntax.Group(parts):
            values = [texts(_plain(shell, part)) for part in parts]
            return [item for value in values for item in value] if all(values) else None
    return None


def _any(left: list[Test], right: list[Test]) -> Test:
    sides = [_globs(test) if test.operator not in _NEGATIVE else () for test in left + right]
    return Test("name", "-like", sides[0] + sides[1]) if len(sides) == 2 and all(sides) else Test()


def _wildcards(test: Test) -> tuple[str, ...]:
    """The values as wildcards. Empty for a regular expression that is not that simple."""
    if test.operator.endswith("like"):
        return test.values
    if not test.operator.endswith("match"):
        return tuple(map(glob.escape, test.values))
    regex = _SEPARATOR.sub("", test.values[0]).replace(".*", "")
    found = [_SIMPLE_REGEX.fullmatch(branch) for branch in ([regex] if "(" in regex else regex.split("|"))]
    return tuple(
        f"{'' if match[1] else '*'}{match[2]}{middle}{match[4] or ''}{'' if match[5] else '*'}".replace("\\", "")
        for match in found
        if match and all(found)
        for middle in (match[3] or "").split("|")
    )


def _globs(test: Test) -> tuple[str, ...]:
    """The file names that the test is about."""
    if test.attribute in _NAME_PATTERNS:
        return tuple(
            _NAME_PATTERNS[test.attribute].format(wildcard).replace("**", "*") for wildcard in _wildcards(test)
        )
    return ()


def _selection(selection: Selection, test: Test) -> Selection:
    negative = test.operator in _NEGATIVE
    if test.attribute == "psiscontainer":
        return dataclasses.replace(selection, kind="folder" if negative == (test.values == ("False",)) else "file")
    if test.attribute in ("fullname", "directoryname") and negative:
        names = tuple(re.sub(r"\*?[\\/]\*?", "", wildcard) for wildcard in _wildcards(test))
        return dataclasses.replace(selection, skip=selection.skip + names, narrowed=selection.narrowed or not names)
    if names := _globs(test):
        return without(selection, names) if negative else named(selection, names)
    return dataclasses.replace(selection, narrowed=True)


def _processes(processes: Processes, test: Test) -> Processes:
    value = test.values[0]
    if test.operator in _NEGATIVE or len(test.values) > 1:
        return processes
    if test.attribute in ("id", "processid", "localport") and value.isdecimal() and len(value) < 10:
        return Processes(port=int(value)) if test.attribute == "localport" else Processes(pid=int(value))
    if not (wildcards := _wildcards(test)):
        return processes
    regex = "|".join(_as_regex(wildcard.removesuffix(".exe")) for wildcard in wildcards)
    if test.attribute in ("commandline", "path", "mainwindowtitle"):
        return Processes(command=f"(?i){regex}")
    return Processes(name=f"(?i)^({regex})(\\.exe)?$") if test.attribute in ("name", "processname") else processes


def _as_regex(wildcard: str) -> str:
    return re.escape(wildcard).replace(r"\*", ".*").replace(r"\?", ".")
