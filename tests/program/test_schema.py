"""Holds the output of `podsim schema` to the bundled scenarios, the manual, and what podsim does with each key."""

import copy
import json
import re
import subprocess

import jsonschema
import yaml

from support.program import PODSIM, ROOT, ProgramTest

SCHEMA = json.loads(subprocess.run([PODSIM, "schema"], check=True, capture_output=True).stdout)
VALIDATOR = jsonschema.Draft7Validator(SCHEMA)

# The top-level keys of any modules that this build lacks.
LACKING = set(json.loads((ROOT / "share/scenario.schema.json").read_text())["properties"]) - set(SCHEMA["properties"])

# It is like no known name, so podsim lists them all in place of suggesting one.
ODD = "zzqq"

BASE = """
cluster: {files: objects.yaml, pools: {p: {count: 3, cpu: 4, memory: 8Gi}}}
until: 1h
"""

# Has nearly every kind of map, with little more than its required keys.
RICH = """
cluster:
  files: objects.yaml
  pools:
    p: {count: 4, cpu: 4, memory: 8Gi, zones: [a, b], idleWatts: 0, peakWatts: 200}
    q: {count: 1, max: 4, cpu: 4, memory: 8Gi, spot: {interruptionsPerHour: 2}}
workload:
  traces: pods.csv
  mapping: {columns: {time: {column: time}}}
  generate:
    length: 1h
    streams:
      s:
        perHour: 90
        daily: {amplitude: 0.5}
        bursts: {factor: 3, length: 5m, gap: 10m}
        sizes: [{cpu: 1}, {cpu: 2, weight: 2}]
        memory: 1Gi
        duration: {distribution: gamma, mean: 10m, shape: 2}
        input: {}
until: 2h
extenders: {}
pods: {}
controllers: {web: {}}
events:
  - {at: 10m, upgrade: {pool: p}}
  - {at: 20m, fail: {count: 1}, for: 10m}
  - {at: 30m, scale: {workload: web, replicas: 3}}
failures: {random: {mtbf: 3h, repair: 5m}}
outage: {fail: {zone: a, count: 1}}
autoscaler: {}
descheduler:
  policy:
    apiVersion: descheduler/v1alpha2
    kind: DeschedulerPolicy
    profiles: [{name: p, plugins: {balance: {enabled: [RemoveDuplicates]}}, pluginConfig: [{name: RemoveDuplicates}]}]
usage: {pods: [{workload: web, cpu: {mean: 0.5, sd: 0.1}}, {cpu: {distribution: uniform, min: 0, max: 1}}]}
schedulers: [{name: a, takes: {}, decisionTime: {perJob: 1s}}]
decisionTime: {}
sharedState: {}
mesos: {}
yarn: {}
flow: {}
locality: {}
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


def read(text):
    """As an editor sees it: dates and keys are strings."""
    return json.loads(json.dumps(yaml.safe_load(text), default=str))


def rich_scenario():
    scenario = {key: value for key, value in read(RICH).items() if key not in LACKING}
    if "autoscaler" in LACKING:
        del scenario["cluster"]["pools"]["q"]["max"]
    return scenario


def maps_in(value, rule=SCHEMA, path=()):
    """Yields the path of each map in a scenario that has a fixed set of keys, with the schemas of those keys."""
    for part in rule.get("allOf", []):
        if part.get("$ref", "").startswith("#/definitions/"):
            rule = {**rule, **SCHEMA["definitions"][part["$ref"].split("/")[-1]]}
    if isinstance(value, list):
        for index, item in enumerate(value):
            yield from maps_in(item, rule.get("items", {}), (*path, index))
    elif isinstance(value, dict):
        if "properties" in rule:
            yield path, rule["properties"]
        for key, child in value.items():
            child_rule = rule.get("properties", {}).get(key) or rule.get("additionalProperties") or {}
            yield from maps_in(child, child_rule, (*path, key))


def at(scenario, path):
    for part in path:
        scenario = scenario[part]
    return scenario


def with_value(scenario, path, key, value):
    changed = copy.deepcopy(scenario)
    at(changed, path)[key] = value
    return changed


def keys_of(scenario):
    """Yields the path, name and schema of each key that the scenario's maps could be given."""
    for path, rules in maps_in(scenario):
        # Which of its keys a distribution takes depends on the distribution.
        yield from ((path, key, rule) for key, rule in rules.items()
                    if "distribution" not in rules or key in ("distribution", *at(scenario, path)))


