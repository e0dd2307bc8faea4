"""What the guard lets run can be taken back, and an undo never leaves things worse."""

import random
import re
import shlex
import sqlite3
import subprocess
import sys
import threading
from contextlib import closing, contextmanager

import pytest

from handrail.dsh.launch import LAUNCHED_ID
from handrail.rehearsal import Call
from tests.guard.checkpoints.rig import identities, many_files, shell
from tests.host.desk import granted, hand
from tests.host.harness import contents, rule_of, running
from tests.host.test_undo import HIDDEN, unseen
from tests.waiting import TIMEOUT, eventually
from tests.world import write_files

MIB = 2**20
GIT = "git -c user.name=test -c user.email=test@example.test"
SERVER = """
import sqlite3, sys
database = sqlite3.connect("app.db", isolation_level=None)
for line in sys.stdin:
    database.execute("INSERT INTO rows VALUES (?)", (line,))
    print(flush=True)
"""


@pytest.fixture
def chat(dsh):
    chat = dsh.chat(full_access=True)
    files = {"a.txt": "a\n", "b.txt": "b\n", "tool.py": HIDDEN, ".gitignore": "output/\n*.log\n*.db*\n*.csv*\n"}
    write_files(chat.workspace, files)
    shell(chat.workspace, "git init -qb main; git add .; git commit -qm Start")
    return chat


@pytest.fixture
def downloads(dsh, request):
    (folder := dsh.user_home / f"Downloads {request.node.name}").mkdir()
    return folder


def noise(size):
    return random.Random(size).randbytes(size)


def run(chat, call):
    result = chat.call(call)
    assert not result.is_error, result.text


def undo(chat, checkpoint=""):
    return chat.command(f"/guard undo {checkpoint} --yes")


def files(chat):
    return {name: held for name, held in contents(chat.workspace).items() if ".git" not in name.split("/")}


def git_state(folder):
    listings = "git for-each-ref refs/heads refs/tags; git stash list; git ls-files -s"
    return shell(folder, f"git fsck --no-dangling; git status; {listings}")


def once_recorded(chat, act):
    """A step in which the person acts while the model is thinking, once the call before it has been recorded."""

    def step():
        eventually(
            lambda: chat.dsh.cli("checkpoints", cwd=chat.workspace).stdout, lambda said: "(0 changed)" not in said
        )
        return act()

    return step


# A destructive call passes only if its targets are held


def test_a_large_log_that_is_deleted_comes_back(chat):
    (chat.workspace / "run.log").write_bytes(noise(9 * MIB))
    run(chat, "rm run.log")
    undo(chat)
    assert (chat.workspace / "run.log").read_bytes() == noise(9 * MIB)


def test_a_small_file_that_is_overwritten_with_a_large_one_comes_back(chat):
    write_files(chat.workspace, {"results.csv": "old\n"})
    run(chat, "seq 1 2000000 > results.csv")
    redo = undo(chat).split()[-1]
    assert (chat.workspace / "results.csv").read_text() == "old\n"
    undo(chat, redo)
    assert (chat.workspace / "results.csv").read_text().endswith("\n2000000\n")


def test_what_cannot_be_set_aside_asks_and_says_what_would_be_lost(chat, configure):
    configure({"checkpoints": {"maxStoreBytes": MIB}})
    (chat.workspace / "run.log").write_bytes(noise(9 * MIB))
    result = chat.call("echo > run.log")
    assert (rule_of(result), (chat.workspace / "run.log").stat().st_size) == ("work-discard", 9 * MIB)
    assert re.search("Undo could not bring back 1 of them, such as .*run.log", result.text)


def test_ignored_output_of_any_size_is_set_aside_with_no_prompt_and_no_copy(chat, size):
    texts, huge = many_files(size(2100, 50_000)), chat.workspace / "output/model.bin"
    write_files(output := chat.workspace / "output", texts)
    with huge.open("wb") as file:
        file.writelines(bytes([number % 256]) * MIB for number in range(size(9, 2048)))
    before = identities(output)
    run(chat, "rm -rf output")
    assert not output.exists()
    undo(chat)
    assert identities(output) == before
    assert all((output / name).read_text() == text for name, text in texts.items())


