"""Text from a file as people really save it."""

import charset_normalizer


def decode(data: bytes) -> tuple[str, str] | None:
    """The text and its encoding, or None if it is not text."""
    # Without the list, short GBK files are misread. By its score alone, so is valid UTF-8 with a few accents.
    matches = charset_normalizer.from_bytes(data, cp_isolation=["utf_8", "utf_16", "gb18030", "cp1252"], threshold=9)
    match = min(matches, key=lambda candidate: candidate.encoding != "utf_8", default=None)
    return None if match is None or "\0" in str(match) else (str(match), match.encoding)
