"""Where a value was read, in sentences for a reader who does not know Handrail's targets."""

import json
from collections.abc import Mapping
from typing import Any

_KINDS = {
    "text": "the text of {}", "texts": "the text of each of {}", "value": "what is entered in {}",
    "selected": "the chosen option of {}", "number": "the number in {}", "count": "how many there are of {}",
    "visible": "whether the page shows {}", "tint": "the strongest colour of {}", "url": "the page's address",
    "title": "the page's title", "notice": "the toasts and alerts that appeared after the last action",
    "dialog": "the browser's own dialog", "download": "the downloaded file", "http": "the reply to a request",
    "errors": "all texts and toasts that are red, or marked as errors",
}  # fmt: skip
_TOASTS = {"only": ", as a toast or alert after the last action", "too": ", also as a toast or alert that has gone"}


def described(place: Mapping[str, Any]) -> str:
    """`place` is a capture's arguments."""
    kind = place["kind"]
    what = _element(place["target"]) if "target" in place else "the latest notice"
    sentence = _KINDS.get(kind, f"`{place.get('attribute', kind)}` of {{}}").replace("{}", what)
    sentence += f", in {what}" if kind == "errors" and "target" in place else ""
    return sentence + (", for each of them" if place.get("each") else "") + _TOASTS.get(place.get("notices", ""), "")


def _element(target: Mapping[str, Any]) -> str:
    said = {name: json.dumps(value, ensure_ascii=False) for name, value in target.items()}
    if "text" in target:
        parts = [f"the text {said['text']}" + ("" if "within" in target or "beside" in target else " anywhere")]
    elif "role" in target:
        parts = [f"the {target['role']} {said.get('name', '')}".strip()]
    else:
        parts = [f"the elements {said['css']}" if "css" in target else "the element that was pointed at"]
    phrases = {
        "holding": "holding the text {}",
        "beside": "in the row or group that says {}",
        "column": "in the column {}",
        "apart_from": "apart from the rows {}",
        "within": "only inside {}",
    }
    parts += [phrase.format(said[name]) for name, phrase in phrases.items() if name in target]
    if (index := target.get("index")) is not None:
        parts.append(f"number {index + 1} of them" if index >= 0 else f"number {-index} of them from the end")
    return ", ".join(parts)
