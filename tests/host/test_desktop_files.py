"""The desktop's file tools, zones and grants, on a host that has no display."""

import json
import os
import re
from concurrent.futures import ThreadPoolExecutor

import pytest
from filelock import FileLock

from handrail.rehearsal import Call
from tests.host.desk import (
    NO_DISPLAY,
    audit,
    code_in,
    granted,
    hand,
    lines_of,
    parsed,
    refused,
    restart_sidecar,
    status,
    use,
)
from tests.host.harness import contents, running
from tests.waiting import eventually
from tests.world import write_files

SECRET = "the launch code"
TIME = r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z"


@pytest.fixture(scope="module")
def dsh(tmp_path_factory):
    with running(tmp_path_factory.mktemp("host"), env=NO_DISPLAY) as host:
        yield host


@pytest.fixture
def trash(dsh):
    return dsh.home / "desktop-hand/trash"


def scratch(dsh, *grants, **options):
    chat = granted(dsh, *grants, **options)
    write_files(chat.workspace, {"readonly/secret.txt": SECRET, **{f"work/{name}.txt": name for name in "abc"}})
    return chat


def codes(chat, *calls):
    """Of calls made in one reply."""
    results = chat.turn([Call.bash(call) if isinstance(call, str) else call for call in calls]).results
    assert SECRET not in str(results)
    return [code_in(result) for result in results]


def test_a_fresh_status_and_the_screen_tools_with_no_display(dsh, trash):
    chat = granted(dsh)
    assert chat.command("/desktop-hand status").startswith(f"Desktop Hand status — session {chat.session}\n")
    shown = status(chat)
    assert shown.pop("hotkey").startswith("Pause (WARNING: the listener is not running. There is no display")
    assert shown == {
        "halted": "no",
        "input grant": "none",
        "files grant": "none",
        "provider": "not started",
        "delete mode": "trash",
        "readonly zones": "0",
        "trash dir": str(trash),
        "audit dir": str(dsh.home / "desktop-hand/audit"),
    }
    assert re.search("tools still work.*文件工具.*provider-unavailable", refused(chat, "get_pointer"), re.DOTALL)
    assert "desktop-hand" not in dsh.log


def offered(request):
    """The desktop's tools in a request, and the bytes that they and their guidance take."""
    tools = [tool for tool in request["tools"] if tool["name"].startswith("desktop_hand_")]
    guidance = re.findall(r"desktop_hand_\* tools.*?or a stop", json.dumps(request))
    said = [*guidance[:1], *([tool["name"], tool["description"], tool["input_schema"]] for tool in tools)]
    return sorted(tool["name"] for tool in tools), len(json.dumps(said, separators=(",", ":")))


def test_a_conversation_is_offered_the_tools_once_it_uses_the_desktop(dsh):
    chat, commanded = granted(dsh), granted(dsh)
    commanded.command("/desktop-hand status")
    names, size = offered(commanded.turn("Hello.").last_request)
    assert (len(names), size < 14_000) == (33, True)
    first, few = offered(chat.turn("Hello.").last_request)
    assert (first, few < 1200) == (["desktop_hand_authorize"], True)
    assert offered(chat.turn(hand("authorize", mode="files")).last_request) == (names, size)
    chat.turn(Call.subagent(child := dsh.model.script("Hello.")))
    assert offered(child.last_request) == (names, size)


def downloads(dsh, name, count):
    """A folder outside the workspace, and the plan that sorts it."""
    kinds = ("pdf", "jpg", "zip")
    write_files(folder := dsh.user_home / name, {f"文件 {n}.{kinds[n % 3]}": str(n) for n in range(count)})
    return folder, [{"source": f"~/{name}/*.{kind}", "destination": f"~/{name}/sorted/{kind}"} for kind in kinds]


