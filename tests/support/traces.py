"""What the tests of trace formats share."""

from support.program import ProgramTest

LIVES = """SELECT namespace, name, attempt, node, arrived_s, bound_s, ended_s, outcome FROM pods
           WHERE run_id = (SELECT max(id) FROM runs) ORDER BY 1, 2, 3"""
AMPLE = ("--set", "cluster.pools.big={count: 1, cpu: 1000, memory: 10Ti, gpu: 64}")


class TraceTest(ProgramTest):
    def lives(self, *words):
        self.podsim("run", *words)
        return self.query(LIVES)

    def times(self, *words):
        """From each pod's name to when its first life arrived, was bound and ended."""
        return {life[1]: life[4:7] for life in self.lives(*words) if life[2] == 1}

    def described(self, *words):
        return self.json("check", *words)["trace"]

    def assert_converts(self, *words, replay=()):
        expected = self.lives(*words, *replay)
        self.assertTrue(expected)
        self.podsim("convert", *words, "-o", "native")
        self.assertEqual(self.lives("--cluster", "native/cluster.yaml", "--trace", "native/trace.csv", *replay),
                         expected)
