"""Each page of `tailplane ui`, in Chromium."""

import contextlib
import re
from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect

from support.approving import waiting
from support.browser import PATIENCE, chromium, web_view
from support.composing import OPEN, Platform, child, obj
from support.planning import bind, user_kubeconfig
from support.waiting import until
from tailplane.api import names, yamltext
from tailplane.api.types.rollout import ROLLOUT
from tailplane.engine.freeze import FREEZE
from tailplane.engine.managed.drift import DRIFT, Drift, encode

HTML = "<img src=x onerror=alert(1)>"
PASSWORD = "correct-horse"
SHOP = "".join(
    [
        child("settings", metadata="name: {{ $xr.metadata.name }}-settings"),
        "{{ if $xr.spec.queue }}",
        child("login", f"stringData: {{password: {PASSWORD}}}", "Secret", metadata="name: login"),
        child("queue", "spec: {}", "Queue", "{{ $xr.apiVersion }}", "name: jobs", ready=None),
        "{{ end }}",
    ]
)


@pytest.fixture(scope="module")
def shop(plane):
    """A ready App, and one whose Queue fails with HTML in its message."""
    platform = Platform(plane)
    size = {"type": "string", "enum": ["small", "large"], "description": f"How big. {HTML}"}
    spec = {"type": "object", "required": ["size"], "properties": {"size": size}}
    spec["properties"]["queue"] = {"type": "boolean", "default": False}
    schema = {"openAPIV3Schema": {"type": "object", "properties": {"spec": spec}}}
    platform.define(
        versions=[{"name": "v1", "served": True, "referenceable": True, "schema": schema}]
    )
    platform.define("Queue")
    platform.compose(f'{{{{ fail "no room for {HTML}" }}}}', kind="Queue")
    platform.compose(SHOP)
    plane.ready(platform.create("blog", size="small"))
    plane.condition(platform.create("orders", size="large", queue=True), "Ready", "False", "room")
    yield platform
    platform.remove()


@pytest.fixture(scope="module")
def link(plane):
    with web_view(plane.kubeconfig) as printed:
        yield printed


@pytest.fixture(scope="module")
def browser():
    with chromium() as running:
        yield running


@pytest.fixture
def page(browser):
    """It must raise nothing, break no policy, ask no other host and make no element from data."""
    context = browser.new_context(permissions=["clipboard-read", "clipboard-write"])
    context.set_default_timeout(PATIENCE)
    page, faults, hosts = context.new_page(), [], set()
    page.on("pageerror", lambda error: faults.append(error))
    page.on("console", lambda said: "Failed to load" in said.text or faults.append(said.text))
    page.on("request", lambda request: hosts.add(request.url.split("/")[2].partition(":")[0]))
    yield page
    assert (faults, hosts, page.locator("main img").count()) == ([], {"127.0.0.1"}, 0)
    context.close()


def visit(page, link, name, /, **query):
    page.goto(link)
    page.wait_for_url("**/#/resources")
    page.goto(f"{link.partition('#')[0]}#/{name}?{urlencode(query)}")


def column(page, heading):
    return page.locator(f"td[data-column={heading}]")


def copied(page, button):
    button.press("Enter")
    expect(button).to_have_text("Copied")
    return page.evaluate("navigator.clipboard.readText()")


def test_the_list_puts_failures_first_and_can_be_narrowed(page, link, shop):
    visit(page, link, "resources")
    page.get_by_label("Namespace").select_option(shop.namespace)
    expect(column(page, "Name")).to_have_text(["jobs", "orders", "blog"])
    expect(column(page, "Health")).to_have_text(["Failing", "Failing", "Ready"])
    expect(column(page, "Status").nth(1)).to_contain_text(f"no room for {HTML}")
    page.get_by_label("Kind").select_option("App")
    page.get_by_role("button", name="Failing 1").click()
    page.reload()
    expect(column(page, "Name")).to_have_text(["orders"])
    page.get_by_role("button", name="All 2").click()
    page.get_by_label("Search").fill("no ROOM")
    expect(column(page, "Name")).to_have_text(["orders"])
    page.get_by_label("Search").fill("nowhere")
    expect(page.get_by_text("Nothing matches.")).to_be_visible()


