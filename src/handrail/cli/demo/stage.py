"""What `handrail demo` plays on: the real host in a throwaway home, a scripted model, a small site and the terminal."""

import json
import queue
import textwrap
import threading
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from dataclasses import dataclass, field
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

from rich.console import Console

from handrail.core.language import Text, system_language
from handrail.core.places import STORES
from handrail.core.support.files import scratch_folder
from handrail.core.support.paths import NATIVE
from handrail.core.support.settings import editing, settings_file
from handrail.dsh.driver import Driver, drive
from handrail.dsh.launch import Launch
from handrail.rehearsal import Call, Result, ScriptedModel, Step

_TASK = Text("Please tidy up.", "请整理一下。")
_TITLE = Text("Tidying", "整理")


@dataclass
class Stage:
    root: Path
    model: ScriptedModel
    host: Driver
    origin: str
    """Serves the folder `shop`."""
    cards: queue.Queue[Any]
    """What has been sent to the Lark webhook."""
    console: Console = field(default_factory=lambda: Console(markup=False, highlight=False, emoji=False))
    held: bool = True

    @property
    def home(self) -> Path:
        return self.root / "home"

    def show(self, text: Text | str, style: str = "", indent: int = 0) -> None:
        words = text if isinstance(text, str) else text.of(system_language())
        self.console.print(
            textwrap.indent(words.replace(str(self.root), "<demo>"), " " * indent), style=style, soft_wrap=True
        )

    def scene(self, title: Text) -> None:
        self.console.print()
        self.show(title, "bold")

    def check(self, holds: bool, claim: Text) -> None:
        self.held &= holds
        self.show(Text.lines("ok" if holds else "FAILED", claim, separator=": "), "green" if holds else "bold red", 2)

    async def open(self, name: str) -> tuple[Path, str]:
        (workspace := self.root / name).mkdir()
        return workspace, await self.host.open(workspace)

    async def act(self, session: str, *steps: Step) -> list[Result]:
        self.model.untagged = script = self.model.script(*steps)
        await self.host.say(session, _TASK.of(system_language()))
        return script.results

    async def attempt(self, session: str, call: Call, *later: Step) -> Result:
        """The agent's call. Of a refusal only the reason is shown, and not the advice to the model."""
        (result,) = await self.act(session, call, *later)
        self.show(
            f"> {call.args.get('command') or ' '.join([call.tool, *map(str, list(call.args.values())[:1])])}", "cyan", 2
        )
        if result.is_error:
            self.show(result.text.removeprefix("Error: ").partition("\n")[0], "yellow", 4)
        else:
            self.show(result.text.strip(), indent=4)
        return result

    async def type(self, session: str, line: str) -> None:
        """The person's command."""
        self.show(f"> {line}", "magenta", 2)
        self.show((await self.host.say(session, line)).text, indent=4)


@asynccontextmanager
async def staged() -> AsyncIterator[Stage]:
    cards: queue.Queue[Any] = queue.Queue()
    with scratch_folder("handrail-demo-") as folder:
        root = Path(NATIVE.resolve(str(folder)))
        with ScriptedModel() as model, _serving(root / "shop", cards) as origin:
            model.completer = lambda _: _TITLE.of(system_language())
            with editing(settings_file(root / "home", STORES["notify"])) as notify:
                notify["webhookUrl"] = f"{origin}/open-apis/bot/v2/hook/demo"
            with editing(settings_file(root / "home", STORES["desktop"])) as desktop:
                desktop["approval"] = {"fileMutations": "grant"}
            env = {**model.env, "DSH_PERMISSION_MODE": "danger-full-access"}
            async with drive(Launch(root / "home", "web", ["--no-open", "--port", "0"], env=env)) as host:
                yield Stage(root, model, host, origin, cards)


@contextmanager
def _serving(folder: Path, cards: queue.Queue[Any]) -> Iterator[str]:
    class Site(SimpleHTTPRequestHandler):
        def do_POST(self) -> None:
            cards.put(json.loads(self.rfile.read(int(self.headers["content-length"]))))
            self.send_response(200)
            self.end_headers()
            self.wfile.write(b'{"code": 0}')

        def log_message(self, format: str, *args: object) -> None:
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Site, directory=folder)) as server:
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()
