"""No command writes over an input or gives away a password, and neither a reader nor Ctrl-C is in anybody's way."""

import base64
import gzip
import json
import os
import signal
import sqlite3
import subprocess
from contextlib import closing
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread

from support.objects import listing, node
from support.program import DEMO, PODSIM, ROOT, ProgramTest

CONFIG = """# my precious comment
apiVersion: kubescheduler.config.k8s.io/v1
kind: KubeSchedulerConfiguration
"""
SECRET_CONFIG = CONFIG + """clientConnection: {kubeconfig: /home/SECRETpath}
extenders:
- {urlPrefix: "https://bob:SECRETurl@127.0.0.1:1/x?token=SECRETquery", filterVerb: filter, enableHTTPS: true,
   tlsConfig: {keyData: SECRETkey}}
profiles:
- schedulerName: default-scheduler
  plugins: {score: {enabled: [{name: TargetLoadPacking}, {name: TheirOwn}]}}
  pluginConfig:
  - name: TargetLoadPacking
    args: {metricProvider: {type: Prometheus, address: "http://u:SECRETaddr@127.0.0.1:1", token: SECRETtoken}}
  - {name: TheirOwn, args: {password: SECRETargument}}
"""


class Inputs(ProgramTest):
    def setUp(self):
        super().setUp()
        self.write("nodes.json", listing(node("a", 4), node("b", 8)))
        self.write("trace.csv", "time,cpu,duration\n0,1,60\n10,2,60\n")
        self.write("config.yaml", CONFIG)
        self.write("s.json", json.dumps({"cluster": {"files": ["nodes.json"]}, "workload": {"traces": ["trace.csv"]}}))

    def spares(self, name, *words):
        before = (self.folder / name).read_bytes()
        self.refused("one of the inputs", *words)
        self.assertEqual((self.folder / name).read_bytes(), before)

    def test_tune(self):
        (self.folder / "link.yaml").symlink_to("config.yaml")
        for name in "config.yaml", "nodes.json", "trace.csv", "s.json", "link.yaml":
            self.spares(name, "tune", "s.json", "--config", "config.yaml", "--minimize", "nodes_used_mean",
                        "--out-config", name)
        self.assertFalse((self.folder / "results").exists())

    def test_convert(self):
        self.write("cluster.yaml", (self.folder / "s.json").read_text().replace("trace.csv", "t.csv"))
        (self.folder / "trace.csv").rename(self.folder / "t.csv")
        self.spares("cluster.yaml", "convert", "cluster.yaml", "-o", ".")

    def test_commands_that_read_a_database(self):
        self.podsim("run", "s.json")
        self.podsim("run", DEMO, "--until", "1h")
        for name in "trace.csv", "nodes.json", "s.json":
            self.spares(name, "export", "--table", "runs", "-o", name)

    def test_an_input_that_has_been_edited_or_moved(self):
        self.podsim("run", "s.json")
        (self.folder / "trace.csv").rename(self.folder / "moved.csv")
        self.spares("moved.csv", "export", "-o", "moved.csv")
        self.write("trace.csv", "time,cpu\n")
        self.spares("trace.csv", "export", "-o", "trace.csv")

    def test_an_empty_input_is_not_taken_for_a_new_database(self):
        self.write("empty.yaml", "")
        self.spares("empty.yaml", "run", "s.json", "--cluster", "nodes.json", "--cluster", "empty.yaml", "-o",
                    "empty.yaml")

    def test_an_earlier_output_is_replaced(self):
        self.podsim("run", "s.json")
        for _ in range(2):
            self.podsim("export", "-o", "out.csv")
            self.podsim("tune", "s.json", "--minimize", "nodes_used_mean", "--budget", "12", "--out-config", "out.yaml")
        self.assertIn("Written by podsim tune", (self.folder / "out.yaml").read_text())

    def test_a_figure_for_latex_spares_a_paper_of_the_same_name(self):
        self.podsim("run", "s.json")
        self.write("paper.pdf", "%PDF-1.5 /Producer (pdfTeX)")
        self.refused("would replace this file", "plot", "bars", "-o", "paper.tex")
        self.assertIn("pdfTeX", (self.folder / "paper.pdf").read_text())


