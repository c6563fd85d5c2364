"""Check Bayesian maths against NUTS, and name the mistake.

>>> import bayescheck as bc
>>> problem = bc.curve_fit([0, 0.5, 1], [0.1, 0.9, 0.2], degree=2, alpha=0.5, beta=4)
>>> bc.verify(problem).verdict
'pass'
"""

import lazy_loader

# The names in __init__.pyi are imported on first use, so pytest pays nothing for the plugin.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
