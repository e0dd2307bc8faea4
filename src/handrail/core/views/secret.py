"""A card for one secret in the host's credential store. The value goes in and never comes back."""

from collections.abc import Mapping

from handrail.core.errors import UserError
from handrail.core.host import Host
from handrail.core.language import Text
from handrail.core.views.view import Fragment, Place, View, Visit

_LONGEST = 4096

_SAVED = Text("Saved.", "已保存。")
_REMOVED = Text("Removed from the credential store.", "已从凭据库中删除。")
_STILL_SET = Text(
    "The credential store holds none now, but DSH was started with a value from {source}, which counts.",
    "凭据库中已没有该值，但 DSH 启动时从 {source} 得到的值仍然有效。",
)
_BAD = Text(
    "Paste the value alone, with no spaces, line breaks or Chinese characters.",
    "请只粘贴值本身，不要包含空格、换行或中文字符。",
)
_READ_ONLY = Text("The host does not let this value be changed here.", "宿主不允许在这里修改该值。")


class SecretCard(View):
    order = 20

    def __init__(self, host: Host, place: Place, secret: str, title: Text, about: Text) -> None:
        self.name, self.place = secret.lower().replace("_", "-"), place
        self._host, self._secret = host, secret
        self._words = {"title": title, "about": about, "secret": secret}

    async def draw(self, visit: Visit) -> Fragment:
        return Fragment({**self._words, "state": await self._host.describe_secret(self._secret)})

    async def act(self, visit: Visit, form: Mapping[str, str]) -> Text:
        if not (await self._host.describe_secret(self._secret)).is_writable:
            raise UserError(_READ_ONLY)
        if form.get("do") == "remove":
            await self._host.drop_secret(self._secret)
            left = await self._host.describe_secret(self._secret)
            return _STILL_SET.format(source=left.source) if left.is_set else _REMOVED
        value = form.get("value", "").strip()
        if not (0 < len(value) <= _LONGEST and all("!" <= character <= "~" for character in value)):
            raise UserError(_BAD)
        await self._host.keep_secret(self._secret, value)
        return _SAVED
