import json
import subprocess
import sys

import numpy as np
from rich.cells import cell_len

from bayescheck.comparisons.record import Check, Finding, Step
from bayescheck.reports.terminal import render


def test_long_and_wide_text_fits_eighty_columns(full):
    for text in ("a_long_name_" * 9, "贝叶斯线性回归" * 12, "many words " * 20):
        lines = render(full(text, findings=[])).splitlines()
        assert max(map(cell_len, lines)) <= 80


def test_a_location_and_code_are_never_broken(bare):
    source, code = "my folder/" * 10 + "proof.md", "x = [" + "1.0, " * 30 + "]\nf(x)"
    steps = [Step(1, 1, None, "holds"), Step(12, 7, 2, "wrong", message="The sides differ.")]
    finding = Finding("cov", "wrong", "It is off.", counterexample=code)
    text = str(bare(source=source, steps=steps, findings=[finding]))
    assert f"\n{source}:12:7:\n    wrong (cell 2): The sides differ.\n" in text
    assert "2 steps: 1 holding, 1 wrong." in text
    assert text.endswith(f"\n{code}")


def test_a_quantity_shows_its_worst_verdict_and_the_error_behind_it(bare):
    checks = [
        Check("mean", "data", "exact", "pass", 1e-12, 1e-3, "sd"),
        Check("mean", "probe", "exact", "fail", 0.5, 1e-8, "sd"),
        Check("mean", "probe", "sampled", "fail", 0.52, 0.06, "sd", z=-30.04),
        Check("mean", "data", "sampled", "pass", 0.01, 0.06, "sd", z=1.0),
    ]
    (line,) = (line for line in str(bare(checks=checks)).splitlines() if line.startswith("mean"))
    assert line.split() == ["mean", "fail", "0.5", "sd", "1e-8", "sd", "-30.0"]


def test_escape_codes_appear_only_as_our_own_colours(full):
    result = full("a\x1b[2Jb")
    assert "\x1b" not in render(result)
    coloured = render(result, colour=True)
    assert coloured.startswith("\x1b[1;31mFAIL\x1b[0m")
    assert "\x1b[2J" not in coloured


def test_json_is_strict_and_has_no_charts(full):
    result = full(values={"var": np.array([np.nan, -np.inf, 1.0])}, source="caf\udce9.py")
    found = json.loads(result.to_json(), parse_constant=lambda name: 1 / 0)
    assert found["values"] == {"var": ["nan", "-inf", 1.0]}
    assert (found["format_version"], found["steps"][1]["line"]) == (1, 9)
    assert "charts" not in found


def test_printing_imports_nothing_heavy():
    script = (
        "import sys; from bayescheck.result import Result;"
        "from bayescheck.comparisons.record import Provenance;"
        "r = Result(verdict='pass', summary='', model='', title='', facts={}, shown='',"
        " equations=[], values={}, checks=[], run=Provenance(0, {}, '')); str(r); r.to_json();"
        "print({'matplotlib', 'arviz_plots', 'xarray', 'rich', 'typst'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"
