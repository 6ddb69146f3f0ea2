"""Real PostgreSQL and MySQL servers on loopback, with TLS and passwords."""

import contextlib
import os
import shutil
import signal
import ssl
import subprocess
import tempfile
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pg8000.native
import pymysql
import pytest

from support.waiting import until
from tailplane.embedded import children, pki
from tailplane.embedded.directory import free_port
from tailplane.embedded.install import install

PASSWORD = "admin-secret"


class Server:
    def __init__(self, home):
        self.port = free_port(avoid=set())
        self.home = home
        self.authority = pki.new_authority("databases")
        served = pki.issue_server(self.authority, "127.0.0.1")
        (home / "ca.crt").write_bytes(self.authority.certificate)
        (home / "server.crt").write_bytes(served.certificate)
        (home / "server.key").write_bytes(served.key)
        (home / "server.key").chmod(0o600)

    @property
    def login(self):
        """What a ProviderConfig's Secret holds."""
        where = {"endpoint": "127.0.0.1", "port": str(self.port)}
        authority = self.authority.certificate.decode()
        return {**where, "username": self.admin, "password": PASSWORD, "ca.crt": authority}

    def __call__(self, statement, user=None, password=PASSWORD, database=None):
        """The rows, as tuples."""
        with self.session(user or self.admin, password, database) as run:
            return [tuple(row) for row in run(statement) or ()]

    def allows(self, *arguments, **options):
        """Whether the login and the statement both work."""
        try:
            self(*arguments, **options)
        except (pg8000.native.Error, pymysql.MySQLError):
            return False
        return True

    @contextlib.contextmanager
    def running(self, command, **options):
        with (self.home / "log").open("w") as log:
            process = children.spawn(command, stdout=log, stderr=log, **options)
        try:
            until(lambda: process.poll() is not None or self.allows("SELECT 1"), 120)
            assert process.poll() is None, self.log
            yield self
        finally:
            process.send_signal(self.stop_signal)
            process.wait()

    @property
    def log(self):
        return (self.home / "log").read_text()


class Postgresql(Server):
    admin = "postgres"
    stop_signal = signal.SIGQUIT

    @contextlib.contextmanager
    def session(self, user="postgres", password=PASSWORD, database=None):
        where = {"host": "127.0.0.1", "port": self.port, "database": database or "postgres"}
        with pg8000.native.Connection(user, password=password, ssl_context=False, **where) as made:
            yield made.run


class Mysql(Server):
    admin = "admin"
    stop_signal = signal.SIGKILL

    @contextlib.contextmanager
    def session(self, user="admin", password=PASSWORD, database=None):
        tls = ssl.create_default_context(cafile=self.home / "ca.crt")
        tls.verify_flags &= ~ssl.VERIFY_X509_STRICT
        where = {"host": "127.0.0.1", "port": self.port, "database": database, "ssl": tls}
        made = pymysql.connect(user=user, password=password.encode(), autocommit=True, **where)
        with made, made.cursor() as cursor:
            yield lambda statement: (cursor.execute(statement), cursor.fetchall())[1]


@contextlib.contextmanager
def postgresql():
    """Its log holds every statement that changes a definition."""
    with tempfile.TemporaryDirectory() as path, pytest.MonkeyPatch.context() as patch:
        server = Postgresql(home := Path(path))
        (home / "password").write_text(PASSWORD)
        options = {"cwd": home, "env": {"TZ": "GMT"}}
        if os.geteuid() == 0:  # The server refuses root, and nobody else may read root's cache.
            for each in (home, home / "server.key"):
                shutil.chown(each, "nobody")
            patch.setenv("TAILPLANE_CACHE_DIR", path)
            options["user"] = "nobody"
        programs = install("postgresql")
        patch.undo()
        create = ["-Ddata", "-Upostgres", "-Ascram-sha-256", "--pwfile=password", "-NEUTF8"]
        subprocess.run([programs / "bin/initdb", *create], check=True, **options)
        listen = ["-Ddata", "-h127.0.0.1", f"-p{server.port}", "-k", "", "-F"]
        tls = ["--ssl=on", "--ssl_cert_file=../server.crt", "--ssl_key_file=../server.key"]
        command = [programs / "bin/postgres", *listen, *tls, "--log_statement=ddl"]
        with server.running(command, **options):
            yield server


@contextlib.contextmanager
def mysql():
    with tempfile.TemporaryDirectory() as path:
        server = Mysql(home := Path(path))
        (home / "init.sql").write_text(
            f"CREATE USER admin IDENTIFIED BY '{PASSWORD}';\n"
            "GRANT ALL ON *.* TO admin WITH GRANT OPTION;\n"
        )
        program = [
            install("mysql-server") / "bin/mysqld",
            "--no-defaults",
            f"--datadir={home}/data",
        ]
        program += ["--user=root"] * (os.geteuid() == 0)
        program += [
            "--performance-schema=OFF",
            "--innodb-flush-log-at-trx-commit=0",
            "--sync-binlog=0",
        ]
        program += [
            f"--ssl-ca={home}/ca.crt",
            f"--ssl-cert={home}/server.crt",
            f"--ssl-key={home}/server.key",
        ]
        subprocess.run([*program, "--initialize-insecure"], check=True, env={})
        listen = ["--bind-address=127.0.0.1", f"--port={server.port}", "--socket=", "--mysqlx=OFF"]
        with server.running([*program, *listen, f"--init-file={home}/init.sql"], env={}):
            yield server


@contextlib.contextmanager
def reading_throughout(server, query, *login):
    """Runs `query` again and again during the block, and raises if it ever fails."""
    done = threading.Event()

    def read():
        while not done.wait(0.001):
            run(query)
        run(query)

    with server.session(*login) as run, ThreadPoolExecutor() as pool:
        reader = pool.submit(read)
        try:
            yield
        finally:
            done.set()
        reader.result()
