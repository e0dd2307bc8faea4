"""A test run with no web page. A host is started only once a model is needed, and this process serves its features."""

import asyncio
import os
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from handrail.core.calls import Session
from handrail.core.errors import UserError
from handrail.core.language import Text, language_of_message
from handrail.testing.engine.run import Run, Submission
from handrail.testing.engine.worker import Worker
from handrail.testing.errors import Broken
from handrail.testing.replay.player import Player
from handrail.testing.replay.recording_store import RecordingStore
from handrail.testing.secrets.vault import NO_SECRET
from handrail.testing.settings import OFF, STORE, RunSettings
from handrail.testing.store.follower import Follower, follow
from handrail.testing.store.ledger import LedgerFailed
from handrail.testing.store.quarantine import RunRegistry
from handrail.testing.store.results import InstanceResult, Results

if TYPE_CHECKING:
    from handrail.core.events import Events
    from handrail.core.feature import Feature
    from handrail.core.gate import Analyse
    from handrail.core.host import Host
    from handrail.core.modes import Completion
    from handrail.dsh.driver import Driver
    from handrail.testing.feature import Testing

MOST_WORKERS = 16
_POLL_SECONDS = 0.1

_BAD_WORKERS = Text("There can be 1 to {most} workers.", "并行数只能是 1 到 {most}。")
_BAD_MODEL = Text(
    "Give the model as PROVIDER/MODEL, or as the name of one of DeepSeek's.",
    "模型请写成 提供方/模型，或直接写 DeepSeek 的模型名。",
)
_HOST_GONE = Text("DSH ended before the run did.", "测试尚未结束，DSH 就已退出。")


def _model_row(model: str) -> dict[str, Any]:
    """The patch row that makes it the host's default model. A model's own name may hold a slash."""
    provider, name = model.split("/", 1) if "/" in model else ("deepseek-official", model)
    if not (provider.strip() and name.strip()):
        raise UserError(_BAD_MODEL)
    return {"id": "agent-default-model", "config": {"provider": provider, "model": name}}


