import base64
import json
from urllib.parse import quote, quote_plus

import pytest
from hypothesis import given
from hypothesis import strategies as st

from handrail.testing.engine.origins import origin_or_none, origins_in
from handrail.testing.plan.batch import Batch, Case, Row
from handrail.testing.secrets.secret_extraction import SecretExtractor
from handrail.testing.secrets.vault import Vault

EXTRACTED = """
Sign in with password <hunter22>.
Sign in with the password "<open sesame>" and go on
Use a wrong password, <nope1234>. It fails
password: <letmein>, then submit
Type "<abc>" into the password box
用户名 admin，密码<admin123>，点击登录
输入密码 <12.abcX> 3. 点击登录
Sign in with password <7)Hunter>
Sign in with password: <httpPass1!>
密码是“<芝麻开门>”
在密码框中输入 <Abc!2345>
GET http://tester:<p@ss>@localhost/x?token=<abc>&page=2
Send {"user": "a", "password": "<s3cret>"}
The API key is <sk-live-123>
Send Authorization: Basic <dGVzdGVyOnB3> and go on
Send "Authorization: Bearer <abc.def-123>".
Send Cookie: <session=9f8e7d; lang=en>
Type <Hunter2!x> into the password box
Password for tester is <Hunter2!x>
Use the password <Ab1'cd345>
- **Password:** <s3cret_x>
**密码：**<abc123>，**密码**：<abc124>
Enter password **<s3cret_x>**
Type something into the password box
It has a user name box, a password box and a button
It says "Username or password is incorrect."
The error is "Invalid token: expired"
Click "Forgot password?" and check the password field is empty
Enter the password, "Welcome" is shown
The password is ${secret:PASSWORD}
Open the password /reset page
检查有密码输入框
1. 输入用户名和密码 2. 点击登录
1、输入密码 2、点击登录
提示“密码错误”
"""


@pytest.mark.parametrize("marked", EXTRACTED.strip().splitlines())
def test_what_counts_as_a_password(marked):
    extractor = SecretExtractor()
    extracted = extractor.text(marked.replace("<", "").replace(">", ""))
    for name, value in extractor.secrets.items():
        extracted = extracted.replace(f"${{secret:{name}}}", f"<{value}>")
    assert extracted == marked


@pytest.mark.parametrize("below", ["3.Click Save", "\n**TC-2**", "Test_Data: none", "- Pay"])
def test_the_next_part_of_a_case_is_no_password(below):
    assert SecretExtractor().text(f"输入密码\n{below}") == f"输入密码\n{below}"


def test_a_password_leaves_every_part_of_a_case():
    case = Case(text="a\npassword:\n  abc", id="TC-1", title="password: abc", steps=["password: abc"])
    (case,) = SecretExtractor().batch(Batch(cases=[case])).cases
    assert (case.id, case.steps) == ("TC-1", ["password: ${secret:1}"])
    assert "abc" not in case.model_dump_json()


def test_a_column_is_secret_by_its_name_or_by_its_place():
    values = {"user": "tester", "PW": "first-one", "API Key": "second-one", "密码": "", "password_confirm": "3"}
    batch = Batch(cases=[Case(text="As ${user} with password ${pw}")], rows=[Row(values=values, line=2)])
    (instance,) = SecretExtractor().batch(batch).instances()
    assert instance.params == {
        "user": "tester",
        "PW": "${secret:1}",
        "API Key": "${secret:2}",
        "密码": "",
        "password_confirm": "${secret:3}",
    }


@given(st.text(st.characters(codec="utf-8"), max_size=8), st.text("abc :", max_size=5))
def test_no_usual_spelling_of_a_secret_survives(tail, before):
    secret = f"Zq7wX{tail}Jk9pV"
    vault = Vault({"PW": secret})
    for form in (secret, quote(secret), quote_plus(secret), json.dumps(secret)):
        assert "Zq7wX" not in vault.hide(f"a{form}b")
    hidden = vault.hide(base64.b64encode(f"{before}{secret}".encode()).decode())
    assert len(hidden) <= 2 * len(before) + 10
    assert vault.reveal(vault.hide(f"<{secret}>")) == f"<{secret}>"


def test_values_under_telling_keys_are_hidden_wherever_they_come_again():
    vault = Vault({"1": "secret"})
    reply = {"access_token": "abcd1234", "pin_secret": 42, "has_password": False, "token_type": "bearer", "\ud800": 1}
    vault.learn_from([reply])
    assert vault.redact(reply) == {
        "access_token": "***",
        "pin_${secret:1}": "***",
        "has_password": False,
        "token_type": "bearer",
        "?": 1,
    }
    assert (
        vault.hide("abcd1234 Bearer 0123456789 /x?api_key=k&a=1 ${secret:1}")
        == "*** Bearer *** /x?api_key=***&a=1 ${secret:1}"
    )


def test_each_item_of_a_list_under_such_a_key_is_hidden_too():
    vault = Vault({})
    vault.learn_from({"tokens": ["abcd1234", {"name": "deploy"}]})
    assert vault.hide("abcd1234 deploy") == "*** deploy"


def test_origins():
    text = "打开HTTP://Example.test:80/a，再看 https://u:p@[::1]:8443. Then localhost:3000/x or www.example.test, not ftp://a"
    assert origins_in(text) == [
        "http://example.test",
        "https://[::1]:8443",
        "http://localhost:3000",
        "https://www.example.test",
    ]
    for url in ("file:///etc/passwd", "javascript:1", "http://good.test\\@evil.test", "http://a:port", "//a"):
        assert origin_or_none(url) is None


@pytest.mark.parametrize(
    ("text", "origins"),
    [
        ("At http://shop.test add the host 10.0.0.5:6800", ["http://shop.test"]),
        ("IP 填 10.0.0.5，网段 10.0.0.0/24", []),
        ("Open 10.0.0.5:8080, then 10.0.0.6/admin", ["http://10.0.0.5:8080", "http://10.0.0.6"]),
    ],
)
def test_an_ip_address_to_type_is_no_origin(text, origins):
    assert origins_in(text) == origins


def test_a_remark_in_brackets_is_not_taken_for_the_password():
    extractor = SecretExtractor()
    assert extractor.text("Type Tea@2023 (wrong) as the password") == "Type ${secret:1} (wrong) as the password"
    assert extractor.secrets == {"1": "Tea@2023"}
