"""A control plane is backed up, destroyed and restored, while its cloud lives on."""

import shutil
from pathlib import Path

import pyrage

from support.composing import AUTO_READY, obj
from support.emulator import aws_client, aws_emulator
from support.estate import TEMPLATE, creates_and_deletes, offer_estate
from support.local import Local
from support.plane import control_plane
from support.proxy import Proxy
from support.waiting import until
from tailplane.api import names
from tailplane.api.composite import machinery
from tailplane.api.objects import annotations, controller_of, ref_of
from tailplane.embedded.snapshots import snapshots_in
from tailplane.engine.freeze import SYSTEM

REFUSING = """
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: no-vpcs}
spec:
  matchConstraints:
    resourceRules: [{apiGroups: ["*"], apiVersions: ["*"], operations: [CREATE], resources: [vpcs]}]
  validations: [{expression: "false", message: no VPCs today}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: no-vpcs}
spec: {policyName: no-vpcs, validationActions: [Deny]}
"""
PULLED_KIND = """
apiVersion: apiextensions.crossplane.io/v1alpha1
kind: ManagedResourceDefinition
metadata: {name: disks.elsewhere.example.org}
spec:
  state: Active
  group: elsewhere.example.org
  scope: Cluster
  names: {kind: Disk, plural: disks, categories: [managed]}
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]
"""


def disks_of_another_program(plane):
    """One that it runs, and one that a user has paused."""
    plane.condition(plane.apply(PULLED_KIND), "Established")
    return [
        plane.apply(obj("elsewhere.example.org/v1", "Disk", name, metadata={"annotations": notes}))
        for name, notes in (("running", {}), ("resting", {names.PAUSED: "true"}))
    ]


def paused(plane, objects):
    return [names.PAUSED in annotations(plane.get(each)) for each in objects]


def test_a_restored_control_plane_is_frozen_and_then_carries_on(command, tmp_path):
    file, key, identity = tmp_path / "b.age", tmp_path / "key", pyrage.x25519.Identity.generate()
    key.write_text(str(identity))

    def run(plane, *words):
        return command(*words, "--kubeconfig", plane.kubeconfig)

    with aws_emulator() as endpoint, Proxy(endpoint) as proxy:
        s3 = aws_client(endpoint, "s3")
        with control_plane() as source:
            platform = offer_estate(source, proxy.url)
            platform.compose(TEMPLATE + "# second revision", AUTO_READY)
            xrs = [platform.create(name, team="blue") for name in ("calm", "drifts", "goes")]
            calm, drifts, goes = (source.ready(xr, 180) for xr in xrs)
            before = platform.children(calm)
            drifted, going = (ref_of(platform.children(xr)["bucket"]).name for xr in (drifts, goes))
            revisions = {ref_of(r): r["spec"] for r in source.select(names.COMPOSITION_REVISION)}
            assert run(source, "freeze", "--all").status == 0
            source.delete(goes)

            disks = disks_of_another_program(source)
            for words in ([file], [tmp_path / "moved.age", "--move"]):
                done = run(source, "backup", *words, "--recipient", identity.to_public())
                assert done.status == 0, done.err
                assert "8 managed resources" in done.out
            assert paused(source, disks) == [True, True]
            assert "moved" in annotations(source.get(SYSTEM))["tailplane.io/freeze-all"]
            assert "has resources already" in run(source, "restore", file, "--identity", key).err

        assert file.stat().st_mode & 0o077 == 0
        tags = s3.get_bucket_tagging(Bucket=drifted)["TagSet"]
        tags = [tag | {"Value": "red"} if tag["Key"] == "team" else tag for tag in tags]
        s3.put_bucket_tagging(Bucket=drifted, Tagging={"TagSet": tags})
        assert creates_and_deletes(proxy) == 6

        with control_plane() as target:
            platform.plane = target
            binding = target.apply(REFUSING)
            cut_off = run(target, "restore", file, "--identity", key)
            assert cut_off.status == 1 and "no VPCs today" in cut_off.err
            assert names.PAUSED in annotations(target.get(calm))
            target.delete(binding)
            done = until(lambda: _succeeded(run(target, "restore", file, "--identity", key)))

            assert 'tags.team: is "red", should be "blue"' in done.out
            assert "/goes " in done.out and "/calm" not in done.out, done.out
            assert s3.get_bucket_tagging(Bucket=drifted)["TagSet"] == tags
            assert creates_and_deletes(proxy) == 6
            restored, after = target.ready(calm), platform.children(calm)
            assert machinery(restored) == machinery(calm)
            for name, each in after.items():
                assert controller_of(each)["uid"] == restored["metadata"]["uid"]
                assert each.get("spec") == before[name].get("spec")
            found = target.select(names.COMPOSITION_REVISION)
            assert {ref_of(r): r["spec"] for r in found} == revisions

            assert paused(target, disks) == [True, True] and "not compared" in done.out
            assert run(target, "unfreeze", "--all").status == 0
            assert paused(target, disks) == [False, True]
            target.gone(goes)
            blue = {"Key": "team", "Value": "blue"}
            until(lambda: blue in s3.get_bucket_tagging(Bucket=drifted)["TagSet"])
            until(lambda: going not in [each["Name"] for each in s3.list_buckets()["Buckets"]])
            until(lambda: creates_and_deletes(proxy) == 8)

            # The composition owns its fields again, so it can take one away.
            platform.compose(TEMPLATE.replace("data: {team:", "data: {owner:"), AUTO_READY)
            target.wait(after["settings"], lambda found: found["data"] == {"owner": "blue"})
            target.condition(target.ready(drifts), "Synced")
            assert creates_and_deletes(proxy) == 8


def _succeeded(done):
    """The API server takes a moment to forget a policy."""
    assert done.status == 0 or "no VPCs today" in done.err, done.err
    return done.status == 0 and done


def test_a_snapshot_hides_secrets_and_brings_the_store_back_frozen(tmp_path):
    secret = obj("v1", "Secret", "kept", stringData={"password": "not-on-disk"})
    note = obj("v1", "ConfigMap", "note", data={"text": "plain-on-disk"})
    with Local(tmp_path) as local:
        directory = local.directory
        local.run("up", "--detach", "--snapshot-interval=1s", "-f-", stdin=f"{secret}\n---\n{note}")
        begun = set(snapshots_in(directory))
        until(lambda: len(set(snapshots_in(directory)) - begun) > 1)
        newest = snapshots_in(directory)[-1]
        snapshot = Path(shutil.copy(newest, tmp_path))  # Later ones would push it out.
        assert b"plain-on-disk" in snapshot.read_bytes()
        assert b"not-on-disk" not in snapshot.read_bytes()
        local.run("kubectl", "delete", "secret/kept")
        local.run("down")

        (damaged := tmp_path / "damaged.db").write_bytes(snapshot.read_bytes()[:-4000])
        assert "cannot use" in local.run("up", "--from-snapshot", damaged, status=1).stderr
        key = directory.path / "pki" / "secrets-key.yaml"
        key.rename(tmp_path / "key")
        assert "secrets-key.yaml is missing" in local.run("up", status=1).stderr
        (tmp_path / "key").rename(key)

        local.run("up", "--detach", "--from-snapshot", snapshot)
        shown = "-o=go-template={{.data.password | base64decode}}"
        assert local.run("kubectl", "get", "secret/kept", shown).stdout == "not-on-disk"
        assert f"restored from {snapshot.name}" in local.run("freeze").stdout
        assert len(list(directory.path.glob("etcd.before-*"))) == 1
