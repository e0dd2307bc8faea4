"""Sending input: only to the window that was judged, one action at a time, each charged and audited."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import zip_longest

from filelock import FileLock, Timeout

from handrail.core.calls import ToolCall
from handrail.core.language import Text
from handrail.core.support.files import private_folder
from handrail.core.support.jsonl import Record
from handrail.core.support.masking import mask
from handrail.desktop.access.authority import Authority
from handrail.desktop.access.grants import Grant
from handrail.desktop.access.protected_windows import ProtectedWindows, is_same
from handrail.desktop.arguments import Batch, Input, Move
from handrail.desktop.input.devices import Devices
from handrail.desktop.input.gestures import Gesture, Gestures, parse_step
from handrail.desktop.input.observer import Observer
from handrail.desktop.input.screen_changes import ChangeDetector, sleep, wait_for
from handrail.desktop.plans import Plan, Result, quoted
from handrail.desktop.refusals import Refusal, as_refusals
from handrail.desktop.screen import Point, Screen, Stop, Window

PROMPT_SECONDS = 2
"""How long input waits for an open approval prompt to close."""
LOCK_SECONDS = 30

_BUDGET = ("actionsUsed", "actionsRemaining")
_CHARACTER = re.compile(r"(shift\+)?(.|plus|space|numpad\d|decimal|add|subtract|multiply|divide)")

_IN = Text("{gesture} in {window}{note}.", "在 {window}{note} 中{gesture}。")
_THERE = Text("{gesture} there{note}.", "在同一窗口{note}中{gesture}。")
_UNNAMED = Text("an unnamed window", "未命名的窗口")
_NOTES = {
    "lark-window": Text(" (Feishu/Lark, where approvals are answered)", "（飞书/Lark，可在其中答复审批）"),
    "sensitive-window": Text(" (sensitive)", "（敏感）"),
}
_HOST_WINDOW = Text(
    "That input would go to DSH's own window, which is never driven. Click in the application's window first, "
    "or ask the person to bring it into view.",
    "该输入会发送到 DSH 自己的窗口，而该窗口不可被操控。请先点击目标应用的窗口，或请用户把它调到可见位置。",
)
_FOCUS_CHANGED = Text(
    "The window is not the one that this input was meant for, so it was not sent. Take a screenshot first.",
    "当前窗口不是该输入原本针对的窗口，因此未发送。请先截图。",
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


@dataclass(frozen=True, slots=True)
class TargetedGesture:
    """A gesture, and the window that would get it now."""

    gesture: Gesture
    window: Window | None
    is_sensitive: bool
    rule: str | None
    """Why the person must be asked, if they must."""

    def line(self, earlier: "TargetedGesture | None") -> Text:
        """The window is named unless the line before has named it."""
        gesture, title = self.gesture.summary, self.window and self.window.title
        # The question may travel to a phone, so a password stays out of it.
        if self.gesture.text and not self.is_sensitive:
            gesture = Text.lines(gesture, quoted(mask(self.gesture.text)), separator=" ")
        note = _NOTES.get(self.rule or "", "")
        sentence = _THERE if earlier and earlier.window == self.window else _IN
        return sentence.format(gesture=gesture, window=quoted(title) if title else _UNNAMED, note=note)


class Injector:
    def __init__(self, authority: Authority, devices: Devices, observer: Observer, windows: ProtectedWindows) -> None:
        self.open_prompts: dict[str, str] = {}
        """The session of each."""
        self._authority = authority
        self._devices = devices
        self._observer = observer
        self._windows = windows

    def plan(self, call: ToolCall, args: Input) -> Plan:
        steps = [parse_step(action, args.shot_id) for action in args.actions] if isinstance(args, Batch) else [args]
        screen = self._devices.screen()
        planned = [self._target(screen, steps[0])]
        for step in steps[1:]:
            try:
                with as_refusals():
                    planned.append(self._target(screen, step))
            except Refusal as refusal:
                if refusal.code == "invalid-argument":
                    raise
                break  # It is tried again in its turn, but no approval covers it.
        rule = next((target.rule for target in planned if target.rule), None)
        approved, pointer = planned if rule else [], screen.pointer()

        def run(cancelled: Stop) -> Result:
            with self._exclusive(call, cancelled) as (screen, stop):
                if approved:
                    self._return_to(screen, approved[0].window, pointer, stop)
                looks = args.look or any(step.look for step in steps)
                detector = ChangeDetector(screen, planned[0].window, self._windows.is_hosts) if looks else None
                results = list(self._send_all(call, screen, steps, approved, stop))
                result = results[0]
                if isinstance(args, Batch):
                    result = {"completed": len(results)} | {key: results[-1][key] for key in _BUDGET}
                return (
                    self._look(call, detector, result, stop, linger=not isinstance(args, Move)) if detector else result
                )

        return Plan(run, _question(planned) if rule else None, rule or "")

    def _target(self, screen: Screen, step: Input) -> TargetedGesture:
        gesture = Gestures(screen, self._observer, self._authority.settings.input.max_text_length).of(step)
        windows = [screen.foreground()] if gesture.uses_keys else []
        windows += [screen.window_at(point) for point in gesture.points]
        if any(map(self._windows.is_hosts, windows)):
            raise Refusal("host-window", _HOST_WINDOW)
        is_sensitive = gesture.is_password or self._windows.is_sensitive(windows[0])
        rule = None
        if any(map(self._windows.is_lark, windows)):
            rule = "lark-window"
        elif gesture.text and is_sensitive:
            rule = "sensitive-window"
        elif gesture.setting and getattr(self._authority.settings.approval, gesture.setting) == "ask":
            rule = gesture.setting
        return TargetedGesture(gesture, windows[0], is_sensitive, rule)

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
                yield self._devices.screen(), stop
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
        # A browser's window keeps its id when the person changes to another tab.
        if window and (front := screen.foreground()) and front.title != window.title:
            raise Refusal("focus-changed", _FOCUS_CHANGED)
        if screen.pointer() != pointer:
            # Blender learns of the pointer's return only from a second movement.
            screen.move(_beside(pointer, screen), stop)
            screen.move(pointer, stop)
            wait_for(screen, stop)

    def _send_all(
        self, call: ToolCall, screen: Screen, steps: Sequence[Input], approved: Sequence[TargetedGesture], stop: Stop
    ) -> Iterator[Record]:
        front = screen.foreground()
        for done, (step, agreed) in enumerate(zip_longest(steps, approved)):
            try:
                with as_refusals():
                    if done:
                        wait_for(screen, stop)
                        if not is_same(screen.foreground(), front):
                            raise Refusal("focus-changed", _FOCUS_CHANGED)
                    result = self._send(call, screen, step, agreed, stop, is_first=not done)
            except Refusal as refusal:
                refusal = self._cause(call, refusal)
                reason = _STOPPED_AT.format(done=done, total=len(steps), reason=refusal.reason)
                raise Refusal(refusal.code, reason if len(steps) > 1 else refusal.reason) from None
            yield result

    def _send(
        self, call: ToolCall, screen: Screen, step: Input, agreed: TargetedGesture | None, stop: Stop, *, is_first: bool
    ) -> Record:
        grant = self._require_clear(call)
        target = self._target(screen, step)
        # Later clicks may land on a menu that an earlier action opened.
        must_match = target.rule or (agreed and is_first)
        if must_match and not (agreed and is_same(target.window, agreed.window) and target.rule in (None, agreed.rule)):
            raise Refusal("focus-changed", _FOCUS_CHANGED)
        front, gesture = screen.foreground(), target.gesture
        gesture.send(stop, partial(self._windows.is_still, target.window))
        budget = self._authority.charge(call, grant)
        where = {"foregroundTitle": front and front.title, "sensitiveWindow": target.is_sensitive}
        self._authority.audit.write(call, "input", gesture.action, **gesture.fields | _redacted(target) | where)
        return {"action": gesture.action, **gesture.fields, **budget}

    def _cause(self, call: ToolCall, refusal: Refusal) -> Refusal:
        """An interruption, explained by what caused it."""
        if refusal.code == "interrupted":
            try:
                self._require_clear(call)
            except Refusal as cause:
                return Refusal(cause.code, Text.lines(refusal.reason, cause.reason, separator=" "))
        return refusal

    def _look(self, call: ToolCall, detector: ChangeDetector, result: Record, stop: Stop, *, linger: bool) -> Result:
        """The input has been sent, so a failure here must not read as one of the call."""
        try:
            with as_refusals():
                changed, settled = detector.outcome(stop, linger=linger)
                return self._observer.look(call, result | {"changed": changed, "settled": settled})
        except Refusal as refusal:
            return result | {"lookFailed": refusal.text.en}


def _question(planned: Sequence[TargetedGesture]) -> Text:
    lines = [target.line(earlier) for earlier, target in zip([None, *planned], planned, strict=False)]
    numbered = (Text.lines(f"{number}.", line, separator=" ") for number, line in enumerate(lines, 1))
    return Text.lines(*numbered) if len(lines) > 1 else lines[0]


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
