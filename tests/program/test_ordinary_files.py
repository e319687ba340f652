"""Files as people and their tools really write them: exports, saved sheets, manifests, and the wrong file."""

import gzip
import json
import shutil
import zlib

from support.program import ROOT
from support.recordings import BUNDLED, documents, lines
from support.traces import AMPLE, TraceTest

MIB, GIB = 1 << 20, 1 << 30


def node(name, labels=None, allocatable=None, **spec):
    return {"apiVersion": "v1", "kind": "Node", "spec": spec,
            "metadata": {"name": name, "labels": {"kubernetes.io/os": "linux", **(labels or {})}},
            "status": {"allocatable": {"cpu": "8", "memory": "16Gi", "pods": "110", **(allocatable or {})}}}


def pod_spec(cpu, **spec):
    return {"containers": [{"name": "c", "resources": {"requests": {"cpu": cpu}}}], **spec}


def pod(name, cpu="1", metadata=None, **spec):
    return {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": name, **(metadata or {})},
            "spec": pod_spec(cpu, **spec)}


def workload(kind, metadata, template, **spec):
    return {"apiVersion": "batch/v1" if "Job" in kind else "apps/v1", "kind": kind, "metadata": metadata,
            "spec": {"template": {"spec": template}, **spec}}


def autoscaler(least, *resources):
    return {"apiVersion": "autoscaling/v2", "kind": "HorizontalPodAutoscaler", "metadata": {"name": "web"},
            "spec": {"scaleTargetRef": {"kind": "Deployment", "name": "web"}, "minReplicas": least, "maxReplicas": 8,
                     "metrics": [{"type": "Resource", "resource": {
                         "name": name, "target": {"type": "Utilization", "averageUtilization": 50}}}
                         for name in resources]}}


class FileTest(TraceTest):
    def cluster(self, *objects):
        return "--cluster", self.write("c.json", json.dumps({"kind": "List", "items": objects})).name

    def trace(self, *rows):
        return "--trace", self.write("t.csv", "".join(row + "\n" for row in rows)).name

    def totals(self, *words):
        trace = self.described(*words)
        return trace["pods"], trace["cpu_milli"], trace["memory_bytes"], trace["gpu_milli"]

    def placed(self, *words):
        """From each pod's name to its node, or to None if it was never placed."""
        return {life[1]: life[3] for life in self.lives(*words)}


class ErrorValues(FileTest):
    VALUES = ("#N/A", "#VALUE!", "#REF!", "#DIV/0!", "#NAME?", "#NUM!", "#SPILL!", "#GETTING_DATA", "########", "#NV",
              "#WERT!", "#¡VALOR!", "#¿NOMBRE?", "#Н/Д", "#ЗНАЧ!", "#HIÁNYZIK", "Err:502")

    def test_a_row_that_begins_with_one_is_refused(self):
        for value in self.VALUES:
            with self.subTest(value):
                self.refused(f"t.csv:3: the time is '{value}'", "check",
                             *self.trace("time;name;cpu", "5;c;1", f"{value};a;1"))

    def test_one_is_no_name(self):
        self.refused("t.csv:2: the name is '#REF!'", "check", *self.trace("name,time,cpu", "#REF!,0,1"))
        self.refused("t.csv:2: the group is '#NV'", "check", *self.trace("time,cpu,group", "0,1,#NV"))

    def test_other_tables_refuse_them_too(self):
        machines = ("m_1,0,1,1,96,100,USING", "#N/A,0,1,1,96,100,USING")
        alibaba = ("name,cpu_milli,memory_mib,num_gpu,gpu_milli", "#N/A,1000,1024,0,0")
        for rows, flags in ((machines, ()), (alibaba, ()), (("JobID|Submit|Elapsed|AllocCPUS", "#N/A|0|1|1"), ()),
                            (("at,cpu", "#N/A,1"), ("--column", "time=at")),
                            (("state,time,cpu", "#N/A,0,1"), ("--set", "workload.mapping={only: {state: done}}"))):
            with self.subTest(rows[0]):
                self.refused("t.csv:2: the", "check", *self.trace(*rows), *flags)

    def test_one_in_a_column_that_is_not_read_does_no_harm(self):
        self.assertEqual(self.totals(*self.trace("remark,time,cpu", "#N/A,0,1", "fine,1,2")), (2, 3000, 0, 0))

    def test_a_mapping_may_translate_one(self):
        self.assertEqual(self.totals(*self.trace("time,cards", "0,#N/A", "0,two"), "--column",
                                     "gpu={column: cards, values: {'#N/A': 0, two: 2}}"), (2, 0, 0, 2000))

    def test_comments_are_still_comments(self):
        comments = ("# NOTE, THIS, IS ONE", "#TODO", "##########", "#5,old,1", "#old,1,1", "#")
        self.assertEqual(self.totals(*self.trace("time,name,cpu", *comments, "5,c,1")), (1, 1000, 0, 0))


