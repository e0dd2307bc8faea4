import shutil

import pytest

from tests.guard.checkpoints.rig import Rig, extend_deadlines


@pytest.fixture(autouse=True)
def generous_deadlines(monkeypatch):
    extend_deadlines(monkeypatch.setattr)


@pytest.fixture
def make_rig(tmp_path):
    """Each call is another sidecar on the same store."""
    rigs = []

    def make(**options):
        rigs.append(Rig(tmp_path, **options))
        return rigs[-1]

    yield make
    for rig in rigs:
        rig.close()
    shutil.rmtree(tmp_path, ignore_errors=True)


@pytest.fixture
def rig(make_rig):
    return make_rig()
