import json
import re

from support.program import DEMO, ProgramTest

MORNING = (DEMO, "--until", "11h")
STRATEGY = "args.NodeResourcesFit.scoringStrategy.type"

OWN_CONFIG = """apiVersion: kubescheduler.config.k8s.io/v1
kind: KubeSchedulerConfiguration
leaderElection:
  leaderElect: false
  resourceName: "123"
profiles:
- schedulerName: default-scheduler
  plugins:
    score:
      enabled:
      - name: ImageLocality
        weight: 7
  pluginConfig:
  - name: NodeResourcesFit
    args:
      scoringStrategy:
        type: LeastAllocated
- schedulerName: another
"""


class Tune(ProgramTest):
    def test_the_winner_is_tested_on_seeds_and_time_that_the_search_never_saw(self):
        answer = self.json("tune", *MORNING, "--minimize", "nodes_used_mean", "--budget", "40",
                           "--out-config", "t.yaml")
        self.assertTrue(answer["beats_baseline"])
        self.assertEqual(answer["settings"][STRATEGY], "MostAllocated")
        stages = {command: (seeds, start, end) for command, seeds, start, end in self.query(
            "SELECT command, json_group_array(DISTINCT seed), min(a.value), max(a.value + b.value) FROM experiments e "
            "JOIN runs r ON experiment_id = e.id JOIN metrics a ON a.run_id = r.id AND a.name = 'window_start_s' "
            "JOIN metrics b ON b.run_id = r.id AND b.name = 'window_s' GROUP BY command")}
        self.assertFalse(set(json.loads(stages["tune"][0])) & set(json.loads(stages["tune-search"][0])))
        self.assertLess(stages["tune-search"][2], stages["tune"][1])
        self.assertLessEqual(self.query("SELECT count(*) FROM runs")[0][0], 40)

        test = answer["held_out"]
        again = self.json("compare", *MORNING, "--config", "t.yaml", "--warmup", test["from_s"],
                          "--seed", test["first_seed"], "--seeds", test["seeds"])["variants"][0]
        self.assertAlmostEqual(again["metrics"]["nodes_used_mean"]["mean"], test["tuned"]["nodes_used_mean"])

    def test_only_the_varied_values_of_the_users_file_change(self):
        self.podsim("tune", *MORNING, "--config", self.write("own.yaml", OWN_CONFIG), "--minimize", "nodes_used_mean",
                    "--vary", f"{STRATEGY}=LeastAllocated,MostAllocated", "--budget", "12", "--out-config", "t.yaml")
        lines = (self.folder / "t.yaml").read_text().splitlines(keepends=True)
        self.assertEqual("".join(line for line in lines if not line.startswith("#")),
                         OWN_CONFIG.replace("LeastAllocated", "MostAllocated"))

    def test_a_second_scheduler_has_its_own_profile_and_lease_and_the_same_results(self):
        own = self.write("own.yaml", OWN_CONFIG + "clientConnection: {kubeconfig: /etc/scheduler.conf, qps: 80}\n")
        words = ("tune", *MORNING, "--config", own, "--minimize", "nodes_used_mean",
                 "--vary", f"{STRATEGY}=LeastAllocated,MostAllocated", "--budget", "12")
        self.podsim(*words, "--out-config", "first.yaml")
        done = self.podsim(*words, "--out-config", "second.yaml", "--scheduler-name", "packing")
        self.assertIn("A pod opts in with spec.schedulerName: packing", done.stdout)
        self.assertIn("does not take the pods that name another", done.stderr)
        text = re.sub(r"#.*\n", "", (self.folder / "second.yaml").read_text())
        self.assertEqual(re.findall(r"(?:schedulerName|leaderElect|resourceName|kubeconfig|qps): (.*)", text),
                         ["true", "packing", "packing", "80"])
        first, second, untuned = (self.json("run", *MORNING, "--config", name)["metrics"]
                                  for name in ("first.yaml", "second.yaml", own))
        self.assertEqual(second, first)
        self.assertNotEqual(second, untuned)

    def test_a_second_scheduler_needs_a_file_and_a_name_of_its_own(self):
        words = ("tune", *MORNING, "--minimize", "nodes_used_mean", "--scheduler-name")
        self.refused("--out-config", *words, "packing")
        for name in "default-scheduler", "kube-scheduler", "Packing", "a..b", "":
            self.refused("--scheduler-name", *words, name, "--out-config", "t.yaml")

    def test_an_unbeaten_baseline_is_said_to_be_so(self):
        words = ("tune", *MORNING, "--minimize", "nodes_used_mean", "--vary", "weights.ImageLocality=1..3",
                 "--budget", "12")
        self.assertIn("The baseline was not beaten", self.podsim(*words).stdout)
        answer = self.json(*words)
        self.assertEqual((answer["beats_baseline"], answer["settings"]), (False, {}))

    def test_limits_rule_candidates_out_and_one_that_nothing_meets_exits_3(self):
        words = ("tune", *MORNING, "--minimize", "nodes_used_mean", "--budget", "16",
                 "--vary", f"{STRATEGY}=LeastAllocated,MostAllocated", "--require")
        self.assertEqual(self.json(*words, "cpu_imbalance<=25%")["settings"], {})
        self.assertEqual(self.json(*words, "nodes_used_mean<1", status=3)["unmet"], "nodes_used_mean<1")

    def test_limits_are_held_against_the_whole_trace(self):
        """Only the second pod waits, and the node costs 99 in all."""
        self.write("t.csv", "time,cpu,duration\n0,1,4000\n" + "".join(f"{i}h,1,60\n" for i in range(1, 100)))
        words = ("tune", "--trace", "t.csv", "--set", "cluster.pools.p={count: 1, cpu: 1, pricePerHour: 1}",
                 "--minimize", "nodes_used_mean", "--budget", "20", "--require")
        for limit in ("wait_max_s<=100", "cost<=50"):
            self.assertEqual(self.json(*words, limit, status=3)["unmet_in"], "the whole trace")
        self.assertEqual(self.json(*words, "pods_completed>=100")["whole_trace"]["pods_completed"], 100)

    def test_the_first_variant_is_the_baseline(self):
        done = self.podsim("tune", *MORNING, "--set", "variants={today: {config: most-allocated}, other: {}}",
                           "--minimize", "nodes_used_mean", "--vary", f"{STRATEGY}=LeastAllocated,MostAllocated")
        self.assertIn("takes the first, 'today'", done.stderr)
        self.assertIn("The baseline was not beaten", done.stdout)

    def test_a_candidate_that_starves_pods_wins_only_if_that_is_allowed(self):
        search = "tune", *MORNING, "--minimize", "cost", "--vary", "cluster.pools.general.count=1,30"
        self.assertEqual(self.json(*search)["settings"], {})
        allowed = " ".join(self.podsim(*search, "--require", "pods_unserved_share<=100%").stdout.split())
        self.assertRegex(allowed, r"cluster.pools.general.count 1 ")
        self.assertRegex(allowed, r"It leaves [\d,]+ pods unserved")

    def test_two_objectives_give_a_front_whatever_the_threads(self):
        one, four = (self.json("tune", *MORNING, "--minimize", "nodes_used_mean", "--minimize", "cpu_imbalance",
                               "--budget", "36", "-j", jobs, "-o", f"{jobs}.db") for jobs in (1, 4))
        self.assertEqual(one, four)
        nodes, imbalance = zip(*(point["metrics"].values() for point in one["front"]))
        self.assertGreater(len(nodes), 2)
        self.assertEqual((list(nodes), list(imbalance)), (sorted(nodes), sorted(imbalance, reverse=True)))

    def test_bad_requests_are_refused_before_any_run(self):
        self.refused("needs --minimize", "tune", DEMO)
        self.refused("too few", "tune", DEMO, "--minimize", "cost", "--budget", "3")
        self.refused("'MostAllocated'", "tune", DEMO, "--minimize", "cost", "--vary", f"{STRATEGY}=MostAlocated")
        self.assertFalse((self.folder / "results").exists())
