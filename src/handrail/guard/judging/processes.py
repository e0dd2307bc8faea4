"""Calls that would end DSH, or remove, bypass or end Handrail."""

import re
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from itertools import pairwise

import psutil

from handrail.core.calls import ToolCall
from handrail.core.effects import Kill, Processes, Run
from handrail.guard.judging.path_classes import PathClasses
from handrail.guard.judging.rules import Finding, found
from handrail.guard.storage import liveness

_SIDECAR = "handrail.sidecar"
_OWN_PACKAGES = re.compile(r"dsh[-_.]handrail|deepseek[-_.]harness[-\w.]*", re.IGNORECASE)
_HOST_PROGRAMS = re.compile(r"dsh|deepseek-harness-sdk-runtime.*")
_PACKAGE_MANAGERS = ("pip", "pipx", "uv", "conda", "poetry")
_ONLY_PRINTS = {"-h", "--help", "-V", "--version", "--dump-config", "--dump-config-schema", "--dump-default-config"}
# What these are called is known even where no process list can be seen, as in `handrail check`.
_USUAL_HOSTS = ("dsh", "dsh web", "deepseek-harness", "DeepSeek Harness")


def plugin_changes(call: ToolCall) -> Iterator[Finding]:
    action = str(call.args.get("action"))
    if call.kind == "manage-plugins" and not action.startswith(("list", "inspect")):
        yield found("plugin-change", f"{action} {call.args.get('target', '')}".strip()[:200])


def self_protection(classes: PathClasses, run: Run) -> Iterator[Finding]:
    program, *args = run.argv
    if _ONLY_PRINTS.intersection(args):
        return
    if program == "handrail":
        homes = [value for option, value in pairwise(args) if option == "--dsh-home"] or [run.dsh_home or ""]
        opens_this_home = args[:1] in (["install"], ["web"]) and not _is_another_home(classes, homes[-1])
        if opens_this_home or args[:1] in (["uninstall"], ["undo"], ["run"], ["release"], ["requests"], ["pair"]):
            yield found("self-protection", f"handrail {args[0]}", run)
    elif _HOST_PROGRAMS.fullmatch(program):
        if not _is_another_home(classes, run.dsh_home):
            yield found("self-protection", "dsh", run)
    elif program in _PACKAGE_MANAGERS and {"uninstall", "remove"}.intersection(args):
        for package in filter(_OWN_PACKAGES.fullmatch, args):
            yield found("self-protection", f"{program} uninstall {package}", run)


def _is_another_home(classes: PathClasses, home: str | None) -> bool:
    paths = classes.paths
    return bool(home and paths.is_absolute(home) and not paths.same(paths.resolve(home), classes.dsh_home))


def kills(classes: PathClasses, kill: Kill, host_pid: int | None) -> Iterator[Finding]:
    victims = kill.processes
    subject = str(victims.pid or victims.name or victims.command or f":{victims.port}")
    lines = {process.pid: line for process, line in liveness.command_lines().items()}
    sidecars = {pid: line for pid, line in lines.items() if line[-2:] == ["-m", _SIDECAR]}
    hosts = {pid: line for pid, line in lines.items() if pid == host_pid or liveness.is_dsh(line)}
    if _hits(victims, sidecars) or _matches(victims.command, [_SIDECAR]):
        yield found("self-protection", subject, kill)
    elif (
        _hits(victims, hosts)
        or _matches(victims.name or victims.command, _USUAL_HOSTS)
        or (victims.port and victims.port in _host_ports(classes, hosts))
    ):
        yield found("kill-dsh-process", subject, kill)


def _hits(victims: Processes, lines: Mapping[int, list[str]]) -> bool:
    names = [re.split(r"[/\\]", line[0])[-1] for line in lines.values()]
    return (
        victims.pid == -1
        or abs(victims.pid or 0) in lines
        or _matches(victims.name, [*names, *(name.removesuffix(".exe") for name in names)])
        or _matches(victims.command, [" ".join(line) for line in lines.values()])
    )


def _matches(pattern: str | None, texts: Collection[str]) -> bool:
    try:
        return pattern is not None and any(re.search(pattern, text, re.IGNORECASE) for text in texts)
    except re.error:
        return any(str(pattern) in text for text in texts)


def _host_ports(classes: PathClasses, hosts: Collection[int]) -> set[int]:
    ports = {*liveness.DEFAULT_PORTS, *classes.settings.ports}
    # macOS shows the socket table to root only.
    with suppress(psutil.Error):
        ports |= {port for port, pid in liveness.listeners() if pid in hosts}
    return ports
