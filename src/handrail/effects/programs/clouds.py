"""Infrastructure as code, cloud providers and hosting platforms."""

import re

from handrail.core.effects import Hazard
from handrail.effects.programs.command import Command
from handrail.effects.programs.databases import check_sql
from handrail.effects.programs.elsewhere import Elsewhere
from handrail.effects.programs.table import program
from handrail.effects.programs.transfers import remote_host, synchronise
from handrail.effects.programs.unfamiliar import judge_words
from handrail.effects.values import Value

_MUTATION: Hazard = "infrastructure-mutation"

_AWS = (
    "--profile= --region= --output= --endpoint-url= --query= --color= --ca-bundle= --cli-read-timeout= --exclude= "
    "--include= --acl= --storage-class= --cache-control= --content-type= --query-string= --sql="
)


def _transfer(command: Command, verb: str, places: list[Value], *, deletes: bool) -> None:
    """`cp`, `mv` or a mirroring command between buckets and folders."""
    if len(places) < 2 or command.dry_run:
        return
    *sources, target = places
    tree = verb.endswith("sync") or command.has("--recursive", "-r", "-R")
    for source in sources:
        synchronise(command, source, target, deletes=deletes, tree=tree)
        if verb == "mv" and not remote_host(command.process, source):
            command.process.delete(source, recursive=tree)
        elif verb == "mv" and tree:
            command.process.external(_MUTATION, f"{command.name} mv from {remote_host(command.process, source)}")


@program("aws", _AWS, "exact")
def aws(command: Command) -> None:
    if command.has("--generate-cli-skeleton"):
        return
    if command.word(0) == "s3" and command.word(1) in ("cp", "mv", "sync"):
        _transfer(command, command.word(1), command.operands[2:4], deletes=command.has("--delete"))
        return
    if command.word(0) == "configure" and command.word(1) in ("", "set", "import"):
        holds_key = command.word(1) != "set" or re.search("access_key|session_token", command.word(2))
        file = ".aws/credentials" if holds_key else ".aws/config"
        command.process.write(command.process.paths.join(command.process.places.user_home, file), "edit")
    if command.has("--query-string", "--sql"):
        check_sql(command, command.values("--query-string", "--sql"))
    else:
        judge_words(command)


@program("gsutil s3cmd mc", "-o= -h= -u= -x=", "exact")
def gsutil(command: Command) -> None:
    verb = "sync" if command.word(0) == "mirror" else command.word(0)
    if command.has("-n") and verb == "rsync":
        return
    if verb in ("cp", "mv", "rsync", "sync") and command.name != "mc":
        _transfer(command, verb, command.operands[1:], deletes=command.has("-d", "--delete-removed"))
    else:
        judge_words(command)


@program("gcloud", "--project= --zone= --region= --account= --format= --filter= --configuration= --command=", "exact")
def gcloud(command: Command) -> None:
    if command.word(0) == "storage" and command.word(1) in ("cp", "mv", "rsync"):
        deletes = command.has("--delete-unmatched-destination-objects")
        _transfer(command, command.word(1), command.operands[2:], deletes=deletes)
    if command.has("--command") and "ssh" in command.operands:
        Elsewhere("host").run(command, ["sh", "-c", command.value("--command")])
    elif command.word(0) != "storage" or command.word(1) != "rsync":
        judge_words(command)


@program("wrangler", "--command= --file= -c|--config= -e|--env=", "exact")
def wrangler(command: Command) -> None:
    if command.has("--command", "--file") and not command.has("--local"):
        check_sql(command, command.values("--command"), command.values("--file"))
    else:
        judge_words(command)


@program("vercel vc", "-t|--token= -S|--scope= --environment= --git-branch=", "exact")
def vercel(command: Command) -> None:
    if command.operands[:2] == ["env", "pull"]:
        command.process.write(command.word(2) or ".env.local")
    elif command.has("--prod") and not command.operands:
        command.process.external("publish", "vercel deploy to production")
    judge_words(command)
