"""The credentials of Google, Azure and GitHub, followed through the real plugins to mocks."""

import base64
import json
from datetime import UTC, datetime
from urllib.parse import urlsplit

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import rsa
from cryptography.hazmat.primitives.serialization import pkcs12

from support.handled import handling
from support.mock_clouds import SUBSCRIPTION, GitHub, Google, azure_mock
from support.plugins import Mock, provider_config, running_plugins
from tailplane.api.errors import Stop
from tailplane.providers.terraform.clouds.gcp import Gcp

PACKAGES = "xpkg.crossplane.io/crossplane-contrib/provider-upjet"


@pytest.fixture(scope="module")
def key():
    return rsa.generate_private_key(65537, 2048)


def pem(key):
    form = serialization.PrivateFormat.TraditionalOpenSSL
    return key.private_bytes(
        serialization.Encoding.PEM, form, serialization.NoEncryption()
    ).decode()


def claims(token):
    return json.loads(base64.urlsafe_b64decode(token.split(".")[1] + "=="))


async def test_a_google_key_rotates_without_a_restart(key, tmp_path):
    def login(call):
        return 200, {"access_token": claims(call.params["assertion"])["iss"], "expires_in": 3600}

    with Mock(Google()) as server, Mock(login) as tokens:
        file = tmp_path / "key"
        config = provider_config(
            {
                "projectID": "acme",
                "credentials": {"source": "Filesystem", "fs": {"path": str(file)}},
            },
            arguments={"pubsub_custom_endpoint": f"{server.url}/v1/"},
        )
        async with handling(f"{PACKAGES}-gcp:v2", config) as handle:
            topic = await handle("pubsub.Topic", "orders")
            for email in ("old@acme.invalid", "new@acme.invalid"):
                account = {"client_email": email, "private_key": pem(key), "token_uri": tokens.url}
                file.write_text(json.dumps({"type": "service_account", **account}))
                assert await topic.differing() is None
                assert server.calls[-1].headers["authorization"] == f"Bearer {email}"


async def test_a_github_app(key):
    def github(call):
        if call.path.endswith("/app/installations/7/access_tokens"):
            return 201, {"token": f"of-app-{claims(call.headers['authorization'])['iss']}"}
        return GitHub()(call)

    with Mock(github) as server:
        app = {"id": "42", "installation_id": "7", "pem_file": pem(key)}
        config = provider_config(
            {}, {"owner": "acme", "base_url": f"{server.url}/", "app_auth": [app]}
        )
        async with handling(f"{PACKAGES}-github:v0", config) as handle:
            assert await (await handle("repo.Repository", "shop", name="shop")).differing() is None
    assert server.calls[-1].headers["authorization"] == "Bearer of-app-42"


async def test_google_workload_identity():
    def metadata(call):
        token = {"access_token": "from-the-node", "token_type": "Bearer", "expires_in": 3600}
        text = b"googleapis.com" if "universe" in call.path else b"acme"
        return 200, token if "/token" in call.path else text

    with Mock(Google()) as server, Mock(metadata) as node:
        config = provider_config(
            {"projectID": "acme", "credentials": {"source": "InjectedIdentity"}},
            arguments={"pubsub_custom_endpoint": f"{server.url}/v1/"},
        )
        environment = {"GCE_METADATA_HOST": urlsplit(node.url).netloc}
        async with handling(f"{PACKAGES}-gcp:v2", config, environment) as handle:
            assert await (await handle("pubsub.Topic", "orders")).differing() is None
    assert {call.headers["authorization"] for call in server.calls} == {"Bearer from-the-node"}


@pytest.mark.parametrize(
    ("source", "secret"),
    [
        ("AccessToken", "/var/run/secrets/token"),
        ("Secret", "/etc/key.json"),
        ("Secret", {"type": "external_account", "credential_source": {"file": "/etc/token"}}),
        ("InjectedIdentity", None),
    ],
)
async def test_a_tenants_google_credentials_name_no_file_or_identity(source, secret):
    spec = {"projectID": "acme", "credentials": {"source": source}}
    async with running_plugins() as sessions:
        sessions.pool.lease = lambda *_: pytest.fail("the plugin would get them")
        with pytest.raises(Stop, match="ProviderConfig default: "):
            async with sessions.connect(
                Gcp(), None, provider_config(spec, secret, trusted=False), {}
            ):
                pass


@pytest.fixture
def azure(tmp_path):
    with azure_mock(tmp_path) as running:
        yield running


def logins(server, field):
    return {call.params.get(field) for call in server.calls if call.path.endswith("/token")}


async def test_azure_workload_identity_follows_its_token(azure, tmp_path):
    server, arguments, environment = azure
    spec = {"subscriptionID": SUBSCRIPTION, "tenantID": "t", "clientID": "c"}
    config = provider_config(
        spec | {"credentials": {"source": "OIDCTokenFile"}}, arguments=arguments
    )
    environment["AZURE_FEDERATED_TOKEN_FILE"] = str(tmp_path / "token")
    async with handling(f"{PACKAGES}-azure:v2", config, environment) as handle:
        group = await handle("azure.ResourceGroup", "shop", location="westeurope")
        for token in ("first", "second"):
            (tmp_path / "token").write_text(token)
            assert await group.differing() is None
    assert logins(server, "client_assertion") == {"first", "second"}


async def test_an_azure_principal_rotates_from_a_secret_to_a_certificate(azure, key):
    server, arguments, environment = azure
    name = x509.Name.from_rfc4514_string("CN=worker")
    validity = datetime(2020, 1, 1, tzinfo=UTC), datetime(2099, 1, 1, tzinfo=UTC)
    certificate = x509.CertificateBuilder(name, name, key.public_key(), 1, *validity)
    bundle = pkcs12.serialize_key_and_certificates(
        b"worker",
        key,
        certificate.sign(key, hashes.SHA256()),
        None,
        serialization.BestAvailableEncryption(b"hunter2"),
    )
    principal = {"subscriptionId": SUBSCRIPTION, "tenantId": "t", "clientId": "worker"}
    config = provider_config({}, principal | {"clientSecret": "first"}, arguments=arguments)
    async with handling(f"{PACKAGES}-azure:v2", config, environment) as handle:
        group = await handle("azure.ResourceGroup", "shop", location="westeurope")
        assert await group.differing() is None
        principal["clientCertificate"] = base64.b64encode(bundle).decode()
        principal["clientCertificatePassword"] = "hunter2"
        config.secrets.update(provider_config({}, principal).secrets)
        assert await group.differing() is None
    assert logins(server, "client_secret") == {"first", None}
    assert {claims(it)["iss"] for it in logins(server, "client_assertion") if it} == {"worker"}


@pytest.mark.parametrize("client", ["worker", None])
async def test_azure_managed_identity(azure, client):
    server, arguments, environment = azure

    def identity(call):
        status, token = server.answer.special("/token", call)
        return status, token | {"expires_in": "3600"}

    with Mock(identity) as node:
        spec = {"subscriptionID": SUBSCRIPTION, "tenantID": "t", "msiEndpoint": node.url}
        spec["credentials"] = {"source": f"{'User' if client else 'System'}AssignedManagedIdentity"}
        spec |= {"clientID": client} if client else {}
        config = provider_config(spec, arguments=arguments)
        async with handling(f"{PACKAGES}-azure:v2", config, environment) as handle:
            group = await handle("azure.ResourceGroup", "shop", location="westeurope")
            assert await group.differing() is None
    assert {"client_id=worker" in call.path for call in node.calls} == {bool(client)}
