import json

import pytest

from handrail.dsh.rivals import find_rivals
from tests.world import write_files


def add(home, package, source, patch="[]"):
    manifest = json.dumps({"dsh": {"profile": {"bundles": ["@deepseek-ai/dsh-base", package]}}})
    files = {"package.json": manifest, "cordis.patch.yml": patch, f"node_modules/{package}/lib/index.js": source}
    write_files(home / "profiles/web", files)


@pytest.mark.parametrize(
    ("package", "source", "feature"),
    [
        ("@someone/guardian", "register({name: 'guard_inspect'})", "guard"),
        ("tester", 'register({name: "test_submit_plan"})', "testing"),
        ("hands", "register({name: `desktop_hand_click`})", "desktop"),
        ("bell", "command('lark-notify')", "notify"),
        ("oracle", "register({name: 'jev_gate'})", "decide"),
        ("dsh-lark-bridge", "minified()", "notify"),
        ("dsh-jev-mode", "minified()", "decide"),
        ("dsh-weather", "// works beside guard_inspect", None),
    ],
)
def test_a_plugin_is_known_by_its_names_or_its_package(tmp_path, package, source, feature):
    add(tmp_path, package, source)
    assert [(rival.plugin, rival.feature) for rival in find_rivals(tmp_path)] == [(package, feature)] * bool(feature)


def test_a_disabled_row_is_no_rival(tmp_path):
    write_files(tmp_path, {"cordis.patch.yml": "- insert: [{id: a, name: dsh-jev-mode}]\n- {id: a, disabled: true}\n"})
    assert list(find_rivals(tmp_path)) == []
