import pytest

from handrail.core.authoriser import Risk
from handrail.core.calls import ToolCall
from handrail.core.modes import Transcript, Utterance
from handrail.decide.failures import Unanswered
from handrail.decide.petition import petition
from tests.decide.rig import SESSION


def state(command="rm -r a", target="/work/a", said=("Delete a.",), is_whole=True):
    call = ToolCall("1", "bash", {"command": command, "description": "As asked"}, "/work", SESSION)
    transcript = Transcript(None, "/work", tuple(map(Utterance, said)), is_whole)
    return petition(call, Risk(3, ("destructive-delete",), (target,)), transcript)


def test_all_that_fits_is_sent_whole():
    sent = state("x" * 2000, "y" * 1000, [f"Message {number}" for number in range(100)])
    assert (len(sent["action"]), len(sent["target"]), len(sent["human_history"])) == (2000, 1000, 100)


@pytest.mark.parametrize(
    ("too_much", "cause"),
    [
        ({"command": "x" * 2001}, "clipped-action"),
        ({"target": "x" * 1001}, "clipped-action"),
        ({"said": ["x" * 12_000, "No."]}, "clipped-history"),
        ({"said": ["ok"] * 1000}, "clipped-history"),
        ({"is_whole": False}, "clipped-history"),
    ],
)
def test_nothing_is_cut_to_fit(too_much, cause):
    with pytest.raises(Unanswered, match=cause):
        state(**too_much)
