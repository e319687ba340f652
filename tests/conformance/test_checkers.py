"""Runs the checkers on all that was recorded, and shows that each of them notices a wrong answer."""

import gzip
import json
import os
import subprocess
import sys

from support.program import LEFT_OUT, PODSIM, ROOT, ProgramTest

CONFORMANCE, STORIES = ROOT / "tests/conformance", ROOT / "tests/stories"


class CheckerTest(ProgramTest):
    def checker(self, script, *words, status=0):
        done = subprocess.run([sys.executable, CONFORMANCE / script, *words], capture_output=True, text=True)
        self.assertEqual(done.returncode, status, done.stdout + done.stderr)
        return done.stdout

    def assert_documented(self, printed, things):
        """The README and the page on fidelity must give the count that the checker printed."""
        summary = printed.splitlines()[-1]
        print(summary)
        count = f"{int(summary.split()[0]):,}"
        for page, claim in (("README.md", f"all of {count} recorded {things}"),
                            ("docs/fidelity.md", f"| {count} of {count} |")):
            self.assertTrue(claim in " ".join((ROOT / page).read_text().split()), f"{page} should say '{claim}'")


class Decisions(CheckerTest):
    def test_all_agree(self):
        self.assert_documented(self.checker("check.py", PODSIM), "decisions")

    def test_a_score_that_is_off_by_one_fails(self):
        with gzip.open(CONFORMANCE / "answers/resources.jsonl.gz") as worlds:
            world = json.loads(worlds.readline())
        scores = next(answer["scores"] for answer in world["answers"] if answer.get("scores"))
        scores[min(scores)]["NodeResourcesFit"] += 1
        self.write("resources.jsonl.gz", gzip.compress(json.dumps(world).encode()))
        printed = self.checker("check.py", PODSIM, "--answers", self.folder, status=1)
        self.assertIn(f"NodeResourcesFit on {min(scores)}", printed)
        self.assertIn("11 passed, 1 failed", printed)


class Versions(CheckerTest):
    def agreeing(self, folders, *words):
        """Returns the last line that the checker would print for all the folders together."""
        total = sum(int(self.checker(*words, folder).splitlines()[-1].split()[0]) for folder in folders)
        return f"{total} passed, 0 failed"

    def test_the_decisions_of_every_other_version_agree(self):
        folders = sorted((CONFORMANCE / "versions").iterdir())
        self.assertEqual([folder.name for folder in folders], ["1.30", "1.31", "1.32", "1.33", "1.35", "1.36"])
        self.assert_documented(self.agreeing(folders, "check.py", PODSIM, "--answers"), "decisions")

    def test_the_stories_of_older_queues_agree(self):
        folders = [STORIES / "1.30", STORIES / "1.32"]
        self.assert_documented(self.agreeing(folders, "stories.py", "check", PODSIM, "--stories"), "stories")

    def test_the_stories_tell_the_queues_apart(self):
        for recorded, name, other in (("1.30", "wake-unrelated-port", "1.32"), ("1.30", "wake-spread-placed", "1.31"),
                                      ("1.30", "queue-last-failure", "1.32"), ("1.32", "backoff-served", "1.33"),
                                      ("1.32", "preempt-serves-backoff", "1.33")):
            with self.subTest(name):
                story = json.loads((STORIES / recorded / f"{name}.json").read_text())
                self.write("other.json", json.dumps({**story, "kubernetes": other}))
                printed = self.checker("stories.py", "check", PODSIM, "--stories", self.folder, status=1)
                self.assertIn("; real: ", printed)


class Devices(CheckerTest):
    def test_all_agree(self):
        printed = self.checker("check.py", PODSIM, "--answers", CONFORMANCE / "devices")
        self.assertIn("360 passed, 0 failed", printed)

    def test_another_device_fails(self):
        with gzip.open(CONFORMANCE / "devices/devices.jsonl.gz") as worlds:
            world = json.loads(worlds.readline())
        claims = next(claims for answer in world["answers"] for claims in answer.get("devices", {}).values() if claims)
        claims[min(claims)][0] = "another"
        self.write("devices.jsonl.gz", gzip.compress(json.dumps(world).encode()))
        printed = self.checker("check.py", PODSIM, "--answers", self.folder, status=1)
        self.assertIn("devices on ", printed)
        self.assertIn("11 passed, 1 failed", printed)


class Cases(CheckerTest):
    def test_all_agree(self):
        missing = [name.replace("_", "-") for name in LEFT_OUT if name not in ("extenders", "flow")]
        # The sanitizers' run, which chooses its own seeds, has time for only one here.
        seeds = ["--seeds=1"] * ("PODSIM_TEST_SEEDS" in os.environ)
        printed = self.checker("cases.py", "check", PODSIM, *seeds, "--without", *missing)
        if not missing:
            self.assert_documented(printed, "cases")

    def test_one_more_pending_pod_fails(self):
        case = json.loads((CONFORMANCE / "cases/none-scheduling-gate.json").read_text())
        case["seen"][-1]["pending"]["held"] += 1
        self.write("more.json", json.dumps(case))
        printed = self.checker("cases.py", "check", PODSIM, "--cases", self.folder, status=1)
        self.assertIn("; real: ", printed)
        self.assertIn("0 passed, 1 failed", printed)


class Stories(CheckerTest):
    def test_all_agree(self):
        self.assert_documented(self.checker("stories.py", "check", PODSIM, "--stories", STORIES), "stories")

    def test_a_binding_that_is_two_seconds_late_fails(self):
        story = json.loads((STORIES / "wake-uncordon.json").read_text())
        next(life for life in story["pods"] if life["node"])["bound_s"] += 2
        self.write("late.json", json.dumps(story))
        printed = self.checker("stories.py", "check", PODSIM, "--stories", self.folder, status=1)
        self.assertIn("; real: ", printed)
        self.assertIn("0 passed, 1 failed", printed)