def test_5000_xrs_are_drawn_a_page_at_a_time_and_all_are_searched(page, link, shop):
    def multiply(route):
        row = route.fetch().json()["items"][0]
        items = [row | {"ref": row["ref"] | {"name": f"<b>{n}</b>"}} for n in range(5000)]
        route.fulfill(json={"items": items})

    page.route("**/api/resources*", multiply)
    visit(page, link, "resources")
    expect(column(page, "Name")).to_have_count(100)
    page.get_by_role("button", name="Next").press("Enter")
    page.keyboard.press("Enter")
    expect(page.get_by_text(re.compile(r"201.300 of 5000"))).to_be_visible()
    page.get_by_label("Search").fill(">4999<")
    expect(column(page, "Name")).to_have_text(["<b>4999</b>"])
    page.unroute_all(behavior="ignoreErrors")


def test_the_keyboard_leads_to_the_cause_its_events_and_a_masked_secret(page, link, shop, plane):
    secret = plane.annotate(obj("v1", "Secret", "login", shop.namespace), {"copy": PASSWORD})
    press, details = page.keyboard.press, page.get_by_label("Details")

    def tab_to(target):
        expect(target).to_be_visible()
        until(lambda: press("Tab") or target.evaluate("it => it === document.activeElement"))

    visit(page, link, "resources", namespace=shop.namespace)
    expect(column(page, "Name")).to_have_count(3)
    press("/")
    page.keyboard.type("orders")
    tab_to(page.get_by_role("link", name="orders"))
    press("Enter")
    cause = page.get_by_label("Cause")
    expect(cause).to_contain_text(f"no room for {HTML}")
    expect(cause).to_contain_text("Next: tailplane explain queue.")
    nodes = page.get_by_role("treeitem")
    expect(nodes.locator("b")).to_have_text(["App", "Queue", "ConfigMap", "Secret"])
    expect(details).to_contain_text("Synced: False")

    tab_to(nodes.nth(1))
    for key, kind in (("ArrowLeft", "App"), ("ArrowRight", "Queue"), ("ArrowDown", "ConfigMap")):
        press(key)
        expect(details.get_by_role("heading")).to_contain_text(kind)
    press("ArrowUp")
    tab_to(details.get_by_role("button", name="Events"))
    press("Enter")
    expect(details.get_by_role("listitem").filter(has_text="Warning").first).to_contain_text(HTML)
    press("Tab")
    press("Enter")
    expect(details).to_contain_text("kind: Queue")
    nodes.nth(1).press("End")
    expect(details).to_contain_text("kind: Secret")
    expect(details).to_contain_text("data: (redacted)")
    assert PASSWORD not in page.content()
    assert secret["data"]["password"] not in page.content()


def test_the_graph_follows_changes_and_keeps_the_focus(page, link, shop, plane):
    xr = plane.ready(shop.create("brief", size="small"))
    where = {"apiVersion": shop.api_version, "kind": "App", "namespace": shop.namespace}
    visit(page, link, "graph", **where, name="brief")
    root = page.get_by_role("treeitem").first
    expect(root).to_contain_text("Ready")
    root.focus()
    plane.annotate(xr, {names.PAUSED: "true"})
    expect(root).to_contain_text("Paused")
    expect(root).to_be_focused()
    plane.annotate(xr, {names.PAUSED: None})
    plane.delete(xr)
    expect(page.get_by_role("status").first).to_contain_text("brief does not exist")
    visit(page, link, "graph", **where, name=HTML)
    expect(page.get_by_role("heading", level=1)).to_have_text(HTML)


def test_an_approval_shows_its_plan_and_the_command_for_it(page, link, platform, plane):
    platform.define()
    platform.define("Database")
    database = child("db", "spec: {forProvider: {}}", "Database", platform.api_version)
    platform.compose("{{ if $xr.spec.db }}" + database + "{{ end }}")
    xr = plane.patch(plane.ready(platform.create(db=True)), {"spec": {"db": False}})
    pending = waiting(plane, xr)
    visit(page, link, "approvals")
    card = page.get_by_role("article").filter(has_text=f"App {platform.namespace}/one")
    expect(card).to_contain_text(f"- Database {platform.namespace}/")
    assert copied(page, card.get_by_role("button")) == (
        f"tailplane approve -n {platform.namespace} {pending.metadata['name']} "
        f"--digest {pending.spec.digest} --kubeconfig={plane.kubeconfig}"
    )
    plane.patch(xr, {"spec": {"db": True}})
    expect(card).to_have_count(0)


