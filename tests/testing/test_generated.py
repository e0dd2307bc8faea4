"""Generated values."""

from datetime import date

import pytest

from handrail.testing.plan.generated import Generated


def test_today_is_that_of_the_time_zone():
    # These two are 26 hours apart, so they never have the same date.
    west, east = (Generated(zone).value("today") for zone in ("Etc/GMT+12", "Pacific/Kiritimati"))
    assert west < east


@pytest.mark.parametrize("zone", ["", "Nowhere/Town", "Asia", "../x"])
def test_without_a_known_zone_it_is_the_machines(zone):
    assert date.today().isoformat() <= Generated(zone).value("today") <= date.today().isoformat()
