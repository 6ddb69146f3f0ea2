"""Roles, databases, schemas and extensions, and the example, on a real PostgreSQL."""

import time

import pytest

from support.composing import obj
from support.shared import CHECKOUT
from support.teams import Team, accept_examples, killed
from support.waiting import until
from tailplane.api.clock import timestamp
from tailplane.api.objects import SECRET, Kind
from tailplane.api.secrets import secret_data

LOGIN = {"privileges": {"login": True}}
ODD = """-x'"; DROP ROLE postgres; --\\ é%s :a"""


def test_create_update_drift_restart_and_delete(team, plane, pg):
    settings = [
        {"name": "search_path", "value": '"$user",public'},
        {"name": "DateStyle", "value": "ISO, DMY"},
    ]
    role = team.add("Role", "r", {**LOGIN, "configurationParameters": settings}, secret="login")
    name, inside = f"{team.id}-d", {"databaseRef": team.named("d")}
    database = team.add("Database", "d", {"ownerRef": team.named("r"), "encoding": "utf-8"})
    schema = team.add(
        "Schema", "s", {**inside, "roleRef": team.named("r"), "revokePublicOnSchema": True}
    )
    extension = team.add("Extension", "e", {**inside, "extension": "hstore", "version": "1.7"})
    everything = [team.settled(each) for each in (role, database, schema, extension)]
    login = team.secret("login")
    assert (login["endpoint"], login["port"]) == ("127.0.0.1", str(pg.port))

    def facts():
        query = f"""
            SELECT current_setting('search_path'), current_setting('datestyle'), rolconnlimit,
              datconnlimit, datdba = r.oid, nspowner = r.oid, extversion,
              has_schema_privilege('public', 'public', 'USAGE')
            FROM pg_roles r, pg_database, pg_namespace, pg_extension
            WHERE rolname = user AND datname = '{name}' AND nspname = '{team.id}-s'
              AND extname = 'hstore'"""
        return pg(query, login["username"], login["password"], name)[0]

    assert facts() == ('"$user", public', "ISO, DMY", -1, -1, True, True, "1.7", False)

    team.change(role, connectionLimit=5, configurationParameters=settings[:1])
    team.change(database, connectionLimit=7)
    team.change(extension, version="1.8")
    wanted = ('"$user", public', "ISO, MDY", 5, 7, True, True, "1.8", False)
    assert facts() == wanted

    pg(f"""ALTER ROLE "{team.id}-r" NOLOGIN PASSWORD 'other'; ALTER ROLE "{team.id}-r" RESET ALL""")
    pg(f'ALTER DATABASE "{name}" OWNER TO postgres')
    pg(
        f'ALTER SCHEMA "{team.id}-s" OWNER TO postgres; GRANT USAGE ON SCHEMA public TO public',
        database=name,
    )
    for each in everything:
        team.look(each)
    assert facts() == wanted

    statements = pg.log.count("statement:")
    plane.restart()
    for each in everything:
        team.settled(team.look(each))
    assert pg.log.count("statement:") == statements
    assert team.secret("login") == login
    assert login["password"] not in pg.log + team.reported(role)

    team.fails(team.edit(database, encoding="LATIN1"), "encoding cannot change without replacing")
    team.fails(team.edit(schema, database="postgres"), "change them back")
    team.change(schema, database=name)
    team.remove(*everything)
    assert not pg(
        f"SELECT 1 FROM pg_database, pg_roles WHERE '{name}' = datname OR rolname = '{team.id}-r'"
    )
    assert not team.secret("login")
    assert team.state(role) is None