class Credentials(ProgramTest):
    def assert_leaks_nothing(self, *words, **options):
        done = self.podsim(*words, **options)
        texts = [done.stdout, done.stderr]
        if (self.folder / "results/podsim.db").exists():
            self.podsim("report", "-o", "r.html")
            texts += [self.podsim("runs", "--experiments").stdout, (self.folder / "r.html").read_text(),
                      (self.folder / "results/podsim.db").read_text("latin-1")]
        self.assertEqual([line for text in texts for line in text.splitlines() if "SECRET" in line], [])
        return " ".join(texts)

    def test_in_a_configuration(self):
        shown = self.assert_leaks_nothing("run", DEMO, "--until", "1h", "--skip-unknown", "--config",
                                          self.write("c.yaml", SECRET_CONFIG))
        self.assertIn("the extender at https://127.0.0.1:1/x;", shown)

    def test_in_flags_the_environment_and_a_sweep(self):
        config = "{apiVersion: kubescheduler.config.k8s.io/v1, kind: KubeSchedulerConfiguration, extenders: [%s]}"
        extender = "{urlPrefix: 'http://u:SECRET/a#b@127.0.0.1:1', tlsConfig: {keyData: SECRET}}"
        words = DEMO, "--until", "1h", "--skip-unknown"
        provider = "args.TargetLoadPacking.metricProvider"
        self.assert_leaks_nothing("run", *words, "--set", "config=" + config % extender)
        self.assert_leaks_nothing("run", *words, "--config", config % extender)
        self.assert_leaks_nothing("run", *words, "--config", "target-load-packing", f"--set={provider}.token=SECRET",
                                  env={"PODSIM_SET": f"{provider}.address=u:SECRET@127.0.0.1:1"})
        self.assert_leaks_nothing("compare", *words, "--seeds", "1", "--config", "target-load-packing", "--sweep",
                                  f"{provider}.address=http://u:SECRET@127.0.0.1:1,http://127.0.0.1:2")

    def test_in_errors(self):
        for address in "https://u:SECRET@127.0.0.1:1", "u:SECRET@127.0.0.1:1", "http://u:SECRET with a blank@127.0.0.1":
            config = self.write("c.yaml", CONFIG + f"extenders: [{{urlPrefix: '{address}', prioritizeVerb: p}}]")
            for more in (), ("--allow-extenders",):
                self.assert_leaks_nothing("run", DEMO, "--config", config, *more, status=2)

    def test_an_extender_still_gets_its_password(self):
        seen = []

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                seen.append(self.headers["Authorization"])
                self.send_error(500)

            def log_message(self, *_):
                pass

        with HTTPServer(("127.0.0.1", 0), Handler) as server:
            Thread(target=server.serve_forever, args=(0.01,)).start()
            self.addCleanup(server.shutdown)
            config = CONFIG + (f"extenders: [{{urlPrefix: 'http://u:SECRET@127.0.0.1:{server.server_port}', "
                               "prioritizeVerb: p, weight: 1}]")
            self.assert_leaks_nothing("run", "--set", "cluster.pools.p={count: 2, cpu: 1}", "--allow-extenders",
                                      "--trace", self.write("t.csv", "time,cpu\n0,1\n"),
                                      "--config", self.write("c.yaml", config))
            server.shutdown()
        self.assertEqual(seen, ["Basic " + base64.b64encode(b"u:SECRET").decode()])


