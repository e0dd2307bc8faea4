"""Making other people's text fit to be shown: masked, visible, short, and with nothing that a chat would act on."""

import re

from handrail.core.requests.preview import LONGEST, escaped
from handrail.core.support.masking import mask

CUT = "…[✂]"

_MENTION = re.compile(r"<(?=at\s+\w+=)", re.IGNORECASE)
_LOOK_ALIKES = str.maketrans("<@`", "‹＠ˋ")


def clean(text: str) -> str:
    return visible(mask(text[:LONGEST])) + (CUT if len(text) > LONGEST else "")


def visible(text: str) -> str:
    return _MENTION.sub("‹", escaped(text))


def cut(text: str, most_bytes: int) -> str:
    if len(data := text.encode()) <= most_bytes:
        return text
    return data[: most_bytes - len(CUT.encode())].decode(errors="ignore") + CUT


def inert(text: str) -> str:
    """For a channel that has no plain text, and makes mentions and links of whatever looks like one."""
    return text.translate(_LOOK_ALIKES).replace("](", "] (").replace("://", "[:]//")
