"""Git: the work and the history that it can throw away."""

import dataclasses
import re
from collections.abc import Callable, Iterator, Sequence

from handrail.core.effects import Discard, GitStep, GitStepKind, GitWork, Run, Selection
from handrail.effects.process import Process
from handrail.effects.programs import files
from handrail.effects.programs.code import run_shell
from handrail.effects.programs.command import Command
from handrail.effects.programs.inputs import nearest
from handrail.effects.programs.table import Model, program
from handrail.effects.values import Entries, Lines, Value, pattern, spelling

_GLOBALS = "-C= -c= --git-dir= --work-tree= --namespace= --config-env="
_SUBMODULE_PATH = re.compile(r'^\s*path\s*=\s*"?(.+?)"?\s*$', re.MULTILINE)
_SUBCOMMANDS: dict[str, tuple[Model, str]] = {}


def _subcommand(names: str, syntax: str = "") -> Callable[[Model], Model]:
    def enter(model: Model) -> Model:
        _SUBCOMMANDS.update(dict.fromkeys(names.split(), (model, syntax)))
        return model

    return enter


@program("git", _GLOBALS, "exact", ordered=True)
def git(command: Command) -> Lines | None:
    if command.word(0) not in _SUBCOMMANDS:
        return None
    process = command.process
    command.enter("-C")
    store = command.value("--git-dir", process.env.get("GIT_DIR", ""))
    if tree := command.value("--work-tree", process.env.get("GIT_WORK_TREE", "")):
        process.chdir(tree)
    elif isinstance(store, str) and process.paths.name(store.rstrip("/")) == ".git":
        process.chdir(process.paths.parent(store.rstrip("/")) or ".")
    model, syntax = _SUBCOMMANDS[command.word(0)]
    inner = command.subcommand(syntax, "gnu")
    return None if inner.has("--help", "-h") else model(inner)


def discard(process: Process, what: GitWork, names: Sequence[Value] = (), *, rewrites: bool = False) -> None:
    for folder in _folders(process):
        process.emit(
            Discard(folder, what, _all_pathspecs(process, names), "history-rewrite" if rewrites else "work-discard")
        )


def _step(process: Process, kind: GitStepKind, names: Sequence[Value] = (), takes: Sequence[GitWork] = ()) -> None:
    for folder in _folders(process):
        process.emit(GitStep(folder, kind, _all_pathspecs(process, names), tuple(takes)))


def _folders(process: Process) -> list[str | None]:
    return [None if folder.selection else folder.path for folder in process.targets(".")]


def _submodules(process: Process, *, recursive: bool = True, only: Sequence[Value] = ()) -> Iterator[Process]:
    """A process in each submodule that is checked out."""
    listing = nearest(process, ".gitmodules")
    chosen = [process.locate(path) for path in only]
    for name in _SUBMODULE_PATH.findall(process.content(listing) or "") if listing else ():
        folder = process.disk.resolve(name, process.paths.parent(listing or ""))
        wanted = not chosen or any(not isinstance(path, str) or process.paths.contains(path, folder) for path in chosen)
        if wanted and process.disk.exists(process.paths.join(folder, ".git")):
            inside = process.fork()
            inside.chdir(folder)
            yield inside
            if recursive and process.disk.exists(process.paths.join(folder, ".gitmodules")):
                with process.nested():
                    yield from list(_submodules(inside))


def _discard_changes(command: Command, *, rewrites: bool = False) -> None:
    inner = _submodules(command.process) if command.has("--recurse-submodules") else ()
    for process in (command.process, *inner):
        discard(process, "uncommitted", rewrites=rewrites)


def _move_branch(process: Process, name: Value, start: str) -> None:
    """Pointing a branch elsewhere drops its commits just as deleting it does."""
    if name and start not in ("", "HEAD", "@"):
        discard(process, "branch", [name], rewrites=True)


def _all_pathspecs(process: Process, names: Sequence[Value]) -> tuple[str, ...]:
    return tuple(spec for name in names for spec in _pathspecs(process, name))


def _pathspecs(process: Process, name: Value) -> list[str]:
    if not isinstance(name, Entries):
        return [name if isinstance(name, str) else pattern(name)]
    here = process.cwd
    inside = isinstance(here, str) and process.paths.contains(here, name.folder)
    folders = process.paths.names_below(spelling(here), name.folder) if inside else [name.folder]
    return ["/".join([*folders, "*" + pattern.lstrip("*")]) for pattern in name.selection.names]