def test_the_example_gives_a_team_a_login_that_can_be_rotated(plane, sql_provider, pg):
    plane.apply(obj("v1", "Secret", "postgres-admin", "crossplane-system", stringData=pg.login))
    files = ("packages", "provider-config", "definition", "composition", "orders")
    orders = plane.apply(
        *((CHECKOUT / f"examples/postgres/{each}.yaml").read_text() for each in files)
    )
    database = plane.ready(orders)["status"]["database"]

    def login():
        data = secret_data(plane.get(SECRET.ref("orders", "default")))
        return data["username"].decode(), data["password"].decode(), database

    first = login()
    pg("CREATE TABLE orders AS SELECT 42", *first)
    pg("CREATE ROLE stranger LOGIN PASSWORD 'stranger'")
    assert pg.allows("SELECT 1", "stranger", "stranger")
    assert not pg.allows("SELECT 1", "stranger", "stranger", database)

    plane.patch(orders, {"spec": {"rotatePasswordAt": timestamp(time.time() + 1)}})
    until(lambda: login() != first)
    assert pg("TABLE orders", *login()) == [(42,)]
    assert not pg.allows("SELECT 1", *first)

    plane.delete(orders)
    until(lambda: not pg(f"SELECT 1 FROM pg_roles WHERE rolname = '{first[0]}'"))
    assert not pg(f"SELECT 1 FROM pg_database WHERE datname = '{database}'")
    plane.gone(orders)
    plane.delete(
        Kind("postgresql.sql.m.crossplane.io/v1alpha1", "ClusterProviderConfig").ref("default")
    )


def test_a_kill_just_after_the_password_is_set_loses_nothing(team, plane, pg):
    def wait_for_standby(name):
        pg(f"ALTER SYSTEM SET synchronous_standby_names = '{name}'")
        pg("SELECT pg_reload_conf()")
        until(lambda: pg("SHOW synchronous_standby_names") == [(name,)])

    pg(f"CREATE ROLE {team.id} LOGIN PASSWORD 'before'")
    wait_for_standby("absent")  # A commit now takes effect, and is never answered.
    try:
        role = team.add("Role", "r", {}, external=team.id, secret="login")
        until(lambda: pg("SELECT 1 FROM pg_stat_activity WHERE wait_event = 'SyncRep'"))
        with killed(plane):
            wait_for_standby("")
            stored = secret_data(team.state(role))["next-password"].decode()
            until(lambda: pg.allows("SELECT 1", team.id, stored))
    finally:
        wait_for_standby("")
    team.settled(role)
    assert team.secret("login")["password"] == stored
    assert pg.allows("SELECT 1", team.id, stored)
    assert not pg.allows("SELECT 1", team.id, "before")
    assert stored not in team.reported(role)


def test_a_new_password_in_the_named_secret_takes_the_place_of_the_old(team, pg):
    team.put("password", {"key": "the-first"})
    named = {"passwordSecretRef": team.named("password", key="key")}
    role = team.make("Role", "r", LOGIN | named, external=team.id, secret="login")

    team.put("password", {"key": "the-second"})
    until(lambda: team.secret("login")["password"] == "the-second")
    assert pg.allows("SELECT 1", team.id, "the-second")
    assert not pg.allows("SELECT 1", team.id, "the-first")
    assert "the-second" not in team.reported(role)


def test_a_role_from_crossplane_keeps_its_password_until_the_secret_is_lost(team, plane, pg):
    pg(f"CREATE ROLE {team.id} LOGIN PASSWORD 'as-it-was'")
    body = {"type": "connection.crossplane.io/v1alpha1", "stringData": {"password": "as-it-was"}}
    secret = plane.apply(obj("v1", "Secret", f"{team.id}-login", team.namespace, **body))
    team.make("Role", "r", {}, external=team.id, secret="login")
    assert team.secret("login")["password"] == "as-it-was"
    assert pg.allows("SELECT 1", team.id, "as-it-was")

    plane.delete(secret)
    assert pg.allows("SELECT 1", team.id, until(lambda: team.secret("login").get("password")))
    assert not pg.allows("SELECT 1", team.id, "as-it-was")


