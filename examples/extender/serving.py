"""Serves a scheduler extender's verbs on loopback."""

import json
import sys
from collections.abc import Callable, Mapping
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

Verb = Callable[[dict[str, Any]], Any]


def make_server(verbs: Mapping[str, Verb], port: int) -> ThreadingHTTPServer:
    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"
        disable_nagle_algorithm = True

        def do_POST(self) -> None:
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            verb = verbs.get(self.path.rsplit("/", 1)[-1])
            if not verb:
                self.send_error(404)
                return
            reply = json.dumps(verb(request)).encode()
            self.send_response(200)
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(reply)))
            self.end_headers()
            self.wfile.write(reply)

        def log_message(self, format: str, *args: Any) -> None:
            pass

    return ThreadingHTTPServer(("127.0.0.1", port), Handler)


def serve(verbs: Mapping[str, Verb]) -> None:
    """Listens on the port in the program's first argument, or else on 8888. Port 0 picks any free port."""
    with make_server(verbs, int(sys.argv[1]) if len(sys.argv) > 1 else 8888) as server:
        print(f"http://127.0.0.1:{server.server_port}", flush=True)
        server.serve_forever()
