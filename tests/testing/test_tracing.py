"""Which bindings a sentence allows. Here the check is also the whole task, unless a row gives another after `||`."""

import json

import pytest

from handrail.testing.assertions.observations import Reference
from handrail.testing.engine.arguments import Bind
from handrail.testing.errors import Refused
from handrail.testing.tracing import require_faithful
from handrail.testing.wording import difference_in, likely_expectations, relation_in

CASES = """
The status is 200 => eq 200; eq "200"; !neq 200; !gte 200; !eq 201; !neq 500; !exists true; !eq true
状态码为 200 => eq 200; !neq 200; !lte 200
未登录时状态码为 401 => eq 401; !neq 401
The status is 404 Not Found => eq 404; !neq 404
The total is not 0 => neq 0; !eq 0; !gt 0
总数不为 0 => neq 0; !eq 0
The request succeeds => eq 200; !eq 500
There are three issues => eq 3; !gte 3; !eq 1; !eq 0
一共有两件商品 => eq 2; !gte 2; !eq 1
There are at least 3 issues => gte 3; !gt 3; !eq 3; !gte 1
There are 3 or more issues => gte 3; !lte 3
至少有 3 条记录 => gte 3; !lte 3
不超过 10 条 => lte 10; !gt 10; !neq 10
It takes no more than 500 ms => lte 500; !gt 500; !neq 500
The price is more than 1,200.50 => gt 1200.5; !gte 1200.5
The price is between 10 and 20 yuan => range [10, 20]; !range [0, 20]; !range [10, 200]
There are no errors => eq 0; eq false; !neq 0; !eq true
没有错误提示 => eq false; eq 0; !eq true
There is exactly one button => eq 1; !neq 0; !gte 1
The heading is "On fire" => eq "On fire"; !contains "On fire"; !eq "On"; !eq "on fire"
It contains "fire alarm" => contains "fire alarm"; eq "fire alarm"; !contains "fire"; !not_contains "fire alarm"
标题是“打印机着火了” => eq "打印机着火了"; !contains "打印机着火了"; !eq "打印机"
标题包含“着火” => contains "着火"; !contains "火"
提示用户名或密码不正确 => contains "用户名或密码不正确"; !not_contains "用户名或密码不正确"
The "Title" box is "abc" => eq "abc"; !eq "Title"
The title is "say "hi"" => eq "say \\"hi\\""; !contains "hi"
The state is not "closed" => neq "closed"; !eq "closed"
The page does not contain "panic" => not_contains "panic"; !neq "panic"; !contains "panic"
页面不包含“错误” => not_contains "错误"; !neq "错误"
Without signing in, the title is "Home" => eq "Home"; !neq "Home"
The message is "Not allowed" => eq "Not allowed"; !neq "Not allowed"
The name is not empty => neq ""; !eq ""; !neq "0"; !eq true
名称不为空 => neq ""; !neq "0"
The list is empty => eq []; eq ""; !neq []
The path starts with "/issues" => starts_with "/issues"; !contains "/issues"
标题以“Help”开头 => starts_with "Help"; !ends_with "Help"
The id matches "^[a-f]+$" => matches "^[a-f]+$"; !matches ".*"
The state is one of "open" or "closed" => one_of ["open", "closed"]; !one_of ["open", "closed", "draft"]
The list is sorted newest first => sorted "descending"; !sorted "ascending"
The reply has an id field => exists true; !exists false
The cart has only "Tea" and "Rice" => eq 2; eq ["Tea", "Rice"]; !eq 1; !gte 2; !contains "Tea"; !eq true
The cart lists nothing other than "Tea", "Rice" and "Salt" => eq 3; !neq 3; !eq 0
能看到 404 页面或登录页 => eq true; !eq false
The status is 200 or 201 => one_of [200, 201]; eq 201; !neq 200; !eq 204
未关闭的工单有 3 个 => eq 3; !neq 3
页面提示无效的优惠码 => eq true; !eq false
The stock should not be more than 5 => lte 5; !gt 5; !neq 5
The stock must not be greater than or equal to 5 => lt 5; !gte 5
It doesn't exceed $5 => lte 5; !gt 5
库存不能超过 5 => lte 5; !gt 5
库存不得小于 5 => gte 5; !lt 5
No plan costs more than €25 || No plan on the pricing page costs more than €25 => lte 25; !gt 25
The search finds nothing => eq 0; !eq 1; !neq 0
The total above is 5 => eq 5; !gt 5
When not signed in the status is 401 => eq 401; !neq 401
The banner above the list is no longer shown => eq false; !eq true
The prices are sorted from high to low => sorted "descending"; !sorted "ascending"
They are ordered from cheapest to most expensive => sorted "ascending"; !sorted "descending"
The id is not null => neq null; !eq null
There is an error message => exists true; eq true
The flag is false => eq false; !eq true
It fits the schema {"properties": {"id": {}}} => schema {"properties": {"id": {}}}; !schema {}
The heading contains "alpha" || Check that the heading is "alpha" => eq "alpha"; !contains "alpha"
The count is at least 3 || The count is 3. At least try => !gte 3
The heading contains "alpha" || Create "alpha", and check that the heading contains the title => contains "alpha"
The order is 1234567890123456789 => eq 1234567890123456789; eq "1234567890123456789"; !eq 1234567890123456768
The code is 007 => eq "007"; !contains "007"; !eq "00"
The date is 2026-01-05 => eq "2026-01-05"; !neq "2026-01-05"; !eq "2026-01"
日期不是 2026-01-05 => neq "2026-01-05"; !eq "2026-01-05"
The total is at least 1,200 => gte "1,200"; gte 1200; !eq "1,200"
The total is not 5, or so => !neq "5,"
The error is  || The error is , and it works => eq ""; !contains ""; !neq ""
错误为 || 错误为。 => eq ""; !contains ""
The error is  || The error is shown => !eq ""
库存至少一百二十 => gte 120; !gte 1; !gte 20
库存是两万三千零五 => eq 23005; !eq 2
库存是一百五 => eq 150; !eq 105
重量是五千克 => eq 5; !eq 5000
The stock is twenty-one => eq 21; !eq 1; !eq 20
The stock is at least two hundred => gte 200; !gte 2
The count is 1 || Open http://127.0.0.1:8080/1, count is 5 => !eq 1; !eq 127
"""


