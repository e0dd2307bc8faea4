"""What the person is told: the plan, and how the run ended."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import get_args

from handrail.core.calls import Session
from handrail.core.events import RunFinished
from handrail.core.language import Language, Text
from handrail.core.run_statuses import status_words, totals_words
from handrail.core.views import file_address
from handrail.testing.engine.run import Run
from handrail.testing.plan.batch import Instance, Source, fill
from handrail.testing.plan.model import CasePlan, Plan
from handrail.testing.report import markdown
from handrail.testing.report.summary import title_of
from handrail.testing.store.results import Check, InstanceResult, Results, Status

REPORTS_VIEW = "runs"

_MOST_DETAILED = 10
_MOST_LINES = 150
_LONGEST_REASON = 500
_MOST_PROBLEMS = 3

_TITLE = Text("# Test plan: {name}", "# 测试计划：{name}")
_COUNTS = Text(
    "Cases: {cases}. Data rows: {rows}. Instances: {instances}.",
    "用例 {cases} 个，数据 {rows} 行，实例 {instances} 个。",
)
_HOW_TO_ANSWER = Text(
    'Nothing is contacted until you approve. Otherwise request changes, then say what to change, or say "cancel".',
    "批准之前不会访问任何目标。如需修改，请点击“要求修改”后说明；回复“取消”则放弃。",
)
_SOURCE = Text("File {path}, read as {encoding}{table}", "文件 {path}，按 {encoding} 读取{table}")
_TABLE = Text(", separator {separator}, header on line {line}", "，分隔符 {separator}，表头在第 {line} 行")
_FROM = Text("Case {case} (line {line})", "用例 {case}（第 {line} 行）")
_ROW = Text(", row {row}: {params}", "，第 {row} 行数据：{params}")
_PARTS = {
    "task": Text("Task", "原始任务"),
    "approach": Text("Approach", "思路"),
    "setup": Text("Set-up", "准备"),
    "business": Text("Steps", "步骤"),
    "cleanup": Text("Clean-up", "清理"),
    "check": Text("Check", "检查"),
    "optional": Text("Optional check", "可选检查"),
    "asserts": Text("Asserts", "断言"),
    "doubt": Text("**Cannot pass**", "**无法通过**"),
}
_TOTALS = Text(
    "Test result: {statuses}. Checks: {checksPassed} passed of {checksExecuted} executed.",
    "测试结果：{statuses}。检查：执行 {checksExecuted} 项，通过 {checksPassed} 项。",
)
_ALL_PASSED = Text("all {count} PASS", "{count} 个实例全部通过")
_INCOMPLETE = Text("The run is incomplete.", "本次测试未完整结束。")
_ASSERTED = Text(" ({assertion}; actual {actual})", "（{assertion}；实际 {actual}）")
_OPERANDS = Text(" (actual {actual}; {comparator} {expected})", "（实际 {actual}；{comparator} {expected}）")
_REPLAYED = Text(
    "Replayed: {replayed} of {instances}. Repaired: {repaired}. Model calls: {calls}.",
    "回放 {replayed} 个（共 {instances} 个），修复 {repaired} 个，调用模型 {calls} 次。",
)
_AUDITED = Text("Audited: {checksAudited} checks.", "已审计 {checksAudited} 项检查。")
_REPAIRED = Text("Repaired:", "已修复：")
_UNRECORDED = Text("Not recorded: {reason}.", "未录制：{reason}。")
_CANNOT_FAIL = Text("The audit found no value that would fail this check.", "审计没有找到任何会使此检查失败的值。")
_CONSOLE = Text("Console: {line}", "控制台：{line}")
_REQUEST = Text("Request: {line}", "请求：{line}")
_TRACE = Text("Trace: {path}", "跟踪：{path}")
_MORE = Text("The report has the rest.", "其余内容见报告。")
_WHERE = Text("Run folder: {folder}\nReport: {report}", "记录目录：{folder}\n报告：{report}")


def plan_text(run: Run, plan: Plan, *, for_review: bool) -> str:
    """Markdown. A review shows every instance filled in; an announcement shows each plan once."""
    batch, language, instances = run.batch, run.results.language, run.results.instances
    counts = _COUNTS.format(cases=len(batch.cases), rows=len(batch.rows), instances=len(instances))
    name = run.vault.hide(", ".join(case_plan.name for case_plan in plan.plans))[:120]
    parts: list[Text | str] = [_TITLE.format(name=_escaped(name))]
    if for_review:
        parts += [
            Text.lines(counts, _HOW_TO_ANSWER, separator=" "),
            markdown.block(run.vault.hide(run.results.command)),
        ]
    else:
        parts.append(counts)
    parts += map(_source, batch.sources)
    parts += (_escaped(run.vault.hide(note.of(language))) for note in batch.notes)
    shown: set[int] = set()
    for instance, its_plan in plan.assignments(instances):
        if for_review:
            parts += _instance(run, instance, its_plan)
        elif id(its_plan) not in shown:
            shown.add(id(its_plan))
            template = {"params": {}, "text": batch.cases[instance.case - 1].text, "background": batch.background}
            parts += _instance(run, instance.model_copy(update=template), its_plan)
    return Text.lines(*parts, separator="\n\n").of(language)


def closing_text(results: Results, report: Path, link: str | None = None) -> str:
    totals = results.totals
    statuses = totals_words(_by_status(totals))
    overall = _ALL_PASSED.format(count=totals["instances"]) if results.all_passed else statuses
    lines: list[Text | str] = [_TOTALS.format(statuses=overall, **totals)]
    if not results.complete:
        lines.append(_INCOMPLETE)
    if totals["replayed"]:
        lines.append(_REPLAYED.format(calls=results.model_calls, **totals))
    if totals["checksAudited"]:
        lines.append(_AUDITED.format(**totals))
    is_small = totals["instances"] <= _MOST_DETAILED
    notable = (
        instance
        for instance in results.instances
        if instance.status != "PASS" or instance.unrecorded or "repaired" in instance.tally
    )
    shown = results.instances if is_small else list(notable)[:_MOST_DETAILED]
    details = [line for instance in shown for line in result_lines(instance, results.language)]
    lines += details[:_MOST_LINES]
    if not is_small or len(details) > _MOST_LINES:
        lines.append(_MORE)
    return Text.lines(
        *lines, "", *filter(None, [results.replay_note]), _WHERE.format(folder=report.parent, report=link or report)
    ).of(results.language)


def finished(session: Session, results: Results, report: Path) -> RunFinished:
    title = next(map(title_of, results.instances), results.command)
    return RunFinished(
        session,
        results.id,
        _one_line(title),
        _by_status(results.totals),
        str(report),
        report_address(session, results.id),
    )


def report_address(session: Session, run: str, name: str = "report.html") -> str:
    return file_address(REPORTS_VIEW, session, f"{run}/{name}")


def result_lines(instance: InstanceResult, language: Language) -> Iterator[str]:
    yield ""
    title = _one_line(instance.label or instance.name or instance.text)
    yield f"{instance.place or instance.id} {status_words(instance.status).of(language)}: {title}"
    for step in instance.steps if instance.started else ():
        reason = f" ({_one_line(step.reason.of(language))})" if step.reason else ""
        yield f"  {step.id} {status_words(step.outcome).of(language)}: {_one_line(step.text)}{reason}"
        for repair in step.repairs:
            yield f"    {_REPAIRED.of(language)}"
            yield from (f"      {_one_line(line)}" for line in repair.diff.splitlines())
        for check in step.checks:
            yield f"    {status_words(check.status).of(language)}: {_one_line(check.text)}{_operands(check, language)}"
            if check.reason and check.status in ("INCONCLUSIVE", "ERROR"):
                yield f"      {_one_line(check.reason.of(language), _LONGEST_REASON)}"
            if check.audit == "missed":
                yield f"      {_CANNOT_FAIL.of(language)}"
        if diagnosis := step.diagnosis:
            for heading, lines in ((_CONSOLE, diagnosis.console), (_REQUEST, diagnosis.requests)):
                last = (heading.format(line=_one_line(line)) for line in lines[-_MOST_PROBLEMS:])
                yield from (f"    {said.of(language)}" for said in last)
    others = (issue for issue in instance.issues if issue.step is None)
    yield from (f"  {_one_line(issue.reason.of(language), _LONGEST_REASON)}" for issue in others)
    yield from (f"  {_TRACE.format(path=trace.path).of(language)}" for trace in instance.traces)
    if instance.unrecorded:
        yield f"  {_UNRECORDED.format(reason=_one_line(instance.unrecorded.of(language))).of(language)}"


def _by_status(totals: dict[str, int]) -> dict[str, int]:
    return {status: totals[status] for status in get_args(Status) if totals[status]}


def _operands(check: Check, language: Language) -> str:
    if check.binding is None or check.status == "NOT_RUN":
        return ""
    actual, expected = (
        _one_line(json.dumps(operand, ensure_ascii=False)) for operand in (check.actual, check.expected)
    )
    if check.assertion:
        return _ASSERTED.format(assertion=_one_line(check.assertion.of(language)), actual=actual).of(language)
    return _OPERANDS.format(actual=actual, comparator=check.binding.comparator, expected=expected).of(language)


def _instance(run: Run, instance: Instance, plan: CasePlan) -> Iterator[Text | str]:
    def words(text: str) -> str:
        return _escaped(run.vault.hide(text))

    ids = instance.id if instance.params else ", ".join(plan.covers[:9])
    yield f"## {ids}: {words(fill(plan.name, instance.params))}"
    params = _escaped(json.dumps(run.vault.redact({**instance.params}), ensure_ascii=False))
    source = _FROM.format(case=instance.case, line=run.batch.cases[instance.case - 1].line)
    yield Text.lines(source, _ROW.format(row=instance.row, params=params) if instance.params else "", separator="")
    yield from (_heading("task"), markdown.block(run.vault.hide(instance.task)))
    yield from (_heading("approach"), words(fill(plan.approach, instance.params)))
    steps = plan.steps_for(instance)
    for phase in dict.fromkeys(step.phase for step in steps):
        lines: list[Text | str] = []
        for step in (step for step in steps if step.phase == phase):
            lines.append(f"{step.id[1:]}. {words(step.text)}")
            for check in step.checks:
                label = _PARTS["check" if check.required else "optional"]
                indent = " " * (len(step.id) + 1)
                lines.append(Text.lines(indent, "- ", label, ": ", words(check.text), separator=""))
                for part, said in (("asserts", check.assertion), ("doubt", check.planned and check.planned.doubt)):
                    if said:
                        shown = words(said.of(run.results.language))
                        lines.append(Text.lines(indent, "  - ", _PARTS[part], ": ", shown, separator=""))
        yield from (_heading(phase), Text.lines(*lines))


def _source(source: Source) -> Text:
    table = _TABLE.format(separator=_escaped(repr(source.separator)), line=source.header_line)
    return _SOURCE.format(path=_escaped(source.path), encoding=source.encoding, table=table if source.separator else "")


def _heading(part: str) -> Text:
    return Text.lines("###", _PARTS[part], separator=" ")


def _escaped(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>&~|$]|^[#+=-]", r"\\\g<0>", text).replace("\n", " ↵ ")


def _one_line(text: str, most: int = 200) -> str:
    """A page's text must not pass for a line of the result, or repaint a terminal."""
    return re.sub(r"[\s\x00-\x1f\x7f-\x9f]+", " ", text)[:most]
