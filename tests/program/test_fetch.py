"""scripts/fetch-trace.sh and scripts/fetch-history.sh, against servers on loopback."""

import base64
import gzip
import os
import subprocess
import tarfile
import threading
from functools import partial
from http.server import BaseHTTPRequestHandler, SimpleHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs

from program import test_public_traces as samples
from support.program import ROOT, ProgramTest
from support.traces import TraceTest

GOOGLE = "mirror/storage.googleapis.com/clusterdata-2011-2/"
ALIBABA = "mirror/aliopentrace.oss-cn-beijing.aliyuncs.com/v2018Traces/"


def serve(test, handler):
    """Returns the server's address. It stops when the test ends."""
    server = ThreadingHTTPServer(("127.0.0.1", 0), handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    test.addCleanup(server.server_close)
    test.addCleanup(server.shutdown)
    return f"127.0.0.1:{server.server_port}"


class Fetch(TraceTest):
    def setUp(self):
        super().setUp()
        self.asked = asked = []

        class Handler(SimpleHTTPRequestHandler):
            def log_message(self, *_):
                asked.append(self.path)

        address = serve(self, partial(Handler, directory=self.folder / "mirror"))
        self.env = {**os.environ, "MIRROR": f"http://{address}", "no_proxy": "*"}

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


class History(ProgramTest):
    def setUp(self):
        super().setUp()
        self.logins, self.queries, self.forms = logins, queries, forms = set(), [], []
        partial = {"thanos": b'{"data":{},"warnings":["a \\"store\\" is down"]}', "victoria": b'{"isPartial":true}'}

        class Handler(BaseHTTPRequestHandler):
            """Below /proxy it refuses, and repeats the login as a careless proxy would."""

            def do_POST(self):
                login = base64.b64decode(self.headers.get("Authorization", "Basic ").removeprefix("Basic "))
                logins.add(login.decode())
                form = parse_qs(self.rfile.read(int(self.headers["Content-Length"])).decode())
                queries.append(form["query"][0])
                forms.append(form)
                self.send_response(403 if "proxy" in self.path else 200)
                self.end_headers()
                self.wfile.write(login if "proxy" in self.path else partial.get(
                    self.path.split("/")[1], b'{"metric":{"label_team":"a","instance":"b"},"warnings":[]}'))

            def log_message(self, *_):
                pass

        self.address = serve(self, Handler)

    def fetch(self, url, folder, status):
        """Returns all that was printed or stored."""
        done = subprocess.run([ROOT / "scripts/fetch-history.sh", url, folder, "@0", "@60"], cwd=self.folder, text=True,
                              env={**os.environ, "no_proxy": "*"}, capture_output=True)
        self.assertEqual(done.returncode, status, done.stderr)
        parts = [gzip.decompress(path.read_bytes()).decode() for path in self.folder.glob(f"{folder}/*")]
        return "".join([done.stdout, done.stderr, *parts])

    def test_credentials_are_sent_but_never_shown(self):
        for number, (password, path, status) in enumerate([
            ("hunter2", "", 0), ("hunter2", "/proxy", 1), ('hunter2[%2F"@\\', "", 0), ("hunter2/", "", 2),
            ("hunter2", "?token=hunter2", 2),
        ]):
            self.assertNotIn("hunter2", self.fetch(f"http://me:{password}@{self.address}{path}", f"h{number}", status))
        self.assertEqual(self.logins, {"me:hunter2", 'me:hunter2[/"@\\'})

    def test_a_partial_reply_is_not_saved(self):
        for server, said in ("thanos", "is down"), ("victoria", "isPartial"):
            self.assertIn(said, self.fetch(f"http://{self.address}/{server}", server, 1))
            self.assertEqual(os.listdir(self.folder / server), [])
        self.assertEqual(self.forms[0]["partial_response"] + self.forms[0]["deny_partial_response"], ["false", "1"])

    def test_what_is_stored_is_asked_for_with_a_list_of_labels(self):
        self.fetch(f"http://{self.address}", "h", 0)
        self.assertEqual(len(self.queries) - 1, len(os.listdir(self.folder / "h")))
        for query in self.queries[1:]:
            self.assertRegex(query, r"^max by \(label_team,__name__,namespace,")
            self.assertNotRegex(query, "instance|_ip|image")
