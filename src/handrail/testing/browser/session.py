"""One instance's use of the browser: each action and capture, checked and recorded."""

import asyncio
import json
import time
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from playwright.async_api import Error, Locator
from pydantic import JsonValue

from handrail.core.language import Text
from handrail.core.support.masking import MASK
from handrail.testing.assertions.fitting import with_its_text
from handrail.testing.assertions.values import as_text
from handrail.testing.browser.action_recording import ActionRecorder
from handrail.testing.browser.actions import ACTIONS, NEED_A_TARGET, Ready
from handrail.testing.browser.aiming import Aim
from handrail.testing.browser.capturing import Capturer
from handrail.testing.browser.masking import showing_secrets
from handrail.testing.browser.snapshots import Snapshots
from handrail.testing.browser.tabs import Tabs
from handrail.testing.browser.targets import POLL_SECONDS, Finder, Found, NoMatch, explained
from handrail.testing.browser.view import View
from handrail.testing.engine.arguments import Action, Read, Target
from handrail.testing.engine.instance_run import InstanceRun
from handrail.testing.engine.sending import address, recorded, substitution_for, upload
from handrail.testing.errors import Failed, Missed, Refused
from handrail.testing.plan.checks import PlannedCheck
from handrail.testing.plan.quoting import mentions
from handrail.testing.store.results import Call, Operation

_NOTICES_TOLD = 3
_ITEMS_TOLD = 30
_REACTION_SECONDS = 2
_LATE_SECONDS = 0.2

_LATE = Text("Wait for what the page loads late", "等待页面延迟加载的内容")
_PARTIAL = Text(
    "The list draws only the rows in view, and the others could change the result. Narrow it with a filter, or check "
    "a total that the page states.",
    "该列表只绘制可见的行，其余各行可能改变结果。请先用筛选缩小范围，或改为检查页面给出的总数。",
)


