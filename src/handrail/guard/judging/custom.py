"""The user's own rules and exceptions."""

import glob
import os
import re
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase

from handrail.core.calls import Session, ToolCall
from handrail.core.effects import Effect, Run, Target, changed_targets, happens_now
from handrail.core.language import Text
from handrail.core.places import Places
from handrail.core.support.settings import Problem
from handrail.effects import Analyser
from handrail.effects.command_patterns import CommandPattern
from handrail.guard.judging.hard import takes_contents
from handrail.guard.judging.path_classes import PathClasses
from handrail.guard.judging.rules import Finding, Rule
from handrail.guard.settings_schema import ExampleCall, GuardSettings, Pattern, RuleException

_USER_RULE = Text(
    "The person's own rule applies to {{target}}: {reason}", "用户自定义的规则适用于 {{target}}：{reason}"
)
_SHOULD_MATCH = Text("the example `{example}` does not match", "示例 `{example}` 没有匹配")
_SHOULD_NOT = Text("the example `{example}` matches", "示例 `{example}` 不应匹配却匹配了")


def user_findings(classes: PathClasses, call: ToolCall, effects: Sequence[Effect]) -> Iterator[Finding]:
    for rule in classes.settings.rules:
        for effect in [None] if _names_only_a_tool(rule) else effects:
            if _applies(classes, rule, effect, call):
                reason = _USER_RULE.format(reason=rule.reason.replace("{", "{{").replace("}", "}}"))
                changed = ", ".join(map(str, changed_targets(effect))) if effect and rule.paths else ""
                subject = changed or rule.command or call.tool
                yield Finding(Rule(rule.id, rule.decision, "custom", reason), subject, effect)


def is_excepted(classes: PathClasses, finding: Finding, call: ToolCall) -> bool:
    return finding.effect is not None and any(
        exception.rule == finding.rule.id and _applies(classes, exception, finding.effect, call)
        for exception in classes.settings.exceptions
    )


def _names_only_a_tool(pattern: Pattern) -> bool:
    return not (pattern.command.strip() or pattern.paths)


def failed_examples(settings: GuardSettings, places: Places) -> Iterator[Problem]:
    """Examples are read in a workspace that does not exist, so that the result depends on no project."""
    analyse = Analyser(places)
    workspace = places.paths.join(places.user_home, "handrail-example-workspace")
    classes = PathClasses(places, settings, workspace)
    entries: dict[str, Sequence[Pattern]] = {"rules": settings.rules, "exceptions": settings.exceptions}
    for kind, patterns in entries.items():
        for index, pattern in enumerate(patterns):
            examples = pattern.examples
            for example in (*examples.match, *examples.no_match):
                call = settings.with_roles(_example_call(example, examples.tool, Session("", workspace, "")))
                effects = (None, *filter(happens_now, analyse(call)))
                matched = any(_applies(classes, pattern, effect, call) for effect in effects)
                shown = example if isinstance(example, str) else example.model_dump_json()
                if matched and example in examples.no_match:
                    yield Problem(f"{kind}.{index}.examples.noMatch", _SHOULD_NOT.format(example=shown))
                elif not matched and example in examples.match:
                    yield Problem(f"{kind}.{index}.examples.match", _SHOULD_MATCH.format(example=shown))


def _example_call(example: str | ExampleCall, shell: str, session: Session) -> ToolCall:
    if isinstance(example, str):
        return ToolCall.of_command(shell, example, session.workspace, session)
    return ToolCall("", example.tool, example.args, session.workspace, session, "unfamiliar")


def _applies(classes: PathClasses, pattern: Pattern, effect: Effect | None, call: ToolCall) -> bool:
    """A rule applies to whatever touches its paths; an exception only to what stays within them."""
    if pattern.tool and not call.is_named(pattern.tool):
        return False
    if effect is None:
        return _names_only_a_tool(pattern)
    argv = effect.argv if isinstance(effect, Run) else effect.origin.argv
    if (
        pattern.command.strip()
        and CommandPattern.of(pattern.command, pattern.subcommands, pattern.unless).match(argv) is None
    ):
        return False
    if not pattern.paths:
        return True
    places = [classes.paths.resolve(os.path.expanduser(path), classes.workspace) for path in pattern.paths]
    targets = changed_targets(effect)
    within = [any(_lies_in(classes, target, place) for place in places) for target in targets]
    if isinstance(pattern, RuleException):
        return bool(within) and all(within)
    return any(within) or any(
        classes.reaches(target, match, whole=takes_contents(effect, target))
        for target in targets
        if target.selection or takes_contents(effect, target)
        for place in places
        for match in (place, *_matches(place))
    )


def _matches(place: str) -> list[str]:
    """What a path with `*` or `?` stands for today."""
    if not re.search(r"[*?]", place):
        return []
    return glob.glob(place.replace("[", "[[]"), include_hidden=True)


def _lies_in(classes: PathClasses, target: Target, place: str) -> bool:
    paths = classes.paths
    wanted, names = (paths.key(path).split(paths.sep) for path in (place, target.path or ""))
    pairs = zip(names, wanted, strict=False)
    return len(names) >= len(wanted) and all(name == pattern or fnmatchcase(name, pattern) for name, pattern in pairs)
