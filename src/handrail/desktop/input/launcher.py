"""Launching: only an installed application's own command, with at most one file, and never a terminal."""

import os
from collections.abc import Sequence
from dataclasses import dataclass

from handrail.core.calls import ToolCall
from handrail.core.language import Text
from handrail.core.support.jsonl import Record
from handrail.desktop.access.authority import Authority
from handrail.desktop.access.policy import locate
from handrail.desktop.arguments import Launch, Nothing
from handrail.desktop.input.devices import Devices
from handrail.desktop.input.screen_changes import sleep
from handrail.desktop.refusals import Refusal
from handrail.desktop.screen import Application, Screen, Stop, Window
from handrail.desktop.screen.applications import called

WINDOW_SECONDS = 60

_HANDOVER_SECONDS = 10
"""A program that ends at once may have handed the work to a copy that was running."""

_WHAT = Text("Give an application, a file, or both.", "请给出 application、file，或两者都给出。")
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

    @property
    def command(self) -> list[str]:
        return self.application.command(self.file)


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
        from handrail.desktop.screen.launching import opener

        chosen = applications([args.application])[0] if args.application else None
        if not args.file:
            if chosen is None:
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
        """Its window, once it has one."""
        from handrail.desktop.screen import launching

        is_private, timer = self.devices.is_private(call.session), screen.timer
        env = self.devices.private.env(call.session) if is_private else launching.without_secrets()
        before, name = {window.id: window.title for window in screen.windows()}, os.path.basename(start.file or "")
        process, began = launching.start(start.command, call.cwd, env), timer.monotonic()
        while not stop() and timer.monotonic() - began < (_HANDOVER_SECONDS if process.poll() == 0 else WINDOW_SECONDS):
            for window in screen.windows():
                shows_file = name and name in (window.title or "") and window.title != before.get(window.id)
                if window.id not in before or shows_file:
                    screen.activate(window, stop)
                    return window
            if status := process.poll():
                raise Refusal("io-error", _FAILED.format(name=start.application.name, status=status))
            sleep(timer, 0.1, stop)
        return None
