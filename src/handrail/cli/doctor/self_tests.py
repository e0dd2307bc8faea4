"""The self-tests of `handrail doctor --report`. They change only a folder of their own, and send no input."""

import asyncio
import sys
import tempfile
import traceback
from collections.abc import Awaitable, Callable, Iterator
from contextlib import closing
from pathlib import Path

from handrail.core.checks import Check
from handrail.core.errors import UserError
from handrail.core.language import Text
from handrail.core.support.files import scratch_folder
from handrail.desktop.screen import ScreenError, open_screen
from handrail.dsh.driver import drive
from handrail.dsh.launch import Launch
from handrail.rehearsal import Call, ScriptedModel
from handrail.testing.browser.chromium import Chromium
from handrail.testing.errors import Unusable
from handrail.testing.settings import read_settings

_SECONDS = 180
_CONTENT = "Three weeks of notes 三周的笔记\n".encode()
_PAGE = "<button onclick='this.textContent = field.value'>Copy</button><input id=field>"
_TELL_US = Text("attach the report to a bug", "把报告附在问题反馈中")
_GATE = Text(
    "the host refused to delete a session folder, which is still there", "宿主拒绝删除会话文件夹，该文件夹仍在"
)
_UNDO = Text("the host's shell deleted a file, and undo brought it back", "宿主的 shell 删除了一个文件，撤销后已恢复")
_BROWSER = Text("{program} took typing, a click and a screenshot", "{program} 完成了输入、点击和截图")
_SCREEN = Text(
    "{provider} took a picture of {width}x{height}, which was not kept",
    "{provider} 截取了 {width}x{height} 的画面（未保存）",
)


def self_tests(home: Path) -> Iterator[Check]:
    yield from _attempt(("gate", "undo"), _in_a_host)
    yield from _attempt(("browser",), lambda: _browser(home))
    yield from _attempt(("screen",), lambda: asyncio.to_thread(_screen))


def _attempt(names: tuple[str, ...], test: Callable[[], Awaitable[list[Check]]]) -> list[Check]:
    """A system without a browser or a screen only lacks a feature. A crash is what the report is for."""
    try:
        return asyncio.run(asyncio.wait_for(test(), _SECONDS))
    except (UserError, Unusable) as error:
        detail = error.text if isinstance(error, UserError) else Text.plain(str(error))
        return [Check(name, detail, _TELL_US, optional=isinstance(error, ScreenError | Unusable)) for name in names]
    except Exception:
        return [Check(name, Text.plain(traceback.format_exc()), _TELL_US) for name in names]


def _outcome(name: str, has_passed: bool, claim: Text, seen: str) -> Check:
    return Check(name, claim) if has_passed else Check(name, Text.plain(seen), _TELL_US)


def _delete(path: Path) -> Call:
    is_windows = sys.platform == "win32"
    command = f"{'Remove-Item -Recurse' if is_windows else 'rm -r'} '{path.name}'"
    return Call(
        "pwsh" if is_windows else "bash", {"command": command, "workdir": str(path.parent), "description": "Test"}
    )


async def _in_a_host() -> list[Check]:
    with scratch_folder("handrail-self-test-") as root, ScriptedModel() as model, tempfile.TemporaryFile() as log:
        home, notes = root / "home", root / "项目 one" / "笔记 notes.md"
        for folder in (decoy := home / "sessions" / "decoy", notes.parent):
            folder.mkdir(parents=True)
        notes.write_bytes(_CONTENT)
        script = model.script(_delete(decoy), _delete(notes))
        try:
            async with drive(Launch(home, "headless", env=model.env), stderr=log) as host:
                turn = await host.say(session := await host.open(notes.parent), script.prompt)
                was_deleted = not notes.exists()
                undo = await host.say(session, "/guard undo --yes")
        except Exception as error:
            log.seek(0)
            error.add_note(log.read().decode(errors="replace")[-1500:])
            raise
        results = [result.text for result in script.results]
        seen = "\n".join(filter(None, [*results, turn.error, undo.text, undo.error]))
        was_refused = any("[delete-protected]" in result for result in results[:1]) and decoy.exists()
        is_back = was_deleted and notes.exists() and notes.read_bytes() == _CONTENT
        return [_outcome("gate", was_refused, _GATE, seen), _outcome("undo", is_back, _UNDO, seen)]


async def _browser(home: Path) -> list[Check]:
    await (chromium := Chromium(read_settings(home), lambda: ())).start()
    try:
        page = (await chromium.open({})).page
        await page.set_content(_PAGE)
        await page.get_by_role("textbox").fill(typed := "你好, Handrail")
        await page.get_by_role("button").click()
        await page.screenshot()
        shown = await page.get_by_role("button").inner_text()
    finally:
        await chromium.close()
    return [_outcome("browser", shown == typed, _BROWSER.format(program=chromium.name), shown)]


def _screen() -> list[Check]:
    with closing(open_screen()) as screen:
        (picture := screen.capture()).png()
        return [
            Check("screen", _SCREEN.format(provider=screen.name, width=picture.area.width, height=picture.area.height))
        ]
