"""From checked changes to a plan: the approval, a second check just before they are made, the charge and the audit."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

from handrail.core.calls import ToolCall
from handrail.core.language import Text
from handrail.core.support.jsonl import Record
from handrail.desktop.access.authority import Authority
from handrail.desktop.files import bulk
from handrail.desktop.files.changing import Change, FileChanger
from handrail.desktop.files.wildcards import Bulk, Expansions
from handrail.desktop.plans import Plan
from handrail.desktop.refusals import Refusal, as_refusals
from handrail.desktop.screen import Stop

Planner = Callable[[ToolCall, Any], Plan]

_CHANGED = Text(
    "The files changed after this call was checked, so nothing was done. Make the call again.",
    "此调用通过检查后文件发生了变化，因此未执行任何操作。请重新发起调用。",
)
_CANCELLED = Text("The call was cancelled.", "调用已被取消。")
_STOPPED_AT = Text(
    "The first {done} of {total} items were done and charged, and an undo takes them back. {reason}",
    "{total} 项中的前 {done} 项已完成并计数，可通过撤销恢复。{reason}",
)


class FilePlanner:
    def __init__(self, authority: Authority, expansions: Expansions) -> None:
        self._authority = authority
        self._expansions = expansions

    def single(self, check: Callable[[FileChanger, Any], Change]) -> Planner:
        def plan(call: ToolCall, args: object) -> Plan:
            def checked() -> list[Change]:
                return [check(FileChanger(self._authority, call), args)]

            def run(cancelled: Stop) -> Record:
                (result,) = self._make(call, [change], checked, cancelled)
                return result

            (change,) = checked()
            asks_finally = change.action == "delete_direct" and self._authority.settings.approval.direct_delete == "ask"
            return Plan(
                run,
                change.summary if asks_finally or self._asks(call, [change]) else None,
                "direct-delete" if asks_finally else "file-mutation",
            )

        return plan

    def many(self, call: ToolCall, args: Bulk) -> Plan:
        expansion = self._expansions.of(call, args)
        self._authority.grants.require(call.session, "files", len(expansion.items))

        def checked() -> list[Change]:
            return bulk.checked(FileChanger(self._authority, call), args, expansion, self._authority.places.paths)

        def run(cancelled: Stop) -> Record:
            results: list[Record] = []
            try:
                with as_refusals():
                    for result in self._make(call, changes, checked, cancelled):
                        results.append(result)
            except Refusal as refusal:
                reason = _STOPPED_AT.format(done=len(results), total=len(changes), reason=refusal.reason)
                raise Refusal(refusal.code, reason if results else refusal.reason, refusal.rule) from None
            return bulk.outcome(results, expansion)

        changes = checked()
        return Plan(run, bulk.question(changes, args.reason) if self._asks(call, changes) else None, "file-mutation")

    def _asks(self, call: ToolCall, changes: Sequence[Change]) -> bool:
        """An `unasked` grant covers only what can be taken back."""
        authority, written = self._authority, (change.destination for change in changes if change.destination)
        is_final = changes[0].action == "delete_direct"
        if is_final or authority.policy(call.session).reaches_settings(written, call.session.workspace):
            return authority.settings.approval.file_mutations == "ask"
        return authority.asks(call.session, "file_mutations")

    def _make(
        self, call: ToolCall, approved: Sequence[Change], checked: Callable[[], Sequence[Change]], cancelled: Stop
    ) -> Iterator[Record]:
        authority = self._authority
        paths = [path for change in approved for path in (change.source, change.destination) if path]
        with (
            authority.claims.on(paths, cancelled),
            authority.grants.reserving(call.session, "files", len(approved)) as (grant, release),
        ):
            authority.audit.require_writable(call.session)
            changes = checked()
            if [change.summary for change in changes] != [change.summary for change in approved]:
                raise Refusal("changed-while-asking", _CHANGED)
            for change in changes:
                authority.require_working()
                if cancelled():
                    raise Refusal("interrupted", _CANCELLED)
                authority.grants.require(call.session, "files", 0)
                result, fields = change.make()
                budget = authority.charge(call, grant, release)
                authority.audit.write(call, "fs", change.action, **fields)
                yield result | budget
