#!/usr/bin/env python3
"""An extender that keeps pods off the nodes that are labelled for another team.

It ranks the remaining nodes in a fixed order that differs for each app.
It needs nothing from podsim, so kube-scheduler can call it too. See sticky-teams.yaml.
"""

import hashlib
from typing import Any

from serving import serve


def label(thing: dict[str, Any], key: str) -> str:
    return str(thing["metadata"].get("labels", {}).get(key, ""))


def filter_nodes(request: dict[str, Any]) -> dict[str, Any]:
    nodes = request["Nodes"]["items"]
    refused = {node["metadata"]["name"]: "node(s) belong to another team"
               for node in nodes if label(node, "team") not in ("", label(request["Pod"], "team"))}
    return {"Nodes": {"items": [node for node in nodes if node["metadata"]["name"] not in refused]},
            "FailedAndUnresolvableNodes": refused}


def prioritize(request: dict[str, Any]) -> list[dict[str, Any]]:
    app = label(request["Pod"], "app")
    names = sorted((node["metadata"]["name"] for node in request["Nodes"]["items"]),
                   key=lambda name: hashlib.sha256(f"{app}/{name}".encode()).digest())
    return [{"Host": name, "Score": max(10 - rank, 0)} for rank, name in enumerate(names)]


if __name__ == "__main__":
    serve({"filter": filter_nodes, "prioritize": prioritize})
