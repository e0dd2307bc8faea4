"""What `handrail doctor` says of hosts that it does not start, and what works with no bundled DSH."""

import subprocess
import sys

import pytest

from handrail.cli.doctor import diagnosis, hosts
from handrail.core.errors import UserError
from handrail.dsh import launch
from handrail.dsh.compatibility import HostRecord
from handrail.dsh.install import install
from tests.world import write_files


@pytest.fixture
def home(tmp_path):
    install(home := tmp_path / ".dsh")
    return home


def start(home, version="0.2.2", **found):
    """As the bridge reports a DSH from npm. Returns its package's manifest."""
    write_files(home.parent, {"npm/package.json": version})
    manifest = home.parent / "npm/package.json"
    found = {"profile": "web", "seams": {"gate": True}, **found}
    HostRecord(home).saw_server(executable=sys.executable, manifest=str(manifest), version=version, **found)
    return manifest


def said(home):
    (check,) = hosts.checks(home)
    return "ok" if check.ok else "note" if check.optional else "FAIL", check.detail.en


def test_it_vouches_for_a_host_only_once_seen_and_only_until_it_is_upgraded(home):
    assert said(home)[0] == "note"
    assert "nothing is known of yours" in said(home)[1]
    manifest = start(home)
    assert said(home)[0] == "ok"
    assert "DSH 0.2.2 is supported, and no seam is missing. Seams found: gate. No call has come" in said(home)[1]
    manifest.write_text("0.10.0")
    assert said(home)[0] == "note"
    assert "has changed" in said(home)[1]


def test_a_host_without_the_gate_fails(home):
    start(home, seams={"gate": False})
    assert said(home)[0] == "FAIL"
    assert "NOT PROTECTING" in said(home)[1]


@pytest.mark.parametrize("damage", ["", "[]", '{"format": 1, "colour": 1}', '{"format": 2}'])
def test_a_damaged_record_counts_as_none(home, damage):
    write_files(home, {"handrail/hosts/a.json": damage})
    assert said(home)[0] == "note"


def test_a_bridge_from_another_version_is_named(home):
    start(home)
    (home / "handrail/bridge/seams.js").unlink()
    assert [check.name for check in hosts.checks(home) if not check.ok] == ["bridge"]


def test_a_running_dsh_that_has_not_loaded_handrail_fails(home):
    write_files(home.parent, {"bin/dsh": "print(flush=True); input()"})
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, home.parent / "bin/dsh"], env={"DSH_HOME": str(home)}, **pipes) as other:
        other.stdout.readline()
        mark, words = said(home)
        other.communicate(b"\n")
    assert (mark, f"NOT PROTECTING the DSH that is running on this home (process {other.pid})" in words) == (
        "FAIL",
        True,
    )


class TestWithNoBundledDsh:
    @pytest.fixture(autouse=True)
    def _no_wheel(self, monkeypatch, tmp_path):
        monkeypatch.setitem(sys.modules, "deepseek_harness_runtime", None)
        monkeypatch.setenv("PATH", f".:{tmp_path / 'bin'}")
        monkeypatch.delenv(launch.OWN_DSH, raising=False)
        monkeypatch.chdir(tmp_path)

    def gate(self, home):
        return next(check for _, check in diagnosis.diagnose(home, "guard") if check.name == "gate")

    def test_doctor_fails_until_the_persons_own_has_checked_a_call(self, home):
        assert (self.gate(home).ok, self.gate(home).optional) == (False, False)
        start(home, has_checked=True)
        assert (self.gate(home).ok, self.gate(home).optional) == (False, True)

    def test_the_one_on_the_path_is_started_but_none_from_the_current_folder(self, home, tmp_path):
        (tmp_path / "bin").mkdir()
        (tmp_path / "dsh").touch(0o755)
        with pytest.raises(UserError, match="handrail install"):
            launch.Launch(home, "web").argv()
        (tmp_path / "dsh").rename(tmp_path / "bin/dsh")
        program, *_, patch = launch.Launch(home, "web").argv()
        assert program == str(tmp_path / "bin/dsh")
        assert "webfix" not in (home / patch).read_text()

    def test_a_chosen_one_that_is_not_there_is_named(self, home):
        with pytest.raises(UserError, match="HANDRAIL_DSH names /no/dsh"):
            launch.Launch(home, "web", env={"HANDRAIL_DSH": "/no/dsh"}).argv()
