"""All that one plan has found so far, and which objects still have to react to it."""

from dataclasses import dataclass, field

import msgspec

from tailplane.api.merge import merged, patch_between
from tailplane.api.names import XRD
from tailplane.api.objects import Kind, Obj, Ref, kind_of, ref_of
from tailplane.engine.composite.definition import CompositeType, composite_type
from tailplane.engine.external import FieldChange
from tailplane.engine.plan.overlay import Overlay, View
from tailplane.engine.plan.report import Verb
from tailplane.engine.plan.surroundings import Surroundings
from tailplane.engine.references import Identity


@dataclass
class Finding:
    """What an object's controller would do."""

    action: Verb = "none"
    external: bool = False
    fields: list[FieldChange] = field(default_factory=list)
    approval: str = ""
    notes: list[str] = field(default_factory=list)
    error: str = ""


@dataclass(eq=False)
class Node:
    ref: Ref
    source: str = ""
    """Where the requester gave it, if they did."""
    owner: Ref | None = None
    resource: str = ""
    """Its name in its owner's Composition."""
    given: Obj | None = None
    """As the requester's own apply would store it."""
    written: bytes = b""
    """As the last apply would store it, before its controller has seen it."""
    is_new: bool = False
    edits: list[FieldChange] = field(default_factory=list)
    """From the live object to `written`."""
    finding: Finding = field(default_factory=Finding)
    removal: Finding | None = None
    """Of the live object. If it is written afterwards, it is replaced."""
    remarks: list[str] = field(default_factory=list)
    """From whoever wrote it."""
    refusal: str = ""
    """Why it cannot be written."""
    secrets: list[bytes] = field(default_factory=list)
    """Those that its controller read."""
    inputs: bytes = b""
    """Stands for what it was last planned from."""
    visits: int = 0

    def stored(self) -> Obj | None:
        return msgspec.json.decode(self.written, type=Obj) if self.written else None


class World:
    def __init__(self, around: Surroundings) -> None:
        self.around = around
        self.overlay = Overlay(around)
        self.reader = View(self.overlay)
        self.nodes: dict[Identity, Node] = {}
        self.unplanned: list[Node] = []
        """Manifests that were not taken in. Naming an object must not open its node to view."""
        self.due: dict[Identity, Ref] = {}
        self.secrets: list[bytes] = []
        """Of the Secrets that the requester gave, old and new."""
        self.stages = dict(around.stages)
        """Without those of the Compositions that change: a plan shows the end of their rollout."""
        self.installs_packages = False
        self._types: dict[tuple[str, str], CompositeType] = {}

    def node(self, ref: Ref) -> Node:
        if (identity := ref.identity) not in self.nodes:
            self.nodes[identity] = Node(ref)
        return self.nodes[identity]

    async def learn_types(self) -> None:
        """An XRD that is planned to go still says what its XRs are."""
        for reader in (self.around.live, self.reader):
            for of in await reader.views(XRD, {}, composite_type):
                self._types |= {k.identity: of for k in (of.kind, of.claim) if k}

    def composite_kinds(self) -> list[Kind]:
        """Those of claims, then those of XRs."""
        types = {of.name: of for of in self._types.values()}.values()
        return [of.claim for of in types if of.claim] + [of.kind for of in types]

    def type_of(self, kind: Kind) -> CompositeType | None:
        """For the kind of an XR or of its claim."""
        return self._types.get(kind.identity)

    def write(self, node: Node, stored: Obj, current: Obj | None) -> None:
        """Someone applies the object. What its controller is planned to have added stays."""
        before = node.stored()
        node.written = msgspec.json.encode(stored)
        if before and current and kind_of(current) == kind_of(stored):
            stored = merged(current, patch_between(before, stored))
        if self.put(stored, current):
            self.wake(node.ref)

    def put(self, obj: Obj, before: Obj | None = None) -> bool:
        """Whether that is news. Whoever reads the object is then due."""
        if is_news := self.overlay.put(ref_of(obj), obj):
            self._wake_readers(obj)
            if before and before["metadata"].get("labels") != obj["metadata"].get("labels"):
                self._wake_readers(before)
        return is_news

    def remove(self, obj: Obj) -> None:
        self.overlay.put(ref_of(obj), None)
        self._wake_readers(obj)

    def wake(self, ref: Ref) -> None:
        self.due[ref.identity] = ref

    def secrets_of(self, node: Node) -> list[bytes]:
        """A value may have come down from any XR above it."""
        found, seen = list(self.secrets), set()
        above: Node | None = node
        while above and above.ref not in seen:
            seen.add(above.ref)
            found += above.secrets
            above = self.nodes.get(above.owner.identity) if above.owner else None
        return list(dict.fromkeys(found))

    def _wake_readers(self, obj: Obj) -> None:
        ref = ref_of(obj)
        readers = [*self.around.readers_of(obj), *self.overlay.readers_of(obj)]
        if (node := self.nodes.get(ref.identity)) and node.owner:
            readers.append(node.owner)
        for reader in readers:
            if reader.identity != ref.identity:
                self.wake(reader)
