import os
import re
import shutil
import sqlite3
import tempfile
from contextlib import closing, suppress
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from handrail.core.errors import UserError
from handrail.guard.checkpoints import Fate
from handrail.guard.checkpoints.disk.watcher import Watcher
from tests.guard.checkpoints.rig import Rig, picture
from tests.systems import WINE, needs_links, posix_only

FILES = {"a.txt": "a\n", "run.sh": "echo\n", ".env.local": "KEY=1\n", "src/b.py": "b\n", "src/deep/c.py": "c\n"}
DAMAGE = {
    "rewrite": "echo other > a.txt",
    "same size and time": "cp -p a.txt ../was; echo z > a.txt; touch -r ../was a.txt",
    "delete": "rm -r src .env.local",
    "create": "mkdir -p new/empty; echo n > new/n",
    "modes": "chmod 755 run.sh; chmod 500 src/deep",
    "rename a folder": "mv src lib2; echo more >> lib2/b.py",
    "swap two folders": "mv src x; mv empty src; mv x empty",
    "file to folder": "rm a.txt; mkdir a.txt; echo x > a.txt/x",
    "folder to file": "rm -r src; echo x > src",
    "folder to link": "mv src ../moved; ln -s ../moved src",
    "retarget a link": "ln -sfn nowhere link",
    "link to file": "rm link; echo x > link",
    "empty folder": "rmdir empty",
    "new hard link": "ln a.txt twin; echo more >> twin",
    "odd names": r"""echo x > "$(printf '\377\n\033')"; rm "$(printf 'caf\351')" """,
    "everything": 'rm -r "$PWD"',
    "replace the workspace": 'mv "$PWD" ../old; mkdir ../project; echo x > ../project/x',
}
NOT_EVERYWHERE = {
    "modes": posix_only("Windows has no permission bits"),
    "odd names": posix_only("Windows forbids such names"),
    **dict.fromkeys(("folder to link", "retarget a link", "link to file"), needs_links),
}


@pytest.fixture
def project(rig):
    rig.write(FILES)
    rig.shell(r"""mkdir empty; chmod 600 .env.local; echo x > "$(printf 'caf\351')" """)
    if not WINE:  # It would show the link as a second name for whatever is at `a.txt`.
        rig.shell("ln -s a.txt link")
    return rig


@pytest.mark.parametrize(
    "script", [pytest.param(DAMAGE[name], id=name, marks=NOT_EVERYWHERE.get(name, ())) for name in DAMAGE]
)
def test_damage_is_undone_and_the_undo_can_be_undone(project, script):
    before = project.picture()
    with project.turn():
        project.shell(script)
    after = project.picture()

    project.plan().preview().zh.encode()
    assert project.picture() == after != before
    report = project.undo()
    assert project.picture() == before
    assert project.plan().is_empty
    project.undo(re.search(r"handrail undo (\d+)", report)[1])
    assert project.picture() == after


