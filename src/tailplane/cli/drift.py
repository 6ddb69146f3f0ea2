"""List what differs from its spec and has not been put right, and what a freeze holds back.

It shows what the last poll found, in all namespaces unless -n names one.
"""

import argparse
import asyncio

import msgspec

from tailplane.api.objects import Ref
from tailplane.cli import cluster_options, table
from tailplane.cli.arguments import add_timeout
from tailplane.kube.client import Client
from tailplane.workflows.drift import Difference, differences, objects_in, refreshed
from tailplane.workflows.lookup import RESOURCES, Lookup

_LONGEST_VALUE = 40


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--refresh", action="store_true", help="poll now, which also repairs where that is allowed"
    )
    parser.add_argument(
        "--detailed-exitcode", action="store_true", help="exit with 2 if anything differs"
    )
    add_timeout(parser, "5m")
    table.add_output(parser)
    cluster_options.add_arguments(parser, namespace=cluster_options.ONE_OR_ALL)


def run(args: argparse.Namespace) -> int:
    found = asyncio.run(_find(args))
    if args.output == "json":
        table.print_json(found)
    else:
        print_differences(found)
    return 2 if found and args.detailed_exitcode else 0


def print_differences(found: list[Difference]) -> None:
    if found:
        table.print_table(("OBJECT", "TYPE", "REASON", "SINCE", "DIFFERENCE"), map(_row, found))
    else:
        print("Nothing differs.")


async def _find(args: argparse.Namespace) -> list[Difference]:
    async with Client(cluster_options.connection(args)) as client:
        lookup = await Lookup.of(client)
        if args.refresh:
            objects = await refreshed(lookup, args.namespace, args.timeout)
        else:
            objects = await objects_in(lookup, args.namespace, *RESOURCES)
        return [each for obj in objects for each in differences(obj)]


def _row(each: Difference) -> list[object]:
    detail = each.field or each.message
    if each.wanted != each.actual:
        detail += f": is {_short(each.actual)}, should be {_short(each.wanted)}"
    ref = Ref(each.api_version, each.kind, each.namespace, each.name)
    return [ref, each.type, each.reason, each.since, detail]


def _short(value: object) -> str:
    text = "unset" if value is None else msgspec.json.encode(value).decode()
    return text if len(text) <= _LONGEST_VALUE else f"{text[: _LONGEST_VALUE - 1]}…"
