"""Who uses a ProviderConfig, and what is left when Crossplane's usages or the config itself go."""

from support.composing import obj
from tailplane.api.objects import kind_of, ref_of
from tailplane.controllers.crds import install_crd
from tailplane.schema.managed import config_crd


async def test_a_blocked_deletion_names_the_users_and_heeds_no_usage_of_crossplane(plane):
    api_version, name = kind_of(plane.config).api_version, "ProviderConfigUsage"
    usages = config_crd(
        api_version=api_version, kind=name, namespaced=True, category="a", spec={"type": "object"}
    )
    await install_crd(plane.runtime, usages)
    first, second = [await plane.add_ready("Store", name) for name in ("first", "second")]
    metadata = {"labels": {"crossplane.io/provider-config": ref_of(plane.config).name}}
    usage = await plane.apply(
        obj(api_version, name, "left", plane.namespace, metadata=metadata, spec={})
    )

    await plane.user.delete(plane.config)
    await plane.condition(plane.config, "Terminating", "True", f"{ref_of(first)}, {ref_of(second)}")
    await plane.remove(first)
    await plane.remove(second)
    await plane.gone(plane.config)
    assert await plane.get(usage)


async def test_credentials_go_although_their_config_was_forced_away_unseen(plane):
    secret = await plane.secret("credentials")
    await plane.stop()
    await plane.user.delete(plane.config)
    await plane.edit(plane.config, {"metadata": {"finalizers": None}})
    await plane.user.delete(secret)
    assert await plane.get(secret)
    await plane.start()
    await plane.gone(secret)
