"""Reading a value from the page for its checks, and making sure that they could have failed."""

import asyncio
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from playwright.async_api import Error, Locator
from pydantic import JsonValue

from handrail.testing.assertions.expectations import Expectation, Outcome
from handrail.testing.assertions.fitting import ends_needed
from handrail.testing.assertions.observations import Observation
from handrail.testing.assertions.values import as_text
from handrail.testing.browser.aiming import ROWS
from handrail.testing.browser.readings import MAY_FIND_NOTHING, address_of, language_of, read_element, read_once
from handrail.testing.browser.shared.answers import excuse_for
from handrail.testing.browser.shared.spelling import as_a_part
from handrail.testing.browser.snapshots import Snapshot, Snapshots
from handrail.testing.browser.tabs import Tabs
from handrail.testing.browser.targets import POLL_SECONDS, Finder, NoMatch
from handrail.testing.browser.view import View
from handrail.testing.engine.arguments import Read, Target
from handrail.testing.engine.instance_run import InstanceRun
from handrail.testing.errors import Failed, Refused, Stale, Unsound
from handrail.testing.plan.quoting import mentions
from handrail.testing.store.results import Capture

_WHOLE_PAGE, _UNDRAWN = (
    Path(__file__).with_name(f"{name}.js").read_text("utf-8") for name in ("whole_page", "undrawn")
)
_ALWAYS_NEW = ("notice", "dialog", "download")
"""These hold only what the last action caused."""

_NO_EVIDENCE = (
    'If the page shows that the outcome did not happen, give that with "disproves": true. If it shows neither, call '
    "test_fail_step because unobservable."
)


@dataclass(frozen=True, slots=True)
class Reading:
    value: JsonValue
    element: Locator | None
    language: str


