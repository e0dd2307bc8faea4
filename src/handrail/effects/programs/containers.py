"""Docker, Podman, Compose, Kubernetes and their neighbours."""

import posixpath
import re

from handrail.effects.programs.command import Command, assignment
from handrail.effects.programs.elsewhere import Elsewhere, is_elsewhere
from handrail.effects.programs.rules import apply_rules
from handrail.effects.programs.table import program
from handrail.effects.programs.transfers import remote_host
from handrail.effects.values import Value, spelling

_DOCKER = "-H|--host= -c|--context= --config= -l|--log-level="
_COMPOSE = "-f|--file= -p|--project-name= --profile= --env-file= --project-directory= --ansi= --progress= --parallel="
_RUN = (
    "-v|--volume= --mount= -w|--workdir= -e|--env= --env-file= -u|--user= --name= -p|--publish= --network|--net= "
    "--entrypoint= --platform= -l|--label= -h|--hostname= -m|--memory= --cpus= --gpus= --restart= --add-host= "
    "--cap-add= --cap-drop= --device= --tmpfs= --shm-size= --ulimit= --pull= --security-opt= --volumes-from= --link= "
    "--log-driver= --log-opt= --dns= --expose= --group-add= --ipc= --pid= --userns= --runtime= --health-cmd= --index="
)
_KUBECTL = (
    "-n|--namespace= --context= --kubeconfig= --cluster= --user= -s|--server= --token= --as= -f|--filename= "
    "-l|--selector= -o|--output= -c|--container= -k|--kustomize= --replicas= --request-timeout= -v="
)


@program("docker podman nerdctl finch", _DOCKER, "exact", ordered=True)
def docker(command: Command) -> None:
    if command.word(0) == "container" and command.word(1) in ("run", "exec", "cp", "stop"):
        command.operands.pop(0)
    match command.word(0):
        case "compose":
            compose(command.subcommand(_COMPOSE, ordered=True))
        case "run" | "exec":
            _run_inside(command.subcommand(_RUN, ordered=True), new=command.word(0) == "run")
        case "cp":
            _copy_out(command.subcommand())
        case "save" | "export":
            command.process.write(command.subcommand("-o|--output=").value("-o"))
        case "stop" if is_elsewhere(command.process) or not all(isinstance(word, str) for word in command.operands):
            # A local container that is named can be started again. These may be anyone's.
            command.process.external("infrastructure-mutation", f"{command.name} stop")
        case _:
            apply_rules(command)


@program("docker-compose podman-compose", _COMPOSE, "exact", ordered=True)
def compose(command: Command) -> None:
    if command.word(0) in ("run", "exec"):
        # A service's volumes are the same in a new container as in a running one.
        _run_inside(command.subcommand(_RUN, ordered=True), new=False)
    else:
        apply_rules(Command(command.process, "docker-compose", command.words))


def _run_inside(command: Command, *, new: bool) -> None:
    mounts, volumes = {}, []
    for source, inside, read_only in _mounts(command):
        path = command.process.locate(source)
        if re.match(r"[./\\]|\w:", source) and isinstance(path, str):
            mounts.update({} if read_only else {inside: path})
        elif not read_only:
            volumes.append(inside)
    cwd = posixpath.join("/", command.text("-w") or "workdir")
    env = dict(filter(None, map(assignment, command.values("-e"))))
    argv = [*filter(None, command.values("--entrypoint")), *command.operands[1:]]
    Elsewhere("new container" if new else "running container", cwd, mounts, volumes, env).run(command, argv)


def _mounts(command: Command) -> list[tuple[str, str, bool]]:
    """For each mount: its source, its place in the container, and whether it is read-only."""
    mounts = []
    for text in command.texts("-v"):
        if found := re.fullmatch(r"((?:\w:)?[^:]+):(/[^:]*)(?::(.*))?", text):
            mounts.append((found[1], posixpath.normpath(found[2]), "ro" in (found[3] or "").split(",")))
    for text in command.texts("--mount"):
        fields = {name: value for name, _, value in (part.partition("=") for part in text.split(","))}
        source = fields.get("source") or fields.get("src")
        inside = fields.get("target") or fields.get("dst") or fields.get("destination")
        if source and inside:
            mounts.append(
                (source, posixpath.normpath(f"/{inside.lstrip('/')}"), bool({"readonly", "ro"} & set(fields)))
            )
    return mounts


def _copy_out(command: Command) -> None:
    if len(command.operands) != 2 or remote_host(command.process, command.operands[1]) or command.word(1) == "-":
        return
    process, target = command.process, command.operands[1]
    name: Value = command.word(0).rpartition(":")[2]
    if process.is_folder(target):
        process.write(process.destination(name, target), "merge")
    else:
        process.write(target)


@program("kubectl oc k kubecolor", _KUBECTL, "exact")
def kubectl(command: Command) -> None:
    if command.word(0) in ("exec", "run", "rsh"):
        argv = command.operands[2 if command.dashes is None else command.dashes :]
        Elsewhere("new container" if command.word(0) == "run" else "running container", "/workdir").run(command, argv)
    else:
        apply_rules(command)


@program("k3s microk8s minikube", style="raw")
def local_cluster(command: Command) -> None:
    if command.word(0) == "kubectl":
        command.run([word for word in command.words if spelling(word) != "--"])
    else:
        apply_rules(command)
