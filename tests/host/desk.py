"""A host with a display of its own, and Desktop Hand as the model and the person use it."""

import json
import re
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import expect

from handrail.rehearsal import Call
from tests.display import Display
from tests.host.harness import has_ended, running
from tests.host.page import send, until_idle
from tests.waiting import eventually

NO_DISPLAY = {"DISPLAY": "", "WAYLAND_DISPLAY": "", "XDG_SESSION_TYPE": ""}


def configure(home, settings):
    home.mkdir(parents=True, exist_ok=True)
    (home / "desktop-hand.config.json").write_text(settings if isinstance(settings, str) else json.dumps(settings))


@contextmanager
def desk(root, size=(1280, 800)):
    """Like `running`, with `dsh.display`."""
    with Display(root, size) as display, running(root, env=display.env) as dsh:
        dsh.display = display
        yield dsh


def restart_sidecar(dsh, settings=None):
    """Much quicker than a new host, and the settings are read again."""
    if settings is not None:
        configure(dsh.home, settings)
    (old := dsh.sidecar).kill()
    eventually(lambda: has_ended(old))
    eventually(lambda: dsh.wait(dsh.driver.execute("desktop_hand_status", {})), lambda reply: "halted" in reply)


def granted(dsh, *grants, **options):
    """A conversation in which the person has run `/desktop-hand authorize <grant>` and says yes to every prompt."""
    chat = dsh.chat(**options)
    dsh.answer = True
    for grant in grants:
        chat.command(f"/desktop-hand authorize {grant}")
    return chat


def hand(tool, **args):
    """The model's call of `desktop_hand_<tool>`."""
    return Call(
        f"desktop_hand_{tool}", {key: str(value) if isinstance(value, Path) else value for key, value in args.items()}
    )


def turn(page, model, *steps):
    """`Chat.turn`, through the page. Returns the results."""
    script = model.script(*steps)
    script.steps.append(last := f"Finished {script.prompt[-4:]}")
    send(page, script.prompt)
    expect(page.get_by_text(last)).to_be_visible()
    until_idle(page)
    return script.results


def parsed(result):
    assert not result.is_error, result.text
    return json.JSONDecoder().raw_decode(result.text)[0]


def use(chat, tool, **args):
    """The result of a call that must succeed."""
    return parsed(chat.call(hand(tool, **args)))


def refused(chat, tool, **args):
    """The message of a call that must fail."""
    result = chat.call(hand(tool, **args))
    assert result.is_error, result.text
    return result.text


def code_in(result):
    """The code of a refusal, at the gate or in the tool's body. None for a success."""
    return re.search(r"\[([a-z-]+)\]", result.text)[1] if result.is_error else None


def status(chat):
    """The lines of `/desktop-hand status` below the first, by their names."""
    return dict(line.split(": ", 1) for line in chat.command("/desktop-hand status").splitlines()[1:])


def files_holding(folder, *secrets):
    """Those below the folder in which any of these can be read, plain or as JSON."""
    forms = [form.encode() for secret in secrets for form in (secret, json.dumps(secret)[1:-1])]
    files = (path for path in folder.rglob("*") if path.is_file())
    return [file for file in files if any(form in file.read_bytes() for form in forms)]


def lines_of(file):
    return [json.loads(line) for line in file.read_bytes().splitlines()] if file.exists() else []


def audit(home, session="global", kind=None):
    records = lines_of(home / "desktop-hand/audit" / f"audit-{session}.jsonl")
    return [record for record in records if kind in (None, record["kind"])]
