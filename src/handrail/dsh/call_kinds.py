"""The host's own tools by name, and the kind of call that each makes. Nothing past this edge knows these names."""

from collections.abc import Mapping

from handrail.core.calls import CallKind, Session, ShellState, ToolCall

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
_EDITOR_COMMANDS: dict[str, CallKind] = {"view": "read", "create": "write", "insert": "insert"}


def host_call(
    id: str, tool: str, args: Mapping[str, object], cwd: str, session: Session, shell: ShellState | None = None
) -> ToolCall:
    kind, code = _KINDS.get(tool, "other"), None
    if tool in CODE_TOOLS:
        kind, key = CODE_TOOLS[tool]
        code = args.get(key)
    elif tool == "str_replace_editor":
        kind = _EDITOR_COMMANDS.get(str(args.get("command")), "edit")
    return ToolCall(id, tool, args, cwd, session, kind, code, shell)
