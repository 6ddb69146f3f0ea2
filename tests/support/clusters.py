"""Objects for tests of provider-kubernetes and provider-helm."""

from tailplane.api import names
from tailplane.api.objects import Kind
from tailplane.api.secrets import secret_data

OBJECT = Kind("kubernetes.crossplane.io/v1alpha2", "Object")
TEAM_OBJECT = Kind("kubernetes.m.crossplane.io/v1alpha1", "Object")
RELEASE = Kind("helm.crossplane.io/v1beta1", "Release")
TEAM_RELEASE = Kind("helm.m.crossplane.io/v1beta1", "Release")
OFTEN = {names.POLL_INTERVAL: "1s"}
HOURLY = {names.POLL_INTERVAL: "1h"}


def make(kind, name, namespace=None, notes=None, **fields):
    metadata = {"name": name, "namespace": namespace, "annotations": notes}
    metadata = {key: value for key, value in metadata.items() if value}
    return {"apiVersion": kind[0], "kind": kind[1], "metadata": metadata, **fields}


def namespace(name):
    return make(("v1", "Namespace"), name)


def config_map(name, namespace="default", /, **data):
    return make(("v1", "ConfigMap"), name, namespace, data=data)


def secret(name, namespace="default", /, **data):
    return make(("v1", "Secret"), name, namespace, stringData=data)


def provider_config(group, name, namespace=None, kind="ProviderConfig", **spec):
    version = "v1beta1" if group.startswith("helm") else "v1alpha1"
    return make((f"{group}.crossplane.io/{version}", kind), name, namespace, spec=spec)


def from_secret(name, namespace, key="kubeconfig"):
    return {"source": "Secret", "secretRef": {"name": name, "namespace": namespace, "key": key}}


def wrapped(name, manifest, namespace=None, notes=None, **spec):
    spec = {"forProvider": {"manifest": manifest}, **spec}
    return make(TEAM_OBJECT if namespace else OBJECT, name, namespace, notes, spec=spec)


def texts(api, what):
    return {key: value.decode() for key, value in secret_data(api.wait(what)).items()}


def synced(plane, what):
    plane.condition(what, "Synced")
    return plane.ready(what)


def failing(plane, what, saying):
    return plane.condition(what, "Synced", "False", saying)


def look_again(plane, what, token):
    """Returns once a whole pass has run."""
    plane.annotate(what, {names.RECONCILE_REQUESTED_AT: token})
    return plane.wait(what, lambda obj: obj["status"].get("lastHandledReconcileAt") == token)
