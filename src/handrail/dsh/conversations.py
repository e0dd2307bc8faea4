"""The `Conversations` protocol, over `bridge/modes.js`."""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass

from handrail.core.calls import Session
from handrail.core.feature import Tool, declared
from handrail.core.modes import Completion, Mode, ToolResult, Transcript, Utterance
from handrail.dsh.rpc import Peer, RpcError
from handrail.dsh.translation import Json, describe_tool

_PLAN_FEEDBACK = "Error: The user chose to keep planning; their feedback: "


def describe_mode(mode: Mode) -> Json:
    tools = list(map(describe_tool, declared([mode], Tool)))
    return {"preset": asdict(mode.preset), "tools": tools, "guidance": mode.guidance}


@dataclass(frozen=True)
class DshConversations:
    peer: Peer

    async def refresh_modes(self) -> None:
        await self.peer.call("refresh_modes")

    async def preset(self, session: Session) -> str | None:
        preset: str | None = await self.peer.call("preset", session=session.id)
        return preset

    async def reveal(self, session: Session, tools: Sequence[str], guidance: str) -> None:
        # A copy of the bridge that an earlier release installed offers every tool anyway.
        with suppress(RpcError):
            await self.peer.call("reveal", conversation=session.conversation, tools=tools, guidance=guidance)

    async def takes_pictures(self, session: Session) -> bool:
        with suppress(RpcError):
            return bool(await self.peer.call("takes_pictures", session=session.id))
        return True

    async def transcript(self, session: Session) -> Transcript:
        state = await self.peer.call("transcript", session=session.id)
        said, is_whole = [], state["isWhole"]
        for entry in state["entries"]:
            try:
                said += [utterance for utterance in _utterances(entry) if utterance.text.strip()]
            except (ValueError, LookupError, TypeError):
                is_whole = False
        return Transcript(state.get("preset"), state["cwd"], tuple(said), is_whole)

    async def call(self, session: Session, tool: str, args: Mapping[str, object]) -> ToolResult:
        result = await self.peer.call("call_tool", session=session.id, name=tool, args=args)
        return ToolResult(result["text"], result["isError"], result.get("value") or {})

    async def visible_notices(self, session: Session) -> set[str]:
        return set(await self.peer.call("visible_notices", session=session.id))

    async def complete(self, session: Session, system: str, prompt: str, most_tokens: int) -> Completion | None:
        reply = await self.peer.call("complete", session=session.id, system=system, text=prompt, maxTokens=most_tokens)
        if reply is None:
            return None
        usage = reply.get("usage") or {}
        return Completion(reply["text"], reply["model"], usage.get("inputTokens") or 0, usage.get("outputTokens") or 0)

    async def variable(self, name: str) -> str | None:
        value: str | None = await self.peer.call("variable", name=name)
        return value


def _utterances(entry: Json) -> Iterator[Utterance]:
    text = entry["text"]
    match entry["kind"]:
        case "user":
            yield Utterance(text)
        case "user-question-reply":
            reply = json.loads(text)
            yield from _answers(reply["questions"], reply["answers"])
        case "ask_user_question" if not entry["isError"]:
            args = json.loads(entry["args"]) if isinstance(entry["args"], str) else entry["args"]
            yield from _answers(args["questions"], json.loads(text).get("answers", ()))
        case "exit_plan_mode" if entry["isError"] and text.startswith(_PLAN_FEEDBACK):
            yield Utterance(text.removeprefix(_PLAN_FEEDBACK), "Is this plan acceptable?")


def _answers(questions: list[Json], answers: list[Json]) -> Iterator[Utterance]:
    asked = {question["id"]: question for question in questions}
    for answer in answers:
        question, chosen = asked[answer["id"]], answer["selected"]
        offered = question.get("options") or ()
        options = [option for option in offered if option["label"] in chosen and option.get("description")]
        meanings = (f"{option['label']}: {option['description']}" for option in options)
        words = "\n".join(filter(None, [*chosen, answer.get("custom")]))
        yield Utterance(words, "\n".join([question["question"], *meanings]))
