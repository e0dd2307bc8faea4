"""The home folder that a507ccd left behind (see `make.py`), unpacked as if it had been used here two minutes ago.

This is the only code that edits those files. It does so before the product sees them, and imports nothing from the
product, so it knows version 1 of each format and never has to follow a later one.
"""

import hashlib
import json
import os
import sqlite3
import sys
import tarfile
import time
from contextlib import closing
from pathlib import Path

import psutil

FIXTURES = Path(__file__).with_name("a507ccd")
SEEN = json.loads((FIXTURES / "seen.json").read_bytes())
"""What the person did and saw under a507ccd."""

_ARCHIVE = FIXTURES / "home.tar.xz"
_DSH_HOME = "用户 home/.dsh"

# Histories (the journal, the audit, the timeline, the ledgers) keep the paths that they were written with.
_HOLDING_ADDRESSES = (
    "*.config.json",
    "cordis.patch.yml",
    "agent-guard/breaker.json",
    "agent-guard/backups/*/meta.json",
    "agent-guard/checkpoints/*/workspace",
    "desktop-hand/trash/index.jsonl",
    "desktop-hand/trash/items/*/meta.json",
    "testing/quarantine.json",
    "testing/active/*.json",
)


def written(pattern):
    """The files that match, by their paths below the DSH home, with the bytes that a507ccd gave them."""
    with tarfile.open(_ARCHIVE) as archive:
        found = [member for member in archive if member.isfile() and Path(member.name).match(f"{_DSH_HOME}/{pattern}")]
        files = {member.name.removeprefix(f"{_DSH_HOME}/"): archive.extractfile(member).read() for member in found}
    assert files, pattern
    return files


def tree(entries):
    """A tree of `SEEN`, in the form that the harness's `contents` gives."""
    is_file = 0o100000
    return {
        name: (bytes.fromhex(held) if mode & 0o170000 == is_file else held, mode)
        for name, (held, mode) in entries.items()
    }


class OldHome:
    def __init__(self, root, lark):
        self.root = root.resolve()
        self.dsh_home, self.workspace = self.root / _DSH_HOME, self.root / "茶店 shop"
        self._addresses = {SEEN["home"]: str(self.root), SEEN["python"]: sys.executable, SEEN["lark"]: lark.url}
        age = int(time.time()) - 120 - SEEN["time"]
        with tarfile.open(_ARCHIVE) as archive:
            owner = {"uid": None, "gid": None, "uname": None, "gname": None}
            archive.extractall(root, filter=lambda member, _: member.replace(mtime=member.mtime + age, **owner))
        self._move_here()
        self._move_to_now(age)

    def here(self, text):
        """With today's paths and addresses for those of the recording."""
        for old, new in self._addresses.items():
            text = text.replace(old, new)
        return text

    def run_folder(self, name):
        return self.workspace / "artifacts/runs" / SEEN["runs"][name]

    def hand_policy_to(self, host_pid, session):
        """A conversation's policy lasts only as long as its host, so a live host has to stand in for the old one."""
        (saved,) = (json.loads(self.here(held.decode())) for held in written("desktop-hand/sessions/*.json").values())
        saved["host"] = f"{psutil.Process(host_pid).create_time() - (psutil.boot_time() if psutil.LINUX else 0):.2f}"
        saved["conversations"] = {session: saved["conversations"][SEEN["session"]]}
        (folder := self.dsh_home / "desktop-hand/sessions").mkdir(exist_ok=True)
        (folder / f"{host_pid}.json").write_text(json.dumps(saved))

    def _move_here(self):
        for pattern in _HOLDING_ADDRESSES:
            for file in self.dsh_home.glob(pattern):
                file.write_bytes(self.here(file.read_bytes().decode()).encode())
        (store,) = self.dsh_home.glob("agent-guard/checkpoints/*/workspace")
        store.parent.rename(store.parent.with_name(hashlib.sha256(os.fsencode(self.workspace)).hexdigest()[:24]))

    def _move_to_now(self, age):
        """Whatever expires, so that retention finds the same ages in any year."""
        (checkpoints,) = self.dsh_home.glob("agent-guard/checkpoints/*/checkpoints.sqlite")
        nanoseconds = age * 10**9
        _add(checkpoints, "checkpoints", time=age, cutoff=nanoseconds)
        _add(checkpoints, "turns", began=nanoseconds, alive=nanoseconds)
        _add(self.dsh_home / "lark-notify/outbox.v1.sqlite3", "notices", created=age, finished=age)

        def later(number):
            return float(number) + age

        # In these files the only numbers with a fraction are moments.
        for pattern in ("agent-guard/breaker.json", "lark-notify/*.alerted", "handrail/timeline/*.jsonl"):
            for file in self.dsh_home.glob(pattern):
                records = [json.loads(line, parse_float=later) for line in file.read_bytes().splitlines()]
                file.write_bytes("".join(f"{json.dumps(record)}\n" for record in records).encode())


def _add(database, table, **amounts):
    changes = ", ".join(f"{column} = {column} + :{column}" for column in amounts)
    with closing(sqlite3.connect(database)) as connection, connection:
        connection.execute(f"UPDATE {table} SET {changes}", amounts)
