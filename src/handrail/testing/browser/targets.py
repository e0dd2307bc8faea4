"""Finding the one element that a target means, in any frame that the step may look into."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol, get_args, get_type_hints

from playwright.async_api import Error, Frame, Locator, Page

from handrail.testing.browser.shared.columns import in_column
from handrail.testing.browser.shared.spelling import TEXTS, as_a_part
from handrail.testing.browser.tabs import origin_of_frame
from handrail.testing.browser.view import View
from handrail.testing.engine.arguments import Target
from handrail.testing.errors import Failed, Missed, Refused, ScopeMissed
from handrail.testing.secrets.vault import Vault
from handrail.testing.store.results import Element

POLL_SECONDS = 0.1
SURROUNDINGS = Path(__file__).with_name("surroundings.js").read_text(encoding="utf-8")

_COLUMNS = Path(__file__).with_name("columns.js").read_text(encoding="utf-8")
_DESCRIBE = Path(__file__).with_name("describe.js").read_text(encoding="utf-8")
_ROLES = get_args(get_type_hints(Page.get_by_role)["role"])
_LONGEST_NAME = 120


class NoMatch(Missed):
    """It may yet appear."""


@dataclass(frozen=True, slots=True)
class Found:
    locator: Locator
    element: Element
    origin: str | None
    tag: str
    input_type: str
    accept: str
    role: str
    name: str
    """Both as a screen reader has them, as far as is known."""
    context: str = ""
    """What its row says, or its label if it has no name."""


@contextmanager
def explained() -> Iterator[None]:
    """Turn Playwright's errors, with their long logs, into ours."""
    try:
        yield
    except Error as error:
        first, *log = error.message.splitlines()
        causes = [line.strip(" -") for line in log if re.search(r"is not|intercepts|did not find", line)]
        raise Failed(" ".join([first, *causes[-1:]])) from None


class Surface(Protocol):
    """The live tabs, or a copy of a page."""

    @property
    def page(self) -> Page: ...

    def frames(self) -> list[Frame]: ...

    def require_allowed(self) -> None: ...


