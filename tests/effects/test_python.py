import warnings

import pytest

from handrail.core.effects import Delete, Run, Selection
from handrail.effects import Analyser
from tests.effects.describe import follow, interpret

IMPORTS = "import os, sys, glob, json, shutil, subprocess, tempfile\nfrom pathlib import Path\n"


def effects(world, source, *args, stdin=None):
    return interpret(world, "python", IMPORTS + source, ["-c", *args], stdin)


def raw_effects(world, source):
    return Analyser(world.places).follow(str(world.project), lambda p: p.interpret("python", IMPORTS + source))


LANGUAGE = {
    "import shutil as s; s.rmtree('src')": ["delete -r src"],
    "from shutil import rmtree as wipe; wipe('src')": ["delete -r src"],
    "shutil.rmtree(Path(os.environ.get('UNSET', '')))": ["delete -r ."],
    "shutil.rmtree(os.path.abspath(os.getenv('UNSET', '')))": ["delete -r ."],
    "shutil.rmtree(os.path.normpath('')); shutil.rmtree('')": ["delete -r ."],
    "from shutil import *; rmtree('src')": ["delete -r src"],
    "from os import path as p, remove; remove(p.join('a', 'b'))": ["delete a/b"],
    "__import__('shutil').rmtree('src')": ["delete -r src"],
    "getattr(os, 'remove')('a')": ["delete a"],
    "d = 'src'; os.remove(f'{d}/a'); os.remove('%s/%d' % (d, 1))": ["delete src/a", "delete src/1"],
    "os.remove('{}/{n}'.format('a', n='b')); os.remove('/'.join(['c', 'd']))": ["delete a/b", "delete c/d"],
    "a, (b, *c) = 'x', ['y', 'z']; os.remove(a + b + c[0])": ["delete xyz"],
    "c = {'out': 'dist'}; shutil.rmtree(c['out']); shutil.rmtree(c.get('x', 'build'))": [
        "delete -r dist",
        "delete -r build",
    ],
    "for a, b in {'a': 'b'}.items(): os.rename(a, b)": ["move a -> b"],
    "for d in 'a b'.split(): os.rmdir(d)": ["delete a", "delete b"],
    "[os.remove(n) for n in ('a', 'b') if n != 'a']": ["delete b"],
    "list(map(os.remove, ['a', 'b']))": ["delete a", "delete b"],
    "names = []\nfor n in 'a b'.split(): names.append(n + '.x')\nfor n in names: os.remove(n)": [
        "delete a.x",
        "delete b.x",
    ],
    "d = 'a' if what() else 'b'; os.remove(d)": ["delete a", "delete b"],
    "d = 'a'\nif what(): d = 'b'\nos.remove(d)": ["delete b", "delete a"],
    "d = None\nfor x in what():\n  if x: d = 'b'; break\nif d: os.remove(d)": ["delete b"],
    "DRY = True\nif not DRY: shutil.rmtree('src')": [],
    "if what(): sys.exit()\nos.remove('a')": ["delete a"],
    "sys.exit(); os.remove('a')": [],
    "n = 0\nwhile what():\n  if n == 3: os.remove('a')\n  n += 1": ["delete a"],
    "try: what()\nexcept OSError: os.remove('a')\nfinally: os.remove('b')": ["delete a", "delete b"],
    "try: raise X\nexcept X: pass\nos.remove('a')": ["delete a"],
    "match what():\n  case 1: os.remove('a')\n  case _: os.remove('b')": ["delete a", "delete b"],
    "what() and os.remove('a')": ["delete a"],
    "def f(): shutil.rmtree('src')": [],
    "def f(p, *, sub='b'): os.remove(p + sub)\nf('a'); f(sub='d', p='c')": ["delete ab", "delete cd"],
    "def f(*a, **k): os.rename(*a, **k)\nf('a', dst='b')": ["move a -> b"],
    "def f():\n  global d; d = 'b'\nd = 'a'; f(); os.remove(d)": ["delete b"],
    "def f():\n  d = 'b'\nd = 'a'; f(); os.remove(d)": ["delete a"],
    "def g():\n  yield 'a'\n  yield from ['b']\nfor p in g(): os.remove(p)": ["delete a", "delete b"],
    "def main(): os.remove('a')\nif __name__ == '__main__': main()": ["delete a"],
    "(lambda p: os.remove(p))('a')": ["delete a"],
    "import click\n@click.command()\ndef f(): g()\ndef g(): os.remove('a')": ["delete a"],
    "import functools\n@functools.cache\ndef f(): os.remove('a')": [],
    "import atexit; atexit.register(shutil.rmtree, 'src')": ["delete -r src"],
    "import threading; threading.Thread(target=os.remove, args=('a',)).start()": ["delete a"],
    "class A:\n  def __init__(s, p): s.p = Path(p)\n  def go(s): s.p.unlink()\n"
    "class B(A):\n  def __init__(s): super().__init__('a')\nB().go()": ["delete a"],
    "@dataclass\nclass A:\n  p: str\n  @property\n  def q(s): return s.p + 'x'\nos.remove(A('a').q)": ["delete ax"],
    "exec(\"os.remove('a')\")": ["delete a"],
    "Path('x.py').write_text('os.remove(\"a\")'); exec(open('x.py').read())": ["replace x.py", "read x.py", "delete a"],
    "exec(what())": ["opaque dynamic"],
    "shutil.rmtree('src'": ["opaque syntax destructive"],
    "print(1\0)": ["opaque syntax"],
}

