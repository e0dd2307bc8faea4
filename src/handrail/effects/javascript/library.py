"""What JavaScript's built-ins, the runtimes (Node, Deno, Bun) and a few common packages do."""

import re
from functools import partial

from handrail.effects.javascript import lowering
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
from handrail.effects.scripting.objects import (
    ANYTHING,
    TEXT,
    Foreign,
    Function,
    Handle,
    Items,
    Object,
    Record,
    elements,
    merge,
    text,
)
from handrail.effects.values import spelling

_MODULES = {
    **dict.fromkeys(("fs/promises", "fs-extra", "fs-extra/esm", "graceful-fs"), "fs"),
    **dict.fromkeys(("path/posix", "path/win32", "pathe", "upath"), "path"),
    **dict.fromkeys(("fast-glob", "globby", "tinyglobby"), "glob"),
    "bun": "Bun",
}


def _require(call: Call) -> Object:
    name = re.sub(r"^(node|npm):", "", spelling(call.text(0)))
    return Foreign(_MODULES.get(name, name))


def _module_files(name: str) -> list[str]:
    return [name + ending for ending in ("", ".js", ".ts", "/index.js") if name.startswith(("./", "../", "/"))]


def _file_system(entries: dict[str, Entry]) -> dict[str, Entry]:
    """Each function of `fs` and `Deno` also has a `Sync` form, and may take a callback."""
    expanded = table(entries).items()
    return {name + ending: partial(_calling_back, entry) for name, entry in expanded for ending in ("", "Sync")}


def _calling_back(entry: Entry, call: Call) -> Object:
    callback = call.args[-1] if call.args else None
    if not isinstance(callback, Function):
        return entry(call)
    return call.script.call(callback, [ANYTHING, entry(call.given(*call.args[:-1]))])


def _list_folder(call: Call) -> Object:
    if not (call.flag("withFileTypes") or call.name.startswith("Deno")):
        return folders.list_names(call)
    return folders.list_paths(call)


def _empty_folder(call: Call) -> None:
    for entry in elements(folders.list_paths(call)).items:
        files.delete_tree(call.given(entry))


def _delete_matches(call: Call) -> None:
    """`rimraf`, `del` and the like take paths or globs, alone or in a list."""
    for entry in folders.glob(call).items:
        files.delete_tree(call.given(entry))


def _copy(call: Call) -> Object:
    tree = call.flag("recursive") and call.process.disk.text(spelling(call.process.locate(call.text(0)))) is None
    return files.copy_tree(call) if tree else files.copy(call)


def _move(call: Call) -> None:
    call.process.move(call.text(0), call.text(1), overwrite=call.flag("overwrite"))


def _make_temporary(call: Call) -> Object:
    """`mkdtemp` adds a few characters to the prefix that it is given."""
    path = pathnames.glue(call.get(0), pathnames.name_in(call.process, call.process.temp_path()))
    call.process.write(text(path), "folder")
    return path


def _stream(call: Call) -> Object:
    return files.open_file(call.given(call.get(0), call.get(None, "flags", default="w")))


def _write_json(call: Call) -> Object:
    return files.writes("replace")(call.given(call.get(0), ANYTHING))


def _spawn_list(call: Call) -> Object:
    """Bun and Deno take the whole command as a list, or as `cmd` among the options."""
    return children.start(call, elements(call.get(None, "cmd", default=call.get(0))).items)


def _deno_command(call: Call) -> Object:
    children.start(call, [call.get(0), *elements(call.get(None, "args", default=Items([]))).items])
    return ANYTHING


def _program(name: str) -> Entry:
    """A `shelljs` function, which takes the arguments of the program that it is named after."""

    def entry(call: Call) -> Object:
        words = elements(containers.flatten(call.given(Items(list(call.args))))).items
        return children.start(call, [name, *folders.glob(call.given(Items(words))).items])

    return entry


def _url(call: Call) -> Object:
    """A URL that is relative to the script's own stands for its path."""
    if len(call.args) < 2:
        return call.get(0)
    return pathnames.absolute(
        call.given(pathnames.join(call.given(pathnames.parent(call.given(call.get(1))), call.get(0))))
    )


def _then(call: Call) -> Object:
    """A promise is taken for its value."""
    result = call.script.call(call.get(1), [call.get(0)])
    services.other(call.given(*call.args[2:]))
    return result


def _catch(call: Call) -> Object:
    call.script.flow.maybe(lambda: call.script.call(call.get(1), [ANYTHING]))
    return call.get(0)


def _replace(call: Call) -> Object:
    subject, old, new = call.get(0), call.get(1), call.get(2)
    if isinstance(subject, str) and old == Handle("regex", "^~"):
        return pathnames.glue(new, subject[1:]) if subject.startswith("~") else subject
    if isinstance(subject, str) and isinstance(old, str) and isinstance(new, str):
        return strings.computed(strings.replaced)(call.given(subject, old, new, -1 if call.name.endswith("All") else 1))
    services.other(call)
    return pathnames.glue(ANYTHING)


