"""Gherkin. Each scenario, and each row of an outline's examples, is a case."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from handrail.core.language import Text
from handrail.testing.inputs import limits
from handrail.testing.inputs.cases.vocabulary import id_and_title, is_code, is_named_as_a_case
from handrail.testing.inputs.document import Document
from handrail.testing.inputs.refusal import refusal, shortened
from handrail.testing.plan.batch import Batch, Case

Node = Mapping[str, Any]

_START = re.compile(r"(?:\s*+[#@].*\n)*+\s*(?:Feature|(?P<chinese>功能))[:：]")
_SCENARIO = re.compile(r"^[^\S\n]*(?:Given|When|假如|假设|假定|当)", re.MULTILINE)
_FIXED_SPACE = re.compile(r"^([^\S\n]*\w+)\xa0", re.MULTILINE)
_WIDE_COLON = re.compile(r"^([^\S\n]*(?:功能|背景|场景大纲|剧本大纲|场景|剧本|例子|规则))：", re.MULTILINE)

_INVALID = Text(
    'This is not valid Gherkin: {reason}. A file in another language starts with a line such as "# language: fr".',
    "这不是有效的 Gherkin：{reason}。其他语言的文件应以“# language: zh-CN”这样的一行开头。",
)
_NO_SCENARIOS = Text(
    'There is no scenario with steps. Write "Scenario:" and its Given, When and Then lines under the feature.',
    "没有含步骤的场景。请在功能之下写“场景:”及其“假如”“当”“那么”各行。",
)
_HIDDEN_STEPS = Text(
    'Gherkin reads "{start}" as a description, so its steps would not run. Correct the "Scenario:" line above them.',
    "Gherkin 把“{start}”当作描述，这些步骤不会运行。请改正其上的“场景:”一行。",
)
_EMPTY = Text(
    "{file}: the scenarios on these lines have no steps or no examples, and are left out: {lines}.",
    "{file}：以下各行的场景没有步骤或例子，未读取：{lines}。",
)


def is_gherkin(document: Document) -> bool:
    return bool(_START.match(document.text[:5000]) and _SCENARIO.search(document.text))


def read_feature(document: Document) -> Batch:
    feature = _parsed(document)
    cases: list[Case] = []
    empty: list[str] = []
    size = 0
    for scenario, above, before in _scenarios(feature, [feature], []):
        count = len(cases)
        for values, table, line in _examples(scenario) if scenario["steps"] or scenario["description"] else ():
            limits.FULL_CASES.require(len(cases) + 1, document.path, line)
            cases.append(_case([*above, scenario, *table], before, scenario, values, line))
            limits.CASE_TEXT.require(size := size + len(cases[-1].text), document.path, line)
        if len(cases) == count:
            empty.append(str(scenario["location"]["line"]))
    if re.search(r"^[^\S\n]*(?:When|Then|那么)", description := feature.get("description", ""), re.MULTILINE) and (
        lost := re.search(r"^[^\S\n]*(?:Scenario|场景).*", description, re.MULTILINE | re.IGNORECASE)
    ):
        line = document.text.count("\n", 0, document.text.find(lost[0].strip())) + 1
        raise refusal(document.path, line, _HIDDEN_STEPS, start=shortened(lost[0].strip(), 40))
    if not cases:
        raise refusal(document.path, None, _NO_SCENARIOS)
    notes = [_EMPTY.format(file=document.path.name, lines=shortened(", ".join(empty)))] if empty else []
    return Batch(cases=cases, background="\n".join(_heading(feature)), notes=notes)


def _parsed(document: Document) -> Node:
    from gherkin.errors import CompositeParserException, ParserException
    from gherkin.parser import Parser
    from gherkin.token_matcher import TokenMatcher

    limits.GHERKIN_LINES.require(document.text.count("\n"), document.path)
    start = _START.match(document.text[:5000])
    matcher = TokenMatcher("zh-CN" if start and start["chinese"] else "en")
    # Typed with a Chinese keyboard or copied from a web page, these lines would pass for a description.
    text = _FIXED_SPACE.sub(r"\1 ", _WIDE_COLON.sub(r"\1:", document.text))
    try:
        parsed: Node = Parser().parse(text, matcher)
    except (CompositeParserException, ParserException) as errors:
        error = errors.errors[0] if isinstance(errors, CompositeParserException) else errors
        reason = re.sub(r"^\(.*?\): |#(?:EOF|Empty|Comment|TagLine|Language), |, #(?:Empty|Comment)", "", str(error))
        raise refusal(document.path, error.location["line"], _INVALID, reason=shortened(reason, 240)) from None
    feature: Node = parsed.get("feature", {})
    return feature


def _scenarios(node: Node, above: list[Node], before: list[Node]) -> Iterator[tuple[Node, list[Node], list[Node]]]:
    """Each with its feature and rule, and their backgrounds."""
    for child in node.get("children", ()):
        if "background" in child:
            before = [*before, child["background"]]
        elif "rule" in child:
            yield from _scenarios(child["rule"], [*above, child["rule"]], before)
        else:
            yield child["scenario"], above, before


def _examples(scenario: Node) -> Iterator[tuple[dict[str, str], list[Node], int]]:
    if not scenario["examples"]:
        yield {}, [], scenario["location"]["line"]
    for table in scenario["examples"]:
        for row in table["tableBody"]:
            yield dict(zip(_values(table["tableHeader"]), _values(row), strict=True)), [table], row["location"]["line"]


def _case(nodes: Sequence[Node], before: Sequence[Node], scenario: Node, values: Mapping[str, str], line: int) -> Case:
    used: set[str] = set()

    def value(name: re.Match[str]) -> str:
        used.add(name[1])
        return values.get(name[1], name[0])

    def filled(text: str) -> str:
        return re.sub(r"<([^<>]*)>", value, text)

    parts: dict[str, list[str]] = {"Context": [], "Action": [], "Outcome": []}
    lines = [text for rule in nodes[1 : nodes.index(scenario)] for text in _heading(rule)]
    for background in before:
        lines += [*_heading(background), *(f"  {step['keyword']}{_words(step)}" for step in background["steps"])]
        parts["Context"] += map(_words, background["steps"])
    lines += map(filled, _heading(scenario))
    kind = "Action"
    for step in scenario["steps"]:
        kind = step["keywordType"] if step["keywordType"] in parts else kind
        parts[kind].append(words := filled(_words(step)))
        lines.append(f"  {step['keyword']}{words}")
    # A column that no step uses often says what its row is for.
    lines += [f"  {name}: {cell}" for name, cell in values.items() if name not in used and cell]
    tags = list(dict.fromkeys(tag["name"].removeprefix("@") for node in nodes for tag in node["tags"]))
    id, title = id_and_title(name := filled(scenario["name"]))
    if not is_code(id):
        id, title = next((tag for tag in reversed(tags) if is_named_as_a_case(tag)), ""), name
    return Case(
        text="\n".join(lines),
        line=line,
        id=id,
        title=title,
        tags=tags,
        preconditions=parts["Context"],
        steps=parts["Action"],
        expectations=parts["Outcome"],
    )


def _heading(node: Node) -> list[str]:
    described = [line.strip() for line in node["description"].splitlines()]
    return [f"{node['keyword']}: {node['name']}".strip(), *filter(None, described)]


def _words(step: Node) -> str:
    rows = [f"| {' | '.join(_values(row))} |" for row in step.get("dataTable", {}).get("rows", ())]
    quoted = ['"""', step["docString"]["content"], '"""'] if "docString" in step else []
    return "\n".join([step["text"], *rows, *quoted])


def _values(row: Node) -> list[str]:
    return [cell["value"] for cell in row["cells"]]
