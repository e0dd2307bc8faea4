"""Scenes on pages that are hard to work or to read."""

from handrail.rehearsal.testing import act, claim
from tests.host.verdicts.scenes import GO, Scene, on_go, table

OUT = "<p id=out>nothing</p><script>const say = (text) => (out.innerText = text)</script>"
BOX = {"role": "textbox"}


def saying(text, page, *actions, broken=None):
    """The broken page hears nothing."""
    deaf = page + OUT.replace("(out.innerText = text)", "0")
    check = claim(f'The output is "{text}"', text)
    return Scene(check, page + OUT, broken or deaf, None, [*actions], {"target": {"css": "#out"}})


def script(source):
    return f"<script>{source}</script>"


CODE = "".join(f"<input maxlength=1 aria-label=D{n}>" for n in range(4)) + script(
    "const boxes = [...document.querySelectorAll('input')]\n"
    "oninput = (event) => { event.target.nextElementSibling.focus(); say(boxes.map((box) => box.value).join('')) }"
)
CARD = (
    "<div id=card style='height: 60px; user-select: none'>Card</div><p style='margin: 90px 0' id=done>Done</p>"
    + script(
        "let moves = -1e9, over; card.onpointerdown = () => (moves = 0)\n"
        "onpointermove = (event) => ++moves > 2 && (over = event.target)\n"
        "onpointerup = () => over === done && say('moved')"
    )
)
TEAS = (
    "<div id=pane style='height: 150px; overflow: auto'>"
    "<div id=rows style='height: 3000px; position: relative'></div></div>"
    + script(
        "(pane.onscroll = () => { const first = pane.scrollTop / 30 | 0; rows.innerHTML = [0, 1, 2, 3, 4, 5].map((n) =>"
        "`<div onclick='say(innerText)' style='position: absolute; top: ${(first + n) * 30}px'>"
        "Tea ${first + n}</div>`).join('') })()"
    )
)
LEAVING = "<input aria-label=Note><a href=/item>Leave</a>" + script(
    "onbeforeunload = (event) => event.preventDefault()"
)

GESTURES = {
    "a code in four boxes": saying("4821", CODE, act("type", BOX | {"name": "D0"}, text="4821")),
    "suggestions on a key": saying("Lis", "<input onkeyup=say(value)>", act("type", BOX, text="Lis")),
    "keys that are refused": saying(
        "13", "<input onkeydown='return event.key < \"a\"' oninput=say(value)>", act("type", BOX, text="1a3")
    ),
    "a drag by pointer": saying("moved", CARD, act("drag", {"text": "Card"}, to={"text": "Done"})),
    "a right click": saying(
        "menu", "<b oncontextmenu=\"say('menu'); return false\">File</b>", act("right_click", {"text": "File"})
    ),
    "a place on a canvas": saying(
        "left",
        "<canvas onclick=\"say(event.offsetX < 100 ? 'left' : 'right')\"></canvas>",
        act("click", {"css": "canvas"}, at=[0.1, 0.5]),
    ),
    "a virtual list": saying(
        "Tea 20", TEAS, act("scroll", {"text": "Tea 1"}, text="Tea 20"), act("click", {"text": "Tea 20"})
    ),
    "staying on a page": saying(
        "nothing",
        LEAVING,
        act("type", BOX, text="x"),
        act("click", {"role": "link"}, dialog="dismiss"),
        broken="<input aria-label=Note><a href=# onclick=\"say('left')\">Leave</a>" + OUT,
    ),
}


def flash(markup):
    """In the page's flow, and gone before anything can read it."""
    return on_go(f"slot.innerHTML = `{markup}`; setTimeout(() => slot.remove(), 300)", "<div id=slot></div>")


def hosts(*states):
    return table(*(f"{name}|{state}" for name, state in zip(("Ann", "Bo", "Cy"), states, strict=True)))


def shelf(*items, works=True):
    listed = "".join(f"<li>{item}" for item in items)
    return on_go("list.innerHTML += '<li>' + box.value" * works, f"<input id=box><ul id=list>{listed}</ul>")


def grid(*rows):
    cells = ("".join(f"<div class=cell>{cell}</div>" for cell in row.split("|")) for row in rows)
    return "".join(f"<div class=line>{row}</div>" for row in cells)


def picker(choice):
    return f"<p>Depot</p><div><span><input role=combobox></span><span>{choice}</span></div><input>"


BESIDE = "<table><tr><th>Who<th>Owes<tr><td>Cy<td>3</table>"

