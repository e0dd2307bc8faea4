"""The title bar's button for watching the private desktop. Its window opens by itself the first time."""

from handrail.core.views import HEADER, Fragment, View, Visit
from handrail.desktop.input.private_desktops import PrivateDesktops


class Watch(View):
    name, place = "desktop-watch", HEADER

    def __init__(self, desktops: PrivateDesktops) -> None:
        self._desktops = desktops

    async def draw(self, visit: Visit) -> Fragment:
        is_open = visit.session and self._desktops.name(visit.session)
        return Fragment({"id": visit.conversation.conversation} if is_open else {}, refresh=1)
