import json
import subprocess
import sys

import psutil
import pytest

from handrail.core.errors import UserError
from handrail.core.language import Text
from handrail.testing.store.quarantine import RunRegistry, Statement
from tests.host.harness import has_ended
from tests.testing.driving import WELL, drive


@pytest.mark.parametrize(("moves", "is_quarantined"), [(["define"], False), (["define", "get"], True)])
def test_a_run_whose_owner_died_is_sealed(tmp_path, site, moves, is_quarantined):
    run, registry = drive(tmp_path, site, moves), RunRegistry(tmp_path / "home")
    assert registry.quarantine() is None
    run.claim.lock.release()
    assert bool(registry.quarantine()) == is_quarantined
    assert json.loads((run.folder / "results.json").read_bytes())["complete"] is False


def test_release_is_refused_during_a_run_or_if_the_quarantine_has_changed(tmp_path, site):
    run, registry = drive(tmp_path, site, WELL), RunRegistry(tmp_path / "home")
    registry.impose(run.claim.resources, Text.plain("first"))
    shown = registry.quarantine()
    with pytest.raises(UserError, match="still running"):
        registry.release(shown)
    run.seal()
    registry.impose(run.claim.resources, Text.plain("second"))
    with pytest.raises(UserError, match="has changed"):
        registry.release(shown)
    registry.release(registry.quarantine())
    assert registry.quarantine() is None


@pytest.mark.parametrize("is_the_same", [True, False])
def test_release_closes_the_runs_browser_and_no_other_whatever_the_clock_says(tmp_path, monkeypatch, is_the_same):
    registry, boot = RunRegistry(tmp_path), psutil.boot_time()
    with subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE) as child:
        browser, claim = psutil.Process(child.pid), registry.claim(tmp_path / "run")
        claim.note_browser(child.pid)
        if not is_the_same:
            claim.resources.browsers = [(child.pid, "0.00")]
        registry.impose(claim.resources, Text.plain("It hangs"))
        claim.give_up()
        for module in (psutil, psutil._psplatform):
            monkeypatch.setattr(module, "boot_time", lambda: boot + 3600)
        registry.release(registry.quarantine())
        assert has_ended(browser) == is_the_same
        child.kill()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "gbk"])
def test_a_statement_as_editors_save_it(tmp_path, encoding):
    said = {"operator": "测试组", "details": "已停止任务并恢复数据库", "evidence": "见值班记录"}
    said |= {"external_stopped": True, "environment_reset": True}
    (tmp_path / "ok.json").write_text(json.dumps(said, ensure_ascii=False), encoding=encoding)
    assert Statement.read(tmp_path / "ok.json").model_dump() == said
