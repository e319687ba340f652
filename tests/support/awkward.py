"""An experiment whose names would be code in one language or another."""

import csv
import io
import json

NAMES = ["`touch ran`", "it's \"quoted\" $HOME 100% a_b", "<b>x</b> &#x3c; &amp;", "=1+2", "\\input{x} ^~#{ @m|"]


def compare_awkward_names(test, *words):
    trace = io.StringIO()
    csv.writer(trace).writerows([["time", "cpu", "duration", "namespace"],
                                 *([i, 1, 10, name] for i, name in enumerate(NAMES))])
    test.write("t.csv", trace.getvalue())
    test.write("s.json", json.dumps({
        "name": NAMES[2], "workload": {"traces": ["t.csv"]}, "seeds": 2,
        "variants": {name: {"cluster": {"pools": {"p": {"count": i + 1, "cpu": 1}}}} for i, name in enumerate(NAMES)},
    }))
    test.podsim("compare", "s.json", *words)
