from support.traces import AMPLE, TraceTest

STREAM = ("--length", "1d", "--per-hour", "400", "--cpu", "[1, 2, 8]", "--memory", "1Gi",
          "--duration", "{distribution: lognormal, mean: 1h, sd: 2h}")


class Window(TraceTest):
    def test_what_was_running_arrives_with_the_rest_of_its_run_time(self):
        self.write("t.csv", "time,name,cpu,duration,after\n0,over,1,50,\n0,long,1,300,\n10,next,1,200,over\n"
                   "20,always,1,,\n150,inside,1,10,\n200,late,1,10,\n")
        inputs = ("--trace", "t.csv", "--from", "100", "--to", "200", *AMPLE)
        self.assertEqual(self.times(*inputs), {"long": (0, 0, 200), "next": (0, 0, 150), "always": (0, 0, None),
                                               "inside": (50, 50, 60)})
        self.assert_converts(*inputs)

    def test_nodes_are_as_the_earlier_events_left_them(self):
        self.write("t.csv", "time,event,name,cpu,memory,duration\n0,node-join,gone,8,8Gi,\n5,node-join,down,8,8Gi,\n"
                   "10,node-remove,gone,,,\n20,node-fail,down,,,980\n600,pod,p,1,,10\n2000,end,,,,\n")
        self.assertEqual([life[3:6] for life in self.lives("--trace", "t.csv", "--from", "500")], [("down", 100, 500)])

    def test_a_dated_trace_is_cut_by_dates(self):
        self.write("t.csv", "time,name,cpu,duration\n2026-03-01 00:00,a,1,1h\n2026-03-02 06:00,b,1,1h\n")
        self.assertEqual(self.times("--trace", "t.csv", "--from", "2026-03-02", *AMPLE), {"b": (21600, 21600, 25200)})
        self.refused("the window is empty", "check", "--trace", "t.csv", "--from", "3d")


class Sizing(TraceTest):
    def setUp(self):
        super().setUp()
        self.podsim("generate", *STREAM, "-o", "t.csv")

    def load(self, *words):
        checked = self.json("check", "--trace", "t.csv", *words)
        return checked["nodes"]["count"], 1000 * checked["trace"]["mean"]["cpu"] / checked["nodes"]["cpu_milli"]

    def test_a_sample_keeps_the_load_and_follows_its_seed(self):
        self.write("n.csv", "time,event,name,cpu,memory\n" +
                   "".join(f"0,node-join,n{i},{8 << i % 3},64Gi\n" for i in range(120)))
        _, whole = self.load("--trace", "n.csv")
        samples = [("--trace", "n.csv", "--sample", "0.1", "--set", f"workload.sampleSeed={seed}") for seed in (1, 2)]
        for sample in samples:
            nodes, load = self.load(*sample)
            self.assertEqual(nodes, 12)
            self.assertAlmostEqual(load / whole, 1, delta=0.02)
        first, again, other = (self.lives("--trace", "t.csv", *samples[i]) for i in (0, 0, 1))
        self.assertEqual(first, again)
        self.assertNotEqual(first, other)

    def test_a_pool_is_sized_to_a_load(self):
        self.assertAlmostEqual(self.load("--pool-for-load", "0.7")[1], 0.7, delta=0.02)
        self.assertAlmostEqual(self.load("--set", "cluster.pools.p={cpu: 8, memory: 32Gi, load: 0.5}")[1], 0.5,
                               delta=0.002)
        self.assert_converts("--trace", "t.csv", "--pool-for-load", "0.7")

    def test_pods_that_fit_nowhere_are_counted(self):
        large = sum(",8," in row for row in (self.folder / "t.csv").read_text().splitlines())
        trace = self.described("--trace", "t.csv", "--set", "cluster.pools.p={count: 9, cpu: 4, memory: 8Gi}")
        self.assertEqual((trace["pods_that_fit_nowhere"], trace["percentiles"]["cpu"]["p50"]), (large, 2))