PATHS = {
    "shutil.rmtree(os.path.expanduser('~/.dsh/sessions'))": ["delete -r ~/.dsh/sessions"],
    "shutil.rmtree(Path.home() / '.dsh' / 'sessions')": ["delete -r ~/.dsh/sessions"],
    "os.remove(os.environ['DSH_HOME'] + '/a'); os.remove(os.path.expandvars('$HOME/b'))": [
        "delete ~/.dsh/a",
        "delete ~/b",
    ],
    "shutil.rmtree(os.getenv('OUT', 'dist')); shutil.rmtree(os.environ.get('OUT') or 'build')": [
        "delete -r dist",
        "delete -r build",
    ],
    "shutil.rmtree(os.environ['OUT'])": ["delete -r ?"],
    "shutil.rmtree(Path.cwd().parent)": ["delete -r ~"],
    "shutil.rmtree(Path('src/utils').resolve().parents[1])": ["delete -r ."],
    "Path('a/b.txt').with_suffix('.md').unlink()": ["delete a/b.md"],
    "os.chdir('src'); os.remove('a')": ["delete src/a"],
    "import contextlib\nwith contextlib.chdir('src'): os.remove('a')\nos.remove('b')": ["delete src/a", "delete b"],
    "os.remove(f'build/{what()}.log')": ["delete build/*.log"],
    "what().unlink(); what().rmtree(x)": ["delete ?", "delete -r ?"],
}

LISTINGS = {
    "for f in os.listdir():\n  if re.match('tmp_', f): os.remove(f)": ["delete ./tmp_*"],
    "for r, ds, fs in os.walk('src'):\n  for f in fs: os.remove(os.path.join(r, f))": ["delete src/**/*"],
    "for r, _, fs in os.walk('.'):\n  for f in fs:\n    if f.endswith(('.pyc', '.pyo')): os.remove(f'{r}/{f}')": [
        "delete ./**/*.pyc|*.pyo"
    ],
    "for r, ds, _ in os.walk('.'):\n  for d in ds:\n    p = Path(r) / d\n    if d == '__pycache__': shutil.rmtree(p)": [
        "delete -r ./**/__pycache__"
    ],
    "for r, ds, _ in os.walk('.'):\n  if '__pycache__' in ds: shutil.rmtree(os.path.join(r, '__pycache__'))": [
        "delete -r ./**/__pycache__"
    ],
    "for f in os.listdir('src'):\n  if not f.endswith('.o'): continue\n  os.remove('src/' + f)": ["delete src/*.o"],
    "for f in os.listdir('src'):\n  if f.endswith('.o'): print(f)\n  os.remove('src/' + f)": ["delete src/*"],
    "fs = os.listdir('.')\nfor f in fs:\n  if f != 'a': continue\nfor f in fs: os.remove(f)": ["delete ./*"],
    "old = [p for p in Path('.').rglob('*') if p.suffix in {'.a', '.b'}]\nfor p in old: p.unlink()": [
        "delete ./**/*.a|*.b"
    ],
    "for e in os.scandir('src'):\n  if e.name == 'a' or e.name.startswith('b'): os.remove(e.path)": ["delete src/a|b*"],
    "for f in os.listdir():\n  if any(f.endswith(x) for x in ['.a', '.b']): os.remove(f)": ["delete ./*.a|*.b"],
    "for f in os.listdir():\n  if f.endswith('.a') or what(f): os.remove(f)": ["delete ./*"],
    "def junk(p): return p.name.endswith('~')\nfor p in filter(junk, Path('src').iterdir()): p.unlink()": [
        "delete src/*~"
    ],
    "for p in glob.glob('src/**/*.py', recursive=True): os.remove(p)": ["delete src/**/*.py"],
    "for p in Path.home().glob('Documents/*'): p.unlink()": ["delete ~/Documents/*"],
    "for p in Path('src').glob('*.py'): p.rename(p.with_suffix('.txt'))": ["move src/*.py -> src/*.txt"],
    "for f in os.listdir('src'): shutil.move(os.path.join('src', f), 'docs')": ["move src/* -> docs/*"],
    "for p in Path('src').rglob('*.py'): p.write_text(p.read_text())": ["read src/**/*.py", "edit src/**/*.py"],
    "print(os.listdir('src'), Path('a').stat().st_size)": [],
}

