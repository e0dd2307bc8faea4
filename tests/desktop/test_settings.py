import re
import tomllib
from pathlib import Path

import pytest

from handrail.core.errors import UserError
from handrail.core.views.fields import fields_of
from handrail.desktop import views
from handrail.desktop.settings import DesktopSettings, read_settings
from tests.host.desk import configure


@pytest.mark.parametrize(
    ("settings", "named"),
    [
        ("{", "desktop-hand.config.json"),
        ({"aproval": {}}, "aproval"),
        ({"approval": {"authorize": "grant"}}, "approval.authorize"),
        ({"policy": {"readonly": [{"path": "relative"}]}}, "policy.readonly.0.path"),
        ({"policy": {"delete": {"directDeleteRequiresUnlock": "no"}}}, "directDeleteRequiresUnlock"),
        ({"session": {"inputDefaultMinutes": 0}}, "session.inputDefaultMinutes"),
        ({"session": {"inputDefaultMinutes": 121}}, "inputDefaultMinutes"),
        ({"emergency": {"hotkey": "Paws"}}, "emergency.hotkey"),
    ],
)
def test_a_bad_file_is_reported_by_name(tmp_path, settings, named):
    configure(tmp_path, settings)
    with pytest.raises(UserError, match=re.escape(named)):
        read_settings(tmp_path)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_one_key_is_merged_over_the_defaults(tmp_path, encoding):
    (tmp_path / "desktop-hand.config.json").write_text('{"policy": {"delete": {"mode": "direct"}}}', encoding)
    delete = read_settings(tmp_path).policy.delete
    assert (delete.mode, delete.direct_delete_requires_unlock) == ("direct", True)


def test_the_form_has_every_key():
    labels = tomllib.loads(Path(views.__file__).with_name("settings.toml").read_text(encoding="utf-8"))
    assert {*labels.pop("more"), *labels} == {field.key for field in fields_of(DesktopSettings)}