class Finder:
    def __init__(self, tabs: Surface, view: View, vault: Vault, reveal: Callable[[str], str]) -> None:
        """`reveal` fills in the secrets and the generated values of a target."""
        self._tabs, self._view, self.vault, self.reveal = tabs, view, vault, reveal
        self._matched: set[str] = set()

    def has_matched(self, target: Target) -> bool:
        """Whether it found something earlier in this instance, and so is not misspelt."""
        return _identity(target) in self._matched

    async def count(self, target: Target, *, hidden_too: bool = False) -> int:
        return sum(count for _, count in await self.groups(target, hidden_too))

    async def texts(self, target: Target) -> list[str]:
        groups = await self.groups(target, False)
        return [text.strip() for group, _ in groups for text in await group.evaluate_all(TEXTS)]

    async def is_there(self, target: Target) -> bool:
        with suppress(Failed, Error):
            return await self.count(target) == 1
        return False

    async def has_twins(self, target: Target) -> bool:
        """Whether it matches several elements that say the same."""
        with suppress(Failed, Error):
            texts = await self.texts(target.model_copy(update={"index": None, "among": None}))
            return len(texts) - len(set(texts)) >= (target.among or 1)
        return False

    async def one(self, target: Target, *, hidden_too: bool = False) -> Locator:
        groups = await self.groups(target, hidden_too)
        if not groups:
            raise NoMatch("Nothing that is shown matches the target.")
        if (count := sum(count for _, count in groups)) > 1:
            raise Missed(f"{count} elements match the target, and it must be one.")
        return groups[0][0]

    async def groups(self, target: Target, hidden_too: bool) -> list[tuple[Locator, int]]:
        """The matches in groups, such as those of one frame, each with their number."""
        while True:
            frames = self._tabs.page.frames
            try:
                return await self._groups(target, hidden_too)
            except Error:
                if self._tabs.page.is_closed() or not any(frame.is_detached() for frame in frames):
                    raise

    async def _groups(self, target: Target, hidden_too: bool) -> list[tuple[Locator, int]]:
        if target.ref is not None:
            self._tabs.require_allowed()
            locators = [self._tabs.page.get_by_ref(self._view.element(target.ref).ref)]
        else:
            scopes = self._tabs.frames() if target.within is None else [await self.scope(target.within)]
            locators = [locator for scope in scopes for locator in await self._in_its_column(scope, target)]
        if target.holding:
            locators = [locator.get_by_text(as_a_part(self.reveal(target.holding))) for locator in locators]
        shown = locators if hidden_too else [locator.filter(visible=True) for locator in locators]
        groups = [(group, count) for group in shown if (count := await group.count())]
        if target.beside:
            groups = [(group.nth(at), 1) for group, _ in groups for at in await self._beside(group, target.beside)]
        if target.apart_from:
            groups = [(group.nth(at), 1) for group, _ in groups for at in await self._others(group, target.apart_from)]
        if groups and target.among not in (None, total := sum(count for _, count in groups)):
            raise Missed(f"{total} elements match the target, where there were {target.among}.")
        if groups:
            self._matched.add(_identity(target))
        if (index := target.index) is None:
            return groups
        if index < 0:
            index += sum(count for _, count in groups)
        for group, count in groups:
            if 0 <= index < count:
                return [(group.nth(index), 1)]
            index -= count
        return []

    async def _in_its_column(self, scope: Frame | Locator, target: Target) -> list[Locator]:
        matches = self._locator(scope, target)
        if not target.column or not (columns := await matches.evaluate_all(_COLUMNS)):
            return [matches]
        if not (cells := in_column(scope, matches, self.reveal(target.column), columns)):
            raise Missed(f"There is no column {target.column!r}.")
        return cells

    async def _others(self, group: Locator, texts: list[str]) -> list[int]:
        left_out, found = set(map(self.reveal, texts)), await group.evaluate_all(SURROUNDINGS)
        return [at for at, around in enumerate(found) if left_out.isdisjoint([*around["texts"], *around["own"]])]

    async def _beside(self, group: Locator, text: str) -> list[int]:
        wanted = " ".join(self.reveal(text).split())
        return [at for at, around in enumerate(await group.evaluate_all(SURROUNDINGS)) if wanted in around["texts"]]

    async def describe(self, locator: Locator, target: Target, *, in_brief: bool = False) -> Found:
        """`in_brief` leaves out the search for Playwright code that finds it."""
        return await self._found(locator, target, await locator.evaluate(_DESCRIBE), in_brief)

    async def recall(self, locator: Locator, target: Target) -> Found:
        """For a recorded target, which says what its element is. The first script in a document is slow to run."""
        kind = await locator.get_attribute("type") or ""
        facts = {"tag": "element", "type": kind.lower(), "accept": "", "name": target.text}
        return await self._found(locator, target, facts, in_brief=True)

    async def _found(self, locator: Locator, target: Target, facts: dict[str, str], in_brief: bool) -> Found:
        seen = self._view.element(target.ref) if target.ref is not None else None
        role = (seen.role if seen else target.role).replace("generic", "")
        name = (seen and seen.name) or facts["name"] or target.name
        spoken = seen.name if seen else name if target.partial else target.name or name
        code = ""
        # Playwright cuts a long text short in a locator, which could leave half a secret.
        if (hidden := self.vault.hide(name)) == name and not in_brief:
            with suppress(Error):
                code = str(await locator.normalize())
        page = self._tabs.page
        frame = await (await locator.element_handle()).owner_frame() if page.frames[1:] else page.main_frame
        element = Element(role=role or facts["tag"], name=" ".join(hidden.split())[:_LONGEST_NAME], locator=code)
        origin = origin_of_frame(frame) if frame else None
        kind = facts["tag"], facts["type"], facts["accept"], role
        context = self.vault.hide(facts.get("context", ""))[:_LONGEST_NAME]
        return Found(locator, element, origin, *kind, " ".join(spoken.split()), context)

    async def scope(self, within: int | str) -> Locator:
        ref = ref_of(within)
        try:
            scope = await self.one(Target(css=str(within)) if ref is None else Target(ref=ref))
            # Playwright's calls on all the matches, such as `evaluate_all`, find nothing below a ref.
            return scope if ref is None else await scope.normalize()
        except Failed as error:
            raise ScopeMissed(f"`within`: {error}") from None

    def _locator(self, scope: Frame | Locator, target: Target) -> Locator:
        spelled = map(self.reveal, (target.name, target.text))
        name, text = (as_a_part(spelling) if spelling and target.partial else spelling for spelling in spelled)
        if target.css:
            return scope.locator(f"css={self.reveal(target.css)}")
        if text:
            return scope.get_by_text(text, exact=True)
        # The page view writes a heading as h1 to h6.
        level = int(target.role[1]) if re.fullmatch(r"h[1-6]", target.role) else None
        role: Any = "heading" if level else target.role
        if role not in _ROLES:
            raise Refused(f"{role} is no ARIA role. For a line with none, use its ref or its text.")
        return scope.get_by_role(role, name=name or None, exact=True, level=level)


async def column_of(element: Locator) -> str:
    """Its header, if it has one."""
    return str(await element.evaluate(f"element => ({_COLUMNS})([element])[0][0]"))


def ref_of(within: int | str | None) -> int | None:
    """A model may write the number as text."""
    return int(within) if within is not None and str(within).isdecimal() else None


def _identity(target: Target) -> str:
    return target.model_dump_json(include={"role", "name", "text", "css", "holding"})