class Filters(FileTest):
    def test_a_row_that_is_left_out_is_not_read(self):
        self.write("m.yaml", "columns: {time: at, duration: took, cpu: cores, priority: {column: class, "
                   "values: {high: 1}}}\nonly: {state: done}")
        rows = ("at,took,cores,class,state", "5,10,1,high,done", "2026-01-05,soon,#N/A,odd,waiting")
        self.assertEqual(self.times(*self.trace(*rows), "--mapping", "m.yaml", *AMPLE), {"pod-1": (5, 5, 15)})
        self.refused("t.csv:4: bad took 'soon'", "check", *self.trace(*rows, "6,soon,1,high,done"),
                     "--mapping", "m.yaml")

    def test_a_running_job_is_left_out_by_its_state(self):
        self.write("m.yaml", "columns: {time: Submit, start: Start, end: End}\nonly: {State: [COMPLETED]}")
        trace = self.trace("Submit|Start|End|State",
                           "2026-01-05T08:00:00|2026-01-05T08:00:00|2026-01-05T09:00:00|COMPLETED",
                           "2026-01-05T08:30:00|2026-01-05T08:30:00|Unknown|RUNNING")
        self.assertEqual(self.times(*trace, "--mapping", "m.yaml", *AMPLE), {"pod-1": (0, 0, 3600)})

    def test_the_gap_of_a_row_that_is_left_out_still_counts(self):
        self.write("m.yaml", "columns: {time: {column: gap, cumulative: true}, duration: took}\nonly: {state: done}")
        trace = self.trace("gap,took,state", "5,never,waiting", "7,1,done")
        self.assertEqual(self.times(*trace, "--mapping", "m.yaml", *AMPLE), {"pod-2": (12, 12, 13)})


class NativeNamesUnderAMapping(FileTest):
    FLAGS = ("--column", "time=at", "--column", "duration=took", "--column", "cpu=cores", *AMPLE)

    def test_a_name_that_often_means_something_else_is_refused(self):
        for name in ("Group", "group", "node", "Zone", "count", "Priority", "queue", "after", "template"):
            with self.subTest(name):
                self.refused(f"does not say what the column '{name}' means", "check",
                             *self.trace(f"at,took,cores,{name}", "0,10,1,2"), *self.FLAGS)

    def test_the_hint_gives_both_ways_out(self):
        trace = self.trace("at,took,cores,Group", "0,10,1,physics", "100,10,1,physics")
        hint = self.podsim("check", *trace, *self.FLAGS, status=2).stderr
        for column, ends in (("group=Group", [110, 110]), ('group={value: ""}', [10, 110])):
            self.assertIn(f"--column '{column}'", hint)
            self.assertEqual([life[6] for life in self.lives(*trace, *self.FLAGS, "--column", column)], ends)

    def test_a_column_that_only_filters_gets_no_other_meaning(self):
        self.refused("the column 'group' means", "check", *self.trace("at,took,cores,group", "0,10,1,physics"),
                     *self.FLAGS, "--set", "workload.mapping={only: {group: physics}}")

    def test_plain_names_need_no_mapping_and_are_named(self):
        words = (*self.trace("at,CPU,Memory,remark", "0,2,1Gi,x"), "--column", "time=at")
        self.assertEqual(self.totals(*words), (1, 2000, GIB, 0))
        warnings = self.podsim("check", *words).stderr
        self.assertIn("read as in a native trace: CPU, Memory", warnings)
        self.assertIn("leaves these columns unread: remark", warnings)

    def test_a_table_that_was_written_for_podsim_keeps_all_its_columns(self):
        trace = self.described(*self.trace("at,cpu,duration,group,count", "0,1,10,g,3"), "--column", "time=at")
        self.assertEqual((trace["pods"], trace["gangs"]), (3, 1))


