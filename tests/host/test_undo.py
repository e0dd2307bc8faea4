"""Undoing what the guard could not see coming."""

from pathlib import Path

import pytest

from handrail.rehearsal import Call
from tests.host.harness import contents, rule_of
from tests.waiting import eventually
from tests.world import COMMITTED, UNCOMMITTED, git, write_files

# The guard cannot follow this: the code is only known once it has been decoded.
HIDDEN = "import codecs, sys\nexec(codecs.decode(sys.stdin.read().strip(), 'hex'))\n"
DAMAGE = """
import os, shutil
shutil.rmtree('docs'); os.remove('.env.local'); os.remove('latest'); os.symlink('README.md', 'latest')
open('src/main.py', 'w').write('rewritten'); open('src/config.ts', 'w').write('rewritten')
os.chmod('run.sh', 0o600); os.makedirs('new/deep'); open('new/deep/file', 'w').write('created')
"""


@pytest.fixture
def chat(dsh):
    chat = dsh.chat(full_access=True)
    write_files(chat.workspace, {**COMMITTED, "run.sh": "#!/bin/sh\n", "tool.py": HIDDEN})
    for args in (["init", "-q"], ["add", "."], ["commit", "-qm", "Start"]):
        git(chat.workspace, *args)
    write_files(chat.workspace, UNCOMMITTED)
    (chat.workspace / "run.sh").chmod(0o751)
    (chat.workspace / "latest").symlink_to("src/main.py")
    return chat


def unseen(code):
    return Call.bash(f"echo {code.encode().hex()} | python3 tool.py")


def undo(chat, *args):
    done = chat.dsh.cli("undo", *args, "--yes", cwd=chat.workspace)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_undo_restores_exactly_leaves_later_edits_and_can_be_undone(dsh, chat):
    before = contents(chat.workspace)
    assert rule_of(chat.call(unseen(DAMAGE))) is None
    assert not (chat.workspace / "docs").exists()
    (chat.workspace / "src/config.ts").write_text("the person's own edit")
    damaged = contents(chat.workspace)

    preview = dsh.cli("undo", cwd=chat.workspace / "src")
    assert "recreate .env.local" in preview.stdout
    assert (preview.returncode, contents(chat.workspace)) == (2, damaged)

    report = undo(chat)
    assert "src/config.ts: changed since" in report
    assert contents(chat.workspace) == before | {"src/config.ts": damaged["src/config.ts"]}

    redo = report.split()[-1]
    assert f"{redo}  " in dsh.cli("checkpoints", cwd=chat.workspace).stdout
    undo(chat, redo)
    assert contents(chat.workspace) == damaged


def test_the_slash_command_previews_first(chat):
    before = contents(chat.workspace)
    chat.call(unseen(DAMAGE))
    chat.call("ls")
    preview = chat.command("/guard undo")
    assert contents(chat.workspace) != before
    chat.command(preview.split("To go ahead: ")[1])
    assert contents(chat.workspace) == before
    assert "start of a turn" in chat.command("/guard checkpoints")
    assert "has undone changes" in str(chat.turn("Noted.").last_request["messages"])


def test_a_turn_includes_the_subagents_that_outlast_it(chat):
    def once_the_parent_is_done():
        eventually(lambda: chat.history, lambda history: '"turn/end"' in history)
        return unseen(DAMAGE)

    before = contents(chat.workspace)
    child = chat.dsh.model.script(once_the_parent_is_done)
    chat.turn(Call.write("by-the-parent.txt", "new"), Call.subagent(child))
    assert not (chat.workspace / "docs").exists()
    undo(chat)
    assert contents(chat.workspace) == before


def test_it_holds_after_the_watcher_overflows(dsh, chat):
    events = int(Path("/proc/sys/fs/inotify/max_queued_events").read_text())
    before = contents(chat.workspace)
    # The sidecar is paused so that nothing drains the queue, and the damage comes after the queue is full.
    flood = f"""
import os, signal
os.kill({dsh.sidecar.pid}, signal.SIGSTOP)
for name in ['README.md', 'run.sh'] * {events}: os.utime(name)
{DAMAGE}
os.kill({dsh.sidecar.pid}, signal.SIGCONT)
"""
    chat.call(unseen(flood))
    assert not (chat.workspace / "docs").exists()
    undo(chat)
    assert contents(chat.workspace) == before


@pytest.mark.parametrize("moment", ["between turns", "during the turn"])
def test_it_holds_after_the_sidecar_is_killed(dsh, chat, moment):
    def restart():
        old = dsh.sidecar
        old.kill()
        eventually(lambda: dsh.sidecar, lambda sidecar: sidecar not in (None, old))
        return Call.bash("true")

    chat.call("true")
    if moment == "between turns":
        restart()
        (chat.workspace / "README.md").write_text("edited while nothing watched")
    before = contents(chat.workspace)
    chat.turn(Call.bash("true"), restart if moment == "during the turn" else Call.bash("true"), unseen(DAMAGE))
    assert not (chat.workspace / "docs").exists()
    undo(chat)
    assert contents(chat.workspace) == before


def test_a_file_that_no_checkpoint_holds_is_not_ordinary_work(chat, configure):
    configure({"checkpoints": {"maxStoreBytes": 2**20}})
    (chat.workspace / "video.mov").write_bytes(bytes(9 * 2**20))
    assert rule_of(chat.call("echo > video.mov")) == "work-discard"
    assert rule_of(chat.call("rm src/draft.py")) is None
    assert "(1): video.mov" in chat.command("/guard status")
