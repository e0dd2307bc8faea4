"""The desktop behind the real gate, with a clock to move and a screen that only records."""

import asyncio
import itertools
import json
import os
import re
import threading
from contextlib import contextmanager
from pathlib import Path

import pytest

from handrail.core.calls import Session
from handrail.core.errors import UserError
from handrail.core.events import Events
from handrail.core.feature import Handler, Output, Tool, declared
from handrail.core.gate import Consent, Gate
from handrail.core.places import Places
from handrail.core.requests.preview import question_of
from handrail.desktop.feature import Desktop
from handrail.desktop.input import devices
from handrail.desktop.screen import Screen, ocr
from handrail.dsh.call_kinds import host_call
from handrail.effects import Analyser
from tests.desktop.screen.fake import Fake, FakeTimer
from tests.host.desk import audit, configure
from tests.waiting import TIMEOUT


class Rig:
    """It stands in for the host too. `answer` is the person's, or a function that gives it."""

    pid = os.getpid()
    can_see = True

    def __init__(self, root, loop):
        self.user_home = root.resolve() / "home"
        self.home, self.workspace = self.user_home / ".dsh", self.user_home / "work"
        self.workspace.mkdir(parents=True, exist_ok=True)
        self.session = Session("s-1", str(self.workspace), "s-1")
        self.timer = FakeTimer()
        self.fake, self.events = Fake(timer=self.timer), Events()
        self.now, self.answer, self.prompts = 1_800_000_000.0, True, []
        self._loop, self._ids = loop, itertools.count()

    def wait(self, work):
        return asyncio.run_coroutine_threadsafe(work, self._loop).result(TIMEOUT)

    def command(self, line, session=None):
        return self.wait(self.desktop.desktop_hand(session or self.session, line)).en

    def call(self, tool, session=None, **args):
        """The result, or the code of the refusal, whose text is then `said`."""
        return self.wait(self.calling(tool, session, **args))

    async def calling(self, tool, session=None, **args):
        args = {key: str(value) if isinstance(value, Path) else value for key, value in args.items()}
        name = f"desktop_hand_{tool}"
        call = host_call(
            f"call-{next(self._ids)}", name, args, str(self.workspace), session or self.session, is_own=True
        )
        try:
            if refusal := await self._gate.authorise(call):
                raise UserError(refusal)
            reply = await self._tools[name].run(call)
        except UserError as error:
            self.said = error.text.en
            return re.search(r"\[([a-z-]+)\]", self.said)[1]
        finally:
            await self._gate.finish(call.session.id, call.id, failed=False)
        self.said = reply.text if isinstance(reply, Output) else reply
        return json.loads(self.said.partition("\n")[0]) if self.said.startswith("{") else {}

    def audit(self, kind=None):
        return audit(self.home, self.session.id, kind)

    async def own_stops(self, call, effects):
        return []

    async def consent(self, call, effects, stops):
        self.prompts.append(question_of(stops).en)
        answer = await asyncio.to_thread(self.answer) if callable(self.answer) else self.answer
        return Consent("rejected" if answer is False else "approved")

    @property
    def conversations(self):
        return self

    async def reveal(self, session, tools, guidance):
        pass

    async def takes_pictures(self, session):
        return self.can_see

    async def notice(self, session, text):
        pass

    async def start(self):
        places = Places(str(self.user_home), str(self.home), (), {})
        self.desktop, analyse = Desktop(places, self, self.events, lambda: self.now, self.timer), Analyser(places)
        self._gate = Gate(lambda call: analyse(self.desktop.spelled_out(call)), [self.desktop], self, self.events)
        self._tools = {tool.name: tool for tool in declared([self.desktop], Tool)}
        for handler in declared([self.desktop], Handler):
            self.events.subscribe(handler.event, handler.run)


@contextmanager
def rigged(root, settings, *grants):
    loop = asyncio.new_event_loop()
    (thread := threading.Thread(target=loop.run_forever, daemon=True)).start()
    rig = Rig(root, loop)
    configure(rig.home, settings)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HOME", str(rig.user_home))
        patch.setattr(devices, "open_screen", lambda timer: Screen(rig.fake, timer))
        patch.setattr(devices, "listen", rig.fake.listen)
        patch.setattr(devices, "announce_reader", lambda is_reading: False)
        patch.setattr(ocr, "is_installed", lambda: False)
        rig.wait(rig.start())
        try:
            for grant in grants:
                rig.command(f"authorize {grant}")
            yield rig
        finally:
            rig.wait(rig.desktop.close())
            rig.wait(loop.shutdown_default_executor())
            loop.call_soon_threadsafe(loop.stop)
            thread.join()
            loop.close()
