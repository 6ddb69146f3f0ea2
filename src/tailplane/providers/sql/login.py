"""Where a ProviderConfig's server is and how to log in: from its Secrets, and from nowhere else."""

import functools
import hashlib
import re
import ssl
from dataclasses import dataclass, field

from tailplane.api.errors import Stop
from tailplane.api.objects import Obj, dig
from tailplane.engine.external import Config
from tailplane.kube.connection import load_certificate
from tailplane.providers.configs import wrong

_SECRET = "credentials.connectionSecretRef"


@dataclass(frozen=True)
class Login:
    host: str
    port: int
    user: str
    password: str = field(repr=False)
    authority: bytes = field(repr=False)
    config: Config = field(repr=False)

    @property
    def spec(self) -> Obj:
        return dict(self.config.obj["spec"])

    @property
    def server(self) -> str:
        """Tells servers apart without showing what the Secret holds."""
        return "server-" + hashlib.sha256(f"{self.host}:{self.port}".encode()).hexdigest()[:8]

    def details(self, user: str) -> dict[str, bytes]:
        values = {"username": user, "endpoint": self.host, "port": str(self.port)}
        return {key: value.encode() for key, value in values.items()}


def login_of(config: Config, default_port: int) -> Login:
    if _SECRET not in config.secrets:
        raise wrong(config, f"spec.{_SECRET} is required")
    data = config.secrets[_SECRET]
    renamed = dig(config.obj, "spec", "credentials", "secretKeyMapping") or {}

    def value(name: str, pattern: str, meaning: str) -> str:
        key = renamed[name] if renamed.get(name) in data else name
        text = data.get(key, b"").decode(errors="replace")
        if not re.fullmatch(pattern, text):
            raise wrong(config, f"the key {key!r} of its Secret must hold {meaning}")
        return text

    return Login(
        host=value("endpoint", r"[\w.-]+|\[?[\da-fA-F]*:[\da-fA-F]*:[\da-fA-F:.]*]?", "a host")
        .removeprefix("[")
        .removesuffix("]"),
        port=int(value("port", r"[1-5]?\d{0,4}|6[0-5]\d{3}", "a port") or default_port),
        user=value("username", r"[^\0]+", "a user's name"),
        password=value("password", r"[^\0]*", "text"),
        authority=data.get("ca.crt", b""),
        config=config,
    )


@functools.lru_cache(maxsize=32)
def tls(
    *, verify: bool, check_name: bool, authority: bytes = b"", identity: bytes = b""
) -> ssl.SSLContext:
    """With no authority given, the system's are trusted."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname = verify and check_name
    try:
        if not verify:
            context.verify_mode = ssl.CERT_NONE
        elif authority:
            context.load_verify_locations(cadata=authority.decode())
        else:
            context.load_default_certs()
        if identity:
            load_certificate(context, identity)
    except (ssl.SSLError, ValueError, TypeError) as error:
        raise Stop(f"cannot use the ProviderConfig's certificates: {error}") from None
    return context
