"""Plans for XRs, claims, Compositions and XRDs."""

import json

import pytest

from support.cluster import kubectl
from support.composing import CONFIG_MAP, child, obj, template_step
from support.planning import as_manifest, fields, only, plan, write_manifests
from tailplane.api.objects import Kind, ref_of
from tailplane.engine.plan import applying

SIZED = child("a", "data: {size: '{{ $xr.spec.size }}', edition: EDITION}")


def composition(platform, *texts, kind="App"):
    spec = {
        "compositeTypeRef": {"apiVersion": platform.api_version, "kind": kind},
        "mode": "Pipeline",
        "pipeline": [template_step(text, f"step-{n}") for n, text in enumerate(texts)],
    }
    name = f"{kind.lower()}.{platform.group}"
    return obj("apiextensions.crossplane.io/v1", "Composition", name, spec=spec)


def app(platform, name="one", **spec):
    return obj(platform.api_version, "App", name, platform.namespace, spec=spec)


def started(platform, text=SIZED, **spec):
    platform.define()
    platform.compose(text)
    return platform.plane.ready(platform.create(**spec))


def test_an_edit_shows_old_and_new_values_and_changes_nothing(plane, platform):
    xr = started(platform, size=1)
    before = platform.children(xr)["a"]
    assert not plan(plane, app(platform, size=1)).changes

    report = plan(plane, app(platform, size=2))
    assert fields(only(report, "App")) == {"spec.size": (1, 2)}
    change = only(report, "ConfigMap")
    assert (change.action, change.resource, fields(change)) == (
        "update",
        "a",
        {"data.size": ("1", "2")},
    )
    assert change.objects[0].name == ref_of(before).name
    assert (plane.get(xr), plane.get(before)) == (xr, before)
    assert not plane.select(Kind("tailplane.io/v1alpha1", "Plan"))


def test_an_xr_is_not_paused_by_a_field_that_would_pause_a_managed_resource(plane, platform):
    started(platform, size=1)
    report = plan(plane, app(platform, size=2, managementPolicies=[]))
    assert fields(only(report, "ConfigMap")) == {"data.size": ("1", "2")}


def test_a_composition_is_planned_for_every_xr_with_equal_changes_grouped(plane, platform):
    platform.define()
    platform.compose(SIZED + child("old", "data: {a: b}"))
    platform.compose(SIZED, name="other")
    count = applying.EXACT_TRIALS // 2 + 10
    usual = {"compositionRef": {"name": f"app.{platform.group}"}}
    xrs = [platform.create(f"app-{n}", size=n, crossplane=usual) for n in range(count)]
    xrs.append(
        platform.create("other", crossplane={"compositionRef": {"name": f"other.{platform.group}"}})
    )
    xrs.append(platform.create("pinned", crossplane=usual | {"compositionUpdatePolicy": "Manual"}))
    for xr in xrs:
        plane.ready(xr)

    new = SIZED.replace("EDITION", "second") + child("new", "data: {of: {{ $xr.metadata.name }}}")
    report = plan(plane, composition(platform, new))
    changed, dropped = only(report, "ConfigMap", "a"), only(report, "ConfigMap", "old")
    assert fields(changed) == {"data.edition": ("EDITION", "second")}
    assert (len(changed.objects), dropped.action, len(dropped.objects)) == (count, "delete", count)
    created = [fields(each) for each in report.changes if each.action == "create"]
    assert sorted(each["data.of"][1] for each in created) == sorted(
        f"app-{n}" for n in range(count)
    )


