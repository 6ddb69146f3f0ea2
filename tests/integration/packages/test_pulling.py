"""What is pulled, from where and with which login, and what is refused."""

import gzip
import json
import os
import subprocess

import msgspec
import pytest
from cryptography.hazmat.primitives import serialization as formats

from support.composing import child, obj, template_step
from support.plane import OFFLINE
from support.registry import BASIC, PASSWORD, Front
from support.xpkg import layer, stream
from tailplane.api.errors import Wait
from tailplane.embedded import pki
from tailplane.embedded.install import install
from tailplane.packages.image_file import Image
from tailplane.packages.images import Repository
from tailplane.packages.reference import parse_reference
from tailplane.packages.registry import IMAGE_MANIFEST, Registry
from tailplane.packages.registry_http import Access
from tailplane.packages.signatures import Signer, verify


def test_content_that_has_another_digest_is_refused(plane, shelf):
    with Front(shelf.host) as front:
        shelf.front = front.host
        shelf.publish("app", "v1", shelf.composition())
        shelf.healthy("app", "v1")
        digest = shelf.publish("app", "v2")
        front.alter = lambda path, body: body + b" "
        shelf.refused("app", digest, f"the manifest {digest} of {shelf.owner}/app has the digest")
        front.alter = lambda path, body: body[::-1] if "/blobs/" in path else body
        shelf.refused("app", "v2", f"of {shelf.owner}/app has the digest")
    assert plane.get(shelf.composition())


def test_a_bad_image_is_refused_by_name_and_the_active_revision_stays(plane, shelf):
    shelf.publish("app", "v1", shelf.composition())
    shelf.healthy("app", "v1")
    shelf.refused("app", "v9", f"cannot pull {shelf.source('app')}:v9: {shelf.host} answered 404")

    registry, path = Registry(shelf.host, Access()), f"{shelf.owner}/app"
    manifest = msgspec.to_builtins(registry.manifest(path, "v1"))
    manifest["layers"][0]["size"] = 2**40
    registry.push_manifest(path, "huge", IMAGE_MANIFEST, json.dumps(manifest).encode())
    shelf.refused("app", "huge", f"has {2**40} bytes; the limit is {200 << 20}")

    files = {"package.yaml": stream("Configuration", "app").decode(), "../escaped": ""}
    shelf.push("app", "climbs", Image({}, (gzip.compress(layer(files)),)))
    shelf.refused("app", "climbs", "the path '../escaped' leads out of the archive")

    shelf.publish("app", "secret", obj("v1", "Secret", "smuggled"))
    shelf.refused("app", "secret", "Secret smuggled: a Configuration may hold only")
    shelf.publish("tool", "v1", kind="Function")
    shelf.refused("app", "", "is a Function, not a", package=f"{shelf.source('tool')}:v1")
    shelf.publish("app", "future", crossplane={"version": ">=v9.0.0"})
    shelf.refused("app", "future", "needs Crossplane >=v9.0.0")
    assert plane.get(shelf.composition())
    shelf.healthy("app", "future", ignoreCrossplaneConstraints=True)


def test_a_tag_that_moves_is_followed_only_under_the_policy_always(plane, shelf):
    first = shelf.publish("app", "main")
    shelf.refused("app", "main", "packagePullPolicy is Never", packagePullPolicy="Never")
    shelf.healthy("app", "main")
    second = shelf.publish("app", "main", shelf.composition())
    shelf.healthy("app", "main", revisionHistoryLimit=5)
    plane.condition(shelf.ref("app"), "Installed", saying=first)
    shelf.healthy("app", "main", packagePullPolicy="Always")
    plane.condition(shelf.ref("app"), "Installed", saying=second)
    assert [r["spec"]["desiredState"] for r in shelf.revisions("app")] == ["Inactive", "Active"]


def test_a_pull_secret_serves_for_dependencies_too(plane, shelf):
    secrets = [{"name": shelf.owner}]
    with Front(shelf.host, "Bearer") as front:
        shelf.front = front.host
        shelf.publish("base", "v1.0.0")
        shelf.publish("app", "v1", needs={"base": "*"})
        shelf.refused("app", "v1", "answered 401")
        shelf.refused("app", "v1", f"{shelf.owner} does not exist", packagePullSecrets=secrets)
        logins = {"auths": {front.host: {"auth": BASIC.split()[1]}}}
        shelf.secret(**{".dockerconfigjson": json.dumps(logins)})
        plane.condition(shelf.ref("app"), "Healthy")
    assert shelf.active("base") == ["v1.0.0"]
    assert PASSWORD not in plane.daemon.log


