"""scripts/fetch-trace.sh, against a server on loopback."""

import gzip
import os
import subprocess
import tarfile
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

from program import test_public_traces as samples
from support.program import ROOT
from support.traces import TraceTest

GOOGLE = "mirror/storage.googleapis.com/clusterdata-2011-2/"
ALIBABA = "mirror/aliopentrace.oss-cn-beijing.aliyuncs.com/v2018Traces/"


class Fetch(TraceTest):
    def setUp(self):
        super().setUp()
        self.asked = asked = []

        class Handler(SimpleHTTPRequestHandler):
            def log_message(self, *_):
                asked.append(self.path)

        server = ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=self.folder / "mirror"))
        threading.Thread(target=server.serve_forever, daemon=True).start()
        self.addCleanup(server.server_close)
        self.addCleanup(server.shutdown)
        self.env = {**os.environ, "MIRROR": f"http://127.0.0.1:{server.server_port}", "no_proxy": "*"}

    def fetch(self, *words, status=0):
        done = subprocess.run([ROOT / "scripts/fetch-trace.sh", *words], cwd=self.folder, env=self.env, text=True,
                              capture_output=True)
        self.assertEqual(done.returncode, status, done.stderr)
        return done.stderr

    def test_parts_come_with_their_terms_and_only_once(self):
        self.write(GOOGLE + "machine_events/part-00000-of-00001.csv.gz", gzip.compress(samples.MACHINES.encode()))
        for number, part in enumerate(samples.TASKS):
            self.write(f"{GOOGLE}task_events/part-0000{number}-of-00500.csv.gz", gzip.compress(part.encode()))
        self.fetch("google-2011", "my trace")
        self.fetch("google-2011", "my trace", "2")
        self.assertEqual(len(self.asked), 3)
        self.assertRegex((self.folder / "my trace/TERMS").read_text(), "CC-BY.*\nCite: +Reiss")
        self.assertIn("part-00002", self.fetch("google-2011", "my trace", "3", status=1))
        self.assertEqual(self.described("--trace", "my trace")["formats"]["google-2011"]["rows"], 18)

    def test_archives_are_unpacked(self):
        for name, text in ("machine_meta", samples.MACHINE_META), ("batch_task", samples.BATCH_TASKS):
            table = self.write(f"{ALIBABA}{name}.csv", text)
            with tarfile.open(table.with_suffix(".tar.gz"), "w:gz") as archive:
                archive.add(table, table.name)
        self.fetch("alibaba-2018", "a")
        self.assertEqual(sorted(os.listdir(self.folder / "a")), ["TERMS", "batch_task.csv", "machine_meta.csv"])
        self.assertEqual(self.described("--trace", "a")["pods"], 4)

    def test_an_unknown_trace_gets_the_list(self):
        for name in "borg", "swf:../secret":
            self.assertIn("google-2011", self.fetch(name, "x", status=2))
        self.assertEqual(self.asked, [])