class BrowserSession:
    def __init__(self, tabs: Tabs, instance_run: InstanceRun) -> None:
        self.tabs, self._instance_run = tabs, instance_run
        self._vault = instance_run.run.vault
        self._last_action = self._last_settled = 0.0
        self._has_only_arrived = False
        self._view = View(tabs, self._vault)
        self.finder = Finder(tabs, self._view, self._vault, instance_run.reveal)
        self.action_recorder = ActionRecorder(tabs, self.finder, instance_run)
        self.aim = Aim(tabs, self._view, self.finder, self.action_recorder)
        self._snapshots = Snapshots(tabs)

    async def act(self, call: Call, action: Action) -> None:
        instance_run, tabs = self._instance_run, self.tabs
        if action.action in NEED_A_TARGET and not action.target:
            raise Refused(f"{action.action} needs a target.")
        if action.optional and not await self._pops_up(action):
            instance_run.note(action)
            return
        self._require_whole_value(action.text)
        self._note_late_request()
        url = address(instance_run, action.url) if action.action == "navigate" else ""
        files = [upload(instance_run, name) for name in action.files]
        fields = {"action": action.action, "description": action.description, "writes": action.writes}
        with instance_run.operating(call, **fields, **recorded(instance_run, action)) as operation, explained():
            found = await self._find(action, operation)
            to = await self._until_found(action.to) if action.to else None
            noted = action
            if instance_run.is_recorded:
                noted = await self.action_recorder.action(action, found, has_only_arrived=self._has_only_arrived)
            fill = substitution_for(instance_run, (found.origin if found else None) or "no site")
            text, options = fill.text(action.text), list(map(fill.text, action.options))
            ready = Ready(
                tabs, action.model_copy(update={"url": url, "text": text, "options": options}), found, to, files
            )
            tabs.dialog_answer = (
                action.dialog,
                substitution_for(instance_run, tabs.origin or "no site").text(action.dialog_text),
            )
            await self._snapshots.before(ready.action, instance_run)
            instance_run.send(operation)
            if operation.writes or action.action == "navigate":
                tabs.forget_outcomes()
            try:
                began = time.monotonic()
                await ACTIONS[action.action](ready)
                if operation.writes:
                    self._last_action = time.monotonic()
                self._has_only_arrived = action.action == "navigate"
                if instance_run.step.replayed:
                    # Its next move waits for its own element, and a new document holds no stale one.
                    await tabs.settle(briefly=action.action == "type", briefly_if_loaded_after=began)
                else:
                    await tabs.settle()
            finally:
                self._last_settled = time.monotonic()
                tabs.dialog_answer, operation.outcome = (None, ""), tabs.take_remarks()
            if tabs.status >= 500 and action.action != "wait" and tabs.status not in instance_run.error_statuses:
                raise Failed(f"The page came with the status {tabs.status}.")
        instance_run.note(noted, is_password=bool(found and found.input_type == "password" and action.text))

    async def capture(self, call: Call, read: Read) -> JsonValue:
        instance_run, role = self._instance_run, ""
        is_replayed, pointed_at = instance_run.step.replayed, read.target.ref if read.target else None
        claims = [judge.claim for judge in instance_run.judges_of(read.output)]
        with explained():
            read = with_its_text(read, claims) if is_replayed else await self.aim.read(read, claims)
        source = read.model_dump(exclude_defaults=True, exclude={"output", "why", "kind"})
        with instance_run.capturing(call, read, source) as capture, explained():
            capturer = Capturer(self.tabs, self._view, self.finder, instance_run, capture)
            if capturer.may_pass_early(read):
                await self._let_the_page_react()
            reading = await capturer.poll(read)
            if reading.element and read.target:
                found = await (self.finder.recall if is_replayed else self.finder.describe)(
                    reading.element, read.target
                )
                capture.element = found.element
                if found.input_type == "password" and read.kind == "value":
                    self._vault.learn(str(reading.value))
            picture, is_partial = await self.picture(reading.element), await capturer.is_partial(read, reading)
            if is_replayed:
                await capturer.novelty(read, reading, self._snapshots)
            else:
                read, role = await self.action_recorder.read(read)
                novelty = await capturer.novelty(read, reading, self._snapshots)
                instance_run.places[instance_run.step.id, read.output] = novelty | await self._place(read, pointed_at)
            await instance_run.observe(capture, reading.value, picture, reading.language)
        instance_run.note(read, was=role, listed_at=self._listed_at(read, claims))
        if is_partial:
            instance_run.leave_open(read.output, _PARTIAL)
        return reading.value

    async def list_of(self, number: int) -> str:
        with explained():
            texts = await self.finder.texts(await self.aim.peers_of(Target(ref=number)))
        return "\n".join(
            [f"{len(texts)} items:", *(repr(self._vault.hide(text)[:100]) for text in texts[:_ITEMS_TOLD])]
        )

    async def look_at_all(self) -> str:
        with explained():
            return await self._view.at_length()

    async def news(self) -> str:
        """What has changed since the model last looked."""
        try:
            with explained():
                changes = await self._view.changes()
        except Failed as error:
            changes = str(error)
        notices = [] if self._has_only_arrived else self._toasts
        told = [
            f"A notice appeared: {json.dumps(self._vault.hide(notice), ensure_ascii=False)}"
            for notice in notices
            if notice != self.tabs.last_dialog
        ]
        return "\n".join([*(self._vault.hide(news)[:300] for news in self.tabs.take_news() + told), changes])

    async def look(self, search: str, part: int) -> str:
        with explained():
            return await self._view.whole(search, part)

    async def picture(self, of: Locator | None = None) -> bytes | None:
        """None if it cannot be taken, which changes no verdict."""
        with suppress(Error, Failed):
            self.tabs.require_allowed()
            if of:
                with suppress(Error):
                    await of.evaluate("node => node.scrollIntoView({block: 'nearest', behavior: 'instant'})")
            secrets = await showing_secrets(self.tabs, self._vault)
            return await self.tabs.page.screenshot(type="jpeg", quality=60, caret="initial", mask=secrets)
        return None

    async def cookies(self, url: str) -> list[tuple[str, str]]:
        with explained():
            return [(cookie["name"], cookie["value"]) for cookie in await self.tabs.context.cookies(url)]

    @property
    def _toasts(self) -> list[str]:
        """The latest notices. Dialogs are left out, since the page view shows them already."""
        return [*dict.fromkeys(notice.text for notice in self.tabs.noticed if notice.role != "dialog")][-_NOTICES_TOLD:]

    def _note_late_request(self) -> None:
        """The page has loaded more while the model was thinking. A replay would be there too early."""
        if _LATE_SECONDS < self.tabs.last_request - self._last_settled < _REACTION_SECONDS:
            description = _LATE.of(self._instance_run.run.results.language)
            self._instance_run.note(Action(action="wait", description=description, seconds=_REACTION_SECONDS))
            self._last_settled = time.monotonic()

    async def _pops_up(self, action: Action) -> bool:
        if action.action != "click" or not action.target:
            raise Refused("Only a click can be optional.")
        deadline = time.monotonic() + min(_REACTION_SECONDS, self.tabs.settings.check_seconds)
        while not (is_there := await self.finder.is_there(action.target)) and time.monotonic() < deadline:  # noqa: ASYNC110
            await asyncio.sleep(POLL_SECONDS)
        return is_there

    async def _find(self, action: Action, operation: Operation) -> Found | None:
        if not (target := action.target):
            if action.action == "key":
                self.tabs.require_allowed()
            return None
        try:
            locator = await self._until_found(target, action.action)
            is_known = self._instance_run.step.replayed and action.action != "upload" and "\n" not in action.text
            found = await (self.finder.recall if is_known else self.finder.describe)(locator, target)
        except BaseException:
            self._hide_typing(action, operation, is_secret="passw" in f"{action.description}{target}".lower())
            raise
        operation.element, self._instance_run.contexts[operation.id] = found.element, found.context
        self._hide_typing(action, operation, is_secret=found.input_type == "password")
        return found

    def _hide_typing(self, action: Action, operation: Operation, *, is_secret: bool) -> None:
        """A password that the task did not mark as one is still not written down."""
        if is_secret and action.text and "${secret:" not in action.text and isinstance(operation.input, dict):
            is_given = mentions(self._instance_run.given_words, action.text)
            (self._vault.add_typed if is_given else self._vault.learn)(action.text)
            operation.input["text"] = MASK

    async def _until_found(self, target: Target, action: str = "") -> Locator:
        settings = self.tabs.settings
        deadline = time.monotonic() + (settings.load_seconds if action == "wait" else settings.check_seconds)
        while True:
            try:
                return await self.finder.one(target, hidden_too=action == "upload")
            except Missed as miss:
                # A model can look again, but a recording can only wait.
                if time.monotonic() > deadline or not (isinstance(miss, NoMatch) or self._instance_run.step.replayed):
                    miss.target = target
                    raise
            await asyncio.sleep(POLL_SECONDS)

    async def _let_the_page_react(self) -> None:
        """It may answer an action on a timer, with no request or change to wait for."""
        await asyncio.sleep(
            self._last_action + min(_REACTION_SECONDS, self.tabs.settings.check_seconds) - time.monotonic()
        )
        await self.tabs.settle(thoroughly=True)

    async def _place(self, read: Read, element: int | None) -> dict[str, Any]:
        """Where a value was read, as the second reader is told."""
        place = read.model_dump(exclude_defaults=True, exclude={"output", "why"})
        more = {"element": element, "notices_after_the_action": self._toasts}
        return place | {key: value for key, value in more.items() if value} | {"page": await self._view.around(element)}

    def _listed_at(self, read: Read, claims: Sequence[PlannedCheck]) -> str:
        """No earlier run can have left a name that was generated for this one."""
        generalise = self._instance_run.generated.generalise
        names = (as_text(claim.expected) for claim in claims if claim.names_an_addition and read.notices != "only")
        return next((self._snapshots.uncounted_page(name) for name in names if generalise(name) == name), "")

    def _require_whole_value(self, text: str) -> None:
        for column, value in self._instance_run.instance.params.items():
            if (
                "\n" in value.strip()
                and text.strip() == value.strip().splitlines()[0].strip()
                and value in self._instance_run.step.text
            ):
                raise Refused(f"That is only the first line of {column}. Type all of it: {value!r}")