EXPORT = [line.split("|") for line in """\
JobID|JobName|User|Group|Priority|State|Submit|Start|End|Elapsed|NNodes|AllocCPUS|ReqMem|AllocTRES
1|say "hi"|ann|lab|90|COMPLETED|@00:00|@00:05|2026-01-06T10:00:05|1-02:00:00|1|4|100Mc|cpu=4,mem=400M,node=1
1.batch|batch||||COMPLETED|@00:05|@00:05|2026-01-06T10:00:05|1-02:00:00|1|4|100Mc|cpu=4,mem=400M,node=1
1.0|srun||||COMPLETED|@00:05|@00:05|@01:05|00:01:00|1|4|100Mc|cpu=4,mem=400M,node=1
2|wide|bob|lab|10|TIMEOUT|@01:00|@02:00|@12:30|10:30|2|16|1.50Gn|cpu=16,gres/gpu:a100=4,gres/gpu=4,mem=3G,node=2
3_1|array|ann|lab|10|FAILED|@02:00|@02:00|@02:20|00:00:20|1|1|2G|cpu=1,gres/gpumem=8G,mem=2G,node=1
3_1.extern|extern||||COMPLETED|@02:00|@02:00|@02:20|00:00:20|1|1||cpu=1,mem=2G,node=1
3_[2-9%2]|array|ann|lab|10|PENDING|@02:00|Unknown|Unknown|00:00:00|1|0|2G|
4+0|het|bob|lab|10|COMPLETED|@03:00|@03:00|@04:00|00:01:00|1|2|1G|cpu=2,mem=1G,node=1
4+1|het|bob|lab|10|COMPLETED|@03:00|@03:00|@04:00|00:01:00|1|6|1G|cpu=6,mem=1G,node=1
4+1.0|srun||||COMPLETED|@03:00|@03:00|@04:00|00:01:00|1|6||cpu=6,mem=1G,node=1
5|early|ann|lab|10|CANCELLED by 123|@04:00|None|@05:00|00:00:00|1|0|1G|
6|older|ann|lab|10|CANCELLED by 123|@04:00|@05:00|@05:00|00:00:00|1|8|1Gn|
7|late|ann|lab|10|CANCELLED by 123|@05:00|@05:00|@05:40|00:00:40|1|1|0n|cpu=1,node=1
8|going|bob|lab|10|RUNNING|@06:00|2026-01-06T09:00:05|Unknown|01:00:00|1|1|1G|cpu=1,mem=1G,node=1
""".replace("@", "2026-01-05T08:").splitlines()]
# For each job of the export, its pods' arrival and end on an ample cluster.
EXPORTED_JOBS = [(0, 93600), (60, 690), (60, 690), (120, 140), (180, 240), (180, 240), (300, 340), (360, 3960)]


