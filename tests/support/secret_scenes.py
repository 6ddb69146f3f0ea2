"""Each scene gives secrets to one part of the control plane, which succeeds, fails and waits.

What fails goes on failing, so that its status can be read. A scene returns edits to plan.
"""

import base64
import html
import json
import tempfile
from pathlib import Path

from support import registry
from support.charts import Repository
from support.clusters import (
    RELEASE,
    failing,
    from_secret,
    make,
    provider_config,
    secret,
    synced,
    texts,
    wrapped,
)
from support.composing import Platform, child, obj, template_step
from support.databases import PASSWORD, postgresql
from support.emulator import aws_client, aws_emulator
from support.planning import as_manifest
from support.plugins import Mock, aws_config, store_config
from support.proxy import Proxy, fail
from support.remote_function import client_secret, serving_tls
from support.steps import function, kcl
from tailplane.api import names
from tailplane.api.merge import merged
from tailplane.engine.freeze import REPORT_ONLY

HOME = names.SYSTEM_NAMESPACE
GUARDED = {"guarded": "true"}
"""Updates of what has this label wait for approval."""


class Stage:
    def __init__(self, platform, planted, stack):
        self.platform, self.plane, self.planted = platform, platform.plane, planted
        self.start = stack.enter_context
        self.emulator = self.start(aws_emulator())  # Before PostgreSQL's start moves the cache.
        self.subjects, self.waiting = [], []

    def put(self, name, **data):
        return self.plane.apply(secret(name, HOME, **data))

    def add(self, manifest):
        self.subjects.append(made := self.plane.apply(manifest))
        return made

    def resource(self, api_version, kind, name, parameters, metadata=None, **spec):
        spec |= {"forProvider": parameters, "writeConnectionSecretToRef": {"name": f"{name}-out"}}
        return self.add(obj(api_version, kind, name, HOME, metadata=metadata or {}, spec=spec))

    def learn(self, name, key):
        found = self.plane.wait(secret(name, HOME), lambda each: key in each.get("data", ()))
        self.planted.learn(f"{key} of {name}", texts(self.plane, found)[key])

    def waits(self, subject):
        failing(self.plane, subject, "tailplane approve")
        self.waiting.append(subject)

    def edited(self, subject, **spec):
        return merged(as_manifest(self.plane.get(subject)), {"spec": spec})


def cloud(stage):
    plane, planted, endpoint = stage.plane, stage.planted, stage.emulator
    proxy, key = stage.start(Proxy(endpoint)), planted.word("AWS secret key")
    config = aws_config(proxy.url)
    keys = config.secrets["credentials.secretRef"]
    keys["key"] = keys["key"].replace(b"hunter2", key.encode())
    store_config(plane, "aws", config)

    def echo(exchange):
        sent = exchange.call.body.decode()
        quoted = f"{sent} {key}" if not exchange.call.params else html.escape(f"{sent} {key}")
        return fail("InvalidParameterValue", message=f"you sent {quoted}")(exchange)

    proxy.on(lambda call: call.name == "PutParameter" and b"refused" in call.body, echo)
    proxy.on("CreateDBInstance", echo)

    def aws(service, kind, name, metadata=None, **parameters):
        api_version = f"{service}.aws.m.upbound.io/v1beta1"
        return stage.resource(api_version, kind, name, parameters, metadata)

    def parameter(name, value, **metadata):
        stage.put(name, value=value)
        source = {"type": "SecureString", "valueSecretRef": {"name": name, "key": "value"}}
        return aws("ssm", "Parameter", name, metadata, region="eu-west-1", **source)

    refused = parameter("refused", planted.key("refused parameter"))
    rotated = parameter("rotated", planted.password("parameter before"), labels=GUARDED)
    drifted = parameter("drifted", planted.password("parameter as wanted"))
    aws("iam", "User", "robot")
    access = aws("iam", "AccessKey", "access", userRef={"name": "robot"})
    generated = {"autoGeneratePassword": True, "passwordSecretRef": {"name": "db", "key": "word"}}
    sizes = {"instanceClass": "db.t3.micro", "allocatedStorage": 20, "engine": "postgres"}
    database = aws(
        "rds", "Instance", "db", region="eu-west-1", username="app", **generated, **sizes
    )

    for each in (refused, database):
        failing(plane, each, "you sent")
    for each in (rotated, drifted, access):
        synced(plane, each)
    stage.learn("db", "word")
    stage.learn("access-out", "password")
    stage.put("rotated", value=planted.password("parameter after"))
    stage.waits(rotated)
    plane.annotate(drifted, {REPORT_ONLY: "true"})
    outside = {"Value": planted.password("parameter as found"), "Type": "SecureString"}
    aws_client(endpoint, "ssm", "eu-west-1").put_parameter(
        Name="drifted", Overwrite=True, **outside
    )
    plane.annotate(drifted, {names.POLL_INTERVAL: "2s"})
    plane.condition(drifted, "Drifted")
    return [secret("drifted", HOME, value=planted.password("parameter as planned"))]


