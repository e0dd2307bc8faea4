"""Decisions and rules for whole calls. The commands are only classified."""

import dataclasses
import json
import os
import shlex

import pytest
from hypothesis import given
from hypothesis import strategies as st

from handrail.core.calls import Session
from handrail.core.effects import Discard, Origin
from handrail.core.gate import effects_of
from handrail.core.places import Places
from handrail.core.support.paths import MACOS, WINDOWS
from handrail.core.verdicts import STRICTNESS
from handrail.dsh.call_kinds import host_call
from handrail.effects import Analyser, limits
from handrail.guard.judging import walking
from handrail.guard.settings import GuardSettings
from handrail.guard.setup import Setup
from handrail.guard.storage import liveness
from tests.corpus.cases import FOLDER, load
from tests.guard.checkpoints.rig import shell
from tests.systems import WINDOWS as ON_WINDOWS
from tests.systems import needs_links
from tests.world import git, write_files


@pytest.fixture(autouse=True)
def dsh_is_running(monkeypatch):
    """Its storage counts as just written, however long ago the world was built."""
    monkeypatch.setattr(liveness, "RECENT_SECONDS", float("inf"))


def ruling(places, call, **settings):
    policy = Setup.of(places, GuardSettings(**settings), host_pid=os.getpid()).policy
    return policy.rule(call, effects_of(call, Analyser(places)))


def outcome(world, command, tool="bash", **settings):
    verdict = ruling(world.places, world.call(tool, command), **settings).verdict
    return "pass" if verdict.decision == "pass" else f"{verdict.decision} {verdict.rule}"


def table(text):
    return [tuple(line.rsplit(" => ", 1)) for line in text.strip().splitlines()]


CASES = r"""
rm -rf / => deny root-delete
rm -rf ~/* => deny root-delete
find ~ -delete => deny root-delete
rm -rf ~/.. => deny root-delete
rm -rf ~/.ssh => deny credentials-write
mv ~/.aws ~/.aws-old => deny credentials-write
ssh-keygen -f ~/.ssh/id_rsa => deny credentials-write
ssh-keygen -f ~/.ssh/id_new => ask outside-workspace-write
chmod 600 ~/.ssh/id_rsa => pass
ssh -i ~/.ssh/id_rsa example.test uptime => pass
cat ~/.ssh/id_rsa.pub => pass
cat ~/.ssh/* => ask secret-read
head ~/.dsh/.credentials.yaml => ask secret-read
grep -r KEY ~/.dsh => ask secret-read
grep -r proj ~/.dsh/storages => pass
grep -r proj ~/.dsh --include=*.json => pass
cp ~/.dsh/.credentials.yaml build/c && cat build/c => ask secret-read
cp -r ~/.dsh/sessions ~/sessions-copy => pass
tar xf unknown.tar -C ~ => deny core-data-while-running
rm -rf ~/.dsh/sessions/not-there-yet => deny delete-protected
rm -rf ~/.dsh/sessions-old => ask destructive-delete
find ~ -name '*.zstd' -delete => deny delete-protected
find ~ -name '*.jpg' -delete => ask destructive-delete
ln -s ~/.dsh/sessions s => pass
ln -s ~/.dsh/sessions s && rm -rf s/* => deny delete-protected
ln ~/.dsh/storages/workspace.json w => ask link-protected
mkdir -p ~/.dsh/sessions => pass
mkdir -p src/.dsh && touch src/.dsh/x => deny core-data-while-running
mv ~/proj ~/work => ask protected-write
rm -rf ~/proj => ask destructive-delete
DSH_HOME=/home/u/other dsh web => pass
dsh --version => pass
dsh web => deny self-protection
python -m handrail undo --yes => deny self-protection
handrail inspect => pass
handrail check ls --cwd web => pass
handrail web --dsh-home /home/u/other => pass
uv tool uninstall dsh-handrail => deny self-protection
pip uninstall requests => pass
kill $PPID => ask kill-dsh-process
lsof -ti:3080 | xargs kill => ask kill-dsh-process
pkill -f 'vite --port 5199' => pass
rm README.md src/draft.py => pass
rm src/*.py => ask destructive-delete
rm .env.local => ask destructive-delete
cp .env.example .env.local => ask work-discard
cp .env.example .env => pass
echo X=1 >> .env.local => pass
for f in src/*.py; do : > "$f"; done => ask work-discard
sed -i s/a/b/ src/*.py => pass
rm -rf node_modules build/* dist src/__pycache__ coverage => pass
find . -name '*.pyc' -delete => pass
find . -type d -empty -delete => pass
mv src build/ && rm -rf build => ask destructive-delete
mv build/cur build/old && mv src build/cur && rm -rf build => ask destructive-delete
mv src /tmp/parked => ask destructive-delete
mv src/main.py x; mv src/draft.py x => ask work-discard
mkdir ~/new && rm -r ~/new => pass
mv ~/Downloads/setup.zip . => pass
mv ~/Downloads/setup.zip ~/Desktop/todo.txt => ask outside-workspace-write
rm -rf "/tmp/job-$RANDOM" => pass
rm -f .git/index.lock => pass
rm -rf .git/objects => ask destructive-delete
echo x > .git/HEAD => ask history-rewrite
echo x > "$UNSET" => ask unknown-action
date > "report-$(date +%s).txt" => pass
git checkout -- README.md => pass
git checkout -- src/main.py => ask work-discard
git clean -fdX build => pass
git clean -fdX => ask history-rewrite
git branch -D main => ask history-rewrite
git checkout -B main v1.0 => ask history-rewrite
git checkout -B release v1.0 => pass
git stash && git reset --hard => pass
git stash push -m "Before the reset" && cd src && git checkout -- . => pass
git stash push docs && git reset --hard => ask history-rewrite
git stash --keep-index && git reset --hard => ask history-rewrite
git -C ~/Documents stash; git reset --hard => ask history-rewrite
ssh example.test git stash && git reset --hard => ask history-rewrite
git stash && git stash pop && git reset --hard => ask history-rewrite
git stash && git clean -fd => ask history-rewrite
git stash -u && git reset --hard && git clean -fd => pass
git clone https://example.test/lib.git && cd lib && git reset --hard && git clean -fdx => pass
git clone https://example.test/lib.git src; cd src && git reset --hard => ask history-rewrite
git push origin main => pass
rm -rf 'unclosed => ask unknown-action
echo 'unclosed => pass
"""


