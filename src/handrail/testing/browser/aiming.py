"""From where a model points to what is read, so that the read has its check's meaning whatever the model meant."""

import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from playwright.async_api import Error

from handrail.testing.assertions.fitting import PROPERTIES
from handrail.testing.assertions.values import as_text
from handrail.testing.browser.action_recording import ActionRecorder
from handrail.testing.browser.actions import WIDGETS
from handrail.testing.browser.selectors import ROW_TEXTS
from handrail.testing.browser.shared.spelling import as_a_part, letters
from handrail.testing.browser.tabs import Tabs
from handrail.testing.browser.targets import Finder, NoMatch, column_of, ref_of
from handrail.testing.browser.view import Seen, View
from handrail.testing.engine.arguments import Action, Read, Target
from handrail.testing.errors import Failed, Refused
from handrail.testing.plan.checks import COLORS, PlannedCheck
from handrail.testing.plan.quoting import mentions

ROWS = 'tr:has(> td:is(:not([colspan]), [colspan="1"])), [role=row]:has([role=cell], [role=gridcell])'
"""Those with data, and so neither the header nor the one that says "No data"."""

_PEERS, _LETTERING = (Path(__file__).with_name(f"{name}.js").read_text("utf-8") for name in ("peers", "lettering"))
_FIELD = """node => node.matches('select, input[role=combobox]') ? 'selected'
    : node.matches('input:not([type=submit], [type=button]), textarea') ? 'value' : ''"""
_ANNOUNCING = ("alert", "status")
_TABLES = ("table", "grid", "treegrid")
_LAYOUT = (*_TABLES, "navigation", "banner", "complementary", "contentinfo", "main", "form", "list", "menu", "toolbar")
"""These may have a fixed position too, and are no toasts."""


