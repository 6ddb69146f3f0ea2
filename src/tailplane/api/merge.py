"""JSON merge patches (RFC 7386)."""

from tailplane.api.objects import Obj


def merged(base: Obj, patch: Obj) -> Obj:
    """The result of the patch. It shares unchanged parts with both."""
    result = dict(base)
    for key, value in patch.items():
        if value is None:
            result.pop(key, None)
        elif isinstance(value, dict):
            old = result.get(key)
            result[key] = merged(old if isinstance(old, dict) else {}, value)
        else:
            result[key] = value
    return result


def overlaid(below: Obj, above: Obj) -> Obj:
    """As `merged`, but a null is a value like any other."""
    result = dict(below)
    for key, value in above.items():
        both_objects = isinstance(value, dict) and isinstance(below.get(key), dict)
        result[key] = overlaid(below[key], value) if both_objects else value
    return result


def changes(base: Obj, patch: Obj) -> Obj:
    """The part of the patch that would change something."""
    result: Obj = {}
    for key, value in patch.items():
        old = base.get(key)
        if isinstance(value, dict) and isinstance(old, dict):
            if inner := changes(old, value):
                result[key] = inner
        elif value != old:
            result[key] = value
    return result


def patch_between(before: Obj, after: Obj) -> Obj:
    """The patch that turns one into the other."""
    patch: Obj = dict.fromkeys(before.keys() - after.keys())
    for key, value in after.items():
        if value != (old := before.get(key)):
            both = isinstance(value, dict) and isinstance(old, dict)
            patch[key] = patch_between(before[key], value) if both else value
    return patch
