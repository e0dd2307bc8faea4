"""Putting every rule to a call's effects, and taking the strictest result."""

import dataclasses
import logging
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

from handrail.core.authoriser import Risk
from handrail.core.calls import ToolCall
from handrail.core.effects import (
    Delete,
    Effect,
    External,
    Kill,
    Move,
    Opaque,
    Read,
    Run,
    Write,
    changed_targets,
    happens_now,
)
from handrail.core.language import Text
from handrail.core.places import Places
from handrail.core.support.threads import cached_property
from handrail.core.verdicts import PASS, STRICTNESS, Verdict
from handrail.guard.checkpoints import Fate, Kept
from handrail.guard.judging import custom, processes
from handrail.guard.judging.discards import discards
from handrail.guard.judging.git_changes import protected_changes
from handrail.guard.judging.hard import hard_rules
from handrail.guard.judging.path_classes import PathClasses
from handrail.guard.judging.prospects import doomed, prospect
from handrail.guard.judging.protection import Protection
from handrail.guard.judging.recoverability import Recoverability
from handrail.guard.judging.risks import FileRisks
from handrail.guard.judging.rules import RULES, Finding, found
from handrail.guard.judging.secrets import secret_reads
from handrail.guard.judging.stakes import stakes
from handrail.guard.judging.walking import within_limit
from handrail.guard.settings import GuardSettings
from handrail.guard.storage import liveness

log = logging.getLogger(__name__)

_PRECEDENCE = {name: place for place, name in enumerate(RULES)}
_RISKS = ("broad", "irreversible")
_TAKEN_BACK = ("destructive-delete", "work-discard", "outside-workspace-write", "rename-many")
_MOST_SHOWN = 4
_AND_MORE = Text("{shown} and {count} more", "{shown} 等，另有 {count} 项")
_OPAQUE = {
    "syntax": Text("the code does not parse and names a destructive action", "代码无法解析，且含有破坏性操作"),
    "dynamic": Text("the command is only known at run time", "命令要到运行时才能确定"),
    "size": Text("the input is past the size limit", "输入超过了大小上限"),
    "nesting": Text("the input is past the nesting limit", "输入超过了嵌套上限"),
    "expansion": Text("the input is past the expansion limit", "输入超过了展开上限"),
}


@dataclass(frozen=True)
class Ruling:
    findings: Sequence[Finding] = ()
    relied_on: Sequence[str] = ()
    """Paths that may go only because undo could bring them back."""
    watched: Collection[str] = ()
    """Written paths that the circuit breaker counts."""
    opinion: Verdict | None = None
    """The authoriser's answer to the question that the person would be asked."""
    doomed: Sequence[str] = ()
    """The paths whose loss the person is asked about."""
    prospect: Text | None = None
    """How many files those are, and whether undo could bring them back."""
    promised: Sequence[str] = ()
    """The paths that were found to be held, and that this ruling or its prompt counts on."""
    needs_whole: bool = False
    """Whether it counts on all of the workspace being held."""

    def stands_with(self, kept: Kept) -> bool:
        return (
            not kept.is_unfinished and (kept.is_whole or not self.needs_whole) and all(map(kept.holds, self.relied_on))
        )

    @cached_property
    def stops(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.rule.decision != "pass"]

    @cached_property
    def leading(self) -> Finding | None:
        def rank(finding: Finding) -> tuple[int, int]:
            return -STRICTNESS[finding.rule.decision], _PRECEDENCE.get(finding.rule.id, len(_PRECEDENCE))

        return min(self.findings, key=rank, default=None)

    @property
    def waivable(self) -> bool:
        return all(finding.rule.waivable and not finding.sealed for finding in self.stops)

    @cached_property
    def verdict(self) -> Verdict:
        """It names every rule that stops the call, since one answer lets all of them through."""
        if self.leading is None:
            return PASS
        rule = self.leading.rule
        others = {finding.rule.id: finding.rule for finding in self.stops if finding.rule.id != rule.id}
        if rule.decision == "deny" and not self.waivable:
            others = {}
        reasons = [cited.reason.format(target=self._subjects(cited.id)) for cited in (rule, *others.values())]
        reasons += [self.prospect] if self.prospect and rule.decision == "ask" else []
        if self.opinion:
            return Verdict(self.opinion.decision, rule.id, Text.lines(*reasons, self.opinion.reason), rule.advice)
        return Verdict(rule.decision, rule.id, Text.lines(*reasons), rule.advice)

    @property
    def is_hard(self) -> bool:
        return any(finding.rule.classification == "catastrophic" for finding in self.findings)

    @property
    def risk(self) -> Risk | None:
        """What an authoriser may rule on: nothing, if any other kind of rule stops the call."""
        risky = [finding for finding in self.findings if finding.rule.classification in _RISKS]
        if not risky or any(finding.rule.classification not in _RISKS for finding in self.stops):
            return None
        rules = {finding.rule.id: finding.rule for finding in risky}.values()
        return Risk(
            3 if any(rule.classification == "irreversible" for rule in rules) else 2,
            tuple(rule.id for rule in rules),
            tuple(dict.fromkeys(map(_target, risky))),
        )

    def referred(self, opinion: Verdict | None = None) -> "Ruling":
        """With an authoriser every risk is a stop, even an upload, which loses nothing."""

        def stop(finding: Finding) -> Finding:
            return dataclasses.replace(finding, rule=dataclasses.replace(finding.rule, decision="ask"))

        findings = [stop(finding) if finding.rule.classification in _RISKS else finding for finding in self.findings]
        return dataclasses.replace(self, findings=findings, opinion=opinion)

    def _subjects(self, rule: str) -> Text:
        subjects = list(dict.fromkeys(finding.subject for finding in self.findings if finding.rule.id == rule))
        shown = Text.lines(*subjects[:_MOST_SHOWN], separator=", ")
        return _AND_MORE.format(shown=shown, count=len(subjects) - _MOST_SHOWN) if subjects[_MOST_SHOWN:] else shown


