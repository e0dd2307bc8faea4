"""Programs whose job is to start another one."""

import re
import shlex
from collections.abc import Sequence

from handrail.effects.programs.code import run_code, run_input, run_shell
from handrail.effects.programs.command import Command, assignment
from handrail.effects.programs.table import Model, program
from handrail.effects.programs.unfamiliar import judge_words
from handrail.effects.values import Lines, Value, spelling

_PLAIN = {
    "nohup setsid busybox toybox unbuffer chronic winpty torsocks noglob nocorrect cross-env": "",
    "exec": "-a=",
    "nice": "-n|--adjustment=",
    "ionice": "-c|--class= -n|--classdata=",
    "time gtime": "-f|--format= -o|--output=",
    "stdbuf": "-i|--input= -o|--output= -e|--error=",
    "caffeinate": "-t= -w=",
    "strace ltrace": "-e= -o= -p= -s= -u= -P=",
    "xvfb-run": "-n|--server-num= -s|--server-args= -e|--error-file= -f|--auth-file=",
    "proxychains proxychains4 env-cmd": "-f|--file= -e=",
    "systemd-run": "-u|--unit= -p|--property= -E|--setenv=",
    "pkexec gsudo": "-u|--user=",
    "sshpass": "-p= -f= -d= -P=",
}
_AFTER_ONE_OPERAND = {"timeout gtimeout": "-s|--signal= -k|--kill-after=", "taskset chrt gosu su-exec": ""}
_SUDO = (
    "-u|--user= -g|--group= -h|--host= -p|--prompt= -C|--close-from= -D|--chdir= -R|--chroot= -T= -U= -r= -t= "
    "-l|--list -e|--edit -s|--shell -i|--login"
)


def run_with_variables(command: Command, words: Sequence[Value]) -> Lines:
    """Start the program that follows any `NAME=value` words."""
    for index, word in enumerate(words):
        pair = assignment(word)
        if not (pair and pair[0].isidentifier()):
            return command.run(words[index:])
        command.process.env[pair[0]] = pair[1]
    return []


def split_words(text: Value) -> list[Value]:
    """Text split at spaces outside quotes."""
    if not isinstance(text, str):
        return [text]
    try:
        return list(shlex.split(text) if re.search(r"['\"\\]", text) else text.split())
    except ValueError:
        return list(text.split())


def _wrapper(skipped: int) -> Model:
    return lambda command: run_with_variables(command, command.operands[skipped:])


for _skipped, _table in enumerate((_PLAIN, _AFTER_ONE_OPERAND)):
    for _names, _syntax in _table.items():
        program(_names, _syntax, ordered=True)(_wrapper(_skipped))


@program("command", ordered=True)
def command_(command: Command) -> Lines | None:
    return None if command.has("-v", "-V") else command.run(command.operands)


@program("env", "-u|--unset= -C|--chdir= -S|--split-string= -i|--ignore-environment", ordered=True)
def env(command: Command) -> Lines | None:
    if command.has("-i") or command.word(0) == "-":
        command.process.env.clear()
    for name in command.texts("-u"):
        command.process.env.pop(name, None)
    command.enter("-C")
    words = [*split_words(command.value("-S")), *command.operands[command.word(0) == "-" :]]
    return run_with_variables(command, words) if words else None


@program("sudo doas run0", _SUDO, ordered=True)
def sudo(command: Command) -> Lines | None:
    command.enter("-D")
    if command.has("-l", "-e"):
        return None
    if command.has("-s", "-i") and len(command.operands) < 2:
        return run_shell(command, command.operands) if command.operands else run_input(command, "bash", ["sh"])
    return run_with_variables(command, command.operands)


@program("su runuser", "-c|--command|--session-command= -s|--shell= -g|--group= -G= -u|--user=")
def su(command: Command) -> Lines | None:
    if command.has("-u"):
        return command.run(command.operands)
    return run_shell(command, command.values("-c")) if command.has("-c") else run_input(command, "bash", ["sh"])


@program("script", "-c|--command=")
def script(command: Command) -> Lines:
    return run_shell(command, command.values("-c"))


@program("watch", "-n|--interval= -x|--exec -d|--differences?", ordered=True)
def watch(command: Command) -> Lines:
    return command.run(command.operands) if command.has("-x") else run_shell(command, command.operands)


@program("flock", "-w|--wait|--timeout= -E|--conflict-exit-code=", ordered=True)
def flock(command: Command) -> Lines:
    if command.word(1) in ("-c", "--command"):
        return run_shell(command, command.operands[2:])
    return command.run(command.operands[1:])


@program("wsl", "-d|--distribution= -u|--user= --cd= -e|--exec --unregister=", "exact", ordered=True)
def wsl(command: Command) -> Lines:
    if command.has("--unregister"):
        command.process.external("system-change", f"wsl --unregister {command.text('--unregister')}")
    command.enter("--cd")
    words = [_from_wsl(word) if command.process.paths.windows else word for word in command.operands]
    if command.has("-e") or any(" " in spelling(word) for word in words[1:]):
        return command.run(words)
    return run_shell(command, words)


def _from_wsl(word: Value) -> Value:
    return re.sub(r"(?<![\w/])/mnt/([a-z])\b/?", r"\1:/", word) if isinstance(word, str) else word


@program("dotenv dotenvx", "-e|-f|--file|--env-file= -v= -c?", "exact", ordered=True)
def dotenv(command: Command) -> Lines:
    inner = command.subcommand("-f|--env-file=", ordered=True) if command.word(0) == "run" else command
    return command.run(inner.operands)


@program("direnv mise asdf doppler op aws-vault infisical", style="raw")
def environment_manager(command: Command) -> Lines | None:
    if command.word(0) not in ("exec", "x", "run"):
        judge_words(command)
        return None
    if "--" in command.words:
        return command.run(command.words[command.words.index("--") + 1 :])
    return command.run(command.words[2 if command.name == "direnv" else 1 :])


@program("concurrently cross-env-shell", "-n|--names= -c|--prefix-colors= -p|--prefix= -s|--success=", "exact")
def concurrently(command: Command) -> None:
    for code in command.operands:
        run_code(command.process, "bash", code, ["sh"])


@program("tmux screen", style="raw")
def multiplexer(command: Command) -> None:
    if command.name == "screen":
        command.run(command.parse("-S= -c= -X= -p=", "exact", ordered=True).operands)
    elif command.word(0) in ("new", "new-session", "new-window", "split-window", "send-keys", "send"):
        words = command.subcommand("-s= -t= -n= -c= -e= -x= -y=", ordered=True).operands
        run_shell(command, [word for word in words if word not in ("Enter", "C-m")])
