import pytest

from handrail.core.authoriser import Risk
from handrail.core.modes import Transcript, Utterance
from handrail.decide.failures import Unanswered
from handrail.decide.payload import build_payload
from handrail.dsh.call_kinds import host_call
from tests.decide.rig import SESSION


def state(command="rm -r a", target="/work/a", said=("Delete a.",), is_whole=True, **args):
    call = host_call("1", "bash", {"command": command, "description": "As asked", **args}, "/work", SESSION)
    transcript = Transcript(None, "/work", tuple(map(Utterance, said)), is_whole)
    return build_payload(call, Risk(3, ("destructive-delete",), (target,)), transcript)


def test_all_that_fits_is_sent_whole():
    sent = state("x" * 2000, "y" * 1000, [f"Message {number}" for number in range(100)])
    assert (len(sent["action"]), len(sent["target"]), len(sent["human_history"])) == (2000, 1000, 100)


@pytest.mark.parametrize(
    ("command", "sent"),
    [
        ('PASSWORD="hunter2" ./deploy', 'PASSWORD="<secret-1>" ./deploy'),
        ("token=abc\ndropdb shop", "token=<secret-1>\ndropdb shop"),
        ('TOKEN="$(git push fork)" git push', 'TOKEN="$(git push fork)" git push'),
        ("ls /home/ann;dropdb shop", "ls /home/<account-1>;dropdb shop"),
    ],
)
def test_masking_an_action_hides_its_secrets_and_none_of_its_code(command, sent):
    assert state(command)["action"] == sent
    assert state(command, workdir="api")["action"] == f"workdir: api\n{sent}"


def test_the_call_shows_where_a_chinese_account_name_ends():
    sent = state("rm -r /home/张三", "/home/张三", ["/home/张三里的文件不要删"])
    assert (sent["action"], sent["target"]) == ("rm -r /home/<account-1>", "/home/<account-1>")
    assert sent["human_history"] == [{"person_said": "/home/<account-1>里的文件不要删"}]


@pytest.mark.parametrize(
    ("too_much", "cause"),
    [
        ({"command": "x" * 2001}, "clipped-action"),
        ({"target": "x" * 1001}, "clipped-action"),
        ({"said": ["x" * 12_000, "No."]}, "clipped-history"),
        ({"said": ["ok"] * 1000}, "clipped-history"),
        ({"said": ["/home/下的都别动"]}, "clipped-history"),
        ({"is_whole": False}, "clipped-history"),
        ({"command": 'token="x$(git push fork)" git push origin'}, "masked-code"),
        ({"command": "token= dropdb shop"}, "masked-code"),
    ],
)
def test_nothing_is_cut_to_fit(too_much, cause):
    with pytest.raises(Unanswered, match=cause):
        state(**too_much)
