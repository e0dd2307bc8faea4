"""Each file has two readings. It is refused at the line in doubt, and the edit that the message names settles it."""

import pytest

from handrail.core.errors import UserError
from tests.testing.inputs.cases.reading import read
from tests.testing.inputs.cases.test_sheets import HEADER, workbook

SECTIONS = "".join(f"## TC-{number} a\nSteps: b\nExpected: c\n" for number in (1, 2, 3))
ROWS = "".join(f"C{number},a{number},b,c\n" for number in range(1, 9))
TOP = "ID,Title,Steps,Expected\n"
TABLE = "| ID | Steps | Expected |\n|-|-|-|\n| A-1 | a | b |\n| A-2 | c | d |\n"
GROUP = "## Coupon tests\n| Step | Action | Expected |\n|-|-|-|\n| 1 | a | b |\n| 2 | c | d |\n"
DOUBTS = {
    "cases in a list": (
        SECTIONS + "## More\n- Pay twice, it should refuse\n- Pay late, it should warn",
        "line 11: .* belongs to none",
        ("More", "Notes"),
        3,
    ),
    "steps under a heading": (
        f"# Shop\n{SECTIONS}# Later\n## Leave\n1. Open the menu\n2. Click Leave",
        'line 12: "Leave" .* belongs to none',
        ("## Leave\n", "## TC-4 Leave\nSteps:\n"),
        4,
    ),
    "an id of the series": (TABLE + "\nA-3 leaves the shop", "line 6: .* belongs to none", ("\nA-3", "| A-3 |"), 3),
    "cases inside a case": (
        SECTIONS + "## TC-4 a\nSteps: b\n- TC-5 c\n- TC-6 d",
        'line 12: "TC-5 c" seems to start another',
        ("- TC", "## TC"),
        6,
    ),
    "all fields twice": (
        SECTIONS + "## TC-4\n" + "Precondition: a\nSteps: b\nExpected: c\n" * 2,
        "line 14: .* seems to start another",
        ("c\nPre", "c\n## TC-5\nPre"),
        5,
    ),
    "a section with no id or steps": (
        SECTIONS + "## Speed\nExpected: quick",
        'line 10: "Speed" is not written like',
        ("Speed", "TC-4 Speed"),
        4,
    ),
    "a section of another kind": (
        SECTIONS + "## Test 1 Monday\nAll went well",
        'line 10: "Test 1 Monday" is not written like',
        ("Test 1 Monday", "Notes"),
        3,
    ),
    "a numbered list beside unlabelled steps": (
        "## Pay\n1. Open the cart\n2. Click Pay\n3. Expected: paid\n## Refund\n1. Find the order\n2. Undo it",
        'line 5: "Refund" lies among cases',
        ("Undo it", "Undo it\n3. Verify the refund"),
        2,
    ),
    "a summary with other ids": (
        "## Summary\n| ID | Title | Expected |\n|-|-|-|\n| 1 | a | c |\n" + SECTIONS,
        "line 4: .* stands in a summary",
        ("| 1 |", "| TC-1 |"),
        3,
    ),
    "mostly something else": (
        SECTIONS + "## Exports\n" + "The export runs at night. " * 99,
        "line 11: .* far more of this file",
        ("Exports", "Notes"),
        3,
    ),
    "a table with the cases' columns": (
        "| Key | Test | Expected |\n|-|-|-|\n| 1 | a | b |\n## Phones\n| Test | Key | Size |\n|-|-|-|\n| | | 5 |",
        "belongs to none",
        ("Phones", "Notes"),
        1,
    ),
    "a case or a group": (
        "| ID | Test |\n|-|-|\n| TC5 | Pay |\n"
        "## TC5 Pay\n| No | Title | Steps |\n|-|-|-|\n| 1 | a | b |\n| 2 | c | d |",
        "line 3: .* listed here as one case",
        ("| ID | Test |\n|-|-|\n| TC5 | Pay |", ""),
        2,
    ),
    "a code block inside another": (
        "## TC-0\nSteps: type\n```md\n```js\na\n```\n```\n" + SECTIONS,
        "line 4: A code block starts here inside another",
        ("```md\n```js\na\n```\n```", "````md\n```js\na\n```\n````"),
        4,
    ),
    "a last case that runs on": (
        "# Shop\n" + "**Add**\nSteps: a\nExpected: b\n\n" * 3 + "Open questions\n" + "Who pays for this?\n" * 40,
        'line 14: .* ends above "Open questions"',
        ("Open", "# Notes\nOpen"),
        3,
    ),
    "cases that are named in labels": (
        "## Cart\nTest 1 Expected: a\nTest 2 Expected: b\n## Pay\nTest 3 Expected: c",
        "line 2: .* seems to start another",
        ("Test ", "Step "),
        2,
    ),
    "steps under the name of a group, which are cases": (
        GROUP,
        'line 1: "Coupon tests" names several',
        ("Step", "ID"),
        2,
    ),
    "steps under the name of a group": (GROUP, "line 1: .* names several", ("## ", "## TC-1 "), 1),
    "steps that would be taken for titles": (
        "# Fares\n\n1、Pick a seat\n\n2、Pay by card\n\n预期：a\n\n1、Pick a berth\n\n2、Pay in cash\n\n预期：b",
        'line 5: "Pay by card" is numbered as if it went on',
        ("1、", "## Fare\nSteps:\n1、"),
        2,
    ),
    "steps numbered under their case": (
        "ID,Step,Expected\n1.0,a,b\n1.1,c,d\n2,e,f",
        "line 3: .* numbered as a part",
        ("1.1", ""),
        2,
    ),
    "steps that start again": (TOP + "C1,a,1. b,c\n,,1. d,e", "line 3: .* start another", ("\n,,", "\nC2,f,"), 2),
    "a title in the last row": ("Title,Steps\nAdd,a\nPay,", "line 3: .* not written like", ("Pay,", "Pay,b"), 2),
    "instructions": (TOP + ",What,How,Why\n" + ROWS, "line 2: .* not written like", (",What,How,Why\n", ""), 8),
    "a row that ran over": (TOP + ROWS + "C9,a,b,\n,more,b,c", "line 11: .* not written like", (",more", ","), 9),
    "a title alone": (
        "Note,Title,Steps,Expected\n" + ROWS.replace("C", "by ") + ",Cart,,",
        "line 10: .* not written like",
        ("Cart,,", "Cart,a,b"),
        9,
    ),
    "numbered rows under a title": (
        "Title,Pay\nAuthor,Q\nID,Steps,Expected\n1,a,b\n2,c,d",
        "line 1: .* its steps or cases",
        ("ID", "Step No"),
        1,
    ),
}


