"""Verdicts do not mislead: serving less never wins, jobs count once, and every view tells the same story."""

import csv
import io
import json
import random

from program.test_present import svg_texts
from support.extenders import start_extender
from support.objects import cron_job, deployment, dumped_pod, job, listing, node
from support.program import DEMO, ProgramTest

# Spreading puts a service on each node, and then no job ever fits.
STARVE = """
cluster: {pools: {g: {count: 2, cpu: 4, memory: 16Gi}}}
workload: {traces: [t.csv]}
variants: {packing: {config: most-allocated}, spreading: {config: default}}
seeds: 5
"""
STARVE_TRACE = "time,name,cpu,memory,duration,count\n0,service,1,1Gi,,2\n10,job,4,1Gi,1h,10\n"
SWF = """; MaxNodes: 8
; MaxProcs: 8
1 0 -1 100 4 -1 -1 4 100 -1 1 1 1 -1 -1 -1 -1 -1
2 1 -1 100 8 -1 -1 8 100 -1 1 1 1 -1 -1 -1 -1 -1
3 2 -1 150 1 -1 -1 1 150 -1 1 1 1 -1 -1 -1 -1 -1
4 2 -1 150 1 -1 -1 1 150 -1 1 1 1 -1 -1 -1 -1 -1
"""
ONE_NODE = "--set", "cluster.pools.p={count: 1, cpu: 4, memory: 16Gi}"


class VerdictTest(ProgramTest):
    def text(self, *words, **options):
        return " ".join(self.podsim(*words, **options).stdout.split())

    def metrics(self, *words, **options):
        return self.json("run", *words, **options)["metrics"]

    def trace(self, text):
        return "--trace", self.write("t.csv", text)

    def cluster(self, *objects):
        return "--cluster", self.write("c.json", listing(*objects))

    def chart(self, *words):
        self.podsim("plot", *words, "-o", "f.svg")
        return " ".join(svg_texts((self.folder / "f.svg").read_bytes()))

    def assert_has(self, metrics, **wanted):
        self.assertEqual({name: metrics[name] for name in wanted}, wanted)


