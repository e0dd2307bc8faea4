import shutil

import pytest

from handrail.api import tidy
from handrail.core.language import Text
from handrail.testing.store.quarantine import RunRegistry, RunResources
from tests.host.harness import contents
from tests.testing.replay.rig import squares


@pytest.fixture
def workspace(tmp_path, site):
    return squares(tmp_path, site)


def test_only_the_latest_runs_are_kept(workspace):
    workspace.configure(keepRuns=3)
    folders = [workspace.suite().run().folder for _ in range(5)]
    assert set(workspace.runs) == set(folders[-3:])


def test_what_handrail_did_not_write_stays(workspace, tmp_path_factory):
    (old,) = workspace.runs
    elsewhere = shutil.copytree(old, tmp_path_factory.mktemp("archive") / old.name)
    copy = shutil.copytree(old, old.with_name("run-20000101-000000-aaaaaa"))
    old.with_name("run-20000101-000000-bbbbbb").symlink_to(elsewhere)
    (old / "evidence/notes.txt").write_text("mine")
    shutil.rmtree(old / "instances")
    (old / "instances").symlink_to(elsewhere / "instances")
    before = contents(elsewhere), contents(copy)
    workspace.configure(keepRuns=1)
    workspace.suite().run()
    assert sorted(contents(old)) == [".gitignore", "evidence", "evidence/notes.txt", "instances"]
    assert (contents(elsewhere), contents(copy), len(workspace.runs)) == (*before, 4)


def test_a_live_run_and_the_one_behind_a_quarantine_stay(workspace):
    registry = RunRegistry(workspace.folder / "testing")
    (plain,), live, held, latest = workspace.runs, *(workspace.suite().run().folder for _ in range(3))
    claim = registry.claim(live)
    registry.impose(RunResources(folder=str(held)), Text.plain("It hangs"))
    workspace.configure(keepRuns=1)
    tidy(workspace=workspace.folder, dsh_home=workspace.folder)
    claim.give_up()
    assert (set(workspace.runs), plain.exists()) == ({live, held, latest}, False)
