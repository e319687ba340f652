import gzip
import json
import os
import random
import re
import sqlite3
from contextlib import closing

from support.program import DEMO, ProgramTest

TRACE = """time,event,name,cpu,memory,duration
0,node-join,n1,1,4Gi,
0,pod,first,700m,1Gi,60
10,pod,late,700m,1Gi,5
"""


class Run(ProgramTest):
    def test_rows_and_metrics_reach_the_database(self):
        printed = self.json("run", "--trace", self.write("t.csv", TRACE))
        self.assertEqual(printed["metrics"]["wait_mean_s"], 25)
        rows = self.query("SELECT run_id, name, attempt, node, arrived_s, bound_s, ended_s, outcome FROM pods")
        self.assertEqual(rows,
                         [(1, "first", 1, "n1", 0, 0, 60, "completed"), (1, "late", 1, "n1", 10, 60, 65, "completed")])
        self.assertEqual(dict(self.query("SELECT name, value FROM metrics")), printed["metrics"])
        self.assertEqual(self.query("SELECT id, variant, seed, status FROM runs"), [(1, "default", 1, "complete")])

    def test_runs_are_added_and_listed(self):
        self.podsim("run", "--trace", self.write("t.csv", TRACE))
        self.podsim("run", "--trace=t.csv", "--config=most-allocated", "--seed=7")
        self.assertEqual([(run["variant"], run["seed"]) for run in self.json("runs")["runs"]],
                         [("default", 1), ("most-allocated", 7)])

    def test_gzip_and_standard_input_give_the_same_result(self):
        plain = self.json("run", "--trace", self.write("t.csv", TRACE))["metrics"]
        self.assertEqual(self.json("run", "--trace", self.write("z", gzip.compress(TRACE.encode())))["metrics"], plain)
        self.assertEqual(self.json("run", "--trace", "-", stdin=TRACE)["metrics"], plain)

    def test_bad_input_leaves_the_database_as_it_was(self):
        self.podsim("run", "--trace", self.write("t.csv", TRACE))
        before = (self.folder / "results/podsim.db").read_bytes()
        late_fault = TRACE + "11,pod,,1m,1Mi,1\n" * 50000 + "12,pod,bad,1,2GB,1\n" + "13,pod,,1m,1Mi,1\n" * 50000
        self.refused("bad.csv:50005: bad memory '2GB'", "run", "--trace", self.write("bad.csv", late_fault).name)
        self.assertEqual((self.folder / "results/podsim.db").read_bytes(), before)

    def test_another_programs_file_is_left_alone(self):
        with closing(sqlite3.connect(self.folder / "other.db")) as other:
            other.execute("CREATE TABLE t (x)")
        for path in (self.folder / "other.db", self.write("t.csv", TRACE)):
            before = path.read_bytes()
            self.refused("not a podsim database", "run", "--trace", self.write("t.csv", TRACE), "-o", path)
            self.assertEqual(path.read_bytes(), before)

    def test_another_programs_write_ahead_log_is_left_alone(self):
        with closing(sqlite3.connect(self.folder / "live.db")) as live:
            live.executescript("PRAGMA journal_mode = WAL; CREATE TABLE t (x)")
            files = {f"other.db{end}": (self.folder / f"live.db{end}").read_bytes() for end in ("", "-wal")}
        for name, content in files.items():
            self.write(name, content)
        for words in (("runs",), ("run", "--trace", self.write("t.csv", TRACE), "-o")):
            self.refused("not a podsim database", *words, "other.db")
            self.assertEqual({path.name: path.read_bytes() for path in self.folder.glob("other.db*")}, files)

    def test_a_pipe_is_not_taken_for_a_database(self):
        os.mkfifo(self.folder / "pipe")
        self.refused("a folder or a device", "run", "--trace", self.write("t.csv", TRACE), "-o", "pipe")

    def test_check_gives_the_weights_in_force(self):
        flags = DEMO, "--set", "weights.NodeResourcesFit=5", "--set", "weights.ImageLocality=0"
        weights = self.json("check", *flags)["weights"]["default-scheduler"]
        self.assertEqual((weights["NodeResourcesFit"], weights["TaintToleration"]), (5, 3))
        self.assertNotIn("ImageLocality", weights)
        self.assertRegex(self.podsim("check", *flags).stdout, r"NodeResourcesFit\s5")

    def test_a_deep_configuration_is_stored_whole_or_refused(self):
        def words(depth):
            args = json.loads('{"a":' * (depth - 5) + "1" + "}" * (depth - 5))
            config = {"apiVersion": "kubescheduler.config.k8s.io/v1", "kind": "KubeSchedulerConfiguration",
                      "profiles": [{"pluginConfig": [{"name": "Mine", "args": args}]}]}
            return ("run", "--trace", self.write("t.csv", TRACE), "--skip-unknown",
                    "--config", self.write("c.json", json.dumps(config)))
        self.refused("deeper than the limit of 100", *words(130))
        self.podsim(*words(99))
        self.assertEqual(self.query("SELECT json_valid(settings) FROM runs"), [(1,)])

    def test_what_is_not_text_becomes_replacement_characters(self):
        for name, spelling in (("surrogate", rb"\udc00"), ("overlong", b"\xc0\x80"), ("nul", rb"\u0000")):
            node = self.write("n.json", b'{"kind": "Node", "metadata": {"name": "n", "labels": {"a": "x%by"}},'
                                        b'"status": {"allocatable": {"cpu": "1", "pods": "9"}}}' % spelling)
            self.podsim("convert", "--cluster", node, "-o", name)
            self.assertRegex((self.folder / name / "cluster.yaml").read_text(), "a: x\ufffd+y")
        self.podsim("convert", "--set", os.fsdecode(b"cluster.pools.x\xffy={count: 1, cpu: 1}"), "-o", "flag")
        self.assertIn("x\ufffdy", (self.folder / "flag/cluster.yaml").read_text())

    def test_misspellings_get_a_suggestion(self):
        self.refused("'run'", "rnu")
        self.refused("'--trace'", "run", "--trase", "t.csv")
        self.refused("'until'", "run", DEMO, "--set", "untill=5")
        self.refused("'NodeResourcesFit'", "run", DEMO, "--set", "weights.NodeResourceFit=5")
        self.refused("'most-allocated'", "run", DEMO, "--config", "most-alocated")

    def test_environment_sets_values_with_a_notice(self):
        done = self.podsim("run", "--trace", self.write("t.csv", TRACE), "--json", env={"PODSIM_SET": "until=30"})
        self.assertIn("PODSIM_SET", done.stderr)
        self.assertEqual(json.loads(done.stdout)["metrics"]["window_s"], 30)

    def test_a_map_that_is_set_keeps_what_flags_gave(self):
        self.write("t.csv", "time,cpu,duration\n0,1,10\n")
        metrics = self.json("run", DEMO, "--trace", "t.csv", "--set", "workload={generate: null}",
                            "--set", "cluster.pools.x.cpu=4", "--set", "cluster={pools: {x: {count: 2}}}")["metrics"]
        self.assertEqual((metrics["pods_submitted"], metrics["nodes_peak"]), (1, 38))

    def test_engines_agree_on_a_large_cluster_of_round_sizes(self):
        """Round sizes put scores on whole numbers, where an estimate cannot be trusted."""
        chance = random.Random(1)
        rows = [f"0,node-join,n{i},{chance.choice(['10,50Gi', '16,64Gi', '15890m,61234Mi'])},," for i in range(330)]
        rows += [f"{i / 10},pod,,{chance.randint(1, 40) * 100}m,{chance.randint(1, 16) * 512}Mi,"
                 f"{chance.randint(1, 600)},{chance.choice([0, 0, 5])}" for i in range(2800)]
        self.write("t.csv", "time,event,name,cpu,memory,duration,priority\n" + "\n".join(rows) + "\n")
        for config in ("default", "most-allocated"):
            lives = []
            for setting in ("engine=reference", "engine=fast", "kernel=portable"):
                run = self.json("run", "--trace", "t.csv", "--config", config, "--set", setting)["run_id"]
                lives.append(self.query("SELECT name, node, bound_s, ended_s FROM pods WHERE run_id = ?", run))
            self.assertEqual(lives, lives[:1] * 3)


