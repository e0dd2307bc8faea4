"""Cases of one step, each with a page on which it must pass and one on which it must fail."""

import re
from dataclasses import dataclass, field

from handrail.rehearsal.testing import FINISH, act, case, claim, define, planned, read, submit
from tests.host.runs import ref

GO = act("click", {"role": "button", "name": "Go"})


@dataclass
class Scene:
    check: dict
    good: str
    broken: str
    at: str | None = None
    """The line of the page view that the model points at, if it does."""
    actions: list = field(default_factory=list)
    more: dict = field(default_factory=dict)
    """Further arguments of the capture."""
    on_broken: dict | None = None
    """Those instead, on the broken page."""
    action: str = "Try it"
    verdict: str = "FAIL"


def cases_of(scenes, site):
    return [f"{site.origin}/{n} {scene.action}. {scene.check}" for n, scene in enumerate(scenes, 1)]


def serve(scenes, site, side):
    site.pages |= {f"/{n}": f"<meta charset=utf-8>{getattr(scene, side)}" for n, scene in enumerate(scenes, 1)}


def replies(scenes, model, side="good"):
    yield submit(*(case(f"c{n}", planned(scene.action, scene.check)) for n, scene in enumerate(scenes, 1)))
    for n, scene in enumerate(scenes, 1):
        more = scene.on_broken if side == "broken" and scene.on_broken else scene.more
        yield [define("s1"), act("navigate", url=f"/{n}"), *scene.actions]
        yield lambda at=scene.at, more=more: [read(1, **{"target": at and ref(model, at)} | more), FINISH]


def table(*rows):
    cells = ("".join(f'<td colspan="1">{cell}' for cell in row.split("|")) for row in rows)
    return f"<h1>List</h1><table><thead><tr><th>Name<th>More<tbody><tr>{'<tr>'.join(cells)}</table>"


def on_go(script, page=""):
    return f"{page}<button id=go>Go</button><script>go.onclick = () => {{ {script} }}</script>"


def toast(text):
    """With no role, and gone before anything can read it."""
    return on_go(
        "const note = document.body.appendChild(document.createElement('div')); note.style = 'position: fixed; top: 0';"
        f"note.innerHTML = '<span>{text}</span>'; setTimeout(() => note.remove(), 300)"
    )


def styled(style):
    return f"<p>Form</p><p id=it style='{style}'><b>Wrong name</b></p>"


def cards(*prices):
    inner = "".join(f"<div class=card><div>Tea {n}</div><div>{price}</div></div>" for n, price in enumerate(prices))
    return f"<div class=side>Menu</div><div class=grid>{inner}</div>"


def mirrored(page):
    """With its rows in the opposite order."""
    head, rows = page.removesuffix("</table>").split("<tbody>")
    return f"{head}<tbody>{''.join(reversed(re.split('(?=<tr>)', rows)))}</table>"


DIALOG = "<div id=box role=dialog aria-label=编辑>内容</div>"
LIST = "<ul><li id=tea>Tea<li>Rice</ul>"
PEOPLE = table("张三|2024-03-15", "李四|2024-03-16", "王五|2024-03-17")
SIGN_IN = "<h1>商城</h1><p id=said></p>"

MEANINGS = {
    "below is a place": Scene(
        claim("The table below has 5 rows", 5, aspect="count"), table(*"abcde"), table(*"ab"), 'cell "a'
    ),
    "不到 is less": Scene(claim("价格不到 100", 100, "lt"), "<p>￥99.50</p>", "<p>￥500</p>", "paragraph"),
    "弹窗关闭": Scene(
        claim("弹窗关闭", None, "gone"), on_go("box.remove()", DIALOG), on_go("", DIALOG), "dialog", [GO]
    ),
    "removed": Scene(
        claim('"Tea" is removed from the list', "Tea", "gone"), on_go("tea.remove()", LIST), on_go("", LIST), None, [GO]
    ),
    "not shown": Scene(
        claim('"Payment failed" is not shown', "Payment failed", "absent"), "<p>Paid", "<p>Sorry: payment failed."
    ),
    "登录成功": Scene(
        claim("登录成功", None, "inferred"),
        on_go("said.innerText = '欢迎回来'", SIGN_IN),
        on_go("said.innerText = '登录失败'", SIGN_IN),
        actions=[GO],
        more={"evidence": {"expected": "欢迎回来"}},
        on_broken={"evidence": {"expected": "登录失败", "disproves": True}},
    ),
    "a change": Scene(
        claim('状态由"待付款"变成"待发货"', "待发货"),
        on_go("state.innerText = '待发货'", "<p id=state>待付款</p>"),
        on_go("", "<p id=state>待付款</p>"),
        "paragraph",
        [GO],
    ),
    "in red": Scene(
        claim("The error is shown in red", "red", aspect="color"),
        styled("color: #f56c6c"),
        styled("color: oklch(0.6 0.2 145)"),
        '.*"Wrong',
    ),
    "第一行": Scene(claim('列表第一行是"张三"', "张三", position=1), PEOPLE, mirrored(PEOPLE), 'cell "张三'),
    "按时间倒序": Scene(
        claim("列表按时间倒序", "descending", "sorted", readAs="date"),
        table("a|2024/10/1", "b|2024/9/30"),
        table("b|2024/9/30", "a|2024/10/1"),
        'cell "2024',
    ),
}

