"""What the text or the JSON that is handed to a service asks it to do."""

import json
import re
from collections.abc import Iterator, Mapping

from handrail.core.effects import Hazard
from handrail.effects.sql import is_destructive_sql
from handrail.effects.verbs import hazard_in, vocabulary, words_of

ACTION_KEYS = vocabulary("action operation op method verb subcommand")
"""Keys and options whose value says what is to be done."""

MONGO_DESTROYS = r"\.\s*((drop|dropDatabase|deleteMany|remove|dropAllUsers)\s*\(|updateMany\s*\(\s*\{\s*\})"

_MOST_VALUES = 10_000
_STRINGS = re.compile(r"""'[^'\n]*'|"[^"\n]*"|//.*""")
_OTHER_QUERIES = re.compile(
    # MongoDB's shell, Cypher and Redis commands.
    rf"\bdb\b[\w.()\[\]]*{MONGO_DESTROYS}"
    r"|(?i:^\s*match\s*\([^{]*?\b(?:detach )?delete\s+\w+\s*;?\s*$|^\s*flush(?:all|db)(?:\s+a?sync)?\s*$)"
)
_MUTATION = re.compile(r"\s*mutation\b[^{]*\{\s*(?:\w+\s*:\s*)?(\w+)")


def values_in(data: object) -> Iterator[tuple[str, object]]:
    """Each value at any depth, with its key. The items of a list come under the list's key."""
    pending: list[tuple[str, object]] = [("", data)]
    for key, value in pending:
        yield key, value
        if len(pending) < _MOST_VALUES and isinstance(value, Mapping):
            pending += [(str(name), inner) for name, inner in value.items()]
        elif len(pending) < _MOST_VALUES and isinstance(value, list):
            pending += [(key, inner) for inner in value]


def hazard_in_query(text: str) -> Hazard | None:
    """In SQL, GraphQL or another database's language. Prose has none."""
    if mutation := _MUTATION.match(text):
        return hazard_in(mutation[1])
    is_destructive = is_destructive_sql(text) or _OTHER_QUERIES.search(_STRINGS.sub("", text[:10_000]))
    return "database-destruction" if is_destructive else None


def hazard_in_payload(text: str) -> Hazard | None:
    """In a query, or in JSON that holds one or names an action."""
    try:
        data = json.loads(text) if text.lstrip()[:1] in ("{", "[") else text
    except (ValueError, RecursionError):
        return None
    for key, value in values_in(data):
        if isinstance(value, str):
            last = "".join(words_of(key)[-1:])
            if last in ACTION_KEYS and " " not in value and (hazard := hazard_in(value)):
                return hazard
            if last in ("", "query", "sql", "statement", "statements", "q") and (hazard := hazard_in_query(value)):
                return hazard
    return None
