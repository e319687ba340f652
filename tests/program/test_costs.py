"""Who pays: cases worked by hand, the sum on random scenarios, and every view of the rows."""
import csv
import html
import io
import json
import re
import subprocess

from support.objects import listing
from support.program import PODSIM, ROOT, ProgramTest
from support.random_inputs import RandomInputs
from support.random_questions import seeds

# With these rates a node of 4 cores and 4Gi that costs 1.60 an hour has cores at 0.30, and memory at 0.10 a Gi.
RATES = ("--set", "costRates={cpu: 3, memory: 1, gpu: 16}")
INPUT = ("--cluster", "in.json", *RATES)
MONTH = 730


def node(name, price=1.6, **more):
    annotations = {} if price is None else {"podsim/price-per-hour": str(price)}
    return {"kind": "Node", "metadata": {"name": name, "annotations": annotations},
            "status": {"allocatable": {"cpu": "4", "memory": "4Gi", "pods": "250", **more}}}


def spec(cpu, memory, **more):
    amounts = {"cpu": str(cpu), "memory": memory, **more}
    return {"containers": [{"name": "c", "resources": {"requests": amounts, "limits": amounts}}]}


def pod(namespace, name, on, cpu, memory, labels=None, **more):
    return {"kind": "Pod", "metadata": {"name": name, "namespace": namespace, "uid": name, "labels": labels or {}},
            "spec": {"nodeName": on, **spec(cpu, memory, **more)}}


AGENT = {"apiVersion": "apps/v1", "kind": "DaemonSet", "metadata": {"name": "logs", "namespace": "shop"},
         "spec": {"template": {"metadata": {"labels": {"app": "logs", "team": "red"}}, "spec": spec("500m", "0")}}}
# The second node has twice the price per unit, and its two GPUs cost 3.20 each.
CLUSTER = [node("a"), node("g", 9.6, **{"nvidia.com/gpu": "2"}), AGENT,
           {"kind": "Namespace", "metadata": {"name": "shop", "labels": {"team": "blue"}}},
           pod("shop", "own", "a", 1, "1Gi", {"team": "red"}),  # 0.4
           pod("shop", "empty", "a", 1, "2Gi", {"team": ""}),  # 0.5
           pod("ml", "train", "g", 2, "1Gi", **{"nvidia.com/gpu": "1"})]  # 1.2 + 0.2 + 3.2


