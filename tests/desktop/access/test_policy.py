import os

import pytest
from hypothesis import given
from hypothesis import strategies as st

from handrail.core.places import Places
from handrail.core.support.paths import LINUX, MACOS, WINDOWS
from handrail.desktop.access import zone_enforcement
from handrail.desktop.access.policy import Policy, locate
from handrail.desktop.access.session_policy import SessionPolicy
from handrail.desktop.disk.trash import Trash
from handrail.desktop.refusals import Refusal
from handrail.desktop.settings import PolicySettings
from handrail.dsh.call_kinds import host_call
from handrail.effects import Analyser
from tests.world import write_files

NAMES = ["zone", "zone-x", "Zone", "open", "sub", "in", "out", "deep", "dangling", "new", "..", ".", "secret.txt"]


def policy_of(places, tmp_path, settings=None, **tightening):
    settings = PolicySettings.model_validate(settings or {})
    return Policy(places, settings, SessionPolicy(**tightening), [], Trash(tmp_path / "trash", float))


def code_of(check, *args, **options):
    try:
        check(*args, **options)
    except Refusal as refusal:
        return refusal.code
    return None


@pytest.fixture(scope="module")
def maze(tmp_path_factory):
    """`zone` with links into it and out of it, and `alias`, a link that names it."""
    root = tmp_path_factory.mktemp("maze").resolve() / "a/b/c/d/e/f"
    write_files(root, dict.fromkeys(("zone/secret.txt", "zone/sub/secret.txt", "zone-x/secret.txt", "open/sub/a"), ""))
    links = {"alias": "zone", "in": "zone", "open/in": "../zone", "open/deep": "../zone/sub", "zone/out": "../open"}
    for name, target in (links | {"dangling": "zone/new", "deep": "open/deep"}).items():
        (root / name).symlink_to(target)
    return root


@given(names=st.lists(st.sampled_from(NAMES), min_size=1, max_size=5), zone=st.sampled_from(["zone", "alias"]))
def test_no_spelling_gets_past_a_zone_and_none_that_avoids_it_is_refused(maze, world, names, zone):
    policy, path = policy_of(world.places, maze, readonly=(str(maze / zone),)), "/".join(names)
    inside = [
        spelling.is_relative_to(maze / "zone")
        for spelling in ((maze / path).resolve(), maze / os.path.normpath(maze / path))
    ]
    expected = "readonly-zone" if any(inside) else None
    place = locate(path, str(maze), world.places)
    assert code_of(policy.require_readable, "read", place) == expected
    assert code_of(policy.require_writable, "write", place) == expected
    if inside[0]:
        for tool, args in (("read", {"file_path": path}), ("bash", {"command": f"echo x > {path}"})):
            call = host_call("1", tool, args, str(maze), world.call("bash", "").session)
            assert code_of(zone_enforcement.judge, policy, call, Analyser(world.places)(call)) == "readonly-zone"


@pytest.mark.parametrize(
    ("rules", "zone", "path", "code"),
    [
        (LINUX, "/data/Private", "/data/private/a", None),
        (MACOS, "/data/Private", "/DATA/pRIVATE/a", "readonly-zone"),
        (MACOS, "/data/caf\u00e9", "/data/CAFE\u0301/a", "readonly-zone"),
        (WINDOWS, r"D:\Private", r"d:/PRIVATE/a.txt", "readonly-zone"),
        (WINDOWS, r"D:\Private", r"\\?\D:\private\a.txt", "readonly-zone"),
        (WINDOWS, r"D:\Private", r"D:\Open\..\Private. \a.txt", "readonly-zone"),
        (WINDOWS, r"D:\Private", r"..\private", "readonly-zone"),
        (WINDOWS, r"\\server\share\hr", r"\\?\UNC\SERVER\share\HR\a", "readonly-zone"),
        (WINDOWS, r"D:\Private", r"D:\Private2\a.txt", None),
        (WINDOWS, r"D:\Private", r"D:\Open\console.txt", None),
        (WINDOWS, r"D:\Private", r"D:\Open\a.txt:hidden", "invalid-argument"),
        (WINDOWS, r"D:\Private", r"D:\Open\NUL.txt", "invalid-argument"),
        (WINDOWS, r"D:\Private", r"\\.\PhysicalDrive0", "invalid-argument"),
        (LINUX, "/data", "a\0b", "invalid-argument"),
        (LINUX, "/data", " ", "invalid-argument"),
        (LINUX, "/data", "/proc/self/environ", "readonly-zone"),
    ],
)
def test_each_platforms_spellings(tmp_path, rules, zone, path, code):
    cwd = r"D:\Work" if rules.windows else "/home/u"
    places = Places(cwd, cwd, (), {}, rules)
    policy = policy_of(places, tmp_path, readonly=(zone,))
    assert code_of(lambda: policy.require_readable("read", locate(path, cwd, places))) == code


@pytest.mark.parametrize(
    ("path", "whole", "code"),
    [
        ("/", True, "write-protected"),
        ("~", True, "write-protected"),
        ("/etc/hosts", False, "write-protected"),
        ("~/Documents", True, "readonly-zone"),
        ("~/Documents/new.txt", True, None),
        ("~/Pictures/both/a", False, "readonly-zone"),
        ("~/Pictures/a", False, "write-protected"),
    ],
)
def test_what_may_not_be_changed(world, tmp_path, path, whole, code):
    zones = {"readonly": (f"{world.home}/Documents/thesis.docx", f"{world.home}/Pictures/both")}
    zones = {} if path in ("/", "~") else zones | {"write_protected": (f"{world.home}/Pictures",)}
    policy = policy_of(world.places, tmp_path, **zones)
    assert code_of(policy.require_writable, "delete", locate(path, "/", world.places), whole=whole) == code


@pytest.mark.parametrize(
    ("path", "session", "outcome"),
    [
        ("/data/other", None, "trash"),
        ("/data/cache/a", None, "direct"),
        ("/data/cache/a", "trash", "trash"),
        ("/data/cache-x", None, "trash"),
        ("/data/cache/keep/a", None, "delete-forbidden"),
        ("/data/cache/keep/tmp/a", None, "direct"),
        ("/data/cache/keep/a", "trash", "delete-forbidden"),
        ("/data/cache", None, "delete-forbidden"),
        ("/elsewhere", None, "outside-delete-area"),
    ],
)
def test_the_longest_override_wins_and_a_session_only_tightens(world, tmp_path, path, session, outcome):
    modes = {"/data/cache/keep/tmp": "direct", "/data/cache": "direct", "/data/cache/keep": "forbid"}
    overrides = [{"path": pattern, "mode": mode} for pattern, mode in modes.items()]
    settings = {"delete": {"pathOverrides": overrides, "allowedRoots": ["/data"]}}
    policy, place = policy_of(world.places, tmp_path, settings, delete_mode=session), locate(path, "/", world.places)
    assert (code_of(policy.deletion, place) or policy.deletion(place).mode) == outcome
