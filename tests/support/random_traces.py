"""Random traces for a RandomCluster. Each function returns its files by name, and the settings that read them."""

import csv
import io
import json

from support.random_objects import NAMESPACES, stamp

LENGTH = 1500


def table(rows, header=True):
    text = io.StringIO()
    writer = csv.DictWriter(text, list(dict.fromkeys(key for row in rows for key in row)), lineterminator="\n")
    if header:
        writer.writeheader()
    writer.writerows(rows)
    return text.getvalue()


def pod_row(cluster, name, time, earlier):
    dice = cluster.dice
    template, namespace = dice.choice(cluster.templates) if cluster.templates and dice.chance() else ("", "")
    row = {"time": time, "event": "pod", "name": name, "template": template,
           "namespace": namespace or dice.choice(NAMESPACES),
           **dice.some(0.3 if template else 0.95, cpu=dice.pick("300m", 1, 2, 3), memory=dice.pick("1Gi", "7G")),
           **dice.pick({}, {"end": time + 400}, *[{"duration": dice.pick(45.125, 200, "10m")}] * 4),
           **dice.some(0.2, count=dice.randint(2, 4), priority=dice.pick(-5, 700), cpu_usage="700m",
                       memory_usage="2Gi"),
           **dice.some(0.1, zone=dice.pick("east", "east|west"), node=dice.choice(cluster.node_names), queue="night",
                       input_nodes="|".join(cluster.node_names[:2]) + " " + cluster.node_names[-1], input_size="3Gi")}
    if cluster.uses("gpus"):
        row.update(gpu=dice.pick(1, 0.25, 0.6), **dice.some(0.3, gpu_models="T4"))
    if cluster.uses("gangs"):
        row["group"] = dice.pick("crew", "pair", "trio")
        row.update(dice.some(min_members=2))
    parents = [other["name"] for other in earlier if other["namespace"] == row["namespace"] and "duration" in other]
    if parents and dice.chance(0.3):
        row["after"] = " ".join(dice.sample(parents, min(2, len(parents))))
    return row


def node_rows(cluster):
    dice = cluster.dice
    for number in range(dice.pick(0, 0, 1, 2)):
        yield {"time": dice.pick(0, dice.randint(1, 600)), "event": "node-join", "name": f"joined-{number}",
               **dice.pick({"cpu": 6, "memory": "24Gi", "pods": 9}, {"template": cluster.node_names[0]}),
               **dice.some(0.4, zone="west", gpu=2, duration=700)}
    for _ in range(dice.pick(0, 1, 3)):
        event = dice.pick("fail", "recover", "cordon", "drain", "uncordon", "update", "remove")
        more = {"cpu": 5, "memory": "20Gi"} if event == "update" else dice.some(duration=450)
        yield {"time": dice.randint(0, LENGTH), "event": f"node-{event}", "name": dice.choice(cluster.node_names),
               **more}


def native(cluster):
    dice, pods = cluster.dice, []
    for number, time in enumerate(sorted(dice.pick(0, dice.randint(0, LENGTH), dice.randint(0, LENGTH))
                                         for _ in range(24))):
        pods.append(pod_row(cluster, f"task-{number}", time, pods))
    deletions = [{"time": pod["time"] + 150, "event": "pod-delete", "name": pod["name"],
                  **dice.some(namespace=pod["namespace"])} for pod in pods if "count" not in pod and dice.chance(0.1)]
    rows = [*pods, *deletions, *node_rows(cluster), {"time": LENGTH + dice.pick(0, 600), "event": "end"}]
    if dice.chance():
        dice.shuffle(rows)
    for row in rows if dice.chance(0.3) else ():
        row.update({key: stamp(row[key]) for key in ("time", "end") if key in row})
    return {"trace.csv": table(rows)}, {}


def swf(cluster):
    dice = cluster.dice
    jobs = [f"{number} {number * 70} 5 {dice.randint(20, 500)} {dice.randint(1, 7)} -1 -1 -1 600 "
            f"{dice.pick(-1, 500000)} 1 {dice.pick(-1, 1, 2)} 1 -1 -1 -1 {dice.pick(-1, -1, number - 1)} -1\n"
            for number in range(1, 20)]
    header = "; MaxNodes: 3\n; MaxProcs: 12\n"
    return {"log.swf": header + "".join(jobs)}, {"assume": {"processorsPerPod": dice.pick(1, 2)}}


def mapped(cluster):
    dice = cluster.dice
    rows = [{"job": number, "submitted": number * 70500, "cores": dice.pick(50, 200, 333),
             "elapsed": dice.randint(1, 9),
             "workers": dice.randint(1, 3), "class": dice.pick("high", "low")} for number in range(20)]
    columns = {"name": {"column": "job", "prefix": "job-"}, "time": "submitted:ms", "count": "workers",
               "cpu": {"column": "cores", "unit": "%", "total": dice.chance()}, "duration": "elapsed:m",
               "priority": {"column": "class", "values": {"high": 10, "*": 0}}}
    return {"jobs.csv": table(rows)}, {"mapping": {"columns": columns, "gangs": dice.chance()}}


