"""A move as a recording keeps it: with targets that later runs can use."""

from contextlib import suppress

from handrail.testing import tracing, wording
from handrail.testing.browser.readings import MAY_FIND_NOTHING, may_be_hidden, read_once
from handrail.testing.browser.selectors import SelectorChooser, StableSelector
from handrail.testing.browser.tabs import Tabs
from handrail.testing.browser.targets import Finder, Found, explained, ref_of
from handrail.testing.engine.arguments import Action, Read, Target
from handrail.testing.engine.instance_run import InstanceRun
from handrail.testing.errors import Failed

_IS_IN_OVERLAY = "node => !!node.closest('dialog, [role$=dialog], [id*=cookie], [class*=cookie], [id*=consent]')"


class ActionRecorder:
    def __init__(self, tabs: Tabs, finder: Finder, instance_run: InstanceRun) -> None:
        self._tabs, self._finder, self._instance_run = tabs, finder, instance_run

    async def action(self, action: Action, found: Found | None, *, has_only_arrived: bool) -> Action:
        changes: dict[str, object] = {"optional": False}
        for key, target in (("target", action.target), ("to", action.to)):
            if target:
                changes[key] = (await self._stable_or_given(target, action)).target
        if found and action.action == "click":
            words = self._instance_run.words
            is_named = bool(found.name) and tracing.states_text(words.casefold(), found.name.casefold())
            # A dialog that no action opened is a pop-up.
            is_pop_up = action.optional or (has_only_arrived and await found.locator.evaluate(_IS_IN_OVERLAY))
            changes["optional"] = is_pop_up and (not is_named or bool(wording.CONDITION.search(words)))
        return action.model_copy(update=changes)

    async def read(self, read: Read) -> tuple[Read, str]:
        """With the role of its element."""
        if not read.target:
            return read, ""
        selector = await self._stable_or_given(read.target, read)
        return read.model_copy(update={"target": selector.target}), selector.role

    async def stable_selector(self, target: Target, move: Action | Read) -> StableSelector:
        with explained():
            if isinstance(move, Action):
                return await self._choose(target, None, hidden_too=move.action == "upload")
            if move.kind in MAY_FIND_NOTHING:
                return StableSelector(await self._with_stable_scope(target), "")
            values = None if move.kind in ("enabled", "disabled") else await self._values(target, move)
            return await self._choose(target, values, hidden_too=may_be_hidden(move, target))

    async def _stable_or_given(self, target: Target, move: Action | Read) -> StableSelector:
        """A fault in recording changes no verdict."""
        with suppress(Failed):
            return await self.stable_selector(target, move)
        return StableSelector(target, "")

    async def _values(self, target: Target, read: Read) -> list[str]:
        """What is expected of the element, and what it shows."""
        values = [expectation.bind.expected for expectation in self._instance_run.expectations_of(read.output)]
        with suppress(Failed):
            value, _ = await read_once(self._tabs, self._finder, read.model_copy(update={"target": target}))
            values.append(value)
        return list(map(tracing.as_text, values))

    async def _choose(self, target: Target, values: list[str] | None, *, hidden_too: bool) -> StableSelector:
        element = await self._finder.one(target, hidden_too=hidden_too)
        chooser = SelectorChooser(self._finder, self._instance_run.words, values, hidden_too=hidden_too)
        return await chooser.choose(await self._finder.describe(element, target, in_brief=True), target)

    async def _with_stable_scope(self, target: Target) -> Target:
        if (ref := ref_of(target.within)) is None:
            return target
        chooser = SelectorChooser(self._finder, self._instance_run.words, [], hidden_too=False)
        css = await chooser.choose_css(await self._finder.one(Target(ref=ref)))
        return target.model_copy(update={"within": css or ref})
