"""Choosing a target that finds an element in later runs, and finds no neighbour in its place."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import reduce
from pathlib import Path
from typing import Any

from playwright.async_api import ElementHandle, Error, Locator

from handrail.testing.browser.targets import SURROUNDINGS, Finder, Found, column_of
from handrail.testing.engine.arguments import Target
from handrail.testing.errors import Failed, Refused
from handrail.testing.plan.quoting import mentions

_TRAITS = Path(__file__).with_name("traits.js").read_text(encoding="utf-8")
ROW_TEXTS = Path(__file__).with_name("row_texts.js").read_text(encoding="utf-8")
_INDEX_OF = "(all, element) => all.indexOf(element)"
_LONGEST = 80
_MOST_SCOPES = 8
_KNOWN_BY_ROLE = ("heading", "alert", "status", "dialog", "alertdialog")
_FIELDS = ("textbox", "searchbox", "combobox", "spinbutton", "checkbox", "radio", "switch", "slider")


@dataclass(frozen=True, slots=True)
class StableSelector:
    target: Target
    """The one that was given, if there is no better."""
    role: str


@dataclass(frozen=True, slots=True)
class _Match:
    """The element among all that a target matches."""

    count: int
    index: int
    texts: list[str]
    """What stands beside it and beside none of the others."""
    marks: list[str]
    """Those of them that say which row or panel it is in."""


class SelectorChooser:
    def __init__(
        self, finder: Finder, words: str, values: Sequence[str] | None, *, hidden_too: bool = False, about: str = ""
    ) -> None:
        """`values` are what is read from the element and what is expected of it, or None if it is only acted on.

        `about` are the words of the element's own check, which name its row better than the rest of the case does.
        """
        self._about = about.casefold()
        self._finder, self._words, self._hidden_too = finder, words.casefold(), hidden_too
        self._is_read = values is not None
        spellings = [" ".join(value.casefold().split()) for value in values or () if value.strip()]
        self._values = [value for value in spellings if len(value) > 1]
        self._about_the_row = reduce(lambda words, value: words.replace(value, " "), spellings, self._about)

    async def choose(self, found: Found, given: Target) -> StableSelector:
        traits, handle = await found.locator.evaluate(_TRAITS), await found.locator.element_handle()
        role = found.role or traits["role"]
        role = "heading" if re.fullmatch(r"h\d", role) else role
        traits["column"] = await column_of(found.locator) if self._is_read else ""
        matches = []
        for base in self._bases(found, given, role, traits):
            if match := await self._match(base, handle):
                if target := self._unambiguous(base, match):
                    return StableSelector(target, role)
                matches.append((base, match))
        if self._is_read and given.index is not None and given.ref is None:  # A place stays a place.
            return StableSelector(given, role)
        return StableSelector(await self._fallback(matches, traits, handle) or given, role)

    async def choose_css(self, element: Locator) -> str | None:
        """For an element to search in."""
        traits, handle = await element.evaluate(_TRAITS), await element.element_handle()
        scoped = (f"{scope} {traits['tag']}" for scope in traits["scopes"][:_MOST_SCOPES])
        texts = await element.evaluate(ROW_TEXTS) if self._about and traits["fromRow"] is not None else []
        said = [text for is_named in (self._is_about, self._is_said) for text in texts if is_named(text)]
        names = [json.dumps(text, ensure_ascii=False) for text in said if self._is_usable(text)]
        in_row = (f":is(tr, [role=row]):has(:text-is({name})){traits['fromRow']}" for name in names)
        for css in (*in_row, *traits["selectors"], traits["tag"], *scoped, traits["path"]):
            if (match := await self._match(Target(css=css), handle)) and match.count == 1:
                return str(css)
        return None

    def _bases(self, found: Found, given: Target, role: str, traits: dict[str, Any]) -> Iterator[Target]:
        name, text = found.name, " ".join(traits["text"].split())
        bases: list[dict[str, Any]] = []
        if role and name and (not self._is_read or role in _FIELDS):
            # The link "Issues 3" is the same link as "Issues 4".
            stem = re.sub(r"[\W\d]*\d[\W\d]*$", "", name)
            if stem not in ("", name) and not self._is_said(name):
                bases.append({"role": role, "name": stem, "partial": True})
            if len(name) <= _LONGEST:
                bases.append({"role": role, "name": name})
        if not self._is_read and 0 < len(text) <= _LONGEST and not (role and name):
            bases.append({"text": text})
            # A wrapper has no text of its own.
            bases += [
                {"css": f"{css}:has(:text-is({json.dumps(text, ensure_ascii=False)}))"}
                for css in traits["selectors"][:1]
            ]
        # An element that has a name is acted on only under that name.
        if self._is_read or not bases:
            if traits["testId"]:
                bases.append({"css": traits["testId"]})
            if role in _KNOWN_BY_ROLE:
                bases.append({"role": traits["tag"] if re.fullmatch(r"h\d", traits["tag"]) else role})
        if role in _FIELDS and not name and traits["label"] and self._is_usable(traits["label"]):
            bases.append({"role": role, "beside": traits["label"]})
        if traits["column"]:
            bases.append({"css": traits["inAnyCell"], "column": traits["column"]})
        if given.ref is None and not isinstance(given.within, int) and (self._is_read or not given.css):
            bases.append(given.model_dump(exclude_defaults=True, exclude={"index", "among"}))
        if self._is_read or not (name or text):
            bases += [{"css": css} for css in (*traits["selectors"], traits["inAnyRow"], traits["tag"]) if css]
        return (
            Target(**base)
            for base in bases
            if "column" in base or self._holds_no_value(base.get("name") or base.get("text") or base.get("css", ""))
        )

    def _unambiguous(self, base: Target, match: _Match) -> Target | None:
        """It is the only match, or the only one beside something that the task names."""
        if match.count > 1:
            said = sorted(filter(self._is_said, match.texts), key=lambda text: text.casefold() not in self._about)
            said += filter(self._is_named_apart, match.texts)
            return _beside(base, said[0]) if said else None
        if base.css.isalpha():
            return None
        if base.beside:
            return base
        marks = [mark for mark in match.marks if self._is_said(mark)]
        marks += [mark for mark in match.marks if not self._is_read and _is_steady(mark)]
        return _beside(base, marks[0]) if marks else base

    async def _fallback(
        self, matches: list[tuple[Target, _Match]], traits: dict[str, Any], handle: ElementHandle
    ) -> Target | None:
        for base, match in matches:
            if marks := [mark for mark in match.marks if _is_steady(mark) and match.count > 1 and not self._is_read]:
                return _beside(base, marks[0])
            for scope in filter(self._holds_no_value, traits["scopes"][:_MOST_SCOPES]):
                inside = await self._match(scoped := base.model_copy(update={"within": scope}), handle)
                if inside and inside.count == 1:
                    return scoped
        if name := self._own_name(traits["text"]):
            for base, _ in matches:
                found = await self._match(named := base.model_copy(update={"holding": name}), handle)
                if found and found.count == 1:
                    return named
        for base, match in matches:
            if texts := list(filter(_is_steady, match.texts)):
                return _beside(base, texts[0])
        for base, match in matches[:1]:
            return base.model_copy(update={"index": match.index, "among": match.count})
        return path if await self._match(path := Target(css=traits["path"]), handle) else None

    async def _match(self, target: Target, handle: ElementHandle) -> _Match | None:
        with suppress(Failed, Refused, Error):
            around: list[dict[str, Any]] = []
            index = None
            for group, _ in await self._finder.groups(target, self._hidden_too):
                with suppress(Error):  # It is in another frame.
                    if index is None and (at := await group.evaluate_all(_INDEX_OF, handle)) >= 0:
                        index = len(around) + at
                around += await group.evaluate_all(SURROUNDINGS)
            if index is not None:
                own = around.pop(index)
                shared = {text for other in around for text in other["texts"]}
                texts = [text for text in own["texts"] if text not in shared and self._is_usable(text)]
                return _Match(len(around) + 1, index, texts, [text for text in texts if text in own["marks"]])
        return None

    def _own_name(self, text: str) -> str:
        """What it says besides the expected value, if the check names it so: "Bob" of "Bob (x2)"."""
        text = " ".join(text.split())
        parts = (part.strip() for value in self._values for part in re.split(re.escape(value), text, flags=re.I))
        return next((part for part in parts if part != text and self._is_about(part)), "")

    def _is_about(self, text: str) -> bool:
        return len(text) > 1 and mentions(self._about, text.casefold())

    def _is_usable(self, text: str) -> bool:
        is_no_value = self._holds_no_value(text) or self._is_named_apart(text)
        return len(text) <= _LONGEST and any(map(str.isalnum, text)) and is_no_value

    def _is_named_apart(self, text: str) -> bool:
        """Beside the value, as "admin" is in "admin's role is Site Admin", and "7" in "order 7 is paid"."""
        return (len(text) > 1 or text.isdigit()) and mentions(self._about_the_row, text.casefold())

    def _holds_no_value(self, spelled: str) -> bool:
        """A target that held the value would take a wrong value for a missing element."""
        spelled = spelled.casefold()
        return not spelled or not any(mentions(spelled, value) or mentions(value, spelled) for value in self._values)

    def _is_said(self, text: str) -> bool:
        return len(text) > 1 and mentions(self._words, text.casefold())


def _is_steady(text: str) -> bool:
    """Counts, ids and times change from run to run."""
    return not re.search(r"\d|\b(?:ago|now|today|yesterday)\b|刚刚|[今昨]天", text, re.IGNORECASE)


def _beside(target: Target, text: str) -> Target:
    return target.model_copy(update={"beside": text})
