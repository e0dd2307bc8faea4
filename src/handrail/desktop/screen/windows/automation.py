"""A window's accessibility tree, read from UI Automation in one call across processes."""

import sys
from typing import Any

from handrail.core.language import Text
from handrail.desktop.screen.model import MAX_VALUE, Element, Rect, ScreenError, Window, element_id, plain

PROPERTIES = {
    "RuntimeId": 30000,
    "BoundingRectangle": 30001,
    "LocalizedControlType": 30004,
    "Name": 30005,
    "HasKeyboardFocus": 30008,
    "IsEnabled": 30010,
    "IsPassword": 30019,
    "IsRangeValuePatternAvailable": 30033,
    "IsValuePatternAvailable": 30043,
    "ValueValue": 30045,
    "ValueIsReadOnly": 30046,
    "RangeValueValue": 30047,
    "SelectionItemIsSelected": 30079,
    "ToggleToggleState": 30086,
}
_IS_OFFSCREEN = 30022
_SUBTREE = 7
_TOGGLED_ON = 1
_MULTITHREADED = 0

_UNAVAILABLE = Text(
    "UI Automation cannot read this window ({error}); use a screenshot instead.",
    "UI Automation 无法读取此窗口（{error}）；请改用截图。",
)


def elements(window: Window, limit: int) -> list[Element]:
    # Importing comtypes starts COM on this thread, in the apartment that this names.
    vars(sys).setdefault("coinit_flags", _MULTITHREADED)
    import comtypes.client  # type: ignore[import-not-found]

    try:
        comtypes.CoInitializeEx(_MULTITHREADED)
        library = comtypes.client.GetModule("UIAutomationCore.dll")
        # Unlike CUIAutomation, this one gives up on an application that hangs.
        automation = comtypes.client.CreateObject(library.CUIAutomation8, interface=library.IUIAutomation)
        return read(automation, window, limit)
    except (comtypes.COMError, OSError, AttributeError, ValueError) as error:
        raise ScreenError("not-found", _UNAVAILABLE.format(error=error)) from error


def read(automation: Any, window: Window, limit: int) -> list[Element]:
    request = automation.CreateCacheRequest()
    for number in PROPERTIES.values():
        request.AddProperty(number)
    on_screen = automation.CreatePropertyCondition(_IS_OFFSCREEN, False)
    wanted = automation.CreateAndCondition(automation.ControlViewCondition, on_screen)
    found = automation.ElementFromHandle(window.id).FindAllBuildCache(_SUBTREE, wanted, request)
    nodes = map(found.GetElement, range(min(limit, found.Length))) if found else ()
    described = (_describe({name: node.GetCachedPropertyValue(n) for name, n in PROPERTIES.items()}) for node in nodes)
    return [element for element in described if element.area.width > 0 and element.area.height > 0]


def _describe(node: dict[str, Any]) -> Element:
    states = {
        "focused": node["HasKeyboardFocus"],
        "checked": node["ToggleToggleState"] == _TOGGLED_ON,
        "selected": node["SelectionItemIsSelected"],
        "editable": node["IsValuePatternAvailable"] and not node["ValueIsReadOnly"],
        "disabled": not node["IsEnabled"],
        "password": node["IsPassword"],
    }
    area = Rect(*map(round, node["BoundingRectangle"] or (0, 0, 0, 0)))
    role, name = node["LocalizedControlType"] or "", plain(node["Name"] or "")
    identity = node["RuntimeId"] or (role, name, area)
    number = f"{node['RangeValueValue']:.10g}" if node["IsRangeValuePatternAvailable"] else ""
    text = (node["ValueValue"] or "").replace("\r\n", "\n").replace("\r", "\n")[:MAX_VALUE]
    value = "" if states["password"] else text or number
    said = tuple(state for state, holds in states.items() if holds)
    return Element(element_id(identity), role, name, area, said, value)