class Help(ProgramTest):
    def test_every_command_has_help_with_an_example(self):
        commands = re.findall(r"^  ([a-z]+(?: [a-z]+)?)  ", self.podsim("--help").stdout, re.M)
        self.assertLessEqual({"run", "capacity headroom"}, set(commands))
        for command in commands:
            self.assertRegex(self.podsim(*command.split(), "--help").stdout, rf"Examples?:\n  .*podsim {command}")

    def test_version(self):
        self.assertRegex(self.podsim("--version").stdout, r"^podsim \d+\.\d+\.\d+\n$")

    def test_plugins_lists_weights_and_presets(self):
        listing = self.json("plugins")
        weights = {plugin["name"]: plugin["default_weight"] for plugin in listing["plugins"]}
        self.assertEqual(weights["TaintToleration"], 3)
        for preset in listing["presets"]:
            metrics = self.json("run", "--trace", self.write("t.csv", TRACE), "--config", preset)["metrics"]
            self.assertEqual(metrics["pods_completed"], 2, preset)


class Explain(ProgramTest):
    def test_a_pod_of_the_trace_is_followed_to_its_node(self):
        text = self.podsim("explain", "--trace", self.write("t.csv", TRACE), "--pod", "late").stdout
        self.assertIn("At 10 s: Not placed: 0/1 nodes are available: 1 Insufficient cpu.", text)
        self.assertIn("At 60 s: Placed on n1", text)

    def test_scores_are_shown_by_plugin(self):
        text = self.podsim("explain", DEMO, "--pod", "api-1").stdout
        self.assertRegex(text, r"TaintToleration +3 +300")
        self.assertIn("untolerated taint", text)

    def test_an_unknown_pod_is_refused(self):
        self.refused("neither a file nor a pod", "explain", "--trace", self.write("t.csv", TRACE), "--pod", "nobody")
