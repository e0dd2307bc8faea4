"""A call that awaits approval, as the person needs to see it."""

import json
import re
from collections.abc import Iterator

from handrail.core.calls import ToolCall
from handrail.core.masking import MASK, mask

LONGEST = 40_000
"""Characters that are read of any one value, which is more than a card holds."""

_CODE = ("command", "code")
_TYPING = ("desktop_hand_type_text", "desktop_hand_batch")
"""Their prompt lists each gesture, and leaves out text that is bound for a sign-in window."""
_SIGNS = {"old_string": "- ", "old_str": "- ", "new_string": "+ ", "new_str": "+ ", "content": "+ ", "file_text": "+ "}
_LOOKED_UP = re.compile(r"\$\(|`|\$\{?[A-Z_]+\}?$")
_SYNTAX = re.compile(r"""[\s;&|<>`"'(]""")
"""What is masked as a secret and holds any of this could be code."""
_MASKED_PROGRAM = re.compile(rf"(=\s|\n){re.escape(MASK)}")
"""In `token= rm x`, the word after the sign is the program."""


def preview(call: ToolCall) -> tuple[str, bool]:
    """Its text with secrets masked, and whether that leaves out nothing else."""
    hidden: list[str] = []

    def label(secret: str) -> str:
        if _LOOKED_UP.match(secret):  # `TOKEN=$(...)` holds a command and no secret.
            return secret[0] + mask(secret[1:], label)
        hidden.append(secret)
        return MASK

    parts = list(_parts(call))
    lines = [sign + line for sign, text in parts for line in mask(text[:LONGEST], label).split("\n")]
    shown = "\n".join(lines)
    hides_code = any(map(_SYNTAX.search, hidden)) or (
        hidden and "command" in call.args and _MASKED_PROGRAM.search(shown)
    )
    return shown, not hides_code and all(len(text) <= LONGEST for _, text in parts)


def _parts(call: ToolCall) -> Iterator[tuple[str, str]]:
    """Each with the sign for its lines. The code or the change comes last."""
    if call.cwd != call.session.workspace:
        yield "", f"cwd: {call.cwd}"
    if call.tool in _TYPING:
        return
    args = {key: it if isinstance(it, str) else json.dumps(it, ensure_ascii=False) for key, it in call.args.items()}
    if any(key in args for key in _CODE):
        args.pop("description", None)
    yield from (("", f"{key}: {text}") for key, text in args.items() if key not in (*_CODE, *_SIGNS))
    yield from ((_SIGNS.get(key, ""), args[key]) for key in (*_CODE, *_SIGNS) if key in args)
