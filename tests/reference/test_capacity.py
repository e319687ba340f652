"""The capacity questions against the real scheduler, and on the benchmark's workload."""

import json
import random
import subprocess
import sys
import time
import warnings

from conformance.controlplane import ControlPlane
from support.program import ROOT, ProgramTest

HOST, ZONE = "kubernetes.io/hostname", "topology.kubernetes.io/zone"
OWN = {"labelSelector": {"matchLabels": {"app": "new"}}}
# What sets each cluster's count, besides room and the limit on pods.
RULES = [
    {"tolerations": [{"key": "spot", "operator": "Exists"}]},
    {"nodeSelector": {"disk": "ssd"},
     "topologySpreadConstraints": [{"maxSkew": 2, "topologyKey": ZONE, "whenUnsatisfiable": "DoNotSchedule", **OWN}]},
    {"affinity": {"podAntiAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [
        {"topologyKey": HOST, **OWN}, {"topologyKey": HOST, "labelSelector": {"matchLabels": {"app": "old-0"}}}]}}},
]


def pod(name, app, cpu, memory, **spec):
    container = {"name": "c", "image": "i", "resources": {"requests": {"cpu": f"{cpu}m", "memory": f"{memory}Mi"}}}
    return {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": name, "labels": {"app": app}},
            "spec": {"containers": [container], **spec}}


def cluster(chance):
    for index in range(24):
        name = f"n{index}"
        labels = {HOST: name, ZONE: chance.choice("abc"), "disk": chance.choice(["ssd", "ssd", "hdd"])}
        room = {"cpu": f"{chance.choice([3920, 7910, 15890])}m", "memory": f"{chance.choice([7, 15, 62])}Gi",
                "pods": str(chance.choice([6, 12, 110]))}
        taints = [{"key": chance.choice(["spot", "infra"]), "effect": "NoSchedule"}] * (chance.random() < 0.25)
        yield {"apiVersion": "v1", "kind": "Node", "metadata": {"name": name, "labels": labels},
               "spec": {"taints": taints, "unschedulable": index == 7}, "status": {"allocatable": room}}
        for number in range(chance.randrange(4)):
            yield pod(f"{name}-{number}", f"old-{chance.randrange(4)}", chance.randrange(1200), chance.randrange(2000),
                      nodeName=name)


class Fit(ProgramTest):
    def real_count(self, objects, new, copies):
        warnings.simplefilter("ignore", ResourceWarning)
        with ControlPlane() as plane:
            for item in objects:
                plane.create(item)
            for number in range(copies):
                plane.create({**new, "metadata": {**new["metadata"], "name": f"new-{number}"}})
            plane.scheduler({"apiVersion": "kubescheduler.config.k8s.io/v1", "kind": "KubeSchedulerConfiguration"})
            for _ in range(240):
                time.sleep(0.5)
                pods = plane.call("GET", "/api/v1/pods?labelSelector=app%3Dnew")["items"]
                bound = [item for item in pods if item["spec"].get("nodeName")]
                refused = [item["status"]["conditions"][0]["message"] for item in pods
                           if item not in bound and item["status"].get("conditions")]
                if len(bound) + len(refused) == copies:
                    return len(bound), refused
        self.fail("the scheduler did not finish")

    def test_the_count_is_the_real_scheduler_s(self):
        for seed, rules in enumerate(RULES):
            objects, new = list(cluster(random.Random(seed))), pod("new", "new", 900, 1800, **rules)
            answer = self.json("capacity", "fit", "--pod", self.write("pod.json", json.dumps(new)),
                               "--cluster", self.write("cluster.json", json.dumps({"kind": "List", "items": objects})))
            count, messages = self.real_count(objects, new, answer["fits"] + 10)
            print(f"cluster {seed}: podsim {answer['fits']}, kube-scheduler {count}")
            self.assertEqual(answer["fits"], count)
            self.assertIn(answer["message"], messages)


class Size(ProgramTest):
    def test_the_plain_benchmark_takes_few_probes_and_stores_each(self):
        subprocess.run([sys.executable, ROOT / "bench/workload.py", "plain", self.folder / "plain",
                        "--nodes", "500", "--pods", "100000"], check=True, capture_output=True)
        cluster_file, = (self.folder / "plain").glob("cluster*")
        trace, = (self.folder / "plain").glob("*.csv")
        answer = self.json("capacity", "size", "--cluster", cluster_file, "--trace", trace,
                           "--require", "wait_p99_s<=30")
        print(f"{answer['nodes']} nodes after {len(answer['probes'])} probes")
        self.assertLessEqual(len(answer["probes"]), 25)
        self.assertEqual(self.query("SELECT count(DISTINCT variant) FROM runs WHERE status = 'complete'"),
                         [(len(answer["probes"]),)])
        met = {probe["nodes"]: probe["met"] for probe in answer["probes"]}
        self.assertEqual((met[answer["nodes"] - 1], met[answer["nodes"]]), (False, True))
