"""Version 1 recordings, in the form that a507ccd wrote them. `tests/released` has one that it really wrote."""

import json

import pytest

from handrail.rehearsal.testing import bind, case, claim, planned, request, step
from handrail.testing.store.migration import plan_from_version_1
from tests.host.runs import AT_ONCE
from tests.site import Reply
from tests.testing.replay.rig import Workspace

GET = {"output": "r", "kind": "http", "why": "Get", "request": {"url": "/item"}}
OPEN = {"action": "navigate", "description": "Open", "url": "/"}


def old(folder, site, sentence, binding, *moves, rows=None, action="Look"):
    task, kind = f"At {site.origin}: {sentence}", "api" if GET in moves else "browser"
    workspace = Workspace(folder, task, rows)
    workspace.configure(checkSeconds=AT_ONCE)
    recorded = {"id": "s1", "action": action, "checks": [sentence], "kind": kind}
    recorded["moves"] = [*moves[:-1], {"check": 1, **binding}, moves[-1]]
    cases = [{"case": task, "name": "Look", "approach": "Look.", "steps": [recorded]}]
    workspace.file.write_text(json.dumps({"version": 1, "kind": "replay", "cases": cases}))
    return workspace


@pytest.mark.parametrize(
    ("sentence", "binding", "passes", "fails"),
    [
        ("The stock below is 5", {"comparator": "lt", "expected": 5}, 2, 5),
        ("库存是三", {"expected": 3}, 3, "3"),
        ('The stock is "3"', {"expected": "3"}, "3", 3),
        ("The stock is not null", {"comparator": "neq"}, 0, None),
        (
            "It is ${n} to 4 ± 1",
            {"comparator": "range", "expected": ["${n|json}", 4], "tolerance": 1, "unit": "none"},
            5,
            6,
        ),
        ("Each is ${n}", {"expected": "${n}", "every": True}, [3, 3], [3, 4]),
        (
            "It is sorted",
            {"comparator": "sorted", "expected": "descending"},
            ["2024/10/1", "2024/9/30"],
            ["2024/9/30", "2024/10/1"],
        ),
    ],
)
def test_it_replays_and_exports_with_the_comparison_that_it_holds(tmp_path, site, sentence, binding, passes, fails):
    row = [{"n": "3"}] if "${n}" in sentence else []
    workspace = old(
        tmp_path, site, sentence, {"actual": "r.body.stock", **binding}, GET, rows=(row and "n\n3\n") or None
    )
    written = workspace.file.read_bytes()
    site.pages["/item"] = {"stock": passes}
    assert workspace.suite(replay="repair").run().passed
    workspace.run_exported(*row)
    site.pages["/item"] = {"stock": fails}
    assert (workspace.suite().run().totals["FAIL"], workspace.file.read_bytes()) == (1, written)
    with pytest.raises(AssertionError):
        workspace.run_exported(*row)


def test_it_is_kept_when_another_case_is_recorded_beside_it(tmp_path, site):
    workspace = old(
        tmp_path, site, "The stock below is 5", {"actual": "r.body.stock", "comparator": "lt", "expected": 5}, GET
    )
    with (tmp_path / "cases.txt").open("a") as cases:
        cases.write(f"\nGet {site.origin}/item. The status is 200")
    plans = [case("c2", planned("Get", claim("The status is 200", 200)))]
    workspace.record(plans, step("s1", bind(1, "r.status"), request("r", "/item")), only=["c2"])
    assert json.loads(workspace.file.read_bytes())["version"] == 2
    assert workspace.suite().run().totals["PASS"] == 2
    assert workspace.suite().assertions()["c1"] == [("The stock below is 5", "r.body.stock < 5")]


def test_a_500_that_is_only_a_price_is_still_an_error(tmp_path, site):
    binding = {"actual": "r.body.error", "comparator": "exists", "expected": False}
    workspace = old(tmp_path, site, "Pay 500 dollars, and there is no error field", binding, GET)
    site.pages["/item"] = Reply({}, 500)
    assert workspace.suite().run().totals["ERROR"] == 1


@pytest.mark.heavy
@pytest.mark.parametrize(
    ("sentence", "expected", "read", "status"),
    [
        ("登录成功", True, {"kind": "visible", "target": {"css": "body"}}, "INCONCLUSIVE"),
        (
            '列表第一行是"张三"',
            "张三",
            {"kind": "text", "target": {"css": "th", "beside": "2024-03-15"}},
            "INCONCLUSIVE",
        ),
        ("张三 has 3 items", 3, {"kind": "number", "label": "items", "target": {"css": "b", "beside": "张三"}}, "PASS"),
    ],
)
def test_a_check_that_could_not_fail_says_to_record_again(tmp_path, site, sentence, expected, read, status):
    site.pages["/"] = (
        "<table><tr><th>李四<td>2024-03-16<td><b>1 item</b><tr><th>张三<td>2024-03-15<td><b>3 items</b></table>"
    )
    moves = OPEN, {"output": "it", "why": "Read", **read}
    outcome = old(tmp_path, site, sentence, {"actual": "it", "expected": expected}, *moves).suite().run()
    assert (outcome.totals[status], "--record" in outcome.summary) == (1, status != "PASS")


def test_the_steps_of_an_old_run_keep_their_numbers():
    steps = [{"action": action, "checks": [], "optionalChecks": []} for action in ("Close the browser", "Open")]
    assert plan_from_version_1({"setup": [], "steps": steps, "cleanup": []})["steps"] == steps[1:]