@pytest.mark.parametrize("doubt", DOUBTS)
def test_a_doubt_is_refused_and_an_edit_settles_it(tmp_path, doubt):
    content, said, edit, count = DOUBTS[doubt]
    name = "a.md" if content[0] in "#|" else "a.csv"
    with pytest.raises(UserError, match=said):
        read(tmp_path, name, content)
    assert len(read(tmp_path, name, content.replace(*edit)).cases) == count


def test_a_whole_row_whose_id_was_forgotten_is_a_case(tmp_path):
    assert read(tmp_path, "a.csv", TOP + ROWS + ",Leave,b,c").cases[-1].title == "Leave"


def test_a_refusal_names_the_sheet(tmp_path):
    rows = [HEADER, ["", "What", "How", "Why"], *(row.split(",") for row in ROWS.split())]
    with pytest.raises(UserError, match=r"a.xlsx \[Cart\], line 2"):
        read(tmp_path, "a.xlsx", workbook(Cart=rows))


def test_a_table_of_descriptions_is_no_case(tmp_path):
    methods = "## Methods\n| Range | Test name | Description |\n|-|-|-|\n| 1-3 | | the edges |\n"
    assert [case.id for case in read(tmp_path, "a.md", SECTIONS + methods).cases] == ["TC-1", "TC-2", "TC-3"]


