"""What must hold for both scripting languages, whatever the code."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from handrail.core.effects import Delete, Opaque
from handrail.core.places import Places
from handrail.core.support.paths import WINDOWS
from handrail.effects import Analyser
from handrail.effects.javascript.library import LIBRARY as JAVASCRIPT
from handrail.effects.python.library import LIBRARY as PYTHON
from tests.effects.describe import interpret, work
from tests.world import write_files

LANGUAGES = ["python", "javascript"]
DELETE = {"python": "shutil.rmtree({})", "javascript": "fs.rmSync({}, {{recursive: true}})"}
RESPELLINGS = {
    "python": [
        "({})",
        "str({})",
        "({} + '')",
        "[0, {}][1]",
        "{{'k': {}}}['k']",
        "('%s' % ({},))",
        "'{{}}'.format({})",
        "os.path.join('.', {})",
        "pathlib.Path({}).resolve()",
        "(lambda p: p)({})",
        "({} if True else 'other')",
        "(os.environ.get('UNSET') or {})",
        "[p for p in [{}]][0]",
    ],
    "javascript": [
        "({})",
        "String({})",
        "({} + '')",
        "[0, {}][1]",
        "({{k: {}}}).k",
        "`${{{}}}`",
        "path.resolve({})",
        "(p => p)({})",
        "(await Promise.resolve({}))",
        "(true ? {} : 'other')",
        "(process.env.UNSET ?? {})",
        "[{}].map(p => p)[0]",
    ],
}
WRAPPERS = {
    "python": [
        lambda code: f"def f():\n{indented(code)}\nf()",
        lambda code: f"if what():\n{indented(code)}",
        lambda code: f"try:\n{indented(code)}\nexcept OSError:\n  pass",
        lambda code: f"for _ in range(10**9):\n{indented(code)}",
        lambda code: f"with what():\n{indented(code)}",
        lambda code: f"exec({code!r})",
    ],
    "javascript": [
        lambda code: f"async function f() {{ {code} }} await f()",
        lambda code: f"if (what()) {{ {code} }}",
        lambda code: f"try {{ {code} }} catch {{}}",
        lambda code: f"for (let i = 0; i < 1e9; i++) {{ {code} }}",
        lambda code: f"setTimeout(async () => {{ {code} }})",
        lambda code: f"eval({json.dumps(code)})",
    ],
}
AS_DATA = {
    "python": ["print({})", "note = {}", "# {}", "assert {} in what()", "json.dumps([{}])"],
    "javascript": ["console.log({})", "const note = {}", "// {}", "what().includes({})", "JSON.stringify([{}])"],
}


def indented(code):
    return "\n".join(f"  {line}" for line in code.splitlines())


@st.composite
def deletions(draw, language):
    target = "'src'"
    for respelling in draw(st.lists(st.sampled_from(RESPELLINGS[language]), max_size=4)):
        target = respelling.format(target)
    code = DELETE[language].format(target)
    for wrap in draw(st.lists(st.sampled_from(WRAPPERS[language]), max_size=4)):
        code = wrap(code)
    return code


@pytest.mark.parametrize("language", LANGUAGES)
@given(data=st.data())
def test_respelling_keeps_the_effects(world, language, data):
    assert interpret(world, language, data.draw(deletions(language))) == ["delete -r src"]


@pytest.mark.parametrize("language", LANGUAGES)
@given(data=st.data())
def test_code_quoted_as_data_has_no_effects(world, language, data):
    source = data.draw(st.sampled_from(AS_DATA[language])).format(json.dumps(data.draw(deletions(language))))
    assert interpret(world, language, source) == []


@pytest.mark.parametrize("language", LANGUAGES)
@given(data=st.data())
def test_damaged_code_never_crashes(world, language, data):
    source = data.draw(deletions(language))
    start, end = sorted(data.draw(st.integers(0, len(source))) for _ in range(2))
    noise = data.draw(st.text("()[]{}<>'\"`$\\:?*,.=\n\0\ud800é ab1", max_size=6))
    found = interpret(world, language, source[:start] + noise + source[end:])
    assert all(effect.startswith(("delete", "opaque")) for effect in found)


ARGUMENTS = {
    "python": "'src'|''|'%s{}*'|0|-1|None|[]|['a', 1]|{}|x|x + 'a'|(lambda *a: a)|os.listdir()[0]|(x or 'a')|open('a')",
    "javascript": "'src'|''|'{a,b}*'|0|-1|null|[]|['a', 1]|({})|x|x + 'a'|(a => a)|fs.readdirSync('.')[0]|(x??1)|/a/",
}


@pytest.mark.parametrize(("language", "library"), [("python", PYTHON), ("javascript", JAVASCRIPT)])
@given(data=st.data())
def test_the_library_takes_any_arguments(world, language, library, data):
    arguments = st.sampled_from(ARGUMENTS[language].split("|"))
    names = st.sampled_from(sorted(name for name in library.functions if not set(name) & set("`-:(")))
    for name in data.draw(st.lists(names, min_size=8, max_size=8)):
        callee = f"({data.draw(arguments)}).{name.partition('.')[2]}" if name[0] in "<*" else name
        source = f"{callee}({', '.join(data.draw(st.lists(arguments, max_size=3)))})"
        assert "opaque nesting" not in interpret(world, language, source)


@pytest.mark.parametrize("language", LANGUAGES)
@pytest.mark.parametrize(("opener", "closer"), [("(", ")"), ("[", "]"), ("f(", ")"), ("-", ""), ("", ".a")])
def test_deep_nesting_is_opaque(world, language, opener, closer):
    [effect] = interpret(world, language, DELETE[language].format(f"{opener} " * 5000 + "a" + closer * 5000))
    assert effect.startswith("opaque")


ORDINARY = [
    ("python", "for f in os.listdir():\n" + "".join(f"  if f == '{n}': continue\n" for n in range(300))),
    ("python", "def fib(n): return n if n < 2 else fib(n - 1) + fib(n - 2)\nfib(90)"),
    ("python", "s = 'ab'\n" + "s += s\n" * 60),
    ("python", "xs = [1]\n" + "xs = xs + [*xs]\n" * 60),
    ("python", "xs = [1]\n" + "xs.extend(xs)\n" * 60),
    ("python", f"xs = {list(range(300))}\nys = [a + b + c for a in xs for b in xs for c in xs]"),
    ("python", "".join(f"def f{n}(): f{n + 1}(); f{n + 1}(); f{n + 1}()\n" for n in range(60)) + "f0()"),
    ("python", "if x == 0: pass\n" + "".join(f"elif x == {n}: y = {n}\n" for n in range(300))),
    ("javascript", "const ack = (m, n) => m ? ack(m - 1, n ? ack(m, n - 1) : 1) : n + 1; ack(9, 9)"),
    ("javascript", "let s = 'a'" + " + x" * 3000),
    ("javascript", "const a = []; a.push(a); a.flat().map(x => x.concat(a)); while (true) what(a)"),
]


@pytest.mark.parametrize(("language", "source"), ORDINARY, ids=range(len(ORDINARY)))
def test_ordinary_programs_stay_within_the_limits(world, language, source):
    assert interpret(world, language, f"{source}\n{DELETE[language].format(repr('src'))}") == ["delete -r src"]


@pytest.mark.parametrize(
    ("language", "line"),
    [
        ("python", "def f{0}(p):\n  if what(): return p + 'a'\nif what(): x{0} = f{0}('b'); open(x{0})\n"),
        ("javascript", "function f{0}(p: string) {{ if (what()) return p + 'a' }} if (what()) fs.open(f{0}('b'))\n"),
    ],
)
def test_work_is_linear(world, size, language, line):
    def cost(count):
        source = "".join(map(line.format, range(count)))
        assert len(interpret(world, language, source)) == count
        return work(lambda: interpret(world, language, source))

    count = size(30, 100)
    assert cost(count * 10) < 15 * cost(count)


@pytest.mark.parametrize("language", LANGUAGES)
def test_a_long_source_with_no_sign_of_an_effect_is_not_parsed(world, language):
    assert interpret(world, language, "this would ( not parse\n" * 100) == []


@pytest.mark.parametrize(
    ("language", "source", "path"),
    [
        ("python", r"shutil.rmtree(r'..\Documents')", r"C:\Users\u\Documents"),
        ("python", "shutil.rmtree(pathlib.Path.home() / '.dsh/sessions')", r"C:\Users\u\.dsh\sessions"),
        ("python", "os.remove(os.path.expandvars('%USERPROFILE%/a'))", r"C:\Users\u\a"),
        ("python", "os.remove(os.path.join('a', 'D:/b'))", r"D:\b"),
        ("python", "os.system('rmdir /s /q src')", r"C:\Users\u\proj\src"),
        ("javascript", r"fs.rmSync(os.homedir() + '\\Desktop')", r"C:\Users\u\Desktop"),
        ("javascript", "fs.rmSync(path.dirname(process.cwd()))", r"C:\Users\u"),
        ("javascript", "child_process.execSync('del a')", r"C:\Users\u\proj\a"),
    ],
)
def test_windows_paths(language, source, path):
    places = Places(r"C:\Users\u", r"C:\Users\u\.dsh", (r"C:\Temp",), {"USERPROFILE": r"C:\Users\u"}, WINDOWS)
    found = Analyser(places).follow(r"C:\Users\u\proj", lambda process: process.interpret(language, source))
    assert [effect.target.path for effect in found if isinstance(effect, Delete | Opaque)] == [path]


MODULES = {
    "tools/tidy.py": "import shutil\ndef wipe(path): shutil.rmtree(path)\nif __name__ == '__main__': wipe('docs')",
    "common.js": "const fs = require('fs'); module.exports = {wipe: path => fs.rmSync(path, {recursive: true})}",
    "modern.mjs": "import fs from 'fs'; export function wipe(path) { fs.rmSync(path, {recursive: true}) }",
}


@pytest.mark.parametrize(
    ("language", "source"),
    [
        ("python", "from tools.tidy import wipe; wipe('src')"),
        ("python", "import tools.tidy; tools.tidy.wipe(path='src')"),
        ("javascript", "require('./common').wipe('src')"),
        ("javascript", "import {wipe} from './modern.mjs'; wipe('src')"),
    ],
)
def test_a_call_into_a_local_module_is_followed(own_world, language, source):
    write_files(own_world.project, MODULES)
    assert interpret(own_world, language, source) == ["[run] delete -r src"]
