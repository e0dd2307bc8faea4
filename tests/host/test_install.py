"""`handrail install`, `run` and `doctor` against the real host."""

import json
import os
import shutil
import signal
import socket
import subprocess
import sys

import pytest

from handrail.dsh.patches import BRIDGE
from handrail.rehearsal import Call, ScriptedModel
from tests.host.harness import FULL_ACCESS, handrail, rule_of, running
from tests.waiting import TIMEOUT, eventually
from tests.world import write_files

DELETE = "rm -r ~/.dsh/profiles/none"


def install(dsh):
    assert dsh.cli("install").returncode == 0


def test_a_plain_dsh_loads_an_installed_handrail_and_a_launch_loads_it_once(tmp_path):
    for launched in (False, True):
        with running(tmp_path, "headless", before=install, with_bridge=launched, env=FULL_ACCESS) as dsh:
            chat = dsh.chat()
            assert rule_of(chat.call(DELETE)) == "delete-protected"
        assert (dsh.home / "agent-guard/journal.jsonl").read_text().count(chat.session) == 2
        assert dsh.log == ""


def test_with_the_environment_gone_calls_are_denied_and_the_way_out_is_named(tmp_path):
    def lose_the_environment(dsh):
        install(dsh)
        patch = dsh.home / "cordis.patch.yml"
        patch.write_text(patch.read_text().replace(sys.executable, str(tmp_path / "gone/python")))

    with running(tmp_path, "headless", before=lose_the_environment, with_bridge=False) as dsh:
        result = dsh.chat().call("ls")
        assert f'remove the row with id "handrail" from {dsh.home / "cordis.patch.yml"}' in result.text
        doctor = dsh.cli("doctor")
    assert doctor.returncode == 1
    assert "FAIL gate" in doctor.stdout
    assert "run `handrail install` again" in doctor.stdout


def test_a_bundle_loads_as_a_profile_package(tmp_path):
    def add_bundle(dsh):
        profile = dsh.home / "profiles/headless"
        assert handrail("install", "--bundle", tmp_path / "bundle").returncode == 0
        shutil.copytree(tmp_path / "bundle", profile / "node_modules/dsh-handrail")
        bundles = ["@deepseek-ai/dsh-base", "@deepseek-ai/dsh-headless", "dsh-handrail"]
        manifest = {"name": "p", "dependencies": {"dsh-handrail": "*"}, "dsh": {"profile": {"bundles": bundles}}}
        write_files(profile, {"package.json": json.dumps(manifest)})

    with running(tmp_path, "headless", before=add_bundle, with_bridge=False) as dsh:
        assert rule_of(dsh.chat().call(DELETE)) == "delete-protected"


def test_a_missing_seam_costs_only_what_needs_it(tmp_path):
    probe = f"""
        import {{ apply }} from {json.dumps((BRIDGE / "index.js").as_uri())}
        export const name = 'older-host'
        const hidden = (ctx) => new Proxy(ctx, {{ get: (_, key) =>
          key === 'inject' ? ([service], use) => service === 'commands' || ctx.inject([service], use) : ctx[key] }})
        export default {{ name, apply: (ctx, config) => apply(hidden(ctx), config) }}
    """
    write_files(tmp_path, {"older.mjs": probe})
    rows = [{"insert": [{"id": "older", "name": str(tmp_path / "older.mjs"), "config": {"python": sys.executable}}]}]
    with running(tmp_path, "headless", with_bridge=False, rows=rows) as dsh:
        assert rule_of(dsh.chat().call(DELETE)) == "delete-protected"
        assert 'slash commands are missing (this host has no "commands" service)' in dsh.log


def test_doctor_proves_the_gate(tmp_path):
    done = handrail("doctor", "guard", "--json", "--dsh-home", tmp_path)
    steps = {step["name"]: step["ok"] for step in json.loads(done.stdout)["steps"]}
    assert done.returncode == 0
    assert all(steps[name] for name in ("settings", "plugins", "gate", "journal", "sandbox", "git"))
    assert "delete-protected" in (tmp_path / "agent-guard/journal.jsonl").read_text()


def test_doctor_names_an_earlier_plugin_and_the_gate_holds_beside_it(tmp_path):
    plugin = """export const inject = ['tools']
        export const apply = (ctx) => void ctx.tools.register({ name: 'guard_inspect', description: 'Old',
          parameters: {}, output: { schema: {}, render: () => [] }, execute: async () => ({}) })"""
    write_files(tmp_path, {"old.mjs": plugin, "cordis.patch.yml": "- insert: [{id: old, name: ./old.mjs}]\n"})
    done = handrail("doctor", "--dsh-home", tmp_path)
    assert done.returncode == 1
    assert (
        "FAIL plugins: ./old.mjs uses tool or command names of Handrail's guard feature (guard_inspect)" in done.stdout
    )
    assert "ok   gate" in done.stdout


