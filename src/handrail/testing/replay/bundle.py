"""The head of an exported module: the engine's own rules as source, so that it cannot compare in another way."""

import ast
import re
from collections import defaultdict
from pathlib import Path

from handrail.testing.browser.installed import find_browser
from handrail.testing.settings import RunSettings

_PACKAGE = Path(__file__).parents[1]
_RULES = ("values", "units", "numerals", "dates", "colors", "ordering", "comparators", "comparison", "audit")
_OF_PAGES = ("spelling", "answers", "columns", "notices", "pending", "leftovers", "gestures", "downloads")
_MODULES = (
    *(f"assertions/{name}" for name in _RULES),
    *(f"browser/shared/{name}" for name in _OF_PAGES),
    "plan/generated",
    "replay/support_values",
    "replay/support",
)
_SCRIPTS = (
    "open_shadow_roots",
    "surroundings",
    "aspects",
    "notices",
    "opaque",
    "whole_page",
    "columns",
    "snapshot",
    "restore",
    "widgets",
    "quiet",
    "errors",
    "undrawn",
)

_HEADING = '''"""Tests exported by Handrail. They need pytest, Playwright and httpx2.

Some checks also need jsonschema (schemas), dateparser and Babel (dates, units, decimal commas), natsort and pypinyin
(the order of texts), or python-calamine (downloaded workbooks).
"""'''


def bundled(settings: RunSettings) -> str:
    imported: defaultdict[str, set[str]] = defaultdict(set)
    bodies = []
    for module in _MODULES:
        source = (_PACKAGE / f"{module}.py").read_text(encoding="utf-8")
        imports = [node for node in ast.parse(source).body if isinstance(node, ast.Import | ast.ImportFrom)]
        for node in imports:
            imported[getattr(node, "module", "")].update(alias.name for alias in node.names)
        bodies.append("\n".join(source.splitlines()[imports[-1].end_lineno :]).strip())
    head = [f"import {name}" for name in sorted(imported.pop(""))]
    head += [
        f"from {module} import {', '.join(sorted(names))}"
        for module, names in sorted(imported.items())
        if not module.startswith("handrail")
    ]
    return "\n\n\n".join([_HEADING, "\n".join(head), *bodies[:-1], _configured(bodies[-1], settings)])


def _configured(support: str, settings: RunSettings) -> str:
    base = re.sub(r"//[^/@]*@", "//", settings.base_url or "")  # Without its password.
    constants = {
        "BASE_URL": f"os.environ.get('BASE_URL', {base!r})",
        "BROWSER": repr(find_browser(settings.browser_path) or ""),
        "CHECK_SECONDS": repr(settings.check_seconds),
        "LOAD_SECONDS": repr(settings.load_seconds),
        "AUDITS": repr(settings.audit),
        **{name.upper(): _script(name) for name in _SCRIPTS},
    }
    return re.sub(r"^([A-Z_]+) = .*", lambda found: f"{found[1]} = {constants[found[1]]}", support, flags=re.MULTILINE)


def _script(name: str) -> str:
    source = (_PACKAGE / f"browser/{name}.js").read_text(encoding="utf-8")
    return f'r"""{source}"""'