class Sacct(FileTest):
    def export(self, fields=EXPORT[0], ending=""):
        return self.trace(*("|".join(row[EXPORT[0].index(field)] for field in fields) + ending for row in EXPORT))

    def spans(self, *words):
        return sorted((life[4], life[6]) for life in self.lives(*words, *AMPLE))

    def job(self, **fields):
        fields = {"JobID": 1, "Submit": 0, "Elapsed": "00:01:00", **fields}
        return self.trace("|".join(fields), "|".join(map(str, fields.values())))

    def test_a_whole_export(self):
        for ending in ("", "|"):
            self.assertEqual(self.spans(*self.export(ending=ending)), EXPORTED_JOBS)
        self.assertEqual(self.totals(*self.export()), (8, 31000, 400 * MIB + 8 * GIB, 4000))
        trace = self.described(*self.export())
        self.assertEqual((trace["jobs"], trace["gangs"]), (6, 2))
        self.assertEqual(sorted(trace["formats"]["sacct"]["left_out"].values()), [3, 4])
        self.assertIn(("ann", "job-3_1"), [life[:2] for life in self.lives(*self.export(), *AMPLE)])
        self.assert_converts(*self.export(), *AMPLE)

    def test_fields_in_any_order_or_missing(self):
        for fields, gpu_milli in (("ReqMem AllocCPUS NNodes Elapsed Submit State JobID", 0),
                                  ("AllocTRES End Start Submit JobID", 4000),
                                  ("User Submit Elapsed AllocTRES", 4000)):
            with self.subTest(fields):
                self.assertEqual(self.spans(*self.export(fields.split())), EXPORTED_JOBS)
                self.assertEqual(self.totals(*self.export(fields.split())), (8, 31000, 400 * MIB + 8 * GIB, gpu_milli))

    def test_an_export_that_lacks_too_much_says_what(self):
        for fields, missing in (("JobID JobName AllocCPUS State", "(Submit)"), ("JobID Submit AllocCPUS", "(Elapsed"),
                                ("JobID Submit Elapsed", "(AllocTRES"),
                                ("JobName Submit Elapsed AllocCPUS", "no JobID to tell them")):
            with self.subTest(fields):
                self.refused(missing, "check", *self.export(fields.split()))

    def test_sizes(self):
        for fields, totals in (({"NNodes": 2, "NCPUS": 8, "ReqMem": "100Mc"}, (2, 8000, 800 * MIB, 0)),
                               ({"NNodes": 2, "NCPUS": 8, "ReqMem": "4Gn"}, (2, 8000, 8 * GIB, 0)),
                               ({"NNodes": 2, "ReqCPUS": 8, "ReqMem": "4G"}, (2, 8000, 4 * GIB, 0)),
                               ({"NCPUS": 1, "ReqMem": "0?"}, (1, 1000, 0, 0)),
                               ({"NNodes": "1K", "AllocCPUS": 2048}, (1024, 2048000, 0, 0)),
                               ({"NodeList": "n[01-03,07],big1", "AllocCPUS": 5}, (5, 5000, 0, 0)),
                               ({"ReqTRES": "cpu=2,gres/gpu:a=1,gres/gpu:b=2,mem=1T"}, (1, 2000, 1024 * GIB, 3000)),
                               ({"ReqTRES": "cpu=1", "AllocTRES": "cpu=64"}, (1, 64000, 0, 0)),
                               ({"NNodes": 2, "NCPUS": 2, "ReqGRES": "gpu:v100:2"}, (2, 2000, 0, 4000)),
                               ({"NNodes": 2, "NCPUS": 2, "AllocGRES": "gpu:4"}, (2, 2000, 0, 4000))):
            with self.subTest(fields):
                self.assertEqual(self.totals(*self.job(**fields)), totals)
        self.refused("t.csv:2: bad ReqMem '4X'", "check", *self.job(ReqMem="4X"))

    def test_dates_that_a_spreadsheet_turned_into_numbers_are_refused(self):
        self.refused("Submit '46027.3375' is a spreadsheet's", "check", *self.job(Submit=46027.3375, AllocCPUS=1))

    def test_whole_cores_and_cards_are_shared_out_in_one_gang(self):
        trace = self.described(*self.job(AllocTRES="cpu=10,gres/gpu=5,node=3"))
        self.assertEqual((trace["pods"], trace["cpu_milli"], trace["gpu_milli"], trace["jobs"]), (3, 10000, 5000, 1))
        self.assertEqual((trace["percentiles"]["cpu"]["p0"], trace["percentiles"]["cpu"]["p100"]), (3, 4))

    def test_group_and_priority_are_slurms(self):
        trace = self.trace("JobID|Group|Priority|Submit|Elapsed|AllocCPUS",
                           "101|physics|1|2026-01-05T08:00:00|00:10:00|4",
                           "102|physics|9|2026-01-05T08:05:00|00:10:00|4")
        columns = ("--column", "time=Submit", "--column", "duration=Elapsed", "--column", "cpu=AllocCPUS",
                   "--column", "name=JobID", "--set", "cluster.pools.g={count: 1, cpu: 4}")
        self.assertEqual(self.times(*trace, *columns), {"101": (0, 0, 600), "102": (300, 600, 1200)})
        self.assertEqual(self.times(*trace, *columns, "--column", "priority=Priority")["101"][2], 330)

    def test_named_columns_are_read_as_slurm_spells_them(self):
        words = (*self.trace("Submit|Elapsed|ReqMem|Timelimit", "2026-01-05T08:00:00|1-02:00:00|100Mc|30:00"),
                 "--column", "time=Submit")
        self.assertEqual(self.spans(*words, "--column", "duration=Elapsed"), [(0, 93600)])
        self.assertEqual(self.spans(*words, "--column", "duration=Timelimit"), [(0, 1800)])
        self.assertEqual(self.totals(*words, "--column", "memory=ReqMem"), (1, 0, 100 * MIB, 0))
        self.assertEqual(self.totals(*words, "--column", "cpu={value: 4}"), (1, 4000, 400 * MIB, 0))

    def test_a_mapping_that_only_filters_is_laid_over_it(self):
        self.write("m.yaml", "only: {State: CANCELLED}")
        self.assertEqual(self.spans(*self.export(), "--mapping", "m.yaml"), [(0, 40)])

    def test_exports_may_overlap_and_jobs_may_be_requeued(self):
        header, first, again = "JobID|Submit|Elapsed|AllocCPUS", "1|0|00:10|1", "1|50|00:20|1"
        self.assertEqual(self.times(*self.trace(header, first, header, first, again), *AMPLE),
                         {"job-1": (0, 0, 10), "job-1-run2": (50, 50, 70)})

    def test_a_job_name_may_hold_the_separator(self):
        for ending in ("", "|"):
            trace = self.trace("JobName|JobID|Submit|Elapsed|AllocCPUS" + ending, "#a|b|7|0|00:10|2" + ending)
            self.assertEqual(self.times(*trace, *AMPLE), {"job-7": (0, 0, 10)})
        self.refused("t.csv:2: this row has 7 cells", "check",
                     *self.trace("JobName|JobID|Submit|Elapsed|AllocCPUS|Comment", "a|b|7|0|00:10|2|"))

    def test_days_before_a_clock_are_read_in_any_table(self):
        self.assertEqual(self.spans(*self.trace("time,cpu,duration", "0,1,2-00:00:01")), [(0, 172801)])
        self.refused("hours and minutes, or minutes and seconds", "check", *self.trace("time,cpu,duration", "0,1,1:30"))


