"""`/guard requests`, `allow`, `deny` and `withdraw`."""

from handrail.core.calls import Session
from handrail.core.errors import UserError
from handrail.core.language import Text
from handrail.core.requests import words
from handrail.core.requests.answers import Answers
from handrail.core.requests.model import Answer

HINT = "requests | allow <code> [--conversation] | deny <code> | withdraw <code>"

_USAGE = Text(f"Usage: /guard {HINT}", f"用法：/guard {HINT}")


async def run(answers: Answers, session: Session, line: list[str]) -> Text:
    """A code counts only in its own conversation."""

    async def answer(code: str, given: Answer) -> Text:
        await answers.store.get(code, session.conversation)
        return words.receipt(await answers.give(code, given))

    match line:
        case ["requests"]:
            return words.listing(await answers.store.in_force(session.conversation))
        case ["allow", code]:
            return await answer(code, "once")
        case ["allow", code, "--conversation"]:
            return await answer(code, "conversation")
        case ["deny", code]:
            return await answer(code, "deny")
        case ["withdraw", code]:
            await answers.store.get(code, session.conversation)
            return (await answers.withdraw(code)).outcome
    raise UserError(_USAGE)
