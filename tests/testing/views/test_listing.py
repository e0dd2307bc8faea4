import os
import time

from handrail.testing.store.ledger import Ledger
from handrail.testing.views.listing import listed


def test_an_unfinished_run_loses_a_password_from_its_name_once_its_ledger_is_scrubbed(tmp_path):
    ledger = Ledger(tmp_path, time.time)
    ledger.append("run.started", {"command": "Sign in with hunter22"})
    os.utime(tmp_path, (0, 0))
    assert listed(tmp_path).name == "Sign in with hunter22"
    ledger.rewrite(lambda kind, payload: {"command": "Sign in with ${secret:1}"})
    assert listed(tmp_path).name == "Sign in with ${secret:1}"
