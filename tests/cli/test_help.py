import copy
import re

from handrail.cli import cli
from handrail.cli.help import worded
from tests.host.harness import handrail


def test_every_command_and_option_is_explained_in_chinese():
    group = worded(copy.deepcopy(cli), "zh")
    parts = [(name, part) for name, command in group.commands.items() for part in (command, *command.params)]
    assert [(name, part.name) for name, part in parts if part.help and not re.search("[一-鿿]", part.help)] == []


def test_the_list_follows_the_language_and_cuts_nothing_short():
    assert "启动已加载" in handrail("--help", env={"LC_ALL": "zh_CN.UTF-8"}).stdout
    assert "..." not in handrail("--help").stdout.partition("Commands:")[2]
