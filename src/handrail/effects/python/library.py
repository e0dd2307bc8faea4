"""What Python's built-ins, its standard library and a few common packages do."""

import shlex
import textwrap

from handrail.core.effects import Selection
from handrail.effects.python import arguments, lowering
from handrail.effects.scripting import children, containers, files, folders, pathnames, services, strings
from handrail.effects.scripting.library import (
    Call,
    Entry,
    Library,
    constant,
    detached,
    first,
    table,
    unwrapped,
    wrapped,
)
from handrail.effects.scripting.listings import Listed
from handrail.effects.scripting.objects import (
    ANYTHING,
    NUMBER,
    Foreign,
    Handle,
    Items,
    Object,
    Record,
    alternatives,
    is_absent,
    label,
    merge,
    text,
)
from handrail.effects.values import Unknown, spelling

_OPEN_FLAGS = {"O_EXCL": "x", "O_TRUNC": "w", "O_APPEND": "a", "O_WRONLY": "r+", "O_RDWR": "r+"}


def _swapped(entry: Entry) -> Entry:
    return lambda call: entry(call.given(call.get(1, "target"), call.get(0)))


def _run(call: Call) -> Object:
    if call.flag("shell"):
        return children.shell(call)
    commands = alternatives(call.get(0, "args"))
    return merge(
        children.start(call, command.items if isinstance(command, Items) else [command]) for command in commands
    )


def _replace(call: Call) -> Object:
    """`Path.replace` takes one argument and `str.replace` takes more."""
    return files.rename(call) if len(call.args) == 2 else strings.computed(strings.replaced)(call)


def _remove_unknown(call: Call) -> Object:
    """`unlink` with an argument is not that of a path. Shared memory and XML nodes have one too."""
    if len(call.args) == 1 and "shared_memory" not in call.name and "minidom" not in call.name:
        files.delete(call)
    return ANYTHING


def _open_archive(call: Call) -> Object:
    if spelling(call.text(1, "mode", default="r")).startswith(("w", "a", "x")):
        files.open_file(call)
    return Handle("archive", None)


def _make_archive(call: Call) -> None:
    kind = spelling(call.text(1, "format"))
    ending = f"tar.{kind.removesuffix('tar')}" if kind in ("gztar", "xztar") else kind
    call.process.write(text(pathnames.glue(call.get(0, "base_name"), ".", ending)))


def _open_descriptor(call: Call) -> Object:
    flags = label(call.get(1, "flags"))
    mode = next((mode for flag, mode in _OPEN_FLAGS.items() if flag in flags), "r")
    return files.open_file(call.given(call.get(0, "path"), mode))


def _match_start(call: Call) -> Object:
    expression = call.get(0)
    anchored = isinstance(expression, str) and not expression.startswith((".*", "^"))
    return strings.matches_regex(call.given(f"^{expression}" if anchored else expression, call.get(1)))


def _edit_in_place(call: Call) -> Object:
    named = call.get(0, "files")
    for path in named.items if isinstance(named, Items) else [] if is_absent(named) else [named]:
        files.read(call.given(path))
        if call.flag("inplace"):
            call.process.write(text(path), "edit")
    return ANYTHING


def _print(call: Call) -> None:
    target = call.keywords.get("file")
    if isinstance(target, Handle):
        line = strings.join_with(call, " ", Items(list(call.args)))
        files.add_content(call.given(target, pathnames.glue(line, "\n")))
    elif target is None:
        children.show(call)


def _member(call: Call) -> Object:
    name = call.get(1)
    return call.script.access.member(call.get(0), name) if isinstance(name, str) else ANYTHING


def _import(call: Call) -> Object:
    return Foreign(spelling(call.text(0, "name")))


def _module_files(name: str) -> list[str]:
    names = name.removeprefix(".").split(".")
    return ["/".join(names) + ending for ending in (".py", "/__init__.py") if all(map(str.isidentifier, names))]


def _call_now(call: Call) -> Object:
    """Follow a function that is handed over together with its arguments."""
    return call.script.call(call.get(0), call.args[1:], call.keywords)


