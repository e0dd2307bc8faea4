"""Orders, dates and colours as pages write them."""

from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from handrail.testing.assertions.colors import is_color
from handrail.testing.assertions.comparison import Comparison
from handrail.testing.assertions.ordering import is_sorted
from handrail.testing.assertions.values import Incomparable, Unproven, Unreadable


@pytest.mark.parametrize(
    ("read_as", "language", "items"),
    [
        ("date", "zh-CN", ["2024/9/30", "2024年10月1日", "2024-10-02 08:00", "3分钟前", "几秒前"]),
        ("date", "en", ["Sep 30, 2024", "10/1/2024", "2 hours ago", "2 minutes ago", "a few seconds ago"]),
        ("date", "en", ["Sep 30", "Oct 1"]),
        ("date", "en", ["13/01/2024", "02/03/2024", "01/04/2024"]),
        ("date", "fr", ["02/03/2024", "01/04/2024", "5 mai 2024"]),
        ("date", "", ["2024-10-01T12:00:00+08:00", "2024-10-01T05:00:00Z"]),
        ("date", "en", ["Created on Sep 30, 2024", "Created on Oct 1, 2024"]),
        ("number", "", ["$9", "", "$10.50", "$1,000"]),
        ("number", "de", ["999,50 €", "1.000 €"]),
        ("number", "", ["1 item", "2 items", "10 items"]),
        ("number", "", ["900 g", "1.5 kg"]),
        ("number", "zh", ["9800人", "1.2万人"]),
        ("text", "", ["apple", "Banana", "Éclair", "item 2", "Item 10"]),
        ("text", "zh", ["李四", "王五", "张三"]),
    ],
)
def test_ascending_lists(read_as, language, items):
    assert is_sorted(items, "ascending", read_as, language)
    assert not is_sorted(items, "descending", read_as, language)
    assert not is_sorted(items[::-1], "ascending", read_as, language)


@pytest.mark.parametrize(
    ("read_as", "items", "error"),
    [
        ("date", ["2024/9/30", "soon"], Incomparable),
        ("date", ["Tea", "Rice"], Incomparable),
        ("number", ["$5", "Free"], Incomparable),
        ("number", ["$5", "€6"], Incomparable),
        ("number", ["2 boxes", "900 g"], Incomparable),
        ("number", ["$5", "$5.00"], Unproven),
        ("text", ["one"], Unproven),
        ("text", [], Unproven),
    ],
)
def test_what_has_no_order_gets_no_verdict(read_as, items, error):
    with pytest.raises(error):
        is_sorted(items, "ascending", read_as, "")


@pytest.mark.parametrize(
    ("comparison", "expected", "holds", "fails"),
    [
        (Comparison("eq", read_as="date"), "2024-10-01", "2024年10月1日 09:30", "Oct 2, 2024"),
        (Comparison("lt", read_as="date"), "2024-10-01 09:00", "2024/10/1 8:59", "2024/10/1 10:00"),
        (Comparison("lt", unit="MB"), 2, "900 KB", "1.1 GB"),
        (Comparison("lt", unit="min"), 30, "90 seconds", "2 hours"),
        (Comparison("lt", unit="ms"), 500, "0.3 secs", "3 seconds"),
        (Comparison("lt", unit="小时"), 2, "30分钟前", "1天前"),
        (Comparison("lt", unit="Minuten", language="de"), 30, "20 Sekunden", "2 Stunden"),
        (Comparison("eq", unit="kg"), 5, "5千克装", "5 lb"),
        (Comparison("eq", unit="items"), 3, "3 products", "4 products"),
        (Comparison("contains", "rendered", unit="kg"), "5", "2 bags of 5000 g", "2 bags of 5 g"),
        (Comparison("eq"), 128, "实付：￥128.00", "￥1,280"),
        (Comparison("eq", "rendered", "quoted"), "确定", "确 定", "不确定"),
        (Comparison("eq", unit="元"), 128, "￥128", "HK 128 €"),
        (Comparison("contains", "rendered", unit="$"), "5", "2 for $5", "2 for £5"),
        (Comparison("eq", source="reading", plus=1), "$5", "US$6", "€6"),
        (Comparison("has_item", "rendered"), "Tea", ["Tea\t3", "Rice\t4"], ["Teapot\t3"]),
    ],
)
def test_comparisons(comparison, expected, holds, fails):
    assert [comparison.judge(actual, expected).holds for actual in (holds, fails)] == [True, False]


@pytest.mark.parametrize(("unit", "actual"), [("kg", "5 stone"), ("kg", "5 km"), ("days", "5 months")])
def test_a_unit_that_does_not_convert_gives_no_verdict(unit, actual):
    with pytest.raises(Unreadable):
        Comparison("eq", unit=unit).judge(actual, 5)


@pytest.mark.parametrize("zone", ["Pacific/Kiritimati", "Pacific/Pago_Pago"])
def test_words_such_as_just_now_are_read_in_the_browsers_zone(zone):
    now = datetime.now(ZoneInfo(zone))
    around = [f"{now + timedelta(hours=hours):%Y-%m-%d %H:%M}" for hours in (-1, 1)]
    assert Comparison("range", read_as="date", timezone=zone).judge("just now", around).holds


COLORS = {
    "red": "#ff0000 #f56c6c #ff4d4f #d32f2f #fef0f0",
    "green": "#008000 #67c23a #52c41a #198754",
    "blue": "#0000ff #409eff #1677ff #0d6efd",
    "orange": "#ffa500 #e6a23c",
    "gray": "#808080 #909399 #c0c4cc #6c757d",
    "black": "#000000 #1f1f1f",
    "white": "#ffffff",
}


def test_a_colour_has_its_everyday_name_and_not_the_others():
    named = {code: [name for name in COLORS if is_color(code, name)] for code in " ".join(COLORS.values()).split()}
    assert named == {code: [name] for name, codes in COLORS.items() for code in codes.split()}
    assert (is_color("#ff0000", "#F00"), is_color("#ff0000", "rgb(254, 0, 0)")) == (True, False)
    assert [is_color(code, "dark") for code in ("#121212", "#0d47a1", "#ffeb3b")] == [True, True, False]
