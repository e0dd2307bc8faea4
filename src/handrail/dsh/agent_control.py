"""The `AgentControl` protocol, over `bridge/agent-control.js`."""

from collections.abc import Container, Sequence
from dataclasses import dataclass

from handrail.core.agent_control import Choice, Silence
from handrail.core.calls import Session
from handrail.dsh.rpc import Peer, RpcError
from handrail.dsh.translation import EVENTS


@dataclass(frozen=True, slots=True)
class DshAgentControl:
    peer: Peer
    confined: Container[str]

    @property
    def is_gone(self) -> bool:
        return self.peer.is_closed

    async def catch_up(self, since: float) -> Sequence[object]:
        events = await self.peer.call("catch_up", since=since)
        return [EVENTS[event["type"]](Session(**event["session"]), event["data"]) for event in events]

    async def silences(self) -> Sequence[Silence]:
        silences = await self.peer.call("silences")
        return [Silence(**silence | {"session": Session(**silence["session"])}) for silence in silences]

    def is_confined(self, session: Session) -> bool:
        return session.id in self.confined

    async def decide(self, approval_id: str, *, approved: bool) -> bool:
        outcome = "allowed-once" if approved else "rejected"
        return bool(await self.peer.call("answer_prompt", id=approval_id, answer=outcome))

    async def answer(self, question_id: str, choices: Sequence[Choice]) -> bool:
        answers = [
            {"id": choice.question_id, "selected": choice.labels, **({"custom": choice.words} if choice.words else {})}
            for choice in choices
        ]
        return bool(await self.peer.call("answer_prompt", id=question_id, answer={"answers": answers}))

    async def reach(self, session: Session, *, may_resume: bool) -> bool:
        try:
            return bool(await self.peer.call("reach", conversation=session.conversation, resumes=may_resume))
        except RpcError:  # A bridge that an earlier release installed wakes nobody.
            return False

    async def tell(self, session: Session, text: str, *, wakes: bool) -> None:
        await self.peer.call("tell", session=session.id, conversation=session.conversation, text=text, wakes=wakes)

    async def say(self, session: Session, text: str) -> None:
        await self.peer.call("say_as_person", conversation=session.conversation, text=text)

    async def stop(self, session: Session) -> None:
        await self.peer.call("stop_agent", session=session.id, conversation=session.conversation)
