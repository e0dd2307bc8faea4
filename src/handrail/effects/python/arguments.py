"""What `argparse` makes of the script's command line."""

from collections.abc import Sequence

from handrail.effects.scripting import children
from handrail.effects.scripting.library import Call
from handrail.effects.scripting.objects import ANYTHING, Foreign, Handle, Items, Object, Record, elements, merge
from handrail.effects.values import Unknown

_SWITCHES = {"store_true": True, "store_false": False}


def new_parser(call: Call) -> Object:
    return Handle("parser", Items([]))


def _declared(call: Call) -> list[Object]:
    parser = call.get(0)
    return elements(parser.value).items if isinstance(parser, Handle) else []


def add_argument(call: Call) -> None:
    _declared(call).append(Record({**call.keywords, "flags": Items(list(call.args[1:]))}))


def add_commands(call: Call) -> Object:
    """Which subcommand is chosen is not worked out, so the options of all of them may apply."""
    _declared(call).append(ANYTHING)
    return call.get(0)


def set_defaults(call: Call) -> None:
    _declared(call).extend(
        Record({"flags": Items([f"--{name}"]), "default": value}) for name, value in call.keywords.items()
    )


def parse(call: Call) -> Object:
    given = call.get(1, "args", default=None)
    line = elements(children.arguments(call) if given is None else given)
    words = [part for word in line.items[given is None and line.exact :] for part in _split(word)]
    declared = [option.fields for option in _declared(call) if isinstance(option, Record)]
    plain = line.exact and len(declared) == len(_declared(call))
    found: dict[str, list[Object]] = {}
    for option in sorted(declared, key=lambda option: not _flags(option)[0].startswith("-")):
        value = _take(option, words) if line.exact else _unseen(option)
        if not plain and not _flags(option)[0].startswith("-"):
            value = Foreign(f"?{_destination(option)}")
        found.setdefault(_destination(option), []).append(value)
    return Record({name: merge(values) for name, values in found.items()}, partial=True)


def _split(word: Object) -> Sequence[Object]:
    return word.split("=", 1) if isinstance(word, str) and word.startswith("--") else [word]


def _flags(option: dict[str, Object]) -> list[str]:
    return [flag for flag in elements(option["flags"]).items if isinstance(flag, str)] or ["-"]


def _destination(option: dict[str, Object]) -> str:
    flags = _flags(option)
    name = option.get("dest") or next((flag for flag in flags if flag.startswith("--")), flags[0])
    return str(name).lstrip("-").replace("-", "_")


def _unseen(option: dict[str, Object]) -> Object:
    default = option.get("default")
    return default if isinstance(default, str | Items) else Foreign(f"?{_destination(option)}", absent=True)


def _take(option: dict[str, Object], words: list[Object]) -> Object:
    """The option's value. The words that give it are removed from the list."""
    flags, action = _flags(option), option.get("action")
    switch = _SWITCHES.get(action) if isinstance(action, str) else None
    many = option.get("nargs") not in (None, "?")
    if flags[0].startswith("-"):
        at = next((position for position, word in enumerate(words) if word in flags), None)
        if at is None:
            hidden = any(isinstance(word, Unknown) for word in words) and switch is not None
            return ANYTHING if hidden else option.get("default", None if switch is None else not switch)
        del words[at]
        if action not in (None, "store"):
            return ANYTHING if switch is None else switch
    else:
        at = 0
    values: list[Object] = []
    while at < len(words) and not str(words[at]).startswith("-") and (many or not values):
        values.append(words.pop(at))
    if not values:
        return option.get("default", Foreign(f"?{_destination(option)}", absent=True))
    return Items(values) if many else values[0]
