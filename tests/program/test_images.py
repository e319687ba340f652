"""Nodes gain the images of the pods that they run."""

from support.audit_logs import AuditTest, create, entry, node, pod, run
from support.recordings import lines
from support.rows import differences

LARGE = 2 * 10**9
ON_B = {"kubernetes.io/hostname": "b"}


class Images(AuditTest):
    """The node b is fuller than a once it runs the first pod, so only its image can draw the second pod to it."""

    def second_node(self, arrival_s=60, known=LARGE, on_b=(), *flags):
        nodes = [node("a"), node("b", images=on_b), node("full", 0, images=[("ml:1", known)] if known else [])]
        templates = [{"kind": "PodTemplate", "metadata": {"name": name},
                      "template": pod(name, "200m", image="ml:1", **spec)}
                     for name, spec in (("first", {"nodeSelector": ON_B}), ("second", {}))]
        trace = self.write("trace.csv", f"time,name,template\n1,first,first\n{arrival_s},second,second\n")
        return self.replay("--cluster", self.write("c.json", lines(nodes + templates)), "--trace", trace, *flags,
                           columns="node")["second"]

    def test_a_later_pod_follows_the_image_in_both_engines(self):
        self.assertEqual(self.second_node(), "b")
        self.assertEqual(self.second_node(60, LARGE, (), "--engine", "reference"), "b")

    def test_the_kubelet_reports_it_ten_seconds_later(self):
        self.assertEqual([self.second_node(time) for time in (10.9, 11)], ["a", "b"])

    def test_an_image_of_unknown_size_draws_nothing(self):
        self.assertEqual(self.second_node(known=0), "a")

    def test_a_node_lists_its_fifty_largest_images(self):
        def listed(count, size):
            return [(f"other-{i}{suffix}", size + i) for i in range(count) for suffix in ("@sha256:0", ":1")]

        self.assertEqual([self.second_node(on_b=listed(*case)) for case in ((50, 2 * LARGE), (49, 2 * LARGE), (50, 9))],
                         ["a", "b", "b"])

    def recorded(self, second_on, *events):
        return self.log(*run(1, pod("first", "200m", image="ml:1", nodeSelector=ON_B), "b"), *events,
                        *run(60, pod("second", "200m", image="ml:1"), second_on), nodes="ab")

    def status(self, second, name):
        return entry(second, "patch", f"nodes/{name}/status",
                     {"status": {"images": [{"names": ["ml:1"], "sizeBytes": LARGE}]}})

    def test_verify_goes_by_the_recorded_status_alone(self):
        self.assertEqual(self.json("verify", *self.recorded("a", self.status(90, "b")))["agreed"], 2)
        self.assertEqual(self.json("verify", *self.recorded("b", self.status(30, "b")))["agreed"], 2)

    def test_a_replay_takes_only_sizes_from_later_statuses_and_convert_keeps_them(self):
        log = self.recorded("a", self.status(30, "a"),
                            entry(40, "patch", "nodes/a", {"metadata": {"labels": {"x": "y"}}}))
        self.assertEqual(self.replay(*log, columns="node")["second"], "b")
        log = self.recorded("a", self.status(90, "a"), create(95, pod("last")))
        self.podsim("convert", *log, "-o", "native")
        self.podsim("run", *log, "-o", "own.db")
        self.podsim("run", "--cluster", "native/cluster.yaml", "--trace", "native/trace.csv", "-o", "converted.db")
        self.assertEqual(differences(self.folder / "own.db", self.folder / "converted.db"), {})
        self.podsim("convert", *log, "-o", "hidden", "--anonymize")
        nodes = self.replay("--cluster", "hidden/cluster.yaml", "--trace", "hidden/trace.csv", columns="node")
        self.assertEqual(*list(nodes.values())[:2])
        self.assertNotIn("ml:1", (self.folder / "hidden/cluster.yaml").read_text())
