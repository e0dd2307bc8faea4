"""The real widgets of Element Plus and Ant Design are worked, recorded and replayed."""

import json
import sys
from pathlib import Path

import pytest

from handrail.rehearsal.testing import FINISH, act, case, claim, planned, read, submit
from tests.host.runs import ref
from tests.host.verdicts.test_meanings import exported_passes
from tests.site import Reply

LIBRARIES = Path(sys.prefix, "widgets/node_modules")
"""Where scripts/prepare.py installs them."""

FORMS = {
    "element": {
        "depot": "47 号仓", "region": ["浙江", "杭州", "滨江区"], "item": "商品 60", "stages": ["称重", "打包", "拣货"],
        "upload": "选择文件", "urgent": "当日发出", "use": "选用", "save": "保存", "saved": "保存成功",
    },
    "antd": {
        "depot": "Depot 47", "region": ["France", "Brittany", "Rennes"], "item": "Item 60",
        "stages": ["Weigh", "Pack", "Pick"],
        "upload": "Choose file", "urgent": "Same day", "use": "Use", "save": "Save", "saved": "Shipment saved",
    },
}  # fmt: skip


def serve(site, page):
    site.pages |= {"/": page, "/upload": {}, "/save": lambda asked: json.loads(asked.body)}
    for path in (part.partition('"')[0] for part in page.split('"/lib/')[1:]):
        kind = {"content-type": f"text/{'css' if path.endswith('css') else 'javascript'}; charset=utf-8"}
        site.pages[f"/lib/{path}"] = Reply((LIBRARIES / path).read_text(encoding="utf-8"), headers=kind)


def nth(model, line, number):
    """On the first page that the model was shown."""
    view = next(result.text for result in model.untagged.results if "has opened" in result.text)
    lines = [each.split(maxsplit=1) for each in view.splitlines()]
    return {"ref": int([parts[0] for parts in lines if parts[-1].startswith(line)][number])}


@pytest.mark.long
@pytest.mark.parametrize("library", ["element", "antd"])
def test_a_form_of_widgets_is_filled_in_and_replayed(dsh, project, site, size, run_settings, library):
    run_settings()
    form, model = FORMS[library], dsh.model
    page = (Path(__file__).with_name("widgets") / f"{library}.html").read_text(encoding="utf-8")
    serve(site, page)
    (project.folder / "note.txt").write_text("Fragile")
    saved = claim(f'It says "{form["saved"]}"', form["saved"], "shown")
    project.write(f"At {site.origin} ship {form['item']} from {form['depot']}, with note.txt. {saved}")
    _, last, first = form["stages"]
    first_item = form["item"].replace("60", "1")

    def last_button():
        lines = model.untagged.results[-1].text.partition(f'"{form["item"]}"')[2].splitlines()
        return {"ref": int(next(line for line in lines if f'button "{form["use"]}"' in line).split()[0])}

    project.record(
        submit(case("c1", planned("Ship it", saved), opens="/")),
        lambda: [
            act("select", nth(model, "combobox", 0), options=[form["depot"]]),
            act(
                "select",
                nth(model, *(("textbox", 0) if library == "element" else ("combobox", 1))),
                options=form["region"],
            ),
            act("type", nth(model, *(("combobox", 1) if library == "element" else ("textbox", 0))), text="2031-05-20"),
            act("key", key="Enter"),
            act("upload", ref(model, f'button "{form["upload"]}'), files=["note.txt"]),
            act("check", {"text": form["urgent"]}),
            act("drag", ref(model, f'(?:clickable )?"{first}"'), to={"text": last}, at=[0.9, 0.9]),
            act("scroll", {"text": first_item}, text=form["item"]),
        ],
        lambda: [act("click", last_button()), act("click", {"role": "button", "name": form["save"]}), read(1), FINISH],
    )
    assert not [
        move for move in project.moves if "nth-of-type" in json.dumps(move) or "index" in move.get("target", ())
    ]
    serve(site, page.replace('<div id="app"', '<div></div><section><div id="app"'))
    assert project.replay() == ["PASS"]
    if size(False, True):
        assert exported_passes(project) == [True]
    wanted = {"depot": 47, "date": "2031-05-20", "file": "note.txt", "urgent": True}
    wanted |= {key: form[key] for key in ("region", "item", "stages")}
    assert [json.loads(asked.body) for asked in site.received if asked.path == "/save"] == [wanted] * size(2, 3)
