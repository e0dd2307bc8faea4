import os

import pytest
from hypothesis import given
from hypothesis import strategies as st

from handrail.core.calls import Session
from handrail.core.errors import UserError
from handrail.desktop.access.session_policy import SessionPolicies, SessionPolicy
from handrail.desktop.settings import DELETE_MODES

SESSION = Session("a", "/", "a")
ZONES = st.lists(st.sampled_from(["/a", "/b", "/c"])).map(tuple)
MODES = (None, *DELETE_MODES)
POLICIES = st.builds(SessionPolicy, readonly=ZONES, write_protected=ZONES, delete_mode=st.sampled_from(MODES))


@given(POLICIES, POLICIES)
def test_adding_never_loosens(old, more):
    both = old.joined(more)
    for part in (old, more):
        assert set(both.readonly) >= set(part.readonly)
        assert set(both.write_protected) >= set(part.write_protected)
        assert MODES.index(both.delete_mode) >= MODES.index(part.delete_mode)


def test_it_outlives_the_sidecar_but_not_the_host_and_damage_is_an_error(tmp_path):
    def loaded():
        (session_policies := SessionPolicies(tmp_path, os.getpid())).load()
        return session_policies

    loaded().add(SESSION, zone := SessionPolicy(readonly=("/a", "/\udc80")))
    assert loaded().of(SESSION) == zone
    (file,) = tmp_path.iterdir()
    file.write_text(file.read_text().replace('"host": "', '"host": "an earlier one '))
    assert loaded().of(SESSION) is None
    file.write_text("{")
    with pytest.raises(UserError, match="damaged"):
        loaded()
