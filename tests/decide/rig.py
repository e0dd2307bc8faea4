"""The transport against the loopback server, with a host that has only an environment."""

import asyncio
import inspect
import os
from types import SimpleNamespace

from handrail.core.calls import Session
from handrail.core.support.masking import keep_masked
from handrail.decide.questions import Question
from handrail.decide.settings import DecideSettings
from handrail.decide.transport import Transport
from tests.loops import SleeplessLoop
from tests.waiting import TIMEOUT

SESSION = Session("s-1", "/work", "s-1")


async def _variable(name):
    return os.environ.get(name)


async def _secret(name):
    keep_masked(name, os.environ.get(name, ""))
    return os.environ.get(name)


class Rig:
    def __init__(self):
        self.now = 1_800_000_000
        self.host = SimpleNamespace(secret=_secret, conversations=SimpleNamespace(variable=_variable))
        self.transport = Transport(self.host, self.clock)

    def clock(self):
        return self.now

    async def ask(self, state="A state", seconds=TIMEOUT, **settings):
        return await self.transport.ask(DecideSettings(**settings), SESSION, Question.of("authorize"), state, seconds)


def rigged(test):
    """Runs `async def test(rig, server, ...)`. Waits between retries take no time."""

    async def run(**fixtures):
        rig = Rig()
        try:
            await test(rig, **fixtures)
        finally:
            await rig.transport.backends.close()

    def wrapper(**fixtures):
        with asyncio.Runner(loop_factory=SleeplessLoop) as runner:
            runner.run(run(**fixtures))

    signature = inspect.signature(test)
    wrapper.__signature__ = signature.replace(parameters=list(signature.parameters.values())[1:])
    return wrapper
