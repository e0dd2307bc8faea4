"""What the buttons of a request do, in every view that has them."""

from collections.abc import Mapping

from handrail.core.language import Text
from handrail.core.requests.answers import Answers
from handrail.core.views import View, Visit


class Answering(View):
    def __init__(self, answers: Answers) -> None:
        self.store, self._answers = answers.store, answers

    async def act(self, visit: Visit, form: Mapping[str, str]) -> Text | None:
        code = form.get("code", "")
        match form.get("do"):
            case "once" | "conversation" | "deny" as answer:
                await self._answers.give(code, answer)
            case "withdraw":
                await self._answers.withdraw(code)
            case _:
                return await super().act(visit, form)
        return None