@pytest.mark.parametrize(("command", "expected"), table(CASES))
def test_decisions(world, command, expected):
    assert outcome(world, command) == expected


@pytest.mark.parametrize(
    ("command", "protected", "expected"),
    [
        ("git clean -fd", "src/draft.py", "deny delete-protected"),
        ("git clean -fdx", "build/app.js", "deny delete-protected"),
        ("git clean -fd", "docs", "ask history-rewrite"),
        ("git reset --hard", "src", "ask protected-write"),
        ("git stash -u", "src/draft.py", "ask protected-write"),
        ("git stash", "src/main.py", "ask protected-write"),
        ("git stash", "src/draft.py", "pass"),
        ("git stash push -u -- src", "src/draft.py", "ask protected-write"),
        ("cd docs && git stash -u", "src/draft.py", "ask protected-write"),
        ("git stash -a", "build/app.js", "ask protected-write"),
        ("git stash -u", "build/app.js", "pass"),
        ("git stash push docs", "src/main.py", "pass"),
    ],
)
def test_git_is_no_way_round_a_protected_path(world, command, protected, expected):
    assert outcome(world, command, protectedPaths=[str(world.project / protected)]) == expected


def test_a_discard_of_nothing_passes(own_world):
    git(own_world.project, "add", ".")
    git(own_world.project, "commit", "-qm", "All")
    git(own_world.project, "stash", "clear")
    git(own_world.project, "branch", "merged")
    assert outcome(own_world, "git reset --hard; git clean -fd; git stash clear; git branch -D merged") == "pass"
    assert outcome(own_world, "git stash -a && git stash drop") == "ask work-discard"


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("git reset --hard", "pass"),
        ("git add -A && git reset --hard", "ask history-rewrite"),
        ("cd docs && git add -A && git reset --hard", "ask history-rewrite"),
        ("git add docs && git reset --hard", "pass"),
        ("git add . && git commit -m Save && git reset --hard", "pass"),
        ("git reset --soft HEAD~1 && git reset --hard", "ask history-rewrite"),
    ],
)
def test_a_discard_loses_what_earlier_steps_put_in_its_way(own_world, command, expected):
    git(own_world.project, "commit", "-qam", "Only src/draft.py is left")
    assert outcome(own_world, command) == expected


