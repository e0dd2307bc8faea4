"""Somebody who types a guide's commands into a terminal, and compares what they see with what the guide shows."""

import os
import pty
import re
import signal
import subprocess
import sysconfig
from collections import deque
from contextlib import ExitStack, suppress
from pathlib import Path

from tests.waiting import TIMEOUT

GUIDES = Path(__file__).parents[2] / "docs/guides"
LOCALES = {"en": "C.UTF-8", "zh": "zh_CN.UTF-8"}

VARYING = {
    r"k3vq8m": r"\w{6}",
    r"cli_a1b2c3": r"cli_\w+",
    r"3f9c2a71be": r"[0-9a-f]{10}",
    r"run-\d{8}-\d{6}-\w{6}": r"run-\d{8}-\d{6}-\w{6}",
    r"\d{4}-\d\d-\d\d": r"\d{4}-\d\d-\d\d",
    r"\d\d:\d\d:\d\d": r"\d\d:\d\d:\d\d",
    r"(?<=127\.0\.0\.1:)\d+": r"\d+",
    r"(?:(?<=checkpoint )|(?<=检查点 )|(?<=undo ))\d+": r"\d+",
    r"(?m:^ +\d+(?=  \d{4}-))": r" +\d+",
}
"""A sample in a guide, and what may stand in its place. A later command gets the value that was seen for its sample."""

_SAMPLE = re.compile("|".join(f"({sample})" for sample in VARYING))
_TYPED = re.compile(r"(?<=\[y/N\] )(\w\n)")
_FREE_PORT = {"handrail web": " --port 0 --no-open", "python examples/shop/app.py": " --port 0"}


def fenced(guide, kind):
    return re.findall(rf"^```{kind}\n(.*?)^```", guide.read_text(encoding="utf-8"), re.DOTALL | re.MULTILINE)


def transcript(guide):
    """Each command of the `console` blocks, with the output that is shown for it."""
    return re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", "".join(fenced(guide, "console")), re.MULTILINE)


def pattern_of(shown):
    """`...` is any lines if it stands alone, and else the rest of its line."""

    def literal(text):
        return re.escape(text).replace(r"\.\.\." + "\\\n", ".*\n")

    def lines(text):
        pattern, position = "", 0
        for sample in _SAMPLE.finditer(text):
            pattern += literal(text[position : sample.start()]) + f"({[*VARYING.values()][sample.lastindex - 1]})"
            position = sample.end()
        return pattern + literal(text[position:])

    return r"(?:.*\n)*?".join(map(lines, re.split(r"(?m)^\.\.\.\n", shown)))


class Reader(ExitStack):
    """Has no key and no display, and works in `home`, which the guides call /home/u."""

    def __init__(self, name, language, home):
        super().__init__()
        self.guide = GUIDES / (f"{name}.md" if language == "en" else f"{name}.zh.md")
        self.language, self.home, self.folder = language, home, home
        self.ahead, self.misses = deque(transcript(self.guide)), []
        self.status = None
        self._seen, self._practice = {}, None
        (temp := home.parent / "tmp").mkdir(exist_ok=True)
        self.env = {
            "HOME": str(home),
            "TMPDIR": str(temp),
            "PATH": os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]]),
            "LANG": LOCALES[language],
            "LANGUAGE": "en",  # The scripts know other applications' windows by their English titles.
            "LC_CTYPE": "C.UTF-8",
        }

    def follow(self, until=None):
        """Up to the first command that holds `until`, or to the end."""
        while self.ahead and not (until and until in self.ahead[0][0]):
            match self.ahead[0][0].split():
                case ["cd", folder]:
                    self.ahead.popleft()
                    self.folder /= folder
                case [_, "demo", "--practice"]:
                    self._enter_practice()
                case ["exit"]:
                    self.ahead.popleft()
                    self._leave_practice()
                case _:
                    self.run()
        assert bool(self.ahead) == bool(until)

    def run(self, on_line=lambda line: None, meanwhile=lambda: None):
        """The next command, to its end."""
        process, shown = self._start()
        meanwhile()
        said = ""
        for line in process.stdout:
            said += line
            on_line(line)
        self.status = process.wait(TIMEOUT)
        self.compare(shown, said)
        return said

    def serve(self, folder=None):
        """The next command, which prints one line and goes on running. Returns that line and the process."""
        process, shown = self._start(folder)
        self.compare(shown, said := process.stdout.readline())
        return said, process

    def compare(self, shown, said):
        said = said.replace(str(self.home), "/home/u").rstrip("\n") + "\n" * bool(said)
        for answer in _TYPED.findall(shown):  # A terminal would echo it.
            said = said.replace("[y/N] ", f"[y/N] {answer}", 1)
        print(said)
        if found := re.fullmatch(pattern_of(shown), said):
            samples = (sample[0].strip() for sample in _SAMPLE.finditer(shown))
            self._seen |= zip(samples, map(str.strip, found.groups()), strict=True)
        else:
            self.misses.append(f"{self.guide.name} shows\n{shown}\nbut the output is\n{said}")

    def _start(self, folder=None, stdin=None):
        command, shown = self.ahead.popleft()
        print("$", command)
        command = command.replace("scripts/start", "handrail")  # The tests of packaging set a clone up.
        if command.startswith("ls"):  # It puts names side by side only on a terminal.
            command += " | xargs | sed 's/ /  /g'"
        command = _SAMPLE.sub(lambda sample: self._seen.get(sample[0], sample[0]), command)
        command += "".join(more for start, more in _FREE_PORT.items() if command.startswith(start))
        keyboard, terminal = pty.openpty()
        self.callback(os.close, keyboard)
        self.callback(os.close, terminal)
        os.write(keyboard, "".join(_TYPED.findall(shown)).encode())
        process = subprocess.Popen(
            ["sh", "-c", f"exec {command}"],
            cwd=folder or self.folder,
            env=self.env,
            stdin=stdin or terminal,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
        )
        self.enter_context(process)
        self.callback(interrupt, process)
        return process, shown

    def _enter_practice(self):
        """The shell stays open, and the next commands get its folder and its environment."""
        shell, shown = self._start(stdin=subprocess.PIPE)
        shell.stdin.write("echo; env -0; echo\n")
        shell.stdin.flush()
        self.compare(shown, "".join(iter(lambda: shell.stdout.readline() or "\n", "\n")))
        self._practice = shell, self.env, self.folder
        self.env = dict(entry.split("=", 1) for entry in shell.stdout.readline().split("\0")[:-1])
        self.folder = Path(self.env["PWD"])
        self.callback(shell.stdin.close)

    def _leave_practice(self):
        shell, self.env, self.folder = self._practice
        shell.communicate("exit\n", TIMEOUT)


def interrupt(process):
    """Ctrl+C."""
    process.send_signal(signal.SIGINT)
    with suppress(subprocess.TimeoutExpired):
        process.wait(TIMEOUT)
    process.kill()
