import pytest

from handrail.core.errors import UserError
from handrail.testing.inputs.selection import Selection
from handrail.testing.plan.batch import Batch, Case, Row

BATCH = Batch(
    cases=[
        Case(text="a", id="C2", title="Add tea", tags=["smoke", "Cart"]),
        Case(text="b", id="TC-7", title="Pay for tea", tags=["cart"]),
        Case(text="Search for cups"),
    ],
    rows=[Row(values={"x": "1"}, line=2)],
)


@pytest.mark.parametrize(
    ("selection", "positions"),
    [
        (Selection(ids=["c2", "c3r1"]), ["c2", "c3r1"]),
        (Selection(ids=["C2", "tc-7"]), ["c1", "c2"]),
        (Selection(ids=["c4", "c1r2", "TC", ""]), []),
        (Selection(titles=["TEA"]), ["c1", "c2"]),
        (Selection(titles=["pay", "cups"]), ["c2", "c3"]),
        (Selection(tags=["@cart"]), ["c1", "c2"]),
        (Selection(ids=["c1r1", "c2"], titles=["tea"], tags=["smoke"]), ["c1r1"]),
    ],
)
def test_positions(selection, positions):
    assert selection.positions(BATCH) == positions


def test_a_name_is_unknown_only_if_no_file_has_it():
    batches = [BATCH, Batch(cases=[Case(text="c", tags=["slow"])])]
    Selection(tags=["smoke", "slow"]).require_in(batches)
    with pytest.raises(UserError, match=r"no case or instance smok\."):
        Selection(tags=["smoke", "smok"]).require_in(batches)
    with pytest.raises(UserError, match="No case fits all"):
        Selection(ids=["TC-7"], tags=["slow"]).require_in(batches)
