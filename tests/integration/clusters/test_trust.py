from support.charts import Repository
from support.clusters import (
    RELEASE,
    TEAM_RELEASE,
    config_map,
    failing,
    from_secret,
    look_again,
    make,
    namespace,
    provider_config,
    secret,
    synced,
    wrapped,
)
from tailplane.api import yamltext
from tailplane.api.names import PROVIDER, SYSTEM_NAMESPACE
from tailplane.api.objects import Kind

INJECTED = {"source": "InjectedIdentity"}
RBAC = "rbac.authorization.k8s.io"


def bind(hub, account):
    subject = {"kind": "ServiceAccount", "name": account, "namespace": SYSTEM_NAMESPACE}
    role = {"apiGroup": RBAC, "kind": "ClusterRole", "name": "cluster-admin"}
    hub.apply(
        make((f"{RBAC}/v1", "RoleBinding"), account, "default", subjects=[subject], roleRef=role)
    )


def own(name):
    return {"providerConfigRef": {"kind": "ProviderConfig", "name": name}}


def test_an_object_acts_as_the_providers_account_with_the_rights_bound_to_it(hub):
    hub.apply(provider_config("kubernetes", "here", credentials=INJECTED))
    here = {"providerConfigRef": {"name": "here"}}
    account = hub.get(PROVIDER.ref("provider-kubernetes"))["status"]["currentRevision"]
    inside = hub.apply(wrapped("inside", config_map("inside"), **here))
    failing(hub, inside, f'User "system:serviceaccount:{SYSTEM_NAMESPACE}:{account}" cannot get')

    bind(hub, account)
    outside = hub.apply(wrapped("outside", config_map("outside", "kube-system"), **here))
    look_again(hub, inside, "now")
    synced(hub, inside)
    failing(hub, outside, "is forbidden")
    assert hub.get(config_map("inside"))
    hub.remove(inside, outside)


def test_helm_acts_as_the_account_that_a_runtime_config_names(hub):
    template = {"serviceAccountTemplate": {"metadata": {"name": "installer"}}}
    hub.apply(make(("pkg.crossplane.io/v1beta1", "DeploymentRuntimeConfig"), "helm", spec=template))
    hub.patch(PROVIDER.ref("provider-helm"), {"spec": {"runtimeConfigRef": {"name": "helm"}}})
    hub.wait(Kind("v1", "ServiceAccount").ref("installer", SYSTEM_NAMESPACE))
    hub.apply(provider_config("helm", "here", credentials=INJECTED))
    with Repository() as repository:
        parameters = {"chart": {"url": f"{repository.url}/demo-1.0.0.tgz"}, "namespace": "default"}
        spec = {"forProvider": parameters, "providerConfigRef": {"name": "here"}}
        obj = hub.apply(make(RELEASE, "local", spec=spec))
        failing(hub, obj, f'User "system:serviceaccount:{SYSTEM_NAMESPACE}:installer" cannot list')
        bind(hub, "installer")
        look_again(hub, obj, "now")
        synced(hub, obj)
    assert hub.get(config_map("local"))
    hub.remove(obj)


def test_a_tenant_borrows_nothing(hub, target, tmp_path):
    marker, team = tmp_path / "ran", "tenant"
    with_exec = yamltext.load(target.kubeconfig.read_text())
    with_exec["users"][0]["user"] = {"exec": {"command": "touch", "args": [str(marker)]}}
    hub.apply(namespace(team), secret("exec", team, kubeconfig=yamltext.dump(with_exec)))
    configs = {
        "injected": (INJECTED, "would borrow the control plane's identity"),
        "file": ({"source": "Filesystem", "fs": {"path": str(target.kubeconfig)}}, "would borrow"),
        "exec": (from_secret("exec", team), "user.exec would use the control plane's files"),
        "theirs": (from_secret("target", SYSTEM_NAMESPACE), f"Secret {team}/target"),
    }
    refused = []
    for name, (credentials, cause) in configs.items():
        for group in ("kubernetes.m", "helm.m"):
            hub.apply(provider_config(group, name, team, credentials=credentials))
        release = make(TEAM_RELEASE, name, team, spec={"forProvider": {"chart": {}}, **own(name)})
        refused += [(wrapped(name, config_map(name), team, **own(name)), cause), (release, cause)]
    elsewhere = {
        "apiVersion": "v1",
        "kind": "Secret",
        "name": "target",
        "namespace": SYSTEM_NAMESPACE,
    }
    for name, reference, cause in (
        (
            "far",
            {"patchesFrom": elsewhere | {"fieldPath": "data"}},
            f"to namespace {SYSTEM_NAMESPACE}",
        ),
        (
            "wide",
            {"dependsOn": {"apiVersion": "v1", "kind": "Namespace", "name": team}},
            "cluster-scoped",
        ),
    ):
        refused.append((wrapped(name, config_map(name), team, references=[reference]), cause))

    for obj, _ in refused:
        hub.apply(obj)
    for obj, cause in refused:
        failing(hub, obj, cause)
    assert not marker.exists()
    hub.remove(*(obj for obj, _ in refused))


def test_a_namespace_goes_with_its_credentials(hub, target):
    team = "leaving"
    hub.apply(namespace(team), secret("own", team, kubeconfig=target.kubeconfig.read_text()))
    for group in ("kubernetes.m", "helm.m"):
        hub.apply(provider_config(group, "own", team, credentials=from_secret("own", team)))
    with Repository() as repository:
        parameters = {"chart": {"url": f"{repository.url}/demo-1.0.0.tgz"}}
        release = make(TEAM_RELEASE, "app", team, spec={"forProvider": parameters, **own("own")})
        synced(hub, hub.apply(release))
    synced(hub, hub.apply(wrapped("plain", config_map("plain", None), team, **own("own"))))
    made = [config_map(name, team) for name in ("app", "plain")]
    assert all(map(target.get, made))

    hub.delete(namespace(team))
    hub.gone(secret("own", team))
    assert not any(map(target.get, made))
