"""Runs scripts/record.sh against a stand-in for kubectl."""

import json
import os
import shutil
import subprocess
import time

from support.program import ROOT, ProgramTest

# The kubectl on the path may be a wrapper that calls its cluster, so the tests run only one that is named to them.
REAL_KUBECTL = os.environ.get("PODSIM_TEST_KUBECTL")
RESOURCES = 15
TOOLS = ("cat", "date", "grep", "head", "mkdir", "mktemp", "rm", "sed", "sleep", "tail", "tr")
# Answers the n-th request for a resource from the file RESOURCE-n, and notes the request. When there is no such file, a
# list is empty and a watch stays quiet. Work that needs no server goes to the real kubectl.
KUBECTL = """#!/bin/sh
[ "$1" = get ] || exec real-kubectl "$@"
for path; do :; done
case $path in *limit=1) exit 0 ;; esac
resource=${path%%[?]*}
resource=${resource##*/}
echo "$path" >>"$resource.requests"
reply=$resource-$(grep -c . "$resource.requests")
[ -e "$reply" ] && exec cat "$reply"
case $path in *watch=1*) ;; *) echo '{"metadata":{"resourceVersion":"1"},"items":[]}' && exit ;; esac
: >"$resource.served"
exec sleep 600
"""


def compact(body):
    return json.dumps(body, separators=(",", ":")) + "\n"


def listing(version, items):
    """As the API server writes a list, whose items begin with their metadata and have no kind."""
    bare = [{"metadata": None, **{key: value for key, value in item.items() if key != "kind"}} for item in items]
    return compact({"kind": "List", "metadata": {"resourceVersion": str(version)}, "items": bare})


def resource_of(kind):
    return kind.lower() + ("es" if kind.endswith("s") else "s")


class RecorderTest(ProgramTest):
    def filters(self):
        return ["jq", *["kubectl"] * bool(REAL_KUBECTL)]

    def record(self, tool, replies):
        """Records into TOOL/r until the replies, by resource, are all served. Returns the requests by resource."""
        here = self.folder / tool
        self.write(f"{tool}/bin/kubectl", KUBECTL).chmod(0o755)
        for name in *TOOLS, tool:
            (here / "bin" / name.replace("kubectl", "real-kubectl")).symlink_to(
                REAL_KUBECTL if name == "kubectl" else shutil.which(name))
        for resource, texts in replies.items():
            for number, text in enumerate(texts, 1):
                self.write(f"{tool}/{resource}-{number}", text)
        with subprocess.Popen([ROOT / "scripts/record.sh", "r", "120"], cwd=here, stderr=subprocess.DEVNULL,
                              env={**os.environ, "PATH": str(here / "bin"), "KUBECONFIG": os.devnull}) as recorder:
            while recorder.poll() is None and len(list(here.glob("*.served"))) < RESOURCES:
                time.sleep(0.1)
            recorder.terminate()
        self.assertEqual(recorder.returncode, 0)
        return {path.stem: path.read_text().split() for path in here.glob("*.requests")}
