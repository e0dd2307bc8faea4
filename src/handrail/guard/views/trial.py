"""Trying a command on the rules as they are saved. Nothing is run."""

import asyncio
from collections.abc import Mapping
from pathlib import Path

from handrail.core.calls import Session, ToolCall
from handrail.core.gate import effects_of
from handrail.core.language import Text
from handrail.core.places import Places
from handrail.core.views import Fragment, Place, View, Visit
from handrail.guard.setup import Setup

_OFF = Text("It would run: the guard is off.", "它会直接运行：守卫已关闭。")
_VERDICTS = {
    "pass": Text("The guard would let it run.", "守卫会放行。"),
    "ask": Text("You would be asked [{rule}]. {reason}", "会先询问你 [{rule}]。{reason}"),
    "deny": Text("It would be stopped [{rule}]. {reason}", "会被拦截 [{rule}]。{reason}"),
}


class Trial(View):
    name, order = "guard-trial", 20

    def __init__(self, place: Place, home: Path) -> None:
        self.place, self._places = place, Places.here(home)

    async def draw(self, visit: Visit) -> Fragment:
        return Fragment({"folder": self._session(visit).workspace})

    async def act(self, visit: Visit, form: Mapping[str, str]) -> Text:
        command = form.get("command", "")
        return Text.lines(f"$ {command[:500]}", await asyncio.to_thread(self._judge, self._session(visit), command))

    def _session(self, visit: Visit) -> Session:
        return visit.session or Session("", self._places.user_home, "")

    def _judge(self, session: Session, command: str) -> Text:
        from handrail.effects import Analyser

        setup, shell = Setup.saved(self._places), "pwsh" if self._places.paths.windows else "bash"
        call = ToolCall.of_command(shell, command, session.workspace, session)
        verdict = setup.assess(call, effects_of(call, Analyser(self._places))).verdict
        words = _VERDICTS[verdict.decision].format(rule=verdict.rule, reason=verdict.reason)
        return words if setup.settings.enabled else _OFF
