"""What holds a tree back, and what to try next."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from tailplane.api.conditions import READY, find, has_pause_annotation
from tailplane.api.names import PAUSED
from tailplane.api.objects import Ref, dig, is_deleting
from tailplane.engine.composite.cause import MARK, deletion_block
from tailplane.engine.freeze import HELD
from tailplane.workflows.tree import Node, State, detail_of, problem_in

# Only advice goes by the wording of messages, which is all that conditions hold. The first fits.
_ADVICE = {
    HELD: "`tailplane freeze` lists what is frozen, and `tailplane unfreeze` ends it.",
    r"\bapprov(e|al)\b": "`tailplane approve -A` lists the changes that wait.",
    r"\bis paused\b": f"Remove the annotation {PAUSED}.",
    r"ProviderConfig not found": "Create that config, or name another in spec.providerConfigRef.",
    r'Function "\S+" is not installed': (
        "Install a Function of that name, or name one that `kubectl get functions` lists."
    ),
    r"pipeline step": (
        "`tailplane explain {it}` shows how far the steps get. Correct the Composition, or the "
        "field that it reads."
    ),
    r"cannot change without": "Change the field back, or allow the replacement as it says.",
    r"a Usage protects": "Delete the Usage, or what uses the resource: `kubectl get usages -A`.",
    r"deletion waits for what refers": "Delete those resources first, or trace them.",
    r"waits for the finalizer": "See whether the controller that owns the finalizer runs.",
    r"denied (the )?request": "Satisfy the admission policy or webhook, or ask whoever owns it.",
    r'serviceaccount:\S+" cannot': "Grant that right to the ServiceAccount; see docs/rbac.md.",
    r'User "\S+" cannot': "Ask for the right to read it. The resource itself may be fine.",
    r"does not serve the kind": "Check apiVersion and kind, and that a Provider activates it.",
    r"Unsynced resources": "Correct the Composition; `tailplane explain {it}` names the step.",
    r"no compatible Composition|Composition\w* \S+ does not": "Apply a Composition for this kind.",
    r"Throttl|RequestLimitExceeded|TooManyRequests|SlowDown|Rate exceeded|rateLimit": (
        "Wait: tailplane slows down and tries again. If it lasts, raise the account's rate limit."
    ),
    r"AuthFailure|InvalidClientToken|InvalidAccessKey|ExpiredToken|SignatureDoesNot|invalid_grant"
    r"|AADSTS|\b401\b|[Cc]redentials": "Check the credentials that its ProviderConfig names.",
    r"AccessDenied|Unauthorized|NotPermitted|AuthorizationFailed|PERMISSION_DENIED|\b403\b": (
        "Check the permissions of its ProviderConfig's identity, and the resource's protections."
    ),
    r"LimitExceeded|[Qq]uota": "Free some of that quota, or have the cloud raise it.",
    r"spec\.forProvider\.\S+: .*(does not exist|waiting for|matches)": (
        "Create or trace what it refers to, or correct the reference."
    ),
    r"spec\.forProvider\.": "Correct that field; `tailplane explain {it} FIELD` says what set it.",
}
_OTHERWISE = "`kubectl describe {it}` shows its events."


class Cause(NamedTuple):
    ref: Ref
    since: str
    message: str
    advice: str


def causes(root: Node) -> list[Cause]:
    """Every named problem, the deepest first. Those that wait for another come last."""
    found = list(dict.fromkeys(_causes(root)))
    blocked = {str(each.ref) for each in found}

    def waits(cause: Cause) -> bool:
        named = set(re.findall(r"\b[A-Z]\w* [a-z0-9](?:[\w./-]*\w)?", cause.message))
        return bool(named & blocked - {str(cause.ref)})

    return sorted(found, key=waits)


def advice_for(ref: Ref, message: str) -> str:
    fitting = (advice for pattern, advice in _ADVICE.items() if re.search(pattern, message))
    return next(fitting, _OTHERWISE).format(it=argument_for(ref))


def argument_for(ref: Ref) -> str:
    """As commands take it."""
    kind = f"{ref.kind.lower()}.{ref.type.group}".rstrip(".")
    return f"{kind}/{ref.name}" + (f" -n {ref.namespace}" if ref.namespace else "")


def _causes(node: Node, *, going: bool = False) -> Iterator[Cause]:
    going = going or is_deleting(node.obj or {})
    below = [cause for child in node.children for cause in _causes(child, going=going)]
    yield from below
    since, message = _problem(node, going=going)
    if not message and not below:
        since, message = _inherited(node)
    if message:
        yield Cause(node.ref, since, message, advice_for(node.ref, message))


def _problem(node: Node, *, going: bool) -> tuple[str, str]:
    obj = node.obj or {}
    if has_pause_annotation(obj):
        return "", "it is paused"
    if (condition := problem_in(obj, "Healthy")) and (going or node.state is State.FAILING):
        return str(condition.get("lastTransitionTime", "")), detail_of(condition)
    if node.state is State.FAILING:
        return "", node.detail
    return (going and deletion_block(obj)) or ("", "")


def _inherited(node: Node) -> tuple[str, str]:
    """The pipeline's own word, or that about a resource which is not in the tree."""
    message = str(dig(find(node.obj or {}, READY), "message") or "")
    return "", message.partition(MARK)[2].removeprefix(f"{node.ref}: ")
