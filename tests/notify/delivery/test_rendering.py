import json
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from handrail.core.calls import Session
from handrail.core.events import ApprovalOpened, Option, Question, QuestionsOpened
from handrail.dsh.call_kinds import host_call
from handrail.notify.delivery.rendering import Renderer, fill
from handrail.notify.lark.cards import Controls, card
from handrail.notify.notices import About, Notice
from handrail.notify.settings import NotifySettings
from tests.lark import Message, parts_of

SESSION = Session("s1", "/work/shop", "s1")
ABOUT = About(SESSION)


def shown(notice, address="", **settings):
    message = Renderer(NotifySettings.model_validate(settings), address).message(notice, 0)
    if notice.request:
        controls = Controls("t" * 24, message.language)
        message = replace(message, controls=controls.of(notice.request, is_whole=message.is_whole, is_running=True))
    return Message("", "", card(message, with_controls=True))


def permission(tool="bash", cwd="/work/shop", **args):
    return Notice(
        "permission", ABOUT, "", request=ApprovalOpened(SESSION, "a", host_call("c", tool, args, cwd, SESSION), "")
    )


def question(*questions):
    return Notice("question", ABOUT, "", request=QuestionsOpened(SESSION, "q", questions))


@pytest.mark.parametrize(
    ("template", "expected"),
    [
        ("{question} {b}", "/users/{b} B"),
        ("a {unknown}  \n\n\n\nb", "a\n\nb"),
        ("a\nWorkspace: {workspace}\n选项：{options}\nb", "a\nb"),
        ("Label: {unknown}", "Label:"),
        ("{ {not a name} }", "{ {not a name} }"),
    ],
)
def test_templates(template, expected):
    assert fill(template, {"question": "/users/{b}", "b": "B", "workspace": ""}) == expected


@pytest.mark.parametrize(
    ("category", "headline"),
    {
        "complete": "✅ DSH 任务完成",
        "permission": "🔔 DSH 权限申请",
        "stall": "⏳ DSH 长时间无进展",
        "stop:blocked": "🚫 DSH 目标阻塞",
        "stop:max-tokens": "✂️ DSH 输出达到令牌上限",
        "retry": "🔁 DSH 正在重试模型请求",
        "error": "⚠️ DSH 会话出错停止",
        "death": "💀 DSH 进程死亡",
        "goodbye": "👋 DSH 已正常退出",
    }.items(),
)
def test_the_chinese_headlines(category, headline):
    assert shown(Notice(category, ABOUT, ""), language="zh").title == headline


def test_the_workspace_is_named_by_its_title_or_its_folder_or_not_at_all():
    abouts = About(SESSION, "Fix it", "Shop"), ABOUT, About(Session("s1", "", "s1"))
    lines = [shown(Notice("complete", about, "")).text.split("\n")[1:3] for about in abouts]
    assert [pair[0] for pair in lines] == ["Workspace: Shop", "Workspace: shop", "Session: s1"]
    assert lines[0][1] == "Session: Fix it (s1)"


def test_only_an_address_that_a_phone_can_reach_is_a_button():
    notice = Notice("complete", ABOUT, "")
    assert not shown(notice, "http://127.0.0.1:3080").buttons
    assert not shown(notice, webUrl="http://localhost:3080").buttons
    assert list(shown(notice, "http://127.0.0.1:3080", webUrl="http://192.168.1.5:3080").buttons) == ["Open DSH"]


def test_own_templates_are_used_and_cannot_leave_the_command_out():
    categories = {
        "permission": {"template": "Allow {tool}?\nin {workspacePath}"},
        "question": {"templateMultiple": "Asked\n{questions}", "itemTemplate": "{number}) {question}"},
    }
    assert shown(permission(command="ls"), categories=categories).text == "Allow bash?\nin /work/shop\n\nls"
    both = question(Question("a", "A?"), Question("b", "B?"))
    assert shown(both, categories=categories).text == "Asked\n1) A?\n\n2) B?"


def test_a_reminder_leaves_out_what_the_requests_own_template_does():
    reminder = replace(question(Question("a", "Private?")), category="stall")
    message = shown(reminder, categories={"question": {"template": "Asked in {workspace}"}})
    assert message.text == "⏰ DSH is still waiting for you\nAsked in shop"


