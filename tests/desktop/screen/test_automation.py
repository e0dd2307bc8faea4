"""Wine has no UI Automation, so a stand-in answers as comtypes does: arrays as tuples, NULL as false."""

from types import SimpleNamespace

from handrail.desktop.screen import Rect
from handrail.desktop.screen.windows.automation import read
from tests.desktop.screen.fake import EDITOR

DEFAULTS = {
    30005: "",
    30045: "",
    30008: False,
    30010: True,
    30019: False,
    30033: False,
    30043: False,
    30047: 0.0,
    30046: True,
    30079: False,
    30086: 2,
}
NODES = [
    {
        30000: (42, 1),
        30001: (-90.0, 5.0, 80.0, 20.0),
        30004: "edit",
        30008: True,
        30019: True,
        30043: True,
        30045: "hunter2",
        30046: False,
    },
    {30000: (42, 2), 30001: (1.0, 2.0, 3.0, 4.0), 30004: "check box", 30005: "记住\n我 ", 30010: False, 30086: 1},
    {30000: (42, 3), 30001: (0.0, 0.0, 0.0, 0.0), 30004: "pane"},
    {30000: (42, 4), 30001: (1.0, 2.0, 3.0, 4.0), 30004: "edit", 30043: True, 30045: "Ada", 30046: False},
    {30000: (42, 5), 30001: (1.0, 2.0, 3.0, 4.0), 30004: "combo box", 30043: True, 30045: "Blue"},
    {30000: (42, 6), 30001: (1.0, 2.0, 3.0, 4.0), 30004: "slider", 30033: True, 30047: 30.0},
]


def automation(nodes):
    def find(scope, condition, request):
        assert (scope, condition) == (7, ("controls", (30022, False)))
        cached = [{number: (DEFAULTS | node)[number] for number in request.numbers} for node in nodes]
        found = [SimpleNamespace(GetCachedPropertyValue=values.__getitem__) for values in cached]
        return SimpleNamespace(Length=len(found), GetElement=found.__getitem__) if found else None

    numbers = []
    return SimpleNamespace(
        CreateCacheRequest=lambda: SimpleNamespace(AddProperty=numbers.append, numbers=numbers),
        ControlViewCondition="controls",
        CreatePropertyCondition=lambda *pair: pair,
        CreateAndCondition=lambda *pair: pair,
        ElementFromHandle={EDITOR.id: SimpleNamespace(FindAllBuildCache=find)}.__getitem__,
    )


def test_cached_properties_become_elements():
    field, box, name, choice, slider = read(automation(NODES), EDITOR, 10)
    assert (field.role, field.area, field.states) == ("edit", Rect(-90, 5, 80, 20), ("focused", "editable", "password"))
    assert (box.name, box.states) == ("记住 我", ("checked", "disabled"))
    assert (field.value, name.value, choice.value, slider.value) == ("", "Ada", "Blue", "30")
    assert field.id != box.id
    assert read(automation(NODES), EDITOR, 1) == [field]
    assert read(automation([]), EDITOR, 10) == []
