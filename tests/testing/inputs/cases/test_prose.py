from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from handrail.core.errors import UserError
from tests.testing.inputs.cases.reading import parts, read, tasks

CASES = [
    ("TC-1", "Add tea", ["Open the shop", "Click Add"], ["The badge is 1"]),
    ("TC-2", "Pay", ["Open the cart", "Click Pay"], ["It says Thanks"]),
]
EACH = {
    "bold labels": "## {id}: {title}\n**Steps:**\n1. {a}\n2. {b}\n\n**Expected Result:** {then}\n",
    "bullets": "### {id} - {title}\n- **Steps**:\n  1. {a}\n  2. {b}\n- **Expected**: {then}\n",
    "labels as headings": "## {id} {title}\n### Test Steps\n1. {a}\n2. {b}\n### Expected Results\n- {then}\n",
    "all headings on one level": "## {id} {title}\n## Steps\n1. {a}\n2. {b}\n## Expected\n{then}\n",
    "steps as headings": "## {id} {title}\n### Step 1: {a}\n### Step 2: {b}\nExpected: {then}\n",
    "chinese": "#### {id} {title}\n【操作步骤】\n1、{a}\n2、{b}\n【预期结果】{then}\n",
    "no space in headings": "##{id} {title}\n###步骤\n1. {a}\n2. {b}\n###预期\n{then}\n",
    "traditional chinese": "### {id} {title}\n**測試步驟**：\n1. {a}\n2. {b}\n\n**預期結果**：{then}\n",
    "two languages": "## {id} {title}\n测试步骤 (Steps)：\n1. {a}\n2. {b}\n\n预期结果 / Expected：{then}\n",
    "german": "## {id} {title}\n### Schritte:\n1. {a}\n2. {b}\n#### Erwartetes Ergebnis\n{then}\n",
    "spanish": "## {id} {title}\n**Requisitos:**\n1. x\n\n**Pasos**\n1. {a}\n2. {b}\n\nResultado: {then}\n",
    "no label for the steps": "## {id} {title}\n1. {a}\n2. {b}\n\n> Expected: {then}\n",
    "playwright's planner": "#### 1.1. {id} {title}\n\n**Steps:**\n  1. {a}\n  2. {b}\n    - expect: {then}\n",
    "given, when, then": "## {id} {title}\n```gherkin\nWhen {a}\nWhen {b}\nThen {then}\n```\n",
    "a bold line": "**{id}: {title}**\n- Steps:\n  1. {a}\n  2. {b}\n- Expected: {then}\n",
    "list items": "- {id}: {title}\n  - Steps:\n    1. {a}\n    2. {b}\n  - Expected: {then}",
    "fields": "- ID: {id}\n- Title: {title}\n- Steps:\n  1) {a}\n  2) {b}\n- Expected: {then}\n- Status: Pass",
    "fields above rules": "ID: {id}\nTitle: {title}\nSteps:\n1. {a}\n2. {b}\n\nExpected: {then}\n---",
    "a table of fields": "|编号|{id}|\n|-|-|\n|标题|{title}|\n|步骤|1. {a}<br>2. {b}|\n|预期|{then}|\n",
    "a table of steps": "## {id} {title}\n| # | Action | Expected |\n|-|-|-|\n| 1 | {a} | |\n| 2 | {b} | {then} |\n",
    "a table each": "| ID | Title | Steps | Expected |\n|-|-|-|-|\n| {id} | {title} | 1. {a} 2. {b} | {then} |\n",
}


def written(shape):
    return "\n".join(shape.format(id=id, title=title, a=a, b=b, then=then) for id, title, (a, b), (then,) in CASES)


@pytest.mark.parametrize("name", ["a.md", "a.txt"])
@pytest.mark.parametrize("shape", EACH)
def test_each_shape_gives_the_same_cases(tmp_path, name, shape):
    batch = read(tmp_path, name, "# Shop\n\nIt runs at http://shop.\n\n" + written(EACH[shape]))
    assert parts(batch) == CASES
    for task, own, other in zip(tasks(batch), CASES, reversed(CASES), strict=True):
        assert all(words in task for words in ["http://shop", own[1], *own[2], *own[3]])
        assert not any(words in task for words in [*other[2], *other[3]])


