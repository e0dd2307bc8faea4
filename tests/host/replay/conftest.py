import pytest

from handrail.rehearsal.model import agreeing
from tests.host.replay.project import Project


@pytest.fixture
def project(dsh, run_settings, monkeypatch):
    """A host that this process starts for a repair gets the scripted model."""
    for name, value in dsh.env.items():
        monkeypatch.setenv(name, value)
    yield Project(dsh)
    dsh.model.completer, dsh.model.reader = lambda _: None, agreeing
