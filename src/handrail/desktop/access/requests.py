"""What the model may ask for itself: a grant, which the person must approve, and stricter rules."""

from handrail.core.calls import ToolCall
from handrail.core.language import Text
from handrail.core.support.clock import iso
from handrail.core.support.jsonl import Record
from handrail.desktop.access.authority import Authority
from handrail.desktop.access.grants import POWERS, Grant
from handrail.desktop.access.policy import locate
from handrail.desktop.access.session_policy import SessionPolicy
from handrail.desktop.arguments import Authorize, Override
from handrail.desktop.plans import Plan, quoted
from handrail.desktop.refusals import Refusal

_GRANT = Text(
    "Let the agent {powers} for {minutes} minutes and {actions} actions. Reason: {reason}",
    "允许代理{powers}，时长 {minutes} 分钟，最多 {actions} 次操作。理由：{reason}",
)
_TIGHTEN = Text("Tighten this session for good: {rules}", "收紧本会话的规则且不可撤销：{rules}")
_NOT_STRICTER = Text(
    "A session's rules can only be tightened. Give readonly, write_protected or a stricter delete_mode.",
    "会话规则只能收紧。请给出 readonly、write_protected 或更严格的 delete_mode。",
)


def authorize(authority: Authority, call: ToolCall, args: Authorize) -> Plan:
    minutes, actions = authority.grants.terms(args.mode, args.minutes, args.max_actions)
    if held := authority.grants.covering(call.session, args.mode, args.minutes or 0, args.max_actions or 1):
        return Plan(lambda _: _described(held) | {"alreadyGranted": True})

    def run() -> Record:
        return _described(authority.authorize(call, "tool", args.mode, minutes, actions))

    question = _GRANT.format(powers=POWERS[args.mode], minutes=minutes, actions=actions, reason=quoted(args.reason))
    return Plan(lambda _: run(), question, "authorize")


def _described(grant: Grant) -> Record:
    return {"mode": grant.mode, "expiresAt": iso(grant.expires), **grant.budget}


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
