"""The desktop's hold on every other tool: the host's file tools, shell commands and code."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from handrail.core.calls import ToolCall
from handrail.core.effects import Delete, Discard, Effect, Link, Move, Opaque, Read, Run, Target, Write, happens_now
from handrail.core.language import Text
from handrail.core.support.paths import PathRules, is_link
from handrail.core.verdicts import PASS, Verdict
from handrail.desktop.access.policy import Policy
from handrail.desktop.access.zones import Verb, Zone
from handrail.effects.verbs import has_noun, vocabulary, words_of

_LONGEST_WORD = 4096
# A bare word is text to these far more often than it is a file, and what they do read is an effect already.
_TAKE_TEXT = re.compile(r"echo|printf|[ef]?grep|rg|ag|sed|awk|git|gh|npm|pnpm|yarn|pip|cargo|make|jq")
_WALKS = re.compile(r"(find|fd|tree|du|zip|7z|rsync|tar (-?[a-zA-Z]*[cru]\w*|--create))( .*)?|ls( .*)? -[a-zA-Z]*R.*")
_SEARCHES = re.compile(
    r"(rg|[ef]?grep(?=.* -[a-zA-Z]*[rR]))( .*)? (-[a-zA-Z]*[lLcq][a-zA-Z]*|--files\S*|--count)( .*)?"
)
_USES_THE_DESKTOP = re.compile(
    r"[xyk]?dotool|xte|xvkbd|wtype|cliclick|nircmdc?|autohotkey\w*|scrot|maim|xwd|grim|gnome-screenshot|screencapture"
)
_SCREEN_WORDS = vocabulary("mouse keyboard click press hotkey keystroke drag scroll screenshot screen computer cua")

_OWN_INPUT = Text(
    "It runs {program}, or writes a script that does. That program "
    "uses your screen, mouse or keyboard outside any grant.",
    "它会运行 {program}，或写入运行它的脚本。该程序不受授权限制地使用你的屏幕、鼠标或键盘。",
)
_USE_THE_TOOLS = Text("use the desktop_hand tools.", "请使用 desktop_hand 工具。")
_MAY_CHANGE = Text('It may change files in {kind} "{zone}".', '它可能改动{kind} "{zone}" 中的文件。')


@dataclass(frozen=True, slots=True)
class _Touch:
    verb: Verb
    target: Target
    below: Literal["no", "maybe", "yes"] = "no"
    """Whether it reaches what lies below the target."""

    @property
    def changes(self) -> bool:
        return self.verb not in ("read", "list")


def judge(policy: Policy, call: ToolCall, effects: Sequence[Effect]) -> Verdict:
    """Raises `Refusal` for what touches a zone, and asks about what may."""
    verdict = PASS
    for touch in _touches(policy, call, effects):
        if (path := touch.target.path) is None:
            continue
        for zone in (*policy.chosen, *policy.own) if touch.changes else policy.hiding(path, below=touch.below != "no"):
            if zone.holds(path):
                raise zone.refusal(touch.verb, path)
            if touch.below == "yes" and _reaches(touch.target, zone):
                raise zone.refusal(touch.verb, path, inside=False)
            if touch.below == "maybe" and zone.source != "builtin" and _reaches(touch.target, zone):
                verdict = Verdict("ask", zone.code, _MAY_CHANGE.format(kind=zone.kind, zone=zone.path))
    for path in _handed_over(call, effects):
        for zone in (zone for zone in policy.chosen if zone.source != "builtin" and zone.holds(path)):
            verdict = Verdict("ask", zone.code, _MAY_CHANGE.format(kind=zone.kind, zone=zone.path))
    for effect in filter(happens_now, effects):
        if isinstance(effect, Delete) and (rule := policy.forbidding(effect.target.path)):
            raise rule.refusal(str(effect.target))
    return verdict


def judge_input(effects: Sequence[Effect]) -> Verdict:
    """Such a program could also answer a prompt in the person's name."""
    for effect in effects:
        if isinstance(effect, Run) and _USES_THE_DESKTOP.fullmatch(effect.argv[0]):
            return Verdict("ask", "ungranted-input", _OWN_INPUT.format(program=effect.argv[0]), _USE_THE_TOOLS)
    return PASS


def drives_a_screen(call: ToolCall) -> bool:
    """Whether an unfamiliar tool's name or action says that it clicks, types or takes pictures."""
    if call.kind != "unfamiliar":
        return False
    words = words_of(f"{call.server_and_name[1]} {call.args.get('action', '')}")
    return has_noun(_SCREEN_WORDS, words) or ("type" in words and "text" in call.args)


def is_hosts_computer_use(call: ToolCall) -> bool:
    """Newer hosts have their own, which needs the same grant as Handrail's."""
    return call.kind == "unfamiliar" and words_of(call.tool)[:1] == ["cua"]


