from handrail.dsh.call_kinds import host_call
from tests.desktop.rig import rigged


def test_it_needs_a_grant_spends_it_and_obeys_the_stop(tmp_path):
    with rigged(tmp_path, {}) as rig:

        def refusal():
            call = host_call("1", "cua", {}, str(rig.workspace), rig.session)
            return (text := rig.wait(rig._gate.authorise(call))) and text.en

        assert "no grant" in refusal()
        rig.command("authorize input 5 1")
        assert refusal() is None
        assert "exhausted" in refusal()
        rig.command("authorize input 5 5")
        rig.command("stop")
        assert "[halted]" in refusal()
