"""The host's prompts and questions, put to the person at the terminal."""

import asyncio
import threading
from concurrent.futures import Future

from handrail.cli.terminal import YES_OR_NO, is_yes, pose, read_line
from handrail.core.language import Text

_ALLOW = Text("{call}\n{reason}\nAllow it once?", "{call}\n{reason}\n允许一次吗？")
_APPROVE = Text("{plan}\n\nApprove this plan?", "{plan}\n\n批准这个计划吗？")


class Person:
    def __init__(self) -> None:
        self._one_at_a_time = asyncio.Lock()
        self._line: Future[str] | None = None

    async def approve(self, call: str, reason: str) -> bool | None:
        answer = await self._ask(_ALLOW.format(call=call[:2000], reason=reason), YES_OR_NO)
        return None if answer is None else is_yes(answer)

    async def answer(self, question: str, plan: str) -> str | bool | None:
        if not plan:
            return await self._ask(Text.plain(question))
        answer = await self._ask(_APPROVE.format(plan=plan), YES_OR_NO)
        return None if answer is None else is_yes(answer) or "cancel"

    async def _ask(self, question: Text, choices: str = "") -> str | None:
        async with self._one_at_a_time:
            # A question that was answered from a card leaves its reader waiting, and that gets the next line.
            line = self._line if self._line and not self._line.done() else None
            if not pose(question, choices):
                return None
            if line is None:
                self._line = line = Future[str]()
                line.set_running_or_notify_cancel()
                # Not the executor: Python would wait at exit for the line that nobody is going to type.
                threading.Thread(target=_read_into, args=[line], daemon=True).start()
            return await asyncio.wrap_future(line)


def _read_into(line: Future[str]) -> None:
    line.set_result(read_line())
