"""Commands and tools whose work grows with a home and a workspace."""

import re
import time
from functools import partial

from benchmarks.interfaces.timing import command_line, milliseconds, tool
from handrail.guard.records.journal import Journal
from handrail.rehearsal import Call
from tests.guard.records.test_journal import ENTRY
from tests.guard.storage.test_inspection import add_session
from tests.host.desk import granted, hand
from tests.site import Site
from tests.testing.replay.rig import rows_of, squares
from tests.world import write_files

FILES, CHANGED, SESSIONS, RECORDS, TRASHED, LINES = 2000, 20, 200, 2000, 20, 1000


def lived_in(dsh, times):
    """A conversation in a home that has been used for a while."""
    journal = Journal(dsh.home / "agent-guard", time.time)
    for _ in range(RECORDS * times):
        journal.open(ENTRY, durable=False)
    for index in range(SESSIONS * times):
        add_session(dsh.home, dsh.user_home / f"project-{index % 20}", f"s-{index}")
    workspace = dsh.user_home / "project"
    sources = {f"src/{index % 10}/{index}.py": f"value = {index}\n" * 50 for index in range(FILES * times)}
    rows = "".join(f"{index}\n" for index in range(100 * times))
    others = {"long.txt": "A line of an ordinary length, more or less.\n" * LINES * times, "rows.csv": f"n\n{rows}"}
    write_files(workspace, {**sources, **others, "cases.txt": "GET /items/${n}. The status is 200.\n"})
    chat = granted(dsh, "files 60 2000", workspace=workspace)
    chat.turn([hand("delete_path", path=name) for name in list(sources)[-TRASHED * times :]])
    chat.call(f"sed -i s/value/amount/ {' '.join(list(sources)[: CHANGED * times])}")
    return chat


def commands(dsh, chat, times, env):
    cli = partial(command_line, dsh, env, cwd=chat.workspace)

    def change():
        chat.call(f"sed -i s/^/x/ {' '.join(f'src/1/{10 * index + 1}.py' for index in range(CHANGED * times))}")

    listing = "test cases.txt --data rows.csv --list"
    for words in ("--help", "inspect", "checkpoints", "doctor guard", listing, "release", "install", "uninstall"):
        yield f"handrail {words}", milliseconds(partial(cli, *words.split()))
    yield "handrail check", milliseconds(partial(cli, "check", "rm -r src"))
    yield "handrail undo --yes", milliseconds(partial(cli, "undo", "--yes"), change)
    yield "/guard undo --yes", milliseconds(partial(chat.command, "/guard undo --yes"), change)
    change()
    for line in (
        *(f"/guard {words}" for words in ("status", "checkpoints", "undo", "snapshot")),
        *(f"/lark-notify {words}" for words in ("status", "test", "route")),
        *(f"/desktop-hand {words}" for words in ("status", "stop", "resume", "revoke", "authorize files 60 2000")),
    ):
        yield line, milliseconds(partial(chat.command, line))
    yield "handrail watchdog --once", milliseconds(partial(cli, "watchdog", "--once"))
    with Site() as site:
        (folder := dsh.user_home / "squares").mkdir()
        (recorded := squares(folder, site)).write_rows(rows_of(100 * times))
        yield "handrail test", milliseconds(partial(cli, "test", "cases.txt", "--data", recorded.data, cwd=folder))
    yield "handrail report", milliseconds(partial(cli, "report", recorded.runs[-1], cwd=folder))


def tools(chat, times):
    def trash_and_restore():
        deleted = chat.call(hand("delete_path", path="src/0")).text
        tool(chat, hand("restore_path", trash_id=re.search(r'"trashId": ?"(.*?)"', deleted)[1]))

    yield "a turn with the host's own read", milliseconds(partial(tool, chat, Call("read", {"file_path": "rows.csv"})))
    long = (chat.workspace / "long.txt").read_text()
    for call in (
        Call("guard_inspect", {"scope": ["workspaces", "sessions", "layout"]}),
        Call("guard_journal", {"action": "status"}),
        Call("jev_status"),
        Call("jev_decide", {"channel": "sufficient", "state": long}),
        Call("jev_gate", {"action": "rm -r src"}),
        hand("status"),
        hand("authorize", mode="files"),
        hand("policy_override", readonly=[f"private/{index}" for index in range(2 * times)]),
        hand("read_file", file_path="long.txt"),
        hand("list_dir", dir_path="src/1"),
        hand("list_trash"),
        hand("write_file", file_path="long.txt", content=long, overwrite=True),
    ):
        yield call.tool, milliseconds(partial(tool, chat, call))
    there_and_back = (
        hand("move_path", source="src/2", destination="two"),
        hand("move_path", source="two", destination="src/2"),
    )
    yield "desktop_hand_move_path, twice", milliseconds(partial(tool, chat, *there_and_back))
    yield "desktop_hand_delete_path, restore_path", milliseconds(trash_and_restore)
    for call in (hand("revoke"), hand("emergency_stop")):
        yield call.tool, milliseconds(partial(tool, chat, call))
    chat.command("/desktop-hand resume")
