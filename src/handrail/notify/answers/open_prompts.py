"""What a click does to a question, an approval or a turn, in the host that has it open."""

from collections.abc import Mapping

from handrail.core.agent_control import AgentControl
from handrail.core.events import (
    ApprovalClosed,
    ApprovalOpened,
    Events,
    Noted,
    QuestionsClosed,
    QuestionsOpened,
    TurnEnded,
    TurnStarted,
)
from handrail.core.language import Text
from handrail.notify.answers.prompts import EXPIRED, Click, Prompts
from handrail.notify.lark.cards import choices
from handrail.notify.notices import Prompt, request_id
from handrail.notify.plaintext import clean, cut

_EMPTY = Text("Choose or write an answer first.", "请先选择或输入回答。")
_BY_CARD = {
    "approve": Text("✅ Approved from Lark.", "✅ 已在飞书中批准。"),
    "deny": Text("⛔ Denied from Lark.", "⛔ 已在飞书中拒绝。"),
    "stop": Text("🛑 Stopped from Lark.", "🛑 已在飞书中停止。"),
    "answer": Text("✅ Answered from Lark.", "✅ 已在飞书中回答。"),
}
_BY_HOST = {
    "approved": Text("✅ Approved in DSH.", "✅ 已在 DSH 中批准。"),
    "rejected": Text("⛔ Denied in DSH.", "⛔ 已在 DSH 中拒绝。"),
}
_ANSWERED = Text("✅ Answered in DSH.", "✅ 已在 DSH 中回答。")
_TURN_OVER = Text("This turn has ended.", "该轮次已结束。")


def _with_answer(outcome: Text, answer: str) -> Text:
    return Text.lines(outcome, cut(clean(answer), 500)) if answer else outcome


class OpenPrompts:
    """This host's requests that have buttons."""

    def __init__(self, prompts: Prompts, agents: AgentControl, events: Events) -> None:
        self._prompts, self._agents, self._events = prompts, agents, events
        self.offered: set[str] = set()

    async def resume(self, still_open: Mapping[str, Prompt]) -> None:
        """Take over the cards of an earlier sidecar."""
        self.offered = await self._prompts.open_requests()
        for request in self.offered - still_open.keys():
            await self._close(request, EXPIRED)

    async def offer(self, request: Prompt) -> str:
        self.offered.add(request_id(request))
        return await self._prompts.token_for(request_id(request))

    async def hear(self, event: object) -> None:
        match event:
            case ApprovalClosed(_, request, outcome):
                await self._close(request, _BY_HOST.get(outcome, EXPIRED))
            case QuestionsClosed(_, request, chosen):
                await self._close(request, EXPIRED if chosen is None else _with_answer(_ANSWERED, ", ".join(chosen)))
            case TurnEnded(session, turn=turn):
                await self._close(request_id(TurnStarted(session, turn)), _TURN_OVER)

    async def serve(self, still_open: Mapping[str, Prompt]) -> None:
        for click in await self._prompts.take_clicks():
            request = still_open.get(click.request) if click.request in self.offered else None
            outcome = await self._act(request, click) if request else EXPIRED
            counted = outcome not in (EXPIRED, _EMPTY)
            if request and counted:
                what = request.call.tool if isinstance(request, ApprovalOpened) else ""
                noted = Text.lines(_BY_CARD[click.fields["do"]], what, f"({click.fields['by']})", separator=" ")
                await self._events.publish(Noted(request.session, noted))  # Before the call itself has ended.
                await self._close(click.request, outcome, by_click=True)
            await self._prompts.reply(click, outcome, counted=counted)

    async def _act(self, request: Prompt, click: Click) -> Text:
        match click.fields.get("do"), request:
            case "stop", _:
                await self._agents.stop(request.session)
                return _BY_CARD["stop"]
            case (("approve" | "deny") as do, ApprovalOpened(id=approval)):
                return _BY_CARD[do] if await self._agents.decide(approval, approved=do == "approve") else EXPIRED
            case "answer", QuestionsOpened() as questions:
                given = choices(questions, click.fields)
                if not (said := [text for choice in given for text in (*choice.labels, choice.words) if text]):
                    return _EMPTY
                if await self._agents.answer(questions.id, given):
                    return _with_answer(_BY_CARD["answer"], ", ".join(said))
        return EXPIRED

    async def _close(self, request: str, outcome: Text, *, by_click: bool = False) -> None:
        if request in self.offered:
            self.offered.remove(request)
            await self._prompts.close(request, outcome, by_click=by_click)
