import json

import pytest

from handrail.rehearsal import ScriptedModel
from tests.host.harness import running
from tests.host.page import browsing, serving
from tests.host.runs import PATIENT
from tests.site import Site


@pytest.fixture(scope="module")
def dsh(tmp_path_factory):
    """The web profile, booted once for the module. Each test opens its own conversation."""
    with running(tmp_path_factory.mktemp("host")) as host:
        yield host


@pytest.fixture(scope="module")
def app(tmp_path_factory):
    """`handrail web`, started once for the module: its home, model, login address and process."""
    home = tmp_path_factory.mktemp("web") / ".dsh"
    with ScriptedModel() as model, serving(home, model) as (url, host):
        yield home, model, url, host


@pytest.fixture
def configure(dsh):
    """Writes the guard's settings file for one test."""
    file = dsh.home / "agent-guard.config.json"
    yield lambda settings: file.write_text(settings if isinstance(settings, str) else json.dumps(settings))
    file.unlink(missing_ok=True)


@pytest.fixture
def site():
    with Site() as shop:
        yield shop


@pytest.fixture
def run_settings(dsh):
    """Gives testing generous deadlines. A test shortens only one that it expects to run out."""
    file = dsh.home / "testing.config.json"

    def write(**settings):
        file.write_text(json.dumps(PATIENT | settings))

    write()
    yield write
    file.unlink()
    (dsh.home / "testing/quarantine.json").unlink(missing_ok=True)


@pytest.fixture
def page():
    with browsing() as page:
        yield page
