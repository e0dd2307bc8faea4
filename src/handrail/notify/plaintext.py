"""Making other people's text fit to be shown: masked, visible, short, and with nothing that a chat would act on."""

import re

from handrail.core.support.masking import mask

CUT = "…[✂]"
LONGEST = 40_000
"""Characters that are read of any one value, which is more than a card holds."""

# Controls, surrogates and direction marks, which could hide or reorder part of a command.
_UNSEEN = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u200b\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufeff]")
_MENTION = re.compile(r"<(?=at\s+\w+=)", re.IGNORECASE)
_LOOK_ALIKES = str.maketrans("<@`", "‹＠ˋ")


def clean(text: str) -> str:
    return visible(mask(text[:LONGEST])) + (CUT if len(text) > LONGEST else "")


def visible(text: str) -> str:
    escaped = _UNSEEN.sub(lambda found: found[0].encode("unicode_escape").decode(), text.replace("\r\n", "\n"))
    return _MENTION.sub("‹", escaped)


def cut(text: str, most_bytes: int) -> str:
    if len(data := text.encode()) <= most_bytes:
        return text
    return data[: most_bytes - len(CUT.encode())].decode(errors="ignore") + CUT


def inert(text: str) -> str:
    """For a channel that has no plain text, and makes mentions and links of whatever looks like one."""
    return text.translate(_LOOK_ALIKES).replace("](", "] (").replace("://", "[:]//")
