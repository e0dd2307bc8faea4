"""What a call would do, on resolved paths. `handrail.effects` produces these and features judge them."""

from dataclasses import dataclass, field
from typing import Literal


@dataclass(frozen=True, slots=True)
class Selection:
    """Some of the entries below a folder, as `find`, a directory walk or a half-known name picks them."""

    names: tuple[str, ...] = ("*",)
    """Glob patterns, one of which an entry's own name matches."""
    deep: bool = True
    """At any depth, rather than direct children only."""
    kind: Literal["any", "file", "folder"] = "any"
    skip: tuple[str, ...] = ()
    """Glob patterns of names that are left out, with everything below them."""
    narrowed: bool = False
    """Something that could not be evaluated (an age, a size, part of a name) picks among the matches."""


@dataclass(frozen=True, slots=True)
class Target:
    """What an effect acts on."""

    path: str | None
    """Absolute, with links resolved the way the action resolves them. None if it cannot be known."""
    selection: Selection | None = None
    """Set when entries below `path` are meant, rather than `path` itself."""
    glob: str | None = None
    """The absolute pattern that found this path, if the call did not name it."""
    spelling: str = ""
    """How the call wrote a target that cannot be known in full."""

    def __str__(self) -> str:
        if self.path is None:
            return self.spelling[:200]
        if self.selection:
            return f"{self.path.rstrip('/')}/{'**/' * self.selection.deep}{'|'.join(self.selection.names)}"
        return self.path


@dataclass(frozen=True, slots=True)
class Script:
    """A file whose contents the effect comes from."""

    path: str
    use: Literal["run", "composed", "written"]
    """Run from the disk; written and run by the same call; or only written, so that nothing happens yet."""
    digest: str


@dataclass(frozen=True, slots=True)
class Origin:
    """Which part of the call has the effect."""

    argv: tuple[str, ...] = ()
    """The innermost program, as in `Run`. Empty for a redirect, a library call or a file tool."""
    script: Script | None = None
    is_granted: bool = False
    """The person has consented by a grant, and what it removes or replaces goes to Handrail's trash."""


@dataclass(frozen=True, slots=True)
class _Effect:
    origin: Origin = field(default=Origin(), kw_only=True)


@dataclass(frozen=True, slots=True)
class Read(_Effect):
    """Contents are printed or sent. Listing, measuring, copying, archiving and using a key are not reads."""

    target: Target


WriteMode = Literal["replace", "edit", "append", "create", "folder", "merge", "attributes"]


@dataclass(frozen=True, slots=True)
class Write(_Effect):
    target: Target
    mode: WriteMode = "replace"
    """`replace` drops the old content and `edit` derives the new from it. `create` never overwrites. `folder` makes
    one. `merge` unpacks or copies a tree over the folder. `attributes` changes permissions, owner or times."""
    source: str | None = None
    """The path that is copied, if this is a copy."""


@dataclass(frozen=True, slots=True)
class Delete(_Effect):
    target: Target
    recursive: bool = False
    """Folders go with their contents. Otherwise only files, links and empty folders do."""
    to_trash: bool = False
    """It goes to Handrail's own trash, from which it can be restored."""


@dataclass(frozen=True, slots=True)
class Move(_Effect):
    source: Target
    target: Target
    """The new path itself, not the folder that receives it."""
    overwrite: bool = True


@dataclass(frozen=True, slots=True)
class Link(_Effect):
    target: Target
    """Where the link appears."""
    to: str | None = None
    hard: bool = False
    overwrite: bool = False


GitWork = Literal["unstaged", "uncommitted", "untracked", "ignored", "stash", "branch", "remote branch"]


@dataclass(frozen=True, slots=True)
class Discard(_Effect):
    """Git throws work away, if there is any of that kind."""

    folder: str | None
    """Where git runs."""
    what: GitWork
    """`uncommitted` is staged and unstaged changes. `git clean -x` is both `untracked` and `ignored`."""
    names: tuple[str, ...] = ()
    """Pathspecs relative to `folder` (none means the whole repository), or branch names, as `origin/a` if remote."""
    rule: Literal["work-discard", "history-rewrite"] = "work-discard"


