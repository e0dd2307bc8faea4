"""A tool call and the session that makes it."""

import hashlib
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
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
    "unfamiliar",
]
"""What one of the host's own tools is asked to do. `other` covers Handrail's tools too, and `unfamiliar` those of
MCP servers and other plugins."""

ShellState = Literal["new", "running"]

ArgumentRole = Literal[
    "text", "command", "code", "bash", "powershell", "python", "javascript", "sql", "query", "action", "path", "workdir"
]
"""What an argument of an unfamiliar tool holds. A `query` counts as SQL only if it reads as SQL."""

# The host cuts an MCP tool's name that is too long or has odd characters, and ends it with a hash of the whole.
_HASH = re.compile(r"_[0-9a-f]{12}$")


@dataclass(frozen=True, slots=True)
class Declared:
    """What an unfamiliar tool says about itself, as far as the host passes it on."""

    description: str = ""
    parameters: Mapping[str, str] = field(default_factory=dict)
    """The description of each."""
    read_only: bool = False
    destructive: bool = False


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
    declared: Declared = field(default_factory=Declared)
    roles: Mapping[str, ArgumentRole] = field(default_factory=dict)
    """What the person says that its arguments are, by key."""
    is_granted: bool = False
    """The person's grant is their consent to its file changes. Only the feature that holds the grant sets it."""

    @classmethod
    def of_command(cls, shell: str, command: str, cwd: str, session: Session, id: str = "") -> "ToolCall":
        """A command that is only imagined, for the shell `bash` or `pwsh`."""
        return cls(id, shell, {"command": command}, cwd, session, "powershell" if shell == "pwsh" else "bash", command)

    @property
    def server_and_name(self) -> tuple[str, str]:
        """The server is empty for a tool that is not MCP's."""
        if not self.tool.startswith("mcp__"):
            return "", self.tool
        server, _, name = _HASH.sub("", self.tool.removeprefix("mcp__")).partition("__")
        return (server, name) if name else ("", server)

    def is_named(self, pattern: str) -> bool:
        """By the host's name or by the server's own, with `*` and `?`."""
        server, _, name = pattern.removeprefix("mcp__").partition("__")
        digest = hashlib.sha256(f"{server}\0{name}".encode(errors="replace")).hexdigest()[:12]
        plain = re.sub(r"[^\w*?-]", "_", pattern, flags=re.ASCII)
        return self.tool.endswith(f"_{digest}") or any(
            fnmatchcase(tool, plain) for tool in (self.tool, _HASH.sub("", self.tool))
        )

    @property
    def runs_code(self) -> bool:
        return self.kind in ("bash", "powershell", "javascript", "terminal-input")

    @property
    def only_looks(self) -> bool:
        return self.kind in ("read", "search", "list")