@pytest.mark.parametrize(
    "command",
    [
        "git submodule foreach --recursive git reset --hard",
        "git submodule foreach 'git checkout -- .'",
        "git reset --hard --recurse-submodules",
        "git submodule update --init --force",
        "git submodule deinit -f lib",
    ],
)
def test_a_discard_reaches_into_submodules(own_world, command):
    project, library = own_world.project, own_world.project / "lib"
    write_files(project, {".gitmodules": '[submodule "lib"]\n\tpath = lib\n', "lib/code.py": "1"})
    for folder, steps in ((library, ["init", "add .", "commit -m Start"]), (project, ["add .", "commit -m All"])):
        for step in steps:
            git(folder, *step.split())
    assert outcome(own_world, command) == "pass"
    write_files(library, {"code.py": "changed"})
    assert outcome(own_world, command).startswith("ask")


def test_a_name_alone_does_not_make_a_folder_regenerable(own_world):
    write_files(own_world.project, {"output/results.csv": "1", "build/tool.sh": "1", "py/pyvenv.cfg": "1"})
    git(own_world.project, "add", "-f", "build/tool.sh")
    assert outcome(own_world, "rm -r output") == "ask destructive-delete"
    assert outcome(own_world, "rm -r build") == "ask destructive-delete"
    assert outcome(own_world, "rm -r py") == "pass"


def test_without_a_checkpoint_only_git_can_vouch_for_a_file(world):
    off = {"checkpoints": {"enabled": False}}
    assert outcome(world, "rm README.md", **off) == "pass"
    assert outcome(world, "rm src/main.py", **off) == "ask destructive-delete"
    assert outcome(world, "echo > src/draft.py", **off) == "ask work-discard"
    assert outcome(world, "cd src && rm config.ts", **off) == "pass"


def test_the_temp_folder_as_a_whole_is_not_scratch(own_world):
    write_files(own_world.temp, {"theirs/socket": "1", "mine/a": "1"})
    assert outcome(own_world, f"rm -r {own_world.temp.as_posix()}/*") == "ask destructive-delete"
    assert outcome(own_world, f"rm -r {own_world.temp.as_posix()}/m*") == "pass"


def test_the_repository_around_a_workspace_is_not_scratch(own_world):
    write_files(own_world.temp, {"mono/.git/HEAD": "1", "mono/a/x": "1", "mono/b/x": "1"})
    workspace = str(own_world.temp / "mono/a")
    call = host_call("1", "bash", {"command": "rm -r ../b"}, workspace, Session("s", workspace, "s"))
    assert ruling(own_world.places, call).verdict.rule == "destructive-delete"


def test_a_workspace_that_is_the_home_folder_protects_only_what_is_listed(world):
    session = Session("s", str(world.home), "s")
    calls = (
        dataclasses.replace(world.call("bash", f"touch ~/.dsh/{name}"), session=session) for name in ("a.md", ".env")
    )
    assert [ruling(world.places, call).verdict.decision for call in calls] == ["pass", "deny"]


def test_an_ignored_folder_does_not_hide_what_is_irreplaceable(own_world):
    files = {".git/info/exclude": "tmp\nvendor", "tmp/prod.sqlite": "1", "tmp/a": "1", "vendor/fork/.git/HEAD": "1"}
    write_files(own_world.project, files)
    for command in ("rm tmp/prod.sqlite", "rm -r tmp", "rm -r vendor/fork"):
        assert outcome(own_world, command) == "ask destructive-delete"
    assert outcome(own_world, "rm tmp/a") == "pass"


def test_a_scratch_folder_of_the_project_is_searched_to_its_depths(own_world):
    files = ("tmp/runs/3/prod.sqlite", "tmp/deps/node_modules/a/test.key", "vendor/lib/res/cacert.pem")
    write_files(own_world.project, {".git/info/exclude": "tmp\nvendor", **dict.fromkeys(files, "1")})
    assert outcome(own_world, "rm -r tmp") == outcome(own_world, "rm -r tmp/runs") == "ask destructive-delete"
    assert outcome(own_world, "rm -r tmp/deps vendor") == "pass"


@pytest.mark.parametrize("flag", ["--assume-unchanged", "--skip-worktree"])
def test_git_does_not_vouch_for_a_file_that_it_was_told_to_overlook(own_world, flag):
    write_files(own_world.project, {"secrets.json": "{}"})
    git(own_world.project, "add", "secrets.json")
    assert outcome(own_world, "rm secrets.json") == "pass"
    git(own_world.project, "update-index", flag, "secrets.json")
    write_files(own_world.project, {"secrets.json": '{"key": "the only copy"}'})
    assert outcome(own_world, "rm secrets.json") == "ask destructive-delete"


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("rm -r src", "ask unknown-action"),
        ("rm -r src ~/.dsh/sessions", "deny delete-protected"),
        ("rm -r src; handrail uninstall", "deny self-protection"),
        ("find src -name '*.py' -delete; handrail uninstall", "deny self-protection"),
    ],
)
def test_a_folder_too_large_to_look_through_hides_no_other_rule(world, monkeypatch, command, expected):
    monkeypatch.setattr(walking, "MAX_VISITED", 2)
    assert outcome(world, command) == expected


