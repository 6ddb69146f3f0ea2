"""A user of one built-in provider on the shared control plane."""

import contextlib
import signal
import uuid

from support.composing import obj
from support.waiting import until
from tailplane.api import names, yamltext
from tailplane.api.objects import SECRET, Kind, dig, ref_of
from tailplane.api.secrets import secret_data
from tailplane.engine.managed.secrets import state_ref
from tailplane.kube.errors import NotFound


def install(plane, repository, *kinds):
    """Installs a Provider, and activates the CRDs whose names match `kinds`."""
    name = repository.rpartition("/")[2].partition(":")[0]
    policy = "apiextensions.crossplane.io/v1alpha1", "ManagedResourceActivationPolicy"
    plane.apply(obj(*policy, name, spec={"activate": list(kinds)}))
    spec = {"package": f"xpkg.crossplane.io/{repository}"}
    plane.condition(
        plane.apply(obj("pkg.crossplane.io/v1", "Provider", name, spec=spec)), "Healthy"
    )


@contextlib.contextmanager
def killed(plane):
    """Kills tailplane, and starts it again after the block, with no wait for its Lease."""
    plane.daemon.stop(signal.SIGKILL)
    try:
        yield
    finally:
        for lease in plane.select(
            Kind("coordination.k8s.io/v1", "Lease"), None, names.SYSTEM_NAMESPACE
        ):
            plane.delete(lease)
        plane.daemon.start()


def accept_examples(plane, folder, groups):
    """Tries each example of these groups on the API server, and returns how many there were."""
    texts = (file.read_text() for file in sorted(folder.rglob("*.yaml")))
    found = [each for text in texts for each in yamltext.load_all(text)]
    ours = [each for each in found if each["apiVersion"].startswith(groups)]
    for each in ours:
        until(lambda each=each: plane.serves(ref_of(each).type))
        each["metadata"] |= {"name": "example", "namespace": "default"}
        plane.call(plane.client.apply(each, "test", dry_run=True))
    return len(ours)


class Team:
    """Its objects are in `namespace`, or cluster-scoped if their group has no `.m.`."""

    def __init__(self, plane, api_version, namespace=None):
        self.plane = plane
        self.api_version = api_version
        self.id = f"t{uuid.uuid4().hex[:8]}"
        self.namespace = namespace or self.id
        self._is_namespaced = ".m." in api_version
        self._made = {}
        if not namespace:
            plane.apply(obj("v1", "Namespace", self.namespace))

    def __enter__(self):
        return self

    def __exit__(self, *_):
        """Lets go of what is left, so that nothing goes on polling."""
        for ref in reversed(self._made):
            if found := self.plane.get(ref):
                orphan = {"metadata": {"annotations": {"tailplane.io/deletion-policy": "Orphan"}}}
                with contextlib.suppress(NotFound):
                    self.plane.call(self.plane.client.patch(found, orphan, conditional=False))
                    self.plane.call(self.plane.client.delete(found))

    def named(self, name, **more):
        """A selector of an object in the team's namespace."""
        where = {} if self._is_namespaced else {"namespace": self.namespace}
        return {"name": f"{self.id}-{name}", **where, **more}

    def put(self, name, data, kind="Secret"):
        field = "stringData" if kind == "Secret" else "data"
        return self.plane.apply(
            obj("v1", kind, f"{self.id}-{name}", self.namespace, **{field: data})
        )

    def secret(self, name):
        found = self.plane.get(SECRET.ref(f"{self.id}-{name}", self.namespace))
        return {key: value.decode() for key, value in secret_data(found).items()}

    def state(self, resource):
        return self.plane.get(state_ref(ref_of(resource)))

    def configure(self, **spec):
        return self._apply("ProviderConfig", self.id, spec=spec)

    def add(self, kind, name, parameters, *, external=None, secret=None, **spec):
        config = {"name": self.id} | ({"kind": "ProviderConfig"} if self._is_namespaced else {})
        spec |= {"forProvider": parameters, "providerConfigRef": config}
        spec |= {"writeConnectionSecretToRef": self.named(secret)} if secret else {}
        notes = {names.EXTERNAL_NAME: external} if external else {}
        return self._apply(kind, f"{self.id}-{name}", metadata={"annotations": notes}, spec=spec)

    def make(self, *arguments, **options):
        return self.settled(self.add(*arguments, **options))

    def settled(self, resource):
        return self.plane.settled(resource)

    def edit(self, resource, **parameters):
        return self.plane.patch(resource, {"spec": {"forProvider": parameters}})

    def change(self, resource, **parameters):
        return self.settled(self.edit(resource, **parameters))

    def fails(self, resource, saying):
        return self.plane.condition(resource, "Synced", "False", saying)

    def look(self, resource):
        """Returns once a pass that began after this call has ended."""
        token = uuid.uuid4().hex
        self.plane.annotate(resource, {names.RECONCILE_REQUESTED_AT: token})
        return self.plane.wait(
            resource, lambda now: dig(now, "status", "lastHandledReconcileAt") == token
        )

    def remove(self, *resources):
        self.plane.remove(*resources)

    def reported(self, resource):
        """All that anyone who may not read Secrets can learn."""
        shown = [self.plane.get(resource), self.plane.events(resource)]
        return f"{shown} {self.plane.daemon.log}"

    def _apply(self, kind, name, **body):
        namespace = self.namespace if self._is_namespaced else None
        made = self.plane.apply(obj(self.api_version, kind, name, namespace, **body))
        self._made[ref_of(made)] = None
        return made
