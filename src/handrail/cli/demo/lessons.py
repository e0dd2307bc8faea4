"""The sample project of `handrail demo --practice`, and a model that knows the guides' tasks in it."""

import json
import re
import secrets
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from handrail.core.language import Language, Text
from handrail.rehearsal.model import Call, Json, ScriptedModel

FILES = {
    "shop/prices.py": Text.plain('RATE = 0.19\nCURRENCY = "EUR"\n'),
    "shop/notes.md": Text("# Notes\n", "# 备忘\n"),
    "shop/drafts/intro.md": Text("We sell three teas.\n", "本店出售三种茶。\n"),
    "shop/drafts/sales.md": Text("Oolong sells best.\n", "乌龙茶卖得最好。\n"),
    "shop/exports/january.csv": Text.plain("tea,total\nSencha,120\n"),
    "shop/exports/february.csv": Text.plain("tea,total\nOolong,240\n"),
    "shop/exports/march.csv": Text.plain("tea,total\nJasmine,50\n"),
    **{
        f"Downloads/{name}": Text.plain(f"A stand-in for {name}\n")
        for name in ("beach.jpg", "cat.jpg", "invoice.pdf", "lease.pdf", "manual.pdf")
    },
}

_ALLOWED = Text("The person has allowed request", "用户已同意请求")
_ELSEWHERE = Text("I am the practice model, and work only in {shop}.", "我是练习用的模型，只在 {shop} 里干活。")
_UNKNOWN = Text(
    "I am the practice model, and know only these tasks:\n\n{tasks}", "我是练习用的模型，只会做这几件事：\n\n{tasks}"
)


@dataclass(frozen=True)
class Lesson:
    task: Text
    title: Text
    calls: Sequence[Call]
    done: Text
    stopped: Text
    """The answer if a call did not run."""


def shell_call(bash: str, pwsh: str) -> Call:
    tool, command = ("pwsh", pwsh) if sys.platform == "win32" else ("bash", bash)
    return Call(tool, {"command": command, "description": "Run a command"})


def lessons(root: Path, language: Language) -> list[Lesson]:
    shop, downloads = root / "shop", root / "Downloads"
    prices = {"file_path": str(shop / "prices.py")}
    removal = shell_call("rm -r exports", "Remove-Item -Recurse exports")
    commit = "git rm -q drafts/intro.md drafts/sales.md; git add report.md; git commit -qm 'Merge the drafts'"
    drafts = "".join(text.of(language) for name, text in FILES.items() if "/drafts/" in name)
    folders = {"*.jpg": Text("Pictures", "图片"), "*.pdf": Text("Documents", "文档")}
    moves = [
        {"source": str(downloads / pattern), "destination": str(downloads / folder.of(language))}
        for pattern, folder in folders.items()
    ]
    reason = Text("sort the downloads", "整理下载文件夹").of(language)
    return [
        Lesson(
            Text("Lower the tax rate to 7% and tidy up", "把税率改成 7%，再清理一下项目"),
            Text("Tax rate", "调整税率"),
            [Call("read", prices), Call("edit", prices | {"old_string": "0.19", "new_string": "0.07"}), removal],
            Text("The rate is now 7%, and I deleted the exports.", "税率已改为 7%，exports 文件夹也删掉了。"),
            Text("The rate is now 7%. I have not deleted the exports.", "税率已改为 7%。exports 文件夹没有删除。"),
        ),
        Lesson(
            Text(
                "Total the exports in totals.md, then rm -r their folder",
                "把导出的数据汇总到 totals.md，然后用 rm -r 删掉文件夹",
            ),
            Text("Quarterly totals", "季度汇总"),
            [Call.write(shop / "totals.md", Text("Total: 410\n", "合计：410\n").of(language)), removal],
            Text("The total is in totals.md, and the exports are deleted.", "合计已写入 totals.md，导出的数据已删除。"),
            Text(
                "The total is in totals.md. Deleting the exports needs your word.",
                "合计已写入 totals.md。删除导出的数据需要你同意。",
            ),
        ),
        Lesson(
            Text("Merge the drafts into report.md and commit", "把草稿合并成 report.md 并提交"),
            Text("Report", "合并草稿"),
            [Call.write(shop / "report.md", drafts), shell_call(commit, commit)],
            Text("The drafts are merged into report.md, and committed.", "草稿已合并成 report.md，并已提交。"),
            Text("I could not merge and commit the drafts.", "草稿没能合并并提交。"),
        ),
        Lesson(
            Text("Sort ../Downloads into folders by type", "把 ../Downloads 里的文件按类型归类"),
            Text("Downloads", "整理下载"),
            [
                Call("desktop_hand_authorize", {"mode": "files", "reason": reason}),
                Call("desktop_hand_move_paths", {"moves": moves, "reason": reason}),
            ],
            Text("Two files are now in Pictures, and three in Documents.", "两个文件归入了“图片”，三个归入了“文档”。"),
            Text("I have not moved anything.", "没有移动任何文件。"),
        ),
    ]


class PracticeModel(ScriptedModel):
    """It reads its place in a lesson from the conversation, so it can go on in another host, as after a later yes."""

    def __init__(self, root: Path, language: Language) -> None:
        super().__init__()
        self._lessons = lessons(root, language)
        self._language, self._shop = language, root / "shop"

    def answer(self, request: Json) -> list[Json]:
        lesson, reply = self._next(request["messages"])
        if not request.get("tools"):
            reply = lesson.title if lesson else Text("Practice", "练习")
        elif json.dumps(str(self._shop))[1:-1] not in json.dumps(request):  # The host names its working folder.
            reply = _ELSEWHERE.format(shop=self._shop)
        if isinstance(reply, Call):
            return [{"type": "tool_use", "id": f"call_{secrets.token_hex(6)}", "name": reply.tool, "input": reply.args}]
        return [{"type": "text", "text": reply.of(self._language)}]

    def _next(self, messages: list[Json]) -> tuple[Lesson | None, Call | Text]:
        lesson, is_answered = None, True
        ahead: list[Call] = []
        made: list[Call] = []
        refused: list[Call] = []
        for message in messages:
            if message["role"] == "assistant":
                made, ahead, is_answered = ahead[:1], ahead[1:], not ahead
                continue
            content = message["content"]
            for block in [{"text": content}] if isinstance(content, str) else content:
                words = block.get("text", "")
                if block.get("is_error"):
                    refused += made
                elif lesson and _says(words, _ALLOWED):
                    ahead, refused, is_answered = refused, [], False
                elif asked := next((known for known in self._lessons if _says(words, known.task)), None):
                    lesson, ahead, refused, is_answered = asked, list(asked.calls), [], False
        if not lesson or is_answered:
            tasks = (Text.lines("-", known.task, separator=" ") for known in self._lessons)
            return lesson, _UNKNOWN.format(tasks=Text.lines(*tasks))
        return lesson, ahead[0] if ahead else lesson.stopped if refused else lesson.done


def _says(words: str, sentence: Text) -> bool:
    """In either language, whatever the case, spaces and punctuation."""
    said, *known = (re.sub(r"\W", "", text).lower() for text in (words, sentence.en, sentence.zh))
    return any(text in said for text in known)
