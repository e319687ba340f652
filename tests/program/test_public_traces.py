"""Small files in the publishers' layouts."""

import gzip
import json
import tarfile

from support.traces import AMPLE, TraceTest

GIB = 1 << 30
MACHINES = "0,5,0,,0.5,0.5\n0,6,0,,1,1\n700000000,5,1,,0.5,0.5\n720000000,5,0,,0.5,0.5\n9000000000,6,1,,1,1\n"
TASKS = ["0,,7,0,,0,u,0,9,0.25,0.125,0,0\n0,,7,0,6,1,u,0,9,0.25,0.125,0,0\n"
         "610000000,,8,0,,0,v,0,0,1.526e-05,0.5,0,1\n610000000,,8,1,,0,v,0,0,0.125,0.125,0,1\n"
         "615000000,,8,0,6,1,v,0,0,1.526e-05,0.5,0,1\n615000000,,8,1,5,1,v,0,0,0.125,0.125,0,1\n"
         "620000000,,8,1,5,2,v,0,0,0.125,0.125,0,1\n620000000,,8,1,,0,v,0,0,0.125,0.125,0,1\n",
         "630000000,,8,1,5,1,v,0,0,0.125,0.125,0,1\n645000000,,8,0,6,4,v,0,0,1.526e-05,0.5,0,1\n"
         "650000000,,8,1,5,4,v,0,0,0.125,0.125,0,1\n800000000,,7,0,6,5,u,0,9,0.25,0.125,0,0\n"
         "9223372036854775807,,9,0,,0,u,0,9,0.25,0.125,0,0\n"]
MACHINE_META = "m_1,0,1,2,96,100,USING\nm_2,50,1,,96,100,USING\nm_1,60,1,2,96,100,USING\n"
BATCH_TASKS = ("M1,2,j_1,1,Terminated,100,110,100,0.5\nR2_1,1,j_1,1,Terminated,105,130,50,1\n"
               "task_abc=,1,j_2,1,Terminated,120,125,100,1\nM1,,j_3,1,Waiting,0,0,,\n")
INSTANCES = ("instance_sn,role,app_name,cpu_request,cpu_limit,gpu_request,gpu_limit,rdma_request,rdma_limit,"
             "memory_request,memory_limit,disk_request,disk_limit,max_instance_per_node,creation_time,"
             "scheduled_time,deletion_time\n"
             "i1,HN,a,8,8,1,1,25,25,1.5,1.5,10,20,2,,,\ni2,HN,a,8,8,1,1,25,25,2,2,10,20,2,,,40.0\n"
             "i3,CN,a,8,8,0,0,1,1,2,2,10,20,2,10.0,11.0,90.0\n")


def job(number, submitted, ran, processors, status=1, memory=-1, preceding=-1):
    return f"{number:4} {submitted} 5 {ran} {processors} -1 -1 -1 -1 {memory} {status} 3 1 -1 -1 -1 {preceding} -1\n"


SWF = ("; Version: 2.2\n; MaxNodes: 2\n; MaxProcs: 4\n" + job(1, 0, 100, 3, memory=1024) + job(2, 10, 50, 2) +
       job(3, 20, -1, 1) + job(4, 20, 5, 1, status=2) + job(5, 30, 5, 1, preceding=1))


def fault(node, day, kind, level="Hardware"):
    return {"node_id": node, "event_time": day, "event_type": f"fault_{kind}", "fault_type": {"Level": level}}


FAULTS = json.dumps([fault("a", 1, "start"), fault("a", 1.5, "start", "Other"), fault("a", 2, "end"),
                     fault("b", 2.5, "start"), fault("a", 3, "end", "Other"), fault("b", 4, "end")])