def test_a_whole_new_platform_is_planned_through_claims_and_nested_xrs(plane, platform):
    def xrd(kind, **more):
        spec = {"type": "object", "properties": {"size": {"type": "integer", "default": 3}}}
        schema = {"openAPIV3Schema": {"type": "object", "properties": {"spec": spec}}}
        version = {"name": "v1", "served": True, "referenceable": True, "schema": schema}
        names = {"kind": kind, "plural": f"{kind.lower()}s"}
        body = {"group": platform.group, "names": names, "versions": [version], **more}
        name = f"{names['plural']}.{platform.group}"
        return obj("apiextensions.crossplane.io/v1", "CompositeResourceDefinition", name, spec=body)

    inner = child("inner", "spec: {size: {{ add1 $xr.spec.size }}}", "Inner", platform.api_version)
    data = "data: {size: '{{ $xr.spec.size }}', hash: {{ sha256sum $xr.metadata.uid | quote }}}"
    manifests = [
        obj("v1", "Namespace", "not-yet"),
        xrd("App", claimNames={"kind": "Ask", "plural": "asks"}),
        xrd("Inner"),
        composition(platform, inner),
        composition(platform, child("leaf", data, metadata="namespace: not-yet"), kind="Inner"),
    ]
    report = plan(plane, *manifests, obj(platform.api_version, "Ask", "shop", "not-yet", spec={}))
    assert {each.action for each in report.changes} == {"create"}
    assert only(report, "App").objects[0].name == "shop-*"
    assert fields(only(report, "ConfigMap")) == {"data.hash": (None, "?"), "data.size": (None, "4")}
    assert not plane.serves(Kind(platform.api_version, "App"))

    wrong = obj(platform.api_version, "Ask", "shop", "not-yet", spec={"size": "big"})
    assert "spec.size" in only(plan(plane, *manifests, wrong), "Ask").error


def test_random_values_are_unknown(plane, platform):
    started(platform, size=1)
    text = SIZED + child("b", "data: {fixed: x, salt: {{ randAlpha 12 | quote }}}")
    change = only(plan(plane, composition(platform, text)), "ConfigMap")
    assert fields(change) == {"data.fixed": (None, "x"), "data.salt": (None, "?")}


@pytest.mark.parametrize(
    ("text", "kind", "saying"),
    [
        ('{{ fail "too big" }}', "App", "too big"),
        (child("a", "data: {'no good': x}"), "ConfigMap", "no good"),
        (child("a", "", "Job", "batch/v1"), "Job", "forbidden"),
        (child("a", "", "Nope", "nowhere.example.org/v1"), "App", "does not serve"),
    ],
)
def test_what_would_fail_is_refused_and_nothing_is_dropped(plane, platform, text, kind, saying):
    started(platform, SIZED + child("other"), size=1)
    report = plan(plane, composition(platform, text))
    assert saying in only(report, kind).error
    assert not report.count("delete")


def test_a_kind_that_a_package_of_the_plan_may_bring_is_no_refusal(plane, platform):
    started(platform, size=1)
    spec = {"package": "registry.example.org/team/provider-later:v1.0.0"}
    provider = obj("pkg.crossplane.io/v1", "Provider", "provider-later", spec=spec)
    later = composition(platform, child("a", "", "Later", "later.example.org/v1"))
    report = plan(plane, provider, later)
    assert not report.count("refuse")
    assert "may come with a package" in only(report, "App").notes[0]


def test_what_reads_a_changed_object_is_planned_too(plane, platform):
    name = platform.namespace
    config = obj("apiextensions.crossplane.io/v1beta1", "EnvironmentConfig", name, data={"v": "a"})
    plane.apply(config)
    wanted = {
        "requirementName": "c",
        "name": name,
        **{k: config[k] for k in ("apiVersion", "kind")},
    }
    text = child("a", "data: {v: {{ (index .requiredResources.c.items 0).resource.data.v }}}")
    xr = started(platform, template_step(text) | {"requirements": {"requiredResources": [wanted]}})
    change = only(plan(plane, config | {"data": {"v": "b"}}), "ConfigMap")
    assert (fields(change), change.objects[0].owner) == ({"data.v": ("a", "b")}, str(ref_of(xr)))


