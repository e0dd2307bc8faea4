import re

import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from handrail.testing.report import markdown
from handrail.testing.report.manual import manual_case
from handrail.testing.report.sentences import Narrator
from tests.testing.report.samples import MARKUP, SITE, Recorder, mixed_run, run_saying, single

RENDERER = MarkdownIt("commonmark").enable(["table", "strikethrough"])
AWKWARD = st.text("a1 `|\\*_[]()<>&;#~!\n", min_size=1, max_size=14)


def case_of(folder, id, language="en"):
    return manual_case(next(instance for instance in mixed_run(folder).instances if instance.id == id), language)


def cell(content):
    """What a renderer makes of a table's only cell."""
    _, inline = (token for token in RENDERER.parse(markdown.table(["head"], [[content]])) if token.type == "inline")
    return inline.children


@pytest.mark.parametrize(
    ("language", "parts"),
    [
        ("en", ["Original wording", "Preconditions", "Steps", "Clean-up"]),
        ("zh", ["原始描述", "前置条件", "测试步骤", "清理"]),
    ],
)
def test_a_case_has_five_parts(tmp_path, language, parts):
    headings = re.findall(r"^#+ (.*)", case_of(tmp_path, "c1r2", language), re.MULTILINE)
    assert headings == ["c1r2 · Create an issue: R&D plan", *parts]


def test_the_steps_hold_real_inputs_and_nothing_of_the_outcome(tmp_path):
    case = case_of(tmp_path, "c1r2")
    assert case.partition("## Steps")[2].partition("## Clean-up")[0].strip().splitlines()[2:] == [
        f"| 1 | Open `{SITE}/user/login?from=mail&lang=en`. |  |",
        "| 2 | Type `tester` into the text box `Username`. |  |",
        "| 3 | Type `${secret:PASSWORD}` into the text box `Password`. |  |",
        "| 4 | Click the button `Sign In`. |  |",
        "| 5 | Type `R&D plan` into the text box `Title`. |  |",
        "| 6 | Click the button `Create Issue`. |  |",
        "| 7 | Read the text of the heading (The issue's heading). | The heading is R&D plan |",
        "| 8 | Look the issue up through the API |  |",
        "| 9 | Check the result. | The status is 200 |",
    ]
    assert not re.search("&amp;|FAIL|BLOCKED|Log on|evidence|2026", case)


def test_a_step_that_was_cut_short_is_finished_in_the_plans_words(tmp_path):
    recorder = Recorder(tmp_path)
    recorder.step("s1", "Sign in", status="ERROR")
    recorder.act("navigate", "Open it", url=SITE)
    assert "| 2 | Complete the step: Sign in |  |" in manual_case(single(recorder).instances[0], "en")


def test_a_case_without_a_plan_says_so(tmp_path):
    assert "No steps were planned." in case_of(tmp_path, "c2r3")


@pytest.mark.parametrize(
    ("action", "input", "english", "chinese"),
    [
        ("back", {}, "Go back to the previous page.", "返回上一页。"),
        ("key", {"key": "Enter"}, "Press `Enter`.", "按 `Enter` 键。"),
        (
            "type",
            {"target": {"css": "#q"}, "text": ""},
            "Type (empty) into the element at `#q`.",
            "在元素`#q`中输入 （空）。",
        ),
        ("upload", {"files": ["a.png", "b.png"]}, "Upload `a.png`, `b.png`.", "上传 `a.png`、`b.png`。"),
        ("tab", {"tab": 2}, "Switch to browser tab `2`.", "切换到第 `2` 个标签页。"),
        ("wait", {"url": "", "files": []}, "Wait a moment.", "稍等片刻。"),
        ("pinch", {"by": 1}, "Described (by: `1`).", "Described（by：`1`）。"),
        (
            "drag",
            {"target": {"role": "row", "name": "A"}, "to": {"ref": 4}},
            "Drag the row `A` onto the element (Described).",
            "将行`A`拖到元素上（Described）。",
        ),
        (
            "click",
            {"target": {"text": "Edit", "index": 1, "within": "#list"}, "dialog": "accept"},
            "Click the element with the text `Edit` (match 2) in the element at `#list` "
            "(answer to the dialog: `accept`).",
            "点击元素`#list`中的含有文字`Edit`的元素（第 2 个）（对话框的回应：`accept`）。",
        ),
        (
            "click",
            {"target": {"role": "h2", "name": "More", "beside": "Rice"}, "optional": True},
            "Click the heading `More` beside `Rice` (only if it appears).",
            "点击`Rice`旁的标题`More`（仅在其出现时）。",
        ),
        (
            "request",
            {"method": "PUT", "url": "http://a.test/", "headers": {}, "json": {"n": 1}},
            'Send a `PUT` request to `http://a.test/` (JSON body: `{"n": 1}`).',
            '向 `http://a.test/` 发送 `PUT` 请求（JSON 请求体：`{"n": 1}`）。',
        ),
    ],
)
def test_an_operation_becomes_a_sentence(tmp_path, action, input, english, chinese):
    recorder = Recorder(tmp_path)
    recorder.step("s1", "Do it")
    recorder.act(action, "Described.", **input)
    [operation] = recorder.steps[0].operations
    assert (Narrator("en").action(operation), Narrator("zh").action(operation)) == (english, chinese)


def test_markup_in_any_field_stays_text(tmp_path):
    text = f"{MARKUP}\n```\n# Heading\n- item | x\n![a](b.png) #"
    html = RENDERER.render(manual_case(run_saying(tmp_path, text).instances[0], "en"))
    tags = re.findall(r"<(\w+)", html)
    assert set(tags) == {"h1", "h2", "p", "pre", "code", "table", "thead", "tbody", "tr", "th", "td"}
    assert (tags.count("h1"), tags.count("h2"), tags.count("tr")) == (1, 4, 3)


@given(AWKWARD)
@example("a\\|b")
@example(" `a` ")
@example("a\n\n b\\")
def test_a_value_is_rendered_exactly(value):
    tokens = cell(markdown.code(value))
    assert {token.type for token in tokens} <= {"text", "code_inline"}
    assert (
        "".join(token.content if token.type == "code_inline" else "\n" * token.content.count("↵") for token in tokens)
        == value
    )


@given(AWKWARD)
@example("__a__ a_a _a_ &#35; \\|")
def test_prose_is_rendered_exactly(text):
    tokens = cell(markdown.prose(text))
    assert {token.type for token in tokens} <= {"text"}
    assert "".join(token.content for token in tokens) == text.replace("\n", " ↵ ").strip()
