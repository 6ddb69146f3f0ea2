"""`tailplane xpkg`. crane, which shares its image library with Crossplane's CLI, is the witness."""

import gzip
import json
import subprocess
from pathlib import Path

import pytest

from support.registry import BASIC, Front
from support.xpkg import runtime_image
from tailplane.api import conditions, yamltext
from tailplane.api.composite import composed_refs
from tailplane.api.names import FUNCTION
from tailplane.embedded.install import install


@pytest.fixture
def xpkg(command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("DOCKER_CONFIG", str(tmp_path / ".docker"))

    def run(*words, status=0):
        done = command("xpkg", *words)
        assert done.status == status, done.err
        return (done.err if status else done.out).strip()

    return run


def crane(*words):
    return subprocess.check_output([install("crane") / "bin" / "crane", *words], text=True)


def extracted():
    return yamltext.load_all(gzip.decompress(Path("out.gz").read_bytes()))


def replace_in(path, old, new):
    text = Path(path).read_text()
    assert old in text
    Path(path).write_text(text.replace(old, new))


def test_a_configuration_is_installed_upgraded_and_rolled_back_while_its_xr_stays_ready(
    xpkg, plane, shelf, monkeypatch
):
    monkeypatch.setenv("KUBECONFIG", str(plane.kubeconfig))
    shelf.publish("base", "v1.0.0")
    app = shelf.source("app")
    xpkg("init", shelf.owner, "configuration")
    base = f"  dependsOn:\n    - {{configuration: '{shelf.source('base')}', version: ^1}}\n"
    replace_in("crossplane.yaml", "  dependsOn:\n", base)
    replace_in("crossplane.yaml", "xpkg.crossplane.io", "127.0.0.1:9")  # Built in, so not pulled.
    for tag in ("v1.0.0", "v2.0.0"):
        xpkg("push", f"{app}:{tag}", "-f", xpkg("build"))
        replace_in("apis/composition.yaml", "toFieldPath: data.", "toFieldPath: data.new-")

    name = f"{shelf.owner}-app"
    assert (
        xpkg("install", "configuration", f"{app}:v1.0.0", "-w", "60s")
        == f"configuration/{name} created"
    )
    assert shelf.active("base") == ["v1.0.0"]
    plane.condition(FUNCTION.ref("crossplane-contrib-function-patch-and-transform"), "Healthy")
    replace_in("examples/app.yaml", "name: hello", f"name: {shelf.owner}")
    xr = plane.ready(plane.apply(Path("examples/app.yaml").read_text()))
    (settings,) = composed_refs(xr)
    for tag, key in (("v2.0.0", "new-greeting"), ("v1.0.0", "greeting")):
        xpkg("update", "configuration", f"{app}:{tag}", "--wait", "60s")
        plane.wait(settings, lambda found, key=key: found["data"] == {key: "Hello"})

    history = plane.history(xr)
    assert len(history) >= 2
    assert all(conditions.is_true(each, name) for each in history for name in ("Ready", "Synced"))
    shelf.publish("app", "unused")  # So that the shelf knows the package, and removes it.
    states = [(r["spec"]["revision"], r["spec"]["desiredState"]) for r in shelf.revisions("app")]
    assert (states, shelf.active("app")) == ([(2, "Inactive"), (3, "Active")], ["v1.0.0"])

    assert "exists already" in xpkg("install", "configuration", f"{app}:v1.0.0", status=1)
    xpkg("update", "configuration", f"{app}:v9")
    plane.condition(shelf.ref("app"), "Installed", "False", "answered 404")
    assert "answered 404" in xpkg("update", "configuration", f"{app}:v9", "-w", "1s", status=1)


def test_a_package_is_an_image_that_others_read_and_the_same_each_time(xpkg, registry):
    xpkg("init", "app", "configuration-template")
    Path("notes.yaml").write_text("just: notes")
    assert "notes.yaml:1: apiVersion is missing" in xpkg("build", status=1)
    file = xpkg("build", "--ignore", "other,notes.*")
    built = Path(file).read_bytes()
    assert xpkg("build", "--ignore=notes.yaml") == file and Path(file).read_bytes() == built
    assert "PASS" in crane("validate", "--tarball", file)

    pushed = xpkg("push", f"{registry}/team/app:v1", "-a", "note=a=b")
    assert "PASS" in crane("validate", "--remote", pushed)
    manifest = json.loads(crane("manifest", pushed))
    roles = [each["annotations"]["io.crossplane.xpkg"] for each in manifest["layers"]]
    assert (roles, manifest["annotations"]) == (["base", "upbound"], {"note": "a=b"})

    crane("pull", pushed, "theirs.tar")
    for source in (["--from-xpkg"], ["--from-xpkg", "theirs.tar"], [pushed]):
        xpkg("extract", *source)
        kinds = [each["kind"] for each in extracted()]
        assert kinds == ["Configuration", "Composition", "CompositeResourceDefinition"]
        Path("out.gz").unlink()


def test_one_file_for_each_platform_makes_an_index(xpkg, registry, tmp_path):
    xpkg("init", "tool", "function")
    for machine in ("amd64", "arm64"):
        Path("runtime.tar").write_bytes(runtime_image("true", f"linux/{machine}").to_bytes())
        xpkg("build", "-f", "package", "--embed-runtime-image-tarball=runtime.tar", "-o", machine)
    image = f"{registry}/team/tool:v1"
    assert "same platform" in xpkg("push", image, "-f", "amd64,amd64", status=1)
    assert "runtime.tar: it is not a package" in xpkg("push", image, "-f", "runtime.tar", status=1)
    xpkg("push", image, "-f", "amd64,arm64")
    assert "PASS" in crane("validate", "--remote", image)
    config = json.loads(crane("config", "--platform", "linux/arm64", image))
    assert (config["architecture"], config["config"]["Entrypoint"]) == ("arm64", ["program"])
    xpkg("extract", image)
    assert [each["kind"] for each in extracted()] == ["Function"]


def test_the_login_is_the_one_that_docker_has(xpkg, registry):
    xpkg("init", "app", "configuration")
    xpkg("build")
    with Front(registry, "Bearer") as front:
        assert "answered 401" in xpkg("push", f"{front.host}/team/private:v1", status=1)
        Path(".docker").mkdir()
        logins = {"auths": {front.host: {"auth": BASIC.split()[1]}}}
        Path(".docker/config.json").write_text(json.dumps(logins))
        xpkg("extract", xpkg("push", f"{front.host}/team/private:v1"))
    assert len(extracted()) == 3


def test_bad_input_is_named_and_nothing_is_overwritten(xpkg):
    assert "needs one object of meta.pkg.crossplane.io" in xpkg("build", status=1)
    assert "the templates are configuration and function" in xpkg("init", "a", "../x", status=1)
    assert "a name has up to 63" in xpkg("init", "a: b", "function", status=1)
    xpkg("init", "app", "configuration")
    assert "is not empty" in xpkg("init", "app", "function", status=1)
    assert "0 .xpkg files" in xpkg("push", "127.0.0.1:9/team/app:v1", status=1)
    assert "README.md: not an image" in xpkg("extract", "--from-xpkg", "README.md", status=1)
    built = Path(xpkg("build", "-o", "app.xpkg")).read_bytes()
    assert "say where to push it" in xpkg("push", "team/app:v1", status=1)
    replace_in("crossplane.yaml", ">=v0.9.0", "newest")
    assert "crossplane.yaml:1: 'newest' is not a range" in xpkg("build", "-o", "app.xpkg", status=1)
    assert Path("app.xpkg").read_bytes() == built
