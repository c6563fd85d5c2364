import pkgutil

import numpy as np
import pytest
from derivations.corpus import equations, marked
from latex2mathml.converter import convert

from bayescheck.comparisons.case import Case
from bayescheck.comparisons.claims import Answers, options_asked
from bayescheck.models import MODELS, find

EQUATIONS = [*equations("corpus.txt"), *equations("other_models.txt")]


@pytest.mark.parametrize("equation", EQUATIONS, ids=lambda e: f"{e.model}:{e.latex[:50]}")
def test_an_equation_gets_its_label_and_so_do_its_results(equation):
    found = marked(f"$${equation.latex}$$", equation.model)
    verdicts = {step.verdict for step in found.steps}
    assert "unread" not in verdicts
    assert ("wrong" not in verdicts) == equation.is_right

    model, formulas = find(equation.model), {f.quantity: f for f in found.formulas}
    agreements = []
    for name in formulas:
        for problem in model.probes.named(options_asked(model, name, formulas)).values():
            case = Case(model, problem)
            answer = Answers(case, formulas)[name]
            agreements.append(
                not answer.fault and np.allclose(answer.value, case[name], 1e-8, 1e-10)
            )
    assert all(agreements) == equation.is_right or not agreements


@pytest.mark.parametrize("name", MODELS)
def test_a_notation_describes_itself_and_sends_only_its_models_quantities(name):

    notation = pkgutil.resolve_name(MODELS[name].notation)
    for latex, words in notation.describe():
        assert "\\" not in convert(latex)
        assert words
    densities = [m for listed in notation.densities.values() for m in listed]
    sent = {meaning.quantity for meaning in (*notation.meanings, *densities)} - {""}
    assert sent <= MODELS[name].quantities.keys()
    assert "log_evidence" in sent
