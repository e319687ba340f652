"""podsim on configurations and a trace that other people wrote, and the real scheduler on a file that podsim tuned."""

import time
import warnings

from conformance.controlplane import ControlPlane
from support.program import SHARED, ProgramTest, needs_outside_files

ALIBABA = SHARED / "data/traces/alibaba-gpu-2023"


@needs_outside_files
class PublishedFiles(ProgramTest):
    def test_every_configuration_runs_a_trace(self):
        nodes = [f"0,node-join,n{i},4,16Gi," for i in range(3)]
        pods = [f"{i},pod,p{i},1,1Gi,30" for i in range(40)]
        self.write("t.csv", "\n".join(["time,event,name,cpu,memory,duration", *nodes, *pods, ""]))
        paths = sorted(path for kind in ("scheduler", "policy") for path in (SHARED / "data/configs" / kind).iterdir())
        self.assertTrue(paths)
        for path in paths:
            with self.subTest(path.name):
                metrics = self.json("run", "--trace", "t.csv", "--config", path, "--skip-unknown")["metrics"]
                self.assertEqual(metrics["pods_completed"], 40)

    def test_alibaba_2023_is_nearly_empty(self):
        summary = self.podsim("run", "--cluster", ALIBABA / "openb_node_list_all_node.csv",
                              "--trace", ALIBABA / "openb_pod_list_default.csv").stdout
        self.assertIn("8,152 pods on 1,523 nodes", summary)
        self.assertIn("nearly empty", summary)


@needs_outside_files
class AlibabaUnderLoad(ProgramTest):
    TRACE = ("--cluster", ALIBABA / "openb_node_list_gpu_node.csv", "--trace", ALIBABA / "openb_pod_list_default.csv")

    def test_compare_separates_default_from_most_allocated(self):
        packed = self.json("compare", *self.TRACE, "--fill", "1.3", "--config", "default",
                           "--config", "most-allocated")["variants"][1]
        self.assertEqual(packed["differences"]["gpu_allocation_final"]["finding"], "worse")

    def test_the_real_scheduler_places_a_pod_with_a_tuned_file(self):
        header, *nodes = (ALIBABA / "openb_node_list_all_node.csv").read_text().splitlines(keepends=True)
        answer = self.json("tune", "--cluster", self.write("tenth.csv", header + "".join(nodes[::10])),
                           *self.TRACE[2:], "--load", "10", "--minimize", "wait_mean_s", "--budget", "40",
                           "--out-config", "tuned.yaml")
        self.assertTrue(answer["beats_baseline"] and answer["held_out"]["from_s"])

        warnings.simplefilter("ignore", ResourceWarning)
        with ControlPlane() as plane:
            connection = f"clientConnection: {{kubeconfig: {plane.kubeconfig}}}\n"
            config = self.write("deployed.yaml", (self.folder / "tuned.yaml").read_text() + connection)
            scheduler = plane.spawn("kube-scheduler", f"--config={config}", "--secure-port=0")
            plane.create({"apiVersion": "v1", "kind": "Node", "metadata": {"name": "n"},
                          "status": {"allocatable": {"cpu": "1", "memory": "1Gi", "pods": "1"}}})
            plane.create({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "p"},
                          "spec": {"containers": [{"name": "c", "image": "i"}]}})
            for _ in range(600):
                node = plane.call("GET", "/api/v1/namespaces/default/pods/p")["spec"].get("nodeName")
                if node or scheduler.poll() is not None:
                    break
                time.sleep(0.1)
            self.assertEqual(node, "n")
