import csv
import datetime
import io
import zipfile
from contextlib import suppress

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from handrail.core.errors import UserError
from tests.testing.inputs.cases.reading import parts, read, tasks

CASES = [("C1", "Add tea", ["Open it", "Add it"], ["Badge is 1"]), ("C2", "Pay", ["Pay up"], ["Thanks"])]
HEADER = ["ID", "Title", "Step", "Expected Result"]
BY_STEP = [["C1", "Add tea", "Open it", ""], ["", "", "Add it", "Badge is 1"], ["C2", "Pay", "Pay up", "Thanks"]]
BY_CASE = [["C1", "Add tea", "1. Open it\n2. Add it", "1. \n2. Badge is 1"], BY_STEP[2]]
SHEETS = {
    "a row for each case": [HEADER, *BY_CASE],
    "a row for each step": [HEADER, *BY_STEP],
    "zentao": [["用例编号", "用例标题", "步骤", "预期"], *BY_CASE],
    "testrail": [["ID", "Title", "Steps (Step)", "Steps (Expected Result)", "Steps (Shared step ID)"], *BY_STEP],
    "the id on every row": [HEADER, BY_STEP[0], ["C1", "Add tea", "Add it", "Badge is 1"], BY_STEP[2]],
    "title rows and a margin": [
        ["", "Shop tests"],
        [],
        ["", "Tester", "Q"],
        *(["", *row] for row in [HEADER, *BY_STEP]),
    ],
    "groups and a repeated header": [HEADER, ["Cart"], BY_CASE[0], [], HEADER, BY_CASE[1], ["C3"], ["Total", "2"]],
    "a title that runs over": [
        HEADER,
        BY_STEP[0],
        ["", "to the cart", "Add it"],
        ["", "", "", "Badge is 1"],
        BY_STEP[2],
    ],
    "a group's name in any column": [HEADER, ["", "", "Cart"], *BY_STEP],
    "a header of two rows": [["ID", "Title", "Steps", ""], ["", "", "Action", "Expected"], *BY_STEP],
    "numbered steps": [
        ["Case ID", "Name", "Step #", "Action", "Expected"],
        *(["C1", "Add tea"], ["", "", "1", "Open it"], ["", "", "2", "Add it", "Badge is 1"]),
        ["C2", "Pay", "1", "Pay up", "Thanks"],
    ],
    "a form for each case": [
        *(["Test Case ID", "C1", "Title", "Add tea"], ["Step #", "Action", "Expected"]),
        *(["1", "Open it"], ["2", "Add it", "Badge is 1"], []),
        *(["Test Case ID", "C2", "Title", "Pay"], ["Step #", "Action", "Expected"], ["1", "Pay up", "Thanks"]),
    ],
    "a column for each case": list(map(list, zip(HEADER, *BY_CASE, strict=True))),
}


def as_csv(rows, separator=","):
    out = io.StringIO()
    csv.writer(out, delimiter=separator).writerows(rows)
    return out.getvalue()