@dataclass(frozen=True)
class Policy:
    places: Places
    settings: GuardSettings
    would_hold: Callable[[str, str, Fate], bool]
    """Whether the workspace's checkpoints would keep the path before a call that does this to it."""
    tripped: Callable[[], Collection[str]]
    host_pid: int | None = None
    """Set for calls that come through a live host, which is proof that DSH runs."""

    def rule(self, call: ToolCall, effects: Sequence[Effect], kept: Kept | None = None) -> Ruling:
        """Without `kept`, it goes by what would be kept."""
        try:
            return self._rule(call, effects, PathClasses(self.places, self.settings, call.session.workspace), kept)
        except Exception:
            log.exception("Judging a call to %s failed", call.tool)
            return Ruling([found("engine-fault", "")])

    def stakes(self, call: ToolCall, effects: Sequence[Effect], ruling: Ruling) -> dict[str, Fate]:
        """What has to be set aside before the call. Only the ruling knows the files that git would discard."""
        named = stakes(PathClasses(self.places, self.settings, call.session.workspace), effects)
        return named | {
            path: max(Fate.UNLINKED, named.get(path, Fate.UNLINKED)) for path in (*ruling.relied_on, *ruling.doomed)
        }

    def _rule(self, call: ToolCall, effects: Sequence[Effect], classes: PathClasses, kept: Kept | None) -> Ruling:
        present = list(filter(happens_now, effects))
        changes = list(filter(changed_targets, present))
        if hard := [finding for effect in present for finding in hard_rules(classes, effect)]:
            return Ruling(hard)
        recoverability = Recoverability(classes, partial(self.would_hold, classes.workspace), kept)
        findings = list(processes.plugin_changes(call))
        if kept and kept.is_unfinished:
            findings.append(found("no-checkpoint", classes.workspace))
        findings += Protection(classes, [*effects, *protected_changes(classes, present)], self._stopped).findings()
        covered = {id(finding.effect) for finding in findings}
        read = {effect.target.path for effect in present if isinstance(effect, Read)}
        for top, ordinary in _by_checkout(classes, [effect for effect in changes if id(effect) not in covered]).items():
            there = PathClasses(self.places, self.settings, top) if top else classes
            risks = FileRisks(there, recoverability.within(there), call.kind, read)
            findings += within_limit(risks.findings(ordinary))
        findings += within_limit(discards(classes, recoverability, present))
        findings += within_limit(custom.user_findings(classes, call, present))
        for effect in present:
            findings += within_limit(self._other_findings(classes, effect))
        findings = [
            _excepted(classes, finding, call) or _left_to_undo(classes, recoverability, finding) or finding
            for finding in findings
            if not _is_granted(finding)
        ]
        watched = _watched(classes, changes)
        tripped = self.tripped() if watched else ()
        findings += [found("circuit-breaker", path) for path in watched if path in tripped]
        return _with_prospect(classes, recoverability, Ruling(findings, [*recoverability.relied_on], watched))

    def _other_findings(self, classes: PathClasses, effect: Effect) -> Iterator[Finding]:
        match effect:
            case Read():
                yield from secret_reads(classes, effect)
            case Run():
                yield from processes.self_protection(classes, effect)
            case Kill():
                yield from processes.kills(classes, effect, self.host_pid)
            case External(hazard, subject):
                yield found(hazard, subject, effect)
            case Opaque("fault"):
                yield found("engine-fault", "", effect)
            case Opaque(why, destructive) if destructive or why not in ("syntax", "dynamic"):
                yield found("unknown-action", _OPAQUE[why], effect)

    def _stopped(self, path: str) -> bool:
        return self.host_pid is None and liveness.is_stopped(self.places.dsh_home, self.settings.ports, path)


