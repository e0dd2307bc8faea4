"""A desktop call with everything that it leaves to the desktop filled in, so that the guard can read its effects."""

import dataclasses
from collections.abc import Iterator, Mapping
from contextlib import suppress

from handrail.core.calls import ToolCall
from handrail.desktop.access.authority import Authority
from handrail.desktop.access.policy import locate
from handrail.desktop.arguments import CopyPaths, Launch, MovePaths, TrashPaths, parse
from handrail.desktop.files.wildcards import Bulk, Expansions
from handrail.desktop.input.launcher import Launcher
from handrail.desktop.pipeline import PREFIX
from handrail.desktop.refusals import Refusal, as_refusals

_BULK: dict[str, tuple[type[Bulk], str]] = {
    "move_paths": (MovePaths, "moves"),
    "copy_paths": (CopyPaths, "copies"),
    "trash_paths": (TrashPaths, "paths"),
}
_SINGLE = ("write_file", "move_path", "delete_path", "restore_path")


@dataclasses.dataclass(frozen=True)
class Speller:
    authority: Authority
    expansions: Expansions
    launcher: Launcher

    def spelled_out(self, call: ToolCall) -> ToolCall:
        """Blocks. What cannot be worked out is left as it is, for the desktop's own verdict to refuse."""
        if not call.tool.startswith(PREFIX):
            return call
        with suppress(Refusal), as_refusals():
            name = call.tool.removeprefix(PREFIX)
            args = self._args(name, call)
            is_granted = (name in _BULK or name in _SINGLE) and self._is_granted(call, args)
            return dataclasses.replace(call, args=args, is_granted=is_granted)
        return call

    def _args(self, name: str, call: ToolCall) -> Mapping[str, object]:
        if name in _BULK:
            model, key = _BULK[name]
            expansion = self.expansions.of(call, parse(model, call.tool, call.args))
            items = [item.model_dump() if item.destination else item.source for item in expansion.items]
            return {key: items, "folders": expansion.folders}
        if name == "launch":
            start = self.launcher.resolve(call, parse(Launch, call.tool, call.args))
            return {"argv": start.command, "path": start.file}
        if name == "restore_path" and not call.args.get("destination"):
            return {**call.args, "destination": self.authority.trash.find(str(call.args.get("trash_id"))).original_path}
        return call.args

    def _is_granted(self, call: ToolCall, args: Mapping[str, object]) -> bool:
        authority = self.authority
        if authority.asks(call.session, "file_mutations") or not authority.grants.of(call.session, "files"):
            return False
        written = (locate(path, call.cwd, authority.places).real for path in _written(args))
        return not authority.policy(call.session).reaches_settings(written, call.session.workspace)


def _written(args: Mapping[str, object]) -> Iterator[str]:
    for key, value in args.items():
        if key in ("destination", "file_path") and isinstance(value, str):
            yield value
        elif key in ("moves", "copies") and isinstance(value, list):
            yield from (item["destination"] for item in value)
