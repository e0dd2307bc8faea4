"""What the model and the person are told about a request."""

from collections.abc import Sequence

from handrail.core.language import Text
from handrail.core.requests.model import Request
from handrail.core.requests.store import MOST_OPEN

# For the model

REJECTED = Text(
    "The person was asked and said no. Do not reach the same end another way.",
    "已询问用户，用户拒绝了。请勿换一种方式达到同样的目的。",
)
UNANSWERED = Text(
    "It needs the person's approval now, and nobody gave it. Do not reach the same end another way.",
    "此操作需要用户当场批准，但没有人批准。请勿换一种方式达到同样的目的。",
)
TOO_MANY = Text(
    f"It needs the person's approval, and {MOST_OPEN} requests are waiting already. End your turn and tell them.",
    f"此操作需要用户批准，而已有 {MOST_OPEN} 个请求在等待。请结束本轮并告知用户。",
)
WAITING = Text(
    "It has not run. It waits for the person's answer, which may take hours, and you will get a message if they allow "
    "it. Until then, do not repeat it, do not wait or poll, and do not reach the same end another way, such as with "
    "another tool, a script, smaller steps or a subagent. Go on with the work that does not depend on it. Then end "
    "your turn and say what is waiting.\nThe person, and only they, can answer with a button or by typing: "
    "/guard allow {code}",
    "它尚未运行，正在等待用户答复，这可能需要几个小时；用户同意后你会收到消息。在此之前，请勿重复调用，不要等待或轮询，"
    "也不要换一种方式（其他工具、脚本、拆成小步或子代理）达到同样的目的。请继续做不依赖它的工作，然后结束本轮，"
    "并说明什么在等待。\n只有用户本人可以答复，方法是点击按钮或输入：/guard allow {code}",
)
OVERRULE = Text(
    "The person can let this exact call run once, with a button or by typing: /guard allow {code}",
    "用户可以点击按钮或输入以下命令，让这一调用原样运行一次：/guard allow {code}",
)
CHANGED = Text(
    "An earlier yes does not cover it, because what it would do has changed since.",
    "此前的同意不再适用，因为它将产生的效果已经发生变化。",
)

_ALLOWED = Text(
    "The person has allowed request {code}. Make this call again now, exactly as it was, and then go on with the work "
    "that waited for it. If the person has since told you not to, leave it. The yes covers no other call.",
    "用户已同意请求 {code}。请现在原样再次发起这一调用，然后继续此前等待它的工作。如果用户后来让你不要做，就不要做。"
    "这次同意不适用于其他调用。",
)
_DENIED = Text(
    "The person has denied request {code}. Do not make this call again, or reach the same end another way.",
    "用户已拒绝请求 {code}。请勿再次发起这一调用，也不要换一种方式达到同样的目的。",
)
_CALL = Text(
    "Tool: {tool}\nWorking directory: {cwd}\nArguments: {arguments}",
    "工具：{tool}\n工作目录：{cwd}\n参数：{arguments}",
)
_AS_BEFORE = Text("those of the call {id}, which began: {start}", "与调用 {id} 相同，其开头为：{start}")
_OF_A_SUBAGENT = Text(
    "Subagent {id} first made this call. If that is not you, it has ended: make the call yourself, or if you lack the "
    "arguments, send it this message.",
    "这一调用最初由子代理 {id} 发起。如果你不是它，说明它已结束：请你自己发起调用；如果缺少参数，就把这条消息发给它。",
)


def for_the_agent(request: Request) -> Text:
    """The answer to a request that the agent has stopped waiting for."""
    repeat, is_yes = request.repeat, request.state == "allowed"
    arguments = repeat.arguments or _AS_BEFORE.format(id=repeat.call_id, start=request.shown.preview[:500])
    lines = [
        (_ALLOWED if is_yes else _DENIED).format(code=request.code),
        _CALL.format(tool=request.shown.tool, cwd=repeat.cwd, arguments=arguments),
    ]
    if is_yes and request.session.is_subagent:
        lines.append(_OF_A_SUBAGENT.format(id=request.session.id))
    return Text.lines(*lines)


# For the person

_NONE = Text("Nothing waits for you.", "没有等待你处理的请求。")
_WAITS = Text("{code}  waits for you", "{code}  等待你的答复")
_STOPPED = Text("{code}  was denied, and you can overrule that", "{code}  已被拒绝，你可以推翻")
_UNUSED = Text("{code}  is allowed and has not run yet", "{code}  已允许，尚未运行")
_NOT_WHOLE = Text(
    "Part of the call is cut or masked here. Read it in the conversation before you allow it.",
    "这里有部分内容被截断或遮盖。同意之前请先在对话中查看完整调用。",
)
_STANDS = Text("{code}  is allowed for the conversation", "{code}  在整个对话中均已允许")
_LISTED_CHARACTERS = 2000


def listing(requests: Sequence[Request]) -> Text:
    return Text.lines(*map(entry, requests), separator="\n\n") if requests else _NONE


def entry(request: Request) -> Text:
    if request.is_standing:
        return Text.lines(_STANDS.format(code=request.code), scope(request))
    heading = _UNUSED if request.state == "allowed" else _WAITS if request.is_asked else _STOPPED
    first = Text.lines(heading.format(code=request.code), f"({request.session.workspace})", separator="  ")
    preview = request.shown.preview
    start = preview if len(preview) <= _LISTED_CHARACTERS else f"{preview[:_LISTED_CHARACTERS]}…"
    return Text.lines(first, f"{request.shown.tool}: {start}", question(request))


def question(request: Request) -> Text:
    """For a terminal, where it follows the call's preview."""
    shown = request.shown
    return shown.question if shown.is_whole else Text.lines(_NOT_WHOLE, shown.question)


def receipt(request: Request) -> Text:
    """For the person who has just answered."""
    return Text.lines(request.outcome, scope(request) if request.is_standing else request.shown.question)


def scope(request: Request) -> str:
    """What a yes for the conversation covers."""
    return "\n".join(f"[{subject.rule}] {subject.target}" for subject in request.shown.subjects)
