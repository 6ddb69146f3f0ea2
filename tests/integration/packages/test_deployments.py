"""Pulled Providers and Functions in a cluster. No pod runs: the tests report for Deployments."""

import base64

import pytest
from cryptography import x509

from support.pods import may
from support.registry import Front
from support.waiting import until
from support.xpkg import SYSTEM
from tailplane.api.objects import SECRET, clone, controller_reference, is_deleting, ref_of
from tailplane.api.secrets import secret_data
from tailplane.controllers.packages.names import DEFINITION
from tailplane.packages.workload import ACCOUNT, DEPLOYMENT, SERVICE


def deployment_of(plane, shelf, name):
    plane.condition(shelf.ref(name), "Installed")
    revision = plane.get(shelf.ref(name))["status"]["currentRevision"]
    return plane.wait(DEPLOYMENT.ref(revision, SYSTEM))


def report(plane, deployment, *conditions):
    status = {"observedGeneration": deployment["metadata"]["generation"], "conditions": conditions}
    plane.call(plane.client.update_status(plane.get(deployment), status))


def start(plane, shelf, name, tag, **spec):
    shelf.install(name, tag, **spec)
    report(
        plane,
        deployment := deployment_of(plane, shelf, name),
        {"type": "Available", "status": "True"},
    )
    plane.condition(shelf.ref(name), "Healthy")
    return deployment


def certificate(plane, name, key="tls.crt"):
    return x509.load_pem_x509_certificate(secret_data(plane.get(SECRET.ref(name, SYSTEM)))[key])


def test_a_function_gets_a_deployment_a_service_and_certificates(plane, shelf):
    digest = shelf.publish("tool", "v1", shelf.crd("Input"), kind="Function")
    config = {"name": shelf.owner}
    shelf.refused("tool", "v1", f'Config "{shelf.owner}" does not exist', runtimeConfigRef=config)
    wrong = {"template": {"spec": {"containers": [{"name": "package-runtime", "args": "--debug"}]}}}
    shelf.setting("DeploymentRuntimeConfig", deploymentTemplate={"spec": wrong})
    shelf.refused("tool", "v1", "template.spec.containers[0].args", runtimeConfigRef=config)
    container = {"name": "package-runtime", "args": ["--debug"]}
    pod = {"spec": {"containers": [{"name": "sidecar", "image": "proxy"}, container]}}
    shelf.setting(
        "DeploymentRuntimeConfig", deploymentTemplate={"spec": {"replicas": 2, "template": pod}}
    )
    function = shelf.ref("tool")
    deployment = deployment_of(plane, shelf, "tool")
    first, sidecar = deployment["spec"]["template"]["spec"]["containers"]
    assert (first["image"], first["args"]) == (f"{shelf.source('tool')}:v1@{digest}", ["--debug"])
    assert (sidecar["name"], deployment["spec"]["replicas"]) == ("sidecar", 2)
    plane.condition(function, "Healthy", "False", "is starting")
    report(plane, deployment, {"type": "Progressing", "status": "False", "message": "timed out"})
    plane.condition(function, "Healthy", "False", "timed out")
    report(plane, deployment, {"type": "Available", "status": "True"})
    plane.condition(function, "Healthy")

    service = plane.get(SERVICE.ref(function.name, SYSTEM))
    assert service["spec"]["selector"] == deployment["spec"]["selector"]["matchLabels"]
    status = shelf.revisions("tool")[0]["status"]
    assert status["endpoint"] == f"dns:///{function.name}.{SYSTEM}:9443"
    assert status["capabilities"] == ["composition"]
    server = certificate(plane, status["tlsServerSecretName"])
    server.verify_directly_issued_by(certificate(plane, "crossplane-tls-client", "ca.crt"))
    names = server.extensions.get_extension_for_class(x509.SubjectAlternativeName).value
    assert f"{function.name}.{SYSTEM}" in names.get_values_for_type(x509.DNSName)

    plane.delete(function)
    made = [deployment, service, shelf.crd("Input"), ACCOUNT.ref(ref_of(deployment).name, SYSTEM)]
    for each in (function, *made, SECRET.ref(status["tlsServerSecretName"], SYSTEM)):
        plane.gone(each)


@pytest.mark.parametrize("has_been_ours", [False, True])
def test_a_deployment_that_crossplane_has_shaped_is_replaced(plane, shelf, has_been_ours):
    shelf.publish("tool", "v1", kind="Function")
    ours = start(plane, shelf, "tool", "v1")
    template = clone(ours["spec"]["template"])
    from_label = {"fieldRef": {"fieldPath": "metadata.labels['pkg.crossplane.io/function']"}}
    template["spec"]["containers"][0]["env"] = [{"name": "FUNCTION_NAME", "valueFrom": from_label}]
    owned = {"ownerReferences": [controller_reference(shelf.revisions("tool")[0])]}
    metadata = owned if has_been_ours else {"labels": None, "annotations": None}
    plane.patch(ours, {"metadata": metadata, "spec": {"template": template}}, "crossplane")
    new = plane.wait(ours, lambda found: found["metadata"]["uid"] != ours["metadata"]["uid"])
    assert new["spec"] == ours["spec"]


