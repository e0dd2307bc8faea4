"""Answers given in the host itself, by a button or a command."""

from dataclasses import dataclass

from handrail.core.events import Events, Noted
from handrail.core.language import Text
from handrail.core.requests.delivery import Delivery
from handrail.core.requests.model import Answer, Request
from handrail.core.requests.store import RequestStore

_WITHDRAWN = Text("The approval of request {code} was withdrawn.", "已撤回对请求 {code} 的批准。")


@dataclass(frozen=True)
class Answers:
    """Each raises `UserError` if it comes too late."""

    store: RequestStore
    delivery: Delivery
    events: Events

    async def give(self, code: str, answer: Answer) -> Request:
        """It returns once the agent has been told."""
        request = await self.store.answer(code, answer, "dsh")
        await self.delivery.deliver()
        return request

    async def withdraw(self, code: str) -> Request:
        request = await self.store.withdraw(code)
        await self.events.publish(Noted(request.session, _WITHDRAWN.format(code=request.code)))
        return request
