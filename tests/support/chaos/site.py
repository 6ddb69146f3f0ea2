"""One control plane under test: its servers, and its processes behind a relay."""

import contextlib
import tempfile
from pathlib import Path

import psutil

from support.api import Api
from support.chaos.relay import Relay
from support.cluster import cluster_servers
from support.composing import obj
from support.estate import PACKAGE
from support.plane import Daemon, daemons
from support.plugins import aws_config, install_provider, store_config
from support.processes import running
from support.waiting import until
from tailplane.api.errors import Retry
from tailplane.api.names import SYSTEM_NAMESPACE
from tailplane.api.objects import Kind
from tailplane.kube.lease import LEASE

PATIENCE = 240
HOME, ABROAD = "111111111111", "222222222222"
BUCKET = Kind("s3.aws.m.upbound.io/v1beta1", "Bucket")
VPC = Kind("ec2.aws.m.upbound.io/v1beta1", "VPC")
SUBNET = Kind("ec2.aws.m.upbound.io/v1beta1", "Subnet")
USER = Kind("iam.aws.upbound.io/v1beta1", "User")
KEY = Kind("iam.aws.upbound.io/v1beta1", "AccessKey")
MANAGED = (BUCKET, VPC, SUBNET, USER, KEY)
LEADERSHIP = LEASE.ref("tailplane", SYSTEM_NAMESPACE)


class Site(Api):
    """As an `Api` it is a user who tries again while the API server or a webhook is away."""

    def __init__(self, cluster, relay, folder, started):
        super().__init__(cluster.kubeconfig)
        self.cluster, self.relay = cluster, relay
        self._started = started
        self._relayed = folder / "kubeconfig"
        self._relayed.write_text(cluster.kubeconfig.read_text().replace(cluster.url, relay.url))

    def surely(self, act, *arguments):
        outcome = []

        def attempt():
            with contextlib.suppress(Retry):
                outcome.append(act(*arguments))
            return outcome

        return until(attempt, PATIENCE)[0]

    def start(self, wait_for="Running against"):
        self._started.append(daemon := Daemon(self._relayed))
        daemon.start(wait_for)
        return daemon

    @property
    def leader(self):
        return self._started[-1]

    def helpers(self, word):
        """The leader's descendants that have `word` in their command."""
        found = []
        for child in running(psutil.Process(self.leader.process.pid).children(recursive=True)):
            with contextlib.suppress(psutil.Error):
                found += [child] * (word in " ".join(child.cmdline()))
        return found

    def free_lease(self):
        """Spares a successor the wait, as the fixed identity of `tailplane up` does."""
        self.surely(self.patch, LEADERSHIP, {"spec": {"holderIdentity": None}})

    def install_aws(self, url):
        plurals = [f"{kind.kind.lower()}s.{kind.group}" for kind in MANAGED]
        install_provider(self, *map(PACKAGE.format, ("s3", "ec2", "iam")), activate=plurals)
        self.use_account(url, HOME)

    def use_account(self, url, account):
        """Both configs name one Secret, and only that differs between accounts."""
        name = store_config(self, "aws", aws_config(url, account))["name"]
        spec = self.get(obj("aws.m.upbound.io/v1beta1", "ClusterProviderConfig", name))["spec"]
        self.apply(obj("aws.upbound.io/v1beta1", "ProviderConfig", name, spec=spec))


@contextlib.contextmanager
def running_site(logs):
    """The processes' logs stay in a new folder below `logs`."""
    folder = Path(tempfile.mkdtemp(prefix="site-", dir=logs))
    with (
        cluster_servers() as cluster,
        Relay(cluster.url) as relay,
        daemons() as started,
        Site(cluster, relay, folder, started) as site,
    ):
        site.start()
        yield site