def _is_granted(finding: Finding) -> bool:
    """Where a grant is the consent, the person is not asked again about what the trash or an undo takes back."""
    effect = finding.effect
    if effect is None or not effect.origin.is_granted or finding.rule.id not in _TAKEN_BACK:
        return False
    return effect.to_trash if isinstance(effect, Delete) else True


def _excepted(classes: PathClasses, finding: Finding, call: ToolCall) -> Finding | None:
    return found("excepted", finding.rule.id, finding.effect) if custom.is_excepted(classes, finding, call) else None


def _target(finding: Finding) -> str:
    """One pattern stands for all of its matches."""
    patterns = (target.glob for target in changed_targets(finding.effect)) if finding.effect else ()
    return next(filter(None, patterns), None) or Text.lines(finding.subject).en


def _by_checkout(classes: PathClasses, changes: Sequence[Effect]) -> dict[str | None, list[Effect]]:
    """A change in another work tree of the same repository is judged as if that were the workspace."""
    if any(isinstance(change, Move) and len(_checkouts(classes, change)) > 1 for change in changes):
        return {None: [*changes]}  # What is moved has to be followed from one place to the other.
    groups: dict[str | None, list[Effect]] = {}
    for change in changes:
        groups.setdefault(_checkouts(classes, change).pop(), []).append(change)
    return groups


def _checkouts(classes: PathClasses, change: Effect) -> set[str | None]:
    return {classes.other_checkout(target.path) if target.path else None for target in changed_targets(change)}


def _with_prospect(classes: PathClasses, recoverability: Recoverability, ruling: Ruling) -> Ruling:
    is_asked = ruling.leading and ruling.leading.rule.decision == "ask"
    losses = [(path, finding) for finding in ruling.stops if is_asked for path in doomed(classes, finding)]
    counted_on = (*ruling.relied_on, *(path for path, _ in losses))
    return dataclasses.replace(
        ruling,
        doomed=[path for path, _ in losses],
        prospect=prospect(classes, recoverability, losses),
        promised=[*filter(recoverability.kept.holds, counted_on)] if recoverability.kept else (),
        needs_whole=recoverability.needs_whole,
    )


def _left_to_undo(classes: PathClasses, recoverability: Recoverability, finding: Finding) -> Finding | None:
    """Stored scripts are full of targets that only their run decides. Asking about each would teach people to say yes.

    Such a script passes if it is not recursive in its deletes, names nothing outside the workspace, and all of that is
    held. One that deletes or cannot be read must also be the project's or the system's, and not just written.
    """
    effect = finding.effect
    script = effect.origin.script if effect else None
    if finding.rule.id != "unknown-action" or effect is None or script is None or script.use != "run":
        return None
    if any(target.path and classes.region(target.path) == "outside" for target in changed_targets(effect)):
        return None
    if isinstance(effect, Delete) and effect.recursive:
        return None
    is_installed = isinstance(effect, Delete) and recoverability.is_installed(script.path)
    if isinstance(effect, Delete | Opaque) and not (is_installed or recoverability.committed([script.path])):
        return None
    return found("unfollowed-script", script.path, effect) if recoverability.rely_on_workspace() else None


def _watched(classes: PathClasses, changes: Sequence[Effect]) -> list[str]:
    """The written paths that are protected, or lie outside both the workspace and the temp folder."""
    written = (
        change for change in changes if not (isinstance(change, Write) and change.mode in ("folder", "attributes"))
    )
    targets = dict.fromkeys(changed_targets(effect)[-1] for effect in written)
    return [
        target.path
        for target in targets
        if target.path
        and not (target.selection or classes.is_user_cache(target.path))
        and (
            (classes.region(target.path) == "outside" and not classes.other_checkout(target.path))
            or classes.zone_of(target, whole=False)
        )
    ]
