import pytest

from handrail.rehearsal.model import agreeing
from tests.host.replay.project import Project
from tests.host.runs import AT_ONCE


@pytest.fixture
def project(dsh, run_settings):
    """A check that is to fail waits for its deadline."""
    run_settings(checkSeconds=AT_ONCE)
    yield Project(dsh)
    dsh.model.completer, dsh.model.reader = lambda _: None, agreeing
