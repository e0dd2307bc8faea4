"""What a whole suite needs of the real host: one sign-in, one row by the model, a fresh context, and any model."""

import json
import zipfile

import pytest

from handrail.api import Suite
from handrail.rehearsal.model import ScriptedModel
from handrail.rehearsal.testing import FINISH, act, bind, case, claim, planned, read, request, step, submit
from tests.host.harness import handrail
from tests.host.replay.office import FORM, PASSWORDS, Office, heading, reading, signing_in, signs_in
from tests.host.replay.project import STATUS, get, getting, repairs_with


@pytest.mark.long
def test_each_role_signs_in_once_and_again_when_its_session_has_ended(dsh, project, site, run_settings):
    office, noted = Office(site), claim('The notes are "bob"', "bob")
    cases = [
        f"Signed in at {site.origin}/login as the admin ann, password: {PASSWORDS['ann']} . {heading('ann')}.",
        f"已登录管理员 {site.origin} 。{heading('ann')}.",
        f"At {site.origin} the admin is signed in, and the clerk bob, password: {PASSWORDS['bob']} , notes. {noted}.",
        f"Open {site.origin} as a visitor. {heading('nobody')}.",
    ]
    admin, home = [signs_in("admin")], act("navigate", url="/")
    two = planned("Note") | {"role": "clerk"}, planned("Look", noted) | {"role": "Admin"}
    project.write(*cases)
    records = project.record(
        submit(
            case("c1", planned("Look", heading("ann")), setup=admin),
            case("c2", planned("Look", heading("ann")), setup=admin),
            case("c3", *two, setup=[*admin, signs_in("clerk")]),
            case("c4", planned("Look", heading("nobody"))),
        ),
        signing_in("p1", "ann", "${secret:1}") + reading(),
        reading(),
        signing_in("p2", "bob", "${secret:2}") + step("s1", act("click", {"text": "Note"})),
        reading("s2", "h2", act("reload")),
        reading("s1", "h1", home),
    )
    assert (office.sign_ins, office.notes) == (["ann", "bob"], ["bob"])
    assert not any(secret in records.text() + project.file.read_text() for secret in (*office.sessions, "4two!"))
    assert [one["name"] for one in json.loads(project.file.read_bytes())["signIns"]] == ["admin", "clerk"]

    def home_that_ends_the_first_session(asked, usual=site.pages["/"]):
        visits.append(asked)
        if len(visits) == 3:  # After the sign-in, and the look with no session.
            office.sessions.clear()
        return usual(asked)

    visits, office.sign_ins[:], office.notes[:] = [], [], []
    site.pages["/"] = home_that_ends_the_first_session
    assert (project.replay(), office.sign_ins) == (["PASS"] * 4, ["ann", "ann", "bob"])

    # The second case alone, whose password stands in the first, repairs the sign-in for all.
    run_settings(checkSeconds=1)
    office.form = FORM.replace("Enter", "Go in")
    prompts = repairs_with(dsh, 'button "Go in"')
    assert (project.replay("repair", only=["c2"], trace=True), len(prompts)) == (["PASS"], 1)
    assert (project.file.read_text().count('"name": "Go in"'), '"name": "Enter"' in project.file.read_text()) == (
        1,
        True,
    )
    ((trace,),) = (instance.traces for instance in project.outcome.instances())
    with zipfile.ZipFile(project.outcome.folder / trace.path) as packed:
        traced = b"".join(map(packed.read, packed.namelist())).decode(errors="replace")
    assert ("Go in" in traced, [word for word in (*office.sessions, "Tea4two") if word in traced]) == (True, [])

    project.write(cases[0].replace("Tea4two", "Wrong4two"), *cases[1:])
    assert project.replay(only=["c2"]) == ["BLOCKED"]
    assert "still asks for a password" in project.outcome.summary


