"""Narrowing matches to the column under a header."""

from collections.abc import Sequence
from typing import Any


def in_column(scope: Any, matches: Any, header: str, columns: Sequence[tuple[str, int, list[str]]]) -> list[Any]:
    """Locators for those of the matches, or none if there is no such column. `columns` are as columns.js gives them."""
    places = {place for its_header, place, _ in columns if its_header == header}
    if not places and any(header in headers for _, _, headers in columns):
        return [matches.nth(len(columns))]  # The column is there, and none of the matches is in it.
    if len(places) != 1 or any(place in places and its_header != header for its_header, place, _ in columns):
        # There are several tables, and so no one selector for the column.
        return [matches.nth(at) for at, (its_header, _, _) in enumerate(columns) if its_header == header]
    cell = f":is(tr, [role=row]) > :nth-child({places.pop()})"
    return [matches.and_(scope.locator(f"css={cell}, {cell} *"))]
