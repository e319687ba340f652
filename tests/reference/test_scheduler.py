"""podsim on configurations and a trace that other people wrote, and the real scheduler on a file that podsim tuned."""

import json
import time
import warnings

from conformance.controlplane import ControlPlane
from support.program import DEMO, SHARED, ProgramTest, needs_outside_files

ALIBABA = SHARED / "data/traces/alibaba-gpu-2023"


def eventually(look):
    for _ in range(600):
        if found := look():
            return found
        time.sleep(0.1)
    return None


class SecondScheduler(ProgramTest):
    def kubeconfig_with_the_documented_rights(self, plane):
        rbac, account = "rbac.authorization.k8s.io/v1", {"name": "packing", "namespace": "kube-system"}
        subjects = [{"kind": "ServiceAccount", **account}]
        plane.create({"apiVersion": "v1", "kind": "ServiceAccount", "metadata": account})
        plane.create({"apiVersion": rbac, "kind": "Role", "metadata": account, "rules": [{
            "apiGroups": ["coordination.k8s.io"], "resources": ["leases"], "resourceNames": ["packing"],
            "verbs": ["get", "update"]}]})
        plane.create({"apiVersion": rbac, "kind": "RoleBinding", "metadata": account, "subjects": subjects,
                      "roleRef": {"kind": "Role", "name": "packing"}})
        for role in "kube-scheduler", "volume-scheduler":
            plane.call("POST", f"/apis/{rbac}/clusterrolebindings", {
                "metadata": {"name": f"packing-{role}"}, "subjects": subjects,
                "roleRef": {"kind": "ClusterRole", "name": f"system:{role}"}})
        kubeconfig = json.loads(plane.kubeconfig.read_text())
        kubeconfig["users"][0]["user"]["token"] = plane.call(
            "POST", "/api/v1/namespaces/kube-system/serviceaccounts/packing/token", {"spec": {}})["status"]["token"]
        path = plane.dir / "packing.kubeconfig"
        path.write_text(json.dumps(kubeconfig))
        return path

    def test_it_packs_its_pods_while_the_first_scheduler_spreads_the_others(self):
        self.podsim("tune", DEMO, "--until", "11h", "--minimize", "nodes_used_mean", "--budget", "12",
                    "--vary", "args.NodeResourcesFit.scoringStrategy.type=LeastAllocated,MostAllocated",
                    "--out-config", "tuned.yaml", "--scheduler-name", "packing")
        warnings.simplefilter("ignore", ResourceWarning)
        with ControlPlane(authorization="RBAC") as plane:
            def place(name, **spec):
                container = {"name": "c", "image": "i", "resources": {"requests": {"cpu": "1", "memory": "1Gi"}}}
                plane.create({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": name},
                              "spec": {"containers": [container], **spec}})
                return eventually(
                    lambda: plane.call("GET", f"/api/v1/namespaces/default/pods/{name}")["spec"].get("nodeName"))

            for name in "a", "b":
                plane.create({"apiVersion": "v1", "kind": "Node", "metadata": {"name": name},
                              "status": {"allocatable": {"cpu": "8", "memory": "8Gi", "pods": "9"}}})
            plane.spawn("kube-scheduler", f"--kubeconfig={plane.kubeconfig}", "--secure-port=0")
            first = place("first")
            connection = f"clientConnection: {{kubeconfig: {self.kubeconfig_with_the_documented_rights(plane)}}}\n"
            config = self.write("deployed.yaml", (self.folder / "tuned.yaml").read_text() + connection)
            plane.spawn("kube-scheduler", f"--config={config}", "--secure-port=0")
            self.assertEqual(place("packed", schedulerName="packing"), first)
            self.assertEqual({first, place("spread")}, {"a", "b"})
            leases = plane.call("GET", "/apis/coordination.k8s.io/v1/namespaces/kube-system/leases")["items"]
            self.assertLessEqual({"kube-scheduler", "packing"}, {lease["metadata"]["name"] for lease in leases})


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
            plane.spawn("kube-scheduler", f"--config={config}", "--secure-port=0")
            plane.create({"apiVersion": "v1", "kind": "Node", "metadata": {"name": "n"},
                          "status": {"allocatable": {"cpu": "1", "memory": "1Gi", "pods": "1"}}})
            plane.create({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "p"},
                          "spec": {"containers": [{"name": "c", "image": "i"}]}})
            node = eventually(lambda: plane.call("GET", "/api/v1/namespaces/default/pods/p")["spec"].get("nodeName"))
            self.assertEqual(node, "n")
