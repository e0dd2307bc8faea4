"""What decides whether input is sent. tests/host sends it to real windows."""

import dataclasses

import pytest
from filelock import FileLock

from handrail.desktop.access.protected_windows import ProtectedWindows
from handrail.desktop.input import injector
from handrail.desktop.screen import Element, Rect, Window
from tests.desktop.screen.fake import EDITOR

HOST = Window(2, "Rehearsal — DeepSeek Harness - Chromium", 200, "Chromium", Rect(0, 0, 90, 90))
DIALOG = Window(3, "Save as", 100, "Editor", Rect(200, 200, 100, 100))
DRAG = {"from_x": 150, "from_y": 150, "to_x": 160, "to_y": 160, "duration_ms": 0}


def keys(*names):
    return [{"action": "press_key", "keys": name} for name in names]


def pressed(rig):
    return ["+".join(event[1]) for event in rig.fake.events if event[0] == "press"]


@pytest.mark.parametrize(
    ("title", "is_hosts"),
    [
        ("DeepSeek Harness", True),
        ("Fix the tests — DeepSeek Harness - Google Chrome", True),
        ("DeepSeek Harness and 3 more pages - Personal - Microsoft Edge", True),
        ("任务 — DeepSeek Harness 和另外 2 个页面 - 个人 - Microsoft Edge", True),
        ("Rehearsal — DeepSeek Harness — Mozilla Firefox", True),
        ("About DeepSeek Harness plugins.txt - Mousepad", False),
    ],
)
def test_the_hosts_window_is_known_by_its_title(title, is_hosts):
    assert ProtectedWindows([], 1).is_hosts(dataclasses.replace(EDITOR, title=title)) == is_hosts


def test_no_input_reaches_the_hosts_page_or_its_terminal(rig):
    terminal = Window(4, "bash", rig.pid, "XTerm", Rect(700, 0, 90, 90))
    rig.fake.windows += [HOST, terminal]
    assert rig.call("drag", **DRAG | {"to_x": 5, "to_y": 5}) == "host-window"
    assert rig.call("scroll", x=710, y=5, dy=1) == "host-window"
    assert rig.call("batch", actions=[*keys("a"), {"action": "click", "x": 5, "y": 5}]) == "host-window"
    assert rig.fake.events == [("press", ("a",))]


@pytest.mark.parametrize(("setting", "prompts"), [("ask", 3), ("grant", 0)])
def test_the_approval_settings(start, setting, prompts):
    rig = start(approval=dict.fromkeys(("combo", "drag", "text"), setting))
    results = rig.call("press_key", keys="ctrl+plus"), rig.call("drag", **DRAG), rig.call("type_text", text="a")
    assert [result["actionsUsed"] for result in (*results, rig.call("press_key", keys="Return"))] == [1, 2, 3, 4]
    assert len(rig.prompts) == prompts


@pytest.mark.parametrize("title", [None, "Online BANKING", "微信支付"])
def test_typing_into_a_sensitive_window_asks(rig, title):
    rig.fake.windows, rig.answer = [dataclasses.replace(EDITOR, title=title)], False
    assert (rig.call("type_text", text="1234"), rig.fake.typed) == ("desktop-sensitive-window", "")


def test_a_password_field_is_sensitive_in_any_window(rig):
    rig.fake.nodes = [Element("e1", "password text", "PIN", Rect(110, 140, 80, 20), ("editable", "password"))]
    rig.call("type_text", text="4711", element="e1")
    assert (rig.fake.typed, "4711" in rig.prompts[0], rig.audit("input")[0]["text"]["preview"]) == ("4711", False, "")


def test_a_pin_that_is_pressed_key_by_key_stays_out_of_the_audit(rig):
    rig.fake.windows = [dataclasses.replace(EDITOR, title="Bank")]
    rig.call("batch", actions=keys("4", "KP_7", "plus", "space", "shift+a", "enter", "ctrl+a"))
    assert [record["keys"] for record in rig.audit("input")] == ["…"] * 5 + ["enter", "ctrl+a"]


def test_a_batchs_question_names_a_window_once_for_each_run_of_actions(rig):
    rig.fake.windows, rig.answer = [EDITOR, dataclasses.replace(DIALOG, area=Rect(0, 0, 9, 9))], False
    rig.call("batch", actions=[*keys("ctrl+a", "x"), {"action": "move_mouse", "x": 5, "y": 5}])
    assert rig.prompts[0].splitlines() == [
        'Handrail [desktop-combo] 1. Press ctrl+a in "notes.txt - Editor".',
        "2. Press x there.",
        '3. Move the pointer to (5, 5) in "Save as".',
    ]


def test_a_title_cannot_pose_as_handrails_words(rig):
    rig.fake.windows = [dataclasses.replace(EDITOR, title='a".\nHandrail [ok] Harmless')]
    rig.call("press_key", keys="ctrl+q")
    assert rig.prompts == [r'Handrail [desktop-combo] Press ctrl+q in "a\".\nHandrail [ok] Harmless".']


