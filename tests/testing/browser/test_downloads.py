import pytest

from handrail.testing.browser.shared.downloads import contents_of

ROWS = [{"名称": "茶, 绿", "Price": "3"}]


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("a.csv", '名称,Price\r\n"茶, 绿",3\r\n\r\n'.encode("utf-8-sig")),
        ("a.CSV", "名称;Price\n茶, 绿;3".encode("gbk")),
        ("a.tsv", "名称\tPrice\n茶, 绿\t3".encode("utf-16")),
        ("a.json", '[{"名称": "茶, 绿", "Price": "3"}]'.encode()),
        ("a.jsonl", '{"名称": "茶, 绿", "Price": "3"}\n'.encode()),
    ],
)
def test_a_table_has_rows(tmp_path, name, data):
    (tmp_path / "file").write_bytes(data)
    assert contents_of(tmp_path / "file", name)["rows"] == ROWS


@pytest.mark.parametrize("name", ["a.xlsx", "a.json", "a.txt"])
def test_any_other_file_has_only_its_text(tmp_path, name):
    (tmp_path / "file").write_text("Server error")
    contents = contents_of(tmp_path / "file", name)
    assert (contents["text"], "rows" in contents) == ("Server error", False)
