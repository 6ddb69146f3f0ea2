"""A blocking client for tests that drive a control plane as its users would."""

import asyncio
import json
import re
import threading
import time
from collections import Counter

from support.waiting import until
from tailplane.api import conditions, yamltext
from tailplane.api.merge import merged
from tailplane.api.objects import Ref, kind_of, ref_of
from tailplane.kube.client import Client
from tailplane.kube.connection import Connection
from tailplane.kube.errors import UnknownKind

TIMEOUT = 60
_REQUESTS = re.compile(r"^apiserver_request_total\{(.*)\} (\S+)$", re.MULTILINE)
_WRITE_VERBS = {"POST", "PUT", "PATCH", "APPLY", "DELETE"}


class Api:
    """Objects may be given as dicts or as YAML text, and named by a `Ref` or by themselves."""

    def __init__(self, kubeconfig):
        self.kubeconfig = kubeconfig
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()
        self.client = self.call(self._connect())

    async def _connect(self):
        return Client(Connection.load(self.kubeconfig))

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.call(self.client.transport.close())
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    def call(self, coroutine):
        return asyncio.run_coroutine_threadsafe(coroutine, self._loop).result()

    def apply(self, *given, manager="test", user=None):
        """Applies in order, waiting for each kind to be served, and returns the last object."""
        client = self.client.acting_as(user) if user else self.client
        for each in given:
            for obj in yamltext.load_all(each) if isinstance(each, str) else [each]:
                until(lambda obj=obj: self.serves(kind_of(obj)))
                stored = self.call(client.apply(obj, manager))
        return stored

    def serves(self, kind):
        try:
            return bool(self.call(self.client.discovery.resource(kind)))
        except UnknownKind:
            return False

    def get(self, what):
        ref = what if isinstance(what, Ref) else ref_of(what)
        return self.call(self.client.get(ref)) if self.serves(ref.type) else None

    def select(self, kind, labels=None, namespace=None):
        return self.call(self.client.select(kind, labels, namespace))

    def patch(self, what, patch, manager="test"):
        return self.call(self.client.patch(self.get(what), patch, manager, conditional=False))

    def annotate(self, what, notes):
        return self.patch(what, {"metadata": {"annotations": notes}})

    def delete(self, what, propagation="Background"):
        self.call(self.client.delete(self.get(what), propagation))

    def wait(self, what, check=bool, timeout=TIMEOUT):
        """The object, once it exists and passes `check`."""
        deadline = time.monotonic() + timeout
        while not ((obj := self.get(what)) and check(obj)):
            assert time.monotonic() < deadline, f"still this after {timeout} s:\n{_brief(obj)}"
            time.sleep(0.05)
        return obj

    def condition(self, what, name, status="True", saying="", timeout=TIMEOUT):
        """The object, once it has this condition for its current generation."""

        def has(obj):
            found = conditions.find(obj, name) or {}
            generation = obj["metadata"].get("generation")
            return (
                found.get("status") == status
                and saying in found.get("message", "")
                and found.get("observedGeneration", generation) == generation
            )

        return self.wait(what, has, timeout)

    def ready(self, what, timeout=TIMEOUT):
        return self.condition(what, "Ready", timeout=timeout)

    def settled(self, what, timeout=TIMEOUT):
        self.condition(what, "Synced", timeout=timeout)
        return self.ready(what)

    def remove(self, *objects):
        for each in objects:
            self.delete(each)
        for each in objects:
            self.gone(each)

    def gone(self, what, timeout=TIMEOUT):
        until(lambda: self.get(what) is None, timeout)

    def events(self, what):
        """The messages of the object's events."""
        uid = self.get(what)["metadata"]["uid"]
        found = self.select(Ref("v1", "Event", "", "").type)
        return [event["message"] for event in found if event["involvedObject"].get("uid") == uid]

    def history(self, first):
        """Every version of an object after `first`, which must have changed since."""
        start, end = (each["metadata"]["resourceVersion"] for each in (first, self.get(first)))

        async def watch():
            found = []
            async for batch in self.client.watch(kind_of(first), start):
                found += (json.loads(line)["object"] for line in batch)
                if any(each["metadata"]["resourceVersion"] == end for each in found):
                    break
            return [e for e in found if e["metadata"].get("uid") == first["metadata"]["uid"]]

        return self.call(watch())

    def writes(self, verbs=_WRITE_VERBS):
        """The API server's own count of writes, by `resource.group/subresource`, without Leases."""
        counted = Counter()
        text = self.call(self.client.transport.send("GET", "/metrics")).decode()
        for listed, value in _REQUESTS.findall(text):
            about = dict(re.findall(r'(\w+)="([^"]*)"', listed))
            if about["verb"] in verbs and about["resource"] != "leases":
                name = f"{about['resource']}.{about['group']}".strip(".")
                counted[f"{name}/{about['subresource']}".strip("/")] += int(float(value))
        return counted

    def settle(self, quiet=0.5):
        """Waits until nothing has been written for `quiet` seconds, and returns the counts."""
        seen = [None]

        def still():
            time.sleep(quiet)
            seen.append(self.writes())
            return seen[-1] == seen[-2]

        until(still)
        return seen[-1]


def _brief(obj):
    return yamltext.dump(obj and merged(obj, {"metadata": {"managedFields": None}}))