def test_an_image_config_rewrites_to_a_mirror_and_gives_its_login(plane, shelf):
    shelf.front = "127.0.0.1:9"
    shelf.publish("base", "v1.0.0")
    shelf.publish("app", "v1", needs={"base": "*"})
    with Front(shelf.host, "Basic") as mirror:
        logins = {"auths": {mirror.url: {"auth": BASIC.split()[1]}}}
        shelf.secret(**{".dockerconfigjson": json.dumps(logins)})
        here, there = shelf.source(""), f"{mirror.host}/{shelf.owner}/"
        shelf.setting(
            "ImageConfig",
            matchImages=[{"prefix": here}, {"prefix": there}],
            rewriteImage={"prefix": there},
            registry={"authentication": {"pullSecretRef": {"name": shelf.owner}}},
        )
        status = shelf.healthy("app", "v1")["status"]
    assert (status["currentIdentifier"], status["resolvedPackage"]) == (
        f"{here}app:v1",
        f"{there}app:v1",
    )
    reasons = [each["reason"] for each in status["appliedImageConfigRefs"]]
    assert reasons == ["RewriteImage", "SetImagePullSecret"]
    assert shelf.active("base") == ["v1.0.0"]


@pytest.fixture(scope="module")
def cosign(tmp_path_factory):
    """The real program, with a key, no transparency log and no way out of this machine."""
    program, home = install("cosign 3.*") / "bin" / "cosign", tmp_path_factory.mktemp("cosign")
    environment = {**OFFLINE, "HOME": str(home), "PATH": os.defpath, "COSIGN_PASSWORD": ""}

    def run(*words):
        done = subprocess.run([program, *words], cwd=home, env=environment, capture_output=True)
        assert done.returncode == 0, done.stderr

    def vouch(verb, image, *options):
        offline = "--use-signing-config=false", "--tlog-upload=false", "--allow-http-registry"
        run(verb, "--key=cosign.key", "--yes", *offline, *options, image)

    run("generate-key-pair")
    (home / "predicate.json").write_text("{}")
    vouch.key = (home / "cosign.pub").read_text()
    return vouch


def test_only_what_the_key_has_signed_is_installed(plane, shelf, cosign):
    signed = shelf.publish("app", "v1")
    cosign("sign", f"{shelf.source('app')}@{signed}")
    unsigned = shelf.publish("app", "v2", shelf.composition())
    shelf.secret(key=cosign.key)

    def require(**authority):
        verification = {
            "provider": "Cosign",
            "cosign": {"authorities": [{"name": "ci", **authority}]},
        }
        matches = [{"prefix": shelf.source("")}]
        shelf.setting("ImageConfig", matchImages=matches, verification=verification)

    require(key={"secretRef": {"name": shelf.owner, "key": "key"}})
    app, verified = shelf.healthy("app", "v1"), [{"name": shelf.owner, "reason": "VerifyImage"}]
    plane.wait(app, lambda now: now["status"].get("appliedImageConfigRefs") == verified)
    shelf.refused("app", "v2", f'the authority "ci" has not signed {unsigned}')
    require(keyless={"identities": [{"issuer": "someone"}]})
    shelf.refused("app", "v2", "keyless ones are not supported")
    assert plane.get(shelf.composition()) is None


@pytest.mark.parametrize(
    ("verb", "options", "predicates"),
    [
        ("sign", ["--new-bundle-format=false"], ()),
        ("attest", ["--new-bundle-format=false", "--predicate=predicate.json"], ("custom",)),
        ("attest", ["--type=spdxjson", "--predicate=predicate.json"], ("spdxjson",)),
    ],
)
def test_each_form_that_cosign_writes_counts_for_its_key_digest_and_type(
    shelf, cosign, verb, options, predicates
):
    digest, other = shelf.publish("app", "v1"), shelf.publish("app", "v2", shelf.composition())
    cosign(verb, f"{shelf.source('app')}@{digest}", *options)
    repository = Repository(parse_reference(shelf.source("app")), Access())
    signer = Signer("ci", cosign.key.encode(), predicates=predicates)
    verify(repository, digest, [signer])

    # Whoever may push can attach the same signature to another image.
    registry, path = repository.registry, repository.path
    for tag in registry.tags(path):
        if tag.startswith("sha256-"):
            body = msgspec.json.encode(registry.manifest(path, tag))
            registry.push_manifest(path, tag.replace(digest[7:], other[7:]), IMAGE_MANIFEST, body)
    for wrong, by in (
        (other, signer),
        (digest, signer._replace(key=stranger())),
        (digest, signer._replace(predicates=("vuln",))),
    ):
        with pytest.raises(Wait, match='the authority "ci" has not'):
            verify(repository, wrong, [by])


def stranger():
    key = formats.load_pem_private_key(pki.new_key(), None).public_key()
    return key.public_bytes(formats.Encoding.PEM, formats.PublicFormat.SubjectPublicKeyInfo)


def test_a_built_in_function_serves_on_while_its_successor_cannot_be_pulled(plane, shelf):
    shelf.publish("templates", "v1", kind="Function")
    shelf.healthy("templates", "", package="127.0.0.1:9/upbound/function-go-templating:v0.1.0")
    shelf.refused("templates", "v9", "answered 404")
    step = template_step(child("settings")) | {"functionRef": {"name": shelf.ref("templates").name}}
    shelf.publish("app", "v1", shelf.xrd(), shelf.composition(step))
    shelf.healthy("app", "v1")
    plane.ready(shelf.create("App", shelf.owner, "default"))
