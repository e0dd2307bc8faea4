"""Sending input: only to the window that was judged, one action at a time, each charged and audited."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from itertools import zip_longest

from filelock import FileLock, Timeout

from handrail.core.calls import ToolCall
from handrail.core.language import Text
from handrail.core.support.files import private_folder
from handrail.core.support.jsonl import Record
from handrail.desktop.access.authority import Authority
from handrail.desktop.access.grants import Grant
from handrail.desktop.access.protected_windows import ProtectedWindows, is_same, is_same_page
from handrail.desktop.arguments import Arrange, Batch, Input, Move, Screenshot, Wait
from handrail.desktop.input.devices import Devices
from handrail.desktop.input.gestures import Gestures, parse_step
from handrail.desktop.input.launcher import Launcher
from handrail.desktop.input.observer import Observer
from handrail.desktop.input.screen_changes import ChangeDetector, sleep, wait_for
from handrail.desktop.input.targets import CHANGES_WINDOW, TargetedGesture, Targeting, question
from handrail.desktop.plans import Plan, Result, quoted
from handrail.desktop.refusals import Refusal, as_refusals
from handrail.desktop.screen import Point, Screen, ScreenError, Stop, Window

PROMPT_SECONDS = 2
"""How long input waits for an open approval prompt to close."""
LOCK_SECONDS = 30

_LOOKS_ANYWAY = ("focus-changed", "not-found", "timed-out", "out-of-bounds")
"""When one of these ends a batch, the screen shows the model why."""
_CHARACTER = re.compile(r"(shift\+)?(.|plus|space|numpad\d|decimal|add|subtract|multiply|divide)")

_FOCUS_CHANGED = Text(
    "The window is not the one that this input was meant for, so it was not sent. Take a screenshot first.",
    "当前窗口不是该输入原本针对的窗口，因此未发送。请先截图。",
)
_CHANGED = Text(
    "The application's command changed after this call was checked. Make the call again.",
    "此调用通过检查后应用的命令发生了变化。请重新发起调用。",
)
_NOW_IN_FRONT = Text(
    "{window} has come to the front. To go on in a new window, put a wait for it in the batch.",
    "{window} 已切换到前台。要在新窗口中继续，请在批量操作中加入对它的 wait。",
)
_PROMPT_OPEN = Text(
    "No input is sent while an approval prompt is open in any conversation. Ask the person to answer it.",
    "任何对话中有待答复的审批时都不会发送输入。请用户先答复。",
)
_BUSY = Text("Another DSH is sending input. Try again shortly.", "另一个 DSH 正在发送输入。请稍后重试。")
_STOPPED_AT = Text(
    "The batch stopped after {done} of {total} actions, which were sent and charged. {reason}",
    "批量操作在 {total} 项中的第 {done} 项之后停止，这些操作已发送并计数。{reason}",
)


class Injector:
    def __init__(
        self, authority: Authority, devices: Devices, observer: Observer, launcher: Launcher, windows: ProtectedWindows
    ) -> None:
        self.open_prompts: dict[str, str] = {}
        """The session's id, by the id or code of each prompt that is open."""
        self._authority = authority
        self._devices = devices
        self._observer = observer
        self._launcher = launcher
        self._windows = windows

    def plan(self, call: ToolCall, args: Input) -> Plan:
        steps = [parse_step(action, args.shot_id) for action in args.actions] if isinstance(args, Batch) else [args]
        screen = self._devices.screen(call.session)
        planned = self._targeting(call, screen).ahead(steps)
        rule = next((target.rule for target in planned if target.rule), None)
        approved, pointer = planned if rule else [], screen.pointer()

        def run(cancelled: Stop) -> Result:
            with self._exclusive(call, cancelled) as (screen, stop):
                if approved and approved[0].gesture.has_target:
                    self._return_to(screen, approved[0].window, pointer, stop)
                looks = args.look or any(step.look for step in steps)
                watched = planned[0].window or screen.foreground()
                detector = ChangeDetector(screen, watched, self._windows.is_hosts) if looks else None
                result = self._send_all(call, screen, args, steps, approved, stop, is_watched=looks)
                if detector is None:
                    return result
                return self._look(call, detector, result, stop, linger=not isinstance(args, Move | Wait))

        return Plan(run, question(planned) if rule else None, rule or "")

    def capture_window(self, call: ToolCall, args: Screenshot) -> Plan:
        """Only what is on top can be seen, so a window that is not in front is raised, which is an input."""
        screen = self._devices.screen(call.session)
        self._windows.require_other(window := screen.window(args.window or ""))
        is_in_front = is_same(window, screen.foreground())
        raising = Plan(lambda _: {}) if is_in_front else self.plan(call, Arrange(window=window.handle))

        def run(cancelled: Stop) -> Result:
            raising.run(cancelled)
            screen = self._devices.screen(call.session)
            wait_for(screen, cancelled)
            self._windows.require_other(raised := screen.window(window.handle))
            return self._observer.screenshot(call, args, cancelled, raised)

        return Plan(run, raising.question, raising.rule)

    def _targeting(self, call: ToolCall, screen: Screen) -> Targeting:
        most = self._authority.settings.input.max_text_length
        return Targeting(self._authority, Gestures(call, screen, self._observer, self._launcher, self._windows, most))

    @contextmanager
    def _exclusive(self, call: ToolCall, cancelled: Stop) -> Iterator[tuple[Screen, Stop]]:
        """The screen to this call alone, and what ends its input early."""
        authority = self._authority
        sleep(self._devices.timer, PROMPT_SECONDS, lambda: not self.open_prompts)
        grant = self._require_clear(call)
        self._devices.listen()

        def stop() -> bool:
            is_granted = authority.grants.of(call.session, "input") and grant.seconds_left(authority.clock())
            return cancelled() or bool(authority.emergency_stop or self.open_prompts or not is_granted)

        try:
            with FileLock(private_folder(authority.folder) / "input.lock", LOCK_SECONDS, mode=0o600):
                yield self._devices.screen(call.session), stop
        except Timeout:
            raise Refusal("provider-unavailable", _BUSY) from None

    def _require_clear(self, call: ToolCall) -> Grant:
        grant = self._authority.require(call.session, "input")
        self._authority.audit.require_writable(call.session)
        if self.open_prompts:
            raise Refusal("approval-open", _PROMPT_OPEN)
        return grant

    def _return_to(self, screen: Screen, window: Window | None, pointer: Point, stop: Stop) -> None:
        """Answering the prompt took the focus and the pointer away, and some programs send keys to where it is."""
        if window and not screen.activate(window, stop):
            raise Refusal("focus-changed", _FOCUS_CHANGED)
        if window and (front := screen.foreground()) and not is_same_page(front, window):
            raise Refusal("focus-changed", _FOCUS_CHANGED)
        if screen.pointer() != pointer:
            # Blender learns of the pointer's return only from a second movement.
            screen.move(_beside(pointer, screen), stop)
            screen.move(pointer, stop)
            wait_for(screen, stop)

    def _send_all(
        self,
        call: ToolCall,
        screen: Screen,
        args: Input,
        steps: Sequence[Input],
        approved: Sequence[TargetedGesture],
        stop: Stop,
        *,
        is_watched: bool,
    ) -> Record:
        expected, grant = screen.foreground(), self._require_clear(call)
        for done, (step, agreed) in enumerate(zip_longest(steps, approved)):
            try:
                with as_refusals():
                    if done:
                        wait_for(screen, stop)
                        if not (isinstance(step, CHANGES_WINDOW) or is_same(front := screen.foreground(), expected)):
                            title = quoted(front.title or "") if front else "…"
                            raise Refusal("focus-changed", _NOW_IN_FRONT.format(window=title))
                    result, arrived = self._send(call, screen, step, agreed, stop, is_first=not done)
                    expected = arrived or expected
            except Refusal as refusal:
                cause = self._cause(call, refusal)
                if len(steps) == 1:
                    raise cause from None
                reason = _STOPPED_AT.format(done=done, total=len(steps), reason=cause.reason)
                if not (done and is_watched and cause.code in _LOOKS_ANYWAY):
                    raise Refusal(cause.code, reason) from None
                self._authority.audit.write(call, "input-denied", "batch", code=cause.code, error=reason.en)
                return {"completed": done, "stopped": cause.code, "reason": reason.en, **grant.budget}
        return {"completed": len(steps), **grant.budget} if isinstance(args, Batch) else result

    def _send(
        self, call: ToolCall, screen: Screen, step: Input, agreed: TargetedGesture | None, stop: Stop, *, is_first: bool
    ) -> tuple[Record, Window | None]:
        """The result, and the window that it has led to."""
        grant = self._require_clear(call)
        target = self._targeting(call, screen).now(step)
        # Later clicks may land on a menu that an earlier action opened.
        if (target.rule or (agreed and is_first)) and not (agreed and agreed.covers(target)):
            is_aimed = target.gesture.has_target
            raise Refusal("focus-changed", _FOCUS_CHANGED) if is_aimed else Refusal("changed-while-asking", _CHANGED)
        front, gesture = screen.foreground(), target.gesture
        try:
            arrived = gesture.send(stop, partial(self._windows.is_still, target.window))
        except ScreenError as error:
            if error.sent or (error.code == "interrupted" and gesture.action in ("drag", "launch")):
                part = {"characters": error.sent} if gesture.text else {}
                sent = replace(gesture, fields=gesture.fields | part | {"interrupted": True})
                self._record(call, grant, replace(target, gesture=sent), front)
            raise
        self._observer.note_input(screen)
        self._record(call, grant, target, front)
        window = arrived if isinstance(arrived, Window) else None
        named = {"window": window.title, "window_id": window.handle} if window else {}
        return {"action": gesture.action, **gesture.fields, **named, **grant.budget}, window

    def _record(self, call: ToolCall, grant: Grant, target: TargetedGesture, front: Window | None) -> None:
        gesture = target.gesture
        where: Record = {"foregroundTitle": front and front.title}
        if gesture.action == "wait":
            self._authority.audit.write(call, "observe", "wait", **where)
            return
        self._authority.charge(call, grant)
        if grant.scope.is_private:
            where["private"] = True
        fields = gesture.fields | _redacted(target) | where | {"sensitiveWindow": target.is_sensitive}
        self._authority.audit.write(call, "input", gesture.action, **fields)

    def _cause(self, call: ToolCall, refusal: Refusal) -> Refusal:
        """An interruption, explained by what caused it."""
        if refusal.code == "interrupted":
            try:
                self._require_clear(call)
            except Refusal as cause:
                return Refusal(cause.code, Text.lines(refusal.reason, cause.reason, separator=" "))
        return refusal

    def _look(self, call: ToolCall, detector: ChangeDetector, result: Record, stop: Stop, *, linger: bool) -> Result:
        """The input has been sent, so a failure to look must not make the call seem to have failed."""
        try:
            with as_refusals():
                changed, settled = detector.outcome(stop, linger=linger)
                return self._observer.look(call, result | {"changed": changed, "settled": settled})
        except Refusal as refusal:
            return result | {"lookFailed": refusal.text.en}


def _beside(point: Point, screen: Screen) -> Point:
    left = Point(point.x - 1, point.y)
    return left if any(monitor.holds(left) for monitor in screen.monitors()) else Point(point.x + 1, point.y)


def _redacted(target: TargetedGesture) -> Record:
    if text := target.gesture.text:
        return {
            "text": {"length": len(text), "preview": "" if target.is_sensitive else f"{text[0]}…", "redacted": True}
        }
    # A password can be typed key by key.
    return {"keys": "…"} if target.is_sensitive and _CHARACTER.fullmatch(target.gesture.fields.get("keys", "")) else {}
