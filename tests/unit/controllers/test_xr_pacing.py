import pytest

from tailplane.api.names import COMPOSITION, COMPOSITION_REVISION
from tailplane.api.objects import Ref
from tailplane.controllers.composite.pacing import LONGEST_SPREAD, Pacer
from tailplane.controllers.loop import COALESCE

XR, CHILD = Ref("a/v1", "App", "team", "one"), Ref("v1", "ConfigMap", "team", "child")


def test_only_a_wide_xr_gathers_its_childrens_changes_for_longer():
    pacer = Pacer(lambda: 0)
    pacer.note_children(XR, 10)
    assert pacer.delay(XR, CHILD) == COALESCE
    pacer.note_children(XR, 200)
    pacer.calm(XR)
    assert pacer.delay(XR, CHILD) == 20 * COALESCE
    pacer.forget(XR)
    assert pacer.delay(XR, CHILD) == COALESCE


@pytest.mark.parametrize(("requests", "delay"), [(10, COALESCE), (30, 0.2), (5000, LONGEST_SPREAD)])
def test_requests_for_others_make_it_gather_for_longer(requests, delay):
    pacer = Pacer(lambda: 0, lambda: requests)
    pacer.note_children(XR, 10)
    assert pacer.delay(XR, CHILD) == delay


def test_a_revision_wakes_xrs_before_its_composition_does():
    pacer = Pacer(lambda: 0)
    assert pacer.delay(XR, COMPOSITION_REVISION.ref("a-1")) < pacer.delay(XR, COMPOSITION.ref("a"))
