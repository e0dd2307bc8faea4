"""The real host opens what a507ccd stored. `tests/released` has the fixtures, and the formats that need no host."""

import json
import re
from pathlib import Path

import httpx
import pytest

from handrail.rehearsal import Call
from tests.host.desk import code_in, hand, restart_sidecar, use
from tests.host.harness import Chat, contents, rule_of, running
from tests.host.page import browsing
from tests.lark import CHAT, Lark
from tests.released import home
from tests.released.home import SEEN, OldHome, tree, written
from tests.typesafe import TypeSafe, noul
from tests.waiting import TIMEOUT, eventually

PERSON = [{"insert": [{"id": "person", "name": str(Path(home.__file__).with_name("person.mjs"))}]}]


@pytest.fixture(scope="module")
def lark():
    with Lark() as lark:
        yield lark


@pytest.fixture(scope="module")
def old(tmp_path_factory, lark):
    return OldHome(tmp_path_factory.mktemp("old"), lark)


@pytest.fixture(scope="module")
def dsh(old, lark):
    with TypeSafe() as typesafe, running(old.root, env=lark.env | typesafe.env, rows=PERSON) as dsh:
        # Between the old settings' threshold and the default one.
        typesafe.will(lambda request: noul(0.75))
        yield dsh


@pytest.fixture(scope="module")
def chat(dsh, old):
    """Has the id of the old conversation."""
    request = json.dumps({"sessionId": SEEN["session"], "cwd": str(old.workspace)})
    return Chat(dsh, old.workspace, dsh.chat().command(f"/open-as {request}"))


@pytest.fixture(scope="module")
def view(chat):
    """Draws one of the host's views in a browser."""
    address = chat.command("/login-address")
    with httpx.Client(base_url=address.partition("?")[0], trust_env=False, timeout=TIMEOUT) as web, browsing() as page:
        web.get(address)

        def draw(name, **query):
            reply = web.get(f"/handrail/ui/{name}", params={"session": chat.session, "locale": "en", **query})
            page.set_content(reply.raise_for_status().text)
            return page

        yield draw


def holds(old, files):
    """Whether each file is still there, and begins as it did."""
    return all((old.dsh_home / name).read_bytes().startswith(content) for name, content in files.items())


def test_the_journal_verifies_is_read_and_goes_on(chat):
    def records():
        return int(re.search(r"(\d+) record\S*, chain intact, 0 unparsable", chat.command("/guard status"))[1])

    before, earlier = records(), SEEN["journal"].splitlines()
    assert before >= len(earlier) == 16
    assert rule_of(chat.call("make deploy")) == "no-deploy"
    eventually(records, lambda count: count >= before + 2)
    lines = chat.call(Call("guard_journal", {"action": "recent", "limit": 100})).text.splitlines()
    assert lines[: len(earlier)] == earlier


def test_the_breaker_is_still_tripped_and_a_new_backup_joins_the_old_ones(dsh, chat, old):
    ledger = old.root / "账本/账.txt"
    assert f"tripped for: {ledger}" in chat.command("/guard status")
    dsh.answer = False
    chat.call(f"echo 4 > '{ledger}'")
    assert "[circuit-breaker]" in dsh.prompts[-1]
    backups = [
        (entry["path"], entry["mode"], meta.with_name(entry["sha256"]).read_bytes().decode())
        for meta in sorted(old.dsh_home.glob("agent-guard/backups/*/meta.json"))
        for entry in json.loads(meta.read_bytes())["files"]
    ]
    assert sorted(backups) == [(str(ledger), 0o644, f"余额 {balance}\n") for balance in (1, 2, 3)]


def test_each_snapshot_is_offered_for_a_rollback_after_a_new_one(chat, old):
    chat.command("/guard snapshot")
    registries = written("agent-guard/snapshots/*/workspace.json")
    asked = [Call("guard_journal", {"action": "rollback", "snapshot": Path(name).parent.name}) for name in registries]
    for result, registry in zip(chat.turn(asked).results, registries.values(), strict=True):
        assert Path(re.search(r"Copy (.*workspace\.json) over", result.text)[1]).read_bytes() == registry
    assert holds(old, written("agent-guard/snapshots/*/*"))


def test_a_new_turn_and_an_old_one_are_undone_in_turn(chat, old):
    project, trees = old.workspace / "project", list(map(tree, SEEN["trees"]))
    chat.call("echo 今天 > project/笔记.md")
    assert contents(project) != trees[2]
    chat.command("/guard undo --yes")
    assert contents(project) == trees[2]
    chat.command(f"/guard undo {SEEN['checkpoints'][3].split()[0]} --yes")
    assert contents(project) == trees[1]


