"""The guard's events are raised by hand, so that not even a failing test opens a socket."""

import subprocess
import sys

import pytest

from tests.no_network.sitecustomize import OffLoopbackError


def test_a_connection_or_a_lookup_off_loopback_is_refused():
    sys.audit("socket.connect", None, ("127.0.0.1", 80))
    with pytest.raises(OffLoopbackError):
        sys.audit("socket.connect", None, ("192.0.2.1", 80))
    with pytest.raises(OffLoopbackError):
        sys.audit("socket.getaddrinfo", "venue.invalid", 443, 0, 0, 0)


def test_the_guard_reaches_the_processes_that_tests_start():
    code = "import sys; sys.audit('socket.getaddrinfo', 'venue.invalid', 443, 0, 0, 0)"

    finished = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=False
    )

    assert "tests may not reach venue.invalid" in finished.stderr
