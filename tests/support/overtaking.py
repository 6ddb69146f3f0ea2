"""Makes a delete overtake a finalizer: an admission webhook holds it once it has found none."""

import base64
import contextlib
import json
import threading
from concurrent.futures import ThreadPoolExecutor

from support.composing import obj
from support.plugins import Mock
from support.serving import loopback_tls
from support.waiting import until
from tailplane.api.objects import kind_of, ref_of


@contextlib.contextmanager
def overtaking_delete(api, target):
    """The delete of `target` is under way during the block, and ends with it."""
    reviewed, held, released = (threading.Event() for _ in range(3))

    def review(call):
        asked = json.loads(call.body)
        request = asked.pop("request")
        reviewed.set()
        if not request["dryRun"]:
            held.set()
            released.wait()
        return 200, asked | {"response": {"uid": request["uid"], "allowed": True}}

    def is_reviewed():
        api.call(api.client.try_delete(ref_of(target)))
        return reviewed.is_set()

    authority, tls = loopback_tls()
    with Mock(review, tls) as server, ThreadPoolExecutor(1) as pool:
        configuration = api.apply(_configuration(target, server.url, authority))
        try:
            until(is_reviewed)
            deleting = pool.submit(api.delete, target)
            until(held.is_set)
            yield
        finally:
            released.set()
            api.delete(configuration)
        deleting.result()
    assert api.get(target) is None


def _configuration(target, url, authority):
    rule = {"apiGroups": [kind_of(target).group], "apiVersions": ["*"], "resources": ["*"]}
    uid = target["metadata"]["uid"]
    webhook = {
        "name": "overtaking.example.org",
        "clientConfig": {"url": url, "caBundle": base64.b64encode(authority).decode()},
        "rules": [rule | {"operations": ["DELETE"]}],
        "matchConditions": [{"name": "target", "expression": f'oldObject.metadata.uid == "{uid}"'}],
        "admissionReviewVersions": ["v1"],
        "sideEffects": "None",
        "timeoutSeconds": 30,
        "failurePolicy": "Ignore",
    }
    return obj(
        "admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration", uid, webhooks=[webhook]
    )
