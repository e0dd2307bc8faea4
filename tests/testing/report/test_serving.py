"""Which script a served report may run."""

import asyncio

import pytest

from handrail.core.calls import Session
from handrail.core.errors import UserError
from handrail.testing.views.reports import Reports
from tests.lark import Lark
from tests.released.home import OldHome


def test_a_released_versions_report_is_served_with_its_own_policy_and_a_forged_one_is_not(tmp_path):
    with Lark() as lark:
        old = OldHome(tmp_path, lark)
    report = old.run_folder("finished") / "report.html"

    def serve():
        session = Session("any", str(old.workspace), "any")
        return asyncio.run(Reports(old.dsh_home).file(session, f"{report.parent.name}/report.html"))

    assert serve().policy.encode() in report.read_bytes()
    report.write_bytes(report.read_bytes().replace(b"script-src 'sha256-", b"script-src 'sha256-x"))
    with pytest.raises(UserError, match="Rebuild it"):
        serve()
