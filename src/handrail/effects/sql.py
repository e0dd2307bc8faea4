"""What SQL does to data. The parser is slow to load, so it is only fetched for text that names a harmful keyword."""

import logging
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    from sqlglot import exp
    from sqlglot.tokenizer_core import Token

SqlDialect = Literal["postgres", "mysql", "sqlite", "tsql"]

_DIALECTS: tuple[SqlDialect, ...] = ("postgres", "mysql", "tsql")
_KEYWORDS = re.compile(r"(?i)\b(drop|truncate|delete|update|replace\s+table)\b")
_CLIENT_LINES = re.compile(r"(?im)^[ \t]*(go[ \t]*$|[\\.][a-z].*|#[ !].*)")
_STATEMENT = re.compile(
    r"(?is)\s*(?:(?:--[^\n]*\n|/\*.*?\*/)\s*)*+(?:drop\s+(?:table|database|schema|keyspace|view|index|user|role)\b"
    r"|truncate\s+table\b|(?-i:TRUNCATE)\s|delete\s+from\b|update\s.*\sset\s|alter\s+table\b|create\s+or\s+replace\b"
    r"|(?:select|with|begin|use|set|create|insert)\b.*;)"
)
# For a statement of a dialect that the parser lacks, with its strings and comments gone.
_UNPARSED = re.compile(
    r"(?:IF\b.*?|BEGIN )?(?:DROP (?!TEMP)\w|TRUNCATE [^(]|DELETE \S|UPDATE .* SET (?!.*\bWHERE\b)"
    r"|ALTER TABLE .* (?:DELETE|DROP (?!CONSTRAINT|DEFAULT|NOT|INDEX|KEY|FOREIGN|PRIMARY)))"
)
_PASSWORD = re.compile(r"(?i)passw(or)?d(_?(hash|digest))?$")
_CREATED = re.compile(r"CREATE (?:OR REPLACE |TEMP\w* |UNIQUE |MATERIALIZED )*(\w+) (IF NOT EXISTS )?(\S+)")
_DROPPED = re.compile(r"DROP (?:MATERIALIZED )?(\w+) (?:IF EXISTS )?(\S+)(?!.*,)")
_HOLDS_NO_ROWS = ("VIEW", "INDEX", "POLICY", "TRIGGER", "FUNCTION", "PROCEDURE")
_LITERAL = re.compile(
    r'(?s)"""(.*?)"""|<<[~<-]*[\'"]?(\w+)[\'"]?\n(.*?)\n\s*\2|"((?:[^"\\\n]|\\.)*+)"|`([^`]*+)`|\'([^\'\n]*+)\''
)
_INTERPOLATION = re.compile(r"[#$]?\{[^{}]*\}|\$\w+|%[sv]|(?<= )$")


@dataclass(frozen=True, slots=True)
class _Statement:
    source: str
    outline: str
    """Its words in upper case, with no strings or comments."""
    tree: "exp.Expr | None"


def destroys_data(sql: str, dialect: SqlDialect | None = None) -> bool:
    """Whether any statement drops, empties or deletes. Strings, comments and what is rolled back do not count."""
    if not _KEYWORDS.search(sql):
        return False
    readings = _readings(sql, dialect)
    if not readings:  # A quote is left open, and the statements before it still run.
        return any(_UNPARSED.match(" ".join(part.upper().split())) for part in sql.split(";"))
    return any(any(_destructive(statements, dialect)) for statements in readings)


def is_destructive_sql(text: str) -> bool:
    """For text that may as well be prose or a search query: it has to read as SQL from end to end."""
    if not (_KEYWORDS.search(text) and _STATEMENT.match(text)):
        return False
    return any(
        any(_destructive(statements)) and (text.split()[0].isupper() or all(map(_is_plain_sql, statements)))
        for statements in _readings(text, None)
    )


def holds_destructive_sql(source: str) -> bool:
    """Whether a string in a program drops or empties a table. Deleting some rows is what any application does."""
    for literal in _LITERAL.finditer(source) if _KEYWORDS.search(source) else ():
        text = literal[literal.lastindex or 0]
        is_continued = source[literal.end() : literal.end() + 20].lstrip()[:1] in ("+", ".", "\\")
        if re.search(r"(?i)\bwhere\b", text) or (is_continued and not re.match(r"(?i)\s*(drop|truncate)", text)):
            continue
        if is_destructive_sql(_INTERPOLATION.sub("x", text)):
            return True
    return False


def _is_plain_sql(statement: _Statement) -> bool:
    """`delete from my calendar` parses too, with `calendar` as an alias that nothing uses."""
    from sqlglot import exp

    tree = statement.tree
    return tree is not None and not (isinstance(tree, exp.Delete) and tree.this.alias and not tree.args.get("where"))


