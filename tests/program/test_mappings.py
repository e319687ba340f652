from support.traces import AMPLE, TraceTest

GIB = 1 << 30
JOBS = ("Job,Submitted,Started,Finished,Cores,Mem,State,Class\n"
        "a,1000,3000,9000,50,512,done,high\nb,2000,,,100,1024,cancelled,low\nc,4000,4000,5000,200,2048,done,low\n")
MAPPING = """
columns:
  name: {column: job, prefix: job-}
  time: submitted:ms
  start: started:ms
  end: finished:ms
  cpu: cores:%
  memory: mem:Mi
  priority: {column: class, values: {high: 10, '*': 0}}
only: {state: [done, failed]}
"""


class Mappings(TraceTest):
    def setUp(self):
        super().setUp()
        self.write("jobs.csv", JOBS)
        self.write("jobs.yaml", MAPPING)

    def test_a_mapping_in_a_file(self):
        inputs = ("--trace", "jobs.csv", "--mapping", "jobs.yaml", *AMPLE)
        self.assertEqual(self.times(*inputs), {"job-a": (1, 1, 7), "job-c": (4, 4, 5)})
        trace = self.described(*inputs)
        self.assertEqual((trace["cpu_milli"], trace["memory_bytes"]), (2500, 2.5 * GIB))
        self.assertEqual(sum(trace["formats"]["jobs"]["left_out"].values()), 1)
        self.assert_converts(*inputs)

    def test_flags_and_a_scenario_say_the_same(self):
        flags = self.lives("--trace", "jobs.csv", "--column", "time=submitted:ms", "--column", "cpu=cores:%",
                           "--column", "duration={value: 1m}", *AMPLE)
        self.write("s.yaml", "workload: {traces: [jobs.csv], "
                   "columns: {time: 'submitted:ms', cpu: 'cores:%', duration: {value: 1m}}}")
        self.assertEqual(self.lives("s.yaml", *AMPLE), flags)
        self.assertEqual([life[4:7] for life in flags], [(1, 1, 61), (2, 2, 62), (4, 4, 64)])

    def test_a_mapped_table_may_be_saved_by_a_spreadsheet(self):
        self.write("saved.csv", "\ufeffMarch jobs\r\n\r\n" + JOBS.replace(",", ";").replace("\n", "\r\n")
                   .replace(";50;", ";50,0;").replace("Cores", " CORES "))
        self.assertEqual(*(self.lives("--trace", name, "--mapping", "jobs.yaml", *AMPLE)
                           for name in ("jobs.csv", "saved.csv")))

    def test_a_table_of_nodes(self):
        self.write("hosts.csv", "host,vcpus,ram\nh1,8,32\nh2,16,64\n")
        nodes = self.json("check", "--cluster", "hosts.csv", "--set",
                          "cluster.columns={name: host, cpu: vcpus, memory: 'ram:Gi'}")["nodes"]
        self.assertEqual((nodes["count"], nodes["cpu_milli"], nodes["memory_bytes"]), (2, 24000, 96 * GIB))

    def test_a_bundled_mapping_shares_a_job_among_its_nodes(self):
        self.write("p.csv", "u_id,user,gpu_num,cpu_num,node_num,interval,run_time,wall_time,new_status\n"
                   "1,7,5,0,2,10,100,0,Pass\n2,7,1,4,1,5,10,0,Killed\n")
        self.assertEqual(sorted(self.times("--trace", "p.csv", *AMPLE).values()), [(10, 10, 110)] * 2 + [(15, 15, 25)])
        trace = self.described("--trace", "p.csv")
        self.assertEqual((trace["gpu_milli"], trace["gangs"]), (6000, 1))
        self.assert_converts("--trace", "p.csv", *AMPLE)

    def test_the_spot_job_table_as_its_publisher_describes_it(self):
        self.write("j.csv", "job_name,organization,gpu_model,cpu_request,gpu_request,worker_num,submit_time,duration,"
                   "job_type\n1,4,A10,4.0,1.0,2,0,500.0,Spot\n2,5,A10,4.0,2.0,1,10,20,HP\n")
        self.write("n.csv", "gpu_model,gpu_capacity_num,cpu_num,node_name\nA10,2,32,0\n")
        lives = self.lives("--cluster", "n.csv", "--trace", "j.csv")
        self.assertEqual([life[7] for life in lives if life[2] == 1], ["preempted", "preempted", "completed"])

    def test_mistakes_are_named(self):
        check = ("check", "--trace", "jobs.csv", "--column", "time=submitted")
        self.refused("memory", *check, "--column", "memry=mem")
        self.refused("ram", *check, "--column", "memory=ram:Mi")
        self.refused("unknown unit 'megs'", *check, "--column", "memory=mem:megs")
        self.refused("no value for the", *check, "--column", "priority={column: class, values: {high: 1}}")
        self.refused("no time", "check", "--trace", "jobs.csv", "--column", "cpu=cores")
        self.refused("--column", "check", "--trace", "jobs.csv")
        self.assertIn("bytes", self.podsim(*check, "--column", "memory=mem").stderr)

    def test_a_node_without_its_size_is_refused(self):
        self.write("n.csv", "gpu_model,gpu_capacity_num,cpu_num,node_name\n,,,-\nA10,2,32,0\n")
        self.refused("n.csv:2: this node has no cpu_num", "check", "--cluster", "n.csv")