READINGS = {
    "a flash message": Scene(
        claim('It says "Added"', "Added", "shown"),
        flash("<p class=flash>Added</p>"),
        flash("<p class=flash>Refused</p>"),
        actions=[GO],
    ),
    "a toast's colour": Scene(
        claim("The message is red", "red", aspect="tint"),
        flash("<p role=alert><i style='color: #ff4d4f'>!</i> Wrong</p>"),
        flash("<p role=alert><i style='color: #52c41a'>!</i> Wrong</p>"),
        actions=[GO],
        more={"target": {"text": "Wrong"}},
    ),
    "all other rows": Scene(
        claim('All but Bo are "Up"', "Up", every=True, apartFrom=["Bo"]),
        hosts("Up", "Down", "Up"),
        hosts("Up", "Down", "Down"),
        'cell "Up',
    ),
    "a month": Scene(
        claim("All are from April 2024", ["2024-04-01", "2024-04-30"], "range", every=True, readAs="date"),
        table("a|Apr 1, 2024", "b|Apr 30, 2024"),
        table("a|Apr 1, 2024", "b|May 1, 2024"),
        'cell "Apr',
    ),
    "a text in a field": Scene(
        claim('The form shows "Ann"', "Ann", "shown"), "<input value=Ann>", "<input value=Bo><p>Ann", "textbox"
    ),
    "a drawn select": Scene(claim('The depot is "North"', "North"), picker("North"), picker("South"), "combobox"),
    "a grid with no roles": Scene(
        claim('Bo is "Down"', "Down"), grid("Ann|Up", "Bo|Down"), grid("Bo|Up", "Ann|Down"), '"Down'
    ),
    "a column beside another table": Scene(
        claim('In Sales, Ann is "Up"', "Up"),
        BESIDE + table("Sales|Up|Ann", "Sales|Down|Bo"),
        BESIDE + table("Sales|Up|Down|Ann", "Sales|Up|Up|Bo").replace("<th>More", "<th>Wish<th>More"),
        'cell "Up',
    ),
    "an item that an earlier run left": Scene(
        claim('"Tea" is listed', "Tea", "shown", added=True),
        shelf("Tea"),
        shelf("Tea", works=False),
        actions=[act("type", BOX, text="Tea"), GO],
        verdict="INCONCLUSIVE",
    ),
}


def choices(*labels):
    return "<select aria-label=Who>" + "".join(f"<option>{label}" for label in labels)


def virtual(total):
    """The first six rows are drawn at first."""
    return "<div id=pane style='height: 150px; overflow: auto'>" + (
        f"<ul id=rows style='height: {total * 30}px; position: relative; margin: 0'></ul></div>"
        + script(
            "(pane.onscroll = () => { const first = pane.scrollTop / 30 | 0; rows.innerHTML = [0, 1, 2, 3, 4, 5]"
            f".map((n) => first + n).filter((n) => n < {total})"
            ".map((n) => `<li style='position: absolute; top: ${n * 30}px'>Tea ${n}`).join('') })()"
        )
    )


def exporting(*rows):
    return f"<a download=bills.csv href='data:text/csv,Name;Price%0A{'%0A'.join(rows)}'>Export</a>"


def status(value):
    aside = "<span style='position: absolute; width: 1px; height: 1px; overflow: hidden'>(now)</span>"
    return f"<button style='text-transform: uppercase'>State: {value} {aside}</button>"


TAGS = "<button>Go</button><ul role=listbox id=tags style='position: fixed; inset: 0; margin: 0'><li>Tea</ul>" + script(
    "onkeydown = (event) => event.key === 'Escape' && tags.remove(); onclick = (event) => say(event.target.localName)"
)
GOOD_NEWS = "<p role=alert style='color: green'>Saved</p><button style='color: red'>Delete</button>"

CONTROLS = {
    "an option that is not chosen": Scene(
        claim('"Bo" is not offered', "Bo", "absent"), choices("Ann"), choices("Ann", "Bo"), "combobox"
    ),
    "a select's options": Scene(
        claim('"Bo" is offered', "Bo", "has_item"), choices("Ann", "Bo"), choices("Ann"), "combobox"
    ),
    "an empty field": Scene(claim("The box is empty", ""), "<input>", "<input value=x>", "textbox"),
    "an error with no role": Scene(
        claim("No error is shown", None, "absent"),
        GOOD_NEWS,
        f"{GOOD_NEWS}<div style='color: #f56c6c'>Bad port</div>",
        more={"target": {"role": "alert"}},
    ),
    "an error that has gone": Scene(
        claim("No error appears", None, "absent"),
        flash("<p class=toast style='color: green'>Done</p>"),
        flash("<p class=toast style='color: red'>Oops</p>"),
        actions=[GO],
    ),
    "a currency": Scene(claim("The total is $128", 128), "<p>US$128.00", "<p>128,00 €", "paragraph"),
    "a virtual list": Scene(
        claim("There are 6 teas", 6, aspect="count"), virtual(6), virtual(60), "listitem", verdict="INCONCLUSIVE"
    ),
    "a downloaded table": Scene(
        claim("Every exported price is below 10", 10, "lt", every=True),
        exporting("Tea;3", "Rice;9"),
        exporting("Tea;3", "Rice;19"),
        actions=[act("click", {"role": "link"})],
        more={"kind": "download", "path": "rows.*.Price"},
    ),
    "an open drop-down": saying("button", TAGS, GO),
    "a label, capitals and words for screen readers": Scene(
        claim('The state is "Live"', "Live"), status("Live"), status("Not live"), "button"
    ),
}