class ServingLess(VerdictTest):
    def setUp(self):
        super().setUp()
        self.write("t.csv", STARVE_TRACE)
        self.write("s.yaml", STARVE)

    def test_a_starving_variant_is_not_comparable_in_any_view(self):
        self.assertIn("spreading leaves 10 pods unserved, against none with packing, so they are not comparable in "
                      "mean wait and p99 wait.", self.text("compare", "s.yaml"))
        spreading = self.json("compare", "s.yaml")["variants"][1]
        for name in "wait_mean_s", "wait_max_s", "completion_mean_s", "job_slowdown_mean", "makespan_s":
            self.assertEqual(spreading["differences"][name]["finding"], "not comparable")
        self.assertIn("wait_mean_s", spreading["lower_bounds"])
        self.assertIn("| spreading | ≥ 0 | 10 |", self.text("export", "--format", "markdown", "--metric", "wait_p99_s"))
        self.assertIn(r"$\geq$ 0 & 10", self.text("export", "--format", "latex", "--metric", "wait_p99_s"))
        rows = csv.DictReader(io.StringIO(self.podsim("export", "--metric", "wait_mean_s").stdout))
        self.assertEqual([(row["metric"], row["mean"], row["finding"], row["lower_bound"]) for row in rows
                          if row["variant"] == "spreading"],
                         [("wait_mean_s", "0", "not comparable", "1"), ("pods_unserved", "10", "worse", "0")])
        self.assertRegex(self.chart("bars", "--metric", "wait_mean_s"), "≥ 0.*Pods unserved")
        for kind in "wait-cdf", "trade-off", "timeline":
            self.assertIn("10 with spreading", self.chart(kind))
        self.assertRegex(self.text("runs"), "spreading complete 12 10 ≥ 0 s")

    def test_it_passes_no_wait_gate(self):
        for limit in "wait_p99_s<=30", "wait_mean_s<=1000d", "job_completion_p99_s<=1000d", "makespan_s<=1000d":
            error = self.podsim("run", "s.yaml", "--config", "default", "--require", limit, status=3).stderr
            self.assertIn("10 pods are unserved", error)

    def test_a_percentile_allows_its_share_of_unserved_pods(self):
        rows = "time,cpu,duration,count\n0,1,,1\n1,4,1,1\n" + "".join(f"{2 + n},1,0.5,1\n" for n in range(198))
        for limit, status in ("wait_p99_s<=0", 0), ("wait_max_s<=1d", 3), ("wait_mean_s<=1d", 3):
            self.podsim("run", *ONE_NODE, *self.trace(rows), "--require", limit, status=status)
        # Two pods that wait for a second are within 1% of 202, but not together with the unserved one.
        self.podsim("run", *ONE_NODE, *self.trace(rows + "300,3,1,2\n302,3,1,2\n"), "--require", "wait_p99_s<=0",
                    status=3)

    def test_it_wins_no_search(self):
        self.assertEqual(self.json("tune", "s.yaml", "--minimize", "wait_mean_s")["settings"], {})
        cured = self.json("tune", "s.yaml", "--config", "default", "--minimize", "wait_mean_s")
        self.assertTrue(cured["beats_baseline"])
        self.assertEqual(cured["held_out"]["tuned"], {"wait_mean_s": 13500, "pods_unserved": 0})

    def test_it_is_no_answer_to_a_capacity_question(self):
        for limit in "wait_p99_s<=1000d", "cpu_allocation>=1%":
            answer = self.json("capacity", "size", "s.yaml", "--config", "default", "--require", limit)
            self.assertEqual(answer["nodes"], 3)

    def test_it_does_not_lead_a_sweep(self):
        text = self.text("compare", "s.yaml", "--config", "default", "--sweep", "cluster.pools.g.count=3,1,2,4,5",
                         "--metric", "wait_mean_s")
        self.assertIn("without the 2 variants that leave more pods unserved, lowest with cluster.pools.g.count=5", text)
        self.assertIn("Pods unserved, so that the times look too short", self.chart("sweep", "--metric", "wait_mean_s"))

    def test_a_deadlock_does_not_have_the_best_gang_wait(self):
        """Three gangs of six arrive interleaved, and there are eight GPUs."""
        rows = self.trace("time,group,gpu,duration\n" + "".join(f"{n},gang{n % 3},1,1h\n" for n in range(18)))
        deadlock, *others = self.json("compare", "--set", "cluster.pools.p={count: 2, cpu: 48, gpu: 4}", *rows,
                                      "--sweep", "config=default,coscheduling,volcano")["variants"]
        self.assertEqual(deadlock["metrics"]["pods_unserved"]["mean"], 18)
        self.assertEqual([other["differences"]["gang_wait_mean_s"]["finding"] for other in others],
                         ["not comparable"] * 2)

    def test_victims_that_never_run_again_are_unserved(self):
        rows = self.trace("time,name,cpu,duration,priority\n0,victim,4,1h,0\n10,service,4,,9\n")
        for more in (), ("--set", "workload.resubmit=false"):
            self.assert_has(self.metrics(*ONE_NODE, *rows, *more), pods_unserved=1, pods_never_placed=0)

    def test_a_job_that_preemption_makes_fail_is_unserved(self):
        words = *ONE_NODE, *self.cluster(job("etl", 4, "1h", backoffLimit=0))
        metrics = self.metrics(*words, *self.trace("time,cpu,duration,priority\n10,4,1m,9\n"))
        self.assert_has(metrics, pods_unserved=1, jobs_unserved=1)
        self.assertEqual(self.query("SELECT outcome FROM jobs WHERE name = 'etl'"), [("failed",)])

    def test_smaller_nodes_do_not_win_by_having_no_place_for_the_large_pods(self):
        rows = self.trace("time,cpu,duration,count\n0,1,1,1\n0,6,1h,3\n")
        sweep = "compare", *ONE_NODE, *rows, "--sweep", "cluster.pools.p.cpu=8,4"
        self.assertEqual(self.json(*sweep)["variants"][1]["differences"]["wait_mean_s"]["finding"], "not comparable")
        self.assertIn("cpu=4, 3 pods are unserved", self.podsim(*sweep, "--require", "wait_max_s<=1d", status=3).stderr)

    def test_completing_less_before_the_end_is_no_gain(self):
        rows = self.trace("time,cpu,duration\n0,1,10\n0,1,100\n")
        slow = self.json("compare", *ONE_NODE, *rows, "--until", "105", "--sweep", "pods.startup=0,10")["variants"][1]
        self.assertLess(slow["differences"]["completion_mean_s"]["mean"], 0)
        self.assertEqual(slow["differences"]["completion_mean_s"]["finding"], "not comparable")

    def test_replacements_that_do_not_wait_are_no_gain(self):
        """One pod of the trace waits for an hour either way. A drain makes a Deployment replace its pods."""
        nodes = node("a", 4), node("b", 4), node("c", 4)
        words = (*self.cluster(*nodes, deployment("web", 8, 0)), "--seeds", "2",
                 *self.trace("time,cpu,duration,count\n0,4,1h,3\n1,4,1m,1\n"))
        self.write("s.yaml", "variants: {calm: {}, drained: {events: [{at: 3700, drain: a}]}}\nuntil: 2h")
        drained = self.json("compare", "s.yaml", *words)["variants"][1]
        self.assertGreater(drained["differences"]["pods_submitted"]["mean"], 0)
        self.assertLess(drained["differences"]["wait_mean_s"]["mean"], 0)
        self.assertEqual(drained["differences"]["wait_mean_s"]["finding"], "not comparable")
        self.assertIn("how many pods their controllers had to replace", self.text("compare", "s.yaml", *words))

    def test_totals_over_windows_of_different_lengths_are_not_comparable(self):
        longer = self.json("compare", DEMO, "--sweep", "until=1h,2h", "--seeds", "2")["variants"][1]
        self.assertEqual(longer["differences"]["cost"]["finding"], "not comparable")


