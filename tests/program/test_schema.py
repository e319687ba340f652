"""Holds share/scenario.schema.json to the bundled scenarios, the docs and the program."""

import json
import re

import jsonschema
import yaml

from support.program import ROOT, ProgramTest

SCHEMA = json.loads((ROOT / "share/scenario.schema.json").read_text())
VALIDATOR = jsonschema.Draft7Validator(SCHEMA)

# It is like no known name, so podsim lists them all in place of suggesting one.
ODD = "zzqq"
SHARED_KEYS = {"seed", "seeds", "variants", "sweep"}

BASE = """
cluster: {files: objects.yaml, pools: {p: {count: 3, cpu: 4, memory: 8Gi}}}
until: 1h
"""
OBJECTS = """
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec: {containers: [{name: web, resources: {requests: {cpu: 1}}}]}
"""


def stream(keys):
    return "workload: {generate: {length: 1h, streams: {s: {perHour: 1, memory: 1Gi, %s}}}}" % keys


def table(keys):
    return "workload: {traces: pods.csv, %s}" % keys


# Each has the odd key in one map.
KEY_PROBES = [
    "zzqq: 1",
    "variants: {v: {zzqq: 1}}",
    *("%s: {zzqq: 1}" % key for key in (
        "cluster", "workload", "extenders", "pods", "failures", "outage", "autoscaler", "descheduler", "usage",
        "decisionTime", "sharedState", "mesos", "yarn", "flow", "locality")),
    "cluster: {pools: {p: {zzqq: 1}}}",
    "cluster: {pools: {p: {cpu: 1, memory: 1Gi, spot: {zzqq: 1}}}}",
    "controllers: {web: {zzqq: 1}}",
    "events: [{at: 1, zzqq: 1}]",
    *("events: [{at: 1, %s: {zzqq: 1}}]" % verb for verb in (
        "fail", "recover", "cordon", "drain", "uncordon", "remove", "upgrade")),
    "events: [{at: 1, scale: {workload: web, replicas: 1, zzqq: 1}}]",
    "events: [{at: 1, roll: {workload: web, zzqq: 1}}]",
    "outage: {fail: {zzqq: 1}}",
    "failures: {random: {zzqq: 1}}",
    "failures: {random: [{zzqq: 1}]}",
    "usage: {pods: [{zzqq: 1}]}",
    "usage: {pods: {series: {zzqq: 1}}}",
    *("usage: {pods: {cpu: {distribution: %s, zzqq: 1}}}" % name for name in ("lognormal", "normal", "uniform")),
    "schedulers: [{name: a, zzqq: 1}]",
    "schedulers: [{name: a, takes: {zzqq: 1}}]",
    "schedulers: [{name: a, decisionTime: {zzqq: 1}}]",
    "workload: {generate: {zzqq: 1}}",
    "workload: {generate: {length: 1h, failures: {zzqq: 1}}}",
    stream("zzqq: 1"),
    *(stream("%s: {zzqq: 1}" % key) for key in ("daily", "bursts", "resample", "input")),
    stream("sizes: [{zzqq: 1}]"),
    stream("cpu: {values: [1], zzqq: 1}"),
    *(stream("cpu: {distribution: %s, zzqq: 1}" % name) for name in (
        "exponential", "lognormal", "normal", "uniform", "gamma", "weibull", "pareto")),
    table("mapping: {zzqq: 1}"),
    table("columns: {zzqq: a}"),
    table("columns: {time: {zzqq: 1}}"),
]

# Each has the odd value for one choice.
CHOICE_PROBES = [
    *("%s: zzqq" % key for key in ("tieBreak", "engine", "kernel", "architecture")),
    *("%s: {%s: zzqq}" % tuple(path.split(".")) for path in (
        "workload.format", "workload.dateOrder", "failures.model", "sharedState.conflicts", "sharedState.commit",
        "mesos.offers", "yarn.shares", "flow.weighBy")),
    "schedulers: [{name: a, takes: {kind: zzqq}}]",
    "usage: {pods: {cpu: {distribution: zzqq}}}",
    stream("cpu: {distribution: zzqq}"),
    table("mapping: {of: zzqq}"),
]


