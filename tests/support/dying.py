"""A daemon that gets SIGKILL after one write about its provider. Argument: KUBECONFIG."""

import asyncio
import os
import signal
import sys

from support.cloud import Thing
from support.packages import Made
from tailplane.controllers.packages import catalog
from tailplane.controllers.settings import Settings
from tailplane.daemon.serve import serve
from tailplane.kube.connection import Connection
from tailplane.kube.transport import Transport

GROUP = "killed.example.org"
RELEASES = {
    f"example.org/made/{GROUP}:v1": Made(GROUP, "Disk"),
    f"example.org/made/{GROUP}:v2": Made(GROUP, "Disk", fields=("size", "speed")),
}
DISK = {"size": "small"}


def find_provider(image, host, pin):
    RELEASES[image].cloud.things.setdefault("one", Thing(dict(DISK)))
    return RELEASES[image]


async def send_and_die(self, method, path, *rest, send=Transport.send):
    answer = await send(self, method, path, *rest)
    is_routine = method == "GET" or "/leases" in path or "/events" in path
    if not is_routine and GROUP in f"{path}{rest}":
        print(path, flush=True)
        os.kill(os.getpid(), signal.SIGKILL)
    return answer


if __name__ == "__main__":
    catalog.find_provider, Transport.send = find_provider, send_and_die
    settings = Settings(identity="test", default_activations=())
    asyncio.run(serve(Connection.load(sys.argv[1]), settings, lambda: None))
