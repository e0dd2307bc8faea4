"""Sets a fresh clone up: the virtual environment, the Python packages and the system programs.

Runs on a bare Python 3.11. With --dev it adds what the tests need, and with --bench the benchmarks' peers as well.
With --quick it installs only the Python packages that the quick tests need, which leaves out DSH.
"""

import glob
import hashlib
import importlib.util
import locale
import os
import shlex
import shutil
import subprocess
import sys
import tomllib
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
ENVIRONMENT = ROOT / ".venv"
PYTHON = ENVIRONMENT / ("Scripts/python.exe" if os.name == "nt" else "bin/python")

# Each package with the programs or files that show it is there.
TO_RUN = {"bubblewrap": ["bwrap"], "git": ["git"]}
TO_TEST = {
    "chromium": ["chromium", "chromium-browser", "google-chrome"],
    "at-spi2-core": ["/usr/libexec/at-spi-bus-launcher", "/usr/lib/at-spi-bus-launcher"],
    "binutils": ["ld"],
    "blender": ["blender"],
    "dbus": ["dbus-daemon"],
    "fcitx5": ["fcitx5"],
    "fcitx5-frontend-gtk3": ["/usr/lib/*/gtk-3.0/*/immodules/im-fcitx5.so"],
    "fcitx5-pinyin": ["/usr/share/fcitx5/addon/pinyin.conf"],
    "featherpad": ["featherpad"],
    "gtk-4-examples": ["gtk4-demo"],
    "ibus-gtk3": ["/usr/lib/*/gtk-3.0/*/immodules/im-ibus.so"],
    "ibus-libpinyin": ["/usr/share/ibus/component/libpinyin.xml"],
    "locales": ["/usr/share/i18n/charmaps/GBK.gz"],
    "mousepad": ["mousepad"],
    "npm": ["npm"],
    "openbox": ["openbox"],
    "wine": ["wine"],
    "wine64": ["/usr/lib/wine/wine64", "wine64"],
    "x11-xkb-utils": ["setxkbmap"],
    "x11-xserver-utils": ["xrandr"],
    "xdotool": ["xdotool"],
    "xvfb": ["Xvfb"],
}

TO_BENCH = {"gnome-screenshot": ["gnome-screenshot"]}  # With it, pyautogui takes its fastest screenshots.

GITEA = ENVIRONMENT / "gitea"
OLD_DSH = ENVIRONMENT / "dsh-0.1.5rc1"
MCP = ENVIRONMENT / "mcp"
MCP_FROM_NPM = ["@modelcontextprotocol/server-filesystem@2026.8.31", "mcp-server-commands@0.5.0"]
MCP_FROM_PYPI = ["mcp-server-sqlite==2025.4.25", "mcp==1.30.0"]
WIDGETS = ENVIRONMENT / "widgets"
WIDGETS_FROM_NPM = [
    "antd@5.29.3", "dayjs@1.11.23", "element-plus@2.14.9", "react@18.3.1", "react-dom@18.3.1", "sortablejs@1.15.7",
    "vue@3.5.49", "axe-core@4.14.1",
]  # fmt: skip
WINDOWS = ENVIRONMENT / "windows" / "python"  # One level higher, it would take the environment for its own.
FOR_WINE = ["av", "colorama", "hypothesis", "pytest"]
# Extensions written in Rust need this library, which Wine 8 lacks. Its one function is an older one's twin.
RANDOM_LIBRARY = "LIBRARY bcryptprimitives.dll EXPORTS ProcessPrng = advapi32.SystemFunction036"

INSTALLERS = {
    "apt-get": "apt-get update -q && DEBIAN_FRONTEND=noninteractive apt-get install -qy --no-install-recommends",
    "dnf": "dnf install -y",
    "pacman": "pacman -S --needed --noconfirm",
    "zypper": "zypper --non-interactive install",
}


def say(message, in_chinese=None):
    tag = next(filter(None, map(os.environ.get, ("LC_ALL", "LC_MESSAGES", "LANG"))), locale.setlocale(locale.LC_CTYPE))
    is_chinese = in_chinese and tag.lower().startswith(("zh", "chinese"))
    print(f"setup: {in_chinese if is_chinese else message}", file=sys.stderr, flush=True)


def fingerprint():
    wanted = hashlib.sha256(b"".join((ROOT / name).read_bytes() for name in ("pyproject.toml", "constraints.txt")))
    wanted.update(os.fsencode(ROOT))
    return wanted.hexdigest()[:16]


