import math
import os
import re
import signal
import sqlite3
import statistics
import subprocess
import time

from support.program import DEMO, PODSIM, ROOT, ProgramTest

MORNING = (DEMO, "--until", "11h")
PAIR = (*MORNING, "--config", "default", "--config", "most-allocated")


class Compare(ProgramTest):
    def test_a_twin_differs_by_exactly_zero(self):
        words = ("compare", *MORNING, "--config", "default", "--config", "default", "--load", "1.2", "--seeds", "3")
        first, twin = self.json(*words)["variants"]
        self.assertEqual((first["name"], twin["name"]), ("default", "default (2)"))
        self.assertLess(first["metrics"]["pods_submitted"]["low"], first["metrics"]["pods_submitted"]["high"])
        for name, difference in twin["differences"].items():
            is_known = first["metrics"][name]["mean"] is not None
            expected = [0, 0, 0, "same"] if is_known else [None, None, None, "untested"]
            self.assertEqual([difference[key] for key in ("mean", "low", "high", "finding")], expected, name)
        self.assertIn("exactly the same results", self.podsim(*words).stdout)

    def test_threads_change_no_row(self):
        for jobs in (1, 5):
            self.podsim("compare", *PAIR, "--seeds", "3", "--slices", "3", "--keep-pods",
                        "-j", jobs, "-o", f"{jobs}.db")
        empty = {table for table, rows in self.dump("1.db").items() if not rows}
        self.assertLessEqual(empty, {"warnings", "events", "shortfalls", "schedulers"})
        self.assertEqual(self.dump("1.db"), self.dump("5.db"))

    def test_intervals_are_students_and_widen_with_the_number_of_variants(self):
        packed = self.json("compare", *PAIR, "--config", "random", "--seeds", "4")["variants"][1]
        default, own = ([value for value, in self.query(
            "SELECT value FROM runs JOIN metrics ON run_id = id WHERE variant = ? AND name = 'nodes_used_mean' "
            "ORDER BY seed", variant)] for variant in ("default", "most-allocated"))
        pairs = [b - a for a, b in zip(default, own)]
        difference = packed["differences"]["nodes_used_mean"]
        # Student's t with 3 degrees of freedom, at 0.975 and at 0.9875.
        for values, high, t in ((own, packed["metrics"]["nodes_used_mean"]["high"], 3.182446),
                                (pairs, difference["high"], 3.182446),
                                (pairs, difference["simultaneous_high"], 4.176535)):
            self.assertAlmostEqual(high, statistics.mean(values) + t * statistics.stdev(values) / math.sqrt(4), 5)
        self.assertEqual(difference["finding"], "better")

    def test_one_seed_gives_no_interval_and_says_so(self):
        difference = self.json("compare", *PAIR, "--seeds", "1")["variants"][1]["differences"]["nodes_used_mean"]
        self.assertEqual((difference["low"], difference["finding"]), (None, "untested"))
        self.assertIn("With one seed there is no interval", self.podsim("compare", *PAIR, "--seeds", "1").stdout)

    def test_a_saving_comes_with_its_risks_and_the_meaning_of_the_interval(self):
        text = " ".join(self.podsim("compare", *PAIR, "--seeds", "3", "--metric", "nodes_used_mean").stdout.split())
        self.assertIn("most-allocated is better than default in mean nodes used", text)
        self.assertIn("It is worse in replicas on one node", text)
        self.assertIn("says nothing about another week", text)

    def test_light_load_and_idle_windows_are_pointed_out(self):
        self.assertIn("nearly empty", self.podsim("compare", DEMO, "--until", "60", "--seeds", "2").stdout)
        self.write("t.csv", "time,event,name,cpu,duration\n0,node-join,n,1,\n0,pod,a,1,10\n100,pod,b,1,10\n")
        self.assertIn("nearly idle for 90%", self.podsim("compare", "--trace", "t.csv").stdout)

    def test_variants_and_sweeps_make_a_grid(self):
        self.write("t.csv", "time,cpu\n0,1\n")
        self.write("s.yaml", """
            cluster: {pools: {small: {count: 1, cpu: 1}}}
            workload: {traces: [t.csv]}
            variants: {today: {}, wide: {cluster: {pools: {small: {cpu: 4}}}}}
            sweep: {cluster.pools.small.count: [1, 2]}
            seeds: 2""")
        variants = self.json("compare", "s.yaml", "--sweep", "until=10..20:10")["variants"]
        self.assertEqual(variants[5]["name"], "wide, cluster.pools.small.count=1, until=20")
        self.assertEqual([(v["seeds"], v["metrics"]["cpu_allocation"]["mean"], v["metrics"]["window_s"]["mean"])
                          for v in variants],
                         [(2, share, end) for share in (1, 0.5, 0.25, 0.125) for end in (10, 20)])

    def test_an_unmet_requirement_exits_3(self):
        self.podsim("run", *MORNING, "--require", "nodes_used_mean<=36", "--require", "cpu_allocation>=5%")
        error = self.podsim("compare", *PAIR, "--seeds", "2", "--require", "nodes_used_mean<=25", status=3).stderr
        self.assertRegex(error, "^not met: nodes_used_mean is .* with default, against nodes_used_mean<=25\n$")

    def test_starved_pods_cost_and_unequal_windows_are_always_shown(self):
        text = self.podsim("compare", *MORNING, "--sweep", "cluster.pools.general.count=30,1,20,40,50", "--seeds", "2",
                           "--metric", "nodes_used_mean").stdout
        self.assertIn("Mean nodes used: without the 2 variants that leave more pods unserved, no variant does better",
                      " ".join(text.split()))
        self.assertRegex(text, r"(?s)Variant +Cost per month .*Variant +Pods unserved .*Variant +Pods never placed ")
        self.assertIn("windows differ", self.podsim("compare", DEMO, "--sweep", "until=1h,2h", "--seeds", "2").stdout)
        self.assertIn("no pods at all", self.podsim("run", "--set", "cluster.pools.p={count: 1, cpu: 1}").stdout)
        self.assertIn("No pod arrives", self.podsim("run", DEMO, "--warmup", "2d", "--until", "3d").stdout)

    def test_bad_requests_are_refused_before_any_run(self):
        for part, *words in (("'NodeResourcesFit'", "--sweep", "weights.NodeResourceFit=1,2"),
                             ("weights.NodeResourcesFit=1,2,5", "--sweep", "weights.NodeResourcesFit"),
                             ("bad range", "--sweep", "workload.load=2..1"),
                             ("limit of 10000 variants", "--sweep", "until=1..200", "--sweep", "workload.load=1..200"),
                             ("its own 'seed'", "--sweep", "seed=1,2"),
                             ("'wait_p99_s'", "--metric", "wait_p99"),
                             ("bad requirement", "--require", "wait_p99_s=30"),
                             ("bad shard", "--shard", "0/4"),
                             ("cannot be combined", "--fill", "1", "--load", "2")):
            self.refused(part, "compare", DEMO, *words)
        self.assertFalse((self.folder / "results").exists())


