"""Looking: screenshots and their ids, the pointer, the foreground window and its elements."""

import json
import math
import os
import secrets
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import count
from pathlib import Path

from cachetools import FIFOCache

from handrail.core import feature
from handrail.core.calls import ToolCall
from handrail.core.language import Text
from handrail.core.support.clock import iso
from handrail.core.support.files import private_folder
from handrail.core.support.jsonl import Record
from handrail.core.support.paths import is_link
from handrail.desktop.access.authority import Authority
from handrail.desktop.access.protected_windows import ProtectedWindows, is_same
from handrail.desktop.arguments import Elements, Nothing, Screenshot
from handrail.desktop.input.devices import Devices
from handrail.desktop.input.readout import Readout, window_row
from handrail.desktop.input.screen_changes import QUIET_SECONDS, ChangeDetector, sleep
from handrail.desktop.plans import Plan, Result
from handrail.desktop.refusals import Refusal
from handrail.desktop.retention import prune_shots, shots_folder
from handrail.desktop.screen import MAX_CLIPBOARD, MAX_EDGE, Element, Frame, Picture, Point, Rect, Screen, Stop, Window

_KEPT_FRAMES = 1000
_MOST_ZOOM = 4
_CELL, _MOST_CELLS = 42, 1022

_NO_MONITOR = Text(
    "Give a monitor from 1 to {count}, a region or a window.", "请给出 1 到 {count} 的显示器编号，或给出区域或窗口。"
)
_READ_CLIPBOARD = Text(
    "Read the text on your clipboard, which may be a password.", "读取你剪贴板中的文字，其中可能有密码。"
)
_BLIND = "This model takes no pictures, so the screen follows as text, in desktop pixels."
_NO_SHOT = Text("There is no such shot_id. Take a new screenshot.", "没有这个 shot_id。请重新截图。")
_LINKED = Text(
    '"{path}" is a link, and screenshots are not saved through one. Remove it.',
    '"{path}" 是链接，截图不会经由链接保存。请将其删除。',
)


def save(picture: Picture, folder: Path, now: float) -> tuple[Path, int]:
    """Write the full-size PNG under a new name, for its owner alone. Returns its path and size."""
    png, stem = picture.png(), f"shot-{iso(now).replace(':', '-')}"
    for number in count():
        path = folder / f"{stem}{f'_{number}' if number else ''}.png"
        with suppress(FileExistsError), open(path, "xb", opener=lambda name, how: os.open(name, how, 0o600)) as file:
            file.write(png)
            break
    return path, len(png)


def fitting_edge(area: Rect) -> int:
    """The host shrinks a picture of more cells than its model takes, which would move every coordinate."""
    longest = max(area.width, area.height)
    edge = min(MAX_EDGE, longest)
    while True:
        columns, rows = (math.ceil(side * edge / longest / _CELL) for side in (area.width, area.height))
        if rows * (columns + 1) <= _MOST_CELLS:
            return edge
        edge -= 1


