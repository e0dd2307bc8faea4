"""Has a release write every format that it stores, by using it on the real host with a scripted model.

    git worktree add /tmp/release a507ccd && /tmp/release/scripts/test --collect-only
    /tmp/release/.venv/bin/python tests/released/make.py /tmp/release tests/released/a507ccd

It writes `home.tar.xz`, a person's home folder, and `seen.json`, what that person saw meanwhile. Every import of
`handrail` and `tests` below is the release's, so their names do not follow today's code.

It needs Linux and bubblewrap, which gives it a neutral home, host name and network. That hides `/home`, so the
checkout, its Python and this repository must lie elsewhere. Never make a release's fixtures again to get a test to
pass: they stand for what users already have on their disks.
"""

import json
import os
import shutil
import subprocess
import sys
import tarfile
import tempfile
import threading
import time
from pathlib import Path

HOME, RELEASE = Path("/home/u"), Path("/home/release")
DSH_HOME, WORKSPACE = HOME / "用户 home/.dsh", HOME / "茶店 shop"

KEPT = ("agent-guard", "desktop-hand", "jev", "lark-notify", "testing", "handrail/timeline", "handrail/bridge")
CENTURY = "36500"


def isolated(release, output):
    with tempfile.TemporaryDirectory() as scratch:
        mounts = ["--dev-bind", "/", "/", "--tmpfs", "/home", "--bind", scratch, HOME, "--ro-bind", release, RELEASE]
        apart = ["--unshare-net", "--unshare-pid", "--proc", "/proc", "--unshare-uts", "--hostname", "host"]
        env = {"PATH": os.defpath, "HOME": str(HOME), "USER": "u", "TZ": "UTC", "PYTHONPATH": str(RELEASE)}
        program = [RELEASE / ".venv/bin/python", Path(__file__).resolve(), output]
        subprocess.run(["bwrap", *mounts, *apart, "--die-with-parent", "--chdir", HOME, *program], env=env, check=True)


def settings(lark):
    """As typed into each feature's form."""
    rule = {"id": "no-deploy", "command": "make deploy", "decision": "deny", "reason": "只从 CI 部署"}
    return {
        "guard": {
            "protectedPaths": str(HOME / "账本"),
            "rules": json.dumps([rule | {"examples": {"match": ["make deploy"]}}]),
            "keepBackups": "77",
            "checkpoints.keepDays": CENTURY,
            "checkpoints.waitMs": "60000",
        },
        "testing": {"origins": "https://pay.example.test", "checkSeconds": "2", "graceSeconds": "1", "keepRuns": "33"},
        "desktop": {
            "approval.fileMutations": "grant",
            "policy.readonly": json.dumps([{"path": str(HOME / "私人"), "reason": "个人文件"}]),
            "session.filesDefaultActions": "43",
            "audit.keepDays": CENTURY,
        },
        "decide": {"enabled": "true", "authorizeThreshold": "0.7", "gateTimeoutMs": "30000", "ledgerDays": "365"},
        "notify": {
            **lark.app_settings,
            "debounceMs": "0",
            "categories.complete.idleGraceMs": "0",
            "categories.complete.template": "做完了\n{answer}",
            "categories.goodbye.enabled": "false",
        },
    }