def _handed_over(call: ToolCall, effects: Sequence[Effect]) -> list[str]:
    """The paths given to an unfamiliar tool that does not say what it does with them."""
    opaque = [effect for effect in effects if isinstance(effect, Opaque) and call.kind == "unfamiliar"]
    return [path for effect in opaque for path in effect.mentions]


def _reaches(target: Target, zone: Zone) -> bool:
    folder, selection, paths = target.path or "", target.selection, zone.paths
    if not (zone.lies_in(folder) and os.path.lexists(zone.path)):
        return False
    root = next((root for root in zone.roots if paths.contains(folder, root)), None)
    if selection is None or root is None or not (names := paths.names_below(folder, root)):
        return True
    if any(paths.matches(name, selection.skip) for name in names):
        return False
    if not selection.deep:
        return paths.matches(names[0], selection.names)
    return os.path.isdir(root) or any(paths.matches(name, selection.names) for name in names)


def _touches(policy: Policy, call: ToolCall, effects: Sequence[Effect]) -> Iterator[_Touch]:
    for effect in filter(happens_now, effects):
        yield from _of_effect(effect, policy.paths)
        # Listing, measuring and packing are no effects, so only a program's words tell.
        if policy.readonly and isinstance(effect, Run):
            yield from _of_program(effect, policy.paths)
    if call.kind == "list":
        yield _Touch("list", Target(_glob_root(call, policy.paths)), "yes")
    elif policy.readonly and isinstance(call.code, str):
        yield from (_Touch("read", Target(zone.path)) for zone in policy.readonly if _is_named_in(call.code, zone))


def _of_effect(effect: Effect, paths: PathRules) -> Iterator[_Touch]:
    match effect:
        case Read(target):
            yield _Touch("read", target, "yes")
        case Write(target, mode, source):
            yield _Touch("write", target, "maybe" if mode == "merge" or target.selection else "no")
            yield _Touch("read", Target(source), "yes")
        case Delete(target, recursive):
            yield _taking("delete", target, whole=recursive or is_link(target.path or ""))
        case Move(source, target):
            yield _taking("move", source, whole=True)
            yield _Touch("move", target)
        case Link(target, to, hard):
            yield _Touch("write", target)
            if hard:  # The file could then be read and changed under its new name.
                yield _Touch("write", Target(to))
        case Discard(str(folder), what, names) if what not in ("stash", "branch"):
            for name in names or (".",):
                yield _Touch("write", Target(paths.resolve(name, folder)), "maybe")
        case Opaque(_, destructive, mentions):
            yield from (_Touch("write" if destructive else "read", Target(path)) for path in mentions)


def _taking(verb: Verb, target: Target, *, whole: bool) -> _Touch:
    return _Touch(verb, target, "maybe" if target.selection else "yes" if whole else "no")


def _of_program(run: Run, paths: PathRules) -> Iterator[_Touch]:
    name, *words = run.argv
    line = " ".join(run.argv)[:_LONGEST_WORD]
    walks = bool(_WALKS.fullmatch(line) or _SEARCHES.fullmatch(line))
    operands = [word.partition("=")[2] if word.startswith("-") else word for word in words if len(word) < _LONGEST_WORD]
    if _TAKE_TEXT.fullmatch(name) and not walks:
        operands = [word for word in operands if "/" in word or paths.sep in word]
    named = [paths.resolve(word, run.cwd or "") for word in operands if word and (run.cwd or paths.is_absolute(word))]
    yield from (_Touch("read", Target(path), "yes" if walks else "no") for path in named)
    yield _Touch("list", Target(run.cwd), "yes" if walks and not any(map(os.path.lexists, named)) else "no")


def _glob_root(call: ToolCall, paths: PathRules) -> str:
    """The folder below which the host's `glob` can match. A pattern with a slash starts at the working directory."""
    if isinstance(path := call.args.get("path"), str) and paths.resolve(path, call.cwd) != paths.resolve(call.cwd):
        return paths.resolve(path, call.cwd)
    fixed = re.match(r"(?:[\w -][\w. -]*/)*", str(call.args.get("pattern")))
    return paths.resolve(fixed[0] if fixed else ".", call.cwd)


def _is_named_in(code: str, zone: Zone) -> bool:
    """Whether the code spells the zone's path out."""
    spellings = (r"[\\/]+".join(map(re.escape, re.split(r"[\\/]", root))) for root in zone.roots)
    whole = rf"(?<![\w.-])(?<![\w.-][\\/])(?:{'|'.join(spellings)})(?![\w.-])"
    return bool(re.search(whole, code, re.IGNORECASE if zone.paths.ignore_case else 0))