def workbook(merged=(), hidden=(), **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        sheet.sheet_state = "hidden" if name in hidden else "visible"
        for row in rows:
            sheet.append([value or None for value in row])
        for cells in merged:
            sheet.merge_cells(cells)
    book.save(out := io.BytesIO())
    return out.getvalue()


SAVED = {
    "a.xlsx": lambda rows: workbook(Sheet=rows),
    "a.csv": lambda rows: as_csv(rows).encode("gbk"),
    "b.csv": lambda rows: as_csv(rows, ";").encode("utf-8-sig"),
    "a.tsv": lambda rows: as_csv(rows, "\t").encode("utf-16"),
}


@pytest.mark.parametrize("name", SAVED)
@pytest.mark.parametrize("shape", SHEETS)
def test_each_shape_gives_the_same_cases(tmp_path, name, shape):
    batch = read(tmp_path, name, SAVED[name](SHEETS[shape]))
    assert parts(batch) == CASES
    assert [("Add it" in task, "Pay up" in task) for task in tasks(batch)] == [(True, False), (False, True)]


@pytest.mark.parametrize("steps", ["1. a\n2. b", "- a\n- b"])
def test_a_copied_id_does_not_join_two_whole_cases(tmp_path, steps):
    batch = read(tmp_path, "a.csv", as_csv([HEADER, ["C1", "Pay", steps, "c"], ["C1", "Pay", steps, "d"]]))
    assert [case.expectations for case in batch.cases] == [["c"], ["d"]]


def test_where_each_row_is_a_case_a_copied_row_is_one_too(tmp_path):
    rows = [[f"C{min(number, 6)}", "Pay", "Pay up", f"It is {number}"] for number in range(1, 8)]
    batch = read(tmp_path, "a.csv", as_csv([HEADER, *rows]))
    assert [case.expectations for case in batch.cases] == [[row[3]] for row in rows]


def test_a_first_column_of_any_name_holds_titles(tmp_path):
    batch = read(tmp_path, "a.csv", "Feature,Steps,Expected\nAdd,a,b\nPay,c,d")
    assert parts(batch) == [("", "Add", ["a"], ["b"]), ("", "Pay", ["c"], ["d"])]


def test_titles_are_where_the_steps_start_again(tmp_path):
    batch = read(tmp_path, "a.csv", "Area,Story,Step,Action,Expected\nShop,Add,1,a,\n,,2,b,c\n,Pay,1,d,e")
    assert parts(batch) == [("", "Add", ["a", "b"], ["c"]), ("", "Pay", ["d"], ["e"])]


def test_a_row_that_repeats_the_precondition_is_a_case(tmp_path):
    batch = read(tmp_path, "a.csv", "Title,Precondition,Steps,Expected\nAdd,In,a,b\n,In,c,d")
    assert [case.steps for case in batch.cases] == [["a"], ["c"]]


def test_tests_exported_from_jira(tmp_path):
    batch = read(tmp_path, "a.csv", "Summary,Priority,Issue Type\nAdd tea,High,Test\nPay,Low,Test")
    assert [case.title for case in batch.cases] == ["Add tea", "Pay"]


def test_a_row_with_no_steps_is_a_case_under_unknown_names(tmp_path):
    batch = read(tmp_path, "a.csv", "ID,Priority,Tittle,Steps,ER\nA_1,High,Add,a,b\nA_2,Low,Pay,,d")
    assert [case.id for case in batch.cases] == ["A_1", "A_2"]


def test_numbered_steps_without_quotes_stay_in_their_row(tmp_path):
    content = "ID,Title,Step,Expected Result\nC1,Add tea,1. Open it\n2. Add it,Badge is 1\nC2,Pay,Pay up,Thanks"
    assert parts(read(tmp_path, "a.csv", content)) == CASES


def test_a_sheet_saved_as_text(tmp_path):
    assert parts(read(tmp_path, "a.txt", SAVED["a.tsv"]([HEADER, *BY_STEP]))) == CASES


def test_a_merged_cell_belongs_to_every_case_beside_it(tmp_path):
    rows = [[*HEADER, "Precondition"], [*BY_STEP[0], "Signed in"], *BY_STEP[1:]]
    batch = read(tmp_path, "a.xlsx", workbook(["A2:A3", "B2:B3", "E2:E4"], Sheet=rows))
    assert parts(batch) == CASES
    assert [(case.line, case.preconditions) for case in batch.cases] == [(2, ["Signed in"]), (4, ["Signed in"])]


def test_a_header_that_is_merged_downwards_has_two_rows(tmp_path):
    rows = [["ID", "Title", "Expected"], ["", "", "Total"], ["C1", "Pay", "5"]]
    assert tasks(read(tmp_path, "a.xlsx", workbook(["A1:A2", "B1:B2"], Sheet=rows))) == [
        "ID: C1\nTitle: Pay\nExpected Total: 5"
    ]


def test_every_column_is_in_the_task(tmp_path):
    rows = [[*HEADER, "Browser", "Count", "Day"], [*BY_STEP[2], "Edge", 3, datetime.date(2030, 1, 2), "stray"]]
    (task,) = tasks(read(tmp_path, "a.xlsx", workbook(Sheet=rows)))
    assert (
        task
        == "ID: C2\nTitle: Pay\nStep: Pay up\nExpected Result: Thanks\nBrowser: Edge\nCount: 3\nDay: 2030-01-02\nstray"
    )


def test_sheets_that_hold_no_cases_are_named_in_a_note(tmp_path):
    cart, pay = [["At http://shop"], HEADER, BY_CASE[0]], [HEADER, BY_CASE[1]]
    others = {"Index": [["ID", "Test case"], ["C1", "Add tea"]], "Bugs": pay, "Old": pay, "Totals": [["Passed", 2]]}
    others["Results"] = [["ID", "C1"], ["Expected", "Badge is 1"], ["Actual", "It is"]]
    batch = read(tmp_path, "a.xlsx", workbook(hidden=["Old"], Cart=cart, Till=pay, Empty=[], **others))
    assert parts(batch) == CASES
    assert [case.tags for case in batch.cases] == [["Cart"], ["Till"]]
    assert ["http://shop" in task for task in tasks(batch)] == [True, False]
    assert batch.notes[0].en.endswith('left out: "Bugs", "Old", "Totals", "Index", "Results".')


def swollen():
    with zipfile.ZipFile(out := io.BytesIO(), "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("xl/worksheets/sheet1.xml", bytes(100_000_001))
    return out.getvalue()


@pytest.mark.parametrize(
    ("name", "content", "said"),
    [
        ("a.csv", lambda: "id,name\n1,tea\n", 'No table of cases .* has: "id", "name".* --data'),
        ("a.csv", lambda: as_csv([["1", "a", "1. b\n2. c"], ["2", "d", "1. e\n2. f"]]), "No table of cases"),
        ("a.csv", lambda: "Steps,Expected\na,b\nc,d\n", "line 2: It is unclear whether each row is a case or a step"),
        ("a.csv", lambda: 'ID,Steps\nC1,"a\nC2,b\n', "line 2: A quote"),
        ("a.csv", lambda: "ID,Steps\n" + ",\n" * 100_000, "limit of 100,000 rows"),
        ("a.csv", lambda: workbook(Sheet=[HEADER]), "Save a workbook as .xlsx"),
        ("a.xlsx", lambda: "ID,Steps", "cannot be opened"),
        ("a.xlsx", lambda: workbook(["B2:B3"], Sheet=[HEADER, BY_STEP[2], ["C3"]]), "line 3: .* merged with the case"),
        ("a.xlsx", lambda: workbook(Sheet=[["a"], *[[]] * 9000, [*[""] * 16000, "b"]]), "limit of 2,000,000 cells"),
        ("a.xlsx", swollen, "limit of 100,000,000 bytes"),
    ],
)
def test_refused(tmp_path, name, content, said):
    with pytest.raises(UserError, match=said):
        read(tmp_path, name, content())


@given(
    st.lists(
        st.lists(st.sampled_from([*HEADER, "", "", "#", "1", "2", "TC1", "a", "1. a\n2. b"]), max_size=5), max_size=7
    )
)
def test_any_sheet_gives_cases_or_a_message(tmp_path_factory, rows):
    with suppress(UserError):
        assert all(case.text for case in read(tmp_path_factory.mktemp("any"), "a.csv", as_csv(rows)).cases)


def test_a_number_is_read_as_its_cell_shows_it(tmp_path):
    numbers = [
        *((25, "0.00", "25.00"), (0.15, "0%", "15%"), (7, "000", "007"), (0.125, "0.00_ ", "0.13")),
        *((1280.5, '"¥"#,##0.00;[Red]\\-"¥"#,##0.00', "¥1,280.50"), (-3, "0\\ [$€-407]", "-3 €")),
        *((13800138000, "General", "13800138000"), (1.5, "# ?/?", "1.5"), ("tea", "0.00", "tea")),
    ]
    book = openpyxl.Workbook()
    sheet = book.create_sheet("Cart")
    for column, name in enumerate(HEADER, 26):
        sheet.cell(2, column, name)
    for row, (number, code, _) in enumerate(numbers, 3):
        for column, value in enumerate([f"C{row}", f"Pay {row}", "Pay", number], 26):
            sheet.cell(row, column, value).number_format = code
    book.save(saved := io.BytesIO())
    cases = read(tmp_path, "a.xlsx", saved.getvalue()).cases
    assert [case.text.rpartition(": ")[2] for case in cases] == [text for *_, text in numbers]


def test_descriptions_start_cases_where_few_have_an_id(tmp_path):
    rows = "ID,Description,Action,Expected\n,Add,a,b\nP-1,Pay,c,d\n,Leave,e,\n,Return,,f"
    assert [case.title for case in read(tmp_path, "a.csv", rows).cases] == ["Add", "Pay", "Leave", "Return"]


def test_a_sheet_with_nothing_in_the_columns_of_a_case_holds_none(tmp_path):
    with pytest.raises(UserError, match="No table of cases"):
        read(tmp_path, "a.csv", "Level,ID,Title,Steps,Expected,Notes\n*,,,,,later\n*,,,,,soon")