def google_2011(cluster):
    dice, tasks = cluster.dice, []
    for task in range(16):
        second, sizes = dice.pick(0, dice.randint(601, 600 + LENGTH)), f"{dice.pick(0, 9)},{dice.pick(0.1, 0.3)},0.1,0"
        steps = (second, 0), (second and second + 5, 1), (max(second, 600) + dice.randint(30, 700), dice.pick(4, 5))
        apart = dice.pick(0, 1)
        tasks += [(time,
                   f"{time * 10**6},,{task // 3},{task},{dice.pick(5, 6) if kind else ''},{kind},u,0,{sizes},{apart}\n")
                  for time, kind in steps]
    machines = "0,5,0,,0.5,0.5\n0,6,0,,1,1\n900000000,5,1,,0.5,0.5\n990000000,5,0,,0.5,0.5\n1200000000,6,2,,0.75,1\n"
    return {"machine_events/part-00000-of-00001.csv": machines,
            "task_events/part-00000-of-00500.csv": "".join(row for _, row in sorted(tasks))}, {}


def alibaba_2018(cluster):
    dice = cluster.dice
    tasks = [f"{name},{dice.randint(1, 3)},j_{job},1,Terminated,{start},{start + dice.randint(10, 200)},100,0.5\n"
             for job in range(6) for step, name in enumerate(("M1", "M2", "R3_1_2", "R4_2"))
             for start in [1 + 250 * job + 20 * step]]
    dice.shuffle(tasks)
    return {"machine_meta.csv": "m_1,0,1,2,4,100,USING\nm_2,50,1,,4,100,USING\n", "batch_task.csv": "".join(tasks)}, {}


def alibaba_2023(cluster):
    dice = cluster.dice
    pods = [{"name": f"openb-pod-{number}", "cpu_milli": dice.pick(500, 2000), "memory_mib": 2048, "num_gpu": 1,
             "gpu_milli": dice.pick(250, 500, 1000), "gpu_spec": dice.pick("", "T4", "T4|A100"), "qos": "LS",
             "pod_phase": "Running", "creation_time": 70 * number, "deletion_time": 70 * number + dice.randint(50, 900),
             "scheduled_time": 70 * number + 3} for number in range(20)]
    nodes = [{"sn": f"openb-node-{model}", "cpu_milli": 8000, "memory_mib": 32768, "gpu": 2, "model": model}
             for model in ("T4", "A100")]
    return {"pods.csv": table(pods), "../nodes.csv": table(nodes)}, {}


def alibaba_2025(cluster):
    dice = cluster.dice
    rows = [{"instance_sn": f"instance_{number}", "role": "HN", "app_name": f"app_{number % 3}", "cpu_request": 1,
             "cpu_limit": 1, "gpu_request": dice.pick(0, 0, 1), "gpu_limit": 1, "rdma_request": dice.pick(0, 0, 25),
             "rdma_limit": 25, "memory_request": 1.5, "memory_limit": 1.5, "disk_request": dice.pick(0, 0, 10),
             "disk_limit": 20, "max_instance_per_node": (-1, 1, 2)[number % 3], "creation_time": 80 * number or "",
             "scheduled_time": 80 * number or "", "deletion_time": dice.pick("", 80 * number + 300)}
            for number in range(18)]
    return {"instances.csv": table(rows)}, {}


def with_faults(cluster):
    """A native trace, with InfiniteHBD's faults laid over it."""
    faults = [{"node_id": node, "event_time": day, "event_type": f"fault_{edge}", "fault_type": {"Level": "Hardware"}}
              for node in "ab" for start in [cluster.dice.randint(1, 9) / 1000]
              for day, edge in ((start, "start"), (start + 0.005, "end"))]
    return {**native(cluster)[0],
            "faults.json": json.dumps(sorted(faults,
                                             key=lambda fault: fault["event_time"]))}, {"assume": {"observedNodes": 2}}


def generated(cluster):
    dice, streams = cluster.dice, {}
    for name in dice.sample(("batch", "serve", "train-x"), dice.randint(1, 3)):
        streams[name] = {
            "perHour": 30, "cpu": [0.5, 1, 2], "memory": {"distribution": "uniform", "min": "1Gi", "max": "6Gi"},
            **dice.some(0.8, duration={"distribution": "exponential", "mean": "4m"}),
            **dice.some(0.3, atStart=2, count=[2, 3], gang=True, service=True, priority=[0, 50], queue="night",
                        namespace=list(NAMESPACES), input={"sets": 3, "copies": 1}, gpu=[0, 0.5, 1])}
        if cluster.templates and dice.chance(0.4):
            streams[name].update(zip(("template", "namespace"), dice.choice(cluster.templates)))
    return {}, {"generate": {"length": LENGTH, "streams": streams,
                             **dice.some(0.3, failures={"mtbf": "1h", "repair": "7m"})}}


def no_trace(_):
    return {}, {}


TRACES = (*[native] * 7, *[generated] * 3, *[no_trace] * 2, swf, swf, mapped, google_2011, alibaba_2018, alibaba_2023,
          alibaba_2025, with_faults)
