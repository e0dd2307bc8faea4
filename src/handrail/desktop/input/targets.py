"""Which window each gesture would reach, whether the person must be asked, and in what words."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from handrail.core.language import Text
from handrail.core.support.masking import mask
from handrail.desktop.access.authority import Authority
from handrail.desktop.access.protected_windows import is_same
from handrail.desktop.arguments import Arrange, Input, Wait
from handrail.desktop.input.gestures import Gesture, Gestures
from handrail.desktop.plans import quoted
from handrail.desktop.refusals import Refusal, as_refusals
from handrail.desktop.screen import Window

CHANGES_WINDOW = (Arrange, Wait)

_IN = Text("{gesture} in {window}{note}.", "在 {window}{note} 中{gesture}。")
_THERE = Text("{gesture} there{note}.", "在同一窗口{note}中{gesture}。")
_LATER = Text("{gesture} in the window that is then in front.", "在届时位于前台的窗口中{gesture}。")
_NOWHERE = Text("{gesture}.", "{gesture}。")
_UNNAMED = Text("an unnamed window", "未命名的窗口")
_NOTES = {
    "lark-window": Text(" (Feishu/Lark, where approvals are answered)", "（飞书/Lark，可在其中答复审批）"),
    "sensitive-window": Text(" (sensitive)", "（敏感）"),
}


@dataclass(frozen=True, slots=True)
class TargetedGesture:
    """A gesture, and the window that would get it now."""

    gesture: Gesture
    window: Window | None
    is_sensitive: bool
    rule: str | None
    """Why the person must be asked, if they must."""
    is_preview: bool = False
    """Its window is not known yet."""

    def covers(self, sent: "TargetedGesture") -> bool:
        """Whether a yes to this is a yes to what is about to be sent."""
        if self.is_preview:
            return sent.rule in (None, self.rule, *self.gesture.settings)
        is_as_told = self.gesture.has_target or self.gesture.summary == sent.gesture.summary
        return is_as_told and is_same(sent.window, self.window) and sent.rule in (None, self.rule)

    def line(self, earlier: "TargetedGesture | None") -> Text:
        """The window is named unless the line before has named it."""
        gesture, title = self.gesture.summary, self.window and self.window.title
        # The question may travel to a phone, so a password stays out of it.
        if self.gesture.text and not self.is_sensitive:
            gesture = Text.lines(gesture, quoted(mask(self.gesture.text)), separator=" ")
        sentence = _THERE if earlier and earlier.gesture.has_target and earlier.window == self.window else _IN
        sentence = _NOWHERE if not self.gesture.has_target else _LATER if self.is_preview else sentence
        note = _NOTES.get(self.rule or "", "")
        return sentence.format(gesture=gesture, window=quoted(title) if title else _UNNAMED, note=note)


@dataclass(frozen=True, slots=True)
class Targeting:
    authority: Authority
    gestures: Gestures

    def now(self, step: Input) -> TargetedGesture:
        screen, protected, gesture = self.gestures.screen, self.gestures.protected, self.gestures.of(step)
        windows = [screen.foreground()] if gesture.uses_keys else [gesture.window] if gesture.window else []
        windows += [screen.window_at(point) for point in gesture.points]
        for window in windows:
            protected.require_other(window)
            protected.require_no_way_to_answer(window)
        is_sensitive = gesture.is_password or any(map(protected.is_sensitive, windows[:1]))
        rule = self._rule(gesture)
        if any(map(protected.is_lark, windows)):
            rule = "lark-window"
        elif gesture.text and is_sensitive:
            rule = "sensitive-window"
        return TargetedGesture(gesture, windows[0] if windows else None, is_sensitive, rule)

    def ahead(self, steps: Sequence[Input]) -> list[TargetedGesture]:
        """As far as they can be foreseen. A step that is refused now is tried in its turn, with no approval."""
        planned = [self.now(steps[0])]
        for number, step in enumerate(steps[1:], 1):
            is_elsewhere = any(isinstance(earlier, CHANGES_WINDOW) for earlier in steps[:number])
            try:
                with as_refusals():
                    planned.append(self._preview(step) if is_elsewhere else self.now(step))
            except Refusal as refusal:
                if refusal.code == "invalid-argument":
                    raise
                if refusal.code != "not-found":
                    break
                planned.append(self._preview(step))  # An earlier click may open its menu.
        return planned

    def _preview(self, step: Input) -> TargetedGesture:
        gesture = replace(self.gestures, is_preview=True).of(step)
        return TargetedGesture(gesture, None, is_sensitive=True, rule=self._rule(gesture), is_preview=True)

    def _rule(self, gesture: Gesture) -> str | None:
        asking = (setting for setting in gesture.settings if self.authority.asks(self.gestures.call.session, setting))
        return gesture.rule or next(asking, None)


def question(planned: Sequence[TargetedGesture]) -> Text:
    lines = [target.line(earlier) for earlier, target in zip([None, *planned], planned, strict=False)]
    numbered = (Text.lines(f"{number}.", line, separator=" ") for number, line in enumerate(lines, 1))
    return Text.lines(*numbered) if len(lines) > 1 else lines[0]
