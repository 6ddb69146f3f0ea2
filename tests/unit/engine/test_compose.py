import pytest

from tailplane.api.composite import composed_refs
from tailplane.api.errors import Retry, Stop
from tailplane.api.function import Requirements, Resource, ResourceSelector, Response, Result, State
from tailplane.api.objects import Kind
from tailplane.engine.composite.children import generated_name
from tailplane.engine.composite.compose import compose
from tailplane.engine.composite.definition import CompositeType
from tailplane.engine.composite.program import Program, compile_program
from tailplane.engine.memory import MemoryReader
from tailplane.engine.pipeline import PipelineStep, Run

APP = Kind("x.io/v1", "App")
CLUSTER_BUCKET = Kind("s3.io/v1", "Bucket")


class ScopedReader(MemoryReader):
    async def is_namespaced(self, kind):
        return kind != CLUSTER_BUCKET


async def decide(function, reader=None, **metadata):
    xr = {"apiVersion": "x.io/v1", "kind": "App", "metadata": {"name": "a", "uid": "1", **metadata}}
    reader = reader or ScopedReader()
    program = Program(APP, (PipelineStep("only", function),))
    return await compose(xr, CompositeType(APP), program, Run(), reader, None, 0)


def returning(**resources):
    return lambda _: Response(State(resources={n: Resource(r) for n, r in resources.items()}))


def bucket(group="s3.io", **spec):
    return {"apiVersion": f"{group}/v1", "kind": "Bucket", "spec": {"forProvider": {}, **spec}}


@pytest.mark.parametrize(
    ("given", "stored"),
    [
        (bucket(), {"deletionPolicy": "Orphan"}),
        (bucket(deletionPolicy="Delete"), {"deletionPolicy": "Delete"}),
        (
            bucket("s3.m.io"),
            {"managementPolicies": ["Observe", "Create", "Update", "LateInitialize"]},
        ),
        (bucket(managementPolicies=["Observe", "Delete"]), {"managementPolicies": ["Observe"]}),
    ],
)
async def test_a_deletion_policy_reaches_resources_that_have_none(given, stored):
    decision = await decide(
        returning(b=given), annotations={"tailplane.io/deletion-policy": "Orphan"}
    )
    assert decision.children["b"].desired["spec"] == {"forProvider": {}, **stored}


@pytest.mark.parametrize(
    ("resources", "message"),
    [
        ({"b": {"kind": "Bucket"}}, '"b": apiVersion is missing'),
        ({"b": bucket() | {"metadata": {"name": "Not Valid"}}}, '"b": metadata.name'),
        ({"b": bucket() | {"metadata": {"labels": []}, "kind": 1}}, '"b": kind'),
    ],
)
async def test_a_malformed_resource_is_named(resources, message):
    with pytest.raises(Stop, match=message):
        await decide(returning(**resources))


async def test_one_object_under_two_names_is_applied_once():
    twin = bucket() | {"metadata": {"name": "same"}}
    decision = await decide(returning(b=twin, a=twin))
    assert {name: each.problem for name, each in decision.children.items()} == {
        "a": None,
        "b": 'Bucket same is "a" already',
    }


def asking(name):
    return Response(requirements=Requirements({"r": ResourceSelector("v1", "ConfigMap", name)}))


async def test_a_failed_look_up_fails_the_step():
    class Failing(MemoryReader):
        async def get(self, ref):
            raise Retry("the server is down")

    with pytest.raises(Retry, match='step "only": the server is down'):
        await decide(lambda _: asking("x"), Failing())


async def test_requirements_that_never_settle_are_stopped():
    names = iter(range(100))
    with pytest.raises(Stop, match="requirements still changed"):
        await decide(lambda _: asking(str(next(names))))


def test_generated_names_fit_a_label_and_differ_by_resource():
    first, second = (generated_name("x" * 80, "uid", name) for name in "ab")
    assert (len(first), first[:51]) == (63, "x" * 50 + "-")
    assert first != second


def stored(kind, name, **body):
    return {"apiVersion": kind.api_version, "kind": kind.kind, "metadata": {"name": name}, **body}


