"""The screen tools through the host, on a real display with a real editor."""

import base64
import io
import json
import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from PIL import Image

from tests.host.desk import (
    audit,
    code_in,
    desk,
    files_holding,
    granted,
    hand,
    parsed,
    refused,
    restart_sidecar,
    status,
    use,
)
from tests.host.harness import handrail
from tests.waiting import eventually

IN_THE_EDITOR = {"x": 640, "y": 400}
LONG_TEXT = "".join(f"{chr(0x4E00 + number % 500)}A" for number in range(5000))


@pytest.fixture(scope="module")
def dsh(tmp_path_factory):
    with desk(tmp_path_factory.mktemp("host")) as host, host.display.mousepad() as editor:
        host.editor = editor
        yield host


@pytest.fixture
def editor(dsh):
    dsh.display.xdotool("windowactivate", "--sync", dsh.editor.window)
    dsh.editor.clear()
    return dsh.editor


@pytest.fixture
def flag(dsh):
    yield (file := dsh.home / "desktop-hand/emergency-stop.json")
    if file.exists():
        dsh.chat().command("/desktop-hand resume")


def pointer(dsh):
    return tuple(map(int, re.findall(r"[xy]:(\d+)", dsh.display.xdotool("getmouselocation"))))


def rename(dsh, window, title):
    with dsh.display.connected() as x:
        name, kind = x.intern_atom("_NET_WM_NAME"), x.intern_atom("UTF8_STRING")
        x.create_resource_object("window", window).change_property(name, kind, 8, title.encode())
        x.sync()


def test_a_fresh_start_names_the_hotkey_and_opens_no_screen(dsh):
    chat = granted(dsh)
    eventually(lambda: dsh.log, lambda log: "[desktop-hand] emergency-stop hotkey: Pause" in log)
    assert status(chat).items() >= {"hotkey": "Pause", "provider": "not started", "halted": "no"}.items()
    assert use(chat, "get_pointer")["monitors"] == [{"x": 0, "y": 0, "width": 1280, "height": 800}]
    assert use(chat, "foreground_window") == {"title": dsh.display.title(), "sensitive": False}
    assert status(chat)["provider"] == "x11"
    assert "input authorization is missing, expired or exhausted: " in refused(chat, "screenshot")


def test_a_screenshot_reaches_the_model_and_a_click_in_its_pixels_lands(dsh, editor):
    chat = granted(dsh, "input")
    script = chat.turn(hand("screenshot", max_edge=320))
    shot = parsed(*script.results)
    (image,) = (
        part
        for block in script.last_request["messages"][-1]["content"]
        for part in (block, *block.get("content", ()))
        if part["type"] == "image"
    )
    assert Image.open(io.BytesIO(base64.b64decode(image["source"]["data"]))).size == (320, 200)
    file = Path(shot["path"])
    assert re.fullmatch(r"\.desktop-hand/screenshots/shot-[\dT.-]+Z\.png", str(file.relative_to(chat.workspace)))
    assert Image.open(file).size == (shot["width"], shot["height"]) == (1280, 800)
    assert (file.stat().st_size, file.stat().st_mode & 0o777) == (shot["bytes"], 0o600)
    assert (chat.workspace / ".desktop-hand/.gitignore").read_text() == "*\n"
    use(chat, "click", x=160, y=100, shot_id=shot["shot_id"])
    assert pointer(dsh) == (642, 402)
    zoomed = use(chat, "screenshot", region=[600, 300, 100, 100])
    use(chat, "move_mouse", x=31, y=36, shot_id=zoomed["shot_id"])
    assert (zoomed["scale"], pointer(dsh)) == (4, (607, 309))

    wrong = [
        hand("click", x=1280, y=0),
        hand("click", x=320, y=0, shot_id=shot["shot_id"]),
        hand("press_key", keys="ctrl+nothing"),
        hand("click", x="left", y=1),
    ]
    assert list(map(code_in, chat.turn(wrong).results)) == ["out-of-bounds"] * 2 + ["invalid-argument"] * 2
    assert (pointer(dsh), editor.text(), dsh.prompts) == ((607, 309), "", [])
    assert len(audit(dsh.home, chat.session, "input-denied")) == 4
    assert status(chat)["input grant"].endswith("actions 2/200")


