import pytest

from support.remote_function import client_secret, serving, serving_tls
from support.steps import function, run_step
from tailplane.api.errors import Retry, Stop, Wait
from tailplane.api.function import Resource
from tailplane.embedded import pki
from tailplane.runners.runner import Functions

BUCKET = Resource({"kind": "Bucket", "spec": {"region": "eu-west-1", "size": 6}}, ready=True)


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    with serving_tls(tmp_path_factory.mktemp("server")) as address:
        yield address


@pytest.fixture
def functions():
    with Functions() as functions:
        yield functions


def revision(name, state, endpoint):
    return {
        "apiVersion": "pkg.crossplane.io/v1",
        "kind": "FunctionRevision",
        "metadata": {"name": name, "labels": {"pkg.crossplane.io/package": "ours"}},
        "spec": {"desiredState": state},
        "status": {"endpoint": endpoint},
    }


def at(address, **annotations):
    notes = {f"tailplane.io/{key.replace('_', '-')}": text for key, text in annotations.items()}
    return function("ours", annotations={"tailplane.io/endpoint": address} | notes)


async def test_the_active_revision_is_called_over_mutual_tls(functions, address):
    revisions = revision("a", "Inactive", "unused"), revision("b", "Active", f"dns:///{address}")
    response = await run_step(functions, function("ours"), {}, *revisions, client_secret())
    assert response.desired.resources == {"bucket": BUCKET}
    assert response.ttl == 60
    assert response.context["schemas"] is True


async def test_the_tag_follows_the_request(functions, address):
    named = at(address, tls_secret="crossplane-system/mine")
    secret = client_secret("mine")
    first, same, other = [
        (await run_step(functions, named, {"n": n}, secret)).context["tag"] for n in (1, 1, 2)
    ]
    assert first == same != other


@pytest.mark.parametrize("side", ["signer", "trusted"])
async def test_a_foreign_authority_fails_until_the_secret_is_replaced(functions, address, side):
    foreign = client_secret(**{side: pki.new_authority("other")})
    with pytest.raises(Retry, match=f'Function "ours" at {address}: UNAVAILABLE'):
        await run_step(functions, at(address), {}, foreign)
    assert (await run_step(functions, at(address), {}, client_secret())).desired.resources


async def test_a_slow_function_is_given_up_on(functions, address):
    with pytest.raises(Retry, match=r"did not answer within 0\.2 s"):
        await run_step(functions, at(address, timeout="200ms"), {"sleep": 30}, client_secret())


async def test_an_answer_past_the_limit_is_refused(functions, address):
    limit, secret = 16 << 20, client_secret()
    assert (await run_step(functions, at(address), {"padding": limit - 1000}, secret)).context
    with pytest.raises(Retry, match=f"larger than max .* vs. {limit}"):
        await run_step(functions, at(address), {"padding": limit}, secret)


async def test_an_error_reaches_the_user_without_the_credentials(functions, address):
    credentials = {"db": {"key": b"hunter2-hunter2"}}
    with pytest.raises(Retry, match=r"cannot log in with \(redacted\)"):
        await run_step(
            functions, at(address), {"raise": True}, client_secret(), credentials=credentials
        )


async def test_what_is_missing_is_named(functions, address):
    with pytest.raises(Wait, match="no active FunctionRevision"):
        await run_step(functions, function("ours"), {})
    with pytest.raises(Wait, match="Secret crossplane-system/crossplane-tls-client"):
        await run_step(functions, at(address), {})


@pytest.mark.parametrize("version", ["v1", "v1beta1"])
async def test_the_development_runtime_is_plain_text_and_only_offline(functions, tmp_path, version):
    with serving(tmp_path, version) as address, Functions(offline=True) as offline:
        annotations = {
            "render.crossplane.io/runtime": "Development",
            "render.crossplane.io/runtime-development-target": address,
        }
        ours = function("ours", annotations=annotations)
        assert (await run_step(offline, ours, None)).desired.resources == {"bucket": BUCKET}
        with pytest.raises(Wait):
            await run_step(functions, ours, None)
        with pytest.raises(Stop, match="is not built in"):
            await run_step(offline, function("ours"), None)