class LongSweeps(ProgramTest):
    SWEEP = ("compare", *MORNING, "--sweep", "weights.NodeResourcesFit=1..8", "--seeds", "5", "--slices", "2")

    def finished_runs(self, database):
        if not (self.folder / database).exists():
            return 0
        try:
            return self.query("SELECT count(*) FROM runs WHERE status = 'complete'", database=database)[0][0]
        except sqlite3.OperationalError:
            return 0

    def stop_midway(self, database, how, *words):
        before = self.finished_runs(database)
        with subprocess.Popen([PODSIM, *map(str, words), "-o", database, "-j", "1"], cwd=self.folder, text=True,
                              stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as process:
            while self.finished_runs(database) < before + 2 and process.poll() is None:
                time.sleep(0.002)
            process.send_signal(how)
            return process.wait(), process.stderr.read()

    def test_a_killed_sweep_resumes_to_the_same_rows(self):
        # The reference engine is slow enough to be caught midway.
        sweep = (*self.SWEEP, "--keep-pods", "--engine", "reference")
        self.podsim(*sweep, "-o", "whole.db")
        self.assertEqual(self.stop_midway("cut.db", signal.SIGKILL, *sweep)[0], -signal.SIGKILL)
        status, error = self.stop_midway("cut.db", signal.SIGINT, *sweep)
        self.assertEqual(status, 130)
        self.assertIn("Repeat the command to resume", error)
        finished = self.finished_runs("cut.db")
        self.assertIn(f"Resumed: {finished} runs", self.podsim(*sweep, "-o", "cut.db").stderr)
        self.assertEqual(self.dump("cut.db"), self.dump("whole.db"))

    def test_changed_inputs_are_not_resumed(self):
        for cpu in (1, 2):
            self.write("t.csv", f"time,event,name,cpu\n0,node-join,n,{cpu}\n1,pod,p,1\n")
            self.assertNotIn("Resumed", self.podsim("compare", "--trace", "t.csv", "--shard", "1/2").stderr)
        self.assertEqual(self.query("SELECT count(*) FROM experiments"), [(2,)])

    def test_requirements_go_with_the_shards_and_unfinished_results_say_so(self):
        for shard in (1, 2, 3):
            self.podsim("compare", *PAIR, "--seeds", "3", "--require", "nodes_used_mean<=25", "--shard", f"{shard}/3",
                        "-o", f"{shard}.db")
        self.assertIn("has not yet finished on any seed of default", self.podsim("merge", "1.db").stdout)
        self.assertIn("only 2 of the experiment's 6 runs", self.podsim("export").stderr)
        self.assertIn("<=25 is not met by default.", self.podsim("merge", "2.db", "3.db", status=3).stdout)

    def test_a_slurm_shard_keeps_to_its_cores_and_leaves_requirements_to_the_merge(self):
        subprocess.run(["bash", ROOT / "scripts/slurm/shard.sbatch", PODSIM, self.folder, "1", *MORNING,
                        "--seeds", "2", "--require", "nodes_used_mean<=0"], check=True, capture_output=True,
                       env={**os.environ, "SLURM_ARRAY_TASK_ID": "1", "SLURM_CPUS_PER_TASK": "1"})
        self.assertIn("--jobs=1", self.query("SELECT command_line FROM experiments", database="1.db")[0][0])
        self.podsim("merge", "1.db", status=3)

    def test_shards_merge_to_the_same_rows(self):
        whole = self.json(*self.SWEEP, "--keep-pods", "-o", "whole.db")
        for shard in (1, 2, 3):
            self.podsim(*self.SWEEP, "--keep-pods", "--shard", f"{shard}/3", "-o", f"{shard}.db")
        self.assertIn("has 27 of its 40 runs", self.podsim("merge", "1.db", "2.db", "-o", "part.db").stderr)
        self.assertEqual(self.json("merge", "3.db", "1.db", "2.db", "-o", "merged.db"), whole)
        self.assertIn("Copied 0 runs", self.podsim("merge", "1.db", "merged.db", "-o", "merged.db").stderr)
        self.assertEqual(self.dump("merged.db"), self.dump("whole.db"))
        self.assertNotIn("--shard", self.query("SELECT command_line FROM experiments", database="merged.db")[0][0])
        self.assertEqual(self.json("merge", "3.db", "-o", "part.db"), whole)


class Crossed(ProgramTest):
    def setUp(self):
        super().setUp()
        self.printed = " ".join(self.podsim("compare", *PAIR, "--sweep", "workload.load=0.5,4", "--seeds", "3",
                                            "--metric", "nodes_used_mean").stdout.split())

    def test_variants_are_judged_at_the_same_swept_values(self):
        self.assertIn("most-allocated is clearly better than default at 2 of the sweep's 2 points", self.printed)
        means = [mean for mean, in self.query("SELECT avg(value) FROM runs JOIN metrics ON run_id = id WHERE name = "
                                              "'nodes_used_mean' GROUP BY variant ORDER BY variant")]
        shown = self.printed.partition("same swept values")[2].partition("workload.load=4 ")[2].split()[0]
        self.assertAlmostEqual(float(shown), means[3] - means[1], delta=0.5)

    def test_programs_get_the_differences_at_the_same_swept_values(self):
        means = [mean for mean, in self.query("SELECT avg(value) FROM runs JOIN metrics ON run_id = id WHERE name = "
                                              "'nodes_used_mean' GROUP BY variant ORDER BY variant")]
        names = ("most-allocated, workload.load=4", "default, workload.load=4")
        row = self.json("export", "--table", "crossed", "--metric", "nodes_used_mean")[-1]
        self.assertEqual((row["variant"], row["against"]), names)
        self.assertAlmostEqual(row["difference"], means[3] - means[1])
        pair = self.json("compare", *PAIR, "--sweep", "workload.load=0.5,4", "--seeds", "3")["crossed"][-1]
        self.assertEqual((pair["variant"], pair["against"]), names)
        self.assertAlmostEqual(pair["differences"]["nodes_used_mean"]["mean"], means[3] - means[1])
        self.assertEqual(self.json("compare", *PAIR, "--seeds", "2")["crossed"], [])
        self.assertIn("does not cross", self.podsim("export", "--table", "crossed", status=2).stderr)

    def test_a_table_has_a_column_for_each_swept_key(self):
        rows = self.podsim("export", "--format", "markdown", "--metric", "nodes_used_mean").stdout.splitlines()
        cells = [[cell.strip().replace("\\", "") for cell in row.split("|")[1:3]] for row in rows]
        self.assertEqual((cells[0], cells[-1]), (["Variant", "load"], ["most-allocated", "4"]))

    def test_the_axes_numbers_follow_an_edited_range(self):
        self.podsim("plot", "sweep", "--metric", "nodes_used_mean", "-o", "f.svg", "--keep-script")
        script = self.folder / "f.svg.gp"
        self.assertIn(">30<", (self.folder / "f.svg").read_text())
        self.assertNotIn("scale(0.00)", (self.folder / "f.svg").read_text())  # librsvg refuses it.
        script.write_text(re.sub(r"set yrange .*", "set yrange [0:25]", script.read_text()))
        subprocess.run(["gnuplot", script], cwd=self.folder, check=True)
        self.assertIn(">20<", (self.folder / "f.svg").read_text())
        self.assertNotIn(">30<", (self.folder / "f.svg").read_text())

    def test_a_tex_figure_warns_if_its_drawing_replaces_another(self):
        for name in "a.pdf", "b.tex", "b.tex":
            self.assertNotIn("replaced", self.podsim("plot", "bars", "-o", name).stderr)
        self.assertIn("a.pdf is replaced", self.podsim("plot", "bars", "-o", "a.tex").stderr)

    def test_experiments_are_listed(self):
        self.assertEqual([(row["id"], row["runs"]) for row in self.json("runs", "--experiments")], [(1, 12)])
