"""One test_capture of the model's, as the binding and the read that it stands for."""

from typing import get_args

from handrail.testing.assertions.fitting import usual_kind
from handrail.testing.assertions.values import as_text
from handrail.testing.engine.arguments import Bind, Capturing, Evidence, Kind, Read, Source
from handrail.testing.engine.instance_run import InstanceRun
from handrail.testing.engine.worker import Worker
from handrail.testing.errors import Refused
from handrail.testing.plan.checks import PlannedCheck, Presence


async def binding_of(asked: Capturing, worker: Worker) -> Bind | None:
    if asked.check is None:
        if asked.evidence or asked.expected_from:
            raise Refused("Give `check` too: the number of the check that this is for.")
        return None
    instance_run, session = worker.active, worker.browser_session
    planned = next((check.planned for check in instance_run.step.checks if check.id == asked.check), None)
    claim = asked.evidence or planned
    actual = ".".join(filter(None, [_output(asked, instance_run), asked.path or _usual_path(asked, claim)]))
    bind = Bind(check=asked.check, actual=actual, expected_from=asked.expected_from, evidence=asked.evidence)
    is_of_a_text = claim and claim.aspect == "value" and claim.comparator not in (*get_args(Presence), "sorted")
    if claim and is_of_a_text and session and asked.target and _kind(asked, None) in ("text", "texts"):
        expected = instance_run.reveal(as_text(claim.expected or ""))
        return bind.model_copy(update=await session.aim.lettering(asked.target, expected))
    return bind


def _usual_path(asked: Capturing, claim: Evidence | PlannedCheck | None) -> str:
    if asked.kind != "download" or not claim:
        return ""
    return "rows" if claim.aspect == "count" else "name" if claim.expected is None else "text"


def read_of(asked: Capturing, instance_run: InstanceRun) -> Read:
    """Call this after binding the capture's check, since that check decides the kind of read."""
    output = _output(asked, instance_run)
    claim = next((expectation.claim for expectation in instance_run.judges_of(output)), None)
    return Read(
        output=output,
        kind=_kind(asked, claim),
        why=asked.why or (claim.subject if claim else output),
        **{name: getattr(asked, name) for name in Source.model_fields},
    )


def _output(asked: Capturing, instance_run: InstanceRun) -> str:
    if asked.output:
        return asked.output
    return f"check{asked.check}" if asked.check else f"value{len(instance_run.observations) + 1}"


def _kind(asked: Capturing, claim: PlannedCheck | None) -> Kind:
    if asked.request:
        return "http"
    if asked.kind:
        return asked.kind
    if asked.attribute:
        return "attribute"
    return "number" if asked.numeral or asked.decimal_comma else usual_kind(claim) if claim else "text"