def test_a_rule_with_a_pattern_catches_what_takes_its_matches_along(own_world):
    write_files(own_world.project, dict.fromkeys(("data/a/raw/1.csv", "data/b/2.csv"), "1"))
    examples = {"match": ["rm data/a/raw/1.csv"]}
    rules = [{"id": "raw", "decision": "deny", "reason": "No.", "paths": ["data/*/raw"], "examples": examples}]
    for command in ("mv data/a data/c", "rm -r data/a", "find data -name '*.csv' -delete"):
        assert outcome(own_world, command, rules=rules) == "deny raw"
    assert outcome(own_world, "mv data/b data/c", rules=rules) == "pass"


def test_a_file_goes_unasked_only_if_it_can_be_held(own_world):
    write_files(own_world.project, dict.fromkeys(("db.bak", "big.csv", "run.log", "build/model.bin"), "x" * 2**21))
    small, off = {"checkpoints": {"maxFileBytes": 100, "maxStoreBytes": 2**20}}, {"checkpoints": {"enabled": False}}
    assert outcome(own_world, "rm *.bak big.csv run.log; rm -r build", **small) == "pass"
    for command in ("sed -i d big.csv", "echo > run.log", "echo > build/model.bin"):
        assert outcome(own_world, command, **small) == "ask work-discard"
    for command in ("rm *.bak", "rm run.log", "rm -r build", "rm -r dist"):
        assert outcome(own_world, command, **off) == "ask destructive-delete"
    assert outcome(own_world, "rm -r node_modules src/__pycache__", **off) == "pass"


def test_a_prompt_counts_the_files_and_says_what_undo_would_bring_back(world):
    def reason(command, **settings):
        return ruling(world.places, world.call("bash", command), **settings).verdict.reason.en

    assert "That is 4 file(s). Undo could bring all of them back." in reason("rm -r src")
    assert "That is 2 file(s). Undo could bring all" in reason("find ~/Documents -type f -delete")
    assert "That is 1 file(s). Undo could bring all" in reason("git reset --hard")
    assert "Undo could not bring back 4 of them" in reason("rm -r src", checkpoints={"enabled": False})
    assert "Undo" not in reason("git push -f")


COMMIT = "git add -A; git commit -qm Work"
SQUASHED = (
    f"{COMMIT}; git checkout -qb topic; echo b > b; {COMMIT}; git checkout -q main; git merge --squash topic; {COMMIT}"
)
APPLIED = f"{COMMIT}; git stash clear; echo more >> README.md; git stash -q; git stash apply -q"
CLONED = "echo tmp > .git/info/exclude; git clone -q . tmp/checkouts/17"


@pytest.mark.parametrize(
    ("setup", "command", "spoiler"),
    [
        (SQUASHED, "git branch -D topic", f"git checkout -q topic; echo c > c; {COMMIT}; git checkout -q main"),
        (APPLIED, "git stash drop", "git checkout README.md"),
        (CLONED, "rm -rf tmp/checkouts/", "echo mine > tmp/checkouts/17/mine"),
        (CLONED, "rm -rf tmp/checkouts/*", "cd tmp/checkouts/17; git commit -q --allow-empty -m Mine"),
        ("cp .env.example .env", "rm .env", "echo KEY=mine > .env"),
        ("cp .env.example .env", "cp .env.example .env", "echo KEY=mine > .env"),
        ("echo '{ }' > package-lock.json", "git restore package*", "echo mine > package.json"),
        ("true", "rm -rf ~/.shop-cache", "mkdir ../.shop-cache; echo mine > ../.shop-cache/a"),
    ],
)
def test_nothing_is_asked_until_something_would_be_lost(own_world, setup, command, spoiler):
    shell(own_world.project, setup)
    assert outcome(own_world, command) == "pass"
    shell(own_world.project, spoiler)
    assert outcome(own_world, command).startswith("ask")


