"""A real Kubernetes control plane on loopback: etcd, kube-apiserver, kube-scheduler.

The programs are taken from PATH. No kubelet runs, so nodes are plain API objects.
"""

from __future__ import annotations

import http.client
import json
import secrets
import signal
import socket
import ssl
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path
from typing import IO, Any, Sequence

Obj = dict[str, Any]

CLUSTER_SCOPED = {
    "Node", "Namespace", "PriorityClass", "PersistentVolume", "StorageClass",
    "CSINode", "CSIDriver", "RuntimeClass", "DeviceClass", "ResourceSlice",
}
# These wait for controllers that do not run here.
ADMISSION_OFF = "ServiceAccount,TaintNodesByCondition,StorageObjectInUseProtection"


class ApiError(Exception):
    def __init__(self, status: int, message: str) -> None:
        super().__init__(f"{status}: {message}")
        self.status = status


def free_port() -> int:
    with socket.socket() as s:
        s.bind(("127.0.0.1", 0))
        return int(s.getsockname()[1])


def collection(obj: Obj) -> str:
    version, kind = obj["apiVersion"], obj["kind"]
    path = f"/apis/{version}" if "/" in version else f"/api/{version}"
    if kind not in CLUSTER_SCOPED:
        path += "/namespaces/" + obj["metadata"].get("namespace", "default")
    return f"{path}/{kind.lower()}{'es' if kind.endswith('s') else 's'}"


def location(obj: Obj) -> str:
    return f"{collection(obj)}/{obj['metadata']['name']}"


class ControlPlane:
    """Use as a context manager: every process it started ends with the block."""

    def __init__(self, apiserver_flags: Sequence[str] = (), authorization: str = "AlwaysAllow") -> None:
        self._tmp = tempfile.TemporaryDirectory(prefix="controlplane-")
        self.dir = Path(self._tmp.name)
        self.kubeconfig = self.dir / "kubeconfig"
        self._flags = [f"--authorization-mode={authorization}", *apiserver_flags]
        self._port = free_port()
        self._token = secrets.token_hex(16)
        self._processes: list[subprocess.Popen[bytes]] = []
        self._local = threading.local()

    def __enter__(self) -> ControlPlane:
        signal.signal(signal.SIGTERM, lambda *_: sys.exit(143))  # unwind, so that the children end too
        try:
            self._start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        for process in reversed(self._processes):
            process.kill()
            process.wait()
        self._tmp.cleanup()

    def spawn(self, *argv: str, output: int | IO[bytes] | None = None) -> subprocess.Popen[bytes]:
        sink = output if output is not None else open(self.dir / f"{argv[0]}.log", "wb")
        process = subprocess.Popen(argv, cwd=self.dir, stdout=sink, stderr=subprocess.STDOUT)
        self._processes.append(process)
        return process

    def scheduler(self, config: Obj, *flags: str, output: int | None = None) -> subprocess.Popen[bytes]:
        client = {"kubeconfig": str(self.kubeconfig), "qps": 5000, "burst": 5000}
        full = {**config, "clientConnection": client, "leaderElection": {"leaderElect": False}}
        (self.dir / "scheduler.json").write_text(json.dumps(full))
        return self.spawn("kube-scheduler", "--config=scheduler.json", "--secure-port=0", *flags, output=output)

    def connect(self) -> http.client.HTTPSConnection:
        context = ssl.create_default_context(cafile=str(self.dir / "certs/apiserver.crt"))
        return http.client.HTTPSConnection("127.0.0.1", self._port, context=context)

    def headers(self, method: str = "GET") -> dict[str, str]:
        kind = "application/merge-patch+json" if method == "PATCH" else "application/json"
        return {"Authorization": f"Bearer {self._token}", "Content-Type": kind}

    def call(self, method: str, path: str, body: Obj | None = None) -> Obj:
        connection = getattr(self._local, "connection", None) or self.connect()
        self._local.connection = None
        connection.request(method, path, None if body is None else json.dumps(body), self.headers(method))
        response = connection.getresponse()
        data = response.read()
        self._local.connection = connection
        if response.status >= 300:
            raise ApiError(response.status, data.decode()[:600])
        reply: Obj = json.loads(data)
        return reply

    def create(self, obj: Obj) -> None:
        """Create an object, then give it the status that the API server drops on creation."""
        self.call("POST", collection(obj), obj)
        if "status" in obj and obj["kind"] != "Node":
            self.call("PATCH", location(obj) + "/status", {"status": obj["status"]})

    def delete(self, obj: Obj) -> None:
        self.call("DELETE", location(obj) + "?gracePeriodSeconds=0&propagationPolicy=Background")

    def _start(self) -> None:
        client, peer = (f"http://127.0.0.1:{free_port()}" for _ in range(2))
        subprocess.run(["openssl", "genrsa", "-out", "sa.key", "2048"], cwd=self.dir, check=True, capture_output=True)
        (self.dir / "tokens.csv").write_text(f"{self._token},admin,admin,system:masters\n")
        cluster = {"server": f"https://127.0.0.1:{self._port}", "certificate-authority": "certs/apiserver.crt"}
        self.kubeconfig.write_text(json.dumps({
            "apiVersion": "v1", "kind": "Config", "current-context": "local",
            "clusters": [{"name": "local", "cluster": cluster}],
            "users": [{"name": "admin", "user": {"token": self._token}}],
            "contexts": [{"name": "local", "context": {"cluster": "local", "user": "admin"}}],
        }))
        self.spawn(
            "etcd", "--data-dir=etcd", f"--listen-client-urls={client}", f"--advertise-client-urls={client}",
            f"--listen-peer-urls={peer}", f"--initial-advertise-peer-urls={peer}", f"--initial-cluster=default={peer}",
        )
        self.spawn(
            "kube-apiserver", f"--etcd-servers={client}", "--bind-address=127.0.0.1", f"--secure-port={self._port}",
            "--advertise-address=127.0.0.1", "--endpoint-reconciler-type=none", "--cert-dir=certs",
            "--service-account-key-file=sa.key", "--service-account-signing-key-file=sa.key",
            "--service-account-issuer=local", "--token-auth-file=tokens.csv",
            "--anonymous-auth=false", f"--disable-admission-plugins={ADMISSION_OFF}",
            "--service-cluster-ip-range=10.0.0.0/16", *self._flags,
        )
        for _ in range(240):
            try:
                self.call("GET", "/api/v1/namespaces/default")
                self.call("GET", "/apis/scheduling.k8s.io/v1/priorityclasses/system-cluster-critical")
                return
            except (OSError, ApiError):
                time.sleep(0.25)
        raise TimeoutError("kube-apiserver did not start:\n" + (self.dir / "kube-apiserver.log").read_text()[-2000:])
