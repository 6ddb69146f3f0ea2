import json
import socket
import subprocess
import sys

import pytest

from support.telemetry import free_ports
from tailplane.packages.loopback import on_loopback

# It only binds, and never listens, so nothing is open even if the addresses stay as they are.
BINDS = """
import json, socket, sys
found = []
for host, port in json.loads(sys.argv[1]):
    bound = socket.socket(socket.AF_INET6 if ":" in host else socket.AF_INET)
    bound.bind((host, port))
    found.append(bound.getsockname()[:2])
print(json.dumps(found))
"""


def bound(asked, ports):
    command = [sys.executable, "-c", BINDS, json.dumps(asked)]
    return json.loads(on_loopback(lambda: subprocess.check_output(command), ports))


@pytest.mark.skipif(sys.platform != "linux", reason="seccomp is Linux's")
def test_a_program_binds_only_loopback_and_ports_of_its_own():
    given, private = free_ports(2)
    asked = [("0.0.0.0", 9443), ("0.0.0.0", 8080), ("127.0.0.1", private)]
    served, other, own = bound(asked, {9443: given})
    assert (served, own) == (["127.0.0.1", given], ["127.0.0.1", private])
    assert other[0] == "127.0.0.1" and other[1] != 8080
    if socket.has_dualstack_ipv6():
        assert bound([("::", 9443)], {9443: given}) == [["::ffff:127.0.0.1", given]]
    with socket.socket() as ours:
        ours.bind(("0.0.0.0", private))
        assert ours.getsockname() == ("0.0.0.0", private)
