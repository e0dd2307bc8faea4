import os
import stat

from handrail.core.support.files import private_folder, scratch_folder


def test_a_private_folder_is_its_owners_and_on_windows_inherits_its_rights(tmp_path, monkeypatch):
    asked, mkdir = [], os.mkdir
    monkeypatch.setattr(os, "mkdir", lambda path, mode: (asked.append(mode), mkdir(path, mode)))
    with scratch_folder("handrail-test-") as scratch:
        folders = [scratch, private_folder(tmp_path / "artifacts/runs"), tmp_path / "artifacts"]
        if os.name == "nt":  # Python replaces the inherited rights for this one mode.
            assert (len(asked), 0o700 in asked) == (3, False)
        else:
            assert [stat.S_IMODE(folder.stat().st_mode) for folder in folders] == [0o700] * 3
    assert not scratch.exists()
