"""`handrail test` with a model."""

import json
import os
import signal
import subprocess
import sys
import threading

import pytest

from handrail.rehearsal.testing import act, bind, capture, case, claim, give_up, planned, request, step, submit
from tests.host.item_case import CHECK, PLAN, WITH_CLEANUP, ask_for, task_at
from tests.host.runs import Records
from tests.site import Reply
from tests.waiting import TIMEOUT

pytestmark = pytest.mark.usefixtures("run_settings")


@pytest.fixture
def chat(dsh):
    return dsh.chat()


@pytest.fixture
def task(site):
    return task_at(site)


@pytest.fixture
def cases(chat, task):
    (chat.workspace / "cases.txt").write_text(task)


@pytest.mark.usefixtures("cases")
@pytest.mark.parametrize(("reply", "code"), [(ask_for("/missing"), 1), (give_up(), 3)])
def test_exit_codes(dsh, chat, reply, code):
    dsh.model.untagged = dsh.model.script(PLAN, reply)
    assert dsh.cli("test", "cases.txt", cwd=chat.workspace).returncode == code
    assert dsh.cli("test", "none.txt", cwd=chat.workspace).returncode == 2


@pytest.mark.usefixtures("cases")
def test_ctrl_c_runs_the_clean_up(dsh, chat, site):
    site.pages["/slow"] = Reply({}, is_held=True)
    slow = step("s1", act("navigate", url="/"), bind(1, "r.status"), request("r", "/slow"))
    dsh.model.untagged = dsh.model.script(WITH_CLEANUP, slow, step("z1", act("navigate", url="/?clean")))
    command = [sys.executable, "-m", "handrail", "test", "cases.txt", "--dsh-home", dsh.home]
    with subprocess.Popen(command, cwd=chat.workspace, env=os.environ | dsh.env, start_new_session=True) as process:
        site.wait_for("GET /slow")
        os.killpg(process.pid, signal.SIGINT)
        Records.latest(chat.workspace).wait_for("run.stopped")
        site.go.set()
        assert process.wait(TIMEOUT) == 3
    assert (Records.latest(chat.workspace).statuses, site.calls[-1]) == (["CANCELLED"], "GET /?clean")


def test_workers_run_instances_at_once_each_with_its_own_cookies(dsh, chat, site):
    both = threading.Barrier(2)

    def home(_):
        if len(site.received) > 1:  # The model does the first row alone.
            both.wait(TIMEOUT)
        return Reply("<h1>Hi</h1>", headers={"set-cookie": "seen=1"})

    site.pages["/"] = home
    (chat.workspace / "cases.txt").write_text(f'Open {site.origin}/?n=${{n}} now. The heading is "Hi"')
    (chat.workspace / "d.csv").write_text("n\n1\n2\n3\n4\n5\n")
    look = step("s1", act("navigate", url="/?n=${n}"), bind(1, "h"), capture("h", "text", {"role": "heading"}))
    dsh.model.untagged = dsh.model.script(
        submit(case("c1", planned("Open ${n}", claim('The heading is "Hi"', "Hi")))), look
    )
    done = dsh.cli("test", "cases.txt", "--data", "d.csv", "--workers", 2, cwd=chat.workspace)
    assert (done.returncode, done.stderr, "all 5 PASS" in done.stdout) == (0, "", True)
    assert ["cookie" in received.headers for received in site.received] == [False] * 5


def test_listing_starts_no_host_and_prints_anything(dsh, chat):
    (chat.workspace / "cases.md").write_text("Shop\n\n- Buy ${名称} 🍵\n", encoding="utf-8")
    (chat.workspace / "d.csv").write_bytes("名称;n\r\n绿茶;007\r\n".encode("gbk"))
    env = dsh.env | {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}
    command = [sys.executable, "-m", "handrail", "test", "cases.md", "--data", "d.csv", "--list", "--json"]
    listed = json.loads(subprocess.check_output(command, cwd=chat.workspace, env=os.environ | env))
    params = {"名称": "绿茶", "n": "007"}
    assert listed == {
        "instances": [{"id": "c1r1", "case": 1, "row": 1, "params": params, "task": "Shop\n\nBuy 绿茶 🍵"}]
    }
    assert not (chat.workspace / "artifacts").exists()


def test_a_long_run_has_a_linear_ledger(dsh, chat, site, size):
    def ledger_bytes(count):
        (chat.workspace / "d.csv").write_text("n\n" + "".join(f"{n}\n" for n in range(count)))
        dsh.model.untagged = dsh.model.script(submit(case("c1", planned("Get ${n}", CHECK))), ask_for("/item?n=${n}"))
        done = dsh.cli("test", "cases.txt", "--data", "d.csv", "--record", cwd=chat.workspace, timeout=900)
        assert f"all {count} PASS" in done.stdout
        return (Records.latest(chat.workspace).folder / "events.jsonl").stat().st_size

    (chat.workspace / "cases.txt").write_text(f"Get {site.origin}/item?n=${{n}}. {CHECK}.")
    count = size(100, 1000)
    assert ledger_bytes(count) < 10.5 * ledger_bytes(count // 10)
