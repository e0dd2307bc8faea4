"""Cmdlets that pass on, filter and transform objects."""

from handrail.core.effects import Processes
from handrail.effects.powershell import members
from handrail.effects.powershell.cmdlets.table import Call, cmdlet
from handrail.effects.powershell.filters import Test, narrow
from handrail.effects.powershell.objects import Flag, Object, collected, items, joined, name_of
from handrail.effects.powershell.syntax import Block
from handrail.effects.values import Entries


@cmdlet("write-output", "inputobject= noenumerate!")
def write_output(call: Call) -> Object:
    written = [f"-{argument.name}" if isinstance(argument, Flag) else argument for argument in call.rest]
    return collected(written) if written else call.input("inputobject")


@cmdlet("out-null out-host write-(host|verbose|warning|error|information|debug|progress) start-sleep set-strictmode")
def print_nothing(call: Call) -> None:
    return None


@cmdlet("out-string")
def out_string(call: Call) -> Object:
    return joined(call.piped, "\n")


@cmdlet("sort-object get-unique")
def reorder(call: Call) -> Object:
    return call.piped


@cmdlet("foreach-object", "process begin= end= parallel= membername= throttlelimit= inputobject= argumentlist=")
def for_each_object(call: Call) -> Object:
    shell, values = call.shell, items(call.input("inputobject"))
    action = call["process"] or call["parallel"] or call["membername"]
    if not isinstance(action, Block):
        name = name_of(action)
        if name in ("delete", "kill") or call.operands:
            return members.method(shell, values, name, call.operands)
        return members.attribute(shell, values, name)
    blocks = [action, *(block for block in call.operands if isinstance(block, Block))]
    first, each, last = blocks[:1] if blocks[1:] else [], blocks[1:2] or blocks, blocks[2:]
    runs = [
        *((block, None) for block in (call["begin"], *first)),
        *((each[0], value) for value in values),
        *((block, None) for block in (*last, call["end"])),
    ]
    return collected([shell.apply(block, value) for block, value in runs if isinstance(block, Block)])


@cmdlet("where-object", "property value filterscript>property")
def where_object(call: Call) -> Object:
    condition = call["property"]
    if isinstance(condition, Block):
        return members.where(call.shell, call.piped or [], condition)
    operator = next((f"-{flag}" for flag in call.flags), "-eq")
    value = call.given.get("value", True)
    test = Test.of(name_of(condition), "-ne" if operator == "-not" else operator, value)
    return _narrowed(call.piped, test)


@cmdlet("select-object", "property expandproperty= first= last= skip= skiplast= index= unique!")
def select_object(call: Call) -> Object:
    limited = any(name in call.given for name in ("first", "last", "skip", "skiplast", "index"))
    values = _narrowed(call.piped, Test()) if limited else call.piped
    return members.attribute(call.shell, values, call.word("expandproperty")) if call["expandproperty"] else values


def _narrowed(values: list[Object] | None, test: Test) -> list[Object]:
    return [narrow(item, [test]) if isinstance(item, Entries | Processes) else item for item in values or ()]
