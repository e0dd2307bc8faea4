"""What the scripts that a call leaves on the disk would do, if someone ran them later."""

import dataclasses
import re

from handrail.core.effects import Effect, Origin, Script
from handrail.effects.dialects import Language, dialect_of, extension
from handrail.effects.disk import Disk
from handrail.effects.limits import LimitExceeded
from handrail.effects.process import Process, Trace, digest
from handrail.effects.skim import skim
from handrail.effects.values import MORE_ARGUMENTS, options, spelling

_LAUNCHERS = ("desktop", "service")
"""Files of settings, in which some values are command lines."""
# What a person would start by hand or by a click.
_LAUNCHED = ("sh", "bash", "zsh", "command", "bat", "cmd", "ps1", "vbs", "py", "js", "mjs", "cjs", *_LAUNCHERS)
_EXEC_LINE = re.compile(r"(?m)^[ \t]*(Exec\w*|Path|WorkingDirectory)[ \t]*=[-@+!: \t]*(.*)")
# Python and JavaScript cannot change a file without naming one of these, and most source files name none.
_REACHES_FILES = {
    "python": re.compile(r"\b(?:os|shutil|pathlib|subprocess|open|sqlite3|zipfile|tarfile|fileinput|send2trash)\b"),
    "javascript": re.compile(r"""["'`](?:node:)?(?:fs|child_process|rimraf|del|execa|shelljs|zx)\b|\b(?:Deno|Bun)\."""),
}
_LONGEST_FOLLOWED = 50_000
_MOST_STEPS = 10_000
_MOST_FOLLOWED = 20
_MOST_COPIES = 50


def written_scripts(process: Process) -> list[Effect]:
    """The effects of each, marked as merely written. A script past a limit is skimmed, so writing one never asks."""
    effects: list[Effect] = []
    for count, (path, text) in enumerate(_scripts(process.disk)):
        is_launcher = extension(path) in _LAUNCHERS
        source = _launched(text) if is_launcher else text
        language = "bash" if is_launcher else dialect_of(path, source)
        if language in _REACHES_FILES and not _REACHES_FILES[language].search(source):
            continue
        origin = Origin(script=Script(path, "written", digest(text)))
        is_affordable = len(source) <= _LONGEST_FOLLOWED and count < _MOST_FOLLOWED
        disk = process.disk.copy() if is_affordable else process.disk
        trace = Trace(process.places, disk, most_steps=_MOST_STEPS)
        child = Process(trace, process.cwd, process.env, origin)
        if language is None or language == "other" or not (is_affordable and _follow(child, language, path, source)):
            skim(dataclasses.replace(child, trace=dataclasses.replace(trace, steps=0)), source, "dynamic")
        effects += trace.effects
    return effects


def _launched(launcher: str) -> str:
    """As a shell script. A launcher doubles its backslashes, and systemd writes the home folder as `%h`."""
    entries = _EXEC_LINE.findall(launcher.replace("\\\\", "\\").replace("%h", "$HOME").replace("\r", ""))
    folders = [f'cd "{value}"' for key, value in entries if not key.startswith("Exec")]
    return "\n".join([*folders, *(value for key, value in entries if key.startswith("Exec"))])


def _follow(process: Process, language: Language, path: str, source: str) -> bool:
    try:
        process.interpret(language, source, [path, MORE_ARGUMENTS])
    except (LimitExceeded, RecursionError):
        return False
    return True


def _scripts(disk: Disk) -> list[tuple[str, str]]:
    # The spelling of partly known content is the text with its variables left in. Unknown content is spelled as a path.
    texts = [(path, spelling(choice)) for path, content in disk.written.items() for choice in options(content)]
    copies = [path for path in disk.copies if extension(path) in _LAUNCHED and path not in disk.written]
    texts += [(path, disk.text(path) or "") for path in copies[:_MOST_COPIES]]
    return [
        (path, text)
        for path, text in texts
        if text not in ("", path) and (extension(path) in _LAUNCHED or text.startswith("#!"))
    ]
