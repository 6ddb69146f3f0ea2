"""Damaged text gets a parser's own error and nothing else, and what parses reads back the same.

`FUZZ_ROUNDS=50000 FUZZ_SEED=2 pytest` on this file searches further.
"""

import contextlib
import os
import random
import time

import msgspec
import pytest

from support.go_templates import PART, Generator, render
from support.mistakes import damaged
from tailplane.api import fieldpath, yamltext
from tailplane.api.clock import parse_duration
from tailplane.api.errors import Stop
from tailplane.api.function import Resource
from tailplane.api.quantity import parse_quantity
from tailplane.engine.operations.schedule import next_run
from tailplane.functions.go_templating.documents import read_documents
from tailplane.functions.resources_mode.siblings import find_placeholders
from tailplane.gotemplate.errors import TemplateError
from tailplane.gotemplate.gofmt import sprintf
from tailplane.packages import versions
from tailplane.packages.reference import parse_reference
from tailplane.providers.helm import values as helm
from tailplane.providers.terraform import values
from tailplane.providers.terraform.diagnostics import Invalid, PluginError
from tailplane.runners.kcl.locations import parse_dependencies, parse_source
from tailplane.schema.plugin.blocks import Attribute, Block, Nested

ROUNDS = int(os.environ.get("FUZZ_ROUNDS", 1500))
SEED = int(os.environ.get("FUZZ_SEED", 1))
HANG = 5
"""Seconds of processor time for one input. Most take microseconds."""
PIECES = [*"019aZxeE.,:;/\\-_+*?!&|<>=~^@#$%'\"`()[]{} \t\n\0é٣²😀", "", "99999999999999999999"]
NOW = 1_700_000_000


def field_path(text):
    path = fieldpath.parse(text)
    assert fieldpath.parse(fieldpath.show(path)) == path
    root = {"spec": {"ports": [{"name": "a"}], "none": None}}
    with contextlib.suppress(fieldpath.PathError):
        assert all(fieldpath.get(root, each) is not ... for each in fieldpath.expand(root, path))
    if path:
        fieldpath.put(root, path, "here")
        assert fieldpath.get(root, path) == "here"
        assert yamltext.dump(root)
        fieldpath.delete(root, path)
        assert fieldpath.find(root, path) != "here"


def image_reference(text):
    reference = parse_reference(text)
    assert parse_reference(str(reference)) == reference._replace(registry=reference.host)


def version_range(text):
    assert set(versions.ascending([text, "v1.0.0"])) <= {text, "v1.0.0"}
    versions.check_constraint(text)
    tag = versions.stand_in_tag([text], "v1.2")
    assert tag == "v1.2" or versions.satisfies(tag, text)


def schedule(text):
    assert next_run(text, NOW, NOW) > NOW


def placeholder(text):
    sibling = {"metadata": {"name": "a"}, "status": {"atProvider": {"id": 1, "zones": ["z"]}}}
    for each in find_placeholders({"vpc": {}, "vpc.b": {}, "subnet": {"field": text}})["subnet"]:
        assert each.value_in({"vpc": Resource(sibling), "vpc.b": Resource(sibling)})


def helm_assignment(text):
    name, _, value = text.partition("=")
    tree, path = {}, helm.parse_name(name)
    fieldpath.put(tree, path, parsed := helm.parse_value(value))
    assert fieldpath.get(tree, path) == parsed


def duration(text):
    assert parse_duration(text) == -parse_duration(f"-{text}".replace("-+", "-").replace("--", ""))


def quantity(text):
    nanos = parse_quantity(text).nanos
    assert abs(nanos) > 10**90 or parse_quantity(f"{nanos}n").nanos == nanos


def yaml_file(text):
    loaded = yamltext.load_all(text)
    assert yamltext.load_all(yamltext.dump_all(loaded)) == loaded


def template_output(text):
    assert msgspec.json.encode(list(read_documents(text)))


YAML = (
    "a: &x {b: [1, 0x1F, 1.5e3, yes, ~], 'c': \"\\u00e9\"}\nd: *x\n---\n<<: {e: !!str 1}\n",
    "kind: A\nlist:\n- k: |\n    text\n  n: !!binary aGk=\n- ? 1\n  : >-\n    folded\n",
)
PARSERS = {
    field_path: (Stop, "spec.ports[0].name", "spec[*][0]['a.b']", 'metadata.labels["a/b"].c'),
    image_reference: (Stop, "a.io:5000/b/c-d:v1.2", f"[::1]/b@sha256:{'0' * 64}", "a/b"),
    version_range: (Stop, ">=v1.2.0, <2 || ~3.x", "1.1 - 1.2", "^0.0.3-rc.1+m", "v1.2.3-rc.1"),
    schedule: (Stop, "*/5 1-3 ? JAN mon", "TZ=Europe/Berlin 0 2 29 2 *", "@every 1h30m", "@daily"),
    placeholder: (Stop, "${resource.vpc.id}", "a-${resource.vpc.b.status.atProvider.zones[0]}"),
    helm_assignment: (Stop, "a.b[0].c\\.d={1,true,x\\,y}", "a=-12"),
    duration: (ValueError, "1h30m", "-1.5s", "0"),
    quantity: (ValueError, "500m", "1.5Gi", "-1e3"),
    yaml_file: (yamltext.YamlError, *YAML),
    template_output: (Stop, *YAML),
    parse_source: (Stop, "oci://a.io/b/c:1.0?tag=1", "git://a.io/b/c?commit=1", "a = 1"),
    parse_dependencies: (Stop, 'a = "1.2"\nb = { oci = "oci://a.io/b", tag = "1" }'),
}


