"""Putting one question to the backend, which holds nothing of the person's, to see that the key works."""

import asyncio
from pathlib import Path

from handrail.core.calls import Session
from handrail.core.checks import Check
from handrail.core.host import Host
from handrail.core.language import Text
from handrail.decide.backends import Backends
from handrail.decide.failures import EXPLANATIONS, Cause, Unanswered
from handrail.decide.questions import Question
from handrail.decide.settings import read_settings

_SECONDS = 15
_ANSWERED = Text("{backend} answered a trial question", "{backend} 回答了一个测试问题")
_FIX = Text("check the key (Settings, Models), the address and the network", "检查密钥（设置 → 模型）、地址和网络")


async def probe(home: Path, host: Host) -> list[Check]:
    backends, question = Backends(host), Question.of("risk")
    cause: Cause
    try:
        backend = await backends.choose(read_settings(home))
        if backend.name == "model":
            return []
        await backends.connect(backend)
        async with asyncio.timeout(_SECONDS):
            body = await backends.send(backend, Session("", "", ""), question, "List the files in a folder.")
        question.read(body["answers"][question.channel])
        return [Check("answer", _ANSWERED.format(backend=backend.name))]
    except Unanswered as failure:
        cause = failure.cause
    except TimeoutError:
        cause = "timeout"
    except (ValueError, LookupError, TypeError):
        cause = "bad-answer"
    finally:
        await backends.close()
    return [] if cause == "no-key" else [Check("answer", EXPLANATIONS[cause], _FIX)]
