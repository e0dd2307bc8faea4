"""The storage rules: what may happen to protected data and to the folders that identify workspaces."""

import dataclasses
import os
from collections.abc import Callable, Iterator, Sequence

from handrail.core.effects import Delete, Effect, Link, Move, Opaque, Target, Write, changed_targets, happens_now
from handrail.core.language import Text
from handrail.core.support.paths import is_link
from handrail.core.support.threads import cached_property
from handrail.guard.judging.hard import takes_contents
from handrail.guard.judging.path_classes import PathClasses, Zone
from handrail.guard.judging.rules import RULES, Finding, found
from handrail.guard.judging.walking import within_limit
from handrail.guard.storage.registry import registry_file

_PERSONS_OWN = Text(
    "leave it as it is, since the person has listed it as protected, and work on a copy.",
    "用户已把它列为受保护的路径，请保持原样，在副本上操作。",
)


class Protection:
    def __init__(self, classes: PathClasses, effects: Sequence[Effect], stopped: Callable[[str], bool]) -> None:
        """`stopped(path)` says whether DSH is proven to have stopped."""
        self._classes = classes
        self._effects = effects
        self._stopped = stopped
        self._zone = classes.zone_of
        self._proven_stopped: bool | None = None

    def findings(self) -> Iterator[Finding]:
        for effect in self._effects:
            findings = within_limit(self._findings(effect))
            yield from (finding for finding in findings if happens_now(effect) or finding.rule.id == "emit-script")

    def _findings(self, effect: Effect) -> Iterator[Finding]:
        if isinstance(effect, Opaque):
            yield from self._mentions(effect)
        if isinstance(effect, Move) and self._moves_back(effect):
            yield found("workspace-repair", effect.target, effect)
            return
        for target in changed_targets(effect):
            if isinstance(effect, Write) and effect.mode == "folder" and os.path.isdir(target.path or ""):
                continue
            if zone := self._zone(target, whole=takes_contents(effect, target)):
                yield self._in_script(self._in_zone(effect, target, zone))
            elif finding := self._on_anchor(effect, target):
                yield self._in_script(finding)

    def _in_zone(self, effect: Effect, target: Target, zone: Zone) -> Finding:
        path = target.path or ""
        within = self._classes.paths.contains(zone.path, path)
        subject = str(target) if within else f"{zone.path} ({target})"
        if target.spelling and not within:
            return found("unknown-action", target.spelling, effect)
        if zone.is_core and self._classes.settings.goal_class == "display":
            rule = "budget-exceeded"
        elif isinstance(effect, Move) and self._renames_many:
            rule = "rename-many-protected"
        elif isinstance(effect, Delete):
            rule = "delete-protected"
        elif zone.is_core and not self._has_stopped(path if within else zone.path):
            rule = "core-data-while-running"
        elif isinstance(effect, Link):
            rule = "link-protected"
        else:
            rule = "core-data-write" if zone.is_core else "protected-write"
        applied = RULES[rule] if zone.is_core else dataclasses.replace(RULES[rule], advice=_PERSONS_OWN)
        return Finding(applied, subject, effect, backup=(path if within else zone.path,), sealed=zone.is_sealed)

    def _has_stopped(self, path: str) -> bool:
        if self._proven_stopped is None:  # One probe serves the whole call.
            self._proven_stopped = self._stopped(path)
        return self._proven_stopped

    def _on_anchor(self, effect: Effect, target: Target) -> Finding | None:
        if isinstance(effect, Link) and effect.hard and self._zone(Target(effect.to), whole=False):
            return Finding(RULES["link-protected"], effect.to or "", effect, backup=(effect.to or "",))
        if isinstance(effect, Write) or not (anchor := self._anchor(target)):
            return None
        path = target.path or ""
        if isinstance(effect, Delete):
            return found("workspace-repair", anchor, effect) if is_link(path) else None
        rule = "link-protected" if isinstance(effect, Link) else "protected-write"
        if isinstance(effect, Move) and self._renames_many:
            rule = "rename-many-protected"
        # The folder's contents are not at risk, but the record of its identity is.
        return Finding(RULES[rule], anchor, effect, backup=(str(registry_file(self._classes.dsh_home)),))

    def _anchor(self, target: Target) -> str | None:
        """The workspace that the target is, or takes along."""
        classes = self._classes
        above = (anchor for anchor in classes.anchors if classes.paths.contains(target.path or "\0", anchor))
        if not target.selection:
            return next(above, None)
        return next(
            (anchor for anchor in above if anchor != target.path and classes.reaches(target, anchor, whole=True)), None
        )

    def _moves_back(self, move: Move) -> bool:
        path = move.target.path or ""
        vacant = is_link(path) or not os.path.exists(path)
        return vacant and bool(self._anchor(move.target)) and self._holds_no_storage(move.source)

    def _holds_no_storage(self, source: Target) -> bool:
        """A workspace's own `.dsh` folder travels with it."""
        zone = self._zone(source, whole=True)
        return zone is None or zone.id == "workspace-dsh-meta"

    @cached_property
    def _renames_many(self) -> bool:
        """Whether the call renames two or more protected folders."""
        sources = {
            effect.source
            for effect in self._effects
            if isinstance(effect, Move)
            and not (os.path.isfile(effect.source.path or "") or self._moves_back(effect))
            and (self._zone(effect.source, whole=True) or self._anchor(effect.source))
        }
        return len(sources) > 1 or any(source.selection for source in sources)

    def _mentions(self, opaque: Opaque) -> Iterator[Finding]:
        script = opaque.origin.script
        # A script that names protected data and no destructive verb is taken to read it.
        if script and not opaque.destructive:
            return
        # A large source file can hold both by chance, and refusing to write it would leave no way through.
        if script and script.use == "written" and script.path.endswith((".py", "js")):
            return
        for path in opaque.mentions:
            zone = self._zone(Target(path), whole=False)
            if zone or self._classes.paths.same(path, self._classes.dsh_home):
                finding = Finding(RULES["unknown-action"], path, opaque, sealed=not zone or zone.is_sealed)
                yield self._in_script(finding)
                return

    def _in_script(self, finding: Finding) -> Finding:
        script = finding.effect.origin.script if finding.effect else None
        guessed = finding.rule.id == "unknown-action" and not isinstance(finding.effect, Opaque)
        if script is None or guessed or finding.rule.id == "workspace-repair":
            return finding
        subject = f"{script.path} -> {finding.subject}"
        if script.use != "run":
            return dataclasses.replace(finding, rule=RULES["emit-script"], subject=subject, backup=())
        if finding.rule.id == "budget-exceeded":
            return finding
        # Putting a change in a file must not turn what no code allows into a question.
        decision = finding.rule.decision if finding.sealed else "ask"
        rule = dataclasses.replace(RULES["exec-script"], decision=decision)
        return dataclasses.replace(finding, rule=rule, subject=subject)
