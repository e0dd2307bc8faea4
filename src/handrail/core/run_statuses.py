"""How a test's statuses are said in a message. English keeps the names that `results.json` has."""

from collections.abc import Mapping

from handrail.core.language import Text

_CHINESE = {
    "PASS": "通过",
    "FLAKY": "不稳定",
    "FAIL": "失败",
    "ERROR": "错误",
    "INCONCLUSIVE": "无法判定",
    "BLOCKED": "受阻",
    "CANCELLED": "已取消",
    "SKIPPED": "已跳过",
    "PENDING": "未开始",
    "RUNNING": "进行中",
    "SUCCEEDED": "已完成",
    "NOT_RUN": "未执行",
}


def status_words(status: str) -> Text:
    return Text(status, _CHINESE.get(status, status))


def totals_words(totals: Mapping[str, int]) -> Text:
    """Such as "2 PASS, 1 FAIL"."""
    return Text(
        ", ".join(f"{count} {status}" for status, count in totals.items()),
        "，".join(f"{count} 个{status_words(status).zh}" for status, count in totals.items()),
    )
