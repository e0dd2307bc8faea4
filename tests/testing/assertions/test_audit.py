import pytest

from handrail.rehearsal.testing import bind, case, planned, request, step
from tests.testing.replay.rig import Workspace


@pytest.mark.parametrize(
    ("check", "binding", "status"),
    [
        ("The stock is at least 0", bind(1, "r.body.stock", 0, "gte"), "PASS"),
        ("The stock is between 1 and 5", bind(1, "r.body.stock", [1, 5], "range", unit="none", tolerance=0), "PASS"),
        ('The name does not contain "x"', bind(1, "r.body.name", "x", "not_contains"), "PASS"),
        ('The tags include "hot"', bind(1, "r.body.tags", "hot", "has_item"), "PASS"),
        ('The tags do not include "cold"', bind(1, "r.body.tags", "cold", "lacks_item"), "PASS"),
        ("The tags are sorted descending", bind(1, "r.body.tags", "descending", "sorted"), "PASS"),
        ("There is a note field", bind(1, "r.body.note", True, "exists"), "PASS"),
        ("The name is not empty", bind(1, "r.body.name", "", "neq"), "PASS"),
        ('It fits the schema {"required": ["id"]}', bind(1, "r.body", {"required": ["id"]}, "schema"), "PASS"),
        ("The number of tags is at least 0", bind(1, "r.body.tags.length", 0, "gte"), "INCONCLUSIVE"),
        ('The name matches the pattern ".*"', bind(1, "r.body.name", ".*", "matches"), "INCONCLUSIVE"),
        ("It fits the schema {}", bind(1, "r.body", {}, "schema"), "INCONCLUSIVE"),
    ],
)
def test_a_check_that_nothing_would_fail_is_inconclusive(tmp_path, site, check, binding, status):
    workspace = Workspace(tmp_path, f"GET {site.origin}/item. {check}")
    workspace.record([case("c1", planned("Get", check))], step("s1", binding, request("r", "/item")))
    outcome = workspace.suite(audit=True).run()
    assert (outcome.totals[status], "audit found no value" in outcome.summary) == (1, status != "PASS")
    assert "Audited: 1 checks" in outcome.summary
    workspace.run_exported()