def test_a_folder_is_sorted_with_one_prompt_and_put_back_with_one_undo(dsh, size):
    chat, count = granted(dsh, "files 30 5000"), size(60, 3000)
    folder, moves = downloads(dsh, "Downloads", count)
    before = contents(folder)
    assert use(chat, "move_paths", moves=moves, reason="tidy")["actionsUsed"] == count
    assert [len(os.listdir(path)) for path in (folder, *folder.glob("sorted/*"))] == [1] + [count // 3] * 3
    (prompt,) = dsh.prompts
    assert f'Move {count} items. Reason: "tidy"' in prompt
    assert dsh.cli("undo", "--yes", cwd=chat.workspace).returncode == 0
    assert contents(folder) == before


def test_a_sort_that_is_killed_halfway_is_put_back_with_one_undo(dsh, size):
    chat, count = granted(dsh, "files 30 5000"), size(60, 3000)
    folder, moves = downloads(dsh, "Killed", count)
    # A third of the way in it replaces a file, and waits there for the trash's index.
    with ThreadPoolExecutor() as pool, FileLock(dsh.home / "desktop-hand/trash/index.jsonl.lock"):
        write_files(folder, {"sorted/jpg/文件 1.jpg": "in the way"})
        before, moves[1]["overwrite"] = contents(folder), True
        turn = pool.submit(chat.call, hand("move_paths", moves=moves))
        eventually(lambda: not (folder / "sorted/jpg/文件 1.jpg").exists())
        restart_sidecar(dsh)
        assert turn.result().is_error
    assert (len(os.listdir(folder / "sorted/pdf")), (folder / "sorted/zip").exists()) == (count // 3, False)
    assert dsh.cli("undo", "--yes", cwd=chat.workspace).returncode == 0
    assert contents(folder) == before


def test_a_grant_that_is_the_consent_needs_no_prompt_even_in_full_access(dsh):
    chat = granted(dsh, "files unasked", full_access=True)
    folder, moves = downloads(dsh, "Unasked", 12)
    before, dsh.answer = contents(folder), False
    steps = [
        hand("delete_path", path=folder / "文件 0.pdf"),
        hand("copy_paths", copies=[moves[1] | {"destination": "~/Unasked/copies"}]),
        hand("move_paths", moves=moves[:2]),
        hand("trash_paths", paths=["~/Unasked/*.zip"]),
    ]
    assert (codes(chat, *steps), dsh.prompts) == ([None] * 4, [])
    assert sorted(os.listdir(folder)) == ["copies", "sorted"]
    assert dsh.cli("undo", "--yes", cwd=chat.workspace).returncode == 0
    assert contents(folder) == before
    startup = hand("move_paths", moves=[{"source": "~/Unasked/文件 0.pdf", "destination": "~/.config/autostart/"}])
    write_files(dsh.user_home, {".config/kept": ""})
    assert all(codes(chat, hand("write_file", file_path="~/.profile", content="x"), startup))
    assert all(codes(chat, hand("move_path", source="~/Unasked", destination="~/bin")))
    assert all(codes(chat, hand("trash_paths", paths=[str(dsh.home / "sessions")])))
    assert (contents(folder), (dsh.user_home / ".profile").exists()) == (before, False)


def test_a_read_only_zone_reveals_nothing(dsh):
    chat = scratch(dsh)
    zone = chat.workspace / "readonly"
    assert chat.command(f"/desktop-hand tighten readonly {zone}").startswith(f"已为会话添加只读禁区：{zone}")
    assert f"session tightening: +1 readonly\nno access: {zone}\n" in chat.call(hand("status")).text
    assert "session tightening" not in status(chat)
    reading, listing = (
        refused(chat, "read_file", file_path=zone / "secret.txt"),
        refused(chat, "list_dir", dir_path=zone),
    )
    denied = '文件操作被策略拒绝：denied: cannot {} "{}": path matches read-only zone "{}"'
    assert denied.format("read", zone / "secret.txt", zone) in reading
    assert denied.format("list", zone, zone) in listing
    assert SECRET not in reading
    assert "secret.txt" not in listing
    rule = {"kind": "prefix", "pattern": str(zone), "display": str(zone), "source": "session"}
    records = [
        (record["action"], record["code"], record["rule"]) for record in audit(dsh.home, chat.session, "fs-denied")
    ]
    assert records == [("read_file", "readonly-zone", rule), ("list_dir", "readonly-zone", rule)]

    assert use(chat, "read_file", file_path="work/a.txt")["content"] == "a"
    assert [entry.get("zone") for entry in use(chat, "list_dir", dir_path=".")["entries"]] == ["no access", None]
    record, _ = audit(dsh.home, chat.session, "fs")
    assert re.fullmatch(TIME, record["ts"])
    assert record["callId"].startswith("call_")
    assert (record["action"], record["tool"], record["sessionId"]) == (
        "read_file",
        "desktop_hand_read_file",
        chat.session,
    )
    assert not dsh.prompts
    assert use(dsh.chat(chat.workspace), "read_file", file_path=zone / "secret.txt")["content"] == SECRET


def test_zones_bind_the_hosts_own_tools_and_subagents(dsh):
    chat = scratch(dsh, "files", full_access=True)
    (chat.workspace / "door").symlink_to("readonly")
    write_files(chat.workspace, {"readonly-x/open.txt": "open"})
    chat.command("/desktop-hand tighten readonly readonly")
    before = contents(chat.workspace)
    ways = [
        Call("read", {"file_path": "readonly/secret.txt"}),
        Call("read", {"file_path": "door/secret.txt"}),
        Call("read", {"file_path": "work/../readonly/secret.txt"}),
        Call("grep", {"pattern": "launch"}),
        Call("glob", {"pattern": "**/*.txt"}),
        Call.write("door/new/file.txt", "x"),
        Call("edit", {"file_path": "readonly/secret.txt", "old_string": "launch", "new_string": "x"}),
        "cat read*/secret.txt",
        "cd door && ls",
        "grep -r launch .",
        "cp -r . ../copy",
        "tar cf - . | cat",
        "python3 -c \"print(open('read' + 'only/secret.txt').read())\"",
        "mv readonly elsewhere",
        "echo x >> door/secret.txt",
        hand("read_file", file_path="door/../door/secret.txt"),
        hand("write_file", file_path="door/new/file.txt", content="x"),
        hand("move_path", source="work/a.txt", destination="door/a.txt"),
        hand("move_path", source="readonly/secret.txt", destination="work/secret.txt"),
    ]
    assert dict(zip(map(str, ways), codes(chat, *ways), strict=True)) == dict.fromkeys(map(str, ways), "readonly-zone")
    assert code_in(chat.delegate("cat readonly/secret.txt")) == "readonly-zone"
    assert contents(chat.workspace) == before
    beside = [Call("read", {"file_path": "readonly-x/open.txt"}), Call("grep", {"pattern": "a", "path": "work"})]
    assert codes(chat, *beside, "ls && cat work/*.txt && echo readonly") == [None] * 3


def test_a_name_that_is_not_unicode_reaches_the_model_escaped(dsh):
    chat = granted(dsh)
    write_files(chat.workspace, {"zone/\udc80": ""})
    listing = chat.call(hand("list_dir", dir_path="zone"))
    chat.command("/desktop-hand tighten readonly zone")
    assert [r"\udc80" in result.text for result in (listing, chat.call("cat zone/*"))] == [True, True]


def test_a_write_protected_zone_can_be_read_but_not_changed(dsh):
    chat = scratch(dsh, "files")
    assert use(chat, "policy_override", write_protected=["work"]) == {"tightening": "+1 write-protected"}
    (prompt,) = dsh.prompts
    assert f'write-protected zone "{chat.workspace / "work"}"' in prompt
    changes = [Call.write("work/d.txt", "x"), "sed -i s/a/b/ work/a.txt", hand("delete_path", path="work/a.txt")]
    assert codes(chat, *changes, "cat work/a.txt") == ["write-protected"] * 3 + [None]
    assert f'write-protected zone "{chat.workspace / "work"}"' in refused(chat, "delete_path", path="work")


def test_a_trash_round_trip(dsh, trash):
    chat = scratch(dsh, "files 5 50")
    (file := chat.workspace / "work/数据 1.bin").write_bytes(data := bytes(range(256)))
    deleted = use(chat, "delete_path", path=file, reason="no longer needed")
    id, folder = deleted["trashId"], trash / "items" / deleted["trashId"]
    assert re.fullmatch(r"\d{8}T\d{6}-[0-9a-f]{8}", id)
    assert re.fullmatch(TIME, deleted["mtime"])
    hint = f'desktop_hand_restore_path({{ trash_id: "{id}" }})'
    told = {"mode": "trash", "trashPath": str(folder), "size": 256, "type": "file", "restoreHint": hint}
    assert deleted.items() >= (told | {"actionsUsed": 1, "actionsRemaining": 49}).items()
    assert not file.exists()
    assert (folder / "payload").read_bytes() == data
    meta = json.loads((folder / "meta.json").read_bytes())
    assert re.fullmatch(TIME, meta["deletedAt"])
    listed = {"id": id, "originalPath": str(file), "deletedAt": meta["deletedAt"], "size": 256, "type": "file"}
    listed |= {"mode": "trash", "reason": "no longer needed"}
    assert meta == listed | {
        "version": 1,
        "displayPath": str(file),
        "payloadPath": str(folder / "payload"),
        "mtime": deleted["mtime"],
        "sessionId": chat.session,
        "callId": audit(dsh.home, chat.session, "fs")[0]["callId"],
        "tool": "desktop_hand_delete_path",
        "policyRule": None,
        "moveKind": "rename",
        "restoredAt": None,
        "restoredTo": None,
    }
    assert lines_of(trash / "index.jsonl")[-1].items() >= {"action": "quarantine", "id": id}.items()
    assert use(chat, "list_trash")["entries"][0] == listed

    restored = use(chat, "restore_path", trash_id=id)
    assert restored["restoredTo"] == restored["originalPath"] == str(file)
    assert file.read_bytes() == data
    meta = json.loads((folder / "meta.json").read_bytes())
    assert (meta["restoreCount"], meta["restoredTo"], meta["lastRestoreKind"]) == (1, str(file), "rename")
    assert lines_of(trash / "index.jsonl")[-1].items() >= {"action": "restore", "id": id}.items()
    assert id not in str(use(chat, "list_trash"))
    assert use(chat, "list_trash", include_restored=True)["entries"][0]["id"] == id
    again = [hand("restore_path", trash_id=trash_id) for trash_id in (id, "../../audit", "20270101T000000-00000000")]
    assert codes(chat, *again) == ["already-restored", "invalid-argument", "not-found"]
    actions = [record["action"] for record in audit(dsh.home, chat.session) if record["kind"] in ("fs", "observe")]
    assert actions[:3] == ["delete_trash", "list_trash", "restore_path"]
    assert len(dsh.prompts) == 2


def test_an_item_from_a_zone_cannot_be_had_from_the_trash(dsh):
    chat = scratch(dsh, "files")
    item = use(chat, "delete_path", path="readonly/secret.txt")
    chat.command("/desktop-hand tighten readonly readonly")
    payload = f"{item['trashPath']}/payload"
    ways = [hand("read_file", file_path=payload), Call("read", {"file_path": payload}), f"cat '{payload}'"]
    ways.append(hand("restore_path", trash_id=item["trashId"], destination="work/out.txt"))
    assert codes(chat, *ways, f"grep -r launch '{dsh.home}/desktop-hand'") == ["readonly-zone"] * 5
    assert item["trashId"] not in str(use(chat, "list_trash"))


def test_the_file_tools_pass_the_guard_and_one_prompt_gives_every_reason(dsh):
    chat = scratch(dsh, "files")
    write_files(dsh.user_home, {"Documents/thesis/one.tex": "years of work", ".ssh/id_rsa": SECRET})
    sessions = hand("delete_path", path=dsh.home / "sessions")
    assert (
        codes(chat, sessions, hand("move_path", source=dsh.home / "sessions", destination="x"))[0] == "delete-protected"
    )
    assert (dsh.home / "sessions").is_dir()
    assert not dsh.prompts

    dsh.answer = False
    assert all(
        codes(chat, hand("delete_path", path="~/Documents/thesis"), hand("read_file", file_path="~/.ssh/id_rsa"))
    )
    rules = [re.findall(r"Handrail \[([\w-]+)\]", prompt) for prompt in dsh.prompts]
    assert rules == [["destructive-delete", "desktop-file-mutation"], ["secret-read"]]
    assert "stays in the trash" in dsh.prompts[0]
    assert (dsh.user_home / "Documents/thesis/one.tex").exists()
    assert [record["code"] for record in audit(dsh.home, chat.session, "gate-denied")][-2:] == ["approval-denied"] * 2
    assert status(chat)["files grant"].endswith("actions 0/50")

    dsh.answer = True
    assert use(chat, "write_file", file_path="work/a.txt", content="new", overwrite=True)["bytes"] == 3
    assert dsh.cli("undo", "--yes", cwd=chat.workspace).returncode == 0
    assert (chat.workspace / "work/a.txt").read_text() == "a"


def test_what_the_person_does_while_a_prompt_is_open_counts(dsh):
    chat = scratch(dsh, "files")
    flag = dsh.home / "desktop-hand/emergency-stop.json"
    dsh.answer = lambda: flag.write_text("not even JSON") and True
    assert codes(chat, "xdotool version") == ["halted"]
    flag.unlink()
    assert codes(chat, hand("delete_path", path="work/a.txt")) == ["halted"]
    assert status(chat)["halted"].startswith("YES")
    chat.command("/desktop-hand resume")
    chat.command("/permission danger-full-access")
    assert "waits for the person's answer" in refused(chat, "delete_path", path="work/a.txt")
    denials = [record["code"] for record in audit(dsh.home, chat.session, "gate-denied")]
    assert denials == ["halted", "halted", "approval-unavailable"]
    assert (chat.workspace / "work/a.txt").exists()


def test_a_session_that_forbids_deleting(dsh, trash):
    chat = scratch(dsh, "files")
    reply = chat.command("/desktop-hand tighten delete=forbid")
    assert reply.splitlines() == [
        "已将会话删除模式强制为 forbid（本会话所有删除都会被拒绝）",
        "This session can no longer delete anything.",
    ]
    before, file = (contents(trash), contents(chat.workspace)), chat.workspace / "work/a.txt"
    forbidden = f'denied: deleting "{file}" is forbidden by policy (mode "forbid", source: session)'
    assert forbidden in refused(chat, "delete_path", path=file)
    (record,) = audit(dsh.home, chat.session, "fs-denied")
    assert (record["action"], record["code"], record["rule"]["kind"]) == ("delete_path", "delete-forbidden", "session")

    for line in ("tighten delete=trash", "tighten delete=direct"):
        assert chat.say(f"/desktop-hand {line}").end == "refused"
    for line in ("revoke", "stop", "resume", "authorize files 5 50 direct-delete"):
        chat.command(f"/desktop-hand {line}")
    looser = [hand("policy_override", delete_mode=mode) for mode in ("trash", "direct")]
    assert codes(chat, *looser) == ["invalid-argument"] * 2
    ways = [
        hand("delete_path", path=file, confirm_direct=True),
        hand("write_file", file_path=file, content="", overwrite=True),
        hand("move_path", source="work/b.txt", destination=file, overwrite=True),
        "rm work/a.txt",
    ]
    assert codes(chat, *ways) == ["delete-forbidden"] * 4
    assert (contents(trash), contents(chat.workspace)) == before


def test_a_files_budget(dsh):
    chat = scratch(dsh)
    deletions = [hand("delete_path", path=f"work/{name}.txt") for name in "abc"]
    assert "file mutation authorization is missing, expired or exhausted: " in chat.call(deletions[0]).text
    assert not dsh.prompts
    chat.command("/desktop-hand authorize files 60 2")
    missing, *_, third = chat.turn([hand("delete_path", path="nothing"), *deletions]).results
    assert code_in(missing) == "not-found"
    assert "action budget exhausted (used 2/2)" in third.text
    assert [file.name for file in (chat.workspace / "work").iterdir()] == ["c.txt"]
    assert status(chat)["files grant"].endswith("actions 2/2")
    assert "actions 0/2" in chat.command("/desktop-hand authorize files 60 2")
    chat.command("/desktop-hand revoke")
    assert codes(chat, deletions[2], hand("read_file", file_path="work/c.txt")) == ["grant-missing", None]
    kinds = [
        record["kind"].partition(".")[2]
        for record in audit(dsh.home, chat.session)
        if "authorization." in record["kind"]
    ]
    assert kinds == ["grant", "consume", "consume", "grant", "revoke"]
    assert {record["source"] for record in audit(dsh.home, chat.session, "authorization")} == {"slash-command"}
    for numbers in ("0", "121", "5 2001", "five", "1 2 3", "-1"):
        assert chat.say(f"/desktop-hand authorize input {numbers}").end == "refused"


def test_the_model_hears_of_a_grant_and_asking_again_does_not_shorten_it(dsh):
    chat = granted(dsh, "input 30")
    before = status(chat)["input grant"]
    script = chat.turn([hand("authorize", mode="input"), hand("authorize", mode="input", minutes=20, max_actions=50)])
    assert f"input grant: {before}" in json.dumps(script.last_request["messages"])
    assert [parsed(result)["alreadyGranted"] for result in script.results] == [True, True]
    assert (dsh.prompts, status(chat)["input grant"]) == ([], before)
    assert use(chat, "authorize", mode="input", max_actions=201)["actionsRemaining"] == 201
    assert len(dsh.prompts) == 1


def test_the_model_cannot_grant_resume_or_loosen(dsh):
    chat = scratch(dsh)
    dsh.answer = False
    assert all(codes(chat, hand("authorize", mode="files"), "xdotool key Return"))
    assert ["desktop-authorize" in dsh.prompts[0], "ungranted-input" in dsh.prompts[1]] == [True, True]
    assert status(chat)["files grant"] == "none"
    dsh.answer = True
    assert codes(chat, hand("authorize", mode="files", direct_delete=True)) == ["invalid-argument"]
    assert use(chat, "authorize", mode="files", minutes=2, max_actions=9)["actionsRemaining"] == 9
    assert "2 minutes and 9 actions" in dsh.prompts[-1]
    chat.command("/desktop-hand tighten readonly readonly")
    chat.turn("/desktop-hand authorize input 10 200")
    assert status(chat)["input grant"] == "none"

    store, settings = dsh.home / "desktop-hand", dsh.home / "desktop-hand.config.json"
    flag, loose = store / "emergency-stop.json", '{"approval": {"fileMutations": "grant"}}'
    by_the_desktop = [
        hand("write_file", file_path=settings, content=loose, overwrite=True),
        hand("delete_path", path=store / "sessions"),
        hand("move_path", source=store / "audit", destination="audit"),
        hand("delete_path", path=dsh.home),
    ]
    assert all(codes(chat, *by_the_desktop))
    chat.command("/permission danger-full-access")
    chat.command("/desktop-hand stop")
    by_the_host = [
        Call.write(settings, loose),
        f"rm '{flag}'",
        f"mv '{store}' moved",
        f"python3 -c \"import os; os.unlink('{flag}')\"",
        f"cd '{store}' && truncate -s 0 audit/* sessions/*",
        "handrail run '/desktop-hand resume'",
        "xdotool key Return",
        hand("authorize", mode="input"),
    ]
    assert all(codes(chat, *by_the_host))
    assert flag.exists()
    assert not settings.exists()
    assert len(dsh.prompts) == 3

    restart_sidecar(dsh)
    shown = status(chat)
    assert (shown["halted"][:3], shown["files grant"], shown["readonly zones"]) == ("YES", "none", "1")
    chat.command("/desktop-hand resume")


def test_the_configured_delete_modes_and_zones_beat_direct_mode(dsh, trash):
    chat = scratch(dsh)
    work, zone = chat.workspace / "work", chat.workspace / "readonly"
    restart_sidecar(dsh, {"policy": {"delete": {"mode": "forbid"}}})
    chat.command("/desktop-hand authorize files")
    assert status(chat)["delete mode"] == "forbid"
    assert "source: global" in refused(chat, "delete_path", path="work/a.txt")

    delete = {"mode": "direct", "pathOverrides": [{"path": str(work / "b.txt"), "mode": "forbid"}]}
    restart_sidecar(dsh, {"policy": {"readonly": [{"path": str(zone), "reason": "private"}], "delete": delete}})
    assert status(chat).items() >= {"delete mode": "direct", "readonly zones": "1"}.items()
    chat.command("/desktop-hand authorize files")
    unconfirmed, confirmed = (
        hand("delete_path", path="work/a.txt", confirm_direct=confirm) for confirm in (False, True)
    )
    assert codes(chat, unconfirmed, confirmed) == ["confirm-required", "direct-delete-locked"]
    chat.command("/desktop-hand authorize files 5 50 direct-delete")
    before = contents(trash)
    assert "source: override" in refused(chat, "delete_path", path="work/b.txt", confirm_direct=True)
    assert "read-only zone" in refused(chat, "delete_path", path=zone / "secret.txt", confirm_direct=True)
    record = audit(dsh.home, chat.session, "fs-denied")[-1]
    assert (record["code"], record["rule"]["source"]) == ("readonly-zone", "config")
    assert (zone / "secret.txt").read_text() == SECRET

    assert parsed(chat.call(confirmed))["mode"] == "direct"
    (prompt,) = dsh.prompts
    assert "PERMANENTLY" in prompt
    assert not (work / "a.txt").exists()
    assert contents(trash) == before
    assert [record["action"] for record in audit(dsh.home, chat.session, "fs")] == ["delete_direct"]


def test_parallel_subagents_cannot_overspend(dsh, size):
    agents = size(5, 50)
    restart_sidecar(dsh, {"approval": {"fileMutations": "grant"}})
    chat = granted(dsh, "files 60 7")
    writes = [hand("write_file", file_path=f"out/{number}.txt", content="x") for number in range(50)]
    scripts = [dsh.model.script(writes[number::agents]) for number in range(agents)]
    for first in range(0, agents, 5):
        chat.turn([Call.subagent(script) for script in scripts[first : first + 5]])
    outcomes = [code_in(result) for script in scripts for result in script.results]
    assert (outcomes.count(None), outcomes.count("grant-exhausted")) == (7, 43)
    assert len(list((chat.workspace / "out").iterdir())) == 7
    assert [record["consumed"] for record in audit(dsh.home, chat.session, "authorization.consume")] == list(
        range(1, 8)
    )


def test_bad_settings_disable_all_but_three_tools_and_loosen_nothing(dsh):
    restart_sidecar(dsh, {"policy": {"readOnly": []}})
    chat = scratch(dsh)
    dsh.answer = False
    assert "policy.readOnly" in refused(chat, "read_file", file_path="work/a.txt")
    assert chat.say("/desktop-hand authorize files").end == "refused"
    assert codes(chat, "cat readonly/secret.txt", hand("status"), hand("revoke")) == ["invalid-settings", None, None]
    assert "policy.readOnly" in dsh.cli("run", "hello").stderr


def test_old_records_go_when_a_conversation_opens(dsh, trash):
    restart_sidecar(dsh, {})
    chat = scratch(dsh, "files")
    meta = trash / "items" / use(chat, "delete_path", path="work/a.txt")["trashId"] / "meta.json"
    meta.write_text(json.dumps(json.loads(meta.read_bytes()) | {"deletedAt": "2001-01-01T00:00:00.000Z"}))
    write_files(chat.workspace, {".desktop-hand/screenshots/shot-2001-01-01T00-00-00.000Z.png": ""})
    old = [*chat.workspace.glob(".desktop-hand/*/*.png"), dsh.home / f"desktop-hand/audit/audit-{chat.session}.jsonl"]
    for file in old:
        os.utime(file, (0, 0))
    later = granted(dsh, "files", workspace=chat.workspace)
    eventually(lambda: [file for file in old if file.exists()], equals=[])
    use(later, "restore_path", trash_id=meta.parent.name)
    assert (chat.workspace / "work/a.txt").read_text() == "a"
