import re
import tomllib
from pathlib import Path

import pytest
from packaging.requirements import Requirement

from handrail.dsh.compatibility import BUNDLED, LOSSES, HostRecord, is_newer_than_bundled, standing_of
from handrail.dsh.patches import BRIDGE

PROJECT = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text(encoding="utf-8"))["project"]
HOST = [Requirement(line) for line in PROJECT["dependencies"] if line.startswith("deepseek-harness")]


@pytest.mark.parametrize(
    ("standing", "versions"),
    [
        ("older", ["0.1.5-rc.1", "0.2.0", "0.2.1-alpha.9", "0.2.1-rc.1"]),
        ("supported", ["0.2.1-rc.2", "0.2.1-rc.10", "0.2.1", "0.2.2-alpha.2", "0.2.3-rc.1", "0.2.3+build.5"]),
        ("newer", ["0.2.4-alpha.1", "0.2.10", "0.10.0", "1.0.0"]),
        ("unknown", [None, "", "nightly"]),
    ],
)
def test_standing(standing, versions):
    assert {standing_of(version) for version in versions} == {standing}


def test_the_bundled_version_is_the_pinned_one():
    assert [BUNDLED in package.specifier for package in HOST] == [True, True]
    assert [is_newer_than_bundled(version) for version in (BUNDLED, "0.2.1", None)] == [False, True, False]


def test_every_seam_that_the_bridge_looks_for_has_its_loss_in_words():
    survey = (BRIDGE / "seams.js").read_text(encoding="utf-8").split("export function survey")[1].split("\n}")[0]
    slots = (BRIDGE / "client.js").read_text(encoding="utf-8").split("const SLOTS")[1].split("}")[0]
    assert set(re.findall(r"^ +(\w+): ", survey + slots, re.MULTILINE)) - {"window"} == LOSSES.keys()


@pytest.mark.parametrize(
    ("version", "page", "told"),
    [
        ("0.2.2", {"sidebar": True, "other": False}, None),
        ("0.2.2", {"sidebar": False}, ("sidebar and live view are missing", False)),
        ("0.3.0", {}, ("newer than Handrail knows, and no seam is missing", True)),
        ("0.2.0", {}, ("older than Handrail supports", False)),
    ],
)
def test_what_the_page_is_told(tmp_path, version, page, told):
    (record := HostRecord(tmp_path)).saw_server(executable="dsh", version=version, seams={"gate": True})
    check = record.saw_page(page)
    assert check is None if told is None else (told[0] in check.detail.en, check.optional) == (True, told[1])


@pytest.mark.parametrize(
    ("system", "machine", "version", "has_wheel"),
    [
        ("linux", "x86_64", "#1 SMP Debian 6.1.0-13", True),
        ("linux", "aarch64", "#22-Ubuntu SMP", True),
        ("win32", "AMD64", "10.0.22631", True),
        ("win32", "ARM64", "10.0.26100", False),
        ("darwin", "x86_64", "Darwin Kernel Version 19.6.0: Tue Jun 21 21:18:39 PDT 2022", False),
        ("darwin", "arm64", "Darwin Kernel Version 22.6.0: Wed Jul  5 22:22:05 PDT 2023", False),
        ("darwin", "arm64", "Darwin Kernel Version 23.0.0: Fri Sep 15 14:41:43 PDT 2023", True),
        ("darwin", "x86_64", "Darwin Kernel Version 25.1.0: Mon Oct 20 19:22:22 PDT 2025", True),
    ],
)
def test_the_host_is_required_only_where_it_has_a_wheel(system, machine, version, has_wheel):
    there = {"sys_platform": system, "platform_machine": machine, "platform_version": version}
    assert [package.marker.evaluate(there) for package in HOST] == [has_wheel] * 2