def _thread(call: Call) -> Object:
    given = call.get(None, "args", default=Items([]))
    call.script.call(call.get(None, "target"), given.items if isinstance(given, Items) else [ANYTHING])
    return ANYTHING


def _environment_variable(call: Call) -> Object:
    return containers.get(call.given(children.environment(call), *call.args))


def _rglob(call: Call) -> Object:
    wanted = call.get(1, "pattern")
    if isinstance(wanted, str) and "/" not in wanted:
        return folders.listing(call.process, call.get(0), Selection((wanted,)))
    return folders.matching(call.process, call.get(0), pathnames.glue("**/", wanted))


def _parts(call: Call) -> Object:
    """Only asked whether a name is among them, which a listed path can answer itself."""
    path = call.get(0)
    return path if isinstance(path, Listed) else ANYTHING


def _fresh_file(call: Call) -> Object:
    return files.temporary(call, folder=False)


def _fresh_folder(call: Call) -> Object:
    return files.temporary(call, folder=True)


def _as_text(call: Call) -> Object:
    given = call.get(0, default="")
    return Unknown(spelling(text(given))) if isinstance(given, Foreign) else given


_ACTIONS = table(
    {
        "open io.open codecs.open gzip.open bz2.open lzma.open aiofiles.open <text>.open": files.open_file,
        "os.open": _open_descriptor,
        "<text>.read_text|read_bytes pandas.read_csv|read_json|read_table": files.read,
        "<text>.write_text|write_bytes *.write_text|write_bytes": files.writes("replace"),
        "<text>.touch": files.changes("create"),
        "os.mkdir|makedirs <text>.mkdir": files.changes("folder"),
        "os.truncate": files.changes("replace"),
        "os.chown|utime shutil.chown": files.changes("attributes"),
        "os.chmod <text>.chmod": files.change_mode,
        "os.remove|unlink|rmdir|removedirs <text>.unlink|rmdir aiofiles.os.remove *.rmdir": files.delete,
        "pathlib.Path.unlink|rmdir": files.delete,
        "*.unlink": _remove_unknown,
        "shutil.rmtree send2trash.send2trash distutils.dir_util.remove_tree <text>.rmtree": files.delete_tree,
        "*.rmtree": lambda call: files.delete_tree(call.given(call.args[len(call.args) > 1])),
        "os.rename|renames|replace <text>.rename": files.rename,
        "<text>.replace": _replace,
        "shutil.move": files.move_into,
        "shutil.copy|copy2": files.copy_into,
        "shutil.copyfile": files.copy,
        "shutil.copytree distutils.dir_util.copy_tree": files.copy_tree,
        "os.symlink _winapi.CreateJunction": files.links(hard=False),
        "os.link": files.links(hard=True),
        "<text>.symlink_to": _swapped(files.links(hard=False)),
        "<text>.hardlink_to": _swapped(files.links(hard=True)),
        "zipfile.ZipFile tarfile.open|TarFile": _open_archive,
        "shutil.unpack_archive <archive>.extractall": files.unpack,
        "<archive>.extract": detached(files.unpack),
        "shutil.make_archive": _make_archive,
        "fileinput.input|FileInput": _edit_in_place,
        "numpy.save|savez|savez_compressed|savetxt cv2.imwrite": files.saves(0),
        "torch.save joblib.dump urllib.request.urlretrieve": files.saves(1),
        "*.to_csv|to_json|to_excel|to_parquet|to_pickle|to_feather|savefig|save|write_csv": files.saves(1),
        "os.system|popen subprocess.getoutput|getstatusoutput asyncio.create_subprocess_shell": children.shell,
        "subprocess.run|call|check_call|Popen": lambda call: Handle("child", _run(call)),
        "subprocess.check_output": _run,
        "asyncio.create_subprocess_exec": lambda call: children.start(call, call.args),
        "os.execv|execvp": lambda call: _run(call.given(call.get(1))),
        "os.kill|killpg": children.kill,
        "<process>.kill|terminate": unwrapped(children.kill),
        "requests.delete requests.Session().delete httpx.delete httpx.Client().delete": services.delete_url,
        "requests.request httpx.request": services.request(method=0, url=1),
        "urllib.request.Request": services.request(method=5, url=0),
        "exec eval": children.evaluate,
        "*.execute|executescript|executemany|exec_driver_sql|execute_sql|query|sql": services.query,
        "*.delete_many": services.delete_many,
    }
)

