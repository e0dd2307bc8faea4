"""The guides, followed as they are written: on the real host, with a scripted model and a loopback Lark."""

import json
import re
import shutil

import httpx
import pytest

from handrail.cli.demo.practice import practice
from handrail.core.language import Text
from handrail.rehearsal import ScriptedModel
from tests.guides.reader import GUIDES, Reader, fenced, interrupt, pattern_of, transcript
from tests.guides.scripts import recording_the_sheet, writing_a_note
from tests.host.harness import contents, running
from tests.host.runs import assert_is_the_example
from tests.lark import Lark
from tests.waiting import TIMEOUT
from tests.world import write_files

EXAMPLES = GUIDES.parents[1] / "examples"
NAMES = ["first-steps", "overnight", "undo", "test-suite", "desktop", "phone", "troubleshooting"]


def following(name, plain=None):
    """Runs the test on the guide in each language. Only `--long` does so in any but the `plain` one."""
    cases = [
        pytest.param(
            (name, language), id=language, marks=[pytest.mark.heavy, *[pytest.mark.long] * (language != plain)]
        )
        for language in ("en", "zh")
    ]
    return pytest.mark.parametrize("reader", cases, indirect=True)


@pytest.fixture
def reader(request, tmp_path_factory):
    # A short name, since Chromium does not start if its socket in the temp folder has a long path.
    (home := tmp_path_factory.mktemp("guide").resolve() / "用户 home").mkdir()
    with Reader(*request.param, home) as reader:
        yield reader
    if reader.misses:
        pytest.fail("\n\n".join(reader.misses))
    assert not reader.ahead


def test_every_guide_is_followed_here():
    assert {guide.name.partition(".")[0] for guide in GUIDES.iterdir()} == set(NAMES)


@pytest.mark.parametrize("name", NAMES)
def test_both_languages_have_the_same_steps(name):
    def outline(guide):
        text = guide.read_text(encoding="utf-8").replace(".zh.", ".")
        commands = [re.sub('".*"', "", command.replace(".zh.", ".")) for command, _ in transcript(guide)]
        return commands, re.findall(r"^(?:##|```\w+|\|)|images/[\w/.]+", text, re.MULTILINE)

    assert outline(GUIDES / f"{name}.zh.md") == outline(GUIDES / f"{name}.md")


@pytest.mark.parametrize(
    ("shown", "said", "fits"),
    [
        ("a\n...\nb\n", "a\nx\ny\nb\n", True),
        ("a\n...\nb\n", "a\nx\nbc\n", False),
        ("a\n", "a\nb\n", False),
        ("token=...\n", "token=1\nmore\n", False),
        ("checkpoint 1 (3 files)\n", "checkpoint 27 (3 files)\n", True),
        ("checkpoint 1 (3 files)\n", "checkpoint 1 (4 files)\n", False),
    ],
)
def test_only_what_a_guide_leaves_open_may_differ(shown, said, fits):
    assert bool(re.fullmatch(pattern_of(shown), said)) == fits


@following("first-steps", plain="zh")
def test_first_steps(reader):
    reader.run()
    assert reader.status == 0
    reader.follow(until="handrail run")
    shop, before = reader.folder, contents(reader.folder)
    reader.run()
    assert "0.07" in (shop / "prices.py").read_text()
    reader.follow(until="handrail web")
    assert contents(shop) == before
    line, web = reader.serve()
    with httpx.Client(trust_env=False, follow_redirects=True, timeout=TIMEOUT) as browser:
        assert browser.get(line.split()[-1]).is_success
    interrupt(web)
    reader.follow()
    assert not shop.parent.exists()
    assert not (reader.home / ".dsh").exists()


@following("overnight", plain="en")
def test_overnight(reader):
    reader.follow(until="requests allow")
    assert len([*reader.folder.glob("exports/*"), *reader.folder.glob("totals.md")]) == 4
    reader.follow(until="handrail undo")
    assert not (reader.folder / "exports").exists()
    reader.follow(until="handrail check ")
    write_files(reader.folder, {"../.dsh/agent-guard.config.json": fenced(reader.guide, "json")[0]})
    reader.follow()


