"""What collects a control plane's telemetry: a real Prometheus, and OTLP receivers."""

import contextlib
import json
import subprocess
import urllib.error
import urllib.parse
import urllib.request
from concurrent.futures import ThreadPoolExecutor

from support.plugins import Mock
from support.waiting import until
from tailplane.embedded import children
from tailplane.embedded.directory import free_port
from tailplane.embedded.install import install

_direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def free_ports(count):
    """For servers that bind them later. No outgoing connection can take them meanwhile."""
    ports = set()
    for _ in range(count):
        ports.add(free_port(avoid=ports))
    return list(ports)


def fetch(url):
    """The status and text. The status is 0 while nothing listens."""
    try:
        with _direct.open(url, timeout=30) as answer:
            return answer.status, answer.read().decode()
    except urllib.error.HTTPError as error:
        return error.code, error.read().decode()
    except OSError:
        return 0, ""


class Prometheus:
    def __init__(self, url):
        self._url = url

    def api(self, path, **parameters):
        status, text = fetch(f"{self._url}/api/v1/{path}?{urllib.parse.urlencode(parameters)}")
        assert status == 200, text
        return json.loads(text)["data"]

    def values(self, query):
        return [float(each["value"][1]) for each in self.api("query", query=query)["result"]]


@contextlib.contextmanager
def prometheus(folder, target, rules):
    job = {"job_name": "tailplane", "static_configs": [{"targets": [target]}]}
    intervals = {"scrape_interval": "500ms", "evaluation_interval": "500ms"}
    config = {"global": intervals, "scrape_configs": [job], "rule_files": [str(rules)]}
    (folder / "prometheus.yml").write_text(json.dumps(config))
    address = f"127.0.0.1:{free_ports(1)[0]}"
    command = [install("prometheus 2.*") / "bin" / "prometheus", f"--web.listen-address={address}"]
    server = children.spawn(command, cwd=folder, env={}, stderr=subprocess.DEVNULL)
    try:
        until(lambda: fetch(f"http://{address}/-/ready")[0] == 200)
        yield Prometheus(f"http://{address}")
    finally:
        children.stop(server)


class Collector:
    """Takes spans at `url`, over `grpc` or `http/protobuf`."""

    def __init__(self, protocol):
        self.protocol = protocol
        self.batches = []
        self._stack = contextlib.ExitStack()

    def __enter__(self):
        self.url = self._over_grpc() if self.protocol == "grpc" else self._over_http()
        return self

    def __exit__(self, *_):
        self._stack.close()

    @property
    def environment(self):
        settings = {"ENDPOINT": self.url, "PROTOCOL": self.protocol}
        named = {f"OTEL_EXPORTER_OTLP_{key}": value for key, value in settings.items()}
        return named | {"OTEL_BSP_SCHEDULE_DELAY": "100"}

    def spans(self):
        from opentelemetry.proto.collector.trace.v1 import trace_service_pb2

        return [
            span
            for batch in list(self.batches)
            for source in trace_service_pb2.ExportTraceServiceRequest.FromString(
                batch
            ).resource_spans
            for scope in source.scope_spans
            for span in scope.spans
        ]

    def ancestry(self, name, check=bool):
        """The spans from the root down to the first of this name, once all have arrived."""
        spans = {span.span_id: span for span in self.spans()}
        span = next((each for each in spans.values() if each.name == name and check(each)), None)
        chain = []
        while span:
            chain.insert(0, span)
            span = spans.get(span.parent_span_id)
        return chain if chain and not chain[0].parent_span_id else None

    def _over_http(self):
        def answer(call):
            if call.path != "/v1/traces":
                return 404, b""
            self.batches.append(call.body)
            return 200, b""

        return self._stack.enter_context(Mock(answer)).url

    def _over_grpc(self):
        import grpc

        export = grpc.unary_unary_rpc_method_handler(lambda b, _: self.batches.append(b) or b"")
        service = "opentelemetry.proto.collector.trace.v1.TraceService"
        handler = grpc.method_handlers_generic_handler(service, {"Export": export})
        server = grpc.server(ThreadPoolExecutor(1), [handler])
        port = server.add_insecure_port("127.0.0.1:0")
        server.start()
        self._stack.callback(lambda: server.stop(0).wait())
        return f"http://127.0.0.1:{port}"
