"""The screen as text: the foreground window's controls, what only its pixels say, and the other windows."""

from dataclasses import dataclass
from difflib import get_close_matches
from itertools import pairwise

from handrail.core.support.jsonl import Record
from handrail.core.support.masking import mask
from handrail.desktop.access.protected_windows import ProtectedWindows, is_same
from handrail.desktop.screen import MAX_ELEMENTS, Element, Picture, Screen, ScreenError, Window, ocr

MAX_CHARACTERS = 40_000
"""Of all names and values together."""

_BARE = 3
"""A window with no more elements than this tells only of its frame."""
_ICON_LETTERS = 4
_SCENERY = {"label", "image", "icon", "table cell", "list item", "tool bar", "menu bar", "statusbar", "page tab list"}
"""Without a name, a value or a state, one of these tells nothing."""
_NO_CONTROLS = (
    "This window exposes no controls. A browser or an Electron application does only if it was started after the "
    "grant, as by desktop_hand_launch. {remedy}"
)
_NO_OCR = "To read its text, the person can install `dsh-handrail[ocr]`."


def window_row(window: Window, is_in_front: bool, is_hosts: bool) -> Record:
    marks = {"front": is_in_front, "minimized": window.is_minimized, "dsh": is_hosts}
    row = {"id": window.handle, "title": window.title, "application": window.kind, "area": list(window.area)}
    return row | {mark: True for mark, holds in marks.items() if holds}


@dataclass(frozen=True, slots=True)
class Readout:
    protected: ProtectedWindows

    def of(
        self, screen: Screen, picture: Picture | None, *, with_ocr: bool, is_blind: bool
    ) -> tuple[Record, list[list[object]]]:
        """A head and its rows. With a picture, only what lies in it."""
        window = screen.foreground()
        head: Record = {"title": window and window.title}
        if is_blind:
            others = (other for other in screen.windows() if not is_same(other, window))
            head["otherWindows"] = {other.handle: other.title for other in others}
        if window is None or self.protected.is_hosts(window):
            return head | {"elements": 0, "note": "No application's window is in front."}, []
        try:
            elements = screen.elements()
        except ScreenError as error:
            if error.code != "not-found" or not (ocr.is_installed() or is_blind):
                raise
            elements, head["note"] = [], error.text.en
        is_cut, is_bare = len(elements) >= MAX_ELEMENTS, len(elements) <= _BARE
        elements = [
            element
            for element in elements
            if element.name or element.value or element.states or element.role not in _SCENERY
        ]
        elements = [
            element for before, element in pairwise([None, *elements]) if element and not _repeats(element, before)
        ]
        if picture:
            elements = [element for element in elements if picture.area.overlap(element.area)]
        if with_ocr or (ocr.is_installed() and (is_blind or is_bare)):
            area = (picture and picture.area.overlap(window.area)) or window.area
            elements += [line for line in ocr.read(screen.capture(area)) if not _is_left_out(line, elements)]
        if is_bare and not any("editable" in element.states for element in elements):
            remedy = "" if ocr.is_installed() else _NO_OCR if is_blind else "Use a screenshot."
            head.setdefault("note", _NO_CONTROLS.format(remedy=remedy).strip())
        rows = _rows(elements, hides_fields=self.protected.is_sensitive(window))
        return head | {"elements": len(rows), "truncated": is_cut or len(rows) < len(elements)}, rows


def _repeats(element: Element, parent: Element | None) -> bool:
    """A browser gives the words of a link, a cell or a heading once more as its child."""
    is_inside = parent and parent.area.holds(element.area.centre)
    return bool(parent and is_inside and element.role == "static" and element.name in (parent.name, parent.value))


def _is_left_out(line: Element, elements: list[Element]) -> bool:
    """Whether the tree has this text or withholds it as a password, or it is only an icon that looks like letters."""
    words = set(line.name.casefold().split())
    around = [element for element in elements if element.area.overlap(line.area)]
    told = " ".join(f"{element.name} {element.value}" for element in around).casefold()

    def is_known(word: str) -> bool:
        """An underlined F reads as an E. A number has to be exact."""
        return word in told or (word.isalpha() and bool(get_close_matches(word, told.split(), 1, 0.75)))

    is_icon = len(line.name) <= _ICON_LETTERS and any("button" in element.role for element in around)
    return is_icon or any("password" in element.states for element in around) or all(map(is_known, words))


def _rows(elements: list[Element], *, hides_fields: bool) -> list[list[object]]:
    rows: list[list[object]] = []
    room = MAX_CHARACTERS
    for element in elements:
        value = "" if hides_fields and "editable" in element.states else mask(element.value)
        if (room := room - len(element.name) - len(value)) < 0:
            break
        held = [{"value": value}] if value else []
        rows.append([element.id, element.role, mask(element.name), *element.area, *element.states, *held])
    return rows