GitStepKind = Literal["clone", "add", "commit", "uncommit", "stash", "stash all", "unstash"]


@dataclass(frozen=True, slots=True)
class GitStep(_Effect):
    """Git loses nothing, but changes what a later `Discard` of the same call would."""

    folder: str | None
    """Where git runs, or for a clone the new repository."""
    kind: GitStepKind
    """`stash all` leaves none of the work that it takes behind."""
    names: tuple[str, ...] = ()
    """The pathspecs that are added or stashed."""
    takes: tuple[GitWork, ...] = ()
    """The kinds of work that a stash takes out of the folder."""


@dataclass(frozen=True, slots=True)
class Processes:
    """A way of picking processes. Exactly one of `pid`, `name`, `command` and `port` is set."""

    pid: int | None = None
    """-1 is every process, as for `kill`."""
    name: str | None = None
    """A regular expression searched in the process name."""
    command: str | None = None
    """A regular expression searched in the whole command line."""
    port: int | None = None


@dataclass(frozen=True, slots=True)
class Kill(_Effect):
    processes: Processes


Hazard = Literal[
    "disk-destroy",
    "history-rewrite",
    "remote-delete",
    "publish",
    "external-upload",
    "infrastructure-mutation",
    "database-destruction",
    "permission-mutation",
    "system-change",
    "patch-file-delete",
    "unknown-write-target",
]


@dataclass(frozen=True, slots=True)
class External(_Effect):
    """Something that no path describes, named by the kind of harm."""

    hazard: Hazard
    subject: str
    """A few words that name the action and its object, such as `kubectl delete pvc`. Never a credential."""


@dataclass(frozen=True, slots=True)
class Run(_Effect):
    """A program starts. Wrappers and the programs that they start each have one."""

    argv: tuple[str, ...]
    """The program's bare lower-case name, then its arguments; an unknown one appears as it was written."""
    dsh_home: str | None = None
    """`DSH_HOME` in the program's environment, if known."""
    cwd: str | None = None
    """Where it starts, if known."""


@dataclass(frozen=True, slots=True)
class Opaque(_Effect):
    """Code that could not be followed."""

    why: Literal["syntax", "dynamic", "size", "nesting", "expansion", "fault"]
    """It does not parse; it is only known at run time; it is past one of the limits; or the analyser failed."""
    destructive: bool = False
    """It contains a destructive verb."""
    mentions: tuple[str, ...] = ()
    """The paths that it seems to name."""


Effect = Read | Write | Delete | Move | Link | Discard | GitStep | Kill | External | Run | Opaque


def changed_targets(effect: Effect) -> tuple[Target, ...]:
    """The targets that the effect alters."""
    match effect:
        case Move(source, target):
            return source, target
        case Write(target) | Delete(target) | Link(target):
            return (target,)
        case _:
            return ()


def happens_now(effect: Effect) -> bool:
    """False for what a script would do that the call only writes."""
    return effect.origin.script is None or effect.origin.script.use != "written"


def describe(effect: Effect) -> str:
    """One line that explains the effect."""
    match effect:
        case Read(target):
            line = f"read {target}"
        case Write(target, mode):
            line = f"write ({mode}) {target}"
        case Delete(target, recursive):
            line = f"delete {'(recursive) ' * recursive}{target}"
        case Move(source, target):
            line = f"move {source} -> {target}"
        case Link(target, to):
            line = f"link {target} -> {to or '?'}"
        case Discard(folder, what, names):
            line = " ".join([f"git discard ({what}) in {folder or '?'}", *names])
        case GitStep(folder, kind, names):
            line = " ".join([f"git {kind} in {folder or '?'}", *names])
        case Kill(Processes(pid, name, command, port)):
            line = f"kill {pid or name or command or f':{port}'}"
        case External(hazard, subject):
            line = f"{hazard}: {subject}"
        case Run(argv):
            line = f"run {argv[0]}"
        case Opaque(why):
            line = f"not followed ({why})"
    script = effect.origin.script
    return f"{line}  [script {script.path}, {script.use}]" if script else line
