"""Narrowing matches to the column under a header. Exported tests get a copy."""

from collections.abc import Sequence


def css_of_column(header: str, columns: Sequence[tuple[str, int]]) -> str | None:
    """`columns` are those of the matches, as columns.js gives them. None unless it is exactly one of them."""
    places = {place for its_header, place in columns if its_header == header}
    if len(places) != 1 or any(place in places and its_header != header for its_header, place in columns):
        return None
    cell = f":is(tr, [role=row]) > :nth-child({places.pop()})"
    return f"css={cell}, {cell} *"
