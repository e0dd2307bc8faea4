"""Making use of the regular expressions that programs are given, without running them."""

import glob
import re
import warnings

_LITERAL = r"(?:[\w@ ,:=~-]|\\[.+-]|\.(?![*+?]))+"


def as_globs(regex: str) -> tuple[str, ...] | None:
    """Name patterns that match what the expression finds in a path, if it is that simple."""
    regex = re.sub(r"\\([|()])", r"\1", regex[:500])
    group = re.fullmatch(r"([^()|]*)\(([^()]*)\)([^()|]*)", regex)
    choices = [group[1] + choice + group[3] for choice in group[2].split("|")] if group else regex.split("|")
    globs = []
    for choice in choices:
        simple = re.fullmatch(rf"(?:\^?\.\*)?(\^(?:\\?\./)?|/)?({_LITERAL})(\$|/|\.\*\$?)?", choice)
        if not simple:
            return None
        text = glob.escape(simple[2].replace("\\", ""))
        globs.append(("" if simple[1] else "*") + text + ("" if simple[3] in ("$", "/") else "*"))
    return tuple(globs)


def as_python(regex: str) -> str:
    """A POSIX expression as one that Python is sure to compile."""
    regex = re.sub(r"\[\[:\w+:\]\]", ".", regex).replace("\\|", "|")
    with warnings.catch_warnings(action="error"):
        try:
            re.compile(regex)
        except (re.error, Warning, OverflowError):
            return re.escape(regex)
    return regex or "."
