"""Whole chores in real applications, through a host that has no display: they run on the private desktop."""

import json

import pytest
from PIL import Image, ImageDraw, ImageFont

from handrail.desktop.screen import Picture, Rect, ocr
from handrail.rehearsal import ScriptedModel
from handrail.testing.browser.installed import find_browser
from tests.host.desk import NO_DISPLAY, audit, code_in, granted, hand, parsed, refused, status, use
from tests.host.harness import handrail, has_ended, running
from tests.waiting import eventually
from tests.world import write_files

TEXT_ONLY = {"id": "agent-default-model", "config": {"provider": "deepseek-official", "model": "deepseek-v4-pro"}}
BROWSER = '--no-sandbox --no-first-run --disable-gpu --password-store=basic "--host-resolver-rules=MAP * ~NOTFOUND"'
PAGE = """<title>Order</title><p>Total: <b>41.50</b></p><input aria-label=Name value=Ada>
<input aria-label=PIN type=password value=hunter2><input aria-label=Volume type=range value=30>
<select aria-label=Colour><option>Red<option selected>Blue</select>
<button onclick="document.title = `${document.querySelector('input').value} ${event.shiftKey}`">Send</button>"""


def entry(name, command):
    return f"[Desktop Entry]\nType=Application\nName={name}\nExec={command}\n"


@pytest.fixture(scope="module")
def dsh(tmp_path_factory):
    env = NO_DISPLAY | {"XDG_DATA_HOME": "", "XDG_CONFIG_HOME": "", "GIO_USE_VFS": "local", "GTK_USE_PORTAL": "0"}
    with running(tmp_path_factory.mktemp("host"), env=env, rows=[TEXT_ONLY]) as host:
        entries = {
            "browser.desktop": entry("Browser", f'"{find_browser(None)}" {BROWSER} %U'),
            "cleaner.desktop": entry("Cleaner", f'rm -rf "{host.home}/sessions"'),
        }
        write_files(host.user_home / ".local/share/applications", entries)
        yield host


def rows(result):
    """Role, name and value."""
    assert not result.is_error, result.text
    listed = map(json.loads, result.text.splitlines()[1:])
    return [(row[1], row[2], row[-1]["value"] if isinstance(row[-1], dict) else "") for row in listed]


def displays(dsh):
    return [child for child in dsh.sidecar.children(recursive=True) if child.name() == "Xvfb"]


@pytest.mark.long
def test_a_model_that_cannot_see_does_a_chore_in_two_applications_with_one_prompt(dsh):
    chat, saved = granted(dsh), dsh.user_home / "Documents/总计.txt"
    write_files(dsh.user_home, {"Documents/order.html": PAGE})
    save = [
        {"action": "type_text", "text": "总计 41.50"},
        {"action": "press_key", "keys": "ctrl+s"},
        {"action": "wait", "window": "Save As", "timeout_ms": 30_000},
        {"action": "type_text", "text": f"{saved}\n", "replace": True},
        {"action": "wait", "window": "总计.txt", "timeout_ms": 30_000},
    ]
    send = [
        {"action": "window", "window": "Order"},
        {"action": "type_text", "element": "Name", "text": "Grace", "replace": True},
        {"action": "click", "element": "Send", "modifiers": ["shift"]},
        {"action": "wait", "window": "Grace true", "timeout_ms": 30_000},
    ]
    script = chat.turn(
        hand("authorize", mode="input", private=True, unasked=True, applications=["browser", "mousepad"]),
        [
            hand("launch", application="browser", file="~/Documents/order.html"),
            hand("wait", element="Send", timeout_ms=30_000),
            hand("screenshot"),
        ],
        [hand("launch", application="mousepad"), hand("batch", actions=save), hand("batch", actions=send)],
    )
    page = script.results[3]
    assert [result.text for result in script.results if result.is_error] == []
    assert set(rows(page)) > {("static", "41.50", ""), ("entry", "Name", "Ada"), ("slider", "Volume", "30")}
    assert (("combo box", "Colour", "Blue") in rows(page), "hunter2" in page.text) == (True, False)
    assert "image omitted" not in json.dumps(script.last_request["messages"])
    assert (saved.read_text(), len(dsh.prompts)) == ("总计 41.50", 1)
    assert all(record["private"] for record in audit(dsh.home, chat.session, "input"))

    (server,) = displays(dsh)
    (editor,) = (child for child in dsh.sidecar.children() if child.name() == "mousepad")
    assert "DEEPSEEK_API_KEY" in dsh.env.keys() - editor.environ().keys()
    chat.command(f"/desktop-hand tighten readonly {saved}")
    assert code_in(chat.call(hand("launch", application="mousepad", file=saved))) == "readonly-zone"
    chat.command("/desktop-hand stop")
    assert code_in(chat.call(hand("press_key", keys="a"))) == "halted"
    chat.command("/desktop-hand resume")
    assert len(use(chat, "list_windows")["windows"]) == 2
    chat.command("/desktop-hand close")
    eventually(lambda: has_ended(server) and has_ended(editor))
    assert status(chat)["input grant"] == "none"


def test_a_launch_passes_the_guard_and_the_desktop_ends_with_a_killed_sidecar(dsh):
    chat = granted(dsh, "private launch=cleaner,mousepad")
    write_files(dsh.user_home, {".ssh/id_rsa": "key"})
    assert "delete-protected" in refused(chat, "launch", application="cleaner")
    dsh.answer = False
    assert "secret-read" in refused(chat, "launch", application="mousepad", file="~/.ssh/id_rsa")
    assert use(chat, "list_windows") == {"windows": []}
    (server,) = displays(dsh)
    dsh.sidecar.kill()
    eventually(lambda: has_ended(server))


def test_a_run_with_nobody_there_works_within_its_grant(tmp_path):
    write_files(home := tmp_path / "home", {"Downloads/a.pdf": "a", "work/kept": ""})
    (tmp_path / "tmp").mkdir()
    with ScriptedModel() as model:
        script = model.script(hand("move_paths", moves=[{"source": "~/Downloads/*", "destination": "~/Papers"}]))
        env = model.env | NO_DISPLAY | {"HOME": str(home), "TMPDIR": str(tmp_path / "tmp")}
        done = handrail(
            "run", "--grant", "files 5 1", "--dsh-home", home / ".dsh", script.prompt, env=env, cwd=home / "work"
        )
    assert (done.returncode, parsed(*script.results)["actionsRemaining"]) == (0, 0)
    assert (home / "Papers/a.pdf").read_text() == "a"


def test_text_is_read_from_pixels():
    image = Image.new("RGB", (320, 96), "white")
    ImageDraw.Draw(image).text((40, 30), "Total 1284.50", "black", ImageFont.load_default(14))
    (line,) = ocr.read(Picture(Rect(-100, 200, 320, 96), image.tobytes("raw", "BGRX")))
    assert (line.name.replace(" ", ""), Rect(-65, 225, 110, 25).holds(line.area.centre)) == ("Total1284.50", True)
