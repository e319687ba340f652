"""The policies beyond the default scheduler, against published figures, published files and the real scheduler."""

import csv
import json
import os
import random
import subprocess
import time
import warnings

from conformance.controlplane import ControlPlane
from support.extenders import start_extender
from support.program import PODSIM, ROOT, SHARED, ProgramTest, needs_outside_files

ALIBABA = SHARED / "data/traces/alibaba-gpu-2023"
CONFIGS = SHARED / "data/configs"
PAPER_S_NAMES = {"gpu-random": "Random", "gpu-dot-product": "DotProd", "gpu-clustering": "GpuClustering",
                 "gpu-packing": "GpuPacking", "gpu-best-fit": "BestFit", "fgd": "FGD"}


def read_rows(path):
    return list(csv.DictReader(path.read_text().splitlines()))


@needs_outside_files
class GpuSharing(ProgramTest):
    def test_six_policies_allocate_what_the_paper_says(self):
        """On the list with GPU models. The script takes all five if it is given the trace's own folder."""
        name = "openb_pod_list_gpuspec33"
        for file in (f"{name}.csv", "openb_node_list_gpu_node.csv"):
            self.write(f"trace/{file}", (ALIBABA / file).read_bytes())
        subprocess.run([ROOT / "scripts/gpu-sharing.sh", "trace", "out"], cwd=self.folder, check=True,
                       env={**os.environ, "PODSIM": PODSIM}, stderr=subprocess.DEVNULL)
        published = {row["policy"]: row for row in read_rows(SHARED / "spec/gpu-sharing-published.csv")
                     if (row["trace"], row["arrived_pct"]) == (name, "130")}
        rows = read_rows(self.folder / "out/table.csv")
        self.assertEqual([row["policy"] for row in rows], list(PAPER_S_NAMES))
        for row in rows:
            paper = published[PAPER_S_NAMES[row["policy"]]]
            self.assertAlmostEqual(100 * float(row["allocated"]), float(paper["mean"]), msg=row["policy"],
                                   delta=max(0.3, (float(paper["max"]) - float(paper["min"])) / 2))
        self.assertTrue((self.folder / "out/gpuspec33.pdf").read_bytes().startswith(b"%PDF"))

    def test_the_paper_s_own_configuration_is_the_preset(self):
        words = ("run", "--cluster", ALIBABA / "openb_node_list_gpu_node.csv", "--fill", "1.3",
                 "--trace", ALIBABA / "openb_pod_list_default.csv", "--config")
        self.assertEqual(self.json(*words, CONFIGS / "scheduler/v1beta1-fgd.yaml")["metrics"],
                         self.json(*words, "fgd")["metrics"])


@needs_outside_files
class PublishedFiles(ProgramTest):
    def test_descheduler_policies_load(self):
        paths = sorted((CONFIGS / "descheduler").iterdir())
        self.assertEqual(len(paths), 3)
        for path in paths:
            with self.subTest(path.name):
                answer = self.json("run", ROOT / "scenarios/policies/descheduler.yaml", "--descheduler", path)
                self.assertIsNotNone(answer["metrics"]["descheduler_evictions"])

    def test_add_ons_configurations_need_nothing_skipped(self):
        for config, scenario, metric, expected in (("v1-coscheduling", "gangs", "gangs_completed", 3),
                                                   ("v1beta3-nos-capacity", "gangs", "gangs_deadlocked", 3),
                                                   ("v1beta3-trimaran", "target-load", "overloaded_time_share", 0)):
            with self.subTest(config):
                metrics = self.json("run", ROOT / f"scenarios/policies/{scenario}.yaml",
                                    "--config", CONFIGS / f"scheduler/{config}.yaml")["metrics"]
                self.assertEqual(metrics[metric], expected)


class RealScheduler(ProgramTest):
    def make_objects(self):
        chance = random.Random(7)

        def labelled(name, **labels):
            return {"name": name, "labels": {key: value for key, value in labels.items() if value}}
        nodes = [{"apiVersion": "v1", "kind": "Node", "metadata": labelled(f"n{i}", team=("", "red", "blue")[i % 3]),
                  "status": {"allocatable": {"cpu": str(4 + 2 * i), "memory": f"{40 - 3 * i}Gi", "pods": "110"}}}
                 for i in range(9)]
        pods = [{"apiVersion": "v1", "kind": "Pod",
                 "metadata": labelled(f"p{i:03}", team=chance.choice(("", "red", "blue")), app=chance.choice("abcde")),
                 "spec": {"containers": [{"name": "c", "image": "i", "resources": {"requests": {
                     "cpu": f"{chance.randrange(100, 2500)}m", "memory": f"{chance.randrange(100, 3000)}Mi"}}}]}}
                for i in range(100)]
        return nodes, pods

    def place_for_real(self, config, nodes, pods):
        warnings.simplefilter("ignore", ResourceWarning)
        placed = {}
        with ControlPlane() as plane:
            for node in nodes:
                plane.create(node)
            plane.scheduler(config)
            for pod in pods:
                plane.create(pod)
                name = pod["metadata"]["name"]
                for _ in range(6000):
                    now = plane.call("GET", f"/api/v1/namespaces/default/pods/{name}")
                    if now["spec"].get("nodeName") or now["status"].get("conditions"):
                        break
                    time.sleep(0.01)
                placed[name] = now["spec"].get("nodeName")
        return placed

    def test_an_example_extender_places_alike(self):
        from sticky_teams import filter_nodes, prioritize
        url = start_extender(self, filter=filter_nodes, prioritize=prioritize)
        config = {"apiVersion": "kubescheduler.config.k8s.io/v1", "kind": "KubeSchedulerConfiguration",
                  "extenders": [{"urlPrefix": url, "filterVerb": "filter", "prioritizeVerb": "prioritize",
                                 "weight": 1}]}
        nodes, pods = self.make_objects()
        self.write("cluster.json", json.dumps({"kind": "List", "items": nodes + pods}))
        for seed in "12":
            self.podsim("run", "--cluster", "cluster.json", "--config", self.write("c.json", json.dumps(config)),
                        "--allow-extenders", "--seed", seed)
        first, second = (dict(self.query("SELECT name, node FROM pods WHERE run_id = ?", run)) for run in (1, 2))
        self.assertEqual(first, second, "a tie was broken by chance")
        self.assertEqual(len(set(first.values())), len(nodes) + 1)
        self.assertEqual(first, self.place_for_real(config, nodes, pods))
