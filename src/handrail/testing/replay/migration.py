"""Version 1 replay files, in which a check was a sentence and its comparison was in the move that bound it."""

import re
from typing import Any

from handrail.core.language import Text
from handrail.testing.assertions.values import as_text
from handrail.testing.plan.quoting import mentions

Json = dict[str, Any]

_COMPARISON = ("comparator", "expected", "plus", "every", "tolerance")

_ANCHORED = Text(
    "Its value is found beside “{beside}”, which its step does not name, so it may follow the wrong row. Record the "
    "case again with --record.",
    "它的值是在 “{beside}” 旁边查找的，而该步骤并未提到这一内容，因此可能跟错行。请用 --record 重新录制该用例。",
)


def from_version_1(file: Json) -> Json:
    """Each check keeps the comparison that it had."""
    return file | {"version": 2, "cases": list(map(_case, file["cases"]))}


def _case(case: Json) -> Json:
    reads = {
        f"{step['id']}.{move['output']}": move
        for step in case["steps"]
        for move in step.get("moves", ())
        if "output" in move
    }
    steps = [_step(step, reads) for step in case["steps"]]
    checks = " ".join(check["quote"] for step in steps for check in step["checks"])
    # A 500 that only stands in the case may be a price.
    said = re.findall(r"(?<![\d.:])4\d\d(?!\d)", f"{case.get('background', '')} {case['case']}")
    said += [code for code in re.findall(r"(?<![\d.:])5\d\d(?!\d)", checks) if _is_expected(code, steps)]
    return case | {"steps": steps, "errorStatuses": sorted(set(map(int, said)))}


def _is_expected(code: str, steps: list[Json]) -> bool:
    targets = [move.get("target") for step in steps for move in step["moves"] if "output" in move]
    return code in as_text([targets, [check.get("expected") for step in steps for check in step["checks"]]])


def _step(step: Json, reads: dict[str, Json]) -> Json:
    moves, required = step.get("moves", []), len(step.get("checks", ()))
    sentences = [*step.get("checks", ()), *step.get("optionalChecks", ())]
    binds = {move["check"]: move for move in moves if "check" in move}
    if binds.keys() != set(range(1, len(sentences) + 1)):
        raise ValueError(f"the checks of {step['id']} and their bindings do not match")
    checks = [_check(sentence, binds[number], step, reads) for number, sentence in enumerate(sentences, 1)]
    left_out = (*_COMPARISON, "unit", "label")
    kept = [{key: value for key, value in move.items() if key not in left_out} for move in moves]
    return step | {"checks": checks[:required], "optionalChecks": checks[required:], "moves": kept}


def _check(sentence: str, bind: Json, step: Json, reads: dict[str, Json]) -> Json:
    check = {"quote": sentence, "subject": bind["actual"], "comparator": "eq", "migrated": True}
    check |= {key: bind[key] for key in _COMPARISON if key in bind} | {"comparedWith": bind.get("expected_from", "")}
    for reference in filter(None, (bind["actual"], bind.get("expected_from"))):
        parts = reference.split(".")
        read = reads.get(".".join(parts[:2])) or reads.get(f"{step['id']}.{parts[0]}") or {}
        beside = read.get("target", {}).get("beside", "")
        # The recorder could turn "the first cell" into the cell beside whatever stood in that row.
        if beside and not mentions(f"{step['action']} {sentence}".casefold(), beside.strip(" :：*").casefold()):
            check["doubt"] = _ANCHORED.format(beside=beside)
    return check
