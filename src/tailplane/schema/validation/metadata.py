"""An object's metadata, which has the same rules for every kind."""

import re
from collections.abc import Iterator

from tailplane.api.dns import is_dns_label, is_dns_subdomain
from tailplane.api.objects import Obj, annotations, labels
from tailplane.schema.validation.problems import Problem, invalid, missing
from tailplane.schema.validation.structure import OPEN

MAX_ANNOTATION_BYTES = 256 * 1024
_TEXT = {"type": "string"}
_TEXTS = {"type": "object", "additionalProperties": _TEXT}
_RECORDS = {"type": "array", "items": {"type": "object", OPEN: True}}
_WORD = "at most 63 letters, digits, '-', '_' or '.', with a letter or digit at each end"

METADATA: Obj = {
    "type": "object",
    "properties": {
        **dict.fromkeys(("name", "generateName", "namespace", "uid", "selfLink"), _TEXT),
        **dict.fromkeys(("resourceVersion", "creationTimestamp", "deletionTimestamp"), _TEXT),
        "generation": {"type": "integer"},
        "deletionGracePeriodSeconds": {"type": "integer"},
        "labels": _TEXTS,
        "annotations": _TEXTS,
        "finalizers": {"type": "array", "items": _TEXT},
        "ownerReferences": _RECORDS,
        "managedFields": _RECORDS,
    },
}


def check_metadata(obj: Obj, *, any_name: bool) -> Iterator[Problem]:
    """For metadata that fits `METADATA`. Some of Kubernetes' own kinds allow `any_name`."""
    metadata = obj.get("metadata") or {}
    name, namespace = metadata.get("name"), metadata.get("namespace")
    if not name and not metadata.get("generateName"):
        yield missing(("metadata", "name"), "name or generateName is required")
    if name and not any_name and not is_dns_subdomain(name):
        detail = "must be a lowercase RFC 1123 subdomain, such as example.com or my-name"
        yield invalid(("metadata", "name"), name, detail)
    if namespace and not is_dns_label(namespace):
        yield invalid(("metadata", "namespace"), namespace, "must be a lowercase RFC 1123 label")
    yield from _labels_and_annotations(obj)


def _labels_and_annotations(obj: Obj) -> Iterator[Problem]:
    bad_key = f"a key is an optional DNS prefix with '/', then {_WORD}"
    for key, value in labels(obj).items():
        if not _is_qualified(key):
            yield invalid(("metadata", "labels"), key, bad_key)
        if value and not _is_word(value):
            yield invalid(("metadata", "labels", key), value, f"a label is {_WORD}")
    for key in annotations(obj):
        if not _is_qualified(key.lower()):
            yield invalid(("metadata", "annotations"), key, bad_key)
    size = sum(len(key) + len(value.encode()) for key, value in annotations(obj).items())
    if size > MAX_ANNOTATION_BYTES:
        text = f"Too long: may not be more than {MAX_ANNOTATION_BYTES} bytes"
        yield Problem("schema", ("metadata", "annotations"), text)


def _is_word(text: str) -> bool:
    return len(text) <= 63 and bool(re.fullmatch(r"(?ai)[a-z\d]([-\w.]*[a-z\d])?", text))


def _is_qualified(key: str) -> bool:
    prefix, slash, name = key.rpartition("/")
    return _is_word(name) and (not slash or is_dns_subdomain(prefix))