def test_act_and_see(dsh, editor):
    chat = granted(dsh, "input")
    rows = map(json.loads, chat.call(hand("elements")).text.splitlines()[1:])
    (field,) = (row[0] for row in rows if "editable" in row[7:])
    seen = use(chat, "type_text", text="你好, world 🙂", element=field, look=True)
    assert (editor.text(), seen["changed"], seen["settled"]) == ("你好, world 🙂", True, True)
    assert (seen["window"], len(list(chat.workspace.glob(".desktop-hand/*/*.png")))) == (dsh.display.title(), 1)
    assert '{"value": "你好, world 🙂"}' in chat.call(hand("elements")).text
    steps = [
        {"action": "press_key", "keys": "ctrl+a"},
        {"action": "type_text", "text": "replaced"},
        {"action": "press_key", "keys": "Ctrl+S"},
        {"action": "scroll", **IN_THE_EDITOR, "dy": 1},
        {"action": "drag", "from_x": 600, "from_y": 400, "to_x": 620, "to_y": 420, "duration_ms": 0},
    ]
    assert use(chat, "batch", actions=steps) == {"completed": 5, "actionsUsed": 6, "actionsRemaining": 194}
    eventually(editor.file.read_text, equals="replaced")
    (prompt,) = dsh.prompts
    assert re.search(r"1\. Press ctrl\+a.*2\. Type 8.*3\. Press ctrl\+s.*4\. Scroll.*5\. Drag", prompt, re.DOTALL)
    sent = [record["action"] for record in audit(dsh.home, chat.session, "input")]
    assert sent == ["type_text", *(step["action"] for step in steps)]


def test_approved_keys_go_to_the_window_that_was_named_or_nowhere(dsh, editor):
    chat = granted(dsh, "input")
    with dsh.display.mousepad("other.txt") as other:
        dsh.display.xdotool("windowactivate", "--sync", editor.window)
        dsh.answer = lambda: dsh.display.xdotool("windowactivate", "--sync", other.window) or True
        use(chat, "press_key", keys="shift+a")
        assert (eventually(editor.text), other.text()) == ("A", "")
        assert "other.txt" not in dsh.display.title()

        dsh.display.xdotool("windowactivate", "--sync", other.window)
        dsh.answer = lambda: other.kill() or bool(dsh.display.await_title("notes.txt"))
        assert code_in(chat.call(hand("press_key", keys="shift+b"))) == "focus-changed"
    assert editor.text() == "A"


def test_a_sensitive_window_asks_and_typed_text_reaches_no_log(dsh, editor):
    chat, secrets = granted(dsh, "input", "files"), ("plain-words-7", "口令hunter2", "sk-0123456789abcdefghij")
    use(chat, "type_text", text=secrets[0])
    eventually(editor.text, equals=secrets[0])
    assert not dsh.prompts
    title = dsh.display.await_title("*")  # Marking the change would undo the renaming.
    rename(dsh, editor.window, "My Bank — Sign In")
    assert use(chat, "foreground_window")["sensitive"]
    assert secrets[0] not in chat.call(hand("elements")).text
    use(chat, "type_text", text=secrets[1])
    use(chat, "press_key", keys="q")
    eventually(editor.text, lambda text: text.endswith("q"))
    dsh.answer = False
    refused(chat, "type_text", text=secrets[1])
    refused(chat, "type_text", text=secrets[1] * 2000)
    rename(dsh, editor.window, title)
    assert editor.text() == f"{secrets[0]}{secrets[1]}q"
    assert ["sensitive" in prompt and secrets[1] not in prompt for prompt in dsh.prompts] == [True, True]
    first, second, key = audit(dsh.home, chat.session, "input")
    assert (first["text"], first["sensitiveWindow"]) == ({"length": 13, "preview": "p…", "redacted": True}, False)
    assert (second["text"]["preview"], second["sensitiveWindow"], key["keys"]) == ("", True, "…")

    dsh.answer = True
    use(chat, "batch", actions=[{"action": "press_key", "keys": "ctrl+a"}, {"action": "type_text", "text": secrets[0]}])
    use(chat, "write_file", file_path="~/outside.txt", content=secrets[0])
    use(chat, "delete_path", path="~/outside.txt", reason=f"it held {secrets[2]}")
    # The trash and the checkpoints keep the deleted file itself, so that it can be brought back.
    # A request keeps its question, which shows ordinary text so that the person knows what they approve.
    holding = [file for file in files_holding(dsh.home, *secrets) if not file.name.startswith("requests.")]
    assert files_holding(dsh.home, *secrets[1:]) == []
    assert [file.name for file in holding if "checkpoints" not in file.parts] == ["payload"]
    assert {file.read_bytes() for file in holding} == {secrets[0].encode()}
    assert not any(secret in dsh.log for secret in secrets)


