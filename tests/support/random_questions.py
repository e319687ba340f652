"""Small random scenarios in which policies differ in what they serve, each a random combination of features."""

import os
import random

from support.objects import cron_job, deployment, dumped_pod, job, listing, node

POLICIES = ("default", "most-allocated", "fifo", "first-fit", "random", "volcano", "coscheduling")


def seeds(usual):
    """PODSIM_TEST_SEEDS=FIRST-LAST chooses others."""
    first, last = map(int, os.environ.get("PODSIM_TEST_SEEDS", f"1-{usual}").split("-"))
    return range(first, last + 1)


class Question:
    """`files` maps names to texts. The scenario in `settings` has no variants yet."""

    def __init__(self, seed, with_controllers=True):
        self.chance = chance = random.Random(seed)
        self.cpu, count = chance.choice((4, 8)), chance.randint(2, 4)
        self.objects = [node(f"n{n}", self.cpu) for n in range(count)]
        self.rows = [{"time": 0, "name": f"service{n}", "cpu": 1} for n in range(chance.randint(0, count))]
        self.settings = {"cluster": {"files": ["cluster.json"]}, "workload": {"traces": ["trace.csv"]}}
        has_priorities, has_gangs, has_ends = (chance.random() < 0.4 for _ in range(3))
        for n in range(chance.randint(4, 25)):
            row = {"time": chance.randint(1, 600), "name": f"job{n}", "cpu": chance.choice((1, 2, 3, self.cpu)),
                   "duration": chance.choice((5, 60, 300, 2000)),
                   "priority": chance.choice((0, 5)) if has_priorities else 0}
            if has_gangs and chance.random() < 0.3:
                row.update(group=f"gang{n}", count=2)
            elif has_ends and chance.random() < 0.3:
                row["end"] = row["time"] + 100 + row.pop("duration")
            self.rows.append(row)
        if chance.random() < 0.3:
            self.objects.append(dumped_pod("running", 1, "n0"))
        if with_controllers and chance.random() < 0.4:
            self.objects += chance.sample([deployment("web", 2, 1), job("etl", 2, 100, completions=3, parallelism=2),
                                           cron_job("tick", "*/5 * * * *", 1, 30)], chance.randint(1, 3))
        if chance.random() < 0.25:
            self.settings["until"] = chance.randint(300, 3000)
        if chance.random() < 0.25:
            self.settings["events"] = [{"at": chance.randint(1, 250), chance.choice(("fail", "drain")): "n1",
                                        "for": 400}]
        pool = {"pricePerHour": 0.5} if chance.random() < 0.5 else {}
        if pool and chance.random() < 0.5:
            pool.update(min=1, max=count + 1)
        self.settings["cluster"]["pools"] = {"default": pool}
        self.policies = chance.sample(POLICIES, 2)

    @property
    def files(self):
        columns = "time", "name", "cpu", "duration", "end", "priority", "group", "count"
        lines = [columns, *([str(row.get(column, "")) for column in columns] for row in self.rows)]
        return {"cluster.json": listing(*self.objects), "trace.csv": "".join(",".join(line) + "\n" for line in lines)}