class Blame(VerdictTest):
    def test_pods_that_the_end_cuts_off_are_not_never_placed(self):
        words = ("run", *self.cluster(deployment("api", 1, 4), cron_job("report", "0 * * * *", 3, "10m")), "--set",
                 "cluster.pools.p={cpu: 4, min: 1, max: 10}", "--require", "pods_never_placed<=0")
        self.assert_has(self.json(*words, "--until", "24h")["metrics"], pods_cut_off=1, pods_unserved=0)
        self.assert_has(self.json(*words, "--until", "23h59m")["metrics"], pods_cut_off=0, pods_unserved=0)
        self.podsim(*words, "--until", "24h", "--set", "cluster.pools.p.max=1", status=3)

    def test_a_pod_whose_second_node_is_booting_is_cut_off(self):
        """A pod of a higher priority takes the node that was ordered for the first."""
        rows = self.trace("time,cpu,priority\n0,4,9\n1,4,0\n130,1,9\n")
        metrics = self.metrics("--set", "cluster.pools.p={cpu: 4, min: 1, max: 9}", *rows, "--until", "240")
        self.assert_has(metrics, pods_cut_off=1, pods_never_placed=0, pods_unserved=0)

    def test_a_pod_that_its_controller_withdraws_untried_is_not_never_placed(self):
        metrics = self.metrics(*ONE_NODE, *self.cluster(deployment("web", 1, 1)), "--config", "volcano", "--set",
                               "events=[{at: 10.1, scale: {workload: web, replicas: 3}, for: 0.5}]", "--until", "1m")
        self.assert_has(metrics, pods_submitted=3, pods_never_placed=0, pods_unserved=0)

    def test_what_no_policy_could_place_is_listed_apart(self):
        rows = self.trace("time,name,cpu,duration,group,count\n0,ok,1,10,,\n"
                          "1,huge,5,10,,\n2,wide,1,10,g,5\n99,z,1,1,,\n")
        done = self.podsim("run", *ONE_NODE, *rows, "--config", "volcano", "--require", "wait_max_s<=1")
        self.assertIn("6 pods that no policy could place are left out", done.stdout)
        self.assertIn("default/huge (Insufficient cpu)", done.stderr)
        self.podsim("run", *ONE_NODE, *self.trace("time,cpu\n0,5\n"), "--require", "wait_max_s<=1", status=3)

    def test_a_pod_that_was_pending_in_the_dump_counts_only_if_the_question_can_cure_it(self):
        cluster = node("n", 4), dumped_pod("a", 3, "n", "a")
        lost = self.cluster(*cluster, dumped_pod("old", 1, nodeSelector={"gone": "true"}))
        self.assert_has(self.metrics(*lost), pods_never_placed=0, pods_unserved=0, pods_unplaceable=1)
        self.assertEqual(self.json("capacity", "size", *lost)["nodes"], 1)
        cramped = self.cluster(*cluster, dumped_pod("old", 3))
        self.assert_has(self.metrics(*cramped), pods_unserved=0, pods_unplaceable=1)
        self.assertEqual(self.json("capacity", "size", *cramped)["nodes"], 2)

    def test_no_figure_hangs_on_a_straggler_and_all_variants_have_the_same_pods(self):
        """A full cell, as in Google's trace: a backlog that is never placed, and one late binding."""
        chance = random.Random(1)
        rows = ["time,event,name,cpu,priority,duration,node", *(f"0,node-join,n{n},4,,," for n in range(20)),
                *(f"0,pod,old{n},2,0,,n{n // 2}" for n in range(40)), "0,node-join,small,1,,,",
                *(f"{chance.uniform(1, 5000):.0f},pod,new{n},2,{9 * (n % 10 == 0)},," for n in range(200)),
                "5000,pod,straggler,1,0,10,", "5011,end,,,,,"]
        waits = []
        for length in "1h", "10d":
            words = self.trace("\n".join([*rows, f"0,pod,long,1,9,{length},small\n"]))
            variants = self.json("compare", *words, "--sweep", "config=default,fifo", "--seeds", "2")["variants"]
            self.assertEqual([variant["metrics"]["pods_submitted"]["mean"] for variant in variants], [201, 201])
            self.assertEqual([variant["metrics"]["preemptions"]["mean"] for variant in variants], [20, 0])
            waits.append(variants[0]["metrics"])
        self.assertAlmostEqual(waits[1]["wait_mean_s"]["mean"] - waits[0]["wait_mean_s"]["mean"], (864000 - 5000) / 201)
        self.assertEqual(waits[0]["wait_p90_s"], waits[1]["wait_p90_s"])


