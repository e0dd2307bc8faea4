"""The last resort for code that cannot be followed: look for destructive verbs and for paths."""

import re
from typing import Literal

from handrail.core.effects import Opaque
from handrail.effects.process import Process
from handrail.effects.values import Value

_VERBS = re.compile(
    r"(?<![\w-])(rm|rmdir|rd|del|erase|ri|unlink(sync)?|rm(dir)?sync|rmtree|rimraf|shred|truncate|mv|move|ren|rename"
    r"|mklink|mkfs|dd|diskpart|(remove|move|rename|clear)-(item|content)|(delete|move|copy)(file|folder)"
    r"|createtextfile|destroy|drop\s+(table|database|schema)|--?delete|reset\s+--hard|clean\s+-\w*f)(?![\w-])",
    re.IGNORECASE,
)
_WORDS = re.compile(r"[^\s\"'`;|&<>(),=]+")
_VARIABLE = re.compile(r"\$\{?(?:env:)?(\w+)\}?|%(\w+)%", re.IGNORECASE)
_PATH_SIGN = re.compile(r"[/\\]|\.dsh|DSH_HOME")
_FAR_SIGN = re.compile(r"\.dsh|DSH_HOME|^(~|[$%]|/\w+/|[A-Za-z]:)")
_MOST_MENTIONS = 200


def skim(process: Process, source: str, why: Literal["syntax", "dynamic"] = "syntax") -> None:
    """Record that `source` could not be followed, with the signs of danger in it."""
    words = [word for word in dict.fromkeys(_WORDS.findall(source)) if _PATH_SIGN.search(word)]
    # In a long text, the paths that lead out of the current folder must not be crowded out.
    words.sort(key=lambda word: not _FAR_SIGN.search(word))
    paths = (process.locate(_expand(process, word)) for word in words[:_MOST_MENTIONS])
    process.emit(Opaque(why, bool(_VERBS.search(source)), tuple(path for path in paths if isinstance(path, str))))


def _expand(process: Process, word: str) -> Value:
    def value(found: re.Match[str]) -> str:
        known = process.env.get((found[1] or found[2]).upper())
        return known if isinstance(known, str) else found[0]

    word = _VARIABLE.sub(value, word).replace("\\", "/")
    # What comes before `.dsh` is often glued on by code, as in `home & "\.dsh"`.
    if loose := re.match(r"/?\.dsh(?=/|$)", word):
        return process.places.dsh_home + word[loose.end() :]
    return process.expand_home(word)
