"""The rules that every answer keeps, on seeded random scenarios, through the command line."""

import csv
import hashlib
import io
import json
import math
import subprocess

from program.test_present import Page
from support.objects import dumped_pod
from support.program import PODSIM, ProgramTest
from support.random_questions import Question, seeds

TIMES = ("wait_mean_s", "wait_p50_s", "wait_p99_s", "wait_max_s", "completion_mean_s", "completion_p99_s",
         "slowdown_mean", "makespan_s", "gang_wait_mean_s", "job_wait_mean_s")
JOB_TIMES = "job_completion_mean_s", "job_slowdown_p99"


class PropertyTest(ProgramTest):
    def for_seeds(self, usual, check):
        for seed in seeds(usual):
            with self.subTest(seed=seed):
                self.setUp()
                check(seed)
                self.doCleanups()

    def lay_out(self, question):
        for name, text in question.files.items():
            self.write(name, text)
        variants = {name: {"config": name} for name in question.policies}
        return self.write("s.json", json.dumps({**question.settings, "variants": variants, "seeds": 2}))

    def call(self, *words):
        """For a command that may or may not meet its requirements."""
        done = subprocess.run([PODSIM, *map(str, words)], cwd=self.folder, capture_output=True, text=True, timeout=600)
        self.skip_if_left_out(done.stderr)
        self.assertIn(done.returncode, (0, 3), done.stderr)
        return done


class ServingLessNeverWins(PropertyTest):
    def starve(self, seed):
        """Thirty late pods name a scheduler that the configuration lacks, so they run only under takeAllPods."""
        question = Question(seed)
        question.settings.pop("until", None)
        template = {"kind": "PodTemplate", "metadata": {"name": "large"},
                    "template": {"spec": {"schedulerName": "other", "containers": [{"name": "c"}]}}}
        self.write("more.json", json.dumps(template))
        self.write("more.csv", f"time,template,cpu,duration,count\n{question.chance.randint(590, 600)},large,1,1h,30\n")
        question.settings["cluster"]["files"].append("more.json")
        question.settings["workload"]["traces"].append("more.csv")
        return self.lay_out(question), question

    def test_a_variant_that_drops_pods_is_never_better(self):
        def check(seed):
            scenario, question = self.starve(seed)
            order = question.chance.choice(("true,false", "false,true"))
            answer = self.json("compare", scenario, "--config", "default", "--sweep", f"takeAllPods={order}")
            variants = answer["variants"]
            unserved = [variant["metrics"].get("pods_unserved", variant["metrics"]["pods_never_placed"])["mean"]
                        for variant in variants]
            self.assert_findings_respect(unserved, variants[1], TIMES)
            for limit in "wait_mean_s<=1000d", "wait_p99_s<=1000d", "completion_mean_s<=1000d":
                self.podsim("run", scenario, "--config", "default", "--require", limit, status=3)
        self.for_seeds(25, check)

    def assert_findings_respect(self, unserved, variant, names):
        forbidden = ("better", "same") if unserved[1] > unserved[0] else ("worse", "same") * (unserved[1] < unserved[0])
        self.assertEqual([name for name in names if variant["differences"][name]["finding"] in forbidden], [])

    def left_waiting(self, run):
        """Counted from the rows, without podsim's own judgement. Every pod of these traces fits an empty node, and the
        one that is called "running" has no controller to make it again."""
        return self.query("SELECT count(*) FROM pods WHERE run_id = ? AND "
                          "(outcome = 'pending' OR name = 'running' AND outcome = 'preempted')", run)[0][0]

    def test_findings_and_gates_follow_the_rows(self):
        def check(seed):
            question = Question(seed, with_controllers=False)
            question.settings.pop("until", None)
            question.settings["cluster"]["pools"] = {}
            question.rows = [row for row in question.rows if "end" not in row]
            scenario = self.lay_out(question)
            done = self.call("compare", scenario, "--keep-pods", "--require", "wait_max_s<=1000d", "--json")
            variants = json.loads(done.stdout)["variants"]
            waiting = [self.left_waiting(run) for run in (1, 2, 3, 4)]
            self.assertEqual(done.returncode == 3, any(waiting))
            unserved = [variant["metrics"]["pods_unserved"]["mean"] for variant in variants]
            for own, rows in zip(unserved, (waiting[0::2], waiting[1::2])):
                self.assertGreaterEqual(own, sum(rows) / 2)
            self.assert_findings_respect(unserved, variants[1], TIMES + JOB_TIMES)
            for name in "pods_submitted", "jobs_submitted":
                self.assertEqual(variants[0]["metrics"][name], variants[1]["metrics"][name])
        self.for_seeds(40, check)

    def test_tune_does_not_choose_to_drop_pods(self):
        def check(seed):
            scenario, _ = self.starve(seed)
            answer = self.json("tune", scenario, "--config", "default", "--set", "takeAllPods=true", "--vary",
                               "takeAllPods=true,false", "--minimize", "wait_mean_s", "--budget", "10",
                               "--holdout", "0")
            if answer["settings"].get("takeAllPods") in (False, "false"):
                test = answer["held_out"]
                self.assertLess(test["tuned"].get("pods_unserved", math.inf), test["baseline"].get("pods_unserved", 0))
        self.for_seeds(15, check)


