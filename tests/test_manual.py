"""The manual against the product: its settings, its commands and its links."""

import fnmatch
import json
import re
from pathlib import Path

import pytest

from handrail.cli import cli
from handrail.core.views.fields import fields_of
from handrail.decide.settings import DecideSettings
from handrail.desktop.settings import DesktopSettings
from handrail.guard.settings import GuardSettings
from handrail.notify.settings import NotifySettings
from handrail.testing.settings import RunSettings

ROOT = Path(__file__).parents[1]
PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")]
# Each model with its pages, and what a page leaves off the front of its keys.
REFERENCE = {
    GuardSettings: {"guard": "", "checkpoints": "checkpoints.", "requests": "requests."},
    RunSettings: {"testing": ""},
    DesktopSettings: {"desktop": ""},
    NotifySettings: {"notify": ""},
    DecideSettings: {"decide": ""},
}
UNITS = {"KiB": 2**10, "MiB": 2**20, "GiB": 2**30}


def documented(page, prefix):
    """Each key in the tables under "Settings" with its default. `<name>` in a key stands for any name."""
    section = (ROOT / f"docs/{page}.md").read_text(encoding="utf-8").split("\n## Settings\n")[1].split("\n## ")[0]
    for table in re.findall(r"^\| Key \| Default .*\n((?:\|.*\n)+)", section + "\n", re.MULTILINE):
        for keys, defaults in re.findall(r"^\| (`.*?) \|(.*?)\|", table, re.MULTILINE):
            names, values = re.findall("`(.*?)`", keys), defaults.strip().split(", ")
            for index, name in enumerate(names):
                yield prefix + re.sub(r"<\w+>", "*", name), values[index] if len(values) == len(names) else defaults


def value_of(written):
    words = written.strip().strip("`")
    if number := re.fullmatch(r"([\d,.]+)(?: (.iB))?", words):
        return float(number[1].replace(",", "")) * UNITS.get(number[2], 1)
    return json.loads(words) if words in ("true", "false") else words.strip('"')


@pytest.mark.parametrize("model", REFERENCE)
def test_every_setting_is_documented_with_its_default_and_no_other(model):
    rows = dict(row for page, prefix in REFERENCE[model].items() for row in documented(page, prefix))
    fields = fields_of(model)
    for field in fields:
        patterns = [field.key] if field.key in rows else [key for key in rows if fnmatch.fnmatchcase(field.key, key)]
        assert patterns, f"{field.key} is not documented"
        if field.default not in (None, "") and field.kind in ("switch", "choice", "number", "text"):
            assert value_of(rows[patterns[0]]) == field.default, field.key
    for key in rows:
        assert any(fnmatch.fnmatchcase(f"{field.key}.", f"{key}.*") for field in fields), f"{key} is no setting"


def test_every_subcommand_is_documented_with_its_options():
    manual = "".join(page.read_text(encoding="utf-8") for page in PAGES).splitlines()
    table = (ROOT / "docs/commands.md").read_text(encoding="utf-8")
    for name, command in cli.commands.items():
        assert f"`{name}" in table
        lines = [line for line in manual if re.search(rf"(`|handrail ){name}\b", line)]
        for option in (param.opts[0] for param in command.params if not getattr(param, "hidden", True)):
            assert option == "--dsh-home" or any(option in line for line in lines), f"{name} {option}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.relative_to(ROOT).as_posix())
def test_every_link_leads_somewhere(page):
    prose = re.sub("```.*?```|`.*?`", "", page.read_text(encoding="utf-8"), flags=re.DOTALL)
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall("^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in headings], anchor