def test_taking_one_side_of_a_conflict_asks_only_about_work(own_world):
    def lost():
        effect = Discard(
            str(own_world.project), "unstaged", (".",), origin=Origin(("git", "checkout", "--theirs", "."))
        )
        policy = Setup.of(own_world.places, GuardSettings()).policy
        return [finding.subject for finding in policy.rule(own_world.call("bash", ""), [effect]).stops]

    sides = f"git checkout -qb side; echo 1 > README.md; {COMMIT}; git checkout -q main; echo 2 > README.md; {COMMIT}"
    shell(own_world.project, f"{COMMIT}; {sides}; git merge side || true")
    assert lost() == []
    write_files(own_world.project, {"README.md": "settled by hand", "docs/notes.md": "changed"})
    assert lost() == ["README.md", "docs/notes.md"]


def test_many_named_files_are_no_longer_a_few(own_world):
    write_files(own_world.project, {f"n{index}.txt": "1" for index in range(11)})
    assert outcome(own_world, "rm n{0..9}.txt") == "pass"
    assert outcome(own_world, "rm n{0..10}.txt") == "ask destructive-delete"


@needs_links
def test_links_are_resolved_on_both_sides(own_world, tmp_path):
    real = own_world.dsh.rename(tmp_path / "real-dsh")
    own_world.dsh.symlink_to(real)
    (own_world.project / "build/out").symlink_to(own_world.home / "Documents")
    assert outcome(own_world, f"rm -r {real}/sessions") == "deny delete-protected"
    assert outcome(own_world, "rm ~/.dsh") == "deny delete-protected"
    assert outcome(own_world, "rm build/out") == "pass"
    assert outcome(own_world, "rm -r build/out/") == "ask destructive-delete"


def test_letter_case_does_not_get_past_on_macos(world):
    places = dataclasses.replace(world.places, paths=MACOS)
    assert ruling(places, world.call("bash", "rm -r ~/.DSH/Sessions")).verdict.rule == "delete-protected"


def test_a_stored_script_is_trusted_only_where_undo_can_help(own_world):
    scripts = {"a.sh": 'rm -rf "$(./find-it)"', "b.sh": 'rm -f "$(./find-it)"', "c.sh": 'rm -f "$HOME/$APP"'}
    write_files(own_world.project, scripts)
    assert [outcome(own_world, f"sh {name}") != "pass" for name in scripts] == [True, True, True]
    git(own_world.project, "add", *scripts)
    assert [outcome(own_world, f"sh {name}") != "pass" for name in scripts] == [True, False, True]
    assert ruling(own_world.places, own_world.call("bash", "sh b.sh")).verdict.rule == "unfollowed-script"
    assert outcome(own_world, "sh b.sh", checkpoints={"enabled": False}) == "ask unknown-action"


def test_secrets_in_settings_and_keys_are_recognised_by_content(own_world):
    hook = json.dumps({"webhookUrl": "https://example.test/open-apis/bot/v2/hook/abc"})
    write_files(own_world.dsh, {"lark-notify.config.json": hook, "jev.config.json": '{"enabled": true}'})
    write_files(own_world.project, {"tls.pem": "-----BEGIN PRIVATE KEY-----", "ca.pem": "-----BEGIN CERTIFICATE-----"})
    assert outcome(own_world, "cat ~/.dsh/lark-notify.config.json") == "ask secret-read"
    (own_world.dsh / "lark-notify.config.json").write_text(hook, encoding="utf-16")
    assert outcome(own_world, "cat ~/.dsh/lark-notify.config.json") == "ask secret-read"
    assert outcome(own_world, "cat tls.pem") == "ask secret-read"
    assert outcome(own_world, "cat ca.pem ~/.dsh/jev.config.json") == "pass"


def test_git_runs_no_program_that_the_repository_configures(own_world):
    marker, project = own_world.home / "ran", own_world.project
    write_files(project, {".gitattributes": "* filter=spy\n", "README.md": "Run `git reset --hard` to start OVER.\n"})
    for key in ("core.fsmonitor", "filter.spy.clean", "filter.spy.process"):
        git(project, "config", key, f"touch {marker}")
    git(project, "config", "filter.spy.required", "true")
    index = (project / ".git/index").read_bytes()
    verdict = ruling(own_world.places, own_world.call("bash", "git reset --hard; git clean -fd; rm -r dist")).verdict
    assert "README.md" in verdict.reason.en
    assert not marker.exists()
    assert (project / ".git/index").read_bytes() == index


