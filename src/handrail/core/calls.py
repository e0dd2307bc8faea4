"""A tool call and the session that makes it."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

CallKind = Literal[
    "bash",
    "powershell",
    "javascript",
    "open-terminal",
    "terminal-input",
    "read",
    "search",
    "list",
    "write",
    "edit",
    "insert",
    "patch",
    "manage-plugins",
    "update-goal",
    "other",
]
"""What one of the host's own tools is asked to do. `other` covers Handrail's tools and those of plugins too."""

ShellState = Literal["new", "running"]


@dataclass(frozen=True, slots=True)
class Session:
    id: str
    workspace: str
    """The folder in which the conversation was started."""
    conversation: str
    """The id of the person's own session: this one, or the one that its chain of subagents started from."""

    @property
    def is_subagent(self) -> bool:
        return self.id != self.conversation


@dataclass(frozen=True, slots=True)
class ToolCall:
    id: str
    tool: str
    """Its name, for people and for the feature that declared it. Rules go by `kind`."""
    args: Mapping[str, object]
    """As the model wrote them. Nobody has validated these."""
    cwd: str
    """Where relative paths start. It can lie outside the workspace."""
    session: Session
    kind: CallKind
    code: object = None
    """The argument that holds the command, script or terminal input."""
    shell: ShellState | None = None
    """Set if the call goes to a shell that outlives it: one that starts now, or one that earlier calls have used."""
    touches_files: bool = True
    """False for those of the host's tools that only talk, plan or wait."""

    @classmethod
    def of_command(cls, shell: str, command: str, cwd: str, session: Session, id: str = "") -> "ToolCall":
        """A command that is only imagined, for the shell `bash` or `pwsh`."""
        return cls(id, shell, {"command": command}, cwd, session, "powershell" if shell == "pwsh" else "bash", command)

    @property
    def runs_code(self) -> bool:
        return self.kind in ("bash", "powershell", "javascript", "terminal-input")

    @property
    def only_looks(self) -> bool:
        return self.kind in ("read", "search", "list")