class Jobs(VerdictTest):
    JOBS = "SELECT name, pods, cpu, arrived_s, started_s, ended_s, outcome FROM jobs ORDER BY arrived_s, name"

    def test_a_row_of_an_swf_log_counts_once(self):
        self.write("t.swf", SWF)
        words = "compare", "--trace", "t.swf", "--config", "fifo", "--config", "volcano", "--seeds", "2"
        for more in (), ("--metric", "completion_mean_s", "--metric", "slowdown_mean"):
            self.assertRegex(self.text(*words, *more), r"volcano is better than fifo in mean job completion time "
                             r"\(249 s to 163 s\)(,| and) mean job slowdown \(1.91 to 1.38\)")
        self.podsim("run", "--trace", "t.swf", "--config", "fifo")
        self.assertEqual(self.query(self.JOBS), [("job-1", 4, 4, 0, 0, 100, "completed"),
                                                 ("job-2", 8, 8, 1, 100, 200, "completed"),
                                                 ("job-3", 1, 1, 2, 200, 350, "completed"),
                                                 ("job-4", 1, 1, 2, 200, 350, "completed")])
        rows = json.loads(self.podsim("export", "--table", "job_breakdowns", "--format", "json").stdout)
        self.assertEqual([(row["dimension"], row["key"], row["jobs"], row["completion_mean_s"]) for row in rows],
                         [("length", "1 to 10 min", 4, 248.75), ("pods", "1", 2, 348), ("pods", "2 to 4", 1, 100),
                          ("pods", "5 to 16", 1, 199)])

    def test_a_job_counts_once_however_many_pods_it_makes_and_a_service_not_at_all(self):
        objects = deployment("web", 1, 1), job("etl", 1, 100, completions=5, parallelism=2)
        metrics = self.metrics(*ONE_NODE, *self.cluster(*objects))
        self.assertEqual(self.query(self.JOBS), [("etl", 5, 5, 0, 0, 300.002, "completed")])
        self.assertAlmostEqual(metrics["job_slowdown_mean"], 1, places=4)

    def test_each_run_of_a_cron_job_is_a_job(self):
        self.metrics(*ONE_NODE, *self.cluster(cron_job("c", "0 * * * *", 1, "10m", completions=2, parallelism=2)),
                     "--until", "125m")
        self.assertEqual([row[1:] for row in self.query(self.JOBS)],
                         [(2, 2, 3600, 3600, 4200, "completed"), (2, 2, 7200, 7200, None, "running")])

    def test_a_lone_pod_counts_once_over_all_its_lives_and_slowdown_is_bounded(self):
        rows = self.trace("time,name,cpu,duration,priority\n0,a,4,100,0\n10,b,4,1,9\n20,never,5,1,0\n")
        metrics = self.metrics(*ONE_NODE, *rows)
        self.assertEqual(self.query(self.JOBS), [("a", 1, 4, 0, 0, 141, "completed"),
                                                 ("b", 1, 4, 10, 40, 41, "completed"),
                                                 ("never", 1, 5, 20, None, None, "pending")])
        self.assertAlmostEqual(metrics["job_slowdown_mean"], (1.41 + 3.1) / 2)


