"""Charts, the report and exported tables."""

import base64
import csv
import io
import json
import subprocess
from html.parser import HTMLParser
from xml.etree import ElementTree

from support.awkward import NAMES, compare_awkward_names
from support.program import DEMO, ProgramTest

GRID = ("compare", DEMO, "--until", "12h", "--seeds", "2", "--sweep", "weights.NodeResourcesFit=1,5",
        "--sweep", "config=default,most-allocated")


def svg_texts(svg):
    return ["".join(text.itertext()).strip() for text in ElementTree.fromstring(svg).iterfind(".//{*}text")]


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.texts, self.addresses = [], [], []
        self.feed(text)

    def handle_starttag(self, tag, attrs):
        self.tags.append(tag)
        self.addresses += [value for name, value in attrs if name in ("src", "srcset", "href")]

    def handle_data(self, data):
        self.texts += [data] if data.strip() else []


class Plot(ProgramTest):
    def texts(self, *words):
        self.podsim("plot", *words, "-o", "f.svg")
        return svg_texts((self.folder / "f.svg").read_bytes())

    def test_every_kind_is_drawn_in_every_format_with_units(self):
        self.podsim(*GRID)
        for kind, label in (("timeline", "Time (h)"), ("wait-cdf", "Wait (s)"), ("bars", "Mean wait (s)"),
                            ("sweep", "Fit weight"), ("heat-map", "Pods unserved"), ("trade-off", "Mean wait (s)"),
                            ("occupancy", "Fullest resource, allocated (%)")):
            self.assertIn(label, self.texts(kind, "--columns", "1"))
            for suffix, start in (("pdf", b"%PDF"), ("png", b"\x89PNG"), ("tex", b"% GNUPLOT")):
                self.podsim("plot", kind, "results/podsim.db", "-o", f"f.{suffix}")
                self.assertTrue((self.folder / f"f.{suffix}").read_bytes().startswith(start))
        self.assertIn("Mean wait (s)", self.texts("heat-map", "--metric", "wait_mean_s"))
        self.assertIn("Mean nodes used", self.texts("trade-off", "--metric", "nodes_used_mean"))

    def test_charts_show_the_means(self):
        means = [f"{variant['metrics']['nodes_used_mean']['mean']:.3g}" for variant in self.json(*GRID)["variants"]]
        for kind in ("bars", "heat-map"):
            self.assertLessEqual(set(means), set(self.texts(kind, "--metric", "nodes_used_mean")))

    def test_a_kept_script_redraws_the_figure_alone(self):
        self.podsim(*GRID)
        self.podsim("plot", "sweep", "-o", "out/it's.svg", "--keep-script")
        figure = self.folder / "out/it's.svg"
        drawn = figure.read_bytes()
        figure.unlink()
        (self.folder / "results/podsim.db").unlink()
        subprocess.run(["gnuplot", "it's.svg.gp"], cwd=figure.parent, check=True)
        self.assertEqual(figure.read_bytes(), drawn)

    def test_a_dump_without_a_trace_can_be_drawn(self):
        self.podsim("run", "--set", "cluster.pools.p={count: 2, cpu: 1}")
        for kind, text in (("timeline", "Once the cluster has settled"), ("wait-cdf", "100.0"), ("bars", "1.0"),
                           ("trade-off", "1.0"), ("occupancy", "default: 2 nodes")):
            self.assertIn(text, self.texts(kind))

    def test_a_letter_that_no_font_has_is_warned_of(self):
        self.podsim("compare", "--set", "variants={a\U000ffffd: {cluster: {pools: {p: {count: 1, cpu: 1}}}}}")
        self.assertIn("no installed font", self.podsim("plot", "bars", "-o", "f.png").stderr)

    def test_the_users_own_terminal_is_ignored(self):
        self.podsim("run", "--set", "cluster.pools.p={count: 2, cpu: 1}")
        self.podsim("plot", "bars", "-o", "f.svg", env={"GNUTERM": "absent"})

    def test_quotes_may_stand_anywhere_in_a_name(self):
        names = ["'a", "b''c", "'", "d\\'`e`\"'@f'"]
        variants = {name: {"cluster": {"pools": {"p": {"count": 1, "cpu": 1}}}} for name in names}
        self.podsim("compare", self.write("s.json", json.dumps({"variants": variants})))
        self.podsim("plot", "bars", "-o", "f''.svg")
        self.assertLessEqual(set(names), set(svg_texts((self.folder / "f''.svg").read_bytes())))

    def test_characters_that_xml_forbids_do_not_spoil_an_svg(self):
        variants = {name: {"cluster": {"pools": {"p": {"count": 1, "cpu": 1}}}} for name in ("a\uffff", "b\ufffe")}
        self.podsim("compare", self.write("s.json", json.dumps({"variants": variants})))
        self.podsim("plot", "bars", "-o", "f.svg")
        self.assertLessEqual({"a\ufffd", "b\ufffd"}, set(svg_texts((self.folder / "f.svg").read_bytes())))

    def test_a_chart_too_tall_for_a_png_is_refused(self):
        self.podsim("compare", DEMO, "--until", "10m", "--seeds", "1", "--sweep", "weights.NodeResourcesFit=1..60",
                    "--sweep", "config=most-allocated")
        known = self.query("SELECT name FROM metrics WHERE run_id = 1 AND value IS NOT NULL LIMIT 12")
        words = ("plot", "bars", "--columns", "1", *(f"--metric={name}" for name, in known), "-o")
        self.refused("too tall for a PNG", *words, "f.png")
        self.podsim(*words, "f.svg")

    def test_what_cannot_be_drawn_is_refused(self):
        self.podsim("run", "--set", "cluster.pools.p={count: 2, cpu: 1}")
        self.refused("needs a sweep", "plot", "heat-map", "-o", "f.pdf")
        self.refused("cost is unknown", "plot", "bars", "--metric", "cost", "-o", "f.pdf")
        self.refused("'default'", "plot", "bars", "--variant", "defualt", "-o", "f.pdf")
        self.refused("'wait-cdf'", "plot", "wait_cdf", "-o", "f.pdf")
        self.refused(".pdf, .svg", "plot", "bars", "-o", "f.jpg")


