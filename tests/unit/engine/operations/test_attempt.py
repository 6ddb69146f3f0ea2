from tailplane.api.redaction import MASK
from tailplane.engine.operations.attempt import status_after
from tailplane.engine.pipeline import Run


def test_a_secret_that_a_script_made_a_number_stays_out_of_the_output():
    run = Run(outputs={"step": {"pins": [48151623], "count": 1}}, secrets=[b"48151623", b"1"])
    status = status_after({"metadata": {}, "spec": {}}, run, [], None, now=0)
    assert status["pipeline"] == [{"step": "step", "output": {"pins": [MASK], "count": 1}}]
