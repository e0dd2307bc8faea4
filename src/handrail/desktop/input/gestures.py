"""Each kind of input: where it aims, how the person and the audit read it, and how it is sent."""

from collections.abc import Callable
from dataclasses import dataclass, field

from handrail.core.language import Text
from handrail.core.support.jsonl import Record
from handrail.desktop.arguments import Click, Drag, Input, Move, PressKey, Scroll, TypeText, parse
from handrail.desktop.input.observer import Observer
from handrail.desktop.input.screen_changes import wait_for
from handrail.desktop.refusals import Refusal
from handrail.desktop.screen import Point, Screen, Stop, Target, parse_keys, typable

ACTIONS: dict[str, type[Input]] = {
    "move_mouse": Move,
    "click": Click,
    "drag": Drag,
    "scroll": Scroll,
    "press_key": PressKey,
    "type_text": TypeText,
}

_MOVE = Text("Move the pointer to {at}", "将指针移到 {at}")
_CLICK = Text("Click at {at} ({button} button, {count}x)", "点击 {at}（{button}键，{count} 次）")
_BUTTONS = {"left": Text("left", "左"), "right": Text("right", "右"), "middle": Text("middle", "中")}
_DRAG = Text("Drag from {at} to {to}", "从 {at} 拖动到 {to}")
_SCROLL = Text("Scroll by {by} at {at}", "于 {at} 处滚动 {by}")
_PRESS = Text("Press {keys}", "按下 {keys}")
_TYPE = Text("Type {count} characters", "输入 {count} 个字符")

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
    fields: Record = field(default_factory=dict)
    points: tuple[Point, ...] = ()
    """Where the pointer acts."""
    uses_keys: bool = False
    setting: str | None = None
    """The approval setting that covers it."""
    text: str | None = None
    is_password: bool = False


def parse_step(step: Record, shot_id: str | None) -> Input:
    """One action of a batch."""
    action = str(step.get("action")).removeprefix("desktop_hand_")
    if (model := ACTIONS.get(action)) is None:
        raise Refusal("invalid-argument", _NO_ACTION.format(actions=", ".join(ACTIONS)))
    shared = {"shot_id": shot_id} if "shot_id" in model.model_fields else {}
    return parse(model, action, shared | {key: value for key, value in step.items() if key != "action"})


@dataclass(frozen=True, slots=True)
class Gestures:
    screen: Screen
    observer: Observer
    max_text_length: int

    def of(self, args: Input) -> Gesture:
        match args:
            case Scroll():
                return self._scroll(args)
            case Move():
                return self._move(args)
            case Click():
                return self._click(args)
            case Drag():
                return self._drag(args)
            case PressKey():
                return self._press(args)
        assert isinstance(args, TypeText)
        return self._type(args)

    def _move(self, args: Move) -> Gesture:
        at = self.observer.point(args.x, args.y, args.shot_id)
        summary = _MOVE.format(at=tuple(at))
        return Gesture("move_mouse", summary, lambda stop, _: self.screen.move(at, stop), at._asdict(), (at,))

    def _click(self, args: Click) -> Gesture:
        if args.element and args.x is None and args.y is None:
            at = self.screen.element(args.element).area.centre
        elif not args.element and args.x is not None and args.y is not None:
            at = self.observer.point(args.x, args.y, args.shot_id)
        else:
            raise Refusal("invalid-argument", _NO_TARGET)
        return Gesture(
            "click",
            _CLICK.format(at=tuple(at), button=_BUTTONS[args.button], count=args.count),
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
            setting="drag",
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

    def _press(self, args: PressKey) -> Gesture:
        chord = parse_keys(args.keys)
        keys = "+".join("plus" if key == "+" else key for key in chord)
        return Gesture(
            "press_key",
            _PRESS.format(keys=keys),
            lambda stop, target: self.screen.press(chord, stop, target),
            {"keys": keys},
            uses_keys=True,
            setting="combo" if len(chord) > 1 else None,
        )

    def _type(self, args: TypeText) -> Gesture:
        if not 1 <= len(args.text) <= self.max_text_length:
            raise Refusal("invalid-argument", _TOO_LONG.format(limit=self.max_text_length))
        text, element = typable(args.text), self.screen.element(args.element) if args.element else None

        def send(stop: Stop, target: Target) -> None:
            if element:
                self.screen.click(element.area.centre, stop=stop)
                wait_for(self.screen, stop)
            self.screen.type(text, stop, target)

        return Gesture(
            "type_text",
            _TYPE.format(count=len(text)),
            send,
            {"characters": len(text)},
            (element.area.centre,) if element else (),
            uses_keys=True,
            setting="text",
            text=text,
            is_password=bool(element and "password" in element.states),
        )
