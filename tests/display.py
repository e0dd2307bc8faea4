"""A private X display with a window manager and a session bus, and real applications on it."""

import os
import subprocess
import time
from contextlib import ExitStack, closing, contextmanager, suppress

import psutil
import pytest
from jeepney import DBusAddress, new_method_call
from jeepney.io.blocking import open_dbus_connection
from Xlib import display as xlib

from tests.waiting import TIMEOUT, eventually

_BLENDER_PREFERENCES = """
import bpy
preferences = bpy.context.preferences
preferences.view.show_splash = False
preferences.view.show_tooltips = False
preferences.system.viewport_aa = 'OFF'
preferences.filepaths.file_preview_type = 'NONE'
bpy.ops.wm.save_userpref()
"""
# Only the accessibility bus can be started on demand, so no portal or file service joins in.
_BUS = """<busconfig><type>session</type><listen>unix:tmpdir=/tmp</listen><servicedir>{services}</servicedir>
<limit name="max_replies_per_connection">50000</limit>
<policy context="default"><allow send_destination="*"/><allow receive_sender="*"/><allow own="*"/></policy>
</busconfig>"""


class Display:
    """`env` is what a process needs to use this display. The applications get `home` as their home folder too."""

    def __init__(self, folder, size=(1280, 800)):
        self.folder, self.size, self.home = folder, size, folder / "display-home"
        self.env = {"XAUTHORITY": str(self.home / "Xauthority"), "XDG_SESSION_TYPE": "x11", "WAYLAND_DISPLAY": ""}
        self.env["XDG_CONFIG_HOME"] = str(self.home / ".config")

    def __enter__(self):
        services = self.home / "services"
        services.mkdir(parents=True)
        (services / "org.a11y.Bus.service").symlink_to("/usr/share/dbus-1/services/org.a11y.Bus.service")
        (self.home / "bus.conf").write_text(_BUS.format(services=services))
        (self.home / "Xauthority").write_bytes(b"\0" * 10)  # One blank entry; python-xlib prints a warning for none.
        with ExitStack() as stack:
            self._log = stack.enter_context((self.folder / "display.log").open("ab"))
            screen = ["-screen", "0", "{}x{}x24".format(*self.size)]
            self.server = stack.enter_context(
                self.start("Xvfb", "-displayfd", "1", *screen, "-nolisten", "tcp", "-noreset", stdout=subprocess.PIPE)
            )
            self.env["DISPLAY"] = f":{int(self.server.stdout.readline())}"
            bus = ["dbus-daemon", "--config-file", self.home / "bus.conf", "--nofork", "--print-address"]
            address = stack.enter_context(self.start(*bus, stdout=subprocess.PIPE)).stdout.readline()
            self.env["DBUS_SESSION_BUS_ADDRESS"] = address.decode().strip()
            stack.enter_context(self.start("openbox", "--sm-disable", "--startup", f"touch '{self.home}/managed'"))
            eventually((self.home / "managed").exists)
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *_):
        self._stack.close()

    @property
    def application_env(self):
        inherited = {name: value for name, value in os.environ.items() if name in ("PATH", "TMPDIR")}
        folders = dict.fromkeys(("HOME", "XDG_RUNTIME_DIR"), str(self.home))
        quiet = {"GSETTINGS_BACKEND": "memory", "GIO_USE_VFS": "local", "GDK_BACKEND": "x11"}
        quiet["GTK_IM_MODULE"] = "gtk-im-context-simple"
        return inherited | folders | quiet | {"LC_ALL": "C.UTF-8", "LIBGL_ALWAYS_SOFTWARE": "1"} | self.env

    @contextmanager
    def entered(self):
        """Make this the display of the test's own process, for `open_screen()`."""
        with pytest.MonkeyPatch.context() as patch:
            for name, value in self.env.items():
                patch.setenv(name, value)
            yield self

    @contextmanager
    def start(self, *command, env=None, **options):
        """A program that is ended, with what it started, when the block ends."""
        options = {"stdin": subprocess.DEVNULL, "stdout": self._log, "stderr": self._log, "cwd": self.home, **options}
        with subprocess.Popen(command, env=self.application_env | (env or {}), **options) as process:
            try:
                yield process
            finally:
                with suppress(psutil.NoSuchProcess):
                    for child in psutil.Process(process.pid).children(recursive=True) if process.poll() is None else []:
                        with suppress(psutil.NoSuchProcess):
                            child.kill()
                # The server removes its socket only if it is asked to end.
                (process.terminate if command[0] in ("Xvfb", "dbus-daemon") else process.kill)()

    def run(self, *command, check=True):
        options = {"env": self.application_env, "cwd": self.home, "timeout": TIMEOUT, "encoding": "utf-8"}
        return subprocess.run(list(map(str, command)), capture_output=True, check=check, **options).stdout.strip()

    def xdotool(self, *args):
        """Acts as the person: `xdotool("key", "Pause")`."""
        return self.run("xdotool", *args)

    def title(self):
        """Of the active window."""
        return self.run("xdotool", "getactivewindow", "getwindowname", check=False)

    def await_title(self, part):
        return eventually(self.title, lambda title: part in title)

    @contextmanager
    def connected(self):
        with self.entered(), closing(xlib.Display()) as connection:
            yield connection

    def keys_down(self):
        with self.connected() as x:
            bits = x.query_keymap()
        return [code for code in range(256) if bits[code // 8] >> code % 8 & 1]

    def buttons_down(self):
        with self.connected() as x:
            mask = x.screen().root.query_pointer().mask
        return [button for button in range(1, 6) if mask >> 7 + button & 1]

    @contextmanager
    def mousepad(self, name="notes.txt", env=None):
        """An empty editor, in front. `text()` is what it holds, `file` where it saves, `window` its X id."""
        file = self.home / name
        file.write_text("")
        with self.start("mousepad", "--disable-server", file, env=env) as process:
            self.await_title(name)
            process.file, process.window = file, int(self.xdotool("getactivewindow"))
            field = eventually(lambda: self._text_field(process.pid))
            process.text = lambda: self._ask(field, "Text", "GetText", "ii", 0, -1)
            process.clear = lambda: self._ask(field, "EditableText", "SetTextContents", "s", "")
            yield process

    @property
    def blender_command(self):
        """With a temp folder of its own, since Blender can empty the whole of that when it exits."""
        (temp := self.home / "blender-temp").mkdir(exist_ok=True)
        return "env", f"TMPDIR={temp}", f"TMP={temp}", f"TEMP={temp}", "blender"

    @contextmanager
    def blender(self, *args):
        """Blender with its default scene, in front and idle. `idle()` waits until it is so again. Saves in `home`."""
        self.run(*self.blender_command, "-b", "--factory-startup", "--python-expr", _BLENDER_PREFERENCES)
        with self.start(*self.blender_command, "-noaudio", *args) as process:
            process.idle = lambda: _until_idle(psutil.Process(process.pid))
            self.await_title("Blender")
            process.idle()
            yield process

    def _text_field(self, pid):
        daemon = ("org.freedesktop.DBus", "/org/freedesktop/DBus")
        root = ("org.a11y.atspi.Registry", "/org/a11y/atspi/accessible/root")
        nodes = [
            node
            for node in self._ask(root, "Accessible", "GetChildren")
            if self._ask(daemon, "org.freedesktop.DBus", "GetConnectionUnixProcessID", "s", node[0]) == pid
        ]
        while nodes:
            node = nodes.pop()
            role = self._ask(node, "Accessible", "GetRoleName")
            if role == "text":
                return node
            if role in ("application", "frame", "filler", "panel", "page tab list", "page tab", "scroll pane"):
                children = self._ask(node, "Accessible", "GetChildren")
                nodes += [child for child in children if self._ask(child, "Accessible", "GetState")[0] >> 25 & 1]
        return None

    def _ask(self, node, interface, method, signature=None, *body):
        """One AT-SPI call, made without the product's code."""
        if not hasattr(self, "_accessibility"):
            with open_dbus_connection(self.env["DBUS_SESSION_BUS_ADDRESS"], auth_timeout=TIMEOUT) as session:
                call = new_method_call(DBusAddress("/org/a11y/bus", "org.a11y.Bus", "org.a11y.Bus"), "GetAddress")
                (address,) = session.send_and_get_reply(call, timeout=TIMEOUT).body
            self._accessibility = self._stack.enter_context(open_dbus_connection(address, auth_timeout=TIMEOUT))
        target = DBusAddress(node[1], node[0], interface if "." in interface else f"org.a11y.atspi.{interface}")
        call = new_method_call(target, method, signature, body)
        return self._accessibility.send_and_get_reply(call, timeout=TIMEOUT).body[0]


def _until_idle(process):
    """Half a second with hardly any processor time used, and mostly not for want of a core."""
    deadline = time.monotonic() + TIMEOUT
    while time.monotonic() < deadline:
        before, running = sum(process.cpu_times()[:2]), 0
        for _ in range(25):
            time.sleep(0.02)
            running += process.status() != psutil.STATUS_SLEEPING
        if sum(process.cpu_times()[:2]) - before < 0.035 and running < 13:
            return
    raise TimeoutError("Blender stays busy")