def listing(*children, **metadata):
    """An XR with these in its `resourceRefs`. None is a place that Crossplane v1 held free."""
    refs = [
        {"apiVersion": "s3.io/v1", "kind": "Bucket", **(each["metadata"] if each else {})}
        for each in children
    ]
    xr = stored(APP, "a", spec={"crossplane": {"resourceRefs": refs}})
    return xr | {"metadata": {"name": "a", "uid": "1", **metadata}}


async def test_a_namespaced_xr_cannot_observe_what_is_outside_its_namespace():
    secret = {"name": "admin", "namespace": "platform"}
    theirs = stored(CLUSTER_BUCKET, "theirs", spec={"writeConnectionSecretToRef": secret})
    xr = listing(theirs, namespace="team")
    theirs["metadata"]["annotations"] = {"crossplane.io/composition-resource-name": "b"}
    password = {"apiVersion": "v1", "kind": "Secret", "metadata": secret, "data": {"k": "c2VjcmV0"}}
    reader = ScopedReader([theirs, password])
    seen = {}

    def look(request):
        seen.update(request.observed.resources)
        return Response(State())

    program = Program(APP, (PipelineStep("only", look),))
    decision = await compose(xr, CompositeType(APP), program, Run(), reader, None, 0)
    assert (seen, decision.dropped) == ({}, [])


@pytest.mark.parametrize("names", [("z", "y", "x"), ("z", None, "x")])
async def test_children_of_unnamed_templates_keep_their_places_until_they_are_annotated(names):
    children = [name and stored(CLUSTER_BUCKET, name) for name in names]
    reader = ScopedReader(filter(None, children))
    composes = {"apiVersion": APP.api_version, "kind": APP.kind}
    templates = [{"base": bucket()}] * 3
    program = compile_program({"spec": {"compositeTypeRef": composes, "resources": templates}})
    xr = listing(*children)

    for _ in range(2):  # The XR is stored each time, but a freeze or a crash holds its children.
        decision = await compose(xr, CompositeType(APP), program, Run(), reader, None, 0)
        found = [each.current for each in decision.children.values()]
        assert found == children
        xr = decision.xr
        listed = {each.get("name") for each in xr["spec"]["crossplane"]["resourceRefs"]}
        assert {each.desired["metadata"]["name"] for each in decision.children.values()} <= listed


def test_a_v1_xr_may_have_a_field_of_its_own_named_crossplane():
    spec = {"crossplane": {"version": "2.0"}, **listing(stored(APP, "b"))["spec"]["crossplane"]}
    assert composed_refs(stored(APP, "a", spec=spec)) == [CLUSTER_BUCKET.ref("b")]


async def test_an_xr_that_lost_its_references_finds_its_children_stage_by_stage():
    def staged(request):
        seen, desired = request.observed.resources, {"first": Resource(bucket())}
        if "first" in seen:
            desired["second"] = Resource(bucket("other.io"))
        return Response(State(resources=desired), results=[Result("Normal", f"saw {len(seen)}")])

    def child(name, group="s3.io", uid="1"):
        metadata = {
            "name": f"random-{name}",
            "namespace": "team",
            "labels": {"crossplane.io/composite": "a"},
            "annotations": {"crossplane.io/composition-resource-name": name},
            "ownerReferences": [{"controller": True, "uid": uid}],
        }
        return bucket(group) | {"metadata": metadata}

    first, second, dropped = child("first"), child("second", "other.io"), child("dropped")
    reader = MemoryReader([first, second, dropped, child("of-a-nested-xr", uid="2")])
    metadata = {"name": "a", "namespace": "team", "uid": "1"}
    xr = {"apiVersion": "x.io/v1", "kind": "App", "metadata": metadata, "status": {}}
    program, run = Program(APP, (PipelineStep("only", staged),)), Run()

    decision = await compose(xr, CompositeType(APP), program, run, reader, None, 0)

    assert [each.current for each in decision.children.values()] == [first, second]
    assert decision.dropped == [dropped]
    assert len(composed_refs(decision.xr)) == 3
    assert [result.message for _, result in run.results] == ["saw 3"]
