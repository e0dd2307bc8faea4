"""A move as a recording keeps it: with targets that later runs can use."""

from collections.abc import Sequence
from contextlib import suppress

from playwright.async_api import Locator

from handrail.testing.assertions.values import as_text
from handrail.testing.browser.readings import MAY_FIND_NOTHING, may_be_hidden, read_once
from handrail.testing.browser.selectors import SelectorChooser, StableSelector
from handrail.testing.browser.tabs import Tabs
from handrail.testing.browser.targets import Finder, Found, column_of, explained, ref_of
from handrail.testing.engine.arguments import Action, Read, Target
from handrail.testing.engine.instance_run import InstanceRun
from handrail.testing.errors import Failed
from handrail.testing.plan.quoting import mentions

_IS_IN_OVERLAY = "node => !!node.closest('dialog, [role$=dialog], [id*=cookie], [class*=cookie], [id*=consent]')"


class ActionRecorder:
    def __init__(self, tabs: Tabs, finder: Finder, instance_run: InstanceRun) -> None:
        self._tabs, self._finder, self._instance_run = tabs, finder, instance_run

    @property
    def words(self) -> str:
        return self._instance_run.words

    async def action(self, action: Action, found: Found | None, *, has_only_arrived: bool) -> Action:
        changes: dict[str, object] = {"optional": False}
        for key, target in (("target", action.target), ("to", action.to)):
            if target:
                changes[key] = (await self._stable_or_given(target, action)).target
        if found and action.action == "click":
            is_named = bool(found.name) and mentions(self._instance_run.words.casefold(), found.name.casefold())
            # A dialog that no action opened is a pop-up.
            is_pop_up = has_only_arrived and not is_named and await found.locator.evaluate(_IS_IN_OVERLAY)
            changes["optional"] = action.optional or is_pop_up
        return action.model_copy(update=changes)

    async def read(self, read: Read) -> tuple[Read, str]:
        """The read with a stable target, and the role of its element."""
        if not read.target or read.notices == "only":
            return read, ""
        selector = await self._stable_or_given(read.target, read)
        return read.model_copy(update={"target": selector.target}), selector.role

    async def stable_selector(self, target: Target, move: Action | Read) -> StableSelector:
        with explained():
            if isinstance(move, Action):
                return await self._choose(target, None, hidden_too=move.action == "upload")
            claims = [judge.claim for judge in self._instance_run.judges_of(move.output)]
            about = " ".join(f"{claim.quote} {claim.subject}" for claim in claims)
            is_by_place = any(claim.position for claim in claims)
            if move.kind in MAY_FIND_NOTHING or move.each or is_by_place:
                return StableSelector(await self._with_stable_scope(target, "" if is_by_place else about), "")
            values = (
                None if move.kind in ("enabled", "disabled", "checked", "focused") else await self._values(target, move)
            )
            return await self._choose(target, values, hidden_too=may_be_hidden(move, target), about=about)

    async def identity_of(self, target: Target) -> Target:
        """By what the element is and says, as for an action."""
        return (await self._choose(target, None, hidden_too=False)).target

    async def css_for(self, container: Locator, sought: Sequence[str] = (), about: str = "") -> str:
        if css := await SelectorChooser(self._finder, self.words, sought, about=about).choose_css(container):
            return css
        raise Failed("That part of the page cannot be found again. Give a `role` or `css` instead.")

    async def _stable_or_given(self, target: Target, move: Action | Read) -> StableSelector:
        """Falls back on the given target, since a failure to record must not fail the test."""
        with suppress(Failed):
            return await self.stable_selector(target, move)
        return StableSelector(target, "")

    async def _values(self, target: Target, read: Read) -> list[str]:
        """What is expected of the element, and what it shows."""
        values = [
            judge.claim.expected for judge in self._instance_run.judges_of(read.output) if judge.claim.aspect == "value"
        ]
        with suppress(Failed):
            value, _ = await read_once(self._tabs, self._finder, read.model_copy(update={"target": target}))
            values.append(value)
        return [as_text(value) for value in values if value is not None]

    async def _choose(
        self, target: Target, values: list[str] | None, *, hidden_too: bool, about: str = ""
    ) -> StableSelector:
        element = await self._finder.one(target, hidden_too=hidden_too)
        chooser = SelectorChooser(self._finder, self._instance_run.words, values, hidden_too=hidden_too, about=about)
        return await chooser.choose(await self._finder.describe(element, target, in_brief=True), target)

    async def _with_stable_scope(self, target: Target, about: str) -> Target:
        if (ref := ref_of(target.within)) is None:
            return target
        scope, sought = await self._finder.one(Target(ref=ref)), (target.text, target.name, target.holding)
        column = "" if await scope.locator("css=tr, [role=row]").count() else await column_of(scope)
        if column:  # It stays that column when another is put before it.
            scope = scope.locator("xpath=ancestor::*[self::tr or @role='row'][1]")
        return target.model_copy(update={"within": await self.css_for(scope, sought, about), "column": column})
