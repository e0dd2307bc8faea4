"""Between the bridge's messages and the core's types."""

from collections.abc import Callable
from typing import Any

from handrail.core.calls import Session, ToolCall
from handrail.core.events import (
    ApprovalClosed,
    ApprovalOpened,
    ModelAnswered,
    ModelAsked,
    PersonSpoke,
    SessionOpened,
    TurnEnded,
    TurnStarted,
    TurnStopping,
)
from handrail.core.feature import Command, Tool
from handrail.core.language import system_language

Json = dict[str, Any]


def to_call(call: Json) -> ToolCall:
    args = call.get("args")
    args = args if isinstance(args, dict) else {}
    return ToolCall(call["id"], call["tool"], args, call["cwd"], Session(**call["session"]), call.get("shell"))


def describe_tool(tool: Tool) -> Json:
    return {"name": tool.name, "description": tool.description, "parameters": tool.schema(), "safe": tool.concurrent}


def describe_command(command: Command) -> Json:
    words = {"name": command.name, "description": command.description.of(system_language()), "hint": command.hint}
    return {**words, "recordInput": not command.may_hold_secrets}


def _turn_end(session: Session, data: Json) -> TurnEnded:
    match data["reason"]:
        case {"kind": "completed" | "max-tokens"}:
            return TurnEnded(session)
        case {"kind": "aborted", "reason": {"kind": cause}}:
            return TurnEnded(session, "interrupted" if cause == "hook" else "stopped")
        case reason:
            return TurnEnded(session, "failed", reason.get("error", {}).get("message") or reason["kind"])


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
    return ApprovalOpened(session, data["id"], data.get("callId") or "", data["toolName"], data.get("reason") or "")


def _approval_closed(session: Session, data: Json) -> ApprovalClosed:
    return ApprovalClosed(session, data["id"], "approved" if data["outcome"] == "allowed-once" else data["outcome"])


EVENTS: dict[str, Callable[[Session, Json], object]] = {
    "agent/created": lambda session, _: SessionOpened(session),
    "agent/turn-stopping": lambda session, _: TurnStopping(session),
    "turn/start": lambda session, _: TurnStarted(session),
    "turn/end": _turn_end,
    "step/start": lambda session, _: ModelAsked(session),
    "assistant/message": _usage,
    "user/message": _message,
    "approval/asked": _approval_opened,
    "approval/decided": _approval_closed,
}
"""The host's events that the bridge forwards, each with its translation."""