@pytest.mark.parametrize(
    "content",
    [
        "## Ajouter\n**Pas :**\n1. ouvrir\n\n**Vu :** un\n## Payer\n**Pas :**\n1. payer\n\n**Vu :** deux",
        "## Add\n1. Open a\n2. Click b\n3. It shows un\n## Pay\n1. Open c\n2. It shows deux",
        "## Add\n- [ ] Open a\n- [ ] It shows un\n## Pay\n- [ ] Open c\n- [ ] It shows deux",
        "## Test 1\n- go\n- un\n## Test 2\n- go\n- deux",
        "| Réf | Faire | Voir |\n|-|-|-|\n| TC01 | ouvrir la page | un |\n| TC02 | ouvrir la page | deux |",
        "| N | Faire | Voir |\n|-|-|-|\n| 1 | 1. a<br>2. b | un |\n| 2 | 1. c<br>2. d | deux |",
        "| ID | Steps | Expected |\n\n|-|-|-|\n\n| A-1 | a | un |\n\n| A-2 | b\nc | d | deux |",
        "## Add\nOpen the shop. It shows un\n## Pay\nOpen the cart. It shows deux",
        "## Sums\n| Input | Expected |\n|-|-|\n| 0+1 | un |\n| 1+1 | deux |",
        "## Sums\n| # | Action | Expected |\n|-|-|-|\n| A1 * | a | un |\n| A2 * | b | deux |",
        "## Scenario A: add\nIt is un\n## Scenario B: pay\nIt is deux",
        "## TC-1\n### Mac\nExpected: un\n### PC\nExpected: one\n## TC-2\n### Mac\nExpected: deux",
        "Scenario: add\na) go\nb) see un\n\nScenario: pay\na) go\nb) see deux",
        "| Test Case | Desired Outcome |\n|-|-|\n| Add | un |\n| Pay | deux |",
        "1、It is un\n2、It is deux",
        "**Add**\nSteps: a\nExpected: un\n\n**Pay**\nSteps: b\nExpected: deux",
    ],
)
def test_structure_is_enough(tmp_path, content):
    first, second = (task.split() for task in tasks(read(tmp_path, "a.md", content)))
    assert ("un" in first, "deux" in first, "un" in second, "deux" in second) == (True, False, False, True)


def test_a_group_shares_its_words_with_its_own_cases_only(tmp_path):
    content = "## Setup\n- At /shop\n## Cart\nPrecondition: signed in\n### a\nSteps: b\n## Search\n### c\nSteps: d"
    batch = read(tmp_path, "a.md", content)
    assert batch.background == "## Setup\n- At /shop"
    assert [case.text for case in batch.cases] == [
        "## Cart\nPrecondition: signed in\n\n### a\nSteps: b",
        "## Search\n\n### c\nSteps: d",
    ]
    assert [(case.line, case.preconditions) for case in batch.cases] == [(5, ["signed in"]), (8, [])]


def test_tags(tmp_path):
    (case,) = read(tmp_path, "a.md", "## TC-1 Pay @smoke\nTags: cart, `slow`\n优先级：P1\nSteps: a").cases
    assert case.tags == ["smoke", "cart", "slow", "P1"]


def test_an_index_a_template_and_a_bug_report_are_no_cases(tmp_path):
    index = "## List\n| ID | Test case |\n|-|-|\n| TC-01 | Add tea |\n| TC-02 | Pay |\n"
    template = "## Test case template\nSteps: what to do\nExpected: what happens\n"
    template += "## How to read this\nSteps: what to do\nExpected: what happens\n"
    bug = "## BUG-1 Slow\nSteps: wait\nExpected: speed\n"
    assert parts(read(tmp_path, "a.md", index + template + written(EACH["bold labels"]) + bug)) == CASES


