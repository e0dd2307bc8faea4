import base64

import pytest

from handrail.testing.report import attachments
from handrail.testing.report.attachments import Attachments
from tests.testing.report.samples import large_run


def placed(instances, folder):
    found = Attachments(folder)
    for instance in instances:
        found.add(instance)
    found.place()
    return found


def screenshot(instance):
    return next(instance.checks).evidence[1]


def test_the_budget_goes_first_to_what_did_not_pass(tmp_path, monkeypatch):
    monkeypatch.setattr(attachments, "BUDGET", 2500)
    instances = large_run(tmp_path, 4, lambda row: bytes([row]) * 1000).instances
    found = placed(instances, tmp_path)
    places = [found.places[screenshot(instance).path] for instance in instances]
    assert [place == "folder" for place in places] == [False, True, True, False]
    assert base64.b64decode(b"".join(found.embedded)[slice(*places[3])]) == b"\x04" * 1000


def test_a_file_is_embedded_once(tmp_path):
    picture = b"the same picture" * 9
    found = placed(large_run(tmp_path, 5, lambda row: picture).instances, tmp_path)
    assert list(found.embedded).count(base64.b64encode(picture)) == 1


@pytest.mark.parametrize("path", ["../outside.jpg", "{outside}", "evidence/none.jpg", "evidence"])
def test_only_a_file_inside_the_run_folder_is_read(tmp_path, path):
    folder, outside = tmp_path / "run", tmp_path / "outside.jpg"
    instances = large_run(folder, 1).instances
    evidence = screenshot(instances[0])
    (folder / evidence.path).rename(outside)
    evidence.path = path.format(outside=outside)
    assert placed(instances, folder).places[evidence.path] == "missing"
