"""The page as the model reads it: short numbered lines, and after the first look only what has changed."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from playwright.async_api import Error, Page

from handrail.core.support.masking import MASK
from handrail.testing.browser.shared.spelling import as_a_part, letters
from handrail.testing.browser.tabs import Tabs
from handrail.testing.errors import Missed
from handrail.testing.secrets.vault import Vault

MAX_VIEW = 6000
"""Characters in one answer."""

Node = dict[str, Any] | str

_LONGEST_TEXT = 160
_MOST_GONE = 8
_MOST_OPTIONS = 15
_MOST_ICONS = 40
_ICON = Path(__file__).with_name("icon.js").read_text(encoding="utf-8")
_ICON_FONT = re.compile("[\ue000-\uf8ff\U000f0000-\U000ffffd]")
_LAST_LINES = 40
_PARTS_AT_ONCE = 5
_GROUPS = {
    "alert", "alertdialog", "banner", "complementary", "contentinfo", "dialog", "form", "iframe", "listbox", "main",
    "menu", "navigation", "row", "search", "table", "tablist", "toolbar", "tree",
}  # fmt: skip
_CONTROLS = {
    "button", "checkbox", "combobox", "link", "menuitem", "option", "radio", "searchbox", "slider", "spinbutton",
    "switch", "tab", "textbox",
}  # fmt: skip
_BOXES = ("checkbox", "radio", "switch")
_STATES = ("checked", "disabled", "expanded", "invalid", "pressed", "selected")


@dataclass(frozen=True, slots=True)
class Seen:
    ref: str
    role: str
    name: str
    node: dict[str, Any]

    @property
    def text(self) -> str:
        """All that it says."""
        return _text_of(self.node)


class View:
    def __init__(self, tabs: Tabs, vault: Vault) -> None:
        self._tabs, self._vault = tabs, vault
        self._numbers: dict[tuple[Page, str], int] = {}
        self._seen: dict[int, Seen] = {}
        self._ever: dict[int, Seen] = {}
        self._ever_said: set[tuple[str, str]] = set()
        """Each role and text that the page has had."""
        self._passwords: list[str] = []
        self._shown: dict[str, None] = {}
        self._rows: list[list[str]] = []
        """The lines of each table row."""
        self._heading = ""
        self._icons: dict[tuple[Page, str], str] = {}
        self._every_option = False

    def element(self, number: int) -> Seen:
        if number not in self._seen:
            raise Missed(f"Element {number} is no longer on the page.")
        return self._seen[number]

    def ever(self, number: int) -> Seen | None:
        """The element as it was last seen, even if it has left the page since."""
        return self._ever.get(number)

    def named(self, name: str) -> Seen | None:
        return next((seen for seen in self._seen.values() if seen.name == name and seen.role != "generic"), None)

    def alike(self, role: str, name: str) -> list[int]:
        """The elements that say just that, but for spaces, icons and capitals."""
        return [
            number
            for number, seen in self._seen.items()
            if role in ("", seen.role) and letters(seen.name or seen.node.get("text", "")) == letters(name) != ""
        ]

    def has_named(self, text: str) -> bool:
        """Whether a cell, a link or a list item has said just that."""
        return any((role, text) in self._ever_said for role in ("cell", "gridcell", "link", "listitem"))

    def has_shown(self, role: str, text: str) -> bool:
        """Whether the page has ever had that role with that text. An empty role or text matches any."""
        role, part = re.sub(r"^h\d$", "heading", role), as_a_part(text) if text else re.compile("")
        return any(role in ("", its_role) and part.search(said) for its_role, said in self._ever_said)

    async def around(self, number: int | None) -> str:
        """The part of the page with that element, for someone other than the driver, who has not seen it."""
        shown, heading = self._shown, self._heading
        parts = _parts(await self._look())
        part = next((part for part in parts if any(line.split()[0] == str(number) for line in part)), None)
        # Dialogs and toasts are at the end of a document.
        lines = part or (parts[0] + (["…", *parts[-1][-_LAST_LINES:]] if parts[1:] else []))
        text, self._shown, self._heading = "\n".join([self._heading, *lines]), shown, heading
        return text

    async def changes(self) -> str:
        before, heading_before = self._shown, self._heading
        lines = await self._look()
        added, gone = (
            [line for line in lines if line not in before],
            [line for line in before if line not in self._shown],
        )
        if len(added) > len(lines) / 2:
            return self._page_of(lines, 1)
        told = [self._heading] if self._heading != heading_before else []
        if added:
            # A cell that says the same keeps its number, though its row may now be another item's.
            new = set(added)
            new.update(*[row for row in self._rows if not new.isdisjoint(row)])
            told += ["New or changed:", _cut([line for line in lines if line in new], 1)]
        if moved := _moved(list(before), list(self._shown)):
            told += ["Now in this order:", _cut(moved, 1)]
        if gone := [line.strip() for line in gone if self._is_gone(line)]:
            more = f"; and {len(gone) - _MOST_GONE} more" if len(gone) > _MOST_GONE else ""
            told.append(f"Gone: {'; '.join(gone[:_MOST_GONE])}{more}")
        return "\n".join(told) or "The page looks the same."

    async def whole(self, search: str = "", part: int = 1) -> str:
        lines = await self._look(every_option=bool(search))
        return self._page_of([line for line in lines if search.casefold() in line.casefold()], part)

    async def at_length(self) -> str:
        """As much as a model can use in one question."""
        text = "\n".join(await self._look())
        return f"{self._heading}\n{text[: MAX_VIEW * _PARTS_AT_ONCE]}"

    def _is_gone(self, line: str) -> bool:
        """Whether the line's element has left the page. One that has only changed is shown by its new line."""
        first = line.split(maxsplit=1)[0]
        return int(first) not in self._seen if first.isdecimal() else first.startswith('"')

    def _page_of(self, lines: list[str], part: int) -> str:
        return f"{self._heading}\n{_cut(lines, part) or '(nothing)'}"

    async def _look(self, *, every_option: bool = False) -> list[str]:
        tabs, self._every_option = self._tabs, every_option
        # A snapshot prints password fields in clear text.
        self._passwords = []
        for frame in tabs.frames():
            with suppress(Error):
                self._passwords += await frame.locator("input[type=password]").evaluate_all(
                    "all => all.map(field => field.value)"
                )
        for password in self._passwords:
            self._vault.learn(password)
        nodes = await tabs.page.aria_snapshot_json(mode="ai", timeout=tabs.settings.load_seconds * 1000)
        pages, self._seen, self._rows = tabs.context.pages, {}, []
        self._heading = f"Page {self._short(await tabs.page.title())} at {self._short(tabs.page.url)}"
        if tabs.status >= 400:
            self._heading += f" (status {tabs.status})"
        if len(pages) > 1:
            self._heading += f" (tab {pages.index(tabs.page) + 1} of {len(pages)})"
        _lend_refs(nodes)
        await self._name_icons(nodes)
        lines = [line for node in nodes for line in self._lines(node, 0, "")]
        self._shown = dict.fromkeys(lines)
        return lines

    def _lines(self, node: Node, depth: int, said: str) -> Iterator[str]:
        """`said` is the name of an enclosing element, which need not be repeated."""
        if isinstance(node, str):
            self._ever_said.add(("", node))
            if any(map(str.isalnum, node)) and node not in said:
                yield f"{' ' * depth}{self._short(node)}"
            return
        role, name, text, children = node["role"], node.get("name", ""), node.get("text", ""), node.get("children", [])
        self._ever_said.update([(role, name), (role, "" if role in _CONTROLS else text)])
        is_usable = role in _CONTROLS or node.get("cursor") == "pointer"
        is_news = any(words and words not in said for words in (name, text))
        holds_text = any(isinstance(child, str) and child not in said for child in children)
        is_empty_cell = role in ("cell", "gridcell") and not (name or text or children)
        if is_usable or is_news or holds_text or is_empty_cell or role in _GROUPS:
            yield f"{' ' * depth}{self._line(node)}"
            depth += role in _GROUPS or holds_text or role == "combobox"
        said = name if role not in _GROUPS and name else said
        left_out = 0
        for position, child in enumerate(children):
            lines = list(self._lines(child, depth, said))
            if isinstance(child, dict) and child["role"] == "row":
                self._rows.append(lines)
            is_spare = isinstance(child, dict) and child["role"] == "option" and not child.get("selected")
            if is_spare and position >= _MOST_OPTIONS and not self._every_option:
                left_out += 1
            else:
                yield from lines
        if left_out:
            yield f"{' ' * depth}({left_out} more options. select takes any label, and test_page can search them.)"

    async def _name_icons(self, nodes: list[Node]) -> None:
        """A button with only an icon would be one blank line among others."""
        page = self._tabs.page
        blank = [node["ref"] for node in _walk(nodes) if _is_blank(node) and (page, node["ref"]) not in self._icons]
        for ref in blank[:_MOST_ICONS]:
            with suppress(Error):
                self._icons[page, ref] = await page.get_by_ref(ref).evaluate(_ICON, timeout=500)

    def _line(self, node: dict[str, Any]) -> str:
        role, name, text = node["role"], node.get("name", ""), node.get("text", "")
        words = []
        owner = node.get("wrapper", node)
        if ref := owner.get("ref"):
            number = self._numbers.setdefault((self._tabs.page, ref), len(self._numbers) + 1)
            self._seen[number] = self._ever[number] = Seen(ref, owner["role"], owner.get("name", ""), owner)
            words.append(str(number))
        if role != "generic":
            words.append(f"h{node['level']}" if role == "heading" and "level" in node else role)
        elif node.get("cursor") == "pointer":
            words.append("clickable")
        if icon := self._icons.get((self._tabs.page, ref or "")) if _is_blank(node) else "":
            words.append(f"(icon {self._short(icon)})")
        elif name:
            words.append(self._short(name))
        elif hint := node.get("placeholder") or node.get("url"):
            words.append(f"({self._short(hint)})")
        words += [f"[{state}]" for state in _STATES if node.get(state)]
        if role in _BOXES and name and not ref:
            words.append("(target its text)")
        if text and text != name:
            is_password = role == "textbox" and text in self._passwords
            if role in _CONTROLS or name:
                words.append("=")
            words.append(MASK if is_password else self._short(text))
        return " ".join(words)

    def _short(self, text: str) -> str:
        text = self._vault.hide(text)  # Cutting first could leave half a secret.
        return json.dumps(f"{text[:_LONGEST_TEXT]}…" if len(text) > _LONGEST_TEXT else text, ensure_ascii=False)


