"""Which windows the model must not drive, or only with the person's word."""

import re
from contextlib import suppress

import psutil

from handrail.core.support.threads import cached_property
from handrail.desktop.screen import Window

# The page's title ends in the product's name, and a browser adds its own and its profile's.
_HOST_TITLE = re.compile(r"(^|[—–-] )DeepSeek Harness($| [—–-] | and \d+ more| 和另外)")
_LARK_TITLE = re.compile(r"\b(feishu|lark(suite)?)\b|飞书|飛書", re.IGNORECASE)
_LARK_PROGRAM = re.compile(r"feishu|\blark|飞书", re.IGNORECASE)
# These start every program on the desktop, and their windows are the taskbar and the desktop itself.
_DESKTOP_SHELLS = re.compile(
    r"explorer\.exe|gnome-shell|plasmashell|cinnamon|\w+-panel|lxpanel|xfdesktop|pcmanfm.*|dde-.*|peony.*|openbox",
    re.IGNORECASE,
)


def is_same(window: Window | None, other: Window | None) -> bool:
    """Whatever its title and place are by now."""
    return (window and window.id) == (other and other.id)


class ProtectedWindows:
    def __init__(self, sensitive_patterns: list[str], host_pid: int) -> None:
        self._patterns = [pattern.casefold() for pattern in sensitive_patterns]
        self._host_pid = host_pid

    def is_sensitive(self, window: Window | None) -> bool:
        if window is None or window.title is None:
            return True
        return any(pattern in window.title.casefold() for pattern in self._patterns)

    def is_hosts(self, window: Window | None) -> bool:
        """The chat page, the desktop app, or the terminal that the host runs in."""
        return window is not None and (bool(_HOST_TITLE.search(window.title or "")) or window.pid in self._host_pids)

    def is_lark(self, window: Window | None) -> bool:
        """Approvals can be answered there."""
        if window is None:
            return False
        program = ""
        with suppress(psutil.Error):
            program = psutil.Process(window.pid).name() if window.pid else ""
        return bool(_LARK_TITLE.search(window.title or "") or _LARK_PROGRAM.search(f"{window.kind} {program}"))

    def is_still(self, window: Window | None, front: Window | None) -> bool:
        """Whether keys that were judged for the window may go on. A browser's keeps its id from page to page."""
        if not is_same(window, front):
            return False
        kinds = (self.is_hosts, self.is_lark, self.is_sensitive)
        return window == front or all(is_kind(window) for is_kind in kinds if is_kind(front))

    @cached_property
    def _host_pids(self) -> set[int]:
        pids = {self._host_pid}
        with suppress(psutil.Error):
            for parent in psutil.Process(self._host_pid).parents():
                if _DESKTOP_SHELLS.fullmatch(parent.name()):
                    break
                pids.add(parent.pid)
        return pids