class Manifests(FileTest):
    def test_objects_with_one_generate_name_are_all_made(self):
        for kind in ("Job", "Deployment", "ReplicaSet", "StatefulSet", "DaemonSet"):
            with self.subTest(kind):
                cluster = self.cluster(node("n"), *[workload(kind, {"generateName": "work-"}, pod_spec("1"))] * 3)
                placed = self.placed(*cluster)
                self.assertEqual(list(placed.values()), ["n"] * 3)
                self.assertTrue(all(name.startswith("work-") for name in placed))
                self.assert_converts(*cluster)

    def test_nodes_may_have_a_generate_name(self):
        nameless = {**node(""), "metadata": {"generateName": "n-"}}
        self.assertEqual(self.json("check", *self.cluster(nameless, nameless))["nodes"]["count"], 2)

    def gpu_node(self, name, model):
        return node(name, {"alibabacloud.com/gpu-card-model": model}, {"alibabacloud.com/gpu-count": "2"})

    def annotations(self, **values):
        return {"annotations": {"alibabacloud.com/gpu-" + key.replace("_", "-"): str(value)
                                for key, value in values.items()}}

    def test_alibabas_annotations_ask_for_gpus(self):
        for values, running in (({"count": 1, "milli": 1000}, 2), ({"count": 2}, 1), ({"count": 1, "milli": 500}, 4),
                                ({"count": 1, "milli": 600}, 2), ({"count": 0, "milli": 0}, 5)):
            with self.subTest(values):
                cluster = self.cluster(self.gpu_node("n", "T4"),
                                       *(pod(f"p{i}", metadata=self.annotations(**values)) for i in range(5)))
                self.assertEqual(list(self.placed(*cluster).values()).count("n"), running)
                self.assert_converts(*cluster)

    def test_alibabas_annotations_choose_a_model_and_may_be_on_a_workload(self):
        metadata = {"name": "web", **self.annotations(count=1, milli=1000, card_model="V100|A10")}
        cluster = self.cluster(self.gpu_node("t4", "T4"), self.gpu_node("a10", "A10"),
                               workload("ReplicaSet", metadata, pod_spec("1"), replicas=3))
        self.assertCountEqual(self.placed(*cluster).values(), ["a10", "a10", None])


