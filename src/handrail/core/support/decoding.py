"""Text from a file as people really save it."""

import codecs

# Without the list, short GBK files are misread.
_ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "gb18030", "big5hkscs", "cp1252"]


def decode(data: bytes) -> tuple[str, str] | None:
    """The text and its encoding, or None if it is not text."""
    import chardet

    # Lines of ASCII say nothing about the encoding, and a hundred of them outvote two words of GBK.
    non_ascii = b"".join(line for line in data.splitlines(keepends=True) if not line.isascii())
    sample = data if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) else non_ascii
    encoding = chardet.detect(sample, include_encodings=_ENCODINGS, compat_names=False)["encoding"]
    try:
        text = data.decode(encoding or "utf-8")
    except UnicodeDecodeError:
        return None
    return None if "\0" in text else (text, encoding or "utf-8")
