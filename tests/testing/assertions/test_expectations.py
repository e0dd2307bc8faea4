import pytest
from hypothesis import given
from hypothesis import strategies as st

from handrail.testing.assertions.expectations import Expectation
from handrail.testing.assertions.numerals import amount_of
from handrail.testing.assertions.observations import Observation, Reference
from handrail.testing.assertions.values import Unreadable, equal
from handrail.testing.plan.checks import PlannedCheck
from handrail.testing.store.results import Capture

BODY = {"n": 3, "s": "3", "yes": True, "nil": None, "ids": [3, 2, 2], "rows": [{"a.b": "茶"}], "length": 9}


def observation(kind, value):
    return Observation(Capture(id=1, call=1, output="it", kind=kind, why="", source=None), value)


OBSERVED = {
    ("s1", "r"): observation("http", {"status": 200, "headers": {"x-total": "3"}, "body": BODY}),
    ("s1", "page"): observation("text", "3"),
    ("s1", "badge"): observation("text", "15 new"),
    ("s1", "price"): observation("text", "$0.00"),
    ("s1", "total"): observation("text", "Total: $0.00"),
    ("s1", "balance"): observation("text", "Account A-7: -5"),
    ("s1", "rows"): observation("texts", ["$9", "$10", "$100"]),
    ("s1", "users"): observation("http", {"body": [{"password": "x", "id": 0.1}, {"id": 0.3, "data": {"cost": 1}}]}),
    ("s1", "html"): observation("http", {"body": "<p>Sign in"}),
}


def status(actual, comparator, expected=None, *, is_quoted=False, is_from_row=False, expected_from="", **more):
    claim = PlannedCheck(quote="it", subject="it", comparator=comparator, expected=expected, **more)
    other = Reference.parse(expected_from, "s1") if expected_from else None
    source = "quoted" if is_quoted else "row" if is_from_row else "bare"
    return Expectation(claim, Reference.parse(actual, "s1"), other, source).compute(OBSERVED).status


