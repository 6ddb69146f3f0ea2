import json

import pytest

from tailplane.api.yamltext import MAX_DEPTH
from tailplane.kube.depth import CUT, examined


def nested(levels):
    return b'{"a":' * (levels - 1) + b"[1]" + b"}" * (levels - 1)


@pytest.mark.parametrize(
    "data",
    [
        nested(MAX_DEPTH),
        json.dumps({"wide": [{"a": []}] * 1000}).encode(),
        json.dumps({"text": '\\"[{' * 1000}).encode(),
    ],
    ids=["at the limit", "wide", "brackets in a text"],
)
def test_what_is_within_the_limit_passes(data):
    assert examined(data) == (data, False)


def test_what_is_past_the_limit_is_marked_and_stays_whole():
    assert examined(nested(300)) == (nested(300), True)


@pytest.mark.parametrize("levels", [600, 980, 10_000])
def test_what_could_overflow_the_stack_is_cut_and_stays_marked(levels):
    data, too_deep = examined(nested(levels))

    assert too_deep
    assert CUT in data
    assert json.loads(data)
    assert examined(data) == (data, True)
