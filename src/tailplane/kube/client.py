"""Reads and writes objects on the API server. Nothing here is cached."""

import copy
import random
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from contextlib import suppress
from typing import Self
from urllib.parse import quote

import msgspec

from tailplane.api.objects import Kind, Obj, Ref, kind_of, ref_of
from tailplane.kube.connection import Connection
from tailplane.kube.depth import decode_or_cut
from tailplane.kube.discovery import Discovery
from tailplane.kube.errors import NotFound, UnknownKind
from tailplane.kube.transport import LONGEST_WATCH, Headers, Transport
from tailplane.telemetry import traces

MANAGER = "tailplane"
PAGE_SIZE = 500
_JSON = "application/json"
_METADATA = "application/json;as=PartialObjectMetadata{};g=meta.k8s.io;v=v1"
_decode = msgspec.json.Decoder(Obj).decode


class _ListMeta(msgspec.Struct, rename={"version": "resourceVersion", "next": "continue"}):
    version: str = ""
    next: str = ""


class Page(msgspec.Struct):
    metadata: _ListMeta
    items: list[msgspec.Raw] | None = None


_decode_page = msgspec.json.Decoder(Page).decode


class Client:
    def __init__(self, connection: Connection) -> None:
        self.transport = Transport(connection)
        self.discovery = Discovery(self.transport)
        self.write_listeners: list[Callable[[Kind, bytes], None]] = []
        self._headers: Headers = {}

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.transport.close()

    def acting_as(
        self,
        user: str,
        groups: Sequence[str] = (),
        uid: str = "",
        extra: Mapping[str, Sequence[str]] | None = None,
    ) -> Self:
        """The same connection, with only the rights of `user`."""
        other = copy.copy(self)
        other._headers = {
            "Impersonate-User": user,
            "Impersonate-Group": groups,
            "Impersonate-Uid": [uid] if uid else [],
            **{f"Impersonate-Extra-{quote(key, safe='')}": v for key, v in (extra or {}).items()},
        }
        return other

    async def whoami(self) -> Obj:
        """The user, groups, uid and extra that the API server takes us for."""
        review = {"apiVersion": "authentication.k8s.io/v1", "kind": "SelfSubjectReview"}
        info: Obj = (await self.create(review | {"metadata": {}}))["status"]["userInfo"]
        return info

    async def try_delete(self, ref: Ref) -> None:
        """A dry run. Raises `NotFound` if it would be allowed, but there is no such object."""
        path = (await self.discovery.resource(ref.type)).path(ref)
        await self.transport.send("DELETE", path, {"dryRun": "All"}, self._headers)

    async def get(self, ref: Ref) -> Obj | None:
        raw = await self.get_raw(ref)
        return None if raw is None else _decode(raw)

    async def get_raw(self, ref: Ref) -> bytes | None:
        resource = await self.discovery.resource(ref.type)
        if ref.name and (ref.namespace or not resource.namespaced):
            with suppress(NotFound):
                return await self.transport.send("GET", resource.path(ref), None, self._headers)
        return None

    async def select(
        self,
        kind: Kind,
        labels: Mapping[str, str] | None = None,
        namespace: str | None = None,
        *,
        at: str = "",
    ) -> list[Obj]:
        selector = ",".join(f"{key}={value}" for key, value in (labels or {}).items())
        return [
            {**_decode(item), "apiVersion": kind.api_version, "kind": kind.kind}
            async for page in self.pages(kind, namespace, selector, at=at)
            for item in page.items or ()
        ]

    async def pages(
        self,
        kind: Kind,
        namespace: str | None = None,
        selector: str = "",
        *,
        slim: bool = False,
        at: str = "",
    ) -> AsyncIterator[Page]:
        """A consistent list. `slim` asks for metadata only, and `at` for that resource version."""
        path = (await self.discovery.resource(kind)).collection(namespace)
        query = {"limit": str(PAGE_SIZE), "labelSelector": selector}
        params = query | ({"resourceVersion": at, "resourceVersionMatch": "Exact"} if at else {})
        headers = {**self._headers, "Accept": _METADATA.format("List") if slim else _JSON}
        while True:
            try:
                body = await self.transport.send("GET", path, params, headers)
            except NotFound:
                self.discovery.forget(kind)
                raise UnknownKind(kind) from None
            page = decode_or_cut(_decode_page, body)
            yield page
            if not page.metadata.next:
                return
            params = query | {"continue": page.metadata.next}

    async def watch(
        self, kind: Kind, version: str, *, slim: bool = False
    ) -> AsyncIterator[list[bytes]]:
        """Batches of events after `version`, until the server ends the watch."""
        path = (await self.discovery.resource(kind)).collection()
        params = {
            "watch": "true",
            "resourceVersion": version,
            "allowWatchBookmarks": "true",
            "timeoutSeconds": str(random.randint(LONGEST_WATCH * 2 // 3, LONGEST_WATCH)),
        }
        headers = {**self._headers, "Accept": _METADATA.format("") if slim else _JSON}
        async for batch in self.transport.lines(path, params, headers):
            yield batch

    async def create(self, obj: Obj, manager: str = MANAGER) -> Obj:
        resource = await self.discovery.resource(kind_of(obj))
        path = resource.collection(obj["metadata"].get("namespace"))
        return await self._write("POST", path, kind_of(obj), obj, _JSON, fieldManager=manager)

    async def apply(
        self, obj: Obj, manager: str = MANAGER, *, force: bool = True, dry_run: bool = False
    ) -> Obj:
        """Server-side apply. Controllers use `kube.apply.apply`, which skips needless ones."""
        params = {"fieldManager": manager, "force": str(force).lower()}
        if dry_run:
            params["dryRun"] = "All"
        else:
            traces.pass_on(ref_of(obj))
        path = await self._path(obj)
        content_type = "application/apply-patch+yaml"
        return await self._write("PATCH", path, kind_of(obj), obj, content_type, **params)

    async def update(self, obj: Obj, manager: str = MANAGER) -> Obj:
        """Replaces the object; raises `Conflict` if it changed since it was read."""
        path = await self._path(obj)
        body = _without_managed_fields(obj)
        return await self._write("PUT", path, kind_of(obj), body, _JSON, fieldManager=manager)

    async def update_status(self, obj: Obj, status: Obj, manager: str = MANAGER) -> Obj:
        """Replaces the status, unless it is equal; raises `Conflict` as `update` does."""
        if status == (obj.get("status") or {}):
            return obj
        path = f"{await self._path(obj)}/status"
        body = {**_without_managed_fields(obj), "status": status}
        params = {"fieldManager": manager, "fieldValidation": "Strict"}
        return await self._write("PUT", path, kind_of(obj), body, _JSON, **params)

    async def patch(
        self,
        obj: Obj,
        patch: Obj,
        manager: str = MANAGER,
        *,
        conditional: bool = True,
        dry_run: bool = False,
    ) -> Obj:
        """A JSON merge patch of this very object: of this version of it, if `conditional`."""
        body = {**patch, "metadata": {**patch.get("metadata", {}), **_guards(obj, conditional)}}
        path = await self._path(obj)
        content_type = "application/merge-patch+json"
        params = {"fieldManager": manager}
        if dry_run:
            params |= {"dryRun": "All", "fieldValidation": "Strict"}
        return await self._write("PATCH", path, kind_of(obj), body, content_type, **params)

    async def delete(
        self, obj: Obj, propagation: str = "Background", *, conditional: bool = False
    ) -> None:
        """Deletes this very object, never a newer one of its name. Gone already is fine."""
        options = {"propagationPolicy": propagation, "preconditions": _guards(obj, conditional)}
        headers = {**self._headers, "Content-Type": _JSON}
        path = await self._path(obj)
        traces.pass_on(ref_of(obj))
        with suppress(NotFound):
            await self.transport.send("DELETE", path, None, headers, msgspec.json.encode(options))

    async def _path(self, obj: Obj) -> str:
        return (await self.discovery.resource(kind_of(obj))).path(ref_of(obj))

    async def _write(
        self, method: str, path: str, kind: Kind, body: Obj, content_type: str, **params: str
    ) -> Obj:
        headers = {**self._headers, "Content-Type": content_type}
        # By default the server parses a body a second time, for warnings that nobody reads.
        params.setdefault("fieldValidation", "Ignore")
        raw = await self.transport.send(method, path, params, headers, msgspec.json.encode(body))
        if "dryRun" not in params:
            for listener in self.write_listeners:
                listener(kind, raw)
        return _decode(raw)


def _guards(obj: Obj, conditional: bool) -> Obj:
    keys = ("uid", "resourceVersion") if conditional else ("uid",)
    return {key: obj["metadata"][key] for key in keys if key in obj["metadata"]}


def _without_managed_fields(obj: Obj) -> Obj:
    """The server keeps them when they are left out, and has less to parse."""
    metadata = {key: value for key, value in obj["metadata"].items() if key != "managedFields"}
    return {**obj, "metadata": metadata}
