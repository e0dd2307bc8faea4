"""Changes to a Unix machine as a whole: schedules, shutdowns and firewalls."""

from handrail.effects.programs.command import Command
from handrail.effects.programs.inputs import lines_in
from handrail.effects.programs.table import program
from handrail.effects.values import Lines, Unknown, spelling

_CURRENT_TABLE = Unknown("$(crontab -l)")


@program("crontab", "-u=", "exact")
def crontab(command: Command) -> Lines | None:
    if command.has("-l"):
        return [_CURRENT_TABLE]
    # A new table that is made from the current one keeps its jobs.
    lines = command.stdin if command.word(0) in ("", "-") else lines_in(command.process, command.operands[0])
    extends = any(_CURRENT_TABLE.spelling in spelling(line) for line in lines or [])
    replaces = (bool(command.operands) or lines is not None) and not command.has("-e", "-T", "-V", "-n")
    if command.has("-r") or (replaces and not extends):
        command.process.external("system-change", "crontab -r" if command.has("-r") else "crontab: replace all jobs")
    return []


@program("shutdown reboot poweroff halt", style="raw")
def shutdown(command: Command) -> None:
    cancels = {"--help", "/?", "--show", "/a", "-a", "-k"} | (set() if command.process.paths.windows else {"-c"})
    if not cancels & {spelling(word).lower() for word in command.words}:
        command.process.external("system-change", command.name)


@program("iptables ip6tables", "-t|--table= -F|--flush -X|--delete-chain -P|--policy", "exact")
def iptables(command: Command) -> None:
    if command.has("-F", "-X", "-P"):
        command.process.external("system-change", f"{command.name}: flush or change the policy")
