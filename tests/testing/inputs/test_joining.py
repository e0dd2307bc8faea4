from handrail.api import Suite, report
from handrail.rehearsal.testing import bind, case, claim, planned, request, step
from tests.testing.replay.rig import Workspace, rows_of, squares


def test_files_with_their_own_rows_and_backgrounds_share_one_run_and_keep_their_recordings(tmp_path, site):
    for name in "abc":
        (tmp_path / name).mkdir()
    squares(tmp_path / "a", site).write_rows(rows_of(2))
    squares(tmp_path / "c", site).write_rows(rows_of(3, wrong=[3]))
    check = claim("The status is 200", 200)
    text = f"Use the token: Abc123xyz\n\n1. Get {site.origin}/item. {check}."
    Workspace(tmp_path / "b", text, name="cases.md").record(
        [case("c1", planned("Get", check))],
        step("s1", bind(1, "r.status"), request("r", "/item", auth={"token": "${secret:1}"})),
    )

    def suite(**options):
        return Suite(["a", "b/cases.md", "c"], workspace=tmp_path, dsh_home=tmp_path, **options)

    outcome = report(
        *(suite(shard=(number, 2)).run().folder for number in (1, 2)), workspace=tmp_path, dsh_home=tmp_path
    )
    assert [(instance.place, instance.status) for instance in outcome.instances()] == [
        ("a/cases.txt::c1r1", "PASS"),
        ("a/cases.txt::c1r2", "PASS"),
        ("b/cases.md::c1", "PASS"),
        ("c/cases.txt::c1r1", "PASS"),
        ("c/cases.txt::c1r2", "FAIL"),
        ("c/cases.txt::c1r3", "PASS"),
    ]
    assert (outcome.exit_code, "Abc123" in outcome.results_file.read_text()) == (1, False)
    assert [instance.place for instance in suite(only=["c1r3"]).instances()] == ["c/cases.txt::c1r3"]
