import json
import subprocess

import pytest

from support.composing import Platform, child, obj
from support.plane import TAILPLANE
from support.planning import RBAC, user_kubeconfig
from support.waiting import until
from tailplane.api import yamltext

PASSWORD = "correct-horse"
OUTER = "".join(
    [
        *(child(f"map-{n}", metadata=f"name: map-{n}") for n in range(5)),
        child("login", f"stringData: {{password: {PASSWORD}}}", "Secret", metadata="name: login"),
        child("inner", "spec: {}", "Inner", "{{ $xr.apiVersion }}", "name: inner", ready=None),
    ]
)


@pytest.fixture(scope="module")
def stalled(plane):
    platform = Platform(plane)
    platform.define()
    platform.define("Inner")
    platform.compose('{{ fail "no \\x1b[2J<size> is given" }}', kind="Inner")
    platform.compose(OUTER)
    plane.condition(platform.create(), "Ready", "False", "is given")
    yield platform
    platform.remove()


@pytest.fixture
def trace(plane, stalled, command):
    def run(*arguments, kubeconfig=plane.kubeconfig, spelling=("trace",)):
        return command(*spelling, *arguments, "-n", stalled.namespace, "--kubeconfig", kubeconfig)

    return run


def test_the_tree_ends_with_the_deepest_cause_and_what_to_try(trace, stalled):
    here, out = stalled.namespace, trace(f"app.{stalled.group}/one").out
    lines = out.splitlines()
    assert lines[0].split() == ["NAME", "SYNCED", "READY", "STATUS"]
    assert lines[1].split()[:5] == ["App/one", f"({here})", "True", "False", "Creating:"]
    assert lines[2].split()[:4] == ["├─", "Inner/inner", f"({here})", "False"]
    assert lines[8].split() == ["└─", "Secret/login", f"({here})", "-", "-"]
    assert lines[10].startswith(f"Cause: Inner {here}/inner, since 2")
    assert "<size> is given" in lines[10]
    assert lines[11].startswith(f"Next:  `tailplane explain inner.{stalled.group}/inner -n {here}`")
    assert len(lines) == 12
    assert "\x1b" not in out
    assert trace(f"apps.v1.{stalled.group}", "one", spelling=("beta", "trace")).out == out
    assert trace(f"App.{stalled.group}", spelling=("resource", "trace")).out == out


def test_the_other_formats_have_the_same_tree_and_no_secret(plane, trace, stalled):
    applied = {"kubectl.kubernetes.io/last-applied-configuration": PASSWORD}
    secret = plane.annotate(obj("v1", "Secret", "login", stalled.namespace), applied)
    texts = {
        form: trace(f"app.{stalled.group}/one", "-o", form).out
        for form in ("wide", "json", "yaml", "dot")
    }
    for text in texts.values():
        assert PASSWORD not in text
        assert secret["data"]["password"] not in text
    tree = json.loads(texts["json"])
    assert [each["object"]["kind"] for each in tree["children"]][:2] == ["Inner", "ConfigMap"]
    assert [each["object"]["kind"] for each in tree["causes"]] == ["Inner"]
    assert yamltext.load(texts["yaml"])["causes"] == tree["causes"]
    assert texts["dot"].count("n1--") == 7
    assert 'label="Name: App/one\\nApiVersion: ' in texts["dot"]
    assert texts["wide"].split()[:2] == ["NAME", "RESOURCE"]
    assert len(json.loads(trace(f"app.{stalled.group}", "-o", "json").out)["items"]) == 1


def test_the_right_to_get_is_enough_and_the_rest_is_marked(plane, trace, stalled):
    rule = {"apiGroups": ["", stalled.group], "verbs": ["get"]}
    rules = [rule | {"resources": ["apps", "inners", "configmaps"]}]
    role = {"apiGroup": RBAC, "kind": "Role", "name": "get"}
    subjects = [{"apiGroup": RBAC, "kind": "User", "name": "gina"}]
    plane.apply(
        obj(f"{RBAC}/v1", "Role", "get", stalled.namespace, rules=rules),
        obj(f"{RBAC}/v1", "RoleBinding", "get", stalled.namespace, roleRef=role, subjects=subjects),
    )
    arguments, theirs = (f"app.{stalled.group}/one", "-o", "json"), user_kubeconfig(plane, "gina")
    own = until(lambda: trace(*arguments, kubeconfig=theirs).out)
    for text in (own, trace(*arguments, "--as", "gina").out):
        errors = [each["error"] for each in json.loads(text)["children"] if "error" in each]
        assert len(errors) == 1
        assert 'secrets "login" is forbidden' in errors[0]


