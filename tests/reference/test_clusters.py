"""podsim on other people's dumps, and behind a real Prometheus."""

import subprocess
import time
import urllib.request
from contextlib import suppress

from conformance.controlplane import free_port
from support.program import RECORDINGS, ROOT, SHARED, ProgramTest, needs_outside_files
from support.recordings import documents, open_metrics, scrapes, seconds

MANIFESTS = SHARED / "data/manifests"
SMALL_POOL = "cluster.pools.p={count: 3, cpu: 2, memory: 8Gi}"
DEFAULT = RECORDINGS / "default"


def totals(holding):
    return holding["pods"], holding["cpu_milli"], holding["memory_bytes"]


@needs_outside_files
class Manifests(ProgramTest):
    def test_dumps_have_their_published_totals(self):
        nothing = 0, 0, 0
        for path, nodes, pods in [
            ("kurl-3node", (330, 12000, 50036133888), (57, 6720, 3456106496)),
            ("minikube-1.35", (110, 14000, 8216887296), (19, 1355, 524045120)),
            ("eks/nodes.json", (242, 19420, 50589704192), nothing),
            ("aks/node.yaml", (30, 7820, 29100183552), nothing),
            ("aks/pods.json", nothing, (10, 980, 1466957824)),
            ("openshift", (500, 7000, 29136592896), nothing),
            ("single-pods/native-sidecar.json", nothing, (1, 333, 349175808)),
            ("single-pods/pending-unschedulable.json", nothing, (1, 3000, 5368709120)),
            ("single-pods/openshift-alertmanager.json", nothing, (1, 8, 110100480)),
            ("single-pods/gke-pod.json", nothing, (1, 200, 20971520)),
        ]:
            with self.subTest(path):
                found = self.json("check", "--cluster", MANIFESTS / "clusters" / path)
                # The published sums leave out pod-level resources, which two of minikube's pods have.
                self.assertEqual((totals(found["nodes"]), totals(found["pods"]["without_pod_level_resources"])),
                                 (nodes, pods))

    def test_a_dump_alone_stays_as_it_is(self):
        metrics = self.json("run", "--cluster", MANIFESTS / "clusters/kurl-3node")["metrics"]
        self.assertEqual((metrics["pods_submitted"], metrics["pods_running_final"]), (0, 57))
        self.assertAlmostEqual(metrics["cpu_allocation"], 6720 / 12000)

    def test_each_application_runs_on_a_small_pool(self):
        for path, wanted, daemons in [
            ("online-boutique.yaml", (12, 1570, 1434451968), 0),
            ("ingress-nginx.yaml", (3, 100, 94371840), 0),
            ("kafka.yaml", (3, 1500, 3221225472), 0),
            ("cockroachdb.yaml", (3, 0, 0), 0),
            ("longhorn.yaml", (3, 0, 0), 3),
            ("kube-prometheus", (2, 204, 377487360), 3),
        ]:
            with self.subTest(path):
                inputs = "--cluster", MANIFESTS / "apps" / path, "--set", SMALL_POOL
                self.assertEqual(totals(self.json("check", *inputs)["workloads"]), wanted)
                metrics = self.json("run", *inputs)["metrics"]
                self.assertEqual((metrics["pods_running_final"], metrics["pods_pending_final"]),
                                 (wanted[0] + daemons, 0))


class RealPrometheus(ProgramTest):
    INTERVAL = 15

    def serve(self, series):
        self.write("series.txt", open_metrics(series))
        subprocess.run(["promtool", "tsdb", "create-blocks-from", "openmetrics", "series.txt", "data"],
                       cwd=self.folder, check=True, capture_output=True)
        address = f"127.0.0.1:{free_port()}"
        server = subprocess.Popen(["prometheus", f"--config.file={self.write('empty.yaml', '{}')}",
                                   "--storage.tsdb.path=data", "--storage.tsdb.retention.time=100y",
                                   f"--web.listen-address={address}"], cwd=self.folder, stderr=subprocess.DEVNULL)
        self.addCleanup(server.wait)
        self.addCleanup(server.kill)
        for _ in range(300):
            with suppress(OSError), urllib.request.urlopen(f"http://{address}/-/ready"):
                return f"http://{address}"
            time.sleep(0.1)
        self.fail("Prometheus did not start")

    def test_history_gives_the_arrivals_back(self):
        events = list(documents(DEFAULT / "audit.jsonl.gz"))
        created = {event["responseObject"]["metadata"]["name"]: seconds(event["requestReceivedTimestamp"])
                   for event in reversed(events)
                   if event["verb"] == "create" and event["responseObject"]["kind"] == "Pod"}
        series = scrapes(events, self.INTERVAL)
        times = [time for samples in series.values() for time, _ in samples]
        subprocess.run([ROOT / "scripts/fetch-history.sh", self.serve(series), "history", f"@{min(times)}",
                        f"@{max(times)}", str(self.INTERVAL)], cwd=self.folder, check=True, capture_output=True)

        inputs = "--trace", "history", "--cluster", DEFAULT / "snapshot.yaml.gz"
        found = self.json("check", *inputs)["recording"]
        self.podsim("run", *inputs)
        arrivals = dict(self.query("SELECT name, arrived_s FROM pods WHERE attempt = 1"))
        errors = [abs(found["start_unix_s"] + arrival - created[name]) for name, arrival in arrivals.items()]
        self.podsim("run", "--trace", DEFAULT / "audit.jsonl.gz", "-o", "audit.db")
        expected = self.query("SELECT count(*) FROM pods WHERE attempt = 1", database="audit.db")[0][0]
        print(f"{found['pods']} pods, {len(arrivals)} arrivals for {expected}, at most {max(errors):.1f} s off")
        self.assertLessEqual(max(errors), self.INTERVAL)
        self.assertAlmostEqual(len(arrivals), expected, delta=0.02 * expected)

        alone = self.json("check", "--trace", "history")["recording"]["missing"]
        self.assertTrue(any("PriorityClass serving" in gap for gap in alone))
        self.assertFalse(any("PriorityClass" in gap for gap in found["missing"]))
        self.refused("cannot be verified", "verify", *inputs)