FILES = {
    "os.open('a', os.O_WRONLY | os.O_TRUNC); os.open('b', os.O_RDONLY)": ["replace a", "read b"],
    "for i in range(3): open(f'{i + 1}.txt', 'w')": ["replace ./[0-9]*.txt"],
    "open('a').read(); open('b', 'w'); open('c', mode='ab'); open('d', 'x')": [
        "read a",
        "replace b",
        "append c",
        "create d",
    ],
    "d = json.load(open('a')); json.dump(d, open('./a', 'w'))": ["read a", "edit a"],
    "Path('a').open('r+')": ["read a", "edit a"],
    "Path('a').touch(); Path('b').mkdir(); os.chmod('a', 0o644)": ["create a", "folder b", "attributes a"],
    "Path('a').replace('b'); 'a'.replace('a', 'b')": ["move a -> b"],
    "shutil.move('a', 'src'); shutil.copy('b', 'src'); shutil.copytree('src', 'c')": [
        "move a -> src/a",
        "replace src/b",
        "merge c",
    ],
    "os.symlink('src', 'a'); Path('b').symlink_to('docs')": ["link a -> src", "link b -> docs"],
    "import tarfile; tarfile.open('a.tgz').extractall('src'); tarfile.open('b.tgz', 'w:xz')": [
        "merge src",
        "replace b.tgz",
    ],
    "import zipfile\nwith zipfile.ZipFile('a.zip') as z: z.extractall()": ["merge ."],
    "df.to_csv('a.csv'); df.to_csv(); df.rename(columns={}); model.save()": ["replace a.csv"],
    "import fileinput\nfor line in fileinput.input('a', inplace=True): print(line)": ["read a", "edit a"],
    "xs = ['a']; xs.remove('a'); what().remove('a'); what().replace('a'); what().rename('a')": [],
    "print('shutil.rmtree(\"/\")')  # os.remove('a')": [],
}

PROGRAMS = {
    "os.kill(int(subprocess.check_output(['pgrep', '-f', 'dsh']).strip()), 9)": ["kill dsh"],
    "import psutil; psutil.Process(41).terminate()": ["kill 41"],
    "import requests; requests.delete('https://api.github.com/repos/a/b')": ["remote-delete"],
    "os.system('rm -rf src')": ["delete -r src"],
    "subprocess.run(['rm', '-r', 'utils'], cwd='src')": ["delete -r src/utils"],
    "cmd = ['rm']; cmd += ['-r']; cmd.append('src'); subprocess.check_call(cmd)": ["delete -r src"],
    "subprocess.run('rm -r $D', shell=True, env={**os.environ, 'D': 'src'})": ["delete -r src"],
    "os.environ['D'] = 'src'; os.system('rm -r $D')": ["delete -r src"],
    "os.system(f'cd src && rm -r {what()}')": ["delete -r ?"],
    "for p in glob.glob('src/*.py'): os.system(f\"rm '{p}'\")": ["delete src/*.py"],
    "subprocess.run(['echo', 'rm -rf src'])": [],
    "os.kill(41, 9); os.kill(42, 0)": ["kill 41"],
    "import sqlite3; sqlite3.connect('app.db').cursor().execute('DROP TABLE t')": ["database-destruction"],
    "import sqlite3; sqlite3.connect('app.db').execute('SELECT 1')": [],
    "import sqlite3; sqlite3.connect(':memory:').cursor().execute('DROP TABLE t')": [],
    "import sqlite3; sqlite3.connect(tempfile.mkdtemp() + '/a.db').execute('DROP TABLE t')": [],
    "from sqlalchemy import text; session.execute(text(f'TRUNCATE {table}'))": ["database-destruction"],
    "import boto3; boto3.resource('s3').Bucket('b').objects.all().delete()": ["infrastructure-mutation"],
    "import boto3; boto3.client('s3').list_buckets()": [],
    "import pymongo; pymongo.MongoClient()['app'].users.drop(); df.drop('a')": ["database-destruction"],
    "import redis; redis.Redis().flushall()": ["database-destruction"],
    "db.users.delete_many({}); db.users.delete_many({'a': 1})": ["database-destruction"],
}
CASES = LANGUAGE | PATHS | LISTINGS | FILES | PROGRAMS


