import copy
import subprocess
import sys

import pytest

from support.go_templates import DATA, render
from tailplane.gotemplate.errors import TemplateError
from tailplane.gotemplate.template import Template

CASES = [
    ("a {{- /* note */ -}} b {{- 1 }} {{-1}}", "ab1 -1"),
    ("{{ .missing }} {{ .missing.deeper }}", "<no value> <no value>"),
    ("{{ 1e6 }} {{ 1000000 }} {{ 'a' }} {{ 0x1F }} {{ 010 }}", "1e+06 1000000 97 31 8"),
    ("{{ .spec.deep }} {{ (index .items 1).tags.k }}", "map[er:map[est:[1.5 yes]]] v"),
    ("{{ $x := 1 }}{{ if true }}{{ $x := 2 }}{{ end }}{{ $x }}", "1"),
    ("{{ $x := 1 }}{{ range .ports }}{{ $x = . }}{{ end }}{{ $x }}", "80"),
    ("{{ range $k, $v := .spec }}{{ $k }} {{ end }}", "deep node10 node2 none "),
    (
        "{{ range 9 }}{{ if eq . 1 }}{{ continue }}"
        "{{ else if gt . 2 }}{{ break }}{{ end }}{{ . }}{{ end }}",
        "02",
    ),
    ("{{ range .missing }}a{{ else }}b{{ end }}", "b"),
    ("{{ with .blank }}a{{ else with .name }}{{ . }}{{ $.count }}{{ end }}", "web-app3"),
    ('{{ and 0 (fail "x") }} {{ or .name (fail "x") }} {{ 2 | and 1 }}', "0 web-app 2"),
    ('{{ block "b" .name }}[{{ $ }}]{{ end }}{{ template "b" }}', "[web-app][<no value>]"),
    ('{{ if false }}{{ upper 1 }}{{ template "none" }}{{ end }}ok', "ok"),
    ('{{ len "é" }} {{ index "é" 0 }} {{ trunc 1 "é" }}{{ substr 1 2 "é" }}', "2 195 é"),
    ("{{ eq .count 1 3 }} {{ eq .missing nil }} {{ ne .missing 1 }}", "true true true"),
    ('{{ printf "%d %s %5.1f" 1e6 .count 2.25 }}', "%!d(float64=1e+06) %!s(int64=3)   2.2"),
    ('{{ printf "%[2]q %x %s" 1 "a" }}', '"a" %!x(MISSING) %!s(MISSING)'),
    ('{{ printf "%s" "a" 1 }} {{ print 1 2 "a" 3 }}', "a%!(EXTRA int=1) 1 2a3"),
]


@pytest.mark.parametrize(("text", "expected"), CASES)
def test_renders_as_go_does(text, expected):
    assert render(text) == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("\n{{ if true }}\n", "test:2:4: unexpected EOF: this if has no end"),
        ("\n\n{{ nope }}", 'test:3:4: function "nope" not defined'),
        ('{{ env "HOME" }}', 'function "env" not defined'),
        ('{{ getHostByName "localhost" }}', "no access to the network"),
        ("{{ with $a := 1 }}{{ end }}{{ $a }}", 'undefined variable "$a"'),
        ("{{ .a-b }}", "bad character '-'"),
        ("{{ break }}", "outside {{range}}"),
        (
            '{{ define "a" }}\n{{ .x.y }}{{ end }}{{ include "a" 1 }}',
            'test:2:4: executing "a" at <.x.y>',
        ),
        ("{{ until .count }}", "expected int; got int64"),
        ("{{ lt .ratio 1 }}", "incompatible types for comparison: float64 and int"),
        ("{{ .missing | upper }}", "invalid value; expected string"),
        ('{{ (dict "a" nil).a.b }}', "nil pointer evaluating interface {}.b"),
        ("{{ range list nil }}{{ .b }}{{ end }}", "nil pointer evaluating interface {}.b"),
        ('{{ hasKey (dict "a" nil).a "b" }}', "got null"),
        ("{{ now.__class__ }}", "can't evaluate field __class__ in type time.Time"),
        ("{{ index .zones 4 }}", "index out of range: 4"),
        ("{{ trim }}", "wrong number of args for trim: want 1 got 0"),
    ],
)
def test_errors_name_the_place_and_the_cause(text, message):
    with pytest.raises(TemplateError) as caught:
        render(text)
    assert message in str(caught.value)


@pytest.mark.parametrize(
    "action",
    [
        "range .}}{{end",
        "eq (list .) (list .)",
        "regexFind . .",
        "mustFromJson .",
        "semver .",
        'replace "(" "*" . | fromYaml',
    ],
)
def test_errors_do_not_show_values(action):
    with pytest.raises(TemplateError) as caught:
        render("{{" + action + "}}", "(hunter2")
    assert "hunter2" not in str(caught.value)


def test_options_and_delimiters():
    assert render("[[ .name -]] {{ x }}", delimiters=("[[", "]]")) == "web-app{{ x }}"
    with pytest.raises(TemplateError, match='no entry for key "nope"'):
        render("{{ .nope }}", options=["missingkey=error"])
    with pytest.raises(TemplateError, match="unrecognized option"):
        render("", options=["missingkey=panic"])


def test_without_sprig_slice_also_cuts_strings():
    assert Template("plain", "{{ slice . 1 3 }} {{ slice . 2 }}").render("abcd").text == "bc cd"


def test_a_template_sees_its_own_changes_and_the_caller_does_not():
    before = copy.deepcopy(DATA)
    text = '{{ $_ := set .spec.deep "a" 1 }}{{ $_ := merge (dict) .spec .spec }}{{ .spec.deep.a }}'
    assert render(text) == "1"
    assert before == DATA


def test_a_plain_template_loads_no_heavy_library():
    script = (
        "import sys; from tailplane.functions.go_templating.function import prepare;"
        "prepare({'source': 'Inline', 'inline': {'template': '{{ .a | default 1 | quote }}'}});"
        "print(*sys.modules)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert "tailplane.gotemplate.sprig.strings" in loaded
    assert not {"re2", "cryptography", "fractions", "zoneinfo", "hashlib"} & set(loaded)
