"""Refuses every connection off loopback, in the tests and in the processes that they start."""

import ipaddress
import sys


class OffLoopbackError(RuntimeError):
    pass


def check_host(host):
    name = host.decode() if isinstance(host, bytes) else host
    if name in (None, "", "localhost"):
        return
    try:
        if ipaddress.ip_address(name).is_loopback:
            return
    except ValueError:
        pass
    raise OffLoopbackError(f"tests may not reach {name}")


def audit(event, arguments):
    if event in ("socket.getaddrinfo", "socket.gethostbyname"):
        check_host(arguments[0])
    elif event in ("socket.connect", "socket.sendto") and isinstance(arguments[1], tuple):
        check_host(arguments[1][0])


sys.addaudithook(audit)