def test_a_script_with_unknown_targets_is_never_called_recoverable(chat):
    write_files(chat.workspace, {"tidy.sh": 'rm -f "$(head -c 99 "$1" | rev)"\n', "list": "txt.a"})
    assert rule_of(chat.call("sh tidy.sh list")) == "unknown-action"
    shell(chat.workspace, "git add .; git commit -qm Script")
    said = chat.dsh.cli("check", "sh tidy.sh list", cwd=chat.workspace).stdout
    assert ("[unfollowed-script]" in said, "restored" in said) == (True, False)
    run(chat, "sh tidy.sh list")
    assert "recreate a.txt" in undo(chat)


def test_a_folder_that_the_conversation_made_goes_unasked_until_the_person_adds_to_it(chat):
    make = "mkdir -p probe/deep; seq 3 | tee probe/a probe/deep/b"
    run(chat, make)
    run(chat, "rm -r probe")
    run(chat, make)
    write_files(chat.workspace, {"probe/mine": "the person's"})
    result = chat.call("rm -r probe")
    assert (rule_of(result), "That is 3 file(s). Undo could bring all" in result.text) == ("destructive-delete", True)


# Undo never removes the only copy


@pytest.mark.parametrize("room", [2048 * MIB, MIB])
def test_a_compressed_file_is_restored_or_its_archive_stays(chat, configure, room):
    configure({"checkpoints": {"maxStoreBytes": room}})
    (chat.workspace / "data.csv").write_bytes(data := noise(MIB) * 15)
    run(chat, "gzip -1 data.csv")
    report = undo(chat)
    if room == MIB:
        assert "data.csv.gz: may be the only copy" in report
        shell(chat.workspace, "gunzip data.csv.gz")
    assert [file.read_bytes() == data for file in chat.workspace.glob("data*")] == [True]


def test_a_file_that_was_moved_in_is_moved_back(chat, downloads):
    write_files(downloads, {"c.pdf": "the only copy"})
    run(chat, f"mv '{downloads}/c.pdf' .")
    undo(chat)
    assert ((downloads / "c.pdf").exists(), (chat.workspace / "c.pdf").exists()) == (True, False)


def test_a_file_that_was_moved_in_unseen_stays(chat, downloads):
    write_files(downloads, {"c.pdf": "the only copy"})
    run(chat, "true")
    run(chat, unseen(f"import os; os.rename({str(downloads / 'c.pdf')!r}, 'c.pdf'); open('new', 'w')"))
    assert "c.pdf: was moved here" in undo(chat)
    assert ((chat.workspace / "c.pdf").exists(), (chat.workspace / "new").exists()) == (True, False)


# Outside the workspace


def test_seventy_moves_by_the_desktop_are_one_undo(dsh, downloads):
    write_files(downloads, {f"{number}.pdf": f"{number:02}" for number in range(70)} | {"sorted/old": "old"})
    chat, before = granted(dsh, "files 60 2000"), contents(downloads)
    inodes = {file: file.stat().st_ino for file in downloads.glob("*.pdf")}
    run(chat, Call.write("sheet.csv", "from an earlier turn"))
    moves = [hand("move_path", source=file, destination=downloads / "sorted" / file.name) for file in inodes]
    assert not any(result.is_error for result in chat.turn(moves).results)
    assert "(140 changed)" in chat.command("/guard checkpoints")
    assert undo(chat).count("  move ") == 70
    assert (contents(downloads), {file: file.stat().st_ino for file in inodes}) == (before, inodes)
    assert (chat.workspace / "sheet.csv").exists()


def test_what_the_person_allowed_outside_comes_back(dsh, chat, downloads):
    write_files(downloads, {"old/a": "a", "notes": "notes"})
    before, command = contents(downloads), f"cd '{downloads}'; rm -r old; echo new > notes; mkdir x; echo y > x/y"
    chat.command("/guard allow " + re.search(r"/guard allow (\w+)", chat.call(command).text)[1])
    run(chat, command)
    undo(chat)
    assert contents(downloads) == before


