"""What convert writes replays to the same rows, and gives nothing away.

PODSIM_TEST_SEEDS=FIRST-LAST tries other random scenarios.
"""

import json
import re
import subprocess

from support.marked import MARKED_TRACE, NAME, SECRET, marked_objects
from support.program import PODSIM, ProgramTest
from support.random_inputs import RandomInputs, merged
from support.random_objects import make, owned_by
from support.random_questions import seeds as chosen_seeds
from support.recordings import BUNDLED, lines, watch_of
from support.rows import differences

CONVERTED = {"cluster": {"files": ["out/cluster.yaml"]}, "workload": {"traces": ["out/trace.csv"]}}

# Some of the words in the names and labels of the random scenarios.
OWN_WORDS = r"\b(web|cache|agent|shop|lab|east|west|gold|dedicated|acme|crew|night|polite|task|added|Cluster|A100)\b"
REPLAY = ("--cluster", "out/cluster.yaml", "--trace", "out/trace.csv")


class SameRows(ProgramTest):
    def assert_replays(self, inputs, *settings):
        """Returns the metrics."""
        self.podsim("convert", *inputs, "-o", "out")
        self.podsim("run", *inputs, *settings, "-o", "original.db")
        metrics = self.json("run", *REPLAY, *settings, "-o", "replay.db")["metrics"]
        self.assertEqual(differences(self.folder / "original.db", self.folder / "replay.db"), {})
        return metrics

    def test_pods_keep_the_controller_that_lent_them_its_template(self):
        sizes = {"allocatable": {"cpu": 8, "memory": "32Gi", "pods": 110}}
        template = {"spec": {"containers": [{"name": "c", "resources": {"requests": {"cpu": 1, "memory": "1Gi"}}}]}}
        self.write("objects.json", lines([*(make("Node", f"n{number}", status=sizes) for number in range(6)),
                                          make("Deployment", "web", spec={"replicas": 0, "template": template})]))
        self.write("pods.csv", "time,name,template,duration,count\n0,web,web,6h,6\n21600,last,web,1,1\n")
        metrics = self.assert_replays(("--cluster", "objects.json", "--trace", "pods.csv"),
                                      "--set", "cluster.pools.default={min: 1, max: 10, pricePerHour: 1}")
        # Six nodes for six hours would cost 36. The autoscaler may move these pods, and removes five of the nodes.
        self.assertLess(metrics["cost"], 10)

    def test_a_recording_s_daemon_sets_run_on_added_pools(self):
        pool = "cluster.pools.idle={count: 1, cpu: 8, memory: 32Gi, labels: {unused: here}}"
        self.assert_replays(("--trace", BUNDLED), "--set", pool, "--until", "1s")
        self.assertEqual(self.query("SELECT pods_placed FROM nodes WHERE pool = 'idle'", database="replay.db"), [(1,)])

    def test_a_pod_that_is_lost_at_time_zero_is_replaced(self):
        sizes = {"allocatable": {"cpu": 8, "pods": 110}}
        down = {**sizes, "conditions": [{"type": "Ready", "status": "Unknown"}]}
        nodes = make("Node", "a", status=down), make("Node", "b", status=sizes)
        owner = make("StatefulSet", "db", spec={"template": {"spec": {"containers": [{}]}}})
        for kind, *owners in ("StatefulSet", owner), ("StatefulSet",), ("ReplicaSet",):
            pod = make("Pod", "db-0", metadata=owned_by(kind, "db"), spec={"nodeName": "a", "containers": [{}]})
            self.write("objects.json", lines([*nodes, *owners, pod]))
            self.assert_replays(("--cluster", "objects.json"), "--set", "failures.model=instant", "--until", "1m")
            running = "SELECT node FROM pods WHERE outcome = 'running' AND run_id = (SELECT max(id) FROM runs)"
            self.assertEqual(self.query(running, database="replay.db"), [("b",)])

    def test_converted_files_can_be_converted_again(self):
        self.podsim("convert", "--trace", BUNDLED, "--set", "cluster.pools.more={count: 1, cpu: 8}", "-o", "first")
        self.assert_replays(("--cluster", "first/cluster.yaml", "--trace", "first/trace.csv"),
                            "--set", "cluster.pools.new={count: 1, cpu: 8, memory: 8Gi}")


