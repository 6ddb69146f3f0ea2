"""The ServiceAccount, Service and Deployment of a Provider or Function, as Crossplane makes them.

A DeploymentRuntimeConfig is the starting point, and what it leaves out gets a default.
"""

from typing import NamedTuple

from tailplane.api.names import SYSTEM_NAMESPACE
from tailplane.api.objects import Kind, Obj, clone, dig
from tailplane.packages.reference import dns_label

ACCOUNT = Kind("v1", "ServiceAccount")
SERVICE = Kind("v1", "Service")
DEPLOYMENT = Kind("apps/v1", "Deployment")
REVISION = "pkg.crossplane.io/revision"
PORT = 9443
"""For gRPC in a function, and for webhooks in a provider."""

_CONTAINER = "package-runtime"
_CERTIFICATE = "tailplane.io/certificate"
_METRICS_PORT = 8080
_USER = {"runAsNonRoot": True, "runAsUser": 2000, "runAsGroup": 2000}


def parent_label(kind: str) -> str:
    """On pods: the name of their package."""
    return f"pkg.crossplane.io/{kind.lower()}"


def tls_secrets(kind: str, name: str) -> dict[str, str]:
    """The names of a package's Secrets, for `server` and `client`."""
    sides = ("server", "client") if kind == "Provider" else ("server",)
    return {side: f"{name}-tls-{side}" for side in sides}


class Workload(NamedTuple):
    kind: str
    name: str
    revision: Obj
    image: str
    pull_secrets: list[str]
    config: Obj
    """The spec of its DeploymentRuntimeConfig."""

    @property
    def service_name(self) -> str:
        return dig(self.config, "serviceTemplate", "metadata", "name") or dns_label(self.name)

    @property
    def account_name(self) -> str:
        named = dig(self._template, "spec", "serviceAccountName")
        return str(named or self._object(ACCOUNT, "serviceAccountTemplate")["metadata"]["name"])

    def account(self) -> Obj | None:
        """None if the pod is to use one that someone else keeps."""
        account = self._object(ACCOUNT, "serviceAccountTemplate")
        return account if account["metadata"]["name"] == self.account_name else None

    def service(self) -> Obj:
        port = {"name": self._port_name, "protocol": "TCP", "port": PORT}
        spec: Obj = {"selector": self._selector, "ports": [port | {"targetPort": port["name"]}]}
        if self.kind == "Function":
            spec["clusterIP"] = "None"  # The caller balances its calls over the pods.
            spec["ports"][0]["appProtocol"] = "tls"
        service = self._object(SERVICE, "serviceTemplate")
        service["metadata"]["name"] = self.service_name
        return service | {"spec": spec}

    def deployment(self, fingerprint: str, tls_folder: str = "/tls") -> Obj:
        """Programs read their certificates once, so a new `fingerprint` restarts them."""
        template, spec = self._template, dig(self.config, "deploymentTemplate", "spec") or {}
        pod = {"securityContext": _USER, **(template.get("spec") or {})}
        containers = pod.get("containers") or []
        given: Obj = next((each for each in containers if each.get("name") == _CONTAINER), {})
        pod["containers"] = [
            self._container(given, tls_folder),
            *(each for each in containers if each is not given),
        ]
        pod["serviceAccountName"] = self.account_name
        _add(pod, "imagePullSecrets", [{"name": name} for name in self.pull_secrets])
        volumes = [
            {"name": f"tls-{side}-certs", "secret": {"secretName": name}}
            for side, name in tls_secrets(self.kind, self.name).items()
        ]
        _add(pod, "volumes", volumes)
        metadata = template.get("metadata") or {}
        metadata["labels"] = (metadata.get("labels") or {}) | self._selector
        notes = self._scraping(pod) | (metadata.get("annotations") or {})
        metadata["annotations"] = notes | {_CERTIFICATE: fingerprint}
        ours = {
            "selector": {"matchLabels": self._selector},
            "template": {"metadata": metadata, "spec": pod},
        }
        return self._object(DEPLOYMENT, "deploymentTemplate") | {
            "spec": {"replicas": 1, **spec, **ours}
        }

    @property
    def _template(self) -> Obj:
        return clone(dig(self.config, "deploymentTemplate", "spec", "template") or {})

    @property
    def _selector(self) -> dict[str, str]:
        return {REVISION: self.revision["metadata"]["name"], parent_label(self.kind): self.name}

    @property
    def _port_name(self) -> str:
        return "grpc" if self.kind == "Function" else "webhook"

    def _object(self, kind: Kind, template: str) -> Obj:
        given = clone(dig(self.config, template, "metadata") or {})
        metadata = {"name": self.revision["metadata"]["name"], **given}
        metadata["namespace"] = SYSTEM_NAMESPACE
        return kind.as_fields() | {"metadata": metadata}

    def _container(self, given: Obj, tls_folder: str) -> Obj:
        container = {
            "name": _CONTAINER,
            "image": self.image,
            "imagePullPolicy": self.revision["spec"]["packagePullPolicy"],
            "securityContext": _USER | {"allowPrivilegeEscalation": False, "privileged": False},
            **given,
        }
        ports = {"metrics": _METRICS_PORT, self._port_name: PORT}
        _add(
            container,
            "ports",
            [{"name": name, "containerPort": at, "protocol": "TCP"} for name, at in ports.items()],
        )
        folders = {side: f"{tls_folder}/{side}" for side in tls_secrets(self.kind, self.name)}
        mounts = [
            {"name": f"tls-{side}-certs", "mountPath": folder, "readOnly": True}
            for side, folder in folders.items()
        ]
        _add(container, "volumeMounts", mounts)
        values = {f"TLS_{side.upper()}_CERTS_DIR": folder for side, folder in folders.items()}
        values[f"{self.kind.upper()}_NAME"] = self.name
        values["REVISION_NAME"] = self.revision["metadata"]["name"]
        values["REVISION_UID"] = self.revision["metadata"].get("uid", "")
        if self.kind == "Provider":
            values |= {"POD_NAMESPACE": SYSTEM_NAMESPACE, "WEBHOOK_TLS_CERT_DIR": folders["server"]}
        _add(container, "env", [{"name": name, "value": value} for name, value in values.items()])
        return container

    def _scraping(self, pod: Obj) -> dict[str, str]:
        if self.kind != "Provider":
            return {}
        port = next(each for each in pod["containers"][0]["ports"] if each.get("name") == "metrics")
        about = {"scrape": "true", "port": str(port.get("containerPort")), "path": "/metrics"}
        return {f"prometheus.io/{key}": value for key, value in about.items()}


def _add(parent: Obj, field: str, items: list[Obj]) -> None:
    """Adds the items whose names the list does not have yet."""
    given = parent.get(field) or []
    taken = [each.get("name") for each in given]
    if listed := [*given, *(each for each in items if each["name"] not in taken)]:
        parent[field] = listed
