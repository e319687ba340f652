"""The public samples, held to the figures of their README."""

from support.program import SHARED, needs_outside_files
from support.traces import TraceTest

TRACES = SHARED / "data/traces"
GIB, MIB = 1 << 30, 1 << 20
NASA, HPC2N, METACENTRUM = (TRACES / "swf" / name for name in (
    "NASA-iPSC-1993-3.1-cln.swf.gz", "HPC2N-2002-excerpt.swf", "metacentrum-wagap-2013.swf.gz"))
PHILLY, HELIOS = (TRACES / f"gpu-jobs/{name}_data_training.csv" for name in ("philly", "helios"))
OPENB = TRACES / "alibaba-gpu-2023"


def at(checked, path):
    for key in path.split("."):
        checked = checked[key]
    return checked


@needs_outside_files
class Totals(TraceTest):
    def holds(self, words, expected, within=0):
        checked = self.json("check", *words)
        checked["rows"] = sum(report["rows"] for report in checked["trace"]["formats"].values())
        for path, value in expected.items():
            self.assertAlmostEqual(at(checked, path), value, delta=within * value, msg=path)

    def test_alibaba_2023(self):
        for name, count, cpu, memory in (("all_node.csv", 1523, 125514000, 612028416),
                                         ("gpu_node.csv", 1213, 107018000, 503828480),
                                         ("gpu_node.yaml", 1213, 107018000, 503828480)):
            self.holds(("--cluster", OPENB / f"openb_node_list_{name}"),
                       {"nodes.count": count, "nodes.cpu_milli": cpu, "nodes.memory_bytes": memory * MIB,
                        "nodes.gpu_milli": 6212000})
        for name, pods, cpu, memory, gpu in (("default", 8152, 85436012, 303546211, 6086800),
                                             ("gpuspec33", 8152, 85436012, 303546211, 6086800),
                                             ("gpushare40", 8152, 80383484, 281701244, 5641250),
                                             ("cpu250", 9420, 107460312, 365787661, 6086800),
                                             ("multigpu30", 8508, 104869612, 386930083, 8086800)):
            self.holds(("--cluster", OPENB / "openb_node_list_all_node.csv", "--trace",
                        OPENB / f"openb_pod_list_{name}.csv"),
                       {"trace.pods": pods, "trace.cpu_milli": cpu, "trace.memory_bytes": memory * MIB,
                        "trace.gpu_milli": gpu, "trace.pods_that_fit_nowhere": int(name == "gpuspec33")})

    def test_alibaba_2025(self):
        self.holds(("--trace", TRACES / "alibaba-gpu-2025"),
                   {"trace.pods": 23871, "trace.cpu_milli": 1252594000, "trace.memory_bytes": 6345408.5 * GIB,
                    "trace.gpu_milli": 7386000, "trace.peak.pods": 8984, "trace.peak.cpu": 422420,
                    "trace.peak.gpu": 3414, "trace.span_s": 2677541, "trace.pods_without_end": 8878})

    def test_alibaba_spot_nodes(self):
        self.holds(("--cluster", TRACES / "alibaba-spot-gpu-2026"),
                   {"nodes.count": 4278, "nodes.gpu_milli": 10412000, "nodes.cpu_milli": 632636000})

    def test_alibaba_2018(self):
        inputs = ("--trace", TRACES / "alibaba-2018", "--assume", "dependencies=false", "--assume",
                  "machineMemory=100Gi")
        self.holds(inputs, {"rows": 17592 + 55874, "nodes.count": 3887, "nodes.joining_later.count": 4034 - 3887,
                            "nodes.cpu_milli": 3887 * 96000, "trace.peak.pods": 88120, "trace.peak.cpu": 85859})
        self.holds(inputs, {"trace.peak.memory_bytes": 33078.39 * GIB}, within=1e-6)

    def test_google_2011(self):
        unit = ("--assume", "machineCpu=1000000", "--assume", "machineMemory=1Ti")
        self.holds(("--trace", TRACES / "google-2011/machine_events", *unit),
                   {"rows": 37780, "nodes.count": 12477, "nodes.cpu_milli": 6603.25e9, "trace.nodes_that_fail": 5141,
                    "nodes.memory_bytes": 5862.75133 * 1024 * GIB, "trace.events.node-fail": 8957,
                    "trace.events.node-recover": 8860}, within=1e-7)
        # Thirteen tasks run at time zero on machines that are not there; they arrive as pending pods.
        self.holds(("--trace", TRACES / "google-2011", *unit),
                   {"rows": 37780 + 450146, "trace.found_running.pods": 132982 - 13,
                    "trace.found_running.cpu_milli": (7492.654 - 0.96875) * 1e9,
                    "trace.found_running.memory_bytes": (5468.160 - 0.3647) * 1024 * GIB}, within=1e-6)
        self.holds(("--trace", TRACES / "google-2011", "--assume", "evictionsEndTasks=true"), {"trace.pods": 201491})

    def test_azure(self):
        self.holds(("--trace", TRACES / "azure-2017"),
                   {"trace.pods": 10, "trace.cpu_milli": 38000, "trace.memory_bytes": 233.5 * GIB,
                    "trace.peak.cpu": 36, "trace.peak.memory_bytes": 231 * GIB})

    def test_swf(self):
        for log, rows, unknown, seconds, peak in ((NASA, 18239, 0, 474238015, 176), (HPC2N, 3170, 25, 503655194, 1400),
                                                  (METACENTRUM, 17900, 2, 9647254226, 11235)):
            self.holds(("--trace", log), {"rows": rows, "trace.jobs": rows - unknown, "trace.peak.cpu": peak,
                                          "trace.resource_seconds.cpu": seconds})

    def test_gpu_jobs(self):
        for table, span, gpus, peak in ((PHILLY, 4977039, 33265, 2169), (HELIOS, 1744281, 69582, 958)):
            self.holds(("--trace", table), {"trace.jobs": 15000, "trace.span_s": span, "trace.gpu_milli": 1000 * gpus,
                                            "trace.peak.gpu": peak})

    def test_infinitehbd(self):
        self.holds(("--trace", TRACES / "infinitehbd"),
                   {"rows": 1168, "nodes.count": 400, "trace.nodes_that_fail": 231, "trace.events.node-fail": 584})