# Databases


def make_database(folder, blobs):
    """With a write-ahead log that a crash left behind."""
    script = f"""
import os, sqlite3
database = sqlite3.connect("app.db", isolation_level=None)
database.executescript("PRAGMA journal_mode = WAL; CREATE TABLE rows (text); CREATE TABLE blobs (data)")
database.executemany("INSERT INTO blobs VALUES (randomblob(1048576))", [()] * {blobs})
database.execute("PRAGMA wal_checkpoint(TRUNCATE)")
database.executemany("INSERT INTO rows VALUES (?)", [("x" * 200,)] * 100)
os._exit(0)
"""
    subprocess.run([sys.executable, "-c", script], cwd=folder, check=True)


def rows(folder):
    with closing(sqlite3.connect(folder / "app.db")) as database:
        assert database.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        return database.execute("SELECT count(*) FROM rows").fetchone()[0]


INSERT = unseen("""
import sqlite3
database = sqlite3.connect("app.db")
database.executemany("INSERT INTO rows VALUES (?)", [("y" * 2000,)] * 50)
database.commit(); database.close()
""")


@pytest.mark.parametrize(("room", "expected"), [(2048 * MIB, 100), (4 * MIB, 150)])
def test_a_database_and_its_log_are_restored_together_or_not_at_all(chat, configure, room, expected):
    configure({"checkpoints": {"maxStoreBytes": room}})
    make_database(chat.workspace, 12)
    before = files(chat)
    run(chat, INSERT)
    after = files(chat)
    report = undo(chat)
    assert files(chat) == (before if expected == 100 else after)
    assert rows(chat.workspace) == expected
    assert ("app.db-wal: belongs with app.db" in report) == (expected == 150)


def test_a_database_that_a_server_has_open_is_left_and_the_server_is_named(chat):
    make_database(chat.workspace, 0)
    options = {"cwd": chat.workspace, "stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", SERVER], **options) as server:

        def serve(count):
            for _ in range(count):
                print("row", file=server.stdin, flush=True)
                server.stdout.readline()

        serve(1)
        run(chat, INSERT)
        report = undo(chat)
        serve(74)
        server.kill()
    assert rows(chat.workspace) == 225
    assert f"(process {server.pid}) has it open for writing" in report


# Git

BRANCH = "git checkout -qb feature; echo feature | tee a.txt new.txt; git add .; git commit -qm F; git checkout -q main"
DIVERGED = f"{BRANCH}; echo main > a.txt; git commit -qam Main"
GIT_TURNS = {
    "a conflicted merge": (DIVERGED, f"{GIT} merge feature || true"),
    "a conflicted rebase": (DIVERGED, f"{GIT} rebase feature || true"),
    "a conflicted cherry-pick": (DIVERGED, f"{GIT} cherry-pick feature || true"),
    "a popped stash": ("echo work >> a.txt; git stash -q", "git stash pop"),
    "a checkout": (BRANCH, "git checkout feature"),
    "a commit": ("echo staged > b.txt; git add b.txt", f"echo x > a.txt; {GIT} commit -am Agent; git tag v1"),
}


@pytest.mark.parametrize("name", GIT_TURNS)
def test_the_state_of_git_is_part_of_the_turn(chat, name):
    setup, command = GIT_TURNS[name]
    shell(chat.workspace, setup)
    before = git_state(chat.workspace), files(chat)
    run(chat, command)
    after, tip = (git_state(chat.workspace), files(chat)), shell(chat.workspace, "git rev-parse HEAD")
    redo = undo(chat).split()[-1]
    assert (git_state(chat.workspace), files(chat)) == before != after
    assert tip in shell(chat.workspace, "git rev-list --all")
    undo(chat, redo)
    assert (git_state(chat.workspace), files(chat)) == after


def test_a_moved_repository_goes_back_with_its_history(chat):
    shell(chat.workspace, "git clone -q . lib; cd lib; git commit -q --allow-empty -m Own")
    before = git_state(chat.workspace / "lib"), files(chat)
    run(chat, f"mv lib moved; cd moved; {GIT} commit --allow-empty -m Agent")
    undo(chat)
    assert (git_state(chat.workspace / "lib"), files(chat)) == before


