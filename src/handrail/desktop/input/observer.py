"""Looking: screenshots and their ids, the pointer, the foreground window and its elements."""

import io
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
from handrail.core.support.masking import mask
from handrail.core.support.paths import is_link
from handrail.desktop.access.authority import Authority
from handrail.desktop.access.protected_windows import ProtectedWindows
from handrail.desktop.arguments import Nothing, Screenshot
from handrail.desktop.input.devices import Devices
from handrail.desktop.input.screen_changes import sleep
from handrail.desktop.refusals import Refusal
from handrail.desktop.retention import prune_shots, shots_folder
from handrail.desktop.screen import MAX_EDGE, MAX_ELEMENTS, Element, Frame, Picture, Point, Rect, Stop

_KEPT_FRAMES = 1000
_ZOOMED_EDGE, _MOST_ZOOM = 800, 4
_CELL, _MOST_CELLS = 42, 1022

_NO_MONITOR = Text("Give a monitor from 1 to {count}, or a region.", "请给出 1 到 {count} 的显示器编号，或给出区域。")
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


def _enlarged(png: bytes, frame: Frame, factor: int) -> tuple[bytes, Frame]:
    """A model sees a picture in cells, so small print is legible to it only once it is larger."""
    from PIL import Image

    larger, file = Frame(frame.area, frame.width * factor, frame.height * factor), io.BytesIO()
    Image.open(io.BytesIO(png)).resize((larger.width, larger.height), Image.Resampling.NEAREST).save(file, "png")
    return file.getvalue(), larger


def _row(element: Element, value: str) -> list[object]:
    held = [{"value": value}] if value else []
    return [element.id, element.role, element.name, *element.area, *element.states, *held]


def _output(result: Record, png: bytes) -> feature.Output:
    return feature.Output(json.dumps(result, ensure_ascii=False), feature.Picture(png, "image/png"))


class Observer:
    def __init__(self, authority: Authority, devices: Devices, windows: ProtectedWindows) -> None:
        self._authority = authority
        self._audit = authority.audit
        self._devices = devices
        self._windows = windows
        self._frames = FIFOCache[str, Frame](_KEPT_FRAMES)

    def pointer(self, call: ToolCall, args: Nothing) -> Record:
        screen = self._devices.screen()
        pointer = screen.pointer()._asdict()
        self._audit.write(call, "observe", "get_pointer", pointer=pointer)
        return {**pointer, "monitors": [monitor._asdict() for monitor in screen.monitors()]}

    def foreground(self, call: ToolCall, args: Nothing) -> Record:
        window = self._devices.screen().foreground()
        self._audit.write(call, "observe", "foreground_window", title=window and window.title)
        return {"title": window and window.title, "sensitive": self._windows.is_sensitive(window)}

    def elements(self, call: ToolCall, args: Nothing) -> str:
        screen = self._devices.screen()
        window, elements = screen.foreground(), screen.elements()
        self._audit.write(call, "observe", "elements", title=window and window.title, entries=len(elements))
        head = {"title": window and window.title, "elements": len(elements), "truncated": len(elements) >= MAX_ELEMENTS}
        if not elements:
            head["note"] = "This window exposes no controls. Use a screenshot."
        is_private = self._windows.is_sensitive(window)
        rows = (_row(element, "" if is_private else mask(element.value)) for element in elements)
        return "\n".join(json.dumps(row, ensure_ascii=False) for row in (head, *rows))

    def screenshot(self, call: ToolCall, args: Screenshot, cancelled: Stop) -> feature.Output:
        if args.wait_ms:
            sleep(self._devices.timer, args.wait_ms / 1000, lambda: cancelled() or bool(self._authority.emergency_stop))
            self._authority.require(call.session, "input")
        screen, area = self._devices.screen(), Rect(*args.region) if args.region else None
        if args.monitor:
            monitors = screen.monitors()
            if area or args.monitor > len(monitors):
                raise Refusal("invalid-argument", _NO_MONITOR.format(count=len(monitors)))
            area = monitors[args.monitor - 1]
        png, pointing, details = self._take(call, screen.capture(area), args.max_edge or MAX_EDGE)
        return _output(pointing | details, png)

    def look(self, call: ToolCall, result: Record) -> feature.Output:
        """An input's result, with the screen as it is now."""
        png, pointing, _ = self._take(call, self._devices.screen().capture(), MAX_EDGE)
        return _output(result | pointing, png)

    def _take(self, call: ToolCall, picture: Picture, max_edge: int) -> tuple[bytes, Record, Record]:
        """The picture for the model, what it needs to point at it, and the details of the full-size file."""
        folder = self.folder(call)
        with ThreadPoolExecutor(1) as beside:
            scaling = beside.submit(picture.scaled, min(max_edge, fitting_edge(picture.area)))
            prune_shots(folder, self._authority.clock(), room=1)
            path, size = save(picture, folder, self._authority.clock())
        png, frame = scaling.result()
        if (factor := min(min(max_edge, _ZOOMED_EDGE) // max(frame.area.width, frame.area.height), _MOST_ZOOM)) > 1:
            png, frame = _enlarged(png, frame, factor)
        self._frames[shot_id := f"s{secrets.token_hex(4)}"] = frame
        saved = {"path": str(path), "width": picture.area.width, "height": picture.area.height, "bytes": size}
        self._audit.write(call, "observe", "screenshot", **saved)
        front = self._devices.screen().foreground()
        pointing = {"shot_id": shot_id, "shown": f"{frame.width}x{frame.height}", "window": front and front.title}
        return png, pointing, {"scale": round(frame.scale, 4), "origin": {"x": frame.area.x, "y": frame.area.y}} | saved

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
