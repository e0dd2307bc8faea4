import codecs
import csv
import io
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from handrail.core.errors import UserError
from handrail.testing.inputs import read_batch


def read(folder, content, task="${user}", name="d.csv"):
    (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_batch(task, folder / name)


@pytest.mark.parametrize(
    ("content", "separator", "line"),
    [
        ("user,code\nal,007\nbo,8", ",", 1),
        ("\ufeffuser,code\r\nal,007\r\nbo,8\r\n", ",", 1),
        ("user;code\ral;007\rbo;8\r", ";", 1),
        ('"user"\t"code"\nal\t"007"\nbo\t8\n', "\t", 1),
        (" USER , Code\n\nal,007\n  \nbo,8\n\n\n", ",", 1),
        ("sep=|\nuser|code\nal|007\nbo|8\n", "|", 2),
        ('"SEP=;";\nuser;code\nal;007\nbo;8\n', ";", 2),
        ('"Q1" users, all\n\n;\nuser;code\nal;007\nbo;8\n', ";", 4),
        ('"Two\nlines",\nExported,2026-01-01\nuser,code\nal,007\nbo,8\n', ",", 4),
        ("User,\nuser,code\nal,007\nbo,8\n", ",", 2),
        (",,,\nuser,code,,\nal,007,,\nbo,8\n", ",", 2),
        ("user,code\nal,007,\nbo,8,\n", ",", 1),
        ("user, code\nal, 007\nbo, 8\n", ",", 1),
        ('"user"; "code"\n"al"; "007"\n"bo"; "8"\n', ";", 1),
        ("user,code\nal,007\nbo,8\n,\n\n,\n", ",", 1),
    ],
)
def test_as_spreadsheets_save_it(tmp_path, content, separator, line):
    batch = read(tmp_path, content, "${user}/${code}")
    assert [instance.text for instance in batch.instances()] == ["al/007", "bo/8"]
    assert (batch.sources[0].separator, batch.sources[0].header_line) == (separator, line)


@pytest.mark.parametrize(
    ("content", "rows"),
    [
        ('user,b\n a ,""\n"x,\r\n""y""",\\\nc,d', {2: [" a ", ""], 3: ['x,\n"y"', "\\"], 5: ["c", "d"]}),
        ('user,b\n,\na,b\n\n"",\n,\n', {2: ["", ""], 3: ["a", "b"], 5: ["", ""]}),
        ('user\na;b\n""\n\n \n', {2: ["a;b"], 3: [""], 5: [" "]}),
        ("user;price, net\na;1,5\n", {2: ["a", "1,5"]}),
        ("user,User\na,b\n", {2: ["a", "b"]}),
        ("user,password\nuser,password\n", {2: ["user", "password"]}),
    ],
)
def test_values_are_untouched(tmp_path, content, rows):
    assert {row.line: list(row.values.values()) for row in read(tmp_path, content).rows} == rows


def test_bare_separators_at_the_end_are_left_out_with_a_note(tmp_path):
    (note,) = read(tmp_path, "user,b\na,b\n,\n,\n").notes
    assert note.en.startswith("d.csv: the rows from line 3 on")
    assert note.en.endswith('start such a row with "".')


@pytest.mark.parametrize("padding", [0, 5000])
@pytest.mark.parametrize(
    ("encoding", "row"), [("gbk", "香蕉,成功"), ("cp1252", "Noël,ok"), ("big5", "香蕉,登入成功"), ("utf-16", "上,下")]
)
def test_one_short_row_in_an_older_encoding(tmp_path, encoding, row, padding):
    content = "user,b\n" + "a,b\n" * padding + row
    assert ",".join(read(tmp_path, content.encode(encoding)).rows[-1].values.values()) == row


def test_one_column_of_a_tsv_may_hold_commas(tmp_path):
    assert read(tmp_path, "user\nSmith, J\n", name="d.TSV").rows[0].values == {"user": "Smith, J"}


@pytest.mark.parametrize(
    ("content", "said"),
    [
        ("", "There is no data"),
        ("user,b\n\n", "line 1: There is no data below"),
        ("Report\n\nid;usr\n1;a\n", r'line 3: There is no column for \$\{user\}.* nearest is "usr"'),
        ("username,password\nuser,pass\nadmin,x\n", 'line 2: .* looks like the header.*"username"'),
        ("User,USER\na,b\n", "line 1: .* differ only in letter case"),
        ("user,,b\n1,2,3\n", "line 1: Column 2 has an empty name"),
        ("user,b,\n1,2,3\n", "line 2: Column 3 holds a value"),
        ("user,b, b\n1,2,3\n", 'line 1: The column name "b" is repeated'),
        ('user,b\n"1\n",2\n3\n', "line 4: The number of fields is 1 in this row and 2 in the header"),
        ("user,b\n1,2,3\n", "line 2: The number of fields is 3"),
        ("user,b\na,\nSmith, J,\n", "line 3: The number of fields is 3"),
        ("user,b\nSmith, J,\na,\n", "line 2: The number of fields is 3"),
        ('user,b\n1,2\n"3,4\n5,6\n', "line 3: A quote"),
        ('user,b\n"1\\"x",2\n', "line 2: A quote"),
        ('"user,b\n1,2\n', "line 1: A quote"),
        pytest.param("user\n" + "x" * 140_000, "line 2: .* limit of 131,072", id="long value"),
        ("user,a;user\n1,2;3\n", "line 1: .* sep="),
        (b"PK\x03\x04\x14\0", "save it as CSV"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1\0", "save it as CSV"),
        ("user\na\n".encode("utf-16-le"), "not text"),
    ],
)
def test_refused(tmp_path, content, said):
    with pytest.raises(UserError, match=said) as refused:
        read(tmp_path, content)
    assert all("d.csv" in message for message in (refused.value.text.en, refused.value.text.zh))


@pytest.mark.parametrize("name", ["d.xlsx", "d.XLS", "d.ods", "d.json"])
def test_other_kinds_of_file(tmp_path, name):
    with pytest.raises(UserError, match="ave it as CSV"):
        read(tmp_path, "user\na\n", name=name)


# An encoding without a byte-order mark is recognised from words, so the values are words and punctuation.
CHINESE = ["用户登录成功", "北京和上海", "密码错误"]
WESTERN = ["café crème", "São Paulo", "Grüße aus Köln"]
ENCODINGS = {"utf-8": CHINESE + WESTERN, "utf-8-sig": CHINESE, "utf-16": CHINESE, "gb18030": CHINESE, "cp1252": WESTERN}


@given(
    st.data(),
    st.sampled_from(list(ENCODINGS)),
    st.sampled_from(",;\t"),
    st.sampled_from(["\n", "\r\n", "\r"]),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    st.lists(st.sampled_from([[], ["", ""], ["Report; all, of it"]]), max_size=3),
    st.integers(0, 2),
)
def test_round_trip(tmp_path_factory, data, encoding, separator, newline, quoting, titles, padding):
    words = ENCODINGS[encoding]
    value = st.lists(st.sampled_from([*words, "007", "${b}", *' ,;\t\n"\\']), max_size=4).map("".join)
    rows = [words[:3]] * 8 + data.draw(st.lists(st.lists(value, min_size=3, max_size=3), max_size=5)) + [words[:3]]
    out = io.StringIO()
    writer = csv.writer(out, delimiter=separator, lineterminator="\n", quoting=quoting)
    writer.writerows(row + [""] * padding for row in [*titles, ["user", "b", "c"], *rows])
    batch = read(tmp_path_factory.mktemp("csv"), out.getvalue().replace("\n", newline).encode(encoding))
    assert [list(row.values.values()) for row in batch.rows] == rows
    assert [instance.text for instance in batch.instances()] == [row[0] for row in rows]
    assert codecs.lookup(batch.sources[0].encoding).name == encoding


@given(st.lists(st.sampled_from(["user", "USER", "sep=", "a", *',;\t"\n\r {'])).map("".join) | st.binary())
def test_any_file_gives_rows_or_a_message(tmp_path_factory, content):
    with suppress(UserError):
        assert read(tmp_path_factory.mktemp("any"), content).rows