class Costs(ProgramTest):
    def give(self, *objects):
        self.write("in.json", listing(*objects))

    def hourly(self, *words):
        answer = self.json("run", *words)
        self.assertEqual(sum(row["cost_per_month"] for row in answer["costs"]), answer["metrics"]["cost_per_month"])
        return {row["name"]: round(row["cost_per_month"] / MONTH, 9) for row in answer["costs"]}

    def test_a_dump_by_namespace_and_by_label(self):
        self.give(*CLUSTER)
        rest = {"(node agents)": 0.45, "(idle)": 5.25}
        self.assertEqual(self.hourly(*INPUT), {"shop": 0.9, "ml": 4.6, **rest})
        parts = self.query("SELECT cpu_cost_per_month, memory_cost_per_month, gpu_cost_per_month FROM costs "
                           "WHERE name = 'ml'")[0]
        self.assertEqual([round(part / MONTH, 9) for part in parts], [1.2, 0.2, 3.2])
        self.assertEqual(self.hourly(*INPUT, "--cost-by", "team"), {"red": 0.4, "blue": 0.5, "(no label)": 4.6, **rest})

    def test_the_default_rates_give_the_manuals_example(self):
        self.give(node("a", 1, memory="16Gi"), pod("shop", "p", "a", 1, "8Gi"))
        self.assertEqual(round(self.hourly("--cluster", "in.json")["shop"] * MONTH), 246)

    def test_pods_share_a_resource_that_is_overcommitted(self):
        self.give(node("a"), pod("x", "p", "a", 6, "1Gi"), pod("y", "q", "a", 2, "1Gi"))
        self.assertEqual(self.hourly(*INPUT), {"x": 1.0, "y": 0.4, "(idle)": 0.2})

    def test_a_window_with_a_warmup_and_a_failure(self):
        """Of the 10 hours after the warm-up, the node is down for 2. Pod p runs for 3 of them, and q for 2."""
        self.give(node("a"))
        self.write("t.csv", "time,event,name,namespace,cpu,memory,duration\n0,pod,p,x,2,2Gi,5h\n"
                            "6h,node-fail,a,,,,2h\n10h,pod,q,y,1,0,9h\n")
        words = (*INPUT, "--trace", "t.csv", "--warmup", "2h", "--until", "12h")
        self.assertEqual(self.hourly(*words), {"x": 0.24, "y": 0.06, "(failed nodes)": 0.32, "(idle)": 0.98})
        self.assertAlmostEqual(self.query("SELECT cost FROM costs WHERE name = 'x'")[0][0], 2.4)

    def test_pods_on_a_failed_node_are_not_charged(self):
        self.give(node("a"), pod("x", "p", "a", 4, "4Gi"))
        self.assertEqual(self.hourly(*INPUT, "--until", "4m", "--set", "events=[{at: 3m, fail: a}]"),
                         {"x": 1.2, "(failed nodes)": 0.4, "(idle)": 0})

    def test_a_booting_node_is_apart(self):
        self.write("t.csv", "time,name,cpu,memory,duration\n0,p,4,4Gi,2h\n")
        pool = "cluster.pools.g={count: 0, max: 1, cpu: 4, memory: 4Gi, pricePerHour: 1.6, bootTime: 15m}"
        rows = self.hourly("--trace", "t.csv", "--until", "1h", "--set", pool, *RATES)
        bound_s, = self.query("SELECT bound_s FROM pods")[0]
        self.assertEqual(rows["(booting nodes)"], 0.4)
        self.assertAlmostEqual(rows["default"], 1.6 * (1 - bound_s / 3600))

    def test_a_node_without_a_price_leaves_it_unknown(self):
        self.give(*CLUSTER, node("free", None))
        done = self.podsim("run", *INPUT, "--cost-by", "team", "--json")
        self.assertIn("who pays is unknown, because the node free has no price", done.stderr)
        self.assertIsNone(json.loads(done.stdout)["costs"])
        self.assertNotIn("Who pays", self.podsim("run", *INPUT).stdout)
        self.refused("some nodes have no price", "plot", "who-pays", "-o", "f.svg")

    def test_a_label_that_no_pod_has_is_refused(self):
        self.give(*CLUSTER)
        self.refused("did you mean 'team'?", "run", *INPUT, "--cost-by", "teams")
        self.refused("has the label 'namespace'", "run", *INPUT, "--cost-by", "label:namespace")

    def test_the_rows_add_up_on_random_scenarios(self):
        kinds = set()
        for seed in seeds(60):
            with self.subTest(seed=seed):
                self.setUp()
                inputs = RandomInputs(seed)
                pools = inputs.settings["cluster"]["pools"]
                pools.setdefault("default", {})
                for number, pool in enumerate(pools.values()):
                    pool["pricePerHour"] = 0.7 + number
                for name, text in inputs.files.items():
                    self.write(name, text)
                self.write("inputs.json", json.dumps(inputs.inputs))
                words = [word for key, value in inputs.settings.items()
                         for word in ("--set", f"{key}={value if isinstance(value, str) else json.dumps(value)}")]
                done = subprocess.run([PODSIM, "run", "inputs.json", *words, "--json"], cwd=self.folder,
                                      capture_output=True, text=True, timeout=600)
                # Some random scenarios are not valid.
                if done.returncode == 2:
                    continue
                answer = json.loads(done.stdout)
                total, rows = answer["metrics"]["cost_per_month"], answer["costs"]
                self.assertEqual(rows is None, total is None)
                for row in rows or ():
                    kinds.add(row["kind"])
                    # The parts are not adjusted to the total, so they show that nothing was lost or charged twice.
                    parts = sum(row[f"{resource}_cost_per_month"] for resource in ("cpu", "memory", "gpu"))
                    self.assertAlmostEqual(parts, row["cost_per_month"], 6)
                self.assertEqual(sum(row["cost_per_month"] for row in rows or ()), total or 0)
        self.assertLessEqual({"tenant", "node-agents", "failed", "idle"}, kinds)

    def test_every_view_has_the_same_rows(self):
        names = ["<b>&'\"", "a_b^c@{d}$x\\y", "`true`", "(idle)", "x" * 63, *(f"team-{i}" for i in range(195))]
        self.give(node("a", 16), *(pod("x", f"p{i}", "a", f"{25 if i < 5 else 1 + i % 19}m", "7Mi", {"team": name})
                                   for i, name in enumerate(names)))
        summary = self.podsim("run", *INPUT, "--cost-by", "team").stdout
        table = re.search(r"Who pays, by team.*?\n(.*?)\n\n", summary, re.S)[1].splitlines()
        *rows, totals = [[int(cell.replace(",", "")) for cell in line.split()[-4:] if "%" not in cell]
                         for line in table]
        self.assertIn("(192 others)", table[-3])
        self.assertEqual(totals, [sum(column) for column in zip(*rows)])
        self.assertEqual(totals[0], 16 * MONTH)
        self.assertEqual([row[0] for row in rows], [row[1] + row[2] for row in rows])
        exported = csv.DictReader(io.StringIO(self.podsim("export", "--table", "costs").stdout))
        self.assertEqual({(row["kind"], row["name"]) for row in exported},
                         {("idle", "(idle)"), *(("tenant", name) for name in names)})
        self.podsim("plot", "who-pays", "-o", "f.svg")
        drawn = html.unescape((self.folder / "f.svg").read_text())
        for text in (*names[:3], "(185 others)"):
            self.assertIn(text, drawn)
        self.podsim("report", "-o", "r.html")
        page = (self.folder / "r.html").read_text()
        self.assertIn("team-194", page)
        self.assertNotIn("<b>&", page)

    def test_a_comparison_has_a_column_for_each_variant(self):
        self.give(*CLUSTER)
        words = ("compare", *INPUT, "--sweep", "cluster.pools.default.pricePerHour=1.6,3.2", "--seeds", "2")
        self.assertRegex(self.podsim(*words).stdout, r"\n  shop +657 +1,314 +\+657\n")
        for variant in self.json(*words)["variants"]:
            self.assertAlmostEqual(sum(row["cost_per_month"] for row in variant["costs"]),
                                   variant["metrics"]["cost_per_month"]["mean"])
        self.podsim("plot", "who-pays", "-o", "f.svg")
        self.assertIn("1,314", (self.folder / "f.svg").read_text())

    def test_the_report_of_a_size_is_for_the_answer(self):
        answer = self.json("capacity", "size", ROOT / "scenarios/shop.yaml", "--pool", "standard-8", "--seeds", "1")
        self.podsim("report", "-o", "r.html")
        total = re.search(r"Total a month(?:<[^>]*>|\s)+([\d,]+)", (self.folder / "r.html").read_text())[1]
        self.assertEqual(total, f"{answer['cost_per_month']:,.0f}")
