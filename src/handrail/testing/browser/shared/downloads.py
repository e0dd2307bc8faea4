"""What a check can read of a downloaded file."""

import csv
import hashlib
import io
import json
from contextlib import suppress
from pathlib import Path
from typing import Any

_MOST_READ = 1_000_000
"""Bytes. Part of a text would pass a check that something is not in it."""


def contents_of(file: Path, name: str) -> dict[str, Any]:
    """A table also has its `header`, and `rows` by column."""
    with file.open("rb") as opened:
        facts = {"name": name, "sha256": hashlib.file_digest(opened, "sha256").hexdigest(), "size": opened.tell()}
    if file.stat().st_size > _MOST_READ:
        return facts
    data, suffix = file.read_bytes(), Path(name).suffix.lower()
    if suffix in (".xlsx", ".xls", ".ods") and (sheet := _sheet(data)):
        return facts | _table(sheet) | {"text": "\n".join(map("\t".join, sheet))}
    text = _decoded(data)
    with suppress(ValueError, RecursionError, csv.Error):
        if suffix in (".csv", ".tsv"):
            separator = max(",;\t", key=text.partition("\n")[0].count)
            facts |= _table(list(csv.reader(io.StringIO(text, newline=""), delimiter=separator)))
        elif suffix == ".jsonl":
            facts["rows"] = [json.loads(line) for line in text.split("\n") if line.strip()]
        elif suffix == ".json":
            facts["rows"] = json.loads(text)
    return facts | {"text": text}


def _decoded(data: bytes) -> str:
    """Exports meant for Excel are often in UTF-16 or GBK."""
    for encoding in ["utf-16"] if data[:2] in (b"\xff\xfe", b"\xfe\xff") else ["utf-8-sig", "gb18030"]:
        with suppress(UnicodeDecodeError):
            return data.decode(encoding)
    return data.decode("utf-8-sig", "replace")


def _sheet(data: bytes) -> list[list[str]]:
    from python_calamine import CalamineError, CalamineWorkbook

    with suppress(CalamineError):
        rows = CalamineWorkbook.from_filelike(io.BytesIO(data)).get_sheet_by_index(0).to_python()
        return [[str(cell).removesuffix(".0" * isinstance(cell, float)) for cell in row] for row in rows]
    return []


def _table(lines: list[list[str]]) -> dict[str, Any]:
    header, *rows = [line for line in lines if any(line)] or [[]]
    return {"header": header, "rows": [dict(zip(header, row + [""] * len(header), strict=False)) for row in rows]}
