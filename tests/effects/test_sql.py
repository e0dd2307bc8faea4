import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from handrail.effects.sql import destroys_data, is_destructive_sql

WORDS = "drop table truncate delete from update set where a b , ; ( ) ' \" $$ -- \\ alter explain begin = 1 on using"


@pytest.mark.parametrize(
    ("sql", "destroys"),
    [
        ("UPDATE users u SET active = false", True),
        ("update a set b = (select c from d where e = 1)", True),
        ("update a set b = 1 where 1 = 1", True),
        ("select 'C:\\'; drop table a", True),
        ("select 'it\\'s'; drop table a", True),
        ("explain analyze delete from a", True),
        ("alter table a delete where b = 1", True),
        ("drop keyspace a", True),
        ("create table if not exists a (b int); drop table a", True),
        ("drop table a; create table a (b int)", True),
        ("create or replace table a (b int)", True),
        ("create or replace table a as select b from c", False),
        ("create table a (b int); drop table a", False),
        ("drop policy if exists p on a; create policy p on a for delete using (true)", False),
        ("insert into a values (1) on conflict (b) do update set c = 1", False),
        ("select * from a for update", False),
        ("alter table a drop constraint b", False),
        ("grant update, delete on a to b", False),
    ],
)
def test_statements(sql, destroys):
    assert destroys_data(sql) is destroys


@pytest.mark.parametrize("text", ["how to drop table a", "drop table in postgres safely", "delete from my calendar"])
def test_prose_is_not_sql(text):
    assert not is_destructive_sql(text)


@given(st.lists(st.sampled_from(WORDS.split()), max_size=8).map(" ".join))
def test_nothing_that_follows_hides_a_drop(rest):
    assert destroys_data(f"drop table z; {rest}")


def test_the_parser_is_not_loaded_for_harmless_sql():
    code = "import sys, handrail.effects.sql as s; s.destroys_data('select 1'); sys.exit('sqlglot' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