def test_in_larks_window_every_input_asks(dsh, editor):
    chat, title = granted(dsh, "input"), dsh.display.title()
    rename(dsh, editor.window, "飞书")
    dsh.answer = False
    results = chat.turn([hand("click", **IN_THE_EDITOR), hand("press_key", keys="y")]).results
    rename(dsh, editor.window, title)
    assert list(map(code_in, results)) == ["desktop-lark-window"] * 2
    assert (len(dsh.prompts), editor.text()) == (2, "")


def test_no_input_is_sent_while_any_prompt_is_open(dsh, editor):
    typist, asker = granted(dsh, "input"), granted(dsh)
    meanwhile = []
    dsh.answer = lambda: meanwhile.append(typist.call(hand("press_key", keys="y"))) or False
    refused(asker, "authorize", mode="files")
    assert code_in(*meanwhile) == "approval-open"
    use(typist, "press_key", keys="n")
    assert eventually(editor.text) == "n"


def test_a_chord_is_refused_where_the_host_cannot_ask(dsh, editor):
    chat = granted(dsh, "input", full_access=True)
    assert "waits for the person's answer" in refused(chat, "press_key", keys="shift+a")
    assert not audit(dsh.home, chat.session, "input")
    assert [record["code"] for record in audit(dsh.home, chat.session, "gate-denied")] == ["approval-unavailable"]
    assert editor.text() == ""


def interrupted_typing(dsh, chat, interrupt):
    """What the model was told. The editor holds a start of the text, and nothing more arrives."""
    with ThreadPoolExecutor() as pool:
        script = dsh.model.script(hand("type_text", text=LONG_TEXT))
        turn = pool.submit(chat.say, script.prompt)
        eventually(dsh.editor.text)
        interrupt()
        turn.result()
    eventually(dsh.display.keys_down, equals=[])
    return script


def await_typed(editor, sent):
    eventually(editor.text, equals=LONG_TEXT[:sent])


def await_stop(dsh):
    """It takes effect first. Then the flag is written and the screen is closed, and the audit comes last."""
    eventually(lambda: [record["kind"] for record in audit(dsh.home)[-1:]], equals=["emergency.halt"])


def characters_sent(refusal):
    return int(re.search(r"(\d+) characters had been sent", refusal)[1])


def test_pause_ends_typing_at_once_and_only_the_person_resumes(dsh, editor, flag):
    chat = granted(dsh, "input", "files")
    use(chat, "screenshot")
    script = interrupted_typing(dsh, chat, lambda: dsh.display.xdotool("key", "Pause"))
    (result,) = script.results
    sent = characters_sent(result.text)
    assert (code_in(result), sent < len(LONG_TEXT) / 2) == ("halted", True)
    await_typed(editor, sent)
    assert [(record["characters"], record["interrupted"]) for record in audit(dsh.home, chat.session, "input")] == [
        (sent, True)
    ]
    eventually(lambda: dsh.log, lambda log: "EMERGENCY STOP (hotkey)" in log)
    await_stop(dsh)
    written = json.loads(flag.read_bytes())
    assert (written["source"], written["pid"]) == ("hotkey", dsh.sidecar.pid)
    assert json.loads(written["detail"]).keys() == {"hotkey", "at"}
    shown = status(chat)
    assert (shown["halted"][:20], shown["provider"]) == ("YES (source: hotkey,", "not started")

    blocked = [hand("screenshot"), hand("get_pointer"), hand("click", **IN_THE_EDITOR), hand("delete_path", path="a")]
    script = chat.turn([*blocked, hand("status"), hand("revoke", mode="files"), hand("emergency_stop")])
    assert list(map(code_in, script.results)) == ["halted"] * 4 + [None] * 3
    assert re.search("operations are emergency-stopped.*操作已被用户中止", script.results[0].text, re.DOTALL)
    assert "【桌面操控手】操作已被用户中止（来源：hotkey）" in json.dumps(script.last_request, ensure_ascii=False)
    assert chat.command("/desktop-hand resume").startswith("Desktop Hand emergency stop cleared (halted=false)")
    assert (flag.exists(), status(chat)["halted"]) == (False, "no")
    use(chat, "screenshot")
    await_typed(editor, sent)


