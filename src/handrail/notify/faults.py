"""Why a message did not go out, and what to do about it."""

from typing import Literal

from handrail.core.language import Text

Remedy = Literal["retry", "renew", "simplify", "reroute", "stop"]
"""Send it again later; with a new token; as one line of text; through the webhook; or not until something changes."""

NETWORK = Text("check the network and `baseUrl`; Handrail keeps trying", "检查网络和 `baseUrl`；Handrail 会持续重试")

_WAIT = Text("nothing; Handrail keeps trying", "无需处理，Handrail 会持续重试")
_SUPPORT = Text("look the code up in Lark's documentation", "请在飞书开放平台文档中查询该错误码")
_CODES: list[tuple[tuple[int, ...], Remedy, Text]] = [
    ((99991661, 99991663, 99991664, 99991665, 99991666), "renew", _WAIT),
    ((99991400, 99991402, 11020, 11021, 230020, 11232, 11233, 230049, 1, 1000040343), "retry", _WAIT),
    (
        (99991403,),
        "reroute",
        Text(
            "the tenant's monthly quota is spent; set `webhookUrl`, which is not counted",
            "本月 API 额度已用完；可设置不计入额度的 `webhookUrl`",
        ),
    ),
    (
        (230001, 230025, 230099, 230022, 230028, 9499),
        "simplify",
        Text("Lark refused the content; check your templates", "飞书拒绝了消息内容；请检查模板"),
    ),
    (
        (10003, 10014, 10015, 99991543, 99991662, 1000040344, 1000040345),
        "stop",
        Text(
            "check `appId` and the app secret, and that the app is enabled",
            "检查 `appId` 和 App Secret，并确认应用已启用",
        ),
    ),
    (
        (99991672, 230027, 230006),
        "stop",
        Text(
            "give the app the bot capability and the scope im:message:send_as_bot, then publish a version",
            "为应用开启机器人能力和 im:message:send_as_bot 权限，然后发布版本",
        ),
    ),
    ((99991401, 19022), "stop", Text("add this machine to the IP allow-list", "把本机加入 IP 白名单")),
    (
        (230002, 230013, 230034, 230035, 230053, 232009),
        "stop",
        Text(
            "add the bot to that chat and let it speak, or run `/lark-notify setup` again",
            "把机器人加入该会话并允许其发言，或重新运行 `/lark-notify setup`",
        ),
    ),
    (
        (19021,),
        "stop",
        Text("check the webhook's signing secret and this machine's clock", "检查 Webhook 签名密钥和本机时间"),
    ),
    ((19024,), "stop", Text("add DSH to the webhook's keywords", "把 DSH 加入 Webhook 的自定义关键词")),
    ((19001,), "stop", Text("copy `webhookUrl` again from the group's bot", "从群机器人设置中重新复制 `webhookUrl`")),
    (
        (1000040351,),
        "stop",
        Text(
            "set `baseUrl` to https://open.larksuite.com for a Lark app, or https://open.feishu.cn for a Feishu app",
            "Lark 应用的 `baseUrl` 应为 https://open.larksuite.com，飞书应用应为 https://open.feishu.cn",
        ),
    ),
    (
        (1000040350,),
        "stop",
        Text(
            "the app has too many connections; close other programs that use it",
            "应用的连接数过多；请关闭其他使用它的程序",
        ),
    ),
]
_BY_CODE = {code: (remedy, fix) for codes, remedy, fix in _CODES for code in codes}
_EXPLAINED = Text("{detail}. Next: {fix}", "{detail}。下一步：{fix}")


class Fault(Exception):
    def __init__(self, remedy: Remedy, detail: Text | str, fix: Text, wait: float = 0) -> None:
        super().__init__(detail)
        self.remedy, self.detail, self.fix = remedy, Text.lines(detail), fix
        self.wait = wait
        """Seconds for which the service has asked to be left alone."""

    @property
    def text(self) -> Text:
        return _EXPLAINED.format(detail=self.detail, fix=self.fix)


def fault_of(code: object, status: int, detail: str, wait: float = 0) -> Fault:
    """For a reply of Lark's, whose code is None if it was not Lark's JSON."""
    remedy, fix = _BY_CODE.get(code, ("stop", _SUPPORT)) if isinstance(code, int) else ("stop", NETWORK)
    # A webhook gives 9499 for a bad body and for its rate limit alike.
    is_busy = status in (408, 429) or status >= 500 or (code == 9499 and "too many request" in detail.lower())
    # A proxy or a captive portal answers with pages of its own.
    if remedy != "reroute" and (is_busy or (code is None and status != 404)):
        return Fault("retry", detail, NETWORK if code is None else _WAIT, wait)
    return Fault(remedy, detail, fix, wait)
