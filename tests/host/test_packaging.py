"""The ways of installing Handrail, and of upgrading it, each tried from outside the checkout."""

import os
import shutil
import subprocess
import sys
import venv
from contextlib import contextmanager
from pathlib import Path
from urllib.request import url2pathname

import pytest

from handrail.rehearsal import Call, ScriptedModel
from tests.host.harness import FULL_ACCESS, contents
from tests.host.runs import copy_examples
from tests.world import git, write_files

ROOT = Path(__file__).parents[2]
RELEASE = "a507ccd"
REPLAY = "test", "orders.md", "--data", "orders.csv", "--strict"


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, encoding="utf-8", check=False, timeout=900, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture
def clone(tmp_path):
    """A repository of the working tree as it is now."""
    clone = tmp_path / "扶手 a clone"
    for name in git(ROOT, "ls-files", "--cached", "--others", "--exclude-standard").stdout.splitlines():
        if (ROOT / name).exists():
            (clone / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(ROOT / name, clone / name)
    for args in (["init", "-q"], ["add", "."], ["commit", "-qm", "Copy"]):
        git(clone, *args)
    return clone


def demo(*command, cwd, language, **env):
    text = run(*command, "demo", cwd=cwd, env={**os.environ, "LC_ALL": language, **env})
    assert "[emit-script]" in text
    assert "path-as-identity-mismatch" in text
    report = Path(url2pathname(text.rpartition("file://")[2].strip()))
    assert "tea.json" in report.read_text(encoding="utf-8")
    shutil.rmtree(report.parent)
    return text


@contextmanager
def shop(checkout, workspace):
    """That checkout's example shop, with its cases and their recordings in the workspace."""
    examples = checkout / "examples/shop"
    with subprocess.Popen([sys.executable, examples / "app.py", "--port", "0"], stdout=subprocess.PIPE) as server:
        try:
            workspace.mkdir()
            copy_examples(examples, workspace, "http://127.0.0.1:8123", server.stdout.readline().split()[-1].decode())
            yield
        finally:
            server.terminate()


@pytest.mark.parametrize("source", ["wheel", pytest.param("git", marks=pytest.mark.long)])
def test_an_installed_package_runs_the_demo_and_replays_the_shop(clone, tmp_path, source):
    if source == "wheel":
        run(sys.executable, "-m", "build", "--outdir", tmp_path / "dist", clone)
    requirement = next((tmp_path / "dist").glob("*.whl")) if source == "wheel" else f"git+{clone.as_uri()}"
    environment = tmp_path / "环境 env"
    venv.create(environment, symlinks=True)
    pip = [sys.executable, "-m", "pip", "--python", environment]
    run(*pip, "install", "--no-compile", "-c", ROOT / "constraints.txt", requirement)
    shutil.rmtree(clone)
    assert "all four were refused" in demo(environment / "bin/handrail", cwd=tmp_path, language="C")
    with shop(ROOT, workspace := tmp_path / "shop"):
        env = os.environ | {"DSH_HOME": str(tmp_path / ".dsh"), "DEEPSEEK_API_KEY": "", "LC_ALL": "C"}
        assert "all 6 PASS" in run(environment / "bin/handrail", *REPLAY, cwd=workspace, env=env)


@pytest.mark.long
def test_a_clone_of_the_last_release_is_upgraded_as_the_changelog_says_and_nothing_is_lost(clone, tmp_path):
    """`test_released.py` opens every stored format. Here the release itself runs, in the environment that it made."""
    checkout, home, workspace = tmp_path / "handrail", tmp_path / ".dsh", tmp_path / "茶店 shop"
    git(ROOT, "clone", "-q", ".", checkout)
    git(checkout, "checkout", "-q", RELEASE)
    own_row = "# Mine\n- {id: session-log-deepseek, config: {enabled: false}}\n"
    write_files(home, {"cordis.patch.yml": own_row, "agent-guard.config.json": '{"keepBackups": 77}'})

    with ScriptedModel() as model, shop(checkout, workspace):
        env = os.environ | model.env | FULL_ACCESS | {"DSH_HOME": str(home), "LC_ALL": "C.UTF-8"}

        def start(*args):
            return run(checkout / "scripts/start", *args, cwd=workspace, env=env, input="")

        start("install")
        start(*REPLAY)
        (old_run,) = workspace.glob("artifacts/runs/run-*")
        before = contents(workspace)
        start("run", model.script(Call.bash("rm orders.md && echo 新 > 新.txt")).prompt)
        assert contents(workspace).keys() ^ before.keys() == {"orders.md", "新.txt"}
        stored = {file: file.read_bytes() for file in home.glob("sessions/*/*/*.zstd")}
        stored |= {
            file: file.read_bytes() for file in (home / "agent-guard/journal.jsonl", *home.glob("*.config.json"))
        }

        git(checkout, "fetch", "-q", clone)
        git(checkout, "checkout", "-q", "FETCH_HEAD")
        start("install")
        assert "--practice" in start("demo", "--help")
        assert "as installed in this home" in start("doctor", "guard")
        start("undo", "--yes")
        assert contents(workspace) == before
        assert "The status is 200 → r.status = 200" in start("test", "orders.md", "--data", "orders.csv", "--list")
        assert "all 6 PASS" in start(*REPLAY)
        start("report", old_run)
    assert (old_run / "report-rebuilt.html").exists()
    assert [file for file, content in stored.items() if not file.read_bytes().startswith(content)] == []
    assert any(file.suffix == ".zstd" for file in stored)
    assert own_row.partition("\n")[2] in (home / "cordis.patch.yml").read_text()


@pytest.mark.long
def test_a_fresh_clone_starts_with_one_command_under_a_chinese_path_and_a_gbk_locale(clone, tmp_path):
    subprocess.run(
        ["localedef", "-c", "-i", "C", "-f", "GBK", tmp_path / "zh_CN.GBK"], capture_output=True, check=False
    )
    gbk = os.environ | {"LOCPATH": str(tmp_path), "LC_ALL": "zh_CN.GBK"}
    assert run("locale", "charmap", env=gbk) == "GBK\n"
    (tmp_path / "handrail").symlink_to(clone / "scripts/start")
    assert "四次尝试均被拒绝" in demo(tmp_path / "handrail", cwd=tmp_path, language="zh_CN.GBK", LOCPATH=str(tmp_path))

    command = 'rm -r -- "--base-url=http://a:1" "照 片"'.encode("gbk")
    for way_in in ([sys.executable, clone / "scripts/start.py"], [clone / ".venv/bin/handrail"]):
        said = run(*way_in, "check", command, cwd=clone, env=gbk)
        assert f"{clone}/--base-url=http:/a:1" in said
        assert f"{clone}/照 片" in said
