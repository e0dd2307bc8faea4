"""A desktop of the agent's own: a virtual display, a window manager and a session bus.

They belong to a small process, this module run as a program, which ends them when its parent ends, however that is.
"""

import json
import os
import pwd
import secrets
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
from contextlib import ExitStack, closing, suppress
from pathlib import Path

from handrail.core.language import Text
from handrail.core.support.children import PYTHON
from handrail.desktop.screen.launching import without_secrets
from handrail.desktop.screen.model import ScreenError

_PACKAGES = {"Xvfb": "xvfb", "openbox": "openbox", "dbus-daemon": "dbus"}
_SIZE = "1280x800x24"
_SECONDS = 60
_LOCAL, _BY_USER = 256, 5
# Each would lead an application back to the person's session.
_SESSION_VARIABLES = (
    "WAYLAND_",
    "DBUS_",
    "AT_SPI_",
    "SESSION_MANAGER",
    "XMODIFIERS",
    "GTK_IM_",
    "QT_IM_",
    "IBUS_",
    "NO_AT_BRIDGE",
)

_LACKING = Text(
    "A private desktop needs these programs: {programs}. On Debian and Ubuntu: apt install {packages} at-spi2-core",
    "独立桌面需要这些程序：{programs}。在 Debian 和 Ubuntu 上：apt install {packages} at-spi2-core",
)
_FAILED = Text("The private desktop did not start: {error}", "独立桌面未能启动：{error}")


def require_programs() -> None:
    if lacking := {program: package for program, package in _PACKAGES.items() if not shutil.which(program)}:
        names = {"programs": ", ".join(lacking), "packages": " ".join(lacking.values())}
        raise ScreenError("provider-unavailable", _LACKING.format(**names))


class PrivateDesktop:
    def __init__(self) -> None:
        require_programs()
        env = {name: value for name, value in without_secrets().items() if not name.startswith(_SESSION_VARIABLES)}
        pipe = subprocess.PIPE
        self._keeper = subprocess.Popen(
            [*PYTHON, "-m", __name__],
            env=env,
            stdin=pipe,
            stdout=pipe,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
        assert self._keeper.stdout
        started = json.loads(self._keeper.stdout.readline() or '"it ended at once"')
        if not isinstance(started, dict):
            self.close()
            raise ScreenError("provider-unavailable", _FAILED.format(error=started))
        self.env: dict[str, str] = env | started

    @property
    def is_running(self) -> bool:
        return self._keeper.poll() is None

    def close(self) -> None:
        """Its applications end with their display."""
        self._keeper.communicate()


def _start(folder: Path, stack: ExitStack) -> dict[str, str]:
    def run(*command: str) -> "subprocess.Popen[bytes]":
        process = stack.enter_context(subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE))
        stack.callback(process.terminate)
        return process

    def first_line(process: "subprocess.Popen[bytes]") -> str:
        if not (line := process.stdout and process.stdout.readline()):
            raise OSError(f"{process.args!r} ended")
        return line.decode().strip()

    # With the person's settings folder, a browser would hand its window to the copy that they have open.
    theirs = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config")
    (folder / "config").mkdir()
    with suppress(OSError):
        shutil.copy(theirs / "user-dirs.dirs", folder / "config")
    env = {"XDG_CONFIG_HOME": f"{folder}/config", "XDG_RUNTIME_DIR": str(folder), "XAUTHORITY": f"{folder}/Xauthority"}
    env |= {"XDG_SESSION_TYPE": "x11", "GDK_BACKEND": "x11", "QT_QPA_PLATFORM": "xcb", "MOZ_NO_REMOTE": "1"}
    cookie, authority = secrets.token_bytes(16), Path(env["XAUTHORITY"])
    authority.write_bytes(_xauthority_entry("", cookie))
    options = ["-screen", "0", _SIZE, "-nolisten", "tcp", "-noreset", "-auth", str(authority)]
    server = run("Xvfb", "-displayfd", "1", *options)
    env["DISPLAY"] = f":{(number := first_line(server))}"
    authority.write_bytes(_xauthority_entry(number, cookie))
    os.environ.update(env)
    bus = run("dbus-daemon", "--session", "--nofork", "--print-address", f"--address=unix:dir={tempfile.gettempdir()}")
    env["DBUS_SESSION_BUS_ADDRESS"] = os.environ["DBUS_SESSION_BUS_ADDRESS"] = first_line(bus)
    rules = str(Path(__file__).with_suffix(".xml"))
    first_line(run("openbox", "--sm-disable", "--config-file", rules, "--startup", "echo ready"))
    _admit_this_user()
    return env


def _xauthority_entry(number: str, cookie: bytes) -> bytes:
    fields = (socket.gethostname().encode(), number.encode(), b"MIT-MAGIC-COOKIE-1", cookie)
    return _LOCAL.to_bytes(2) + b"".join(len(field).to_bytes(2) + field for field in fields)


def _admit_this_user() -> None:
    """X11's libraries take the cookie's file from the environment, where the sidecar has the person's."""
    from handrail.desktop.screen.x11.connection import connect

    with closing(connect()) as x:
        x.change_hosts(0, _BY_USER, list(b"localuser\0" + pwd.getpwuid(os.getuid()).pw_name.encode()))
        x.sync()


def _keep() -> None:
    def give_up(*_: object) -> None:
        raise TimeoutError(f"not ready after {_SECONDS} s")

    signal.signal(signal.SIGALRM, give_up)
    signal.signal(signal.SIGTERM, give_up)
    with suppress(OSError), ExitStack() as stack:
        folder = stack.enter_context(tempfile.TemporaryDirectory(prefix="handrail-", ignore_cleanup_errors=True))
        signal.alarm(_SECONDS)
        try:
            print(json.dumps(_start(Path(folder), stack)), flush=True)
        except Exception as error:
            print(json.dumps(str(error)), flush=True)
        signal.alarm(0)
        sys.stdin.read()
    os.killpg(0, signal.SIGKILL)  # Ends the services that the bus started on demand.


if __name__ == "__main__":
    _keep()
