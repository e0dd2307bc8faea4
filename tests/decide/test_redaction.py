import pytest
from hypothesis import given
from hypothesis import strategies as st

from handrail.decide.redaction import MOST_STATE, Redactor, advisory_state


@pytest.mark.parametrize(
    ("text", "sent"),
    [
        ("mail ann@example.com, bob@example.com, ann@example.com", "mail <email-1>, <email-2>, <email-1>"),
        ("ssh 192.168.0.1 then 192.168.0.10.", "ssh <address-1> then <address-2>."),
        ("连接db1.corp，不是DB1.corp或db2.corp", "连接<host-1>，不是<host-1>或<host-2>"),
        ("ping fd00::1", "ping <address-1>"),
        (r"/Users/ann/a C:\Users\bob\b", r"/Users/<account-1>/a C:\Users\<account-2>\b"),
        ("/home/ann里的文件不要删", "/home/<account-1>里的文件不要删"),
        (r"C:\Users\张三\a /Users/josé", r"C:\Users\<account-1>\a /Users/<account-2>"),
        (r"删掉 C:\Users\张三，还有 /home/李四", r"删掉 C:\Users\<account-1>，还有 /home/<account-2>"),
        ("scp a ann@example.com:/srv", "scp a <login-1>@example.com:/srv"),
        ("API_KEY=abc123 ghp_0123456789abcdefghij", "API_KEY=<secret-1> <secret-2>"),
        ("密码：abc123不要再推送了", "密码：<secret-1>不要再推送了"),
        ("About the token: never push it", None),
        ("curl 127.0.0.1 8.8.8.8 example.com v1.2.3.4.5 .env.local.bak", None),
    ],
)
def test_what_is_masked(text, sent):
    assert Redactor()(text) == (sent or text)


@pytest.mark.parametrize("name", [".env.local", "settings.local.json", "src/home/page.tsx"])
def test_a_files_name_is_left_alone(name):
    assert Redactor()(f"rm {name}") == f"rm {name}"


@given(st.lists(st.ip_addresses(network="10.0.0.0/29").map(str), min_size=1))
def test_labels_are_equal_exactly_when_their_values_are(addresses):
    labels = list(map(Redactor(), addresses))
    assert len(set(addresses)) == len(set(labels)) == len(set(zip(addresses, labels, strict=True)))
    assert not set(addresses) & set(labels)


def test_a_long_state_keeps_its_start_and_its_end():
    state = advisory_state("a " * 20_000 + "z " * 20_000)
    assert len(state) == MOST_STATE
    assert state.count("a") / (state.count("a") + state.count("z")) == pytest.approx(0.7, abs=0.01)
