"""The report as one HTML file that needs nothing else."""

import base64
import gzip
import hashlib
import json
from collections.abc import Sequence
from functools import cache
from importlib.resources import files
from pathlib import Path

from jinja2 import Environment, StrictUndefined
from markupsafe import Markup

from handrail.testing.report.actual_steps import Record
from handrail.testing.report.attachments import Attachments
from handrail.testing.report.encoding import to_json
from handrail.testing.report.page_data import instance_detail, run_summary
from handrail.testing.results import Results

BLOCK = 100
"""Instances to a block of details. With more than one block they are compressed, since instances are much alike."""

_STYLES = ("theme", "frame", "cases", "summary")
_SCRIPTS = (
    *("dom", "data", "language", "parts"),
    *("evidence", "checks", "steps", "recording", "instance", "cases", "overview", "run-info", "main"),
)


def report_page(results: Results, records: Sequence[Record], folder: Path, suffix: str) -> str:
    attachments = Attachments(results.instances, folder)
    details = [
        to_json(instance_detail(instance, record, attachments))
        for instance, record in zip(results.instances, records, strict=True)
    ]
    blocks = [b"\n".join(details[start : start + BLOCK]) for start in range(0, len(details), BLOCK)]
    packed = len(blocks) > 1
    words = json.loads(_asset("words.json"))
    template = Environment(autoescape=True, undefined=StrictUndefined).from_string(_asset("report.html"))
    return template.render(
        results=results,
        said={key: both[results.language == "zh"] for key, both in words.items()},
        words=_inert(to_json(words)),
        run=_inert(to_json(run_summary(results, records, attachments, folder, suffix))),
        block_size=BLOCK,
        packed=packed,
        blocks=[_pack(block) if packed else _inert(block) for block in blocks],
        evidence=attachments.text,
        style=Markup(_joined(_STYLES, "css")),
        script=Markup(_joined(_SCRIPTS, "js")),
        policy=Markup(policy()),
    )


@cache
def policy() -> str:
    """The page's Content-Security-Policy, which lets only its own style and script apply."""
    style, script = _hash(_joined(_STYLES, "css")), _hash(_joined(_SCRIPTS, "js"))
    return (
        "default-src 'none'; base-uri 'none'; form-action 'none'; img-src data: 'self'; media-src 'self'; "
        f"style-src 'sha256-{style}'; script-src 'sha256-{script}'"
    )


def _joined(names: Sequence[str], suffix: str) -> str:
    return "\n".join(_asset(f"{name}.{suffix}") for name in names)


def _asset(name: str) -> str:
    return (files(__package__) / "assets" / name).read_text(encoding="utf-8")


def _inert(data: bytes) -> Markup:
    """JSON for a script element, which only a `<` can end or derail."""
    return Markup(data.replace(b"<", rb"\u003c").decode())


def _pack(data: bytes) -> str:
    return base64.b64encode(gzip.compress(data, compresslevel=3, mtime=0)).decode()


def _hash(source: str) -> str:
    return base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()
