import time

import pytest

from handrail.core.support.clock import unhurried


@pytest.mark.parametrize(("leap", "moment"), [(0, 5000), (3600, 1400), (-3600, 5000)])
def test_only_a_leap_forward_is_taken_off(monkeypatch, leap, moment):
    monkeypatch.setattr(time, "time", lambda: time.time_ns() / 1e9 + leap)
    assert unhurried(5000) == pytest.approx(moment, abs=2)