def read(text):
    """As an editor sees it: dates and keys are strings."""
    return json.loads(json.dumps(yaml.safe_load(text), default=str))


def maps_in(value):
    if isinstance(value, dict):
        yield value
    for child in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
        yield from maps_in(child)


def problems(scenario):
    return [f"{'.'.join(map(str, error.path))}: {error.message}" for error in VALIDATOR.iter_errors(scenario)]


CLOSED = [part for part in maps_in(SCHEMA) if part.get("additionalProperties") is False]


class SchemaTest(ProgramTest):
    def setUp(self):
        super().setUp()
        self.write("objects.yaml", OBJECTS)
        self.write("pods.csv", "time,cpu,memory,duration\n0,1,1Gi,60\n")

    def check(self, text, status=0):
        """Gives podsim the base with these settings, and returns that scenario and what podsim had to say."""
        scenario = {**read(BASE), **read(text)}
        return scenario, self.podsim("check", self.write("scenario.yaml", json.dumps(scenario)), status=status).stderr

    def refusal(self, text):
        """The scenario, and the names that podsim would take in place of the odd one."""
        scenario, error = self.check(text, status=2)
        listed = re.search(rf"unknown .*'{ODD}'\n\s*hint: choose from: (.*)", error)
        self.assertTrue(listed, error)
        return scenario, set(listed[1].split(", "))

    def error_of(self, keyword, scenario):
        errors = [error for error in VALIDATOR.iter_errors(scenario) if error.validator == keyword]
        self.assertEqual(len(errors), 1, problems(scenario))
        return errors[0]

    def test_the_schema_is_sound(self):
        jsonschema.Draft7Validator.check_schema(SCHEMA)
        targets = {}
        for reference in {part["$ref"] for part in maps_in(SCHEMA) if "$ref" in part}:
            targets[reference] = SCHEMA
            for step in reference.split("/")[1:]:
                targets[reference] = targets[reference][step]
        self.assertEqual([name for name in SCHEMA["definitions"] if f"#/definitions/{name}" not in targets], [])
        for part in CLOSED:
            for key, rule in part["properties"].items():
                self.assertTrue(rule.get("description") or targets[rule["$ref"]].get("description"), key)

    def test_bundled_scenarios_are_valid(self):
        paths = [path for folder in ("scenarios", "examples") for path in (ROOT / folder).rglob("*.yaml")
                 if not re.search(r"^apiVersion:", path.read_text(), re.M)]
        self.assertGreater(len(paths), 10)
        for path in paths:
            with self.subTest(path=path):
                self.assertEqual(problems(read(path.read_text())), [])

    def test_bundled_mappings_are_valid_inside_a_scenario(self):
        for path in (ROOT / "mappings").glob("*.yaml"):
            with self.subTest(path=path):
                self.assertEqual(problems({"workload": {"mapping": read(path.read_text())}}), [])

    def test_scenarios_in_the_docs_are_valid(self):
        blocks = [(path.name, block) for path in (ROOT / "README.md", *(ROOT / "docs").glob("*.md"))
                  for block in re.findall(r"^ *```ya?ml\n(.*?)^ *```", path.read_text(), re.M | re.S)
                  if not re.search(r"^ *apiVersion:", block, re.M)]
        self.assertGreater(len(blocks), 5)
        for page, block in blocks:
            with self.subTest(page=page):
                shown = read(block)
                self.assertEqual(problems({"workload": {"mapping": shown}} if "columns" in shown else shown), [])

    def test_both_refuse_mistakes(self):
        for text, word in (("untill: 1h", "untill"),
                           ("cluster: {pools: {p: {cpu: 1, memroy: 1Gi}}}", "memroy"),
                           ("variants: {v: {workload: {lod: 2}}}", "lod"),
                           ("events: [{at: 1, fail: {zones: a}}]", "zones"),
                           ("seeds: many", "many"),
                           ("skipUnknown: perhaps", "perhaps"),
                           ("cluster: {pools: {p: {cpu: 1, memory: 1Gi, zones: a}}}", "zones")):
            with self.subTest(text):
                scenario, error = self.check(text, status=2)
                self.assertIn(word, error)
                self.assertIn(word, " ".join(problems(scenario)))

    def test_both_keep_shared_keys_out_of_variants(self):
        for key in SHARED_KEYS:
            with self.subTest(key):
                path = self.write("scenario.yaml", BASE + "variants: {a: {}, b: {%s: null}}" % key)
                self.refused(f"cannot have its own '{key}'", "compare", path)
                self.assertTrue(problems(read(path.read_text())))

    def test_both_take_loose_spellings(self):
        for text in ("{seed: '3', until: 3600, name: 2026, skipUnknown: 'Yes', startDate: 2026-01-31}",
                     "{autoscaler: false, schedulers: 2, usage: null, engine: null, variants: {a: null}}",
                     "autoscaler: {expander: 'most-pods,random', priorities: {10: [p]}}",
                     "cluster: {pools: {p: {count: '2', cpu: 500m, memory: 1e9, zones: [1, 2], labels: {a: true}}}}",
                     "events: [{at: 1, fail: p-0001}, {at: 2, upgrade: [p-0002]}, {at: 3, roll: web}]",
                     "events: [{at: '0:01:00', drain: {pool: p, label: podsim/pool=p}}, {at: 1, cordon: {}}]",
                     "usage: {pods: {cpu: '0.5', memory: {mean: 1, sd: 0.1}, series: {cpu: 2}}}",
                     "{config: v1.11, sweep: {workload.load: 1..3}}",
                     table("load: {'*': '2'}, mapping: {only: {cpu: 1}, columns: {priority: {value: 1}}}"),
                     stream("cpu: {values: 1}, namespace: [a, b], resample: [pods.csv]"),
                     stream("cpu: {distribution: gamma, mean: 1, shape: 2}") + "\n"
                     "variants: {v: {workload: {generate: {streams: {s: {cpu: {mean: 2}}}}}}}"):
            with self.subTest(text):
                self.assertEqual(problems(self.check(text)[0]), [])

    def test_each_closed_map_has_the_keys_that_podsim_takes(self):
        probed = []
        for text in KEY_PROBES:
            with self.subTest(text):
                scenario, known = self.refusal(text)
                error = self.error_of("additionalProperties", scenario)
                probed.append(error.schema)
                # A map may list keys that its other keys rule out, so each is tried.
                place, taken = error.instance, set()
                del place[ODD]
                given = dict(place)
                for key in error.schema["properties"]:
                    place.setdefault(key)
                    if VALIDATOR.is_valid(scenario):
                        taken.add(key)
                    if key not in given:
                        del place[key]
                self.assertEqual(taken, known - SHARED_KEYS if "variants" in error.path else known)
        self.assertEqual([list(part["properties"]) for part in CLOSED if part not in probed], [], "add a probe")

    def test_each_choice_has_the_values_that_podsim_takes(self):
        probed = []
        for text in CHOICE_PROBES:
            with self.subTest(text):
                scenario, known = self.refusal(text)
                probed.append(self.error_of("enum", scenario).schema)
                self.assertEqual(set(probed[-1]["enum"]), known | {None})
        choices = [rule for part in CLOSED for rule in part["properties"].values() if "enum" in rule]
        self.assertEqual([rule for rule in choices if rule not in probed], [], "add a probe")

    def test_suggestions_are_the_values_that_podsim_takes(self):
        for text, rule in (("config: zzqq", SCHEMA["properties"]["config"]),
                           ("autoscaler: {expander: zzqq}",
                            SCHEMA["definitions"]["autoscaler"]["properties"]["expander"])):
            with self.subTest(text):
                self.assertEqual(set(rule["examples"]), self.refusal(text)[1])