class Aim:
    def __init__(self, tabs: Tabs, view: View, finder: Finder, recorder: ActionRecorder) -> None:
        self._tabs, self._view, self._finder, self._recorder = tabs, view, finder, recorder

    async def read(self, read: Read, claims: Sequence[PlannedCheck]) -> Read:
        claim, target = claims[0] if claims else None, read.target
        if any(each.position or each.is_about_presence or each.apart_from for each in claims) and claims[1:]:
            raise Refused("These checks each need a capture of their own. Call test_capture with `check`.")
        if position := next((each.position for each in claims if each.position), 0):
            return await self._at(position, read)
        if read.kind == "visible" and claim and claim.is_about_presence and claim.expected is not None:
            return read.model_copy(update=await self._for_a_text(target, claim))
        if read.kind == "visible" and claim and claim.comparator == "absent" and _is_any_error(target):
            scope = target.within if target else None
            where = None if scope is None else Target(ref=ref) if (ref := ref_of(scope)) else Target(css=str(scope))
            return read.model_copy(update={"kind": "errors", "target": where})
        if read.kind == "number" and claim and claim.unit and not (read.numeral or read.decimal_comma):
            read = read.model_copy(update={"kind": "text"})  # A bare number has lost its unit.
        if target is None:
            return read.model_copy(update={"notices": "only"}) if read.kind in COLORS and self._tabs.noticed else read
        if read.kind == "visible":
            return read.model_copy(update=await self._for_an_element(target, claim))
        is_of_each = read.kind in PROPERTIES and any(each.every for each in claims)
        if read.kind in ("count", "texts") and target.ref is not None and await self._is_a_select(target):
            return read.model_copy(update={"kind": "texts", "target": await self._recorder.identity_of(target)})
        if is_of_each or read.kind in ("count", "texts"):
            left_out = {"apart_from": claim.apart_from if claim else []}
            items = (await self.list_of(target)).model_copy(update=left_out)
            return read.model_copy(update={"target": items, "each": is_of_each})
        if read.kind in COLORS:
            return self._of_a_color(read, target)
        return await self._of_content(read, target) if read.kind == "text" else read

    async def action(self, action: Action) -> Action:
        """A name that a model guessed may lack an icon or a space, as 确定 does for 确 定."""
        target = action.target
        if not target or not (said := target.name or target.text) or target.within or target.index is not None:
            return action
        alike = self._view.alike(target.role, self._finder.reveal(said))
        with suppress(Failed, Error):
            if len(alike) == 1 and not await self._finder.count(target):
                return action.model_copy(update={"target": Target(ref=alike[0])})
        return action

    async def is_under_a_list(self, action: Action) -> bool:
        """Whether an open drop-down would take a click that is meant for the action's element."""
        with suppress(Failed, Error):
            if action.target and action.action in ("click", "double_click", "check", "uncheck", "select"):
                return bool(await (await self._finder.one(action.target)).evaluate(WIDGETS, "isUnderAList"))
        return False

    async def lettering(self, target: Target, expected: str) -> dict[str, Any]:
        """For a binding: what a comparison with the element's text is to overlook."""
        with suppress(Failed, Error):
            found = await (await self._finder.one(target)).evaluate(_LETTERING)
            asides = [aside for aside in found["asides"] if letters(aside) not in letters(expected)]
            asides = [aside for aside in asides if not letters(expected) or letters(expected) not in letters(aside)]
            return {key: value for key, value in {"any_case": found["anyCase"], "asides": asides}.items() if value}
        return {}

    async def list_of(self, target: Target) -> Target:
        """An element that is pointed at stands for all the items of its list."""
        if target.role == "row" and not target.name:
            return target.model_copy(update={"role": "", "css": ROWS})
        return await self.peers_of(target) if target.ref is not None else await self._as_shown(target)

    async def _as_shown(self, target: Target) -> Target:
        """A search by text takes in an element's hidden parts, which its name and the page view leave out."""
        if target.text and not target.partial and not await self._finder.count(target):
            for number in self._view.alike("", self._finder.reveal(target.text)):
                role = self._view.element(number).role
                named = target.model_copy(update={"role": role, "name": target.text, "text": ""})
                with suppress(Refused):
                    if role not in ("", "generic") and await self._finder.count(named):
                        return named
        return target

    async def peers_of(self, target: Target) -> Target:
        element = await self._finder.one(target)
        if not (peers := await element.evaluate(_PEERS, ROWS)) or peers["up"] < 0:
            raise Failed("That element is in no list. Give a `role` or `css` that matches all the items.")
        container = element.locator(f"xpath={'/'.join(['.', *['..'] * peers['up']])}")
        column = await column_of(element) if "inAnyColumn" in peers else ""
        css = peers["inAnyColumn" if column else "css"]
        return Target(css=css, column=column, within=await self._recorder.css_for(container))

    async def _at(self, position: int, read: Read) -> Read:
        """Whichever item was pointed at, it is the one in the check's place that is read."""
        if (target := read.target) is None or read.kind in ("count", "visible"):
            raise Refused("The check is about an item's place in a list. Give the `ref` of an item, and no `kind`.")
        is_one = target.ref is not None or target.index is not None or await self._finder.count(target) == 1
        if not is_one and (target.name or target.text):
            raise Refused("The check is about an item's place in a list. Give that item's `ref`.")
        items = await (self.peers_of(target) if is_one else self.list_of(target))
        index = position - 1 if position > 0 else position
        kind = "text" if read.kind == "texts" else read.kind
        return read.model_copy(update={"kind": kind, "target": items.model_copy(update={"index": index})})

    async def _for_a_text(self, target: Target | None, claim: PlannedCheck) -> dict[str, Any]:
        """It is always the check's own text that is looked for. The target can only say where."""
        text, comparator = as_text(claim.expected), claim.comparator
        if not text.strip():
            raise Refused("An empty text cannot be looked for. Capture the element's `text` instead.")
        seen, is_wanted = await self._pointed_at(target), comparator == "shown"
        if target is None or target.text or (target.ref is not None and not seen):
            return await self._anywhere(text, comparator, target.within if target else None)
        is_a_toast = seen and seen.role not in _LAYOUT and self._is_noticed(seen.text)
        if seen and is_wanted and is_a_toast and as_a_part(text).search(seen.text):
            return await self._anywhere(text, comparator, None)
        if seen and (kind := await (await self._finder.one(target)).evaluate(_FIELD)):
            # What a field holds is no text of the page. What must be absent from a select is so from all its options.
            return {"kind": "text" if not is_wanted and await self._is_a_select(target) else kind}
        if seen:
            return {"target": await self._in_an_element(target, seen, claim)}
        if target.name and as_a_part(text).search(self._finder.reveal(target.name)):
            is_whole = self._finder.reveal(target.name) == text and not target.partial
            return {"target": target.model_copy(update={"name": text, "partial": not is_whole, "index": None})}
        is_announced = target.role in _ANNOUNCING and comparator != "gone"
        return {"target": target.model_copy(update={"holding": text}), "notices": "too" if is_announced else ""}

    async def _in_an_element(self, target: Target, seen: Seen, claim: PlannedCheck) -> Target:
        """A row that the check names stays that row. What must be absent from any other is so from its whole list."""
        text, is_wanted = as_text(claim.expected), claim.comparator == "shown"
        in_row: list[str] | None = await (await self._finder.one(target)).evaluate(ROW_TEXTS)
        about, part = f"{claim.quote} {claim.subject}".casefold(), as_a_part(text)
        names = [name for name in in_row or () if len(name) > 1 and not part.search(name)]
        named = [name for name in names if mentions(about, name.casefold())]
        if is_wanted:
            named = named or [name for name in names if mentions(self._recorder.words.casefold(), name.casefold())]
        beside = max(named, key=len, default="")
        if is_wanted and seen.role not in ("generic", "row") and part.search(seen.name):
            return await self._in_its_place(
                Target(role=seen.role, name=text, partial=seen.name != text, beside=beside), target
            )
        if in_row is None and seen.role not in _TABLES:
            return Target(text=text, partial=True, within=target.ref)
        return Target(text=text, partial=True, within=(await self.peers_of(target)).within, beside=beside)

    async def _in_its_place(self, alike: Target, pointed_at: Target) -> Target:
        """A name that the menu shows too must not stand in for the one in the list."""
        if await self._finder.count(alike.model_copy(update={"partial": True})) < 2:
            return alike
        with suppress(Failed):
            in_its_list = alike.model_copy(update={"within": (await self.peers_of(pointed_at)).within})
            if in_its_list.within != "body" and await self._finder.count(in_its_list):
                return in_its_list
        return Target(text=alike.name, partial=True, within=pointed_at.ref, beside=alike.beside)

    async def _anywhere(self, text: str, comparator: str, within: int | str | None) -> dict[str, Any]:
        whole, part = (Target(text=text, within=within, partial=is_part) for is_part in (False, True))
        if comparator != "shown":
            if within is None and await self._is_only_mentioned(whole, part):
                raise Refused(
                    "That was an item's name, and a message may repeat it. Give the `ref` of the list where it would "
                    'be, or {"role": "row"} or listitem if that has gone too.'
                )
            return {"target": part, "notices": "too" if comparator == "absent" and within is None else ""}
        is_whole = bool(await self._finder.count(whole))
        is_noticed = self._is_noticed(text) or (not is_whole and any(map(as_a_part(text).search, self._tabs.notices)))
        # An earlier toast may still be on the page when a replay, which is quicker, gets here.
        if is_noticed and within is None:
            return {"target": part, "notices": "only"}
        if is_whole or within is not None or await self._finder.count(part):
            return {"target": whole if is_whole else part}
        if named := self._view.named(text):  # As by a field's placeholder.
            return {"target": Target(role=named.role, name=text)}
        return {"target": part, "notices": "too"}

    async def _is_only_mentioned(self, whole: Target, part: Target) -> bool:
        """An element said just that, and now only longer texts hold it."""
        if not self._view.has_named(self._finder.reveal(whole.text)) or await self._finder.count(whole):
            return False
        is_noticed = any(map(as_a_part(self._finder.reveal(part.text)).search, self._tabs.notices))
        return is_noticed or bool(await self._finder.count(part))

    async def _is_a_select(self, target: Target) -> bool:
        return bool(await (await self._finder.one(target)).evaluate("node => node.localName === 'select'"))

    async def _for_an_element(self, target: Target, claim: PlannedCheck | None) -> dict[str, Any]:
        """A check by ref could never fail, so the ref is replaced by the element's role, name or text."""
        comparator = claim.comparator if claim else ""
        if target.ref is None:
            return {"notices": "too"} if target.text and target.within is None and comparator != "gone" else {}
        if seen := self._view.ever(target.ref):
            if comparator == "shown" and self._is_noticed(seen.text) and seen.role not in ("dialog", "alertdialog"):
                return {"target": Target(text=seen.text, partial=True), "notices": "only"}
            if await self._pointed_at(target):
                return {"target": await self._recorder.identity_of(target)}
            if seen.role != "generic" and (
                seen.name or seen.role in ("dialog", "alertdialog", "alert", "form", "table")
            ):
                return {"target": Target(role=seen.role, name=seen.name)}
            if seen.text:
                return {"target": Target(text=seen.text)}
        raise Refused("Nothing is known of that element. Target it by `role` and `name`, or by `text`.")

    def _of_a_color(self, read: Read, target: Target) -> Read:
        """A toast's is read as it appeared, since it may be gone in a moment."""
        seen = self._view.ever(target.ref) if target.ref is not None else None
        said = seen.text if seen else self._finder.reveal(target.text)
        notice = next((notice for notice in self._tabs.noticed if _is_part(said, notice.text)), None)
        if not notice or not notice.colors or (seen and seen.role in ("button", "link", *_LAYOUT)):
            return read
        if len(notice.text.splitlines()) > 2:  # A dialog has many colours.
            return read
        # A number in it may be another in the next run.
        words = max(re.split(r"[\d\n]+", notice.text), key=len).strip()
        return read.model_copy(update={"target": Target(text=words) if words else None, "notices": "only"})

    async def _of_content(self, read: Read, target: Target) -> Read:
        """A toast may have gone by now, and a field has a value where other elements have text."""
        seen = self._view.ever(target.ref) if target.ref is not None else None
        if seen and self._is_noticed(seen.text) and not await self._pointed_at(target):
            return read.model_copy(update={"kind": "notice", "target": None})
        if await self._finder.is_there(target):
            return read.model_copy(update={"kind": await (await self._finder.one(target)).evaluate(_FIELD) or "text"})
        if target.role in _ANNOUNCING and self._tabs.notices and not await self._finder.count(target):
            return read.model_copy(update={"kind": "notice", "target": None})
        return read

    async def _pointed_at(self, target: Target | None) -> Seen | None:
        """The element of a ref, if it is still on the page."""
        if target is None or target.ref is None:
            return None
        if (seen := self._view.ever(target.ref)) is None:
            raise NoMatch(f"There has been no element {target.ref}.")
        return seen if await self._finder.is_there(target) else None

    def _is_noticed(self, text: str) -> bool:
        noticed = {"".join(part.split()) for notice in self._tabs.notices for part in (notice, *notice.splitlines())}
        return bool(text) and "".join(text.split()) in noticed


def _is_any_error(target: Target | None) -> bool:
    """Many errors have no role, and many alerts are good news."""
    return target is None or (target.role == "alert" and not target.name)


def _is_part(text: str, notice: str) -> bool:
    """Whether the notice contains the text. Only letters and digits count, so icons and a closing cross do not."""
    return bool(letters(text)) and letters(text) in letters(notice)
