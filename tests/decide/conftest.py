import pytest

from tests.typesafe import TypeSafe


@pytest.fixture
def server(monkeypatch):
    with TypeSafe() as server:
        for name, value in server.env.items():
            monkeypatch.setenv(name, value)
        yield server
