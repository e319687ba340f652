"""podsim with the other programs that its output is meant for."""

import subprocess

from support.awkward import compare_awkward_names
from support.program import DEMO, PODSIM, ROOT, ProgramTest

PAPER = r"""\documentclass[twocolumn]{article}
\usepackage{booktabs,graphicx,color}
\begin{document}
\input{bars}

\input{table}
\end{document}
"""


class Tools(ProgramTest):
    def tool(self, *words, **options):
        done = subprocess.run(words, cwd=self.folder, capture_output=True, text=True, timeout=300, **options)
        self.assertEqual(done.returncode, 0, done.stdout + done.stderr)
        return done.stdout

    def test_latex_sets_awkward_names_in_a_figure_and_a_table(self):
        compare_awkward_names(self)
        self.podsim("plot", "bars", "--columns", "1", "-o", "bars.tex")
        self.podsim("export", "-o", "table.tex", "--metric", "wait_mean_s")
        self.tool("pdflatex", "-interaction=nonstopmode", "-halt-on-error", self.write("paper.tex", PAPER).name)
        text = self.tool("pdftotext", "paper.pdf", "-")
        for part in ("touch ran", "100%", "<b>x</b>", "=1+2", "input{x}", "Mean wait (s)"):
            self.assertEqual(text.count(part), 2, part)

    def test_fonts_are_embedded_in_pdf(self):
        compare_awkward_names(self)
        self.podsim("plot", "timeline", "-o", "f.pdf")
        self.assertEqual({line.split()[-5] for line in self.tool("pdffonts", "f.pdf").splitlines()[2:]}, {"yes"})

    def test_four_shards_under_slurm_merge_to_the_same_rows(self):
        sweep = (DEMO, "--until", "12h", "--sweep", "weights.NodeResourcesFit=1..20")
        self.podsim("compare", *sweep, "-o", "whole.db")
        scripts = ROOT / "scripts/slurm"
        self.tool(scripts / "loopback.sh", "env", f"PODSIM={PODSIM}",
                  scripts / "submit.sh", "4", "my $sweep.db", *sweep)
        self.assertEqual(len(self.dump("whole.db")["runs"]), 200)
        self.assertEqual(self.dump("my $sweep.db"), self.dump("whole.db"))