NAMES = st.lists(st.sampled_from("abc"), min_size=1, max_size=3).map("/".join)
VERBS = st.sampled_from(["write", "write", "write", "mkdir", "remove", "move", "link", "chmod", "secure"])
OPERATIONS = st.lists(st.tuples(VERBS, NAMES, NAMES, st.binary(max_size=2)), min_size=3, max_size=12)
FEWER = settings(max_examples=settings().max_examples // 3)


def perform(rig, operations):
    for verb, name, other, data in operations:
        path = rig.folder / name
        with suppress(OSError, RuntimeError):
            match verb:
                case "write":
                    path.parent.mkdir(parents=True, exist_ok=True)
                    path.write_bytes(data)
                case "mkdir":
                    path.mkdir(parents=True)
                case "remove":
                    shutil.rmtree(path) if path.is_dir() and not path.is_symlink() else path.unlink()
                case "move":
                    path.rename(rig.folder / other)
                case "link":
                    path.symlink_to(other)
                case "chmod":
                    path.chmod(0o700 | sum(data) & 0o77)
                case "secure":
                    rig.secure(name)


@FEWER
@given(turns=st.lists(st.tuples(OPERATIONS, OPERATIONS), min_size=1, max_size=3), keep_saves=st.sampled_from([1, 99]))
def test_any_turn_is_undone_exactly(turns, keep_saves):
    with tempfile.TemporaryDirectory() as root, closing(Rig(Path(root), keep_saves=keep_saves)) as rig:
        for by_person, by_agent in turns:
            perform(rig, [operation for operation in by_person if operation[0] != "secure"])
            before = rig.picture()
            rig.begin()
            turn = rig.history()[0].id
            perform(rig, by_agent)
            rig.end()
            after = rig.picture()
            rig.undo(turn)
            assert rig.picture() == before
            if after != before:
                rig.undo(rig.history()[0].id)
                assert rig.picture() == after


@FEWER
@given(start=OPERATIONS, by_agent=OPERATIONS, by_person=OPERATIONS)
def test_nothing_that_the_person_wrote_afterwards_is_lost(start, by_agent, by_person):
    with tempfile.TemporaryDirectory() as root, closing(Rig(Path(root))) as rig:
        perform(rig, [operation for operation in start if operation[0] != "secure"])
        with rig.turn():
            perform(rig, by_agent)
        after = rig.picture()
        perform(rig, [operation for operation in by_person if operation[0] != "secure"])
        own = {item for item in rig.picture().items() if item not in after.items()}
        rig.undo()
        assert own <= set(rig.picture().items())


def test_without_a_watcher_every_checkpoint_walks_the_tree(project, monkeypatch):
    monkeypatch.setattr(Watcher, "_restart", Watcher.close)
    before = project.picture()
    with project.turn():
        project.shell(DAMAGE["same size and time"] + "; rm -r src")
    project.undo()
    assert project.picture() == before


def test_what_changed_since_is_listed_and_left_alone(project):
    with project.turn():
        project.shell("echo agent | tee a.txt run.sh; mkdir new; echo agent > new/agent")
    project.write({"a.txt": "person", "new/own": "person", "src/b.py": "person"})
    report = project.undo()
    assert [project.text(name) for name in ("a.txt", "new/own", "src/b.py", "run.sh")] == ["person"] * 3 + ["echo\n"]
    assert not (project.folder / "new/agent").exists()
    assert "a.txt: changed since" in report
    assert "new: holds files that stay" in report


def test_each_path_is_checked_again_after_the_preview(project):
    with project.turn():
        project.shell("echo agent | tee a.txt run.sh made; rm src/b.py .env.local")
    plan = project.plan()
    project.shell("echo person | tee a.txt made .env.local; mv src ../outside; ln -s ../outside src")
    outside = picture(project.root / "outside")
    project.cli.undo(plan)
    assert [project.text(name) for name in ("a.txt", "made", ".env.local", "run.sh")] == ["person\n"] * 3 + ["echo\n"]
    assert picture(project.root / "outside") == outside


@pytest.mark.parametrize("link", ["ln -sf", "ln -f"])
def test_undo_never_writes_through_a_link(project, link):
    with project.turn():
        project.shell(f"echo outside > ../outside; {link} ../outside a.txt")
    project.undo()
    assert (project.root / "outside").read_text() == "outside\n"
    assert project.text("a.txt") == "a\n"


def test_the_default_is_the_last_turn_that_changed_files(project):
    for script in ("echo 1 > src/b.py", "echo 2 > run.sh", "mkdir __pycache__", "true"):
        with project.turn():
            project.shell(script)
    assert [checkpoint.changed for checkpoint in project.history()] == [0, 0, 1, 1]
    project.undo()
    assert (project.text("src/b.py"), project.text("run.sh")) == ("1\n", "echo\n")


def test_an_older_turn_is_undone_on_its_own(project):
    for script in ("echo 1 | tee a.txt src/b.py", "echo 2 | tee a.txt run.sh"):
        with project.turn():
            project.shell(script)
    project.undo(project.history()[-1].id)
    assert [project.text(name) for name in ("a.txt", "run.sh", "src/b.py")] == ["2\n", "2\n", "b\n"]


def test_a_running_turn_can_be_undone_from_outside(project):
    before = project.picture()
    project.begin()
    project.shell("rm -r src; echo x > x")
    assert "still running" in project.undo()
    assert project.picture() == before
    project.write({"later": "x"})
    project.end()
    project.undo()
    assert project.picture() == before


def test_the_checkpoint_before_a_destructive_call_brings_back_work_of_the_same_turn(project):
    with project.turn():
        project.write({"drafts/one": "1", "a.txt": "edited"})
        assert project.secure("drafts", "src") == []
        project.shell("rm -r drafts src")
    project.undo(project.history()[0].id)
    assert [project.text(name) for name in ("drafts/one", "src/deep/c.py", "a.txt")] == ["1", "c\n", "edited"]


def test_a_destructive_call_with_unknown_targets_saves_everything(project):
    with project.turn():
        project.write({"draft": "1"})
        middle = project.picture()
        project.secure()
        project.shell("rm -r ./*")
    project.undo(project.history()[0].id)
    assert project.picture() == middle


def test_damaged_content_is_not_restored(project):
    with project.turn():
        project.write({"a.txt": "agent"})
    with closing(sqlite3.connect(next(project.store.glob("*/*.sqlite")))) as database, database:
        database.execute("UPDATE contents SET data = x'00'")
    assert "damaged" in project.undo()
    assert project.text("a.txt") == "agent"


@pytest.mark.parametrize("checkpoint", ["", "abc", "999", "-1", "2", "²", "9" * 5000, "\udcff"], ids=range(8))
def test_a_bad_id_is_refused(project, checkpoint):
    with pytest.raises(UserError, match="no checkpoint"):
        project.plan(checkpoint)
    with project.turn():
        pass
    with pytest.raises(UserError, match="no checkpoint"):
        project.plan(checkpoint)


def test_looking_at_an_unknown_workspace_creates_nothing(project):
    project.end()
    assert project.history() == []
    assert "Nothing to undo" in project.undo()
    assert "no checkpoints yet" in project.status()
    assert project.cli.would_hold(project.workspace, str(project.folder / "a.txt"), Fate.REWRITTEN)
    assert os.listdir(project.root) == ["project"]


def test_a_subfolder_leads_to_its_workspace(project):
    deep = str(project.folder / "src/deep")
    assert project.cli.workspace_of(deep) == deep
    project.begin()
    assert project.cli.workspace_of(deep) == project.workspace