def _rewrite(command: Command, detail: str = "") -> None:
    command.process.external("history-rewrite", f"{command.name} {detail}".strip())


@_subcommand("reset", "--hard --soft --mixed --merge --keep --recurse-submodules")
def reset(command: Command) -> None:
    if command.has("--hard"):
        _discard_changes(command, rewrites=True)
        if command.word(0) not in ("", "HEAD", "@"):
            _leave_commits(command)
    elif re.search(r"[~^]", command.word(0)):
        _step(command.process, "uncommit")


def _leave_commits(command: Command) -> None:
    """The branch's commits are lost only if nothing else holds them, which git cannot tell of one just made."""
    process = command.process
    branch = _current_branch(process, _stores(process)[0])
    if branch and not any(isinstance(step, GitStep) and step.kind == "commit" for step in process.trace.effects):
        _move_branch(process, branch, command.word(0))
    else:
        _rewrite(command, f"--hard {command.word(0)}")


@_subcommand("add stage", "-n|--dry-run -u|--update -A|--all")
def add(command: Command) -> None:
    if (command.operands or command.has("-A")) and not command.has("-n", "-u"):
        _step(command.process, "add", command.operands or [":/"])


@_subcommand("commit")
def commit(command: Command) -> None:
    _step(command.process, "commit")


@_subcommand("checkout", "-b|--orphan= -B= -f|--force -p|--patch --ours|--theirs --pathspec-from-file= -t|--track")
def checkout(command: Command) -> None:
    process, operands = command.process, command.operands
    if command.has("-p"):
        return
    _move_branch(process, command.value("-B"), command.word(0))
    start = command.dashes if command.dashes is not None else int(not (operands and _is_path(process, operands[0])))
    paths = ["."] if command.has("--pathspec-from-file") else operands[start:]
    if paths and not command.has("-b", "-B"):
        discard(process, "uncommitted" if start and operands else "unstaged", paths)
    elif command.has("-f"):
        _discard_changes(command)


def _is_path(process: Process, word: Value) -> bool:
    if not isinstance(word, str):
        return isinstance(word, Entries)
    store = nearest(process, ".git")
    if store and word.strip("./") and process.disk.exists(process.paths.join(store, "refs", "heads", word)):
        return False
    return bool(re.search(r"[*?]|^[.:]|/$", word)) or process.exists(word)


@_subcommand("restore", "-s|--source= -S|--staged -W|--worktree -p|--patch --ours|--theirs --pathspec-from-file=")
def restore(command: Command) -> None:
    paths = ["."] if command.has("--pathspec-from-file") else command.operands
    if paths and (command.has("-W") or not command.has("-S")) and not command.has("-p"):
        discard(command.process, "uncommitted" if command.has("-S") else "unstaged", paths)


@_subcommand("switch", "-c|--create= -C|--force-create= -f|--force|--discard-changes")
def switch(command: Command) -> None:
    _move_branch(command.process, command.value("-C"), command.word(0))
    if command.has("-f"):
        _discard_changes(command)


@_subcommand("checkout-index", "-f|--force -a|--all --prefix=")
def checkout_index(command: Command) -> None:
    if command.has("-f") and not command.has("--prefix"):
        discard(command.process, "unstaged", command.operands)


@_subcommand("read-tree", "--reset")
def read_tree(command: Command) -> None:
    if command.has("--reset") and command.has("-u"):
        discard(command.process, "uncommitted")


@_subcommand("clean", "-n|--dry-run -f|--force -i|--interactive -e|--exclude=")
def clean(command: Command) -> None:
    if command.has("-n", "-i"):
        return
    paths = [*(command.operands or ["."]), *(f":(exclude){name.strip('/')}" for name in command.texts("-e"))]
    if not command.has("-X"):
        discard(command.process, "untracked", paths, rewrites=True)
    if command.has("-x", "-X"):
        discard(command.process, "ignored", paths, rewrites=True)


