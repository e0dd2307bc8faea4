"""Midscene's YAML: `tasks` that each have a `flow`, or `cases` that each have `steps`."""

from collections.abc import Iterator
from typing import Any

from handrail.core.language import Text
from handrail.testing.inputs import limits
from handrail.testing.inputs.cases.vocabulary import id_and_title, is_code
from handrail.testing.inputs.document import Document
from handrail.testing.inputs.refusal import refusal, shortened
from handrail.testing.plan.batch import Batch, Case

_CHECKS = ("aiAssert",)
_READINGS = ("aiWaitFor", "aiQuery", "aiBoolean", "aiNumber", "aiString", "aiAsk", "aiLocate")
_PASSIVE = (*_CHECKS, *_READINGS, "sleep", "wait", "logScreenshot", "recordToReport")

_INVALID = Text("This is not valid YAML: {reason}.", "这不是有效的 YAML：{reason}。")
_REPEATED = Text("a key is repeated", "有重复的键")
_NOT_MIDSCENE = Text(
    'A YAML case file is read as Midscene writes it: a list "tasks" whose entries have a "flow", or a list "cases" '
    'whose entries have "steps".',
    "YAML 用例文件按 Midscene 的格式读取：“tasks”列表的每一项含有“flow”，或“cases”列表的每一项含有“steps”。",
)
_ONE_PAGE = Text(
    "{file}: Midscene runs its tasks one after another in one page, but here each starts afresh. A task is given the "
    "steps of earlier ones only if they check nothing, or if it does nothing but check.",
    "{file}：Midscene 在同一个页面中依次运行各任务，而这里每个任务都从头开始。只有当前面的任务不做检查，"
    "或本任务只做检查时，才会先执行前面任务的步骤。",
)


def read_midscene(document: Document) -> Batch:
    path = document.path
    script, lines = _loaded(document)
    if not isinstance(script, dict):
        raise refusal(path, None, _NOT_MIDSCENE)
    key = "tasks" if "tasks" in script else "cases"
    tasks = script.pop(key, None) or ([{"flow": script.pop("flow")}] if "flow" in script else None)
    if not isinstance(tasks, list):
        raise refusal(path, None, _NOT_MIDSCENE)
    cases: list[Case] = []
    set_up: list[str] = []
    before: list[str] = []
    size = 0
    for task, line in zip(tasks, lines.get(key) or [1], strict=True):
        flow = task.pop("flow", None) or task.pop("steps", None) if isinstance(task, dict) else None
        if not isinstance(flow, list):
            raise refusal(path, line, _NOT_MIDSCENE)
        kinds = [next(iter(step), "") if isinstance(step, dict) else "" for step in flow]
        words = [_words(step) for step in flow]
        actions = [step for kind, step in zip(kinds, words, strict=True) if kind not in _PASSIVE]
        before = (set_up if actions else before) if key == "tasks" else []
        cases.append(_case(task, list(zip(kinds, words, strict=True)), before, line))
        limits.CASE_TEXT.require(size := size + len(cases[-1].text), path, line)
        before = [*before, *actions]
        if not set(kinds) & {*_CHECKS, *_READINGS[1:]}:
            set_up = before
    notes = [_ONE_PAGE.format(file=path.name)] if key == "tasks" and len(cases) > 1 else []
    return Batch(cases=cases, background="\n".join(_settings(script)), notes=notes)


def _case(task: dict[str, Any], steps: list[tuple[str, str]], before: list[str], line: int) -> Case:
    name, tags = _words(task.pop("name", "")), task.get("tags", [])
    id, title = id_and_title(name)
    lines = [name, *_settings(task), *(["First:", *(f"- {step}" for step in before), "Then:"] if before else [])]
    return Case(
        text="\n".join([*filter(None, lines), *(f"- {step}" for _, step in steps)]),
        line=line,
        id=id if is_code(id) else "",
        title=title if is_code(id) else name,
        tags=list(map(_words, tags if isinstance(tags, list) else [tags])),
        preconditions=before,
        steps=[step for kind, step in steps if kind not in _CHECKS],
        expectations=[step.partition(": ")[2] for kind, step in steps if kind in _CHECKS],
    )


def _settings(mapping: dict[str, Any]) -> Iterator[str]:
    return (f"{key}: {_words(value)}" for key, value in mapping.items())


def _words(value: object) -> str:
    if isinstance(value, dict):
        return ", ".join(f"{key}: {words}" if (words := _words(inner)) else str(key) for key, inner in value.items())
    return "; ".join(map(_words, value)) if isinstance(value, list) else str(value).strip()


def _loaded(document: Document) -> tuple[Any, dict[str, list[int]]]:
    """Every value as it is written, so that 25.00 and 007 stay so; and the line of each entry of a top-level list."""
    from ruamel.yaml import YAML
    from ruamel.yaml.error import YAMLError
    from ruamel.yaml.nodes import MappingNode, SequenceNode

    limits.YAML_BYTES.require(len(document.text.encode()), document.path)
    count = 0

    def plain(node: Any) -> Any:
        nonlocal count
        # An alias can stand for a great many values.
        limits.YAML_VALUES.require(count := count + 1, document.path)
        if isinstance(node, MappingNode):
            names = [str(key.value) for key, _ in node.value]
            if len(set(names)) < len(names):
                raise refusal(document.path, node.start_mark.line + 1, _INVALID, reason=_REPEATED)
            return {name: plain(value) for name, (_, value) in zip(names, node.value, strict=True)}
        return list(map(plain, node.value)) if isinstance(node, SequenceNode) else node and node.value

    try:
        root = YAML(typ="safe", pure=True).compose(document.text)
        script = plain(root)
    except (YAMLError, RecursionError) as error:
        mark, reason = getattr(error, "problem_mark", None), getattr(error, "problem", None) or error
        raise refusal(document.path, mark and mark.line + 1, _INVALID, reason=shortened(str(reason), 200)) from None
    lists = (
        [(key, node) for key, node in root.value if isinstance(node, SequenceNode)] if isinstance(script, dict) else []
    )
    return script, {key.value: [entry.start_mark.line + 1 for entry in node.value] for key, node in lists}