class Person:
    """Each method is one thing that they do."""

    def __init__(self, dsh, web, lark, site):
        self.dsh, self.web, self.lark, self.site = dsh, web, lark, site
        self.chat = dsh.chat(WORKSPACE)
        self.seen = {"session": self.chat.session, "lark": lark.url, "settings": settings(lark), "runs": {}}

    def save(self, feature, form):
        reply = self.web.post(f"/handrail/ui/{feature}-settings", json=form)
        assert reply.status_code == 200, reply.text

    def set_up(self):
        for feature in ("guard", "testing", "desktop", "decide"):
            self.save(feature, self.seen["settings"][feature])
        restart_sidecar(self.dsh)
        self.dsh.answer = True

    def change_files(self):
        """Three turns, the last of them undone."""
        project = WORKSPACE / "project"
        turns = [
            "echo 第二行 >> 笔记.md; rm 'what?.bin'; echo new > 新.txt; ln -s 笔记.md link; chmod +x run.sh",
            "rm -r 草稿; ln -sfn run.sh link; mkdir 空; echo 第三行 >> 笔记.md",
            "echo 错了 > 笔记.md; rm 新.txt",
        ]
        trees = [tree(project)]
        for command in turns:
            assert not self.chat.call(f"cd project; {command}").is_error
            trees.append(tree(project))
        self.chat.command("/guard undo --yes")
        assert tree(project) == trees[2] != trees[3]
        self.seen |= {"trees": trees, "checkpoints": self.dsh.cli("checkpoints", cwd=WORKSPACE).stdout.splitlines()}

    def meet_the_guard(self):
        assert rule_of(self.chat.call("make deploy")) == "no-deploy"
        assert not self.chat.call("chmod 777 ~/none; true").text.startswith("Error: Handrail")
        self.chat.command("/guard snapshot")

    def use_the_desktop(self):
        self.chat.command("/desktop-hand authorize files")
        for balance in ("余额 2\n", "余额 3\n"):
            use(self.chat, "write_file", file_path=HOME / "账本/账.txt", content=balance, overwrite=True)
        self.seen["trashed"] = tree(HOME / "文档/旧照片")
        self.seen["trashId"] = use(self.chat, "delete_path", path=HOME / "文档/旧照片")["trashId"]
        self.chat.command(f"/desktop-hand tighten readonly {HOME / '文档/日记.txt'}")

    def note(self, name, run, statuses):
        assert run.statuses == statuses, (run.refusals, [found["issues"] for found in run.results["instances"]])
        self.seen["runs"][name] = run.folder.name

    def run_cases(self):
        """The first case passes and is recorded. The second fails."""
        self.save("testing", {"baseUrl": self.site.origin})
        heading, stock, wrong = 'The heading is "${标题}"', "The stock is 3", "库存是 9"
        cases = f"1. 打开首页. {heading}. Get /item. {stock}.\n2. Get /item for ${{标题}}. {wrong}.\n"
        write_files(WORKSPACE, {"用例.md": cases, "数据.csv": "标题\nMenu\n"})
        plan = submit(
            case("c1", planned("打开首页", heading), planned("Get /item", stock)),
            case("c2", planned("Get /item for ${标题}", wrong)),
        )
        click = act("click", {"role": "button", "name": "Buy"})
        look = act("navigate", url="/"), click, bind(1, "title", "Menu"), capture("title", "text", {"css": "h1"})
        steps = [
            step("s1", *look),
            step("s2", bind(1, "item.body.stock", 3), request("item", "/item")),
            step("s1", bind(1, "item.body.stock", 9), request("item", "/item")),
        ]
        chat = self.dsh.chat(WORKSPACE)
        self.dsh.reply = True
        self.note("finished", start(chat, "/test-data 数据.csv --file 用例.md", plan, *steps), ["PASS", "FAIL"])
        self.save("testing", {"baseUrl": ""})

    def post_with_no_reply(self, path):
        """Starts a run in a conversation of its own, and returns that once the site has the request."""
        chat, check = self.dsh.chat(WORKSPACE), "The status is 200"
        self.site.pages[path] = Reply({}, delay=600)
        replies = (
            submit(case("c1", planned("下单", check))),
            step("s1", bind(1, "r.status", 200), request("r", path, "POST")),
        )
        threading.Thread(
            target=start, args=[chat, f"/test 在 {self.site.origin} 下单. {check}.", *replies], daemon=True
        ).start()
        eventually(lambda: f"POST {path}" in self.site.calls)
        return chat, Records.latest(WORKSPACE)

    def abandon_runs(self):
        """One is stopped and brings the quarantine. The other dies with its sidecar, and nobody has found it yet."""
        _, dead = self.post_with_no_reply("/dead")
        chat, stopped = self.post_with_no_reply("/stopped")
        self.dsh.wait(self.dsh.driver.stop(chat.session))
        self.note("stopped", stopped, ["ERROR"])
        restart_sidecar(self.dsh)
        self.seen["runs"]["dead"] = dead.folder.name

    def get_notices(self):
        """One arrives, and one waits because Lark is down. A watchdog has told of a heartbeat that stopped."""
        self.save("notify", self.seen["settings"]["notify"] | {"watchdog.enabled": "true"})
        self.chat.command("/lark-notify status")
        beat = DSH_HOME / "lark-notify/heartbeat"
        eventually(beat.exists, 30)
        os.utime(stopped := shutil.copy(beat, beat.with_name("stopped")), (int(time.time()) - 600,) * 2)
        self.save("notify", {"watchdog.enabled": ""})
        assert self.dsh.cli("watchdog", "--once", "--heartbeat-file", stopped).returncode == 2
        self.chat.turn("第一条已送达")
        self.lark.wait_for("第一条已送达")
        refused = []
        self.lark.trouble = lambda content: refused.append(content) or Refusal(None, 503)
        self.chat.turn("第二条还在等")
        eventually(lambda: refused, 30)

    def leave(self):
        self.chat.command("/desktop-hand stop")
        self.seen["status"] = self.chat.command("/guard status").splitlines()
        self.seen["journal"] = self.chat.call(Call("guard_journal", {"action": "recent", "limit": 100})).text
        self.seen["timeline"] = self.web.get(f"/handrail/ui/timeline?all=1&session={self.chat.session}").text.count(
            "<li"
        )


