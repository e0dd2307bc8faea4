"""Choosing cases by the names that their team gave them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from handrail.core.errors import UserError
from handrail.core.language import Text
from handrail.testing.inputs.refusal import shortened
from handrail.testing.plan.batch import Batch, Case

_POSITION = re.compile(r"c([1-9]\d{0,8})(?:r([1-9]\d{0,8}))?")

_UNKNOWN = Text("There is no case or instance {name}. --list shows them.", "没有用例或实例 {name}。可用 --list 查看。")
_NONE = Text("No case fits all of --only, --title and --tag.", "没有同时符合 --only、--title 和 --tag 的用例。")


@dataclass(frozen=True, slots=True)
class Selection:
    """A case must fit one of each kind that is given. Letter case does not matter, except in a position."""

    ids: Sequence[str] = ()
    """A position such as `c2` or `c2r3`, or a case's own id."""
    titles: Sequence[str] = ()
    """Parts of a title, or of the words of a case that has none."""
    tags: Sequence[str] = ()

    def __bool__(self) -> bool:
        return bool(self.ids or self.titles or self.tags)

    def positions(self, batch: Batch) -> list[str]:
        named = [position for id in self.ids for position in _positions(id, batch)]
        candidates = named if self.ids else [f"c{number}" for number in range(1, len(batch.cases) + 1)]
        return [name for name in candidates if self._fits(batch.cases[int(name[1:].partition("r")[0]) - 1])]

    def require_in(self, batches: Sequence[Batch]) -> None:
        """A name that fits no case is more likely mistyped than meant."""
        alone = [
            *((id, Selection(ids=[id])) for id in self.ids),
            *((title, Selection(titles=[title])) for title in self.titles),
            *((tag, Selection(tags=[tag])) for tag in self.tags),
        ]
        for name, selection in alone:
            if not any(map(selection.positions, batches)):
                raise UserError(_UNKNOWN.format(name=shortened(name)))
        if not any(map(self.positions, batches)):
            raise UserError(_NONE)

    def _fits(self, case: Case) -> bool:
        title, tags = (case.title or case.text).casefold(), {tag.casefold() for tag in case.tags}
        has_title = not self.titles or any(part.casefold() in title for part in self.titles)
        return has_title and (not self.tags or any(tag.removeprefix("@").casefold() in tags for tag in self.tags))


def _positions(id: str, batch: Batch) -> list[str]:
    if found := _POSITION.fullmatch(id):
        return [id] if int(found[1]) <= len(batch.cases) and int(found[2] or 0) <= len(batch.rows) else []
    return [f"c{number}" for number, case in enumerate(batch.cases, 1) if id and case.id.casefold() == id.casefold()]