@dataclass(frozen=True, slots=True)
class Capturer:
    """For one capture."""

    tabs: Tabs
    view: View
    finder: Finder
    instance_run: InstanceRun
    capture: Capture

    @property
    def _expectations(self) -> list[Expectation]:
        return self.instance_run.expectations_of(self.capture.output)

    @property
    def _judges(self) -> list[Expectation]:
        return self.instance_run.judges_of(self.capture.output)

    def may_pass_early(self, read: Read) -> bool:
        """A page that is still loading lacks everything, and a value that no check waits for may not be final."""
        return self._is_negative or (read.target is not None and not self._judges)

    async def poll(self, read: Read) -> Reading:
        """Until the checks on this output hold, or their time is up."""
        if self.may_pass_early(read):
            await self._require_a_basis_for_absence(read)
        read, deadline = self._widened(read), time.monotonic() + self.tabs.settings.check_seconds
        while True:
            is_last = time.monotonic() > deadline
            try:
                reading = await self._read(read)
            except (Failed, Error):
                if is_last:
                    raise
            else:
                outcomes = self._outcomes(self._expectations, reading)
                if is_last or all(outcome.status not in ("FAIL", "ERROR") for outcome in outcomes):
                    await self._require_meaningful(read, reading)
                    return reading
            await asyncio.sleep(POLL_SECONDS)

    async def novelty(self, read: Read, reading: Reading, snapshots: Snapshots) -> dict[str, Any]:
        """When an inferred check's evidence came about. `read` has a target that needs no ref."""
        await self._require_no_leftover(read, reading, snapshots)
        wanted = ("new",) if self.instance_run.step.replayed else ("new", "unchanged")
        inferred = [judge for judge in self._judges if judge.inference in wanted]
        if not inferred or read.kind in _ALWAYS_NEW or read.notices == "only":
            return {}
        if any(outcome.status != "PASS" for outcome in self._outcomes(inferred, reading)):
            return {}
        for snapshot in reversed(snapshots.kept):
            if snapshot.opens and read.kind == "url":  # A redirect may lead back to where the browser was.
                asked = Reading(address_of(snapshot.opens, read), None, reading.language)
                if all(outcome.status != "PASS" for outcome in self._outcomes(inferred, asked)):
                    return {"appeared_after": snapshot.action}
            earlier = await self._read_earlier(self._widened(read), snapshot, snapshots, reading.language)
            if not earlier or all(outcome.status != "PASS" for outcome in self._outcomes(inferred, earlier)):
                return {"appeared_after": snapshot.action}
        if any(judge.inference == "new" for judge in inferred):
            raise Stale(
                f"That was already so before the step's action, so it is no evidence. Name something that the action "
                f"brought about. {_NO_EVIDENCE}"
            )
        return {"was_there_before": True}

    async def is_partial(self, read: Read, reading: Reading) -> bool:
        """Whether a verdict rests on the rows of a virtual list that happen to be drawn."""
        ends = ends_needed(read, self._judges, [outcome.status for outcome in self._outcomes(self._judges, reading)])
        with suppress(Failed, Error):
            if ends and read.target and (items := await self._list_of(read.target)):
                return not ends.isdisjoint(await items.evaluate(_UNDRAWN))
        return False

    async def _list_of(self, target: Target) -> Locator | None:
        if target.within is not None:
            return await self.finder.scope(target.within)
        groups = await self.finder.groups(target.model_copy(update={"holding": "", "index": None}), False)
        return groups[0][0].first.locator("xpath=..") if groups else None

    async def _require_no_leftover(self, read: Read, reading: Reading, snapshots: Snapshots) -> None:
        deadline = time.monotonic() + self.tabs.settings.check_seconds
        for judge in self._judges if reading.value and read.notices != "only" else ():
            while judge.claim.names_an_addition and await snapshots.is_left_over(as_text(judge.claim.expected)):
                if time.monotonic() > deadline:
                    raise Stale(
                        "The page showed that text just as often before it was typed, so an earlier run may have left "
                        "it. Call test_fail_step because unobservable, and say so."
                    )
                await asyncio.sleep(POLL_SECONDS)

    @property
    def _is_negative(self) -> bool:
        return any(expectation.is_negative for expectation in self._expectations)

    def _widened(self, read: Read) -> Read:
        """A check for absence matches names and texts in part too, so that a longer text cannot slip past it."""
        is_wanted = any(judge.claim.comparator == "shown" for judge in self._judges)
        if read.target and read.kind in MAY_FIND_NOTHING and self._is_negative and not is_wanted:
            return read.model_copy(update={"target": read.target.model_copy(update={"partial": True})})
        return read

    async def _read(self, read: Read) -> Reading:
        try:
            value, element = await read_once(self.tabs, self.finder, read)
        except NoMatch:
            if read.kind != "texts" or not self._is_negative:
                raise
            value, element = [], None
        needs_language = not self._expectations or any(each.depends_on_language for each in self._expectations)
        return Reading(value, element, await language_of(self.tabs) if needs_language else "")

    async def _read_earlier(
        self, read: Read, snapshot: Snapshot, snapshots: Snapshots, language: str
    ) -> Reading | None:
        """None if there was nothing to read."""
        if read.kind in ("url", "title"):
            return Reading(address_of(snapshot.url, read) if read.kind == "url" else snapshot.title, None, language)
        if read.kind in ("left", "top", "width", "height", "covered", "cut_off", "focused", "errors") or _has_a_ref(
            read.target
        ):
            raise Refused("That cannot be compared with the page before the action. Name a text or an element.")
        async with snapshots.restored(snapshot) as copy:
            try:
                value, _ = await read_element(
                    Finder(copy, self.view, self.finder.vault, self.finder.reveal), read, language, snapshot.url
                )
            except NoMatch:
                return Reading([], None, language) if read.kind == "texts" else None
            except Failed:
                return None
        return Reading(value, None, language)

    def _outcomes(self, expectations: Sequence[Expectation], reading: Reading) -> list[Outcome]:
        key = self.instance_run.step.id, self.capture.output
        trial = {**self.instance_run.observations, key: Observation(self.capture, reading.value, reading.language)}
        return [expectation.compute(trial) for expectation in expectations]

    async def _require_meaningful(self, read: Read, reading: Reading) -> None:
        judges, target = self._judges, read.target
        if (
            judges
            and target
            and read.kind in ("visible", "count")
            and not (target.text or target.holding or target.name)
        ):
            for group, count in await self.finder.groups(target, False):
                if count == 1 and await group.evaluate(_WHOLE_PAGE):
                    raise Unsound("That is the whole page, which is always there. Name a text or an element in it.")
        if self.instance_run.step.replayed:
            return
        for judge, outcome in zip(judges, self._outcomes(judges, reading), strict=True):
            if judge.inference and outcome.status != "PASS":
                raise Failed(f"That evidence does not hold now. Name what the page does show. {_NO_EVIDENCE}")
            if isinstance(file := reading.value, dict) and outcome.status != "PASS" and outcome.actual is None:
                raise Failed(f"{outcome.reason.en} The file has {', '.join(file)}. Its header: {file.get('header')}")
            if outcome.status == "ERROR":
                raise Failed(
                    f"{outcome.reason.en} Point at an element with just the value; or for one of several numbers "
                    "give `numeral`. If the page has no such value, fail the step."
                )

    async def _require_a_basis_for_absence(self, read: Read) -> None:
        """An error page or a misspelt target would pass any check for absence, so both are refused."""
        excuse = excuse_for(read.kind, is_checked=bool(self._judges))
        status, source = max((self.tabs.status, "the page"), self.tabs.answers.failure(excuse))
        # A refusal often comes with a status such as 403 or 422, which no plan could foresee.
        is_a_refusal = bool(self._judges) and not any(judge.rests_on_absence for judge in self._expectations)
        if status >= (500 if is_a_refusal else 400) and status not in self.instance_run.error_statuses:
            raise Failed(f"The status {status} came for {source}, so what the page lacks proves nothing.")
        if read.kind not in MAY_FIND_NOTHING or not (target := read.target):
            return
        if not await self._is_well_spelt(target):
            raise Refused(
                "That target matches nothing, which a misspelt one would too. To show absence, give the `ref` that "
                "the element had, the `ref` of the list that lacks it, a role alone, or a text of the case."
            )
        is_gone = any(judge.claim.comparator == "gone" for judge in self._judges)
        if is_gone and not self.instance_run.step.replayed and not await self._was_there(target):
            raise Refused(
                "Nothing like that target has been on the page, so it cannot show that anything is gone. Give the "
                "`ref` that the element had. If it never appeared, fail the step."
            )

    async def _is_well_spelt(self, target: Target) -> bool:
        scope = target.model_copy(update={"holding": ""})
        if not target.css and (self.instance_run.step.replayed or not (target.name or target.text)):
            return True
        if (ROWS in target.css or target.css.startswith((":scope", "[role="))) or await self._was_there(scope):
            return True
        spelled = self.finder.reveal(target.name or target.text or target.css).casefold()
        expected = [str(judge.claim.expected).casefold() for judge in self._judges]
        return spelled in expected or mentions(self.instance_run.words.casefold(), spelled)

    async def _was_there(self, target: Target) -> bool:
        if self.finder.has_matched(target) or await self.finder.count(target, hidden_too=True):
            return True
        if target.css and not target.holding:
            return False
        said = self.finder.reveal(target.holding or target.name or target.text)
        is_noticed = said and any(map(as_a_part(said).search, self.tabs.all_notices))
        return bool(is_noticed) or self.view.has_shown("" if target.holding else target.role, said)


def _has_a_ref(target: Target | None) -> bool:
    return bool(target and (target.ref is not None or isinstance(target.within, int)))
