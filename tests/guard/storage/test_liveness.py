"""Each criterion alone, in namespaces of their own, so that no other DSH on the machine can be seen."""

import json
import os
import shlex
import sys

import pytest

from handrail.guard.storage.liveness import Liveness
from tests.host.harness import handrail
from tests.systems import posix_only
from tests.world import write_files

ALONE = ["bwrap", "--dev-bind", "/", "/", "--unshare-pid", "--unshare-net", "--proc", "/proc"]
SIGNS = {
    "nothing": "pass",
    "process": "pass",
    "port": "import socket; s = socket.create_server(('127.0.0.1', 3080))",
    "heldOpen": "import os; f = open(os.environ['DSH_HOME'] + '/storages/workspace.json')",
    "recentlyWritten": "import os; os.utime(os.environ['DSH_HOME'] + '/storages/workspace.json')",
}


@posix_only("it needs Linux's namespaces")
@pytest.mark.parametrize("sign", SIGNS)
def test_any_sign_of_life_denies_a_core_write(own_world, sign):
    for path in own_world.dsh.rglob("*"):
        os.utime(path, (0, 0))
    script = own_world.temp / ("dsh" if sign == "process" else "other")
    write_files(own_world.temp, {script.name: f"{SIGNS[sign]}\nimport subprocess, sys; subprocess.run(sys.argv[1:])"})
    options = {"env": own_world.env, "prefix": [*ALONE, sys.executable, script]}

    host = json.loads(handrail("inspect", "--json", **options).stdout)["dsh"]
    checked = handrail("check", f"touch {shlex.quote(str(own_world.dsh))}/storages/workspace.json", **options).stdout

    assert host["liveness"] == {name: name == sign for name in SIGNS if name != "nothing"}
    assert host["appRunning"] == (sign != "nothing")
    assert ("ask [core-data-write]" if sign == "nothing" else "deny [core-data-while-running]") in checked


def test_stopped_needs_two_concluded_negatives():
    assert Liveness(False, None, None, None).running is None
    assert Liveness(False, False, None, None).running is False
