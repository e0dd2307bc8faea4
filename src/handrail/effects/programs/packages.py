"""Package managers: what they publish, and the programs and scripts that they run."""

import json
import re
import shlex
from collections.abc import Sequence

from handrail.effects.process import Process
from handrail.effects.programs.code import run_code, run_file, run_shell
from handrail.effects.programs.command import Command
from handrail.effects.programs.inputs import nearest
from handrail.effects.programs.rules import apply_rules
from handrail.effects.programs.table import program
from handrail.effects.values import Lines, Value, concat, joined, spelling
from handrail.effects.verbs import empties_a_database

_NODE_GLOBALS = (
    "-C|--prefix|--dir|--cwd= --workspace|--filter|-F= --registry= --loglevel= --tag= --otp= --access= --userconfig="
)
_NPX = "-p|--package= -c|--call= --registry= -w|--workspace="
_UV = (
    "--with|-w= --with-requirements= --with-editable= --from|--spec= -p|--python= --project= --directory= --package= "
    "--extra= --group= --only-group= --no-group= --env-file= --index= --index-url= --default-index= --cache-dir= "
    "--config-file= -m|--module"
)
_ALIASES = {"t": "test", "tst": "test", "run-script": "run", "rum": "run", "x": "exec", "dlx": "exec"}
_YARN_BUILTINS = (
    "add install i remove rm uninstall up update upgrade init link unlink pack publish list ls why info audit config "
    "cache version outdated prune store create"
)


def _run_package(command: Command) -> Lines:
    """Run the program of a package that may be written with a version, as `rimraf@5` or `ruff==0.5`."""
    if command.has("-c"):
        return run_shell(command, command.values("-c"))
    package, *args = command.operands or [""]
    if args[:1] == ["--"]:
        args = args[1:]
    name = re.sub(r"(?<=\w)(@|[=<>~]=|\[).*", "", package) if isinstance(package, str) else package
    return command.run([name, *args]) if name else []


program("npx pnpx bunx", _NPX, "exact", ordered=True)(_run_package)
program("uvx", _UV, "exact", ordered=True)(_run_package)


@program("npm pnpm yarn bun", f"{_NODE_GLOBALS} -e|--eval|-p|--print=", "exact", ordered=True)
def npm(command: Command) -> Lines | None:
    verb = _ALIASES.get(command.word(0), command.word(0))
    whole = command.parse(_NODE_GLOBALS, "exact")
    if verb == "exec":
        command.enter("-C")
        return _run_package(command.subcommand(_NPX, ordered=True))
    if verb in ("create", "init") and command.word(1) and not command.word(1).startswith("-"):
        starter, *args = [word for word in command.operands[1:] if word != "--"]
        return _run_package(Command(command.process, command.name, [], operands=[concat("create-", starter), *args]))
    if command.name == "bun" and verb in ("test", "build"):  # Bun's own, even where a script has that name.
        return None
    if command.name == "bun" and command.has("-e"):
        return run_code(command.process, "javascript", command.value("-e"), ["-e", *command.operands])
    if whole.wants_help:
        return None
    if not _is_set_to_rehearse(whole):
        apply_rules(whole)
    if whole.has("--workspace", "--workspaces", "--recursive") or command.has("-r") or verb == "workspace":
        return None
    if command.name == "npm":
        whole.enter("-C")
        if whole.has("-w") or verb not in ("run", "test", "start", "stop", "restart"):
            return None
        name, *args = (whole.operands[1:] or [""]) if verb == "run" else [verb, *whole.operands[1:]]
        _run_script(command.process, spelling(name), args)
        return None
    command.enter("-C")
    return None if verb in _YARN_BUILTINS.split() else _run_script_or_program(command, verb == "run")


def _is_set_to_rehearse(command: Command) -> bool:
    """npm and pnpm take any option from the environment, but only some of their commands have a dry run."""
    settings = [value for name, value in command.process.env.items() if name.lower() == "npm_config_dry_run"]
    obeys = command.name in ("npm", "pnpm") and command.word(0) in ("publish", "unpublish")
    return obeys and set(settings) in ({"true"}, {"1"}) and not command.has("--dry-run", "--no-dry-run")


def _run_script_or_program(command: Command, after_run: bool) -> Lines | None:
    words = command.subcommand(ordered=True).operands if after_run else command.operands
    if not words or _run_script(command.process, spelling(words[0]), [word for word in words[1:] if word != "--"]):
        return None
    if command.name == "bun" and re.search(r"\.[cm]?[jt]sx?$", spelling(words[0])):
        return run_file(command, "javascript", words)
    return command.run(words)


def _run_script(process: Process, name: str, args: Sequence[Value]) -> bool:
    """Follow a script of the nearest `package.json`, and tell whether there is one of that name."""
    if empties_a_database(name):  # What such a script does is often hidden in a library.
        process.external("database-destruction", f"the script {name}")
    path = nearest(process, "package.json")
    manifest = process.content(path) if path else None
    if not (path and manifest):
        return False
    scripts = _scripts(manifest)
    if name not in scripts:
        return False
    for step in filter(scripts.__contains__, (f"pre{name}", name, f"post{name}")):
        # A script that starts itself again, as for each package of a workspace, does nothing new.
        if process.env.get("npm_lifecycle_event") == step and process.env.get("npm_package_json") == path:
            continue
        child = process.within(path, manifest)
        child.env |= {"npm_lifecycle_event": step, "npm_package_json": path}
        child.cwd = process.paths.parent(path)
        quoted = [shlex.quote(word) if isinstance(word, str) else word for word in args if step == name]
        run_code(child, "bash", joined([scripts[step], *quoted]), ["sh"])
    return True


def _scripts(manifest: str) -> dict[str, str]:
    try:
        return {name: code for name, code in json.loads(manifest)["scripts"].items() if isinstance(code, str)}
    except (ValueError, LookupError, TypeError, AttributeError):
        return {}


@program("npm-run-all run-s run-p")
def run_all(command: Command) -> None:
    for name in command.operands:
        _run_script(command.process, spelling(name), [])


@program("uv", _UV, "exact", ordered=True)
def uv(command: Command) -> Lines | None:
    inner = command.subcommand(_UV, ordered=True)
    command.enter("--directory")
    inner.enter("--directory")
    match command.word(0):
        case "run" if not inner.wants_help:
            is_python = inner.word(0).endswith(".py") or inner.word(0) == "-"
            prefix = ["python", "-m"] if inner.has("-m") else ["python"] if is_python else []
            return command.run([*prefix, *inner.operands])
        case "tool" if inner.word(0) == "run":
            return _run_package(inner.subcommand(_UV, ordered=True))
        case "pip" | "venv":
            return command.run(command.operands)
    apply_rules(command)
    return None


@program(
    "poetry pipenv pdm hatch rye pixi pipx conda mamba micromamba bundle bundler composer",
    "-C|--directory= -P|--project=",
    "exact",
    ordered=True,
)
def environment(command: Command) -> Lines | None:
    if command.word(0) in ("run", "exec"):
        inner = command.subcommand("-n|--name= -p|--prefix= --cwd= -e|--environment= --spec= --python=", ordered=True)
        inner.enter("--cwd")
        return _run_package(inner)
    apply_rules(command)
    return None