def test_a_provider_gets_its_kinds_its_webhooks_and_only_its_familys_rights(plane, shelf):
    family = {"labels": {"pkg.crossplane.io/provider-family": shelf.owner}}
    shelf.publish("family", "v1.0.0", shelf.crd("ProviderConfig"), kind="Provider", metadata=family)
    conversion = {"strategy": "Webhook", "webhook": {"conversionReviewVersions": ["v1"]}}
    objects = shelf.crd("Disk", conversion=conversion), shelf.webhooks("disks")
    shelf.publish("disks", "v1", *objects, kind="Provider", metadata=family, needs={"family": "*"})
    account = start(plane, shelf, "disks", "v1")["spec"]["template"]["spec"]["serviceAccountName"]

    name = shelf.ref("disks").name
    assert plane.get(DEFINITION.ref(f"disks.{shelf.group}"))["spec"]["state"] == "Active"
    assert plane.get(DEFINITION.ref(f"providerconfigs.{shelf.group}")) is None
    converter = plane.get(objects[0])["spec"]["conversion"]["webhook"]["clientConfig"]
    checker = plane.get(ref_of(objects[1])._replace(name=f"crossplane-provider-{name}"))
    for address, path in ((converter, "/"), (checker["webhooks"][0]["clientConfig"], "/check")):
        assert address["service"] == {"name": name, "namespace": SYSTEM, "port": 9443, "path": path}
        authority = x509.load_pem_x509_certificate(base64.b64decode(address["caBundle"]))
        certificate(plane, f"{name}-tls-server").verify_directly_issued_by(authority)
    until(lambda: may(plane, account, "watch", shelf.group, "providerconfigs"))
    assert may(plane, account, "update", shelf.group, "disks")
    assert not may(plane, account, "create", "", "pods")
    assert not may(plane, account, "update", "pkg.crossplane.io", "providers")


@pytest.mark.parametrize("propagation", ["Background", "Foreground"])
def test_no_change_of_a_provider_takes_its_resources(plane, shelf, propagation):
    disk, queue = shelf.crd("Disk"), shelf.crd("Queue")
    shelf.publish("cloud", "v1", disk, queue, kind="Provider")
    shelf.publish("cloud", "v2", disk, kind="Provider")
    shelf.publish("cloud", "v3", queue, kind="Provider")
    old = start(plane, shelf, "cloud", "v1")
    resource, crd = shelf.create("Disk"), plane.get(disk)

    new = start(plane, shelf, "cloud", "v2")
    assert plane.get(old) is None
    plane.gone(queue)
    shelf.refused("cloud", "v3", "lacks kinds that are in use, and waits until")
    shelf.healthy("cloud", "v2")
    plane.delete(revision := shelf.revisions("cloud")[-1])
    plane.wait(revision, lambda again: again["metadata"]["uid"] != revision["metadata"]["uid"])

    plane.delete(provider := shelf.ref("cloud"), propagation)
    plane.condition(provider, "Installed", "False", "resources are deleted: Disk one")
    plane.settle(0.2)
    for each in (resource, crd, new):
        now = plane.get(each)
        assert now["metadata"]["uid"] == each["metadata"]["uid"] and not is_deleting(now)
    plane.delete(resource)
    for each in (crd, new):
        plane.gone(each)
    shelf.released("cloud")


def test_a_restart_needs_no_registry_and_writes_nothing(plane, shelf):
    with Front(shelf.host) as front:
        shelf.front = front.host
        shelf.publish(
            "cloud", "v1.0.0", shelf.crd("Disk"), shelf.webhooks("disks"), kind="Provider"
        )
        shelf.publish("app", "v1", shelf.xrd(), shelf.composition(), needs={"cloud": "*"})
        shelf.healthy("app", "v1")
        report(plane, deployment_of(plane, shelf, "cloud"), {"type": "Available", "status": "True"})
        plane.condition(shelf.ref("cloud"), "Healthy")
        plane.settle()
        # The garbage collector may still be patching and deleting what other tests left.
        verbs, packages = {"APPLY", "POST"}, [shelf.ref("app"), shelf.ref("cloud")]
        before = plane.writes(verbs), list(map(plane.get, packages)), len(front.calls)
        plane.restart()
        plane.settle(1)
        assert (list(map(plane.get, packages)), len(front.calls)) == before[1:]
    assert [name for name in plane.writes(verbs) - before[0] if "events" not in name] == []
