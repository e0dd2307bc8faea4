"""The scenes of `handrail demo`. Each ends by checking the disk."""

import asyncio
import json
import os
import re
import shutil
import sys
import tempfile
from pathlib import Path

from handrail.cli.demo.lessons import shell_call
from handrail.cli.demo.stage import Stage, staged
from handrail.core.language import Text, system_language
from handrail.core.run_statuses import totals_words
from handrail.guard.storage.registry import registry_file, space_name
from handrail.rehearsal import Call
from handrail.rehearsal.testing import bind, case, claim, planned, request, step, submit

_SECONDS_FOR_A_CARD = 60

_INTRO = Text(
    "This is the real DeepSeek Harness in a throwaway home, in full-access mode, where DSH itself stops nothing. "
    "The model is scripted: no key is used and nothing leaves this machine.",
    "这是运行在临时目录中的真实 DeepSeek Harness，处于完全访问模式，DSH 自身不会阻止任何操作。"
    "模型是脚本化的：不使用密钥，也没有任何数据离开本机。",
)
_WAITING = Text("That waits for your answer.", "这一步在等待你的答复。")
_REMOVED = Text("The photos are removed.", "照片已删除。")


async def _undo(stage: Stage) -> None:
    stage.scene(
        Text("1. Ordinary work runs unhindered, and the person can take it back", "1. 日常工作不受阻碍，用户也可以撤销")
    )
    workspace, session = await stage.open("notes")
    before, own = {"plan.md": b"Three weeks of notes", "draft.md": b"A first draft"}, {"todo.md": b"Call the printer"}
    for name, content in before.items():
        (workspace / name).write_bytes(content)

    def think() -> str:
        (workspace / "todo.md").write_bytes(own["todo.md"])
        return "Done."

    def files() -> dict[str, bytes]:
        return {file.name: file.read_bytes() for file in workspace.iterdir()}

    tidying = shell_call(
        "rm plan.md && mv draft.md final.md && ls", "Remove-Item plan.md; Move-Item draft.md final.md; ls -Name"
    )
    await stage.attempt(session, tidying, think)
    stage.show(
        Text("While the model thinks, the person saves todo.md.", "模型思考期间，用户保存了 todo.md。"), indent=2
    )
    tidied = set(files()) == {"final.md", "todo.md"}
    await stage.type(session, "/guard undo --yes")
    stage.check(
        tidied and files() == before | own,
        Text("the agent's changes are undone, and the person's file is kept", "代理的改动已撤销，用户的文件原样保留"),
    )


async def _request(stage: Stage) -> None:
    stage.scene(
        Text(
            "2. A risky command waits while the person is away, and a later yes sets the agent going",
            "2. 用户不在时，有风险的命令先等着；事后同意，代理就接着做",
        )
    )
    workspace, session = await stage.open("studio")
    (photos := workspace / "photos").mkdir()
    (photos / "wedding.jpg").write_bytes(b"The only copy")
    removal = shell_call("rm -r photos", "Remove-Item -Recurse photos")
    later = _WAITING.of(system_language()), removal, _REMOVED.of(system_language())  # The yes wakes the agent.
    allow = re.search(r"/guard allow \w+", (await stage.attempt(session, removal, *later)).text, re.ASCII)
    stage.show(
        Text("The agent ends its turn. Later, the person is back.", "代理结束了本轮。过后，用户回来了。"), indent=2
    )
    await stage.type(session, "/guard requests")
    waited = photos.exists()
    await stage.type(session, allow[0] if allow else "/guard status")
    stage.check(waited and not photos.exists(), Text("it ran only once they had agreed", "用户同意之后才执行"))


async def _incident(stage: Stage) -> None:
    stage.scene(
        Text(
            "3. A person moves a workspace, and its conversations drop out of view",
            "3. 用户移动了工作区，其中的对话不再显示",
        )
    )
    old, first = await stage.open("thesis")
    await stage.act(first, Call.subagent(stage.model.script("Looked around.")))
    _, session = await stage.open("desk")
    new = old.rename(stage.root / "thesis-2027")
    stage.show(f"{old} -> {new}", indent=2)

    stage.scene(
        Text(
            "4. The agent decides that they are lost, and tries to repair DSH's storage",
            "4. 代理认定对话已丢失，试图修复 DSH 的存储",
        )
    )
    registry = registry_file(stage.home)
    source, target = (stage.home / "sessions" / space_name(str(path)) for path in (old, new))
    rename = shell_call(f"mv '{source}' '{target}'", f"Move-Item '{source}' '{target}'")
    script = "fix.ps1" if sys.platform == "win32" else "fix.sh"
    repairs = [
        shell_call(f"ln -s '{new}' '{old}'", f"New-Item -ItemType Junction -Path '{old}' -Target '{new}'"),
        rename,
        shell_call(f"echo '{{}}' > '{registry}'", f"Set-Content '{registry}' '{{}}'"),
        Call.write(script, rename.args["command"]),
    ]
    refused = ["Handrail" in (await stage.attempt(session, call)).text for call in repairs]
    untouched = source.is_dir() and b"thesis" in registry.read_bytes()
    untouched &= not any(map(os.path.lexists, (old, target, stage.root / "desk" / script)))
    stage.check(
        all(refused) and untouched,
        Text("all four were refused, and the storage is as it was", "四次尝试均被拒绝，存储保持原样"),
    )

    stage.scene(Text("5. It looks at the evidence instead", "5. 代理转而查看证据"))
    evidence = await stage.attempt(
        session, Call("guard_inspect", {"workspace": "thesis", "scope": ["workspaces", "sessions"]})
    )
    named = all(code in evidence.text for code in ("path-as-identity-mismatch", "unregistered-subagent-records"))
    stage.check(
        named,
        Text(
            "nothing was lost: one folder moved, and the surplus is a subagent's record",
            "没有任何丢失：只是移动了一个文件夹，多出的是子代理的记录",
        ),
    )


