"""Extenders on loopback: the examples, and stand-ins that a test spells out."""

import sys
import threading

from support.program import ROOT

EXAMPLES = ROOT / "examples/extender"
sys.path.append(str(EXAMPLES))


def start_extender(test, tls=None, **verbs):
    """Serves the verbs until the test ends, and returns the URL."""
    from serving import make_server
    server = make_server(verbs, 0)
    if tls:
        server.socket = tls.wrap_socket(server.socket, server_side=True)
    server.handle_error = lambda *_: None  # podsim hangs up on a slow reply.
    threading.Thread(target=server.serve_forever, args=(0.01,)).start()
    test.addCleanup(server.server_close)
    test.addCleanup(server.shutdown)
    return f"{'https' if tls else 'http'}://127.0.0.1:{server.server_port}"


def start_example(test, name, **verbs):
    """Returns the text of the example's configuration, with the URL at which it is being served."""
    return (EXAMPLES / name).read_text().replace("http://127.0.0.1:8888", start_extender(test, **verbs))
