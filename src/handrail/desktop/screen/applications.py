"""An installed application, and finding one by what a person would call it."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from handrail.core.language import Text
from handrail.desktop.screen.model import ScreenError

FILE = "\0"
"""Where a command takes the file to open."""

_MOST_LISTED = 100

_UNKNOWN = Text(
    "No application called {name} can be launched. Terminals never are; use the shell tool for commands. "
    "These can: {choices}",
    "无法启动名为 {name} 的应用。终端不可启动，命令请用 shell 工具运行。可启动的应用：{choices}",
)
_AMBIGUOUS = Text("{name} fits several applications: {choices}", "{name} 匹配多个应用：{choices}")


@dataclass(frozen=True, slots=True)
class Application:
    id: str
    name: str
    argv: tuple[str, ...]
    other_names: tuple[str, ...] = ()
    opens: tuple[str, ...] = ()
    """The media types that it declares."""

    def command(self, file: str | None = None) -> list[str]:
        argv = self.argv if any(FILE in word for word in self.argv) else (*self.argv, FILE)
        return [word.replace(FILE, file or "") for word in argv if file or FILE not in word]


def called(name: str, installed: Sequence[Application]) -> Application:
    wanted = name.casefold().removesuffix(".desktop").removesuffix(".exe")
    tests: tuple[Callable[[Application], bool], ...] = (
        lambda app: wanted == app.id.casefold(),
        lambda app: wanted == app.name.casefold(),
        lambda app: wanted == app.id.casefold().rpartition(".")[2],
        lambda app: wanted in map(str.casefold, app.other_names),
        lambda app: bool(wanted and re.search(rf"\b{re.escape(wanted)}\b", f"{app.name} {app.id}".casefold())),
    )
    found = next(filter(None, (list(filter(test, installed)) for test in tests)), [])
    if len(found) == 1:
        return found[0]
    choices = ", ".join(f"{app.name} ({app.id})" for app in (found or installed)[:_MOST_LISTED])
    raise ScreenError("not-found", (_AMBIGUOUS if found else _UNKNOWN).format(name=repr(name[:80]), choices=choices))
