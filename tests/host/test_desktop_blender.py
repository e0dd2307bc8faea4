"""Real Blender, driven by input alone, beside DSH's page on the same display."""

from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from handrail.rehearsal import ScriptedModel
from handrail.testing.browser.installed import find_browser
from tests.display import Display
from tests.host.desk import audit, code_in, hand, parsed, turn
from tests.host.page import open_workspace, send, serving, session_of
from tests.waiting import TIMEOUT, eventually

STEPS = [
    hand("move_mouse", x=400, y=300),  # Keys go to the area under the pointer.
    hand("move_mouse", x=405, y=305, look=True),
    hand("batch", actions=[{"action": "press_key", "keys": key} for key in ("x", "enter")], look=True),
    hand("press_key", keys="shift+a", look=True),
    hand("screenshot"),
    hand("batch", actions=[{"action": "press_key", "keys": key} for key in "mc"], look=True),
    hand("click", x=1074, y=588, look=True),  # Modifiers
    hand("click", x=1180, y=365, look=True),  # Add Modifier
    hand("click", x=870, y=744, look=True),  # Subdivision Surface
    hand("click", x=1202, y=455, look=True),  # Levels Viewport
    hand("press_key", keys="ctrl+a"),
    hand("type_text", text="2"),
    hand("press_key", keys="enter", look=True),
    hand("press_key", keys="ctrl+s", look=True),
    hand("click", x=1120, y=719, look=True),  # Save
]
ABOVE_THE_STATUS_BAR = hand("screenshot", region=[0, 0, 1280, 775])
CHECK = """
import bpy
(cube,) = (thing for thing in bpy.data.objects if thing.type == "MESH")
assert len(cube.data.vertices) == 8 and not cube.material_slots, "it is the default cube"
assert [(modifier.type, modifier.levels) for modifier in cube.modifiers] == [("SUBSURF", 2)]
assert len(cube.evaluated_get(bpy.context.evaluated_depsgraph_get()).data.vertices) == 98
print("A new cube, subdivided twice")
"""
ON_SCREEN = """element => {
    const box = element.getBoundingClientRect(), border = (outerWidth - innerWidth) / 2
    const [left, top] = [screenX + border, screenY + outerHeight - innerHeight - border]
    return [left + box.x + box.width / 2, top + box.y + box.height / 2].map(Math.round)
}"""


def headed_page(playwright, display):
    options = {"headless": False, "env": display.application_env, "args": ["--window-position=0,0", "--disable-gpu"]}
    browser = playwright.chromium.launch(executable_path=find_browser(None), **options)
    context = browser.new_context(locale="en-US", no_viewport=True)
    context.add_init_script("Object.defineProperty(Navigator.prototype, 'onLine', {get: () => true})")
    context.set_default_timeout(TIMEOUT * 1000)
    expect.set_options(timeout=TIMEOUT * 1000)
    return context.new_page()


@pytest.mark.long
def test_a_cube_is_modelled_and_saved_with_its_chords_approved_by_real_clicks(tmp_path):
    home, workspace = tmp_path / ".dsh", tmp_path / "work"
    workspace.mkdir()
    with (
        Display(tmp_path) as display,
        ScriptedModel() as model,
        serving(home, model, display.env) as (url, _),
        sync_playwright() as playwright,
    ):
        page = headed_page(playwright, display)
        open_workspace(page, url, workspace)
        display.await_title("DeepSeek Harness")
        browser = display.xdotool("getactivewindow")
        send(page, "/desktop-hand authorize input 120 200")
        expect(page.get_by_text("actions 0/200")).to_be_visible()
        at_the_host = [hand("click", x=600, y=500), hand("press_key", keys="enter"), hand("type_text", text="yes")]
        assert list(map(code_in, turn(page, model, at_the_host))) == ["host-window"] * 3

        with display.blender() as blender:
            its_window = display.xdotool("getactivewindow")

            def in_blender(call):
                """Sending a message brings the browser to the front, so the person then switches back."""

                def step():
                    display.xdotool("windowactivate", "--sync", its_window, "mousemove", 640, 5)
                    blender.idle()
                    return call

                return step

            script = model.script(in_blender(hand("foreground_window")), hand("get_pointer"), *STEPS, "It is saved.")
            send(page, script.prompt)
            for chord in ("shift+a", "ctrl+a", "ctrl+s"):
                card = page.locator("[data-approval-key]", has_text=f'Press {chord} in "Blender')
                button = card.get_by_role("button", name="Allow once")
                expect(button).to_be_visible()
                display.xdotool("windowactivate", "--sync", browser)
                button.click(trial=True)  # Waits until it stands still.
                display.xdotool("mousemove", *button.evaluate(ON_SCREEN), "click", 1)
            expect(page.get_by_text("It is saved.")).to_be_visible()
            window, _, *results = map(parsed, script.results)
            assert ("Blender" in window["title"], window["sensitive"]) == (True, False)
            assert [result.get("actionsUsed") for result in results] == [1, 2, 4, 5, None, *range(7, 17)]
            assert all(result["changed"] for result in results[2:] if "changed" in result)
            assert "untitled.blend" in results[-1]["window"]

            before = Path(parsed(*turn(page, model, in_blender(ABOVE_THE_STATUS_BAR)))["path"]).read_bytes()
            display.xdotool("windowactivate", "--sync", its_window, "mousemove", 400, 300, "key", "Pause")
            eventually((flag := home / "desktop-hand/emergency-stop.json").exists)
            send(page, "/desktop-hand resume")
            eventually(flag.exists, equals=False)
            assert Path(parsed(*turn(page, model, in_blender(ABOVE_THE_STATUS_BAR)))["path"]).read_bytes() == before

        check = ["--python-exit-code", 1, "--python-expr", CHECK]
        assert "subdivided twice" in display.run(
            *display.blender_command, "-b", "--factory-startup", "untitled.blend", *check
        )
        inputs, seen = (audit(home, session_of(page), kind) for kind in ("input", "observe"))
    assert {record["action"] for record in inputs} == {"move_mouse", "press_key", "click", "type_text"}
    assert [record["text"] for record in inputs if "text" in record] == [
        {"length": 1, "preview": "2…", "redacted": True}
    ]
    assert {record["action"] for record in seen} == {"foreground_window", "get_pointer", "screenshot"}
