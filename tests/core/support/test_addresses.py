import pytest

from handrail.core.support.addresses import is_loopback


@pytest.mark.parametrize("host", ["localhost", "app.localhost", "127.0.0.1", "127.8.0.1", "[::1]", "0.0.0.0"])
def test_this_machine(host):
    assert is_loopback(f"http://{host}:80/")


@pytest.mark.parametrize("host", ["127.example.com", "127.0.0.1.example.com", "localhost.example.com", "10.0.0.1", "["])
def test_other_machines(host):
    assert not is_loopback(f"http://{host}/")
