"""Sessions through PyMySQL, which is given no option file, no socket path and no local files."""

import ssl
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import pymysql
from pymysql.constants import CR

from tailplane.api.errors import Retry
from tailplane.api.objects import dig
from tailplane.providers.configs import wrong
from tailplane.providers.sql.login import Login, tls
from tailplane.providers.sql.thing import Query, Refusal, Steps, Thing

DEFAULT_PORT = 3306

_CLIENT_ERRORS = range(2000, 3000)
_PLAIN_QUOTING = "SET sql_mode = CONCAT_WS(',', NULLIF(@@sql_mode, ''), 'NO_BACKSLASH_ESCAPES')"


@contextmanager
def reading(thing: Thing[Any], timeout: float) -> Iterator[Query]:
    try:
        with _connect(thing.login, timeout) as connection, connection.cursor() as cursor:

            def query(statement: str) -> list[Any]:
                cursor.execute(statement)
                return list(cursor.fetchall())

            query(_PLAIN_QUOTING)
            yield query
    except pymysql.MySQLError as error:
        code, message = error.args[0], error.args[-1]
        if isinstance(code, int) and code and code not in _CLIENT_ERRORS:
            raise Refusal(f"{message} (error {code})") from None
        raise Retry(f"cannot talk to MySQL: {message}") from None
    except (OSError, RuntimeError) as error:  # A server that asks for a file gets RuntimeError.
        raise Retry(f"cannot talk to MySQL: {error}") from None


def write(thing: Thing[Any], steps: Steps, timeout: float) -> None:
    with reading(thing, timeout) as query:
        query("SET lock_wait_timeout = 5")  # The application's statements wait behind ours.
        if thing.spec.binlog is False:
            query("SET sql_log_bin = 0")
        for statement in steps.statements:
            query(statement)


def _connect(login: Login, timeout: float) -> "pymysql.Connection[Any]":
    def attempt(context: ssl.SSLContext | None) -> "pymysql.Connection[Any]":
        return pymysql.connect(
            host=login.host,
            port=login.port,
            user=login.user,
            password=login.password.encode(),
            ssl=context,
            ssl_disabled=context is None,
            local_infile=False,
            autocommit=True,
            read_timeout=timeout,
            write_timeout=timeout,
            program_name="tailplane",
        )

    mode = login.spec.get("tls") or "preferred"
    try:
        return attempt(_tls(login, mode))
    except pymysql.OperationalError as error:
        if mode == "preferred" and error.args[0] == CR.CR_SSL_CONNECTION_ERROR:
            return attempt(None)
        raise


def _tls(login: Login, mode: str) -> ssl.SSLContext:
    custom = login.spec.get("tlsConfig")
    if (mode == "custom") != (custom is not None):
        raise wrong(login.config, "spec.tlsConfig and `tls: custom` go together")
    if custom is None:
        return tls(verify=mode == "true", check_name=True, authority=login.authority)

    def pem(field: str) -> bytes:
        data = login.config.secrets.get(f"tlsConfig.{field}.secretRef", {})
        return data.get(dig(custom, field, "secretRef", "key"), b"")

    return tls(
        verify=not custom.get("insecureSkipVerify"),
        check_name=True,
        authority=pem("caCert") or login.authority,
        identity=b"\n".join([pem("clientCert"), pem("clientKey")]).strip(),
    )
