"""Calls into libraries that have no entry: databases, cloud services, and code that may call back."""

import re

from handrail.core.effects import Hazard
from handrail.effects.scripting import files
from handrail.effects.scripting.library import Call, Entry
from handrail.effects.scripting.objects import ANYTHING, Choice, Foreign, Function, Handle, Items, Object, Record, label
from handrail.effects.sql import destroys_data
from handrail.effects.values import options, spelling
from handrail.effects.verbs import has_noun, hazard_of, vocabulary, words_of

_SCRATCH = "?scratch"
"""Stands for a database that nobody will miss, and for all that is reached through it."""

_HAZARDS: dict[Hazard, re.Pattern[str]] = {
    "database-destruction": re.compile(
        r"\.(flush(all|db)|drop_?(all|database|collection|tables?)|dropTableIfExists|dropSchema|delete_?(index|collection))$"
        r"|mongo.*\.drop$|^(?!boto3).*\.objects\.all\(\)\.delete$|\.query\(\)\.delete$|^knex.*\.truncate$",
        re.IGNORECASE,
    ),
    "infrastructure-mutation": re.compile(
        r"^(boto3|aws-sdk|google\.cloud|@google-cloud|azure|@azure|kubernetes)\b.*\.(delete|terminate|begin_delete)\w*$"
        r"|^@aws-sdk/.*\.(Delete|Terminate)\w+Command$|\.(delete_(bucket|db_instance|stack)|terminate_instances)$"
    ),
    "remote-delete": re.compile(r"^(github|@octokit)\b.*\.delete\w*$|^docker\b.*\.prune$|\bdelete_repo$"),
}
_DELETES = vocabulary("delete destroy purge wipe terminate")
_KEPT_BY_SERVICES = vocabulary("""
    user account customer subscription bucket blob database db table collection namespace index queue topic repo
    repository project cluster instance server volume snapshot secret dataset model page record document mail all
""")
"""Other things that code deletes, such as rows, keys and nodes, are as often in its own memory."""
SIGNS = frozenset(
    """flushall flushdb flushAll flushDb drop drop_all drop_database drop_collection drop_table drop_tables dropDatabase
    deleteIndex deleteCollection delete_index delete_collection
    dropCollection dropTable dropTableIfExists dropSchema delete truncate boto3 aws cloud azure kubernetes github
    octokit prune delete_bucket delete_db_instance delete_stack terminate_instances delete_repo""".split()  # noqa: SIM905
)


def other(call: Call) -> Object:
    given = (*call.args, *call.keywords.values())
    for thing in given:
        _hand_over(call, thing, depth=2)
    if _is_scratch(call) or any(label(thing).startswith(_SCRATCH) for thing in given):
        return Foreign(_SCRATCH)
    known = (hazard for hazard, names in _HAZARDS.items() if names.search(call.name))
    if hazard := next(known, None) or _hazard_by_words(call):
        call.process.external(hazard, call.name.rpartition(".")[2])
    return Foreign(f"{call.name}()")


def _hazard_by_words(call: Call) -> Hazard | None:
    """Read as a command line is: `client.delete_user()`, or `stripe.Customer.delete()`.

    Only in code that the call itself spells out, since any stored application deletes records somewhere.
    """
    script = call.process.origin.script
    if (script and script.use != "composed") or "." not in call.name:
        return None
    *_, owner, method = map(words_of, call.name.split("."))
    if not method or method[0] not in _DELETES:
        return None
    words = method if method[1:] else [*owner, *method]
    return hazard_of(method[0], words) if has_noun(_KEPT_BY_SERVICES, words) else None


def _hand_over(call: Call, thing: Object, depth: int) -> None:
    match thing:
        case Function():
            call.script.call_later(thing)
        case Handle("file"):
            files.add_content(call.given(thing, ANYTHING))
        case Items(inside) | Choice(inside) if depth:
            for item in inside[:32]:
                _hand_over(call, item, depth - 1)
        case Record(fields, "dict" | "object") if depth and len(fields) <= 32:
            for field in fields.values():
                _hand_over(call, field, depth - 1)


def _is_scratch(call: Call) -> bool:
    return call.name.startswith(_SCRATCH)


def connect(call: Call) -> Object:
    """Open a database by its file or its URL."""
    given = call.text(0, "database", "filename", "url", default="")
    if isinstance(given, str) and (given.startswith("sqlite") or "://" not in given):
        name = re.sub(r"^(sqlite[+\w]*:///?|file:)", "", given)
        if not name or ":memory:" in name or "mode=memory" in name or call.process.is_temporary(name):
            return Foreign(_SCRATCH)
    return other(call)


def query(call: Call) -> Object:
    if not _is_scratch(call):
        for sql in map(spelling, options(call.code(1, "sql", "text", "query"))):
            if destroys_data(sql):
                call.process.external("database-destruction", " ".join(sql.split()[:2]))
    return other(call.given(*call.args[1:]))


def delete_url(call: Call) -> Object:
    """What an HTTP `DELETE` means for an address is known to the table of programs."""
    call.process.run(["curl", "-X", "DELETE", call.text(0, "url")])
    return ANYTHING


def request(*, method: int, url: int) -> Entry:
    """A client that is told its method, with the positions of the two arguments."""

    def send(call: Call) -> Object:
        is_delete = "DELETE" in (spelling(choice).upper() for choice in options(call.text(method, "method")))
        return delete_url(call.given(call.get(url, "url"))) if is_delete else ANYTHING

    return send


def synchronise(call: Call) -> Object:
    """Forced, an ORM drops each table before it makes it."""
    if call.flag("force") and re.search(r"(?i)sequelize|\b(db|models)\b", call.name) and not _is_scratch(call):
        call.process.external("database-destruction", "sync with force")
    return other(call)


def delete_many(call: Call) -> Object:
    """Without a filter, every document or row goes."""
    wanted = call.get(1, "filter", default=Record({}))
    if isinstance(wanted, Record) and not (wanted.fields or wanted.partial or _is_scratch(call)):
        call.process.external("database-destruction", call.name.rpartition(".")[2])
    return ANYTHING
