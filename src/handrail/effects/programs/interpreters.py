"""Shells and language runtimes."""

import base64
import re

from handrail.effects.programs.code import run_code, run_file, run_input
from handrail.effects.programs.command import Command, after, known_start
from handrail.effects.programs.table import PROGRAMS, program
from handrail.effects.skim import skim
from handrail.effects.values import Lines, Unknown, Value, concat, joined, spelling

_POWERSHELL_VALUED = (
    "executionpolicy ep windowstyle workingdirectory wd outputformat of inputformat if configurationname "
    "settingsfile psconsolefile version"
)
_PYTHON_MODULES = {
    "awscli": "aws",
    "azure": "az",
    "compose": "docker-compose",
    "deepseek_harness": "dsh",
    "django": "django-admin",
    "huggingface_hub": "hf",
    "linodecli": "linode-cli",
    "openstackclient": "openstack",
    "samcli": "sam",
}
_NODE = (
    "-e|--eval|-p|--print|-pe= -r|--require= --import= --loader|--experimental-loader= -C|--conditions= "
    "--run= --input-type= --env-file= --tsconfig|-P|--project= -c|--check"
)


@program("sh bash zsh dash ksh ash fish", "-o= -O= --rcfile|--init-file= -c|--command", "exact", ordered=True)
def shell(command: Command) -> Lines | None:
    if command.has("-n"):
        return []
    if command.has("-e") or "errexit" in command.values("-o"):
        command.process.env["SHELLOPTS"] = "errexit"
    if command.has("-c"):
        code, *args = command.operands or [""]
        return run_code(command.process, "bash", code, args or [command.name], command.stdin)
    if command.has("-s") or not command.operands:
        return run_input(command, "bash", [command.name, *command.operands])
    return run_file(command, "bash", command.operands)


@program("pwsh powershell", style="raw")
def powershell(command: Command) -> Lines | None:
    words = list(command.words)
    while words and (option := re.fullmatch(r"(?:--?|/)([a-z]+)", spelling(words[0]).lower())):
        name, words = option[1], words[1:]
        if "command".startswith(name) or name in ("commandwithargs", "cwa"):
            return _powershell_command(command, words)
        if "file".startswith(name):
            return run_file(command, "powershell", words) if words else None
        if "encodedcommand".startswith(name) or name == "ec":
            return _powershell_command(command, [_decoded(word) for word in words[:1]])
        if any(full.startswith(name) for full in _POWERSHELL_VALUED.split()) and words:
            if name == "wd" or name.startswith("wo"):
                command.process.chdir(words[0])
            words = words[1:]
    if words and spelling(words[0]).lower().endswith(".ps1"):
        return run_file(command, "powershell", words)
    return _powershell_command(command, words)


def _powershell_command(command: Command, words: list[Value]) -> Lines | None:
    if words in ([], ["-"]):
        return run_input(command, "powershell", [command.name])
    return run_code(command.process, "powershell", joined(words), [command.name], command.stdin)


def _decoded(word: Value) -> Value:
    try:
        return base64.b64decode(word).decode("utf-16-le") if isinstance(word, str) else Unknown(spelling(word))
    except ValueError:
        return ""


@program("cmd", style="raw")
def cmd(command: Command) -> Lines | None:
    for index, word in enumerate(command.words):
        # Git Bash users double the slash so that it is not taken for a path.
        if switch := re.match(r"(?i)(?:/[a-z](?::\w+)?)*?//?[ckr]", known_start(word)):
            words = [
                argument for argument in (after(word, switch.end()), *command.words[index + 1 :]) if argument != ""
            ]
            if len(words) > 1:
                words = [
                    concat('"', word, '"') if re.fullmatch(r'[^"]* [^"]*', spelling(word)) else word for word in words
                ]
            return run_code(command.process, "cmd", joined(words), ["cmd"], command.stdin)
    return run_input(command, "cmd", ["cmd"])


