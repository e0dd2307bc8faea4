"""Launching: only an installed application's own command, with at most one file or address, and never a terminal."""

import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

import psutil

from handrail.core.calls import ToolCall
from handrail.core.language import Text
from handrail.core.support.jsonl import Record
from handrail.desktop.access.authority import Authority
from handrail.desktop.access.policy import locate
from handrail.desktop.arguments import Launch, Nothing
from handrail.desktop.input.devices import Devices
from handrail.desktop.input.screen_changes import ChangeDetector, sleep
from handrail.desktop.refusals import Refusal
from handrail.desktop.screen import Application, Screen, Stop, Window
from handrail.desktop.screen.applications import called

WINDOW_SECONDS = 60

_READY_SECONDS, _CALM_SECONDS = 10, 0.5
_HANDOVER_SECONDS = 10
"""A program that ends at once may have handed the work to a copy that was running."""

_WHAT = Text(
    "Give an application, a file or a url, or an application with one of the two.",
    "请给出 application、file 或 url，或给出 application 加上后两者之一。",
)
_MISSING = Text('"{path}" does not exist.', '"{path}" 不存在。')
_FAILED = Text(
    "{name} ended with status {status} and showed no window.", "{name} 以状态 {status} 退出，未显示任何窗口。"
)


def applications(names: Sequence[str]) -> tuple[Application, ...]:
    from handrail.desktop.screen.launching import installed

    known = installed() if names else []
    return tuple(dict.fromkeys(called(name, known) for name in names))


@dataclass(frozen=True, slots=True)
class Start:
    application: Application
    file: str | None
    url: str | None = None

    @property
    def command(self) -> list[str]:
        return self.application.command(self.file or self.url)


@dataclass(frozen=True, slots=True)
class Launcher:
    authority: Authority
    devices: Devices

    def listing(self, call: ToolCall, args: Nothing) -> Record:
        from handrail.desktop.screen.launching import installed

        names = {application.id: application.name for application in installed()}
        self.authority.audit.write(call, "observe", "list_applications", entries=len(names))
        return {"applications": names}

    def resolve(self, call: ToolCall, args: Launch) -> Start:
        from handrail.desktop.screen.launching import browser, opener

        chosen = applications([args.application])[0] if args.application else None
        if args.url and not args.file:
            return Start(chosen or browser(), None, args.url)
        if args.url or not args.file:
            if args.url or chosen is None:
                raise Refusal("invalid-argument", _WHAT)
            return Start(chosen, None)
        place, policy = locate(args.file, call.cwd, self.authority.places), self.authority.policy(call.session)
        policy.require_readable("open", place)
        for zone in (*policy.chosen, *policy.own):  # An application can save what it has opened.
            if zone.holds(place.given) or zone.holds(place.real):
                raise zone.refusal("open", place.given)
        if not os.path.exists(place.real):
            raise Refusal("not-found", _MISSING.format(path=place.given))
        return Start(opener(place.real, chosen), place.real)

    def is_granted(self, call: ToolCall, start: Start) -> bool:
        return start.application in self.authority.grants.scope(call.session, "input").applications

    def launch(self, call: ToolCall, start: Start, screen: Screen, stop: Stop) -> Window | None:
        """Its window, once that takes input."""
        from handrail.desktop.screen import launching

        is_private, timer = self.devices.is_private(call.session), screen.timer
        env = self.devices.private.env(call.session) if is_private else launching.without_secrets()
        before, name = {window.id: window.title for window in screen.windows()}, os.path.basename(start.file or "")
        process, began = launching.start(start.command, call.cwd, env), timer.monotonic()
        while not stop() and timer.monotonic() - began < (_HANDOVER_SECONDS if process.poll() == 0 else WINDOW_SECONDS):
            for window in screen.windows():
                is_handed = name in (window.title or "") if name else start.url and process.poll() == 0
                if window.id not in before or (is_handed and window.title != before[window.id]):
                    return _when_ready(screen, window, stop)
            if status := process.poll():
                raise Refusal("io-error", _FAILED.format(name=start.application.name, status=status))
            sleep(timer, 0.1, stop)
        return None


def _when_ready(screen: Screen, window: Window, stop: Stop) -> Window:
    """A browser shows its window first, and drops keys or takes the focus back until its first page is drawn."""
    screen.activate(window, stop)
    deadline = screen.timer.monotonic() + _READY_SECONDS
    while screen.timer.monotonic() < deadline:
        worked = _seconds_worked(window)
        changed, _ = ChangeDetector(screen, screen.foreground(), lambda _: False).outcome(stop, linger=False)
        sleep(screen.timer, _CALM_SECONDS, stop)
        if not changed and _seconds_worked(window) - worked < _CALM_SECONDS / 10:
            break
    return next((now for now in screen.windows() if now.id == window.id), screen.foreground() or window)


def _seconds_worked(window: Window) -> float:
    """The processor time of the window's process and its descendants."""
    total = 0.0
    with suppress(psutil.Error, OSError):
        owners = [psutil.Process(window.pid)] if window.pid else []
        for process in (*owners, *(child for owner in owners for child in owner.children(recursive=True))):
            with suppress(psutil.Error):
                total += sum(process.cpu_times()[:2])
    return total