class Unattended:
    def __init__(self, home: Path, submission: Submission, settings: RunSettings, model: str | None = None) -> None:
        if not settings.enabled:
            raise UserError(OFF)
        self._home, self._submission, self._settings = home, submission, settings
        self._registry = RunRegistry(home / STORE)
        self._model_rows = [_model_row(model)] if model is not None else []
        self._needed = submission.secrets_under(settings)
        self._secrets = {name: value for name in self._needed if (value := os.environ.get(name))}
        self._stoppers: list[Callable[[], None]] = []
        self._host: asyncio.Task[tuple[Host, Session]] | None = None
        self._player: Player | None = None
        self._open = AsyncExitStack()
        self.run: Run | None = None
        self.workers: list[Worker] = []

    def stop(self) -> None:
        """The clean-up still runs, unless this is the second time."""
        for stop in self._stoppers:
            stop()

    async def run_all(self, workers: int) -> tuple[Results, Path]:
        if not 1 <= workers <= MOST_WORKERS:
            raise UserError(_BAD_WORKERS.format(most=MOST_WORKERS))
        if self._needs_a_host():
            return await self._with_a_model(workers)
        run = self._begin()
        # A video is finished after its instance, so a run with videos is published at its end.
        follower = None if self._settings.recording else follow(run.folder, run.count)
        try:
            async with self._reporting_write_errors(), self._open:
                players = [self._new_player(run) for _ in range(workers)]
                for worker in self.workers:
                    worker.begin()
                await asyncio.gather(*(player.play() for player in players))
            return await self.seal(follower)
        finally:
            if follower:
                follower.abandon()

    async def run_one(self, name: str) -> InstanceResult:
        """For a run that has only the instances that are asked for. End it with `seal`."""
        run = self.run or self._begin()
        self._player = self._player or self._new_player(run)
        run.require_going_on()
        instance = run.demand(name)
        async with self._reporting_write_errors():
            self.workers[-1].begin()
            await self._player.play()
        return instance

    async def rest(self) -> None:
        """Close the browser and the host, until they are needed again."""
        await self._open.aclose()
        self._player, self._host, self.workers = None, None, []

    async def seal(self, follower: Follower | None = None) -> tuple[Results, Path]:
        assert self.run
        async with self._reporting_write_errors():
            await self.rest()
            return await asyncio.to_thread(self.run.seal, follower)

    # With recordings alone

    def _needs_a_host(self) -> bool:
        submission = self._submission
        if self._settings.replay == "strict":
            return False
        if self._needed - self._secrets.keys():  # Its credential store may have them.
            return True
        recordings = RecordingStore(
            submission.batch, submission.part, submission.vault_from(os.environ), self._settings
        )
        return not all(map(recordings.of, submission.part.of(submission.batch)))

    def _begin(self) -> Run:
        for name in self._needed - self._secrets.keys():
            raise UserError(NO_SECRET.format(name=name))
        self._registry.require_clear()
        language = language_of_message(self._submission.batch.cases[0].text)
        self.run = run = Run(self._submission, self._secrets, language, self._settings, self._registry)
        run.freeze(run.draft(None), "announced")
        return run

    def _new_player(self, run: Run) -> Player:
        self.workers.append(worker := Worker(run))
        self._open.push_async_callback(worker.close)
        player = Player(worker, self._ask)
        self._stoppers.append(player.stop)
        return player

    async def _ask(self, guidance: str, prompt: str, most_tokens: int) -> "Completion | None":
        from handrail.dsh.rpc import RpcError

        async def start() -> tuple["Host", Session]:
            driver, host, _ = await self._open.enter_async_context(self._hosted())
            return host, await self._session(driver)

        self._host = self._host or asyncio.create_task(start())
        try:
            host, session = await asyncio.shield(self._host)
            return await host.conversations.complete(session, guidance, prompt, most_tokens)
        except (RpcError, UserError):
            return None

    @asynccontextmanager
    async def _reporting_write_errors(self) -> AsyncIterator[None]:
        try:
            yield
        except (LedgerFailed, OSError) as error:
            if self.run:
                self.run.claim.lock.release()
            raise self._broken(error.text if isinstance(error, UserError) else Text.plain(str(error))) from None

    def _broken(self, reason: Text) -> Broken:
        quarantine = self._registry.quarantine()  # This also writes the incomplete report.
        return Broken(Text.lines(reason, quarantine.text) if quarantine else reason)

    # With a model

    @asynccontextmanager
    async def _hosted(self) -> AsyncIterator[tuple["Driver", "Host", "Testing"]]:
        from handrail import app
        from handrail.dsh.driver import drive
        from handrail.dsh.launch import Launch
        from handrail.testing.feature import Testing

        served: list[tuple[Host, Testing]] = []

        def assemble(home: Path, host: "Host", events: "Events") -> tuple["Analyse", Sequence["Feature"]]:
            analyse, features = app.assemble(home, host, events)
            served.extend((host, feature) for feature in features if isinstance(feature, Testing))
            return analyse, features

        app.check_settings(self._home)
        async with drive(Launch(self._home, "headless", rows=self._model_rows), assemble=assemble) as driver:
            yield driver, *served[0]

    async def _session(self, driver: "Driver") -> Session:
        name = await driver.open(self._submission.workspace)
        return Session(name, str(self._submission.workspace), name)

    async def _with_a_model(self, workers: int) -> tuple[Results, Path]:
        from handrail.dsh.rpc import RpcError

        try:
            async with self._hosted() as (driver, _, testing):
                outcome = await self._follow(driver, testing, workers)
        except RpcError as error:
            outcome = Text.plain(str(error))
        if isinstance(outcome, Text):
            raise self._broken(outcome)
        return outcome

    async def _follow(self, driver: "Driver", testing: "Testing", workers: int) -> tuple[Results, Path] | Text:
        lead = await testing.start(
            await self._session(driver), self._submission, is_attended=False, settings=self._settings
        )
        self.run, conversations = lead.run, [lead]
        self._stoppers.append(lead.stop)
        self.workers = [lead.worker]
        while not (
            driver.alive.done() or all(conversation.lifecycle.phase == "over" for conversation in conversations)
        ):
            while lead.run.needs_another_worker and len(conversations) < workers:
                conversations.append(await testing.join(await self._session(driver), lead.run, is_attended=False))
                self._stoppers.append(conversations[-1].stop)
            await asyncio.sleep(_POLL_SECONDS)
        return next(
            (conversation.lifecycle.outcome for conversation in conversations if conversation.lifecycle.outcome),
            _HOST_GONE,
        )
