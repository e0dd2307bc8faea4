"""Turning the passwords that a person wrote out into references, before a model or the disk sees them."""

import re

from handrail.core.support.masking import SECRET_WORDS
from handrail.testing.plan.batch import PLACEHOLDER, Batch, Row, column_for
from handrail.testing.plan.quoting import QUOTED
from handrail.testing.secrets.vault import REFERENCE, SECRET_KEY, SHORTEST, reference

_VALUE = rf"(?:(?P<quoted>{QUOTED.pattern})|(?P<bare>[!#-&(-~]+(?:'[!#-&(-~]+)*))"
_LINK = (
    r"""["']?(?:\*\*)?(?:\s+(?:box|field)|\s+(?:for|of)\s+\S+(?=\s+is\b))?(?:\s+(?:is|of|to|as|with)\b|,(?=\s))?\s*"""
    r"(?:框中?|栏)?(?P<link>[:=：是为]|填写?|输入)?(?:(?<=：)\*\*|\*\*(?=\s))?+\s*"
)
_AFTER = re.compile(rf"(?<!\$\{{)(?:{SECRET_WORDS})(?:(?<![a-z])|(?![a-z])){_LINK}{_VALUE}", re.IGNORECASE)
_REMARK = r"(?:\s+\([^()\n]*\))?"
_BEFORE = re.compile(
    rf"(?<![!-~]){_VALUE}{_REMARK}\s*(?:(?<=\s)(?:as|in|into|for)\s+(?:the\s+|a\s+)?|作为)(?:{SECRET_WORDS})",
    re.IGNORECASE,
)
_IN_ADDRESS = re.compile(r"://[^\s/:@]+:(?P<bare>[^\s/]+)@")
_IN_HEADER = re.compile(
    r"""(?:(?:authorization|cookie)["']?\s*:\s*["']?(?:(?:basic|bearer|token) )?|\bbearer (?=\S*\d))"""
    r"""(?P<bare>[!#-&(-:<-_a-~]*[\w=}](?:; ?\w+=[!#-&(-:<-_a-~]*[\w=])*)""",
    re.IGNORECASE | re.ASCII,
)
_SECRET_COLUMN = re.compile(
    rf"{SECRET_KEY.pattern}|(?:{SECRET_WORDS})[ _-]?(?:\d+|confirm\w*|again|new|old|确认)$", re.I
)
# A case's next step, field or paragraph, as opposed to a line that was only wrapped.
_NEXT_PART = re.compile(r"\n[ \t]*(?:\n|\d{1,2}[-.)、](?!\d)|[-*+|] |[^\n:：]{1,30}[:：]\s)")
_STEP_NUMBER = re.compile(r"(?<=\s)\d{1,2}[.)、）](?![\d.])")
_UNLIKE_A_WORD = re.compile(r"[^a-zA-Z/-]|[a-z][A-Z]")


class SecretExtractor:
    def __init__(self) -> None:
        self.secrets: dict[str, str] = {}
        self._names: dict[str, str] = {}
        self._columns: set[str] = set()
        """Placeholders that stand where a password would."""

    def batch(self, batch: Batch) -> Batch:
        background = self.text(batch.background)
        cases = [case.reworded(self.text) for case in batch.cases]
        columns = batch.rows[0].values if batch.rows else {}
        secret = {column_for(name, columns) for name in self._columns} | set(filter(_SECRET_COLUMN.search, columns))
        rows = [
            Row(line=row.line, values={k: self._extract(v) if k in secret else v for k, v in row.values.items()})
            for row in batch.rows
        ]
        return batch.model_copy(update={"cases": cases, "background": background, "rows": rows})

    def text(self, text: str) -> str:
        for pattern in (_IN_ADDRESS, _IN_HEADER, _AFTER, _BEFORE):
            # In "Invalid token: expired" or `${secret:NAME}`, the word is only part of something else.
            inside = {
                at for quoted in (*QUOTED.finditer(text), *REFERENCE.finditer(text)) for at in range(*quoted.span())
            }
            spans = [span for found in pattern.finditer(text) if (span := _secret_in(found, inside))]
            for start, end in reversed(spans):
                text = text[:start] + self._extract(text[start:end]) + text[end:]
        return text

    def _extract(self, value: str) -> str:
        if placeholder := PLACEHOLDER.fullmatch(value):
            self._columns.add(placeholder[1])
        if not value or "${" in value:
            return value
        name = self._names.setdefault(value, str(len(self._names) + 1))
        self.secrets[name] = value
        return reference(name)


def _secret_in(found: re.Match[str], inside: set[int]) -> tuple[int, int] | None:
    if found.re in (_IN_ADDRESS, _IN_HEADER):
        return found.span("bare")
    link, is_free = found.groupdict().get("link"), found.start() not in inside
    gap = found.string[found.start() : found.start("quoted" if found["quoted"] else "bare")]
    if "\n" in gap and _NEXT_PART.match(found.string, found.start() + gap.index("\n")):
        return None
    if found["quoted"]:
        start, end = found.span("quoted")
        is_key = found.re is _BEFORE or link or (is_free and "," not in found.string[found.start() : start])
        return (start + 1, end - 1) if is_key else None
    value, start = found["bare"].rstrip(".,;:)"), found.start("bare")
    if not link and value.isdigit() and _STEP_NUMBER.match(found.string, start):
        return None
    if bold := re.fullmatch(r"\*\*(.+)\*\*", value):
        value, start = bold[1], start + 2
    if link == "=":
        value = value.partition("&")[0]
    is_set_off = link or (found.re is _AFTER and not found[0][0].isascii())
    is_apart = found.re is _BEFORE or found.string[found.start("bare") - 1].isspace()
    is_likely = is_set_off or (is_apart and len(value) >= SHORTEST and _UNLIKE_A_WORD.search(value))
    is_address = value.startswith(("/", "http://", "https://"))
    return (start, start + len(value)) if is_likely and is_free and not is_address else None
