import pytest

from handrail.core.support import masking
from handrail.core.support.masking import keep_masked, mask, mask_code


@pytest.mark.parametrize(
    ("text", "masked"),
    [
        ("API_KEY=abc123 make", "API_KEY=*** make"),
        ('{"appSecret": "abc"}', '{"appSecret": "***"}'),
        (r'curl -d "{\"password\":\"two words\"}"', r'curl -d "{\"password\":\"***\"}"'),
        ("Authorization: Bearer abc.def", "Authorization: Bearer ***"),
        ("postgres://me:hunter2@db/app", "postgres://me:***@db/app"),
        ("/tmp/sk-0123456789abcdef0123/file", "/tmp/***/file"),
        ("SECRET_KEY='two words' run", "SECRET_KEY='***' run"),
        ('{"authorization": "Basic dTpw"}', '{"authorization": "Basic ***"}'),
        ("login --password hunter2 --quiet", "login --password *** --quiet"),
        ("login --token --quiet", "login --token --quiet"),
        ("curl -s -u me:hunter2 https://a.test", "curl -s -u me:*** https://a.test"),
        ("mysql -u root -P3306 -phunter2 shop", "mysql -u root -P3306 -p*** shop"),
        ("sshpass -p hunter2 ssh box", "sshpass -p *** ssh box"),
        ("mkdir -p build", "mkdir -p build"),
        ("密码：hunter2，请登录", "密码：***，请登录"),
        ('{"webhookUrl": "https://a.test/x"}', '{"webhookUrl": "***"}'),
        ("see eyJhbGciOiJIUzI1.eyJzdWIiOiIxMjM0.c2ln now", "see *** now"),
        (f"-----BEGIN PRIVATE KEY-----\n{'A' * 64}\nQQ==\n-----END", "-----BEGIN PRIVATE KEY-----\n***\n-----END"),
        ("/src/token/parser.py", "/src/token/parser.py"),
    ],
)
def test_mask(text, masked):
    assert mask(text) == masked


def test_each_secret_can_have_its_own_label():
    assert mask("token=abc and password=de", lambda secret: f"<{len(secret)}>") == "token=<3> and password=<2>"


def test_a_known_secret_is_hidden_whatever_it_looks_like(monkeypatch):
    monkeypatch.setattr(masking, "_known", {})
    for value in ("shapeles", "$(shapeless", "too few"):
        keep_masked(value, value)
    assert mask("a shapeles b too few") == "a *** b too few"
    assert "shapeles" not in mask_code("echo $(shapeless", is_shell=True)[0]


@pytest.mark.parametrize(
    ("code", "shown", "is_whole"),
    [
        ("TOKEN=$(cat key) PASSWORD=hunter2 go", "TOKEN=$(cat key) PASSWORD=*** go", True),
        ('password="x$(rm -r x)" go', 'password="***" go', False),
        ("token=x|sh", "token=***", False),
        ("token= rm -r x", "token= *** -r x", False),
    ],
)
def test_masked_code_is_whole_only_if_nothing_hidden_could_run(code, shown, is_whole):
    assert mask_code(code, is_shell=True) == (shown, is_whole)


@pytest.mark.parametrize(
    "text",
    [
        *("DB_PASS={} a", "MYSQL_PWD={} mysql", "SECRET_KEY_BASE={}", "a --db-password {}"),
        *("docker login -u a -p {} b", "redis-cli -h a -a {} ping", "sqlcmd -P {}", "hf_{}", "rk_live_{}"),
    ],
)
def test_a_secret_is_hidden_however_it_is_given(text):
    assert "Qw3rty" not in mask(text.format("Qw3rty" * 5))


@pytest.mark.parametrize("text", ["PWD=/srv/a", "bypass=1", "pass: 12", "docker run -p 80:80 a", "hf_hub_download(a)"])
def test_what_only_resembles_one_stays(text):
    assert mask(text) == text
