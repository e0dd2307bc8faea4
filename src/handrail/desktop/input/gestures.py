"""Each kind of input: where it aims, how the person and the audit read it, and how it is sent."""

import shlex
from collections.abc import Callable
from dataclasses import dataclass, field, replace

from handrail.core.calls import ToolCall
from handrail.core.language import Text
from handrail.core.support.jsonl import Record
from handrail.desktop import arguments as takes
from handrail.desktop.access.authority import Waivable
from handrail.desktop.access.protected_windows import ProtectedWindows
from handrail.desktop.arguments import Click, Drag, Input, Move, PressKey, Scroll, TypeText, parse
from handrail.desktop.input.launcher import Launcher
from handrail.desktop.input.observer import Observer
from handrail.desktop.input.screen_changes import wait_for
from handrail.desktop.input.waiting import awaited, wait
from handrail.desktop.plans import quoted
from handrail.desktop.refusals import Refusal
from handrail.desktop.screen import MAX_CLIPBOARD, Chord, Point, Screen, Stop, Target, Window, parse_keys, typable
from handrail.desktop.screen.keys import MODIFIERS

ACTIONS: dict[str, type[Input]] = {
    "move_mouse": Move,
    "click": Click,
    "drag": Drag,
    "scroll": Scroll,
    "press_key": PressKey,
    "type_text": TypeText,
    "window": takes.Arrange,
    "wait": takes.Wait,
    "write_clipboard": takes.WriteClipboard,
}
"""Those that a batch can hold. A launch is a call of its own, so that the guard reads its command."""

_MOVE = Text("Move the pointer to {at}", "将指针移到 {at}")
_CLICK = Text("Click at {at} ({button} button, {count}x)", "点击 {at}（{button}键，{count} 次）")
_BUTTONS = {"left": Text("left", "左"), "right": Text("right", "右"), "middle": Text("middle", "中")}
_DRAG = Text("Drag from {at} to {to}", "从 {at} 拖动到 {to}")
_SCROLL = Text("Scroll by {by} at {at}", "于 {at} 处滚动 {by}")
_PRESS = Text("Press {keys}", "按下 {keys}")
_TYPE = Text("Type {count} characters", "输入 {count} 个字符")
_REPLACE = Text("Replace the field's text with {count} characters", "将输入框的内容替换为 {count} 个字符")
_HOLD = Text("Hold {keys} for {ms} ms", "按住 {keys} {ms} 毫秒")
_HOLDING = Text("{gesture} with {keys} held", "按住 {keys} 并{gesture}")
_ARRANGE = {
    "raise": Text("Bring the window to the front", "将窗口切换到前台"),
    "restore": Text("Restore the window", "还原窗口"),
    "minimize": Text("Minimize the window", "最小化窗口"),
    "maximize": Text("Maximize the window", "最大化窗口"),
    "close": Text("Close the window", "关闭窗口"),
}
_WAIT = Text("Wait for {what}", "等待 {what}")
_WAIT_GONE = Text("Wait until {what} has gone", "等待 {what} 消失")
_COPY = Text("Put {count} characters on the clipboard", "将 {count} 个字符放入剪贴板")
_LAUNCH = Text("Launch {name} outside DSH's sandbox, as {command}", "在 DSH 沙箱之外启动 {name}，命令为 {command}")

_NOT_MODIFIERS = Text("The modifiers are ctrl, shift, alt and super.", "修饰键只能是 ctrl、shift、alt 和 super。")
_NO_SUBJECT = Text("Give a window, an element or a text to wait for.", "请给出要等待的 window、element 或 text。")
_TOO_MUCH = Text("The clipboard takes up to {limit} whole characters.", "剪贴板最多可放入 {limit} 个完整字符。")
_NO_ACTION = Text("Each action of a batch names one of: {actions}.", "批量操作的每一项都须指明 action：{actions}。")
_NO_TARGET = Text("Give either x and y, or an element.", "请给出 x 和 y，或给出 element。")
_TOO_LONG = Text(
    "Give 1 to {limit} characters at a time (input.maxTextLength).",
    "每次请输入 1 到 {limit} 个字符（input.maxTextLength）。",
)