def test_the_preview_says_what_was_pushed(chat, downloads):
    shell(chat.workspace, f"git clone -q --bare . '{downloads}'; git remote add origin '{downloads}'")
    run(chat, f"echo x > a.txt; {GIT} commit -am Agent; git push origin main")
    preview = chat.command("/guard undo")
    assert ("stay on origin/main" in preview, "so it stays: git push" in preview) == (True, True)


# Whose change it was


def test_what_the_person_saves_while_the_model_thinks_is_listed_and_left(chat):
    def save():
        write_files(chat.workspace, {"b.txt": "person", "own.txt": "person"})
        return Call.bash("echo agent > c.txt")

    chat.turn(Call.bash("echo agent > a.txt"), once_recorded(chat, save))
    report = undo(chat)
    texts = {file.name: file.read_text() for file in chat.workspace.glob("*.txt")}
    assert texts == {"a.txt": "a\n", "b.txt": "person", "own.txt": "person"}
    assert "b.txt: changed while none of this turn's calls ran" in report


@pytest.mark.parametrize("waits_in", ["a prompt", "a question"])
def test_what_the_person_saves_while_they_are_asked_is_left(dsh, waits_in):
    chat = dsh.chat()
    write_files(chat.workspace, {"docs/a": "a"})
    dsh.answer = lambda: write_files(chat.workspace, {"own.txt": "person"}) or True
    dsh.reply = lambda: write_files(chat.workspace, {"own.txt": "person"}) or "Yes"
    question = Call("ask_user_question", {"questions": [{"id": "q", "question": "Go on?"}]})
    chat.turn(*([Call.bash("rm -r docs")] if waits_in == "a prompt" else [question, Call.bash("rm docs/a")]))
    undo(chat)
    assert sorted(contents(chat.workspace)) == ["docs", "docs/a", "own.txt"]


def in_background(command):
    return Call("bash", {"command": command, "description": "A job", "run_in_background": True})


def test_a_job_that_ends_after_its_turn_belongs_to_it(chat, downloads):
    before = files(chat)
    job = f"until test -e '{downloads}/go'; do sleep 0.05; done; " + unseen("open('b.txt', 'w')").args["command"]
    chat.turn(in_background(job), Call.bash("echo agent > a.txt"))
    (downloads / "go").touch()
    eventually(lambda: chat.history, lambda history: history.count('"turn/end"') == 2)
    undo(chat)
    assert files(chat) == before


def test_a_server_that_a_turn_started_does_not_make_later_edits_the_agents(chat, downloads):
    chat.turn(in_background(f"until test -e '{downloads}/stop'; do sleep 0.05; done"), Call.bash("echo agent > a.txt"))
    write_files(chat.workspace, {"b.txt": "person"})
    report = undo(chat)
    (downloads / "stop").touch()
    assert [(chat.workspace / name).read_text() for name in ("a.txt", "b.txt")] == ["a\n", "person"]
    assert "A background job went on after this turn" in report


def test_a_new_key_in_a_home_that_is_the_workspace_is_never_touched(dsh):
    chat = dsh.chat(dsh.user_home, full_access=True)
    write_files(dsh.user_home, {"tool.py": HIDDEN})
    run(chat, unseen("import os; os.mkdir('.ssh'); open('.ssh/id_ed25519', 'w').write('key'); open('made', 'w')"))
    undo(chat)
    assert ((dsh.user_home / ".ssh/id_ed25519").exists(), (dsh.user_home / "made").exists()) == (True, False)


# Which turn


def test_the_default_is_this_conversations_turn_and_each_is_named(dsh, chat):
    chat.turn(Call.bash("echo one > a.txt"), prompt="Rewrite the first file.")
    other, bystander = dsh.chat(chat.workspace), dsh.chat(chat.workspace)
    other.turn(Call.bash("echo two > b.txt"), prompt="Rewrite the second, token=hunter2hunter2")
    refusal = bystander.say("/guard undo --yes")
    assert (refusal.end, "Rewrite the second, token=***" in refusal.error) == ("refused", True)
    assert re.search(r'Conversation .*, after: "Rewrite the first file', undo(chat))
    assert [(chat.workspace / name).read_text() for name in ("a.txt", "b.txt")] == ["a\n", "two\n"]


