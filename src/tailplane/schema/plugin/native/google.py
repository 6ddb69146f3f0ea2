"""Fields of the older Google kinds whose shape differs from that of the plugin's attributes."""

import re
from collections.abc import Callable

from tailplane.api.objects import Obj, dig

_CLUSTER = re.compile(r"projects/([^/]+)/(?:locations|zones)/([^/]+)/clusters/([^/]+)$")


def _cluster(parameters: Obj, config: Obj) -> Obj:
    policy = parameters.get("ipAllocationPolicy") or {}
    if policy.get("useRoutes") or policy.get("useIpAliases") is False:
        config |= {"networking_mode": "ROUTES", "ip_allocation_policy": []}
    networks = parameters.get("masterAuthorizedNetworksConfig")
    return config | _if_off(networks, "master_authorized_networks_config")


def _node_pool(parameters: Obj, config: Obj) -> Obj:
    if path := _CLUSTER.search(str(parameters.get("cluster"))):
        config |= dict(zip(("project", "location", "cluster"), path.groups(), strict=True))
    return config | _if_off(parameters.get("autoscaling"), "autoscaling")


def _if_off(given: Obj | None, block: str) -> Obj:
    """The plugin has no `enabled` in these blocks: their absence turns them off."""
    return {block: []} if dig(given, "enabled") is False else {}


def _database(parameters: Obj, config: Obj) -> Obj:
    if dig(parameters, "settings", "ipConfiguration", "requireSsl"):
        has_no_certificates = str(parameters.get("databaseVersion")).startswith("SQLSERVER")
        mode = "ENCRYPTED_ONLY" if has_no_certificates else "TRUSTED_CLIENT_CERTIFICATE_REQUIRED"
        config["settings"][0]["ip_configuration"][0]["ssl_mode"] = mode
    return config


COMPUTED: dict[str, Callable[[Obj, Obj], Obj]] = {
    "google_container_cluster": _cluster,
    "google_container_node_pool": _node_pool,
    "google_sql_database_instance": _database,
}
