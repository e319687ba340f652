"""Runs the commands that the README and the manual show, and holds their output to what is shown."""

import gzip
import os
import re
import subprocess

from support.program import PODSIM, ROOT, ProgramTest

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
# These need a cluster, a download, Slurm, a fixed port or the whole build, or are no commands. Other tests stand in.
NOT_RUN = re.compile(r"kubectl |scripts/|meson |ninja |export PATH|--set |.*\bgoogle\b|.*side\.db|.*examples/extender/")
CONFIG = "{apiVersion: kubescheduler.config.k8s.io/v1, kind: KubeSchedulerConfiguration}"


def steps(page):
    """Each command, with the pieces of output that are shown for it."""
    for kind, block in re.findall(r"^```(sh|console)\n(.*?)^```", page.read_text(), re.S | re.M):
        if kind == "console":
            command, _, shown = block.partition("\n")
            yield command.removeprefix("$ "), shown.split("...\n")
        else:
            yield from ((command, []) for command in re.findall(r"^\S.*(?:\n +.*)*", block, re.M))


class Manual(ProgramTest):
    def furnish(self):
        """The checkout, and the files that the pages take the reader to have."""
        for name in "scenarios", "traces", "examples", "include":
            (self.folder / name).symlink_to(ROOT / name)
        (self.folder / "monday").symlink_to(ROOT / "traces/recording")
        (self.folder / "policy.yaml").symlink_to(ROOT / "scenarios/policies/descheduler/policy.yaml")
        self.write("dump.json", gzip.decompress((ROOT / "scenarios/shop/dump.json.gz").read_bytes()))
        self.write("nodes.yaml", "".join(f"---\n{{kind: Node, metadata: {{name: n{n}}}, status: {{allocatable: "
                                         "{cpu: 8, memory: 32Gi, pods: 110}}}\n" for n in range(4)))
        self.write("pods.csv", "time,name,cpu,memory,duration\n" +
                   "".join(f"{60 * n},web-{n},{1 + n % 3},2Gi,5m\n" for n in range(300)))
        self.write("jobs.csv", "submitted,cores,mem,elapsed\n0,2,512,60\n")
        self.write("today.yaml", CONFIG)
        self.write("scheduler.yaml", CONFIG)

    def shell(self, command):
        done = subprocess.run(["bash", "-c", command], cwd=self.folder, capture_output=True, text=True, timeout=600,
                              env={**os.environ, "PATH": f"{PODSIM.parent}:{os.environ['PATH']}"})
        self.skip_if_left_out(done.stderr)
        self.assertEqual(done.returncode, 0, f"{command}\n{done.stderr}")
        return " ".join(done.stdout.split())

    def test_commands(self):
        count = 0
        for page in PAGES:
            with self.subTest(page=page.name):
                self.setUp()
                self.furnish()
                if page.name in ("figures.md", "database.md"):
                    self.podsim("compare", "--cluster=nodes.yaml", "--trace=pods.csv", "--sweep=workload.load=1,2")
                for command, shown in (step for step in steps(page) if not NOT_RUN.match(step[0])):
                    printed = self.shell(command)
                    count += 1
                    for piece in shown:
                        self.assertIn(" ".join(piece.split()), printed)
        self.assertGreater(count, 50)

    def test_the_figure_s_scenario_is_shown_as_it_is(self):
        shown = re.search(r"```yaml\n(.*?)```", (ROOT / "docs/walkthroughs/figure.md").read_text(), re.S)[1]
        self.assertTrue((ROOT / "scenarios/load-study.yaml").read_text().endswith(shown))

    def test_links(self):
        for page in PAGES:
            for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
                target = page.parent / path if path else page
                self.assertTrue(target.exists(), f"{page.name}: {path}")
                headings = re.findall(r"^#+ (.*)", target.read_text(), re.M)
                anchors = ["", *(re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-") for text in headings)]
                self.assertIn(anchor, anchors, f"{page.name}: {path}")

    def test_every_metric_is_defined(self):
        self.furnish()
        page = (ROOT / "docs/metrics.md").read_text()
        for name in self.json("run", "--cluster=nodes.yaml", "--trace=pods.csv")["metrics"]:
            self.assertRegex(name, r"^[a-z][a-z0-9_]*$")
            spellings = name, re.sub("^(cpu|memory|gpu)_", "R_", name), re.sub("^(undescheduled)_.*", r"\1_M", name)
            self.assertTrue(any(f"`{spelling}`" in page for spelling in spellings), name)

    def test_completion(self):
        def completed(*words):
            return self.shell(f"source {ROOT}/share/completion.bash; COMP_WORDS=(podsim {' '.join(words)}); "
                              f"COMP_CWORD={len(words)}; _podsim podsim; echo ${{COMPREPLY[*]}}").split()
        self.assertEqual(completed("co"), ["compare", "convert"])
        self.assertEqual(completed("capacity", "s"), ["size", "survive"])
        self.assertEqual(completed("capacity", "size", "--lo"), ["--loads", "--load"])
        self.assertEqual(completed("plot", "t"), ["timeline", "trade-off", "types"])
        self.assertEqual(completed("run", "--ou"), ["--output"])
