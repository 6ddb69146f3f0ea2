from tailplane.api.names import COMPOSITION, COMPOSITION_REVISION
from tailplane.api.objects import Ref
from tailplane.controllers.composite.pacing import LONGEST_GATHERING, Pacer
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


def test_a_slow_api_server_makes_it_gather_for_longer_but_not_for_ever():
    assert Pacer(lambda: 0, lambda: 0.2).delay(XR, CHILD) == 0.1
    assert Pacer(lambda: 0, lambda: 60).delay(XR, CHILD) == LONGEST_GATHERING


def test_a_revision_wakes_xrs_before_its_composition_does():
    pacer = Pacer(lambda: 0)
    assert pacer.delay(XR, COMPOSITION_REVISION.ref("a-1")) < pacer.delay(XR, COMPOSITION.ref("a"))
