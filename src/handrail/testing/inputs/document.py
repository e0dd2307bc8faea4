"""A file, read once and turned into text."""

import hashlib
from dataclasses import dataclass, replace
from pathlib import Path

from handrail.core.language import Text
from handrail.core.support.decoding import decode
from handrail.testing.inputs import limits
from handrail.testing.inputs.refusal import refusal
from handrail.testing.plan.batch import Source

_OFFICE_SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods", ".numbers", ".et")
_OFFICE_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1", b"{\\rtf")

_UNREADABLE = Text(
    "It cannot be read ({reason}). Check that it exists and that no other program has locked it.",
    "无法读取（{reason}）。请确认文件存在，且未被其他程序锁定。",
)
_NOT_TEXT = Text(
    "This is not text in UTF-8, UTF-16 with a byte-order mark, GBK/GB18030, Big5 or Windows-1252. Save it as UTF-8.",
    "这不是 UTF-8、带 BOM 的 UTF-16、GBK/GB18030、Big5 或 Windows-1252 编码的文本。请另存为 UTF-8 文本。",
)


@dataclass(frozen=True, slots=True)
class Kind:
    suffixes: tuple[str, ...]
    size: limits.Limit
    if_other_suffix: Text
    if_office_file: Text


CASE_FILE = Kind(
    (".txt", ".md", ".markdown", ".csv", ".tsv", ".feature", ".yaml", ".yml"),
    limits.CASE_BYTES,
    Text(
        "A case file ends in .md, .txt, .xlsx, .xls, .csv, .tsv, .feature or .yaml. Save it as one of those.",
        "用例文件的扩展名应为 .md、.txt、.xlsx、.xls、.csv、.tsv、.feature 或 .yaml。请另存为其中一种。",
    ),
    Text(
        "This is a workbook or a formatted document, whatever its name. Save a workbook as .xlsx, and a document as "
        "Markdown or plain text.",
        "无论文件名如何，这都是工作簿或带格式的文档。工作簿请另存为 .xlsx，文档请另存为 Markdown 或纯文本。",
    ),
)
WORKBOOK = replace(CASE_FILE, suffixes=(".xlsx", ".xlsm", ".xls"), size=limits.WORKBOOK_BYTES)
CASE_SUFFIXES = CASE_FILE.suffixes + WORKBOOK.suffixes
DATA_FILE = Kind(
    (".csv", ".tsv"),
    limits.DATA_BYTES,
    Text(
        "A data file ends in .csv or .tsv. Save it as CSV, or rename it if it already is.",
        "数据文件的扩展名应为 .csv 或 .tsv。请另存为 CSV；若内容已是 CSV，改名即可。",
    ),
    Text(
        "This is a workbook or a formatted document, whatever its name. Open it and save it as CSV (UTF-8).",
        "无论文件名如何，这都是工作簿或带格式的文档。请打开后另存为 CSV（UTF-8）。",
    ),
)


@dataclass(frozen=True, slots=True)
class Document:
    path: Path
    text: str
    """Every line break is `\\n`."""
    source: Source


def read_document(path: Path, kind: Kind) -> Document:
    data = read_bytes(path, kind)
    if (decoded := decode(data)) is None:
        raise refusal(path, None, _NOT_TEXT)
    text, encoding = decoded
    return Document(path, text.replace("\r\n", "\n").replace("\r", "\n"), source_of(path, data, encoding))


def read_bytes(path: Path, kind: Kind) -> bytes:
    suffix = path.suffix.lower()
    if suffix not in kind.suffixes:
        raise refusal(path, None, kind.if_office_file if suffix in _OFFICE_SUFFIXES else kind.if_other_suffix)
    try:
        with path.open("rb") as file:
            data = file.read(kind.size.most + 1)
    except OSError as error:
        raise refusal(path, None, _UNREADABLE, reason=error.strerror) from None
    if data.startswith(_OFFICE_SIGNATURES) and suffix not in _OFFICE_SUFFIXES:
        raise refusal(path, None, kind.if_office_file)
    kind.size.require(len(data), path)
    return data


def source_of(path: Path, data: bytes, encoding: str) -> Source:
    return Source(path=str(path), sha256=hashlib.sha256(data).hexdigest(), encoding=encoding)
