"""The table of models. Nothing outside it branches on a model's name."""

from bayescheck.comparisons.model import Model
from bayescheck.models import counts, gp, linear, logistic, unknown_noise
from bayescheck.problems.errors import unknown

MODELS = {
    model.name: model
    for model in (
        linear.CURVE_FIT,
        linear.LINEAR,
        linear.RVM,
        unknown_noise.UNKNOWN_NOISE,
        gp.GP,
        counts.BETA_BINOMIAL,
        counts.DIRICHLET,
        logistic.LOGISTIC,
        logistic.RVM_CLASSIFIER,
    )
}


def find(name: str) -> Model:
    """Return the model of this name, in any letter case and with `_` for `-`."""
    spelling = name.lower().replace("_", "-")
    if spelling not in MODELS:
        raise unknown("model", name, MODELS)
    return MODELS[spelling]
