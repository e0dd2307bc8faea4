import itertools

import pytest

from tests.waiting import eventually


def test_it_returns_what_it_waited_for():
    assert eventually(itertools.count().__next__) == 1
    assert eventually(itertools.count().__next__, lambda count: count > 1) == 2
    assert eventually(iter([1, None]).__next__, equals=None) is None


def test_a_failure_says_what_was_last_seen():
    with pytest.raises(AssertionError, match=r"(?s)lambda.*Wanted: 'whole'\nLast saw: 'half'"):
        eventually(lambda: "half", equals="whole", seconds=0)