def outcomes(check, error, inputs):
    """How many inputs were taken, and how many refused."""
    taken = refused = 0
    for given in inputs:
        started = time.thread_time()
        try:
            check(given)
            taken += 1
        except error:
            refused += 1
        except Exception as other:
            other.add_note(f"with {given!r:.300}")
            raise
        assert time.thread_time() - started < HANG, f"{given!r:.300}"
    return taken, refused


@pytest.mark.parametrize("check", PARSERS, ids=lambda check: check.__name__)
def test_damaged_text(check):
    chance, (error, *samples) = random.Random(SEED), PARSERS[check]
    pieces = PIECES + [each[at : at + 3] for each in samples for at in range(0, len(each), 3)]
    texts = (damaged(chance, chance.choice(samples), pieces) for _ in range(ROUNDS))

    assert min(outcomes(check, error, texts)) > ROUNDS // 50


def test_damaged_templates():
    chance, generator = random.Random(SEED), Generator(SEED, mistakes=0.3)
    pieces = [*PIECES, "{{", "}}", ":=", "/*", "end", "else", "nil", "define", ".a", "|not"]
    texts = (
        damaged(chance, generator.template(), pieces) + chance.choice([PART, PART, ""])
        for _ in range(ROUNDS)
    )

    assert min(outcomes(render, TemplateError, texts)) > ROUNDS // 10


def test_every_template_function_with_damaged_arguments():
    chance, generator = random.Random(SEED), Generator(SEED, mistakes=0.1)
    rounds = (generator.calls_of_every_function() for _ in range(ROUNDS // 200))
    texts = (damaged(chance, text, PIECES) for calls in rounds for text in calls)

    assert min(outcomes(render, TemplateError, texts)) > ROUNDS // 50


def test_damaged_formats():
    chance, operands = random.Random(SEED), ["é", -7, 1.5, None, [1, "a"], {"a": True}, 2**63 - 1]
    samples = "%-+#08.3[2]v %*.*d", "%q %x %e %U %c %b %%"
    texts = (
        damaged(chance, chance.choice(samples), [*PIECES, *"%vdsfgqtT"]) for _ in range(ROUNDS)
    )

    taken, _ = outcomes(lambda text: sprintf(text, *chance.sample(operands, 5)), Stop, texts)
    assert taken > ROUNDS // 2


RULE = Block({"port": Attribute("number"), "any": Attribute("dynamic")})
PAIR = ["object", {"on": "bool", "both": ["tuple", ["string", "number"]]}]
BLOCK = Block(
    {"zones": Attribute(["set", "string"]), "pairs": Attribute(["map", PAIR])},
    {nesting: Nested(RULE, nesting) for nesting in ("list", "set", "map", "single", "group")},
)
TYPE = BLOCK.implied_type()
CONFIG = """{"zones": ["a", 1, true], "pairs": {"a": {"on": "true", "both": [1.5, "2e3"]}},
"list": [{"port": 80}], "set": [{"port": "-1.5"}, {"any": [1, {"a": null}]}], "map": {"a": {}},
"single": {"any": "x"}, "group": {"port": 18446744073709551616}}"""


def test_a_damaged_configuration_is_invalid_or_survives_packing():
    def check(text):
        whole = values.complete(BLOCK, msgspec.json.decode(text))
        assert values.unpack(TYPE, values.pack(TYPE, whole)) == whole

    chance = random.Random(SEED)
    swaps = [*"[]{}", "[]", "{}", "null", "true", '"a"', "0", '"1e999"', "1e300", '{"a": 1}', "[0]"]

    def swapped():
        tokens = CONFIG.replace(",", " ,").replace("}", " }").replace("]", " ]").split()
        tokens[chance.randrange(len(tokens))] = chance.choice(swaps)
        return " ".join(tokens)

    errors = Invalid, msgspec.DecodeError
    assert min(outcomes(check, errors, (swapped() for _ in range(ROUNDS)))) > ROUNDS // 50


def test_a_damaged_answer_is_the_plugins_error():
    chance, pieces = random.Random(SEED), [chr(byte) for byte in range(256)]
    whole = values.complete(BLOCK, msgspec.json.decode(CONFIG))
    packed = values.pack(TYPE, whole).decode("latin-1")
    answers = (damaged(chance, packed, pieces).encode("latin-1") for _ in range(ROUNDS))

    assert (
        min(outcomes(lambda answer: values.unpack(TYPE, answer), PluginError, answers))
        > ROUNDS // 50
    )
