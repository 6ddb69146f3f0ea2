from tailplane.api.function import Request
from tailplane.functions.kcl.inputs import Credentials, Spec, credentials_for


def test_a_password_that_is_no_text_is_not_quoted_in_an_error():
    request = Request(credentials={"kcl-registry": {"password": b"pass\xff", "other": b""}})
    spec = Spec(credentials=Credentials(url="example.org"))
    assert credentials_for(spec, request) == Credentials(url="example.org", password="pass\ufffd")
