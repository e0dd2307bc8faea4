import signal

import pytest
from hypothesis import HealthCheck, settings

from tests.world import World

SLOWEST_FIRST = ("tests/host/test_undo_at_random.py", "tests/test_windows.py", "tests/host/", "tests/testing/", "")

settings.register_profile(
    "quick", derandomize=True, database=None, deadline=None, max_examples=60, suppress_health_check=list(HealthCheck)
)
settings.register_profile("long", settings.get_profile("quick"), max_examples=600)


def pytest_addoption(parser):
    parser.addoption("--long", action="store_true", help="run the load, repetition and kill tests at full size")
    parser.addoption("--quick", action="store_true", help="leave out tests/host and the tests marked `heavy`")


def pytest_configure(config):
    # A script's background job ignores Ctrl+C, and would hand that on to the commands that tests interrupt.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    if hasattr(signal, "SIGHUP"):  # Likewise under nohup.
        signal.signal(signal.SIGHUP, signal.SIG_DFL)
    settings.load_profile("long" if config.getoption("--long") else "quick")
    if config.getoption("--quick"):
        config.option.ignore = [*(config.option.ignore or ()), config.rootpath / "tests/host"]
        config.option.markexpr = "not heavy"


def pytest_collection_modifyitems(config, items):
    if not config.getoption("--long"):
        items[:] = [item for item in items if not item.get_closest_marker("long")]
    # A file goes to one worker whole. The slow ones come first, so that no worker is left with one at the end.
    items.sort(key=lambda item: [*map(item.nodeid.startswith, SLOWEST_FIRST)].index(True))


@pytest.fixture(scope="session")
def size(request):
    """`size(quick, long)` picks how large a load, repetition or kill test is."""
    return lambda quick, long: long if request.config.getoption("--long") else quick


@pytest.fixture(scope="module")
def world(tmp_path_factory):
    """A person's machine that the module's tests share and leave unchanged."""
    return World.build(tmp_path_factory.mktemp("world"))


@pytest.fixture
def own_world(tmp_path):
    """A person's machine that one test may change."""
    return World.build(tmp_path)
