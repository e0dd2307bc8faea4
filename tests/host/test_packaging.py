"""The ways of installing Handrail, each ending in the demo from outside the checkout."""

import os
import shutil
import subprocess
import sys
import venv
from pathlib import Path
from urllib.request import url2pathname

import pytest

from tests.world import git

ROOT = Path(__file__).parents[2]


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


@pytest.mark.parametrize("source", ["wheel", pytest.param("git", marks=pytest.mark.long)])
def test_an_installed_package_runs_the_demo(clone, tmp_path, source):
    if source == "wheel":
        run(sys.executable, "-m", "build", "--outdir", tmp_path / "dist", clone)
    requirement = next((tmp_path / "dist").glob("*.whl")) if source == "wheel" else f"git+{clone.as_uri()}"
    environment = tmp_path / "环境 env"
    venv.create(environment, symlinks=True)
    pip = [sys.executable, "-m", "pip", "--python", environment]
    run(*pip, "install", "--no-compile", "-c", ROOT / "constraints.txt", requirement)
    shutil.rmtree(clone)
    assert "all four were refused" in demo(environment / "bin/handrail", cwd=tmp_path, language="C")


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