class CheckAgreesWithRun(FileTest):
    def daemon_set(self, name, cpu, **spec):
        return workload("DaemonSet", {"name": name}, pod_spec(cpu, **spec))

    def test_daemon_sets_count_only_where_they_run(self):
        daemons = (self.daemon_set("linux", "150m", nodeSelector={"kubernetes.io/os": "linux"}),
                   self.daemon_set("windows", "500m", nodeSelector={"kubernetes.io/os": "windows"}))
        tainted = node("t", taints=[{"key": "k", "effect": "NoSchedule"}])
        for nodes, most, pods in (((), 150, 0), ((node("a"), node("b")), 150, 2), ((tainted,), 0, 0),
                                  ((node("a"), tainted, node("w", {"kubernetes.io/os": "windows"})), 500, 2)):
            with self.subTest(nodes):
                cluster = self.cluster(*nodes, *daemons)
                found = self.json("check", *cluster)
                self.assertEqual(found["daemon_sets"]["cpu_milli"], most)
                self.assertEqual(found["daemon_sets_on_all_nodes"]["pods"], pods)
                self.assertEqual(len(self.lives(*cluster)), pods)

    def test_pods_that_a_run_leaves_out_are_not_bound(self):
        cluster = self.cluster(node("n"), pod("here", nodeName="n"), pod("away", "3", nodeName="gone"), pod("new"),
                               pod("ending", metadata={"deletionTimestamp": "2026-01-01T00:00:00Z"}))
        for flags, counts in (((), [1, 1, 2]), (("--repack",), [0, 3, 1])):
            pods = self.json("check", *cluster, *flags)["pods"]
            self.assertEqual([pods[key]["count"] for key in ("bound", "pending", "left_out")], counts)
            self.assertEqual(len(self.lives(*cluster, *flags)), counts[0] + counts[1])
        self.assertIn("1 of a node that is not in the cluster", self.podsim("check", *cluster).stdout)

    def test_replicas_are_those_that_a_run_starts_with(self):
        owned = {"ownerReferences": [{"kind": "ReplicaSet", "name": "api", "controller": True}]}
        cluster = self.cluster(node("n"), workload("Deployment", {"name": "web"}, pod_spec("1")), autoscaler(3, "cpu"),
                               pod("api-a", metadata=owned, nodeName="n"), pod("api-b", metadata=owned, nodeName="x"))
        self.assertEqual(self.json("check", *cluster)["workloads"]["pods"], 5)
        self.assertEqual(len(self.lives(*cluster)), 5)


