import re
import string

import pytest

from handrail.core.language import Text, language_of_message
from handrail.guard.judging.rules import RULES


def test_values_stay_text():
    assert Text("{a} {b}", "{b}{a}").format(a="{b}", b=Text("en", "中")) == Text("{b} en", "中{b}")


@pytest.mark.parametrize(
    ("message", "language"),
    [
        ("删除 build 目录", "zh"),
        ("请看src/main.py", "zh"),
        ("list /home/u/项目 please", "en"),
        ('rename "报告"', "en"),
        ("Type 你好世界 into Mousepad and save it", "en"),
        ("Rename 季度报告最终版 to 年度总结", "en"),
        ("git push 到 main", "zh"),
        ("Docker 启动失败", "zh"),
        ("报错 no such file or directory，这是为什么？", "zh"),
    ],
)
def test_the_language_of_a_message(message, language):
    assert language_of_message(message) == language


@pytest.mark.parametrize("rule", RULES.values(), ids=RULES)
def test_every_rule_speaks_both_languages(rule):
    fields = [
        {name for _, name, _, _ in string.Formatter().parse(text) if name} for text in (rule.reason.en, rule.reason.zh)
    ]
    assert fields[0] == fields[1]
    assert re.search("[\u4e00-\u9fff]", rule.reason.zh)
    assert rule.advice or rule.decision == "pass"