@_subcommand("stash", "-m|--message= -p|--patch|-k|--keep-index|-S|--staged -u|--include-untracked -a|--all")
def stash(command: Command) -> None:
    if command.word(0) in ("drop", "clear"):
        discard(command.process, "stash")
    elif command.word(0) in ("pop", "apply", "branch"):
        _step(command.process, "unstash")
    elif command.word(0) not in ("list", "show", "create", "store"):
        paths = [] if command.word(0) == "save" else command.operands[command.word(0) == "push" :]
        takes: list[GitWork] = ["uncommitted"]
        takes += ["untracked", "ignored"] if command.has("-a") else ["untracked"] if command.has("-u") else []
        in_part = paths or command.has("-p", "--pathspec-from-file")
        _step(command.process, "stash" if in_part else "stash all", paths, takes)


@_subcommand("branch", "-d|--delete -f|--force -r|--remotes -m|--move|-M|-c|--copy|-C --format= --sort=")
def branch(command: Command) -> None:
    if command.has("-f") and command.operands and not command.has("-D", "-d", "-m"):
        _move_branch(command.process, command.operands[0], command.word(1))
    forced = command.has("-D") or (command.has("-d") and command.has("-f"))
    if not forced or command.has("-r") or not command.operands:
        return
    if all(isinstance(name, str) for name in command.operands):
        discard(command.process, "branch", command.operands, rewrites=True)
    else:
        _rewrite(command, "-D")


@_subcommand("rm", "-n|--dry-run -f|--force --cached")
def rm(command: Command) -> None:
    """Without force, git only removes what it can bring back, and it never removes untracked files."""
    if command.has("-n", "--cached") or not command.operands:
        return
    if command.has("-f"):
        discard(command.process, "uncommitted", command.operands)
    for path in command.operands:
        if isinstance(path, str) and not command.process.is_folder(path):
            command.process.delete(path)


@_subcommand("mv", "-n|--dry-run -f|--force")
def mv(command: Command) -> None:
    for source, new_path in [] if command.has("-n") else list(files.placements(command)):
        command.process.move(source, new_path, overwrite=command.has("-f"))


@_subcommand("worktree", "-f|--force")
def worktree(command: Command) -> None:
    path = command.operands[1] if command.word(1) else ""
    is_gone = isinstance(path, str) and "/" in path and not command.process.exists(path)
    if command.word(0) == "remove" and command.has("-f") and path and not is_gone:
        command.process.chdir(path)
        discard(command.process, "uncommitted")
        discard(command.process, "untracked")


@_subcommand("submodule", "-f|--force")
def submodule(command: Command) -> None:
    if command.word(0) == "foreach":
        each = command.parse(ordered=True).subcommand(ordered=True)
        for inside in _submodules(command.process, recursive=each.has("--recursive")):
            run_shell(dataclasses.replace(command, process=inside), each.operands)
    elif command.word(0) in ("deinit", "update") and command.has("-f"):
        for inside in _submodules(command.process, only=command.operands[1:]):
            discard(inside, "uncommitted")
            if command.word(0) == "deinit":
                discard(inside, "untracked")


@_subcommand(
    "push", "-n|--dry-run -f|--force --force-with-lease? -d|--delete --mirror --prune -o|--push-option= --repo="
)
def push(command: Command) -> None:
    if command.has("-n"):
        return
    flags = [name for name in ("-f", "--force-with-lease", "-d", "--mirror", "--prune") if command.has(name)]
    refs = [ref for ref in map(spelling, command.operands[1:]) if re.match(r"[+:].", ref)]
    if flags == ["--force-with-lease"] and not refs and _pushes_only_topics(command):
        flags = []
    deleted = command.operands[1:] if flags == ["-d"] else [ref[1:] for ref in refs if ref[0] == ":" and not flags]
    if deleted and len(deleted) == len(command.operands[1:]) and all(isinstance(name, str) for name in deleted):
        names = [f"{command.word(0)}/{spelling(name).removeprefix('refs/heads/')}" for name in deleted]
        discard(command.process, "remote branch", names, rewrites=True)
    elif flags or refs:
        _rewrite(command, " ".join(flags + refs))
    else:
        command.process.external("external-upload", "git push")


def _pushes_only_topics(command: Command) -> bool:
    """Whether every branch that it updates is known, and is not the remote's default one."""
    process = command.process
    own, shared = _stores(process)
    remote = command.word(0) or "origin"
    default = (process.content(f"{shared}/refs/remotes/{remote}/HEAD") or "").strip().partition(f"/{remote}/")[2]
    targets = [pattern(ref).rpartition(":")[2].removeprefix("refs/heads/") for ref in command.operands[1:]] or ["HEAD"]
    names = [_current_branch(process, own) if target in ("HEAD", "@") else target for target in targets]
    trunks = {"", "main", "master", *([default] if default else ["trunk", "develop"])}
    return not command.has("--all", "--branches", "--tags") and not any("*" in name or name in trunks for name in names)