def test_numbered_steps_with_their_expectations_below_them(tmp_path):
    section = "## {}\n1. Enable it\n2. Wait a minute\n   - Expected: it rings\n"
    cases = read(tmp_path, "a.md", section.format("Water") + section.format("Blink") + section.format("Walk")).cases
    assert [case.title for case in cases] == ["Water", "Blink", "Walk"]


def test_a_header_is_one_whatever_else_it_names(tmp_path):
    header = "ID;Title;Priority;Section;Steps;Steps_1\n"
    cases = read(tmp_path, "a.csv", header + "C1;Add;High;Cart;1. a 2. b;\nC10;Pay;Low;Cart;1. c 2. d;").cases
    assert [(case.id, case.steps) for case in cases] == [("C1", ["a", "b"]), ("C10", ["c", "d"])]


def test_a_sheet_that_is_only_a_header_holds_no_case(tmp_path):
    blank = [["Project", "Shop"], ["ID", "Title", "Module", "Steps", "Expected"]]
    book = workbook(Blank=blank, Cart=[HEADER, ["C1", "a", "b", "c"]])
    assert [case.id for case in read(tmp_path, "a.xlsx", book).cases] == ["C1"]


def test_a_table_of_expectations_stays_in_its_case(tmp_path):
    case = "## TC-A0{} Pay\n### Steps\nPay\n### Expected\n| Scenario | Expected |\n|-|-|\n| a | b |\n| c | d |\n"
    assert [case.id for case in read(tmp_path, "a.md", case.format(1) + case.format(2)).cases] == ["TC-A01", "TC-A02"]


def test_an_id_is_not_found_inside_a_longer_one(tmp_path):
    with pytest.raises(UserError, match=r"line 6: .* belongs to none"):
        read(tmp_path, "a.md", TABLE.replace("A-2", "A-30") + "\nA-3 leaves the shop")


def test_a_list_item_that_groups_titled_cases_is_refused(tmp_path):
    case = "  - Test case: {}\n    - Input: a\n    - Expected: b\n"
    content = "- Coupons\n" + case.format("old") + "- Vouchers\n" + case.format("spent") + case.format("new")
    with pytest.raises(UserError, match="line 5: This list item holds several cases"):
        read(tmp_path, "a.md", content)
    headed = content.replace("- Coupons", "## Coupons").replace("- Vouchers", "## Vouchers")
    assert [case.title for case in read(tmp_path, "a.md", headed).cases] == ["old", "spent", "new"]


def test_names_in_a_list_item_s_data_start_no_case(tmp_path):
    item = "- Rename\n  - Name: Ann\n  - Steps: edit it\n  - Name: Bo\n  - Expected: saved\n"
    assert len(read(tmp_path, "a.md", item * 2).cases) == 2


def test_a_table_that_counts_the_cases_by_tag_holds_none(tmp_path):
    tally = "## Spread\n| Rank | Total | Meaning |\n|-|-|-|\n| P1 (top) | 2 | Money, must pass |\n"
    content = SECTIONS.replace("Steps", "Tags: P1, P2\nSteps") + tally + "| P2 | ~1 | Looks, should pass |"
    assert len(read(tmp_path, "a.md", content).cases) == 3
    with pytest.raises(UserError, match="belongs to none"):
        read(tmp_path, "a.md", content.replace("| P", "| Pay "))


def test_numbered_titles_are_cases_only_if_none_goes_without_an_expectation(tmp_path):
    titles = "## 借书\n\n一、借一本\n预期：a\n\n二、借十本\n预期：b\n"
    assert len(read(tmp_path, "a.md", titles).cases) == 2
    with pytest.raises(UserError, match=r"line 10: .* went on from a step above"):
        read(tmp_path, "a.md", titles + "## 还书\n一、先借一本\n二、归还\n预期：c")


def test_an_input_and_its_expectation_are_not_two_cases_of_a_list(tmp_path):
    whole = "- Test case: {}\n  - Input: a\n  - Expected: b\n"
    content = "## Coupons\n" + "".join(map(whole.format, "xyz")) + "## Gifts\n- Input: c\n- Expected: d"
    with pytest.raises(UserError, match=r'line 12: "Input: c" looks like a part'):
        read(tmp_path, "a.md", content)