class Views(VerdictTest):
    def packable(self):
        """Six nodes whose pods would fit on four."""
        return (*self.cluster(*(node(f"n{n}", 8) for n in range(6)),
                              *(dumped_pod(f"p{n}", 1.5, f"n{n % 6}", f"app{n}") for n in range(18))),
                "--set", "cluster.pools.default={pricePerHour: 0.384, min: 1, max: 10}",
                "--config", "default", "--config", "most-allocated")

    def test_a_saving_leads_by_the_month_and_the_charts_show_the_settled_state(self):
        for more in (), ("--metric", "cpu_allocation"):
            self.assertIn("10 seeds most-allocated costs 560.64 a month less than default: 1,121 against 1,682, "
                          "or 33.3% less.", self.text("compare", *self.packable(), "--repack", *more))
        self.assertRegex(self.chart("cost"), "Once the cluster has settled.*1,682 1,121")
        self.assertIn("most-allocated: 4 nodes", self.chart("occupancy"))
        self.assertNotIn("Time", self.chart("timeline"))

    def test_a_comparison_that_scheduled_nothing_says_what_to_do(self):
        self.assertRegex(self.json("compare", *self.packable())["verdicts"][0], "^No pod was scheduled.*--repack")

    def test_a_finding_that_does_not_hold_across_slices_is_not_clear(self):
        words = "compare", DEMO, "--slices", "8", "--metric", "wait_p99_s", "--seeds", "6"
        pair = "--config", "default", "--config", "most-allocated"
        answer = self.json(*words, *pair)
        difference = answer["variants"][1]["differences"]["wait_p99_s"]
        self.assertLess(difference["high"], 0)
        self.assertEqual(difference["finding"], "no clear difference")
        self.assertRegex(answer["verdicts"][0], r"differs in .*p99 wait.*not clear across slices\.$")
        self.assertIn("clearly better: 0; clearly worse: 0; not clear across slices: 1",
                      self.text(*words, "--sweep", "config=default,most-allocated,default,default,default"))

    def reasons(self, trace, *words):
        self.podsim("run", *self.trace(trace), *words, "-o", "r.db")
        return dict(self.query("SELECT reason, wait_s FROM wait_reasons WHERE run_id = (SELECT max(id) FROM runs)",
                               database="r.db"))

    def test_a_wait_is_charged_to_the_reason_that_held_at_each_moment(self):
        cordon = "time,event,name,cpu,duration\n0,node-join,n,1,\n0,node-cordon,n,,1\n0,pod,a,1,1h\n0,pod,b,1,1h\n"
        self.assertEqual(self.reasons(cordon), {"node(s) were unschedulable": 2, "Insufficient cpu": 3600})
        self.assertEqual(self.query("SELECT wait_reason FROM pods ORDER BY name", database="r.db"),
                         [("node(s) were unschedulable",), ("Insufficient cpu",)])
        both = "time,cpu,memory,duration\n0,3,1Gi,10m\n0,0.5,14Gi,1h\n0,2,4Gi,1\n"
        for more in (), ("--engine", "reference"), ("--config", "volcano"):
            self.assertEqual(self.reasons(both, *ONE_NODE, *more),
                             {"Insufficient cpu": 600, "Insufficient memory": 3000})

    def test_a_wait_for_a_quota_ends_when_the_quota_has_room(self):
        quota = {"kind": "ResourceQuota", "metadata": {"name": "q", "namespace": "a"}, "spec": {"hard": {"pods": "1"}}}
        found = self.reasons("time,namespace,cpu,duration\n0,a,1,60\n0,b,3,600\n0,a,2,1\n", *ONE_NODE,
                             *self.cluster(quota))
        self.assertEqual(found.pop("Insufficient cpu"), 540)
        self.assertEqual([(seconds, "quota" in reason.lower()) for reason, seconds in found.items()], [(60, True)])

    def test_a_flag_that_cannot_apply_is_refused(self):
        scenario = *ONE_NODE, *self.trace("time,name,cpu\n0,p,1\n")
        self.podsim("run", *scenario)
        for flag, *words in (("--metric", "plot", "wait-cdf", "-o", "a.png", "--metric", "completion_mean_s"),
                             ("--metric", "plot", "timeline", "-o", "a.png", "--metric", "cost"),
                             ("--x", "plot", "bars", "-o", "a.png", "--x", "load"),
                             ("--y", "plot", "sweep", "-o", "a.png", "--y", "load"),
                             ("--metric", "export", "--table", "pods", "--metric", "cost"),
                             ("--json", "export", "--format", "csv", "--json"),
                             ("--json", "generate", "--length", "1h", "--per-hour", "1", "--cpu", "1", "--json"),
                             ("--top", "explain", *scenario, "--pod", "p", "--json", "--top", "1"),
                             ("--engine", "convert", *scenario, "-o", "out", "--engine", "reference"),
                             ("--sample", "run", *ONE_NODE, "--sample", "0.5"),
                             ("--column", "run", *ONE_NODE, "--column", "time=t"),
                             ("--reuse-extender-runs", "run", *scenario, "--reuse-extender-runs"),
                             ("--budget", "capacity", "size", *scenario, "--require", "wait_p99_s<=1", "--budget", "9"),
                             ("--max-losses", "capacity", "survive", *scenario, "--lose", "1", "--max-losses", "9")):
            with self.subTest(words):
                self.refused(f"error: {flag}: ", *words)

    def test_times_that_could_be_a_spreadsheets_dates_are_refused(self):
        words = *ONE_NODE, *self.trace("time,cpu\n46095.375,1\n46096.5,1\n")
        self.refused("t.csv:2: these times could be seconds", "run", *words)
        self.assertEqual(self.metrics(*words, "--column", "time=time:serial-date")["window_s"], 27 * 3600)
        self.assertEqual(self.metrics(*words, "--column", "time=time:s")["window_s"], 46096.5)
        self.assertEqual(self.metrics(*ONE_NODE, *self.trace("time,cpu\n13:00:00,1\n"))["window_s"], 13 * 3600)


