import pytest

from tests.lark import Lark


@pytest.fixture
def lark():
    with Lark() as fake:
        yield fake


class Clock:
    now = 1_800_000_000.0

    def __call__(self):
        return self.now


@pytest.fixture
def clock():
    return Clock()
