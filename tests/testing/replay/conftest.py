import pytest

from tests.site import Site
from tests.testing.replay.rig import squares


@pytest.fixture
def site():
    with Site() as shop:
        yield shop


@pytest.fixture
def workspace(tmp_path, site):
    return squares(tmp_path, site)