_PATHS = table(
    {
        "os.path.join posixpath.join <text>.joinpath": pathnames.join,
        "pathlib.Path|PurePath|PosixPath|WindowsPath": lambda call: pathnames.normal(call.given(pathnames.join(call))),
        "os.path.normpath": pathnames.normal,
        "os.path.dirname": pathnames.on_path(lambda process, path: pathnames.parent_of(process, path, top="")),
        "os.path.basename": pathnames.name,
        "os.path.split": lambda call: Items([pathnames.parent(call), pathnames.name(call)]),
        "os.path.splitext": pathnames.split_suffix,
        "os.path.abspath <text>.absolute": pathnames.absolute,
        "os.path.realpath <text>.resolve": pathnames.real,
        "os.path.expanduser <text>.expanduser": pathnames.expand_home,
        "os.path.expandvars": pathnames.expand_variables,
        "os.fspath <text>.as_posix|encode|decode <content>.decode|encode": first,
        "<text>.with_name": pathnames.with_name,
        "<text>.with_suffix": pathnames.with_suffix,
        "pathlib.Path.home": pathnames.home,
        "os.getcwd pathlib.Path.cwd": pathnames.cwd,
        "os.chdir contextlib.chdir": files.change_folder,
        "os.path.exists|lexists <text>.exists": folders.exists,
        "os.path.isdir <text>.is_dir": folders.is_kind(folder=True),
        "os.path.isfile <text>.is_file": folders.is_kind(folder=False),
        "os.listdir": folders.list_names,
        "os.scandir <text>.iterdir": folders.list_paths,
        "os.walk <text>.walk": folders.walk,
        "glob.glob|iglob": folders.glob,
        "<text>.glob": lambda call: folders.matching(call.process, call.get(0), call.get(1, "pattern")),
        "<text>.rglob": _rglob,
        "fnmatch.fnmatch|fnmatchcase <text>.match": strings.matches_glob,
        "fnmatch.filter": lambda call: containers.keep(
            call, lambda item: strings.matches_glob(call.given(item, call.get(1)))
        ),
        "tempfile.gettempdir": pathnames.temp_folder,
        "tempfile.mkdtemp": _fresh_folder,
        "tempfile.TemporaryDirectory": lambda call: Handle("context", _fresh_folder(call)),
        "tempfile.mktemp": _fresh_file,
        "tempfile.mkstemp": lambda call: Items([Handle("reader", None), _fresh_file(call)]),
        "tempfile.NamedTemporaryFile|TemporaryFile": lambda call: Handle("file", _fresh_file(call)),
        "<file>.write": files.add_content,
        "<file>.writelines": lambda call: files.add_content(
            call.given(call.get(0), strings.join_with(call, "", call.get(1)))
        ),
        "<reader>.read <file>.read": unwrapped(wrapped("content")),
    }
)

