"""HTTP clients."""

import re
from collections.abc import Sequence
from urllib.parse import parse_qsl

from handrail.core.effects import Hazard
from handrail.core.support.addresses import is_loopback
from handrail.effects.payloads import ACTION_KEYS, hazard_in_payload
from handrail.effects.process import Process
from handrail.effects.programs.command import Command, after, known_start
from handrail.effects.programs.table import program
from handrail.effects.values import Value, concat, spelling
from handrail.effects.verbs import hazard_in

_CURL = (
    "-X|--request= -d|--data|--data-binary|--data-ascii|--data-urlencode|--json= --data-raw|--form-string= -F|--form= "
    "-T|--upload-file= -o|--output= -O|--remote-name|--remote-name-all --output-dir= -H|--header= -u|--user= --url= "
    "-A|--user-agent= -e|--referer= -b|--cookie= -c|--cookie-jar= -D|--dump-header= -w|--write-out= -m|--max-time= "
    "--connect-timeout= --retry= --retry-delay= --retry-max-time= -x|--proxy= -K|--config= -E|--cert= --key= --cacert= "
    "-r|--range= -C|--continue-at= --resolve= --proto= --limit-rate= --max-redirs= --unix-socket= --oauth2-bearer= "
    "--noproxy= -G|--get"
)
_WGET = (
    "-O|--output-document= -P|--directory-prefix= -o|--output-file= -a= --post-data|--body-data= --method= --header= "
    "--post-file|--body-file= -t|--tries= -T|--timeout= -U|--user-agent= --user= --password= -i|--input-file= -e= -l="
)
_STORE_PORTS = re.compile(r":(9200|7700|6333|8108|8983|5984|8123|8086|9090|15672|8500|8200|2379|19530)\b")
"""Where search indexes, databases, queues and secret stores listen, rather than the application under test."""
_WHOLE_SET = re.compile(
    r"(?i)/(_all|\*|(indexes|indices|collections|databases|buckets|topics|queues)/[^/]+(/documents)?)/?$"
)
_GATEWAY = re.compile(r":(8001|9180)/(apisix/admin/)?(service|route|upstream|consumer|plugin|certificate|sni|target)s/")
_ONE_RECORD = re.compile(r"/(_doc|documents|points|_search|_pit)/(?!delete).")
_METHODS = ("GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS")


def _host(url: Value) -> str:
    authority = re.split(r"[/?#]", re.sub(r"^\w+://", "", spelling(url)))[0]
    return re.sub(r":[^:\]]*$", "", authority.rpartition("@")[2])


def request(
    process: Process, client: str, urls: Sequence[Value], method: str, *, sends: bool, bodies: Sequence[Value] = ()
) -> None:
    """Record a request that destroys something or sends data. Trying out a local application does neither."""
    for url in urls:
        host, address = _host(url), re.sub(r"^\w+://", "", spelling(url))
        is_local = host in ("", "host.docker.internal") or is_loopback(f"//{host}")
        hazard = _hazard(address, method.upper() or ("POST" if sends else "GET"), bodies)
        if hazard and (not is_local or _reaches_stored_data(process, url, address)):
            process.external(hazard, f"{client} {method.upper() or 'request that deletes, to'} {host}")
        elif sends and not is_local:
            process.external("external-upload", f"{client} to {host}")


def _hazard(address: str, method: str, bodies: Sequence[Value]) -> Hazard | None:
    """By the method, by an action in the address, or by the body."""
    if method == "DELETE":
        return "remote-delete"
    path, _, query = address.partition("/")[2].partition("?")
    fields = [(key.lower(), value) for key, value in parse_qsl(query)]
    actions = [value for key, value in fields if key in ACTION_KEYS]
    actions += [] if method in ("GET", "HEAD") else path.rstrip("/").split("/")[-1:]
    payloads = [*map(spelling, bodies), *(value for key, value in fields if key in ("query", "sql"))]
    return next(filter(None, (*map(hazard_in, actions), *map(hazard_in_payload, payloads))), None)


def _reaches_stored_data(process: Process, url: Value, address: str) -> bool:
    """On this machine: a data store, a whole set of records, or each record of a listing."""
    path = address.partition("?")[0]
    is_sweep = process.trace.sweeps > 0 and not isinstance(url, str)
    is_store = _GATEWAY.search(path) or (_STORE_PORTS.search(path) and not _ONE_RECORD.search(path))
    return is_sweep or bool(is_store or _WHOLE_SET.search(path))


def _file_name(url: Value) -> Value:
    return re.split(r"[?#]", url)[0].rpartition("/")[2] or "index.html" if isinstance(url, str) else url


@program("curl", _CURL, "exact")
def curl(command: Command) -> None:
    process = command.process
    urls = [*command.operands, *command.values("--url")]
    for data in command.values("-d", "-F"):
        if attached := re.match(r"(?:[\w\[\]-]*=?@|[\w-]+=<)(?!-$)", known_start(data)):
            file = after(data, attached.end())
            process.read(file.partition(";")[0] if isinstance(file, str) else file)
    for file in command.values("-T"):
        if file not in ("-", "."):
            process.read(file)
    sends = command.has("-d", "--data-raw", "-F", "-T") and not command.has("-G")
    request(process, command.name, urls, command.text("-X"), sends=sends, bodies=command.values("-d", "--data-raw"))
    names = [*command.values("-o"), *map(_file_name, urls if command.has("-O") else ())]
    for name in names:
        if name != "-":
            process.write(concat(command.value("--output-dir"), "/", name) if command.has("--output-dir") else name)
    for file in command.values("-c", "-D"):
        if file != "-":
            process.write(file)


@program("wget", _WGET, "exact")
def wget(command: Command) -> None:
    process = command.process
    process.read(command.value("--post-file"))
    sends = command.has("--post-data", "--post-file")
    request(process, command.name, command.operands, command.text("--method"), sends=sends)
    if command.has("-O"):
        if command.value("-O") != "-":
            process.write(command.value("-O"))
    elif not command.has("--spider"):
        for url in command.operands:
            process.write(process.destination(_file_name(url), command.value("-P", ".")), "create")


@program("http https xh", "-a|--auth= -A|--auth-type= -o|--output= --session= -p|--print= --timeout=", "exact")
def httpie(command: Command) -> None:
    method = command.word(0).upper() if command.word(0).upper() in _METHODS else ""
    operands = command.operands[bool(method) :]
    sends = method in ("POST", "PUT", "PATCH") or any(re.match(r"\w+(:?=(?!=)|@)", spelling(w)) for w in operands[1:])
    request(command.process, command.name, operands[:1], method, sends=sends and not command.has("--offline"))
    command.process.write(command.value("-o"))
