import csv
import html
import json
import os
import re
import shutil
import subprocess
from dataclasses import replace

import matplotlib
import numpy as np
import pytest

from bayescheck.comparisons.draws import Draws
from bayescheck.comparisons.record import Chart, Layer, Panel, Row
from bayescheck.reports import fonts, page
from bayescheck.reports.sheets import Column, Sheet

MARKUP = '=<img src=x>#panic("!") $a_b$ \\input %&'
NOTES = r"""
$$\newcommand{\w}{\mathbf{w}}$$
# My view
A **bold** claim on $\w$, for $5 or $10. <script>alert(1)</script> ![a](http://localhost/a.png)

\[ TERMS = \href{http://localhost/}{y} \]

| first | second |
|---|---|
| LONG | end-of-table |
""".replace("TERMS", "+".join(["x_i"] * 60)).replace("LONG", "unbroken" * 30)


def needs(program):
    return pytest.mark.skipif(not shutil.which(program), reason=f"needs {program}")


def pdf_text(run, *options):
    command = ["pdftotext", *options, run / "report.pdf", "-"]
    return subprocess.check_output(command, encoding="utf-8")


def html_of(run):
    return (run / "report.html").read_text(encoding="utf-8")


@pytest.fixture(scope="module")
def run(tmp_path_factory, full):
    path = tmp_path_factory.mktemp("report")
    (path / "notes.md").write_text(NOTES)
    with matplotlib.rc_context({"text.usetex": True}):  # A user's own settings are not ours.
        return full(MARKUP).save(
            path, pdf=True, title=MARKUP, author=MARKUP, notes=path / "notes.md"
        )


def test_every_figure_and_table_has_its_files(run):
    figures = {"z-scores", "gaps", "curve", "calibration", "trace", "rank", "energy"}
    tables = {"values", "checks", "every-check", "formula-beside-nuts", "gaps", "summary"}
    expected = {f"figures/{name}.{kind}" for name in figures for kind in ("svg", "png")}
    expected |= {f"tables/{n}.{kind}" for n in (*tables, "calibration") for kind in ("csv", "tex")}
    assert {path.relative_to(run).as_posix() for path in run.glob("*/*")} == expected


def test_users_text_stays_text_in_html(run):
    text = html_of(run)
    assert f"<h1>{html.escape(MARKUP)}</h1>" in text
    assert not re.search(r"<script|<a |href=|<img src=(?!\"data:)", text)
    assert "<strong>bold</strong> claim on <math><mi>𝐰</mi></math>, for $5 or $10." in text


def test_users_text_stays_text_in_csv_and_latex(run):
    with (run / "predictions.csv").open(newline="") as file:
        header, *rows = csv.reader(file)
    assert header == ["'" + MARKUP, "predictive_mean"]
    assert np.array(rows, float).tolist() == [[0.1, 1 / 3], [-0.2, 2.0]]
    latex = Sheet("a", "", [Column("[1]")], [[MARKUP]]).latex().decode().splitlines()
    assert latex[1:5] == [
        r"\toprule",
        r"{}[1] \\",
        r"\midrule",
        r'=\textless{}img src=x\textgreater{}\#panic("!") \$a\_b\$ \textbackslash{}input \%\& \\',
    ]


@needs("pdftotext")
def test_the_pdf_has_the_pages_headings_captions_and_text(run):
    text = " ".join(pdf_text(run).split())
    labels = re.findall(r"<h[23]>(.*?)</h|<figcaption><strong>(.*?)<", html_of(run))
    assert len(labels) > 20
    assert [label for pair in labels if (label := "".join(pair)) not in text] == []
    assert text.startswith(f"{MARKUP} {MARKUP} FAIL")
    assert re.search(r"\b1 ?/ ?\d", text)
    assert not re.search(r"\\(frac|sum|alpha|newcommand|w)", text)


@needs("pdftotext")
def test_nothing_crosses_the_pdfs_margin(run):
    edges = [float(x) for x in re.findall(r'xMax="([\d.]+)"', pdf_text(run, "-bbox"))]
    assert max(edges) < 595 - 55  # A4 is 595 points wide, and the margin is 59.5.


# Chromium's window cannot be as narrow as a phone, but a frame can.
MEASURE = """<iframe width={width} height=800 srcdoc="{report}"></iframe><script>
onload = async () => {{
  const page = frames[0].document;
  await page.fonts.ready;
  const fraction = [...page.querySelector("mfrac").children].map(e => e.getBoundingClientRect());
  document.body.textContent = JSON.stringify({{
    overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
    drawn: [...page.images].map(image => image.naturalWidth > 0),
    fonts: [...page.fonts].map(font => font.status),
    stacked: fraction[0].bottom <= fraction[1].top,
    requests: frames[0].performance.getEntriesByType("resource").map(entry => entry.name),
  }});
}};
</script>"""


