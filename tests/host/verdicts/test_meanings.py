"""Sentences as testers write them get the right verdict: from a model, on replay, and in an exported test."""

import re
from datetime import date

import pytest

from handrail.rehearsal.testing import FINISH, act, case, claim, define, planned, read, step, submit
from tests.host.runs import plain_pytest, ref
from tests.host.verdicts.scenes import GO, MEANINGS, PLACES, STATES, VALUES, cases_of, mirrored, replies, serve
from tests.host.verdicts.troubles import CONTROLS, GESTURES, READINGS

MORE = STATES, GESTURES, READINGS, CONTROLS


def exported_passes(project):
    (project.folder / "test_it.py").write_text(project.suite().export(), encoding="utf-8")
    said = plain_pytest(project.folder, "-vv").stdout
    return [verdict == "PASSED" for verdict in re.findall(r"^test_it.py::\w+ (\w+)", said, re.MULTILINE)]


@pytest.mark.parametrize(
    "whole",
    [MEANINGS, *(pytest.param(whole, marks=pytest.mark.long) for whole in (VALUES, PLACES, *MORE))],
    ids=["meanings", "values", "places", "states", "gestures", "readings", "controls"],
)
def test_the_good_page_passes_and_the_broken_one_does_not(dsh, project, site, size, whole):
    table = dict([*whole.items()][:: size(1 + len(whole) // 8, 1)])
    scenes = list(table.values())
    good, broken = dict.fromkeys(table, "PASS"), {name: scene.verdict for name, scene in table.items()}

    def named(statuses):
        return dict(zip(table, statuses, strict=True))

    project.write(*cases_of(scenes, site))
    # A model is refused evidence that is not new, so only a replay gets that far.
    if whole in (MEANINGS, VALUES, PLACES):
        serve(scenes, site, "broken")
        records = project.say(*replies(scenes, dsh.model, "broken"))
        assert (records.refusals, named(records.statuses), project.file.exists()) == ([], broken, False)

    serve(scenes, site, "good")
    records = project.say(*replies(scenes, dsh.model))
    assert (records.refusals, named(records.statuses)) == ([], good)
    for side, wanted in (("good", good), ("broken", broken)):
        serve(scenes, site, side)
        assert named(project.replay(workers=2)) == wanted
        if size(side == "broken", True):
            assert named(exported_passes(project)) == dict.fromkeys(table, side == "good")


def test_a_named_row_stays_that_row(dsh, project, site):
    scenes = [VALUES["a named row"]]
    project.write(*cases_of(scenes, site))
    serve(scenes, site, "good")
    project.record(*replies(scenes, dsh.model))
    site.pages["/1"] = mirrored(site.pages["/1"]).replace("<tbody>", "<tbody><tr><td>赵六<td>2024-01-01")
    assert project.replay() == ["PASS"]


def test_a_row_is_known_by_its_name_in_a_scope_in_its_own_value_and_with_hidden_parts(dsh, project, site):
    def show(*rows):
        cells = (f"<tr><td>{name}<td><button aria-label={mark}><i class={mark}>*</i></button>" for name, mark in rows)
        site.pages["/"] = f"<table>{''.join(cells)}</table>"

    ann = "Ann <span hidden>(x1)</span>"
    show((ann, "tick"), ("Bob <span>(x2)</span>", "tick"), ("Cy", "cross"))
    project.write(f"At {site.origin}: Cy has a cross. Bob has (x2) after his name. Ann is listed 1 time.")
    checks = (
        claim("Cy has a cross", None, "shown"),
        claim("Bob has (x2) after his name", "(x2)", "ends_with"),
        claim("Ann is listed 1 time", 1, aspect="count"),
    )
    project.record(
        submit(case("c1", planned("Look", *checks))),
        [define("s1"), act("navigate", url="/")],
        lambda: [
            read(1, {"css": ".cross", "within": ref(dsh.model, 'button "cross"')["ref"]}),
            read(2, ref(dsh.model, 'cell "Bob')),
            read(3, {"text": "Ann"}),
            FINISH,
        ],
    )
    show(("Cy", "cross"), (ann, "tick"), ("Bob <span>(x2)</span>", "tick"))
    assert (project.replay(), exported_passes(project)) == (["PASS"], [True])
    show(("Cy", "tick"), (ann, "tick"), ("Bob <span>(x2)</span>", "cross"))
    assert project.replay() == ["FAIL"]


def test_a_name_is_sought_in_its_own_list_and_may_name_the_row_of_a_value_that_holds_it(dsh, project, site):
    def show(names, *roles):
        cards = "".join(f"<div class=card><a href=/{name}>{name}</a> <i>member</i></div>" for name in names)
        rows = "".join(f"<tr><td>{name}<td>{role}" for name, role in roles)
        site.pages["/"] = f"<nav><a href=/me>★ mei</a></nav><div id=all>{cards}</div><table>{rows}</table>"

    show(["bo", "mei"], ("admin", "Site Admin"), ("cy", "Guest"))
    project.write(f'At {site.origin}: mei is among the members. The role of admin is "Site Admin".')
    checks = claim("mei is among the members", "mei", "shown"), claim('The role of admin is "Site Admin"', "Site Admin")
    project.record(
        submit(case("c1", planned("Look", *checks))),
        [define("s1"), act("navigate", url="/")],
        lambda: [
            read(1, {"ref": ref(dsh.model, 'link "bo"')["ref"] + 2}),
            read(2, ref(dsh.model, 'cell "Site Admin')),
            FINISH,
        ],
    )
    assert '"within": "div#all"' in project.file.read_text()
    show(["mei", "bo"], ("cy", "Guest"), ("admin", "Site Admin"))
    assert project.replay() == ["PASS"]
    show(["bo", "cy"], ("cy", "Site Admin"), ("admin", "Guest"))
    project.replay()
    assert [check.status for check in next(project.outcome.instances()).checks] == ["FAIL", "FAIL"]


def test_a_row_may_be_named_by_one_digit(dsh, project, site):
    table = "<table><tr><td>{}<td>Open<tr><td>{}<td>Paid</table>"
    site.pages["/"] = table.format(6, 7)
    project.write(f'At {site.origin}: Order 7 is "Paid".')
    project.record(
        submit(case("c1", planned("Look", claim('Order 7 is "Paid"', "Paid")))),
        [define("s1"), act("navigate", url="/")],
        lambda: [read(1, ref(dsh.model, 'cell "Paid')), FINISH],
    )
    site.pages["/"] = table.format(7, 8)
    assert project.replay() == ["FAIL"]


def test_the_header_of_a_table_with_no_roles_is_no_item(dsh, project, site):
    def show(*names):
        rows = "".join(f"<div class='row item'><div>{name}</div><div>4 posts</div></div>" for name in names)
        site.pages["/"] = f"<div id=all><div class=row><div>Name</div><div>Posts</div></div>{rows}</div>"

    show("Ann", "Bob")
    project.write(f"At {site.origin}: There are 2 members.")
    project.record(
        submit(case("c1", planned("Look", claim("There are 2 members", 2, aspect="count")))),
        [define("s1"), act("navigate", url="/")],
        lambda: [read(1, ref(dsh.model, '"Ann"')), FINISH],
    )
    show("Ann")
    assert project.replay() == ["FAIL"]


def test_a_check_that_proves_nothing_does_not_hide_a_later_failure(project, site):
    site.pages["/"] = "<ul><li>5<li>5</ul><p>Sum: 11"
    project.write(f"At {site.origin}: The prices go up. The sum is 10.")
    rising, total = claim("The prices go up", "ascending", "sorted", readAs="number"), claim("The sum is 10", 10)
    records = project.say(
        submit(case("c1", planned("Look", rising), planned("Look again", total))),
        step("s1", act("navigate", url="/"), read(1, {"role": "listitem"})),
        step("s2", read(1, {"css": "p"})),
    )
    assert records.statuses == ["FAIL"]


def test_a_box_with_an_empty_type_is_a_text_box(project, site):
    site.pages["/"] = '<input id=box type="">'
    project.write(f"At {site.origin}: the box has the type text.")
    project.record(
        submit(case("c1", planned("Look", claim("the box has the type text", "text")))),
        [define("s1"), act("navigate", url="/"), read(1, {"css": "#box"}, kind="attribute", attribute="type"), FINISH],
    )
    assert exported_passes(project) == [True]
    site.pages["/"] = "<input id=box type=password>"
    assert project.replay() == ["FAIL"]


def test_a_unique_title_is_fresh_in_every_run(dsh, project, site):
    titles, works = [], True

    def shelf(asked):
        if asked.body and works:
            titles.append(asked.body.removeprefix("title="))
        items = "".join(f"<li><b>{title}</b> <i>{date.today():%b %d, %Y}</i>" for title in titles)
        return f"<form method=post><input name=title aria-label=Title><button>Go</button></form><ul>{items}</ul>"

    site.pages["/"] = shelf
    project.write(f"Create an item with a unique title at {site.origin}. It is listed, dated today.")
    checks = claim("It is listed", "item-${unique}", "shown"), claim("dated today", "${today}")
    project.record(
        submit(case("c1", planned('Create "item-${unique}"', *checks))),
        [define("s1"), act("navigate", url="/"), act("type", {"role": "textbox"}, text="item-${unique}"), GO],
        lambda: [read(1), read(2, {"css": "i"}), FINISH],
    )
    assert (project.replay(), exported_passes(project), len(set(titles))) == (["PASS"], [True], 3)
    assert titles[0] not in project.file.read_text()
    works = False
    assert (project.replay() == ["PASS"], exported_passes(project)) == (False, [False])
    assert next(next(project.outcome.instances()).checks).status == "FAIL"


def test_a_count_is_compared_with_the_one_before_and_a_place_with_another(dsh, project, site):
    page = "<ul id=list><li>Tea</ul><button onclick=\"list.innerHTML += '<li>New'.repeat({})\">Go</button>"
    site.pages["/"] = page.format(1)
    project.write(f"Add one at {site.origin}. The list grows by one. The button is below the list.")
    grows = claim("The list grows by one", aspect="count", comparedWith="the count before", plus=1)
    below = claim("The button is below the list", None, "gt", aspect="top", comparedWith="the top of the list")
    project.record(
        submit(case("c1", planned("Add one", grows, below))),
        [define("s1"), act("navigate", url="/")],
        lambda: step(
            "s1",
            read(None, ref(dsh.model, "listitem"), kind="count", output="before"),
            GO,
            read(1, {"role": "listitem"}, expected_from="before"),
            read(None, {"role": "list"}, kind="top", output="list"),
            read(2, GO.args["target"], expected_from="list"),
        )[1:],
    )
    site.pages["/"] = page.format(2)
    assert project.replay() == ["FAIL"]
