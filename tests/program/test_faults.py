"""Kills, interruptions, full disks and rival processes cost no finished run; other files are left alone."""

import random
import resource
import shutil
import signal
import sqlite3
import subprocess
import time
from contextlib import closing

from support.program import DEMO, PODSIM, ProgramTest

MORNING = DEMO, "--to", "3h"
SWEEP = "compare", *MORNING, "--sweep", "weights.NodeResourcesFit=1..4", "--seeds", "3", "--keep-pods"
READERS = ("runs",), ("export",), ("report", "-o", "r.html"), ("plot", "timeline", "-o", "t.svg"), ("merge",)


class FaultTest(ProgramTest):
    def start(self, *words, **options):
        process = subprocess.Popen([PODSIM, *map(str, words)], cwd=self.folder, text=True, stdout=subprocess.DEVNULL,
                                   stderr=subprocess.PIPE, **options)
        self.addCleanup(process.communicate)
        self.addCleanup(process.kill)
        return process

    def finished(self, database):
        """The rows of each complete run, by its variant and seed. It reads a copy, to leave any repair to podsim."""
        with closing(self.copy_of(database)) as connection:
            self.assertEqual(connection.execute("PRAGMA integrity_check").fetchall(), [("ok",)])
            names = [name for name, in connection.execute(
                "SELECT m.name FROM sqlite_schema m, pragma_table_info(m.name) c WHERE c.name = 'run_id'")]
            runs = connection.execute("SELECT id, variant, seed FROM runs WHERE status = 'complete'") if names else ()
            return [((variant, seed), {name: sorted(repr(row[1:]) for row in connection.execute(
                f"SELECT * FROM {name} WHERE run_id = ?", (run,))) for name in names}) for run, variant, seed in runs]

    def copy_of(self, database):
        for old in self.folder.glob("copy-*"):
            old.unlink()
        for path in self.folder.glob(database + "*"):
            shutil.copy(path, self.folder / f"copy-{path.name}")
        return sqlite3.connect(self.folder / f"copy-{database}")

    def assert_whole(self, database, wanted):
        runs = self.finished(database)
        for key, rows in runs:
            self.assertTrue(rows == wanted[key], key)
        return len(runs)


class Faults(FaultTest):
    def setUp(self):
        super().setUp()
        began = time.monotonic()
        self.podsim(*SWEEP, "-o", "whole.db")
        self.length_s = time.monotonic() - began
        self.wanted = dict(self.finished("whole.db"))

    def test_200_kills_at_random_moments(self):
        chance, kills, midway, sweeps = random.Random(1), 0, 0, 0
        while kills < 200:
            sweeps += 1
            database, done = f"{sweeps}.db", 0
            while done < len(self.wanted):
                process = self.start(*SWEEP, "-o", database)
                time.sleep(chance.uniform(0, self.length_s * (1 - 0.6 * done / len(self.wanted))))
                process.kill()
                self.assertIn(process.wait(), (0, -signal.SIGKILL), process.stderr.read())
                before, done = done, self.assert_whole(database, self.wanted)
                self.assertGreaterEqual(done, before)
                kills += process.returncode != 0
                midway += 0 < done < len(self.wanted)
            self.assertTrue(dict(self.finished(database)) == self.wanted)
        self.assertGreater(midway, 20)

    def test_a_full_disk(self):
        size, counts = (self.folder / "whole.db").stat().st_size, set()
        for room in range(size // 24, size * 2, size // 24):
            def fill_up():
                signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
                resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))
            process = self.start(*SWEEP, "-o", "full.db", preexec_fn=fill_up)
            said = process.stderr.read()
            if process.wait() == 0:
                break
            self.assertEqual(process.returncode, 1)
            self.assertRegex(said, "hint: .*(space|room)")
            counts.add(self.assert_whole("full.db", self.wanted))
        self.assertGreater(len(counts), 3)
        self.assertIn(f"Resumed: {max(counts)} runs", said)
        self.assertTrue(dict(self.finished("full.db")) == self.wanted)

    def test_processes_share_a_new_database(self):
        for attempt in range(5):
            database = f"{attempt}.db"
            shards = [self.start(*SWEEP, "--shard", f"{shard}/4", "-o", database) for shard in (1, 2, 3, 4)]
            self.assertEqual([shard.wait() for shard in shards], [0] * 4, [shard.stderr.read() for shard in shards])
            self.assertEqual(self.assert_whole(database, self.wanted), len(self.wanted))

    def test_two_processes_resume_the_same_sweep(self):
        for attempt in range(5):
            database = f"{attempt}.db"
            self.podsim(*SWEEP, "--shard", "1/4", "-o", database)
            twins = [self.start(*SWEEP, "-o", database) for _ in range(2)]
            self.assertEqual([twin.wait() for twin in twins], [0, 0], [twin.stderr.read() for twin in twins])
            self.assertGreaterEqual(self.assert_whole(database, self.wanted), len(self.wanted))
            self.assertEqual(self.query("SELECT 1 FROM runs GROUP BY experiment_id, variant, seed HAVING count(*) > 1",
                                        database=database), [])


class Interruptions(FaultTest):
    def assert_stops(self, process):
        process.send_signal(signal.SIGINT)
        self.assertEqual(process.wait(timeout=60), 130)
        self.assertIn("Repeat the command to resume", process.stderr.read())

    def test_within_an_instant_of_hours(self):
        self.write("t.csv", "time,cpu,count\n0,1m,1000000\n")
        process = self.start("run", "--trace", "t.csv", "--set", "cluster.pools.p={count: 50000, cpu: 8}",
                             "--engine", "reference", "--config", self.write("c.yaml", """
kind: KubeSchedulerConfiguration
apiVersion: kubescheduler.config.k8s.io/v1
percentageOfNodesToScore: 100
"""), "-o", "r.db")
        while process.poll() is None and not (self.folder / "r.db").exists():
            time.sleep(0.01)
        time.sleep(0.3)
        self.assert_stops(process)
        self.assertEqual(self.finished("r.db"), [])

    def test_while_reading(self):
        process = self.start("run", DEMO, "--trace", "-", stdin=subprocess.PIPE)
        process.stdin.write("time,cpu\n" + "0,1\n" * 100000)
        process.stdin.flush()
        self.assert_stops(process)


class OtherFiles(FaultTest):
    def assert_left_alone(self, name, cause):
        before = (self.folder / name).read_bytes()
        for command in *READERS, ("run", *MORNING, "-o"):
            self.refused(cause, *command, name)
        self.assertEqual((self.folder / name).read_bytes(), before)
        self.assertEqual([path.name for path in self.folder.glob(name + "*")], [name])

    def change(self, name, script):
        with closing(sqlite3.connect(self.folder / name)) as connection:
            connection.executescript(script)

    def test_a_newer_format(self):
        self.podsim("run", *MORNING, "-o", "new.db")
        self.change("new.db", "PRAGMA user_version = 1000")
        self.assert_left_alone("new.db", "newer")

    def test_files_of_other_programs(self):
        self.change("other.db", "CREATE TABLE runs (id); PRAGMA user_version = 1")
        self.assert_left_alone("other.db", "not a podsim")
        self.write("notes.txt", "Buy more nodes.\n")
        self.assert_left_alone("notes.txt", "not a podsim")