def _argv(call: Call) -> Object:
    line = elements(children.arguments(call, "node"))
    if line.exact and len(line.items) > 1 and str(line.items[1]).startswith("-") and line.items[1] != "-":
        del line.items[1]
    return line


def _fetch(call: Call) -> Object:
    return services.delete_url(call) if call.get(None, "method") in ("DELETE", "delete") else ANYTHING


def _tagged(call: Call) -> Object:
    """A template with a tag. `sql` and Prisma's `$executeRaw` run theirs."""
    return services.query(call) if re.search(r"(sql|Raw)\.`$", call.name) else ANYTHING


def _other(call: Call) -> Object:
    # The host's own tools pass the gate when they are called.
    return Foreign(call.name + "()") if call.name.startswith("tools.") else services.other(call)


def _unless_tool(entry: Entry) -> Entry:
    return lambda call: _other(call) if call.name.startswith("tools.") else entry(call)


_FILES = _file_system(
    {
        "fs.readFile|readJson|readJSON|createReadStream Deno.readFile|readTextFile": files.read,
        "fs.writeFile|outputFile Deno.writeFile|writeTextFile Bun.write": files.writes("replace"),
        "fs.writeJson|writeJSON|outputJson|outputJSON": _write_json,
        "fs.appendFile": files.writes("append"),
        "fs.open": files.open_file,
        "fs.createWriteStream Deno.create": _stream,
        "fs.truncate Deno.truncate": files.changes("replace"),
        "fs.mkdir|mkdirp|mkdirs|ensureDir Deno.mkdir": files.changes("folder"),
        "fs.ensureFile|createFile": files.changes("create"),
        "fs.chown|utimes": files.changes("attributes"),
        "fs.chmod Deno.chmod": files.change_mode,
        "fs.mkdtemp": _make_temporary,
        "fs.rm|rmdir|unlink Deno.remove": files.delete,
        "fs.remove": files.delete_tree,
        "fs.emptyDir|emptydir": _empty_folder,
        "rimraf rimraf.rimraf|sync|native rimraf.rimraf.sync del del.sync|delete|deleteAsync trash": _delete_matches,
        "fs.rename Deno.rename": files.rename,
        "fs.move": _move,
        "fs.copyFile|copy Deno.copyFile": files.copy,
        "fs.cp": _copy,
        "fs.symlink|ensureSymlink Deno.symlink": files.links(hard=False),
        "fs.link Deno.link": files.links(hard=True),
        "child_process.exec shelljs.exec execa.execaCommand": children.shell,
        "child_process.spawn|execFile execa execa.execa|sync cross-spawn cross-spawn.sync": children.spawn,
        "Bun.spawn Deno.run": _spawn_list,
    }
)

_ACTIONS = _FILES | table(
    {
        "<blob>.text|json|bytes": unwrapped(files.read),
        "<blob>.delete|unlink": unwrapped(files.delete),
        "<blob>.write": unwrapped(files.writes("replace")),
        "*.rmSync|rmdirSync|unlinkSync": detached(files.delete),
        "*.rimrafSync": detached(_delete_matches),
        "*.writeFileSync": detached(files.writes("replace")),
        "*.renameSync": detached(files.rename),
        "rmSync rmdirSync unlinkSync": files.delete,
        "$.` zx.$.` Bun.$.` execa.$.` execa.execa.`": children.shell,
        "Deno.Command": _deno_command,
        **{f"shelljs.{name}": _program(name) for name in ("rm", "mv", "cp", "ln")},
        "process.kill Deno.kill": children.kill,
        "eval Function vm.runInThisContext|runInNewContext": children.evaluate,
        "*.query|exec|execute|run|prepare|raw|unsafe|$executeRawUnsafe|$queryRawUnsafe": _unless_tool(services.query),
        "*.deleteMany": _unless_tool(services.delete_many),
        "*.`": _tagged,
        "fetch": _fetch,
        "*.sync": _unless_tool(services.synchronise),
        "axios.delete": services.delete_url,
    }
)

_PATHS = _file_system(
    {
        "fs.readdir Deno.readDir": _list_folder,
        "fs.opendir": folders.list_paths,
        "fs.glob glob glob.glob|sync|globby glob.glob.sync": folders.glob,
        "fs.stat|lstat Deno.stat|lstat": first,
        "fs.exists|pathExists": folders.exists,
        "fs.realpath Deno.realPath": pathnames.real,
        "fs.write": files.add_content,
        "Deno.makeTempDir tmp.dir": partial(files.temporary, folder=True),
        "Deno.makeTempFile": partial(files.temporary, folder=False),
    }
) | table(
    {
        "path.join": lambda call: pathnames.normal(call.given(pathnames.join(call, restart=False))),
        "path.resolve": lambda call: pathnames.absolute(call.given(pathnames.join(call))),
        "path.dirname": pathnames.parent,
        "path.basename": lambda call: pathnames.name(call) if len(call.args) == 1 else pathnames.stem(call),
        "path.extname": pathnames.suffix,
        "path.normalize url.fileURLToPath|pathToFileURL": first,
        "URL url.URL": _url,
        "os.homedir": pathnames.home,
        "os.userInfo": lambda call: Record({"homedir": pathnames.home(call)}, partial=True),
        "os.tmpdir": pathnames.temp_folder,
        "process.cwd Deno.cwd": pathnames.cwd,
        "process.chdir Deno.chdir shelljs.cd zx.cd": files.change_folder,
        "<text>.isDirectory": folders.is_kind(folder=True),
        "<text>.isFile": folders.is_kind(folder=False),
        "<file>.write|end|writeFile": files.add_content,
        "Bun.file": wrapped("blob"),
    }
)

