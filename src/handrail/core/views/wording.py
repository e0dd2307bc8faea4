"""The words of a settings form, each as `[English, Chinese]`.

`settings.toml` labels every key, in the order in which they are shown. Those under `[more]` are folded away.
`help.toml` beside it has the rest, under these names:

    key             a line of help
    key=choice      the name of a choice
    key/column      the label of a part of an entry, in order; it too can have `=choice`, and help as `key/column?`
    key/...         the title of a fold for the parts that are named after it
    prefix*         the title of a fold of its own for the keys that start so
"""

import tomllib
from itertools import dropwhile
from pathlib import Path

from handrail.core.language import Text
from handrail.core.views.fields import Field

_MORE = Text("More settings", "更多设置")


class Wording:
    def __init__(self, labels: Path) -> None:
        main, rest = (
            tomllib.loads(file.read_text(encoding="utf-8")) for file in (labels, labels.with_name("help.toml"))
        )
        more = main.pop("more", {})
        self.labels = {key: Text(*both) for key, both in (main | more).items()}
        self.help = {name: Text(*both) for name, both in rest.items()}
        self.main = list(main)
        self.folds: dict[Text, list[str]] = {}
        for key in more:
            titles = (title for name, title in self.help.items() if name.endswith("*") and key.startswith(name[:-1]))
            self.folds.setdefault(next(titles, _MORE), []).append(key)

    def columns(self, field: Field) -> list[Field]:
        places = {name: place for place, name in enumerate(self.help)}
        return sorted(field.columns, key=lambda column: places.get(f"{field.key}/{column.key}", len(places)))

    def folded(self, field: Field) -> list[Field]:
        """The columns that few entries need."""
        names = list(dropwhile(f"{field.key}/...".__ne__, self.help))
        return [column for column in self.columns(field) if f"{field.key}/{column.key}" in names]