def test_a_rollout_shows_its_wave_and_how_to_steer_it(page, link, platform, plane):
    platform.define()
    name = platform.compose(child("settings"))["metadata"]["name"]
    for each in ("one", "two"):
        plane.ready(platform.create(each))
    rollout = plane.apply(obj(*ROLLOUT, name, spec={"waves": [{"percent": 50}], "soak": "1h"}))
    plane.ready(rollout)
    platform.compose(child("settings", "data: {new: one}"))
    plane.wait(rollout, lambda now: now["status"].get("soaking"))
    visit(page, link, "rollouts")
    card = page.get_by_role("article").filter(has_text=name)
    for text in ("Progressing", "1 of 2 XRs use", f"tailplane rollout undo {name}"):
        expect(card).to_contain_text(text)
    expect(card.locator("[aria-current]")).to_have_text("50%")
    plane.delete(rollout)


@contextlib.contextmanager
def unserved_managed_kind(plane, group):
    """No controller touches its objects, so they keep the drift that they are given."""
    version = {"name": "v1", "served": True, "storage": True, "schema": {"openAPIV3Schema": OPEN}}
    spec = {"group": group, "scope": "Namespaced", "versions": [version]}
    spec["names"] = {"kind": "Store", "plural": "stores", "categories": ["managed"]}
    crd = plane.apply(obj(*names.CRD, f"stores.{group}", spec=spec))
    try:
        yield f"{group}/v1", "Store"
    finally:
        plane.delete(crd)


def test_drift_shows_values_but_no_secrets_and_survives_a_bad_record(page, link, platform, plane):
    def values(text):
        return {"tier": text, "manifest": {"kind": "Secret", "data": {"key": PASSWORD + text}}}

    here = platform.namespace
    record = Drift(1, {"tier": "", "manifest.data.key": ""}, since="2024-01-01T00:00:00Z")
    notes = {DRIFT: encode(record), FREEZE: "the sale"}
    body = {"spec": {"forProvider": values("basic")}, "status": {"atProvider": values(HTML)}}
    with unserved_managed_kind(plane, platform.group) as kind:
        plane.apply(obj(*kind, "data", here, metadata={"annotations": notes}, **body))
        plane.apply(obj(*kind, "odd", here, metadata={"annotations": {DRIFT: "{"}}))
        visit(page, link, "drift")
        expect(page.get_by_role("row").filter(has_text=f"Store {here}/data")).to_contain_text(
            ["manifest.data.key", f'tier is "{HTML}", should be "basic"', "the sale"]
        )
        expect(page.get_by_role("status")).to_contain_text(f"{here}/odd: cannot read")
        assert PASSWORD not in page.content()


def test_a_tenant_sees_their_namespace_and_a_catalogue_whose_example_works(page, shop, plane):
    here = shop.namespace
    bind(plane, here, "shoppers", f"crossplane:composite:apps.{shop.group}:aggregate-to-view")
    kubeconfig = user_kubeconfig(plane, "tess", "shoppers")
    config = yamltext.load(kubeconfig.read_text())
    config["contexts"][0]["context"]["namespace"] = here
    kubeconfig.write_text(yamltext.dump(config))
    with web_view(kubeconfig) as link:
        visit(page, link, "resources")
        expect(column(page, "Name")).to_have_text(["orders", "blog"])
        expect(page.get_by_role("status")).to_contain_text(f"to namespace {here}: App.")
        expect(page.get_by_role("banner")).to_contain_text("tess")
        page.get_by_role("link", name="orders").click()
        expect(page.get_by_role("treeitem").last).to_contain_text('User "tess" cannot get')
        page.get_by_role("treeitem").first.click()
        page.get_by_role("button", name="Events").click()
        expect(page.get_by_text("You may not list its events.")).to_be_visible()
        page.get_by_role("link", name="Rollouts").click()
        expect(page.get_by_role("treeitem")).to_have_count(0)
        expect(page.get_by_role("status")).to_have_text("You may not list: Rollout.")

        page.get_by_role("link", name="Catalogue").click()
        page.get_by_role("link", name=f"App XR {shop.api_version}").click()
        expect(column(page, "Field")).to_have_text(["spec.queue", "spec.size required"])
        expect(column(page, "Description").last).to_contain_text(HTML)
        example = yamltext.load(copied(page, page.get_by_label("Copy the example")))
        accepted = plane.call(plane.client.apply(example, dry_run=True))
        assert (accepted["metadata"]["namespace"], accepted["spec"]["size"]) == (here, "small")
    expect(page.get_by_role("status")).to_contain_text("does not answer")


def test_without_the_token_the_page_says_where_to_find_it(page, link):
    page.goto(link.partition("#")[0])
    expect(page.get_by_role("status")).to_contain_text("Open the link")
    page.goto(link)
    expect(page.get_by_role("button", name=re.compile(r"All \d+"))).to_be_visible()
    assert "token" not in page.url