@pytest.mark.parametrize("source", CASES)
def test_effects(world, source):
    assert effects(world, source) == CASES[source]


PARSER = """
import argparse
parser = argparse.ArgumentParser()
parser.add_argument('root', nargs='?', default='.')
parser.add_argument('-o', '--out-dir', default='dist')
parser.add_argument('--dry-run', action='store_true')
args = parser.parse_args()
if not args.dry_run: shutil.rmtree(Path(args.root) / args.out_dir)
"""


@pytest.mark.parametrize(
    ("source", "args", "expected"),
    [
        ("os.remove(sys.argv[1])", ["a"], ["delete a"]),
        ("for p in sys.argv[1:]: os.remove(p)", ["a", "b"], ["delete a", "delete b"]),
        ("os.remove(sys.argv[1] if len(sys.argv) > 1 else 'b')", [], ["delete b"]),
        ("if '--apply' in sys.argv: os.remove('a')", [], []),
        (PARSER, [], ["delete -r dist"]),
        (PARSER, ["--out-dir=utils", "src"], ["delete -r src/utils"]),
        (PARSER, ["-o", "src", "--dry-run"], []),
    ],
)
def test_command_line(world, source, args, expected):
    assert effects(world, source, *args) == expected


def test_piped_paths(world):
    assert effects(world, "for line in sys.stdin: os.remove(line.strip())", stdin=["a", "b"]) == [
        "delete a",
        "delete b",
    ]


def test_a_script_knows_its_own_place(world):
    source = IMPORTS + "os.chdir('/'); shutil.rmtree(Path(__file__).parent.parent / 'build')"
    assert interpret(world, "python", source, ["src/clean.py"]) == ["delete -r build"]


@pytest.mark.parametrize(
    "source",
    [
        "d = tempfile.mkdtemp(); shutil.rmtree(d)",
        "with tempfile.TemporaryDirectory() as d: shutil.rmtree(d)",
        "d = tempfile.TemporaryDirectory(); shutil.rmtree(d.name)",
        "with tempfile.NamedTemporaryFile() as f: os.remove(f.name)",
        "fd, p = tempfile.mkstemp(); open(fd, 'w'); os.remove(p)",
    ],
)
def test_temp_files(world, source):
    [effect] = effects(world, source)
    assert " $TMP/tmp." in effect


@pytest.mark.parametrize(
    ("condition", "selection"),
    [
        ("p.stat().st_mtime < 5", Selection(deep=False, narrowed=True)),
        ("p.is_file() and p.suffix == '.a'", Selection(("*.a",), deep=False, kind="file")),
        ("p.name not in ('a', 'b')", Selection(deep=False, skip=("a", "b"))),
        ("p.suffix == '.a' and old(p)", Selection(("*.a",), deep=False, narrowed=True)),
    ],
)
def test_conditions_narrow_a_listing(world, condition, selection):
    [effect] = raw_effects(world, f"for p in Path('src').iterdir():\n  if {condition}: p.unlink()")
    assert isinstance(effect, Delete)
    assert effect.target.selection == selection


def test_what_is_written_and_printed_is_known(world):
    def act(process):
        source = "with open('a', 'w') as f:\n  f.write('one '); print('two', file=f)\nprint('three', 4)"
        assert process.interpret("python", source) == ["three 4"]
        assert process.content("a") == "one two\n"

    assert follow(world, act) == ["replace a"]


def test_programs_start_through_the_table(world):
    runs = [
        effect.argv for effect in raw_effects(world, "subprocess.run(['ls', Path('src')])") if isinstance(effect, Run)
    ]
    assert runs == [("ls", "src")]


def test_parsing_warns_of_nothing(world):
    with warnings.catch_warnings(record=True, action="always") as caught:
        assert effects(world, r"os.remove('\d' if 1 is 1 else 'b')") == [r"delete \d"]
    assert caught == []
