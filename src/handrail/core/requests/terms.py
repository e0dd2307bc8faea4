"""What a yes agrees to: one call, its effects, the rules that stopped it, and the files that it would destroy."""

import hashlib
import json
import os
import re
import stat
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path

from handrail.core.calls import ToolCall
from handrail.core.effects import Effect, Write, changed_targets, happens_now
from handrail.core.verdicts import Subject, Verdict

MOST_ENTRIES = 50_000
"""How many of a folder's entries are compared with what the person agreed to lose."""

_READ_BYTES = 2**20
"""How much of one target is hashed. Files past this are compared by size and time."""
_DATABASE = ".sqlite"
"""Never opened, since closing the file would drop this process's locks on one of Handrail's own."""
_EXPANSION = re.compile(r"[$`]|%\w+%")
_IGNORED_ARGUMENTS = ("description", "justification", "timeoutMs", "sandbox_permissions")
"""Arguments that may differ when the agent repeats a call. Leaving the sandbox is agreed to separately.

They are ignored only for known tools, since in another plugin's tool these names can mean anything.
"""


def key_of(call: ToolCall) -> str:
    args = {
        name: value for name, value in call.args.items() if call.kind == "unfamiliar" or name not in _IGNORED_ARGUMENTS
    }
    return _digest(call.session.conversation, call.cwd, call.tool, args)


def terms_of(effects: Sequence[Effect], stops: Sequence[Verdict]) -> frozenset[str]:
    """It reads the disk. A yes covers a call if its terms include all of the call's."""
    at_stake = {path for stop in stops for path in (stop.at_stake if stop.subjects else losses(effects))}
    return frozenset(
        {
            _digest(repr(tuple(effects))),  # With their resolved targets, and the digest of any script.
            *(_digest(rule, target) for stop in stops for rule, target, _ in subjects_of(stop)),
            *(_digest(path, [*islice(_entries(path), MOST_ENTRIES)]) for path in at_stake),
        }
    )


def subjects_of(stop: Verdict) -> tuple[Subject, ...]:
    return stop.subjects or (Subject(stop.rule, stop.reason.en, is_known=False),)


def whole_call(rule: str, call: ToolCall) -> Subject:
    """With a variable or a substitution, the same words can mean something else next time."""
    words = str(call.code) if call.runs_code else f"{call.tool} {json.dumps(call.args, ensure_ascii=False)}"
    return Subject(rule, f"{words} ({call.cwd})", is_known=not (call.runs_code and _EXPANSION.search(words)))


def losses(effects: Iterable[Effect]) -> list[str]:
    """The paths whose present contents would be removed, moved or replaced."""
    lossy = (
        effect for effect in effects if not isinstance(effect, Write) or effect.mode in ("replace", "edit", "merge")
    )
    return [target.path for effect in filter(happens_now, lossy) for target in changed_targets(effect) if target.path]


def _entries(path: str) -> Iterator[tuple[object, ...]]:
    """The state of the path and all below it. It leaves out ctime, which a checkpoint's hard link changes."""
    pending, unread = [path], _READ_BYTES
    while pending:
        try:
            status = os.lstat(entry := pending.pop())
            if stat.S_ISDIR(status.st_mode):
                pending += (os.path.join(entry, name) for name in sorted(os.listdir(entry)))
                yield (entry,)
            elif stat.S_ISREG(status.st_mode) and status.st_size <= unread and _DATABASE not in entry:
                unread -= max(status.st_size, 4096)
                yield entry, hashlib.sha256(Path(entry).read_bytes()).hexdigest()
            else:
                yield entry, stat.S_IFMT(status.st_mode), status.st_size, status.st_mtime_ns
        except (OSError, ValueError) as error:
            yield entry, type(error).__name__


def _digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:32]