def test_names_and_values_stay_text(team, pg):
    team.put("password", {"key": ODD})
    setting = {"name": "my.note", "value": ODD}
    parameters = {
        "passwordSecretRef": team.named("password", key="key"),
        "configurationParameters": [setting],
    }
    role = team.make("Role", "r", LOGIN | parameters, external=ODD, secret="login")
    database = team.make("Database", "d", {"owner": ODD}, external=ODD)
    schema = team.make("Schema", "s", {"database": ODD, "role": ODD}, external=ODD)
    query = "SELECT user, current_database(), current_schema, current_setting('my.note')"
    assert pg(query, ODD, ODD, ODD) == [(ODD,) * 4]

    team.put("password", {"key": "second"})
    until(lambda: team.secret("login")["password"] == "second")
    assert pg.allows("SELECT 1", ODD, "second")
    assert not pg.allows("SELECT 1", ODD, ODD)
    team.fails(team.add("Role", "long", {}, external="x" * 64), "must have 1 to 63 bytes")
    team.remove(schema)
    team.remove(database)
    team.remove(role)


def test_a_role_has_one_owner_and_the_administrator_is_not_locked_out(team, pg):
    team.make("Role", "first", LOGIN, external=team.id, secret="first")
    second = team.add("Role", "second", LOGIN, external=team.id, secret="second")
    team.fails(second, f"belongs to role {team.namespace}/{team.id}-first")
    team.remove(second)
    assert pg.allows("SELECT 1", team.id, team.secret("first")["password"])

    team.make("Role", "admin", {}, external="postgres", secret="copy")
    assert "password" not in team.secret("copy")
    assert pg.allows("SELECT 1")


def test_cluster_scoped_kinds_work_for_an_administrator_who_is_no_superuser(
    plane, sql_provider, pg
):
    with Team(plane, "postgresql.sql.crossplane.io/v1alpha1") as team:
        pg(f"CREATE ROLE {team.id} LOGIN CREATEROLE CREATEDB PASSWORD 'limited'")
        team.put("admin", pg.login | {"user": team.id, "password": "limited"})
        credentials = {
            "connectionSecretRef": team.named("admin"),
            "secretKeyMapping": {"username": "user"},
        }
        team.configure(
            sslMode="disable", credentials={"source": "PostgreSQLConnectionSecret", **credentials}
        )
        role = team.make("Role", "r", LOGIN, secret="login")
        member = team.make("Grant", "g", {"role": team.id, "memberOfRef": {"name": f"{team.id}-r"}})
        database = team.make("Database", "d", {"owner": f"{team.id}-r"})
        team.change(role, connectionLimit=3)
        assert pg.allows(
            "CREATE TABLE t ()", f"{team.id}-r", team.secret("login")["password"], f"{team.id}-d"
        )
        team.remove(database)
        team.remove(member, role)


@pytest.mark.parametrize(
    ("changes", "saying"),
    [
        ({"endpoint": "/no/such/folder"}, "'endpoint' of its Secret must hold a host"),
        ({"username": ""}, "'username' of its Secret must hold a user's name"),
        ({"password": "not-the-one"}, "authentication failed"),
        ({"password": "not-the-one\n"}, "end in a newline"),
        ({"ca.crt": ""}, "certificate verify failed"),
        ({"endpoint": "localhost"}, "Hostname mismatch"),
    ],
)
def test_a_login_that_cannot_work_is_explained(team, pg, changes, saying):
    team.put("admin", pg.login | changes)
    role = team.fails(team.add("Role", "r", {}), saying)
    assert "not-the-one" not in team.reported(role)


def test_an_object_that_never_named_anything_can_be_deleted(team):
    unresolved = team.add("Schema", "s", {"databaseRef": team.named("absent")}, external="app")
    too_long = team.add("Role", "r", {}, external="r" * 64)
    team.fails(unresolved, "absent")
    team.fails(too_long, "1 to 63 bytes")
    team.remove(unresolved, too_long)


def test_upstream_examples_are_accepted(plane, sql_provider, shared):
    folder = shared / "corpus/resources/provider-sql"
    assert accept_examples(plane, folder, ("postgresql.sql.", "mysql.sql.")) > 90