class TheQuestionIsNotBlamed(PropertyTest):
    def answers(self, question):
        scenario = self.lay_out(question)
        limit = "--require", "wait_p90_s<=10m"
        run = self.call("run", scenario, *limit, "--json")
        size = self.call("capacity", "size", scenario, *limit, "--seeds", "2", "--json")
        metrics = json.loads(run.stdout)["metrics"]
        return ({name: metrics.get(name) for name in (*TIMES, *JOB_TIMES, "pods_unserved")}, run.returncode,
                json.loads(size.stdout)["nodes"])

    def test_a_pod_that_nothing_could_place_changes_no_answer(self):
        def check(seed):
            question = Question(seed)
            # A pod that fits nowhere does take part in Volcano's admission, and sets the autoscaler's clock going.
            question.policies = [question.chance.choice(("default", "most-allocated", "fifo"))]
            question.settings["cluster"]["pools"] = {"default": {}}
            before = self.answers(question)
            if question.chance.random() < 0.5:
                question.rows.append({"time": 0, "name": "huge", "cpu": question.cpu + 1, "duration": 60})
            else:
                question.objects.append(dumped_pod("stuck", 1, nodeSelector={"pool": "gone"}))
            self.assertEqual(self.answers(question), before)
        self.for_seeds(20, check)

    def test_the_end_of_the_run_is_not_blamed_on_the_cluster(self):
        """An autoscaled pool without a limit serves every pod in the end, wherever the run is stopped."""
        def check(seed):
            question = Question(seed)
            question.settings.pop("events", None)
            question.settings["cluster"]["pools"] = {"default": {"min": 1, "max": 1000}}
            question.settings["until"] = question.chance.choice(question.rows)["time"] + question.chance.randint(1, 60)
            question.policies = [question.chance.choice(("default", "most-allocated"))]
            self.podsim("run", self.lay_out(question), "--require", "pods_never_placed<=0")
        self.for_seeds(40, check)


