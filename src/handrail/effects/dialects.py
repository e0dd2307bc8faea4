"""Telling a script's language from its first line or its name."""

import re
from typing import Literal

Language = Literal["bash", "powershell", "cmd", "python", "javascript"]
"""Each is a package here with `interpret(process, source, args, stdin) -> Lines`."""
Dialect = Language | Literal["other"]
"""`other` has no front end, and is searched by pattern."""

EXTENSIONS: dict[str, Dialect] = {
    **dict.fromkeys(("sh", "bash", "zsh", "command"), "bash"),
    **dict.fromkeys(("js", "mjs", "cjs", "ts", "mts"), "javascript"),
    **dict.fromkeys(("bat", "cmd"), "cmd"),
    **dict.fromkeys(("pl", "rb", "php", "r", "jl", "lua"), "other"),
    "ps1": "powershell",
    "py": "python",
}
_SHEBANGS: dict[str, Dialect] = {
    r"pwsh|powershell": "powershell",
    r"\b(ba|z|da|k|a)?sh\b": "bash",
    r"python|\buv\b": "python",
    r"node|bun|deno|tsx|zx": "javascript",
    r"perl|ruby|php|Rscript|julia|lua": "other",
}


def extension(path: str) -> str:
    found = re.search(r"\.(\w+)$", path)
    return found[1].lower() if found else ""


def dialect_of(path: str, source: str) -> Dialect | None:
    if source.startswith("#!"):
        first = source[:200].partition("\n")[0]
        return next((dialect for name, dialect in _SHEBANGS.items() if re.search(name, first)), None)
    return EXTENSIONS.get(extension(path)) if extension(path) else "bash"
