"""Recognising the files of a database, which make sense only together."""

import os
import re

_COMPANION = re.compile(r"(?<=.)[-.](wal|shm|journal)$", re.IGNORECASE)
_SQLITE = b"SQLite format 3\0"
_FOLDER_MARKS = ("PG_VERSION", "WiredTiger", "ibdata1", "data.mdb", "CURRENT", "write.lock", "chroma.sqlite3")


def is_companion(name: str) -> bool:
    """Whether it is named like the log of the database beside it."""
    return bool(_COMPANION.search(name))


def logged_by(path: str) -> str | None:
    """The database whose log this would be."""
    return _COMPANION.sub("", path) if is_companion(path) else None


def is_database_file(name: str, beginning: bytes) -> bool:
    return beginning.startswith(_SQLITE) or is_companion(name)


def stem(name: str) -> str:
    """The same for `app.db` and `app.db-wal`, for `roads.shp` and `roads.dbf`, and for `t.MYD` and `t.MYI`."""
    return os.path.splitext(_COMPANION.sub("", name))[0]


def is_database_folder(folder: str) -> bool:
    return any(os.path.isfile(os.path.join(folder, mark)) for mark in _FOLDER_MARKS)


def is_mark(name: str) -> bool:
    return name in _FOLDER_MARKS
