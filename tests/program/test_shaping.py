"""--load, --fill, --warmup and --slices."""

from support.program import ProgramTest

HEADER = "time,event,name,cpu,gpu,duration,namespace,after\n"


class Load(ProgramTest):
    def setUp(self):
        super().setUp()
        pods = "".join(f"{10 * i},pod,p{i},1,,5,{'ab'[i % 2]},\n" for i in range(1000))
        self.write("t.csv", HEADER + "0,node-join,n,100,,,,\n" + pods)

    def submitted(self, *words):
        return self.json("run", "--trace", "t.csv", *words)["metrics"]["pods_submitted"]

    def test_whole_factors_copy_every_pod_and_keep_its_duration(self):
        self.assertEqual(self.submitted("--load", "3"), 3000)
        self.assertEqual(self.query("SELECT DISTINCT round(ended_s - bound_s, 6) FROM pods"), [(5,)])
        (first, original), *copies = self.query("SELECT name, arrived_s FROM pods WHERE name GLOB 'p7*' "
                                                "AND substr(name, 3, 1) IN ('', '~') ORDER BY name")
        self.assertEqual((first, original, [name for name, _ in copies]), ("p7", 70, ["p7~2", "p7~3"]))
        self.assertTrue(all(70 < arrived < 170 for _, arrived in copies))

    def test_fractions_are_drawn_by_chance(self):
        self.assertAlmostEqual(self.submitted("--load", "0.3"), 300, delta=50)
        self.assertAlmostEqual(self.submitted("--load", "1.5"), 1500, delta=55)
        self.assertEqual(len({self.submitted("--load", "1.5", "--seed", seed) for seed in (1, 1, 2, 3)}), 3)

    def test_namespaces_can_have_their_own_factor(self):
        self.assertEqual(self.submitted("--load", "{a: 3}"), 2000)
        self.assertEqual(self.submitted("--load", "{a: 3, '*': 0}"), 1500)
        self.refused("no pod is in the namespace 'c'", "run", "--trace", "t.csv", "--load", "{c: 2}")

    def test_demand_is_printed_and_a_dominant_pod_is_warned_of(self):
        self.write("big.csv", HEADER + "0,pod,big,50,,,,\n")
        error = self.podsim("run", "--trace", "t.csv", "--trace", "big.csv", "--load", "2").stderr
        self.assertIn("CPU demand from a mean of 50.5% of the cluster to 101%", error)
        self.assertIn("1 of the trace's 1001 pods hold over half", error)

    def test_a_job_is_copied_whole(self):
        jobs = "".join(f"{i},pod,a{i},1,,5,,\n{i},pod,b{i},1,,5,,a{i}\n" for i in range(200))
        self.write("t.csv", HEADER + "0,node-join,n,100,,,,\n" + jobs)
        metrics = self.json("run", "--trace", "t.csv", "--load", "1.5")["metrics"]
        self.assertEqual(metrics["pods_completed"], metrics["pods_submitted"])
        gaps = self.query("SELECT round(b.bound_s - a.ended_s, 6) FROM pods a JOIN pods b "
                          "ON a.name GLOB 'a*' AND b.name = 'b' || substr(a.name, 2)")
        self.assertEqual(gaps, [(0,)] * int(metrics["pods_submitted"] / 2))


class Fill(ProgramTest):
    def test_pods_are_topped_up_or_thinned_and_never_leave(self):
        pods = "".join(f"{i},pod,p{i},1,1,1,,\n" for i in range(12))
        self.write("t.csv", HEADER + "0,node-join,n,100,20,,,\n" + pods)
        for ratio, submitted, refused, share in ((0.25, 5, 0, 0.25), (1.5, 30, 10, 1)):
            metrics = self.json("run", "--trace", "t.csv", "--fill", ratio)["metrics"]
            self.assertEqual([metrics[name] for name in ("pods_submitted", "pods_never_placed", "pods_completed",
                                                         "gpu_allocation_final")], [submitted, refused, 0, share])

    def test_cpu_counts_where_there_are_no_gpus_and_nothing_preempts(self):
        self.write("t.csv", "time,event,name,cpu,priority\n0,node-join,n,10,\n1,pod,low,1,0\n2,pod,high,1,9\n")
        metrics = self.json("run", "--trace", "t.csv", "--fill", "3")["metrics"]
        self.assertEqual([metrics[name] for name in ("pods_submitted", "pods_never_placed", "preemptions")],
                         [30, 20, 0])


class Windows(ProgramTest):
    def setUp(self):
        super().setUp()
        self.write("t.csv", HEADER + "0,node-join,n,4,,,,\n0,pod,service,2,,,,\n0,pod,first,2,,10,,\n"
                   "4,pod,waits,2,,10,,\n40,pod,a,1,,20,,\n80,pod,b,1,,20,,\n100,pod,c,1,,20,,\n")

    def test_warmup_leaves_the_start_out_but_keeps_its_pods(self):
        metrics = self.json("run", "--trace", "t.csv", "--warmup", "20")["metrics"]
        self.assertEqual([metrics[name] for name in ("pods_submitted", "wait_max_s", "window_start_s", "window_s",
                                                     "cpu_allocation")], [3, 0, 20, 80, 0.625])
        self.refused("covers the whole window", "run", "--trace", "t.csv", "--warmup", "100")

    def test_slices_hold_equal_arrivals_and_keep_running_pods(self):
        variant, = self.json("compare", "--trace", "t.csv", "--slices", "2", "--seeds", "1")["variants"]
        self.assertEqual(variant["across_slices"]["metrics"]["wait_mean_s"]["mean"], 1)
        sliced = {name: [value for value, in self.query("SELECT value FROM slice_metrics WHERE name = ?", name)]
                  for name in ("pods_submitted", "window_s", "cpu_allocation")}
        self.assertEqual(sliced, {"pods_submitted": [3, 3], "window_s": [40, 60], "cpu_allocation": [0.75, 2 / 3]})
        self.refused("too many come at one time", "run", "--trace", "t.csv", "--slices", "6")
        self.refused("there are too few", "run", "--trace", "t.csv", "--slices", "7")