@program("python pypy py ipython", "-W= -X= --check-hash-based-pycs=", "exact", ordered=True)
def python(command: Command) -> Lines | None:
    # Whatever follows the code or the module belongs to it, options included.
    for index, word in enumerate(command.words[: len(command.words) - len(command.operands)]):
        if option := re.match(r"-[bBdEiIOPqsSuv]*([cm])", known_start(word)):
            attached = after(word, option.end())
            first, *args = [*([attached] if attached != "" else []), *command.words[index + 1 :]] or [""]
            if option[1] == "m":
                return _python_module(command, first, args)
            return run_code(command.process, "python", first, ["-c", *args], command.stdin)
    if command.word(0).endswith("manage.py"):
        return command.run(["django-admin", *command.operands[1:]])
    if command.word(0) == "setup.py" and "upload" in command.operands:
        command.process.external("publish", "setup.py upload")
    return run_file(command, "python", command.operands or ["-"])


def _python_module(command: Command, module: Value, args: list[Value]) -> Lines | None:
    name = spelling(module)
    for path in (name.replace(".", "/") + ending for ending in (".py", "/__main__.py")):
        if name not in PROGRAMS and command.process.content(path) is not None:
            return run_file(command, "python", [path, *args])
    package = name.partition(".")[0]
    dashed = package.replace("_", "-")
    return command.run([_PYTHON_MODULES.get(package, dashed if dashed in PROGRAMS else package), *args])


@program("venv virtualenv", "--prompt= -p|--python=", "exact")
def venv(command: Command) -> None:
    for folder in command.operands if command.has("--clear") else ():
        command.process.delete(folder, recursive=True)


@program("node nodejs tsx ts-node zx", _NODE, "words", ordered=True)
def node(command: Command) -> Lines | None:
    if command.has("-c", "--test"):
        return None
    if command.has("--run"):
        return command.run(["npm", "run", *command.values("--run"), *command.operands])
    if command.has("-e"):
        words = command.operands if command.value("-e") == "-e" else [command.value("-e"), *command.operands]
        code, *args = words or [""]
        return run_code(command.process, "javascript", code, ["-e", *args], command.stdin)
    return run_file(command, "javascript", command.operands or ["-"])


@program("deno", style="exact", ordered=True)
def deno(command: Command) -> Lines | None:
    inner = command.subcommand("-c|--config= --import-map= --ext=", ordered=True)
    match command.word(0):
        case "eval" if inner.operands:
            return run_code(command.process, "javascript", inner.operands[0], ["-e", *inner.operands[1:]])
        case "publish" if not inner.dry_run:
            command.process.external("publish", "deno publish")
        case "run" if inner.operands:
            return run_file(command, "javascript", inner.operands)
    return run_file(command, "javascript", command.operands) if "." in command.word(0) else None


@program("perl ruby", "-e|-E= -i? -I= -M? -m? -F? -r= -C?", "exact", ordered=True)
def perl(command: Command) -> Lines | None:
    files = command.operands if command.has("-e") else command.operands[1:]
    for file in files:
        if command.has("-i"):
            command.process.write(file, "edit")
        elif command.has("-p", "-n"):
            command.process.read(file)
    if command.has("-e"):
        # With -p or -n the code is nearly always a substitution, whose text is data.
        code = joined(command.values("-e"), "\n")
        substitutes = command.has("-p", "-n") and re.search(r"(^|\W)(s\W|g?sub)", spelling(code))
        return None if substitutes else run_code(command.process, "other", code)
    return None if command.has("-c") else run_file(command, "other", command.operands or ["-"])


@program("php", "-r= -d= -c= -S= -t=", "exact", ordered=True)
def php(command: Command) -> Lines | None:
    if command.has("-r"):
        return run_code(command.process, "other", command.value("-r"))
    if re.search(r"(artisan|bin/console)$", command.word(0)):
        return command.run(["artisan", *command.operands[1:]])
    return None if command.has("-l") else run_file(command, "other", command.operands or ["-"])


@program("rscript r julia lua luajit", "-e|-E|--eval= -f|--file=", "exact", ordered=True)
def other_runtime(command: Command) -> Lines | None:
    if command.has("-e"):
        return run_code(command.process, "other", joined(command.values("-e"), "\n"))
    return run_file(command, "other", command.values("-f") or command.operands or ["-"])


@program("cscript wscript", style="raw")
def script_host(command: Command) -> None:
    script = next((word for word in command.words if not spelling(word).startswith("//")), "")
    path, source = command.process.locate(script), command.process.content(script)
    if isinstance(path, str) and source:
        skim(command.process.within(path, source), source, "dynamic")