def project():
    return tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]


def without_the_host():
    """The arguments of two pip commands, since pip cannot be told to leave one dependency out."""
    extras = project()["optional-dependencies"].values()
    needed = [*project()["dependencies"], *(package for extra in extras for package in extra)]
    others = [package for package in needed if not package.startswith(("deepseek-harness", project()["name"]))]
    return others, ["--no-deps", "-e", "."]


def relink_source():
    """An editable install names the clone in UTF-8, and Python 3.11 reads that file in the locale's encoding."""
    for site in (ENVIRONMENT / "Lib" / "site-packages", *ENVIRONMENT.glob("lib/*/site-packages")):
        for link in site.glob("*dsh_handrail.pth"):
            if not link.read_bytes().isascii():
                link.write_text(os.path.relpath(ROOT / "src", site), encoding="ascii")


def install_packages(purpose):
    """`purpose` is run, quick or dev, and dev serves all three."""
    relink_source()
    stamp = ENVIRONMENT / f"installed-{fingerprint()}"
    if stamp.exists() and PYTHON.exists() and stamp.read_text() in (purpose, "dev"):
        return
    say(
        f"installing Handrail and its Python packages into {ENVIRONMENT}, which takes a minute or two",
        f"正在把 Handrail 及其 Python 包安装到 {ENVIRONMENT}，需要一两分钟",
    )
    # Its link leads nowhere once the Python that made it has been removed.
    venv.create(ENVIRONMENT, clear=PYTHON.is_symlink() and not PYTHON.exists(), with_pip=True, symlinks=os.name != "nt")
    for packages in {"run": [["-e", "."]], "quick": without_the_host(), "dev": [["-e", ".[dev]"]]}[purpose]:
        install = [PYTHON, "-m", "pip", "install", "-q", "-c", "constraints.txt", *packages]
        subprocess.run(install, cwd=ROOT, check=True, stdout=sys.stderr)
        relink_source()
    stamp.write_text(purpose)


def is_there(sign):
    return shutil.which(sign) or (os.path.isabs(sign) and glob.glob(sign))


def install_programs(packages):
    """Whether all of them are there afterwards."""
    missing = [package for package, signs in packages.items() if not any(map(is_there, signs))]
    if not missing:
        return True
    installer = next((command for program, command in INSTALLERS.items() if shutil.which(program)), None)
    if installer is None:
        say(f"please install these with your package manager: {' '.join(missing)}")
        return False
    command = ["sh", "-c", f"{installer} {' '.join(missing)}"]
    if os.geteuid() != 0:
        if (
            not shutil.which("sudo")
            or subprocess.run(["sudo", "-n", "true"], capture_output=True, check=False).returncode
        ):
            names, line = " ".join(missing), f"sudo {shlex.join(command)}"
            say(f"no rights to install {names}. Please run: {line}", f"没有权限安装 {names}。请运行：{line}")
            return False
        command.insert(0, "sudo")
    say(f"installing {' '.join(missing)}: {shlex.join(command)}")
    return subprocess.run(command, stdout=sys.stderr, check=False).returncode == 0


def install_from_conda(name, folder, *what):
    """Whether it worked."""
    installer = next(filter(shutil.which, ("micromamba", "mamba", "conda")), None)
    command = [installer or "micromamba", "create", "-qy", "-p", str(folder), "-c", "conda-forge", *what]
    if installer is None:
        say(f"the tests need {name}. Install micromamba and run: {shlex.join(command)}")
        return False
    say(f"installing {name}: {shlex.join(command)}")
    return subprocess.run(command, stdout=sys.stderr, check=False).returncode == 0


def install_gitea():
    """Whether it is there afterwards. Debian has no package for it."""
    if (GITEA / "bin" / "gitea").exists() or shutil.which("gitea"):
        return True
    return install_from_conda("Gitea (or `gitea` 1.25 on your path)", GITEA, "gitea=1.25.5")


def install_old_dsh():
    """Whether it is there afterwards. The tests see what Handrail does on a host that it does not support."""
    install = [PYTHON, "-m", "pip", "install", "-q", "--no-deps", "--target", OLD_DSH]
    wheel = "deepseek-harness-runtime-bin==0.1.5rc1"
    return OLD_DSH.exists() or subprocess.run([*install, wheel], stdout=sys.stderr, check=False).returncode == 0


