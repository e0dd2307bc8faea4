import sys

from handrail.core.checks import install_library


def test_the_install_command_fits_the_environment(monkeypatch):
    monkeypatch.setattr(sys, "executable", "/my env/python")
    monkeypatch.setitem(sys.modules, "pip", sys)
    assert install_library("av").en == 'run `"/my env/python" -m pip install av`'
    monkeypatch.setitem(sys.modules, "pip", None)
    assert install_library("av").en == 'run `uv pip install --python "/my env/python" av`'
