import asyncio
import functools
import os
import subprocess
import threading
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from support.registry import PASSWORD, USERNAME, Front, oci_registry, push, tar_of
from support.steps import fatal, function, kcl, run_step
from tailplane.api.errors import Retry, Stop
from tailplane.embedded import trimming
from tailplane.runners.kcl import refresh
from tailplane.runners.runner import Functions

KCL = function("function-kcl")


@pytest.fixture(scope="module")
def registry():
    with oci_registry() as host:
        yield host


@pytest.fixture
def functions(registry, tmp_path, monkeypatch):
    monkeypatch.setenv("TAILPLANE_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setenv("KPM_REG", registry)
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", "/dev/null")
    with Functions() as functions:
        yield functions


def module(name, code, dependencies=""):
    return {
        "kcl.mod": f'[package]\nname = "{name}"\n[dependencies]\n{dependencies}',
        "main.k": code,
    }


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def commit(folder, files, tag):
    write(folder, files)
    git = ["git", "-C", folder, "-c", "user.name=test", "-c", "user.email=test@example.org"]
    for arguments in (["init", "-qb", "main"], ["add", "."], ["commit", "-qm", tag], ["tag", tag]):
        subprocess.run(git + arguments, check=True)
    return subprocess.check_output([*git, "rev-parse", "HEAD"], text=True).strip()


async def value(functions, source, **spec):
    response = await run_step(functions, KCL, kcl(source, **spec))
    assert not response.results
    return response.desired.resources[""].resource["value"]


async def test_a_source_by_tag_digest_or_highest_version(functions, registry):
    digests = {
        tag: push(registry, "team/app", tag, module("app", f'value = "{tag}"'))
        for tag in ("0.9.0", "0.10.0", "0.10.0-rc.1")
    }
    expected = {
        "": "0.10.0",
        ":0.9.0": "0.9.0",
        "?tag=0.10.0-rc.1": "0.10.0-rc.1",
        f"@{digests['0.9.0']}": "0.9.0",
    }
    for suffix, version in expected.items():
        assert await value(functions, f"oci://{registry}/team/app{suffix}") == version


async def test_dependencies_come_with_their_own(functions, registry):
    push(registry, "kcl-lang/name-parts", "1.2", module("name-parts", 'prefix = "acme"'))
    names = module("names", "import name_parts\nfull = name_parts.prefix", 'name-parts = "1.2"')
    push(registry, "team/names", "v1", names)
    dependencies = f'names = {{ oci = "oci://{registry}/team/names", tag = "v1" }}'
    source = "import names\nvalue = names.full"
    assert await value(functions, source, dependencies=dependencies) == "acme"


async def test_a_module_brings_its_profile_packages_and_vendored_dependencies(functions, registry):
    files = {
        "kcl.mod": """
            [dependencies]
            shared = { path = "../shared" }
            [profile]
            entries = ["src/first.k", "src/second.k"]
            arguments = ["tier=gold"]
        """,
        "main.k": "assert False",
        "src/first.k": 'import lib\n_first = [lib.part, option("tier")]',
        "src/second.k": 'import shared\nvalue = _first + [shared.part, option("params").oxr.kind]',
        "lib/lib.k": 'part = "own"',
        "vendor/shared_0.1.0/kcl.mod": '[package]\nname = "shared"',
        "vendor/shared_0.1.0/main.k": 'part = "vendored"',
    }
    push(registry, "team/whole", "1", files)
    seen = await value(functions, f"oci://{registry}/team/whole:1")
    assert seen == ["own", "gold", "vendored", "XBucket"]


@pytest.mark.parametrize(
    "files",
    [
        {"a.k": "_a = 1", "b.k": "value = _a", "b_test.k": "assert False", "c/c.k": "assert False"},
        {"kcl.mod": '[profile]\nentries = ["${KCL_MOD}/c/c.k"]', "c/c.k": "value = 1"},
        {"kcl.yaml": "kcl_cli_configs: {files: [c/c.k]}", "c/c.k": "value = 1", "a.k": "value = 2"},
        {"main.k": 'import file\nvalue = int(file.read(file.modpath() + "/n"))', "n": "1"},
        {
            "kcl.mod": 'dependencies.a-b.path = "c"\nprofile.entries = ["${a-b:KCL_MOD}/c.k"]',
            "c/c.k": "value = 1",
        },
    ],
)
async def test_the_ways_to_lay_out_a_module(functions, registry, files):
    digest = push(registry, "team/layout", "", {"kcl.mod": "[package]"} | files)
    assert await value(functions, f"oci://{registry}/team/layout@{digest}") == 1


async def test_an_error_names_the_file_in_the_module(functions, registry):
    push(registry, "team/faulty", "1", {"main.k": "a = 1\nassert False, 'no'"})
    response = await run_step(functions, KCL, kcl(f"oci://{registry}/team/faulty:1"))
    assert fatal(response) == "EvaluationError: main.k line 2: no"


async def test_a_module_cannot_depend_on_our_files(functions, registry, tmp_path):
    push(registry, "team/nosy", "1", module("nosy", "", f'x = {{ path = "{tmp_path}" }}'))
    with pytest.raises(Stop, match="leads out of the KCL module"):
        await value(functions, f"oci://{registry}/team/nosy:1")


async def test_a_tag_is_followed_and_an_outage_is_ridden_out(functions, registry, monkeypatch):
    push(registry, "team/moving", "main", {"main.k": "value = 1"})
    with Front(registry) as front:
        source = f"oci://{front.host}/team/moving:main"
        assert await value(functions, source) == 1
        push(registry, "team/moving", "main", {"main.k": "value = 2"})
        assert await value(functions, source) == 1
        monkeypatch.setattr(refresh, "REFRESH_SECONDS", 0)
        assert await value(functions, source) == 2
    with Functions() as restarted:
        assert await value(restarted, source) == 2
    with pytest.raises(Retry, match=f"cannot fetch the KCL module oci://{front.host}/team/new:1"):
        await value(functions, f"oci://{front.host}/team/new:1")


async def test_a_full_cache_keeps_only_what_is_in_use(functions, registry, tmp_path, monkeypatch):
    monkeypatch.setattr(trimming, "KEPT_BYTES", 0)
    monkeypatch.setattr(refresh, "REFRESH_SECONDS", 0)
    trees = tmp_path / "cache/kcl/trees"

    async def use(number):
        assert await value(functions, f"oci://{registry}/team/trimmed:{number}") == number

    for number in (1, 2, 3):
        push(registry, "team/trimmed", str(number), {"main.k": f"value = {number}"})
    await use(1)
    await use(2)
    for tree in trees.iterdir():
        os.utime(tree, (0, 0))
    await use(1)
    await use(3)
    assert {(tree / "main.k").read_text() for tree in trees.iterdir()} == {"value = 1", "value = 3"}
    await use(2)


async def test_many_requests_fetch_once_whether_that_works_or_not(functions, registry):
    push(registry, "team/busy", "1", {"main.k": "value = 1"})
    with Front(registry) as front:
        runs = [value(functions, f"oci://{front.host}/team/busy:{tag}") for tag in "12" * 10]
        answers = await asyncio.gather(*runs, return_exceptions=True)
    assert answers[::2] == [1] * 10
    assert all(isinstance(answer, Retry) for answer in answers[1::2])
    assert sum("/manifests/" in path for path, _ in front.calls) == 2


async def test_credentials_go_only_to_the_registry_that_they_name(functions, registry):
    push(registry, "team/private", "1", {"main.k": "value = 1"})
    with Front(registry, "Bearer") as front:
        step_input = kcl(f"oci://{front.host}/team/private:1")
        login = {"username": USERNAME.encode(), "password": PASSWORD.encode()}

        def run(url):
            credentials = {"kcl-registry": login | {"url": url.encode()}}
            return run_step(functions, KCL, step_input, credentials=credentials)

        with pytest.raises(Retry, match="401"):
            await run("https://elsewhere.invalid")
        assert {authorization for _, authorization in front.calls} == {None}
        assert (await run(front.url)).desired.resources[""].resource == {"value": 1}


async def test_a_source_or_dependency_in_git(functions, tmp_path):
    repository = tmp_path / "repository"
    first = commit(
        repository, {f"apps/one/{k}": v for k, v in module("one", "value = 1").items()}, "v1"
    )
    commit(repository, {"apps/one/main.k": "value = 2"}, "v2")
    url = repository.as_uri()
    for query, expected in {"": 2, "?ref=v1": 1, "?ref=main": 2, f"?ref={first}": 1}.items():
        assert await value(functions, f"git::{url}//apps/one{query}") == expected
    dependencies = f'one = {{ git = "{url}", commit = "{first[:7]}", package = "one" }}'
    assert await value(functions, "import one\nvalue = one.value", dependencies=dependencies) == 1
    with pytest.raises(Retry, match="v3"):
        await value(functions, f"git::{url}?ref=v3")
    with pytest.raises(Stop, match="not a branch, tag or commit"):
        await value(functions, f"git::{url}?ref=--help")
    with pytest.raises(Stop, match="leads out"):
        await value(functions, f"git::{url}//../..")


async def test_a_login_in_a_git_address_is_sent_and_never_shown(functions, registry):
    with Front(registry, "Basic") as front, pytest.raises(Retry) as failure:
        await value(functions, f"git::http://{USERNAME}:{PASSWORD}@{front.host}/none.git")
    assert f"{front.url}/none.git" in str(failure.value)
    assert PASSWORD not in str(failure.value)
    assert all(authorization for _, authorization in front.calls)


async def test_a_file_or_archive_over_http(functions, tmp_path):
    write(tmp_path / "site", {"app.k": "value = 1"})
    (tmp_path / "site" / "app.tgz").write_bytes(tar_of({"app/main.k": "value = 2"}))
    handler = functools.partial(SimpleHTTPRequestHandler, directory=tmp_path / "site")
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}"
        seen = [await value(functions, f"{url}/{path}") for path in ("app.k", "app.tgz//app")]
        server.shutdown()
    assert seen == [1, 2]


async def test_local_files_are_read_as_they_are_now(functions, tmp_path):
    app = module("app", "import shared\nvalue = shared.n", 'shared = { path = "../shared" }')
    write(tmp_path / "app", app)
    for n in (1, 2):
        write(tmp_path / "shared", module("shared", f"n = {n}"))
        assert await value(functions, str(tmp_path / "app")) == n
        assert await value(functions, str(tmp_path / "app" / "main.k")) == n