def test_a_kind_that_shares_its_name_with_one_of_kubernetes(plane, platform, command):
    platform.define("Secret")
    where = ("-n", platform.namespace, "--kubeconfig", plane.kubeconfig)
    platform.create("both", "Secret")
    until(lambda: "Secret/both" in command("trace", "secret/both", *where).out)
    plane.apply(obj("v1", "Secret", "both", platform.namespace))
    assert (
        f"secret.{platform.group}/both, secret.v1/both"
        in command("trace", "secret/both", *where).err
    )
    shown = json.loads(command("trace", "secret.v1/both", "-o", "json", *where).out)
    assert shown["object"]["apiVersion"] == "v1"
    assert command("unfreeze", "secret/both", *where).status == 0


def test_a_package_is_shown_with_its_revision(plane, trace):
    plane.condition(obj("pkg.crossplane.io/v1", "Function", "function-auto-ready"), "Healthy")
    lines = trace("function.pkg/function-auto-ready").out.splitlines()
    assert lines[0].split() == ["NAME", "VERSION", "INSTALLED", "HEALTHY", "STATE", "STATUS"]
    assert lines[1].split()[:4] == ["Function/function-auto-ready", "v0.1.0", "True", "True"]
    assert lines[2].split()[2:6] == ["v0.1.0", "-", "True", "Active"]
    options = ("--show-package-revisions=none", "--show-package-runtime-configs")
    bare = trace("function.pkg/function-auto-ready", *options)
    assert len(bare.out.splitlines()) == 2


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["nothing/one"], "has no kind nothing"),
        (["composition/absent"], "Composition absent does not exist"),
        (["app/one", "two"], "given twice"),
        (["app/one/two"], "give KIND"),
        (["app", "--watch"], "follows one object"),
        (["deployment"], "there is no deployment in namespace"),
    ],
)
def test_mistakes_are_named(trace, arguments, said):
    result = trace(*arguments)
    assert result.status == 1
    assert said in result.err


def test_watch_shows_each_change_and_ends_with_the_object(plane, platform):
    platform.define()
    xr = plane.condition(platform.create(), "Synced", "False")
    arguments = [f"app.{platform.group}/one", "-w", "-n", platform.namespace]
    command = [TAILPLANE, "trace", *arguments, "--kubeconfig", plane.kubeconfig]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as watching:
        try:
            assert any("Next:  Apply a Composition" in line for line in watching.stdout)
            platform.compose(child("map"))
            assert any("Available" in line for line in watching.stdout)
            plane.delete(xr)
            assert watching.wait(60) == 0
        finally:
            watching.kill()


def test_status_counts_what_fails_and_tells_each_cause_once(plane, trace, stalled):
    result = trace("--detailed-exitcode", spelling=("status",))
    assert result.status == 2
    assert result.out.startswith("The control plane runs, led by ")
    assert ["XRs", "0", "0", "2", "0"] in map(str.split, result.out.splitlines())
    assert f"Cause: Inner {stalled.namespace}/inner, since " in result.out
    assert f"Cause: App {stalled.namespace}/" not in result.out
    found = json.loads(trace("-o", "json", spelling=("status",)).out)
    assert found["counts"]["packages"]["ready"] >= 4
    assert "Inner" in [each["object"]["kind"] for each in found["causes"]]


def test_status_says_what_the_caller_may_not_read(plane, trace):
    out = trace(kubeconfig=user_kubeconfig(plane, "nora"), spelling=("status",)).out
    assert "Not counted (you may not list it): " in out
    assert "control plane runs" not in out


def test_kinds_and_names_are_completed(plane, stalled, command, monkeypatch):
    monkeypatch.setattr("tailplane.cli.object_completion.PATIENCE", 60)

    def completed(text):
        where = ("-n", stalled.namespace, f"--kubeconfig={plane.kubeconfig}")
        return command("completion", "--words", "trace", *where, text).out.split()

    assert completed("inne") == ["inner/"]
    assert f"inner.{stalled.group}/" in completed("inner.")
    assert completed("inner/") == ["inner/inner"]