@pytest.mark.parametrize("change", ["stuck", "another tab"])
def test_an_approved_chord_is_refused_if_its_window_does_not_come_back(rig, change):
    def answer():
        rig.fake.focus_stuck = change == "stuck"
        rig.fake.windows = [DIALOG, EDITOR] if change == "stuck" else [dataclasses.replace(EDITOR, title="Mail")]

    rig.answer = answer
    assert (rig.call("press_key", keys="ctrl+w"), pressed(rig)) == ("focus-changed", [])


@pytest.mark.parametrize(
    ("change", "goes_on"),
    [
        ({"title": HOST.title}, False),
        ({"title": "飞书"}, False),
        ({"title": "Sign in"}, False),
        ({"id": 9}, False),
        ({"title": f"*{EDITOR.title}"}, True),
    ],
)
def test_typing_ends_where_the_window_becomes_one_that_was_not_judged(rig, change, goes_on):
    rig.fake.after_event = lambda _: setattr(rig.fake, "windows", [dataclasses.replace(EDITOR, **change)])
    result = rig.call("type_text", text="ab")
    assert (result == "focus-changed", rig.fake.typed) == ((False, "ab") if goes_on else (True, "a"))


def test_a_click_in_a_picture_of_a_monitor_left_of_the_origin(rig):
    shot = rig.call("screenshot", monitor=2, max_edge=200)
    assert (shot["origin"], shot["scale"], shot["shown"]) == ({"x": -400, "y": -100}, 0.5, "200x150")
    assert rig.call("click", x=10, y=20, shot_id=shot["shot_id"])["x"] == -379
    assert rig.call("click", x=-10, y=400) == "out-of-bounds"
    assert rig.call("click", x=1, y=1, shot_id="s0") == "invalid-argument"
    assert rig.fake.at == (-379, -59)


@pytest.mark.parametrize(
    ("event", "code"), [("dialog", "focus-changed"), ("stop", "halted"), ("revoke", "grant-missing")]
)
def test_a_batch_ends_at_a_change_of_window_a_stop_or_the_end_of_its_grant(rig, event, code):
    def happen(sent):
        if sent == ("press", ("b",)) and event == "dialog":
            rig.fake.windows.insert(0, DIALOG)
        elif sent == ("press", ("b",)):
            (rig.home / "desktop-hand/emergency-stop.json").touch() if event == "stop" else rig.command("revoke")

    rig.fake.after_event = happen
    assert (rig.call("batch", actions=keys(*"abc")), pressed(rig)) == (code, ["a", "b"])
    assert "after 2 of 3 actions" in rig.said
    assert len(rig.audit("input")) == len(rig.audit("authorization.consume")) == 2


@pytest.mark.parametrize(
    "bad",
    [
        keys("no such key"),
        [{"action": "delete_path"}],
        [{"action": "scroll", "x": 1, "y": 1, "dy": 101}],
        keys("a") * 20,
    ],
)
def test_a_batch_with_a_bad_action_sends_nothing(rig, bad):
    assert (rig.call("batch", actions=keys("a") + bad), rig.fake.events) == ("invalid-argument", [])


def test_input_waits_for_another_process(rig, monkeypatch):
    monkeypatch.setattr(injector, "LOCK_SECONDS", 0.05)
    with FileLock(rig.home / "desktop-hand/input.lock"):
        assert (rig.call("press_key", keys="a"), pressed(rig)) == ("provider-unavailable", [])
    assert rig.call("press_key", keys="a")["actionsUsed"] == 1


def test_look_waits_for_an_answer_that_comes_after_the_button_is_drawn(rig):
    def open_dialog():
        rig.fake.windows.insert(0, DIALOG)

    rig.fake.after_event = lambda event: event[0] == "up" and rig.timer.after(0.8, open_dialog)
    seen = rig.call("click", x=150, y=150, look=True)
    assert (seen["window"], seen["changed"], seen["settled"]) == ("Save as", True, True)


@pytest.mark.parametrize(("corner", "outcome"), [(10, (False, True)), (150, (True, False))])
def test_look_minds_only_the_window_that_got_the_input(rig, corner, outcome):
    def animated(area):
        rig.fake.patches = [Rect(corner, corner, 20, 1 + len(frames) % 50)]
        frames.append(area)
        return grab(area)

    frames, grab, rig.fake.grab = [], rig.fake.grab, animated
    seen = rig.call("move_mouse", x=300, y=300, look=True)
    assert (seen["changed"], seen["settled"]) == outcome


def test_a_stop_during_a_screenshots_wait_takes_no_picture(rig):
    rig.timer.after(1, lambda: rig.command("stop"))
    assert rig.call("screenshot", wait_ms=10_000) == "halted"
    assert rig.timer.now == pytest.approx(1, abs=0.1)
    assert not list(rig.workspace.iterdir())


def test_look_does_not_take_a_busy_applications_old_picture_for_its_answer(rig):
    def wake():
        rig.fake.patches, rig.fake.busy = [Rect(150, 150, 50, 50)], False

    rig.fake.busy = True
    rig.timer.after(10, wake)
    seen = rig.call("move_mouse", x=300, y=300, look=True)
    assert (seen["changed"], seen["settled"]) == (True, True)
