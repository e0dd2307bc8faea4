"""The host's own tools by name, and the kind of call that each makes. Rules go by the kind, not the name."""

import re
from collections.abc import Mapping

from handrail.core.calls import CallKind, Declared, Session, ShellState, ToolCall

_KINDS: dict[str, CallKind] = {
    "read": "read",
    "read_image": "read",
    "grep": "search",
    "glob": "list",
    "write": "write",
    "edit": "edit",
    "apply_patch": "patch",
    "terminal_open": "open-terminal",
    "plugin_manager": "manage-plugins",
    "update_goal": "update-goal",
}
CODE_TOOLS: dict[str, tuple[CallKind, str]] = {
    "bash": ("bash", "command"),
    "pwsh": ("powershell", "command"),
    "run_code": ("javascript", "code"),
    "workflow": ("javascript", "script"),
    "terminal_send": ("terminal-input", "text"),
}
"""Each with the argument that holds its code."""
_OTHER = re.compile(
    r"working_directory|skill|job_(list|output|kill)|web_(search|fetch)|subagent(_fork)?|send_message|interrupt_agent"
    r"|list_agents|todo_write|exit_plan_mode|(get|create)_goal|ask_user_question|present"
    r"|schedule_(list|create|update|delete)|terminal_(list|read|signal|close)|cordis_inspect_(list|query)"
)
"""The rest of the host's tools."""
_EDITOR_COMMANDS: dict[str, CallKind] = {"view": "read", "create": "write", "insert": "insert"}


def host_call(
    id: str,
    tool: str,
    args: Mapping[str, object],
    cwd: str,
    session: Session,
    shell: ShellState | None = None,
    *,
    definition: object = None,
    is_own: bool = False,
) -> ToolCall:
    """`definition` is the tool's own, in MCP's form. `is_own` says that one of Handrail's features declared it."""
    kind, code = _KINDS.get(tool, "other" if is_own or _OTHER.fullmatch(tool) else "unfamiliar"), None
    if tool in CODE_TOOLS:
        kind, key = CODE_TOOLS[tool]
        code = args.get(key)
    elif tool == "str_replace_editor":
        kind = _EDITOR_COMMANDS.get(str(args.get("command")), "edit")
    return ToolCall(id, tool, args, cwd, session, kind, code, shell, declared=_declared(definition))


def _declared(definition: object) -> Declared:
    def part(holder: object, key: str) -> object:
        return holder.get(key) if isinstance(holder, dict) else None

    hints, parameters = part(definition, "annotations"), part(part(definition, "inputSchema"), "properties")
    keys = parameters if isinstance(parameters, dict) else {}
    return Declared(
        str(part(definition, "description") or ""),
        {key: str(part(schema, "description") or "") for key, schema in keys.items()},
        read_only=part(hints, "readOnlyHint") is True,
        destructive=part(hints, "destructiveHint") is True,
    )
