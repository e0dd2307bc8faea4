from contextlib import nullcontext

import pytest

from handrail.rehearsal.testing import bind, case, claim, planned, request, step
from tests.testing.replay.rig import Workspace


@pytest.mark.parametrize(
    ("check", "actual", "status"),
    [
        (claim("The stock is at least 0", 0, "gte"), "r.body.stock", "PASS"),
        (claim("The stock is between 1 and 5", [1, 5], "range"), "r.body.stock", "PASS"),
        (claim('The name does not contain "x"', "x", "not_contains"), "r.body.name", "PASS"),
        (claim('The tags include "hot"', "hot", "has_item"), "r.body.tags", "PASS"),
        (claim('The tags do not include "cold"', "cold", "lacks_item"), "r.body.tags", "PASS"),
        (claim("The tags are sorted descending", "descending", "sorted", readAs="text"), "r.body.tags", "PASS"),
        (claim("There is a note field", True, "exists"), "r.body.note", "PASS"),
        (claim("The name is not empty", "", "neq"), "r.body.name", "PASS"),
        (claim('It fits the schema {"required": ["id"]}', {"required": ["id"]}, "schema"), "r.body", "PASS"),
        (claim("The number of tags is at least 0", 0, "gte"), "r.body.tags.length", "INCONCLUSIVE"),
        (claim('The name matches the pattern ".*"', ".*", "matches"), "r.body.name", "INCONCLUSIVE"),
        (claim("It fits the schema {}", {}, "schema"), "r.body", "INCONCLUSIVE"),
    ],
)
def test_a_check_that_nothing_would_fail_is_inconclusive(tmp_path, site, check, actual, status):
    workspace = Workspace(tmp_path, f"GET {site.origin}/item. {check}")
    moves = [case("c1", planned("Get", check))], step("s1", bind(1, actual), request("r", "/item"))
    workspace.record(*moves, audit=False)
    outcome = workspace.suite().run()
    assert (outcome.totals[status], "audit found no value" in outcome.summary) == (1, status != "PASS")
    assert "Audited: 1 checks" in outcome.summary
    with nullcontext() if status == "PASS" else pytest.raises(AssertionError):
        workspace.run_exported()
