import asyncio
import subprocess
import sys
import time
from types import SimpleNamespace

from handrail.notify.service import NotifyService


def test_a_host_that_leaves_while_notices_start_is_no_fault(tmp_path, caplog):
    (tmp_path / "lark-notify.config.json").write_text('{"dryRun": true}')
    with subprocess.Popen([sys.executable, "-c", ""]) as host:
        pass
    service = NotifyService(tmp_path, SimpleNamespace(pid=host.pid), None, None, None, time.time)
    assert (asyncio.run(service.notifier()), service.problem, caplog.text) == (None, None, "")
