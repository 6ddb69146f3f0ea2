"""Google Cloud, Azure, GitHub and EMR as mocks that store documents, and answer for a `Mock`."""

import base64
import contextlib
import json
from urllib.parse import urlsplit

from support.plugins import Mock
from support.serving import loopback_tls

SUBSCRIPTION = "00000000-0000-0000-0000-000000000001"
MISSING = 404, {"error": {"code": 404, "message": "not found"}, "message": "Not Found"}
_NO_CLUSTER = {"__type": "ResourceNotFoundException", "message": "not found"}


class Documents:
    """What is sent to a path is what the path then shows."""

    def __init__(self):
        self.stored = {}

    def __call__(self, call):
        path = urlsplit(call.path).path
        if answer := self.special(path, call):
            return answer
        body = json.loads(call.body or "{}")
        if call.method in ("PUT", "POST"):
            path, document = self.created(path, body, call)
            self.stored[path] = document
        elif path not in self.stored:
            return MISSING
        elif call.method == "DELETE":
            del self.stored[path]
            return 200, {}
        elif call.method == "PATCH":
            self.stored[path] |= self.patch(body)
        return 200, self.stored[path]

    def special(self, path, call):
        return None

    def patch(self, body):
        return body

    def ending(self, suffix):
        (document,) = (each for path, each in self.stored.items() if path.endswith(suffix))
        return document


class Google(Documents):
    def created(self, path, body, call):
        if call.method == "POST":
            path = f"{path}/{call.path.partition('secretId=')[2].partition('&')[0]}"
        return path, body | {"name": path.removeprefix("/v1/")}

    def patch(self, body):
        return body.get("topic") or body.get("subscription") or body


class CloudSql(Documents):
    """Changes are operations, and are done at once. No read shows a password."""

    _DONE = 200, {"kind": "sql#operation", "name": "operation", "status": "DONE"}

    def __init__(self):
        super().__init__()
        self.password = None
        self.users = []

    def __call__(self, call):
        answer = super().__call__(call)
        return self._DONE if call.method != "GET" and answer != MISSING else answer

    def special(self, path, call):
        if not path.endswith("/users"):
            return self._DONE if "/operations/" in path else None
        if call.method == "PUT":
            self.password = json.loads(call.body)["password"]
        elif call.method == "POST":
            self.users.append(json.loads(call.body))
        elif call.method == "DELETE":
            self.users.clear()
        return 200, {"items": self.users}

    def created(self, path, body, call):
        if call.method == "POST" and body["databaseVersion"].startswith("MYSQL"):
            self.users.append({"name": "root", "host": "%", "instance": body["name"]})
        self.password = body.pop("rootPassword", self.password)
        path = f"{path}/{body['name']}" if call.method == "POST" else path
        addresses = [{"type": "PRIMARY", "ipAddress": "192.0.2.1"}]
        shown = {"state": "RUNNABLE", "ipAddresses": addresses}
        return path, self.stored.get(path, {}) | body | shown


class Gke(Documents):
    """Clusters and node pools, and Compute's networks and subnetworks."""

    _DONE = 200, {"name": "operation", "status": "DONE"}
    _CLUSTER = {
        "endpoint": "192.0.2.2",
        "legacyAbac": {},
        "networkConfig": {},
        "nodePools": [],
        "status": "RUNNING",
    }

    def __call__(self, call):
        answer = super().__call__(call)
        return self._DONE if call.method != "GET" and answer != MISSING else answer

    def special(self, path, call):
        if "/operations/" in path or path.endswith("/default-pool"):
            return self._DONE
        if path.endswith("/nodePools") and call.method == "GET":
            return 200, {"nodePools": [it for key, it in self.stored.items() if path in key]}
        owner, _, verb = path.partition(":")
        if verb == "setResourceLabels":
            self.stored[owner] |= json.loads(call.body)
            return self._DONE
        if "/global/networks/" in path and path in self.stored:
            links = [f"https://compute.invalid{it}" for it in self.stored if "/subnetworks/" in it]
            self.stored[path]["subnetworks"] = links
        return None

    def created(self, path, body, call):
        if cluster := body.get("cluster"):
            authority = {"clusterCaCertificate": base64.b64encode(b"authority").decode()}
            cluster |= self._CLUSTER | {"masterAuth": authority, "location": path.split("/")[-2]}
            cluster["networkConfig"] = {key: cluster.get(key) for key in ("network", "subnetwork")}
        document = cluster or body.get("nodePool") or body
        if "nodePool" in body:
            document["status"] = "RUNNING"
        path = f"{path}/{document['name']}"
        return path, document | {"selfLink": f"https://google.invalid{path}"}


class EmrContainers(Documents):
    def special(self, path, call):
        return None if path in self.stored or call.method == "POST" else (404, _NO_CLUSTER)

    def created(self, path, body, call):
        cluster = body | {"id": f"vc{len(self.stored)}", "arn": "arn:aws:emr", "state": "RUNNING"}
        return f"{path}/{cluster['id']}", {"id": cluster["id"], "virtualCluster": cluster}


class Azure(Documents):
    url = ""

    def special(self, path, call):
        if path == "/metadata/endpoints":
            login = {"loginEndpoint": self.url, "audiences": [self.url], "tenant": "common"}
            return 200, {
                "name": "Mock",
                "resourceManager": self.url,
                "microsoftGraphResourceId": self.url,
                "authentication": login | {"identityProvider": "AAD"},
                "suffixes": {"storage": "storage.invalid", "keyVaultDns": "vault.invalid"},
            }
        if path.endswith("/token"):
            claims = json.dumps({"oid": SUBSCRIPTION, "tid": "tenant", "appid": "client"})
            token = f"e30.{base64.urlsafe_b64encode(claims.encode()).decode().rstrip('=')}.x"
            return 200, {"access_token": token, "token_type": "Bearer", "expires_in": 3600}
        return (200, {"value": []}) if path.endswith("/providers") else None

    def created(self, path, body, call):
        properties = body.get("properties", {}) | {"provisioningState": "Succeeded"}
        return path, body | {"id": path, "name": path.rpartition("/")[2], "properties": properties}


class GitHub(Documents):
    def special(self, path, call):
        if path.endswith("/orgs/acme"):
            return 200, {"id": 1, "login": "acme"}
        return (204, b"") if path.endswith("/vulnerability-alerts") else None

    def created(self, path, body, call):
        if path.endswith("/orgs/acme/repos"):
            path = path.replace("/orgs/acme/repos", "/repos/acme")
            return f"{path}/{body['name']}", body | {"owner": {"login": "acme"}}
        number = len(self.stored)
        times = dict.fromkeys(("created_at", "updated_at"), "2025-01-01T00:00:00Z")
        key = number if path.endswith("/hooks") else body["name"]
        return f"{path}/{key}", body | times | {"id": number}


@contextlib.contextmanager
def azure_mock(folder):
    """Yields the mock, the arguments that make the plugin use it, and what makes it trusted."""
    authority, tls = loopback_tls()
    (folder / "ca").write_bytes(authority)
    with Mock(Azure(), tls) as server:
        server.answer.url = server.url
        arguments = {"metadata_host": urlsplit(server.url).netloc}
        yield server, arguments, {"SSL_CERT_FILE": str(folder / "ca")}
