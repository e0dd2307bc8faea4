"""What this system has installed, and starting it as its menu would."""

import os
import re
import subprocess
import sys
import threading
from collections.abc import Sequence

from handrail.core.language import Text
from handrail.core.support.children import APART
from handrail.desktop.screen.applications import Application
from handrail.desktop.screen.model import Environment, ScreenError

if sys.platform == "win32":
    from handrail.desktop.screen.windows import start_menu as catalogue
else:
    from handrail.desktop.screen.x11 import desktop_entries as catalogue

_WITHHELD = re.compile(r"^DSH_|(^|_)(API_?)?KEYS?(_|$)|TOKEN|SECRET|PASSW|CREDENTIAL|WEBHOOK", re.IGNORECASE)

_NO_DEFAULT = Text(
    'No application is set to open "{path}". Name one.', '没有用于打开 "{path}" 的默认应用。请指定一个。'
)
_A_PROGRAM = Text(
    '"{path}" is a program or a shortcut, and opening it could run it. Use the shell tool, or name a text editor.',
    '"{path}" 是程序或快捷方式，打开它可能会运行它。请使用 shell 工具，或指定文本编辑器。',
)


def installed() -> list[Application]:
    """Those with a window of their own. A terminal would be a way to run commands that the guard never sees."""
    return sorted(catalogue.installed(), key=lambda app: app.name.casefold())


def opener(path: str, chosen: Application | None) -> Application:
    """The application that is to open the file, if that is safe."""
    if catalogue.is_program(path) and not (chosen and "text/plain" in chosen.opens):
        raise ScreenError("invalid-argument", _A_PROGRAM.format(path=path))
    if application := chosen or catalogue.default_for(path, installed()):
        return application
    raise ScreenError("not-found", _NO_DEFAULT.format(path=path))


def browser() -> Application:
    if application := catalogue.default_for("index.html", installed()):
        return application
    raise ScreenError("not-found", _NO_DEFAULT.format(path="http://"))


def without_secrets() -> dict[str, str]:
    """This process has the host's keys in its environment."""
    return {name: value for name, value in os.environ.items() if not _WITHHELD.search(name)}


def start(command: Sequence[str], cwd: str, env: Environment) -> "subprocess.Popen[bytes]":
    """It outlives the call, and on the person's desktop the host too."""
    silent = subprocess.DEVNULL
    readable = {**env, "ACCESSIBILITY_ENABLED": "1", "QT_LINUX_ACCESSIBILITY_ALWAYS_ON": "1"}
    readable.setdefault("GTK_MODULES", "gail:atk-bridge")  # For GTK 2. Later versions have it built in.
    process = subprocess.Popen(command, cwd=cwd, env=readable, stdin=silent, stdout=silent, stderr=silent, **APART)
    threading.Thread(target=process.wait, name="launched", daemon=True).start()
    return process