def test_a_first_line_that_is_too_long_for_a_title_is_not_cut():
    message = shown(question(Question("a", "长" * 100)), categories={"question": {"template": "{question}"}})
    assert message.text == "❓ DSH has a question\n" + "长" * 100


@pytest.mark.parametrize(("template", "is_offered"), [("", True), ("Plan\n{detail}", True), ("{question}", False)])
def test_a_plan_can_be_approved_only_where_the_template_shows_it(template, is_offered):
    plan = question(Question("a", "Go?", detail="  # Move \n\n\n\nPack", options=(Option("Approve"),)))
    assert ("Approve" in shown(plan, categories={"question": {"template": template}}).buttons) == is_offered


@pytest.mark.parametrize(
    ("notice", "expected"),
    [
        (permission(command="cat <<E\na  \n\n\n\nE", description="harmless"), "\n\ncat <<E\na  \n\n\n\nE\n"),
        (permission(command="rm x", cwd="/etc", workdir="/etc"), "cwd: /etc\nrm x"),
        (permission(command="rm x", cwd="/etc", workdir="ssh"), "cwd: /etc\nworkdir: ssh\nrm x"),
        (permission(command="ls\rrm -r x \u202egnp.exe"), "ls\\rrm -r x \\u202egnp.exe"),
        (permission(command="TOKEN=$(cat key) PASSWORD=hunter2 go"), "TOKEN=$(cat key) PASSWORD=*** go"),
        (permission("edit", file_path="a", old_string="x\ny", new_string="z"), "file_path: a\n- x\n- y\n+ z"),
        (permission("write", file_path="a", content="api_key=abc123\nb"), "+ api_key=***\n+ b"),
        (permission("mcp__db__run", sql="DROP TABLE a", dry=False), "sql: DROP TABLE a\ndry: false"),
    ],
)
def test_the_call_is_shown_exactly(notice, expected):
    message = shown(notice)
    assert expected in message.text
    assert "Approve once" in message.buttons


@pytest.mark.parametrize(
    "command",
    [
        "echo " + "长" * 6000 + "; rm -r x",
        'password="x$(rm -r x)" go',
        "token=x|sh",
        "token= rm -r x",
        """echo "token='"; rm -r x; echo "'" """,
    ],
)
def test_what_a_card_cannot_show_cannot_be_approved_from_it(command):
    message = shown(permission(command=command))
    assert list(message.buttons) == ["Deny", "Stop the agent"]
    assert "agree to it in DSH" in message.text


WORDS = st.builds(
    lambda parts, times: "".join(parts) * times,
    st.lists(st.sampled_from(['"', "\\", "\n", "长", "😀", "\ud83d", "\0", "<at id=all>", "[a](b)", "{time}", "x"])),
    st.sampled_from([1, 20, 600]),
)
QUESTIONS = st.builds(
    lambda text, count, several: Question("q", f"?{text}", text, text, (Option(f"o{text}", text),) * count, several),
    WORDS,
    st.sampled_from([0, 3, 9, 70]),
    st.booleans(),
)


@given(
    st.builds(permission, WORDS, command=WORDS)
    | st.builds(lambda it, n: question(*[it] * n), QUESTIONS, st.integers(1, 4))
)
def test_any_words_make_a_card_within_larks_limits_that_it_does_not_interpret(notice):
    message = shown(notice, "https://dsh.example.test")
    compact = {"ensure_ascii": False, "separators": (",", ":")}
    assert len(json.dumps(json.dumps(message.content, **compact), **compact).encode()) < 29_000
    assert len(parts_of(message.content)) <= 200
    assert message.markup == ""
    assert "<at" not in json.dumps(message.content)


@pytest.mark.parametrize(("lines", "is_whole"), [(10, True), (200, False)])
def test_a_card_whose_question_is_cut_cannot_approve(lines, is_whole):
    notice = permission(command="ls")
    notice = replace(notice, request=replace(notice.request, reason="Move one more folder of files.\n" * lines))
    assert Renderer(NotifySettings()).message(notice, 0).is_whole == is_whole
