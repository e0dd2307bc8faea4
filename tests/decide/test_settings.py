import json

import pytest

from handrail.core.errors import UserError
from handrail.decide.settings import read_settings


@pytest.mark.parametrize(
    "bad",
    [
        {"authorizeThreshold": 0.49},
        {"authorizeThreshold": 85},
        {"authorizeThreshold": "0.9"},
        {"authorizeThreshold": True},
        {"authorizeThreshold": float("nan")},
        {"authorizeAskBand": 0.86},
        {"controlledThreshold": 0.89},
        {"gateAtRisk": 4},
        {"onGateFailure": "pass"},
        {"backend": "local"},
        {"baseUrl": "api.example"},
        {"enable": True},
    ],
)
def test_a_bad_value_is_refused_by_its_key(tmp_path, bad):
    (tmp_path / "jev.config.json").write_text(json.dumps(bad))
    with pytest.raises(UserError, match=rf"jev\.config\.json is not valid.*{next(iter(bad))}"):
        read_settings(tmp_path)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_from_notepad(tmp_path, encoding):
    (tmp_path / "jev.config.json").write_text('{"enabled": true,\r\n"authorizeThreshold": 1}', encoding=encoding)
    assert read_settings(tmp_path).cuts == (1, 0.55)
