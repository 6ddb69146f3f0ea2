"""What grants and default privileges share. Each revokes only what it has itself asked for."""

from dataclasses import dataclass
from typing import Annotated, Literal, TypeVar

from msgspec import Meta

from tailplane.api.errors import Stop
from tailplane.api.objects import is_deleting
from tailplane.api.types.base import Model, doc
from tailplane.engine.external import Observation
from tailplane.providers.sql.claims import former_claims, remembering
from tailplane.providers.sql.postgresql.rights import Right, Target, expanded, held_of, rights
from tailplane.providers.sql.thing import Query, Steps, Thing

_Privilege = Annotated[str, Meta(pattern="^[A-Z]+( [A-Z]+)*$")]


class Claim(Model, frozen=True, kw_only=True):
    role: Annotated[str | None, doc("Who gets the privileges.")] = None
    privileges: Annotated[list[_Privilege], Meta(min_length=1)] | None = None
    with_option: Literal["ADMIN", "GRANT"] | None = None
    database: str | None = None
    schema: str | None = None

    def rights(self, version: int | None) -> set[Right]:
        """`version` is the server's, once that is known."""
        raise NotImplementedError

    def has_option(self, allowed: str) -> bool:
        if self.with_option not in (None, allowed):
            raise Stop(f"spec.forProvider.withOption can only be {allowed} here")
        return bool(self.with_option)

    def privileges_on(self, sort: str, targets: list[Target], version: int | None) -> set[Right]:
        if not self.privileges:
            raise Stop("spec.forProvider.privileges is required")
        privileges = expanded(self.privileges, sort, version)
        return rights(targets, privileges, option=self.has_option("GRANT"))


@dataclass
class Found:
    version: int | None
    claimed: set[Right]
    """What the role has, of all that this object asks for or once did."""
    is_open: bool = True
    """Whether PUBLIC has rights to the database."""
    inherits: bool | None = None


C = TypeVar("C", bound=Claim)


class Granting(Thing[C]):
    def read(self, query: Query) -> Observation | None:
        version = int(query("SHOW server_version_num")[0][0])
        deleting = is_deleting(self.resource.obj)
        former = [
            (claim, held_of(claim.rights(version), query))
            for claim in former_claims(self.resource, self.spec)
        ]
        try:
            wanted = self.spec.rights(version)
        except Stop:
            if not deleting:
                raise
            wanted = set()
        claimed = held_of(wanted, query).union(*(held for _, held in former))
        # Once granted, privileges that are gone have drifted, as when a table is made anew.
        if not claimed and (deleting or not self.resource.state.private):
            return None
        state = remembering([self.spec, *(claim for claim, held in former if held - wanted)])
        return Observation(state=state, ready=bool(claimed), handle=Found(version, claimed))

    def plan(self, seen: Observation | None) -> Steps:
        """In one transaction, so that no client sees a moment without what stays."""
        found: Found = seen.handle if seen else Found(None, set())
        steps, wanted = Steps(), self.spec.rights(found.version)
        path = "privileges" if self.spec.privileges else "memberOf"
        if steps.differs(path, sorted(map(str, found.claimed)), sorted(map(str, wanted))):
            steps.statements += _revoking(found.claimed - wanted)
            # Revoking on a table takes the same privilege on its columns, so all is granted again.
            steps.statements += [right.granting() for right in sorted(wanted)]
        return steps

    def drop(self, seen: Observation) -> Steps:
        return Steps(statements=_revoking(seen.handle.claimed))


def _revoking(some: set[Right]) -> list[str]:
    return [right.revoking() for right in sorted(some, reverse=True)]
