"""A real Gitea on loopback, with the user `tester`, the repository `demo` and the issues alpha, beta and gamma."""

import os
import socket
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import httpx

from tests.waiting import TIMEOUT, eventually

PASSWORD = "Zq7&pass w0rd+/x"
PROGRAMS = Path(sys.prefix, "gitea", "bin")

_SETTINGS = """
RUN_MODE = prod
I_AM_BEING_UNSAFE_RUNNING_AS_ROOT = true
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = {port}
ROOT_URL = http://127.0.0.1:{port}/
OFFLINE_MODE = true
DISABLE_SSH = true
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
[security]
INSTALL_LOCK = true
[picture]
DISABLE_GRAVATAR = true
[cron.update_checker]
ENABLED = false
[actions]
ENABLED = false
"""


@contextmanager
def gitea(folder, port=0):
    """Yields a client for its API, signed in. `client.origin` is its address."""
    with socket.create_server(("127.0.0.1", port)) as probe:
        port = probe.getsockname()[1]
    settings = folder / "custom/conf/app.ini"
    settings.parent.mkdir(parents=True)
    settings.write_text(_SETTINGS.format(port=port))
    path = f"{PROGRAMS}{os.pathsep}{os.environ['PATH']}"
    env = {**os.environ, "HOME": str(folder), "GITEA_WORK_DIR": str(folder), "PATH": path}
    command, quiet = ["gitea", "-c", settings], {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL, "env": env}
    user = ["--username", "tester", "--password", PASSWORD, "--email", "tester@example.test"]
    subprocess.run([*command, "migrate"], check=True, **quiet)
    subprocess.run([*command, "admin", "user", "create", *user, "--must-change-password=false"], check=True, **quiet)
    origin = f"http://127.0.0.1:{port}"
    with (
        subprocess.Popen([*command, "web"], **quiet) as server,
        httpx.Client(
            base_url=f"{origin}/api/v1", auth=("tester", PASSWORD), trust_env=False, timeout=TIMEOUT
        ) as client,
    ):
        try:
            eventually(lambda: _status(client), equals=200)
            client.post("/user/repos", json={"name": "demo"}).raise_for_status()
            for title in ("alpha", "beta", "gamma"):
                client.post("/repos/tester/demo/issues", json={"title": title}).raise_for_status()
            client.origin = origin
            yield client
        finally:
            server.terminate()


def _status(client):
    try:
        return client.get("/version").status_code
    except httpx.TransportError as error:
        return error