_DATA = table(
    {
        "str": _as_text,
        "int compile sqlalchemy.text copy.copy|deepcopy tqdm.tqdm re.compile": first,
        "shlex.quote": strings.computed(shlex.quote, tidies=True),
        "textwrap.dedent": strings.computed(textwrap.dedent, tidies=True),
        "shlex.split": strings.computed(shlex.split),
        "shlex.join": lambda call: strings.join_with(call, " ", call.get(0)),
        "<text>.join": lambda call: strings.join_with(call, call.get(0), call.get(1)),
        "<text>.format": strings.format_braces,
        "<text>.split": strings.split,
        "<text>.splitlines": lambda call: strings.split(call.given(call.get(0), "\n")),
        **{
            f"<text>.{name}": strings.computed(getattr(str, name), tidies=True)
            for name in ("strip", "lstrip", "rstrip", "lower")
        },
        **{
            f"<text>.{name}": strings.computed(getattr(str, name)) for name in ("upper", "removeprefix", "removesuffix")
        },
        "<text>.startswith": strings.has("{}*"),
        "<text>.endswith": strings.has("*{}"),
        "re.match|fullmatch": _match_start,
        "range": lambda call: Items([NUMBER], exact=False),
        "re.search <text>.search": strings.matches_regex,
        "list tuple set frozenset iter <list>.copy": containers.copy,
        "sorted reversed": containers.shuffled,
        "itertools.chain": containers.chain,
        "next min max": containers.any_item,
        "len": containers.length,
        "any": containers.some,
        "enumerate": containers.numbered,
        "zip": containers.zipped,
        "map": _swapped(containers.mapped),
        "*.map": detached(_swapped(containers.mapped)),
        "filter": _swapped(containers.filtered),
        "<list>.append|add": containers.append,
        "<list>.extend|update": containers.extend,
        "<list>.insert": containers.insert,
        "<list>.sort|reverse|remove|discard|clear": containers.disturb,
        "<list>.pop": containers.take,
        "dict <dict>.copy": containers.to_dict,
        "<dict>.get|pop": containers.get,
        "<dict>.items": containers.pairs,
        "<dict>.keys": containers.keys,
        "<dict>.values": containers.values,
        "<dict>.update": containers.update,
        "<dict>.setdefault": containers.set_default,
        "types.SimpleNamespace argparse.Namespace": lambda call: Record(dict(call.keywords)),
    }
)

_RUNTIME = table(
    {
        "print": _print,
        "sys.stdout.write": children.show,
        "sys.stdin.read input": children.standard_input,
        "sys.exit os._exit exit quit <parser>.error|exit": children.leave,
        "os.getenv": _environment_variable,
        "psutil.Process": wrapped("process"),
        "getattr": _member,
        "__import__ importlib.import_module": _import,
        "isinstance issubclass hasattr callable type repr id help": constant(ANYTHING),
        "atexit.register asyncio.to_thread functools.partial": _call_now,
        "*.submit": detached(_call_now),
        "threading.Thread multiprocessing.Process": _thread,
        "sqlite3.connect aiosqlite.connect duckdb.connect sqlalchemy.create_engine": services.connect,
        "argparse.ArgumentParser": arguments.new_parser,
        "<parser>.add_argument": arguments.add_argument,
        "<parser>.add_subparsers": arguments.add_commands,
        "<parser>.add_parser|add_argument_group|add_mutually_exclusive_group": first,
        "<parser>.set_defaults": arguments.set_defaults,
        "<parser>.parse_args": arguments.parse,
        "<parser>.parse_known_args": lambda call: Items([arguments.parse(call), ANYTHING]),
    }
)

_PROPERTIES = table(
    {
        "__name__": constant("__main__"),
        "__file__": pathnames.script_path,
        "sys.argv": children.arguments,
        "sys.stdin": children.input_lines,
        "sys.executable": constant("python"),
        "os.environ": children.environment,
        "os.sep os.path.sep": pathnames.separator,
        "os.name": lambda call: "nt" if call.process.paths.windows else "posix",
        "os.curdir": constant("."),
        "os.pardir os.path.pardir": constant(".."),
        "os.devnull": constant("/dev/null"),
        "<text>.parent": pathnames.parent,
        "<text>.parents": pathnames.parents,
        "<text>.name": pathnames.name,
        "<text>.stem": pathnames.stem,
        "<text>.suffix": pathnames.suffix,
        "<text>.parts": _parts,
        "<text>.path": first,
        "<file>.name <reader>.name <context>.name <child>.stdout": unwrapped(first),
    }
)

LIBRARY = Library(
    lowering.parse, _ACTIONS, _PATHS | _DATA | _RUNTIME, _PROPERTIES, services.other, services.SIGNS, _module_files
)