TEMPLATE = (
    """
{{- $login := getCredentialData . "login" }}
{{- $password := $login.password | toString }}
{{- $key := $login.key | toString }}
{{- $found := (index .requiredResources.found.items 0).resource.data.token | b64dec }}
{{- $detail := dig "resources" "login" "resource" "data" "made" "" .observed | b64dec }}
{{- $all := print (toJson $password) (urlquery $found) (print "app:" $found | b64enc) $detail }}
{{- if eq $xr.spec.mode "fail" }}{{ fail (print "failed with " $all (nindent 4 $key)) }}{{ end }}
apiVersion: meta.gotemplating.fn.crossplane.io/v1alpha1
kind: ClaimConditions
conditions:
  - type: Told
    status: "True"
    reason: Told
    message: {{ print $all (toYaml (dict "a" (dict "key" $key))) | toJson }}
    target: CompositeAndClaim
---
apiVersion: meta.gotemplating.fn.crossplane.io/v1alpha1
kind: CompositeConnectionDetails
data: {password: {{ b64enc $password }}}
"""
    + child(
        "login",
        "stringData: {made: {{ print (sha1sum $found) $xr.spec.mode | quote }}}",
        "Secret",
        metadata="name: {{ $xr.metadata.name }}-made\n  namespace: " + HOME,
    )
    + """{{ if eq $xr.spec.mode "label" }}"""
    + child("bad", metadata="labels: {a: {{ toJson $password }}}\n  namespace: " + HOME)
    + """{{ else if eq $xr.spec.mode "copy" }}"""
    + child("copy", "data:\n  file: |\n    tls:{{ nindent 8 $key }}", metadata="namespace: " + HOME)
    + """{{ else if eq $xr.spec.mode "yaml" }}\n---\n{{ $password }}: [{{ $key }}{{ end }}"""
)
SCRIPT = """
def compose(req, rsp):
    login = dict(req.credentials["login"].credential_data.data)
    print(login)
    rsp.results.add(severity=2, message=f"warned of {login}", target=2)
    if "apiVersion" not in req.observed.composite.resource:
        rsp.output["login"] = login["password"].decode()
    elif req.observed.composite.resource["spec"]["mode"] == "raise":
        raise ValueError(login["password"].decode(), login["key"])
"""


def functions(stage):
    plane, planted, platform = stage.plane, stage.planted, stage.platform
    stage.put("login", password=planted.password("credential"), key=planted.key("credential key"))
    stage.put("found", token=planted.password("required Secret"))
    source = {"name": "login", "namespace": HOME}
    given = {"credentials": [{"name": "login", "source": "Secret", "secretRef": source}]}
    found = {"requirementName": "found", "apiVersion": "v1", "kind": "Secret", "name": "found"}
    required = {"requirements": {"requiredResources": [found | {"namespace": HOME}]}}
    script = {"apiVersion": "python.fn.crossplane.io/v1beta1", "kind": "Script", "script": SCRIPT}
    python = {"step": "python", "functionRef": {"name": "python"}, "input": script} | given
    package = {"package": "xpkg.crossplane.io/crossplane-contrib/function-python:v0.5.0"}
    plane.apply(make(names.FUNCTION, "python", spec=package))
    platform.define("XApp", "LegacyCluster", claimNames={"kind": "App", "plural": "apps"})
    steps = template_step(TEMPLATE) | given | required, python
    platform.compose(*steps, kind="XApp", writeConnectionSecretsToNamespace=HOME)

    def claim(mode):
        spec = {"mode": mode, "writeConnectionSecretToRef": {"name": mode}}
        return stage.add(obj(platform.api_version, "App", mode, platform.namespace, spec=spec))

    causes = {
        "fail": "failed with",
        "label": "Invalid value",
        "yaml": "output",
        "raise": "ValueError",
    }
    claims = {mode: claim(mode) for mode in ("fine", *causes)}
    once = python | {"input": script | {"script": SCRIPT.replace("def compose", "def operate")}}
    spec = {"mode": "Pipeline", "pipeline": [once]}
    operation = stage.add(obj("ops.crossplane.io/v1alpha1", "Operation", "tell", spec=spec))
    for mode, cause in causes.items():
        plane.wait(claims[mode], lambda now, cause=cause: cause in str(now.get("status")))
    plane.condition(operation, "Succeeded")
    xr = plane.condition(claims["fine"], "Told")["spec"]["resourceRef"]["name"]
    stage.learn(f"{xr}-made", "made")
    return [stage.edited(claims["fine"], mode="copy"), stage.edited(claims["label"], mode="raise")]


