"""The `Host` protocol, over the bridge."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from cachetools import LRUCache

from handrail.core.calls import Session, ToolCall
from handrail.core.events import PersonSpoke
from handrail.core.feature import Tool
from handrail.core.host import Answer, Attendance, CommandReply, SecretState
from handrail.core.language import Language, Text, language_of_message, language_of_tag, system_language
from handrail.core.support.masking import keep_masked
from handrail.core.transcript import Transcript
from handrail.dsh.agent_control import DshAgentControl
from handrail.dsh.conversations import DshConversations
from handrail.dsh.rpc import Peer, RpcError
from handrail.dsh.transcript import extend
from handrail.dsh.translation import Json, describe_tool

_ANSWERS: dict[str, Answer] = {"allowed-once": "approved", "rejected": "rejected", "cancelled": "rejected"}
_APPROVE = "Approve"
_WIDER_MODES = {"read-only": ("workspace-write", "danger-full-access"), "workspace-write": ("danger-full-access",)}
"""The sandbox's modes that confine a call, each with those that the call may ask for."""
_REMEMBERED_TRANSCRIPTS = 16
_REMEMBERED_CONVERSATIONS = 1000


@dataclass
class DshHost:
    peer: Peer
    pid: int
    version: str | None
    session_tools: dict[str, dict[str, Tool]] = field(default_factory=dict)
    """Those of each confined session."""
    _spoken: LRUCache[str, Language] = field(default_factory=lambda: LRUCache(_REMEMBERED_CONVERSATIONS))
    _transcripts: LRUCache[str, Transcript] = field(default_factory=lambda: LRUCache(_REMEMBERED_TRANSCRIPTS))
    _saved_language: str | None = None
    _browser_language: Language | None = None

    @property
    def conversations(self) -> DshConversations:
        return DshConversations(self.peer)

    @property
    def agents(self) -> DshAgentControl:
        return DshAgentControl(self.peer, self.session_tools)

    def forget_settings(self) -> None:
        self._saved_language = None

    def saw_browser(self, language: Language) -> None:
        self._browser_language = language

    async def hear(self, event: PersonSpoke) -> None:
        self._spoken[event.session.id] = language_of_message(event.text)

    def assume_language(self, session: Session, language: Language) -> None:
        self._spoken.setdefault(session.conversation, language)

    async def language(self, session: Session, words: str = "") -> Language:
        if self._saved_language is None:  # The host is slow to describe its settings.
            self._saved_language = await self.peer.call("language") or ""
        if self._saved_language:
            return language_of_tag(self._saved_language)
        # Chinese words outrank the browser, which is often English. English ones do not: commands are English for all.
        if self._browser_language and language_of_message(words) != "zh":
            return self._browser_language
        return language_of_message(words) if words else self._spoken.get(session.conversation) or system_language()

    async def secret(self, name: str) -> str | None:
        value: str | None = await self.peer.call("secret", name=name)
        keep_masked(name, value or "")
        return value

    async def keep_secret(self, name: str, value: str) -> None:
        await self.peer.call("keep_secret", name=name, value=value)

    async def drop_secret(self, name: str) -> None:
        await self.peer.call("drop_secret", name=name)

    async def describe_secret(self, name: str) -> SecretState:
        state = await self.peer.call("describe_secret", name=name) or {}
        return SecretState(bool(state.get("configured")), state.get("source") or "", bool(state.get("writable")))

    async def web_address(self) -> str | None:
        origin: str | None = await self.peer.call("web_address")
        return origin

    async def session(self, session_id: str) -> Session | None:
        described = await self.peer.call("session", session=session_id)
        return Session(**described) if described else None

    async def transcript(self, session: Session) -> Transcript:
        transcript = self._transcripts.setdefault(session.id, Transcript())
        start = transcript.read
        with suppress(RpcError):  # A bridge that an earlier release installed cannot read the log.
            news = await self.peer.call("logged", session=session.id, start=start)
            if news and transcript.read == start:
                extend(transcript, news)
        return transcript

    async def entitle(self, session: Session, title: str, *, will_have_turn: bool) -> None:
        needs_turn = self._browser_language is not None and not will_have_turn
        with suppress(RpcError):  # A bridge that an earlier release installed cannot.
            await self.peer.call("entitle", session=session.id, title=title, needsTurn=needs_turn)

    async def hidden_reply(self, session: Session) -> CommandReply | None:
        described = await self.peer.call("hidden_reply", session=session.id)
        return CommandReply(**described) if described else None

    async def attendance(self, call: ToolCall) -> Attendance:
        found = await self._attendance(call)
        return Attendance(
            bool(found.get("canPrompt")), bool(found.get("hasPage")), found.get("sandbox") in _WIDER_MODES
        )

    async def reason_to_leave_sandbox(self, call: ToolCall) -> str | None:
        wanted, reason = call.args.get("sandbox_permissions"), call.args.get("justification")
        if not (wanted and isinstance(reason, str)) or call.kind in ("other", "unfamiliar"):
            return None
        found = await self._attendance(call)
        return reason if found.get("asks") and wanted in _WIDER_MODES.get(found.get("sandbox", ""), ()) else None

    async def let_leave_sandbox(self, call: ToolCall) -> None:
        await self.peer.call("approve_escalation", session=call.session.id, callId=call.id)

    async def approve(self, call: ToolCall, question: Text) -> Answer:
        request = {
            "toolName": call.tool,
            "callId": call.id,
            "reason": question.of(await self.language(call.session)),
            # The web page picks from these by its own language.
            "displayReason": {"en": question.en, "zh": question.zh},
        }
        outcome = await self.peer.call("approve", session=call.session.id, request=request)
        return _ANSWERS.get(outcome, "unavailable")

    async def ask(self, session: Session, question: str) -> str | None:
        answer = await self.peer.call("ask", session=session.id, question={"id": "handrail", "question": question})
        return None if answer is None else str(answer.get("custom", ""))

    async def review(self, session: Session, plan: str) -> Answer | Text:
        question = {
            "id": "plan-review",
            "question": plan.partition("\n")[0].lstrip("# "),
            "detail": plan,
            "options": [{"label": _APPROVE}, {"label": "Keep planning"}],
            "intent": {"kind": "plan-review", "approve": _APPROVE},
        }
        match await self.peer.call("ask", session=session.id, question=question):
            case None:
                return "unavailable"
            case {"custom": str(changes)} if changes:
                return Text.plain(changes)
            case answer:
                return "approved" if answer.get("selected") == [_APPROVE] else "rejected"

    async def show(self, session: Session, text: Text, *, after_turn: bool = False) -> None:
        await self.peer.call("show", session=session.id, text=text.of(await self.language(session)), later=after_turn)

    async def notice(self, session: Session, text: Text) -> None:
        await self.peer.call("notice", session=session.id, text=text.of(await self.language(session)))

    async def instruct(self, session: Session, text: str) -> None:
        await self.peer.call("instruct", session=session.id, text=text)

    async def interrupt(self, session: Session, then: str = "") -> None:
        await self.peer.call("interrupt", session=session.id, text=then)

    async def is_busy(self, session: Session) -> bool:
        return bool(await self.peer.call("busy", session=session.id))

    async def confine(self, session: Session, tools: Sequence[Tool], guidance: str) -> bool:
        described = list(map(describe_tool, tools))
        if is_confined := bool(await self.peer.call("confine", session=session.id, tools=described, guidance=guidance)):
            self.session_tools[session.id] = {tool.name: tool for tool in tools}
        return is_confined

    async def forget(self, session: Session, preface: str) -> None:
        await self.peer.call("forget", session=session.id, text=preface)

    async def release(self, session: Session) -> None:
        self.session_tools.pop(session.id, None)
        await self.peer.call("release", session=session.id)

    async def _attendance(self, call: ToolCall) -> Json:
        try:
            return await self.peer.call("attendance", session=call.session.id) or {}
        except RpcError:  # A bridge that an earlier release installed can only try the host's prompt.
            return {"canPrompt": True}
