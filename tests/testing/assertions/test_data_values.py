"""One recording serves every row, whatever its value looks like."""

from handrail.rehearsal.testing import bind, case, claim, planned, request, step
from tests.testing.replay.rig import Workspace

CODES = ["tea", "007", "2026-01-05", "138-0000-0000", "1,200", "1234567890123456789", "12.50", "一百", ""]


def test_a_value_passes_against_itself_and_fails_against_another(tmp_path, site):
    site.pages["/code"] = lambda asked: {"code": CODES[int(asked.path.partition("=")[2])]}
    workspace = Workspace(tmp_path, f"GET {site.origin}/code?n=${{n}}. The code is ${{code}}.", "n,code\n0,tea\n")
    workspace.record(
        [case("c1", planned("Get ${n}", claim("The code is ${code}", "${code}")))],
        step("s1", bind(1, "r.body.code"), request("r", "/code?n=0")),
    )
    rows = (f'{(n + shift) % len(CODES)},"{code}"\n' for shift in (0, 1) for n, code in enumerate(CODES))
    workspace.write_rows("n,code\n" + "".join(rows))
    statuses = [instance.status for instance in workspace.suite().run().instances()]
    assert statuses == ["PASS"] * len(CODES) + ["FAIL"] * len(CODES)