def _zoom(area: Rect, max_edge: int) -> int:
    """A model sees a picture in cells, so small print is legible to it only once it is larger."""
    largest = Rect(0, 0, area.width * _MOST_ZOOM, area.height * _MOST_ZOOM)
    return max(1, min(max_edge, fitting_edge(largest)) // max(area.width, area.height))


def _shown(picture: Picture, max_edge: int, *, may_enlarge: bool) -> tuple[bytes, Frame]:
    if may_enlarge and (factor := _zoom(picture.area, max_edge)) > 1:
        data, frame = picture.enlarged(factor).scaled()
        return data, Frame(picture.area, frame.width, frame.height)
    return picture.scaled(min(max_edge, fitting_edge(picture.area)))


def _output(result: Record, data: bytes) -> feature.Output:
    picture = feature.Picture(data, "image/png" if data.startswith(b"\x89PNG") else "image/jpeg")
    return feature.Output(json.dumps(result, ensure_ascii=False), picture)


class Observer:
    def __init__(self, authority: Authority, devices: Devices, windows: ProtectedWindows) -> None:
        self.blind: set[str] = set()
        """The sessions whose model takes no pictures."""
        self._authority = authority
        self._audit = authority.audit
        self._devices = devices
        self._windows = windows
        self._readout = Readout(windows)
        self._frames = FIFOCache[str, Frame](_KEPT_FRAMES)
        self._last_input = -math.inf

    def note_input(self, screen: Screen) -> None:
        self._last_input = screen.timer.monotonic()

    def pointer(self, call: ToolCall, args: Nothing) -> Record:
        screen = self._devices.screen(call.session)
        pointer = screen.pointer()._asdict()
        self._audit.write(call, "observe", "get_pointer", pointer=pointer)
        return {**pointer, "monitors": [monitor._asdict() for monitor in screen.monitors()]}

    def foreground(self, call: ToolCall, args: Nothing) -> Record:
        window = self._devices.screen(call.session).foreground()
        self._audit.write(call, "observe", "foreground_window", title=window and window.title)
        return {"title": window and window.title, "sensitive": self._windows.is_sensitive(window)}

    def windows(self, call: ToolCall, args: Nothing) -> Record:
        screen = self._devices.screen(call.session)
        front, is_hosts = screen.foreground(), self._windows.is_hosts
        rows = [window_row(window, is_same(window, front), is_hosts(window)) for window in screen.windows()]
        self._audit.write(call, "observe", "list_windows", entries=len(rows))
        return {"windows": rows}

    def clipboard(self, call: ToolCall, args: Nothing) -> Plan:
        """That of a private desktop holds only what the agent has put there."""
        is_private = self._devices.is_private(call.session)

        def read(cancelled: Stop) -> Record:
            text = (self._devices.private.screen(call.session) if is_private else self._devices.screen()).clipboard()
            self._audit.write(call, "observe", "read_clipboard", characters=len(text))
            return {"text": text[:MAX_CLIPBOARD], "truncated": len(text) > MAX_CLIPBOARD}

        return Plan(read, None if is_private else _READ_CLIPBOARD, "clipboard")

    def element(self, screen: Screen, name: str) -> Element:
        self._windows.require_other(screen.foreground())
        return screen.element(name)

    def elements(self, call: ToolCall, args: Elements, cancelled: Stop) -> str:
        screen = self._devices.screen(call.session)
        self._await_answer(screen, cancelled)
        self._windows.require_other(screen.foreground())
        return self._read(call, screen, {}, with_ocr=args.ocr)

    def screenshot(self, call: ToolCall, args: Screenshot, cancelled: Stop, window: Window | None = None) -> Result:
        if args.wait_ms:
            sleep(self._devices.timer, args.wait_ms / 1000, lambda: cancelled() or bool(self._authority.emergency_stop))
            self._authority.require(call.session, "input")
        screen = self._devices.screen(call.session)
        monitors = screen.monitors()
        if sum(map(bool, (args.monitor, args.region, window))) > 1 or (args.monitor or 0) > len(monitors):
            raise Refusal("invalid-argument", _NO_MONITOR.format(count=len(monitors)))
        area = monitors[args.monitor - 1] if args.monitor else Rect(*args.region) if args.region else None
        picture = screen.capture(window.area if window else area)
        data, pointing, details = self._take(call, picture, args.max_edge or MAX_EDGE, may_enlarge=bool(args.region))
        if call.session.id in self.blind:
            return self._read(call, screen, {"path": details["path"], "pictures": _BLIND}, picture=picture)
        return _output(pointing | details, data)

    def look(self, call: ToolCall, result: Record) -> Result:
        """An input's result, with the screen as it is now."""
        screen, self._last_input = self._devices.screen(call.session), -math.inf
        if call.session.id in self.blind:
            return self._read(call, screen, result)
        data, pointing, _ = self._take(call, screen.capture(), MAX_EDGE)
        return _output(result | pointing, data)

    def _await_answer(self, screen: Screen, stop: Stop) -> None:
        """Straight after an input, the window that it opens is not there yet."""
        if screen.timer.monotonic() - self._last_input < 3 * QUIET_SECONDS:
            self._last_input = -math.inf
            ChangeDetector(screen, screen.foreground(), self._windows.is_hosts).outcome(stop, linger=True)

    def _read(
        self, call: ToolCall, screen: Screen, result: Record, *, with_ocr: bool = False, picture: Picture | None = None
    ) -> str:
        head, rows = self._readout.of(screen, picture, with_ocr=with_ocr, is_blind=call.session.id in self.blind)
        self._audit.write(call, "observe", "elements", title=head["title"], entries=len(rows))
        return "\n".join(json.dumps(row, ensure_ascii=False) for row in (result | head, *rows))

    def _take(
        self, call: ToolCall, picture: Picture, max_edge: int, *, may_enlarge: bool = False
    ) -> tuple[bytes, Record, Record]:
        """The picture for the model, what it needs to point at it, and the details of the full-size file."""
        folder = self.folder(call)
        with ThreadPoolExecutor(1) as beside:
            scaling = beside.submit(_shown, picture, max_edge, may_enlarge=may_enlarge)
            prune_shots(folder, self._authority.clock(), room=1)
            path, size = save(picture, folder, self._authority.clock())
        data, frame = scaling.result()
        self._frames[shot_id := f"s{secrets.token_hex(4)}"] = frame
        saved = {"path": str(path), "width": picture.area.width, "height": picture.area.height, "bytes": size}
        self._audit.write(call, "observe", "screenshot", **saved)
        front = self._devices.screen(call.session).foreground()
        pointing = {"shot_id": shot_id, "shown": f"{frame.width}x{frame.height}", "window": front and front.title}
        return (
            data,
            pointing,
            {"scale": round(frame.scale, 4), "origin": {"x": frame.area.x, "y": frame.area.y}} | saved,
        )

    def point(self, x: int, y: int, shot_id: str | None) -> Point:
        if not shot_id:
            return Point(x, y)
        if frame := self._frames.get(shot_id):
            return frame.to_desktop(x, y)
        raise Refusal("invalid-argument", _NO_SHOT)

    def folder(self, call: ToolCall) -> Path:
        """The sidecar writes from outside the sandbox, so a link must not lead it elsewhere."""
        folder = shots_folder(self._authority.places.paths.resolve(call.cwd))
        top, policy = folder.parent, self._authority.policy(call.session)
        for path in (top, folder):
            if is_link(path):
                raise Refusal("invalid-argument", _LINKED.format(path=path))
        for zone in (*policy.chosen, *policy.own):
            if zone.holds(str(folder)):
                raise zone.refusal("write", str(folder))
        private_folder(folder)
        with suppress(FileExistsError), (top / ".gitignore").open("x") as file:
            file.write("*\n")
        return folder