VALUES = {
    "a named row": Scene(
        claim("李四 的日期是 2024-03-16", "2024-03-16"),
        PEOPLE,
        table("李四|2024-04-16", "张三|2024-03-15"),
        'cell "2024-..-16',
    ),
    "a text in a named row": Scene(
        claim('Emma is shown as "Active"', "Active", "shown"),
        table("Ann|Locked", "Emma|Active"),
        table("Emma|Not yet", "Ann|Active"),
        'cell "Emma',
    ),
    "prices on cards": Scene(
        claim("Teas go from dearest to cheapest", "descending", "sorted", readAs="number"),
        cards("$1,200.00", "$90", "$8.50"),
        cards("$90", "$8.50", "$1,200.00"),
        r'"\$90',
    ),
    "equal values": Scene(
        claim("The sizes ascend", "ascending", "sorted", readAs="number"),
        table("a|900 KB", "b|1.2 MB"),
        table("a|1 KB", "b|1 KB"),
        'cell ".*B"',
        verdict="INCONCLUSIVE",
    ),
    "an empty table": Scene(
        claim("The search finds nothing", 0, aspect="count"),
        table().replace("<tr></table>", "<tr><td colspan=2>No data</table>"),
        table("a|b"),
        "table",
    ),
    "German": Scene(
        claim("Die Summe beträgt höchstens 1.500 €", 1500, "lte", "die Summe"),
        "<html lang=de><p>Summe: 1.234 €</p>",
        "<html lang=de><p>Summe: 1.734 €</p>",
        "paragraph",
        action="Öffne den Warenkorb",
    ),
    "German dates": Scene(
        claim("Die neuesten Einträge stehen oben", "descending", "sorted", "die Einträge", readAs="date"),
        "<html lang=de>" + table("a|vor 2 Minuten", "b|01.10.2024", "c|5. März 2024"),
        "<html lang=de>" + table("b|10.01.2024", "c|5. März 2024"),
        'cell "5. M',
        action="Öffne die Liste",
    ),
    "a toast": Scene(claim("提示收藏成功", "收藏成功", "shown"), toast("收藏成功"), toast("收藏失败"), None, [GO]),
    "a toast's text": Scene(
        claim('The banner reads "Back soon."', "Back soon."),
        toast("Back soon."),
        toast("Not Back soon."),
        None,
        [GO],
        {"kind": "notice"},
    ),
    "an error that flashes": Scene(
        claim('"Oops" is not shown', "Oops", "absent"), toast("Fine"), toast("Oops"), None, [GO]
    ),
    "struck through": Scene(
        claim("The old price is struck through", "line-through", aspect="decoration"),
        styled("text-decoration: line-through"),
        styled(""),
        '.*"Wrong',
    ),
    "bold": Scene(
        claim("The name is bold", True, aspect="bold"),
        styled(""),
        styled("").replace("<b>", "<b style='font-weight: normal'>"),
        '.*"Wrong',
    ),
    "cut off": Scene(
        claim("The name is not cut off", False, aspect="cut_off"),
        styled("overflow: hidden"),
        styled("overflow: hidden; width: 40px; white-space: nowrap"),
        '.*"Wrong',
    ),
    "overlapped": Scene(
        claim("Nothing overlaps the name", False, aspect="covered"),
        styled(""),
        styled("") + "<div style='position: absolute; inset: 0; right: 50%'></div>",
        '.*"Wrong',
    ),
    "size": Scene(
        claim("The button is at least 100 wide", 100, "gte", aspect="width"),
        "<button style='width: 120px'>Pay</button>",
        "<button style='width: 80px'>Pay</button>",
        "button",
    ),
    "ticked": Scene(
        claim("The terms are ticked", True, aspect="checked"),
        "<label><input type=checkbox checked>Terms</label>",
        "<label><input type=checkbox>Terms</label>",
        "checkbox",
    ),
    "a field": Scene(
        claim('The size is "L"', "L", "contains"),
        "<select><option>S<option selected value=2>L</select>",
        "<select><option>S<option value=2>L</select>",
        "combobox",
    ),
    "an address": Scene(
        claim("进入收银台", None, "inferred"),
        on_go("location.hash = '/pay'"),
        on_go("location.hash = '/error'"),
        actions=[GO],
        more={"kind": "url", "evidence": {"comparator": "ends_with", "expected": "/pay"}},
        on_broken={"kind": "url", "evidence": {"comparator": "ends_with", "expected": "/error", "disproves": True}},
    ),
    "nothing happens": Scene(
        claim("An empty name is not accepted", None, "inferred_unchanged"),
        on_go("", DIALOG),
        on_go("box.remove()", DIALOG),
        actions=[GO],
        more={"target": {"role": "dialog"}, "evidence": {}},
        on_broken={"target": {"role": "dialog"}, "evidence": {"comparator": "absent", "disproves": True}},
    ),
}

