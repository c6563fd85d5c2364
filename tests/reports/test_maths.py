import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bayescheck import models
from bayescheck.reports import maths, notes, page, pdf
from bayescheck.reports.document import Display, Document, Formula, Paragraph, display


def outline(node):
    inner = " ".join(map(outline, node.children))
    return node.text + (
        f"({inner})" if node.kind == "row" else f"{node.kind}({inner})" * bool(inner)
    )


def has_source(node):
    return node.kind == "source" or any(map(has_source, node.children))


@pytest.mark.parametrize(
    ("latex", "expected"),
    [
        (r"\boldsymbol\Phi^\mathsf{T}", "scripts(𝚽 () 𝖳)"),
        (r"\bm{\phi}\mathbf w\mathcal{N}\mathbb R", "(𝝓 𝐰 𝒩 ℝ)"),
        (r"\sum_{n}^N", "limits(∑ n N)"),
        (r"\left(\frac ab\right. \label{x}", "fenced(( fraction(a b) )"),
        (r"\begin{pmatrix}a&b\end{pmatrix}", "fenced(( cctable((a b)) ))"),
        (r"\big\|x\big\rVert \not= \arg", "(‖ x ‖ ≠ arg)"),
        (r"\text{if $x$}", "(if\xa0 x)"),
        (r"\left( x", r"\left( x"),
        (r"\def\a#1{\a{#1#1}}\a x", r"\def\a#1{\a{#1#1}}\a x"),
    ],
)
def test_latex_is_read_as_tex_reads_it_or_kept_as_source(latex, expected):
    assert outline(maths.parse(latex)) == expected


def test_letters_slant_as_in_tex():
    kinds = [node.kind for node in maths.parse(r"T \mathrm{T} \alpha \Phi 2 \ln").children]
    assert kinds == ["letter", "upright", "letter", "upright", "upright", "function"]


def test_a_line_breaks_before_a_relation_or_sum_but_not_a_sign():
    assert list(map(outline, maths.pieces(maths.parse("a = -b + c")))) == [
        "(a)",
        "( = − b)",
        "( + c)",
    ]


@pytest.mark.parametrize("name", models.MODELS)
def test_every_equation_of_a_model_is_typeset(name):
    model = models.find(name)
    equations = [*model.assumptions, *(one.equation for one in model.quantities.values())]
    assert [e.latex for e in equations if has_source(maths.parse(e.latex))] == []


@pytest.mark.parametrize(
    "markdown",
    [
        "$$x$$",
        "Then\n$$\nx\n$$\nfollows.",
        r"\[x\]",
        "Then\n\\[\nx\n\\]\nfollows.",
        r"Then \[x\] follows.",
        "Then $$\nx\n$$\nfollows.",
        "```math\nx\n```",
        r"\begin{equation}x\end{equation}",
        "Then\n\\begin{equation}\nx\n\\end{equation}\nfollows.",
    ],
)
def test_notes_display_maths_in_every_usual_way(markdown):
    assert [b for b in notes.read(markdown, str) if isinstance(b, Display)] == [display("x")]


def test_a_line_of_maths_that_begins_with_a_sign_is_no_list():
    _, formula = notes.read("Then\n$$\na\n+ b\n$$", str)
    assert formula == display("a + b")


COMMANDS = r"""
\\ \left( \right) \right. \frac \sqrt \hat \sum \big \text{} \underbrace \foo
\begin{matrix} \end{matrix} \begin{aligned} \end{aligned} &#xd800; {x}
"""
TOKENS = [*"ab1.'()[]|<&#^_{}=-\"é", *COMMANDS.split()]


@settings(max_examples=15)
@given(st.lists(st.lists(st.sampled_from(TOKENS), max_size=8), min_size=20, max_size=20))
def test_any_latex_gives_a_page_and_a_pdf(formulas):
    sources = [" ".join(tokens) for tokens in formulas]
    blocks = [*map(display, sources), Paragraph([Formula(maths.parse(s)) for s in sources])]
    document = Document("Title", "", blocks)
    assert page.render(document, {}).count('class="display"') == len(sources)
    assert pdf.render(document, {}).startswith(b"%PDF")
