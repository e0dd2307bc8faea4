"""What decision mode would do with a call. Nothing is sent."""

import json

from handrail.core.authoriser import Assessment
from handrail.core.calls import ToolCall
from handrail.core.language import Text
from handrail.core.modes import Transcript
from handrail.decide.failures import EXPLANATIONS, Unanswered
from handrail.decide.payload import build_payload
from handrail.decide.settings import DecideSettings

_NO_CHECK = Text("Decision mode: no check. The decision above stands.", "决策模式：不做检查，以上面的决定为准。")
_UNCHECKED = Text(
    "Decision mode: risk {level}, but {why}. It follows onGateFailure ({policy}).",
    "决策模式：风险等级 {level}，但{why}，按 onGateFailure（{policy}）处理。",
)
_CHECKED = Text(
    "Decision mode: risk {level}. The backend ({backend}) is asked whether you asked for it. {outcome}\n"
    "It receives this, with your own messages as human_history:",
    "决策模式：风险等级 {level}。将询问后端（{backend}）你是否要求过此操作。{outcome}\n"
    "后端会收到以下内容，其中 human_history 是你发出的消息：",
)
_ALLOWING = Text(
    "From {allow} it runs, from {ask} you are asked, and below that it is denied.",
    "达到 {allow} 放行，达到 {ask} 询问你，更低则拒绝。",
)
_ASKING = Text("From {ask} you are asked, and below that it is denied.", "达到 {ask} 询问你，更低则拒绝。")
_SHADOW = Text("The answer is only recorded.", "结果只做记录。")


def explanation(settings: DecideSettings, call: ToolCall, assessment: Assessment) -> Text:
    risk = assessment.risk
    if not (risk and settings.checks(risk)):
        return _NO_CHECK
    try:
        state = build_payload(call, risk, Transcript(None, call.cwd, (), is_whole=True))
    except Unanswered as failure:
        return _UNCHECKED.format(level=risk.level, why=EXPLANATIONS[failure.cause], policy=settings.on_gate_failure)
    outcome = _SHADOW if settings.shadow else _ALLOWING if settings.may_allow(settings.backends[0]) else _ASKING
    cuts = settings.cuts._asdict()
    heading = _CHECKED.format(level=risk.level, backend=settings.backend, outcome=outcome.format(**cuts))
    return Text.lines(heading, json.dumps(state, indent=2, ensure_ascii=False))
