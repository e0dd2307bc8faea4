"""The report as one HTML file that needs nothing else."""

import base64
import gzip
import hashlib
import itertools
import json
from collections.abc import Iterator, Sequence
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Any

from jinja2 import Environment, StrictUndefined
from markupsafe import Markup

from handrail.testing.report.actual_steps import Record
from handrail.testing.report.attachments import Attachments
from handrail.testing.report.page_data import instance_detail, instance_entry, run_summary
from handrail.testing.report.spool import Spool, with_instances
from handrail.testing.report.summary import seconds_of
from handrail.testing.store.encoding import to_json, to_utf8
from handrail.testing.store.results import InstanceResult, Results

BLOCK = 100
"""Instances to a block of details. With more than one block they are compressed, since instances are much alike."""

_STYLES = ("theme", "frame", "cases", "summary")
_SCRIPTS = (
    *("dom", "data", "language", "parts"),
    *("evidence", "checks", "steps", "recording", "instance", "cases", "overview", "run-info", "main"),
)
_RELEASED = [("Nsb0EWfX+h64wK8/+gbemH/mL8325BqjHa7w6ULZY6c=", "0lYqW8NqO82JdWzgsGTumW1VxyxElGvMzcYRecCGnro=")]
"""The hashes of each earlier release's style and script."""


class Page:
    def __init__(self, results: Results, folder: Path, suffix: str) -> None:
        self._results, self._folder, self._suffix = results, folder, suffix
        self._attachments = Attachments(folder)
        self._entries, self._details, self._paths = Spool(folder), Spool(folder), Spool(folder)
        self._template = Environment(autoescape=True, undefined=StrictUndefined).from_string(_asset("report.html"))
        self._count = 0
        self._step_seconds = 0.0

    def add(self, instance: InstanceResult, record: Record) -> None:
        self._count += 1
        self._step_seconds += sum(seconds_of(step) or 0 for step in instance.steps)
        self._entries.add(to_json(instance_entry(instance)))
        self._details.add(to_json(instance_detail(instance, record)))
        self._paths.add(to_json(self._attachments.add(instance)))

    def html(self, export: dict[str, Any]) -> Iterator[bytes]:
        """`export` is the heading of the actual steps."""
        results, packed = self._results, self._count > BLOCK
        self._attachments.place()
        summary = run_summary(results, export, self._attachments, self._folder, self._suffix)
        words = json.loads(_asset("words.json"))
        parts = self._template.generate(
            results=results,
            said={key: both[results.language == "zh"] for key, both in words.items()},
            words=_inert(to_json(words)),
            run=map(_inert, with_instances(summary | {"stepSeconds": self._step_seconds}, self._entries)),
            block_size=BLOCK,
            packed=packed,
            blocks=map(_pack if packed else _inert, self._blocks()),
            evidence=map(_inert, self._attachments.embedded),
            style=Markup(_joined(_STYLES, "css")),
            script=Markup(_joined(_SCRIPTS, "js")),
            policy=Markup(policy()),
        )
        return map(to_utf8, parts)

    def _blocks(self) -> Iterator[bytes]:
        places = self._attachments.places
        details = (
            detail[:-1] + b',"places":' + to_json({path: places[path] for path in json.loads(paths)}) + b"}"
            for detail, paths in zip(self._details, self._paths, strict=True)
        )
        while block := b"\n".join(itertools.islice(details, BLOCK)):
            yield block


def policy() -> str:
    """The page's Content-Security-Policy, which lets only its own style and script apply."""
    return policies()[0]


@cache
def policies() -> list[str]:
    """This version's, and then those of the reports that earlier releases wrote."""
    own = _hash(_joined(_STYLES, "css")), _hash(_joined(_SCRIPTS, "js"))
    return [
        "default-src 'none'; base-uri 'none'; form-action 'none'; img-src data: 'self'; media-src 'self'; "
        f"style-src 'sha256-{style}'; script-src 'sha256-{script}'"
        for style, script in (own, *_RELEASED)
    ]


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