@needs("chromium")
@pytest.mark.parametrize("width", [360, 1200])
def test_the_page_fits_and_asks_for_nothing_in_chromium(run, tmp_path, width):
    # Without its policy, so that a request would be seen and not merely blocked.
    report = html_of(run).replace(page.POLICY, "")
    frame = tmp_path / "frame.html"
    frame.write_text(MEASURE.format(width=width, report=html.escape(report)), encoding="utf-8-sig")
    flags = "headless disable-gpu disable-quic no-first-run disable-background-networking "
    flags += "disable-component-update disable-sync virtual-time-budget=5000 dump-dom"
    flags += " no-sandbox" if hasattr(os, "geteuid") and os.geteuid() == 0 else ""
    command = ["chromium", *(f"--{flag}" for flag in flags.split())]
    command += [f"--user-data-dir={tmp_path / 'profile'}", frame.as_uri()]
    dom = subprocess.run(command, capture_output=True, encoding="utf-8", timeout=120).stdout
    assert json.loads(re.search(r"<body>(\{.*\})", dom)[1]) == {
        "overflow": 0,
        "drawn": [True] * 7,
        "fonts": ["loaded"],
        "stacked": True,
        "requests": [],
    }


def labelled(bare, text):
    panel = Panel(text, "y", [Layer("points", "data", x=[0.0], y=[1.0])])
    return bare(charts=[Chart("points", "", [panel])])


@needs("pdftotext")
@pytest.mark.filterwarnings("ignore::bayescheck.reports.fonts.MissingCharactersWarning")
def test_chinese_japanese_and_accents_are_printed(tmp_path, bare):
    text = "贝叶斯 ベイズ Ünïcödé"
    if fonts.cover(text, "").missing:
        pytest.skip("needs a font for Chinese and Japanese")
    run = labelled(bare, text).save(tmp_path, pdf=True, title=text)
    assert text in pdf_text(run)
    figure = (run / "figures/points.svg").read_text(encoding="utf-8")
    assert text in figure
    assert "LastResort" not in figure


@needs("pdftotext")
def test_a_character_with_no_font_is_named(tmp_path, bare, monkeypatch):
    monkeypatch.setattr(fonts, "_installed", list)
    with pytest.warns(fonts.MissingCharactersWarning, match=r"贝 \(U\+8D1D\)") as caught:
        run = labelled(bare, "贝").save(tmp_path, pdf=True, title="é贝")
    assert len(caught) == 2  # for the figures, and for the PDF
    assert "é[U+8D1D]" in pdf_text(run)
    assert "[U+8D1D]" in (run / "figures/points.svg").read_text(encoding="utf-8")


def test_sections_with_nothing_to_show_are_left_out(tmp_path, bare):
    run = bare().save(tmp_path, pdf=True)
    assert re.findall("<h2>(.*?)<", html_of(run)) == ["The model", "Repeating this run"]
    assert {path.name for path in run.glob("[!.]*")} == {"report.html", "report.pdf", "result.json"}


def test_a_long_table_shows_its_worst_rows_and_saves_them_all(tmp_path, bare):
    rows = [Row("mean", f"w[{i}]", 0.0, 0.0, 1.0, -9.0 * (i == 777), 1.0) for i in range(1000)]
    run = bare(rows=rows).save(tmp_path)
    shown = re.findall(r"<td>(w\[\d+\])", html_of(run))
    assert len(shown) == 10
    assert "w[777]" in shown
    assert len((run / "tables/formula-beside-nuts.csv").read_text().splitlines()) == 1001


@pytest.mark.parametrize(
    ("chains", "figures"),
    [
        (np.random.default_rng(0).normal(size=(1, 2500, 2, 2)), {"trace"}),
        (np.random.default_rng(0).normal(size=(12, 20)), {"trace", "rank"}),
        (np.ones((2, 50)), set()),
        (np.full((2, 50), np.nan), set()),
        (np.ones((2, 50, 0)), set()),
    ],
)
def test_any_samplers_draws_get_the_plots_that_they_allow(tmp_path, bare, chains, figures):
    run = bare(draws=Draws({"w": chains})).save(tmp_path)
    assert {path.stem for path in run.glob("figures/*")} == figures


def test_another_samplers_draws_are_not_called_nuts(tmp_path, full):
    result = full(draws=None, calibration=None)
    result = replace(result, sampling=replace(result.sampling, sampler="Gibbs"))
    text = re.sub(r"base64,[\w+/=]+", "", html_of(result.save(tmp_path)))
    assert "The formulas beside the sampler" in text
    assert "NUTS" not in text


def test_a_notebook_gets_a_frame_and_charts_are_made_only_then(bare):
    calls = []
    charts = labelled(bare, "x").charts
    result = replace(bare(), make_charts=lambda: calls.append(1) or charts)
    str(result), result.to_json()
    assert not calls
    frame = result._repr_html_()
    assert re.fullmatch(r"<iframe [^<>]*sandbox[^<>]*></iframe>", frame)
    assert "Figure 1." in frame
