"""Between the bridge's messages and the core's types."""

import re
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from handrail.core.calls import Session, ToolCall
from handrail.core.events import (
    ApprovalClosed,
    ApprovalOpened,
    Failure,
    HostLeaving,
    JobEnded,
    JobStarted,
    ModelAnswered,
    ModelAsked,
    ModelRetried,
    Option,
    PersonSpoke,
    Question,
    QuestionsClosed,
    QuestionsOpened,
    SessionDescribed,
    SessionOpened,
    StatusChanged,
    TurnEnded,
    TurnStarted,
    TurnStopping,
)
from handrail.core.feature import Command, Tool
from handrail.core.language import system_language
from handrail.dsh.call_kinds import host_call

Json = dict[str, Any]

_FILELESS = re.compile(
    r"ask_user_question|exit_plan_mode|todo_write|web_(search|fetch)|job_(list|output)|terminal_(list|read)"
    r"|subagent(_fork)?|send_message|list_agents|(get|create|update)_goal|schedule_\w+|skill|working_directory|present"
)
"""The host's tools that only talk, plan or wait. A subagent's own calls come to the gate one by one."""


def to_call(call: Json, *, is_own: bool) -> ToolCall:
    args = call.get("args")
    args = args if isinstance(args, dict) else {}
    where = call["cwd"], Session(**call["session"]), call.get("shell")
    made = host_call(call["id"], call["tool"], args, *where, definition=call.get("definition"), is_own=is_own)
    return replace(made, touches_files=False) if _FILELESS.fullmatch(made.tool) else made


def describe_tool(tool: Tool) -> Json:
    return {"name": tool.name, "description": tool.description, "parameters": tool.schema(), "safe": tool.concurrent}


def describe_command(command: Command) -> Json:
    words = {"name": command.name, "description": command.description.of(system_language()), "hint": command.hint}
    return {**words, "recordInput": not command.may_hold_secrets}


def _failure(error: Json) -> Failure:
    return Failure(error.get("message") or "", error.get("code") or "", error.get("status"))


def _turn_end(session: Session, data: Json) -> TurnEnded:
    ended = partial(TurnEnded, session, turn=data["turn"], kind=data["reason"]["kind"])
    match data["reason"]:
        case {"kind": "completed" | "max-tokens"}:
            return ended()
        case {"kind": "aborted", "reason": {"kind": cause} as reason}:
            failure = Failure(str(reason.get("reason") or ""))
            return ended("interrupted" if cause == "hook" else "stopped", cause=cause, failure=failure)
        case reason:
            failure = _failure(reason.get("error", {}))
            return ended("failed", failure.message or reason["kind"], failure=failure)


def _retry(session: Session, data: Json) -> ModelRetried:
    attempt = data["retryId"], data["retry"], data.get("maxRetries"), data["delayMs"] / 1000
    return ModelRetried(session, data["turn"], *attempt, data["provider"], data["mode"], _failure(data["failure"]))


def _described(session: Session, data: Json) -> SessionDescribed:
    return SessionDescribed(session, data.get("title") or "", data.get("workspace") or "")


def _status(session: Session, data: Json) -> StatusChanged:
    return StatusChanged(session, data["status"] == "running", data["at"], data["answer"])


def _question(raw: Json) -> Question:
    offered = raw.get("options") or ()
    options = tuple(Option(option.get("label") or "", option.get("description") or "") for option in offered)
    text, header, detail = (raw.get(key) or "" for key in ("question", "header", "detail"))
    approving = (raw.get("intent") or {}).get("approve") or ""
    return Question(raw["id"], text, header, detail, options, bool(raw.get("multiSelect")), approving)


def _questions_opened(session: Session, data: Json) -> QuestionsOpened:
    return QuestionsOpened(session, data["id"], tuple(map(_question, data["questions"])))


def _questions_closed(session: Session, data: Json) -> QuestionsClosed:
    chosen = tuple(label for labels in data["chosen"] for label in labels or ()) if "chosen" in data else None
    return QuestionsClosed(session, data["id"], chosen)


def _message(session: Session, data: Json) -> PersonSpoke | None:
    # A subagent's prompt is written by a model, yet the host marks it as the user's.
    if session.is_subagent or data["source"]["kind"] != "user":
        return None
    return PersonSpoke(session, "\n".join(block["text"] for block in data["content"] if block["type"] == "text"))


def _usage(session: Session, data: Json) -> ModelAnswered | None:
    if not (usage := data.get("usage")):
        return None
    read = sum(usage.get(key) or 0 for key in ("inputTokens", "cacheReadTokens", "cacheWriteTokens"))
    return ModelAnswered(session, read, usage.get("outputTokens") or 0)


def _approval_opened(session: Session, data: Json) -> ApprovalOpened:
    args = data["args"] if isinstance(data.get("args"), dict) else {}
    call = host_call(data.get("callId") or "", data["toolName"], args, data.get("cwd") or session.workspace, session)
    return ApprovalOpened(session, data["id"], call, data.get("reason") or "")


def _approval_closed(session: Session, data: Json) -> ApprovalClosed:
    return ApprovalClosed(session, data["id"], "approved" if data["outcome"] == "allowed-once" else data["outcome"])


def _job(data: Json) -> tuple[str, str]:
    return data["jobId"], (data.get("toolCall") or {}).get("callId") or ""


EVENTS: dict[str, Callable[[Session, Json], object]] = {
    "agent/created": lambda session, _: SessionOpened(session),
    "agent/turn-stopping": lambda session, _: TurnStopping(session),
    "turn/start": lambda session, data: TurnStarted(session, data["turn"]),
    "turn/end": _turn_end,
    "step/start": lambda session, _: ModelAsked(session),
    "assistant/message": _usage,
    "user/message": _message,
    "approval/opened": _approval_opened,
    "approval/decided": _approval_closed,
    "job/registered": lambda session, data: JobStarted(session, *_job(data)),
    "job/settled": lambda session, data: JobEnded(session, *_job(data), data.get("status") != "completed"),
    "llm/retry": _retry,
    "agent/status": _status,
    "session/described": _described,
    "question/asked": _questions_opened,
    "question/closed": _questions_closed,
    "host/leaving": lambda _, data: HostLeaving(data["how"]),
}
"""The host's events that the bridge forwards, each with its translation."""

CONFINED_EVENTS = ("step/start", "assistant/message")
"""They come with every model request, so they are forwarded only for a session that a feature has confined."""