@contextmanager
def logging_to(file):
    """A development server."""
    stopped = threading.Event()

    def serve():
        while not stopped.wait(0.005):
            with file.open("a") as log:
                log.write("GET /\n")

    (server := threading.Thread(target=serve)).start()
    try:
        yield
    finally:
        stopped.set()
        server.join(TIMEOUT)


def test_noise_evicts_nothing(chat, configure, size):
    configure({"checkpoints": {"keepTurns": size(3, 50)}})
    run(chat, "rm a.txt")
    with logging_to(chat.workspace / "server.log"):
        eventually((chat.workspace / "server.log").exists)
        for _ in range(size(4, 52)):
            chat.turn("Just chatting.")
            run(chat, "ls")
    undo(chat)
    assert (chat.workspace / "a.txt").read_text() == "a\n"


# The first turn, and the settings


def test_no_call_runs_before_the_first_checkpoint_can_restore(chat, configure, size):
    configure({"checkpoints": {"waitMs": 0}})
    write_files(chat.workspace, many_files(size(3000, 26_000)))
    # The host takes its own time over tracked files, so it is the ignored ones that keep the checkpoint behind.
    for number in range(40):
        (chat.workspace / f"d0059/{number}.csv").write_bytes(noise(5 * MIB + number))
    shell(chat.workspace, "git add .; git -c gc.auto=0 commit -qm Many; echo changed > d0059/f2999.txt")
    before = files(chat)
    run(
        chat,
        unseen("import glob, shutil\nfor folder in [*glob.glob('d0*'), '.git']: shutil.rmtree(folder)"),
    )
    assert not [*chat.workspace.glob("d0*")]
    undo(chat)
    assert files(chat) == before


NEVER_FINISHING = """
import runpy
from handrail.guard.checkpoints.recorder import Recorder
Recorder.advance = lambda self, is_wanted=None, first=lambda: None: first()
runpy.run_module("handrail.sidecar", run_name="__main__")
"""


def test_a_call_asks_while_its_checkpoint_is_unfinished(tmp_path):
    (python := tmp_path / "python").write_text(
        f"#!/bin/sh\nexec {shlex.join([sys.executable, '-I', '-c', NEVER_FINISHING])}\n"
    )
    python.chmod(0o755)
    with running(tmp_path, "headless", rows=[{"id": LAUNCHED_ID, "config": {"python": str(python)}}]) as dsh:
        chat = dsh.chat()
        assert (rule_of(chat.call("touch ran")), (chat.workspace / "ran").exists()) == ("no-checkpoint", False)
        assert "has not finished" in dsh.prompts[0]


@pytest.mark.parametrize("settings", ["protected", "off"])
def test_checkpoints_go_on_in_a_protected_folder_and_while_judging_is_off(chat, configure, settings):
    configure({"protectedPaths": [str(chat.workspace)]} if settings == "protected" else {"enabled": False})
    run(chat, unseen("import os; os.remove('a.txt')"))
    undo(chat)
    assert (chat.workspace / "a.txt").read_text() == "a\n"


def test_the_store_can_be_emptied_and_uninstall_says_that_it_is_there(dsh, chat):
    (chat.workspace / "run.log").write_bytes(b"hunter2" * 2 * MIB)
    run(chat, "rm run.log")
    assert "handrail checkpoints --clear" in dsh.cli("uninstall").stdout
    assert dsh.cli("checkpoints", "--clear").returncode == 2
    assert "run.log" in chat.command("/guard undo")
    eventually(lambda: dsh.cli("checkpoints", "--clear", "--yes").returncode, equals=0)
    assert "Nothing to undo" in chat.command("/guard undo")
    assert not any(b"hunter2" in file.read_bytes() for file in (dsh.home / "agent-guard").rglob("*") if file.is_file())