class Readers(ProgramTest):
    """A writer that a reader blocked would wait for two minutes and then fail, so these need no clock."""

    def export_to_a_stalled_pipe(self):
        export = subprocess.Popen([PODSIM, "export", "a.db", "--table", "pods"], cwd=self.folder,
                                  stdout=subprocess.PIPE)
        self.addCleanup(export.communicate)
        self.assertIn(b"run_id", export.stdout.readline())
        return export

    def test_podsims_own_export_blocks_nobody_even_on_a_shared_file_system(self):
        shard = "compare", DEMO, "--seeds", "2", "--keep-pods", "-o", "a.db", "--shard"
        self.podsim(*shard, "1/2")
        self.assertEqual(self.query("PRAGMA journal_mode", database="a.db"), [("delete",)])
        export = self.export_to_a_stalled_pipe()
        self.podsim(*shard, "2/2")
        self.assertIsNone(export.poll())
        self.assertEqual(len(self.json("runs", "a.db")["runs"]), 2)

    def test_another_program_blocks_nobody_on_a_local_disk(self):
        self.podsim("run", DEMO, "-o", "a.db")
        if self.query("PRAGMA journal_mode", database="a.db") != [("wal",)]:
            kind = subprocess.run(["stat", "-f", "-c", "%T", self.folder], capture_output=True, text=True).stdout
            self.assertNotRegex(kind, "ext|xfs|btrfs|tmpfs|overlay")
            self.skipTest("the scratch folder is not on a local disk")
        with closing(sqlite3.connect(self.folder / "a.db")) as reader:
            rows = reader.execute("SELECT * FROM pods")
            rows.fetchone()
            self.podsim("run", DEMO, "-o", "a.db")
            self.assertEqual(len(self.json("runs", "a.db")["runs"]), 2)
            rows.close()
        self.assertEqual([path.name for path in self.folder.iterdir()], ["a.db"])

    def test_reading_an_old_format_leaves_it_as_it_is(self):
        old = gzip.decompress((ROOT / "tests/formats/1.db.gz").read_bytes())
        self.write("old.db", old)
        self.podsim("report", "old.db", "-o", "r.html")
        self.podsim("merge", "old.db", "-o", "new.db")
        self.assertEqual((self.folder / "old.db").read_bytes(), old)


class Interruption(ProgramTest):
    def files(self):
        return sorted(str(path.relative_to(self.folder)) for path in self.folder.rglob("*"))

    def test_while_gnuplot_draws(self):
        """The stand-in for gnuplot presses Ctrl-C."""
        self.podsim("run", DEMO, "--until", "1h")
        self.write("bin/gnuplot", "#!/bin/sh\nkill -INT $PPID\n").chmod(0o755)
        self.write("tmp/keep", "")
        self.write("old.svg", "an earlier figure")
        before = self.files()
        for words in ("report", "-o", "r.html"), ("plot", "timeline", "-o", "old.svg"):
            self.podsim(*words, status=-signal.SIGINT,
                        env={"PATH": f"{self.folder}/bin:{os.environ['PATH']}", "TMPDIR": f"{self.folder}/tmp"})
            self.assertEqual(self.files(), before)
        self.assertEqual((self.folder / "old.svg").read_text(), "an earlier figure")

    def test_when_the_reader_of_a_pipe_leaves(self):
        self.podsim("run", DEMO, "-o", "a.db")
        with subprocess.Popen([PODSIM, "export", "a.db", "--table", "pods"], cwd=self.folder,
                              stdout=subprocess.PIPE) as export:
            export.stdout.readline()
        self.assertEqual((export.returncode, self.files()), (-signal.SIGPIPE, ["a.db"]))

    def test_while_a_long_file_is_written(self):
        self.write("t.csv", "an earlier trace")
        process = subprocess.Popen([PODSIM, "generate", "--length", "100d", "--per-hour", "3000", "--cpu", "1", "-o",
                                    "t.csv"], cwd=self.folder)
        descriptors = f"/proc/{process.pid}/fd"
        while process.poll() is None and "t.csv." not in subprocess.run(["ls", "-l", descriptors], text=True,
                                                                        capture_output=True).stdout:
            continue
        process.send_signal(signal.SIGINT)
        self.assertEqual(process.wait(), -signal.SIGINT)
        self.assertEqual(self.files(), ["t.csv"])
        self.assertEqual((self.folder / "t.csv").read_text(), "an earlier trace")