@pytest.mark.parametrize(
    ("binding", "more", "expected"),
    [
        (("r.body.n", "eq", "3"), {}, "PASS"),
        (("r.body.n", "eq", "3"), {"is_quoted": True}, "FAIL"),
        (("r.body.s", "eq", 3), {}, "FAIL"),
        (("r.body.s", "eq", 3), {"is_from_row": True}, "PASS"),
        (("page", "eq", 3), {}, "PASS"),
        (("r.headers.X-Total", "gte", 3), {}, "PASS"),
        (("r.body.s", "gte", 3), {}, "ERROR"),
        (("r.body.yes", "eq", 1), {}, "FAIL"),
        (("r.body.yes", "gt", 0), {}, "ERROR"),
        (("r.body.s", "neq", 4), {}, "FAIL"),
        (("r.body.n", "contains", "3"), {}, "ERROR"),
        (("r.text", "not_contains", "茶"), {}, "FAIL"),
        (("r.body.n", "range", [4, 5]), {"tolerance": 1}, "PASS"),
        (("r.body.n", "range", [4, 5]), {"tolerance": 0.5}, "FAIL"),
        (("users.body.0.id", "range", [0.4, 0.5]), {"tolerance": 0.3}, "PASS"),
        (("r.body.n", "eq", "003"), {"is_from_row": True}, "PASS"),
        (("r.body.s", "eq", "003"), {"is_from_row": True}, "FAIL"),
        (("r.body.n", "lt", "1,200"), {}, "PASS"),
        (("r.body.nil", "exists", True), {}, "PASS"),
        (("r.body.gone", "exists", False), {}, "PASS"),
        (("users.body.*.password", "exists", False), {}, "FAIL"),
        (("users.body.*.password", "exists", True), {}, "FAIL"),
        (("users.body.*.id", "exists", True), {}, "PASS"),
        (("users.body.*.token", "exists", False), {}, "PASS"),
        (("users.body.1.cost", "exists", False), {}, "INCONCLUSIVE"),
        (("html.body.cost", "exists", False), {}, "INCONCLUSIVE"),
        (("html.body.cost", "exists", True), {}, "FAIL"),
        (("users.body.1.id", "eq"), {"expected_from": "users.body.0.id", "plus": 0.2}, "PASS"),
        (("badge", "contains", 5), {}, "FAIL"),
        (("badge", "contains", 15), {}, "PASS"),
        (("balance", "contains", 5), {}, "FAIL"),
        (("balance", "contains", -5), {}, "PASS"),
        (("balance", "contains", 7), {}, "PASS"),
        (("price", "neq", 0), {}, "FAIL"),
        (("price", "neq", 1), {}, "PASS"),
        (("price", "neq", "0"), {"is_quoted": True}, "PASS"),
        (("badge", "neq", 3), {}, "PASS"),
        (("badge", "neq", 15), {}, "FAIL"),
        (("total", "neq", 0), {}, "FAIL"),
        (("total", "neq", 10), {}, "PASS"),
        (("rows", "sorted", "ascending"), {}, "PASS"),
        (("rows", "lacks_item", "$1"), {}, "FAIL"),
        (("r.body.n", "neq", None), {}, "PASS"),
        (("r.body.n", "neq", ""), {}, "PASS"),
        (("r.body.nil", "neq", ""), {}, "FAIL"),
        (("never.body", "exists", False), {}, "INCONCLUSIVE"),
        (("r.body.gone", "neq", "x"), {}, "INCONCLUSIVE"),
        (("r.body.ids.9", "eq", 1), {}, "INCONCLUSIVE"),
        (("r.body.ids[0]", "eq", 3), {}, "PASS"),
        (("${s1.r.body.ids.length}", "eq", 3), {}, "PASS"),
        (("r.body.length", "eq", 9), {}, "PASS"),
        (("r.body.rows.0.a.b", "eq", "茶"), {}, "PASS"),
        (("r.body.ids", "eq", 3), {}, "ERROR"),
        (("r.body.ids", "sorted", "descending"), {}, "PASS"),
        (("r.body.ids", "sorted", "ascending"), {}, "FAIL"),
        (("r.body.ids", "has_item", "2"), {}, "PASS"),
        (("r.body.rows", "lacks_item", "茶"), {}, "ERROR"),
        (("r.body.ids", "gte", 3), {"every": True}, "FAIL"),
        (("r.status", "one_of", [200, 201]), {}, "PASS"),
        (("r.body", "schema", {"required": ["gone"]}), {}, "FAIL"),
        (("r.body", "schema", {"$ref": "http://127.0.0.1:9/schema"}), {}, "ERROR"),
        (("page", "eq"), {"expected_from": "r.body.n"}, "PASS"),
        (("page", "eq"), {"expected_from": "r.body.ids.1", "plus": 1}, "PASS"),
        (("page", "eq"), {"expected_from": "r.body.gone"}, "INCONCLUSIVE"),
    ],
)
def test_outcomes(binding, more, expected):
    assert status(*binding, **more) == expected


def test_true_is_not_one_at_any_depth():
    assert equal({"a": [1, 2.0]}, {"a": [1.0, 2]})
    assert not equal({"a": [True]}, {"a": [1]})


@pytest.mark.parametrize(
    ("text", "number"),
    [
        ("1,234", 1234),
        ("-$5.50", -5.5),
        ("¥１，０８０", 1080),
        ("(12.00)", -12),
        ("1\u202f234,5 €", 1234.5),
        ("0,125", 0.125),
        ("−3 元", -3),
        ("Cart (3)", 3),
        ("(3)", 3),
        ("实付：￥128.00", 128),
        ("1.2万人", 12000),
        ("3.4k stars", 3400),
        ("5 kg", 5),
        ("12 MB", 12),
        ("Total: 12.", 12),
    ],
)
def test_plain_numbers(text, number):
    assert amount_of(text).number == number


@pytest.mark.parametrize("text", ["", "3 of 5", "1,2,3", "1.2.3", "2024-10-01", "1 2", "NaN", "SKU123"])
def test_anything_else_is_no_number(text):
    with pytest.raises(Unreadable):
        amount_of(text)


@given(st.decimals(-(10**9), 10**9, places=2), st.sampled_from(["{}", "${}", "{} €", "CNY {}"]), st.booleans())
def test_an_amount_reads_back_in_either_style(amount, form, decimal_comma):
    digits = f"{amount:,}".translate(str.maketrans(",.", ".,") if decimal_comma else {})
    assert amount_of(form.format(digits), decimal_comma=decimal_comma).number == float(amount)