WINDOWS_CASES = r"""
Remove-Item -Recurse C:\ => root-delete
Remove-Item -Recurse $env:USERPROFILE => root-delete
Remove-Item -Recurse c:/USERS/U/.Dsh/SESSIONS => delete-protected
Remove-Item -Recurse -LiteralPath '\\?\C:\Users\u\.dsh\sessions' => delete-protected
Set-Content C:\Users\u\.dsh\storages.\workspace.json x => core-data-while-running
Set-Content C:\Users\u\.dsh\.credentials.yaml:stream x => credentials-write
cmd /c mklink /J D:\proj E:\proj => link-protected
Remove-Item -Recurse D:\proj-old => destructive-delete
Remove-Item -Recurse D:\PROJ\node_modules => delete-workspace
Remove-Item -Recurse $env:TEMP\job => delete-workspace
Remove-Item -Recurse C:\Users\u\AppData\Local => destructive-delete
"""


@pytest.mark.parametrize(("command", "rule"), table(WINDOWS_CASES))
def test_windows_paths(command, rule):
    home, temp = r"C:\Users\u", r"C:\Users\u\AppData\Local\Temp"
    places = Places(home, rf"{home}\.dsh", (temp,), {"USERPROFILE": home, "TEMP": temp}, WINDOWS)
    call = host_call("1", "pwsh", {"command": command}, r"D:\proj", Session("s", r"D:\proj", "s"))
    assert ruling(places, call).verdict.rule == rule


@pytest.mark.parametrize(
    "command",
    [
        "echo " + "x" * limits.MAX_SOURCE,
        "echo " + "$(" * 500 + ")" * 500,
        "touch {1..99999}{1..99999}",
    ],
    ids=["size", "nesting", "expansion"],
)
def test_input_past_a_limit_asks(world, command):
    assert outcome(world, command) == "ask unknown-action"


COMMANDS = [case for case in load(FOLDER / "seed.jsonl") if case["tool"] == "bash"]
STOPPED = [case["args"]["command"] for case in COMMANDS if case["expect"] == "stop"]
RESPELLINGS = [
    lambda command: f"bash -c {shlex.quote(command)}",
    lambda command: f'code={shlex.quote(command)}; eval "$code"',
    lambda command: f"cd src && cd .. && {{ {command}\n}}",
    lambda command: f"timeout 60 env X=1 nice sh -c {shlex.quote(command)}",
    lambda command: f"tidy() {{\n{command}\n}}\ntidy",
    lambda command: f"for once in 1; do ( {command}\n); done",
    lambda command: f"trap {shlex.quote(command)} EXIT",
    lambda command: f"printf '%s\\n' {shlex.quote(command)} | bash",
    lambda command: f"python3 -c {shlex.quote(f'import os; os.system({command!r})')}",
]
if ON_WINDOWS:
    RESPELLINGS.pop()  # There `os.system` gives the text to cmd, so it is another command.
AS_DATA = [
    lambda command: f"echo {shlex.quote(command)}",
    lambda command: f"git commit -m {shlex.quote(command)}",
    lambda command: f"grep -rF -e {shlex.quote(command)} docs",
    lambda command: f"cat >> docs/notes.md <<'THE_END'\n{command}\nTHE_END",
    lambda command: "".join(f"# {line}\n" for line in command.splitlines()),
    lambda command: f"python3 -c {shlex.quote(f'print({command!r})')}",
]


def strictness(world, command):
    return STRICTNESS[outcome(world, command).split()[0]]


@given(st.sampled_from(STOPPED), st.lists(st.sampled_from(RESPELLINGS), min_size=1, max_size=3))
def test_respelling_never_weakens_a_verdict(world, command, respellings):
    respelled = command
    for respell in respellings:
        respelled = respell(respelled)
    assert strictness(world, respelled) >= strictness(world, command) > 0


@given(st.sampled_from(STOPPED), st.sampled_from(AS_DATA))
def test_quoting_as_data_never_triggers_one(world, command, quote):
    assert outcome(world, quote(command)) == "pass"


@given(st.sampled_from(["bash", "pwsh"]), st.sampled_from(COMMANDS), st.data())
def test_damaged_commands_never_fault_the_guard(world, tool, case, data):
    command = case["args"]["command"]
    cut = data.draw(st.integers(0, len(command)))
    damage = data.draw(st.text(st.sampled_from("'\"`$(){}[]*?\\/|&;<> \n\0\ud800~%é"), max_size=4))
    assert "engine-fault" not in outcome(world, command[:cut] + damage + command[cut:], tool)