@dataclass(frozen=True, slots=True)
class Gesture:
    action: str
    summary: Text
    send: Callable[[Stop, Target], object]
    """It returns a window if it has brought one to the front, or waited for one."""
    fields: Record = field(default_factory=dict)
    points: tuple[Point, ...] = ()
    """Where the pointer acts."""
    uses_keys: bool = False
    settings: tuple[Waivable, ...] = ()
    """The approval settings that cover it."""
    text: str | None = None
    is_password: bool = False
    window: Window | None = None
    """The one that it names."""
    rule: str | None = None
    """Why it asks whatever the settings say."""

    @property
    def has_target(self) -> bool:
        return bool(self.uses_keys or self.points or self.window)


def parse_step(step: Record, shot_id: str | None) -> Input:
    """One action of a batch."""
    action = str(step.get("action")).removeprefix("desktop_hand_")
    if (model := ACTIONS.get(action)) is None:
        raise Refusal("invalid-argument", _NO_ACTION.format(actions=", ".join(ACTIONS)))
    shared = {"shot_id": shot_id} if "shot_id" in model.model_fields else {}
    return parse(model, action, shared | {key: value for key, value in step.items() if key != "action"})


@dataclass(frozen=True, slots=True)
class Gestures:
    call: ToolCall
    screen: Screen
    observer: Observer
    launcher: Launcher
    protected: ProtectedWindows
    max_text_length: int
    is_preview: bool = False
    """Earlier actions will change the screen first, so names are not looked up. Such a gesture is never sent."""

    def of(self, args: Input) -> Gesture:
        match args:
            case Scroll():
                return self._holding(args.modifiers, self._scroll(args))
            case Move():
                return self._move(args)
            case Click():
                return self._holding(args.modifiers, self._click(args))
            case Drag():
                return self._holding(args.modifiers, self._drag(args))
            case PressKey():
                return self._press(args)
            case takes.Arrange():
                return self._arrange(args)
            case takes.Wait():
                return self._wait(args)
            case takes.WriteClipboard():
                return self._copy(args)
            case takes.Launch():
                return self._launch(args)
        assert isinstance(args, TypeText)
        return self._type(args)

    def _move(self, args: Move) -> Gesture:
        at = self.observer.point(args.x, args.y, args.shot_id)
        summary = _MOVE.format(at=tuple(at))
        return Gesture("move_mouse", summary, lambda stop, _: self.screen.move(at, stop), at._asdict(), (at,))

    def _click(self, args: Click) -> Gesture:
        if args.element and args.x is None and args.y is None:
            at = Point(0, 0) if self.is_preview else self.observer.element(self.screen, args.element).area.centre
        elif not args.element and args.x is not None and args.y is not None:
            at = self.observer.point(args.x, args.y, args.shot_id)
        else:
            raise Refusal("invalid-argument", _NO_TARGET)
        place = quoted(args.element) if args.element and self.is_preview else tuple(at)
        return Gesture(
            "click",
            _CLICK.format(at=place, button=_BUTTONS[args.button], count=args.count),
            lambda stop, _: self.screen.click(at, args.button, args.count, stop),
            at._asdict() | {"button": args.button, "count": args.count},
            (at,),
        )

    def _drag(self, args: Drag) -> Gesture:
        at = self.observer.point(args.from_x, args.from_y, args.shot_id)
        to = self.observer.point(args.to_x, args.to_y, args.shot_id)
        return Gesture(
            "drag",
            _DRAG.format(at=tuple(at), to=tuple(to)),
            lambda stop, _: self.screen.drag(at, to, args.button, args.duration_ms / 1000, stop),
            {"from": at._asdict(), "to": to._asdict(), "button": args.button},
            (at, to),
            settings=("drag",),
        )

    def _scroll(self, args: Scroll) -> Gesture:
        at = self.observer.point(args.x, args.y, args.shot_id)
        return Gesture(
            "scroll",
            _SCROLL.format(by=(args.dx, args.dy), at=tuple(at)),
            lambda stop, _: self.screen.scroll(at, args.dx, args.dy, stop),
            at._asdict() | {"dx": args.dx, "dy": args.dy},
            (at,),
        )

    def _holding(self, modifiers: list[str], gesture: Gesture) -> Gesture:
        if not modifiers:
            return gesture
        chord = parse_keys("+".join(modifiers))
        if chord[-1] not in MODIFIERS:
            raise Refusal("invalid-argument", _NOT_MODIFIERS)

        def send(stop: Stop, target: Target) -> None:
            with self.screen.holding(chord, stop):
                gesture.send(stop, target)

        summary = _HOLDING.format(gesture=gesture.summary, keys=_spelled(chord))
        fields = gesture.fields | {"modifiers": list(chord)}
        return replace(gesture, summary=summary, send=send, fields=fields, settings=(*gesture.settings, "combo"))

    def _press(self, args: PressKey) -> Gesture:
        keys = _spelled(chord := parse_keys(args.keys))

        def send(stop: Stop, target: Target) -> None:
            if args.hold_ms:
                self.screen.hold(chord, args.hold_ms / 1000, stop, target)
            else:
                self.screen.press(chord, stop, target)

        return Gesture(
            "press_key",
            (_HOLD if args.hold_ms else _PRESS).format(keys=keys, ms=args.hold_ms),
            send,
            {"keys": keys, **({"holdMs": args.hold_ms} if args.hold_ms else {})},
            uses_keys=True,
            settings=("combo",) if len(chord) > 1 else (),
        )

    def _type(self, args: TypeText) -> Gesture:
        if not (args.text or args.replace) or len(args.text) > self.max_text_length:
            raise Refusal("invalid-argument", _TOO_LONG.format(limit=self.max_text_length))
        text = typable(args.text)
        element = self.observer.element(self.screen, args.element) if args.element and not self.is_preview else None

        def send(stop: Stop, target: Target) -> None:
            if element:
                self.screen.click(element.area.centre, stop=stop)
                wait_for(self.screen, stop)
            if args.replace:
                self.screen.press(("ctrl", "a"), stop, target)
                if text[:1] in ("", "\n", "\t"):  # These would leave the selected text as it is.
                    self.screen.press(("backspace",), stop, target)
            self.screen.type(text, stop, target)

        # Outside a text field, selecting everything is a chord like any other.
        is_chord = args.replace and not (element and "editable" in element.states)
        return Gesture(
            "type_text",
            (_REPLACE if args.replace else _TYPE).format(count=len(text)),
            send,
            {"characters": len(text), **({"replace": True} if args.replace else {})},
            (element.area.centre,) if element else (),
            uses_keys=True,
            settings=("text", "combo") if is_chord else ("text",),
            text=text,
            is_password=bool(element and "password" in element.states),
        )

    def _arrange(self, args: takes.Arrange) -> Gesture:
        if self.is_preview:
            return Gesture("window", Text.lines(_ARRANGE[args.do], quoted(args.window), separator=" "), lambda *_: None)
        window = self.screen.window(args.window)

        def send(stop: Stop, target: Target) -> Window | None:
            self.screen.arrange(window, args.do, stop)
            return None if args.do in ("minimize", "close") else window

        return Gesture("window", _ARRANGE[args.do], send, {"do": args.do, "title": window.title}, window=window)

    def _wait(self, args: takes.Wait) -> Gesture:
        if not (what := awaited(args)):
            raise Refusal("invalid-argument", _NO_SUBJECT)
        summary = (_WAIT_GONE if args.gone else _WAIT).format(what=what)
        return Gesture("wait", summary, lambda stop, _: wait(self.screen, args, self.protected, stop))

    def _copy(self, args: takes.WriteClipboard) -> Gesture:
        if len(args.text) > MAX_CLIPBOARD or args.text.encode(errors="replace").decode() != args.text:
            raise Refusal("invalid-argument", _TOO_MUCH.format(limit=MAX_CLIPBOARD))
        summary, fields = _COPY.format(count=len(args.text)), {"characters": len(args.text)}
        return Gesture("write_clipboard", summary, lambda stop, _: self.screen.set_clipboard(args.text, stop), fields)

    def _launch(self, args: takes.Launch) -> Gesture:
        start = self.launcher.resolve(self.call, args)
        return Gesture(
            "launch",
            _LAUNCH.format(name=quoted(start.application.name), command=quoted(shlex.join(start.command), 8192)),
            lambda stop, _: self.launcher.launch(self.call, start, self.screen, stop),
            {"application": start.application.id, **({"path": start.file} if start.file else {})},
            rule=None if self.launcher.is_granted(self.call, start) else "launch",
        )


def _spelled(chord: Chord) -> str:
    return "+".join("plus" if key == "+" else key for key in chord)