class Report(ProgramTest):
    def test_the_page_stands_alone_and_has_the_verdict_first(self):
        self.podsim("compare", DEMO, "--until", "12h", "--config", "default", "--config", "most-allocated",
                    "--load", "1.1")
        self.podsim("report", "results/podsim.db", "-o", "r.html")
        page = Page((self.folder / "r.html").read_text())
        self.assertRegex(page.texts[page.texts.index("web-and-batch: 2 variants on 10 seeds", 2) + 1],
                         r"^default leaves [\d.]+ pods unserved, .*\. most-allocated is better than default in ")
        self.assertEqual(len(page.addresses), 10)
        for address in page.addresses:
            kind, image = address.split(",")
            self.assertTrue(base64.b64decode(image).startswith({"data:image/svg+xml;base64": b"<?xml",
                                                                "data:image/png;base64": b"\x89PNG"}[kind]))
        for part in ("the load takes", "podsim compare", "web-and-batch.csv.gz", "MostAllocated"):
            self.assertIn(part, " ".join(page.texts))

    def test_the_page_shows_the_metrics_that_were_compared(self):
        self.podsim("compare", DEMO, "--until", "3h", "--seeds", "2", "--metric", "slowdown_p99,wait_max_s")
        for flags, first in ((), "Longest wait"), (("--metric", "wait_mean_s"), "Mean wait"):
            self.podsim("report", "-o", "r.html", *flags)
            texts = Page((self.folder / "r.html").read_text()).texts
            self.assertEqual(next(text for text in texts if text in ("Longest wait", "Mean wait")), first)

    def test_a_run_and_a_search_have_reports_too(self):
        for words, part in ((("run",), "Why pods waited"),
                            (("tune", "--minimize", "nodes_used_mean", "--budget", "24"), "The search's candidates")):
            self.podsim(*words, DEMO, "--until", "12h")
            self.podsim("report", "-o", "r.html")
            self.assertIn(part, " ".join(Page((self.folder / "r.html").read_text()).texts))


class Export(ProgramTest):
    def test_csv_and_json_hold_the_comparisons_figures(self):
        wanted = self.json(*GRID)["variants"][1]["differences"]["wait_mean_s"]
        row = json.loads(self.podsim("export", "--format", "json", "--metric", "wait_mean_s").stdout)[1]
        self.assertEqual([row[f"difference{end}"] for end in ("", "_low", "_high")],
                         [wanted[key] for key in ("mean", "low", "high")])
        self.podsim("export", "-o", "t.csv", "--metric", "wait_mean_s")
        self.assertEqual(float(list(csv.DictReader(io.StringIO((self.folder / "t.csv").read_text())))[1]["difference"]),
                         wanted["mean"])

    def test_pods_are_exported_whole_where_they_were_stored(self):
        count = self.json("run", DEMO)["metrics"]["pods_submitted"]
        self.assertEqual(len({pod["name"] for pod in self.json("export", "--table", "pods")}), count)
        self.podsim(*GRID)
        self.refused("--keep-pods", "export", "--table", "pods")

    def test_a_database_is_never_written_over(self):
        self.podsim("run", DEMO, "--until", "1h", "-o", "t.csv")
        self.refused("this is a database", "export", "t.csv", "-o", "t.csv")
        self.assertEqual(len(self.json("runs", "t.csv")["runs"]), 1)


class AwkwardNames(ProgramTest):
    def test_they_stay_text_in_gnuplot(self):
        compare_awkward_names(self)
        for kind in ("bars", "wait-cdf", "timeline", "trade-off"):
            self.podsim("plot", kind, "-o", "`touch ran` $x.svg")
            self.assertLessEqual(set(NAMES), set(svg_texts((self.folder / "`touch ran` $x.svg").read_bytes())))
        self.assertFalse((self.folder / "ran").exists())

    def test_they_stay_text_in_html(self):
        compare_awkward_names(self)
        for choice in ((), ("--run", "1")):
            self.podsim("report", "-o", "r.html", *choice)
            page = Page((self.folder / "r.html").read_text())
            self.assertLessEqual(set(NAMES), set(page.texts))
            self.assertNotIn("b", page.tags)

    def test_they_stay_text_in_csv(self):
        compare_awkward_names(self, "--keep-pods")
        rows = list(csv.DictReader(io.StringIO(self.podsim("export", "--table", "pods").stdout)))
        for column in ("variant", "namespace"):
            self.assertEqual({row[column] for row in rows}, {name.replace("=1", "'=1") for name in NAMES})

    def test_they_stay_text_in_latex_and_markdown(self):
        compare_awkward_names(self)
        latex, markdown = (self.podsim("export", "--format", name).stdout for name in ("latex", "markdown"))
        self.assertIn(r"\$HOME 100\% a\_b &", latex)
        self.assertIn(r"\textbackslash{}input\{x\} \textasciicircum{}\textasciitilde{}\#\{ @m\textbar{} &", latex)
        self.assertIn(r"| \<b\>x\</b\> \&#x3c; \&amp; |", markdown)
        self.assertIn(r"@m\| |", markdown)
