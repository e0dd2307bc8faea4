"""Each command, tool and view at ten times the usual size. The peer is the same at the usual size."""

import tempfile
from pathlib import Path

from benchmarks.interfaces.bulk import case_files, chores, large_file, requests
from benchmarks.interfaces.home import commands, lived_in, tools
from benchmarks.interfaces.pages import page_tools
from benchmarks.interfaces.screen import screen_tools
from benchmarks.interfaces.timing import milliseconds
from benchmarks.interfaces.views import step_list, views
from handrail.rehearsal import ScriptedModel
from tests.host.deciding import save_settings
from tests.host.desk import NO_DISPLAY
from tests.host.harness import handrail, running
from tests.host.page import serving
from tests.lark import Lark
from tests.typesafe import TypeSafe, noul


def calibrate(home, env):
    handrail("calibrate", "--dsh-home", home, env=env).check_returncode()


def measure(root, times):
    with Lark() as lark, TypeSafe() as typesafe:

        def switch_on(dsh):
            lark.configure(dsh.home, watchdog={"enabled": True})
            save_settings(dsh.home, enabled=True)

        typesafe.will(noul(0.9))
        with running(root, env=(env := NO_DISPLAY | lark.env | typesafe.env), before=switch_on) as dsh:
            chat = lived_in(dsh, times)
            took = dict([*commands(dsh, chat, times, env), *tools(chat, times), *page_tools(dsh, times)])
            took |= dict([*chores(dsh, times), *large_file(dsh, times), *case_files(dsh, times, env)])
            took |= dict(requests(dsh, times, env))
        took["handrail calibrate"] = milliseconds(lambda: calibrate(dsh.home, dsh.env | env))
        with ScriptedModel() as model, serving(dsh.home, model, env) as (url, _):
            took |= {name: milliseconds(act) for name, act in views(url, chat.session)}
            took |= step_list(url, model, dsh.user_home / "tests", times)
    (root / "desk").mkdir()
    return took | dict(screen_tools(root / "desk", times))


def run():
    with tempfile.TemporaryDirectory() as small, tempfile.TemporaryDirectory() as large:
        usual, tenfold = measure(Path(small), 1), measure(Path(large), 10)
    return [{"name": name, "ours": tenfold[name], "peer": usual[name], "unit": "ms"} for name in usual]
