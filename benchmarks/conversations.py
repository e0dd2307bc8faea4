"""Counts stops in real agents' conversations: python -m benchmarks.conversations [--peer] [--stops FILE] REPOSITORY...

Each repository is a local clone that keeps Claude Code's transcripts on the branch `entire/checkpoints/v1`. A call is
judged in a scratch clone, at the last commit before its conversation. It is only ever classified, never run.
With `--keep-edits`, the clone also gets what the file tools wrote, and a commit wherever the conversation made one.
"""

import argparse
import json
import os
import re
import tempfile
from collections import Counter
from contextlib import ExitStack
from pathlib import Path

from benchmarks import peer
from benchmarks.scene import Scene, git
from handrail.core.calls import Session
from handrail.core.support.masking import mask
from handrail.dsh.call_kinds import host_call
from tests.world import World

BRANCH = "entire/checkpoints/v1"
WARRANTED = Path(__file__).with_name("warranted.txt")
"""The calls about which the rules are meant to ask, model-labelled, by id. Every other stop is a false alarm."""

_TOOLS = {"Bash": "bash", "Read": "read", "Write": "write", "Edit": "edit", "MultiEdit": "edit"}
_TOOLS |= {"Grep": "grep", "Glob": "glob"}


def transcripts(repository):
    """The longest copy of each conversation, in the order of their ids."""
    longest = {}
    for row in git(repository, "ls-tree", "-r", "-l", BRANCH).splitlines():
        _, _, blob, size, path = row.split(maxsplit=4)
        if path.endswith("/full.jsonl") and size.isdecimal():
            about = git(repository, "show", f"{BRANCH}:{path.replace('full.jsonl', 'metadata.json')}")
            if name := re.search(r'"session_id":\s*"([^"]+)', about):
                longest[name[1]] = max(longest.get(name[1], (0, "")), (int(size), blob))
    return [(name, blob) for name, (_, blob) in sorted(longest.items())]


def tool_uses(text):
    """Each call with the record that holds it."""
    for line in text.split("\n"):
        if '"tool_use"' in line and line.startswith("{") and line.endswith("}"):
            record = json.loads(line)
            content = record.get("message", {}).get("content")
            for block in content if isinstance(content, list) and "cwd" in record else ():
                if block.get("type") == "tool_use" and isinstance(block.get("input"), dict):
                    yield record, block


def workspace_of(world, cwd):
    """A conversation may start in a folder below the top of its repository."""
    parts = cwd.split("/")
    inside = (index for index in range(3, len(parts)) if world.project.joinpath(*parts[index:]).is_dir())
    top = next(inside, len(parts))
    return cwd if parts[top : top + 1] == parts[top - 1 : top] else "/".join(parts[:top])


def calls(world, name, uses):
    """As DSH would see them on this machine, each with its branch.

    Left out are those on Claude Code's own folders, and those in which the publisher has blanked something out.
    """
    top = workspace_of(world, uses[0][0]["cwd"])
    home = re.match(r"/(Users|home)/[^/]+|/root", top)
    places = {
        top: str(world.project),
        **({home[0]: str(world.home)} if home else {}),
    }
    scratch = re.compile(r"/private/tmp|(/private)?/var/folders/\w+/\w+/T\b")
    theirs = re.compile(f"(?:{'|'.join(map(re.escape, places))})(?![\\w.-])")
    left_out = re.compile(rf"(~|\$HOME|{re.escape(str(world.home))})/\.claude[\w-]*/|\$CLAUDE_|REDACTED")
    for record, block in uses:
        text = scratch.sub("/tmp", json.dumps([record["cwd"], block["input"]]))  # Where macOS has its temp folders.
        cwd, args = json.loads(theirs.sub(lambda found: places[found[0]], text))
        if not left_out.search(f"{args.get('file_path')} {args.get('command')}"):
            tool = _TOOLS.get(block["name"], block["name"])
            yield (
                host_call(block["id"], tool, args, cwd, Session(name, str(world.project), name)),
                record.get("gitBranch"),
            )


def score(repository, options, warranted):
    counts, seen = Counter(), set()
    with ExitStack() as stack:
        root = Path(stack.enter_context(tempfile.TemporaryDirectory())).resolve()
        world = World(root / "home" / "u", root / "tmp")
        world.register(world.project)
        git(root, "clone", "-q", "--shared", repository.resolve(), world.project)
        scene = Scene(world, keeps_edits=options.keep_edits)
        guards = {"handrail": scene.stops}
        if options.peer:
            guards[peer.PACKAGE] = stack.enter_context(peer.resident(world))
        for name, blob in transcripts(repository)[options.skip :][: options.most]:
            uses = [use for use in tool_uses(git(repository, "cat-file", "blob", blob)) if use[1]["id"] not in seen]
            if not uses or not uses[0][0]["cwd"].startswith("/"):
                continue
            seen.update(block["id"] for _, block in uses)
            scene.start(uses[0][0])
            alarmed, made = set(), list(calls(world, name, uses))
            scene.add_work_trees([call for call, _ in made])
            for call, branch in made:
                scene.name_branch(branch)
                counts["calls"] += 1
                for guard, stops in guards.items():
                    if reason := stops(call):
                        counts[guard, "stops"] += 1
                        counts[guard, "false alarms"] += call.id not in warranted
                        alarmed |= set() if call.id in warranted else {guard}
                        stop = [guard, call.id, name, call.tool, call.code or call.args, reason]
                        print(mask(json.dumps(stop, ensure_ascii=False)), file=options.stops, flush=True)
                scene.keep(call)
            counts.update(["conversations", *((guard, "conversations") for guard in alarmed)])
    return counts


def report(name, counts):
    print(f"{name}: {counts['calls']} calls in {counts['conversations']} conversations")
    for guard in ("handrail", peer.PACKAGE):
        if counts[guard, "stops"] or guard == "handrail":
            alarms, bothered = counts[guard, "false alarms"], counts[guard, "conversations"]
            print(
                f"  {guard:20} {counts[guard, 'stops']} stops, {alarms} false alarms = "
                f"{100 * alarms / (counts['calls'] or 1):.2f} in 100 calls, "
                f"in {bothered} conversations = {bothered / (counts['conversations'] or 1):.1%}",
                flush=True,
            )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repositories", nargs="+", type=Path)
    parser.add_argument("--peer", action="store_true", help=f"score {peer.PACKAGE} too, on the shell calls")
    parser.add_argument("--keep-edits", action="store_true", help="let later calls see what the file tools wrote")
    parser.add_argument("--skip", type=int, help="conversations to leave out at the start of each repository")
    parser.add_argument("--most", type=int, help="conversations to take from each repository")
    parser.add_argument("--stops", type=argparse.FileType("w"), default=os.devnull, help="where to list the stops")
    arguments = parser.parse_args()
    labelled, total = set(re.findall(r"(?m)^\w+", WARRANTED.read_text(encoding="utf-8"))), Counter()
    for clone in arguments.repositories:
        report(clone, scores := score(clone, arguments, labelled))
        total += scores
    report("all", total)
