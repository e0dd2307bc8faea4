import pytest
from hypothesis import given
from hypothesis import strategies as st

from handrail.core.errors import UserError
from tests.testing.inputs.cases.reading import read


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
        ("a.md", "- a\n  - Steps: b\n  - Expected: c\n- d", {1: "a\n- Steps: b\n- Expected: c", 4: "d"}, ""),
        ("a.md", "Expected: it is quick\n\n- a\n- b", {3: "a", 4: "b"}, "Expected: it is quick"),
        ("a.md", "## Checks\n- a\n- b\n## Accounts\n- c is d", {2: "a", 3: "b", 5: "c is d"}, "## Checks\n## Accounts"),
        (
            "a.md",
            "# A\n1. a. b\n2. c is d\n# B\n1. e is f\n2. g. h",
            {2: "a. b", 3: "c is d", 5: "e is f", 6: "g. h"},
            "# A\n# B",
        ),
        ("a.md", "## Setup\n- Join. It says Hi\n## Use\n- b", {2: "Join. It says Hi", 4: "b"}, "## Setup\n## Use"),
        ("a.md", "| Input | Expected |\n|-|-|\n| 1 | 2 |\n\n- a", {5: "a"}, "| Input | Expected |\n|-|-|\n| 1 | 2 |"),
        ("a.md", "- When a, b is shown\n- When c", {1: "When a, b is shown", 2: "When c"}, ""),
        ("a.md", "# A\n- a\n  - Expected: b\n# B\n- c", {2: "a\n- Expected: b", 5: "c"}, "# A\n# B"),
        (
            "a.md",
            "Name: A\n- a. It is b\n\nName: C\n- c. It is d",
            {2: "a. It is b", 5: "c. It is d"},
            "Name: A\nName: C",
        ),
        ("a.txt", "TC1: a is b\nTC2: c is d", {1: "TC1: a is b", 2: "TC2: c is d"}, ""),
        (
            "a.txt",
            "Steps: a. Expected: b\nSteps: c. Expected: d",
            {1: "Steps: a. Expected: b", 2: "Steps: c. Expected: d"},
            "",
        ),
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
        ("a.md", "# A\n- Open a\n- Click b\n- c is shown", 'line 3: "Click b" looks like a part of a case'),
        ("a.md", "# A\n1. ouvrir\n2. voir\n# B\n1. payer\n2. voir", "line 2: .* part of a case"),
        ("a.md", "- Shop\n  - a\n    - Steps: b\n  - c\n    - Steps: d", "line 1: .* several cases"),
        ("a.md", "- Cart\n  - TC-1: a\n  - TC-2: b", "line 1: .* several cases"),
        ("a.txt", "Cart\n  add tea\n  see the total\nSearch\n  find tea", 'line 2: "add tea" looks like a part'),
        ("a.txt", "tasks:\n- name: a\n  flow:\n  - ai: b", "part of a case"),
        ("a.md", "- [ ] Start\n- [ ] Click b", "line 2: .* part of a case"),
        ("a.md", "# A\n- Open a\n- Check b\n# B\n- c is d\n- e is f", 'line 1: "A" reads as one case'),
        ("a.md", "# A\n- a is b\n# B\n- c is d\n# C\nIt should be e", 'line 5: "C" reads as one case'),
        ("a.md", "A plan. " * 300 + "\n\n- Docker\n- Node", "line 3: .* mostly something else"),
        ("a.md", "Tun:\n1. öffnen. senden\n\nSoll:\n- gespeichert", "line 2: .* part of a case"),
        ("a.txt", "Pay: 1. a, it is b\n2. c, it is d\nQuit: 1. e, it is f\n2. g, it is h", "line 4: .* may be steps"),
        (
            "a.md",
            "1. Open the cart. It shows tea\n2. Click Pay. It says Sure?\n3. Click Yes. It is paid",
            "line 2: .* may be steps",
        ),
        ("a.md", "- a is b\n" * 5 + "- Log in\n- Click Pay", "line 7: .* part of a case"),
        ("a.json", "a", "ends in .md, .txt, .xlsx"),
        ("a.ods", "a", "Save a workbook as .xlsx"),
        ("a.txt", b"{\\rtf1 a}", "plain text"),
        ("a.txt", b"\x89PNG\r\n\x1a\n\0\0", "not text"),
    ],
)
def test_refused(tmp_path, name, content, said):
    with pytest.raises(UserError, match=said) as refused:
        read(tmp_path, name, content)
    assert name in refused.value.text.zh


@pytest.mark.parametrize(
    ("name", "content", "line"),
    [
        ("a.md", "## 测试环境\n- 地址：http://shop\n\n## 购物车\n- a\n- b", 2),
        ("a.md", "Preconditions:\n- The cart is empty\n\nThen these:\n- a\n- b", 2),
        ("a.md", "## Notes\n- A report should have\n  - Steps\n## Cart\n- a\n- b", 2),
        ("a.txt", "Cases for the cart:\na\nb", 1),
    ],
)
def test_what_sets_the_scene_is_background_and_a_note_says_so(tmp_path, name, content, line):
    batch = read(tmp_path, name, content)
    assert [case.text for case in batch.cases] == ["a", "b"]
    assert batch.background == content.rpartition("a\n")[0].rstrip("- \n")
    assert f"line {line} is read as background" in batch.notes[0].en


@given(
    st.lists(st.lists(st.from_regex(r"[a-z]{1,5}", fullmatch=True), min_size=1, max_size=3), min_size=1),
    st.sampled_from(["- ", "*   ", "1. ", " 12) "]),
    st.sampled_from(["\n", "\n\n"]),
)
def test_items_round_trip(tmp_path_factory, items, marker, gap):
    texts = ["\n- ".join(lines) for lines in items]
    content = gap.join(marker + text.replace("\n", "\n" + " " * len(marker)) for text in texts)
    assert [case.text for case in read(tmp_path_factory.mktemp("md"), "a.md", content).cases] == texts
