"""What `handrail doctor --report` takes out of a message."""

import pytest

from handrail.cli.doctor.report import redact

PLACES = {
    r"C:\Users\Li Lei\.dsh": "<dsh-home>",
    r"C:\Users\Li Lei": "/home/someone",
    "/Users/li/扶手 clone/.venv": "<environment>",
}
NAMES = {"Li Lei": "<user>", "li": "<user>", "LEIS-MAC": "<machine>", "": "<machine>"}


@pytest.mark.parametrize(
    ("said", "kept"),
    [
        (r"C:\Users\Li Lei\.dsh\jev.config.json is not valid", r"<dsh-home>\jev.config.json is not valid"),
        (r"denied: 'c:\\users\\li lei\\.dsh\\a'", r"denied: '<dsh-home>\\a'"),
        ("at file:///C:/Users/Li%20Lei/.dsh/handrail/bridge/index.js:3", "at <dsh-home>/handrail/bridge/index.js:3"),
        (r"C:\Users\Li Lei cannot be written", "<path> cannot be written"),
        (r"C:\Users\Li Lei\.dsh-old\x failed", "<path> failed"),
        (r"D:\客户 (甲)\合同, 2026\a.exe did not start", "<path> did not start"),
        (r"\\server\share\Acme Ltd\dsh.exe, profile web", "<path>, profile web"),
        ("/Volumes/Acme Ltd/bin/node: gone", "<path>: gone"),
        ("无法写入/Volumes/客户/数据。", "无法写入<path>。"),
        ('File "/Users/li/扶手 clone/.venv/lib/a.py", line 3', 'File "<environment>/lib/a.py", line 3'),
        ("li on leis-mac is not in the list", "<user> on <machine> is not in the list"),
        ("no answer from https://ann:pw@proxy.acme.cn:8080/hook/abc today", "no answer from <https address> today"),
        ("the app cli_a1b2c3d4e5f6 is not in oc_0123456789abcdef", "the app <id> is not in <id>"),
        ("1/2 of DSH 0.2.1-rc.2 has /guard undo", "1/2 of DSH 0.2.1-rc.2 has /guard undo"),
    ],
)
def test_redaction(said, kept):
    assert redact(said, PLACES, NAMES) == kept


def test_a_key_goes():
    assert "0123456789abcdef" not in redact(f"401 for sk-{'0123456789abcdef' * 2}", PLACES, NAMES)
