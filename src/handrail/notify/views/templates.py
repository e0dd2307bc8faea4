"""A notice's template in the settings: the built-in one, the names that it can use, and how it would read."""

import re

from handrail.core.language import Language, Text
from handrail.core.views.settings import Template

_NAMED = {
    "categories.question.templateMultiple": "questions",
    "categories.question.itemTemplate": "item",
    "watchdog.template": "death",
}
_EVERYWHERE = ("workspace", "workspacePath", "session", "sessionTitle", "time", "webUrl")
_SAMPLES = {
    **dict.fromkeys(("turn", "number", "retry", "delaySec", "stalledMin", "staleMin"), Text.plain("2")),
    **dict.fromkeys(("session", "sessionTitle", "name"), Text("Tidy the shop", "整理商店")),
    **dict.fromkeys(("question", "questions"), Text("Keep the old orders?", "保留旧订单吗？")),
    "workspace": Text.plain("shop"),
    "time": Text.plain("14:30:00"),
    "duration": Text.plain("3:20"),
    "tool": Text.plain("bash"),
    "command": Text.plain("git push --force"),
    "answer": Text("The tests pass.", "测试已通过。"),
}


def template(key: str, text: str, language: Language) -> Template | None:
    from handrail.notify.delivery.rendering import built_in_template, fill

    if not (key in _NAMED or key.endswith(".template")):
        return None
    built_in = built_in_template(_NAMED.get(key) or key.split(".")[1], language)
    names = list(dict.fromkeys((*re.findall(r"\{(\w+)\}", built_in), *_EVERYWHERE)))
    used = re.findall(r"\{(\w+)\}", text or built_in)
    samples = {name: _SAMPLES[name].of(language) if name in _SAMPLES else f"[{name}]" for name in used}
    return Template(built_in, names, fill(text or built_in, samples))