def test_among_numbered_cases_a_section_with_other_labels_is_background(tmp_path):
    batch = read(tmp_path, "a.md", written(EACH["bold labels"]) + "## Release\nAcceptance criteria: all pass")
    assert parts(batch) == CASES
    assert batch.background == "## Release\nAcceptance criteria: all pass"


def test_an_open_code_block_that_hides_nothing_is_harmless(tmp_path):
    assert parts(read(tmp_path, "a.md", written(EACH["bold labels"]) + "## Running\n```sh\nnpm test")) == CASES


def test_a_case_with_no_labels_among_cases_is_one(tmp_path):
    batch = read(tmp_path, "a.md", written(EACH["bold labels"]) + "## TC-3: Leave\nSigning out works.")
    assert [case.id for case in batch.cases] == ["TC-1", "TC-2", "TC-3"]


def test_steps_that_alternate_with_expectations_are_one_case(tmp_path):
    batch = read(tmp_path, "a.md", "# Pay\nStep 1: a\nExpected: b\n\nStep 2: c\nExpected: d")
    assert parts(batch) == [("", "Pay", ["a", "c"], ["b", "d"])]


def test_a_list_that_might_hold_cases_is_named_in_a_note(tmp_path):
    batch = read(tmp_path, "a.md", written(EACH["bold labels"]) + "## Edge cases\n- An empty cart")
    assert '"Edge cases" are read as background' in batch.notes[0].en


@pytest.mark.parametrize(
    ("content", "said"),
    [
        ("Steps:\n1. a\n\nExpected: b\n\nSteps:\n1. c\n\nExpected: d", "line 1: .* one case or several"),
        ("## A\n### a\nSteps: b\n## Speed\n- c\n## B\n### d\nSteps: e", 'line 4: "Speed" lies among cases'),
        ("- TC-9 leave\n## TC-1 a\nSteps: b", 'line 1: "TC-9 leave" .* belongs to none'),
        ("## TC-1 a\nSteps: b\n## Phones\n" + "- c\n" * 13, "line 4: .* far more of this file lies outside"),
        ("<table><tr><th>Steps</th></tr></table>\n\n- a", "line 1: .* written in HTML"),
    ],
)
def test_an_unclear_shape_is_refused(tmp_path, content, said):
    with pytest.raises(UserError, match=said):
        read(tmp_path, "a.md", content)


LINES = ["", "", "---", "```", "|-|-|", "| ID | Steps |", "| Steps | {} |", "| TC-1 | {} |", "| | {} |", "| | |", "{}"]
LINES += ["# {}", "## {}", "### TC-1 {}", "## Steps", "## Expected", "Steps: {}", "Expected: {}", "ID: {}", "TC-2 {}"]
LINES += ["- {}", "1. {}", "  - Steps: {}", "  - Expected: {}", "**{}**", "## Setup", "Given {}", "Then {}", "## Bug 1"]


@given(st.lists(st.sampled_from(LINES), max_size=14), st.sampled_from(["a.md", "a.txt"]))
def test_no_word_is_lost(tmp_path_factory, lines, name):
    words = [f"word{chr(97 + number)}" for number in range(len(lines))]
    content = "\n".join(map(str.format, lines, words))
    with suppress(UserError):
        said = "\n".join(tasks(read(tmp_path_factory.mktemp("any"), name, content)))
        assert [word for word in words if word in content and word not in said] == []


def test_a_file_with_one_id_is_one_case_whatever_its_other_sections(tmp_path):
    content = "# Pay\n## Facts\n- ID: TC-7\n## Devices\n- A phone\n## Steps\n1. a\n## Expected\nb\n## Owners\n- Ann"
    assert parts(read(tmp_path, "a.md", content)) == [("TC-7", "Pay", ["a"], ["b"])]
    with pytest.raises(UserError, match="one case or several"):
        read(tmp_path, "a.md", content.replace("ID: TC-7", "Old"))
