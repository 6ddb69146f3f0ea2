import base64
import json

import pytest

from support.api import Api
from support.composing import Platform, child, obj, template_step
from support.planning import bind, user_kubeconfig
from support.waiting import until
from tailplane.api.errors import Failure
from tailplane.api.objects import ref_of
from tailplane.engine.plan.explanation import Question
from tailplane.engine.plan.report import VERSION, Request
from tailplane.workflows.plan.exchange import answer_to

TOKEN = "tr0ub4dor-and-3"
FIRST = "".join(
    [
        '{{ $token := (getCredentialData . "api").token | toString }}',
        child(
            "map", "data: {size: draft, tier: gold, url: 'x/{{ $token }}'}", metadata="name: map"
        ),
        child("login", "stringData: {password: made-up-here}", "Secret", metadata="name: login"),
    ]
)
RESIZE = {
    "step": "resize",
    "functionRef": {"name": "function-patch-and-transform"},
    "input": {
        "apiVersion": "pt.fn.crossplane.io/v1beta1",
        "kind": "Resources",
        "resources": [
            {
                "name": "map",
                "patches": [
                    {"fromFieldPath": "spec.size", "toFieldPath": "data.size"},
                    {
                        "type": "ToCompositeFieldPath",
                        "fromFieldPath": "data.tier",
                        "toFieldPath": "status.tier",
                    },
                ],
            }
        ],
    },
}
CHECK = template_step('{{ if eq $xr.spec.size "huge" }}{{ fail "too big" }}{{ end }}', "check")


@pytest.fixture(scope="module")
def team(plane):
    made = Platform(plane)
    made.define(status={"tier": {"type": "string"}})
    plane.apply(obj("v1", "Secret", "api", made.namespace, stringData={"token": TOKEN}))
    source = {"name": "api", "namespace": made.namespace}
    credentials = [{"name": "api", "source": "Secret", "secretRef": source}]
    made.compose(template_step(FIRST, "render") | {"credentials": credentials}, RESIZE, CHECK)
    plane.wait(made.create(size="small"), lambda xr: xr.get("status", {}).get("tier"))
    yield made
    made.remove()


@pytest.fixture
def explain(plane, team, command):
    def run(*arguments, kubeconfig=plane.kubeconfig):
        return command("explain", *arguments, "-n", team.namespace, "--kubeconfig", kubeconfig)

    return run


def test_each_step_that_touches_a_field_is_shown_and_the_last_is_named(explain):
    assert [line for line in explain("cm/map", "data.size").out.splitlines()[1:] if line] == [
        'Step "render"',
        "  adds map",
        '    + data.size: "draft"',
        'Step "resize"',
        "  changes map",
        '    ~ data.size: "draft" -> "small"',
        'Step "check": no change',
        'Step "resize" has the last word on data.size.',
    ]
    origin = json.loads(explain("configmap/map", "data.tier", "-o", "json").out)["origin"]
    assert origin["step"] == "render"


def test_a_field_of_the_xr_and_one_that_no_step_sets(plane, team, explain):
    assert 'Step "resize" has the last word' in explain(f"app.{team.group}/one", "status").out
    plane.patch(obj("v1", "ConfigMap", "map", team.namespace), {"data": {"s": "1"}}, "by-hand")
    assert explain("cm/map", "data.s").out.endswith("sets data.s. It was written by by-hand.\n")


@pytest.mark.parametrize("output", ["text", "json"])
def test_no_secret_is_shown(team, explain, output):
    out = explain(f"app.{team.group}/one", "-o", output).out
    assert "x/(redacted)" in out
    assert "stringData.password" in out
    for secret in (TOKEN, base64.b64encode(TOKEN.encode()).decode(), "made-up-here"):
        assert secret not in out


def test_a_pipeline_that_fails_is_shown_as_far_as_it_gets(plane, team, explain):
    plane.condition(team.create("two", size="huge"), "Synced", "False", "too big")
    result = explain(f"app.{team.group}/two")
    assert result.status == 1
    assert '"draft" -> "huge"' in result.out
    assert 'pipeline step "check"' in result.out.partition("It fails: ")[2]


def test_a_tenant_learns_only_what_they_could_read(plane, team, explain):
    theirs = user_kubeconfig(plane, "tom", "explorers")
    bind(plane, team.namespace, "explorers", "tailplane-plan")
    bind(
        plane,
        team.namespace,
        "explorers",
        f"crossplane:composite:apps.{team.group}:aggregate-to-view",
    )

    def seen():
        return explain(f"app.{team.group}/one", kubeconfig=theirs).out

    out = until(seen)
    assert "may not read: 2" in out
    assert "small" not in out
    bind(plane, team.namespace, "explorers", "view")
    out = until(lambda: "may not read: 1" in (out := seen()) and out)
    assert '-> "small"' in out
    assert "draft" not in out
    assert "password" not in out


def test_a_role_in_a_namespace_opens_no_cluster_scoped_xr(plane, platform):
    here = platform.namespace
    platform.define(scope="Cluster")
    platform.compose(child("a", "data: {v: not-for-tenants}", metadata=f"namespace: {here}"))
    xr = ref_of(plane.ready(platform.create()))
    viewer = f"crossplane:composite:apps.{platform.group}:aggregate-to-view"
    bind(plane, here, "locals", viewer, "view", "tailplane-plan")
    request = Request(VERSION, namespace=here, explain=Question(xr._replace(namespace=here)))

    def answer():
        try:
            return api.call(answer_to(api.client, request)).decode()
        except Failure as refusal:
            return "cannot create a Plan" not in str(refusal) and str(refusal)

    with Api(user_kubeconfig(plane, "lou", "locals")) as api:
        assert until(answer).startswith("you may not read App")


def test_whoever_may_not_read_the_xr_is_told_nothing(plane, team, explain):
    bind(plane, team.namespace, "viewers", "tailplane-plan", "view")
    theirs = user_kubeconfig(plane, "vera", "viewers")
    until(lambda: "you may not read App" in explain("cm/map", kubeconfig=theirs).err)


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["secret/api"], "no XR composes"),
        (["cm/map", "a[["], "cannot parse"),
        (["cm"], "KIND/NAME"),
    ],
)
def test_mistakes_are_named(explain, arguments, said):
    result = explain(*arguments)
    assert result.status == 1
    assert said in result.err
