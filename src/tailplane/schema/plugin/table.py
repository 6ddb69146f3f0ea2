"""The fact tables: what sets Crossplane's kinds apart from a plugin's resource types.

A table's first line is a `Header`. Each other line is a `Row` and its `Facts`, separated by tabs.
`tools/derive_facts` writes them.
"""

import functools
from pathlib import Path
from typing import NamedTuple

import msgspec

from tailplane.api.merge import merged
from tailplane.api.objects import Obj
from tailplane.schema.plugin.identity import Identity

FOLDER = Path(__file__).with_name("facts")
PLUGINS = ("aws", "azurerm", "github", "google")
CLUSTER_AUTH = "aws_eks_cluster_auth"
"""The one row that stands for a data source."""


class Header(msgspec.Struct, frozen=True):
    root: str
    """What API groups call the provider, such as `gcp`."""
    groups: list[tuple[str, str, int]]
    """A pattern of resource types, their service, and how many words the kind leaves out."""


class Row(NamedTuple):
    type: str
    service: str
    kind: str
    plural: str
    cluster_version: str
    namespaced_version: str


class Facts(msgspec.Struct, frozen=True):
    identity: Identity
    fields: Obj
    """In the notation of `fields`."""
    cluster: dict[str, Obj]
    """Each served version, as a JSON merge patch of `fields`."""
    namespaced: dict[str, Obj]
    deprecated: tuple[str, ...] = ()
    """Versions of the cluster-scoped kind."""
    renames: dict[str, str] = {}
    """The later name of a top-level field, by its earlier one."""
    also_reads: tuple[str, ...] = ()
    """Further data sources, queried with the same config, whose values the kind needs."""

    def served(self, *, namespaced: bool) -> list[str]:
        return list(self.namespaced if namespaced else self.cluster)

    def notation(self, version: str, namespaced: bool) -> Obj:
        return merged(self.fields, (self.namespaced if namespaced else self.cluster)[version])


class Table:
    """Keeps only the rows in memory, and reads a kind's facts when they are asked for."""

    def __init__(self, path: Path) -> None:
        self._path = path
        with path.open() as lines:
            self.header = msgspec.json.decode(lines.readline(), type=Header)
            rows = (Row(*line.split("\t")[:-1]) for line in lines)
            self.rows = {row.type: row for row in rows}

    def facts(self, resource_type: str) -> Facts:
        start = f"{resource_type}\t".encode()
        with self._path.open("rb") as lines:
            line = next(line for line in lines if line.startswith(start))
        return msgspec.json.decode(line.rpartition(b"\t")[2], type=Facts)


@functools.cache
def table_of(plugin: str) -> Table | None:
    return Table(FOLDER / f"{plugin}.tsv") if plugin in PLUGINS else None
