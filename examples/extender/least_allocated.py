#!/usr/bin/env python3
"""An extender that computes kube-scheduler's LeastAllocated score.

It uses the node state that podsim sends when extenders.sendState is set. See least-allocated.yaml.
"""

from typing import Any

from serving import serve


def score(pod: dict[str, int], node: dict[str, Any]) -> int:
    shares: list[int] = []
    for resource in ("cpu", "memory"):
        allocatable: int = node["allocatable"].get(resource, 0)
        left = allocatable - node["nonZeroRequested"][resource] - pod[resource]
        if allocatable:
            shares.append(max(left, 0) * 100 // allocatable)
    return sum(shares) // max(len(shares), 1)


def prioritize(request: dict[str, Any]) -> list[dict[str, Any]]:
    # The protocol suggests scores from 0 to 10, which would be too coarse. Nothing enforces that range.
    state = request["Podsim"]
    return [{"Host": name, "Score": score(state["pod"]["nonZeroRequests"], node)}
            for name, node in state["nodes"].items()]


if __name__ == "__main__":
    serve({"prioritize": prioritize})