def test_the_stop_holds_and_then_the_trash_is_restored_and_the_audit_goes_on(dsh, chat, old):
    assert code_in(chat.call(hand("list_trash"))) == "halted"
    chat.command("/desktop-hand resume")
    assert "43" in chat.command("/desktop-hand authorize files")
    assert code_in(chat.call(hand("read_file", file_path=old.root / "私人/信.txt"))) == "readonly-zone"

    trashed = {Path(name).parent.name for name in written("desktop-hand/trash/items/*/meta.json")}
    listing = chat.call(hand("list_trash")).text
    assert [name for name in trashed if name not in listing] == []
    use(chat, "restore_path", trash_id=SEEN["trashId"])
    assert contents(old.root / "文档/旧照片") == tree(SEEN["trashed"])
    for name in trashed - {SEEN["trashId"]}:
        use(chat, "restore_path", trash_id=name, destination=old.workspace / "找回" / name)
    assert {file.read_bytes().decode() for file in old.workspace.glob("找回/*")} == {"余额 1\n", "余额 2\n"}

    audits = written("desktop-hand/audit/*.jsonl")
    assert holds(old, audits)
    assert all((old.dsh_home / name).stat().st_size > len(content) for name, content in audits.items())


def test_the_waiting_notice_is_delivered_and_the_sent_one_is_not_repeated(chat, lark):
    chat.command("/lark-notify status")
    lark.wait_for("第二条还在等")
    assert [(card.to, card.title) for card in lark.find("第二条还在等")] == [(CHAT, "做完了")]
    assert lark.find("第一条已送达") == []


def test_the_timeline_shows_its_entries(view):
    story = [
        "Allowed.*destructive-delete",
        "Checkpoint 6 was undone",
        "Stopped.*no-deploy",
        "Allowed.*permission-mutation",
        "5 minutes and 43 actions",
        "You said yes.*desktop_hand_write_file.*protected-write",
        "You said yes.*desktop_hand_write_file.*protected-write",
        "Allowed.*desktop_hand_delete_path",
        "文档/日记.txt",
        "emergency-stopped",
    ]
    oldest = view("timeline", all="1").locator("li").all_text_contents()[::-1][: SEEN["timeline"]]
    assert [text for words, text in zip(story, oldest, strict=True) if not re.search(words, text, re.DOTALL)] == []
    assert "已撤销检查点 6" in view("timeline", all="1", locale="zh").content()


def test_the_decision_ledger_goes_on_with_the_same_salt(dsh, chat, old):
    def gates():
        lines = [
            line for file in old.dsh_home.glob("jev/ledger-*.jsonl") for line in file.read_bytes().split(b"\n")[:-1]
        ]
        return [row for row in map(json.loads, lines) if row["kind"] == "gate"]

    dsh.prompts.clear()
    before = len(gates())
    assert (rule_of(chat.call("chmod 777 ~/none")), dsh.prompts) == (None, [])
    rows = eventually(gates, lambda rows: len(rows) > before)
    assert len({row["session"] for row in rows}) == 1
    assert holds(old, written("jev/ledger-*.jsonl"))


@pytest.mark.parametrize("feature", SEEN["settings"])
def test_the_settings_keep_their_values(view, old, feature):
    def meaning(text):
        return json.loads(text) if text.startswith("[") else text

    page, typed = view(f"{feature}-settings"), SEEN["settings"][feature]
    value = "field => field.type === 'checkbox' ? String(field.checked) : field.value"
    shown = {key: meaning(page.locator(f'[name="{key}"]').first.evaluate(value)) for key in typed}
    assert page.get_by_role("alert").all_text_contents() == []
    assert shown == {key: meaning(old.here(text)) for key, text in typed.items()}


def test_the_old_bridge_gates_calls_with_todays_sidecar_which_takes_over_a_conversations_policy(tmp_path):
    with Lark() as lark, TypeSafe() as typesafe:
        old = OldHome(tmp_path, lark)
        with running(old.root, "headless", with_bridge=False, env=lark.env | typesafe.env) as dsh:
            chat = dsh.chat(old.workspace)
            assert rule_of(chat.call("touch ran; rm -r ~/.dsh/profiles")) == "delete-protected"
            assert "只从 CI 部署" in chat.call("touch ran; make deploy").text
            assert not (old.workspace / "ran").exists()
            chat.call("touch ran")
            assert (old.workspace / "ran").exists()
            chat.command("/guard undo --yes")
            assert not (old.workspace / "ran").exists()

            read = Call("read", {"file_path": str(old.root / "文档/日记.txt")})
            assert not chat.call(read).is_error
            old.hand_policy_to(dsh.driver.pid, chat.session)
            restart_sidecar(dsh)
            assert rule_of(chat.call(read)) == "readonly-zone"