def test_secrets_are_masked_wherever_they_flow(plane, platform):
    secret = obj("v1", "Secret", "s", platform.namespace, stringData={"p": "old-hunter2"})
    plane.apply(secret)
    source = {"name": "s", "namespace": platform.namespace}
    read = '{{ $p := toString (getCredentialData . "c").p }}'
    text = read + child("a", "data: {url: 'db://u:{{ $p }}@host'}")
    text += child("b", "stringData: {hash: {{ sha256sum $p | quote }}}", "Secret")
    credentials = [{"name": "c", "source": "Secret", "secretRef": source}]
    started(platform, template_step(text) | {"credentials": credentials})

    report = plan(plane, secret | {"stringData": {"p": "new-hunter2"}})
    assert fields(only(report, "Secret", "")) == {"data.p": "*"}
    assert fields(only(report, "Secret", "b")) == {"data.hash": "*"}
    assert fields(only(report, "ConfigMap")) == {"data.url": ("db://u:(redacted)@host",) * 2}
    assert "hunter2" not in repr(report)


def test_deleting_an_xrd_and_narrowing_its_schema_show_their_approvals(plane, platform):
    xrd = as_manifest(platform.define())
    platform.define("Database")
    platform.compose(child("db", "spec: {forProvider: {}}", "Database", platform.api_version))
    plane.ready(platform.create(size=1))

    report = plan(plane, delete=[xrd])
    assert {(c.kind, c.action, bool(c.approval)) for c in report.changes} == {
        (kind, "delete", True) for kind in (xrd["kind"], "App", "Database")
    }
    xrd["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["properties"]["spec"] = {
        "type": "object"
    }
    change = only(plan(plane, xrd), xrd["kind"])
    assert change.approval and change.notes == [f"- App {platform.namespace}/one: spec.size"]


@pytest.mark.parametrize("way", ["--server-side=false", "--server-side"])
def test_a_removed_field_shows_however_it_was_applied(plane, platform, way):
    before = obj(*CONFIG_MAP, "c", platform.namespace, data={"a": "1", "b": "2"})
    kubectl(plane.kubeconfig, "apply", way, "--field-manager=ci", "-f-", stdin=json.dumps(before))
    plane.patch(before, {"data": {"theirs": "3"}, "metadata": {"labels": {"a": "b"}}}, "other")
    report = plan(plane, before | {"data": {"a": "1"}})
    assert fields(only(report, "ConfigMap")) == {"data.b": ("2", None)}


def test_the_command_takes_files_kustomizations_and_a_base(plane, platform, command, tmp_path):
    xr = started(platform, size=1)
    other = plane.ready(platform.create("two", size=1))
    for folder, objects in {"old": [xr, other], "new": [app(platform, size=2)]}.items():
        bare = (
            app(platform, each["metadata"]["name"], size=each["spec"]["size"]) for each in objects
        )
        write_manifests(tmp_path / folder / "apps.yaml", *bare)
        (tmp_path / folder / "kustomization.yaml").write_text("resources: [apps.yaml]")

    def run(*arguments):
        return command("plan", "--kubeconfig", plane.kubeconfig, "--detailed-exitcode", *arguments)

    same = run("-f", tmp_path / "old")
    assert (same.status, same.out) == (0, "No changes.\n")
    text = run("-f", tmp_path / "new", "--base", tmp_path / "old")
    assert text.status == 2
    assert '~ data.size: "1" -> "2"' in text.out and "Plan: 2 to update, 2 to delete." in text.out
    markdown = run("-k", tmp_path / "new", "--base", tmp_path / "old", "-o", "markdown")
    assert markdown.out.startswith("### Plan: 2 to update, 2 to delete.\n\n```diff\n- delete")
    deleted = json.loads(run("-f", tmp_path / "new", "--delete", "-o", "json").out)
    assert [(c["action"], c["kind"]) for c in deleted["changes"]] == [
        ("delete", "App"),
        ("delete", "ConfigMap"),
    ]

    typo = write_manifests(tmp_path / "typo.yaml", obj(*CONFIG_MAP, "c", dta={}))
    refused = run("-f", typo)
    assert refused.status == 1 and f"{typo}:1" in refused.out and "dta" in refused.out
