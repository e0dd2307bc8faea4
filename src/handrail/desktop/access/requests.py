"""What the model may ask for itself: a grant, which the person must approve, and stricter rules."""

from collections.abc import Callable

from handrail.core.calls import ToolCall
from handrail.core.language import Text
from handrail.core.support.clock import iso
from handrail.core.support.jsonl import Record
from handrail.desktop.access.authority import Authority
from handrail.desktop.access.grants import MODES, Grant, Scope
from handrail.desktop.access.policy import locate
from handrail.desktop.access.session_policy import SessionPolicy
from handrail.desktop.arguments import Authorize, Override
from handrail.desktop.plans import Plan, quoted
from handrail.desktop.refusals import Refusal

_GRANT = Text(
    "For {minutes} minutes and {actions} actions, let the agent {powers}.",
    "允许代理{powers}，时长 {minutes} 分钟，最多 {actions} 次操作。",
)
_REASON = Text("Reason: {reason}", "理由：{reason}")
_NEEDS_INPUT = Text(
    "Applications and a private desktop need the mode input or both.", "启动应用和独立桌面需要 input 或 both 模式。"
)
_TIGHTEN = Text("Tighten this session for good: {rules}", "收紧本会话的规则且不可撤销：{rules}")
_NOT_STRICTER = Text(
    "A session's rules can only be tightened. Give readonly, write_protected or a stricter delete_mode.",
    "会话规则只能收紧。请给出 readonly、write_protected 或更严格的 delete_mode。",
)


def authorize(authority: Authority, call: ToolCall, args: Authorize, scope: Scope, given: Callable[[], None]) -> Plan:
    """`given` is called once there is a new input grant."""
    grants, session = authority.grants, call.session
    modes = MODES if args.mode == "both" else (args.mode,)
    if args.mode == "files" and (scope.is_private or scope.applications):
        raise Refusal("invalid-argument", _NEEDS_INPUT)
    terms = {mode: grants.terms(mode, args.minutes, args.max_actions) for mode in modes}
    if len(modes) > 1:  # They serve one chore, so neither should end before the other.
        terms = {mode: (max(minutes for minutes, _ in terms.values()), terms[mode][1]) for mode in modes}
    live = {mode: grants.covering(session, mode, args.minutes or 0, args.max_actions or 1) for mode in modes}
    held = {mode: grant for mode, grant in live.items() if grant and grant.scope.covers(scope.within(mode))}
    wanted = [mode for mode in modes if mode not in held]

    def run() -> Record:
        new = {mode: authority.authorize(call, "tool", mode, *terms[mode], scope) for mode in wanted}
        if "input" in new:
            given()
        described = [_described((held | new)[mode]) for mode in modes]
        return (described[0] if len(modes) == 1 else {"grants": described}) | ({} if new else {"alreadyGranted": True})

    lines = [
        _GRANT.format(powers=scope.powers(mode), minutes=terms[mode][0], actions=terms[mode][1]) for mode in wanted
    ]
    question = Text.lines(*lines, _REASON.format(reason=quoted(args.reason)), separator=" ")
    return Plan(lambda _: run(), question if wanted else None, "authorize")


def _described(grant: Grant) -> Record:
    scope = {"scope": grant.scope.words} if grant.scope.words else {}
    return {"mode": grant.mode, "expiresAt": iso(grant.expires), **scope, **grant.budget}


def override(authority: Authority, call: ToolCall, args: Override) -> Plan:
    readonly, protected = (
        tuple(locate(path, call.cwd, authority.places).given for path in paths)
        for paths in (args.readonly, args.write_protected)
    )
    more = SessionPolicy(readonly=readonly, write_protected=protected, delete_mode=args.delete_mode)
    joined = (authority.session_policies.of(call.session) or SessionPolicy()).joined(more)
    is_forbidden = "forbid" in (joined.delete_mode, authority.settings.policy.delete.mode)
    if more == SessionPolicy() or (is_forbidden and args.delete_mode == "trash"):
        raise Refusal("invalid-argument", _NOT_STRICTER)

    def run() -> Record:
        authority.tighten(call, "tool", more)
        return {"tightening": str(authority.session_policies.of(call.session))}

    asks = authority.settings.approval.policy_override == "ask"
    return Plan(lambda _: run(), _TIGHTEN.format(rules=more.in_words) if asks else None, "policy-override")
