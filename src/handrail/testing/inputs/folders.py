"""The case files in a folder, and the data file that goes with each."""

import os
from collections.abc import Iterator
from pathlib import Path

from handrail.core.language import Text
from handrail.testing.inputs.document import CASE_SUFFIXES, DATA_FILE
from handrail.testing.inputs.refusal import refusal
from handrail.testing.store.ledger import LEDGER

# Office keeps a lock file that starts with "~$" beside an open workbook.
_PASSED_OVER = (".", "~$", "readme", "node_modules")

_NO_FILES = Text("This folder holds no case file.", "这个文件夹中没有用例文件。")


def case_files(folder: Path) -> list[Path]:
    """At any depth, in the order of their paths."""
    files = sorted(_files(folder))
    data = set(map(data_beside, files))
    if not (cases := [file for file in files if file not in data]):
        raise refusal(folder, None, _NO_FILES)
    return cases


def data_beside(cases: Path) -> Path | None:
    """`orders.csv` for `orders.md`."""
    tables = (cases.with_suffix(suffix) for suffix in DATA_FILE.suffixes)
    return None if cases.suffix.lower() in DATA_FILE.suffixes else next(filter(Path.is_file, tables), None)


def _files(folder: Path) -> Iterator[Path]:
    for parent, folders, names in os.walk(folder):
        is_a_run = LEDGER in names
        folders[:] = [name for name in folders if not (is_a_run or name.lower().startswith(_PASSED_OVER))]
        wanted = (name for name in names if not is_a_run and name.lower().endswith(CASE_SUFFIXES))
        yield from (Path(parent, name) for name in wanted if not name.lower().startswith(_PASSED_OVER))
