import pytest

from tests.desktop.screen.contract import RealContract
from tests.display import Display
from tests.wine import Wine

pytestmark = pytest.mark.heavy

# The fixtures in the folder above need X11's libraries.
SUITE = ["--confcutdir=tests/desktop/screen", "tests/desktop/screen/on_windows.py"]


@pytest.mark.long
def test_the_windows_provider_keeps_the_contract_under_wine(tmp_path, size):
    with Display(tmp_path) as display:
        wine = Wine(tmp_path, display)
        for layout in size(["fr"], ["us", "de", "fr"]):
            display.run("setxkbmap", layout)
            passed = {name.partition("[")[0] for name in wine.pytest(*SUITE)}
            assert passed > {name for name in dir(RealContract) if name.startswith("test_")}