def rows():
    for line in CASES.strip().splitlines():
        words, bindings = line.split(" => ")
        check, _, task = words.partition(" || ")
        for binding in bindings.split("; "):
            comparator, expected = binding.lstrip("!").split(" ", 1)
            yield pytest.param(
                check, task or check, comparator, json.loads(expected), binding[0] != "!", id=f"{words}: {binding}"
            )


@pytest.mark.parametrize(("check", "task", "comparator", "expected", "is_allowed"), list(rows()))
def test_bindings(check, task, comparator, expected, is_allowed):
    bind = Bind(check=1, actual="it", comparator=comparator, expected=expected)
    try:
        require_faithful(bind, Reference.parse("it", "s1"), check, task)
    except Refused as refusal:
        assert not is_allowed, refusal  # noqa: PT017
    else:
        assert is_allowed


@pytest.mark.parametrize(
    ("check", "allowed"),
    [
        ("The total is the same as before", "eq"),
        ("The total does not change", "eq"),
        ("The name matches the one in the API", "eq"),
        ("The total has changed", "neq"),
        ("The total is not the same as before", "neq"),
        ("The total is lower than before", "lt"),
        ("未关闭数量与接口一致", "eq"),
        ("总价不变", "eq"),
        ("总价与之前不一致", "neq"),
    ],
)
def test_relations(check, allowed):
    assert relation_in(check) == {allowed}


@pytest.mark.parametrize(
    ("check", "bounds", "stated"),
    [
        ("The price is 10 ± 0.5", [10, 10], 0.5),
        ("The price is between 10 and 20, with a tolerance of 2", [10, 20], 2),
        ("价格在 10 到 20 之间，误差不超过 2", [10, 20], 2),
        ("The price is between 10 and 20", [10, 20], 0),
    ],
)
def test_a_tolerance_is_the_one_that_the_words_give(check, bounds, stated):
    def require(tolerance):
        bind = Bind(check=1, actual="it", comparator="range", expected=bounds, tolerance=tolerance)
        require_faithful(bind, Reference.parse("it", "s1"), check, check)

    require(stated)
    with pytest.raises(Refused):
        require(10)


@pytest.mark.parametrize(
    ("check", "difference"),
    [
        ("It has one more entry than before", 1),
        ("It is 2 less than before", -2),
        ("It is increased by 0.2", 0.2),
        ("剩余数量加一", 1),
        ("比之前少 2", -2),
        ("It is more than before", None),
    ],
)
def test_differences(check, difference):
    assert difference_in(check) == difference


def test_likely_expectations():
    text = 'The user is tester. Open the issue whose title is "A". The name is Tea and the size is ${n}. '
    text += "新建标题为“B”的工单，状态为“开启”。"
    assert likely_expectations(text) == ["Tea", "${n}", "开启"]


@pytest.mark.parametrize(
    ("check", "actual", "comparator", "expected"),
    [
        ("The request succeeds", "r.status", "range", [200, 299]),
        ("The status is 4xx", "r.status", "range", [400, 499]),
        ("The response is JSON", "r.headers.Content-Type", "contains", "json"),
    ],
)
def test_values_that_nobody_spells_out(check, actual, comparator, expected):
    bind = Bind(check=1, actual=actual, comparator=comparator, expected=expected)
    require_faithful(bind, Reference.parse(actual, "s1"), check, check)
    with pytest.raises(Refused):
        require_faithful(bind, Reference.parse(actual, "s1"), "The status is 404", "The status is 404")
