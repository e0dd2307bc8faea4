"""Version 1 ledgers, in whose plans a check was a sentence."""

import re
from typing import Any

Json = dict[str, Any]

_UNNUMBERED = re.compile(r"\W*(?:(?:close|quit|exit) (?:the )?browser|(?:关闭|退出)浏览器)\W*", re.IGNORECASE)
"""Version 1 kept such a step in the plan, but gave it no id and never ran it."""


def plan_from_version_1(plan: Json) -> Json:
    """How each check was compared is in the ledger's later events."""
    return plan | {phase: list(map(_step, filter(_was_run, plan[phase]))) for phase in ("setup", "steps", "cleanup")}


def _was_run(step: Json) -> bool:
    return bool(step["checks"] or step["optionalChecks"]) or not _UNNUMBERED.fullmatch(step["action"])


def _step(step: Json) -> Json:
    def check(sentence: str) -> Json:
        return {"quote": sentence or "–", "subject": "–", "comparator": "eq", "migrated": True}

    return step | {key: list(map(check, step[key])) for key in ("checks", "optionalChecks")}
