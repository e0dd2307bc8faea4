import pytest
from hypothesis import given
from hypothesis import strategies as st

from handrail.core.errors import UserError
from handrail.testing.inputs import read_batch


def read(folder, name, content):
    (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_batch(folder / name)


@pytest.mark.parametrize(
    ("name", "content", "cases", "background"),
    [
        ("a.TXT", "one\n\n \t\n  - two \n# a\u2028b", {1: "one", 4: "- two", 5: "# a\u2028b"}, ""),
        ("a.md", "# T\n\n- a\n* b\n\ntext\n\n1. c\n2) d", {3: "a", 4: "b", 8: "c", 9: "d"}, "# T\n\ntext"),
        ("a.Markdown", "- a\n  - b\n    - c\n- d", {1: "a\n- b\n  - c", 4: "d"}, ""),
        ("a.md", "10. a\n\n    | x |\n    |---|\n11. b", {1: "a\n\n| x |\n|---|", 5: "b"}, ""),
        ("a.md", "- a \n  ```\n  - b \n  \tc\n  ```", {1: "a\n```\n- b \n\tc\n```"}, ""),
        ("a.md", "```\n- no\n```\n\n    - no\n\n- a", {7: "a"}, "```\n- no\n```\n\n    - no"),
        ("a.md", "> - no\n\n<!--\n- no\n-->\n- a", {6: "a"}, "> - no\n\n<!--\n- no\n-->"),
        ("a.md", "---\ntags:\n- no\n---\n- a", {5: "a"}, "---\ntags:\n- no\n---"),
        ("a.md", "-\ta\n\t- b\n-\n  c\n- \n", {1: "a\n- b", 3: "c"}, ""),
        ("a.md", "- a\nlazy\n\n```\nx\n```", {1: "a\nlazy"}, "```\nx\n```"),
        ("a.md", "1. a\n   > in\n> out\n2. b", {1: "a\n> in", 4: "b"}, "> out"),
        ("a.md", "1、说明\n\n- 打开首页", {3: "打开首页"}, "1、说明"),
        ("a.md", "1.5 seconds is slow\n\n1. a", {3: "a"}, "1.5 seconds is slow"),
    ],
)
def test_splitting(tmp_path, name, content, cases, background):
    batch = read(tmp_path, name, content)
    assert {case.line: case.text for case in batch.cases} == cases
    assert batch.background == background


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("name", ["a.txt", "a.md"])
@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        *[
            (encoding, "- 打开首页，标题应为“商店”\n- 搜索咖啡\n")
            for encoding in ("utf-8", "utf-8-sig", "utf-16", "gbk")
        ],
        ("cp1252", "- Open the café page\n- It says “Grüße”\n"),
    ],
)
def test_as_editors_save_it(tmp_path, name, encoding, text, newline):
    saved = read(tmp_path, name, text.replace("\n", newline).encode(encoding))
    assert [case.text.removeprefix("- ") for case in saved.cases] == [line[2:] for line in text.splitlines()]


@pytest.mark.parametrize(
    ("name", "content", "said"),
    [
        ("a.txt", "", "a.txt: There are no cases"),
        ("a.md", "just prose\n```\n- code\n```", "a.md: There are no cases"),
        ("a.md", "1. 打开首页\n2.搜索咖啡", "line 2: .* not a Markdown list item"),
        ("a.md", "1. a\n\nSearch:\n2. b", "line 4: .* put an empty line above"),
        ("a.md", "- a\n\n• b\n\n- c", "line 3: .* not a Markdown list item"),
        ("a.md", "- a\n\n```\ncode\n- b", "line 3: This code block is never closed"),
        ("a.md", "- " * 60 + "a\n- b", "line 1: .* nested too deeply"),
        ("a.md", "- a\n- b\n  ${user}", r"line 3: \$\{user\} needs a value. Give a data file"),
        ("a.md", "- a\n\nat ${host}", r"line 3: \$\{host\}"),
        ("a.csv", "a", "ends in .txt, .md or .markdown"),
        ("a.xlsx", "a", "save it as CSV"),
        ("a.txt", b"{\\rtf1 a}", "plain text"),
        ("a.txt", b"\x89PNG\r\n\x1a\n\0\0", "not text"),
    ],
)
def test_refused(tmp_path, name, content, said):
    with pytest.raises(UserError, match=said) as refused:
        read(tmp_path, name, content)
    assert name in refused.value.text.zh


@given(
    st.lists(st.lists(st.from_regex(r"[a-z]{1,5}", fullmatch=True), min_size=1, max_size=3), min_size=1),
    st.sampled_from(["- ", "*   ", "1. ", " 12) "]),
    st.sampled_from(["\n", "\n\n"]),
)
def test_items_round_trip(tmp_path_factory, items, marker, gap):
    texts = ["\n- ".join(lines) for lines in items]
    content = gap.join(marker + text.replace("\n", "\n" + " " * len(marker)) for text in texts)
    assert [case.text for case in read(tmp_path_factory.mktemp("md"), "a.md", content).cases] == texts
