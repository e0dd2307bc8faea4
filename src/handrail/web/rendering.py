"""Templates. Every value is escaped, and a `Text` is shown in the visitor's language."""

import time
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined, pass_context
from jinja2.runtime import Context

from handrail.core.language import Text
from handrail.core.views import Fragment, View, Visit

STYLE = Path(__file__).with_name("style.css").read_text(encoding="utf-8")


@pass_context
def _in_language(context: Context, value: object) -> object:
    return value.of(context["visit"].language) if isinstance(value, Text) else value


def _moment(seconds: float) -> str:
    """Local time, with the date unless that is today."""
    then = time.localtime(seconds)
    return time.strftime("%H:%M:%S" if then[:3] == time.localtime()[:3] else "%Y-%m-%d %H:%M", then)


def _duration(seconds: float) -> str:
    minutes, rest = divmod(max(int(seconds), 0), 60)
    return f"{minutes}:{rest:02}" if minutes < 60 else f"{minutes // 60}:{minutes % 60:02}:{rest:02}"


_templates = Environment(
    loader=PackageLoader("handrail", ""),
    autoescape=True,
    undefined=StrictUndefined,
    finalize=_in_language,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_templates.globals["t"] = Text
_templates.filters |= {"moment": _moment, "duration": _duration}


def render(view: View, visit: Visit, fragment: Fragment) -> bytes:
    """Nothing, for a fragment with no values."""
    name = type(view).__module__.removeprefix("handrail.").replace(".", "/") + ".html"
    return _render(name, visit, **fragment.values) if fragment.values else b""


def render_problem(problem: Text, visit: Visit) -> bytes:
    return _render("web/problem.html", visit, problem=problem)


def _render(template: str, visit: Visit, /, **values: object) -> bytes:
    # A file's name need not be valid Unicode.
    return _templates.get_template(template).render(visit=visit, **values).encode(errors="replace")