def install_mcp_servers():
    """Whether they are there afterwards. The one from PyPI gets a Python of its own, since it needs an older SDK."""
    stamp, wanted = MCP / "installed", " ".join(MCP_FROM_NPM + MCP_FROM_PYPI)
    if stamp.exists() and stamp.read_text() == wanted:
        return True
    say(f"installing the MCP servers that the tests use into {MCP}")
    venv.create(MCP / "python", with_pip=True, symlinks=True)
    steps = (
        [MCP / "python/bin/python", "-m", "pip", "install", "-q", *MCP_FROM_PYPI],
        ["npm", "install", "--silent", "--ignore-scripts", "--prefix", MCP, *MCP_FROM_NPM],
    )
    if any(subprocess.run(step, stdout=sys.stderr, check=False).returncode for step in steps):
        return False
    stamp.write_text(wanted)
    return True


def install_widgets():
    """Whether they are there afterwards. The tests load these component libraries, and axe, into a browser."""
    stamp, wanted = WIDGETS / "installed", " ".join(WIDGETS_FROM_NPM)
    if stamp.exists() and stamp.read_text() == wanted:
        return True
    say(f"installing the component libraries that the tests use into {WIDGETS}")
    step = ["npm", "install", "--silent", "--ignore-scripts", "--prefix", WIDGETS, *WIDGETS_FROM_NPM]
    if subprocess.run(step, stdout=sys.stderr, check=False).returncode:
        return False
    stamp.write_text(wanted)
    return True


def install_windows_python():
    """Whether it is there afterwards, with Handrail and its packages, for Wine to run."""
    if not (WINDOWS / "python.exe").exists() and not install_from_conda(
        "Python for Windows", WINDOWS, "--platform", "win-64", "python=3.11"
    ):
        return False
    shutil.rmtree(WINDOWS / "lib", ignore_errors=True)  # Conda's pip, laid out for Linux; it would hide `Lib`.
    site = WINDOWS / "Lib" / "site-packages"
    stamp = site / f"installed-{fingerprint()}"
    if stamp.exists() and (WINDOWS / "bcryptprimitives.dll").exists():
        return True
    say(f"installing the Windows builds of the Python packages into {WINDOWS}")
    needed = project()["dependencies"]
    # pip reads markers for this system, not the target.
    packages = [package.partition(";")[0] for package in needed if "linux" not in package] + FOR_WINE
    target = ["--target", site, "--platform", "win_amd64", "--python-version", "3.11", "--only-binary", ":all:"]
    install = [PYTHON, "-m", "pip", "install", "-q", "--upgrade", "-c", "constraints.txt", *target, *packages]
    (exports := WINDOWS / "bcryptprimitives.def").write_text(RANDOM_LIBRARY)
    link = ["ld", "-m", "i386pep", "--shared", "-e", "0", "-o", exports.with_suffix(".dll"), exports]
    if any(subprocess.run(step, cwd=ROOT, stdout=sys.stderr, check=False).returncode for step in (install, link)):
        return False
    (site / "handrail.pth").write_text(os.path.relpath(ROOT / "src", site))
    stamp.touch()
    return True


def main():
    purpose = "quick" if "--quick" in sys.argv else "dev" if "--dev" in sys.argv else "run"
    dev = purpose == "dev"
    if importlib.util.find_spec("ensurepip") is None:
        sys.exit("setup: this Python cannot make a virtual environment. Please run: sudo apt-get install python3-venv")
    try:
        install_packages(purpose)
    except OSError as error:
        say(f"{error}. Use a clone that you can write to.", f"{error}。请使用你有写入权限的克隆目录。")
        sys.exit(1)
    except subprocess.CalledProcessError:
        say(
            "pip failed. If it could not reach its index, set PIP_INDEX_URL to a mirror and try again.",
            "pip 安装失败。如果是无法连接软件源，请把 PIP_INDEX_URL 设为镜像地址后重试。",
        )
        sys.exit(1)
    # Without a program Handrail still starts, and `handrail doctor` says what is lost. The tests need them all.
    if sys.platform == "linux" and not install_programs(TO_RUN | (TO_TEST if dev else {})) and dev:
        sys.exit(1)
    if sys.platform == "linux" and "--bench" in sys.argv and not install_programs(TO_BENCH):
        sys.exit(1)
    if dev and not (install_gitea() and install_widgets()):
        sys.exit(1)
    if (
        dev
        and sys.platform == "linux"
        and not (install_old_dsh() and install_mcp_servers() and install_windows_python())
    ):
        sys.exit(1)


if __name__ == "__main__":
    main()