HINT = "<form><input aria-label=Port><div class=hint>{}</div></form><p>Help</p>"


def split_table(*names):
    """As component libraries draw one: the header and the body are a table each."""
    rows = "".join(f"<tr><td><div>{name}</div><td>up" for name in names)
    header = "<div><table><tr><th>Name<th>State</table></div>"
    return f"<h1>Hosts</h1><div id=hosts>{header}<div><table>{rows}</table></div></div>"


def boxes(*states):
    return "".join(
        f"<div class=who><input type=checkbox aria-label=P{n} {on}>P{n}</div>" for n, on in enumerate(states)
    )


def menu(entry):
    return on_go(
        "bar.hidden = false", f"<nav id=bar hidden style='position: fixed; right: 0'>{entry}</nav><p>Stats</p>"
    )


STATES = {
    "a disabled link": Scene(
        claim("Adding is disabled", False, aspect="enabled"),
        "<a href=/add style='pointer-events: none'>Add</a>",
        "<div style='pointer-events: none'><a href=/add>Add</a></div>",
        more={"target": {"role": "link"}},
    ),
    "a chosen chip": Scene(
        claim("Tea is selected", True, aspect="checked"),
        "<p><span class='chip chip--active'><b>Tea</b></span><span class=chip><b>Rice</b></span>",
        "<p><span class=chip><b>Tea</b></span><span class='chip chip--active'><b>Rice</b></span>",
        more={"target": {"text": "Tea"}},
    ),
    "every box": Scene(
        claim("All are unticked", False, aspect="checked", every=True),
        boxes("", "", ""),
        boxes("", "checked", ""),
        'checkbox "P0',
    ),
    "a fixed menu": Scene(
        claim('The menu has "Stats"', "Stats", "shown"), menu("Stats"), menu("Bills"), "navigation", [GO]
    ),
    "new evidence": Scene(
        claim("It is saved", None, "inferred"),
        on_go("said.innerText = 'Done'", SIGN_IN),
        on_go("", "<p>Done</p>"),
        actions=[GO],
        more={"evidence": {"expected": "Done"}},
        verdict="INCONCLUSIVE",
    ),
    "a sorted column": Scene(
        claim("More ascends", "ascending", "sorted", readAs="number"),
        table("2|1", "1|2"),
        table("2|1", "1|2").replace("<th>Name<th>More", "<th>More<th>Name"),
        'columnheader "More',
    ),
    "a button in a named row": Scene(
        claim('The state of Emma is "Down"', "Down"),
        split_table("Ann", "Emma").replace("up", "<div><button>Down</button></div>"),
        split_table("Ann", "Emma")
        .replace("up", "<div><button>Down</button></div>")
        .replace("State", "Wish<th>State")
        .replace("</button></div>", "</button></div><td><div><button>Up</button></div>"),
        "button",
    ),
}

PLACES = {
    "the element that holds the text": Scene(
        claim('"Bad port" is under the field', "Bad port", "shown"),
        HINT.format("Bad port"),
        HINT.format("Fine") + "<p>Bad port</p>",
        '"(?:Bad port|Fine)',
    ),
    "a table's body": Scene(
        claim('"beta" is listed', "beta", "shown"),
        split_table("alpha", "beta"),
        split_table("alpha") + "<p>beta</p>",
        'cell "alpha',
    ),
    "a table's header": Scene(
        claim('"beta" is in the table', "beta", "shown"),
        split_table("alpha", "beta"),
        split_table("alpha") + "<p>beta</p>",
        "table",
    ),
    "absent from an element": Scene(
        claim('"Bad port" is not in the form', "Bad port", "absent"),
        HINT.format("Fine").replace("<form", "<form aria-label=Host") + "<p>Bad port</p>",
        HINT.format("Bad port").replace("<form", "<form aria-label=Host"),
        "form",
    ),
    "absent from a table's header": Scene(
        claim('"beta" is not in the table', "beta", "absent"),
        split_table("alpha"),
        split_table("alpha", "beta"),
        "table",
    ),
    "the rows of a split table": Scene(
        claim("No host is listed", 0, aspect="count"), split_table(), split_table("alpha"), "table"
    ),
}
