"""A call that awaits approval, as the person needs to see it."""

import json
import re
from collections.abc import Iterator, Sequence

from handrail.core.calls import ToolCall
from handrail.core.language import Language, Text
from handrail.core.requests.model import Repeat, Shown
from handrail.core.requests.terms import subjects_of
from handrail.core.support.masking import mask, mask_code
from handrail.core.verdicts import Subject, Verdict, strictest

LONGEST = 40_000
"""Characters that are read of any one value, which is more than a card holds."""

_MOST_SUBJECTS = 20
_LONGEST_SUBJECT = 500
_QUESTION = Text("Handrail [{rule}] {reason}", "Handrail [{rule}] {reason}")
# Controls, surrogates and direction marks, which could hide or reorder part of a command.
_INVISIBLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u200b\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufeff]")
_CODE = ("command", "code")
_TYPING = ("desktop_hand_type_text", "desktop_hand_batch")
"""Their prompt lists each gesture, and leaves out text that is bound for a sign-in window."""
_SIGNS = {"old_string": "- ", "old_str": "- ", "new_string": "+ ", "new_str": "+ ", "content": "+ ", "file_text": "+ "}


def shown(call: ToolCall, stops: Sequence[Verdict]) -> Shown:
    text, is_whole = preview(call)
    subjects = tuple(dict.fromkeys(subject for stop in stops for subject in subjects_of(stop)))
    can_stand = all(stop.decision == "ask" and stop.can_wait for stop in stops) and all(map(_can_be_shown, subjects))
    offered = subjects if can_stand and len(subjects) <= _MOST_SUBJECTS else ()
    return Shown(escaped(call.tool[:200]), strictest(stops).rule, question_of(stops), escaped(text), is_whole, offered)


def question_of(stops: Sequence[Verdict]) -> Text:
    question = Text.lines(*(_QUESTION.format(rule=stop.rule, reason=stop.reason) for stop in stops))
    return Text(escaped(mask(question.en[:LONGEST])), escaped(mask(question.zh[:LONGEST])))


def repeat_of(call: ToolCall, language: Language) -> Repeat:
    arguments = json.dumps(call.args, ensure_ascii=False)
    texts = [arguments, *(value for value in call.args.values() if isinstance(value, str))]
    is_kept = call.tool not in _TYPING and len(arguments) <= LONGEST and all(mask(text) == text for text in texts)
    return Repeat(call.id, call.cwd, arguments.encode(errors="backslashreplace").decode() if is_kept else "", language)


def escaped(text: str) -> str:
    return _INVISIBLE.sub(lambda found: found[0].encode("unicode_escape").decode(), text.replace("\r\n", "\n"))


def preview(call: ToolCall) -> tuple[str, bool]:
    """Its text with secrets masked, and whether that leaves out nothing else."""
    lines, is_whole = [], True
    for sign, text in _parts(call):
        masked, shows_all_code = mask_code(text[:LONGEST], is_shell="command" in call.args)
        lines += [sign + line for line in masked.split("\n")]
        is_whole &= shows_all_code and len(text) <= LONGEST
    return "\n".join(lines), is_whole


def _can_be_shown(subject: Subject) -> bool:
    """A yes that lasts is given only to what the person can read in full."""
    target = subject.target
    return subject.is_known and len(target) <= _LONGEST_SUBJECT and escaped(mask(target)) == target


def _parts(call: ToolCall) -> Iterator[tuple[str, str]]:
    """Each with the sign for its lines. The code or the change comes last."""
    if call.cwd != call.session.workspace:
        yield "", f"cwd: {call.cwd}"
    if call.tool in _TYPING:
        return
    args = {key: arg if isinstance(arg, str) else json.dumps(arg, ensure_ascii=False) for key, arg in call.args.items()}
    if call.kind != "unfamiliar" and any(key in args for key in _CODE):
        args.pop("description", None)
    if call.runs_code and args.get("workdir") == call.cwd:
        del args["workdir"]
    yield from (("", f"{key}: {text}") for key, text in args.items() if key not in (*_CODE, *_SIGNS))
    yield from ((_SIGNS.get(key, ""), args[key]) for key in (*_CODE, *_SIGNS) if key in args)