def tree(folder):
    """`contents`, with the bytes in hexadecimal."""
    entries = sorted(contents(folder).items())
    return {name: [held.hex() if isinstance(held, bytes) else held, mode] for name, (held, mode) in entries}


def furnish():
    files = {"笔记.md": "第一行\r\n", "run.sh": "echo hi\n", "草稿/一.txt": "一", "what?.bin": ""}
    write_files(WORKSPACE / "project", files)
    (WORKSPACE / "project/what?.bin").write_bytes(b"\0\xff\xfe\r\n" + "茶".encode("gbk"))
    (WORKSPACE / "project/草稿/empty").mkdir(0o700)
    write_files(
        HOME, {"账本/账.txt": "余额 1\n", "私人/信.txt": "信", "文档/日记.txt": "日记", "文档/旧照片/说明.txt": "春天"}
    )
    (HOME / "文档/旧照片/link").symlink_to("说明.txt")
    (HOME / "文档/旧照片/说明.txt").chmod(0o640)
    write_files(DSH_HOME, {"cordis.patch.yml": "# 我的设置\n- {id: session-log-deepseek, config: {enabled: false}}\n"})


def anonymous(member):
    return member.replace(uid=0, gid=0, uname="", gname="", mtime=int(member.mtime), deep=False)


def make(output):
    furnish()
    rows = [{"insert": [{"id": "person", "name": str(Path(__file__).with_name("person.mjs"))}]}]
    with Lark() as lark, TypeSafe() as typesafe, Site() as site:
        typesafe.will(lambda request: noul(0.75))
        os.environ.update(lark.env | typesafe.env)
        with running(HOME, rows=rows) as dsh:
            address = dsh.chat(WORKSPACE).command("/login-address")
            with httpx.Client(base_url=address.partition("?")[0], trust_env=False, timeout=60) as web:
                web.get(address)
                person = Person(dsh, web, lark, site)
                person.set_up()
                person.change_files()
                person.meet_the_guard()
                person.use_the_desktop()
                person.run_cases()
                person.abandon_runs()
                person.get_notices()
                person.leave()
        assert dsh.cli("install").returncode == 0
    # DSH's own data is left out, and so are the patch files of a launch, which each launch writes for itself.
    stores = [*(DSH_HOME / name for name in KEPT), *DSH_HOME.glob("*.config.json"), DSH_HOME / "cordis.patch.yml"]
    with tarfile.open(output / "home.tar.xz", "w:xz") as archive:
        for path in [*stores, WORKSPACE, HOME / "账本", HOME / "私人", HOME / "文档"]:
            archive.add(path, path.relative_to(HOME), filter=anonymous)
    seen = person.seen | {"home": str(HOME), "python": sys.executable, "time": int(time.time())}
    (output / "seen.json").write_text(json.dumps(seen, ensure_ascii=False, indent=1) + "\n", encoding="utf-8")


if __name__ == "__main__" and len(sys.argv) == 3:
    isolated(*(Path(arg).resolve() for arg in sys.argv[1:]))
elif __name__ == "__main__":
    import httpx

    from handrail.rehearsal import Call
    from handrail.rehearsal.testing import act, bind, capture, case, planned, request, step, submit
    from tests.host.desk import restart_sidecar, use
    from tests.host.harness import contents, eventually, rule_of, running
    from tests.host.runs import Records, start
    from tests.lark import Lark, Refusal
    from tests.site import Reply, Site
    from tests.typesafe import TypeSafe, noul
    from tests.world import write_files

    make(Path(sys.argv[1]))
