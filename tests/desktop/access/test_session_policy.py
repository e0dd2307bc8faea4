import os

import pytest
from hypothesis import given
from hypothesis import strategies as st

from handrail.core.calls import Session
from handrail.core.errors import UserError
from handrail.desktop.access.session_policy import Tightening, Tightenings
from handrail.desktop.settings import DELETE_MODES

SESSION = Session("a", "/", "a")
ZONES = st.lists(st.sampled_from(["/a", "/b", "/c"])).map(tuple)
MODES = (None, *DELETE_MODES)
TIGHTENINGS = st.builds(Tightening, readonly=ZONES, write_protected=ZONES, delete_mode=st.sampled_from(MODES))


@given(TIGHTENINGS, TIGHTENINGS)
def test_adding_never_loosens(old, more):
    both = old.joined(more)
    for one in (old, more):
        assert set(both.readonly) >= set(one.readonly)
        assert set(both.write_protected) >= set(one.write_protected)
        assert MODES.index(both.delete_mode) >= MODES.index(one.delete_mode)


def test_it_outlives_the_sidecar_but_not_the_host_and_damage_is_an_error(tmp_path):
    def loaded():
        (tightenings := Tightenings(tmp_path, os.getpid())).load()
        return tightenings

    loaded().add(SESSION, zone := Tightening(readonly=("/a", "/\udc80")))
    assert loaded().of(SESSION) == zone
    (file,) = tmp_path.iterdir()
    file.write_text(file.read_text().replace('"host": "', '"host": "an earlier one '))
    assert loaded().of(SESSION) is None
    file.write_text("{")
    with pytest.raises(UserError, match="damaged"):
        loaded()
