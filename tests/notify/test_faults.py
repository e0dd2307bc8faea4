import pytest

from handrail.notify.faults import fault_of


@pytest.mark.parametrize(
    ("codes", "remedy", "fix"),
    [
        ((1000040344, 1000040345, 99991543), "stop", "check `appId` and the app secret"),
        ((99991402, 11020, 11021), "retry", "keeps trying"),
        ((99991664, 99991666), "renew", "keeps trying"),
    ],
)
def test_a_code_of_larks_has_its_remedy(codes, remedy, fix):
    assert {(fault.remedy, fix in fault.fix.en) for fault in (fault_of(code, 400, "") for code in codes)} == {
        (remedy, True)
    }