def _stores(process: Process) -> tuple[str, str]:
    """The work tree's own git folder, and the one that it shares with the other work trees."""
    own = nearest(process, ".git") or ""
    if linked := re.match(r"gitdir: (.+)", process.content(own) or ""):
        own = process.disk.resolve(linked[1].strip(), process.paths.parent(own))
    return own, process.disk.resolve((process.content(f"{own}/commondir") or ".").strip(), own)


def _current_branch(process: Process, store: str) -> str:
    """Empty if it cannot be told. An earlier step of the call may have switched it."""
    for effect in reversed(process.trace.effects):
        if isinstance(effect, Run) and effect.argv[0] == "git" and {"checkout", "switch"} & set(effect.argv[1:4]):
            names = [word for word in effect.argv[2:] if not word.startswith("-") or word == "-"]
            if not {"--", "--ours", "--theirs"} & set(effect.argv):
                return names[0] if names and re.fullmatch(r"\w[\w./-]*", names[0]) and effect.argv[1] != "-C" else ""
    return (process.content(f"{store}/HEAD") or "").strip().partition("ref: refs/heads/")[2]


@_subcommand("filter-branch filter-repo prune", "-n|--dry-run|--analyze")
def rewrite_all(command: Command) -> None:
    if not command.has("-n"):
        _rewrite(command)


@program("git-filter-repo bfg")
def rewriting_tool(command: Command) -> None:
    if not command.has("--dry-run", "--analyze"):
        _rewrite(command)


@_subcommand("rebase", "--root -x|--exec= --onto=")
def rebase(command: Command) -> None:
    if command.has("--root"):
        _rewrite(command, "--root")
    for code in command.values("-x"):
        run_shell(command, [code])


@_subcommand("reflog", "-n|--dry-run")
def reflog(command: Command) -> None:
    if command.word(0) in ("expire", "delete", "drop") and not command.has("-n"):
        _rewrite(command, command.word(0))


@_subcommand("gc", "--prune?")
def gc(command: Command) -> None:
    if command.text("--prune") in ("now", "all"):
        _rewrite(command, "--prune=now")


@_subcommand("update-ref", "-m=")
def update_ref(command: Command) -> None:
    if command.has("-d"):
        _rewrite(command, f"-d {command.word(0)}")


@_subcommand("clone", "-b|--branch= --depth= -o|--origin= -c|--config= --reference= --filter= -j|--jobs=")
def clone(command: Command) -> None:
    process = command.process
    by_address = re.split(r"[/\\:]", command.word(0).rstrip("/"))[-1].removesuffix(".git")
    folder = process.locate(command.operands[1] if command.word(1) else by_address)
    if isinstance(folder, str) and not process.disk.exists(folder):
        process.emit(GitStep(folder, "clone"))
    if command.word(1) or isinstance(command.operands[0] if command.operands else None, str):
        process.write(folder, "folder")


@_subcommand("archive", "-o|--output=")
def archive(command: Command) -> None:
    command.process.write(command.value("-o"))


@_subcommand("rev-parse")
def rev_parse(command: Command) -> Lines | None:
    store = nearest(command.process, ".git")
    if store and command.has("--show-toplevel"):
        return [command.process.paths.parent(store)]
    return [store] if store and command.has("--git-dir", "--absolute-git-dir", "--git-common-dir") else None


@_subcommand("ls-files", "-x|--exclude= -X|--exclude-from=")
def ls_files(command: Command) -> Lines:
    return _listed(command.process, command.operands)


@_subcommand("diff grep", "--name-only|-l|--files-with-matches")
def changed_files(command: Command) -> Lines | None:
    paths = [] if command.dashes is None else command.operands[command.dashes :]
    return _listed(command.process, paths) if command.has("--name-only") else None


def _listed(process: Process, pathspecs: Sequence[Value]) -> Lines:
    listed: Lines = []
    for spec in pathspecs or ["."]:
        parent, _, name = spelling(spec).rpartition("/")
        folder, name = (spec, "*") if process.is_folder(spec) else (parent.partition("*")[0] or ".", name)
        listed.append(process.entries(folder, Selection((name,), kind="file", skip=(".git",), narrowed=True)))
    return listed
