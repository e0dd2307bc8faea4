"""Waiting for an application's answer to some input."""

from collections.abc import Callable
from contextlib import suppress

from handrail.desktop.screen import Picture, Rect, Screen, ScreenError, Stop, Timer, Window

QUIET_SECONDS = 1.0
"""A pressed button is drawn at once, and the dialog closes or the page arrives some time later."""
SILENT_SECONDS = 2.0
"""How long to wait for any change at all."""
MOVING_SECONDS = 5
"""How long a picture that keeps moving is watched, once the application has caught up."""


def sleep(timer: Timer, seconds: float, stop: Stop) -> None:
    deadline = timer.monotonic() + seconds
    while timer.monotonic() < deadline and not stop():
        timer.sleep(0.01)


def wait_for(screen: Screen, stop: Stop) -> None:
    """Until the application has dealt with the input so far. One pixel is watched, since only its work matters.

    Settling's pause is wanted too: an application can answer before the dialog that it opens has the focus.
    """
    screen.settle(screen.capture(Rect(*screen.monitors()[0].centre, 1, 1)), stop)


class ChangeDetector:
    """Made before the input. It watches one window, since the host's page beside it never stands still."""

    def __init__(self, screen: Screen, window: Window | None, is_hosts: Callable[[Window | None], bool]) -> None:
        self._screen = screen
        self._is_hosts = is_hosts
        self._front = screen.foreground()
        self._before = self._capture(window)

    def outcome(self, stop: Stop, *, linger: bool) -> tuple[bool, bool]:
        """Whether anything has changed, and whether it has come to rest."""
        screen, timer, front, latest = self._screen, self._screen.timer, self._front, self._before
        wait_for(screen, stop)
        start = quiet_since = timer.monotonic()
        while True:
            latest, has_moved, settled = screen.settle(latest, stop, start + MOVING_SECONDS - timer.monotonic())
            if is_new := (now_in_front := screen.foreground()) != front:
                front = now_in_front
                if self._is_hosts(front):
                    return True, True
                latest = self._capture(front)
            now, changed = timer.monotonic(), front != self._front or latest.differs(self._before)
            if has_moved or is_new:
                quiet_since = now
            quiet_needed = (QUIET_SECONDS if changed else SILENT_SECONDS) if linger else 0
            if not settled or (not is_new and now - quiet_since >= quiet_needed):
                return changed, settled

    def _capture(self, window: Window | None) -> Picture:
        with suppress(ScreenError):  # It may lie on no monitor.
            return self._screen.capture(window.area if window else None)
        return self._screen.capture()
