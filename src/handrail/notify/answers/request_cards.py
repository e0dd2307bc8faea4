"""The cards of Handrail's own requests. These outlive their host, so whichever process gets a click acts on it."""

from handrail.core.errors import UserError
from handrail.core.language import Text
from handrail.core.requests.model import Answer
from handrail.core.requests.store import RequestStore, StoreError
from handrail.notify.answers.prompts import EXPIRED, REQUESTS, Prompts
from handrail.notify.database import Database

_ANSWERS: dict[object, Answer] = {"approve": "once", "always": "conversation", "deny": "deny", "stop": "stop"}


class RequestCards:
    def __init__(self, database: Database, store: RequestStore) -> None:
        self.prompts, self._store = Prompts(database, REQUESTS), store

    async def click(self, code: str, do: object, person: str) -> tuple[bool, Text]:
        """Whether it counted, and what to tell the person."""
        if not (answer := _ANSWERS.get(do if isinstance(do, str) else None)):
            return False, EXPIRED
        try:
            counted, said = True, (await self._store.answer(code, answer, "lark", person)).outcome
        except UserError as error:
            counted, said = False, error.text
        await self._close_if_over(code, by_click=True)
        return counted, said

    async def close_answered(self) -> None:
        """Bring the cards up to date with answers that were given elsewhere, and with the time."""
        for code in await self.prompts.open_requests():
            await self._close_if_over(code)

    async def _close_if_over(self, code: str, *, by_click: bool = False) -> None:
        try:
            request = await self._store.get(code)
        except StoreError:
            return
        except UserError:
            await self.prompts.close(code, EXPIRED)
        else:
            if request.state != "open":
                await self.prompts.close(code, request.outcome, by_click=by_click)
