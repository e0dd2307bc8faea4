"""The feature that the architecture page gives as its example, beside the other five in the real host."""

import asyncio
import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from handrail import app
from handrail.core import calls, effects, events, feature, language, verdicts
from handrail.dsh.driver import drive
from handrail.dsh.launch import Launch
from handrail.rehearsal import Call, ScriptedModel

PAGE = Path(__file__).parents[2] / "docs/architecture.md"


def documented_feature():
    names = {"Counter": Counter, "Sequence": Sequence}
    for module in (calls, effects, events, feature, language, verdicts):
        names |= vars(module)
    exec(re.search("```python\n(.*?)```", PAGE.read_text(encoding="utf-8"), re.DOTALL)[1], names)
    return names["Tally"]()


def test_it_counts_asks_and_forgets(tmp_path):
    prompts = []

    def assemble(home, host, events):
        analyse, features = app.assemble(home, host, events)
        return analyse, [*features, documented_feature()]

    async def refuse(call, reason):
        prompts.append(reason)
        return False

    async def converse(model):
        launch = Launch(tmp_path / "home", "headless", env={**model.env, "LC_ALL": "C.UTF-8"})
        async with drive(launch, refuse, assemble=assemble) as host:
            session = await host.open(workspace)
            first = model.script(*(Call.write(name, "x") for name in "abcd"), Call("tally", {"tool": "write"}))
            await host.say(session, first.prompt)
            assert first.results[-1].text == "3"
            assert (await host.say(session, "/tally")).text == "Forgotten."
            await host.say(session, model.script(Call.write("e", "x")).prompt)

    (workspace := tmp_path.resolve() / "project").mkdir()
    with ScriptedModel() as model:
        asyncio.run(converse(model))
    assert sorted(file.name for file in workspace.iterdir()) == ["a", "b", "c", "e"]
    assert prompts == ["Handrail [busy-tool] It has run three times."]
