"""Which windows the model must not drive, or only with the person's word."""

import re
from contextlib import suppress
from pathlib import Path

import psutil

from handrail.core.language import Text
from handrail.core.support.threads import cached_property
from handrail.desktop.refusals import Refusal
from handrail.desktop.screen import Window, console_pid

# The page's title ends in the product's name, and a browser adds its own and its profile's.
_HOST_TITLE = re.compile(r"(^|[—–-] )DeepSeek Harness($| [—–-] | and \d+ more| 和另外)")
_LARK_TITLE = re.compile(r"\b(feishu|lark(suite)?)\b|飞书|飛書", re.IGNORECASE)
_LARK_PROGRAM = re.compile(r"feishu|\blark|飞书", re.IGNORECASE)
# These start every program on the desktop, and their windows are the taskbar and the desktop itself.
_DESKTOP_SHELLS = re.compile(
    r"explorer\.exe|gnome-shell|plasmashell|cinnamon|\w+-panel|lxpanel|xfdesktop|pcmanfm.*|dde-.*|peony.*|openbox",
    re.IGNORECASE,
)
_WORDS = re.compile(r"[^\W\d_]+")

_CONSOLES = ("ConsoleWindowClass", "CASCADIA_HOSTING_WINDOW_CLASS", "mintty")

_COULD_ANSWER = Text(
    "A request is waiting for the person, and could be answered in that window, so no input goes there meanwhile.",
    "有请求正在等待用户答复，而该窗口可用于答复，因此在用户答复之前不会向其发送输入。",
)
_HOST_WINDOW = Text(
    "That is DSH's own window, which is never driven or read. Raise the application's window with "
    "desktop_hand_window first, or launch it.",
    "这是 DSH 自己的窗口，不可被操控或读取。请先用 desktop_hand_window 切换到目标应用的窗口，或启动该应用。",
)


def is_same_page(window: Window, other: Window) -> bool:
    """A browser's window keeps its id from tab to tab. A count, a clock or an asterisk in the title is no other tab."""
    return _WORDS.findall(window.title or "") == _WORDS.findall(other.title or "")


def is_same(window: Window | None, other: Window | None) -> bool:
    """Whatever its title and place are by now."""
    return (window and window.id) == (other and other.id)


def _is_terminal(window: Window) -> bool:
    """On Linux, a program that has given one of its descendants a terminal, as an editor with a shell inside does."""
    with suppress(psutil.Error, OSError):
        children = psutil.Process(window.pid).children(recursive=True) if window.pid else []
        if {_terminal_of(child.pid) for child in children} - {0, _terminal_of(window.pid)}:
            return True
    return window.kind in _CONSOLES


def _terminal_of(pid: int | None) -> int:
    """psutil knows only the terminals that existed when it was first asked."""
    with suppress(OSError):
        return int(Path(f"/proc/{pid}/stat").read_bytes().rpartition(b") ")[2].split()[4])
    return 0


class ProtectedWindows:
    def __init__(self, sensitive_patterns: list[str], host_pid: int) -> None:
        self.patterns = sensitive_patterns
        self._host_pid = host_pid
        self.has_open_requests = False

    def is_sensitive(self, window: Window | None) -> bool:
        if window is None or window.title is None:
            return True
        return any(pattern.casefold() in window.title.casefold() for pattern in self.patterns)

    def is_hosts(self, window: Window | None) -> bool:
        """The chat page, the desktop app, or the terminal that the host runs in."""
        return window is not None and (bool(_HOST_TITLE.search(window.title or "")) or window.pid in self._host_pids)

    def require_other(self, window: Window | None) -> None:
        if self.is_hosts(window):
            raise Refusal("host-window", _HOST_WINDOW)

    def is_lark(self, window: Window | None) -> bool:
        """Approvals can be answered there."""
        if window is None:
            return False
        program = ""
        with suppress(psutil.Error, OSError):
            program = psutil.Process(window.pid).name() if window.pid else ""
        return bool(_LARK_TITLE.search(window.title or "") or _LARK_PROGRAM.search(f"{window.kind} {program}"))

    def require_no_way_to_answer(self, window: Window | None) -> None:
        """A request stays open long after its prompt, and Lark's buttons or any terminal can answer it."""
        if self.has_open_requests and window and (self.is_lark(window) or _is_terminal(window)):
            raise Refusal("approval-open", _COULD_ANSWER)

    def is_still(self, window: Window | None, front: Window | None) -> bool:
        """Whether keys that were judged for the window may go on. A browser's keeps its id from page to page."""
        if not is_same(window, front):
            return False
        kinds = (self.is_hosts, self.is_lark, self.is_sensitive)
        return window == front or all(is_kind(window) for is_kind in kinds if is_kind(front))

    @cached_property
    def _host_pids(self) -> set[int]:
        pids = {self._host_pid, console_pid(self._host_pid) or self._host_pid}
        with suppress(psutil.Error, OSError):
            for parent in psutil.Process(self._host_pid).parents():
                if _DESKTOP_SHELLS.fullmatch(parent.name()):
                    break
                pids.add(parent.pid)
        return pids