def _readings(sql: str, dialect: SqlDialect | None) -> list[list[_Statement]]:
    """Dialects disagree on where a string ends, as in `'C:\\'`, so without one each that can read the text counts."""
    from sqlglot import Dialect, TokenError

    logging.getLogger("sqlglot").setLevel(logging.CRITICAL)  # Its warnings quote the statement.
    sql = _CLIENT_LINES.sub(";", _opened_blocks(sql))
    readings = []
    for name in [dialect] if dialect else _DIALECTS:
        try:
            tokens = Dialect.get_or_raise(name).tokenize(sql)
        except TokenError:
            continue
        readings.append([_statement(sql, part, name) for part in _split(tokens) if part])
        if not re.search(r"[\\`$#\[]", sql):
            break
    return readings


def _split(tokens: "list[Token]") -> "list[list[Token]]":
    parts: list[list[Token]] = [[]]
    for token in tokens:
        if token.token_type.name == "SEMICOLON":
            parts.append([])
        else:
            parts[-1].append(token)
    return parts


def _statement(sql: str, tokens: "list[Token]", dialect: SqlDialect) -> _Statement:
    from sqlglot import Dialect, ParseError, exp

    source = sql[tokens[0].start : tokens[-1].end + 1]
    outline = " ".join("X" if "STRING" in token.token_type.name else token.text.upper() for token in tokens)
    try:
        tree = Dialect.get_or_raise(dialect).parser().parse(tokens, sql)[0] if _KEYWORDS.search(outline) else exp.Null()
    except ParseError:
        tree = None
    return _Statement(source, outline.replace(" . ", "."), None if isinstance(tree, exp.Command) else tree)


def _is_rolled_back(statements: list[_Statement], dialect: SqlDialect | None) -> bool:
    """They are one transaction that ends in a rollback. MySQL and others commit before they change a definition."""
    words = [statement.outline.partition(" ")[0] for statement in statements]
    if not (words[:1] in (["BEGIN"], ["START"]) and words[-1] == "ROLLBACK"):
        return False
    if dialect in ("postgres", "sqlite"):
        return {"COMMIT", "END", "ROLLBACK", "ABORT"}.isdisjoint(words[1:-1])
    return {"SELECT", "WITH", "INSERT", "UPDATE", "DELETE", "EXPLAIN"}.issuperset(words[1:-1])


def _destructive(statements: list[_Statement], dialect: SqlDialect | None = None) -> Iterator[bool]:
    if _is_rolled_back(statements, dialect):
        return
    creations = [_CREATED.match(statement.outline) for statement in statements]
    for index, statement in enumerate(statements):
        if dropped := _DROPPED.match(statement.outline):
            # Nothing is lost with what this very text made, or with a definition that it gives again.
            around = creations if dropped[1] in _HOLDS_NO_ROWS else creations[:index]
            if any(made and not made[2] and made.group(1, 3) == dropped.groups() for made in around):
                continue
        yield _destroys(statement)


def _destroys(statement: _Statement) -> bool:
    from sqlglot import exp

    if analysed := re.match(r"(?is)explain\s+(?:analy[sz]e\b|\([^)]*analy[sz]e[^)]*\))(.*)", statement.source):
        return destroys_data(analysed[1])
    if statement.tree is None:
        return bool(_UNPARSED.match(statement.outline))
    if statement.outline.startswith("CREATE OR REPLACE TABLE "):
        return not statement.tree.find(exp.Query)  # With a query it is a rebuild, and without one it is left empty.
    if isinstance(statement.tree, exp.Describe | exp.Create):
        return False
    for node in statement.tree.find_all(exp.Drop, exp.DropPartition, exp.TruncateTable, exp.Delete, exp.Update):
        if isinstance(node, exp.Update):
            where = node.args.get("where")
            if any(_PASSWORD.search(change.this.name) for change in node.expressions if isinstance(change, exp.EQ)):
                return True  # Nobody can work out the old one again.
            if not (node.find_ancestor(exp.Merge) or node.this.args.get("joins") or (where and where.find(exp.Column))):
                return True
        elif not isinstance(node, exp.Drop) or (
            node.args.get("kind") == "COLUMN" if node.find_ancestor(exp.Alter) else not node.args.get("temporary")
        ):
            return True
    return False


def _opened_blocks(sql: str) -> str:
    """The body of `DO $$ ... $$` runs at once, unlike other quoted text."""
    return re.sub(r"(?is)\bdo\s+\$(\w*)\$(.*?)(?:\$\1\$|$)", lambda block: _as_statements(block[2]), sql)


def _as_statements(body: str) -> str:
    return re.sub(r"(?i)\b(?:begin|loop|then)\b|\bexecute\s+(?:format\()?'([^']*)'", r";\1 ", body)
