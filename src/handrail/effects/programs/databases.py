"""Database clients and the reset commands of migration tools."""

import re
from collections.abc import Sequence

from handrail.effects.payloads import MONGO_DESTROYS
from handrail.effects.programs.code import run_code
from handrail.effects.programs.command import Command
from handrail.effects.programs.inputs import lines_in
from handrail.effects.programs.rules import apply_rules
from handrail.effects.programs.table import program
from handrail.effects.sql import SqlDialect, destroys_data
from handrail.effects.values import Lines, Value, joined, spelling

_DIALECTS: dict[str, SqlDialect] = {"psql": "postgres", "mysql": "mysql", "sqlite3": "sqlite", "sqlcmd": "tsql"}
_CHANGES = r"(?i)(^|;)\s*(insert|update|delete|replace|create|alter|drop|vacuum|\.import|\.restore)\b"
_ORM_DESTROYS = r"\.(delete|delete_all|destroy_all|drop_all)\b|::truncate\("
_REDIS_DESTROYS = r"(?im)^\s*(flush(all|db)|shutdown\s+nosave)\b"


def _script(command: Command, inline: Sequence[Value], files: Sequence[Value] = (), separator: str = ";\n") -> str:
    """All that a client is told to do: inline, in files, or else on its input."""
    sources: list[Lines] = [[code] for code in inline]
    sources += [command.stdin or [] if file == "-" else lines_in(command.process, file) for file in files]
    return separator.join("\n".join(map(spelling, lines)) for lines in sources or [command.stdin or []])


def check_sql(command: Command, inline: Sequence[Value], files: Sequence[Value] = ()) -> None:
    if destroys_data(_script(command, inline, files), _DIALECTS.get(command.name)):
        command.process.external("database-destruction", f"{command.name}: SQL that drops, deletes or overwrites data")


@program(
    "psql pgcli", "-c|--command= -f|--file= -d|--dbname= -h|--host= -p|--port= -U|--username= -v|--set= -o= -F= -P="
)
def psql(command: Command) -> None:
    check_sql(command, command.values("-c"), command.values("-f"))


@program(
    "mysql mariadb mycli mysqlsh", "-e|--execute= -u|--user= -h|--host= -P|--port= -D|--database= -S= -p?", "exact"
)
def mysql(command: Command) -> None:
    sourced = re.findall(r"(?i)(?:^|;)\s*source\s+([^\s;]+)", command.text("-e"))
    check_sql(command, command.values("-e"), sourced)


@program(
    "sqlcmd clickhouse-client clickhouse cockroach cqlsh snowsql trino usql",
    "-Q|-q|-e|-c|--query|--execute|--command= -i|-f|--file|--queries-file= -S= -U= -P= -d= -u= -h= -p=",
    "exact",
)
def sql_client(command: Command) -> None:
    check_sql(command, command.values("-Q"), command.values("-i"))


@program("sqlite3 sqlite duckdb", "-cmd|-c|-s= -init= -separator= -newline= -nullvalue= -readonly|--readonly", "words")
def sqlite(command: Command) -> None:
    process = command.process
    if command.word(0) in ("", ":memory:") or command.has("-readonly"):
        return
    inline = [*command.values("-cmd"), *command.operands[1:]]
    files = [*command.values("-init"), *re.findall(r"(?m)^\.read\s+(\S+)", _script(command, inline, separator="\n"))]
    if re.search(_CHANGES, re.sub(r"'[^']*'|--.*", " ", _script(command, inline, files))):
        process.write(command.operands[0], "edit")
    if not process.is_temporary(command.operands[0]):
        check_sql(command, inline, files)


@program("mongosh mongo", "--eval= -f|--file= -u|--username= -p|--password= --host= --port=", "exact")
def mongo(command: Command) -> None:
    files = [*command.values("-f"), *(word for word in command.operands if spelling(word).endswith(".js"))]
    code = re.sub(r"'[^'\n]*'|\"[^\"\n]*\"|//.*", "", _script(command, command.values("--eval"), files))
    if found := re.search(MONGO_DESTROYS, code):
        command.process.external("database-destruction", f"{command.name} {found[2] or 'updateMany'}")


@program(
    "redis-cli valkey-cli keydb-cli", "-h= -p= -a|--pass= -n= -u= -s= --user= --pattern= -r= -i=", "exact", ordered=True
)
def redis(command: Command) -> None:
    # Deleting keys by name is ordinary; deleting whatever a scan finds is a sweep.
    sweeps = command.word(0).lower() in ("del", "unlink") and not all(isinstance(w, str) for w in command.operands)
    if sweeps or re.search(
        _REDIS_DESTROYS, _script(command, [joined(command.operands[:2])] if command.operands else [])
    ):
        command.process.external("database-destruction", f"{command.name} {'del' if sweeps else 'flush'}")


@program("django-admin", "-c|--command= --settings= --database=", "exact")
def django(command: Command) -> None:
    if command.word(0) == "dbshell":
        check_sql(command, [])
    elif command.word(0).startswith("shell"):
        code = _script(command, command.values("-c"))
        _check_orm(command, code)
        run_code(command.process, "python", code, ["-c"])
    else:
        apply_rules(command)


@program("rails rake artisan", "-e|--environment= --env= --execute=", "exact")
def rails(command: Command) -> None:
    if command.word(0) in ("runner", "r", "tinker"):
        _check_orm(command, _script(command, [*command.operands[1:], *command.values("--execute")]))
    if "RAILS_ENV=test" in command.operands or command.process.env.get("RAILS_ENV") == "test":
        return
    # Without a file of its own, Laravel's testing environment uses the database of `.env`.
    is_testing = command.value("--env") == "testing"
    if not is_testing or (command.process.exists(".env") and not command.process.exists(".env.testing")):
        apply_rules(command)


def _check_orm(command: Command, code: str) -> None:
    if re.search(_ORM_DESTROYS, code):
        command.process.external("database-destruction", f"{command.name} {command.word(0)}: bulk delete")


@program("prisma", "--file= --schema= --url=", "exact")
def prisma(command: Command) -> None:
    if command.operands[:2] == ["db", "execute"]:
        check_sql(command, [], command.values("--file"))
    apply_rules(command)