class SavedOutput(FileTest):
    WARNINGS = (b"Warning: v1 Endpoints is deprecated in v1.33+: use EndpointSlice\n"
                b"E0105 09:30:00.123456   77 memcache.go:287] couldn't get resource list\n")

    def setUp(self):
        super().setUp()
        shutil.copytree(BUNDLED, self.folder / "r")
        self.watch = gzip.decompress((BUNDLED / "pods.json.gz").read_bytes())

    def recorded(self, data):
        self.write("r/pods.json.gz", data)
        found = self.json("check", "--trace", "r")
        return found["recording"], found["warnings"]

    def test_kubectls_warnings_are_passed_over(self):
        middle = self.watch.index(b"\n{", len(self.watch) // 2) + 1
        self.assertEqual(self.recorded(self.WARNINGS + self.watch[:middle] + self.WARNINGS + self.watch[middle:]),
                         self.recorded(self.watch))
        dump = gzip.decompress((ROOT / "scenarios/shop/dump.json.gz").read_bytes())
        self.assertEqual(*(self.json("check", "--cluster", self.write("d.json", data))
                           for data in (self.WARNINGS + dump, dump)))

    def test_documents_may_be_joined_into_one_list(self):
        joined = json.dumps(list(documents(BUNDLED / "pods.json.gz")))
        self.assertEqual(self.recorded(joined), self.recorded(self.watch))
        lists = [{"kind": "List", "items": [node("a"), node("b")]}, {"kind": "PodList", "items": [pod("p")]}]
        found = self.json("check", "--cluster", self.write("d.json", json.dumps(lists)))
        self.assertEqual(found["objects_read"], {"Node": 2, "Pod": 1})

    def test_lines_keep_their_numbers_after_a_warning(self):
        self.refused("d.json:4: bad JSON", "check", "--cluster", self.write("d.json", self.WARNINGS + b'{"a":\n]'))

    def test_a_gzipped_watch_is_used_up_to_a_cut(self):
        packed = (BUNDLED / "pods.json.gz").read_bytes()
        for length in (len(packed) // 2, 8000):
            recording, warnings = self.recorded(packed[:length])
            self.assertEqual((recording, warnings), self.recorded(zlib.decompressobj(31).decompress(packed[:length])))
            self.assertIn("what came before is used", " ".join(warnings))

    def test_other_gzipped_files_must_be_whole(self):
        table = gzip.compress(("time,cpu\n" + "".join(f"{i},1\n" for i in range(5000))).encode())
        self.refused("cut short", "check", "--trace", self.write("t.csv.gz", table[:len(table) // 2]))
        dump = (ROOT / "scenarios/shop/dump.json.gz").read_bytes()
        self.refused("cut short", "check", "--cluster", self.write("d.json.gz", dump[:len(dump) // 2]))

    def test_utf16_is_named(self):
        watch = self.watch[:5000].decode()
        for flag, name, text in (("--trace", "w.json", watch), ("--trace", "t.csv", "time,cpu\n0,1\n"),
                                 ("--cluster", "n.csv", "name,cpu\nn,1\n"),
                                 ("--cluster", "d.json", lines([node("a"), node("b")]))):
            for encoding in ("utf-16-le", "utf-16-be"):
                with self.subTest(name, encoding=encoding):
                    self.refused("is UTF-16", "check", flag, self.write(name, ("\ufeff" + text).encode(encoding)))


class RealCauses(FileTest):
    def test_a_file_of_another_kind_is_called_what_it_is(self):
        for cause, text in (
                ("'kubectl describe'", "Name:    n0\nRoles:   <none>\nAnnotations:  a/x: 1\n              a/y: 2\n"),
                ("'kubectl describe'", "Name:       web\nNamespace:  shop\n"),
                ("'kubectl get'", "NAME   STATUS   ROLES\nn0     Ready    <none>\n"),
                ("a message from kubectl", "error: You must be logged in to the server (Unauthorized)\n"),
                ("one scrape", "# TYPE kube_node_info gauge\nkube_node_info{node=\"n0\"} 1\n"),
                ("one scrape", "kube_node_info{node=\"n0\"} 1\n"),
                ("a GKE audit log as CSV", "insertId,protoPayload.methodName,protoPayload.resourceName\na,b,c\n"),
                ("columns of fixed width", "JobID    AllocCPUS\n-------- ---------\n1                4\n"),
                ("Markdown", "```json\n{}\n```\n"),
                ("JSON under a comment", "// exported today\n" + json.dumps(node("n"), indent=2)),
                ("workbook", b"PK\x03\x04\x14\x00\xff"),
                ("zstd", b"\x28\xb5\x2f\xfd\x04\x00")):
            for flag in ("--cluster", "--trace"):
                with self.subTest(cause, flag=flag):
                    self.refused(cause, "check", flag, self.write("saved.txt", text))

    def test_an_empty_trace_is_called_empty(self):
        self.refused("t.csv:1: this file is empty", "check", *self.trace())

    def scale(self, *resources):
        template = pod_spec("500m")
        template["containers"][0]["resources"]["requests"]["memory"] = "1Gi"
        template["containers"].append({"name": "proxy", "resources": {"requests": {"memory": "1Gi"}}})
        cluster = self.cluster(node("n"), workload("Deployment", {"name": "web"}, template, replicas=2),
                               autoscaler(2, *resources))
        demand = json.dumps({name: {"cpu": 2, "memory": "4Gi"}[name] for name in resources})
        warnings = self.podsim("run", *cluster, "--set", f"controllers.web.demand={demand}", "--until", "10m").stderr
        return warnings, self.query("SELECT count(*) FROM pods")[0][0]

    def test_an_autoscaler_without_a_working_metric_cannot_scale_up(self):
        warnings, pods = self.scale("cpu")
        self.assertIn("a container has no such request (proxy); it has no metric that works", warnings)
        self.assertEqual(pods, 2)

    def test_an_autoscaler_with_another_metric_can(self):
        warnings, pods = self.scale("cpu", "memory")
        self.assertIn("never scales down, though its other metrics can scale it up", warnings)
        self.assertEqual(pods, 4)
