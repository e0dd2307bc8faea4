import pytest

from handrail.core.errors import UserError
from tests.testing.inputs.cases.reading import parts, read, tasks

SCRIPT = """web:
  url: http://shop
tasks:
  - name: sign in
    flow:
      - aiInput: 007
        locate: the code box
  - name: TC-2 buy
    flow:
      - aiTap: Buy
      - aiAssert: the total is 25.00
  - name: receipt
    flow:
      - aiAssert: no
  - name: search
    flow:
      - ai: find tea
"""


def test_each_task_is_a_case_with_the_steps_that_it_rests_on(tmp_path):
    batch = read(tmp_path, "a.yaml", SCRIPT)
    code = "aiInput: 007, locate: the code box"
    assert parts(batch) == [
        ("", "sign in", [code], []),
        ("TC-2", "buy", ["aiTap: Buy"], ["the total is 25.00"]),
        ("", "receipt", [], ["no"]),
        ("", "search", ["ai: find tea"], []),
    ]
    assert [case.preconditions for case in batch.cases] == [[], [code], [code, "aiTap: Buy"], [code]]
    assert [case.line for case in batch.cases] == [4, 8, 12, 15]
    assert tasks(batch)[2] == f"web: url: http://shop\n\nreceipt\nFirst:\n- {code}\n- aiTap: Buy\nThen:\n- aiAssert: no"
    assert "each starts afresh" in batch.notes[0].en


def test_the_cases_of_midscene_test_stand_alone(tmp_path):
    case = "\n- name: {0}\n  tags: [smoke]\n  steps:\n  - aiAct: {0}"
    batch = read(tmp_path, "a.yml", "beforeEach:\n- gotoUrl: /shop\ncases:" + case.format("a") + case.format("b"))
    assert [(case.tags, case.preconditions, case.steps) for case in batch.cases][1] == (["smoke"], [], ["aiAct: b"])
    assert (batch.background, batch.notes) == ("beforeEach: gotoUrl: /shop", [])


@pytest.mark.parametrize(
    ("content", "said"),
    [
        ("", "as Midscene writes it"),
        ("- a", "as Midscene writes it"),
        ("tasks:\n- name: a\n  shell: b", "line 2: .* as Midscene writes it"),
        ("tasks:\n- name: a: b", "line 2: This is not valid YAML"),
        ("tasks: []\ntasks: []", "line 1: .* a key is repeated"),
        ("tasks: &a [*a]", "not valid YAML"),
        (
            "a0: &a0 [b]" + "".join(f"\na{n + 1}: &a{n + 1} [*a{n}, *a{n}]" for n in range(40)),
            "limit of 500,000 values",
        ),
        pytest.param("#" * 1_000_001, "limit of 1,000,000 bytes", id="long"),
    ],
)
def test_refused(tmp_path, content, said):
    with pytest.raises(UserError, match=said):
        read(tmp_path, "a.yaml", content)
