"""Keeps an object that changes without end from using up the control plane.

Its changes are merged and delayed, never dropped, and changes to anything else are not held up.
"""

from collections import Counter
from collections.abc import Callable

from tailplane.api.conditions import Condition
from tailplane.api.names import COMPOSITION
from tailplane.api.objects import Ref
from tailplane.controllers.loop import COALESCE
from tailplane.engine.composite.status import RESPONSIVE

WINDOW = 15.0
MOST_CHANGES = 50
"""By one object in the current window and the one before."""
SLOW_PACE = 5.0
COOL_DOWN = 30.0
PER_CHILD = 0.0005
"""Each child wakes its XR and each pass looks at every child, so a wide XR gathers for longer."""
PER_REQUEST = 0.01
"""Requests for others come between the changes of an XR's children, and spread them out."""
LONGEST_SPREAD = 0.5
UNTIL_REVISED = 0.25
"""An edited Composition gets a revision, which wakes its XRs sooner and has more to tell."""


class Pacer:
    def __init__(self, clock: Callable[[], float], requests: Callable[[], int] = lambda: 0) -> None:
        self._now = clock
        self._requests = requests
        self._window = 0
        self._current: Counter[int] = Counter()
        self._previous: Counter[int] = Counter()
        self._noisy: dict[Ref, tuple[Ref, float]] = {}
        self._children: dict[Ref, int] = {}

    def note_children(self, ref: Ref, count: int) -> None:
        self._children[ref] = count

    def delay(self, woken: Ref, cause: Ref) -> float:
        now = self._now()
        if (window := int(now / WINDOW)) != self._window:
            self._previous = self._current if window == self._window + 1 else Counter()
            self._window, self._current = window, Counter()
        pair = hash((woken, cause))
        self._current[pair] += 1
        known = self._noisy.get(woken)
        # Once slowed, a fight over a field changes less often, but it is still the same fight.
        if self._current[pair] + self._previous[pair] > MOST_CHANGES or (
            known and known[0] == cause
        ):
            self._noisy[woken] = known[0] if known else cause, now + COOL_DOWN
            return SLOW_PACE
        if cause.type == COMPOSITION:
            return UNTIL_REVISED
        children = self._children.get(woken, 0)
        spread = min((self._requests() - children) * PER_REQUEST, LONGEST_SPREAD)
        return max(COALESCE, children * PER_CHILD, spread)

    def condition(self, ref: Ref) -> Condition:
        cause, until = self._noisy.get(ref, (None, 0))
        if self._now() >= until:
            self.calm(ref)
            return RESPONSIVE
        message = f"Too many watch events from {cause}. Allowing events periodically."
        return Condition(RESPONSIVE.type, "False", "WatchCircuitOpen", message)

    def calm(self, ref: Ref) -> None:
        self._noisy.pop(ref, None)

    def forget(self, ref: Ref) -> None:
        self.calm(ref)
        self._children.pop(ref, None)