class Google(TraceTest):
    def setUp(self):
        super().setUp()
        self.write("g/machine_events/part-00000-of-00001.csv.gz", gzip.compress(MACHINES.encode()))
        for number, part in enumerate(TASKS):
            self.write(f"g/task_events/part-0000{number}-of-00500.csv.gz", gzip.compress(part.encode()))

    def test_a_task_runs_for_as_long_as_it_ran_across_parts_and_evictions(self):
        lives = {life[1]: life[3:7] for life in self.lives("--trace", "g")}
        self.assertEqual(lives["7-0"], ("m-6", 0, 0, 200))
        self.assertEqual((lives["8-0"][1:], lives["8-1"][1:]), ((10, 10, 40), (10, 10, 35)))
        self.assertNotEqual(lives["8-0"][0], lives["8-1"][0])

    def test_sizes_follow_the_assumed_machine_and_tiny_requests_survive(self):
        self.assertEqual(self.described("--trace", "g")["cpu_milli"], 16000 + 1 + 8000)
        checked = self.json("check", "--trace", "g", "--assume", "machineCpu=8", "--assume", "machineMemory=8Gi")
        self.assertEqual((checked["nodes"]["cpu_milli"], checked["nodes"]["memory_bytes"]), (12000, 12 * GIB))
        self.refused("machineCpu", "check", "--trace", "g", "--assume", "machineCpus=8")

    def test_rows_that_are_left_out_are_counted(self):
        report = self.described("--trace", "g")["formats"]["google-2011"]
        self.assertEqual((report["rows"], sorted(report["left_out"].values())), (18, [1, 1, 1]))

    def test_evictions_can_be_replayed(self):
        times = self.times("--trace", "g", "--assume", "evictionsEndTasks=true")
        self.assertEqual((times["8-1"], times["8-1-2"]), ((10, 10, 15), (20, 20, 40)))

    def test_parts_out_of_order_and_lookalikes_are_refused(self):
        self.refused("earlier than the one before", "check", "--trace", "g/task_events/part-00001-of-00500.csv.gz",
                     "--trace", "g/task_events/part-00000-of-00500.csv.gz")
        self.refused("above 1", "check", "--trace", self.write("other.csv", "0,5,0,,16,64\n"))
        self.refused("other.csv", "check", "--trace", self.write("other.csv", "0,5,0,,0.5,0.5,7\n"))

    def test_a_table_without_a_header_may_be_saved_by_a_spreadsheet(self):
        saved = MACHINES.replace(",5,", ",5.0,").replace(",", ";").replace("\n", ";;\r\n")
        self.assertEqual(self.described("--trace", self.write("saved.csv", "Machines\r\n" + saved)),
                         self.described("--trace", "g/machine_events"))
        self.refused("bad.csv:1: bad cpus", "check", "--trace", self.write("bad.csv", MACHINES.replace("0.5", "?", 1)))

    def test_a_table_with_a_header_of_its_own_is_not_taken_for_machines(self):
        self.write("t.csv", "time,duration,priority,name,cpu,gpu\n0,100,0,,1,1\n60,200,0,,0.5,0\n")
        self.assertEqual(self.described("--trace", "t.csv")["pods"], 2)
        self.refused("--column", "check", "--trace", self.write("other.csv", "0,1,0,web,1,0.5\n"))

    def test_a_task_that_waits_again_after_an_eviction_has_not_ended(self):
        rows = "".join(f"{second}000000,,7,0,,{event},u,0,9,0.25,0.125,0,0\n"
                       for second, event in ((601, 0), (602, 1), (700, 2), (701, 0)))
        self.assertEqual(self.described("--trace", self.write("t.csv", rows))["pods_without_end"], 1)

    def test_missing_parts_are_warned_of_and_other_tables_skipped(self):
        self.write("g/job_events/part-00000-of-00500.csv", "0,,7,0,u,0,name,logical\n")
        self.assertNotIn("parts are missing", self.podsim("check", "--trace", "g").stderr)
        self.write("g/task_events/part-00009-of-00500.csv", "90000000000,,2,0,,0,u,0,0,0.1,0.1,0,0\n")
        self.assertRegex(self.podsim("check", "--trace", "g").stderr, "(?s)parts are missing.*skipped: 1")

    def test_tasks_without_requests_are_counted(self):
        rows = "0,2,7,0,,0,u,0,9,,,,\n0,2,7,1,,0,u,0,9,,,,\n0,,7,1,6,1,u,0,9,0.25,0.125,0,0\n"
        self.assertIn("1 of Google's tasks", self.podsim("check", "--trace", self.write("t.csv", rows)).stderr)

    def test_it_converts(self):
        self.assert_converts("--trace", "g")