class EveryViewAgrees(PropertyTest):
    def test_verdict_json_exit_status_export_and_report(self):
        def check(seed):
            question = Question(seed)
            limit = question.chance.choice(("wait_p90_s<=60", "wait_mean_s<=10m", "nodes_used_mean<=3"))
            words = "compare", self.lay_out(question), "--require", limit
            text, answer = self.call(*words), self.call(*words, "--json")
            printed, variants = " ".join(text.stdout.split()), json.loads(answer.stdout)["variants"]
            self.assertEqual(text.returncode, answer.returncode)
            self.assertEqual(text.returncode == 0, f"The requirement {limit} is met." in printed)
            baseline, other = (variant["metrics"] for variant in variants)
            change = 730 * ((other["cost_per_hour"]["mean"] or 0) - (baseline["cost_per_hour"]["mean"] or 0))
            if abs(change) > 0.01:
                self.assertRegex(printed, rf"^s: 2 variants on 2 seeds \S+ costs [\d.,]+ a month "
                                          rf"{'less' if change < 0 else 'more'} than")
            for row in csv.DictReader(io.StringIO(self.podsim("export").stdout)):
                if row["variant"] == variants[1]["name"]:
                    self.assertEqual(row["finding"], variants[1]["differences"][row["metric"]]["finding"])
                    self.assertEqual(row["lower_bound"] == "1", row["metric"] in variants[1]["lower_bounds"])
            table = self.podsim("export", "--format", "markdown", "--metric", "wait_mean_s").stdout
            has_unserved = baseline["pods_unserved"]["mean"] + other["pods_unserved"]["mean"] > 0
            self.assertEqual("Pods unserved" in table, has_unserved)
            self.assertEqual("≥" in table, any("wait_mean_s" in variant["lower_bounds"] for variant in variants))
            if seed % 5 == 0:
                self.podsim("report", "-o", "r.html")
                page = Page((self.folder / "r.html").read_text()).texts
                for verdict in json.loads(answer.stdout)["verdicts"]:
                    self.assertIn(verdict, printed)
                    self.assertIn(verdict, page)
        self.for_seeds(30, check)

    def test_the_tables_of_one_run(self):
        def check(seed):
            question = Question(seed)
            metrics = self.json("run", self.lay_out(question))["metrics"]
            end = metrics["window_s"]
            (waited,), = self.query("SELECT total(coalesce(bound_s, ended_s, max(?, arrived_s)) - arrived_s) FROM pods",
                                    end)
            self.assertAlmostEqual(self.query("SELECT total(wait_s) FROM wait_reasons")[0][0], waited, places=3)
            (jobs, completed), = self.query("SELECT count(*), total(outcome = 'completed') FROM jobs "
                                            "WHERE name != 'running'")
            self.assertEqual((jobs, completed), (metrics["jobs_submitted"], metrics["jobs_completed"]))
            self.assertEqual(self.query("SELECT total(jobs) FROM job_breakdowns WHERE dimension = 'pods'"), [(jobs,)])
        self.for_seeds(60, check)


class FilesAreSafe(PropertyTest):
    def contents(self, names):
        return {name: hashlib.sha256((self.folder / name).read_bytes()).digest() for name in names}

    def test_no_output_replaces_an_input_and_no_password_is_kept(self):
        def check(seed):
            question = Question(seed)
            chance = question.chance
            password = "SECRET" + "".join(chance.choices("abc019%40:/#?!$&+~", k=6))
            address = chance.choice(("http://u:{}@127.0.0.1:1/a", "https://{}@127.0.0.1:1",
                                     "http://127.0.0.1:1/a?k={}"))
            self.write("config.json", json.dumps({
                "apiVersion": "kubescheduler.config.k8s.io/v1", "kind": "KubeSchedulerConfiguration",
                "extenders": [{"urlPrefix": address.format(password), "filterVerb": "filter"}]}))
            words = self.lay_out(question), "--config", "config.json", "--skip-unknown"
            inputs = "s.json", "config.json", "cluster.json", "trace.csv"
            before = self.contents(inputs)
            done = self.podsim("run", *words)
            for text in done.stdout, done.stderr, (self.folder / "results/podsim.db").read_text("latin-1"):
                self.assertNotIn("SECRET", text)
            target = chance.choice(inputs)
            (self.folder / "link.csv").symlink_to(target)
            spelling = chance.choice((target, f"./{target}", self.folder / target, f"results/../{target}", "link.csv"))
            commands = [("run", *words, "-o"), ("compare", *words, "-o"), ("export", "--format", "csv", "-o"),
                        ("tune", *words, "--minimize", "nodes_used_mean", "--budget", "12", "--out-config")]
            for command in commands + [("convert", *words, "-o")] * str(spelling).endswith(".csv"):
                self.podsim(*command, spelling, status=2)
            self.assertEqual(self.contents(inputs), before)
        self.for_seeds(30, check)
