from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from handrail.core.errors import UserError
from handrail.testing.inputs import parse_command


@pytest.fixture(scope="module")
def workspace(tmp_path_factory):
    root = tmp_path_factory.mktemp("work")
    (root / "dir").mkdir()
    for name in ("a.txt", "my cases.txt", "it's.txt", "用例.TXT", r"dir\new.txt"):
        (root / name).write_text("from file")
    (root / "t.md").write_text("- find ${x}")
    for name in ("d.csv", "my data.csv"):
        (root / name).write_text("x\n1\n2\n")
    return root


@pytest.mark.parametrize(
    ("name", "line", "texts"),
    [
        ("test", ' say "hi"  to C:\\new\n  it\'s ok ', ['say "hi"  to C:\\new\n  it\'s ok']),
        ("test", "download a.txt", ["download a.txt"]),
        ("test", "type ${secret:PW}", ["type ${secret:PW}"]),
        ("test-plan", '"Save" is grey', ['"Save" is grey']),
        ("test-plan", "the help names --file a.txt", ["the help names --file a.txt"]),
        ("test-plan", "--file a.txt", ["from file"]),
        ("test-plan", "--file='my cases.txt'", ["from file"]),
        ("test-plan", "—file\u3000用例.TXT", ["from file"]),
        *[("test-run", f"{a}my cases.txt{b}", ["from file"]) for a, b in ('""', "''", "“”", "””", "‘’", "「」")],
        ("test-run", "it's.txt", ["from file"]),
        ("test-run", "'it's.txt'", ["from file"]),
        ("test-run", r"dir\new.txt", ["from file"]),
        ("test-run", r'"dir\new.txt"', ["from file"]),
        ("test-data", 'd.csv "${x}"  is shown', ['"1"  is shown', '"2"  is shown']),
        ("test-data", "“my data.csv”搜索${x}", ["搜索1", "搜索2"]),
        ("test-data", '"my data.csv"\n--file "t.md"', ["find 1", "find 2"]),
    ],
)
def test_accepted(workspace, name, line, texts):
    assert [instance.text for instance in parse_command(name, line, workspace).instances()] == texts


@pytest.mark.parametrize(
    ("name", "line"),
    [
        *[("test", line) for line in ("", " \n", "--file a.txt", "a.txt")],
        *[("test-plan", line) for line in ("", "--file", "--file a.txt more", '"my cases.txt"', '--file ""')],
        *[("test-run", line) for line in ("", "open the page", "打开首页", "https://shop.test", "my cases.txt")],
        *[("test-run", line) for line in ('"a.txt', "a.txt a.txt", "--file a.txt", '"a.txt"b')],
        *[("test-data", line) for line in ("", "d.csv", "d.csv --file", "--file t.md", "find ${x}", "d.csv t.md")],
    ],
)
def test_usage_errors(workspace, name, line):
    with pytest.raises(UserError, match=f"^Usage: /{name} "):
        parse_command(name, line, workspace)


@pytest.mark.parametrize("name", ["test", "test-plan", "test-run"])
def test_the_terminal_s_form_is_answered_with_the_chat_s(workspace, name):
    with pytest.raises(UserError, match=r"write: /test-data d\.csv --file t\.md$"):
        parse_command(name, "t.md --data d.csv", workspace)


@pytest.mark.parametrize("line", ["../d.csv find ${x}", "d.csv --file ../t.md"])
def test_both_files_must_be_in_the_workspace(workspace, line):
    with pytest.raises(UserError, match="outside the workspace"):
        parse_command("test-data", line, workspace)


PIECES = ["a.txt", "d.csv", "t.md", "--file", "${x}", *" \n\"'“”\\=\0中{}"]


@given(st.sampled_from(["test", "test-plan", "test-run", "test-data"]), st.lists(st.sampled_from(PIECES)))
def test_any_line_gives_instances_or_a_message(workspace, name, pieces):
    with suppress(UserError):
        assert list(parse_command(name, "".join(pieces), workspace).instances())