class Extenders(VerdictTest):
    def setUp(self):
        super().setUp()
        self.favourite = None
        extender = {"urlPrefix": start_extender(self, prioritize=self.prioritize), "prioritizeVerb": "prioritize",
                    "weight": 100, "nodeCacheCapable": True}
        self.write("mine.json", json.dumps({"apiVersion": "kubescheduler.config.k8s.io/v1",
                                            "kind": "KubeSchedulerConfiguration", "extenders": [extender]}))
        self.words = ("--set", "cluster.pools.p={count: 2, cpu: 4}", *self.trace("time,cpu,count\n0,1,4\n"),
                      "--allow-extenders")

    def prioritize(self, request):
        return [{"Host": request["NodeNames"][self.favourite], "Score": 10}]

    def test_one_that_never_answered_gets_no_verdict(self):
        pair = "compare", *self.words, "--config", "default", "--config", "mine.json"
        answer = self.json(*pair, status=1)
        self.assertRegex(answer["verdicts"][0], "^mine gets no verdict: .* 4 of 4 calls failed")
        self.assertEqual({found["finding"] for found in answer["variants"][1]["differences"].values()},
                         {"not comparable"})
        self.podsim("run", *self.words, "--config", "mine.json", "--require", "wait_max_s<=1", status=3)
        self.podsim("tune", *self.words, "--config", "mine.json", "--minimize", "nodes_used_mean", status=1)
        self.podsim("capacity", "size", *self.words, "--config", "mine.json", "--require", "wait_max_s<=1", status=1)
        self.favourite = 0
        self.assertIn("mine is better than default in mean nodes used (2 to 1)", self.text(*pair))

    def test_its_runs_are_reused_only_on_request(self):
        half = "compare", *self.words, "--config", "mine.json", "--seeds", "2", "--shard"
        self.favourite = 0
        self.podsim(*half, "1/2")
        self.assertIn("were not reused", self.podsim(*half, "2/2").stderr)
        self.podsim("merge", "results/podsim.db", "-o", "merged.db")
        counts = "SELECT count(*) FROM runs GROUP BY experiment_id"
        self.assertEqual(self.query(counts, database="merged.db"), [(1,), (1,)])
        self.podsim(*half, "1/2", "--reuse-extender-runs")
        self.assertEqual(self.query(counts), [(1,), (2,)])