class TestRun:
    @pytest.fixture
    def run(self, tmp_path):
        (tmp_path / "work").mkdir()
        with ScriptedModel() as self.model:
            options = {"env": self.model.env, "cwd": tmp_path / "work"}
            yield lambda *args: handrail(*args, "--dsh-home", tmp_path / "主 目录", **options)

    def test_it_does_the_task_prints_the_answer_and_can_be_undone(self, run, tmp_path):
        script = self.model.script(Call.write("a.txt", "a"), Call.bash("chmod 777 a.txt"), "完成了 ✓")
        done = run("run", script.prompt)
        assert (done.returncode, done.stdout) == (0, "完成了 ✓\n")
        assert "handrail requests allow" in done.stderr.splitlines()[-1]
        assert "waits for the person's answer" in script.results[1].text
        assert not {"dsh_session_log", "dsh_plugin_packages"} & script.last_request.keys()
        assert (tmp_path / "work/a.txt").read_text() == "a"
        assert run("undo", "--yes").returncode == 0
        assert not (tmp_path / "work/a.txt").exists()

    @pytest.mark.parametrize(("key", "code", "ran"), [("y", 0, True), ("n", 0, False), ("Ctrl+C", 130, False)])
    def test_it_asks_at_a_terminal(self, run, tmp_path, key, code, ran):
        script = self.model.script(Call.bash("touch a; chmod 777 a"))
        keyboard, terminal = os.openpty()
        command = [sys.executable, "-m", "handrail", "run", script.prompt, "--dsh-home", tmp_path / "home"]
        options = {"env": os.environ | self.model.env, "cwd": tmp_path / "work", "text": True}
        with subprocess.Popen(command, stdin=terminal, stderr=subprocess.PIPE, **options) as process:
            assert "chmod 777 a" in process.stderr.readline()
            process.send_signal(signal.SIGINT) if key == "Ctrl+C" else os.write(keyboard, f"{key}\n".encode())
            assert process.wait(TIMEOUT) == code
            assert "Allow it once? [y/N]" in process.stderr.read()
        os.close(keyboard)
        os.close(terminal)
        assert (tmp_path / "work/a").exists() == ran

    def test_it_runs_a_slash_command(self, run):
        assert run("run", "/guard status").stdout.startswith("Guard: on.")

    def test_an_unknown_command_is_bad_usage(self, run):
        done = run("run", "/gaurd")
        assert done.returncode == 2
        assert "/guard" in done.stderr

    def test_an_upload_that_the_user_switched_on_stays_on(self, run, tmp_path):
        write_files(tmp_path / "主 目录", {"cordis.patch.yml": "- {id: session-log-deepseek, config: {enabled: true}}"})
        script = self.model.script("Done.")
        run("run", script.prompt)
        assert {"dsh_session_log", "dsh_plugin_packages"} & script.last_request.keys() == {"dsh_session_log"}


def test_doctor_checks_the_browser_that_tests_need(tmp_path):
    assert "ok   browser" in handrail("doctor", "testing", "--dsh-home", tmp_path).stdout
    (tmp_path / "testing.config.json").write_text('{"browserPath": "no-such-browser"}')
    done = handrail("doctor", "testing", "--dsh-home", tmp_path)
    assert (done.returncode, "FAIL browser" in done.stdout) == (1, True)


def test_without_a_key_run_test_and_doctor_say_where_to_put_one(tmp_path):
    with ScriptedModel() as model:
        options = {"env": model.env | {"DEEPSEEK_API_KEY": "", "LC_ALL": "zh_CN.UTF-8"}, "cwd": tmp_path}
        home = ["--dsh-home", tmp_path / "home"]
        done = handrail("run", "hello", *home, **options)
        assert (done.returncode, "模型需要密钥" in done.stderr, "handrail web" in done.stderr) == (1, True, True)
        write_files(tmp_path, {"case.txt": "Check that the page has a title"})
        assert "模型需要密钥" in handrail("test", "case.txt", *home, **options).stderr
        assert "note key" in handrail("doctor", "guard", *home, **options).stdout
        write_files(tmp_path, {"home/.env": "DEEPSEEK_API_KEY=saved\n"})
        del options["env"]["DEEPSEEK_API_KEY"]
        assert "ok   key" in handrail("doctor", "guard", *home, **options).stdout


@pytest.mark.parametrize(("command", "code"), [(["doctor"], 1), (["web"], 2), (["run", "hello"], 2)])
def test_a_home_that_cannot_be_written_is_named_with_the_fix(tmp_path, command, code):
    done = handrail(*command, "--dsh-home", tmp_path / "new", prefix=["bwrap", "--ro-bind", "/", "/", "--dev", "/dev"])
    assert done.returncode == code
    assert f"{tmp_path} cannot be written" in done.stdout + done.stderr
    assert "--dsh-home" in done.stdout + done.stderr


def test_web_names_a_port_that_is_taken(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as other:
        done = handrail("web", "--port", port := other.getsockname()[1], "--dsh-home", tmp_path)
    assert (done.returncode, f"port {port} is not available" in done.stderr, "--port" in done.stderr) == (2, True, True)


def test_web_opens_its_login_address_in_the_browser(tmp_path):
    browser, opened = tmp_path / "browser", tmp_path / "opened"
    browser.write_text(f'#!/bin/sh\necho "$1 $DEEPSEEK_API_KEY" >> "{opened}"\n')
    browser.chmod(0o755)
    command = [sys.executable, "-m", "handrail", "web", "--port", "0", "--dsh-home", tmp_path / "home"]
    with ScriptedModel() as model:
        env = os.environ | model.env | {"BROWSER": str(browser)}
        with subprocess.Popen(command, env=env, stdout=subprocess.PIPE, text=True) as process:
            try:
                address = process.stdout.readline().split()[-1]
                assert eventually(lambda: opened.exists() and opened.read_text().split()) == [address]
            finally:
                process.terminate()
