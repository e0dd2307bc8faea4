"""An assertion as people and the second reader see it, such as `number of rows of "Orders" = 5`."""

import json

from handrail.core.language import Text
from handrail.testing.plan.checks import STATES, PlannedCheck

_SIGNS = {"eq": "=", "neq": "≠", "gt": ">", "gte": "≥", "lt": "<", "lte": "≤"}
_CLAUSES = {name: Text.plain(f"{{it}} {sign} {{value}}") for name, sign in _SIGNS.items()} | {
    "contains": Text("{it} contains {value}", "{it} 包含 {value}"),
    "not_contains": Text("{it} does not contain {value}", "{it} 不包含 {value}"),
    "starts_with": Text("{it} starts with {value}", "{it} 以 {value} 开头"),
    "ends_with": Text("{it} ends with {value}", "{it} 以 {value} 结尾"),
    "matches": Text("{it} matches the pattern {value}", "{it} 匹配正则 {value}"),
    "range": Text("{it} lies within {value}", "{it} 在 {value} 范围内"),
    "exists": Text("{it} exists = {value}", "{it} 存在 = {value}"),
    "one_of": Text("{it} is one of {value}", "{it} 是 {value} 之一"),
    "has_item": Text("{it} has the item {value}", "{it} 中有 {value} 这一项"),
    "lacks_item": Text("{it} lacks the item {value}", "{it} 中没有 {value} 这一项"),
    "schema": Text("{it} fits the schema {value}", "{it} 符合结构 {value}"),
    "sorted": Text("{it} is sorted {value}", "{it} 按{value}排列"),
    "shown": Text("{it} is shown", "显示 {it}"),
    "absent": Text("{it} is not shown", "不显示 {it}"),
    "gone": Text("{it} was shown, and is gone", "{it} 曾显示，现已消失"),
    "inferred": Text("{it}: inferred from what the action brings about", "{it}：根据操作带来的变化推断"),
    "inferred_unchanged": Text(
        "{it}: inferred from a refusal, or from what stays as it was", "{it}：根据拒绝提示或未变的状态推断"
    ),
    "unobservable": Text("{it}: cannot be observed", "{it}：无法观测"),
}
_ASPECTS = {
    "value": Text.plain("{it}"),
    "count": Text("number of {it}", "{it} 的数量"),
    "tint": Text("colour of {it}", "{it} 的颜色"),
    "color": Text("text colour of {it}", "{it} 的文字颜色"),
    "background": Text("background colour of {it}", "{it} 的背景色"),
    "border": Text("border colour of {it}", "{it} 的边框颜色"),
    "decoration": Text("text decoration of {it}", "{it} 的文字装饰"),
    "left": Text("left edge of {it}", "{it} 的左边缘"),
    "top": Text("top edge of {it}", "{it} 的上边缘"),
    "width": Text("width of {it}", "{it} 的宽度"),
    "height": Text("height of {it}", "{it} 的高度"),
    "enabled": Text("{it} is {no}enabled", "{it} {no}可用"),
    "checked": Text("{it} is {no}ticked or selected", "{it} {no}处于选中状态"),
    "focused": Text("{it} is {no}focused", "{it} {no}处于焦点"),
    "covered": Text("{it} is {no}overlapped", "{it} {no}被遮挡"),
    "cut_off": Text("{it} is {no}cut off", "{it} {no}被截断"),
    "bold": Text("{it} is {no}bold", "{it} {no}加粗"),
    "italic": Text("{it} is {no}italic", "{it} {no}用斜体"),
}
_WORDS = {
    "ascending": Text("ascending", "升序"),
    "descending": Text("descending", "降序"),
    "number": Text(" (as numbers)", "（按数值）"),
    "date": Text(" (as dates)", "（按日期）"),
    "text": Text(" (as text)", "（按文本）"),
}
_NOT = Text("not ", "不")
_EVERY = Text("each of {it}", "每个 {it}")
_APART = Text("{it} apart from {names}", "{it}（{names} 除外）")
_ADDED = Text(", and was not there before", "，且此前没有")
_NTH = Text("{it} (item {number})", "{it}（第 {number} 项）")
_NTH_LAST = Text("{it} (item {number} from the end)", "{it}（倒数第 {number} 项）")
_WITH_TEXT = Text("{value} in {it}", "{it} 中的 {value}")


def rendered(check: PlannedCheck) -> Text:
    it = Text.plain(check.subject)
    if check.position:
        it = (_NTH if check.position > 0 else _NTH_LAST).format(it=it, number=abs(check.position))
    if check.every:
        it = _EVERY.format(it=it)
    if check.apart_from:
        it = _APART.format(it=it, names=json.dumps(check.apart_from, ensure_ascii=False)[1:-1])
    if check.is_about_presence and check.expected is not None:
        it = _WITH_TEXT.format(it=it, value=_value(check))
    if check.aspect in STATES and isinstance(check.expected, bool) and check.comparator == "eq":
        return _ASPECTS[check.aspect].format(it=it, no="" if check.expected else _NOT)
    clause = _CLAUSES[check.comparator].format(it=_ASPECTS[check.aspect].format(it=it, no=""), value=_value(check))
    ending = _WORDS[check.read_as] if check.read_as else _ADDED if check.names_an_addition else ""
    return Text.lines(clause, ending, separator="")


def _value(check: PlannedCheck) -> Text | str:
    if check.compared_with:
        return f"({check.compared_with})" + (f" {'+-'[check.plus < 0]} {abs(check.plus):.15g}" if check.plus else "")
    if check.comparator == "sorted" and check.expected in ("ascending", "descending"):
        return _WORDS[str(check.expected)]
    tolerance = f"± {check.tolerance:.15g}" if check.tolerance else ""
    parts = [json.dumps(check.expected, ensure_ascii=False), tolerance, check.unit]
    return " ".join(part for part in parts if part)
