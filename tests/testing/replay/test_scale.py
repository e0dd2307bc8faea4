"""Many instances, many processes, a busy machine and a browser elsewhere."""

import json
import os
import subprocess
import sys
from contextlib import ExitStack, contextmanager

import pytest

from handrail.api import UserError, report
from handrail.rehearsal.testing import act, bind, capture, case, claim, planned, step
from handrail.testing.browser.installed import find_browser
from tests.host.harness import handrail
from tests.host.runs import pytest_in
from tests.site import Reply
from tests.testing.replay.rig import Workspace, rows_of, verdicts

pytestmark = pytest.mark.heavy

PLUGIN = "-p", "handrail.pytest_plugin"


def cli(workspace, *args):
    return handrail(*args, "--dsh-home", workspace.folder, cwd=workspace.folder)


def results_of(outcome):
    return json.loads(outcome.results_file.read_bytes())


def test_workers_shards_and_xdist_give_the_results_of_one_process(workspace, site):
    workspace.write_rows(rows_of(9, wrong=[4, 7]))
    alone = verdicts(results_of(workspace.suite().run()))
    assert (alone[0]["PASS"], alone[0]["FAIL"]) == (7, 2)
    assert verdicts(results_of(workspace.suite().run(workers=3))) == alone

    site.received.clear()
    shards = [cli(workspace, "test", "cases.txt", "--data", "cases.csv", "--shard", f"{i}/2", "--json") for i in (2, 1)]
    merged = cli(workspace, "report", *(json.loads(shard.stdout)["folder"] for shard in shards), "--json")
    assert (merged.returncode, verdicts(json.loads(merged.stdout)), len(site.calls)) == (1, alone, 9)

    site.received.clear()
    before = workspace.runs
    done = pytest_in(workspace.folder, *PLUGIN, "-p", "xdist.plugin", "-n", "2")
    assert ("2 failed, 7 passed" in done.stdout, '(it = "17"; actual 16)' in done.stdout) == (True, True), done.stdout
    (folder,) = (run for run in workspace.runs if f"{run}/report.html" in done.stdout)
    assert verdicts(json.loads((folder / "results.json").read_bytes())) == alone
    assert (len(site.calls), len(workspace.runs) - len(before)) == (9, 3)
    assert 'tests="9" failures="2"' in (folder / "junit.xml").read_text()


def test_a_merge_hides_neither_a_missing_shard_nor_a_second_try(workspace):
    workspace.write_rows(rows_of(2))
    first, second, empty = (workspace.suite(shard=(i, 3)).run() for i in (1, 2, 3))
    where = {"workspace": workspace.folder, "dsh_home": workspace.folder}
    assert (empty.exit_code, report(first.folder, second.folder, empty.folder, **where).exit_code) == (0, 0)
    lacking = report(first.folder, empty.folder, **where)
    assert (lacking.exit_code, lacking.totals["BLOCKED"], "incomplete" in lacking.summary) == (3, 1, True)

    again, runs = workspace.suite().run(), workspace.runs
    with pytest.raises(UserError, match="More than one of these runs has c1r1"):
        report(first.folder, again.folder, **where)
    assert workspace.runs == runs
    workspace.write_rows(rows_of(3))
    with pytest.raises(UserError, match="different cases or data"):
        report(first.folder, workspace.suite(shard=(2, 3)).run().folder, **where)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"shard": (3, 2)}, "A shard is"),
        ({"only": ["c1r2"]}, "no case or instance c1r2"),
        ({"base_url": "ftp://x"}, "not an http"),
        ({"replay": "sometimes"}, "replay"),
    ],
)
def test_a_bad_option_is_named(workspace, options, words):
    with pytest.raises(UserError, match=words):
        workspace.suite(**options).run()


