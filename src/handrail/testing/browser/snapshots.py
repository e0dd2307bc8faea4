"""The page as it was before each action, on which an inferred check's evidence must not hold yet."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urljoin, urlsplit

from playwright.async_api import Error, Frame, Page

from handrail.testing.assertions.values import as_text
from handrail.testing.browser.shared.leftovers import Leftovers
from handrail.testing.browser.tabs import Tabs
from handrail.testing.engine.arguments import Action
from handrail.testing.engine.instance_run import InstanceRun
from handrail.testing.errors import Failed
from handrail.testing.plan.batch import fill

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
    opens: str = ""
    """The address that the action asked for, if it is a navigation."""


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
            # A sign-in may have led to the very page that the case begins by opening.
            is_start = action.action == "navigate" and instance_run.has_only_signed_in
            await self._take(instance_run.step.id, action, is_blank=is_start)
        due = (check.planned for check in instance_run.instance.checks if check.status == "NOT_RUN")
        if names := [
            instance_run.reveal(as_text(check.expected)) for check in due if check and check.names_an_addition
        ]:
            if any(self._leftovers.is_about_to_type(name, action.text) for name in names):
                await self._count_ahead(names, instance_run)
            self._leftovers.note(names, self._tabs.page.url, await self._text(), action.text)

    def uncounted_page(self, name: str) -> str:
        """The path of the page in front, if nobody knows whether it showed the name before the test typed it."""
        url = self._tabs.page.url
        parts = urlsplit(url)._replace(scheme="", netloc="", query="")
        return "" if self._leftovers.has_counted(name, url) else parts.geturl().partition("?")[0]

    async def _count_ahead(self, names: list[str], instance_run: InstanceRun) -> None:
        """A replay knows where the item will be listed, and looks there first in a tab of its own."""
        steps = instance_run.recording.steps if instance_run.recording else ()
        for path in {move["listed_at"] for step in steps for move in step.moves if "listed_at" in move}:
            url = urljoin(self._tabs.page.url, instance_run.reveal(fill(path, instance_run.instance.params)))
            with suppress(Error):
                async with await self._tabs.context.new_page() as page:
                    await page.goto(url, wait_until="domcontentloaded")
                    await self._tabs.settle(thoroughly=True)
                    self._leftovers.note(names, page.url, await self._text(), "")

    async def is_left_over(self, name: str) -> bool:
        return self._leftovers.explain(name, self._tabs.page.url, await self._text())

    async def _text(self) -> str:
        with suppress(Error, Failed):
            frames = self._tabs.frames()
            return "\n".join([text for frame in frames for text in await frame.locator("css=body").all_inner_texts()])
        return ""

    async def _take(self, step: str, action: Action, *, is_blank: bool) -> None:
        tabs, said, writes = self._tabs, action.description, action.writes
        if step != self._step or (writes and not any(snapshot.writes for snapshot in self.kept)):
            self._step, self.kept = step, []
        if is_blank:
            self.kept = [Snapshot(said, writes, "about:blank", "", [])]
            return
        # One that cannot be taken proves nothing to be new.
        with suppress(Error, Failed):
            documents = [await frame.evaluate(_TAKE) for frame in tabs.frames()] if tabs.origin else []
            self.kept.append(Snapshot(said, writes, tabs.page.url, await tabs.page.title(), documents, action.url))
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
