import errno
import os

import pytest

from handrail.desktop.files import reading
from tests.world import write_files

CHINESE, FRENCH = "姓名,城市\r\n张三,北京\r\n", "Déjà payé: 20 € pour le café et la crème brûlée\n"


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        *((CHINESE, encoding) for encoding in ("utf-8", "utf-8-sig", "utf-16", "utf-32", "gbk")),
        ("姓名,城市\r\n張三,臺北\r\n李四,高雄\r\n", "big5"),
        (CHINESE * 9000, "gbk"),
        (CHINESE * 9000, "utf-8"),
        ("a\n" * 50_000 + CHINESE, "gbk"),
        *((start + "春眠不觉晓，处处闻啼鸟。" * 9000, "gbk") for start in ("", "a")),
        (FRENCH, "cp1252"),
        ("", "utf-8"),
    ],
    ids=lambda value: value[:12],
)
def test_text_as_people_save_it(rig, text, encoding):
    (rig.workspace / "a.csv").write_bytes(text.encode(encoding))
    result = rig.call("read_file", file_path="a.csv")
    assert (result["content"] == text, result["truncated"]) == (True, False)


@pytest.mark.parametrize(("text", "encoding"), [("氏名,都市\n山田,東京\n", "shift_jis"), ("Имя,Город\n", "cp1251")])
def test_a_guessed_encoding_is_named_and_can_be_corrected(rig, text, encoding):
    (rig.workspace / "a.csv").write_bytes(text.encode(encoding))
    assert "`encoding`" in rig.call("read_file", file_path="a.csv")["note"]
    result = rig.call("read_file", file_path="a.csv", encoding=encoding)
    assert (result["content"], "note" in result) == (text, False)
    assert {rig.call("read_file", file_path="a.csv", encoding=name) for name in ("no", "zip")} == {"invalid-argument"}


@pytest.mark.parametrize(
    ("args", "content", "truncated"),
    [({}, "一\n二\n", True), ({"offset": 2, "limit": 1}, "二\n", True), ({"offset": 3}, "三\n", False)],
)
def test_lines_and_the_size_limit(start, args, content, truncated):
    rig = start(files={"maxReadBytes": 10})
    write_files(rig.workspace, {"a": "一\n二\n三\n"})
    result = rig.call("read_file", file_path="a", **args)
    assert (result["content"], result["truncated"]) == (content, truncated)


def test_what_is_not_text_is_refused_without_waiting(rig):
    os.mkfifo(rig.workspace / "pipe")
    (rig.workspace / "a.bin").write_bytes(bytes(range(256)))
    codes = [rig.call("read_file", file_path=name) for name in ("pipe", "a.bin", ".", "nothing")]
    assert codes == ["invalid-argument"] * 3 + ["not-found"]


def test_an_odd_entry_spoils_no_listing(rig, other_volume, monkeypatch):
    def lstat(path):
        if str(path).endswith("mount"):
            raise OSError(errno.ENOTCONN, "Transport endpoint is not connected")
        return real(path)

    write_files(other_volume, {"late": "", "mount": ""})
    os.utime(other_volume / "late", (0, 2**40))
    real = os.lstat
    with monkeypatch.context() as patch:
        patch.setattr(os, "lstat", lstat)
        entries = rig.call("list_dir", dir_path=other_volume)["entries"]
    assert entries == [{"name": "late", "type": "file", "size": 0, "mtime": None}, {"name": "mount"}]
    assert rig.call("delete_path", path=other_volume / "late")["mtime"] is None


def test_a_listing(rig, monkeypatch):
    write_files(rig.workspace, {"a/x": "", "b": "12", "d": ""})
    (rig.workspace / "c").symlink_to("nowhere")
    monkeypatch.setattr(reading, "MAX_ENTRIES", 3)
    result = rig.call("list_dir", dir_path="~/work")
    assert [(entry["name"], entry["type"]) for entry in result["entries"]] == [
        ("a", "directory"),
        ("b", "file"),
        ("c", "symlink"),
    ]
    assert (result["entries"][1]["size"], result["truncated"]) == (2, True)