def test_pytest_collects_only_case_files_and_fails_what_is_not_recorded(workspace):
    (workspace.folder / "README.md").write_text("- Not a test\n")
    (workspace.folder / "new.md").write_text("- Open http://127.0.0.1:9. The status is 200.\n")
    (workspace.folder / "pytest.ini").write_text("[pytest]\nhandrail_cases = new.md\n")
    done = pytest_in(workspace.folder, *PLUGIN, "-rA")
    assert "PASSED cases.txt::c1r1" in done.stdout, done.stdout
    assert ("1 failed, 1 passed" in done.stdout, "It has no recording" in done.stdout) == (True, True)


def test_memory_and_the_records_grow_no_faster_than_the_rows(workspace, size):
    def cost(count):
        workspace.write_rows(rows_of(count))
        command = [sys.executable, "-m", "handrail", "test", "cases.txt", "--data", "cases.csv", "--strict"]
        env = os.environ | {"DSH_HOME": str(workspace.folder)}
        with subprocess.Popen(command, cwd=workspace.folder, env=env, stdout=subprocess.PIPE, text=True) as process:
            said = process.stdout.read()
            usage = os.wait4(process.pid, 0)[2]
        assert f"all {count} PASS" in said
        ledger = max((run / "events.jsonl" for run in workspace.runs), key=os.path.getmtime)
        return usage.ru_maxrss * 1024, ledger.stat().st_size

    count = size(100, 1000)
    (memory, ledger), (more_memory, longer_ledger) = cost(count), cost(10 * count)
    # An instance with its steps takes about 15 KB.
    assert more_memory - memory < 25_000 * 9 * count + 3e6
    assert longer_ledger < 10.5 * ledger


SHOP = """<main></main><script>
const later = (ms, work) => setTimeout(work, Math.random() * ms)
const form = '<input aria-label=Name><button>Greet</button><output></output>'
later(200, () => (document.querySelector('main').innerHTML = form))
onclick = async () => {
  const name = await (await fetch('/name', {method: 'POST', body: document.querySelector('input').value})).text()
  later(300, () => (document.querySelector('output').innerText = `Hello ${name}`))
}
</script>"""


@pytest.fixture
def greeting(tmp_path, site):
    site.pages |= {"/": SHOP, "/name": lambda asked: Reply(asked.body, delay=0.05)}
    check = claim('The output is "Hello ${name}"', "Hello ${name}")
    return Workspace(tmp_path, f"At {site.origin}, greet ${{name}}. {check}.", "name\nAnn\n").record(
        [case("c1", planned("Greet ${name}", check))],
        step(
            "s1",
            act("navigate", url="/"),
            act("type", {"css": "input"}, text="Ann"),
            act("click", {"css": "button"}),
            bind(1, "it"),
            capture("it", "text", {"css": "output"}),
        ),
    )


@contextmanager
def started(*command):
    with subprocess.Popen([sys.executable, *command], stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process
        finally:
            process.kill()


@pytest.mark.long
def test_replays_under_load_all_pass(greeting, site, size):
    count = size(4, 50)
    greeting.write_rows("name\n" + "".join(f"guest {n}\n" for n in range(count)))
    site.received.clear()
    with ExitStack() as load:
        for _ in range(os.cpu_count()):
            load.enter_context(started("-c", "while True: pass"))
        outcome = greeting.suite().run()
    assert (outcome.totals["PASS"], site.calls) == (count, ["GET /", "POST /name"] * count), outcome.summary


def test_the_browser_can_be_on_a_playwright_server(greeting):
    # The module's own launcher would leave its Node child behind.
    server = "import os; from playwright._impl._driver import compute_driver_executable as find; node, cli = find(); "
    server += "os.execv(node, [node, cli, 'run-server', '--host', '127.0.0.1', '--port', '0', '--unsafe'])"
    greeting.configure(browserPath=find_browser(None))
    with started("-c", server) as process:
        endpoint = process.stdout.readline().split()[-1] + "?key=hunter2"
        assert greeting.suite(browser_endpoint=endpoint).run().passed
    outcome = greeting.suite(browser_endpoint=endpoint).run()
    assert (outcome.totals["BLOCKED"], "hunter2" in outcome.results_file.read_text()) == (1, False)
