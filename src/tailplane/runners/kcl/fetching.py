"""Brings KCL modules into the user's cache. All of it blocks.

`trees/DIGEST` is a module and never changes. `locations/HASH` names the tree last seen there.
"""

import hashlib
import logging
import re
import tempfile
from base64 import b64encode
from collections.abc import Callable
from io import BufferedRandom
from pathlib import Path
from urllib.parse import unquote, urlsplit

from tailplane.api.errors import Failure, Retry, Stop
from tailplane.embedded.install import cache_dir
from tailplane.embedded.trimming import note_use, trim
from tailplane.functions.kcl.inputs import Credentials
from tailplane.packages.registry import Registry
from tailplane.packages.registry_archive import extract
from tailplane.packages.registry_http import Access, Session, copy_limited
from tailplane.runners.kcl import git
from tailplane.runners.kcl.locations import FORGES, Download, Git, Oci

MAX_MODULE_BYTES = 512 << 20

_log = logging.getLogger(__name__)


def fetch(location: Oci | Git | Download, credentials: Credentials, insecure: bool) -> Path:
    """The folder that holds it. While its server is away, the one that was fetched last."""
    note = _cache("locations") / hashlib.sha256(repr(location).encode()).hexdigest()
    last = _cache("trees") / note.read_text() if note.is_file() else None
    last = last if last and last.is_dir() else None
    if last:
        note_use(last)
        if _is_fixed(location):
            return last
    try:
        tree = _fetch(location, credentials, insecure)
    except Failure as failure:
        problem = f"cannot fetch the KCL module {_shown(location)}: {failure}"
        if not (last and isinstance(failure, Retry)):
            raise type(failure)(problem, reason="FunctionFailed") from None
        _log.warning("%s; using the copy from before", problem)
        return last
    with tempfile.TemporaryDirectory(dir=_cache("incoming")) as aside:
        (Path(aside) / "note").write_text(tree.name)
        (Path(aside) / "note").replace(note)
    return tree


def _cache(part: str) -> Path:
    folder = cache_dir().resolve() / "kcl" / part
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder


def _is_fixed(location: Oci | Git | Download) -> bool:
    if isinstance(location, Oci):
        return location.released or bool(location.reference.digest)
    return isinstance(location, Git) and git.is_commit(location.ref)


def _shown(location: Oci | Git | Download) -> str:
    if isinstance(location, Oci):
        registry, path, tag, _ = location.reference
        return f"oci://{registry}/{path}{':' if tag else ''}{tag}"
    return _without_login(location.url).partition("?")[0]


def _without_login(url: str) -> str:
    return re.sub(r"^(https?://)[^/]*@", r"\1", url)


def _fetch(location: Oci | Git | Download, credentials: Credentials, insecure: bool) -> Path:
    if isinstance(location, Oci):
        return _from_registry(location, credentials, insecure)
    url, parts = _without_login(location.url), urlsplit(location.url)
    login = _login(credentials, urlsplit(url).netloc)
    if url != location.url:
        login = unquote(parts.username or ""), unquote(parts.password or "")
    with tempfile.TemporaryFile() as content:
        if isinstance(location, Git):
            header = f"Basic {b64encode(':'.join(login).encode()).decode()}" if any(login) else ""
            git.archive(url, location.ref, header, content)
        else:
            with Session(Access(*login)).open("GET", url) as answer:
                copy_limited(answer, content, MAX_MODULE_BYTES)
        is_archive = isinstance(location, Git) or parts.path.endswith((".tar", ".tar.gz", ".tgz"))
        return _from_file(content, is_archive)


def _login(credentials: Credentials, host: str) -> tuple[str, str]:
    """Credentials go only to the host that they name or, if none, to the public git hosts."""
    named = credentials.url.rpartition("://")[2].partition("/")[0]
    is_theirs = host == named or (not named and f"{host}/" in FORGES)
    return (credentials.username, credentials.password) if is_theirs else ("", "")


def _from_registry(location: Oci, credentials: Credentials, insecure: bool) -> Path:
    host, path, tag, digest = location.reference
    registry = Registry(host, Access(*_login(credentials, host), plain_http=insecure))
    manifest = registry.manifest(path, digest or tag or _highest(registry.tags(path)))
    if not manifest.layers:
        raise Stop("it has no layers")

    def fill(folder: Path) -> None:
        with registry.blob(path, manifest.layers[0], MAX_MODULE_BYTES) as layer:
            extract(layer, folder, MAX_MODULE_BYTES)

    return _tree(manifest.digest.removeprefix("sha256:"), fill)


def _highest(tags: list[str]) -> str:
    versions = {
        (tuple(map(int, match[1].split("."))), not match[2], match[2] or ""): tag
        for tag in tags
        if (match := re.fullmatch(r"v?(\d+(?:\.\d+)*)(-.+)?", tag))
    }
    return versions[max(versions)] if versions else "latest"


def _from_file(content: BufferedRandom, is_archive: bool) -> Path:
    def fill(folder: Path) -> None:
        content.seek(0)
        if is_archive:
            extract(content, folder, MAX_MODULE_BYTES)
        else:
            (folder / "main.k").write_bytes(content.read())

    content.seek(0)
    return _tree(hashlib.file_digest(content, "sha256").hexdigest(), fill)


def _tree(digest: str, fill: Callable[[Path], None]) -> Path:
    note_use(tree := _cache("trees") / digest)
    if not tree.is_dir():
        with tempfile.TemporaryDirectory(dir=_cache("incoming")) as aside:
            (folder := Path(aside) / "tree").mkdir()
            fill(folder)
            try:
                folder.rename(tree)
            except OSError:
                if not tree.is_dir():  # Otherwise another step was faster.
                    raise
        trim(tree.parent)
    return tree
