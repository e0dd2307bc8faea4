import pytest

from handrail.core.errors import UserError
from handrail.testing.inputs.folders import case_files, data_beside


def test_the_case_files_of_a_folder(tmp_path):
    cases = ["a.md", "b.csv", "deep/c.feature", "deep/d.XLSX"]
    for name in [*cases, "a.csv", "a.md.replay.json", "README.md", "deep/~$d.xlsx", ".runs/e.md", "node_modules/f.md"]:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    (tmp_path / "run").mkdir()
    (tmp_path / "run/events.jsonl").touch()
    (tmp_path / "run/manual-cases.md").touch()
    files = case_files(tmp_path)
    assert files == [tmp_path / name for name in cases]
    assert list(map(data_beside, files)) == [tmp_path / "a.csv", None, None, None]


def test_a_folder_with_none(tmp_path):
    with pytest.raises(UserError, match="holds no case file"):
        case_files(tmp_path)
