import os

import pytest
from hypothesis import given
from hypothesis import strategies as st

from handrail.decide.picking import pick
from tests.world import write_files

PRIVATE = [
    ".env",
    ".env.local",
    "prod.env",
    "id_rsa",
    "certs/site.pem",
    ".git/config",
    ".npmrc",
    "aws-credentials.json",
]
PLAIN = ["package.json", "README.md", "src/app.py", "scripts/run.sh", "docs/设计 说明.md", "Makefile", "docs/README.md"]


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    root = tmp_path_factory.mktemp("picking").resolve()
    write_files(root / "project", dict.fromkeys([*PRIVATE, *PLAIN, "logo.png", "../outside.txt"], "text\n"))
    write_files(root / "project", {"huge.txt": "x" * (256 * 1024 + 1)})
    (root / "project/link.txt").symlink_to(root / "outside.txt")
    (root / "project/up").symlink_to(root)
    os.mkfifo(root / "project/pipe.txt")
    return root / "project"


def names(request, folder):
    return [os.path.relpath(file.path, folder) for file in pick(request, str(folder), str(folder)).files]


@pytest.mark.parametrize(
    ("request_", "expected"),
    [
        ("Which DEPENDENCIES are there?", ["package.json"]),
        ("这个项目用的什么框架", ["package.json"]),
        ("what's in PACKAGE.JSON", ["package.json"]),
        ("Summarise the readme.", ["README.md"]),
        ("看看README里写了啥", ["README.md"]),
        ("项目说明里提到的依赖", ["README.md", "package.json"]),
        ("What does src/app.py do?", ["src/app.py"]),
        ('Explain "./src/app.py".', ["src/app.py"]),
        ("解释一下@src/app.py。", ["src/app.py"]),
        ("What does scripts/run.sh do?", ["scripts/run.sh"]),
        ("Which scripts does src/app.py call?", ["src/app.py"]),
        ("总结docs/设计 说明.md的要点", ["docs/设计 说明.md"]),
        ("What is in docs/README.md?", ["docs/README.md"]),
        ("Compare Makefile and src/app.py", ["Makefile", "src/app.py"]),
        ("What is in missing/README.md?", []),
        ("What are the dependencies in Cargo.toml?", []),
        ("What does `src/app.py` do?", ["src/app.py"]),
        ("Why does src/app.py not run?", ["src/app.py"]),
        ("src/app.py 为什么不能运行？", ["src/app.py"]),
        ("Why is it slow? Do not read src/app.py", []),
        ("How are you?", []),
        ("", []),
        *(
            (f"README {spoiler}", [])
            for spoiler in ("\nx", "; x", "`x`", "HTTPS://x", "x" * 240, "don’t", "Run", "然后")
        ),
        *((f"What is in {name}?", []) for name in (*PRIVATE, "logo.png", "huge.txt", "pipe.txt", "src")),
        *(
            (f"What is in {name}?", [])
            for name in ("link.txt", "../outside.txt", "up/outside.txt", "up/project/Makefile")
        ),
    ],
)
def test_what_a_request_picks(project, request_, expected):
    assert names(request_, project) == expected


@pytest.mark.parametrize("manifest", ["pyproject.toml", "Cargo.toml", "go.mod"])
def test_other_manifests(tmp_path, manifest):
    write_files(tmp_path, {manifest: ""})
    assert names("有哪些依赖", tmp_path.resolve()) == [manifest]


@pytest.mark.parametrize(
    ("request_", "is_choice"),
    [
        ("Only the scripts, rather than the README", True),
        ("看依赖就行，不用看项目说明", True),
        ("The scripts and the README", False),
        ("Only the titles of both the scripts and the README", False),
    ],
)
def test_a_backend_is_asked_only_about_a_contrast_between_two_large_files(tmp_path, request_, is_choice):
    write_files(tmp_path, dict.fromkeys(["package.json", "README.md"], "x" * 8000))
    picked = pick(request_, *[str(tmp_path.resolve())] * 2)
    assert (picked.is_choice, len(picked.files)) == (is_choice, 2 * is_choice)


PIECES = [*PRIVATE, *PLAIN, "../", "./", "up/", "outside.txt", "link.txt", " ", "readme", "的", "\0", "\ud800", "\\"]


@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=8).map("".join))
def test_no_request_picks_anything_but_plain_files_of_the_workspace(project, request_):
    assert set(names(request_, project)) <= set(PLAIN)
