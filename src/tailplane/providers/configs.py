"""Reads the credentials of a ProviderConfig, wherever its `source` says that they are."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tailplane.api.errors import Retry, Stop, Wait
from tailplane.api.objects import Obj, dig, ref_of
from tailplane.engine.external import Config
from tailplane.providers.terraform.settings import PluginSettings
from tailplane.schema.managed import record

TEXT: Obj = {"type": "string"}
SELECTORS = {
    "secretRef": record(dict.fromkeys(("name", "namespace", "key"), TEXT), ["name", "key"]),
    "env": record({"name": TEXT}, ["name"]),
    "fs": record({"path": TEXT}, ["path"]),
}
_NETWORK = ("HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY", "SSL_CERT_FILE", "SSL_CERT_DIR")


def choice(*values: str) -> Obj:
    return {**TEXT, "enum": list(values)}


def credentials_schema(*sources: str, **more: Obj) -> Obj:
    source = choice("None", "Secret", "Environment", "Filesystem", *sources)
    return record({"source": source, **SELECTORS, **more}, ["source"])


def network_environment(environment: Mapping[str, str]) -> dict[str, str]:
    """Proxies and trusted certificates: all of our environment that every child may see."""
    return {name: value for name, value in environment.items() if name.upper() in _NETWORK}


def wrong(config: Config, problem: str) -> Stop:
    return Stop(f"{ref_of(config.obj)}: {problem}", reason="InvalidProviderConfig")


@dataclass(frozen=True)
class ConfigReader:
    config: Config
    settings: PluginSettings

    @property
    def spec(self) -> Obj:
        return self.config.obj.get("spec") or {}

    @property
    def source(self) -> str:
        return dig(self.spec, "credentials", "source") or "None"

    def wrong(self, problem: str) -> Stop:
        return wrong(self.config, problem)

    def require(self, path: str) -> Any:
        if not (value := dig(self.spec, *path.split("."))):
            raise self.wrong(f"spec.{path} is required")
        return value

    def require_trust(self, what: str) -> None:
        if not self.config.trusted:
            raise self.wrong(f"{what} is only for cluster-wide configs and trusted namespaces")

    def credentials(self, at: str = "credentials", source: str = "") -> str:
        """The text that a `source` and its selector name. Read anew each time, so it can rotate."""
        source = source or self.require(f"{at}.source")
        if source == "Secret":
            key = self.require(f"{at}.secretRef.key")
            data = self.config.secrets.get(f"{at}.secretRef", {}).get(key, b"")
            if not data.strip():
                name = self.require(f"{at}.secretRef.name")
                raise Wait(f"{ref_of(self.config.obj)}: Secret {name} has nothing under {key}")
            return data.decode(errors="replace").strip()
        self.require_trust(f"the source {source}")
        if source == "Environment":
            name = self.require(f"{at}.env.name")
            if not (text := self.settings.environment.get(name, "").strip()):
                raise self.wrong(f"the environment variable {name} is not set")
            return text
        if source != "Filesystem":
            raise self.wrong(f"spec.{at}.source {source} gives no credentials")
        try:
            return Path(self.require(f"{at}.fs.path")).read_text(errors="replace").strip()
        except OSError as error:
            raise Retry(f"{ref_of(self.config.obj)}: cannot read credentials: {error}") from None