PROGRAM = """
    import base64
    _data = option("params").requiredResources.found[0].Resource.data
    print(_data)
    assert False, "refused {} or {}".format(base64.decode(_data.password), _data)
"""


def other_runtimes(stage):
    """KCL, and a function that is called over gRPC."""
    plane, planted, platform = stage.plane, stage.planted, Platform(stage.plane)
    for name in ("for-kcl", "for-grpc"):
        stage.put(name, password=planted.password(name), key=planted.key(f"key {name}"))
    address = stage.start(serving_tls(Path(stage.start(tempfile.TemporaryDirectory()))))
    notes = {"tailplane.io/endpoint": address, "tailplane.io/tls-secret": f"{HOME}/remote"}
    plane.apply(client_secret("remote"), function("remote", annotations=notes))
    plane.apply(function("function-kcl"))

    def step(name, given, **more):
        typed = {"apiVersion": "example.org/v1", "kind": "Input", **given}
        return {"step": "only", "functionRef": {"name": name}, "input": typed, **more}

    found = {"requirementName": "found", "apiVersion": "v1", "kind": "Secret", "name": "for-kcl"}
    required = {"requiredResources": [found | {"namespace": HOME}]}
    source = {"name": "for-grpc", "namespace": HOME}
    login = [{"name": "db", "source": "Secret", "secretRef": source}]
    steps = {
        "kcl": step("function-kcl", kcl(PROGRAM), requirements=required),
        "told": step("remote", {"tell": True}, credentials=login),
        "raised": step("remote", {"raise": True}, credentials=login),
    }
    platform.define(scope="Cluster")
    for name, only in steps.items():
        chosen = {"name": platform.compose(only, name=name)["metadata"]["name"]}
        stage.subjects.append(xr := platform.create(name, crossplane={"compositionRef": chosen}))
        plane.condition(xr, "Synced", "False", "(redacted)")
    return []


def clusters(stage):
    plane, planted = stage.plane, stage.planted
    stage.put("target", kubeconfig=(kubeconfig := plane.kubeconfig.read_text()))
    planted.learn("kubeconfig", kubeconfig.partition("client-key-data")[2][60:160])
    for group in ("kubernetes", "helm"):
        plane.apply(provider_config(group, "default", credentials=from_secret("target", HOME)))

    def inline(name, value):
        return wrapped(name, secret(name, HOME, password=planted.password(value)))

    guarded = merged(inline("inline", "manifest before"), {"metadata": {"labels": GUARDED}})
    synced(plane, stage.add(guarded))
    stage.waits(plane.apply(merged(guarded, inline("inline", "manifest after"))))
    stage.put("patch", token=planted.password("patched from"))
    source = {"apiVersion": "v1", "kind": "Secret", "fieldPath": "data.token"}
    patch = {"patchesFrom": source | {"name": "patch", "namespace": HOME}}
    references = [patch | {"toFieldPath": "metadata.labels.token"}]
    patched = stage.add(
        wrapped("patched", make(("v1", "ConfigMap"), "a", HOME), references=references)
    )

    def release(name, values, labels=None):
        stage.put(name, values=json.dumps(values), set=planted.password(f"set for {name}"))
        ref = {"name": name, "namespace": HOME}
        parameters = {
            "chart": {
                "repository": stage.start(Repository()).url,
                "name": "demo",
                "version": "1.0.0",
            },
            "namespace": "default",
            "valuesFrom": [{"secretKeyRef": ref | {"key": "values"}}],
            "set": [{"name": "password", "valueFrom": {"secretKeyRef": ref | {"key": "set"}}}],
        }
        made = make(RELEASE, name, spec={"forProvider": parameters})
        return stage.add(merged(made, {"metadata": {"labels": labels}}))

    good = release("good", {"tls": {"key": planted.key("Helm values before")}}, GUARDED)
    bad = release("bad", {"labels": {"a": planted.password("Helm label")}})
    failing(plane, patched, "Invalid value")
    failing(plane, bad, "Invalid value")
    synced(plane, good)
    stage.put("good", values=json.dumps({"tls": planted.word("Helm values after")}), set="another")
    stage.waits(good)
    return [inline("inline", "manifest as planned"), stage.edited(bad, rollbackLimit=1)]


