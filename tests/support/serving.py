"""The base of the HTTP servers that tests start."""

import ssl
import threading
from http.server import ThreadingHTTPServer

from tailplane.embedded import pki
from tailplane.kube.connection import load_certificate


def loopback_tls():
    """The certificate of a new authority, and a server's context that it vouches for."""
    authority = pki.new_authority("test")
    pair = pki.issue_server(authority, "127.0.0.1")
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    load_certificate(tls, pair.certificate + pair.key)
    return authority.certificate, tls


class BackgroundServer(ThreadingHTTPServer):
    """Serves from a thread of its own within a `with` block."""

    request_queue_size = 256

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()