@pytest.mark.parametrize("source", ["slash-command", "tool", "hotkey"])
def test_a_stop_covers_every_conversation(dsh, flag, source):
    other, chat = granted(dsh, "input"), granted(dsh)
    if source == "hotkey":
        dsh.display.xdotool("key", "Pause")
    elif source == "tool":
        assert re.match("Desktop Hand stopped.*halted: true", chat.call(hand("emergency_stop")).text, re.DOTALL)
    else:
        chat.command("/desktop-hand stop")
    await_stop(dsh)
    assert json.loads(flag.read_bytes())["source"] == source
    script = other.turn(hand("screenshot"))
    assert code_in(*script.results) == "halted"
    assert f"操作已被用户中止（来源：{source}）" in json.dumps(script.last_request, ensure_ascii=False)
    chat.command("/desktop-hand resume")
    use(other, "screenshot")
    assert [(record["kind"], record["source"]) for record in audit(dsh.home)[-4:]] == [
        ("emergency-stop", source),
        ("emergency.halt", source),
        ("emergency-reset", "slash-command"),
        ("emergency.reset", "slash-command"),
    ]


def test_the_hosts_stop_button_ends_typing_too(dsh, editor):
    chat = granted(dsh, "input")
    interrupted_typing(dsh, chat, lambda: dsh.wait(dsh.driver.stop(chat.session)))
    (record,) = eventually(lambda: audit(dsh.home, chat.session, "input-denied"))
    sent = characters_sent(record["error"])
    assert sent < len(LONG_TEXT) / 2
    await_typed(editor, sent)


def test_typing_ends_when_its_window_turns_to_the_hosts_page(dsh, editor):
    chat, title = granted(dsh, "input"), dsh.display.title()
    (result,) = interrupted_typing(dsh, chat, lambda: rename(dsh, editor.window, "DeepSeek Harness - Chromium")).results
    rename(dsh, editor.window, title)
    assert code_in(result) == "focus-changed"
    await_typed(editor, characters_sent(result.text))


def test_an_input_budget_and_its_revocation(dsh):
    chat = granted(dsh)
    assert "actions 0/3" in chat.command("/desktop-hand authorize input 60 3")
    moves = [hand("move_mouse", x=x, y=10) for x in (1, 2, 3, 4)]
    *made, fourth, shot = chat.turn([*moves, hand("screenshot")]).results
    assert [(result["actionsUsed"], result["actionsRemaining"]) for result in map(parsed, made)] == [
        (1, 2),
        (2, 1),
        (3, 0),
    ]
    assert ["(used 3/3)" in fourth.text, "(used 3/3)" in shot.text] == [True, True]
    assert pointer(dsh) == (3, 10)
    assert status(chat)["input grant"].endswith("actions 3/3")
    assert len(audit(dsh.home, chat.session, "authorization.consume")) == 3
    chat.command("/desktop-hand authorize input")
    chat.command("/desktop-hand revoke input")
    assert code_in(chat.call(moves[3])) == "grant-missing"


def test_the_self_check_sends_no_input(dsh, editor):
    before, home = pointer(dsh), dsh.root / "unused"
    done = handrail("doctor", "desktop", "--dsh-home", home, env=dsh.env | dsh.display.env)
    steps = {step["name"]: step["ok"] for step in json.loads(done.stdout)["steps"]}
    assert steps == dict.fromkeys(("screen_info", "pointer", "foreground", "screenshot", "emergency_guard"), True)
    assert Image.open(dsh.root / "tmp/dh-live-home/live-shot.png").size == (1280, 800)
    assert (done.returncode, pointer(dsh), editor.text(), home.exists()) == (0, before, "", False)
    blind = handrail(
        "doctor", "desktop", "--dsh-home", home, env=dsh.env | {"DISPLAY": "", "XDG_SESSION_TYPE": "wayland"}
    )
    assert (blind.returncode, "Wayland" in blind.stdout) == (1, True)


def test_a_configured_hotkey_and_chords_that_the_grant_covers(dsh, editor, flag):
    restart_sidecar(dsh, {"approval": {"combo": "grant"}, "emergency": {"hotkey": "ctrl+F12"}})
    chat = granted(dsh, "input")
    dsh.display.xdotool("key", "Pause")
    use(chat, "press_key", keys="shift+a")
    assert (eventually(editor.text), dsh.prompts) == ("A", [])
    dsh.display.xdotool("key", "ctrl+F12")
    await_stop(dsh)
    assert flag.exists()
