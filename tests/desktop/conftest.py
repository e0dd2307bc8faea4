import tempfile
from contextlib import ExitStack
from pathlib import Path

import pytest

from tests.desktop.rig import rigged


@pytest.fixture
def start(tmp_path):
    """Starts a desktop with these settings and both grants."""
    with ExitStack() as stack:
        yield lambda **settings: stack.enter_context(rigged(tmp_path, settings, "input", "files"))


@pytest.fixture
def rig(start):
    return start()


@pytest.fixture
def other_volume(tmp_path):
    with tempfile.TemporaryDirectory(dir="/dev/shm") as folder:
        assert Path(folder).stat().st_dev != tmp_path.stat().st_dev
        yield Path(folder)