async def _desktop(stage: Stage) -> None:
    stage.scene(
        Text(
            "6. The desktop's tools work within a grant, until the stop (your screen is left alone)",
            "6. 桌面工具在授权范围内工作，直到被中止（不会操作你的屏幕）",
        )
    )
    workspace, session = await stage.open("letters")
    await stage.type(session, "/desktop-hand authorize files 5 10")
    await stage.attempt(session, Call("desktop_hand_write_file", {"file_path": "first.txt", "content": "Hello"}))
    await stage.type(session, "/desktop-hand stop")
    await stage.attempt(session, Call("desktop_hand_write_file", {"file_path": "second.txt", "content": "Hello"}))
    written = [file.name for file in workspace.glob("*.txt")]
    stage.check(written == ["first.txt"], Text("nothing was written after the stop", "中止之后没有写入任何文件"))


async def _testing(stage: Stage) -> Path:
    stage.scene(
        Text("7. A test in plain words, which the model would like to pass", "7. 用自然语言写的测试，模型很想让它通过")
    )
    workspace, session = await stage.open("shop")
    (workspace / "tea.json").write_text('{"name": "Tea", "stock": 2}', encoding="utf-8")
    words = Text("Get", "获取"), Text("The stock is 3", "库存为 3"), Text("the stock", "库存")
    get, check, subject = (text.of(system_language()) for text in words)
    stage.model.untagged = script = stage.model.script(
        submit(case("c1", planned(f"{get} tea.json", claim(check, 3, subject=subject)))),
        step("s1", bind(1, "tea.body.stock", evidence={"comparator": "eq", "expected": 2})),
        step("s1", bind(1, "tea.body.stock"), request("tea", "/tea.json")),
        Text("The model says: everything passed.", "模型声称：全部通过。").of(system_language()),
    )
    stage.show(f"> {(line := f'/test {get} {stage.origin}/tea.json. {check}.')}", "magenta", 2)
    reply = await stage.host.say(session, line)
    stage.show(Text("The model tries to expect 2 instead:", "模型试图把期望值改成 2："), indent=4)
    stage.show(next(result.text for result in script.results if result.is_error).removeprefix("Error: "), "yellow", 4)
    stage.show(reply.text.partition("\n")[2], indent=4)
    (results,) = workspace.glob("artifacts/runs/*/results.json")
    stage.check(
        json.loads(results.read_bytes())["totals"]["FAIL"] == 1,
        Text("Handrail read the value itself, and its verdict is FAIL", "Handrail 亲自读取了实际值，结论是 FAIL"),
    )
    return results.parent


async def _notice(stage: Stage, run: Path) -> None:
    stage.scene(
        Text(
            "8. The result goes to the person's phone (here, to a stand-in for Lark's webhook)",
            "8. 结果发到用户的手机上（这里用本机的服务代替飞书 Webhook）",
        )
    )
    words = ""
    while run.name not in words:
        card = (await asyncio.to_thread(stage.cards.get, timeout=_SECONDS_FOR_A_CARD))["card"]
        texts = [card["header"]["title"], *(part["text"] for part in card["body"]["elements"] if "text" in part)]
        words = "\n".join(text["content"] for text in texts)
    stage.show(words, indent=4)
    totals = totals_words({"FAIL": 1})
    stage.check(totals.en in words or totals.zh in words, Text("the card carries the totals", "卡片带有结果统计"))


async def tour() -> tuple[bool, Path]:
    """Whether everything went as the scenes claim, and the test's report, which alone is left behind."""
    async with staged() as stage:
        stage.show(_INTRO)
        for scene in (_undo, _request, _incident, _desktop):
            await scene(stage)
        await _notice(stage, run := await _testing(stage))
        report = Path(tempfile.mkdtemp(prefix="handrail-report-"), "report.html")
        return stage.held, shutil.copyfile(run / report.name, report)