def sql(stage):
    plane, planted, server = stage.plane, stage.planted, stage.start(postgresql())
    api_version = "postgresql.sql.m.crossplane.io/v1alpha1"
    planted.learn("SQL administrator", PASSWORD)

    def role(name, login, metadata=None, **parameters):
        stage.put(f"{name}-admin", **server.login | login)
        source = {"source": "PostgreSQLConnectionSecret"}
        credentials = source | {"connectionSecretRef": {"name": f"{name}-admin"}}
        plane.apply(
            obj(api_version, "ProviderConfig", name, HOME, spec={"credentials": credentials})
        )
        config = {"kind": "ProviderConfig", "name": name}
        return stage.resource(
            api_version, "Role", name, parameters, metadata, providerConfigRef=config
        )

    stage.put("given", word=planted.password("SQL password before"))
    given = role(
        "given", {}, {"labels": GUARDED}, passwordSecretRef={"name": "given", "key": "word"}
    )
    generated = role("generated", {})
    failing(plane, role("denied", {"password": planted.password("wrong login")}), "password")
    synced(plane, given)
    synced(plane, generated)
    stage.learn("generated-out", "password")
    stage.put("given", word=planted.password("SQL password after"))
    stage.waits(given)
    return [stage.edited(generated, forProvider={"connectionLimit": 3})]


MODULE = """
variable "password" {}
variable "key" {}
variable "command" { default = "true" }
resource "terraform_data" "kept" {
  input = { password = var.password, file = "tls:\\n  ${indent(2, var.key)}" }
  provisioner "local-exec" { command = "echo $TOKEN; cat token *.tfvars*; ${var.command}" }
}
output "unmarked" { value = "db://app:${var.password}@host" }
output "hidden" {
  value     = sha1(var.password)
  sensitive = true
}
"""


def workspaces(stage):
    plane, planted, api_version = stage.plane, stage.planted, "opentofu.m.upbound.io/v1beta1"
    stage.put("files", token=planted.word("credentials file"), env=planted.password("environment"))
    file = {"filename": "token", "source": "Secret", "secretRef": {"name": "files", "key": "token"}}
    plane.apply(obj(api_version, "ProviderConfig", "default", HOME, spec={"credentials": [file]}))

    def variables(name, when):
        given = {"password": planted.password(f"{name} {when}"), "key": planted.key(f"{name} key")}
        stage.put(name, file=json.dumps(given))

    def workspace(name, metadata=None, **more):
        variables(name, "before")
        file = {"source": "SecretKey", "format": "JSON"}
        parameters = {
            "source": "Inline",
            "module": MODULE,
            "enableTofuCLILogging": True,
            "varFiles": [file | {"secretKeyRef": {"name": name, "key": "file"}}],
            "env": [{"name": "TOKEN", "secretKeyRef": {"name": "files", "key": "env"}}],
        }
        config = {"providerConfigRef": {"kind": "ProviderConfig", "name": "default"}}
        return stage.resource(api_version, "Workspace", name, parameters | more, metadata, **config)

    broken = workspace("broken", varmap={"command": "exit 3"})
    working = synced(plane, workspace("working", {"labels": GUARDED}))
    stage.learn("working-out", "hidden")
    variables("working", "after")
    stage.waits(working)
    failing(plane, broken, "exit")
    return [stage.edited(working, forProvider={"varmap": {"command": "date"}})]


def packages(stage):
    def echo(call):
        sent = call.headers["authorization"]
        message = f"you sent {sent}, or {base64.b64decode(sent.split()[1]).decode()}"
        return 403, {"errors": [{"message": message}]}

    behind = stage.start(Mock(echo)).url.removeprefix("http://")
    front = stage.start(registry.Front(behind, "Basic"))
    stage.planted.learn("pull secret", registry.PASSWORD)
    logins = {"auths": {front.host: {"auth": registry.BASIC.split()[1]}}}
    stage.put("pull", **{".dockerconfigjson": json.dumps(logins)})
    spec = {"package": f"{front.host}/team/app:v1", "packagePullSecrets": [{"name": "pull"}]}
    configuration = stage.add(obj("pkg.crossplane.io/v1", "Configuration", "app", spec=spec))
    stage.plane.condition(configuration, "Installed", "False", "you sent")
    return []


SCENES = (cloud, functions, other_runtimes, clusters, sql, workspaces, packages)
