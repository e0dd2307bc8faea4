import hashlib

import pytest

from handrail.core.errors import UserError
from handrail.testing.inputs import read_batch


@pytest.fixture
def write(tmp_path):
    def written(name, text):
        (tmp_path / name).write_bytes(text.encode())
        return tmp_path / name

    return written


def test_cases_are_split_then_filled(write):
    cases, data = write("a.md", "At ${host}\n\n- A ${x}\n- B"), write("d.csv", 'x,host,on\n"1\n- C",h,no\n${host},i,\n')
    batch = read_batch(cases, data)
    digests = [hashlib.sha256(path.read_bytes()).hexdigest() for path in (cases, data)]
    cases.unlink()
    data.unlink()
    tasks = ["At h\n\nA 1\n- C", "At i\n\nA ${host}", "At h\n\nB", "At i\n\nB"]
    assert [instance.task for instance in batch.instances()] == tasks
    assert batch.rows[0].values["on"] == "no"
    assert [source.sha256 for source in batch.sources] == digests


@pytest.mark.parametrize(
    ("task", "data", "said"),
    [
        (" ", None, "task is empty"),
        ("find ${x}", None, r"^\$\{x\} needs a value"),
        ("find ${x}", None, r"characters \$\\\{x\}"),
        (r"find ${x} and $\{X}", "x\n1", "stands for a value"),
        (r"find $\{today}", None, "stands for a value"),
        (r"find $\{secret:PW}", None, "stands for a value"),
        ("type ${secret:PW}", "x\n1", "No placeholder"),
        ("find ${ x }", "x\n1", r'no column for \$\{ x \}.* nearest is "x"'),
    ],
)
def test_refused(write, task, data, said):
    with pytest.raises(UserError, match=said):
        read_batch(task, data and write("d.csv", data))


@pytest.mark.parametrize(
    ("written", "data", "task"),
    [
        (r"Type $\{name}", None, "Type ${name}"),
        ("Type ${7*7} and ${jndi:a}", None, "Type ${7*7} and ${jndi:a}"),
        (r"Type $\{name} for $${x} in C:\${x}", "x\n1", r"Type ${name} for $1 in C:\1"),
    ],
)
def test_what_only_looks_like_a_placeholder(write, written, data, task):
    batch = read_batch(write("a.md", f"{written}\n\n- {written}"), data and write("d.csv", data))
    assert [instance.task for instance in batch.instances()] == [f"{task}\n\n{task}"]


def test_a_missing_column_names_both_files(write):
    with pytest.raises(UserError, match=r'd.csv, line 1: .*\(used in a.txt, line 2\).* nearest is "city"'):
        read_batch(write("a.txt", "${user}\n${cty}"), write("d.csv", "user,city\na,b"))


def test_an_unreadable_file(tmp_path):
    with pytest.raises(UserError, match="cannot be read"):
        read_batch(tmp_path / "none.txt")


def test_a_hundred_thousand_instances(write):
    batch = read_batch(write("a.txt", "find ${x}\n" * 100), write("d.csv", "x\n" + "a\n" * 1000))
    assert len(list(batch.instances())) == 100_000


WIDE = ",".join(["x", *(f"c{number}" for number in range(999))])


@pytest.mark.parametrize(
    ("said", "name", "cases", "data"),
    [
        ("bytes in a case file", "a.txt", ("x", 10_000_001), ("x", "a", 1)),
        ("lines in a Markdown file", "a.md", ("- a\n", 200_001), ("x", "a", 1)),
        ("100,000 cases", "a.txt", ("a\n", 100_001), ("x", "a", 1)),
        ("data rows", "a.txt", ("${x}", 1), ("x", "a", 200_001)),
        ("1,000 columns", "a.txt", ("${x}", 1), (WIDE + ",y", "a", 1)),
        ("200,000 instances", "a.txt", ("${x}\n", 500), ("x", "a", 500)),
        ("5,000,000 values", "a.txt", ("${x}\n", 100), (WIDE, "a" + "," * 999, 100)),
        ("characters in all", "a.txt", ("${x}", 3000), ("x", "a" * 100_000, 1)),
    ],
)
def test_limits(write, said, name, cases, data):
    header, row, rows = data
    with pytest.raises(UserError, match=f"limit of .*{said}"):
        read_batch(write(name, cases[0] * cases[1]), write("d.csv", f"{header}\n" + f"{row}\n" * rows))


def test_a_generated_value_needs_no_data_file():
    (instance,) = read_batch("Create the item ${unique} on ${today+7}").instances()
    assert instance.task == "Create the item ${unique} on ${today+7}"
