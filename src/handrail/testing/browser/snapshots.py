"""The page as it was before each action, on which an inferred check's evidence must not hold yet."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from playwright.async_api import Error, Frame, Page

from handrail.testing.assertions.values import as_text
from handrail.testing.browser.shared.leftovers import Leftovers
from handrail.testing.browser.tabs import Tabs
from handrail.testing.engine.arguments import Action
from handrail.testing.engine.instance_run import InstanceRun
from handrail.testing.errors import Failed

_TAKE, _RESTORE = (Path(__file__).with_name(f"{name}.js").read_text("utf-8") for name in ("snapshot", "restore"))
_MOST_KEPT = 8


@dataclass(frozen=True, slots=True)
class Snapshot:
    action: str
    """The description of the one that followed."""
    writes: bool
    url: str
    title: str
    documents: list[str]


@dataclass(frozen=True, slots=True)
class Copy:
    """A snapshot in a page of its own, where targets can be looked for."""

    page: Page

    def frames(self) -> list[Frame]:
        return [self.page.main_frame]

    def require_allowed(self) -> None:
        """It holds only what was allowed."""


class Snapshots:
    def __init__(self, tabs: Tabs) -> None:
        self._tabs, self._step = tabs, ""
        self._leftovers = Leftovers()
        self.kept: list[Snapshot] = []
        """Of the latest step that acted, from its first action that may change something."""

    async def before(self, action: Action, instance_run: InstanceRun) -> None:
        """The action has its references filled in. Only what a check is waiting for is kept."""
        if action.action == "wait":
            return
        if instance_run.awaits_inference:
            await self._take(instance_run.step.id, action.description, writes=action.writes)
        due = (check.planned for check in instance_run.instance.checks if check.status == "NOT_RUN")
        if names := [
            instance_run.reveal(as_text(check.expected)) for check in due if check and check.names_an_addition
        ]:
            self._leftovers.note(names, self._tabs.page.url, await self._text(), action.text)

    async def is_left_over(self, name: str) -> bool:
        return self._leftovers.explain(name, self._tabs.page.url, await self._text())

    async def _text(self) -> str:
        with suppress(Error, Failed):
            frames = self._tabs.frames()
            return "\n".join([text for frame in frames for text in await frame.locator("css=body").all_inner_texts()])
        return ""

    async def _take(self, step: str, action: str, *, writes: bool) -> None:
        tabs = self._tabs
        if step != self._step or (writes and not any(snapshot.writes for snapshot in self.kept)):
            self._step, self.kept = step, []
        # One that cannot be taken proves nothing to be new.
        with suppress(Error, Failed):
            documents = [await frame.evaluate(_TAKE) for frame in tabs.frames()] if tabs.origin else []
            self.kept.append(Snapshot(action, writes, tabs.page.url, await tabs.page.title(), documents))
        del self.kept[1:-_MOST_KEPT]

    @asynccontextmanager
    async def restored(self, snapshot: Snapshot) -> AsyncIterator[Copy]:
        browser = self._tabs.context.browser
        assert browser
        async with await browser.new_context(offline=True, viewport=self._tabs.page.viewport_size) as context:
            page = await context.new_page()
            if snapshot.documents:
                await page.evaluate(_RESTORE, snapshot.documents)
            yield Copy(page)
