import pytest
from hypothesis import given
from hypothesis import strategies as st

from handrail.core.support.paths import LINUX, MACOS, WINDOWS
from tests.systems import posix_only

names = st.lists(st.sampled_from(["a", "A", "a-b", "a b", "项目", "a.b"]), max_size=4)


@given(st.sampled_from([(LINUX, "/"), (MACOS, "/"), (WINDOWS, "C:\\")]), names, names)
def test_containment_is_a_prefix_of_whole_names(platform, outer, inner):
    rules, root = platform
    folder, path = rules.join(root, *outer), rules.join(root, *inner)
    is_prefix = list(map(rules.key, inner[: len(outer)])) == list(map(rules.key, outer))
    assert rules.contains(folder, path) == is_prefix
    if is_prefix:
        assert rules.names_below(folder, path) == inner[len(outer) :]


@pytest.mark.parametrize(
    ("spelling", "path"),
    [
        ("..\\x/y", "D:\\x\\y"),
        ("\\\\?\\C:\\a", "C:\\a"),
        ("\\\\?\\UNC\\server\\share\\a", "\\\\server\\share\\a"),
        ("a. \\b.", "D:\\proj\\a\\b"),
        ("a.txt:stream", "D:\\proj\\a.txt"),
        ("\\top", "D:\\top"),
    ],
)
def test_windows_spellings(spelling, path):
    assert WINDOWS.resolve(spelling, "D:\\proj") == path


@posix_only("another platform's rules do not look at the disk")
def test_links_are_resolved_as_far_as_the_path_exists(tmp_path):
    (tmp_path / "real/inner").mkdir(parents=True)
    (tmp_path / "link").symlink_to("real/inner")
    root = str(tmp_path.resolve())
    assert LINUX.resolve("link/new/file", root) == f"{root}/real/inner/new/file"
    assert LINUX.resolve("link/..", root) == f"{root}/real"
    assert LINUX.resolve("link", root, follow=False) == f"{root}/link"
    assert LINUX.resolve("link/", root, follow=False) == f"{root}/real/inner"