class Alibaba2018(TraceTest):
    def setUp(self):
        super().setUp()
        self.inputs = ("--trace", self.write("m.csv", MACHINE_META), "--trace", self.write("t.csv", BATCH_TASKS))

    def test_a_task_waits_for_every_instance_of_its_parents(self):
        times = self.times(*self.inputs)
        self.assertEqual(sorted(times.values()), [(100, 100, 110)] * 2 + [(110, 110, 130), (120, 120, 125)])
        late = self.times("--trace", "t.csv", "--set", "cluster.pools.p={count: 1, cpu: 1, memory: 1Ti}")
        self.assertGreaterEqual(late["j_1-R2_1"][0], 120)
        self.assertEqual(self.times(*self.inputs, "--assume", "dependencies=false")["j_1-R2_1"], (105, 105, 130))

    def test_sizes_and_machines(self):
        checked = self.json("check", *self.inputs, "--assume", "machineMemory=100Gi")
        self.assertEqual((checked["trace"]["cpu_milli"], checked["trace"]["memory_bytes"]), (3500, 3 * GIB))
        self.assertEqual((checked["nodes"]["count"], checked["nodes"]["joining_later"]["count"]), (1, 1))

    def test_what_dependencies_take_off_and_unfinished_tasks_are_told(self):
        self.write("t.csv", "M1,1,j_1,1,Terminated,100,500,100,1\nR2_1,1,j_1,1,Running,100,700,100,1\n"
                   "M3,1,j_1,1,Failed,100,-1,100,1\n")
        self.assertRegex(self.podsim("check", *self.inputs).stderr, r"(?s)takes 40.0% off.*1 of .* status Running")

    def test_an_archive_is_named(self):
        with tarfile.open(self.folder / "batch_task.tar.gz", "w:gz") as archive:
            archive.add(self.folder / "t.csv", "batch_task.csv")
        self.refused("tar -xf", "check", "--trace", "batch_task.tar.gz")

    def test_the_table_of_instances_is_not_taken_for_tasks(self):
        row = "ins_1,M1,j_1,1,Terminated,100,110,m_1,1,1,50,80,0.1,0.2\n"
        self.refused("batch_instance.csv", "check", "--trace", self.write("batch_instance.csv", row))

    def test_it_converts(self):
        self.assert_converts(*self.inputs)


class Alibaba2025(TraceTest):
    def test_an_app_keeps_to_its_cap_and_a_service_ends_when_it_did(self):
        trace = ("--trace", self.write("i.csv", INSTANCES), *AMPLE)
        self.assertEqual(self.times(*trace), {"i1": (0, 0, None), "i2": (0, 0, 40), "i3": (10, 40, 90)})
        self.assertEqual(self.times(*trace, "--assume", "maxPerNode=false")["i3"], (10, 10, 90))
        self.assertEqual(self.described(*trace)["memory_bytes"], 5.5 * GIB)
        self.assert_converts(*trace)

    def test_a_missing_column_is_named(self):
        self.refused("deletion_time", "check", "--trace",
                     self.write("i.csv", INSTANCES.replace("deletion_time", "finish")))


class StandardWorkloadFormat(TraceTest):
    def setUp(self):
        super().setUp()
        self.log = ("--trace", self.write("log", SWF))

    def test_a_wide_job_starts_whole(self):
        times = self.times(*self.log, "--config", "volcano")
        self.assertEqual(sorted(times.values()), [(0, 0, 100)] * 3 + [(10, 100, 150)] * 2 + [(100, 100, 105)])

    def test_memory_is_for_each_processor_and_doubtful_rows_are_counted(self):
        trace = self.described(*self.log)
        self.assertEqual((trace["memory_bytes"], sum(trace["formats"]["swf"]["left_out"].values())), (3 << 20, 2))
        self.assertEqual(self.described(*self.log, "--assume", "processorsPerPod=2")["pods"], 4)

    def test_the_parts_of_a_preempted_job_count_once(self):
        parts = job(1, 5, 100, 1, status=2) + job(1, -1, 50, 1, status=3)
        for log in parts, job(1, 5, 150, 1) + parts:
            self.assertEqual([life[4:7] for life in self.lives("--trace", self.write("log", log), *AMPLE)],
                             [(5, 5, 155)])

    def test_jobs_with_one_number_are_two_gangs(self):
        self.write("log", job(1, 0, 10, 2) + job(1, 500, 10, 2, preceding=9))
        self.assertEqual(self.described(*self.log)["gangs"], 2)
        self.assertIn("1 jobs do not wait", self.podsim("check", *self.log).stderr)

    def test_a_short_line_is_refused(self):
        self.refused("log:9", "check", "--trace", self.write("log", SWF + "6 40 0 10 1\n"))

    def test_it_converts(self):
        self.assert_converts(*self.log)


class InfiniteHbd(TraceTest):
    def setUp(self):
        super().setUp()
        self.write("faults.json", FAULTS)
        self.write("pods.csv", "time,name,cpu,duration\n0,,1,10d\n0,q,1,10d\n5d,r,0,1\n")
        self.inputs = ("--trace", "faults.json", "--trace", "pods.csv", "--assume", "observedNodes=2",
                       "--set", "cluster.pools.p={count: 2, cpu: 1, memory: 1Gi}")

    def test_the_nodes_that_never_failed_count(self):
        checked = self.json("check", "--trace", "faults.json")
        self.assertEqual((checked["nodes"]["count"], checked["trace"]["nodes_that_fail"]), (400, 2))

    def test_a_node_is_down_until_its_last_fault_ends(self):
        lives = self.lives(*self.inputs, "--set", "failures.model=instant")
        self.assertEqual(sorted(round(life[5] / 86400, 2) for life in lives if life[2] == 2), [3, 4])

    def test_it_converts(self):
        self.assert_converts(*self.inputs)
