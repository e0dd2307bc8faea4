import json
import os
import random
from pathlib import Path

import psutil
import pytest
import zstandard

from handrail.guard.storage.inspection import InspectArgs, inspect_storage
from handrail.guard.storage.registry import space_name
from tests.systems import needs_links, posix_only
from tests.world import write_files


def add_session(home, cwd, name, *, file="session.v4.jsonl.zstd", body=b"", **fields):
    line = json.dumps({"type": "session", "version": 4, "id": name, "cwd": str(cwd), **fields}).encode() + b"\n"
    log = Path(home, "sessions", space_name(str(cwd)), name, file)
    log.parent.mkdir(parents=True, exist_ok=True)
    log.write_bytes((zstandard.compress(line) if file.endswith("zstd") else line) + body)
    return log


def register(home, sessions):
    table = {f"w{n}": {"path": str(path), "sessionIds": ids} for n, (path, ids) in enumerate(sessions.items())}
    write_files(home, {"storages/workspace.json": json.dumps({"tables": {"workspaces": table}})})


def inspect(home, **args):
    return inspect_storage(str(home), InspectArgs(scope=["workspaces", "sessions", "layout"], **args))


def severities(report):
    return {finding.code: finding.severity for finding in report.findings}


@pytest.mark.parametrize(
    ("cwd", "space"),
    [
        ("/a/ws 项目", "--a-ws~0020~9879~76EE--"),
        ("C:\\Users\\u", "--C-Users-u--"),
        ("/", "--root--"),
        ("/😀~", "--~D83D~DE00~007E--"),
        ("/" + "x" * 300, f"--{'x' * 251}--"),
    ],
)
def test_space_names(cwd, space):
    assert space_name(cwd) == space


def test_sessions_in_a_newer_hosts_database_are_unknown_and_not_missing(tmp_path):
    register(tmp_path, {tmp_path: ["imported", "newer"]})
    add_session(tmp_path, tmp_path, "imported")
    write_files(tmp_path, {"sessions/.segments/sessions.sqlite": ""})
    report = inspect(tmp_path)
    assert severities(report) == {"sessions-in-database": "warn"}
    assert (report.sessions, report.workspaces[0].on_disk, len(report.layout)) == (None, None, 1)


@needs_links
def test_every_finding(tmp_path):
    real, link, gone = (tmp_path / name for name in ("real", "link", "gone"))
    real.mkdir()
    link.symlink_to(real)
    register(tmp_path, {real: ["listed", "vanished"], link: [], gone: []})
    add_session(tmp_path, real, "listed")
    add_session(tmp_path, real, "child", origin="subagent")
    add_session(tmp_path, "/elsewhere", "headless")
    add_session(tmp_path, real, "empty").write_bytes(b"")
    log = add_session(tmp_path, real, "blocked")
    log.unlink()
    log.mkdir()
    assert severities(inspect(tmp_path)) == {
        "path-as-identity-mismatch": "warn",
        "reparse-point-in-workspace": "error",
        "session-header-unreadable": "warn",
        "session-header-incomplete": "warn",
        "unregistered-subagent-records": "info",
        "unregistered-conversation-records": "warn",
        "registered-session-missing-on-disk": "warn",
        "orphan-session-space": "info",
    }


@pytest.mark.parametrize(("registry", "severity"), [(None, "warn"), ("{", "error"), ("[]", "error")])
def test_without_a_registry_registration_is_unknown(tmp_path, registry, severity):
    add_session(tmp_path, "/a", "s")
    write_files(tmp_path, {"storages/workspace.json": registry} if registry else {})
    report = inspect(tmp_path)
    assert severities(report) == {"registry-unreadable": severity}
    assert (report.workspaces, report.sessions.unregistered, report.sessions.identities[0].registered) == (None,) * 3


def test_the_header_decides_what_a_session_is_and_whose(tmp_path):
    register(tmp_path, {"/a/b": ["deep"], "/a-b": []})
    add_session(tmp_path, "/a/b", "deep", delegationDepth=1)
    add_session(tmp_path, "/a-b", "fork", parentSession="deep", file="session.jsonl")
    add_session(tmp_path, "/a-b", "both", origin="subagent", file="session.v3.jsonl.zstd")
    add_session(tmp_path, "/a-b", "both", padding=random.Random(0).randbytes(30_000).hex())
    splits = [(row.sessions.conversations, row.sessions.subagents) for row in inspect(tmp_path).workspaces]
    assert splits == [(0, 1), (2, 0)]


def test_a_limit_reads_the_unregistered_first_and_calls_the_rest_unknown(tmp_path):
    register(tmp_path, {"/a": ["a", "b"]})
    for name in "abc":
        add_session(tmp_path, "/a", name)
    sessions = inspect(tmp_path, maxSessions=1).sessions
    assert (sessions.decoded, sessions.truncated, sessions.unknown, sessions.unregistered.conversations) == (1, 2, 2, 1)
    assert inspect(tmp_path, includeHeaders=False).sessions.unknown == 3


@posix_only("it needs sparse files, and Linux's count of bytes read")
def test_only_headers_are_read(tmp_path, size):
    count = size(300, 10_000)
    for index in range(count):
        os.truncate(add_session(tmp_path, "/a", f"s{index}"), 2**26)
    inspect(tmp_path, maxSessions=1)
    before = psutil.Process().io_counters().read_chars
    sessions = inspect(tmp_path, maxSessions=count).sessions
    assert psutil.Process().io_counters().read_chars - before <= count * 8192 + 65536
    assert (sessions.conversations, len(sessions.identities)) == (count, 200)