class MarkedWords(ProgramTest):
    def converted(self, *flags):
        """What is written for a dump with a trace, and for a recording."""
        self.write("dump.json", lines(marked_objects()))
        self.write("trace.csv", MARKED_TRACE)
        self.write("watch.json", lines(watch_of(marked_objects())))
        for inputs in ("--cluster", "dump.json", "--trace", "trace.csv"), ("--trace", "watch.json"):
            self.podsim("convert", *inputs, "-o", "out", *flags)
            yield inputs, "".join(path.read_text() for path in (self.folder / "out").iterdir())

    def test_only_what_podsim_needs_is_written(self):
        kinds = set()
        for number, (inputs, text) in enumerate(self.converted()):
            self.assertNotIn(SECRET, text)
            kinds.update(re.findall(r"^kind: (\w+)", text, re.MULTILINE))
            for name, words in ("original", inputs), ("replay", REPLAY):
                self.podsim("run", *words, "--until", "5m", "--set", "takeAllPods=true", "-o", f"{name}-{number}.db")
            self.assertEqual(differences(self.folder / f"original-{number}.db", self.folder / f"replay-{number}.db"),
                             {})
        self.assertEqual(kinds - {"Conversion"}, {one["kind"] for one in marked_objects()})

    def test_anonymous_files_have_no_word_of_the_input(self):
        for inputs, text in self.converted("--anonymize"):
            self.assertNotRegex(text, f"(?i){NAME}|{SECRET}|\\btest\\b")
            hidden, plain = (self.json("check", *words) for words in (REPLAY, inputs))
            self.assertEqual(hidden["trace"]["pods"], plain["trace"]["pods"])
            self.assertEqual(hidden["nodes"]["cpu_milli"], plain["nodes"]["cpu_milli"])


class RandomScenarios(ProgramTest):
    def simulate(self, name, scenario):
        """Returns the error, if the scenario is refused."""
        path = self.write(f"{name}.json", json.dumps(scenario))
        done = subprocess.run([PODSIM, "run", path, "-o", path.with_suffix(".db")], capture_output=True, text=True)
        self.skip_if_left_out(done.stderr)
        self.assertIn(done.returncode, (0, 2), done.stderr)
        return done.stderr if done.returncode else None

    def round_trip(self, seed):
        """Returns False if the settings that were drawn do not suit the input, so that there is nothing to replay."""
        drawn, here = RandomInputs(seed), f"seed-{seed}"
        for name, text in drawn.files.items():
            self.write(f"{here}/{name}", text)
        if self.simulate(f"{here}/original", merged(drawn.inputs, drawn.settings)):
            return False
        # Users convert a whole scenario, or only its files.
        is_whole = drawn.input_depends_on_pools() or drawn.dice.chance()
        source = self.write(f"{here}/source.json", json.dumps(merged(drawn.inputs, drawn.settings if is_whole else {})))
        self.podsim("convert", source, "-o", f"{here}/out")
        self.assertIsNone(self.simulate(f"{here}/replay", merged(CONVERTED, drawn.settings_for_replay())))
        self.assertEqual(differences(self.folder / here / "original.db", self.folder / here / "replay.db"), {})
        self.podsim("convert", source, "-o", f"{here}/hidden", "--anonymize")
        self.assertNotRegex("".join(path.read_text() for path in (self.folder / here / "hidden").iterdir()), OWN_WORDS)
        self.podsim("check", "--cluster", f"{here}/hidden/cluster.yaml", "--trace", f"{here}/hidden/trace.csv")
        return True

    def test_converted_files_replay_to_the_same_rows(self):
        seeds, refused = chosen_seeds(60), []
        for seed in seeds:
            with self.subTest(seed=seed):
                if not self.round_trip(seed):
                    refused.append(seed)
        self.assertLessEqual(len(refused), 3 + len(seeds) // 5, f"too many seeds were refused: {refused}")
