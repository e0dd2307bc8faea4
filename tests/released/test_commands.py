"""Today's commands open what a507ccd stored. `tests/host/test_released.py` has the formats that need a host."""

import base64
import hashlib
import json

import pytest

from tests.host.harness import contents, handrail
from tests.lark import Lark
from tests.released.home import SEEN, OldHome, tree
from tests.site import ITEM, Site


@pytest.fixture(scope="module")
def lark():
    with Lark() as lark:
        yield lark


@pytest.fixture
def old(tmp_path, lark):
    return OldHome(tmp_path, lark)


@pytest.fixture
def run(old, lark):
    def run(*args, exits=0):
        env = {"HOME": str(old.dsh_home.parent), "DEEPSEEK_API_KEY": "", **lark.env}
        done = handrail(*args, "--dsh-home", old.dsh_home, cwd=old.workspace, env=env)
        assert done.returncode == exits, done.stdout + done.stderr
        return done.stdout + done.stderr

    return run


def kept_of(new, old):
    """`new`, without the keys that a later version has added."""
    if isinstance(new, dict) and isinstance(old, dict):
        return {key: kept_of(value, old[key]) for key, value in new.items() if key in old}
    if isinstance(new, list) and isinstance(old, list) and len(new) == len(old):
        return list(map(kept_of, new, old))
    return new


def test_checkpoints_undo_every_turn_and_an_undo_to_the_exact_bytes_links_and_modes(old, run):
    project, trees = old.workspace / "project", list(map(tree, SEEN["trees"]))
    undo, third, _, second, first = (line.split()[0] for line in SEEN["checkpoints"][:-1])
    assert {undo, third, second, first} <= {line.split()[0] for line in run("checkpoints").splitlines() if line}
    assert contents(project) == trees[2]
    for checkpoint, expected in ((undo, trees[3]), (third, trees[2]), (second, trees[1]), (first, trees[0])):
        run("undo", checkpoint, "--yes")
        assert contents(project) == expected


@pytest.mark.parametrize(("name", "statuses"), [("finished", ["PASS", "FAIL"]), ("stopped", ["ERROR"])])
def test_a_run_is_rebuilt_with_the_same_steps_verdicts_and_evidence(old, run, name, statuses):
    folder = old.run_folder(name)
    original = json.loads((folder / "results.json").read_bytes())
    run("report", folder.name)
    rebuilt = json.loads((folder / "results-rebuilt.json").read_bytes())
    assert [instance["status"] for instance in rebuilt["instances"]] == statuses
    for key in ("id", "complete", "totals", "instances"):
        assert kept_of(rebuilt[key], original[key]) == original[key]


def test_a_rebuilt_report_holds_the_screenshot_and_the_values_that_were_read(old, run):
    folder = old.run_folder("finished")
    evidence = [file.read_bytes() for file in folder.glob("evidence/*")]
    run("report", folder.name)
    report, results = ((folder / name).read_bytes() for name in ("report-rebuilt.html", "results-rebuilt.json"))
    assert len(evidence) == 4
    for content in evidence:
        assert hashlib.sha256(content).hexdigest().encode() in results
        assert base64.b64encode(content) in report


def test_a_run_that_died_is_found_and_sealed_with_the_request_that_it_had_sent(old, run):
    folder = old.run_folder("dead")
    assert folder.name in run("release", exits=1)
    results = json.loads((folder / "results.json").read_bytes())
    (instance,) = results["instances"]
    (sent,) = instance["steps"][0]["operations"]
    assert (results["complete"], instance["status"]) == (False, "ERROR")
    assert (sent["input"]["method"], sent["input"]["url"].endswith("/dead"), sent["state"]) == ("POST", True, "unknown")


def test_the_quarantine_holds_until_it_is_released(old, run):
    # Once found, the run that died would be named as the reason instead.
    (old.dsh_home / f"testing/active/{SEEN['runs']['dead']}.json").unlink()
    with Site() as site:
        refusal = run("test", "用例.md", "--data", "数据.csv", "--strict", "--base-url", site.origin, exits=2)
    assert site.calls == []
    assert SEEN["runs"]["stopped"] in refusal
    assert "still under way after the grace period" in refusal
    assert SEEN["runs"]["stopped"] in run("release", exits=1)
    run("release", "--yes")
    assert SEEN["runs"]["stopped"] not in run("release")


@pytest.mark.parametrize(("stock", "status", "exits"), [(3, "PASS", 0), (4, "FAIL", 1)])
@pytest.mark.heavy
def test_the_recording_replays_with_no_model(old, run, stock, status, exits):
    run("release", "--yes")
    with Site() as site:
        site.pages["/"] += "<script>document.querySelector('button').onclick = () => location = '/bought'</script>"
        site.pages |= {"/bought": "<h1>Menu</h1>", "/item": ITEM | {"stock": stock}}
        site.pages["/"] = site.pages["/"].replace("Menu", "Not bought yet")
        (old.dsh_home / "testing.config.json").write_text('{"checkSeconds": 60}')
        options = "--strict", "--only", "c1", "--json", "--base-url", site.origin
        said = run("test", "用例.md", "--data", "数据.csv", *options, exits=exits)
    results = json.JSONDecoder().raw_decode(said)[0]
    (instance,) = results["instances"]
    checks = [(check["actual"], check["expected"]) for step in instance["steps"] for check in step["checks"]]
    assert (instance["status"], checks, results["modelCalls"]) == (status, [("Menu", "Menu"), (stock, 3)], 0)
    assert site.calls == ["GET /", "GET /bought", "GET /item"]


def test_the_watchdog_knows_who_left_in_order_and_what_it_has_told(old, run, lark):
    stopped = old.dsh_home / "lark-notify/stopped"
    run("watchdog", "--once", "--heartbeat-file", stopped.with_name("heartbeat"))
    run("watchdog", "--once", "--heartbeat-file", stopped)
    assert lark.messages == []
    run("watchdog", "--once", "--heartbeat-file", stopped, "--repeat-ms", 60_000, exits=2)
    assert len(lark.messages) == 1


def test_uninstall_takes_out_the_old_row_and_leaves_the_persons_own(old, run):
    run("uninstall")
    own = "# 我的设置\n- {id: session-log-deepseek, config: {enabled: false}}\n"
    assert (old.dsh_home / "cordis.patch.yml").read_bytes().decode() == own
    assert not (old.dsh_home / "handrail/bridge").exists()