_DATA = table(
    {
        "String Number parseInt Boolean Buffer.from Object.freeze structuredClone": first,
        "<text>.toString <content>.toString String.raw.`": first,
        "JSON.stringify": lambda call: (
            pathnames.glue('"', call.get(0), '"') if isinstance(call.get(0), TEXT) else ANYTHING
        ),
        "<text>.trim|trimEnd": strings.computed(str.strip, tidies=True),
        "<text>.toLowerCase": strings.computed(str.lower, tidies=True),
        "<text>.split": strings.split,
        "<text>.concat": strings.concatenate,
        "<text>.replace|replaceAll": _replace,
        "<text>.startsWith": strings.has("{}*"),
        "<text>.endsWith": strings.has("*{}"),
        "<text>.includes <list>.includes|has": containers.contains,
        "<text>.match": lambda call: strings.matches_regex(call.given(call.get(1), call.get(0))),
        "<regex>.test": strings.matches_regex,
        "<regex>.exec": constant(ANYTHING),
        "<text>.slice <list>.slice": containers.cut,
        "Array.from": lambda call: containers.mapped(call) if len(call.args) > 1 else containers.copy(call),
        "Set <list>.values": containers.copy,
        "<list>.concat": lambda call: containers.flatten(call.given(Items(list(call.args)))),
        "<list>.flat": containers.flatten,
        "<list>.push|add": containers.append,
        "<list>.unshift|splice": containers.insert,
        "<list>.sort|reverse|toSorted|delete": containers.disturb,
        "<list>.pop": containers.take,
        "<list>.shift": containers.shift,
        "<list>.at": lambda call: call.script.access.index(call.get(0), call.get(1)),
        "<list>.entries": containers.numbered,
        "<list>.join": lambda call: strings.join_with(call, call.get(1, default=","), call.get(0)),
        "*.forEach|map": containers.mapped,
        "<list>.flatMap": lambda call: containers.flatten(call.given(containers.mapped(call))),
        "<list>.filter": containers.filtered,
        "<list>.find|findLast": lambda call: merge(containers.filtered(call).items),
        "<list>.some": lambda call: containers.some(call.given(containers.mapped(call))),
        "Map": containers.to_dict,
        "Object.fromEntries": lambda call: containers.update(call.given(Record({}), *call.args)),
        "Object.assign": containers.update,
        "Object.keys <dict>.keys": containers.keys,
        "Object.values <dict>.values": containers.values,
        "Object.entries <dict>.entries": containers.pairs,
        "<dict>.get": containers.get,
        "<dict>.set": containers.put,
    }
)

_RUNTIME = table(
    {
        "require process.getBuiltinModule": _require,
        "module.createRequire": constant(Foreign("require")),
        "util.promisify Promise.resolve|all *.bind": first,
        "*.call": lambda call: call.script.call(call.get(0), call.args[2:]),
        "*.apply": lambda call: call.script.call(call.get(0), elements(call.get(2)).items),
        "*.then": _then,
        "*.catch|finally": _catch,
        "console.log process.stdout.write": children.show,
        "process.exit Deno.exit": children.leave,
        "Deno.env.get": lambda call: containers.get(call.given(children.environment(call), *call.args)),
        "better-sqlite3 sqlite3.Database sqlite3.verbose().Database sqlite.DatabaseSync bun:sqlite.Database": (
            services.connect
        ),
    }
)

_PROPERTIES = table(
    {
        "__filename import.meta.url|filename|path": pathnames.script_path,
        "__dirname import.meta.dirname|dir": pathnames.script_folder,
        "process.argv Bun.argv": _argv,
        "Deno.args": lambda call: containers.cut(call.given(children.arguments(call), 1)),
        "process.env Bun.env": lambda call: Record(call.script.flow.environment),
        "process.execPath": constant("node"),
        "path.sep": pathnames.separator,
        "fs.promises|default zx.fs": constant(Foreign("fs")),
        "path.posix|win32|default zx.path": constant(Foreign("path")),
        **{
            f"{module}.default": constant(Foreign(module))
            for module in ("os", "child_process", "process", "rimraf", "glob", "shelljs", "better-sqlite3")
        },
        "globalThis.process global.process": constant(Foreign("process")),
        "<list>.length": containers.length,
        "<text>.name": pathnames.name,
        "<text>.parentPath|path": pathnames.parent,
        "<text>.pathname|href|stdout": first,
    }
)

LIBRARY = Library(
    lowering.parse,
    _ACTIONS,
    _PATHS | _DATA | _RUNTIME,
    _PROPERTIES,
    _other,
    services.SIGNS | {"$", "sql", "$executeRaw"},
    _module_files,
)
