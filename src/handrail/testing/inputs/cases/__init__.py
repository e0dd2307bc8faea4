"""Case files as teams keep them. Each reader gives cases, and the background that they share."""

from pathlib import Path

from handrail.testing.inputs import limits
from handrail.testing.inputs.cases.features import is_gherkin, read_feature
from handrail.testing.inputs.cases.midscene import read_midscene
from handrail.testing.inputs.cases.prose import read_markdown, read_text
from handrail.testing.inputs.cases.sheets import has_a_header, read_delimited, read_workbook
from handrail.testing.inputs.document import CASE_FILE, WORKBOOK, Document, read_bytes, read_document, source_of
from handrail.testing.plan.batch import Batch


def read_cases(path: Path) -> tuple[Batch, str]:
    """The batch, and the file's text if it has one."""
    if path.suffix.lower() in WORKBOOK.suffixes:
        data = read_bytes(path, WORKBOOK)
        batch, text, source = read_workbook(path, data), "", source_of(path, data, path.suffix.lower()[1:])
    else:
        document = read_document(path, CASE_FILE)
        batch, text, source = _read(document), document.text, document.source
    limits.CASES.require(len(batch.cases), path)
    batch.sources = [source]
    return batch, text


def _read(document: Document) -> Batch:
    match document.path.suffix.lower():
        case ".md" | ".markdown":
            return read_markdown(document)
        case ".yaml" | ".yml":
            return read_midscene(document)
        case suffix if suffix in (".csv", ".tsv") or has_a_header(document):
            return read_delimited(document)
        case suffix if suffix == ".feature" or is_gherkin(document):
            return read_feature(document)
        case _:
            return read_text(document)