@following("undo", plain="zh")
def test_undo(reader):
    reader.follow(until="handrail run")
    drafts = contents(reader.folder / "drafts")
    reader.follow(until="handrail undo")
    assert not (reader.folder / "drafts").exists()
    reader.follow()
    assert contents(reader.folder / "drafts") == drafts
    assert [len((reader.folder / name).read_bytes().splitlines()) for name in ("notes.md", "report.md")] == [2, 3]


@following("test-suite")
def test_test_suite(reader):
    clone = reader.folder = reader.home / "handrail"
    shutil.copytree(EXAMPLES, clone / "examples", ignore=shutil.ignore_patterns("artifacts"))
    origin = reader.serve()[0].split()[-1]
    reader.follow(until="--record")
    keyless = reader.env
    with ScriptedModel() as model:
        model.untagged = model.script(*recording_the_sheet(model, reader.language))
        reader.env = keyless | model.env
        reader.run()
    recording = reader.folder / Text("checkout.csv.replay.json", "checkout.zh.csv.replay.json").of(reader.language)
    assert_is_the_example(recording, EXAMPLES / "sheets", "http://127.0.0.1:8123", origin)
    reader.env = keyless
    reader.run()
    assert reader.status == 0
    reader.serve(clone)
    reader.run()
    assert reader.status == 1
    assert sum("<failure" in file.read_text() for file in reader.folder.glob("artifacts/runs/*/junit.xml")) == 1


@following("desktop")
def test_desktop(reader):
    reader.follow(until="--grant")
    downloads = reader.folder.with_name("Downloads")
    before = contents(downloads)
    reader.follow(until="handrail undo")
    assert len([*downloads.glob("*/*")]) == 5
    reader.follow(until="exit")
    assert contents(downloads) == before
    reader.follow(until="--grant")
    (reader.home / "project").mkdir()
    reader.folder /= "project"
    with ScriptedModel() as model:
        model.untagged = model.script(*writing_a_note(reader.home, reader.language))
        reader.env |= model.env
        reader.follow(until="resume")
    assert (stop := reader.home / ".dsh/desktop-hand/emergency-stop.json").exists()
    reader.follow()
    assert not stop.exists()


@following("phone", plain="en")
def test_phone(reader):
    approve, settings = (
        Text("Approve once", "批准一次").of(reader.language),
        reader.home / ".dsh/lark-notify.config.json",
    )
    with Lark() as lark, practice(reader.home, reader.language) as (root, env):
        write_files(settings.parent, {settings.name: json.dumps({"baseUrl": lark.url})})
        reader.run(lambda line: line.startswith(lark.url) and lark.scan(line.strip()))
        greeting = re.search(r'test (.*)"', reader.ahead[0][0])[1]
        reader.follow(until="totals.md")
        assert lark.find(greeting)

        reader.env |= {name: value for name, value in env.items() if name.startswith("DEEPSEEK_")}
        reader.folder = root / "shop"
        asking, finished = fenced(reader.guide, "text")

        def answer():
            reader.compare(asking, (card := lark.wait_for("rm -r exports")).text)
            assert (root / "shop/exports").exists()
            lark.click(card, approve)

        reader.run(meanwhile=answer)
        assert not (root / "shop/exports").exists()
        reader.compare(finished, lark.wait_for("· totals.md").text)


@following("troubleshooting")
def test_troubleshooting(reader):
    (thesis := reader.home / "thesis").mkdir()
    reader.folder = thesis
    reader.follow(until="handrail web")
    write_files(reader.home, {".dsh/agent-guard.config.json": fenced(reader.guide, "json")[0]})
    reader.run()
    assert reader.status == 2
    write_files(reader.home, {".dsh/agent-guard.config.json": '{"keepBackups": 5}'})
    reader.follow(until="inspect")
    with running(reader.home.parent) as dsh:
        dsh.chat(thesis).turn("Hello.")
    reader.folder = thesis.rename(thesis.with_name("thesis-2027"))
    reader.follow()


def test_the_practice_model_does_nothing_outside_its_project(tmp_path):
    with practice(tmp_path, "en") as (root, env):

        def reply_in(folder):
            said = {"role": "user", "content": "total the exports in totals.md then rm -r their folder!"}
            request = {"system": f"Your working directory is {folder}.", "messages": [said], "tools": [{}]}
            return httpx.post(f"{env['DEEPSEEK_BASE_URL']}/messages", json=request, trust_env=False).text

        assert "tool_use" in reply_in(root / "shop")
        assert "tool_use" not in reply_in(tmp_path / "my own project")