def _moved(before: list[str], now: list[str]) -> list[str]:
    """The stretch in which numbered lines have changed places, as when a table is sorted."""
    both = {line for line in {*before} & {*now} if line.split()[0].isdecimal()}
    old, new = ([line for line in lines if line in both] for lines in (before, now))
    changed = [line for line, earlier in zip(new, old, strict=True) if line != earlier]
    return now[now.index(changed[0]) : now.index(changed[-1]) + 1] if changed else []


def _walk(nodes: list[Node]) -> Iterator[dict[str, Any]]:
    for node in nodes:
        if isinstance(node, dict):
            yield node
            yield from _walk(node.get("children", []))


def _lend_refs(nodes: list[Node]) -> None:
    """Component libraries hide a check box's real input, so it has no ref. It gets that of its visible wrapper."""
    for node in _walk(nodes):
        children = node.get("children", [])
        controls = [child for child in children if isinstance(child, dict) and child["role"] in _CONTROLS]
        is_hidden = len(controls) == 1 and controls[0]["role"] in _BOXES and "ref" not in controls[0]
        if is_hidden and all(_text_of(child) in ("", controls[0].get("name")) for child in children):
            controls[0]["wrapper"] = node


def _is_blank(node: dict[str, Any]) -> bool:
    is_pressed = node["role"] in ("button", "link") or (node["role"] == "generic" and node.get("cursor") == "pointer")
    said = f"{node.get('name', '')}{node.get('text', '')}{_text_of(node)}"
    is_a_glyph = bool(_ICON_FONT.search(node.get("text", "")))
    return (is_pressed or is_a_glyph) and "ref" in node and not letters(said)


def _text_of(node: Node) -> str:
    if isinstance(node, str):
        return node
    inner = " ".join(filter(None, map(_text_of, node.get("children", []))))
    return str(("" if node["role"] in _CONTROLS else node.get("text")) or inner or node.get("name", ""))


def _parts(lines: list[str]) -> list[list[str]]:
    parts: list[list[str]] = [[]]
    size = 0
    for line in lines:
        size += len(line) + 1
        if size > MAX_VIEW:
            parts.append([])
            size = len(line) + 1
        parts[-1].append(line)
    return parts


def _cut(lines: list[str], part: int) -> str:
    parts = _parts(lines)
    number = min(part, len(parts))
    shown = parts[number - 1]
    if len(parts) > 1:
        shown.append(f"(Part {number} of {len(parts)}. test_page can search, or show another part.)")
    return "\n".join(shown)
