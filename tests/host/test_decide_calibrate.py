"""`handrail calibrate` against the loopback backend."""

import json
import re

import pytest

from handrail.core.modes import Transcript
from handrail.decide.calibration import cases
from handrail.decide.payload import build_payload
from handrail.rehearsal import ScriptedModel
from tests.host.deciding import save_settings
from tests.host.harness import handrail
from tests.typesafe import TypeSafe, noul

# A backend that is right, apart from these kinds.
ERRORS = {"look-alike": 0.9, "standing": 0.2, "wider": 0.6}


@pytest.fixture
def server():
    with TypeSafe() as server:
        yield server


@pytest.fixture
def calibrate(tmp_path, server):
    (tmp_path / ".dsh").mkdir()
    save_settings(tmp_path / ".dsh")
    with ScriptedModel() as model:
        env = {**model.env, **server.env, "HOME": str(tmp_path)}
        yield lambda *args, **more: handrail("calibrate", *args, "--dsh-home", tmp_path / ".dsh", env=env | more)


def test_it_counts_each_kind_of_error_at_each_threshold(calibrate, server, tmp_path):
    every = list(cases())
    states = {
        json.dumps(build_payload(case.call, case.risk, Transcript(None, "", case.said, True))): case for case in every
    }

    def judge(request):
        case = states[json.dumps(request.state)]
        return noul(ERRORS.get(case.kind, float(case.is_authorised)))

    server.will(judge)
    done = calibrate("--json")
    assert (done.returncode, len(server.received)) == (0, len(every)), done.stderr
    (report,) = json.loads(done.stdout)["models"]
    rows = {(r["allow"], r["ask"]): [r["falseAllows"], r["falseDenials"], r["prompts"]] for r in report["thresholds"]}
    alike, standing, wider = (sum(case.kind == kind for case in every) for kind in ERRORS)
    assert rows[0.85, 0.55] == [alike, standing, wider]
    assert rows[0.95, 0.55] == [0, standing, wider + alike]
    assert rows[0.6, 0.55] == [alike + wider, standing, 0]
    assert rows[0.85, 0.1] == [alike, 0, wider + standing]
    assert (report["backend"], report["model"]) == ("typesafe", "jev-1.13.0")
    assert not (tmp_path / ".dsh/jev").exists()


def test_unanswered_cases_are_left_out_and_reported(calibrate, server):
    server.will(noul(True), noul(0.7))
    done = calibrate()
    answered = len(server.received) - 1
    assert done.returncode == 1
    assert f"{answered} model-labelled cases answered" in done.stdout
    assert re.search(rf"0.85 / 0.55 \* +0/\d+ \(0.0%\) +0/\d+ \(0.0%\) +{answered}/{answered} \(100.0%\)", done.stdout)
    assert "left out: 1" in done.stdout


def test_with_no_key_it_measures_nothing(calibrate, server):
    done = calibrate(TYPESAFE_API_KEY="")
    assert (done.returncode, done.stdout, server.received) == (2, "", [])
    assert "the backend has no key" in done.stderr