@needs_outside_files
class Replays(TraceTest):
    """The largest are cut, to keep this short."""

    def test_each_workload_replays_like_its_conversion(self):
        for words in (("--cluster", OPENB / "openb_node_list_gpu_node.csv", "--trace",
                       OPENB / "openb_pod_list_gpuspec33.csv"),
                      ("--trace", TRACES / "google-2011", "--sample", "0.05"),
                      ("--trace", TRACES / "alibaba-2018", "--sample", "0.02"),
                      ("--trace", TRACES / "alibaba-gpu-2025", "--pool-for-load", "0.7"),
                      ("--trace", TRACES / "azure-2017", "--pool-for-load", "0.7"),
                      ("--trace", NASA, "--to", "20d"), ("--trace", HPC2N, "--to", "20d"),
                      ("--trace", METACENTRUM, "--to", "10d", "--pool-for-load", "0.3"),
                      ("--trace", HELIOS, "--pool-for-load", "0.6"),
                      ("--trace", PHILLY, "--trace", TRACES / "infinitehbd", "--cluster",
                       TRACES / "alibaba-spot-gpu-2026")):
            with self.subTest(words[1].name):
                self.assert_converts(*words)


@needs_outside_files
class Verdicts(TraceTest):
    def test_slowdown_by_job_on_hpc2n(self):
        for config, slowdown in ("fifo", 47.4), ("volcano", 16.0):
            metrics = self.json("run", "--trace", HPC2N, "--config", config)["metrics"]
            self.assertAlmostEqual(metrics["job_slowdown_mean"], slowdown, delta=0.02 * slowdown)

    def test_no_wait_in_googles_cell_hangs_on_a_straggler(self):
        self.podsim("compare", "--trace", TRACES / "google-2011", "--sample", "0.05", "--seeds", "2",
                    "--config", "default", "--config", "most-allocated", "--config", "fifo")
        spread = "SELECT max(value) / min(value) FROM metrics JOIN runs ON id = run_id WHERE name = ?"
        self.assertEqual(self.query(spread, "pods_submitted"), [(1,)])
        self.assertLess(max(self.query(spread + " GROUP BY variant", "wait_mean_s"))[0], 1.06)
