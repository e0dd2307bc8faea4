"""Refusing a path that would stand for nothing."""

import os
import re

from handrail.core.language import Text

_SEVERAL = re.compile(r"[,;，；、\s]\s*(~[/\\]|[A-Za-z]:[/\\])|[,;，；、]\s*/|\s/")
_VARIABLE = re.compile(r"\$\{?[A-Z_]+|%\w+%")

_WILDCARD = Text(
    "A wildcard is taken literally here, so this would cover nothing. Name the folder itself.",
    "这里不支持通配符，这样写不会生效。请直接填写文件夹本身。",
)
_ONE_EACH = Text("That is more than one path. Add them one at a time.", "这里有多个路径。请逐个添加。")
_NO_VARIABLES = Text("Variables are not filled in here. Write the path out.", "这里不会展开变量。请写出完整路径。")


def is_there(path: object) -> bool:
    return os.path.lexists(os.path.expanduser(str(path)))


def one_path(path: object) -> Text | None:
    """A path that is not there yet is fine, unless it looks like something other than a path."""
    if is_there(path):
        return None
    if re.search(r"[*?]|\{.*,.*\}", text := str(path)):
        return _WILDCARD
    return _ONE_EACH if _SEVERAL.search(text) else _NO_VARIABLES if _VARIABLE.search(text) else None
