"""A call that awaits approval, as the person needs to see it."""

import json
from collections.abc import Iterator

from handrail.core.calls import ToolCall
from handrail.core.support.masking import mask_code
from handrail.notify.plaintext import LONGEST

_CODE = ("command", "code")
_TYPING = ("desktop_hand_type_text", "desktop_hand_batch")
"""Their prompt lists each gesture, and leaves out text that is bound for a sign-in window."""
_SIGNS = {"old_string": "- ", "old_str": "- ", "new_string": "+ ", "new_str": "+ ", "content": "+ ", "file_text": "+ "}


def preview(call: ToolCall) -> tuple[str, bool]:
    """Its text with secrets masked, and whether that leaves out nothing else."""
    lines, is_whole = [], True
    for sign, text in _parts(call):
        masked, shows_all_code = mask_code(text[:LONGEST], is_shell="command" in call.args)
        lines += [sign + line for line in masked.split("\n")]
        is_whole &= shows_all_code and len(text) <= LONGEST
    return "\n".join(lines), is_whole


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