def needs_lacking_key(text):
    return any(key in text for key in LACKING)


def problems(scenario):
    return [f"{'.'.join(map(str, error.path))}: {error.message}" for error in VALIDATOR.iter_errors(scenario)]


class SchemaTest(ProgramTest):
    def setUp(self):
        super().setUp()
        self.write("objects.yaml", OBJECTS)
        self.write("pods.csv", "time,cpu,memory,duration\n0,1,1Gi,60\n")

    def check(self, text, status=0):
        """Gives podsim the base with these settings, and returns that scenario and what podsim had to say."""
        scenario = {**read(BASE), **read(text)}
        return scenario, self.podsim("check", self.write("scenario.yaml", json.dumps(scenario)), status=status).stderr

    def refusal(self, scenario):
        """Asserts that both the schema and podsim refuse the scenario, and returns podsim's error."""
        self.assertFalse(VALIDATOR.is_valid(scenario))
        return self.podsim("check", self.write("scenario.yaml", json.dumps(scenario)), status=2).stderr

    def test_the_schema_is_sound(self):
        jsonschema.Draft7Validator.check_schema(SCHEMA)
        self.assertEqual(problems(rich_scenario()), [])

    def test_the_table_has_a_row_for_each_key(self):
        rows = self.podsim("schema", "--markdown").stdout
        self.assertEqual({line.count("|") for line in rows.splitlines()}, {6})
        self.assertLessEqual(set(SCHEMA["properties"]), set(re.findall(r"^\| `(\w+)` \|", rows, re.M)))
        self.assertIn("| `seed` | `--seed` | an integer from 0 | 1 |", rows)

    def test_bundled_scenarios_are_valid(self):
        paths = [path for folder in ("scenarios", "examples") for path in (ROOT / folder).rglob("*.yaml")
                 if not re.search(r"^apiVersion:", path.read_text(), re.M) and not needs_lacking_key(path.read_text())]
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
                  if not re.search(r"^ *apiVersion:", block, re.M) and not needs_lacking_key(block)]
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
                           ("events: [{fail: p-0001}]", "at"),
                           ("seeds: many", "many"),
                           ("skipUnknown: perhaps", "perhaps"),
                           ("cluster: {pools: {p: {cpu: 1, memory: 1Gi, zones: a}}}", "zones")):
            with self.subTest(text):
                scenario, error = self.check(text, status=2)
                self.assertIn(word, error)
                self.assertIn(word, " ".join(problems(scenario)))

    def test_both_keep_shared_keys_out_of_variants(self):
        for key in ("seed", "seeds", "variants", "sweep"):
            with self.subTest(key):
                path = self.write("scenario.yaml", BASE + "variants: {a: {}, b: {%s: null}}" % key)
                self.refused(f"cannot have its own '{key}'", "compare", path)
                self.assertTrue(problems(read(path.read_text())))

    def test_both_take_loose_spellings(self):
        for text in ("{seed: '3', until: 3600, name: 2026, skipUnknown: 'Yes', startDate: 2026-01-31}",
                     "autoscaler: false",
                     "{schedulers: 2, usage: null, engine: null, variants: {a: null}}",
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
            if not needs_lacking_key(text):
                with self.subTest(text):
                    self.assertEqual(problems(self.check(text)[0]), [])

    def test_both_refuse_the_keys_of_another_distribution(self):
        for text in ("usage: {pods: {cpu: {distribution: uniform, min: 0, max: 1, sd: 1}}}",
                     stream("cpu: {distribution: exponential, mean: 1, sd: 1}"),
                     stream("cpu: {distribution: exponential, mean: 1, weights: [1]}"),
                     stream("cpu: {values: [1], mean: 1}")):
            with self.subTest(text):
                self.assertIn("unknown key", self.refusal({**read(BASE), **read(text)}))

    def test_both_refuse_an_unknown_key_in_each_map(self):
        scenario = rich_scenario()
        paths = [path for path, _ in maps_in(scenario)]
        self.assertGreater(len(paths), 35)
        for path in paths:
            with self.subTest(path=path):
                self.assertIn(f"unknown key '{ODD}'", self.refusal(with_value(scenario, path, ODD, 1)))

    def test_stating_the_defaults_changes_nothing(self):
        for architecture in ("monolithic", "shared-state", "mesos", "yarn"):
            implicit = rich_scenario() | ({"architecture": architecture} if architecture != "monolithic" else {})
            explicit = copy.deepcopy(implicit)
            defaults = [(path, key, rule["default"]) for path, key, rule in keys_of(implicit) if "default" in rule]
            self.assertGreater(len(defaults), 60)
            for path, key, default in defaults:
                at(explicit, path).setdefault(key, default)
            with self.subTest(architecture):
                self.assertEqual(problems(explicit), [])
                self.assertEqual(self.rows_of(explicit), self.rows_of(implicit))

    def rows_of(self, scenario):
        """What a run of the scenario writes, apart from the record of its settings and the warnings about them."""
        self.podsim("run", self.write("scenario.yaml", json.dumps(scenario)), "-o", "rows.db")
        rows = self.dump("rows.db")
        (self.folder / "rows.db").unlink()
        self.assertGreater(len(rows["pods"]), 20)
        return {table: found for table, found in rows.items() if table not in ("variants", "runs", "warnings")}

    def test_podsim_enforces_the_bounds_of_the_schema(self):
        scenario = rich_scenario()
        # Only a number has a pattern. No duration may be negative, which is not for its row to say.
        bounded = [(path, key, rule) for path, key, rule in keys_of(scenario)
                   if rule.get("minimum") or ("minimum" in rule and "pattern" in rule)]
        self.assertGreater(len(bounded), 60)
        for path, key, rule in bounded:
            is_duration = "pattern" not in rule
            with self.subTest(path=path, key=key):
                below = rule["minimum"] / 2 if is_duration else rule["minimum"] - 1
                error = self.refusal(with_value(scenario, path, key, below))
                if is_duration:
                    self.assertIn(f"{key} is below the limit of {rule['minimum']:g} s", error)
                    continue
                stated = re.search(rf"bad {key} .*\n.*number from (\S+) to ([^\s,]+)", error)
                self.assertTrue(stated, error)
                self.assertEqual(float(stated[1]), rule["minimum"])
                if "maximum" in rule:
                    self.assertEqual(float(stated[2]), rule["maximum"])
                    self.assertIn("past the limit", self.refusal(with_value(scenario, path, key, rule["maximum"] + 1)))

    def test_podsim_takes_the_choices_of_the_schema(self):
        scenario = rich_scenario()
        choices = [(path, key, rule["enum"]) for path, key, rule in keys_of(scenario) if "enum" in rule]
        self.assertGreater(len(choices), 12)
        for path, key, names in choices:
            with self.subTest(path=path, key=key):
                error = self.refusal(with_value(scenario, path, key, ODD))
                self.assertIn("choose from: " + ", ".join(filter(None, names)) + "\n", error)

    def test_the_examples_of_config_are_the_presets(self):
        self.assertEqual(SCHEMA["properties"]["config"]["examples"], list(self.json("plugins")["presets"]))
