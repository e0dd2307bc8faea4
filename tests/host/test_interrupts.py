"""Ctrl+C at the terminal of `handrail web`."""

import os
import signal
import subprocess
import sys

import psutil
import pytest

from handrail.rehearsal import ScriptedModel
from tests.host.harness import has_ended, sidecar_of
from tests.lark import Lark
from tests.waiting import TIMEOUT, eventually

AS_ON_WINDOWS = "from handrail.core.support import children; children.CAN_EXEC = False; import handrail.__main__"


@pytest.mark.parametrize("way", ["here", "as on Windows"])
def test_it_ends_cleanly_with_a_goodbye(tmp_path, way):
    """On Windows the command waits for the host, and the sidecar shares their console and so hears the key too."""
    start = ["-m", "handrail"] if way == "here" else ["-c", AS_ON_WINDOWS]
    command = [sys.executable, *start, "web", "--port", "0", "--no-open", "--dsh-home", tmp_path]
    with ScriptedModel() as model, Lark() as lark:
        lark.configure(tmp_path, watchdog={"enabled": True})
        env = os.environ | model.env | lark.env | {"LC_ALL": "C.UTF-8"}
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        with subprocess.Popen(command, env=env, start_new_session=True, **pipes) as web:
            try:
                next(line for line in web.stdout if line.startswith("dsh web: "))
                host = psutil.Process(web.pid) if way == "here" else psutil.Process(web.pid).children()[0]
                sidecar = sidecar_of(host)
                eventually((tmp_path / "lark-notify/heartbeat").exists)
                if way != "here":
                    sidecar.send_signal(signal.SIGINT)
            finally:
                os.killpg(web.pid, signal.SIGINT)
            assert web.wait(TIMEOUT) == 130
            assert has_ended(host)
            assert web.stdout.read() == ""
        eventually(lambda: has_ended(sidecar))
        assert [message.title for message in lark.messages] == ["👋 DSH exited normally"]