def test_the_model_does_one_row_and_takes_over_another_without_repeating_a_write(
    dsh, project, site, run_settings, size
):
    def order(asked):
        count = int(asked.body.partition("=")[2])
        return f"<h1>{count * 3}</h1>" if count else "<h2>Nothing</h2>"

    site.pages |= {"/": "<form method=post action=/order><input name=n aria-label=Count></form>", "POST /order": order}
    check = claim("The answer is ${answer}", "${answer}")
    rows = [("17", 51), ("20", 60), ("0000", "Nothing"), ("50", 151), ("00000", "Nothing")]
    rows += [(str(n), n * 3) for n in range(100, size(100, 145))]
    project.write(
        f"At {site.origin}, order ${{count}}. {check}.", rows="count,answer\n" + "".join(f"{n},{a}\n" for n, a in rows)
    )
    run_settings(checkSeconds=1)
    box = {"role": "textbox"}
    ordering = act("navigate", url="/"), act("type", box, text="17"), act("key", box, key="Enter")
    records = project.say(
        submit(case("c1", planned("Order ${count}", check))),
        step("s1", *ordering, read(1, {"role": "h1"})),
        [read(1, {"role": "h2"}), FINISH],
    )
    expected = ["FAIL" if count == "50" else "PASS" for count, _ in rows]
    assert (records.refusals, records.statuses) == ([], expected)
    assert [asked.body for asked in site.received if asked.method == "POST"] == [f"n={count}" for count, _ in rows]
    assert records.results["modelCalls"] == 6  # The plan, two rows, and their three readings.
    assert project.replay(only=["c1r2", "c1r3", "c1r5"]) == ["PASS"] * 3


def test_a_case_starts_with_a_context_that_holds_no_other(dsh, project, site):
    paths = [f"/path{n}x" for n in range(4)]
    site.pages |= {path: {"words": path * 100} for path in paths}
    project.chat.turn("Noted.", prompt="Remember the walrus.")
    project.write(*(f"Get {site.origin}{path}. {STATUS}." for path in paths))
    seen = []

    def getting_and_looking(path):
        seen.append(json.dumps(dsh.model.requests[-1]["messages"]))
        return get(path)

    script = dsh.model._scripts[-1]
    script.steps += [getting("c1", "c2", "c3", "c4"), *(lambda path=path: getting_and_looking(path) for path in paths)]
    assert project.say().statuses == ["PASS"] * 4
    assert [[path for path in paths if path in messages] for messages in seen] == [[path] for path in paths]
    assert (len(seen[-1]) <= len(seen[1]), "walrus" in seen[-1]) == (True, True)
    assert project.chat.turn("Still here.").requests == 1


def test_any_provider_of_the_hosts_can_record_a_folder(tmp_path, site):
    (tmp_path / "all").mkdir()
    for name in "ab":
        (tmp_path / f"all/{name}.md").write_text(f"Use {site.origin}, token: {name}1234x .\n\n1. Get /item. {STATUS}.")
    with ScriptedModel() as usual, ScriptedModel() as other:
        provider = {
            "api": "anthropic-messages",
            "baseURL": other.env["DEEPSEEK_BASE_URL"],
            "apiKeyEnv": "LAB_KEY",
            "models": [{"id": "team/small"}],
        }
        rows = [{"id": "llm-pi-ai", "config": {"providers": {"lab": provider}}}]
        (tmp_path / "home").mkdir()
        (tmp_path / "home/cordis.patch.yml").write_text(json.dumps(rows))
        other.untagged = other.script(
            getting("c1", "c2"),
            *(
                step("s1", bind(1, "r.status"), request("r", "/item", auth={"token": f"${{secret:{n}}}"}))
                for n in (1, 2)
            ),
        )
        options = "--model", "lab/team/small", "--dsh-home", tmp_path / "home"
        done = handrail("test", "all", *options, cwd=tmp_path, env=usual.env | {"LAB_KEY": "key"})
    assert done.returncode == 0, done.stdout + done.stderr
    assert ({asked["model"] for asked in other.requests}, list(usual.requests)) == ({"team/small"}, [])
    assert Suite("all/b.md", replay="strict", workspace=tmp_path, dsh_home=tmp_path).run().passed
    assert [asked.headers["authorization"][7:] for asked in site.received] == ["a1234x", "b1234x", "b1234x"]
